"""Affine loops, conditions, accesses and index arithmetic."""

from .control import For, If, Parallel, Yield
from .indexing import (
    Access,
    Application,
    Apply,
    Delinearize,
    Linearize,
    Load,
    Max,
    Min,
    MixedRadix,
    Store,
)
from .operands import is_dimension, is_symbol
from .vectors import VectorLoad, VectorStore

__all__ = [
    "Access",
    "Application",
    "Apply",
    "Delinearize",
    "For",
    "If",
    "Linearize",
    "Load",
    "Max",
    "Min",
    "MixedRadix",
    "Parallel",
    "Store",
    "VectorLoad",
    "VectorStore",
    "Yield",
    "is_dimension",
    "is_symbol",
]
