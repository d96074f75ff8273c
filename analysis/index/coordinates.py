"""Index equivalence: an address is that of the element `f(i)` in some coordinates, with `f` affine.

The indices are guessed, and the guess is then proved: sympy shows that the two addresses are one
polynomial, and the facts that no other indices have that address.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...ir.layout import Layout
from . import terms
from .facts import Domain, Facts
from .terms import Term, remembered

_MOST_GUESSES = 16


class Coordinates(NamedTuple):
    """A way to name addresses. Where a size is None, that index needs no bound to be unique."""

    offset: Term
    sizes: tuple[Term | None, ...]
    strides: tuple[Term, ...]

    @staticmethod
    @remembered
    def dense(sizes: tuple[Term, ...], offset: Term = 0) -> Coordinates:
        """The indices of a row-major memref. Its first index takes any excess."""
        strides = tuple(map(terms.plain, Layout.row_major(sizes).strides))
        return Coordinates(offset, (None, *sizes[1:]), strides) if sizes else FLAT

    def address(self, indices: Sequence[Term]) -> Term:
        """Where the element at these indices is."""
        return address_of(Layout(self.offset, (), self.strides), tuple(indices))


FLAT = Coordinates(0, (None,), (1,))


@remembered
def address_of(layout: Layout, indices: tuple[Term, ...]) -> Term:
    """The address of an element, as an expanded polynomial."""
    steps = map(terms.product, indices, layout.strides)
    return terms.total([layout.offset, *steps])


def locate(
    address: Term,
    system: Coordinates,
    domain: Domain,
    facts: Facts,
    hints: Iterable[Sequence[Term]],
) -> tuple[Term, ...] | None:
    """The indices of the element at `address`, on each instance; None if none were found."""
    for guess in itertools.chain(hints, _guesses(address, system)):
        if len(guess) != len(system.strides) or not all(map(terms.is_affine, guess)):
            continue
        bounds = (terms.below(x, size) for x, size in zip(guess, system.sizes) if size is not None)
        if system.address(guess) == address and all(facts.holds(each, domain) for each in bounds):
            return tuple(guess)
    return None


def _guesses(address: Term, system: Coordinates) -> Iterator[Sequence[Term]]:
    """Each stride takes the monomials that it divides. Failing that, the digits are divided out."""
    for divides in (False, True):
        yield _spread(terms.plain(address - system.offset), system, divides=divides)


def _spread(rest: Term, system: Coordinates, *, divides: bool) -> list[Term]:
    indices: list[Term] = [0] * len(system.strides)
    dims = (dim for dim, size in enumerate(system.sizes) if size != 1)
    for dim in sorted(dims, key=lambda dim: (_weight(system.strides[dim]), dim), reverse=True):
        stride = system.strides[dim]
        is_digit = divides and isinstance(stride, int) and stride > 0
        indices[dim] = terms.floor(rest, stride) if is_digit else terms.divided(rest, stride)[0]
        rest = terms.plain(rest - indices[dim] * stride)
    return indices


def by_stride(
    address: Term, steps: Iterable[tuple[Term, Term]], system: Coordinates
) -> Iterator[list[Term]]:
    """Guesses that give each index to a coordinate whose stride divides that index's step."""
    options = [
        list(_dimensions_for(index, step, system)) for index, step in steps if index != 0 != step
    ]
    for choice in itertools.islice(itertools.product(*options), _MOST_GUESSES):
        guess: list[Term] = [0] * len(system.strides)
        for dim, part, _ in choice:
            guess[dim] += part
        for dim in {dim for dim, _, is_reversed in choice if is_reversed}:
            guess[dim] += (system.sizes[dim] or 1) - 1
        rest = terms.plain(address - system.address(guess))
        yield [terms.plain(a + b) for a, b in zip(guess, _spread(rest, system, divides=False))]


def _dimensions_for(
    index: Term, step: Term, system: Coordinates
) -> Iterator[tuple[int, Term, bool]]:
    found = []
    for dim, (size, stride) in enumerate(zip(system.sizes, system.strides)):
        factor, rest = terms.divided(step, stride) if size != 1 else (0, 1)
        if isinstance(factor, int) and rest == 0:
            found.append((abs(factor), dim, factor))
    return ((dim, factor * index, factor < 0) for _, dim, factor in sorted(found))


def _weight(stride: Term) -> tuple[int, int]:
    return max(((len(m), abs(c)) for m, c in terms.monomials(stride)), default=(0, 0))


def slopes(address: Term) -> tuple[Term, dict[terms.Atom, Term]] | None:
    """The part that does not vary, and the coefficient of each atom that does, if none varies."""
    fixed, found = 0, {}
    for monomial, weight in terms.monomials(address):
        varying = [atom for atom in monomial if atom.counters]
        rest = terms.polynomial([(tuple(a for a in monomial if not a.counters), weight)])
        if len(varying) > 1:
            return None
        if varying:
            found[varying[0]] = terms.plain(found.get(varying[0], 0) + rest)
        else:
            fixed += rest
    return terms.plain(fixed), found


def suggested_by(address: Term) -> Iterator[Coordinates]:
    """Row-major coordinates that the dynamic strides in an address suggest."""
    fixed, found = slopes(address) or (0, {})
    strides = sorted({each for each in found.values() if not isinstance(each, int)}, key=_weight)
    sizes: list[Term] = []
    for inner, outer in zip([1, *strides], strides):
        size, rest = terms.divided(outer, inner)
        sizes.insert(0, size if rest == 0 else 0)
    for offset in (terms.constant_part(fixed), fixed) if strides else (0,):
        yield Coordinates.dense((0, *sizes), offset)
