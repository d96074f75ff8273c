"""The table of lifetimes: when each buffer is live, and which values it holds in turn.

Bufferization reuses a buffer for unrelated values. A new *value* starts wherever the buffer is
covered by writes before anything reads it.
"""

from __future__ import annotations

import itertools
import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from ...ir import Block, Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref, scf
from ...ir.layout import Layout
from ..accesses.chains import base_of, holder_of
from ..outcomes import Obstacle
from .analyses import Analyses
from .in_place import write_in_step
from .references import Reference, ranges_of, regions_of
from .regions import lies_within
from .scope import Scope
from .timelines import order_of
from .uses import Use, is_moved_out, keeps_alive, uses_by_base, uses_of

LiveRange = tuple[Operation, Operation]  # a first and a last op of one block
_MOST_STATEMENTS = 100  # that one question looks through, since each statement may ask it
_MOST_OVERWRITES = 4  # statements that may cover a dead write together


class _Start(Enum):
    """Whether a new value starts at a statement."""

    NO = auto()
    AFRESH = auto()
    IN_PLACE = auto()  # the statement computes each new element from the old one in its place


@dataclass
class _Statement:
    """The uses of a buffer under one op of its block."""

    op: Operation
    history: History

    @cached_property
    def uses(self) -> list[Use]:
        return self.history.analyses.effects.recall(uses_by_base, self.op).get(
            self.history.buffer, []
        )

    @cached_property
    def references(self) -> list[Reference]:
        history = self.history
        found = regions_of(history.scope, self.op, history.analyses.effects)
        return [
            reference for reference in found if base_of(reference.access.buffer) is history.buffer
        ]

    @property
    def effect(self) -> Effect:
        """All that it may do to the buffer."""
        summary = self.history.analyses.effects.summary(self.op)
        return summary.bases.get(self.history.buffer, Effect.NONE)

    @cached_property
    def is_read(self) -> bool:
        """Whether it may read what the buffer held ahead of it."""
        if self.effect in (Effect.READ, Effect.WRITE):
            return self.effect is Effect.READ
        if any(each.effect is Effect.READ for each in self.references[:1]):
            return True  # no write of its own comes first
        if not isinstance(self.op, scf.Structured) or any(u.op is self.op for u in self.uses):
            return True
        regions = [region.blocks for region in self.op.regions]
        return any(len(blocks) > 1 for blocks in regions) or any(
            self.history.inside(block).is_live_after(None) for blocks in regions for block in blocks
        )

    @cached_property
    def written(self) -> list[Layout]:
        """The regions that it certainly writes."""
        if isinstance(self.op, scf.Structured) and ranges_of(self.history.scope, self.op) is None:
            return []  # its body may never run
        writes = (
            reference
            for reference in self.references
            if reference.effect == Effect.WRITE and reference.is_certain
        )
        return [reference.region for reference in writes if reference.region]

    @cached_property
    def halves(self) -> tuple[list[Use], list[Use]] | None:
        """For an update in place, the uses that read and the one that writes; else None."""
        if not any(use.is_written for use in self.uses):
            return None
        buffer = self.history.buffer
        if len(self.references) < 2 or not write_in_step(
            self.history.scope, self.references, buffer, buffer
        ):
            return None
        *reads, write = self.references
        writer = next(u for u in self.uses if u.op is write.op and u.buffer is write.access.buffer)
        own_reads = sum(r.op is write.op and r.access.buffer is writer.buffer for r in reads)
        if own_reads != len(writer.positions) - 1:
            return None  # one operand is both read and written
        # An op that takes a buffer as input and as output has the output last.
        reader = writer._replace(positions=writer.positions[:-1], is_written=False)
        readers = [use for use in self.uses if use is not writer]
        readers += [reader] if reader.positions else []
        return readers, [writer._replace(positions=writer.positions[-1:])]


class History:
    """The statements of one block that use a base. That is its own block, unless one is given."""

    def __init__(self, buffer: Value, analyses: Analyses, block: Block | None = None) -> None:
        self.buffer = buffer
        self.analyses = analyses
        self.block = block or buffer.block
        assert self.block
        self._timeline = analyses.timeline(self.block)
        self._users = self._timeline.users(self.buffer)
        self._statements: dict[Operation, _Statement] = {}

    @cached_property
    def scope(self) -> Scope:
        """What is known where the buffer is defined."""
        holder = holder_of(self.buffer)
        assert holder
        scope = self.analyses.scope(holder)
        scope.layout(self.buffer)
        return scope

    @cached_property
    def uses(self) -> list[Use]:
        """All the uses. For a block that is not the allocation's own, those in that block."""
        is_own = self.block is self.buffer.block
        return [use for use in uses_of(self.buffer) if is_own or use.op.ancestor_in(self.block)]

    def _statement(self, op: Operation) -> _Statement:
        if op not in self._statements:
            self._statements[op] = _Statement(op, self)
        return self._statements[op]

    def _among(self, ops: Iterable[Operation]) -> Iterator[_Statement]:
        return (statement for statement in map(self._statement, ops) if statement.uses)

    def _after(self, op: Operation | None) -> Iterator[_Statement]:
        """The statements after an op of the block; with None, all of them."""
        start = bisect_right(self._users, op.order, key=order_of) if op else 0
        return self._among(self._users[k] for k in range(start, len(self._users)))

    def _before(self, op: Operation, *, only_changers: bool = False) -> Iterator[_Statement]:
        """The statements ahead of an op of the block, the nearest first."""
        ops = self._timeline.changers(self.buffer) if only_changers else self._users
        end = bisect_left(ops, op.order, key=order_of)
        return self._among(ops[k] for k in reversed(range(end)))

    def live_range(self, counts: Callable[[Use], bool] = keeps_alive) -> LiveRange | None:
        """The first and the last statement with a use that counts, if there is one."""

        def nearest(ops: Iterable[Operation]) -> Operation | None:
            return next((each.op for each in self._among(ops) if any(map(counts, each.uses))), None)

        first, last = nearest(self._users), nearest(reversed(self._users))
        return (first, last) if first and last else None

    @classmethod
    def around(cls, op: Operation, buffer: Value, analyses: Analyses) -> History:
        """The history in the block of `op`, if no value enters or leaves that block.

        That is how a buffer looks that was hoisted out of a loop. Otherwise, its own block's.
        """
        whole = history = cls(buffer, analyses)
        is_live_after = not whole.is_known
        while history.block is not op.block:
            holder = op.ancestor_in(history.block)
            if not isinstance(holder, scf.Structured) or isinstance(holder, scf.ParallelLoop):
                return whole
            blocks = [block for region in holder.regions for block in region.blocks]
            if not history._statement(holder).uses or len(blocks) > len(holder.regions):
                return whole
            is_live_after = history.is_live_after(holder, at_the_end=is_live_after)
            if isinstance(holder, scf.Loop | scf.While):
                is_live_after = is_live_after or history._statement(holder).is_read
            history = history.inside(next(block for block in blocks if op.ancestor_in(block)))
        return whole if is_live_after or history.is_live_after(None) else history

    def inside(self, block: Block) -> History:
        """The history in a block of one of these statements."""
        return History(self.buffer, self.analyses, block)

    def is_live_after(self, op: Operation | None, *, at_the_end: bool = False) -> bool:
        """Whether what the buffer holds after `op`, or else at the block's start, may be read.

        `at_the_end` says the same of what it holds at the end of the block.
        """
        written: list[Layout] = []
        for statement in self._after(op):
            if statement.is_read:
                reads = [
                    reference.region
                    for reference in statement.references
                    if reference.effect != Effect.WRITE
                ]
                if not written or not reads:
                    return True
                if not all(read and lies_within(self.scope, read, written) for read in reads):
                    return True
            written += statement.written
            if statement.written and self._covers(written):
                return False
            if len(written) > _MOST_STATEMENTS:
                return True
        return at_the_end

    @cached_property
    def is_known(self) -> bool:
        """Whether these statements are all that can reach the buffer."""
        aliasing, region = self.analyses.aliasing, self.block and self.block.region
        has_siblings = self.block is self.buffer.block and region and len(region.blocks) > 1
        uses = uses_of(self.buffer) if has_siblings else ()
        if not all(use.op.ancestor_in(self.block) for use in uses):
            return False
        bases = (base_of(access.buffer) for _, access in aliasing.uses(self.buffer))
        return aliasing.stays_put(self.buffer) or (
            aliasing.is_private(self.buffer) and all(base is self.buffer for base in bases)
        )

    def _start_at(self, first: _Statement) -> _Start:
        if first.is_read:
            return _Start.IN_PLACE if first.halves and self._covers(first.written) else _Start.NO
        near = itertools.islice(self._after(first.op), _MOST_STATEMENTS)
        later = itertools.takewhile(lambda each: not each.is_read, near)
        is_covered = self._covers(first.written) or self._covers(
            [region for writer in (first, *later) for region in writer.written]
        )
        return _Start.AFRESH if is_covered else _Start.NO

    @cached_property
    def _used_part(self) -> Layout:
        """All of the buffer, unless each use takes the same window of it."""
        layouts = (self.scope.layout(use.buffer) for use in uses_of(self.buffer))
        first, whole = next(layouts, None), self.scope.layout(self.buffer)
        return (
            first if first and first != whole and all(each == first for each in layouts) else whole
        )

    def _covers(self, regions: list[Layout]) -> bool:
        whole = self._used_part
        if whole.is_static and all(region.is_static for region in regions):
            count = sum(math.prod(region.sizes) for region in regions)
            if count < math.prod(whole.sizes):
                return False  # much quicker than cutting
        return lies_within(self.scope, whole, regions)

    def values(self) -> list[list[Use]]:
        """The uses, cut wherever what the buffer holds is not read again."""
        return self.values_in_sight() if self.is_known else [self.uses]

    @property
    def may_hold_several(self) -> bool:
        """A quick test: whether a statement that writes the buffer follows one that reads it."""
        effects = (statement.effect for statement in self._after(None))
        return any(
            Effect.WRITE in each
            for each in itertools.islice(
                itertools.dropwhile(lambda each: Effect.READ not in each, effects), 1, None
            )
        )

    def values_in_sight(self) -> list[list[Use]]:
        """The same, as if nothing but these statements reached the buffer."""
        values: list[list[Use]] = []
        for statement in self._after(None):
            if not values or (not statement.is_read and self._start_at(statement) == _Start.AFRESH):
                values.append([])
            values[-1] += statement.uses
        return values

    def values_at(self, op: Operation, fits: Callable[[Use], bool]) -> Iterator[list[Use]]:
        """Sets of uses that all fit, and could move to another buffer together with those of `op`.

        The one that `op` writes counts, or else the one that it reads. The largest set comes first:
        all the values up to the last, then a chain of updates in place, then its last link alone.
        """
        if op.block is not self.block or not self.is_known:
            if all(map(fits, uses_of(self.buffer))):
                yield self.uses
            return
        if (later := self._uses_after(op, fits)) is None:
            return
        first, earlier = self._statement(op), list[Use]()  # the nearest comes first
        statements = itertools.chain([first], self._before(op))
        shortest: list[Use] | None = None
        is_fitting = True
        for first in statements:
            kind = self._start_at(first)
            if kind == _Start.IN_PLACE and first.halves and first.op is not op and not shortest:
                shortest = [*first.halves[1], *reversed(earlier), *later]
            earlier += reversed(first.uses)
            is_fitting = all(map(fits, first.uses))
            if kind == _Start.AFRESH or not is_fitting:
                break
        if is_fitting:
            value = [*reversed(earlier), *later]
            if shortest and isinstance(first.op, memref.Copy) and all(map(fits, shortest)):
                yield shortest  # so the copy that starts the chain can go too
            if self._takes_the_others_along(value, first.op, fits):
                yield self.uses
            yield value
        if shortest and all(map(fits, shortest)):
            yield shortest

    def _takes_the_others_along(
        self, value: list[Use], start: Operation, fits: Callable[[Use], bool]
    ) -> bool:
        """Whether this is the last of several values, and the others can move with it."""
        last = next(self._among(reversed(self._users)))
        if len(self._users) > _MOST_STATEMENTS or not set(value) >= set(last.uses):
            return False
        others = (use for statement in self._before(start) for use in statement.uses)
        # Another value that is copied out is better off in the target of its own copy.
        return any(self._before(start)) and all(
            fits(use) and not is_moved_out(use) for use in others
        )

    def _uses_after(self, op: Operation, fits: Callable[[Use], bool]) -> list[Use] | None:
        """The later uses, up to the start of the next value; None unless they all fit."""
        uses: list[Use] = []
        for statement in self._after(op):
            kind = self._start_at(statement)
            if kind == _Start.AFRESH:
                break
            halves = statement.halves if kind == _Start.IN_PLACE else None
            more = halves[0] if halves else statement.uses
            if not all(map(fits, more)):
                return None
            uses += more
            if halves:
                break
        return uses

    def _writer_at_or_before(self, top: Operation) -> Operation | None:
        statements = itertools.chain([self._statement(top)], self._before(top, only_changers=True))
        return next((s.op for s in statements if any(use.is_written for use in s.uses)), None)

    def is_unwritten_at(self, op: Operation) -> bool:
        """Whether it is certain that nothing has written the buffer when `op` runs."""
        top = op.ancestor_in(self.buffer.block)
        return top is not None and self._writer_at_or_before(top) is None and self.is_known

    def writer_ahead_of(self, op: Operation) -> Operation | None:
        """The last statement ahead of `op` that may write the buffer; None if that is not known."""
        top = op.ancestor_in(self.buffer.block)
        if top is None or not self.is_known:
            return None
        if top is not op and self._writer_at_or_before(top) is top:
            return None  # a loop around `op` may write it too
        earlier = next(self._before(top, only_changers=True), None)
        return earlier and self._writer_at_or_before(earlier.op)

    def uses_after_writer(self, writer: Operation) -> Iterator[Use]:
        """The uses that have `writer` as the writer ahead of them."""
        for statement in self._after(writer) if self.is_known else ():
            yield from (use for use in statement.uses if self.writer_ahead_of(use.op) is writer)
            if any(use.is_written for use in statement.uses):
                return

    def next_user(self, op: Operation) -> Operation | None:
        """The first statement after an op of the block."""
        return next((statement.op for statement in self._after(op)), None)

    def is_read_again(self, op: Operation) -> bool:
        """Whether another op may read the buffer once `op`, at any depth, has run."""
        aliasing, summary = self.analyses.aliasing, self.analyses.effects.summary
        if not aliasing.is_private(self.buffer) or self._is_read_under_another_name(op):
            return True
        if top := op.ancestor_in(self.block):
            later = itertools.takewhile(lambda user: user.order > top.order, reversed(self._users))
            if any(
                Effect.READ in summary(user).bases.get(self.buffer, Effect.NONE) for user in later
            ):
                return True
        if top is op and self.is_known:
            return False
        readers = (
            user for user, access in aliasing.uses(self.buffer) if Effect.READ in access.effect
        )
        return any(reader.ancestor_in(op.block) is not op for reader in readers)

    def _is_read_under_another_name(self, op: Operation) -> bool:
        """A buffer that was handed on can still be reached through its allocation."""
        aliasing = self.analyses.aliasing
        for source in (origin.identity for origin in aliasing.origins(self.buffer)):
            if isinstance(source, Value) and source is not self.buffer:
                top = op.ancestor_in(source.block)
                for user, access in aliasing.uses(source):
                    reader = user.ancestor_in(source.block)
                    is_ahead = top and reader and reader.order < top.order
                    is_other = base_of(access.buffer) is not self.buffer
                    if Effect.READ in access.effect and is_other and not is_ahead:
                        return True
        return False

    def overwritten_by(self, op: Operation) -> Operation | None:
        """A statement by which all that an op of the block wrote is written again, unread."""
        later = (each for each in self._after(op) if each.effect)
        writing = itertools.takewhile(lambda each: each.effect is Effect.WRITE, later)
        writers = list(itertools.islice(writing, _MOST_OVERWRITES))
        try:
            written = [region for writer in writers for region in writer.written]
            references = self._statement(op).references if written else []
        except Obstacle:
            return None
        own = [each.region for each in references if Effect.WRITE in each.effect]
        is_covered = all(region and lies_within(self.scope, region, written) for region in own)
        return writers[-1].op if own and is_covered else None
