"""Reasons about products and quotients of unknowns, which isl takes for unknowns of their own.

If `a >= 0` and `b >= 0`, then `a * b >= 0`. Each such product of two constraints that brings in no
new monomial is added, and isl then decides. So a proof can be missed, but not made up.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator

from . import relations, terms
from .relations import Relation
from .terms import Atom, Monomial, Term, remembered

_MOST_CASES = 60  # of the signs of factors, for one question
_MOST_LEMMAS, _MOST_NEW_LEMMAS = 80, 160  # that isl gets, and that one round adds
_LARGEST_FACTOR = 1 << 32


@remembered
def has_no_point(points: Relation) -> tuple[bool, int]:
    """Whether a set was shown empty, once its parameters mean what they say, in how many cases."""
    quotients: dict[Atom, None] = {}
    while found := [
        atom
        for atom in itertools.chain(*points.parameters)
        if atom.operator != "input" and atom not in quotients and relations.is_parameter(atom)
    ]:
        quotients |= dict.fromkeys(found)
        points &= relations.points(points.inputs, tuple(map(_definition, found)))
    cases = list(points.pieces())
    for tried in range(_MOST_CASES):
        if not cases:
            return True, tried
        piece = cases.pop()
        if not _contradicts_itself(piece):
            if not (halves := _split(piece)):
                return False, tried
            cases += (part for half in halves for part in half.pieces())
    return False, _MOST_CASES


def _definition(quotient: Atom) -> Term:
    """A quotient of a quotient is also one by the product of the divisors."""
    dividend, divisor = quotient.parts
    rules = [terms.any_of(-divisor, terms.below(dividend - quotient * divisor, divisor))]
    divisors = [divisor]
    while isinstance(dividend, Atom) and dividend.operator == "floor":
        dividend, inner = dividend.parts
        divisors.append(inner)
    if len(divisors) > 1:
        is_within = terms.plain(dividend - quotient * math.prod(divisors))
        rules.append(terms.any_of(*(-each for each in divisors), is_within))
    return terms.all_of(*rules)


def _factors(piece: Relation) -> list[Atom]:
    products = (monomial for monomial in piece.parameters if len(monomial) > 1)
    return list(dict.fromkeys(itertools.chain(*sorted(products, key=len, reverse=True))))


def _split(piece: Relation) -> list[Relation]:
    """Products say little of a factor whose sign is open, or that is at its least value."""
    for factor in _factors(piece):
        least, greatest = _relaxed(piece).extremes(factor)
        pivot = 1 if least == 1 else 0
        is_open = (least is None or least <= pivot) and (greatest is None or greatest >= pivot)
        if is_open and least != greatest:
            cases = factor - pivot - 1, terms.equal(factor, pivot), pivot - 1 - factor
            return [piece & relations.points(piece.inputs, (each,)) for each in cases]
    return []


def _contradicts_itself(piece: Relation) -> bool:
    if not (factors := _factors(piece)):
        return False
    known = {
        part
        for monomial in piece.parameters
        for count in range(2, len(monomial) + 1)
        for part in itertools.combinations(monomial, count)
    }
    bounds = [bound for factor in factors for bound in _bounds(piece, factor)]
    constraints = list(filter(_is_moderate, piece.constraints()))
    relevant = [each for each in constraints if not set(factors).isdisjoint(terms.atoms_in(each))]
    # An equation is multiplied by any factor, and any constraint by one or more bounds.
    inequalities = dict.fromkeys((*bounds, *relevant))
    equations = [each for each in inequalities if terms.product(-1, each) in inequalities]
    signed = [sign * factor for factor in factors for sign in (1, -1)]
    lemmas = list(filter(_is_moderate, _products(itertools.product(equations, signed), known)))
    newest = [*inequalities, *lemmas]
    for _ in range(max(map(len, known)) - 1):
        found = filter(_is_moderate, _products(itertools.product(bounds, newest), known))
        newest = _plainest(dict.fromkeys(found), _MOST_NEW_LEMMAS)
        lemmas += newest
    plainest = _plainest(dict.fromkeys(lemmas), _MOST_LEMMAS)
    return relations.are_contradictory(piece.inputs, (terms.TRUE, *constraints, *plainest))


def _plainest(lemmas: Iterable[Term], count: int) -> list[Term]:
    return sorted(lemmas, key=lambda lemma: len(terms.monomials(lemma)))[:count]


@remembered
def _relaxed(piece: Relation) -> Relation:
    """A plainer set around the piece. isl counts no operations while it seeks an extreme."""
    return relations.points(piece.inputs, tuple(filter(_is_moderate, piece.constraints())))


@remembered
def _is_moderate(term: Term) -> bool:
    """Coefficients near the limits of a machine integer make isl's own numbers explode."""
    return all(
        abs(weight) < _LARGEST_FACTOR for monomial, weight in terms.monomials(term) if monomial
    )


def _products(pairs: Iterable[tuple[Term, Term]], known: set[Monomial]) -> Iterator[Term]:
    """The products of those pairs that bring in no new monomial."""
    for first, second in pairs:
        parts = itertools.product(terms.monomials(first), terms.monomials(second))
        if all(len(a + b) < 2 or _sorted(a + b) in known for (a, _), (b, _) in parts):
            yield terms.product(first, second)


@remembered
def _sorted(atoms: Monomial) -> Monomial:
    return tuple(sorted(atoms, key=lambda atom: atom.label))


def _bounds(piece: Relation, factor: Atom) -> Iterator[Term]:
    least, greatest = _relaxed(piece).extremes(factor)
    for sign, end in ((1, least), (-1, greatest and -greatest)):
        if end is not None and end >= 0:
            yield sign * factor
        if end and abs(end) < _LARGEST_FACTOR:
            yield terms.plain(sign * factor - end)
