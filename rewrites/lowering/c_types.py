"""How each type is spelt in EmitC and in C."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ...ir import INDEX, FloatType, IntegerType, Type


class CType(NamedTuple):
    """One type in both languages."""

    mlir: str
    c: str

    def declare(self, name: str) -> str:
        """`float x` or `float *x`."""
        return self.c + name if self.c.endswith("*") else f"{self.c} {name}"


def opaque(c: str) -> CType:
    """A type that EmitC knows only by its C text."""
    return CType(f'!emitc.opaque<"{c}">', c)


def pointer_to(pointee: CType) -> CType:
    """The type of a pointer."""
    return CType(f"!emitc.ptr<{pointee.mlir}>", pointee.declare("*"))


def integer(width: int, is_unsigned: bool = False) -> CType:
    """The integer type of a width that C has."""
    sign = "u" if is_unsigned else ""
    return BOOL if width == 1 else CType(f"{sign}i{width}", f"{sign}int{width}_t")


BOOL = CType("i1", "bool")
FLOAT = CType("f32", "float")
DOUBLE = CType("f64", "double")
SIZE = opaque("size_t")
BYTES = pointer_to(opaque("char"))
ADDRESS = pointer_to(opaque("void"))

# Few compilers have a bf16 type, so it is held as its bits.
_FLOATS = {"f16": CType("f16", "_Float16"), "bf16": integer(16, True), "f32": FLOAT, "f64": DOUBLE}


def has_c_form(type_: Type) -> bool:
    """Whether C has a scalar type for it."""
    if isinstance(type_, IntegerType):
        return type_.width in (1, 8, 16, 32, 64)
    return type_ == INDEX or (isinstance(type_, FloatType) and type_.name in _FLOATS)


@dataclass(frozen=True)
class Types:
    """The C types of one module."""

    index_bits: int
    mixes_types: bool  # one byte may be read as several types
    views_bytes: bool = False  # an element may start at any byte

    @property
    def index(self) -> CType:
        """`index` is signed, unlike the `size_t` that stock EmitC gives it."""
        return integer(self.index_bits)

    def bits(self, type_: Type) -> int:
        """The width of a scalar."""
        return getattr(type_, "inherent_bits", None) or self.index_bits

    def size(self, type_: Type) -> int:
        """The bytes that a scalar takes in memory."""
        return (self.bits(type_) + 7) // 8

    def scalar(self, type_: Type) -> CType:
        """The C type of a scalar."""
        if isinstance(type_, FloatType):
            return _FLOATS[type_.name]
        return integer(self.bits(type_), getattr(type_, "signedness", "") == "u")

    def pointer(self, element: Type) -> CType:
        """The type through which bodies reach such elements."""
        scalar = self.scalar(element)
        return opaque(f"unview_any_{scalar.mlir}") if self.mixes_types else pointer_to(scalar)

    def typedef(self, element: Type) -> str:
        """Declares `pointer(element)` for a module that mixes types."""
        scalar, name = self.scalar(element).c, self.pointer(element).c
        attributes = "may_alias, aligned(1)" if self.views_bytes else "may_alias"
        return (
            f"typedef {scalar} __attribute__(({attributes})) {name}_element;\n"
            f"typedef {name}_element *{name};"
        )
