"""Shows that one program that has been read refines another."""

from __future__ import annotations

import bisect
import itertools
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from ...ir.dialects import memref
from ..accesses.max_dims import MaxDims
from ..index import relations
from ..outcomes import MAX_DIM, NO_ALIAS, Obstacle, Proof, unknown, where
from .charts import Charts
from .counterexamples import of_mismatch, of_violation
from .dataflow import Dataflow
from .explanations import Explanation
from .lifetimes import Lifetimes
from .model import Event, Node, Read, Root, Site, with_sources
from .overwrites import drop_overwritten
from .pairing import Demand, Mismatch, Pairing
from .program import ProgramModel, Setting
from .races import Races
from .reinterpretation import Reinterpretation
from .safety import Safety, Violation
from .writes import FEW, nest_of

_DEEPEST_RECURSION = 20_000  # a chain of views or of moves is followed by recursion


@dataclass
class Comparison:
    """Two programs, and what the code after them can see."""

    old: ProgramModel
    new: ProgramModel
    outputs: Sequence[tuple[Node, Node]] = ()
    is_read_later: Callable[[Root], bool] | None = None  # None if both end by leaving a function
    outlives: Callable[[Root], bool] = lambda root: False
    is_whole: bool = False  # every input is one that a caller can give, so a difference is real

    def prove(self) -> Explanation:
        """Raises an Obstacle."""
        self._check_control_flow()
        charts = Charts(self.old.common)
        self.old.common.facts.forget_doubts()
        charts.choose(self.old, self.new)
        flows = Dataflow(self.old, charts), Dataflow(self.new, charts)
        flows[0].stops = flows[1].stops = _moves_in_both(self.old, self.new)
        doubt = None
        try:
            (safety := Safety(flows[1])).check()
            Reinterpretation(safety).check()
            Races(safety).check()
            Lifetimes(*flows, self.outlives).check()
        except Violation as violation:
            raise of_violation(violation.requirement, self.new, self.is_whole) from None
        except Obstacle as obstacle:
            if not self.is_whole:
                raise
            doubt = obstacle  # a wrong value is the better reason, if there is one
        try:
            self._pair(*flows)
        except Obstacle as obstacle:
            doubt = obstacle if obstacle.code == "proof-refuted" else doubt or obstacle
        if doubt:
            raise doubt
        return Explanation(*flows)

    def _pair(self, old: Dataflow, new: Dataflow) -> None:
        """A bold guess is quick to prove. Where one fails, a careful one may hold."""
        mismatches: list[Mismatch] = []
        for is_careful in (False, True):
            pairing = Pairing(old, new, is_careful=is_careful)
            try:
                for demand in self._demands(old, new):
                    pairing.require(demand)
                pairing.run()
                return
            except Mismatch as mismatch:
                mismatches.append(mismatch)
            except Obstacle:
                if not mismatches:
                    raise
            if not pairing.has_guessed:
                break
        obstacles: list[Obstacle] = []
        for mismatch in mismatches:
            obstacles.append(of_mismatch(mismatch, old, new, self.is_whole))
            if obstacles[-1].code == "proof-refuted":
                raise obstacles[-1]
        if not [side for side in (self.old, self.new) if drop_overwritten(side, old.charts)]:
            raise obstacles[0]
        self._pair(Dataflow(self.old, old.charts), Dataflow(self.new, old.charts))

    def _check_control_flow(self) -> None:
        def shape(event: Event) -> object:
            site = event.site
            return event.signature, len(event.operands), site.segment.number, site.domain.progress

        for old, new in zip(self.old.events, self.new.events):
            if shape(old) != shape(new):
                raise _unmatched(new, old)
        if extra := self.new.events[len(self.old.events) :]:
            raise _unmatched(extra[0], None)
        if lost := self.old.events[len(self.new.events) :]:
            raise unknown(
                f"{where(lost[0].op) if lost[0].op else 'an op'} is not affine, and is gone"
            )
        edges = [
            [[p.number for p in s.predecessors] for s in side.segments]
            for side in (self.old, self.new)
        ]
        if edges[0] != edges[1]:
            raise unknown("the control flow differs, and is not affine")

    def _demands(self, old: Dataflow, new: Dataflow) -> Iterator[Demand]:
        for first, second in self.outputs:
            yield _everywhere(first, second, str(first.value or "a value"))
        for key in (key for key in self.new.claims if key in self.old.claims):
            first, second = self.old.claims[key], self.new.claims[key]
            if first.site.segment.number != second.site.segment.number:
                raise unknown("a memref is defined across control flow that is not affine")
            yield _everywhere(first, second, "")
        written = [self._written(side, only_changed=True) for side in (self.old, self.new)]
        for key, read in self.new.observed.items():
            reads = self.old.observed.get(key, read), read
            if any(
                side.may_share(own.access.root, root)
                for side, own, roots in zip((self.old, self.new), reads, written)
                for root in roots
            ):
                if key not in self.old.observed:
                    raise unknown(f"{where(read.op) if read.op else 'an op'} is read in two ways")
                yield _everywhere(self.old.observed[key], read, "")
        yield from self._at_events(old, new)
        yield from self._at_allocations(old, new)
        if self.is_read_later:
            for key in dict.fromkeys(root.key for roots in written for root in roots):
                root = self.new.roots.get(key) or self.old.roots[key]
                if self.is_read_later(root):
                    ends = [side.segments[-1].end for side in (self.old, self.new)]
                    yield from self._in_memory(key, old, new, [(end, float("inf")) for end in ends])

    def _at_allocations(self, old: Dataflow, new: Dataflow) -> Iterator[Demand]:
        """A pointer in memory, or a loop's result, may reach what an earlier trip allocated."""
        for key in filter(self._outlasts_its_trip, list(self.new.roots)):
            roots = self.old.roots[key], self.new.roots[key]
            # Each buffer is compared when the next one is made, so both sides must make the same.
            first, second = (each.site.domain.points for each in roots)
            if not (first <= second and second <= first):
                raise unknown(f"{roots[1].name} is kept, and is allocated on other trips")
            points = [(each.site, each.position - 0.5) for each in roots]
            yield from (replace(d, subject="") for d in self._in_memory(key, old, new, points))

    def _outlasts_its_trip(self, key: Hashable) -> bool:
        """Whether both sides allocate a buffer in one region, and other code may reach it."""
        before, root = self.old.roots.get(key), self.new.roots.get(key)
        if not (before and root and before.is_allocation and root.is_allocation and root.position):
            return False
        places = {(each.site.segment.number, each.site.depth) for each in (before, root)}
        if len(places) > 1 or places == {(0, 0)}:
            return False
        is_seen_later = root.value and self.is_read_later and self.is_read_later(root)
        return bool(is_seen_later) or self.new.is_exposed(root)

    def _at_events(self, old: Dataflow, new: Dataflow) -> Iterator[Demand]:
        seen: list[Event | None] = [None, None]  # the last that saw all exposed memory
        for events in zip(self.old.events, self.new.events):
            for first, second in zip(*(event.operands for event in events)):
                yield _everywhere(first, second, "an operand")
            keys = {
                root.key: None
                for event in events
                for root, effect in event.touches.items()
                if effect
            }
            for k, (side, event) in enumerate(zip((self.old, self.new), events)):
                if event.ambient:
                    last = seen[k]
                    since = (
                        last.position if last and last.site.segment is event.site.segment else None
                    )
                    written = self._written(side, since=since, until=event.position)
                    keys |= {root.key: None for root in written if side.is_exposed(root)}
                    seen[k] = event
            points = [(event.site, event.position) for event in events]
            for key in keys:
                is_seen = events[0].is_exit and self._is_left_to_the_caller(key, events[0])
                for demand in self._in_memory(key, old, new, points):
                    yield demand if is_seen else replace(demand, subject="")

    def _is_left_to_the_caller(self, key: Hashable, exit_: Event) -> bool:
        root = self.old.roots.get(key) or self.new.roots[key]
        if any(free.root.key == key for free in self.old.frees):
            return False
        if isinstance(root.declaration, memref.Global) and root.declaration.visibility == "private":
            return any(read.root.key == key for read in self.old.reads)  # on the next call
        return not root.is_allocation or any(each.key == key for each in exit_.touches)

    def _in_memory(
        self, key: Hashable, old: Dataflow, new: Dataflow, points: Sequence[tuple[Site, float]]
    ) -> Iterator[Demand]:
        known = self.old.roots.get(key) or self.new.roots[key]
        if known.position and not (key in self.old.roots and key in self.new.roots):
            if known.is_allocation:
                return  # only a pointer to it can show it, and pointers are compared
            raise unknown(f"only one side has {known.name}")
        before, after = [
            flow.state_at(flow.program.roots.get(key, known), site, position)
            for flow, (site, position) in zip((old, new), points)
        ]
        yield _everywhere(before, after, known.name)

    def _written(
        self,
        program: ProgramModel,
        since: float | None = None,
        until: float = 0,
        *,
        only_changed: bool = False,
    ) -> list[Root]:
        """The roots that are written. One that is handed on stands for those that it may be."""
        writes = program.writes
        if since is not None:
            start, end = (
                bisect.bisect(writes, p, key=lambda w: w.position) for p in (since, until)
            )
            writes = writes[start:end]
        found = with_sources(w.root for w in writes if not (only_changed and w.is_unchanged))
        for root in found:
            program.roots.setdefault(root.key, root)
        return [r for r in found if not (r.sources and r.position) or self._may_be_older(r)]

    def _may_be_older(self, root: Root) -> bool:
        """Whether it may be what an earlier trip allocated. The state of that root forgets it."""
        later = (each for each in with_sources([root]) if each.position > root.position)
        return any(self._outlasts_its_trip(each.key) for each in later)


def _moves_in_both(old: ProgramModel, new: ProgramModel) -> set[Node]:
    """The moves that are whole statements, and seem to be in both programs.

    A long chain of moves composes to a relation that is too much for isl, as with shuffled
    channels. Paired one by one, each is simple.
    """
    sides: list[dict[Hashable, list[Node]]] = []
    for program in (old, new):
        sides.append(defaultdict(list))
        for _, nest in itertools.groupby(program.writes, key=nest_of):
            write, *others = nest
            if not others and isinstance(moved := write.value, Read) and write.site.depth > 1:
                family = moved.value and program.common.counterparts.family(moved.value)
                sides[-1][family, write.site.domain].append(moved)
    shared = [key for key, moves in sides[0].items() if len(moves) == len(sides[1][key])]
    moves = {move for side in sides for key in shared for move in side[key]}
    return moves if len(moves) > FEW else set()


def _everywhere(old: Node, new: Node, subject: str) -> Demand:
    """The demand that two nodes are equal wherever both are computed."""
    both = old.site.domain.points & new.site.domain.points
    pairs = relations.identity(both.inputs).within(both)
    progress = max(node.site.domain.progress for node in (old, new))
    return Demand(old, new, pairs, progress, subject=subject)


def _unmatched(new: Event, old: Event | None) -> Obstacle:
    name = where(new.op) if new.op else "an op"
    obstacle = unknown(f"{name} is not affine, and the old code has no such op there")
    obstacle.blame, obstacle.counterpart = new.op, old and old.op
    return obstacle


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Inside the `with`, a proof may recurse deeply. Past that, it is over its budget."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _DEEPEST_RECURSION))
    try:
        yield
    except RecursionError:
        raise Obstacle("proof-budget", "a chain of views or of moves is too long") from None
    finally:
        sys.setrecursionlimit(limit)


def with_fewest_assumptions(compare: Callable[[Setting], Comparison], setting: Setting) -> Proof:
    """Proves a comparison, and then tries to do without each promise that the proof has used."""
    with room_to_recurse():
        proof = compare(setting).prove()
        for name, weaker in ((NO_ALIAS, {"no_alias": False}), (MAX_DIM, {"max_dims": MaxDims()})):
            if name in proof.assumptions:
                with suppress(Obstacle):
                    proof = replace(compare(replace(setting, **weaker)), is_whole=False).prove()
                    setting = replace(setting, **weaker)
        return proof.proof()


def prove_whole(compare: Callable[[Setting], Comparison], setting: Setting) -> Proof:
    """Proves two whole functions. Raises the first Obstacle, or one that refutes."""
    try:
        return with_fewest_assumptions(compare, setting)
    except Obstacle as obstacle:
        if obstacle.code == "proof-refuted":
            raise
        failure = obstacle
    with suppress(Obstacle):
        return with_fewest_assumptions(compare, replace(setting, keeps_loops=True))
    # Buffers that are apart are among the inputs, and on those a difference can be evaluated.
    if not setting.no_alias:
        try:
            with room_to_recurse():
                compare(replace(setting, no_alias=True)).prove()
        except Obstacle as obstacle:
            failure = obstacle if obstacle.code == "proof-refuted" else failure
    raise failure
