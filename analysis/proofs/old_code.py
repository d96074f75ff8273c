"""Runs the old code, one statement at a time, on the checker's state.

The old code is taken to be defined. So all that it does up to the next op that may stop the program
is a fact already at the start of that stretch: its divisors are not zero, its indices are in
bounds, and the memory that it reaches exists.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from ...ir import Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import linalg, memref, scf, views
from ..arithmetic.polynomials import Term, plain
from ..memory.aliasing import handed_on_as
from ..memory.effects import Effects
from ..memory.moves import Move, may_be_a_move, moves_of
from ..memory.sites import Place, Site, assume_shapes_agree, bind_body, ranges_of, regions_of
from ..outcomes import unknown, where
from .addresses import check_is_unambiguous
from .contents import OLD, Layer
from .state import Comparison, State, Touch

_MOST_GUESSES = 12
_FARTHEST_GUESS = 1000  # ops


def is_fence(effects: Effects, op: Operation) -> bool:
    """Whether what an op does may be seen from outside the code that is compared."""
    summary = effects.summary(op)
    is_kept = any(Effect.CAPTURE in effect for effect in summary.bases.values())
    return op.is_terminator or summary.may_stop or bool(summary.ambient) or is_kept


class OldCode:
    """A run of old ops, and how far it has got."""

    def __init__(self, state: State, comparison: Comparison, ops: Sequence[Operation]) -> None:
        self.state = state
        self.comparison = comparison
        self.effects = comparison.effects
        self.ops = ops
        self.positions = {op: position for position, op in enumerate(ops)}
        self.paired: set[Operation] = set()
        self._claimed = {*comparison.twins.values(), *filter(comparison.is_unchanged, ops)}
        self._next = 0
        self._horizon = 0  # the ops ahead of this position are certain to run
        self._sites: dict[Operation, list[Site]] = {}
        self._ahead: dict[Operation, tuple[Layer, int]] = {}
        self._after: dict[Operation, Layer] = {}
        self._look_ahead()

    def is_fence(self, op: Operation) -> bool:
        """Whether what an op does may be seen from outside the code that is compared."""
        return is_fence(self.effects, op)

    def is_next(self, op: Operation) -> bool:
        """Whether `op` is the first that has not run."""
        return self.positions[op] == self._next

    def has_results_ahead_of(self, op: Operation) -> bool:
        """Whether a statement that is yet to run ahead of `op` gives a value."""
        waiting = self.ops[self._next : self.positions[op]]
        statements = (each for each in waiting if not self.effects.is_inert(each))
        return any(each.results and not isinstance(each, memref.Allocation) for each in statements)

    def certainly_runs(self, op: Operation) -> bool:
        """Whether `op` has run, or is certain to."""
        return self.positions.get(op, self._horizon) < self._horizon

    def memory_ahead_of(self, op: Operation) -> Layer:
        """The old stack just ahead of an op that has run or is next."""
        return self._ahead[op][0] if op in self._ahead else self.state.tops[OLD]

    def frees_ahead_of(self, op: Operation) -> int | None:
        """How many frees came ahead of an op that has run; None for all so far."""
        return self._ahead[op][1] if op in self._ahead else None

    def memory_after(self, op: Operation) -> Layer:
        """The old stack just after an op that has run."""
        return self._after[op]

    def sites(self, op: Operation) -> list[Site]:
        """The accesses of an old statement."""
        if op not in self._sites:
            self._sites[op] = regions_of(self.state.values.scope, op, self.effects)
        return self._sites[op]

    def base(self, site: Site) -> Value:
        """The name of the base that a site reaches."""
        return self.state.bases.name(site.place.scope, site.access.buffer)

    def is_scratch(self, site: Site) -> bool:
        """Whether a site reaches a buffer that lives and dies inside its statement."""
        base = self.base(site)
        if not isinstance(base.op, memref.Allocation) or not site.place.defines(base):
            return False
        return self.state.bases.aliasing.stays_put(base)

    # Guessing

    def guesses(self, new: Operation) -> list[Operation]:
        """The old statements, not yet paired, that a new op with no twin may stand for."""
        if new.is_terminator:
            return [op for op in self.ops[-1:] if op.is_terminator]
        wanted, is_move = self._signature(new), may_be_a_move(new, self.effects)
        found: list[Operation] = []
        for op in itertools.islice(self.ops, self._next, self._next + _FARTHEST_GUESS):
            is_statement = not self.effects.is_inert(op) and not isinstance(op, memref.Allocation)
            if is_statement and op not in self._claimed and self._signature(op) == wanted:
                # A move needs no twin, so it does not make the old code run ahead to find one.
                is_alike = may_be_a_move(op, self.effects) == is_move
                if is_alike or not found or self.is_fence(op):
                    found.append(op)
                if is_move and not new.results:
                    break
            if self.is_fence(op) or len(found) > _MOST_GUESSES:
                break
        return found

    def _signature(self, op: Operation) -> tuple[bool, bool, int]:
        effects = Effect.NONE
        for effect in self.effects.summary(op).bases.values():
            effects |= effect
        # A region may lose or gain a dealloc, unless that is all it does.
        is_free = effects == Effect.FREE if op.regions else Effect.FREE in effects
        return self.is_fence(op), is_free, len(op.results)

    def next_copy(self) -> memref.Copy | linalg.Structured | None:
        """The next old statement, if that is a copy that the new code does not have."""
        for op in self.ops[self._next : self._horizon]:
            if not self.effects.is_inert(op) and not isinstance(op, memref.Allocation):
                if op in self._claimed or not isinstance(op, memref.Copy | linalg.Structured):
                    return None
                return op if op.forbids_overlap or may_be_a_move(op, self.effects) else None
        return None

    # Running

    def run_up_to(self, target: Operation) -> None:
        """Runs all that comes ahead of `target`. Raises an Obstacle at a fence."""
        self._run_until(self.positions[target])

    def finish(self) -> None:
        """Runs the rest."""
        self._run_until(len(self.ops))

    def _run_until(self, position: int) -> None:
        while self._next < position:
            if self.is_fence(op := self.ops[self._next]):
                raise unknown(f"{where(op)} can be seen from outside, and is gone or out of order")
            self.run_next(is_matched=False)

    def run_next(self, *, is_matched: bool) -> None:
        """Runs one op. Unless the new code is doing the same, the sides may then differ."""
        state, op = self.state, self.ops[self._next]
        self._ahead[op] = state.tops[OLD], len(state.old_frees)
        if isinstance(op, memref.Allocation):
            state.allocate(OLD, state.name(op.result))
        elif not self.effects.is_inert(op):
            self._run_statement(op, is_matched)
        self._after[op] = state.tops[OLD]
        self._next += 1
        if self._next >= self._horizon and self.effects.summary(op).may_stop:
            self._look_ahead()

    def _run_statement(self, op: Operation, is_matched: bool) -> None:
        state, summary = self.state, self.effects.summary(op)
        sites = [site for site in self.sites(op) if not self.is_scratch(site)]
        writes = [site for site in sites if Effect.WRITE in site.effect]
        for site in () if is_matched else sites:
            check_is_unambiguous(site)
        if op.is_transparent and op.results and self.comparison.is_tracked(self.base(sites[0])):
            state.note_load(OLD, sites[0])
        if writes and (moves := self.moves(op, self.sites(op))) is not None:
            state.move(OLD, moves)
        elif not is_matched and self._is_one_point(op, sites):
            self._run_one_point(op, sites)
        else:
            for site in writes:
                if site.region and not site.place.defines(self.base(site)):
                    state.write(OLD, self.base(site), site.region)
            anywhere = [
                self.base(s) for s in writes if not s.region or s.place.defines(self.base(s))
            ]
            if anywhere or Effect.WRITE in summary.ambient:
                state.obscure(dict.fromkeys(anywhere), Effect.WRITE in summary.ambient)
        for site in () if is_matched else writes:
            state.note_difference(self.base(site), site.region or state.whole(self.base(site)))
        if any(Effect.FREE in effect for effect in (summary.ambient, *summary.bases.values())):
            state.old_frees.append(op)
        for base in dict.fromkeys(map(self.base, sites)):
            if coming := state.coming.get(base):
                done = [
                    replace(touch, frees=self._ahead[op][1]) for by, touch in coming if by is op
                ]
                state.past[base] = [*state.past.get(base, ()), *done]
                state.coming[base] = [(by, touch) for by, touch in coming if by is not op]

    def _is_one_point(self, op: Operation, sites: Sequence[Site]) -> bool:
        """Whether `op` is like an op on memrefs of rank 0: some loads, arithmetic, some stores."""
        if not (op.is_transparent and op.regions) or self.is_fence(op):
            return False
        effects = [site.effect for site in sites]
        reads = effects.count(Effect.READ)
        return (
            effects[reads:] == [Effect.WRITE] * (len(sites) - reads)
            and all(site.is_certain and not site.place.counters for site in sites)
            and not any(access.space for access in self.effects.accesses(op))
            and all(
                site.access.value and self.comparison.is_tracked(self.base(site)) for site in sites
            )
        )

    def _run_one_point(self, op: Operation, sites: Sequence[Site]) -> None:
        """Runs it scalar by scalar, as the new code may."""
        bind_body(self.state.values.scope, op, [])
        for site in sites:
            if site.effect == Effect.READ:
                self.state.note_load(OLD, site)
            else:
                self.state.move(OLD, [Move(site, None, site.access.value)])

    def moves(self, op: Operation, sites: Sequence[Site]) -> list[Move] | None:
        """What a statement of either side moves, if that is all it does."""
        reads = (site for site in sites if site.effect == Effect.READ)
        if not all(self.comparison.is_tracked(self.base(site)) for site in reads):
            return None
        return moves_of(self.state.values.scope, op, sites, self.effects, self.sharing)

    def sharing(self, first: Site, second: Site) -> tuple[bool, bool]:
        """Whether two sites may be in one allocation, and whether they have the same base."""
        bases = self.base(first), self.base(second)
        return self.state.bases.conflict_now(*bases), bases[0] is bases[1]

    # Facts

    def _look_ahead(self) -> None:
        while self._horizon < len(self.ops):
            op = self.ops[self._horizon]
            self._horizon += 1
            if isinstance(op, scf.Loop):
                self._learn_from_carried(op)
            if self.effects.is_inert(op):
                self.state.values.note_executed(op)
                self._learn_from_view(op)
            elif self.effects.summary(op).may_stop:
                return
            elif isinstance(op, memref.Allocation):
                self.state.values.scope.layout(op.result)
            else:
                self._learn_from(op)

    def _learn_from_view(self, op: Operation) -> None:
        """A subview that has elements lies inside its source."""
        scope = self.state.values.scope
        if not isinstance(op, views.Subview) or len(op.operands) == 1:
            return
        if all(isinstance(size, int) and size > 0 for size in op.sizes):
            for margin in op.margins(scope.layout(op.source), scope.term):
                scope.assume(margin)

    def _learn_from(self, op: Operation) -> None:
        state, scope = self.state, self.state.values.scope
        accesses = self.effects.accesses(op)
        if op.is_transparent:
            assume_shapes_agree(scope, accesses)
        if op.forbids_overlap and all(access.index_map for access in accesses):
            state.one_to_one.append(scope.layout(accesses[-1].buffer))
        for site in self.sites(op):
            if not site.is_certain or site.place.defines(self.base(site)):
                continue
            assert site.region
            happens = all(scope.holds(size - 1) for size in site.region.sizes)
            if happens:
                self._touch(op, self.base(site), Touch(None, False))
            self._touch(op, self.base(site), Touch(site.region, Effect.WRITE in site.effect))
            if happens and site.indices and not site.place.defines(site.access.buffer):
                for index, size in zip(site.indices, scope.layout(site.access.buffer).sizes):
                    for end in _ends_of(index, site.place):
                        scope.assume_below(end, size)

    def _touch(self, op: Operation, base: Value, touch: Touch) -> None:
        self.state.coming[base] = [*self.state.coming.get(base, ()), (op, touch)]

    def _learn_from_carried(self, loop: scf.Loop) -> None:
        """A value that each trip hands on as it is stays what it was at first."""
        values = self.state.values
        for handed in scf.yielded(loop.regions[0]):
            for first, carried, last, result in zip(
                loop.initial, loop.carried, handed, loop.results
            ):
                if last is carried or last is first:
                    values.identify([first, first], [carried, result])
                elif carried in self.comparison.vanished:
                    if self._reaches_initial(loop, carried):
                        self._touch(loop, self.state.name(first), Touch(None, False))
                    if self._gives_own_buffer(loop, carried, last):
                        # It is named as an allocation of its own, which overlaps nothing.
                        own = memref.Alloc.create(result=result.type).result
                        own.name = result.name
                        values.identify([own], [result])

    def _gives_own_buffer(self, loop: scf.Loop, carried: Value, last: Value) -> bool:
        """Whether the result is what the last trip allocated, and nothing else can reach that."""
        scope, result = self.state.values.scope, loop.results[carried.index - 1]
        fresh = last.op
        if not isinstance(fresh, memref.Allocation) or fresh.block is not loop.body:
            return False
        if fresh.operands or not fresh.type.is_identity:
            return False
        trips = (ranges_of(scope, loop) or [None])[0]
        return (
            trips is not None
            and scope.holds(trips.trips - 1)
            and self.state.bases.aliasing.is_private(last)
            and handed_on_as(last) == {carried, result}
            and not handed_on_as(carried)
            and not handed_on_as(result)
        )

    def _reaches_initial(self, loop: scf.Loop, carried: Value) -> bool:
        """Whether the initial buffer is read: by the first trip or, with none, by what follows."""
        scope = self.state.values.scope
        result = loop.results[carried.index - 1]

        def is_read(base: Value, ops: Sequence[Operation], inside: bool) -> bool:
            for op in ops:
                if self.effects.summary(op).may_stop:
                    break
                if base in self.effects.summary(op).bases:
                    sites = regions_of(scope.fork() if inside else scope, op, self.effects)
                    sizes = [
                        s.region.sizes
                        for s in sites
                        if s.is_certain and s.region and self.base(s) is base
                    ]
                    if any(all(isinstance(n, int) and n > 0 for n in each) for each in sizes):
                        return True
            return False

        trips = (ranges_of(scope, loop) or [None])[0]
        on_first_trip = (trips and trips.trips == 0) or is_read(carried, list(loop.body), True)
        following = self.ops[self.positions[loop] + 1 :]
        otherwise = (trips and scope.holds(trips.trips - 1)) or is_read(result, following, False)
        return bool(on_first_trip and otherwise)


def _ends_of(index: Term, place: Place) -> list[Term]:
    """The least and the greatest value that an index takes, if it is linear in the counters."""
    box = None if place.is_outer(index) else place.exact_box([index])
    if box is None:
        return [index] if place.is_outer(index) else []
    first, sizes, steps = box[0]
    if not all(isinstance(step, int) for step in steps):
        return []
    reaches = [(step, (size - 1) * step) for size, step in zip(sizes, steps)]
    return [
        plain(first + sum(reach for step, reach in reaches if step < 0)),
        plain(first + sum(reach for step, reach in reaches if step > 0)),
    ]
