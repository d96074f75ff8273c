"""Turns an address into the indices of a base, in the cheapest form that is right.

The checker proves the indices that a pass gets from here.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from ....analysis.planning import polynomials as poly
from ....analysis.planning.inequalities import HUGE, Inequalities
from ....analysis.planning.polynomials import Polynomial
from ....ir.layout import Layout
from .diophantine import SearchTooLong, solutions

_MOST_SPLITS = 16
_WhenToDivide = Literal["never", "where needed", "always"]


@dataclass(frozen=True)
class Digit:
    """A non-unit dimension of a base, as a digit of the address."""

    dim: int
    size: Polynomial
    weight: Polynomial
    is_reversed: bool = False


@dataclass(frozen=True)
class Radix:
    """A base in which each stride spans all the smaller ones. The innermost digit comes first."""

    rank: int
    lowest: Polynomial  # address
    digits: tuple[Digit, ...]

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(layout: Layout) -> Radix | None:
        """The digits of a base's addresses; None if its strides are not seen to nest."""
        dims = [dim for dim, size in enumerate(layout.sizes) if size != 1]
        sizes, strides, rank = layout.sizes, layout.strides, len(layout.sizes)
        if 0 in sizes:
            return None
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
        return Radix(rank, lowest, tuple(digits))

    @cached_property
    def span(self) -> Polynomial:
        """From the lowest address to one past the highest."""
        return 1 + sum((digit.size - 1) * digit.weight for digit in self.digits)

    @cached_property
    def is_dense(self) -> bool:
        """Whether every address in the span is that of an element."""
        runs = [1, *(digit.weight * digit.size for digit in self.digits)]
        return all(digit.weight == run for digit, run in zip(self.digits, runs))

    def indices(self, values: Sequence[Polynomial]) -> list[Polynomial]:
        """The indices of the element whose digits have these values."""
        found: list[Polynomial] = [0] * self.rank
        for digit, value in zip(self.digits, values):
            found[digit.dim] = digit.size - 1 - value if digit.is_reversed else value
        return found

    def long_division(
        self, facts: Inequalities, address: Polynomial
    ) -> tuple[list[Polynomial], Polynomial]:
        """The indices of an address, and what is left over, which is zero for an element."""
        rest, values = address - self.lowest, []
        for digit in reversed(self.digits):
            values.insert(0, facts.quotient(rest, digit.weight))
            rest = rest - values[0] * digit.weight
        return self.indices(values), rest


def locate(
    facts: Inequalities, base: Layout, address: Polynomial, *, may_divide: bool = True
) -> list[Polynomial] | None:
    """Indices of `base` that have this address and are in bounds, if any are found."""
    if not facts.relations:
        found = _locate_in_box(tuple(facts.bounds), base, address)
        if found is not None:
            return list(found)
    return _first_right(facts, base, address, may_divide)


@lru_cache(maxsize=1024)
def _locate_in_box(
    bounds: tuple[tuple[int, int], ...], base: Layout, address: Polynomial
) -> list[Polynomial] | None:
    """The layers of a model ask the same few questions again and again."""
    facts = Inequalities()
    for low, high in bounds:
        facts.symbol("", low, high)
    return _first_right(facts, base, address, may_divide=False)


def _first_right(
    facts: Inequalities, base: Layout, address: Polynomial, may_divide: bool
) -> list[Polynomial] | None:
    for indices in _candidates(facts, base, address, may_divide):
        if indices is None or not all(map(facts.is_below, indices, base.sizes)):
            continue
        if facts.equal(base.address(indices), address):
            return indices
    return None


def _candidates(
    facts: Inequalities, base: Layout, address: Polynomial, may_divide: bool
) -> Iterator[list[Polynomial] | None]:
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


def _by_carrying(
    facts: Inequalities, radix: Radix, address: Polynomial, divide: _WhenToDivide
) -> list[Polynomial] | None:
    """Peels the digits off from the inside. One that cannot carry needs no division."""
    if not radix.digits:
        return radix.indices([])
    rest = poly.exact_quotient(address - radix.lowest, radix.digits[0].weight)
    values = []
    for digit, outer in itertools.pairwise(radix.digits):
        period = poly.exact_quotient(outer.weight, digit.weight)
        if rest is None or period is None:
            return None
        splits = [] if divide == "always" else list(_splits(facts, rest, period))
        split = next(((w, part) for w, part in splits if facts.is_below(part, digit.size)), None)
        if split is None:
            if divide == "never" or not facts.holds(period - 1):
                return None
            split = _split_by_division(facts, rest, period, splits)
        rest, part = split
        values.append(part)
    return None if rest is None else radix.indices([*values, rest])


def _split_by_division(
    facts: Inequalities,
    term: Polynomial,
    period: Polynomial,
    splits: Sequence[tuple[Polynomial, Polynomial]],
) -> tuple[Polynomial, Polynomial]:
    """The quotient and the remainder. Where it can, it divides only the first split's part."""
    whole, part = 0, term
    if splits and facts.holds(splits[0][1]) and facts.holds(splits[0][0]):
        whole, part = splits[0]
    carry = facts.quotient(part, period)
    return whole + carry, part - carry * period


def _splits(
    facts: Inequalities, term: Polynomial, period: Polynomial
) -> Iterator[tuple[Polynomial, Polynomial]]:
    """Ways to write the term as `whole * period + part`, the most natural first."""
    if not isinstance(period, int):
        whole, part = poly.divide_terms(term, period)
        yield from ((whole, part), (whole - 1, part + period))
        return
    choices = []
    for monomial, coefficient in poly.terms_of(term):
        if monomial and (residue := coefficient % period):
            both = [(monomial, residue), (monomial, residue - period)]
            choices.append(both if coefficient > 0 else both[::-1])
    for number, chosen in enumerate(itertools.islice(itertools.product(*choices), _MOST_SPLITS)):
        part = poly.from_terms([*chosen, ((), poly.constant_part(term) % period)])
        low, high = facts.interval(part)
        if high - low < period or (number == 0 and abs(low) < HUGE):
            part = part - low // period * period
        elif number:
            continue
        whole, _ = poly.divide_terms(term - part, period)  # `part` took every residue
        yield whole, part


def by_strides(facts: Inequalities, base: Layout, address: Polynomial) -> list[Polynomial] | None:
    """Hands each term of the address to the dimensions whose strides, even dynamic, make it up."""
    indices: list[Polynomial] = [0] * len(base.sizes)
    rest, static = address - base.offset, []
    for dim, (size, stride) in enumerate(zip(base.sizes, base.strides)):
        if not isinstance(stride, int):
            indices[dim], rest = poly.divide_terms(rest, stride)
        elif size != 1 and stride:
            static.append(dim)
    weights = [base.strides[dim] for dim in static]
    limits = [facts.interval(base.sizes[dim])[1] - 1 for dim in static]
    with suppress(SearchTooLong):
        for monomial, coefficient in sorted(poly.terms_of(rest), key=lambda pair: not pair[0]):
            if not monomial:
                ranges = [
                    _room_for_constant(facts.interval(indices[dim]), limit)
                    for dim, limit in zip(static, limits)
                ]
            else:
                interval = facts.interval(poly.variable(*monomial))
                ranges = [_room_for_multiple(interval, coefficient, limit) for limit in limits]
            found = itertools.islice(solutions(weights, ranges, coefficient), _MOST_SPLITS)
            steps = min(found, key=lambda steps: sum(map(abs, steps)), default=None)
            if steps is None:
                return None
            for dim, step in zip(static, steps):
                indices[dim] = indices[dim] + poly.from_terms([(monomial, step)])
        return indices
    return None


def _room_for_constant(used: tuple[int, int], limit: int) -> tuple[int, int]:
    """The constants that keep an index within 0..limit, if the rest of it lies in `used`."""
    low, high = used
    return (-low, limit - high) if high - low < min(limit + 1, HUGE) else (0, limit)


def _room_for_multiple(interval: tuple[int, int], coefficient: int, limit: int) -> tuple[int, int]:
    """How many times a monomial that lies in `interval` may go into an index within 0..limit."""
    low, high = interval
    reach = limit // max(high - low, 1) if high - low < HUGE else limit
    most = min(reach, abs(coefficient))
    return -most, most
