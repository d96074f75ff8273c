"""Arithmetic on floats."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import ClassVar

from ...affine import Number
from ...fields import FLOATS, Choice, Flags, Operand, Result, like
from ...types import (
    I32,
)
from .elementwise import (
    ROUNDING_MODES,
    Elementwise,
    float_format,
)


class FloatOp(Elementwise):
    """An op on floats of one type. Its result is that of `function`, rounded."""

    rounding = Choice("roundingmode", ROUNDING_MODES, I32, optional=True)
    fastmath = Flags("fastmath")
    result = Result(FLOATS)
    function: ClassVar[Callable[..., Number] | None]

    def scalar(self, bits: int, *operands: Number) -> Number:
        if not (function := type(self).function):
            return super().scalar(bits)
        try:
            return function(*operands)
        except ValueError:
            return math.nan


class FloatUnary(FloatOp):
    """An op on one float."""

    syntax = " $operand$fastmath$attrs : type($result)"
    operand = Operand(like("result"))


class FloatBinary(FloatOp):
    """An op on two floats."""

    syntax = " $lhs, $rhs$rounding$fastmath$attrs : type($result)"
    lhs = Operand(like("result"))
    rhs = Operand(like("result"))


def float_divide(a: float, b: float) -> float:
    """Division as in IEEE 754: dividing by zero gives an infinity or a NaN."""
    return a / b if b else a * math.copysign(math.inf, b)


def _extreme(pick: Callable[..., float], spreads_nan: bool) -> Callable[[float, float], float]:
    def extreme(a: float, b: float) -> float:
        if math.isnan(a) or math.isnan(b):
            if spreads_nan:
                return math.nan
            return b if math.isnan(a) else a
        return pick(a, b, key=lambda x: (x, math.copysign(1, x)))

    return extreme


class NegF(FloatUnary):
    """Flips the sign bit."""

    name = "arith.negf"
    is_bitwise = True

    def scalar(self, bits: int, *operands: Number) -> Number:
        return float_format(self.result.type).negated(operands[0])


class NumberExtreme(FloatBinary):
    """A maximum or a minimum that ignores a NaN, and may give either of two zeros."""

    def has_choice(self, *operands: Number) -> bool:
        a, b = operands
        return a == b == 0 and math.copysign(1, a) != math.copysign(1, b)


class MaxNumF(NumberExtreme):
    """The larger float. A NaN is ignored."""

    name = "arith.maxnumf"
    function = _extreme(max, spreads_nan=False)


class MinNumF(NumberExtreme):
    """The smaller float. A NaN is ignored."""

    name = "arith.minnumf"
    function = _extreme(min, spreads_nan=False)


class AddF(FloatBinary):
    """Adds floats."""

    name = "arith.addf"
    function = operator.add


class SubF(FloatBinary):
    """Subtracts floats."""

    name = "arith.subf"
    function = operator.sub


class MulF(FloatBinary):
    """Multiplies floats."""

    name = "arith.mulf"
    function = operator.mul


class DivF(FloatBinary):
    """Divides floats."""

    name = "arith.divf"
    function = float_divide


class RemF(FloatBinary):
    """The remainder of floats, which has the sign of the dividend."""

    name = "arith.remf"
    function = math.fmod


class MaximumF(FloatBinary):
    """The larger float, or NaN if either is NaN."""

    name = "arith.maximumf"
    function = _extreme(max, spreads_nan=True)


class MinimumF(FloatBinary):
    """The smaller float, or NaN if either is NaN."""

    name = "arith.minimumf"
    function = _extreme(min, spreads_nan=True)
