"""Boxes with constant strides as sets in isl. It is slow to load, so import this where needed."""

from __future__ import annotations

from collections.abc import Sequence

from ..index import relations, terms
from ..index.relations import Relation
from ..outcomes import Obstacle
from . import polynomials as poly
from .inequalities import Facts
from .regions import Box, tidied


def is_covered(facts: Facts, asked: Box, boxes: Sequence[Box]) -> bool:
    """Whether each point of `asked` was shown to be in one of the boxes."""
    try:
        rest = _points(asked).within(_context(facts, [asked, *boxes]))
        for box in boxes:
            rest -= _points(box)
    except Obstacle:  # isl is over its budget
        return False
    return not rest


def are_disjoint(facts: Facts, first: Box, second: Box) -> bool:
    """Whether two boxes were shown to have no point in common."""
    try:
        return not (_points(first) & _points(second)).within(_context(facts, [first, second]))
    except Obstacle:
        return False


def _term(polynomial: poly.Term) -> terms.Term:
    parts = poly.terms_of(polynomial)
    return terms.polynomial((tuple(map(terms.input_, poly.factors(m))), c) for m, c in parts)


def _points(box: Box) -> Relation:
    box = tidied(box, may_repeat=True)
    point = terms.counters(len(box[0].sizes))
    bounds = tuple(map(terms.below, point, map(_term, box[0].sizes)))
    sides = (side._replace(offset=_term(side.offset)).address(point) for side in box)
    addresses = relations.function(len(point), tuple(map(terms.plain, sides)))
    return addresses.within(relations.points(len(point), bounds)).range()


def _context(facts: Facts, boxes: Sequence[Box]) -> Relation:
    """What is known of the symbols in these boxes."""
    numbers = (number for box in boxes for side in box for number in side.numbers)
    products = {poly.from_terms([(m, 1)]) for n in numbers for m, _ in poly.varying_terms(n)}
    symbols = set().union(*map(poly.symbols_of, products))
    known = [fact for fact in facts.relations if poly.symbols_of(fact) & symbols]
    for product in sorted(products, key=str):
        low, high = facts.interval(product)
        known += [product - low, high - product]
    return relations.points(0, tuple(map(_term, known)))
