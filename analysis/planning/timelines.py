"""For each buffer, the ops of a block that take it, in order.

With this index, a question about one buffer costs neither a walk of the block nor a look at each
use. An edit marks the ops that it changed, and they are filed again at the next question.
"""

from __future__ import annotations

import heapq
import itertools
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter

from ...ir import Block, Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref, views
from ...ir.types import BufferType
from ..accesses.chains import base_of, function_of_argument
from .address_bounds import AddressBounds, BoundsIndex, bounds_of
from .effects import Effects
from .scope import Scope

SHORT_WALK = 16  # up to this many ops are looked at one by one, which is quicker than an index

order_of = attrgetter("order")
Orders = tuple[float, float]  # the least and the greatest order


def is_local(base: Value) -> bool:
    """Whether `base` is an allocation, which no other one and no named base can overlap."""
    return isinstance(base.op, memref.Allocation)


def is_named(base: Value) -> bool:
    """Whether `base` is a global or an argument of a function."""
    return isinstance(base.op, memref.GetGlobal) or function_of_argument(base) is not None


def bases_taken_by(top: Operation) -> list[Value]:
    """The base of each memref that `top`, or an op inside it, takes other than to view it."""
    bases: dict[Value, None] = {}
    for op in top.walk():
        if not isinstance(op, views.View) or len(op.results) > 1:
            for value in op.operands:
                if isinstance(value.type, BufferType):
                    bases[base_of(value)] = None
    return list(bases)


def is_wild(top: Operation, bases: Iterable[Value], effects: Effects) -> bool:
    """Whether an op that takes these bases may do more than reach elements of them."""
    summary = effects.summary(top)
    return (
        top.is_terminator
        or summary.may_stop
        or bool(summary.ambient)
        or any(Effect.CAPTURE in effect for effect in summary.bases.values())
        or not all(is_local(base) or is_named(base) for base in bases)
        or summary.calls  # what a callee does changes as it is edited
    )


def between(ops: Sequence[Operation], orders: Orders) -> Iterator[Operation]:
    """Those of some sorted ops that lie in a range."""
    start = bisect_left(ops, orders[0], key=order_of)
    end = bisect_right(ops, orders[1], key=order_of)
    return map(ops.__getitem__, range(start, end))


class _Files:
    """A sorted list of ops for each base."""

    def __init__(self) -> None:
        self.ops: dict[Value, list[Operation]] = {}
        self.named: dict[Value, list[Operation]] = {}

    def of(self, base: Value) -> list[Operation]:
        if base not in self.ops:
            self.ops[base] = []
            if is_named(base):
                self.named[base] = self.ops[base]
        return self.ops[base]


class _UsersByBounds:
    """The users of one base, by their bounds. They are sorted in when they are first asked for."""

    def __init__(self, users: Iterable[Operation]) -> None:
        self.waiting = set(users)
        self.anywhere: set[Operation] = set()
        self.index = BoundsIndex[Operation]()

    def discard(self, op: Operation) -> None:
        self.waiting.discard(op)
        self.anywhere.discard(op)
        self.index.discard(op)


class Timeline:
    """The ops of one block, filed under the bases that they take."""

    def __init__(self, block: Block, effects: Effects, owners: dict[Operation, Timeline]) -> None:
        self.block = block
        self.effects = effects
        self.stale = dict.fromkeys(block)
        self.refiled: dict[Value, None] = {}  # the bases whose users changed, until it is cleared
        self.by_bounds: dict[Value, _UsersByBounds] = {}
        self._owners = owners
        self._users, self._changers = _Files(), _Files()
        self._wild: list[Operation] = []
        self._filed: dict[Operation, tuple[list[Value], list[list[Operation]]]] = {}

    def update(self) -> None:
        """Files the stale ops again. All go out first, since their orders may have changed."""
        stale, self.stale = self.stale, {}
        for op in stale:
            bases, lists = self._filed.pop(op, ((), ()))
            for ops in lists:
                position = bisect_left(ops, op.order, key=order_of)
                del ops[position if ops[position : position + 1] == [op] else ops.index(op)]
            for base in bases:
                self.refiled[base] = None
                if base in self.by_bounds:
                    self.by_bounds[base].discard(op)
        for op in stale:
            if op.block is self.block:
                self._file(op)

    def _file(self, op: Operation) -> None:
        bases, effects = bases_taken_by(op), self.effects.summary(op).bases
        may_do_more = is_wild(op, bases, self.effects)
        lists = [self._wild] if may_do_more else []
        for base in bases:
            lists.append(self._users.of(base))
            if may_do_more or effects.get(base) != Effect.READ:
                lists.append(self._changers.of(base))
            self.refiled[base] = None
            if base in self.by_bounds:
                self.by_bounds[base].waiting.add(op)
        for ops in lists:
            insort(ops, op, key=order_of)
        if lists:
            self._filed[op], self._owners[op] = (bases, lists), self

    def bases(self) -> Iterable[Value]:
        """Each base that an op of the block takes, or once took."""
        return self._users.ops.keys()

    def users(self, base: Value) -> Sequence[Operation]:
        """The ops that take `base` or a view of it, other than to view it again."""
        return self._users.ops.get(base, ())

    def changers(self, base: Value) -> Sequence[Operation]:
        """The users, without some that only read."""
        return self._changers.ops.get(base, ())

    def wild(self, orders: Orders) -> Iterator[Operation]:
        """The ops in a range that may stop the program, or reach memory under another name."""
        return between(self._wild, orders)

    def reaching(
        self,
        base: Value,
        orders: Orders,
        bounds: AddressBounds | None,
        may_overlap: Callable[[Value, Value], bool],
        *,
        only_changers: bool = False,
    ) -> Iterator[Operation]:
        """In order, the ops in a range that may reach some addresses of a local or a named base.

        There may be others among them, but no wild op need be. `may_overlap` is asked of `base`
        and each other named base that an op in the range takes.
        """
        files = self._changers if only_changers else self._users
        own = between(files.ops.get(base, ()), orders)
        if bounds:
            own = (op for op in self._in_bounds(base, bounds) if orders[0] <= op.order <= orders[1])
        others = [
            between(ops, orders)
            for other, ops in (files.named.items() if is_named(base) else ())
            if ops and ops[0].order <= orders[1] and orders[0] <= ops[-1].order
            if other is not base and may_overlap(base, other)
        ]
        return in_order(own, *others)

    def _in_bounds(self, base: Value, bounds: AddressBounds) -> list[Operation]:
        if base not in self.by_bounds:
            self.by_bounds[base] = _UsersByBounds(self.users(base))
        by_bounds = self.by_bounds[base]
        while by_bounds.waiting:
            op = by_bounds.waiting.pop()
            if found := bounds_of(op, base, Scope(op, self.effects.callers), self.effects):
                by_bounds.index.add(op, found)
            else:
                by_bounds.anywhere.add(op)
        return sorted([*by_bounds.anywhere, *by_bounds.index.meeting(bounds)], key=order_of)


def in_order(*runs: Iterable[Operation]) -> Iterator[Operation]:
    """Merges sorted runs of the ops of one block. Each op comes once."""
    return (op for op, _ in itertools.groupby(heapq.merge(*runs, key=order_of)))


class Timelines:
    """The timeline of each block that was asked for."""

    def __init__(self, effects: Effects) -> None:
        self.effects = effects
        self._timelines: dict[Block, Timeline] = {}
        self._owners: dict[Operation, Timeline] = {}  # where each op was last filed
        self._changed: dict[Operation, None] = {}  # since the last question
        self._indexed: set[Timeline] = set()

    def of(self, block: Block) -> Timeline:
        """The timeline of a block, up to date."""
        if self._changed:
            self._mark_stale()
        if block not in self._timelines:
            self._timelines[block] = Timeline(block, self.effects, self._owners)
        timeline = self._timelines[block]
        timeline.update()
        self._indexed.add(timeline)
        return timeline

    def forget(self, changed: Iterable[Operation]) -> None:
        """Marks these ops, and those around them, to be filed again."""
        if self._timelines:
            self._changed.update(dict.fromkeys(changed))

    def _mark_stale(self) -> None:
        changed, self._changed = self._changed, {}
        seen: set[Operation] = set()
        for op in changed:
            outer: Operation | None = op
            while outer and outer not in seen:
                seen.add(outer)
                if timeline := self._owners.get(outer):
                    timeline.stale[outer] = None
                if outer.block and (timeline := self._timelines.get(outer.block)):
                    timeline.stale[outer] = None
                outer = outer.parent

    def forget_by_bounds(self) -> None:
        """Drops what depends on how indices are computed."""
        while self._indexed:
            self._indexed.pop().by_bounds.clear()
