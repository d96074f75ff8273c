"""The values that one buffer holds in turn, and how much memory is in use at once.

Bufferization reuses a buffer for unrelated values. A new *value* starts wherever the buffer is
covered by writes before anything reads it.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from ...ir import Block, MemRefType, Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref, scf, views
from ...ir.dialects.builtin import data_layout_of
from ...ir.layout import Layout
from ...ir.types import DataLayout
from ..analyses import Analyses
from .boxes import is_one_to_one, lies_within
from .chains import base_of, views_of
from .sites import Site, sites_of


class Use(NamedTuple):
    """Some operands of one op, all of which are the same view of a buffer."""

    op: Operation
    buffer: Value
    positions: tuple[int, ...]
    is_written: bool


def uses_of(allocation: memref.Allocation) -> list[Use]:
    """Each op that takes the buffer or a view of it, other than to view it again or to free it."""
    uses: list[Use] = []
    for view in views_of(allocation.result):
        for op in dict.fromkeys(view.users):
            is_only_a_view = isinstance(op, views.View) and not any(
                number.is_used for number in op.results[1:]
            )
            if not is_only_a_view and not isinstance(op, memref.Dealloc):
                positions = tuple(k for k, operand in enumerate(op.operands) if operand is view)
                effects = (effect for operand, effect in op.effects() if operand is view)
                uses.append(Use(op, view, positions, any(Effect.WRITE in e for e in effects)))
    return uses


class _Start(Enum):
    """Whether a new value starts at a statement."""

    NO = auto()
    AFRESH = auto()
    IN_PLACE = auto()  # the statement computes each new element from the old one in its place


@dataclass
class _Statement:
    """The uses of a buffer under one op of its block."""

    op: Operation
    uses: list[Use]
    history: History

    @cached_property
    def sites(self) -> list[Site]:
        history = self.history
        found = sites_of(history.scope, self.op, history.analyses.effects)
        return [site for site in found if base_of(site.access.buffer) is history.buffer]

    @cached_property
    def is_read(self) -> bool:
        """Whether it may read what the buffer held ahead of it."""
        history = self.history
        if history.analyses.effects.summary(self.op).bases.get(history.buffer) == Effect.WRITE:
            return False
        if not isinstance(self.op, scf.Structured) or any(u.op is self.op for u in self.uses):
            return True
        regions = [region.blocks for region in self.op.regions]
        return any(len(blocks) > 1 for blocks in regions) or any(
            history.inside(block).is_live_from(0) for blocks in regions for block in blocks
        )

    @cached_property
    def written(self) -> list[Layout]:
        """The regions that it certainly writes."""
        writes = (site for site in self.sites if site.effect == Effect.WRITE and site.is_certain)
        return [site.region for site in writes if site.region]

    @cached_property
    def halves(self) -> tuple[list[Use], list[Use]] | None:
        """For an update in place, the uses that read and the one that writes; else None."""
        if not any(use.is_written for use in self.uses):
            return None
        if len(self.sites) < 2 or len(self.written) != 1:
            return None
        *reads, write = self.sites
        for read in reads:
            is_in_step = read.place is write.place and read.region == write.region
            if read.effect != Effect.READ or not read.is_exact or not is_in_step:
                return None
        if not is_one_to_one(write.place.scope, self.written[0]):
            return None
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
    """The statements of one block that use an allocation. That is its own block, unless given."""

    def __init__(
        self,
        allocation: memref.Allocation,
        analyses: Analyses,
        block: Block | None = None,
        uses: list[Use] | None = None,
    ) -> None:
        self.allocation = allocation
        self.buffer = allocation.result
        self.analyses = analyses
        self.block = block or allocation.block
        self.scope = analyses.scope(allocation)
        self.whole = self.scope.layout(self.buffer)
        self.uses = uses_of(allocation) if uses is None else uses
        grouped: dict[Operation | None, list[Use]] = {}
        for use in self.uses:
            grouped.setdefault(use.op.ancestor_in(self.block), []).append(use)
        statements = [_Statement(op, uses, self) for op, uses in grouped.items() if op]
        self._statements = sorted(statements, key=lambda statement: statement.op.order)
        self._is_in_one_block = None not in grouped

    @classmethod
    def around(cls, op: Operation, allocation: memref.Allocation, analyses: Analyses) -> History:
        """The history in the block of `op`, if no value enters or leaves that block.

        That is how a buffer looks that was hoisted out of a loop. Otherwise, its own block's.
        """
        whole = history = cls(allocation, analyses)
        is_live_after = not whole.is_known
        while history.block is not op.block:
            holder = op.ancestor_in(history.block)
            if not isinstance(holder, scf.Structured) or isinstance(holder, scf.ParallelLoop):
                return whole
            blocks = [block for region in holder.regions for block in region.blocks]
            position = history._position_of(holder)
            if position is None or len(blocks) > len(holder.regions):
                return whole
            is_live_after = history.is_live_from(position + 1, at_the_end=is_live_after)
            if isinstance(holder, scf.Loop | scf.While):
                is_live_after = is_live_after or history._statements[position].is_read
            history = history.inside(next(block for block in blocks if op.ancestor_in(block)))
        return whole if is_live_after or history.is_live_from(0) else history

    def inside(self, block: Block) -> History:
        """The history in a block of one of these statements."""
        uses = [use for use in self.uses if use.op.ancestor_in(block)]
        return History(self.allocation, self.analyses, block, uses)

    def _position_of(self, op: Operation) -> int | None:
        return next((k for k, each in enumerate(self._statements) if each.op is op), None)

    def is_live_from(self, position: int, *, at_the_end: bool = False) -> bool:
        """Whether what the buffer holds ahead of that statement may be read.

        `at_the_end` says the same of what it holds at the end of the block.
        """
        written: list[Layout] = []
        for statement in self._statements[position:]:
            if statement.is_read:
                reads = [site.region for site in statement.sites if site.effect != Effect.WRITE]
                if not written or not reads:
                    return True
                if not all(read and lies_within(self.scope, read, written) for read in reads):
                    return True
            written += statement.written
            if statement.written and self._covers(written):
                return False
        return at_the_end

    @cached_property
    def is_known(self) -> bool:
        """Whether these statements are all that can reach the buffer."""
        aliasing = self.analyses.aliasing
        bases = (base_of(access.buffer) for _, access in aliasing.uses(self.buffer))
        is_direct = all(base is self.buffer for base in bases)
        return self._is_in_one_block and is_direct and aliasing.is_private(self.buffer)

    def _start_at(self, position: int) -> _Start:
        first = self._statements[position]
        if first.is_read:
            return _Start.IN_PLACE if first.halves and self._covers(first.written) else _Start.NO
        writers = itertools.takewhile(lambda each: not each.is_read, self._statements[position:])
        is_covered = self._covers([region for writer in writers for region in writer.written])
        return _Start.AFRESH if is_covered else _Start.NO

    def _covers(self, regions: list[Layout]) -> bool:
        if self.whole.is_static and all(region.is_static for region in regions):
            count = sum(math.prod(region.sizes) for region in regions)
            if count < math.prod(self.whole.sizes):
                return False  # much quicker than cutting
        return lies_within(self.scope, self.whole, regions)

    def values(self) -> list[list[Use]]:
        """The uses, cut wherever what the buffer holds is not read again."""
        if not self.is_known:
            return [self.uses]
        values: list[list[Use]] = []
        for position, statement in enumerate(self._statements):
            if not values or (not statement.is_read and self._start_at(position) == _Start.AFRESH):
                values.append([])
            values[-1] += statement.uses
        return values

    def values_at(self, op: Operation) -> Iterator[list[Use]]:
        """Sets of uses that could move to another buffer together with those of `op`.

        The one that `op` writes counts, or else the one that it reads. The largest set comes first:
        all the values up to the last, then a chain of updates in place, then its last link alone.
        """
        position = self._position_of(op)
        if position is None or not self.is_known:
            yield self.uses
            return
        later = self._uses_after(position)
        earlier = list(self._statements[position].uses)
        shortest: list[Use] | None = None
        for start in range(position, -1, -1):
            statement, kind = self._statements[start], self._start_at(start)
            if start < position:
                if kind == _Start.IN_PLACE and statement.halves and shortest is None:
                    shortest = [*statement.halves[1], *earlier]
                earlier = [*statement.uses, *earlier]
            if kind == _Start.AFRESH:
                break
        value = [*earlier, *later]
        is_last = set(value) >= set(self._statements[-1].uses)
        # Another value that is copied out is better off in a home of its own.
        is_copied = any(
            isinstance(use.op, memref.Copy) and not use.is_written
            for use in set(self.uses).difference(value)
        )
        if is_last and not is_copied and len(value) < len(self.uses):
            yield self.uses
        yield value
        if shortest:
            yield [*shortest, *later]

    def _uses_after(self, position: int) -> list[Use]:
        """The later uses, up to the start of the next value."""
        uses: list[Use] = []
        for later in range(position + 1, len(self._statements)):
            statement, kind = self._statements[later], self._start_at(later)
            if kind == _Start.IN_PLACE and statement.halves:
                return [*uses, *statement.halves[0]]
            if kind == _Start.AFRESH:
                return uses
            uses += statement.uses
        return uses

    def is_unwritten_at(self, op: Operation) -> bool:
        """Whether it is certain that nothing has written the buffer when `op` runs."""
        top = op.ancestor_in(self.allocation.block)
        if top is None or not self.is_known:
            return False
        ahead = (s for s in self._statements if s.op.order <= top.order)
        return not any(use.is_written for statement in ahead for use in statement.uses)

    def writer_ahead_of(self, op: Operation) -> Operation | None:
        """The last statement ahead of `op` that may write the buffer; None if that is not known."""
        top = op.ancestor_in(self.allocation.block)
        if top is None or not self.is_known:
            return None
        writers = [s.op for s in self._statements if any(use.is_written for use in s.uses)]
        if top is not op and top in writers:
            return None  # a loop around `op` may write it too
        return next((writer for writer in reversed(writers) if writer.order < top.order), None)


Span = tuple[int, int]  # the orders of a first and a last op


TYPICAL_SIZE = 256  # what a dynamic size is taken to be, where costs are weighed


class Peak(NamedTuple):
    """The most bytes that are live during one op: without dynamic buffers, and with them."""

    static: int
    typical: int


def live_spans(block: Block, analyses: Analyses) -> dict[Value, Span]:
    """For each allocation, the first and the last op of the block that accesses it."""
    spans: dict[Value, Span] = {}
    for op in block:
        for base, effect in analyses.effects.summary(op).bases.items():
            if effect is not Effect.FREE:
                spans[base] = spans.get(base, (op.order,))[0], op.order
    return {base: span for base, span in spans.items() if isinstance(base.op, memref.Allocation)}


def typical_bytes(buffer: Value) -> int:
    """The size of a buffer, if each dynamic dimension has `TYPICAL_SIZE` elements."""
    assert buffer.op
    return _typical_bytes(views.ranked(buffer), data_layout_of(buffer.op))


def _typical_bytes(type_: MemRefType, data_layout: DataLayout) -> int:
    count = math.prod(size if isinstance(size, int) else TYPICAL_SIZE for size in type_.shape)
    return count * (type_.element.size_in_bytes(data_layout) or 0)


def peak_of(spans: dict[Value, Span]) -> Peak:
    """The peak of buffers that are live during these spans."""
    if not spans or not (first := next(iter(spans)).op):
        return Peak(0, 0)
    data_layout = data_layout_of(first)
    typical = {base: _typical_bytes(views.ranked(base), data_layout) for base in spans}
    static = {base: size for base, size in typical.items() if views.ranked(base).has_static_shape}

    def highest(sizes: dict[Value, int]) -> int:
        changes = [(spans[base][0], 0, size) for base, size in sizes.items()]
        changes += [(spans[base][1], 1, -size) for base, size in sizes.items()]
        return max(itertools.accumulate(change for _, _, change in sorted(changes)), default=0)

    return Peak(highest(static), highest(typical))
