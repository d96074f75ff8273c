"""Shows that a new statement computes what an old one does, if it is given the same elements.

The two must have the same loops, in effect, and the same ops on the same values. Only the addresses
may differ. The result is a list of paired accesses, whose contents the checker then compares.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...ir import Block, Operation, Value
from ...ir.accesses import Effect, MemoryAccess
from ...ir.dialects import linalg, scf
from ..arithmetic.polynomials import Term
from ..memory.effects import Effects
from ..memory.sites import (
    Place,
    Range,
    assume_shapes_agree,
    bind_body,
    extents_of,
    ranges_of,
    require_shapes_agree,
)
from ..outcomes import Obstacle, spelt, unknown, where
from .addresses import Located, SitePair, pair_sites
from .values import Values, same_kind, same_types

Step = Located | Operation


@dataclass
class _Level:
    """One side of a perfect nest, as far as it has been entered."""

    steps: list[Step]
    loops: list[Range] = field(default_factory=list)  # entered, but not yet paired
    op: Operation | None = None  # the op whose space is being entered
    position: list[Term] = field(default_factory=list)  # in that space
    library_call: object = None  # the function that may run in place of the op
    is_ordered: bool = True  # it is all loops; an op may take the points of its space in any order


@dataclass
class _Read:
    """A load in a pair of bodies. Loads with as many writes ahead of them may pair up."""

    located: Located
    body: _Body
    epoch: int
    partners: list[Located] = field(default_factory=list)
    is_settled: bool = False  # its pairs are listed, so it can gain no more


@dataclass
class _Body:
    place: Place
    values: Values


class StatementPair:
    """Walks an old and a new statement together. `twins` suggests the old op for each new one."""

    def __init__(self, effects: Effects, twins: Mapping[Operation, Operation]) -> None:
        self.effects = effects
        self.twins = twins
        self.pairs: list[SitePair] = []
        self.checked: set[Operation] = set()  # new ops that are defined, if the two do match
        self.dropped: Mapping[Operation, Sequence[int]] = {}  # operands that the new op has not
        self._old_reads: dict[Value, _Read] = {}
        self._new_reads: dict[Value, _Read] = {}

    def match(self, values: Values, old: Operation, new: Operation) -> list[SitePair]:
        """The paired accesses, in the order in which they happen. Raises an Obstacle."""
        readers = [values.scope.term, values.reader(values.scope)]
        place = Place.at(values.scope, [old, new], readers)
        place.is_certain = not self.effects.summary(old).may_stop
        inner = values.within(place.scope)
        inner.pair_loads, inner.checked = self._pair_loads, self.checked
        self._bodies(_Body(place, inner), [old], [new], results=(old.results, new.results))
        return self.pairs

    # Bodies

    def _steps(self, body: _Body, ops: Sequence[Step]) -> list[Step]:
        """Ops with one access, or with one point in their space, become their accesses."""
        steps: list[Step] = []
        for op in ops:
            is_plain = isinstance(op, Operation) and op.is_transparent
            accesses = self.effects.accesses(op) if isinstance(op, Operation) and is_plain else ()
            if isinstance(op, Operation) and accesses and not accesses[0].space:
                bind_body(body.place.scope, op, [])
                steps += _contents_of(op, accesses, [])
            else:
                steps.append(op)
        return steps

    def _bodies(
        self,
        body: _Body,
        old: Sequence[Step],
        new: Sequence[Step],
        results: tuple[Sequence[Value], Sequence[Value]] = ((), ()),
    ) -> None:
        old_runs = self._runs(body, self._steps(body, old), self._old_reads)
        new_runs = self._runs(body, self._steps(body, new), self._new_reads)
        if len(old_runs) != len(new_runs):
            raise unknown("the two statements do not have the same effects")
        start, noted = len(self.pairs), 0
        marks: list[int] = []
        for epoch, ((_, event), (ahead, new_event)) in enumerate(zip(old_runs, new_runs)):
            while noted <= epoch or self._runs_on(old_runs, noted):
                for op in old_runs[noted][0]:
                    if isinstance(op, Operation):
                        body.values.note_executed(op)
                noted += 1
            self._admit(body, ahead)
            marks.append(len(self.pairs))
            if event is not None and new_event is not None:
                self._events(body, event, new_event)
        is_opaque = all(value.op and value.op.is_opaque for side in results for value in side)
        if not (same_types(*results) or is_opaque) or not body.values.all_same(*results):
            raise unknown("the two statements do not have the same results")
        for mark, (ahead, _), (older, _) in reversed(list(zip(marks, new_runs, old_runs))):
            # Backwards, as pairing a load may pair the loads that give its indices.
            for read in (step for step in reversed(ahead) if isinstance(step, Located)):
                self.pairs[mark:mark] = self._read_pairs(body, read, older, start)
        body.values.settle_awaiting()

    def _runs_on(self, runs: Sequence[tuple[list[Step], Step | None]], position: int) -> bool:
        """Whether the run at `position` is certain to follow the one before it."""
        if position == len(runs):
            return False
        event = runs[position - 1][1]
        return not (isinstance(event, Operation) and self.effects.summary(event).may_stop)

    def _runs(
        self, body: _Body, steps: Sequence[Step], reads: dict[Value, _Read]
    ) -> list[tuple[list[Step], Step | None]]:
        """Each write or other effect, with the loads and the pure ops that lead up to it."""
        runs: list[tuple[list[Step], Step | None]] = []
        ahead: list[Step] = []
        for step in steps:
            if isinstance(step, Located) and step.access.effect == Effect.READ:
                assert step.access.value
                reads[step.access.value] = _Read(step, body, len(runs))
                ahead.append(step)
            elif isinstance(step, Operation) and self.effects.is_inert(step):
                ahead.append(step)
            else:
                runs.append((ahead, step))
                ahead = []
        return [*runs, (ahead, None)]

    def _admit(self, body: _Body, steps: Sequence[Step]) -> None:
        for step in steps:
            if isinstance(step, Operation):
                body.values.admit(step, self.twins.get(step))
            elif (twin := self.twins.get(step.op)) and len(twin.results) == 1:
                body.values.same(twin.results[0], step.op.results[0])

    def _pair_loads(self, old: Value, new: Value) -> bool:
        first, second = self._old_reads.get(old), self._new_reads.get(new)
        if not first or not second or first.body is not second.body or first.epoch != second.epoch:
            return False
        if first.located not in second.partners and not second.is_settled:
            second.partners.append(first.located)
        return first.located in second.partners

    def _read_pairs(
        self, body: _Body, read: Located, older: Sequence[Step], start: int
    ) -> list[SitePair]:
        assert read.access.value
        self._new_reads[read.access.value].is_settled = True
        if partners := self._new_reads[read.access.value].partners:
            return [pair_sites(body.place, body.values, old, read) for old in partners]
        # Nothing depends on this load, so it need only go where the old code goes too.
        olds = [step for step in older if isinstance(step, Located)]
        olds += [p.old_located for p in self.pairs[start:] if p.old.place is body.place]
        for old in olds:
            try:
                pair = pair_sites(body.place, body.values, old, read)
            except Obstacle:
                continue
            if pair.is_identical or self.twins.get(read.op) is old.op:
                return [replace(pair, effect=Effect.NONE)]
        raise unknown(f"{where(read.op)} has no counterpart in the old code")

    def _events(self, body: _Body, old: Step, new: Step) -> None:
        if isinstance(old, Located) and isinstance(new, Located):
            assert old.access.value and new.access.value
            if not body.values.same(old.access.value, new.access.value):
                raise unknown(f"{where(new.op)} may write another value than {where(old.op)}")
            self.pairs.append(pair_sites(body.place, body.values, old, new))
        elif self._is_nest(body, old) and self._is_nest(body, new):
            self._nests(body, old, new)
        elif isinstance(old, Operation) and isinstance(new, Operation):
            self._ops(body, old, new)
        else:
            self._nests(body, old, new)  # loops of one trip may stand for a store

    # Nests of loops, and ops that stand for one

    def _is_nest(self, body: _Body, step: Step) -> bool:
        if not isinstance(step, Operation) or step.results:
            return False
        if step.is_transparent:
            return True
        is_loop = isinstance(step, scf.Loop | scf.ParallelLoop) and "mapping" not in step.attributes
        return is_loop and self._ranges(body, step) is not None

    def _ranges(self, body: _Body, loop: Operation) -> list[Range] | None:
        scope = body.place.scope
        is_new = body.place.statements[1] in (loop, *loop.ancestors())
        try:
            return ranges_of(scope, loop, body.values.reader(scope) if is_new else None)
        except Obstacle:
            return None

    def _next_loop(self, body: _Body, level: _Level, *, is_new: bool) -> Range | None:
        """Enters the next loop of a perfect nest that makes other than one trip."""
        while True:
            while level.loops:
                if (loop := level.loops.pop(0)).trips != 1:
                    return loop
                self._bind(body, level, loop, 0)
            if level.op:
                bind_body(body.place.scope, level.op, level.position)
                level.op = None
            pure = [s for s in level.steps if isinstance(s, Operation) and self.effects.is_inert(s)]
            if len(level.steps) != len(pure) + 1 or not self._is_nest(body, op := level.steps[-1]):
                return None
            assert isinstance(op, Operation)
            if op in pure:
                return None
            for ahead in pure:
                if is_new:
                    body.values.admit(ahead, self.twins.get(ahead))
                else:
                    body.values.note_executed(ahead)
            body.values.settle_awaiting()
            if op.is_transparent:
                accesses = self.effects.accesses(op)
                if is_new:
                    require_shapes_agree(body.place.scope, op, accesses)
                else:
                    assume_shapes_agree(body.place.scope, accesses)
                level.op, level.position, level.is_ordered = op, [], False
                level.library_call = op.attributes.get("library_call")
                level.loops = _loops_of(op, extents_of(body.place.scope, accesses[0]))
                level.steps = _contents_of(op, accesses, level.position)
            else:
                level.loops = self._ranges(body, op) or []
                level.steps = [step for step in op.regions[0].blocks[0] if not step.is_terminator]

    def _bind(self, body: _Body, level: _Level, loop: Range, counter: Term) -> None:
        if loop.variable:
            body.place.bind(loop, counter)
        else:
            level.position.append(counter)

    def _nests(self, outer: _Body, old: Step, new: Step) -> None:
        place = outer.place.deeper()
        body = _Body(place, outer.values.within(place.scope))
        first, second = _Level([old]), _Level([new])
        while loop := self._next_loop(body, first, is_new=False):
            counter, factors = 0, list[Range]()
            # The new code may take the trips of one loop in several.
            while not factors or not place.scope.equal(_trips(factors), loop.trips):
                factor = self._next_loop(body, second, is_new=True)
                if factor is None:
                    raise unknown("the loops of the two statements do not make the same trips")
                if factor.is_parallel and not loop.is_parallel:
                    raise unknown("the new statement calls a loop parallel that was not")
                is_whole = not factors and place.scope.equal(factor.trips, loop.trips)
                name = spelt(factor.variable) if factor.variable else ""
                digit = place.count(loop.trips if is_whole else factor.trips, name)
                self._bind(body, second, factor, digit)
                counter, factors = counter * factor.trips + digit, [*factors, factor]
            self._bind(body, first, loop, counter)
        if self._next_loop(body, second, is_new=True):
            raise unknown("the new statement has more loops than the old one")
        if second.library_call not in (None, first.library_call):
            raise unknown("the new statement names another library call")
        if first.is_ordered and not second.is_ordered:
            raise unknown("the new statement may not keep the order of the old one's loops")
        if first.steps == [old] and second.steps == [new]:
            raise unknown("the two statements do not have the same effects")
        self._bodies(body, first.steps, second.steps)

    # Any other op

    def _ops(self, body: _Body, old: Operation, new: Operation) -> None:
        accesses = [self.effects.accesses(op) for op in (old, new)]
        self.require_same_heading(body.values, old, new)
        # The text of an opaque op settles its types, which are known only where they are used.
        is_alike = same_types(old.results, new.results) or (old.is_opaque and new.is_opaque)
        counts = [(len(op.results), len(each)) for op, each in zip((old, new), accesses)]
        if not is_alike or counts[0] != counts[1]:
            raise unknown(f"{where(new)} differs from {where(old)}")
        for first, second in zip(*accesses):
            extents = [extents_of(body.place.scope, access) for access in (first, second)]
            is_alike = len(first.space) == len(second.space) and second.effect in first.effect
            if not is_alike or not all(map(body.place.scope.equal, *extents)):
                raise unknown(f"{where(new)} does not reach as many elements as {where(old)}")
            place = body.place.deeper(is_regular=False)
            position = [place.count(extent) for extent in extents[0]]
            sides = Located(old, first, position), Located(new, second, position)
            self.pairs.append(pair_sites(place, body.values.within(place.scope), *sides))
        for region, new_region in zip(old.regions, new.regions):
            stand_ins: dict[Value, Value] = {}
            for block, new_block in zip(region.blocks, new_region.blocks):
                stand_ins = self._blocks(body, old, block, new_block, stand_ins)
        body.values.identify(old.results, new.results)

    def _blocks(
        self, outer: _Body, holder: Operation, old: Block, new: Block, earlier: dict[Value, Value]
    ) -> dict[Value, Value]:
        """Returns what it learns of values, since the blocks that follow may use them."""
        if not same_types(old.arguments, new.arguments):
            raise unknown(f"the blocks of {where(holder)} take other values")
        place = outer.place.inside(holder)
        place.scope.stand_ins.update(earlier)
        body = _Body(place, outer.values.within(place.scope))
        body.values.identify(old.arguments, new.arguments)
        self._bodies(body, list(old), list(new))
        return place.scope.stand_ins

    def require_same_heading(self, values: Values, old: Operation, new: Operation) -> None:
        """Compares all of two ops but their results, their blocks and the addresses they access."""
        shapes = [[len(region.blocks) for region in op.regions] for op in (old, new)]
        targets = [[_position_of(block) for block in op.successors] for op in (old, new)]
        dropped = self.dropped.get(old, ())
        kept = [value for k, value in enumerate(old.operands) if k not in dropped]
        is_alike = same_kind(old, new) and shapes[0] == shapes[1] and targets[0] == targets[1]
        is_alike = is_alike and (bool(dropped) or old.segments == new.segments)
        operands = [self._other_operands(*side) for side in ((old, kept), (new, new.operands))]
        if not is_alike or len(operands[0]) != len(operands[1]):
            raise unknown(f"{where(new)} differs from {where(old)}")
        for first, second in zip(*operands):
            if first.type != second.type or not values.same(first, second):
                raise unknown(f"could not show that {where(new)} is given {first} in {second}")

    def _other_operands(self, op: Operation, operands: Sequence[Value]) -> list[Value]:
        """Leaves out one mention of each value that only says where an access goes."""
        remaining = list(operands)
        accesses = [access for access in self.effects.accesses(op) if access.index_map]
        places = dict.fromkeys((access.buffer, *access.operands) for access in accesses)
        for value in (value for place in places for value in place):
            if value in remaining:
                remaining.remove(value)
        return remaining


def _loops_of(op: Operation, extents: Sequence[Term]) -> list[Range]:
    parallel = op.parallel_loops if isinstance(op, linalg.Structured) else range(len(extents))
    return [Range(None, trips, is_parallel=k in parallel) for k, trips in enumerate(extents)]


def _trips(loops: Sequence[Range]) -> Term:
    return math.prod(loop.trips for loop in loops)


def _position_of(block: Block) -> int:
    return block.region.blocks.index(block) if block.region else -1


def _contents_of(
    op: Operation, accesses: Sequence[MemoryAccess], position: list[Term]
) -> list[Step]:
    """What a transparent op does at one point of its space: read, compute, write."""
    located = [Located(op, access, position) for access in accesses]
    inner = [step for region in op.regions for step in list(region.blocks[0])[:-1]]
    reads = [step for step in located if step.access.effect == Effect.READ]
    return [*reads, *inner, *(step for step in located if step not in reads)]
