"""Turns an address into the indices of a base, in the cheapest form that is right.

Nothing here is trusted: the prover checks the ops that are built from these indices.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ...ir.layout import Layout
from ..arithmetic import polynomials as poly
from ..arithmetic.diophantine import SearchTooLong, solutions
from ..arithmetic.facts import Facts
from ..arithmetic.polynomials import ONE, Term, plain

_MOST_SPLITS = 16


@dataclass(frozen=True)
class Digit:
    """A non-unit dimension of a base, as a digit of the address."""

    dim: int
    size: Term
    weight: Term
    is_reversed: bool = False


@dataclass(frozen=True)
class Radix:
    """A base in which each stride spans all the smaller ones. The innermost digit comes first."""

    rank: int
    lowest: Term  # address
    digits: tuple[Digit, ...]

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(layout: Layout) -> Radix | None:
        dims = [dim for dim, size in enumerate(layout.sizes) if size != 1]
        sizes, strides, rank = layout.sizes, layout.strides, len(layout.sizes)
        if strides == Layout.row_major(sizes).strides:
            return Radix(
                rank, layout.offset, tuple(Digit(d, sizes[d], strides[d]) for d in reversed(dims))
            )
        if not all(isinstance(strides[dim], int) for dim in dims):
            return None
        digits, lowest, reach = [], layout.offset, 0
        for dim in sorted(dims, key=lambda dim: abs(strides[dim])):
            if not isinstance(reach, int) or abs(strides[dim]) <= reach:
                return None
            digits.append(Digit(dim, sizes[dim], abs(strides[dim]), strides[dim] < 0))
            reach += (sizes[dim] - 1) * abs(strides[dim])
            lowest += (sizes[dim] - 1) * min(strides[dim], 0)
        return Radix(rank, plain(lowest), tuple(digits))

    @cached_property
    def span(self) -> Term:
        """From the lowest address to one past the highest."""
        return plain(1 + sum((digit.size - 1) * digit.weight for digit in self.digits))

    @cached_property
    def is_dense(self) -> bool:
        runs = [1, *(digit.weight * digit.size for digit in self.digits)]
        return all(digit.weight == run for digit, run in zip(self.digits, runs))

    def indices(self, values: Sequence[Term]) -> list[Term]:
        found: list[Term] = [0] * self.rank
        for digit, value in zip(self.digits, values):
            found[digit.dim] = plain(digit.size - 1 - value if digit.is_reversed else value)
        return found

    def long_division(self, facts: Facts, address: Term) -> tuple[list[Term], Term]:
        """The indices of an address, and what is left over, which is zero for an element."""
        rest, values = address - self.lowest, []
        for digit in reversed(self.digits):
            values.insert(0, facts.quotient(rest, digit.weight))
            rest = rest - values[0] * digit.weight
        return self.indices(values), plain(rest)


def locate(
    facts: Facts, base: Layout, address: Term, *, may_divide: bool = True
) -> list[Term] | None:
    """Indices of `base` that have this address and are in bounds, if any are found."""
    if (
        not facts.relations
        and (found := _locate_in_box(tuple(facts.bounds), base, address)) is not None
    ):
        return list(found)
    return _first_right(facts, base, address, may_divide)


@lru_cache(maxsize=1024)
def _locate_in_box(
    bounds: tuple[tuple[int, int], ...], base: Layout, address: Term
) -> list[Term] | None:
    """The layers of a model ask the same few questions again and again."""
    facts = Facts()
    for low, high in bounds:
        facts.symbol("", low, high)
    return _first_right(facts, base, address, may_divide=False)


def _first_right(facts: Facts, base: Layout, address: Term, may_divide: bool) -> list[Term] | None:
    for indices in _candidates(facts, base, address, may_divide):
        if indices is None or not all(map(facts.is_below, indices, base.sizes)):
            continue
        if facts.equal(base.address(indices), address):
            return indices
    return None


def _candidates(
    facts: Facts, base: Layout, address: Term, may_divide: bool
) -> Iterator[list[Term] | None]:
    radix = Radix.of(base)
    if radix:
        yield _by_carrying(facts, radix, address, "never")
    if not (radix and radix.is_dense):
        yield by_strides(facts, base, address)
    if radix and may_divide:
        yield _by_carrying(facts, radix, address, "where needed")
        yield _by_carrying(facts, radix, address, "always")
        if not radix.is_dense:
            yield radix.long_division(facts, address)[0]


def _by_carrying(facts: Facts, radix: Radix, address: Term, divide: str) -> list[Term] | None:
    """Peels the digits off from the inside. One that cannot carry needs no division."""
    if not radix.digits:
        return radix.indices([])
    rest, values = poly.exact_quotient(address - radix.lowest, radix.digits[0].weight), []
    for digit, outer in itertools.pairwise(radix.digits):
        period = poly.exact_quotient(outer.weight, digit.weight)
        if rest is None or period is None:
            return None
        splits = [] if divide == "always" else list(_splits(facts, rest, period))
        whole, part = next(
            ((w, p) for w, p in splits if facts.is_below(p, digit.size)), (None, None)
        )
        if part is None:
            if divide == "never" or not facts.holds(period - 1):
                return None
            whole, part = next(
                ((w, p) for w, p in splits[:1] if facts.holds(p) and facts.holds(w)), (0, rest)
            )
            carry = facts.quotient(part, period)
            whole, part = whole + carry, part - carry * period
        values.append(part)
        rest = plain(whole)
    return None if rest is None else radix.indices([*values, rest])


def _splits(facts: Facts, term: Term, period: Term) -> Iterator[tuple[Term, Term]]:
    """Ways to write the term as `whole * period + part`, the most natural first."""
    if not isinstance(period, int):
        whole, part = poly.divide_terms(term, period)
        yield from ((whole, part), (whole - 1, part + period))
        return
    choices = []
    for monomial, coefficient in poly.terms_of(term):
        if monomial != ONE and (residue := coefficient % period):
            both = [(monomial, residue), (monomial, residue - period)]
            choices.append(both if coefficient > 0 else both[::-1])
    for number, chosen in enumerate(itertools.islice(itertools.product(*choices), _MOST_SPLITS)):
        part = poly.from_terms([*chosen, (ONE, poly.constant_part(term) % period)])
        low, high = facts.interval(part)
        if high - low < period or (number == 0 and abs(low) < 1 << 30):
            part = part - low // period * period
        elif number:
            continue
        yield poly.exact_quotient(term - part, period), plain(part)


def by_strides(facts: Facts, base: Layout, address: Term) -> list[Term] | None:
    """Hands each term of the address to the dimensions whose strides, even dynamic, make it up."""
    indices: list[Term] = [0] * len(base.sizes)
    rest, static = plain(address - base.offset), []
    for dim, (size, stride) in enumerate(zip(base.sizes, base.strides)):
        if not isinstance(stride, int):
            indices[dim], rest = poly.divide_terms(rest, stride)
        elif size != 1 and stride:
            static.append(dim)
    weights = [base.strides[dim] for dim in static]
    limits = [facts.interval(base.sizes[dim])[1] - 1 for dim in static]
    with suppress(SearchTooLong):
        for monomial, coefficient in sorted(poly.terms_of(rest), key=lambda pair: pair[0] == ONE):
            if monomial == ONE:
                used = [facts.interval(indices[dim]) for dim in static]
                ranges = [
                    (-low, top - high) if high - low < min(top + 1, 1 << 30) else (0, top)
                    for (low, high), top in zip(used, limits)
                ]
            else:
                low, high = facts.interval(poly.from_terms([(monomial, 1)]))
                reaches = (
                    limit // max(high - low, 1) if high - low < 1 << 30 else limit
                    for limit in limits
                )
                ranges = [
                    (-min(reach, abs(coefficient)), min(reach, abs(coefficient)))
                    for reach in reaches
                ]
            found = itertools.islice(solutions(weights, ranges, coefficient), _MOST_SPLITS)
            steps = min(found, key=lambda steps: sum(map(abs, steps)), default=None)
            if steps is None:
                return None
            for dim, step in zip(static, steps):
                indices[dim] = plain(indices[dim] + poly.from_terms([(monomial, step)]))
        return indices
    return None
