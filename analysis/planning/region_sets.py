"""Grids with constant strides as sets in isl. It is slow to load, so import this where needed."""

from __future__ import annotations

from collections.abc import Sequence

from ..index import relations, terms
from ..index.relations import Relation
from ..outcomes import Obstacle
from . import polynomials as poly
from .inequalities import Inequalities
from .regions import Grid, tidied


def is_covered(facts: Inequalities, asked: Grid, grids: Sequence[Grid]) -> bool:
    """Whether each point of `asked` was shown to be in one of the grids."""
    try:
        rest = _points(asked).within(_context(facts, [asked, *grids]))
        for grid in grids:
            rest -= _points(grid)
    except Obstacle:  # isl is over its budget
        return False
    return not rest


def are_disjoint(facts: Inequalities, first: Grid, second: Grid) -> bool:
    """Whether two grids were shown to have no point in common."""
    try:
        return not (_points(first) & _points(second)).within(_context(facts, [first, second]))
    except Obstacle:
        return False


def _term(polynomial: poly.Polynomial) -> terms.Term:
    parts = poly.terms_of(polynomial)
    return terms.polynomial((tuple(map(terms.input_, m)), c) for m, c in parts)


def _points(grid: Grid) -> Relation:
    grid = tidied(grid, may_repeat=True)
    point = terms.counters(len(grid[0].sizes))
    bounds = tuple(map(terms.below, point, map(_term, grid[0].sizes)))
    sides = (side._replace(offset=_term(side.offset)).address(point) for side in grid)
    addresses = relations.function(len(point), tuple(map(terms.plain, sides)))
    return addresses.within(relations.points(len(point), bounds)).range()


def _context(facts: Inequalities, grids: Sequence[Grid]) -> Relation:
    """What is known of the symbols in these grids."""
    numbers = (number for grid in grids for side in grid for number in side.numbers)
    products = {monomial for n in numbers for monomial, _ in poly.varying_terms(n)}
    symbols = set().union(*products)
    known = [fact for fact in facts.relations if poly.symbols_of(fact) & symbols]
    for product in (poly.variable(*monomial) for monomial in sorted(products)):
        low, high = facts.interval(product)
        known += [product - low, high - product]
    return relations.points(0, tuple(map(_term, known)))
