"""Decides whether one buffer, refilled on each trip, may replace a memref that a loop carries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...analysis.memory.aliasing import Aliasing
from ...analysis.memory.chains import deferred_by, views_of
from ...analysis.outcomes import Obstacle, where
from ...analysis.proofs.emitted import PROMISES
from ...ir import MemRefType, Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref, scf, views
from .forward_guards import takes_any_layout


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
    def next(self) -> Value:
        """What a trip hands on."""
        return scf.yielded(self.loop.regions[0])[0][self.position]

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
        return [
            user
            for user in self.argument.users
            if isinstance(user, memref.Dealloc) and user.block is self.loop.body
        ]

    def _check_plain(self, value: Value, allowed: Sequence[Operation | None]) -> None:
        """Only elements are reached through `value`, but each op in `allowed` may take it once."""
        for user, view in self._uses(value):
            if outer := deferred_by(user, value):
                raise _in_the_way(outer, view, "may use {} later")
            is_plain = takes_any_layout(user, view) and not user.attributes.keys() & PROMISES
            is_allowed = user in allowed and view is value and user.operands.count(value) == 1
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

    def check_read_only(self, aliasing: Aliasing) -> None:
        """The state is only read and the initial buffer stays as it is, so a copy of it will do."""
        block, last = self.loop.block, self.loop
        assert block
        self._check_plain(self.result, [])
        for user, view in (*self._uses(self.argument), *self._uses(self.result)):
            top = user.ancestor_in(block)
            if top is None or any(
                operand is view and effect != Effect.READ for operand, effect in user.effects()
            ):
                raise _in_the_way(user, view, "may change or outlive {}")
            last = max(last, top, key=lambda op: op.order)
        for op, _ in aliasing.touches(
            self.initial, Effect.WRITE | Effect.FREE, (self.loop, last), set()
        ):
            raise _in_the_way(
                op, self.initial, "may change {} while the state may still be that buffer"
            )
