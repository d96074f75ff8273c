"""Decides whether one buffer, refilled on each trip, may replace a memref that a loop carries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....analysis.accesses.chains import deferred_by, views_of
from ....analysis.outcomes import Obstacle, where
from ....analysis.planning.analyses import Analyses
from ....analysis.planning.lifetimes import History
from ....analysis.planning.references import ranges_of
from ....ir import MemRefType, Operation, Value
from ....ir.accesses import Effect
from ....ir.dialects import arith, memref, scf, views
from ..shared.buffers import takes_any_layout


def _in_the_way(user: Operation, value: Value, why: str) -> Obstacle:
    return Obstacle(
        "carried-buffer",
        f"{where(user)} {why.format(value)}, so one buffer cannot serve every trip",
        user,
    )


@dataclass(frozen=True)
class Carried:
    """One of the values that a loop carries. Each check raises an Obstacle if it fails."""

    loop: scf.Loop
    position: int

    def _uses(self, value: Value) -> Iterator[tuple[Operation, Value]]:
        for view in views_of(value):
            for user in view.users:
                if not isinstance(user, views.View):
                    yield user, view

    @property
    def initial(self) -> Value:
        """What the first trip is given."""
        return self.loop.initial[self.position]

    @property
    def argument(self) -> Value:
        """What a trip is given."""
        return self.loop.carried[self.position]

    @property
    def _handed(self) -> Sequence[Value]:
        return scf.yielded(self.loop.regions[0])[0]

    @property
    def next(self) -> Value:
        """What a trip hands on."""
        return self._handed[self.position]

    @property
    def result(self) -> Value:
        """What the last trip hands on."""
        return self.loop.results[self.position]

    @property
    def is_unchanged(self) -> bool:
        """Whether every trip is given the initial buffer."""
        return self.next is self.argument or self.next is self.initial

    @property
    def frees(self) -> list[Operation]:
        """The deallocs with which a trip drops the buffer of the trip before."""
        return self._releases(self.argument, self.loop.carried)

    @property
    def last_frees(self) -> list[Operation]:
        """The deallocs that drop the buffer of the last trip."""
        return self._releases(self.result, self.loop.results)

    def _releases(self, value: Value, siblings: Sequence[Value]) -> list[Operation]:
        """The deallocs of `value` in its own block, bare or under an ownership flag."""
        frees = (user for user, _ in self._uses(value) if isinstance(user, memref.Dealloc))
        return [op for op in frees if op.block is value.block or self._flag(op) in siblings]

    def _flag(self, free: Operation) -> Value | None:
        """The carried value that `free` runs under, if each trip sets it to true."""
        guard = free.parent
        if not isinstance(guard, scf.If) or free.block is not guard.body:
            return None
        flag, loop = guard.condition, self.loop
        for carried, handed, result in zip(loop.carried, self._handed, loop.results):
            if flag in (carried, result) and guard.block is flag.block:
                return flag if arith.constant_of(handed) else None
        return None

    def _spares_initial(self, free: Operation) -> bool:
        """Whether `free` runs under a flag that is false until a trip has run."""
        slots = zip(self.loop.initial, self.loop.carried, self.loop.results)
        flag = self._flag(free)
        return any(flag in values and arith.constant_of(first) == 0 for first, *values in slots)

    def _check_plain(self, value: Value, allowed: Sequence[Operation | None]) -> None:
        """Only elements are reached through `value`, but each op in `allowed` may take it once."""
        for user, view in self._uses(value):
            if outer := deferred_by(user, value):
                raise _in_the_way(outer, view, "may use {} later")
            is_plain = takes_any_layout(user, view) and not memref.promises_of(user)
            is_whole = view is value or isinstance(user, memref.Dealloc)
            is_allowed = user in allowed and is_whole and user.operands.count(view) == 1
            if not is_plain and not is_allowed:
                raise _in_the_way(user, view, "takes {} as a whole")

    def check_trips(self) -> None:
        """Each trip hands on a buffer of its own; nothing else keeps that or the one it got."""
        for value in (self.argument, self.result):
            if user := next((user for user in value.users if user.is_opaque), None):
                raise _in_the_way(user, value, "names {} in text that is not understood")
        if self.is_unchanged:
            return
        fresh, type_ = self.next.op, self.argument.type
        if not isinstance(fresh, memref.Allocation) or fresh.block is not self.loop.body:
            raise _in_the_way(self.loop, self.next, "hands on {}, which the trip does not allocate")
        if not isinstance(type_, MemRefType) or not type_.has_static_shape or not type_.is_identity:
            raise _in_the_way(
                self.loop, self.argument, "carries {}, whose shape or layout may change"
            )
        self._check_plain(self.next, [self.loop.body.last])
        self._check_plain(self.argument, self.frees)

    def check_reuse(self) -> None:
        """The initial buffer belongs to the loop alone, so it can be the one buffer."""
        first, fresh = self.initial.op, self.next.op
        if (
            not isinstance(first, memref.Allocation)
            or first.block is not self.loop.block
            or type(first) is not type(fresh)
        ):
            raise _in_the_way(self.loop, self.initial, "starts from {}, which is not its own")
        self._check_plain(self.initial, [self.loop])
        for user, view in self._uses(self.initial):
            top = user.ancestor_in(self.loop.block)
            if user is not self.loop and (top is None or top.order >= self.loop.order):
                raise _in_the_way(user, view, "still uses {}")
        if fresh and first.attributes != fresh.attributes:  # the result's alignment would change
            self._check_plain(
                self.result,
                [user for user in self.result.users if isinstance(user, memref.Dealloc)],
            )

    def check_read_only(self, analyses: Analyses) -> None:
        """Where the state may be the initial buffer, neither changes. So a copy of it will do."""
        self._check_plain(self.result, self.last_frees)
        for free in (*self.frees, *self.last_frees):
            if not self._spares_initial(free):
                raise _in_the_way(free, self.initial, "may free {}")
        for user, view in self._uses(self.result):
            if user.ancestor_in(self.loop.block) is None:
                raise _in_the_way(user, view, "uses {} in another block")
        self._check_undisturbed(self.argument, self.loop.body.first, analyses)
        scope = analyses.scope(self.loop)
        trips = ranges_of(scope, self.loop)
        if not trips or not scope.holds(trips[0].trips - 1):
            self._check_undisturbed(self.result, self.loop.next, analyses)

    def _check_undisturbed(self, value: Value, first: Operation | None, analyses: Analyses) -> None:
        """From `first` until `value` is last read, nothing writes it or the initial buffer."""
        frees = [*self.frees, *self.last_frees]
        readers = [(user, view) for user, view in self._uses(value) if user not in frees]
        for user, view in readers:
            if any(operand is view and effect != Effect.READ for operand, effect in user.effects()):
                raise _in_the_way(user, view, "may change {}")
        if not first or not (live := History(value, analyses).live_range(lambda _: True)):
            return
        span = first, live[1]
        for op, _ in analyses.aliasing.touches(
            self.initial, Effect.WRITE | Effect.FREE, span, set()
        ):
            # The target of a copy does not overlap its source.
            is_last_copy = op is span[1] and op.forbids_overlap
            if op not in frees and not is_last_copy:
                raise _in_the_way(
                    op, self.initial, "may change {} while the state may still be that buffer"
                )
