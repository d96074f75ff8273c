"""The new program has no race between the trips of a parallel loop, unless the old one had it."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from ..index import terms
from ..index.facts import Domain
from ..index.terms import Atom, Term
from ..outcomes import Obstacle
from .model import Access, Parallel, Root, Site, View
from .safety import Safety, doubt_about, vouches


class Races:
    """Each check raises an Obstacle."""

    def __init__(self, safety: Safety) -> None:
        self.safety, self.charts, self.new, self.old = safety, safety.charts, safety.new, safety.old
        self.common, self.facts = safety.common, safety.facts
        self._answers: dict[Hashable, bool] = {}
        self._nests: dict[Hashable, set[Parallel]] = {}

    def check(self) -> None:
        """Runs every check."""
        nests: dict[Parallel, list[Access]] = defaultdict(list)
        for access in self.safety.accesses:
            if access.copied:
                self._check_copy(access)
            for nest in sharing(access.root, access.site):
                nests[nest].append(access)
        for nest, accesses in nests.items():
            for first, second in itertools.combinations_with_replacement(accesses, 2):
                if (
                    (first.value or second.value)
                    and self.new.may_overlap(first.root, second.root)
                    and self._may_conflict(first, second, nest)
                    and self._old_nests(first, nest).isdisjoint(self._old_nests(second, nest))
                ):
                    raise _race(first)
        self._check_events(nests)
        self._check_frees()

    def _check_copy(self, write: Access) -> None:
        """A copy may store its elements in any order."""
        own = terms.counters(write.site.depth - len(write.lane), write.outer_depth)
        nest = Parallel(0, write.outer_depth, len(self.new.segments), own, ())
        if (
            own
            and not any(self.safety.matching_copies(write))
            and self._may_conflict(write, write, nest)
        ):
            raise doubt_about(write, f"may write an element of {write.root.name} twice")

    def _check_events(self, nests: dict[Parallel, list[Access]]) -> None:
        """What an event does is not known, so it must run beside just what it ran beside."""
        for old, new in zip(self.old.events, self.new.events):
            if not new.site.parallel or not (new.ambient or any(new.touches.values())):
                continue
            nowhere = View(Root(new, "cell", "what it reaches", new.site, 0), None, None)
            if not _counters_of(new.site.parallel) <= _counters_of(old.site.parallel):
                raise _race(Access(nowhere, new.site, new.position, new.op))
            for root in new.touches:
                before = self.old.roots.get(root.key)
                shared = _counters_of(sharing(before, old.site)) if before else set()
                if not _counters_of(sharing(root, new.site)) <= shared:
                    raise _race(Access(View(root, None, None), new.site, new.position, new.op))
            for nest in new.site.parallel:
                for access in nests.get(nest, ()):
                    is_touched = any(self.new.may_share(access.root, each) for each in new.touches)
                    is_reached = is_touched or (new.ambient and self.new.is_exposed(access.root))
                    if is_reached and not self._old_nests(access, nest):
                        raise _race(access)

    def _check_frees(self) -> None:
        for free in self.new.frees:
            matches = (each for each in self.old.frees if each.root.key == free.root.key)
            had = (_counters_of(sharing(each.root, each.site)) for each in matches)
            shared = _counters_of(sharing(free.root, free.site))
            if shared and not any(shared <= counters for counters in had):
                raise _race(free)

    def _may_conflict(self, first: Access, second: Access, nest: Parallel) -> bool:
        """Whether two trips of a parallel nest may make these accesses to one element."""
        pairs, domain = self.charts.coordinates(first, second), first.site.domain
        if first.root.site.segment.number >= nest.segment:
            return True  # it is another memref on each trip
        relation = self.charts.relation(first)
        offset, _, strides = relation.chart.coordinates if relation else (0, (), ())
        if self.common.last_segment_of(first.view.shift, offset, *strides) >= nest.segment:
            pairs = None  # each trip has coordinates of its own
        if pairs is None:
            return first.root.key != second.root.key or not self.charts.have_apart_spans(
                first, second
            )
        question = tuple(pairs), domain, second.site.domain, nest._replace(position=0)
        if question not in self._answers:
            self._answers[question] = self._may_meet(*question)
        return self._answers[question]

    def _may_meet(
        self, pairs: Sequence[tuple[Term, Term]], domain: Domain, other: Domain, nest: Parallel
    ) -> bool:
        def on_other_trip(atom: Atom) -> Term:
            number, *arguments = atom.parts
            if atom.operator == "counter":
                return (
                    atom
                    if number < nest.depth
                    else terms.counter(number - nest.depth + domain.depth)
                )
            is_own = self.common.segment_of[number] >= nest.segment
            return terms.input_(self.common.other_than(number), arguments) if is_own else atom

        others = (terms.renamed(each, on_other_trip) for each in (*other.conditions, *nest.ranges))
        meets = (terms.equal(a, terms.renamed(b, on_other_trip)) for a, b in pairs)
        is_one_trip = terms.all_of(
            *(terms.equal(i, terms.renamed(i, on_other_trip)) for i in nest.counters)
        )
        depth = domain.depth + other.depth - nest.depth
        return not self.facts.holds(
            is_one_trip, Domain(depth, domain.conditions, domain.progress).where(*others, *meets)
        )

    def _old_nests(self, access: Access, nest: Parallel) -> set[Parallel]:
        """The old nests in whose trips the same access is made, to memory that they share."""
        view, is_write = access.view, access.value is not None
        reach = view.root.key, view.shift, view.element, access.address, access.site.domain
        key = reach, access.guard, is_write, nest.depth, nest.counters
        if key not in self._nests:
            self._nests[key] = self._find_old_nests(access, nest)
        return self._nests[key]

    def _find_old_nests(self, access: Access, nest: Parallel) -> set[Parallel]:
        matches = (a for a in self.safety.former[access.root.key] if a.value or not access.value)
        return {
            each
            for earlier in matches
            if earlier.site.domain.progress == access.site.domain.progress
            and earlier.site.depth == access.site.depth
            and vouches(earlier, access)
            and self.safety.matches_old(access, earlier)
            for each in sharing(earlier.root, earlier.site)
            if each.depth <= nest.depth and set(nest.counters) <= set(each.counters)
        }


def sharing(root: Root, site: Site) -> Iterator[Parallel]:
    """The nests around a site whose trips share a root. What a trip allocates is its own."""
    return (n for n in site.parallel if not (root.is_allocation and root.position > n.position))


def _counters_of(nests: Iterable[Parallel]) -> set[Term]:
    return {counter for nest in nests for counter in nest.counters}


def _race(access: Access) -> Obstacle:
    return doubt_about(access, f"may race with another trip, on {access.root.name}")
