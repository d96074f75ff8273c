"""What is known about some integer symbols, and a search for what follows from it.

Every step of the search replaces a goal `g >= 0` by one that implies it, so it can fail to find a
proof but cannot find a false one. Division is never handed to sympy: a quotient is a fresh symbol
q with `0 <= x - q*d < d`.
"""

from __future__ import annotations

import copy
import heapq
import itertools
import math
from collections.abc import Iterator
from typing import Self

from ..outcomes import Obstacle
from . import polynomials as poly
from .polynomials import ONE, Monomial, Term, factors, plain, terms_of

# Budgets count steps, so that the result is the same on every machine.
SEARCH_STEPS = 60
PROOF_STEPS = 20_000
WITNESS_STEPS = 600


class Facts:
    def __init__(self) -> None:
        self.names: list[str] = []
        self.bounds: list[tuple[int, int]] = []
        self.relations: list[Term] = []  # each is at least zero
        self.quotients: dict[int, tuple[Term, Term]] = {}
        self._related: set[int] = set()
        self._spent = [0]  # shared with every fork

    def fork(self) -> Self:
        twin = copy.copy(self)
        vars(twin).update(
            {k: v.copy() for k, v in vars(self).items() if type(v) in (list, dict, set)}
        )
        twin._spent = self._spent
        return twin

    def symbol(self, name: str, low: int, high: int) -> Term:
        if len(self.names) == poly.SYMBOL_LIMIT:
            raise Obstacle("proof-budget", f"the proof needs more than {poly.SYMBOL_LIMIT} symbols")
        self.names.append(name)
        self.bounds.append((low, high))
        return poly.ring().gens[len(self.names) - 1]

    def interval(self, term: Term) -> tuple[int, int]:
        if isinstance(term, int):
            return term, term
        lowest = highest = 0
        for monomial, coefficient in term.items():
            low = high = int(coefficient)
            for symbol in factors(monomial):
                a, b = self.bounds[symbol]
                if low == high:
                    low, high = (low * a, low * b) if low > 0 else (low * b, low * a)
                    continue
                corners = (low * a, low * b, high * a, high * b)
                low, high = min(corners), max(corners)
            lowest, highest = lowest + low, highest + high
        return lowest, highest

    def assume(self, fact: Term) -> None:
        """Takes `fact >= 0` as given. A false constant is dropped: dead code proves nothing."""
        if (
            isinstance(fact, int)
            or isinstance(fact := plain(fact), int)
            or self.interval(fact)[0] >= 0
        ):
            return
        fact = _tightened(fact)
        constant, varying = (
            poly.constant_part(fact),
            [(m, c) for m, c in terms_of(fact) if m != ONE],
        )
        if len(varying) == 1:
            symbols, sign = factors(varying[0][0]), varying[0][1]
            if len(symbols) == 1:
                low, high = self.bounds[symbols[0]]
                narrowed = (max(low, -constant), high) if sign > 0 else (low, min(high, constant))
                self.bounds[symbols[0]] = narrowed if narrowed[0] <= narrowed[1] else (low, high)
                return
            if sign > 0 > constant and all(self.bounds[symbol][0] >= 0 for symbol in symbols):
                for symbol in symbols:
                    self.assume(poly.ring().gens[symbol] - 1)
        if fact not in self.relations:
            self.relations.append(fact)
            self._related |= poly.symbols_of(fact)

    def assume_below(self, term: Term, limit: Term) -> None:
        """Takes `0 <= term < limit` as given."""
        low, high = self.interval(term)
        if low < 0 or high >= self.interval(limit)[0]:
            for fact in (limit - 1, term, limit - 1 - term):
                self.assume(fact)

    def quotient(self, dividend: Term, divisor: Term) -> Term:
        """The floor of the division. The caller has shown that the divisor is positive."""
        dividend, divisor = plain(dividend), plain(divisor)
        if isinstance(dividend, int) and isinstance(divisor, int):
            return dividend // divisor
        if divisor == 1:
            return dividend
        for symbol, operands in self.quotients.items():
            if operands == (dividend, divisor):
                return poly.ring().gens[symbol]
        (low, high), (least, most) = self.interval(dividend), self.interval(divisor)
        low = 0 if low < 0 and self.holds(dividend) else low
        corners = [x // max(d, 1) for x in (low, high) for d in (least, most)]
        name = f"({self.show(dividend, bracket=True)} / {self.show(divisor, bracket=True)})"
        quotient = self.symbol(name, min(corners), max(corners))
        self.quotients[len(self.names) - 1] = (dividend, divisor)
        self.assume_below(dividend - quotient * divisor, divisor)
        return quotient

    # Deciding

    def is_below(self, term: Term, limit: Term) -> bool:
        low, high = self.interval(term)
        return (low >= 0 or self.holds(term)) and (
            high < self.interval(limit)[0] or self.holds(limit - 1 - term)
        )

    def equal(self, first: Term, second: Term) -> bool:
        return first == second or (self.holds(first - second) and self.holds(second - first))

    def holds(self, goal: Term) -> bool:
        """Whether `goal >= 0` was shown to follow.

        The search is best-first: a goal with fewer terms is nearer to plain bounds.
        """
        low, high = self.interval(goal := plain(goal))
        if low >= 0 or high < 0:
            return low >= 0
        order = itertools.count()
        queue, seen = [(0, next(order), 0, goal)], {goal}
        # A quotient is best judged by what it divides, though that has more terms, so those goals
        # go first.
        unfolded = goal
        while (
            not isinstance(unfolded, int)
            and (simpler := self._without_quotient(unfolded, max(poly.symbols_of(unfolded))))
            is not None
        ):
            if self.interval(unfolded := _tightened(simpler))[0] >= 0:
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
                    size = sum(len(factors(monomial)) for monomial in stronger)
                    is_wild = poly.constant_part(stronger) < -(1 << 30)
                    heapq.heappush(
                        queue, (size + depth + 20 * is_wild, next(order), depth + 1, stronger)
                    )
        return False

    def _spend(self) -> None:
        self._spent[0] += 1
        if self._spent[0] > PROOF_STEPS:
            raise Obstacle("proof-budget", f"the proof needs more than {PROOF_STEPS} steps")

    def _stronger_goals(self, goal: Term) -> Iterator[Term]:
        """Goals that imply this one, each without the monomial that holds its newest symbol."""
        open_ = [
            m for m in goal if len(factors(m)) > 1 or (m != ONE and factors(m)[0] in self._related)
        ]
        if not open_:
            return
        focus = max(open_, key=lambda monomial: factors(monomial)[::-1])
        weight = int(goal[focus])
        for fact in self.relations:
            for monomial, coefficient in fact.items():
                rest = poly.cofactor(focus, monomial) if monomial != ONE else None
                if rest and (sign := self._sign(rest)) and (sign * coefficient > 0) == (weight > 0):
                    scale = abs(int(coefficient))
                    yield goal * scale - fact.mul_term((rest, sign * abs(weight))) + (scale - 1)
        for symbol in set(factors(focus)):
            single = poly.ring().gens[symbol]
            slope, _ = poly.split_on(goal, symbol)
            if (unfolded := self._without_quotient(goal, symbol)) is not None:
                yield unfolded
            # The symbol goes to one of its bounds: everywhere if the whole slope has a sign, else
            # in the focus alone.
            own = poly.from_terms(
                [(poly.cofactor(focus, poly.monomial_of((symbol,))) or ONE, weight)]
            )
            for part in (slope, own):
                low, high = self.interval(part)
                if low >= 0 or high <= 0:
                    yield goal - part * (single - self.bounds[symbol][low < 0])
                    break

    def _without_quotient(self, goal: Term, symbol: int) -> Term | None:
        """The goal times the divisor, with the quotient bounded by its dividend, and rounded."""
        if symbol not in self.quotients:
            return None
        (slope, rest), (dividend, divisor) = poly.split_on(goal, symbol), self.quotients[symbol]
        if not isinstance(slope, int):
            return None
        return (
            slope * (dividend if slope < 0 else dividend - divisor + 1) + divisor * (rest + 1) - 1
        )

    def _sign(self, monomial: Monomial) -> int:
        sign = 1
        for symbol in factors(monomial):
            low, high = self.bounds[symbol]
            sign *= 1 if low >= 0 else -1 if high <= 0 else 0
        return sign

    def witness(self, goal: Term) -> str | None:
        """Values that meet every fact and make the goal negative, if a short search finds some."""
        if isinstance(goal := plain(goal), int):
            return "always" if goal < 0 else None
        due: dict[int, list[Term]] = {}
        for fact in (*self.relations, -1 - goal):
            due.setdefault(max(poly.symbols_of(fact)), []).append(fact)
        point, steps = [0] * len(self.names), iter(range(WITNESS_STEPS))

        def extend(symbol: int) -> bool:
            if symbol == len(point):
                return True
            low, high = self.bounds[symbol]
            if symbol in self.quotients:
                dividend, divisor = (poly.value_at(term, point) for term in self.quotients[symbol])
                candidates = [dividend // divisor] if divisor > 0 else []
            else:
                candidates = [
                    *([low, high] if high - low < 1 << 30 else []),
                    1,
                    0,
                    2,
                    5,
                    -1,
                    low + 1,
                    high,
                ]
            for candidate in dict.fromkeys(c for c in candidates if low <= c <= high):
                point[symbol] = candidate
                if next(steps, None) is None:
                    return False
                if all(poly.value_at(fact, point) >= 0 for fact in due.get(symbol, ())) and extend(
                    symbol + 1
                ):
                    return True
            return False

        if not extend(0):
            return None
        return "at " + ", ".join(
            f"{self.names[s]} = {point[s]}" for s in sorted(poly.symbols_of(goal))
        )

    def show(self, term: Term, bracket: bool = False) -> str:
        """The term in ordinary notation, with `x - q*d` written as a remainder."""
        if isinstance(term, int):
            return str(term)
        parts = []
        term, remainders = self.without_remainders(term)
        for monomial, coefficient in sorted(
            terms_of(term), key=lambda pair: (pair[1] < 0, factors(pair[0]))
        ):
            parts.append((coefficient, [self.names[symbol] for symbol in factors(monomial)]))
        for weight, symbol in remainders:
            dividend, divisor = (
                self.show(operand, bracket=True) for operand in self.quotients[symbol]
            )
            parts.append((weight, [f"({dividend} % {divisor})"]))
        text = "".join(
            f" {'-' if c < 0 else '+'} "
            + "*".join(names if abs(c) == 1 and names else [str(abs(c)), *names])
            for c, names in parts
        )
        text = ("-" if text[1] == "-" else "") + text[3:] if text else "0"
        if (
            len(parts) == 1 and parts[0][0] == 1 and len(parts[0][1]) == 1
        ):  # a name, which brings its own brackets
            return text[1:-1] if text[0] == "(" and not bracket else text
        return f"({text})" if bracket and (len(parts) > 1 or "*" in text) else text

    def without_remainders(self, term: Term) -> tuple[Term, list[tuple[int, int]]]:
        """Takes each multiple of a remainder out of the term, as (weight, quotient's symbol)."""
        found = []
        for symbol in sorted(self.quotients, reverse=True):
            dividend, divisor = self.quotients[symbol]
            weight = poly.exact_quotient(-poly.split_on(term, symbol)[0], divisor)
            if weight and isinstance(weight, int):
                rest = plain(term - weight * (dividend - poly.ring().gens[symbol] * divisor))
                if len(list(terms_of(rest))) < len(list(terms_of(term))) - 1:
                    term = rest
                    found.append((weight, symbol))
        return term, found


def _tightened(term: Term) -> Term:
    """An equivalent of `term >= 0` over the integers, with coprime coefficients."""
    if isinstance(term := plain(term), int):
        return term
    common = math.gcd(
        *(int(coefficient) for monomial, coefficient in term.items() if monomial != ONE)
    )
    return term if common == 1 else poly.from_terms((m, c // common) for m, c in terms_of(term))
