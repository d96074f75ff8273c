"""Vectors: their lanes, arithmetic across lanes, and their ways to and from memory.

In a run, a vector is a flat tuple of its lanes, in row-major order.
"""

from .arithmetic import Broadcast, ConstantMask, CreateMask, Fma, Reduction, ShapeCast, Shuffle
from .contiguous import (
    CompressStore,
    Contiguous,
    ExpandLoad,
    Load,
    Masked,
    MaskedLoad,
    MaskedStore,
    Store,
)
from .contractions import Contract, MultiReduction, OuterProduct, Transpose
from .positions import Extract, Insert, Positioned
from .transfers import Transfer, TransferRead, TransferWrite

__all__ = [
    "Broadcast",
    "CompressStore",
    "ConstantMask",
    "Contiguous",
    "Contract",
    "CreateMask",
    "ExpandLoad",
    "Extract",
    "Fma",
    "Insert",
    "Load",
    "Masked",
    "MaskedLoad",
    "MaskedStore",
    "MultiReduction",
    "OuterProduct",
    "Positioned",
    "Reduction",
    "ShapeCast",
    "Shuffle",
    "Store",
    "Transfer",
    "TransferRead",
    "TransferWrite",
    "Transpose",
]
