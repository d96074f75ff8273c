"""Cancels what the two sides of a division share, as in the `-1` of `view(b, n, -1, 64)`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import cast

import sympy

from ...ir import Value
from ...ir.dialects import arith
from .intervals import Interval

_DEEPEST_TERM = 8


def _cancelled(dividend: sympy.Expr, divisor: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    if divisor.expand() == 0:
        return dividend, divisor
    _, top, bottom = sympy.cofactors(dividend, divisor)
    return cast(sympy.Expr, top), cast(sympy.Expr, bottom)


def reduced_ranges(
    division: arith.Division, exact: Mapping[Value, Value], range_of: Callable[[Value], Interval]
) -> tuple[Interval, Interval]:
    """The ranges of a dividend and a divisor with the same ratio, and with no common factor.

    `exact` has each integer that cannot have wrapped, with the earliest value that it equals.
    """
    symbols: dict[Value, sympy.Symbol] = {}

    def term(value: Value, depth: int) -> sympy.Expr:
        low, high = range_of(value).ends
        earliest = exact.get(value, value)
        op = earliest.op if earliest in exact and depth < _DEEPEST_TERM else None
        if low == high:
            return sympy.Integer(low)
        if isinstance(op, arith.Wrapping | arith.Division):
            left, right = (term(operand, depth + 1) for operand in op.operands)
            if isinstance(op, arith.Wrapping):
                return type(op).function(left, right)
            whole, rest = _cancelled(left, right)
            if rest == 1 and isinstance(op, arith.DivSI | arith.FloorDivSI | arith.CeilDivSI):
                return whole
        return symbols.setdefault(earliest, sympy.Dummy())

    def range_of_term(polynomial: sympy.Expr) -> Interval:
        ranges = {symbol: range_of(value) for value, symbol in symbols.items()}
        total = Interval(0, 0)
        for product, weight in polynomial.expand().as_coefficients_dict().items():
            powers = cast(sympy.Expr, product).as_powers_dict().items() if product != 1 else ()
            factors = (ranges[symbol] for symbol, power in powers for _ in range(power))
            total += math.prod(factors, start=Interval.of(int(weight)))
        return total

    dividend, divisor = _cancelled(term(division.lhs, 0), term(division.rhs, 0))
    return range_of_term(dividend), range_of_term(divisor)
