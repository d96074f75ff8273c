"""The memref ops that make a new descriptor over their source's base pointer.

Each has one `describe`, which the verifier applies to types, the interpreter to ints and the prover
to polynomials.
"""

from .dynamic import DynamicReshape, MemorySpaceCast
from .reshapes import CollapseShape, ExpandShape, Reshape
from .strided import AssumeAlignment, Cast, ExtractMetadata, ReinterpretCast, Subview, Transpose
from .view import Index, View, as_in_type, ranked

__all__ = [
    "AssumeAlignment",
    "Cast",
    "CollapseShape",
    "DynamicReshape",
    "ExpandShape",
    "ExtractMetadata",
    "Index",
    "MemorySpaceCast",
    "ReinterpretCast",
    "Reshape",
    "Subview",
    "Transpose",
    "View",
    "as_in_type",
    "ranked",
]
