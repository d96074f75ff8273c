"""Arithmetic on integers."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import ClassVar

from ...affine import Number
from ...fields import INTEGERS, Flags, Keyword, Operand, Result, like
from ...semantics import POISON, RuntimeValue, Undefined, wrap
from .constants import constant_of
from .elementwise import (
    Elementwise,
    as_unsigned,
)


class IntegerBinary(Elementwise):
    """An op on two integers of one type, whose meaning is `function`."""

    syntax = " $lhs, $rhs$attrs : type($result)"
    lhs = Operand(like("result"))
    rhs = Operand(like("result"))
    result = Result(INTEGERS)
    function: ClassVar[Callable[..., Number]]
    is_unsigned: ClassVar[bool] = False

    def scalar(self, bits: int, *operands: Number) -> Number:
        return type(self).function(
            *(as_unsigned(x, bits) if self.is_unsigned else x for x in operands)
        )


class Wrapping(IntegerBinary):
    """An op of the ring of integers: `function` also applies to polynomials."""

    syntax = " $lhs, $rhs$overflow$attrs : type($result)"
    overflow = Flags("overflow", "overflowFlags")

    def scalar(self, bits: int, *operands: Number) -> Number:
        exact = super().scalar(bits, *operands)
        if flags := self.overflow:
            unsigned = super().scalar(bits, *(as_unsigned(x, bits) for x in operands))
            if "nsw" in flags and wrap(exact, bits) != exact:
                return POISON
            if "nuw" in flags and unsigned >> bits:
                return POISON
        return exact


class AddI(Wrapping):
    """Adds integers."""

    name = "arith.addi"
    function = operator.add
    result_hint = "sum"


class SubI(Wrapping):
    """Subtracts integers."""

    name = "arith.subi"
    function = operator.sub
    result_hint = "difference"


class MulI(Wrapping):
    """Multiplies integers."""

    name = "arith.muli"
    function = operator.mul
    result_hint = "product"


class Shift(IntegerBinary):
    """A shift. Its result is poison unless the amount is less than the width."""

    syntax = " $lhs, $rhs$exact$overflow$attrs : type($result)"
    exact = Keyword("exact", "isExact")
    overflow = Flags("overflow", "overflowFlags")

    def scalar(self, bits: int, *operands: Number) -> Number:
        value, amount = operands
        if not 0 <= amount < bits or (self.exact and value % (1 << amount)):
            return POISON
        shifted = super().scalar(bits, value, amount)
        lost = {
            "nsw": wrap(shifted, bits) != shifted,
            "nuw": as_unsigned(value, bits) << amount >> bits,
        }
        return POISON if any(lost[flag] for flag in lost if flag in self.overflow) else shifted


def _truncated(dividend: int, divisor: int) -> int:
    return abs(dividend) // abs(divisor) * (-1 if (dividend < 0) != (divisor < 0) else 1)


def _truncated_remainder(dividend: int, divisor: int) -> int:
    return dividend - _truncated(dividend, divisor) * divisor


def _rounded_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


class Division(IntegerBinary):
    """A quotient or a remainder. It is undefined if the divisor is zero or it overflows."""

    syntax = " $lhs, $rhs$exact$attrs : type($result)"
    exact = Keyword("exact", "isExact")

    @property
    def can_fail(self) -> bool:
        bits = min(getattr(self.rhs.type, "width", 32), 32)  # an index may have as few as 32
        divisor = constant_of(self.rhs)
        return divisor is None or not 0 < divisor < 1 << (bits - 1)

    def check_poison(self, *operands: RuntimeValue) -> None:
        """A poison dividend may be any number, so also the one that overflows."""
        divisor = operands[1]
        if divisor is POISON:
            raise Undefined("the divisor is poison")
        if divisor == 0 or (divisor == -1 and not self.is_unsigned):
            raise Undefined(f"poison is divided by {divisor}")

    def scalar(self, bits: int, *operands: Number) -> Number:
        dividend, divisor = (as_unsigned(x, bits) if self.is_unsigned else x for x in operands)
        if divisor == 0 or (divisor == -1 and dividend == -(1 << bits - 1)):
            raise Undefined(f"{dividend} is divided by {divisor}")
        return POISON if self.exact and dividend % divisor else super().scalar(bits, *operands)


class DivSI(Division):
    """Signed division that rounds towards zero."""

    name = "arith.divsi"
    function = _truncated
    result_hint = "quotient"


class RemSI(Division):
    """The signed remainder, which has the sign of the dividend."""

    name = "arith.remsi"
    function = _truncated_remainder
    result_hint = "remainder"


class FloorDivSI(Division):
    """Signed division that rounds down."""

    name = "arith.floordivsi"
    function = operator.floordiv


class CeilDivSI(Division):
    """Signed division that rounds up."""

    name = "arith.ceildivsi"
    function = _rounded_up


class DivUI(Division):
    """Unsigned division that rounds down."""

    name = "arith.divui"
    function = operator.floordiv
    is_unsigned = True


class RemUI(Division):
    """The unsigned remainder."""

    name = "arith.remui"
    function = operator.mod
    is_unsigned = True


class CeilDivUI(Division):
    """Unsigned division that rounds up."""

    name = "arith.ceildivui"
    function = _rounded_up
    is_unsigned = True


class AndI(IntegerBinary):
    """Bitwise and."""

    name = "arith.andi"
    function = operator.and_


class OrI(IntegerBinary):
    """Bitwise or."""

    name = "arith.ori"
    function = operator.or_


class XOrI(IntegerBinary):
    """Bitwise exclusive or."""

    name = "arith.xori"
    function = operator.xor


class MinSI(IntegerBinary):
    """The smaller of two signed integers."""

    name = "arith.minsi"
    function = min


class MaxSI(IntegerBinary):
    """The larger of two signed integers."""

    name = "arith.maxsi"
    function = max


class MinUI(IntegerBinary):
    """The smaller of two unsigned integers."""

    name = "arith.minui"
    function = min
    is_unsigned = True


class MaxUI(IntegerBinary):
    """The larger of two unsigned integers."""

    name = "arith.maxui"
    function = max
    is_unsigned = True


class ShLI(Shift):
    """Shifts left."""

    name = "arith.shli"
    function = operator.lshift


class ShRSI(Shift):
    """Shifts right, and fills with the sign bit."""

    name = "arith.shrsi"
    function = operator.rshift


class ShRUI(Shift):
    """Shifts right, and fills with zeros."""

    name = "arith.shrui"
    function = operator.rshift
    is_unsigned = True
