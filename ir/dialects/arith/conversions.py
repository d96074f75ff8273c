"""Conversions between types of number."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from types import UnionType
from typing import ClassVar

from ...affine import Number
from ...fields import Choice, Flags, Keyword, Operand, Result
from ...floats import has_free_bits
from ...semantics import POISON, wrap
from ...types import (
    I32,
    FloatType,
    IndexType,
    IntegerType,
    TensorType,
    Type,
    VectorType,
    element_of,
)
from .elementwise import (
    ROUNDING_MODES,
    Elementwise,
    as_unsigned,
    booleans_like,
    float_format,
)


def _holds_numbers(type_: Type) -> bool:
    element = type_.element if isinstance(type_, VectorType | TensorType) else type_
    return isinstance(element, IntegerType | IndexType | FloatType)


def _lanes(type_: Type) -> object:
    """What a conversion keeps. The sizes of a tensor may be known on one side only."""
    return TensorType if isinstance(type_, TensorType) else booleans_like(type_)


class Conversion(Elementwise):
    """Converts a number, or each lane of a vector, to another type."""

    syntax = (
        " $source$rounding$non_negative$exact$overflow$fastmath$attrs"
        " : type($source) to type($result)"
    )
    rounding = Choice("roundingmode", ROUNDING_MODES, I32, optional=True)
    non_negative = Keyword("nneg", "nonNeg")
    exact = Keyword("exact", "isExact")
    overflow = Flags("overflow", "overflowFlags")
    fastmath = Flags("fastmath")
    source = Operand()
    result = Result()
    is_unsigned: ClassVar[bool] = False
    # Whether it converts between these element types.
    function: ClassVar[Callable[[Type, Type], bool]]

    @property
    def is_modelled(self) -> bool:
        """False unless both sides are numbers: a cast of a memref is a view of unknown kind."""
        return (
            super().is_modelled
            and _holds_numbers(self.source.type)
            and _holds_numbers(self.result.type)
        )

    def verify(self) -> Iterator[str]:
        source, result = self.source.type, self.result.type
        converts = getattr(type(self), "function", None)
        if _lanes(source) != _lanes(result) or (
            converts and not converts(element_of(source), element_of(result))
        ):
            yield f"cannot convert {source} to {result}"

    def scalar(self, bits: int, *operands: Number) -> Number:
        (value,), target = operands, element_of(self.result.type)
        if isinstance(value, int):
            width = getattr(target, "width", bits)
            lost = {"nsw": wrap(value, width) != value, "nuw": as_unsigned(value, bits) >> width}
            if self.non_negative and value < 0:
                return POISON
            if any(lost[flag] for flag in lost if flag in self.overflow):
                return POISON
            value = as_unsigned(value, bits) if self.is_unsigned else value
        if isinstance(target, FloatType):
            return value
        if isinstance(value, int) or not isinstance(target, IntegerType):
            return value
        lowest = 0 if self.is_unsigned else -(1 << target.width - 1)
        fits = math.isfinite(value) and 0 <= int(value) - lowest < 1 << target.width
        return int(value) if fits else POISON


def _between(
    source_kind: type | UnionType,
    target_kind: type | UnionType,
    widths: Callable[[int, int], bool] | None = None,
) -> Callable[[Type, Type], bool]:
    def converts(source: Type, target: Type) -> bool:
        if not (isinstance(source, source_kind) and isinstance(target, target_kind)):
            return False
        source_bits, target_bits = (getattr(each, "inherent_bits", 0) for each in (source, target))
        return not widths or widths(source_bits, target_bits)

    return converts


def _with_index(source: Type, target: Type) -> bool:
    return {type(source), type(target)} == {IntegerType, IndexType}


class IndexCast(Conversion):
    """Converts to or from `index`, and extends with the sign bit."""

    name = "arith.index_cast"
    function = _with_index


class ExtSI(Conversion):
    """Widens an integer with its sign bit."""

    name = "arith.extsi"
    function = _between(IntegerType, IntegerType, operator.lt)


class TruncI(Conversion):
    """Keeps the low bits of an integer."""

    name = "arith.trunci"
    function = _between(IntegerType, IntegerType, operator.gt)


class SIToFP(Conversion):
    """Converts a signed integer to a float."""

    name = "arith.sitofp"
    function = _between(IntegerType, FloatType)


class FPToSI(Conversion):
    """Converts a float to a signed integer, rounding towards zero."""

    name = "arith.fptosi"
    function = _between(FloatType, IntegerType)


class ExtF(Conversion):
    """Widens a float."""

    name = "arith.extf"
    function = _between(FloatType, FloatType, operator.lt)


class TruncF(Conversion):
    """Rounds a float to a narrower format."""

    name = "arith.truncf"
    function = _between(FloatType, FloatType, operator.gt)


class IndexCastUI(Conversion):
    """Converts to or from `index`, and extends with zeros."""

    name = "arith.index_castui"
    function = _with_index
    is_unsigned = True


class ExtUI(Conversion):
    """Widens an integer with zeros."""

    name = "arith.extui"
    function = _between(IntegerType, IntegerType, operator.lt)
    is_unsigned = True


class UIToFP(Conversion):
    """Converts an unsigned integer to a float."""

    name = "arith.uitofp"
    function = _between(IntegerType, FloatType)
    is_unsigned = True


class FPToUI(Conversion):
    """Converts a float to an unsigned integer, rounding towards zero."""

    name = "arith.fptoui"
    function = _between(FloatType, IntegerType)
    is_unsigned = True


class Bitcast(Conversion):
    """Reads the same bits as another type."""

    name = "arith.bitcast"
    function = _between(IntegerType | FloatType, IntegerType | FloatType, operator.eq)
    is_bitwise = True

    def has_choice(self, *operands: Number) -> bool:
        return has_free_bits(operands[0])

    def scalar(self, bits: int, *operands: Number) -> Number:
        (value,) = operands
        if isinstance(value, float):
            pattern = float_format(self.source.type).encode(value)
        else:
            pattern = as_unsigned(value, bits)
        is_float = isinstance(element_of(self.result.type), FloatType)
        return float_format(self.result.type).decode(pattern) if is_float else pattern
