"""Proves that one buffer, refilled at the end of each trip, may replace a memref that a loop carries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...ir import MemRefType, Operation, Value
from ...ir.core import Effect
from ...ir.dialects import memref, scf, views
from ..memory.aliasing import Aliasing, deferred_by, views_of
from ..outcomes import Obstacle, Proof, refuted
from .forwarding import takes_any_layout, where


def _in_the_way(user: Operation, value: Value, why: str) -> Obstacle:
    return Obstacle(
        "carried-buffer",
        f"{where(user)} {why.format(value)}, so one buffer cannot serve every trip",
        user,
    )


@dataclass(frozen=True)
class Carried:
    loop: scf.Loop
    position: int
    added: Sequence[Operation] = ()  # by the rewrite; these are checked one by one

    def _uses(self, value: Value) -> Iterator[tuple[Operation, Value]]:
        uses = ((user, view) for view in views_of(value) for user in view.users)
        return (
            use for use in uses if not isinstance(use[0], views.View) and use[0] not in self.added
        )

    @property
    def initial(self) -> Value:
        return self.loop.initial[self.position]

    @property
    def argument(self) -> Value:
        return self.loop.carried[self.position]

    @property
    def next(self) -> Value:
        return scf.yielded(self.loop.regions[0])[0][self.position]

    @property
    def result(self) -> Value:
        return self.loop.results[self.position]

    @property
    def is_unchanged(self) -> bool:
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
        for user, view in self._uses(value):
            is_plain = takes_any_layout(user, view) and not user.attributes.keys() & {
                "alignment",
                "invariant",
            }
            if outer := deferred_by(user, value):
                raise _in_the_way(outer, view, "may use {} later")
            if not is_plain and not (
                user in allowed and view is value and user.operands.count(value) == 1
            ):
                raise _in_the_way(user, view, "takes {} as a whole")

    def check_trips(self) -> str:
        """Each trip hands on a buffer of its own, and nothing else keeps that or the one that it was given."""
        for value in (self.argument, self.result):
            for user in (user for user in value.users if user.is_opaque):
                raise _in_the_way(user, value, "names {} in text that is not understood")
        if self.is_unchanged:
            return f"every trip hands on {self.initial} itself"
        fresh, type_ = self.next.op, self.argument.type
        if not isinstance(fresh, memref.Allocation) or fresh.block is not self.loop.body:
            raise _in_the_way(self.loop, self.next, "hands on {}, which the trip does not allocate")
        if not isinstance(type_, MemRefType) or not type_.has_static_shape or not type_.is_identity:
            raise _in_the_way(
                self.loop, self.argument, "carries {}, whose shape or layout may change"
            )
        self._check_plain(self.next, [self.loop.body.last])
        self._check_plain(self.argument, self.frees)
        return f"each trip allocates {self.next} and hands it on; nothing else keeps it or {self.argument}"

    def check_reuse(self) -> str:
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
        return f"{self.initial} is not used once the loop starts, so it holds the state"

    def check_read_only(self, aliasing: Aliasing, assumed: set[str]) -> str:
        """The state is only read, and the initial buffer does not change meanwhile, so a copy of that will do."""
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
            self.initial, Effect.WRITE | Effect.FREE, block, self.loop, last, assumed
        ):
            raise _in_the_way(
                op, self.initial, "may change {} while the state may still be that buffer"
            )
        return f"the state is only read, and {self.initial} does not change while it is"


def prove_uncarried(
    carried: Carried, buffer: Value, added: Sequence[Operation], aliasing: Aliasing
) -> Proof:
    assumed: set[str] = set()
    carried = replace(carried, added=added)
    facts, loop, end = [carried.check_trips()], carried.loop, carried.loop.body.last
    wanted: list[tuple[str, tuple[Value, ...], Operation | None]] = []
    if not carried.is_unchanged:
        facts.append(
            carried.check_reuse()
            if buffer is carried.initial
            else carried.check_read_only(aliasing, assumed)
        )
        facts.append(f"{carried.next} is copied to {buffer} after the trip's last access to either")
        wanted = [("memref.copy", (carried.next, buffer), end)] + [
            ("memref.dealloc", (carried.next,), end)
        ] * bool(carried.frees)
    if buffer is not carried.initial:
        wanted = [
            ("memref.alloc", (), loop),
            ("memref.copy", (carried.initial, buffer), loop),
            *wanted,
        ]

    def next_old_op(op: Operation | None) -> Operation | None:
        return next_old_op(op.next) if op and op in added else op

    is_new = buffer is carried.initial or (
        buffer.op in added and buffer.type == carried.argument.type
    )
    if not is_new or [(op.name, op.operands, next_old_op(op)) for op in added] != wanted:
        raise refuted("the new ops do not hand the state from one trip to the next")
    return Proof(tuple(facts), tuple(sorted(assumed)))
