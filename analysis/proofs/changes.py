"""Narrows an edit to the code that the checker must walk.

Three things keep the walk short. A pure op that is defined everywhere may be added, moved or erased
anywhere, as only its users matter. An op that was only handed an equal scalar is unchanged,
and the equality is proved once. And the walk first covers only the *window* of ops from the first
change to the last.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ...ir import Block, Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref, scf, views
from ...ir.types import BufferType
from ..analyses import Analyses
from ..memory.chains import base_of, views_of
from ..memory.effects import Effects
from ..memory.timelines import Range, between, order_of
from .edit import Edit
from .emitted import needs_check

_LONGEST_CHAIN = 100


@dataclass(frozen=True)
class Span:
    """A run of ops of one block, as it was and as it is."""

    block: Block
    old: Sequence[Operation]
    new: Sequence[Operation]
    assumptions: frozenset[str] = frozenset()  # under which the ops that it lacks do not matter


@dataclass(frozen=True)
class Window:
    """The ops of a block between two that both programs have. None is an end of the block."""

    edit: Edit
    block: Block
    preceding: Operation | None
    following: Operation | None

    @property
    def orders(self) -> Range:
        """The orders that its ops have now."""
        return _orders_between(self.preceding, self.following)

    def _new_ops(self) -> Iterator[Operation]:
        first = self.preceding.next if self.preceding else self.block.first
        return _until(first, self.following, lambda op: op.next)

    def is_longer_than(self, count: int) -> bool:
        """Whether the new code has more ops in it."""
        return any(islice(self._new_ops(), count, None))

    def span(self) -> Span:
        """All of its ops."""
        former = self.edit.former
        first = former(self.preceding).next if self.preceding else former(self.block).first
        old = _until(first, self.following, lambda op: former(op).next)
        return Span(self.block, list(old), list(self._new_ops()))

    def new_top(self, op: Operation) -> Operation | None:
        """The op of the window that is `op`, or that holds it."""
        top, (low, high) = op.ancestor_in(self.block), self.orders
        return top if top and low <= top.order <= high else None

    def old_top(self, op: Operation) -> Operation | None:
        """The op of the window that was `op`, or that held it."""
        former, top = self.edit.former, op
        while top and former(top).block is not self.block:
            top = self.edit.former_parent(top)
        ends = (end and former(end) for end in (self.preceding, self.following))
        low, high = _orders_between(*ends)
        return top if top and low <= former(top).order <= high else None

    def through_next_uses(self, buffers: Iterable[Value], analyses: Analyses) -> Window:
        """The window with what follows, up to the next op that takes each of these buffers."""
        ends = [end for buffer in buffers if (end := self.next_user(buffer, analyses))]
        return replace(self, following=max(ends, key=order_of).next) if ends else self

    def from_last_writers(self, buffers: Iterable[Value], analyses: Analyses) -> Window:
        """The window with what precedes it, from the last op that may write each of these."""
        start = self.preceding
        for buffer in buffers:
            changers = analyses.timeline(self.block).changers(buffer)
            count = bisect_left(changers, self.orders[0], key=order_of)
            if start and count and changers[count - 1].order <= start.order:
                start = changers[count - 1].previous
        former = self.edit.former
        while start and start.placements != former(start).placements:
            start = start.previous
        return replace(self, preceding=start)

    def next_user(self, buffer: Value, analyses: Analyses) -> Operation | None:
        """The first op of the block after the window that reaches a buffer's elements."""
        if self.following is None:
            return None
        takers = analyses.timeline(self.block).takers(buffer)
        later = between(takers, (self.following.order, math.inf))
        return next((top for top in later if any(_reaches(op, buffer) for op in top.walk())), None)

    def is_last_to_reach(self, buffer: Value, analyses: Analyses) -> bool:
        """Whether no op after the window, or in another block, reaches a buffer of this block."""
        if self.block.region and len(self.block.region.blocks) > 1:
            users = (user for view in views_of(buffer) for user in view.users)
            if any(_reaches(op, buffer) and not op.ancestor_in(self.block) for op in users):
                return False
        return self.next_user(buffer, analyses) is None

    def with_rest_of_nested_block(self) -> Window | None:
        """The window with the rest of its block, if that is nested in a function."""
        holder, last = self.block.parent, self.block.last
        if self.following in (None, last) or holder is None or holder.is_isolated:
            return None
        return replace(self, following=last)


def _orders_between(preceding: Operation | None, following: Operation | None) -> Range:
    return (
        preceding.order + 1 if preceding else -math.inf,
        following.order - 1 if following else math.inf,
    )


def _reaches(op: Operation, buffer: Value) -> bool:
    is_taken = any(base_of(value) is buffer for value in op.operands)
    return is_taken and not isinstance(op, views.View | memref.Dealloc)


class Changes:
    """The changes of an edit that bear on what the program does."""

    def __init__(self, edit: Edit, effects: Effects) -> None:
        self.edit = edit
        self.effects = effects
        self.replaced: dict[Value, Value] = {}  # scalars that must be shown equal
        self.dirty: dict[Operation, None] = dict.fromkeys(edit.altered)  # ops in both programs
        for op in edit.rewired:
            self._note_rewired(op)
        self.dirty |= dict.fromkeys(op for op in edit.moved if not floats(op))
        self._add_users_of_other_memrefs()
        for op in self.dirty:
            kept = (value for value in edit.former(op).results if value.owner is op)
            self.replaced |= {v: v for v in kept if any(u not in self.dirty for u in v.users)}
        self.dirty |= {op: None for v in self.replaced if (op := v.op) and edit.is_in(op)}
        self.added = [op for op in edit.added if not floats(op)]
        self.erased = [
            op
            for op in edit.erased
            if not is_inert(edit.former(op)) or any(value in self.replaced for value in op.results)
        ]

    def _note_rewired(self, op: Operation) -> None:
        pairs = self.edit.changed_operands(op)
        is_substitution = all(
            old.op is not None
            and not old.is_used
            and old.type == new.type
            and not isinstance(old.type, BufferType)
            and self.replaced.get(old, new) is new
            for old, new in pairs
        )
        if is_substitution and len(dict(pairs)) == len(set(pairs)):
            self.replaced.update(pairs)
        else:
            self.dirty[op] = None

    def _add_users_of_other_memrefs(self) -> None:
        """A memref that may now be another one changes each op that takes it."""
        former = self.edit.former
        found = [
            op
            for op in self.dirty
            if op.operands != former(op).operands
            or op in self.edit.altered
            or (isinstance(op, memref.Allocation) and op.block is not former(op).block)
        ]
        seen = set(found)
        for op in found:
            buffers = (value for value in op.results if isinstance(value.type, BufferType))
            for user in (user for value in buffers for user in value.users):
                if user not in seen and self.edit.was_in(user):
                    seen.add(user)
                    found.append(user)
                    self.dirty[user] = None

    def places_a_fence(self) -> bool:
        """Whether an op that may stop, or reach memory that it is not given, has a new place.

        Then each op that it passes matters, whichever buffers that takes.
        """
        summaries = map(self.effects.summary, (*self.added, *self.edit.moved))
        return any(summary.may_stop or summary.ambient for summary in summaries)

    def bases_no_longer_written(self) -> list[Value]:
        """The allocations that are still there, but that a changed op wrote."""
        return self._former_bases(Effect.WRITE)

    def bases_no_longer_read(self) -> list[Value]:
        """The allocations that are still there, but that a changed op read."""
        return self._former_bases(Effect.READ)

    def _former_bases(self, effect: Effect) -> list[Value]:
        found: dict[Value, None] = {}
        for op in (*self.erased, *self.dirty):
            for access in self.edit.former(op).accesses():
                base = access.buffer
                for _ in range(_LONGEST_CHAIN):  # in dead code, a view may be made of itself
                    if not isinstance(base.op, views.View):
                        break
                    base = self.edit.former(base.op).source
                is_kept = isinstance(base.op, memref.Allocation) and self.edit.is_in(base.op)
                if is_kept and effect in access.effect:
                    found[base] = None
        return list(found)

    def by_holder(self) -> dict[Operation, Anchors]:
        """The changes, by the function or the module that holds them."""
        groups: dict[Operation, Anchors] = {}
        sides = [(self.erased, True), (self.dirty, True), (self.dirty, False), (self.added, False)]
        for ops, is_old in sides:
            for op in ops:
                path = list(self._path(op, is_old))
                holder = path[-1].parent if not is_old else self.edit.former_parent(path[-1])
                anchors = groups.setdefault(holder or op, Anchors(self, holder or op, [], []))
                (anchors.old if is_old else anchors.new).append(path[::-1])
        return groups

    def _path(self, op: Operation, is_old: bool) -> Iterator[Operation]:
        """The op, and each one around it inside its function."""
        outer: Operation | None = op
        while outer and (outer is op or not outer.is_isolated):
            yield outer
            outer = self.edit.former_parent(outer) if is_old else outer.parent


@dataclass(frozen=True)
class Anchors:
    """The changes in one function, each as its path from the outermost op down."""

    changes: Changes
    holder: Operation
    old: list[list[Operation]]
    new: list[list[Operation]]

    def _common_depth(self) -> int:
        """How many ops lie around all of the changes, in both programs."""
        first, *others = [*self.old, *self.new]
        depth = 0
        while all(
            len(path) > depth + 1 and path[depth] is first[depth] for path in (first, *others)
        ):
            if len(self._blocks_at(depth + 1)) > 1:
                break
            depth += 1
        return depth

    def _blocks_at(self, depth: int) -> set[Block | None]:
        former = self.changes.edit.former
        return {former(p[depth]).block for p in self.old} | {p[depth].block for p in self.new}

    def window(self) -> Window | None:
        """The ops from the first change to the last; None if these are in several blocks."""
        depth, former = self._common_depth(), self.changes.edit.former
        (block, *others) = self._blocks_at(depth)
        if others or block is None:
            return None
        old, new = ({path[depth] for path in paths} for paths in (self.old, self.new))

        def stays(op: Operation) -> bool:
            is_placed = op.block is block and op.placements == former(op).placements
            return is_placed and op not in old and op not in new

        def nearest(
            start: Operation, step: Callable[[Operation], Operation | None]
        ) -> Operation | None:
            op: Operation | None = start
            while op and not stays(op):
                op = step(op)
            return op

        ahead: list[Operation | None] = []
        behind: list[Operation | None] = []
        for ops, view in ((old, former), (new, lambda op: op)):
            if ordered := sorted(ops, key=lambda op, view=view: view(op).order):
                ahead.append(nearest(ordered[0], lambda op, view=view: view(op).previous))
                behind.append(nearest(ordered[-1], lambda op, view=view: view(op).next))
        start = None if None in ahead else min(filter(None, ahead), key=lambda op: op.order)
        end = None if None in behind else max(filter(None, behind), key=lambda op: op.order)
        return Window(self.changes.edit, block, start, end)

    def boundary(self) -> Sequence[Block]:
        """The blocks of the nearest region around the changes that is not run in order with its
        neighbours. That is the function's, unless a parallel or unknown op lies between."""
        path = [*self.old, *self.new][0]
        depth = self._common_depth()
        while depth and is_sequential(path[depth - 1]):
            depth -= 1
        blocks = [block for block in self._blocks_at(depth) if block]
        region = blocks[0].region
        assert region and all(block.region is region for block in blocks)
        return region.blocks

    def containers(self) -> set[Operation]:
        """The ops that changed, and those around them."""
        return {op for path in (*self.old, *self.new) for op in path}


def is_inert(op: Operation) -> bool:
    """Whether an op only computes its results."""
    return op.is_pure and not op.regions and not op.accesses()


def floats(op: Operation) -> bool:
    """Whether an op is defined, and gives the same, wherever its operands are in sight."""
    return is_inert(op) and not needs_check(op) and op.loop_position is None


def is_sequential(op: Operation) -> bool:
    """Whether an op's regions run in order with the ops around it."""
    return op.runs_in_place and not op.is_transparent and not isinstance(op, scf.ParallelLoop)


def _until(
    first: Operation | None, end: Operation | None, step: Callable[[Operation], Operation | None]
) -> Iterator[Operation]:
    while first and first is not end:
        yield first
        first = step(first)


def affected_ops(edit: Edit, seeds: Iterable[Operation], spans: Sequence[Span]) -> list[Operation]:
    """The old ops of the spans that changed, or that use a value of one that did."""
    tops = {op for span in spans for op in span.old}
    blocks = {span.block for span in spans}

    def top_of(op: Operation | None) -> Operation | None:
        while op and edit.former(op).block not in blocks:
            op = edit.former_parent(op)
        return op if op in tops else None

    found = list(dict.fromkeys(filter(None, map(top_of, seeds))))
    seen = set(found)
    # The uses are found from the spans, as a value may have many more elsewhere.
    users: dict[Value, list[Operation]] = {}
    for top in (op for span in spans for op in span.old if op not in seen):
        for value in (value for op in edit.former_walk(top) for value in edit.former(op).operands):
            users.setdefault(value, []).append(top)
    for op in found:
        for top in (top for value in edit.former(op).results for top in users.get(value, ())):
            if top not in seen:
                seen.add(top)
                found.append(top)
    return found
