"""The new program is defined wherever the old one is: in bounds, and with no overlap."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from ...ir import Operation
from ...ir.dialects import gpu, memref
from ..accesses.chains import is_inside
from ..index import terms
from ..index.boxes import BoxIndex
from ..index.facts import Domain, is_certain_at
from ..index.terms import Term
from ..outcomes import Obstacle, unknown, where
from .dataflow import Dataflow
from .model import Access, Requirement, Root, View
from .poison import holds_by_origin
from .writes import FEW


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
        self._at_address: dict[Hashable, list[Access]] = defaultdict(list)
        self._by_span: dict[Hashable, BoxIndex] = {}
        for access in (*self.old.writes, *self.old.reads):
            now = self.new.roots.get(access.root.key, access.root)
            if access.address is not None and _is_as_good(now, access.root):
                self.former[access.root.key].append(access)
                self._at_address[access.root.key, access.address].append(access)

    def former_like(self, access: Access) -> Iterator[Access]:
        """The old accesses to the same root that may meet this one. The likeliest come first."""
        key, former = access.root.key, self.former[access.root.key]
        yield from self._at_address[key, access.address]
        if len(former) > FEW:
            if key not in self._by_span:
                self._by_span[key] = BoxIndex([(self.charts.span(each),) for each in former])
            near = self._by_span[key].meeting((self.charts.span(access),))
            former = [former[k] for k in sorted(near)]
        yield from (each for each in former if each.address != access.address)

    def check(self) -> None:
        """Runs every check."""
        needed = {(each.condition, each.site.domain) for each in self.old.requirements}
        for requirement in self.new.requirements:
            if (requirement.condition, requirement.site.domain) not in needed:
                self._check_requirement(requirement)
        for access in self.accesses:
            self._check_access(access)
            if access.copied:
                self._check_copy(access, access.copied)

    # Requirements

    def _check_requirement(self, requirement: Requirement) -> None:
        for assumption in dict.fromkeys(("", requirement.assumption)):
            if self._holds(requirement.condition, requirement.site.domain, assumption):
                self.common.used.update([assumption] if assumption else [])
                return
        if not holds_by_origin(self.flow, requirement.condition):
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
        if access.promises:
            alike = [a for a in self.former_like(access) if a.promises == access.promises]
            # An alignment is said of the first lane alone.
            starts = (a.first or a for a in alike)
            first = access.first or access
            if not (self.is_among(access, alike) and self.is_among(first, starts)):
                raise doubt_about(access, "makes a promise that the old code did not")
        elif not self._exists(access):
            raise doubt_about(access, f"may reach outside {root.name}")
        # Another thread may be using an element that the old code left alone.
        if self._is_shared(access) or (is_write and self.new.is_exposed(root)):
            progress = access.site.domain.progress
            at_once = (
                a
                for a in self.former_like(access)
                if progress[: len(a.site.domain.progress)] == a.site.domain.progress
            )
            if not self.is_among(access, (a for a in at_once if a.value or not is_write)):
                verb = "write" if is_write else "read"
                raise doubt_about(
                    access, f"may {verb} an element of {root.name} that the old code did not"
                )

    def _exists(self, access: Access) -> bool:
        """Whether each element that an access reaches is in the allocation."""
        root, survey = access.root, self.common.survey
        is_given = root.kind in ("unknown", "argument")
        is_real = not is_given or bool(root.value and survey.has_all_elements(root.value))
        return (
            (is_real and access.view.is_inside)
            or self.is_among(access, self.former_like(access))
            or (is_real and self._is_in_root(access))
        )

    def _is_shared(self, access: Access) -> bool:
        """Whether other threads are known to run, and may reach the root."""
        thread, root = access.site.thread, access.root
        if not isinstance(thread, Operation) or root.kind in ("constant", "cell"):
            return False
        maker = root.definition and root.definition.op
        is_own = not root.value or is_inside(root.value, thread)
        if isinstance(maker, memref.Allocation) and is_own:
            return gpu.is_workgroup_allocation(maker)
        return True

    def is_among(self, access: Access, others: Iterable[Access]) -> bool:
        """Whether each element that an access reaches is one that these old accesses reach."""
        domain, relation = access.site.domain, self.charts.relation(access)
        rest = relation.elements.range() if relation else None
        for other in others:
            if not is_certain_at(other.site.domain.progress, domain.progress) or not vouches(
                other, access
            ):
                continue
            there = self.charts.relation(other)
            is_certain = other.guard == terms.TRUE
            if (
                rest is not None
                and is_certain
                and relation
                and there
                and there.chart == relation.chart
            ):
                rest -= there.elements.range()
                if not rest:
                    return True
            elif self.matches_old(access, other):
                return True
        is_never = not self.facts.possible(domain.points, domain.progress)
        return is_never or (rest is not None and not self.facts.possible(rest, domain.progress))

    def matches_old(self, new: Access, old: Access) -> bool:
        """Whether each instance of the new access is one of the old, with the same address."""
        domain, bits = new.site.domain, self.common.bits
        is_alike = (new.root.key, new.view.element) == (old.root.key, old.view.element)
        if not is_alike or domain.depth < old.site.depth:
            return False
        # Indices into the root itself are required to be in bounds, so their address fits.
        is_direct = new.view.is_inside and not new.view.source and bool(new.spelling[1])
        must_fit = is_direct and (new.view.layout, new.view.shift) == (new.root.layout, 0)

        def is_same(first: Term, second: Term) -> bool:
            """The low bits tell only of a number that fits, as spans take it whole."""
            gap = terms.plain(first - second)
            if not self.facts.holds(terms.equal(terms.modular(gap, bits), 0), domain):
                return False
            ways = terms.equal(gap, 0), terms.fits(first, bits)
            return must_fit or any(self.facts.holds(each, domain) for each in ways)

        return (
            is_same(new.view.shift, old.view.shift)
            and is_same(self.charts.address(new), self.charts.address(old))
            and all(self.facts.holds(each, domain) for each in old.site.domain.conditions)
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
        if any(a.copied and self.matches_old(read, a.copied) for a in self.matching_copies(write)):
            return
        source, target = read.root, write.root
        may_overlap = source.key != target.key and self.new.may_overlap(source, target)
        if may_overlap and not self.flow.echoes.is_echo(write):
            raise doubt_about(write, f"copies {source.name} to {target.name}, which may overlap")

    def matching_copies(self, write: Access) -> Iterator[Access]:
        """The writes of old copies that store to the same elements on the same instances."""
        copies = (a for a in self.former_like(write) if a.site.depth == write.site.depth)
        progress = write.site.domain.progress
        certain = (a for a in copies if is_certain_at(a.site.domain.progress, progress))
        as_large = (a for a in certain if a.copied and a.outer_depth <= write.outer_depth)
        return (a for a in as_large if self.matches_old(write, a))


def vouches(old: Access, new: Access) -> bool:
    """Whether an old access is certain, or happens on the same data as the new one."""
    if old.guard == terms.TRUE:
        return True
    conditions = old.site.domain.conditions
    return old.guard == new.guard and new.site.domain.conditions[: len(conditions)] == conditions


def _is_as_good(new: Root, old: Root) -> bool:
    """Whether what an access showed of the old allocation holds of the new one."""
    is_alike = (new.kind, new.layout) == (old.kind, old.layout) and new.alignment >= old.alignment
    return is_alike or not (new.is_allocation or old.is_allocation)


def _is_own(access: Access) -> bool:
    return access.address is not None and not access.is_unchanged
