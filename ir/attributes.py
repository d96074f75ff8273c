"""Immutable attributes. Each keeps the literal that was read, so that it survives unchanged."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from .affine import AffineMap, AffineSet
from .spelling import Spelt
from .types import I1, I64, IntegerType, Strided, Type, element_of

Held = TypeVar("Held", covariant=True)

BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
# In a list of static numbers, this stands for "the next SSA operand".
NEXT_OPERAND = -(1 << 63)

_LONGEST_SPLAT = 1 << 20
_ESCAPES = {b"n": b"\n", b"t": b"\t"}


def quote(text: str) -> str:
    """The text as a string literal of MLIR."""
    raw = text.encode(errors="surrogateescape")
    return '"' + "".join(map(_escaped, raw)) + '"'


def _escaped(byte: int) -> str:
    is_plain = 32 <= byte < 127 and byte not in b'"\\'
    return chr(byte) if is_plain else f"\\{byte:02X}"


def unquote(literal: str) -> str:
    """The text that a string literal of MLIR stands for."""

    def byte(escape: re.Match[bytes]) -> bytes:
        code = escape[1]
        return bytes.fromhex(code.decode()) if len(code) == 2 else _ESCAPES.get(code, code)

    raw = literal[1:-1].encode(errors="surrogateescape")
    return re.sub(rb"\\([0-9a-fA-F]{2}|.)", byte, raw).decode(errors="surrogateescape")


def bare_or_quoted(name: str) -> str:
    """The name, in quotes if MLIR needs them."""
    return name if BARE_NAME.fullmatch(name) else quote(name)


@dataclass(frozen=True)
class Attribute(Spelt, Generic[Held]):
    """A constant that an op carries. `value` is what it means, `spelling` how it was written.

    `spelt(text)` gives an equal attribute with another spelling.
    """

    value: Held

    def canonical(self) -> str:
        """The attribute as MLIR text, however it was spelt."""
        return str(self.value)

    def __str__(self) -> str:
        return self.spelling or self.canonical()


@dataclass(frozen=True)
class OpaqueAttr(Attribute[str]):
    """An attribute that is kept as text. In `value`, its aliases are expanded."""

    value: str
    # Stands for the aliases that were too long to expand.
    alias_digest: str = field(default="", repr=False)


UNIT = OpaqueAttr("unit")


@dataclass(frozen=True)
class IntegerAttr(Attribute[int]):
    """`4 : i32`, or `true`."""

    value: int
    type: Type = I64

    def canonical(self) -> str:
        return str(bool(self.value)).lower() if self.type == I1 else f"{self.value} : {self.type}"


@dataclass(frozen=True)
class LiteralAttr(Attribute[str]):
    """A float, or `dense<...>` and its kin. It is decoded only when a program runs."""

    value: str
    type: Type

    def canonical(self) -> str:
        return f"{self.value} : {self.type}"

    def integers(self) -> list[int] | None:
        """Each element of a `dense` list of integers; None for any other literal."""
        shape, element = getattr(self.type, "shape", None) or (), element_of(self.type)
        kind, _, body = self.value.removesuffix(">").partition("<")
        if kind != "dense" or len(shape) != 1 or not isinstance(element, IntegerType):
            return None
        try:
            if blob := re.fullmatch(r'\s*"0x(\w*)"\s*', body):
                data, size = bytes.fromhex(blob[1]), (element.width + 7) // 8
                values = [
                    int.from_bytes(data[k : k + size], "little") for k in range(0, len(data), size)
                ]
            else:
                words = re.findall(r"[^\s,\[\]]+", body.replace("true", "1").replace("false", "0"))
                values = [int(word, 16 if "x" in word else 10) for word in words]
        except ValueError:
            return None
        if len(values) == 1 and isinstance(shape[0], int) and shape[0] <= _LONGEST_SPLAT:
            values *= shape[0]
        return values if len(values) == shape[0] else None


class StringAttr(Attribute[str]):
    """A string in quotes."""

    value: str

    def canonical(self) -> str:
        return quote(self.value)


class SymbolAttr(Attribute[str]):
    """`@name`. The value has no `@`."""

    value: str

    def canonical(self) -> str:
        return "@" + bare_or_quoted(self.value)


class TypeAttr(Attribute[Type]):
    """A type that stands as an attribute."""

    value: Type


class StridedAttr(Attribute[Strided]):
    """`strided<[4, 1], offset: 2>`."""

    value: Strided


class AffineMapAttr(Attribute[AffineMap]):
    """`affine_map<(d0) -> (d0 + 1)>`."""

    value: AffineMap

    def canonical(self) -> str:
        return f"affine_map<{self.value}>"


class AffineSetAttr(Attribute[AffineSet]):
    """`affine_set<(d0) : (d0 >= 0)>`."""

    value: AffineSet

    def canonical(self) -> str:
        return f"affine_set<{self.value}>"


class ArrayAttr(Attribute[tuple[Attribute, ...]]):
    """`[a, b]`: a list of attributes."""

    value: tuple[Attribute, ...]

    def canonical(self) -> str:
        return f"[{', '.join(map(str, self.value))}]"


@dataclass(frozen=True)
class IntegersAttr(Attribute[tuple[int, ...]]):
    """`array<i64: 1, 2>`."""

    value: tuple[int, ...]
    element: str = "i64"

    def canonical(self) -> str:
        return f"array<{self.element}{': ' if self.value else ''}{', '.join(map(str, self.value))}>"


class DictAttr(Attribute[tuple[tuple[str, Attribute], ...]]):
    """`{key = value}`. The value holds the pairs in order."""

    value: tuple[tuple[str, Attribute], ...]

    def canonical(self) -> str:
        return show_entries(self.value)


def show_entries(entries: Iterable[tuple[str, Attribute]]) -> str:
    """The entries as an attribute dictionary of MLIR."""
    shown = (
        bare_or_quoted(key) + ("" if value == UNIT else f" = {value}") for key, value in entries
    )
    return "{" + ", ".join(shown) + "}"


Attributes = Mapping[str, Attribute]
