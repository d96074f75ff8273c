"""The new program is defined wherever the old one is: in bounds, with no overlap and no race."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from ...ir import Operation
from ...ir.dialects import gpu, memref
from ...ir.types import element_of
from ..accesses.chains import is_inside
from ..index import terms
from ..index.facts import Domain, is_certain_at
from ..index.terms import Atom, Term
from ..outcomes import Obstacle, unknown, where
from .dataflow import Dataflow
from .model import Access, Parallel, Requirement, View


class Violation(Exception):
    """A requirement of the new program that the facts do not imply on some instances."""

    def __init__(self, requirement: Requirement) -> None:
        super().__init__(requirement.meaning)
        self.requirement = requirement


def doubt_about(access: Access, problem: str) -> Obstacle:
    """The obstacle for an access that was not shown to be safe."""
    obstacle = unknown(f"{where(access.op) if access.op else 'an access'} {problem}")
    obstacle.blame = access.op
    return obstacle


class Safety:
    """Each check raises an Obstacle or a Violation."""

    def __init__(self, new: Dataflow) -> None:
        assert new.program.old
        self.flow, self.charts, self.new, self.old = new, new.charts, new.program, new.program.old
        self.common, self.facts = self.new.common, self.new.common.facts
        self.accesses = [a for a in (*self.new.reads, *self.new.writes) if _is_own(a)]
        self.former: dict[Hashable, list[Access]] = defaultdict(list)
        for access in (*self.old.reads, *self.old.writes):
            if access.address is not None:
                self.former[access.root.key].append(access)

    def check(self) -> None:
        """Runs every check."""
        for requirement in self.new.requirements:
            self._check_requirement(requirement)
        for access in self.accesses:
            self._check_access(access)
            if access.copied:
                self._check_copy(access, access.copied)
        self._check_races()

    # Requirements

    def _check_requirement(self, requirement: Requirement) -> None:
        for assumption in dict.fromkeys(("", requirement.assumption)):
            if self._holds(requirement.condition, requirement.site.domain, assumption):
                self.common.used.update([assumption] if assumption else [])
                return
        raise Violation(requirement)

    def _holds(self, condition: Term, domain: Domain, assumption: str = "") -> bool:
        facts = self.facts
        if facts.holds(condition, domain, assumption):
            return True
        domain = domain.where(*self._inherited(domain, assumption))
        condition = facts.simplified(condition, domain, assumption)
        if facts.holds(condition, domain, assumption):
            return True
        # A wrap inside a product hides the product, so the two cases are taken apart.
        plainer, fitting = terms.without_wraps(condition, lambda atom: True)
        any_value = self.common.input("wrapped", "?", self.new.start).parts[0]
        vague = terms.replaced(
            condition, lambda a: terms.input_(any_value, [a]) if a.operator == "wrap" else a
        )
        cases = (plainer, fitting), (vague, terms.negated(fitting))
        return plainer != condition and all(
            facts.holds(c, domain.where(w), assumption) for c, w in cases
        )

    def _inherited(self, domain: Domain, assumption: str) -> Iterator[Term]:
        """What isl could not quantify: the rules of each old instance with a new one's address."""
        for access in self.accesses if self.common.nonlinear else ():
            own, lanes = access.site.domain, len(access.lane)
            conditions = own.conditions[: len(own.conditions) - 2 * lanes]
            is_here = domain.conditions[: len(conditions)] == conditions
            for box in self.common.nonlinear.get(access.root.key, ()) if is_here else ():
                kinds = {(each.view.shift, each.view.element) for each in (box, access)}
                is_alike = len(kinds) == 1
                is_in_reach = own.depth - lanes <= domain.depth and own.progress == domain.progress
                if (
                    is_alike
                    and is_in_reach
                    and (point := self.charts.locate_in_box(access, box)) is not None
                ):
                    rules = (*box.rules, box.assumed if assumption else terms.TRUE)
                    yield from (terms.at(rule, point) for rule in rules)

    # Accesses

    def _check_access(self, access: Access) -> None:
        root, is_write = access.root, access.value is not None
        former = self.former[root.key]
        if access.promises:
            if not self._is_among(access, [a for a in former if a.promises == access.promises]):
                raise doubt_about(access, "makes a promise that the old code did not")
        elif not self._exists(access):
            raise doubt_about(access, f"may reach outside {root.name}")
        if not self._is_aligned(access):
            raise doubt_about(access, f"may take {root.name} at an address that is not aligned")
        # Another thread may be using an element that the old code left alone.
        if self._is_shared(access) or (is_write and self.new.is_exposed(root)):
            progress = access.site.domain.progress
            at_once = (
                a
                for a in former
                if progress[: len(a.site.domain.progress)] == a.site.domain.progress
            )
            if not self._is_among(access, [a for a in at_once if a.value or not is_write]):
                verb = "write" if is_write else "read"
                raise doubt_about(
                    access, f"may {verb} an element of {root.name} that the old code did not"
                )

    def _exists(self, access: Access) -> bool:
        """Whether each element that an access reaches is in the allocation."""
        root, survey = access.root, self.common.survey
        is_real = root.kind != "unknown" or bool(root.value and survey.has_all_elements(root.value))
        return (
            (is_real and access.view.is_inside)
            or self._is_among(access, self.former[root.key])
            or (is_real and self._is_in_root(access))
        )

    def _is_aligned(self, access: Access) -> bool:
        """An element of a byte view must be as aligned as one that the old code took."""
        view, root, domain = access.view, access.root, access.site.domain
        if (view.shift, view.element) == (0, root.element) or not (view.element and access.op):
            return True
        needed = memref.alignment_of(element_of(view.element), access.op)
        shifts = {a.view.shift for a in self.former[root.key] if a.view.element == view.element}
        if view.shift in shifts:
            return True
        of_malloc = self.common.bits // 4 if root.kind == "heap" else 1
        shifts = {shift for shift in shifts if not terms.counters_in(shift)}
        shifts |= {0} if max(root.alignment, of_malloc) >= needed else set()
        gaps = (terms.plain(view.shift - shift) for shift in shifts)
        return any(
            self.facts.holds(terms.equal(gap, needed * terms.floor(gap, needed)), domain)
            for gap in gaps
        )

    def _is_shared(self, access: Access) -> bool:
        """Whether other threads are known to run, and may reach the root."""
        thread, value = access.site.thread, access.root.value
        if not isinstance(thread, Operation) or not value or access.root.kind == "constant":
            return False
        if isinstance(value.op, memref.Allocation) and is_inside(value, thread):
            return gpu.is_workgroup_allocation(value.op)
        return True

    def _is_among(self, access: Access, others: Sequence[Access]) -> bool:
        """Whether each element that an access reaches is one that these old accesses reach."""
        domain, place = access.site.domain, self.charts.place(access)
        rest = place.elements.range() if place else None
        for other in others:
            if not is_certain_at(other.site.domain.progress, domain.progress) or not vouches(
                other, access
            ):
                continue
            there = self.charts.place(other)
            if rest is not None and place and there and there.chart == place.chart:
                rest -= there.elements.range()
                if not rest:
                    return True
            elif self._is_twin(access, other):
                return True
        is_never = not self.facts.possible(domain.points, domain.progress)
        return is_never or (rest is not None and not self.facts.possible(rest, domain.progress))

    def _is_twin(self, new: Access, old: Access) -> bool:
        """Whether each instance of the new access is one of the old, with the same address."""
        domain, bits = new.site.domain, self.common.bits
        if (new.root.key, new.view.element, domain.depth) != (
            old.root.key,
            old.view.element,
            old.site.depth,
        ):
            return False
        gaps = new.view.shift - old.view.shift, self.charts.address(new) - self.charts.address(old)
        is_same = (terms.equal(terms.modular(terms.plain(gap), bits), 0) for gap in gaps)
        return all(
            self.facts.holds(each, domain) for each in (*is_same, *old.site.domain.conditions)
        )

    def _is_in_root(self, access: Access) -> bool:
        """Everything from a root's pointer to its highest element is in its allocation."""
        root, domain, layout = access.root, access.site.domain, access.root.layout
        if not layout or len(layout.strides) < len(layout.sizes):
            return False
        steps = (terms.maximum(0, (size - 1) * stride) for size, stride in zip(*layout[1:]))
        highest = self.facts.simplified(terms.plain(layout.offset + sum(steps)), domain)
        room = (highest + 1) * self.charts.width(View(root, layout, root.element))
        if not all(self.facts.holds(terms.plain(size - 1), domain) for size in layout.sizes):
            return False
        start, end = self.charts.span(access)
        if start >= 0 and end <= self.facts.extremes(terms.plain(room), domain)[0]:
            return True
        width = self.charts.width(access.view)
        first = access.view.shift + self.charts.address(access) * width
        return self._holds(terms.below(first, room - width + 1), domain.where(access.guard))

    def _check_copy(self, write: Access, read: Access) -> None:
        """Within one root its sides were shown to be apart. Between two, the old code tells."""
        twins = [a for a in self.former[write.root.key] if a.copied and self._is_twin(write, a)]
        if any(a.copied and self._is_twin(read, a.copied) for a in twins):
            return
        source, target = read.root, write.root
        may_overlap = source.key != target.key and self.new.may_overlap(source, target)
        if may_overlap and not self.flow.is_echo(write):
            raise doubt_about(write, f"copies {source.name} to {target.name}, which may overlap")
        own = terms.counters(write.site.depth - len(write.lane), write.outer_depth)
        nest = Parallel(0, write.outer_depth, len(self.new.segments), own, ())
        if not twins and own and self._may_conflict(write, write, nest):
            raise doubt_about(write, f"may write an element of {write.root.name} twice")

    # Races

    def _check_races(self) -> None:
        nests: dict[Parallel, list[Access]] = defaultdict(list)
        for access in self.accesses:
            for nest in access.site.parallel:
                # What a trip allocates is its own.
                if not (access.root.is_allocation and access.root.position > nest.position):
                    nests[nest].append(access)
        for nest, accesses in nests.items():
            for first, second in itertools.combinations_with_replacement(accesses, 2):
                if (
                    (first.value or second.value)
                    and self.new.may_overlap(first.root, second.root)
                    and self._may_conflict(first, second, nest)
                    and not self._had_conflict(first, second, nest)
                ):
                    raise doubt_about(first, f"may race with another trip, on {first.root.name}")

    def _may_conflict(self, first: Access, second: Access, nest: Parallel) -> bool:
        """Whether two trips of a parallel nest may make these accesses to one element."""
        pairs, domain = self.charts.coordinates(first, second), first.site.domain
        if pairs is None:
            return first.root.key != second.root.key or not self.charts.have_apart_spans(
                first, second
            )

        def on_other_trip(atom: Atom) -> Term:
            number, *arguments = atom.parts
            if atom.operator == "counter":
                return (
                    atom
                    if number < nest.depth
                    else terms.counter(number - nest.depth + domain.depth)
                )
            is_own = self.common.homes[number] >= nest.segment
            return terms.input_(self.common.other_than(number), arguments) if is_own else atom

        others = (
            terms.renamed(each, on_other_trip)
            for each in (*second.site.domain.conditions, *nest.ranges)
        )
        meets = (terms.equal(a, terms.renamed(b, on_other_trip)) for a, b in pairs)
        is_one_trip = terms.all_of(
            *(terms.equal(i, terms.renamed(i, on_other_trip)) for i in nest.counters)
        )
        depth = domain.depth + second.site.depth - nest.depth
        return not self.facts.holds(
            is_one_trip, Domain(depth, domain.conditions, domain.progress).where(*others, *meets)
        )

    def _had_conflict(self, first: Access, second: Access, nest: Parallel) -> bool:
        """Whether the old program has both accesses in the same trips, and so rules it out."""

        def nests_of(access: Access) -> set[Parallel]:
            twins = (a for a in self.former[access.root.key] if (a.value or not access.value))
            return {
                each
                for twin in twins
                if twin.site.domain.progress == access.site.domain.progress
                and vouches(twin, access)
                and self._is_twin(access, twin)
                for each in twin.site.parallel
                if each.depth <= nest.depth and set(nest.counters) <= set(each.counters)
            }

        return not nests_of(first).isdisjoint(nests_of(second))


def vouches(old: Access, new: Access) -> bool:
    """Whether an old access is certain, or depends on the same data as the new one."""
    return old.guard == terms.TRUE or terms.inputs_in(old.guard) == terms.inputs_in(new.guard)


def _is_own(access: Access) -> bool:
    return access.address is not None and not access.is_anchored
