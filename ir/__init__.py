"""A small SSA IR that reads and writes MLIR text."""

from .builder import Builder
from .core import Block, Operation, Region, Value
from .dialects.builtin import Module
from .layout import DYNAMIC
from .quantized import QuantizedType
from .source import InputError, Location
from .text.reading import parse
from .types import (
    INDEX,
    ComplexType,
    DataLayout,
    FloatType,
    IntegerType,
    MemRefType,
    PointerType,
    ScalarType,
    StoredType,
    Strided,
    Type,
    VectorType,
)
from .verifier import verify

__all__ = [
    "DYNAMIC",
    "INDEX",
    "Block",
    "Builder",
    "ComplexType",
    "DataLayout",
    "FloatType",
    "InputError",
    "IntegerType",
    "Location",
    "MemRefType",
    "Module",
    "Operation",
    "PointerType",
    "QuantizedType",
    "Region",
    "ScalarType",
    "StoredType",
    "Strided",
    "Type",
    "Value",
    "VectorType",
    "parse",
    "verify",
]
