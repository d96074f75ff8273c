"""The structured ops, on memrefs. On tensors they are unknown, and pass through."""

from .composites import Pack, Softmax, Unpack
from .generic import Broadcast, Generic, Map, Reduce, Transpose
from .named import TABLE_CLASSES, Contract, Copy, Elementwise, Fill, Named, Overwrite
from .other import Other
from .structured import Index, Structured, Yield

globals().update(TABLE_CLASSES)

__all__ = [
    "Broadcast",
    "Contract",
    "Copy",
    "Elementwise",
    "Fill",
    "Generic",
    "Index",
    "Map",
    "Named",
    "Other",
    "Overwrite",
    "Pack",
    "Reduce",
    "Softmax",
    "Structured",
    "Transpose",
    "Unpack",
    "Yield",
]
