"""Values as bytes, for `memref.view`, and as the literals of constants."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from ...ir.attributes import LiteralAttr
from ...ir.floats import FLOAT_FORMATS
from ...ir.literals import blob_of, words_of
from ...ir.semantics import POISON, RuntimeValue, wrap
from ...ir.types import DataLayout, FloatType, IntegerType, StoredType, Type, element_of
from .values import (
    Fragment,
    NumericType,
    Scalar,
    Symbolic,
    Terms,
    from_number,
    from_pattern,
    is_symbolic,
    parts_of,
    to_pattern,
)


def size_of(type_: Type, layout: DataLayout) -> int:
    """The size in bytes. Raises NotImplementedError if it is not known."""
    if (size := type_.size_in_bytes(layout)) is None:
        raise NotImplementedError(f"the size of {type_} is not known")
    return size


def _part_size(type_: Type, layout: DataLayout) -> int:
    size = size_of(type_, layout)
    if isinstance(type_, NumericType) and type_.bits(layout) != 8 * size:
        raise NotImplementedError(f"how a vector packs its {type_} lanes into bytes is not known")
    return size


def _part_offsets(type_: Type, layout: DataLayout) -> list[int]:
    """Each row of a vector is padded to a power of two."""
    part, count = parts_of(type_) or (type_, 1)
    lanes = (getattr(type_, "shape", None) or (count,))[-1]
    row, size = size_of(type_, layout) // (count // lanes), _part_size(part, layout)
    return [k // lanes * row + k % lanes * size for k in range(count)]


def _byte_order(type_: NumericType, layout: DataLayout) -> Literal["little", "big"]:
    if layout.is_little_endian:
        return "little"
    if type_.bits(layout) != 8 * size_of(type_, layout):
        raise NotImplementedError(f"where a big-endian {type_} has its padding is not known")
    return "big"


def to_bytes(
    value: RuntimeValue, type_: Type, layout: DataLayout, terms: Terms | None
) -> list[RuntimeValue]:
    """What each byte of a value's place in memory holds: a number, poison, or a part of it."""
    size = size_of(type_, layout)
    if value is POISON:
        return [POISON] * size
    if terms and type(value) is Symbolic:
        return [terms.make(("byte", type_, k), value) for k in range(size)]
    if isinstance(type_, StoredType):
        return to_bytes(type_.pack(value), type_.storage, layout, terms)
    if parts := parts_of(type_):
        assert isinstance(value, tuple)
        found: list[RuntimeValue] = [POISON] * size
        for start, part in zip(_part_offsets(type_, layout), value):
            piece = to_bytes(part, parts[0], layout, terms)
            found[start : start + len(piece)] = piece
        return found
    if isinstance(type_, NumericType):
        data = to_pattern(value, type_, layout).to_bytes(size, _byte_order(type_, layout))
        return [wrap(byte, 8) for byte in data]
    return [Fragment(value, type_, k) for k in range(size)]


def from_bytes(
    pieces: Sequence[RuntimeValue], type_: Type, layout: DataLayout, terms: Terms | None
) -> RuntimeValue:
    """The value that these bytes make up, or poison if they make up none of this type."""
    first = pieces[0] if pieces else POISON
    if type(first) is Symbolic and first.head == ("byte", type_, 0):
        whole = first.operands[0]
    else:
        whole = first.value if isinstance(first, Fragment) and first.type == type_ else POISON
    if whole is not POISON and list(pieces) == to_bytes(whole, type_, layout, terms):
        return whole
    if parts := parts_of(type_):
        size = size_of(parts[0], layout)
        return tuple(
            from_bytes(pieces[k : k + size], parts[0], layout, terms)
            for k in _part_offsets(type_, layout)
        )
    if terms and is_symbolic(tuple(pieces)):
        return terms.make(("bytes", type_), *pieces)
    if isinstance(type_, StoredType):
        stored = from_bytes(pieces, type_.storage, layout, terms)
        return stored if stored is POISON else type_.unpack(stored)
    data = bytes(piece & 255 for piece in pieces if isinstance(piece, int))
    if isinstance(type_, NumericType) and len(data) == len(pieces):
        return from_pattern(int.from_bytes(data, _byte_order(type_, layout)), type_, layout)
    return POISON  # a pointer is not made of integers, nor an integer of pointers


def from_word(word: str, type_: Type, layout: DataLayout) -> Scalar:
    """Reads one number as MLIR writes it. Raises ValueError."""
    if not isinstance(type_, NumericType):
        raise ValueError(f"a value of type {type_} cannot be written as a number")
    if word.lstrip("-").startswith("0x"):
        return from_pattern(int(word, 16), type_, layout)
    if not isinstance(type_, FloatType):
        return from_pattern(int({"true": "1", "false": "0"}.get(word, word)), type_, layout)
    if not FLOAT_FORMATS[type_.name].exponent:
        raise ValueError(f"a value of type {type_} can only be written as its bits, in hexadecimal")
    # Like MLIR, this rounds a decimal to f64 first.
    return from_number(float(word), type_, layout)


_words_of = lru_cache(maxsize=16)(words_of)  # each run of a function asks again


def elements_of(
    literal: LiteralAttr, footer: Sequence[str], layout: DataLayout
) -> Callable[[int], RuntimeValue]:
    """The element at each row-major position of a `dense` or `dense_resource` literal.

    An element is decoded only when it is asked for.
    """
    element, count = element_of(literal.type), math.prod(getattr(literal.type, "shape", None) or ())
    kind = literal.value.partition("<")[0]
    part, width = parts_of(element) or (element, 1)
    unreadable = NotImplementedError(f"this {kind} literal of type {literal.type} cannot be read")
    if (data := blob_of(literal, footer)) is not None:
        size = size_of(element, layout)
        if len(data) not in (size, size * count) or element == IntegerType(1):
            raise unreadable
        view = memoryview(data)
        layout = replace(layout, is_little_endian=True)  # a blob is, whatever the target
        return lambda k: from_bytes(view[k * size % len(data) :][:size], element, layout, None)
    words = _words_of(literal)
    if len(words) not in (width, width * count):
        raise unreadable

    def at(position: int) -> RuntimeValue:
        start = position * width % len(words)
        try:
            values = [from_word(word, part, layout) for word in words[start : start + width]]
        except ValueError:
            raise unreadable from None
        return values[0] if part is element else tuple(values)

    return at
