"""What is known about some integer symbols, and a search for what follows from it.

Every step of the search replaces a goal `g >= 0` by one that implies it, so it can fail to find a
proof but cannot find a false one. Division is never handed to sympy: a quotient is a fresh symbol
q with `0 <= x - q*d < d`.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Self

from ..outcomes import Obstacle
from . import polynomials as poly
from .polynomials import Monomial, Polynomial, terms_of

# Budgets count steps, so that the result is the same on every machine.
SEARCH_STEPS = 60
PROOF_STEPS = 20_000
SYMBOL_LIMIT = 64

# A number this large comes from the width of a type, not from a shape or a loop.
HUGE = 1 << 30


class Inequalities:
    """Integer symbols, each with a name and bounds, and inequalities that hold between them."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.bounds: list[tuple[int, int]] = []
        self.relations: list[Polynomial] = []  # each is at least zero
        self.quotients: dict[int, tuple[Polynomial, Polynomial]] = {}  # symbol -> dividend, divisor
        self._related: set[int] = set()  # the symbols that occur in a relation
        self._spent = [0]  # shared with every fork

    def fork(self) -> Self:
        """A copy that can learn more without changing this one. The two share one budget."""
        forked = object.__new__(type(self))
        vars(forked).update(
            (name, field.copy() if type(field) in (list, dict, set) else field)
            for name, field in vars(self).items()
        )
        forked._spent = self._spent
        return forked

    def symbol(self, name: str, low: int, high: int) -> Polynomial:
        """A new symbol that lies in the closed range from `low` to `high`."""
        if len(self.names) == SYMBOL_LIMIT:
            raise Obstacle("proof-budget", f"the proof needs more than {SYMBOL_LIMIT} symbols")
        self.names.append(name)
        self.bounds.append((low, high))
        return poly.variable(len(self.names) - 1)

    def interval(self, term: Polynomial) -> tuple[int, int]:
        """A closed range that holds the term, going by the bounds of its symbols alone."""
        if isinstance(term, int):
            return term, term
        lowest = highest = 0
        for monomial, coefficient in terms_of(term):
            low = high = coefficient
            for symbol in monomial:
                a, b = self.bounds[symbol]
                if low == high:
                    low, high = (low * a, low * b) if low > 0 else (low * b, low * a)
                    continue
                corners = (low * a, low * b, high * a, high * b)
                low, high = min(corners), max(corners)
            lowest, highest = lowest + low, highest + high
        return lowest, highest

    def assume(self, fact: Polynomial) -> None:
        """Takes `fact >= 0` as given. A false constant is dropped: dead code proves nothing."""
        if isinstance(fact, int) or self.interval(fact)[0] >= 0:
            return
        fact = _tightened(fact)
        constant, varying = poly.constant_part(fact), poly.varying_terms(fact)
        if len(varying) == 1:
            symbols, sign = varying[0]
            if len(symbols) == 1:
                self._narrow(symbols[0], sign, constant)
                return
            is_positive = sign > 0 and constant < 0
            if is_positive and all(self.bounds[symbol][0] >= 0 for symbol in symbols):
                for symbol in symbols:  # a positive product has no factor that is zero
                    self.assume(poly.variable(symbol) - 1)
        if fact not in self.relations:
            self.relations.append(fact)
            self._related |= poly.symbols_of(fact)

    def _narrow(self, symbol: int, sign: int, constant: int) -> None:
        """Takes `sign * symbol + constant >= 0` into the symbol's bounds, unless it is false."""
        low, high = self.bounds[symbol]
        if sign > 0:
            low = max(low, -constant)
        else:
            high = min(high, constant)
        if low <= high:
            self.bounds[symbol] = (low, high)

    def assume_equal(self, first: Polynomial, second: Polynomial) -> None:
        """Takes `first == second` as given."""
        self.assume(first - second)
        self.assume(second - first)

    def assume_below(self, term: Polynomial, limit: Polynomial) -> None:
        """Takes `0 <= term < limit` as given."""
        low, high = self.interval(term)
        if low < 0 or high >= self.interval(limit)[0]:
            for fact in (limit - 1, term, limit - 1 - term):
                self.assume(fact)

    def quotient(self, dividend: Polynomial, divisor: Polynomial) -> Polynomial:
        """The floor of the division. The caller has shown that the divisor is positive."""
        if isinstance(dividend, int) and isinstance(divisor, int):
            return dividend // divisor
        if divisor == 1:
            return dividend
        for symbol, operands in self.quotients.items():
            if operands == (dividend, divisor):
                return poly.variable(symbol)
        (low, high), (least, most) = self.interval(dividend), self.interval(divisor)
        low = 0 if low < 0 and self.holds(dividend) else low
        corners = [x // max(d, 1) for x in (low, high) for d in (least, most)]
        name = f"({self.show(dividend)} / {self.show(divisor)})"
        quotient = self.symbol(name, min(corners), max(corners))
        self.quotients[len(self.names) - 1] = (dividend, divisor)
        self.assume_below(dividend - quotient * divisor, divisor)
        return quotient

    def quotients_in(self, terms: Sequence[Polynomial]) -> set[int]:
        """The symbols of the divisions that it takes to compute these terms."""
        direct = set[int]().union(*map(poly.symbols_of, terms)) & self.quotients.keys()
        return direct.union(*(self.quotients_in(self.quotients[symbol]) for symbol in direct))

    def counter(self, trips: Polynomial, name: str = "i") -> Polynomial:
        """A new symbol that lies from 0 up to `trips`; just 0 if there is one trip."""
        if trips == 1:
            return 0
        symbol = self.symbol(name, 0, max(self.interval(trips)[1] - 1, 0))
        self.assume_below(symbol, trips)
        return symbol

    # Deciding

    def is_below(self, term: Polynomial, limit: Polynomial) -> bool:
        """Whether `0 <= term < limit` was shown to follow."""
        low, high = self.interval(term)
        if low < 0 and not self.holds(term):
            return False
        return high < self.interval(limit)[0] or self.holds(limit - 1 - term)

    def equal(self, first: Polynomial, second: Polynomial) -> bool:
        """Whether two terms were shown to have the same value."""
        return first == second or (self.holds(first - second) and self.holds(second - first))

    def holds(self, goal: Polynomial) -> bool:
        """Whether `goal >= 0` was shown to follow.

        The search is best-first: a goal with fewer terms is nearer to plain bounds.
        """
        low, high = self.interval(goal)
        if low >= 0 or high < 0:
            return low >= 0
        order = itertools.count()
        queue = [(0, next(order), 0, goal)]  # cost, order of arrival, depth, goal
        seen = {goal}
        # A quotient is best judged by what it divides, though that has more terms, so those goals
        # go first.
        for unfolded in self._unfoldings(goal):
            if self.interval(unfolded)[0] >= 0:
                return True
            if not isinstance(unfolded, int):
                seen.add(unfolded)
                heapq.heappush(queue, (-len(seen), next(order), 0, unfolded))
        for _ in range(SEARCH_STEPS):
            if not queue:
                break
            self._spend()
            _, _, depth, current = heapq.heappop(queue)
            for stronger in map(_tightened, self._stronger_goals(current)):
                low, high = self.interval(stronger)
                if low >= 0:
                    return True
                if high >= 0 and stronger not in seen:
                    seen.add(stronger)
                    cost = _difficulty(stronger) + depth
                    heapq.heappush(queue, (cost, next(order), depth + 1, stronger))
        return False

    def _unfoldings(self, goal: Polynomial) -> Iterator[Polynomial]:
        """Ever stronger goals, for as long as the newest symbol is a quotient that can go."""
        while not isinstance(goal, int):
            simpler = self._without_quotient(goal, max(poly.symbols_of(goal)))
            if simpler is None:
                return
            goal = _tightened(simpler)
            yield goal

    def _spend(self) -> None:
        self._spent[0] += 1
        if self._spent[0] > PROOF_STEPS:
            raise Obstacle("proof-budget", f"the proof needs more than {PROOF_STEPS} steps")

    def _stronger_goals(self, goal: Polynomial) -> Iterator[Polynomial]:
        """Goals that imply this one, each without the monomial that holds its newest symbol."""
        if isinstance(goal, int):
            return
        unsettled = [each for each in goal.weights if not self._is_settled_by_bounds(each)]
        if not unsettled:
            return
        focus = max(unsettled, key=lambda monomial: monomial[::-1])
        weight = goal.weights[focus]
        # Subtract a multiple of a relation that is not negative, so that the focus cancels.
        for fact in self.relations:
            for monomial, coefficient in poly.varying_terms(fact):
                if (rest := poly.cofactor(focus, monomial)) is None:
                    continue
                if (sign := self._sign(rest)) and (sign * coefficient > 0) == (weight > 0):
                    scale, multiple = (
                        abs(coefficient),
                        poly.from_terms([(rest, sign * abs(weight))]),
                    )
                    yield goal * scale - fact * multiple + (scale - 1)
        for symbol in set(focus):
            if (unfolded := self._without_quotient(goal, symbol)) is not None:
                yield unfolded
            # The symbol goes to one of its bounds: everywhere if the whole slope has a sign, else
            # in the focus alone.
            whole_slope, _ = poly.split_on(goal, symbol)
            other_factors = poly.cofactor(focus, (symbol,)) or ()
            for slope in (whole_slope, poly.from_terms([(other_factors, weight)])):
                low, high = self.interval(slope)
                if low >= 0 or high <= 0:
                    least, most = self.bounds[symbol]
                    worst = least if low >= 0 else most
                    yield goal - slope * (poly.variable(symbol) - worst)
                    break

    def _is_settled_by_bounds(self, monomial: Monomial) -> bool:
        """Whether the monomial is 1, or a symbol of which only the bounds are known."""
        return not monomial or (len(monomial) == 1 and monomial[0] not in self._related)

    def _without_quotient(self, goal: Polynomial, symbol: int) -> Polynomial | None:
        """The goal times the divisor, with the quotient bounded by its dividend, and rounded."""
        if symbol not in self.quotients:
            return None
        slope, rest = poly.split_on(goal, symbol)
        if not isinstance(slope, int):
            return None
        dividend, divisor = self.quotients[symbol]
        worst_product = dividend if slope < 0 else dividend - divisor + 1  # of quotient and divisor
        return slope * worst_product + divisor * (rest + 1) - 1

    def _sign(self, monomial: Monomial) -> int:
        """1 if the monomial is never negative, -1 if it is never positive, and 0 if unknown."""
        sign = 1
        for symbol in monomial:
            low, high = self.bounds[symbol]
            if low < 0 < high:
                return 0
            if low < 0:
                sign = -sign
        return sign

    def show(self, term: Polynomial) -> str:
        """The term as text, for a message."""
        summands = []
        for monomial, weight in terms_of(term):
            factors = [] if weight == 1 and monomial else [str(weight)]
            summands.append("*".join([*factors, *(self.names[symbol] for symbol in monomial)]))
        text = " + ".join(summands) or "0"
        return f"({text})" if len(summands) > 1 else text

    def without_remainders(self, term: Polynomial) -> tuple[Polynomial, list[tuple[int, int]]]:
        """Takes each multiple of a remainder out of the term, as (weight, quotient's symbol)."""
        found = []
        for symbol in sorted(self.quotients, reverse=True):
            dividend, divisor = self.quotients[symbol]
            weight = poly.exact_quotient(-poly.split_on(term, symbol)[0], divisor)
            if weight and isinstance(weight, int):
                rest = term - weight * (dividend - poly.variable(symbol) * divisor)
                if len(list(terms_of(rest))) < len(list(terms_of(term))) - 1:
                    term = rest
                    found.append((weight, symbol))
        return term, found


def _difficulty(goal: Polynomial) -> int:
    """How far a goal seems from a proof. One that has used a type's own bound rarely gets there."""
    size = sum(len(monomial) for monomial, _ in terms_of(goal))
    return size + 20 if poly.constant_part(goal) < -HUGE else size


def _tightened(term: Polynomial) -> Polynomial:
    """An equivalent of `term >= 0` over the integers, with coprime coefficients."""
    if isinstance(term, int):
        return term
    common = math.gcd(*(weight for _, weight in poly.varying_terms(term)))
    if common == 1:
        return term
    return poly.from_terms((monomial, weight // common) for monomial, weight in terms_of(term))
