"""Mathematical functions. Where Python raises at a pole or an overflow, they give an infinity."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import ClassVar

from ..affine import Number
from ..fields import INTEGERS, Operand, Result, like
from ..floats import NaN
from .arith import (
    Elementwise,
    FloatBinary,
    FloatOp,
    FloatUnary,
    float_divide,
    float_format,
)


def _saturating(
    function: Callable[..., float], sign: Callable[[float], float] = abs
) -> Callable[..., float]:
    def saturating(*operands: float) -> float:
        try:
            return function(*operands)
        except OverflowError:
            return math.copysign(math.inf, sign(operands[0]))

    return saturating


def _logarithm(function: Callable[[float], float], pole: float = 0) -> Callable[[float], float]:
    return lambda x: -math.inf if x == pole else function(x)


def _rounding(function: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: math.copysign(function(x), x) if math.isfinite(x) else x


def _power(base: float, exponent: float) -> float:
    infinity = math.copysign(math.inf, base) if exponent % 2 == 1 else math.inf
    if base == 0 and exponent < 0:
        return infinity
    try:
        return math.pow(base, exponent)
    except OverflowError:
        return infinity


def _fused_multiply_add(a: float, b: float, c: float) -> float | Fraction:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    # A fraction has no negative zero, so an exact zero is computed in floats.
    return Fraction(a) * Fraction(b) + Fraction(c) or a * b + c


def _inverse_tanh(x: float) -> float:
    return x * math.inf if abs(x) == 1 else math.atanh(x)


def _nearest_magnitude(x: float) -> int:
    whole, fraction = divmod(abs(x), 1)
    return int(whole) + 1 if fraction >= 0.5 else int(whole)


class Sqrt(FloatUnary):
    """The square root."""

    name = "math.sqrt"
    function = math.sqrt


class Rsqrt(FloatUnary):
    """One over the square root. As in MLIR's lowerings, the root is rounded first."""

    name = "math.rsqrt"
    function = math.sqrt

    def scalar(self, bits: int, *operands: Number) -> Number:
        root = float_format(self.result.type).round(super().scalar(bits, *operands))
        return float_divide(1, root)


class Cbrt(FloatUnary):
    """The cube root."""

    name = "math.cbrt"
    function = math.cbrt


class Sin(FloatUnary):
    """The sine."""

    name = "math.sin"
    function = math.sin


class Cos(FloatUnary):
    """The cosine."""

    name = "math.cos"
    function = math.cos


class Tan(FloatUnary):
    """The tangent."""

    name = "math.tan"
    function = math.tan


class Asin(FloatUnary):
    """The inverse sine."""

    name = "math.asin"
    function = math.asin


class Acos(FloatUnary):
    """The inverse cosine."""

    name = "math.acos"
    function = math.acos


class Atan(FloatUnary):
    """The inverse tangent."""

    name = "math.atan"
    function = math.atan


class Sinh(FloatUnary):
    """The hyperbolic sine."""

    name = "math.sinh"
    function = _saturating(math.sinh, sign=float)


class Cosh(FloatUnary):
    """The hyperbolic cosine."""

    name = "math.cosh"
    function = _saturating(math.cosh)


class Tanh(FloatUnary):
    """The hyperbolic tangent."""

    name = "math.tanh"
    function = math.tanh


class Asinh(FloatUnary):
    """The inverse hyperbolic sine."""

    name = "math.asinh"
    function = math.asinh


class Acosh(FloatUnary):
    """The inverse hyperbolic cosine."""

    name = "math.acosh"
    function = math.acosh


class Atanh(FloatUnary):
    """The inverse hyperbolic tangent."""

    name = "math.atanh"
    function = _inverse_tanh


class Erf(FloatUnary):
    """The error function."""

    name = "math.erf"
    function = math.erf


class Erfc(FloatUnary):
    """One minus the error function."""

    name = "math.erfc"
    function = math.erfc


class Exp(FloatUnary):
    """e to the power of the operand."""

    name = "math.exp"
    function = _saturating(math.exp)


class Exp2(FloatUnary):
    """Two to the power of the operand."""

    name = "math.exp2"
    function = _saturating(math.exp2)


class ExpM1(FloatUnary):
    """e to the power of the operand, minus one."""

    name = "math.expm1"
    function = _saturating(math.expm1)


class Log(FloatUnary):
    """The natural logarithm."""

    name = "math.log"
    function = _logarithm(math.log)


class Log2(FloatUnary):
    """The logarithm to base two."""

    name = "math.log2"
    function = _logarithm(math.log2)


class Log10(FloatUnary):
    """The logarithm to base ten."""

    name = "math.log10"
    function = _logarithm(math.log10)


class Log1p(FloatUnary):
    """The natural logarithm of one plus the operand."""

    name = "math.log1p"
    function = _logarithm(math.log1p, pole=-1)


class Floor(FloatUnary):
    """Rounds down to a whole number."""

    name = "math.floor"
    function = _rounding(math.floor)


class Ceil(FloatUnary):
    """Rounds up to a whole number."""

    name = "math.ceil"
    function = _rounding(math.ceil)


class Trunc(FloatUnary):
    """Rounds towards zero, to a whole number."""

    name = "math.trunc"
    function = _rounding(math.trunc)


class RoundEven(FloatUnary):
    """Rounds to the nearest whole number; a tie goes to the even one."""

    name = "math.roundeven"
    function = _rounding(round)


class Round(FloatUnary):
    """Rounds to the nearest whole number; a tie goes away from zero."""

    name = "math.round"
    function = _rounding(_nearest_magnitude)


class Atan2(FloatBinary):
    """The angle of the point (rhs, lhs)."""

    name = "math.atan2"
    function = math.atan2


class PowF(FloatBinary):
    """The first operand to the power of the second."""

    name = "math.powf"
    function = _power


class FPowI(FloatOp):
    """A float to the power of an integer."""

    name = "math.fpowi"
    function = _power
    syntax = " $lhs, $rhs$fastmath$attrs : type($result), type($rhs)"
    lhs = Operand(like("result"))
    rhs = Operand(INTEGERS)


class AbsF(FloatUnary):
    """Clears the sign bit."""

    name = "math.absf"
    is_bitwise = True

    def scalar(self, bits: int, *operands: Number) -> Number:
        return float_format(self.result.type).with_sign(operands[0], 1.0)


class CopySign(FloatBinary):
    """The first operand with the sign bit of the second."""

    name = "math.copysign"
    is_bitwise = True

    def has_choice(self, *operands: Number) -> bool:
        return isinstance(operands[1], NaN) and operands[1].has_free_sign

    def scalar(self, bits: int, *operands: Number) -> Number:
        return float_format(self.result.type).with_sign(*operands)


class Fma(FloatOp):
    """`a * b + c`, rounded once."""

    name = "math.fma"
    function = _fused_multiply_add
    syntax = " $a, $b, $c$rounding$fastmath$attrs : type($result)"
    a = Operand(like("result"))
    b = Operand(like("result"))
    c = Operand(like("result"))


class IntegerUnary(Elementwise):
    """An op on one integer, whose meaning is `function` of the value and its width."""

    syntax = " $operand$attrs : type($result)"
    operand = Operand(like("result"))
    result = Result(INTEGERS)
    function: ClassVar[Callable[..., int]]

    def scalar(self, bits: int, *operands: Number) -> Number:
        return type(self).function(operands[0], bits)


class AbsI(IntegerUnary):
    """The absolute value of an integer."""

    name = "math.absi"

    @staticmethod
    def function(value: int, bits: int) -> int:
        """The result, for an operand that is `bits` wide."""
        return abs(value)


class CtPop(IntegerUnary):
    """Counts the bits that are set."""

    name = "math.ctpop"

    @staticmethod
    def function(value: int, bits: int) -> int:
        """The result, for an operand that is `bits` wide."""
        return (value % (1 << bits)).bit_count()


class CtLz(IntegerUnary):
    """Counts the leading zero bits."""

    name = "math.ctlz"

    @staticmethod
    def function(value: int, bits: int) -> int:
        """The result, for an operand that is `bits` wide."""
        return bits - (value % (1 << bits)).bit_length()


class CtTz(IntegerUnary):
    """Counts the trailing zero bits."""

    name = "math.cttz"

    @staticmethod
    def function(value: int, bits: int) -> int:
        """The result, for an operand that is `bits` wide."""
        lowest_set_bit = value & -value
        return lowest_set_bit.bit_length() - 1 if value else bits
