"""What is known about the integers of a program, and what follows from it.

A fact is something that the old program needs in order to be defined. It holds wherever the op that
needs it is certain to run, before or after.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..outcomes import Obstacle
from . import relations, terms
from .products import has_no_point
from .relations import Relation
from .terms import Atom, Monomial, Term

_MOST_FACTS = 80  # for one question
_FEW_PIECES, _MOST_PIECES = 16, 48
_PIECES_PER_PROOF = 2000  # beyond a few for each question
_PIECES_PER_CASE = 2  # what a case of the signs of factors costs, where it leads to no answer
_ANY_NUMBER = terms.input_(1 << 62)  # no program has this input, and no fact is about it

# Which ops that may stop the program were passed, and which regions entered: the count of such ops
# in the outermost block, then the number of a region, then the count in that, and so on.
Progress = tuple[int, ...]


class Domain(NamedTuple):
    """The instances of a statement: the values of its counters that meet the conditions."""

    depth: int
    conditions: tuple[Term, ...]
    progress: Progress

    @property
    def points(self) -> Relation:
        """The instances, as a set."""
        return relations.points(self.depth, self.conditions)

    def where(self, *conditions: Term) -> Domain:
        """Those instances that meet these conditions too."""
        added = (each for each in conditions if not isinstance(each, int) or each < 0)
        return Domain(self.depth, (*self.conditions, *added), self.progress)

    @terms.remembered
    def looped(self, lengths: tuple[Term | None, ...]) -> Domain:
        """With a counter from 0 for each length; None leaves it unbounded."""
        depth = self.depth + len(lengths)
        ranges = zip(terms.counters(depth, self.depth), lengths)
        bounds = (b for i, length in ranges if length is not None for b in terms.bounds(i, length))
        return self._replace(depth=depth).where(*bounds)


def is_certain_at(progress: Progress, other: Progress) -> bool:
    """Whether the ops at `progress` run whenever an op at `other` does."""
    last = len(progress) - 1
    return last < len(other) and progress[:last] == other[:last] and progress[last] <= other[last]


@dataclass(frozen=True)
class _Fact:
    condition: Term
    domain: Domain
    assumption: str

    def holds_at(self, progress: Progress, assumption: str) -> bool:
        return self.assumption in ("", assumption) and is_certain_at(self.domain.progress, progress)

    @cached_property
    def inputs(self) -> frozenset[Atom]:
        return terms.inputs_in(self.condition, *self.domain.conditions)

    @cached_property
    def points(self) -> Relation:
        """The parameters for which it holds. What isl cannot quantify is said of each instance."""
        broken = self.domain.where(terms.negated(self.condition))
        is_affine = all(map(terms.is_affine, broken.conditions))
        exceptions = broken.points.prefixes(0) if is_affine else broken.points
        return relations.points(exceptions.inputs) - exceptions


class Facts:
    """The facts of one proof. A question takes only those that share an input with it."""

    def __init__(self) -> None:
        self._unsorted: dict[Atom, dict[_Fact, None]] = defaultdict(dict)
        self._sorted: dict[Atom, dict[Relation, list[_Fact]]] = defaultdict(dict)
        self._simplified: dict[tuple[Atom, Domain], Term] = {}
        self._pinned: dict[tuple[Atom, Domain], Term] = {}
        # The most that each product of an argument's sizes is. As a fact, it would slow each proof.
        self.products: dict[Monomial, int] = {(): 1}
        self._undecided: set[Relation] = set()
        self._pieces_left = _PIECES_PER_PROOF

    def add(self, condition: Term, domain: Domain, assumption: str = "") -> None:
        """Takes note that the condition holds on each instance, maybe only by an assumption."""
        fact = _Fact(condition, domain, assumption)
        for atom in fact.inputs if not isinstance(condition, int) or condition < 0 else ():
            self._unsorted[atom][fact] = None

    def holds(self, condition: Term, domain: Domain, assumption: str = "") -> bool:
        """Whether the condition was shown to hold on each instance."""
        if isinstance(condition, int) and condition >= 0:
            return True
        broken = domain.where(terms.negated(condition)).points
        return not self.possible(broken, domain.progress, assumption)

    def possible(self, points: Relation, progress: Progress, assumption: str = "") -> Relation:
        """The points of a set that the facts were not shown to rule out."""
        return self._with_products(self._narrowed(points, progress, assumption))

    def _with_products(self, points: Relation) -> Relation:
        """The set, or no point if it has none once its products are taken as such."""
        is_empty, cases = has_no_point(points) if points.parameters else (False, 0)
        if not is_empty and points not in self._undecided:
            self._undecided.add(points)
            self._spend(_PIECES_PER_CASE * cases)
        return points - points if is_empty else points

    def _spend(self, pieces: int) -> None:
        self._pieces_left -= max(pieces, 0)
        if self._pieces_left < 0:
            raise Obstacle("proof-budget", "the facts about the indices fall into too many cases")

    def _narrowed(self, points: Relation, progress: Progress, assumption: str = "") -> Relation:
        facts = self._facts_about(points, progress, assumption) if points.parameters else ()
        for fact in _needed_among(tuple(facts)):
            narrowed = points.within(fact) if fact.inputs <= points.inputs else points
            if not narrowed:
                return narrowed
            self._spend(narrowed.piece_count - _FEW_PIECES)
            if narrowed.piece_count <= _MOST_PIECES:
                points = (
                    narrowed.merged() if narrowed.piece_count > points.piece_count else narrowed
                )
        return points

    def sharpened(self, domain: Domain) -> Relation:
        """The instances, without those that the facts rule out at no cost in pieces."""
        points = domain.points
        for fact in self._facts_about(points, domain.progress, ""):
            narrowed = points.within(fact) if not fact.inputs else points
            is_linear = all(len(monomial) == 1 for monomial in fact.parameters)
            if is_linear and narrowed.merged().piece_count <= points.piece_count:
                points = narrowed.merged()
        return points

    def _about(self, atom: Atom) -> dict[Relation, list[_Fact]]:
        """The facts with this input, by what they say. Most ops of a model say the same."""
        known = self._sorted[atom]
        for fact in self._unsorted.pop(atom, ()):
            if fact.points is not relations.points(fact.points.inputs):
                alike, progress = known.setdefault(fact.points, []), fact.domain.progress
                if not any(each.holds_at(progress, fact.assumption) for each in alike):
                    alike.append(fact)
        return known

    def _facts_about(
        self, points: Relation, progress: Progress, assumption: str
    ) -> Iterator[Relation]:
        """The nearest come first. One about single instances must share a term that varies."""
        varying = _varying_in(points)
        inputs = terms.inputs_in(*itertools.chain(*points.parameters))
        waiting, seen = sorted(inputs, key=lambda atom: atom.label), set[Relation]()
        for atom in waiting:
            for said, facts in self._about(atom).items():
                if said in seen or (said.inputs and varying.isdisjoint(said.parameters)):
                    continue
                if any(fact.holds_at(progress, assumption) for fact in facts):
                    seen.add(said)
                    varying |= _varying_in(said)
                    yield said
                    waiting += sorted(facts[0].inputs.difference(waiting), key=lambda a: a.label)
                    if len(seen) == _MOST_FACTS:
                        return

    def allow(self, values: Mapping[Atom, int], progress: Progress) -> bool:
        """Whether these values of all inputs meet each fact that isl can state exactly."""

        def known(monomial: Monomial) -> Term:
            return terms.renamed(terms.polynomial([(monomial, 1)]), lambda a: values.get(a, a))

        for atom in {*self._unsorted, *self._sorted}:
            for said, facts in self._about(atom).items():
                numbers = {m: n for m in said.parameters if isinstance(n := known(m), int)}
                if any(fact.holds_at(progress, "") for fact in facts) and not said.fixed(numbers):
                    return False
        return True

    def simplified(self, term: Term, domain: Domain, assumption: str = "") -> Term:
        """An equal term, without the wraps and the choices that the facts decide."""
        if terms.is_polynomial(term):
            return terms.plain(term)

        def simpler(atom: Atom) -> Term:
            if atom.operator in ("counter", "input"):
                return atom
            if assumption:
                return self._simplified_atom(atom, domain, assumption)
            if (atom, domain) not in self._simplified:
                self._simplified[atom, domain] = self._simplified_atom(atom, domain, "")
            return self._simplified[atom, domain]

        return terms.replaced(term, simpler)

    def _simplified_atom(self, atom: Atom, domain: Domain, assumption: str) -> Term:
        parts = [self.simplified(part, domain, assumption) for part in atom.parts]
        if atom.operator == "wrap" and self._fits(parts[0], parts[1], domain, assumption):
            return parts[0]
        if atom.operator == "choice":
            for condition, chosen in zip((parts[0], terms.negated(parts[0])), parts[1:]):
                if self._is_evident(condition, domain, assumption):
                    return chosen
        if atom.operator == "min" and not atom.counters and len(parts) == 2:
            for lesser, greater in (parts, parts[::-1]):
                if self._is_evident(terms.plain(greater - lesser), domain, assumption):
                    return lesser
        return terms.rebuilt(atom, parts)

    def _is_evident(self, condition: Term, domain: Domain, assumption: str) -> bool:
        """Whether the convex facts show it. The others are slow, and seldom decide a choice."""
        broken = domain.where(terms.negated(condition)).points
        for fact in self._facts_about(broken, domain.progress, assumption):
            if broken and fact.piece_count <= 1 and fact.inputs <= broken.inputs:
                broken = broken.within(fact)
        return not self._with_products(broken)

    def _fits(self, term: Term, bits: int, domain: Domain, assumption: str) -> bool:
        """A quotient by a positive number fits if its dividend does."""
        most = (abs(weight) * self.products.get(m, math.inf) for m, weight in terms.monomials(term))
        if sum(most) < 1 << bits - 1:
            return True
        if isinstance(term, Atom) and term.operator == "floor" and relations.is_parameter(term):
            dividend, divisor = term.parts
            is_positive = self.holds(terms.plain(divisor - 1), domain, assumption)
            if is_positive and self._fits(dividend, bits, domain, assumption):
                return True
        return self.holds(terms.fits(term, bits), domain, assumption)

    def forget_doubts(self) -> None:
        """Lets the facts that came later simplify what the earlier ones could not."""
        self._simplified.clear()
        self._pinned.clear()

    def pinned(self, atom: Atom, domain: Domain) -> Term:
        """The atom, or a constant if the domain and the convex facts leave it only that value."""
        if (atom, domain) not in self._pinned:
            points = _naming(atom, domain)
            for fact in self._facts_about(points, domain.progress, ""):
                is_linear = all(len(each) == 1 for each in fact.parameters)
                if is_linear and fact.piece_count == 1 and not fact.inputs:
                    points = points.within(fact)
            least, greatest = points.extremes(atom)
            is_fixed = least is not None and least == greatest
            self._pinned[atom, domain] = least if is_fixed else atom
        return self._pinned[atom, domain]

    def extremes(self, term: Term, domain: Domain) -> tuple[float, float]:
        """Bounds on a term, from those on each of its atoms."""
        least = greatest = 0
        for monomial, weight in terms.monomials(term):
            ends: Sequence[float] = [weight]
            for atom in monomial:
                factors = self._extremes_of(atom, domain)
                ends = [end and factor and end * factor for end in ends for factor in factors]
            least, greatest = least + min(ends), greatest + max(ends)
        return least, greatest

    def _extremes_of(self, atom: Atom, domain: Domain) -> tuple[float, float]:
        points = self._narrowed(_naming(atom, domain), domain.progress)
        least, greatest = points.extremes(atom)
        return -math.inf if least is None else least, math.inf if greatest is None else greatest


@terms.remembered
def _needed_among(facts: tuple[Relation, ...]) -> list[Relation]:
    """The convex ones first. One that those imply would only cut a set into pieces."""
    convex = [fact for fact in facts if fact.piece_count <= 1]
    others = [fact for fact in facts if fact.piece_count > 1]
    known = relations.points(0)
    with suppress(Obstacle):  # then all of them stay
        for fact in convex if others else ():
            known = known if fact.inputs else known.within(fact)
        others = [fact for fact in others if fact.inputs or not known <= fact]
    return [*convex, *others]


@terms.remembered
def _naming(atom: Atom, domain: Domain) -> Relation:
    """The instances, under conditions that bound nothing but bring in the facts about the atom."""
    return domain.where(*(terms.plain(each - _ANY_NUMBER) for each in atom.inputs)).points


def _varying_in(points: Relation) -> set[Monomial]:
    return {each for each in points.parameters if any(atom.counters for atom in each)}
