"""Mathematical functions. An op declared with no function is read and written, but cannot run."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

from ..fields import INTEGERS, Operand, Result, like
from .arith import Elementwise, FloatBinary, FloatOp, FloatUnary, declare_ops, float_divide


def _saturating(function: Callable[..., float], sign: Callable[[float], float] = abs) -> Callable[..., float]:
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


_AS_IN_PYTHON = "sqrt cbrt sin cos tan asin acos atan tanh asinh acosh atanh erf erfc"
declare_ops(
    FloatUnary,
    {
        **{f"math.{name}": getattr(math, name) for name in _AS_IN_PYTHON.split()},
        **{f"math.{name}": _saturating(getattr(math, name)) for name in ("exp", "exp2", "expm1", "cosh")},
        **{f"math.{name}": _logarithm(getattr(math, name)) for name in ("log", "log2", "log10")},
        **{f"math.{name}": _rounding(getattr(math, name)) for name in ("floor", "ceil", "trunc")},
        "math.sinh": _saturating(math.sinh, float),
        "math.log1p": _logarithm(math.log1p, -1),
        "math.absf": abs,
        "math.rsqrt": lambda x: float_divide(1, math.sqrt(x)),
        "math.roundeven": _rounding(round),
        "math.round": _rounding(lambda x: int(abs(x)) + (abs(x) % 1 >= 0.5)),
    },
)
declare_ops(FloatBinary, {"math.atan2": math.atan2, "math.copysign": math.copysign, "math.powf": _saturating(math.pow)})


class Fma(FloatOp):
    name, function = "math.fma", None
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
