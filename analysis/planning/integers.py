"""Turns the integers that an op can see into polynomials, with the facts that hold there."""

from __future__ import annotations

from collections.abc import Sequence

from ...ir import INDEX, Operation, Value
from ...ir.affine import AffineMap
from ...ir.dialects import affine, arith, scf
from ...ir.semantics import wrap
from ..outcomes import spelt
from . import polynomials as poly
from .inequalities import SYMBOL_LIMIT, Inequalities
from .polynomials import Polynomial

# A value beyond one of these limits is not looked into, and becomes a symbol.
_DEEPEST_EXPRESSION = 16
_MOST_TERMS = 24
_HIGHEST_DEGREE = 8
_MOST_SYMBOLS = SYMBOL_LIMIT * 5 // 8  # the others are left to the pass that asks

# These all round down, if the dividend is not negative and the divisor is positive.
_QUOTIENTS = (arith.DivSI, arith.DivUI, arith.FloorDivSI)
_REMAINDERS = (arith.RemSI, arith.RemUI)


def signed_counters(op: Operation | None) -> list[scf.Counter]:
    """The induction variables of a loop that compares them as signed; none for any other op."""
    is_signed = isinstance(op, scf.Counted) and not getattr(op, "is_unsigned", False)
    return op.counters() if isinstance(op, scf.Counted) and is_signed else []


class IntegerScope(Inequalities):
    """Each term is the exact signed value. An op that may have wrapped is a symbol of its own."""

    def __init__(self, bits: int, *, expands_division: bool) -> None:
        super().__init__()
        self.bits = bits  # of an index
        self.largest = (1 << (bits - 1)) - 1
        self.expands_division = expands_division
        self.terms: dict[Value, Polynomial] = {}
        self.holders: dict[Polynomial, Value] = {}  # an existing value for a term
        self.congruent: dict[int, Polynomial] = {}  # symbol -> what it equals, but for wrapping
        self.counters: set[int] = set()  # symbols that take both ends of their range
        self._depth = 0

    def term(self, value: int | Value) -> Polynomial:
        """What an integer equals. One that cannot be read is a new symbol."""
        if isinstance(value, int):
            return value
        if value in self.terms:
            return self.terms[value]
        self._depth += 1
        is_shallow = self._depth < _DEEPEST_EXPRESSION and len(self.names) < _MOST_SYMBOLS
        term = self._read(value) if is_shallow or isinstance(value.op, arith.Constant) else None
        self._depth -= 1
        term = self._fresh(value) if term is None else term
        self.terms[value] = term
        is_varying_index = value.type == INDEX and not isinstance(term, int)
        if is_varying_index and self._is_worth_reusing(value, term):
            self.holders.setdefault(term, value)
        return term

    def fits(self, term: Polynomial, value: Value) -> bool:
        """Whether the term was shown to lie in the signed range of the value's type."""
        least, most = self._range_of(value)
        return self.holds(term - least) and self.holds(most - term)

    def are_congruent(self, first: Polynomial, second: Polynomial) -> bool:
        """Whether two terms are equal as machine integers."""
        difference = first - second
        for symbol, exact in sorted(self.congruent.items(), reverse=True):
            difference = poly.substitute(difference, symbol, exact)
        return difference == 0 or self.equal(first, second)

    def divide(self, dividend: Polynomial, divisor: Polynomial) -> Polynomial:
        """The floor of a division. Raises ZeroDivisionError if the divisor may not be positive."""
        if not self.holds(divisor - 1):
            raise ZeroDivisionError
        return self.quotient(dividend, divisor)

    def apply_map(
        self, map_: AffineMap, inputs: Sequence[Value], point: Sequence[Polynomial] = ()
    ) -> list[Polynomial] | None:
        """The results of a map on a point and then some values; None if it may divide by zero."""
        try:
            return list(map_.apply([*point, *map(self.term, inputs)], self.divide))
        except ZeroDivisionError:
            return None

    def _is_worth_reusing(self, value: Value, term: Polynomial) -> bool:
        """Whether a rewrite that needs the term should use this value."""
        return True

    def _range_of(self, value: Value) -> tuple[int, int]:
        bits = getattr(value.type, "inherent_bits", None) or self.bits
        half = 1 << (min(bits, 256) - 1)
        return -half, half - 1

    def _fresh(self, value: Value, low: int | None = None, high: int | None = None) -> Polynomial:
        least, most = self._range_of(value)
        low = least if low is None else max(low, least)
        high = most if high is None else min(high, most)
        if low > high:
            low, high = least, most
        symbol = self.symbol(spelt(value) or "v", low, high)
        if value.type == INDEX:
            self.holders[symbol] = value
        return symbol

    def _read(self, value: Value) -> Polynomial | None:
        """The term of a value, from the op that makes it; None if that says nothing."""
        op = value.op
        if op is None:
            return self._loop_variable(value)
        if isinstance(op, arith.Constant) and isinstance(op.value, int):
            _, most = self._range_of(value)
            return wrap(op.value, most.bit_length() + 1)
        if isinstance(op, arith.Wrapping):
            return self._read_wrapping(op, value)
        if isinstance(op, affine.Application):
            return self._read_application(op, value)
        if isinstance(op, affine.MixedRadix):
            return self._read_digits(op, value)
        if isinstance(op, _QUOTIENTS + _REMAINDERS):
            return self._read_division(op, value)
        if isinstance(op, arith.MinSI | arith.MaxSI):
            options = [self.term(operand) for operand in op.operands]
            return self._extreme(value, options, is_least=isinstance(op, arith.MinSI))
        if isinstance(op, arith.IndexCast | arith.ExtSI):
            low, high = self.interval(self.term(op.operands[0]))
            least, most = self._range_of(value)
            return self._fresh(value, low, high) if least <= low and high <= most else None
        return None

    def _read_wrapping(self, op: arith.Wrapping, value: Value) -> Polynomial | None:
        exact = type(op).function(self.term(op.lhs), self.term(op.rhs))
        degrees = [len(monomial) for monomial, _ in poly.terms_of(exact)]
        if len(degrees) > _MOST_TERMS or max(degrees, default=0) > _HIGHEST_DEGREE:
            return None
        if "nsw" in op.overflow or self.fits(exact, value):
            return exact
        self.congruent[len(self.names)] = exact
        return self._fresh(value)

    def _read_application(self, op: affine.Application, value: Value) -> Polynomial | None:
        results = self.apply_map(op.map, op.inputs)
        if not results:
            return None
        if isinstance(op, affine.Apply):
            return self._divided(value, results[0]) if op.map.divides else results[0]
        return self._extreme(value, results, is_least=isinstance(op, affine.Min))

    def _read_digits(self, op: affine.MixedRadix, value: Value) -> Polynomial | None:
        try:
            exact = op.formulas(self.term, self.divide)[value.index]
        except ZeroDivisionError:
            return None
        return self._divided(value, exact) if isinstance(op, affine.Delinearize) else exact

    def _read_division(self, op: arith.Division, value: Value) -> Polynomial | None:
        dividend, divisor = self.term(op.lhs), self.term(op.rhs)
        if not (self.holds(dividend) and self.holds(divisor - 1)):
            return None
        quotient = self.quotient(dividend, divisor)
        exact = dividend - quotient * divisor if isinstance(op, _REMAINDERS) else quotient
        return self._divided(value, exact)

    def _divided(self, value: Value, exact: Polynomial) -> Polynomial:
        """A division's result stays a symbol, so that rewrites use it and do not divide again."""
        if self.expands_division or isinstance(exact, int):
            return exact
        low, high = self.interval(exact)
        for dividend, divisor in self.quotients.values():
            if exact == dividend - self.quotient(dividend, divisor) * divisor:
                low, high = 0, self.interval(divisor)[1] - 1
        symbol = self._fresh(value, low, high)
        self.assume_equal(symbol, exact)
        return symbol

    def _extreme(self, value: Value, options: Sequence[Polynomial], is_least: bool) -> Polynomial:
        pick = min if is_least else max
        lows, highs = zip(*map(self.interval, options))
        symbol = self._fresh(value, pick(lows), pick(highs))
        for option in options:
            self.assume(option - symbol if is_least else symbol - option)
        return symbol

    def candidates(self, bound: scf.Bound) -> list[Polynomial]:
        """The terms of which a loop's bound is the greatest or the least; none if unknown."""
        return (self.apply_map(*bound) or []) if isinstance(bound, tuple) else [self.term(bound)]

    def _loop_variable(self, value: Value) -> Polynomial | None:
        counters = signed_counters(value.block and value.block.parent)
        if value.index >= len(counters):
            return None
        _, lower, upper, stride = counters[value.index]
        lowers, uppers, step = self.candidates(lower), self.candidates(upper), self.term(stride)
        is_static = len(lowers) == len(uppers) == 1 and poly.are_constant(*lowers, *uppers, step)
        if is_static and poly.as_int(step) > 0:
            taken = range(*map(poly.as_int, (*lowers, *uppers, step)))
            if taken and taken[0] == taken[-1]:
                return taken[0]
            if taken:
                self.counters.add(len(self.names))
                return self._fresh(value, taken[0], taken[-1])
        low = max((self.interval(lower)[0] for lower in lowers), default=None)
        high = min((self.interval(upper)[1] - 1 for upper in uppers), default=None)
        variable = self._fresh(value, low, high)
        for lower in lowers:
            self.assume(variable - lower)
        for upper in uppers:
            self.assume(upper - 1 - variable)
        return variable
