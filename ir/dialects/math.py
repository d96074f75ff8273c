"""Mathematical functions. Where Python raises at a pole or an overflow, they give an infinity."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, ClassVar

from ..fields import INTEGERS, Operand, Result, like
from ..floats import NaN
from .arith import (
    Elementwise,
    FloatBinary,
    FloatOp,
    FloatUnary,
    declare_ops,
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


_AS_IN_PYTHON = "sqrt cbrt sin cos tan asin acos atan tanh asinh acosh erf erfc"
declare_ops(
    FloatUnary,
    {
        **{f"math.{name}": getattr(math, name) for name in _AS_IN_PYTHON.split()},
        **{
            f"math.{name}": _saturating(getattr(math, name))
            for name in ("exp", "exp2", "expm1", "cosh")
        },
        **{f"math.{name}": _logarithm(getattr(math, name)) for name in ("log", "log2", "log10")},
        **{f"math.{name}": _rounding(getattr(math, name)) for name in ("floor", "ceil", "trunc")},
        "math.sinh": _saturating(math.sinh, float),
        "math.log1p": _logarithm(math.log1p, -1),
        "math.atanh": lambda x: x * math.inf if abs(x) == 1 else math.atanh(x),
        "math.rsqrt": lambda x: float_divide(1, math.sqrt(x)),
        "math.roundeven": _rounding(round),
        "math.round": _rounding(lambda x: int(abs(x)) + (abs(x) % 1 >= 0.5)),
    },
)
declare_ops(FloatBinary, {"math.atan2": math.atan2, "math.powf": _power})


class AbsF(FloatUnary):
    """Clears the sign bit."""

    name = "math.absf"
    is_bitwise = True

    def scalar(self, bits: int, *operands: Any) -> Any:
        return float_format(self.result.type).with_sign(operands[0], 1.0)


class CopySign(FloatBinary):
    """The first operand with the sign bit of the second."""

    name = "math.copysign"
    is_bitwise = True

    def has_choice(self, *operands: Any) -> bool:
        return isinstance(operands[1], NaN) and operands[1].has_free_sign

    def scalar(self, bits: int, *operands: Any) -> Any:
        return float_format(self.result.type).with_sign(*operands)


class Fma(FloatOp):
    name, function = "math.fma", _fused_multiply_add
    syntax = " $a, $b, $c$rounding$fastmath$attrs : type($result)"
    a = Operand(like("result"))
    b = Operand(like("result"))
    c = Operand(like("result"))


class IntegerUnary(Elementwise):
    syntax = " $operand$attrs : type($result)"
    operand = Operand(like("result"))
    result = Result(INTEGERS)
    function: ClassVar[Callable[..., int]]

    def scalar(self, bits: int, *operands: Any) -> Any:
        return type(self).function(operands[0], bits)


declare_ops(
    IntegerUnary,
    {
        "math.absi": lambda x, bits: abs(x),
        "math.ctpop": lambda x, bits: (x % (1 << bits)).bit_count(),
        "math.ctlz": lambda x, bits: bits - (x % (1 << bits)).bit_length(),
        "math.cttz": lambda x, bits: (x & -x).bit_length() - 1 if x else bits,
    },
)
