"""Polynomials over the integers, in numbered symbols. A constant is always a plain int.

These guide the passes. The checker has terms of its own, in sympy.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from functools import cache

Monomial = tuple[int, ...]  # its symbols in ascending order, each as often as its power


class Varying:
    """A polynomial that is no constant."""

    __slots__ = ("weights",)

    def __init__(self, weights: dict[Monomial, int]) -> None:
        self.weights = weights  # none is zero

    def __add__(self, other: Polynomial) -> Polynomial:
        return _added(self.weights.copy(), terms_of(other)) if other else self

    def __mul__(self, other: Polynomial) -> Polynomial:
        if isinstance(other, int):
            return Varying({m: x * other for m, x in self.weights.items()}) if other else 0
        pairs = itertools.product(self.weights.items(), other.weights.items())
        return from_terms((tuple(sorted(a + b)), x * y) for (a, x), (b, y) in pairs)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Polynomial:
        return self * -1

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + -other

    def __rsub__(self, other: int) -> Polynomial:
        return -self + other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Varying) and self.weights == other.weights

    def __hash__(self) -> int:
        return hash(frozenset(self.weights.items()))


Polynomial = int | Varying


def terms_of(term: Polynomial) -> Iterable[tuple[Monomial, int]]:
    """Each monomial of the term, with its coefficient."""
    if isinstance(term, int):
        return [((), term)] if term else []
    return term.weights.items()


def from_terms(terms: Iterable[tuple[Monomial, int]]) -> Polynomial:
    """The sum of these monomials, each times its coefficient."""
    return _added({}, terms)


def _added(weights: dict[Monomial, int], terms: Iterable[tuple[Monomial, int]]) -> Polynomial:
    for monomial, weight in terms:
        if total := weights.get(monomial, 0) + weight:
            weights[monomial] = total
        else:
            weights.pop(monomial, None)
    return Varying(weights) if any(weights) else weights.get((), 0)


def variable(*symbols: int) -> Polynomial:
    """The term that is just this symbol, or the product of several in ascending order."""
    return Varying({symbols: 1})


def constant_part(term: Polynomial) -> int:
    """The value of the term where every symbol is zero."""
    return term if isinstance(term, int) else term.weights.get((), 0)


def varying_terms(term: Polynomial) -> list[tuple[Monomial, int]]:
    """`terms_of`, without the constant part."""
    return [(monomial, coefficient) for monomial, coefficient in terms_of(term) if monomial]


@cache
def cofactor(monomial: Monomial, divisor: Monomial) -> Monomial | None:
    """The monomial divided by `divisor`; None if that does not divide it."""
    rest = list(monomial)
    for symbol in divisor:
        if symbol not in rest:
            return None
        rest.remove(symbol)
    return tuple(rest)


def symbols_of(term: Polynomial) -> set[int]:
    """The numbers of the symbols that occur in the term."""
    return set() if isinstance(term, int) else set().union(*term.weights)


def symbol_of(term: Polynomial) -> int:
    """The number of the term's only symbol."""
    (symbol,) = symbols_of(term)
    return symbol


def are_constant(*terms: Polynomial) -> bool:
    """Whether each of these terms is an int."""
    return all(isinstance(term, int) for term in terms)


def as_int(term: Polynomial) -> int:
    """A term that is known to be constant, for arithmetic that only ints have."""
    assert isinstance(term, int)
    return term


def split_on(term: Polynomial, symbol: int) -> tuple[Polynomial, Polynomial]:
    """(a, b) such that the term is `a * symbol + b`, with the symbol absent from b."""
    (slope,), rest = split_on_each(term, [symbol])
    return slope, rest


def split_on_each(
    term: Polynomial, symbols: Sequence[int]
) -> tuple[tuple[Polynomial, ...], Polynomial]:
    """The slope of each symbol, and the rest. A product goes to the first symbol that it has."""
    slopes: dict[int, Polynomial] = dict.fromkeys(symbols, 0)
    rest = []
    for monomial, weight in terms_of(term):
        for symbol in symbols:
            if symbol in monomial:
                others = cofactor(monomial, (symbol,))
                slopes[symbol] += Varying({others: weight}) if others else weight
                break
        else:
            rest.append((monomial, weight))
    return tuple(slopes.values()), from_terms(rest)


def substitute(term: Polynomial, symbol: int, new: Polynomial) -> Polynomial:
    """The term with `new` in place of a symbol."""
    slope, rest = split_on(term, symbol)
    return rest + substitute(slope, symbol, new) * new if slope else rest


def divide_terms(term: Polynomial, divisor: Polynomial) -> tuple[Polynomial, Polynomial]:
    """(a, b) such that the term is `a * divisor + b`, where b holds what does not divide."""
    quotient: Polynomial = 0
    if not divisor:
        return quotient, term
    leading, weight = max(terms_of(divisor), key=lambda pair: [-symbol for symbol in pair[0]])
    while step := from_terms(
        (rest, coefficient // weight)
        for monomial, coefficient in terms_of(term)
        if not coefficient % weight and (rest := cofactor(monomial, leading)) is not None
    ):
        quotient, term = quotient + step, term - step * divisor
    return quotient, term


def exact_quotient(term: Polynomial, divisor: Polynomial) -> Polynomial | None:
    """The term divided by `divisor`; None if that leaves a remainder."""
    quotient, remainder = divide_terms(term, divisor)
    return quotient if remainder == 0 and divisor != 0 else None
