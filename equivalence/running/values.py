"""The values of a running program, beyond the ints, floats and tuples that the ops compute with."""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ...ir.core import Operation, Value
from ...ir.floats import FLOAT_FORMATS, NaN
from ...ir.semantics import POISON, MemRef, RuntimeValue, wrap
from ...ir.types import (
    ComplexType,
    DataLayout,
    FloatType,
    IndexType,
    IntegerType,
    PointerType,
    StoredType,
    Type,
    VectorType,
)

MAX_LANES = 1 << 16

NumericType = IntegerType | IndexType | FloatType
Scalar: TypeAlias = "int | float | Pointer | Token"


@dataclass(frozen=True)
class Pointer:
    """Equal only to itself, and never to an integer."""

    space: str
    identity: int

    def __str__(self) -> str:
        return f"ptr{f'<{self.space}>' if self.space else ''}#{self.identity}"


@dataclass(frozen=True)
class Token:
    """A value of a type that can be moved but not computed with."""

    identity: int

    def __str__(self) -> str:
        return f"#{self.identity}"


class Symbolic:
    """A value that depends on the inputs.

    A `Terms` table makes each one once, so equal terms are identical.
    """

    __slots__ = ("head", "operands")

    def __init__(self, head: Hashable, operands: Sequence[RuntimeValue]) -> None:
        self.head = head
        self.operands = operands


class Terms:
    """The table of one comparison's symbolic values, which both of its runs share."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Symbolic] = {}

    def make(self, head: Hashable, *operands: RuntimeValue) -> Symbolic:
        """The one value that stands for `head` applied to the operands."""
        return self._made.setdefault((head, exact(operands)), Symbolic(head, operands))

    def unknown(self, type_: Type, *name: Hashable) -> RuntimeValue:
        """Any value of a type.

        A vector has a term for each lane, so that lanes can be moved one by one.
        """
        if isinstance(type_, VectorType) and (shape := parts_of(type_)):
            return tuple(self.make((*name, lane)) for lane in range(shape[1]))
        return self.make(name)


def is_symbolic(value: RuntimeValue) -> bool:
    """Whether the value, or a part of it, depends on the inputs."""
    return type(value) is Symbolic or (type(value) is tuple and any(map(is_symbolic, value)))


def exact(value: RuntimeValue) -> Hashable:
    """A key whose equality is bit for bit: -0.0 is not 0.0, and a NaN equals itself."""
    if isinstance(value, NaN):
        return "nan", value.pattern, value.has_free_sign, value.has_free_payload
    if isinstance(value, float):
        return struct.pack("d", value)
    return tuple(map(exact, value)) if type(value) is tuple else value


def refines(before: RuntimeValue, after: RuntimeValue) -> bool:
    """Whether `after` is a value that `before` may be: any for poison, and else the same bits."""
    if before is after or before is POISON:
        return True
    if type(before) is tuple:
        after = (POISON,) * len(before) if after is POISON else after
        if type(after) is not tuple or len(before) != len(after):
            return False
        return all(map(refines, before, after))
    if isinstance(before, NaN) and before.has_free_payload and isinstance(after, NaN):
        same_sign = math.copysign(1, before) == math.copysign(1, after) and not after.has_free_sign
        return before.has_free_sign or same_sign
    return exact(before) == exact(after)


def parts_of(type_: Type) -> tuple[Type, int] | None:
    """The type and the number of the parts of a value that is held as a tuple."""
    if isinstance(type_, VectorType) and not type_.scalable and math.prod(type_.shape) <= MAX_LANES:
        return type_.element, math.prod(type_.shape)
    return (type_.element, 2) if isinstance(type_, ComplexType) else None


def from_pattern(pattern: int, type_: NumericType, layout: DataLayout) -> Scalar:
    """The value that has these bits."""
    if not isinstance(type_, FloatType):
        return wrap(pattern, type_.bits(layout))
    format_ = FLOAT_FORMATS[type_.name]
    pattern &= (1 << format_.bits) - 1
    return format_.decode(pattern) if format_.exponent else Token(pattern)


def to_pattern(value: RuntimeValue, type_: NumericType, layout: DataLayout) -> int:
    """The bits of a number, as an unsigned integer."""
    if not isinstance(type_, FloatType):
        assert isinstance(value, int)
        return value & (1 << type_.bits(layout)) - 1
    if isinstance(value, Token):
        return value.identity
    assert isinstance(value, int | float)
    return FLOAT_FORMATS[type_.name].encode(value)


def sample(type_: Type, number: int, seed: int, layout: DataLayout) -> RuntimeValue:
    """A value for the input cell `number`.

    Seed 0 gives the number itself where it fits, so that a value shows where it came from. Odd
    seeds give small values, which can serve as indices. The other seeds give any bits.
    """
    if isinstance(type_, StoredType):
        return type_.unpack(sample(type_.storage, number, seed, layout))
    if parts := parts_of(type_):
        return tuple(sample(parts[0], number * parts[1] + k, seed, layout) for k in range(parts[1]))
    if isinstance(type_, PointerType):
        return Pointer(type_.space, number)
    if not isinstance(type_, NumericType):
        return Token(number)
    is_float = isinstance(type_, FloatType)
    if not seed and type_.bits(layout) >= (32 if is_float else 16):
        return from_number(number, type_, layout)
    noise = zlib.crc32(b"%d %d" % (seed, number)) * 0x9E3779B97F4A7C15F39CC0605CEDC835 >> 40
    if seed % 2:
        return from_number(noise % (2 + seed % 7), type_, layout)
    value = from_pattern(noise, type_, layout)
    # A target may quiet a signalling NaN even as it moves it.
    return 0.0 if isinstance(value, float) and math.isnan(value) else value


def from_number(number: float, type_: NumericType, layout: DataLayout) -> Scalar:
    """The value of a type that a Python number rounds or wraps to."""
    if isinstance(type_, FloatType) and (format_ := FLOAT_FORMATS[type_.name]).exponent:
        return format_.decode(format_.encode(number))
    return from_pattern(int(number), type_, layout)


def show(value: RuntimeValue, type_: Type) -> str:
    """A value as messages and `unview run` print it."""
    if value is POISON:
        return "poison"
    if isinstance(value, MemRef):
        offset, sizes, strides = value.layout
        shape = f"sizes {list(sizes)}, strides {list(strides)}"
        return f"{value.allocation.name} at offset {offset}, {shape}"
    if isinstance(value, tuple) and (parts := parts_of(type_)):
        return f"({', '.join(show(part, parts[0]) for part in value)})"
    if isinstance(value, int) and isinstance(type_, IntegerType):
        value = value % (1 << type_.width) if type_.signedness == "u" or type_.width == 1 else value
        return hex(value) if value.bit_length() > 4096 else str(value)
    if isinstance(value, NaN) and is_unusual_nan(value, type_):
        return f"nan({value.pattern:#x})"
    return str(value)


def is_unusual_nan(value: RuntimeValue, type_: Type) -> bool:
    """Whether a value is a NaN with fixed bits, other than those that the word `nan` stands for."""
    if not isinstance(value, NaN) or value.has_free_payload or not isinstance(type_, FloatType):
        return False
    return value.pattern != FLOAT_FORMATS[type_.name].encode(math.nan)


@dataclass(frozen=True)
class Fragment:
    """One byte of a value that has no bits to show, such as a pointer."""

    value: RuntimeValue
    type: Type
    position: int

    def __str__(self) -> str:
        return f"byte {self.position} of {self.value}"


@dataclass(eq=False)
class Task:
    """The token of an `async.execute`. Its region runs as late as it may."""

    op: Operation
    values: dict[Value, RuntimeValue]  # as they were when the task was made
