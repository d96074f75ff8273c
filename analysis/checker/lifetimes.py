"""The new program reaches only live memory, writes no constant, and frees as the old one did."""

from __future__ import annotations

import itertools
import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property

from ...ir import Effect
from ...ir.dialects import memref
from ..accesses.survey import uses_of
from ..index import relations, terms
from ..index.facts import is_certain_at
from ..index.relations import Relation
from ..outcomes import Obstacle, unknown
from .dataflow import Dataflow, Link, Phi
from .model import Access, Event, Integer, Node, Root, Segment, View
from .program import ProgramModel
from .safety import doubt_about, vouches


class _Frees:
    """The frees of one program, and the paths between its segments."""

    def __init__(self, program: ProgramModel) -> None:
        self.program = program
        self.successors: dict[Segment, list[Segment]] = defaultdict(list)
        for segment in program.segments:
            for predecessor in segment.predecessors:
                self.successors[predecessor].append(segment)
        self.frees: dict[Hashable, list[Access]] = defaultdict(list)
        for free in program.frees:
            self.frees[free.root.key].append(free)
        self._of_unknown = [free for free in program.frees if free.root.kind == "unknown"]
        self.freeing_events = [
            e
            for e in program.events
            if Effect.FREE in e.ambient or any(Effect.FREE in x for x in e.touches.values())
        ]
        self._arrivals = {r.cell: r for r in program.roots.values() if r.cell}
        self._events_of: dict[Root, list[Event]] = {}
        self._ahead: dict[tuple[Segment, int], set[Segment]] = {}

    def key_of(self, free: Access) -> Hashable:
        """Equal for frees that do the same in the two programs."""
        events = self.program.events if self.program.is_exposed(free.root) else ()
        count = sum(event.position < free.position for event in events)
        place = free.site.segment.number, free.site.domain, count
        return free.root.key, free.view.shift, isinstance(free.op, memref.Dealloc), place

    def hazards(self, access: Access) -> frozenset[Hashable]:
        """The frees and the events that may have ended the life of the allocation by then."""
        root, program = access.root, self.program
        others = program.frees if root.kind in ("unknown", "argument") else self._of_unknown
        # A root that is handed on may be what an earlier trip allocated.
        overlap = program.may_share if root.kind == "unknown" else program.may_overlap
        # A free on an earlier trip matters only in the loops that are not around the allocation.
        made = root.is_allocation and (root.site.domain.progress[1::2], root.site.depth)
        found: set[Hashable] = set()
        for free in (*self.frees[root.key], *others):
            if overlap(free.root, root) and self._may_precede(free, access):
                found.update(_orders((self.key_of(free), made), free, access))
        for event in reversed(self._events_that_may_free(root)):
            free = Access(access.view, event.site, event.position)
            if self._may_precede(free, access):
                found.update(_orders(event.number, free, access))
                if event.site.segment is access.site.segment and not access.site.segment.number:
                    break  # in straight code, the last one stands for those ahead of it
        return frozenset(found)

    def _events_that_may_free(self, root: Root) -> list[Event]:
        def may_free(event: Event) -> bool:
            freed = (each for each, effect in event.touches.items() if Effect.FREE in effect)
            is_ambient = Effect.FREE in event.ambient and self.program.is_exposed(root)
            return is_ambient or any(self.program.may_share(each, root) for each in freed)

        if root not in self._events_of:
            events = () if root.kind in ("global", "constant") else self.freeing_events
            self._events_of[root] = list(filter(may_free, events))
        return self._events_of[root]

    def depth_among_frees(self, access: Access) -> int:
        """How many loops around an access hold a free too."""
        frees = (f for f in self.program.frees if self.program.may_share(f.root, access.root))
        return max((_shared_loops(free, access) for free in frees), default=0)

    def _may_precede(self, free: Access, access: Access) -> bool:
        root, segment = access.root, access.site.segment
        made = root.site.segment.number if root.is_allocation and root.position else -1
        if (segment, made) not in self._ahead:
            found, waiting = set[Segment](), [segment]
            for each in waiting:
                fresh = [p for p in each.predecessors if p not in found and each.number != made]
                found.update(fresh)
                waiting += fresh
            self._ahead[segment, made] = found
        if free.site.segment.number == made and free.position < root.position:
            return False
        if free.site.segment in self._ahead[segment, made]:
            return True
        if free.site.segment is not segment:
            return False
        shared = _shared_loops(free, access)
        if shared > (root.site.depth if root.position else 0):
            return True
        both = free.site.domain.points.prefixes(shared) & access.site.domain.points.prefixes(shared)
        return free.position < access.position and bool(both)

    def on_every_path(
        self,
        start: Segment,
        root: Root,
        happens: Callable[[Segment, Root], bool],
        may_end: Callable[[Segment], bool] = lambda segment: False,
    ) -> bool:
        """Whether something happens to an allocation from a segment on, under whatever name."""
        choices: dict[tuple[Segment, Root], list[list[tuple[Segment, Root]]]] = {}
        waiting, failed = [(start, root)], set()
        for state in waiting:
            if state in choices or happens(*state):
                continue
            segment, name = state
            cells = (cell for cell, view in segment.passes.items() if view.root is name)
            handed = [self._arrivals[cell] for cell in cells if cell in self._arrivals]
            choices[state] = []
            for successor in () if may_end(segment) else self.successors[segment]:
                is_kept = successor.number > name.site.segment.number
                arrived = (each for each in handed if each.site.segment is successor)
                choices[state].append([(successor, n) for n in (*[name] * is_kept, *arrived)])
                waiting += choices[state][-1]
        while more := {
            state
            for state, steps in choices.items()
            if state not in failed and (not steps or any(failed.issuperset(s) for s in steps))
        }:
            failed |= more
        return (start, root) not in failed

    def is_freed(self, root: Root) -> bool:
        """Whether each instance of an allocation is certain to be freed."""

        def is_freed_in(segment: Segment, name: Root) -> bool:
            rest = root.site.domain.points
            for free in self.frees[name.key]:
                if free.site.segment is segment and free.site.depth == rest.inputs:
                    rest -= free.site.domain.points
            return not self.program.common.facts.possible(rest, segment.start.domain.progress)

        return self.on_every_path(root.site.segment, root, is_freed_in)


def _orders(key: Hashable, free: Access, access: Access) -> list[Hashable]:
    """A free may come ahead of an access on an earlier trip of each loop around both.

    One that stands ahead of it may do so on the same trip too, and on all trips of its other loops.
    """
    own, other = _loops_around(free), _loops_around(access)
    shared = len(list(itertools.takewhile(bool, map(operator.eq, own, other))))
    deepest = 2 * len(own) + 1 - shared if free.position < access.position else shared
    return [(key, level) for level in range(deepest + 1)]


def _loops_around(access: Access) -> list[tuple[str, float]]:
    regions = [("region", number) for number in access.site.domain.progress[1::2]]
    return [*regions, *(("affine", position) for position in access.site.loops)]


def _shared_loops(first: Access, second: Access) -> int:
    return sum(a == b for a, b in zip(first.site.loops, second.site.loops))


class Lifetimes:
    """`outlives` tells whether an allocation is used after the code that was read."""

    def __init__(self, old: Dataflow, new: Dataflow, outlives: Callable[[Root], bool]) -> None:
        self.flow, self.outlives = old, outlives
        self.old, self.new = _Frees(old.program), _Frees(new.program)
        self.facts = old.program.common.facts
        self.former: dict[Hashable, list[Access]] = defaultdict(list)
        for access in (*old.program.reads, *old.program.writes, *old.program.frees):
            if access.address is not None or access in self.old.frees[access.root.key]:
                self.former[access.root.key].append(access)

    def check(self) -> None:
        """Raises an Obstacle."""
        new, seen = self.new.program, set[Hashable]()
        accesses = (a for a in (*new.reads, *new.writes) if a.address is not None)
        may_free = new.frees or self.new.freeing_events
        for access in (*(a for a in accesses if may_free or not a.is_unchanged), *new.frees):
            hazards = self.new.hazards(access)
            key = access.root, access.value is None, access.site.domain, access.guard, hazards
            if key not in seen:
                seen.add(key)
                self._check_alive(access, hazards)
        for old, event in zip(self.old.program.events, new.events) if new.frees else ():
            for root in event.touches:
                before = self.old.program.roots.get(root.key, root)
                hazards = self.old.hazards(Access(View(before, None, None), old.site, old.position))
                access = Access(View(root, None, None), event.site, event.position, event.op)
                if not self.new.hazards(access) <= hazards:
                    raise doubt_about(access, f"may get {root.name} after it is freed")
        self._check_frees()

    def _check_alive(self, access: Access, hazards: frozenset[Hashable]) -> None:
        root, is_write, domain = access.root, access.value is not None, access.site.domain
        is_known = root.kind == "global" or (root.kind == "constant" and not is_write)
        if not hazards and (is_known or (root.is_allocation and root.position)):
            return
        needs_write = is_write and not root.is_allocation
        rest = domain.points.prefixes(0)
        for old in self.former[root.key]:
            is_certain = is_certain_at(old.site.domain.progress, domain.progress) and vouches(
                old, access
            )
            if is_certain and (old.value or not needs_write) and hazards <= self.old.hazards(old):
                # In a loop that frees, an access vouches only for its own trip.
                depth = self.old.depth_among_frees(old) if hazards else 0
                if not depth:
                    rest -= old.site.domain.points.prefixes(0)
                elif depth == self.new.depth_among_frees(access):
                    trips = domain.points.prefixes(depth) - old.site.domain.points.prefixes(depth)
                    rest &= trips.prefixes(0)
                if not rest:
                    return
        if not self.facts.possible(rest, domain.progress):
            return
        if not hazards and (
            _is_never_freed(self.new.program, root) or self._is_reached_later(access, needs_write)
        ):
            return
        doubt = "may be constant" if needs_write and not hazards else "may have been freed"
        raise doubt_about(access, f"takes {root.name}, which {doubt}")

    def _is_reached_later(self, access: Access, needs_write: bool) -> bool:
        """Whether the old program is certain to reach the allocation, under whatever name."""
        old, progress = self.old.program, access.site.domain.progress
        root = old.roots.get(access.root.key)
        if len(progress) != 1 or root is None:
            return False

        def is_reached(segment: Segment, name: Root) -> bool:
            return any(
                each.site.segment is segment
                and each.site.domain.progress[0] == progress[0]
                and not any(each.site.domain.progress[2::2])
                and (each.value or not needs_write)
                and each.guard == terms.TRUE
                and relations.points(0) <= each.site.domain.points.prefixes(0)
                for each in self.former[name.key]
            )

        def may_end(segment: Segment) -> bool:
            """No count shows a stop in another block, or a cycle of blocks that never ends."""
            first, *inner = segment.end.domain.progress
            return first != progress[0] or any(inner[1::2]) or segment in jumps

        start = old.segments[access.site.segment.number]
        jumps = {event.site.segment for event in old.events if _may_spin(event, self.old)}
        return self.old.on_every_path(start, root, is_reached, may_end)

    def _check_frees(self) -> None:
        old, new = self.old.program, self.new.program
        old_keys, new_keys = (
            {side.key_of(f) for f in side.program.frees} for side in (self.old, self.new)
        )
        for free in new.frees:
            root = free.root
            if self.new.key_of(free) in old_keys and old.roots[root.key].kind == root.kind:
                continue
            is_legal = root.kind == ("heap" if isinstance(free.op, memref.Dealloc) else "stack")
            is_own = root.position and not new.is_exposed(root) and not self.outlives(root)
            if not (is_legal and is_own and free.site.thread is root.site.thread):
                raise doubt_about(free, f"frees {root.name}, which the old code did not free there")
        for free in (free for free in old.frees if self.old.key_of(free) not in new_keys):
            for source in (
                self._sources_freed_by(free) if isinstance(free.op, memref.Dealloc) else ()
            ):
                may_be_gone = source.is_allocation and source.position
                root = new.roots.get(source.key, None if may_be_gone else source)
                if root and root.kind != "stack" and not self.new.is_freed(root):
                    raise unknown(f"{root.name} would no longer be freed")
        self._check_leaks()

    def _check_leaks(self) -> None:
        """A new buffer must be freed, unless it stands for one that is gone and was not."""
        old, new = self.old.program, self.new.program
        gone = [
            root for key, root in old.roots.items() if root.kind == "heap" and key not in new.roots
        ]
        for root in (root for root in new.roots.values() if root.kind == "heap" and root.position):
            if not self._is_as_before(root):
                if self._may_stay(root) or self.new.is_freed(root):
                    continue
                alike = (each for each in gone if each.site.domain == root.site.domain)
                leaked = next((each for each in alike if self._was_leaked(each, root)), None)
                if not leaked:
                    message = f"{root.name} would never be freed, where other buffers are"
                    raise Obstacle("new-leak", message)
                gone.remove(leaked)

    def _is_as_before(self, root: Root) -> bool:
        """Whether the old program has the buffer, and allocates it as often."""
        before = self.old.program.roots.get(root.key)
        if not before or before.kind != "heap":
            return False
        places = [
            (each.site.domain.progress[1::2], each.site.domain.points) for each in (before, root)
        ]
        is_in_step = before.site.segment.number == root.site.segment.number
        return places[0] == places[1] and (is_in_step or not self.old.frees[root.key])

    def _may_stay(self, root: Root) -> bool:
        """Whether later code gets the buffer, or the old program frees none at all."""
        if not root.value:
            return False  # it is a callee's, and nothing here shows who gets it
        return not self._frees_anything or self.outlives(root)

    @cached_property
    def _frees_anything(self) -> bool:
        return bool(self.old.program.frees) or self.old.program.common.frees_elsewhere()

    def _was_leaked(self, old: Root, like: Root) -> bool:
        is_alike = old.position and (old.layout, old.element) == (like.layout, like.element)
        may_free = any(
            self.old.program.may_share(free.root, old) for free in self.old.program.frees
        )
        return bool(is_alike) and not may_free and not self.outlives(old)

    def _sources_freed_by(self, free: Access) -> Iterator[Root]:
        """The roots, other than those that are only handed on, whose allocations a free may end.

        The flags that decide whether it runs are followed back along with the root.
        """
        common, domain = self.old.program.common, free.site.domain
        inputs, claims = terms.inputs_in(*domain.conditions), self.old.program.claims.items()
        flags = {
            atom: self._only_origin(node, relations.identity(0))
            for key, node in claims
            if not node.site.depth and (atom := common.claimed(key)) in inputs
        }
        waiting = [(free.root, list(flags.values()))]
        for root, links in waiting:
            fixed = (
                terms.equal(atom, terms.wrap(node.term, node.bits))
                for atom, link in zip(flags, links)
                if link and isinstance(node := link[0], Integer) and isinstance(node.term, int)
            )
            if not domain.where(*fixed).points:
                continue
            if not root.sources:
                yield root
            steps = [(source, links) for source in root.sources]
            if root.cell:
                join = root.site.segment
                steps = [
                    (end.passes[root.cell].root, [self._on_edge(each, join, k) for each in links])
                    for k, end in enumerate(join.predecessors)
                ]
            waiting += (step for step in steps if step not in waiting)

    def _on_edge(self, link: Link | None, join: Segment, edge: int) -> Link | None:
        """What a flag was when control came along one edge, if that is known."""
        if not (link and isinstance(entry := link[0], Phi)):
            return link
        if entry.site.segment is join:
            return self._only_origin(self.flow.edges(entry)[edge], link[1])
        return link if entry.site.segment.number < join.number else None

    def _only_origin(self, node: Node, path: Relation) -> Link | None:
        links = ((origin, path.then(rest)) for origin, rest in self.flow.origins(node))
        found = [link for link in links if link[1]]
        return found[0] if len(found) == 1 else None


def _may_spin(event: Event, paths: _Frees) -> bool:
    """Whether it is a jump back to an earlier block."""
    segment = event.site.segment
    targets = (each for edge in paths.successors[segment] for each in paths.successors[edge])
    is_jump = bool(event.op and event.op.successors)
    return is_jump and any(each.number <= segment.number for each in targets)


def _is_never_freed(program: ProgramModel, root: Root) -> bool:
    """Whether an allocation from ahead of the code that was read is certain to be alive."""
    if not (root.is_allocation and root.value) or program.is_exposed(root):
        return False
    survey = program.common.survey
    effects = (survey.own_summary(op).buffers.get(v, Effect.NONE) for op, v in uses_of(root.value))
    return not any(Effect.FREE in effect for effect in effects)
