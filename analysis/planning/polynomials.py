"""Polynomials over the integers, in one sympy ring. A constant is held as a plain int."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from sympy.polys.rings import PolyRing

SYMBOL_LIMIT = 64
_FIRST_USE = threading.Lock()

Powers = tuple[int, ...]  # the power of each symbol
ONE: Powers = (0,) * SYMBOL_LIMIT


class RingElement(Protocol):
    """The part of sympy's `PolyElement` that we use. It has no order, and no division."""

    def __add__(self, other: Polynomial, /) -> RingElement: ...
    def __radd__(self, other: Polynomial, /) -> RingElement: ...
    def __sub__(self, other: Polynomial, /) -> RingElement: ...
    def __rsub__(self, other: Polynomial, /) -> RingElement: ...
    def __mul__(self, other: Polynomial, /) -> RingElement: ...
    def __rmul__(self, other: Polynomial, /) -> RingElement: ...
    def __neg__(self) -> RingElement: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Powers]: ...
    def __getitem__(self, monomial: Powers, /) -> int: ...

    def get(self, monomial: Powers, default: int, /) -> int:
        """The coefficient of a monomial."""
        ...

    def items(self) -> Iterable[tuple[Powers, int]]:
        """Each monomial, with its coefficient."""
        ...

    def mul_term(self, term: tuple[Powers, int], /) -> RingElement:
        """The product with a monomial and a coefficient."""
        ...

    def compose(self, old: Polynomial, new: Polynomial, /) -> RingElement:
        """The polynomial with `new` in place of the variable `old`."""
        ...


Polynomial = int | RingElement


@cache
def ring() -> PolyRing:
    """The ring of all terms. It is made on first use, since sympy is slow to import."""
    with _FIRST_USE:  # sympy's circular imports fail if two threads start them
        from sympy.polys.domains.integerring import ZZ
        from sympy.polys.rings import PolyRing

    return PolyRing(f"x:{SYMBOL_LIMIT}", ZZ)


def plain(term: Polynomial) -> Polynomial:
    """An int where the term is constant."""
    if isinstance(term, int) or len(term) > 1:
        return term
    return int(term.get(ONE, 0)) if not term or ONE in term else term


def terms_of(term: Polynomial) -> Iterable[tuple[Powers, int]]:
    """Each monomial of the term, with its coefficient."""
    if isinstance(term, int):
        return [(ONE, term)] if term else []
    return [(monomial, int(coefficient)) for monomial, coefficient in term.items()]


def from_terms(terms: Iterable[tuple[Powers, int]]) -> Polynomial:
    """The sum of these distinct monomials, each times its coefficient."""
    nonzero = {monomial: coefficient for monomial, coefficient in terms if coefficient}
    if nonzero.keys() <= {ONE}:
        return nonzero.get(ONE, 0)
    return cast(Polynomial, ring().gens[0].new(nonzero))


def constant_part(term: Polynomial) -> int:
    """The value of the term where every symbol is zero."""
    return term if isinstance(term, int) else int(term.get(ONE, 0))


@cache
def factors(monomial: Powers) -> tuple[int, ...]:
    """The symbols of a monomial in ascending order, each as often as its power."""
    return tuple(symbol for symbol, power in enumerate(monomial) for _ in range(power))


@cache
def monomial_of(symbols: tuple[int, ...]) -> Powers:
    """The product of these symbols; the inverse of `factors`."""
    return tuple(map(symbols.count, range(SYMBOL_LIMIT)))


@cache
def cofactor(monomial: Powers, divisor: Powers) -> Powers | None:
    """The monomial divided by `divisor`; None if that does not divide it."""
    quotient = tuple(a - b for a, b in zip(monomial, divisor))
    return quotient if min(quotient) >= 0 else None


def symbols_of(term: Polynomial) -> set[int]:
    """The numbers of the symbols that occur in the term."""
    if isinstance(term, int):
        return set()
    return {symbol for monomial in term for symbol in factors(monomial)}


def symbol_of(term: Polynomial) -> int:
    """The number of the term's only symbol."""
    (symbol,) = symbols_of(term)
    return symbol


def variable(symbol: int) -> Polynomial:
    """The term that is just this symbol."""
    return cast(Polynomial, ring().gens[symbol])


def varying_terms(term: Polynomial) -> list[tuple[Powers, int]]:
    """`terms_of`, without the constant part."""
    return [(monomial, coefficient) for monomial, coefficient in terms_of(term) if monomial != ONE]


def are_constant(*terms: Polynomial) -> bool:
    """Whether each of these plain terms is an int."""
    return all(isinstance(term, int) for term in terms)


def as_int(term: Polynomial) -> int:
    """A plain term that is known to be constant, for arithmetic that only ints have."""
    assert isinstance(term, int), f"{term} is not a constant"
    return term


def substitute(term: Polynomial, old: Polynomial, new: Polynomial) -> Polynomial:
    """The term with `new` in place of the variable `old`."""
    return term if isinstance(term, int) else plain(term.compose(old, new))


def split_on(term: Polynomial, symbol: int) -> tuple[Polynomial, Polynomial]:
    """(a, b) such that the term is `a * symbol + b`, with the symbol absent from b."""
    single, parts = monomial_of((symbol,)), terms_of(term)
    slope = from_terms((rest, c) for monomial, c in parts if (rest := cofactor(monomial, single)))
    return slope, from_terms((monomial, c) for monomial, c in parts if not monomial[symbol])


def divide_terms(term: Polynomial, divisor: Polynomial) -> tuple[Polynomial, Polynomial]:
    """(a, b) such that the term is `a * divisor + b`, where b holds what does not divide."""
    if isinstance(divisor, int):
        if isinstance(term, int):
            return (term // divisor, 0) if divisor and not term % divisor else (0, term)
        if divisor == 1:
            return plain(term), 0
        parts = terms_of(term)
        whole = from_terms((m, c // divisor) for m, c in parts if divisor and not c % divisor)
        return whole, from_terms((m, c) for m, c in parts if not divisor or c % divisor)
    quotient, remainder = cast(tuple[Polynomial, Polynomial], ring()(term).div(divisor))
    # sympy builds these in place after caching their hash, so they would not be found in a dict.
    return from_terms(terms_of(quotient)), from_terms(terms_of(remainder))


def exact_quotient(term: Polynomial, divisor: Polynomial) -> Polynomial | None:
    """The term divided by `divisor`; None if that leaves a remainder."""
    quotient, remainder = divide_terms(term, plain(divisor))
    return quotient if remainder == 0 and divisor != 0 else None
