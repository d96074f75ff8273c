"""The statements of a block, with the buffers that they reach and when each is live."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ....analysis.accesses.chains import base_of
from ....analysis.planning.analyses import Analyses
from ....analysis.planning.bounds import Bounds
from ....analysis.planning.peaks import TYPICAL_SIZE
from ....ir import Block, Operation, Value
from ....ir.accesses import Effect
from ....ir.dialects import memref, views
from ....ir.dialects.builtin import data_layout_of
from ..shared.nests import Loop, Nest, Sum, has_own_buffers


class RowReach(NamedTuple):
    """Trip `k` of a loop reaches the indices `step * k + low` to `step * k + high` of one axis."""

    axis: int
    step: int
    low: int
    high: int


@dataclass(eq=False)
class Statement:
    """An op of the block that reaches memory."""

    op: Operation
    nest: Nest | None
    effects: dict[Value, Effect]  # by base
    is_wild: bool  # it may reach exposed memory that it is not given

    @staticmethod
    def of(op: Operation, analyses: Analyses) -> Statement | None:
        """None for an op that reaches no element."""
        summary, nest = analyses.effects.summary(op), Nest.of(op, analyses.effects)
        if isinstance(op, memref.Dealloc) or not (summary.bases or summary.ambient):
            return None
        is_plain = nest and nest.reductions is not None and has_own_buffers(nest, analyses)
        return Statement(op, nest if is_plain else None, summary.bases, bool(summary.ambient))

    def writes(self, buffer: Value) -> bool:
        """Whether it may do more than read the buffer."""
        return self.effects[buffer] != Effect.READ

    def conflicts_with(self, other: Statement, analyses: Analyses) -> bool:
        """Whether the order of the two may matter."""
        if self.is_wild or other.is_wild:
            return True
        pairs = itertools.product(self.effects, other.effects)
        changed = ((a, b) for a, b in pairs if self.writes(a) or other.writes(b))
        return any(analyses.aliasing.may_conflict(a, b, set()) for a, b in changed)

    @cached_property
    def ways(self) -> dict[Value, tuple[Loop, dict[Value, RowReach]]]:
        """Each loop that may become the outermost, with the rows that it reaches of each buffer.

        A sum keeps its order only if its first loop stays ahead of its others.
        """
        if not self.nest:
            return {}
        barred = [loop.variable for loop in self.nest.reductions or ()][1:]
        loops = (loop for loop in self.nest.loops if loop.variable not in barred)
        return {
            loop.variable: (loop, _rows_by_buffer(self.nest, loop.variable))
            for loop in loops
            if not loop.lower.weights and not loop.lower.constant
        }


def _rows_by_buffer(nest: Nest, variable: Value) -> dict[Value, RowReach]:
    found: dict[Value, RowReach | None] = {}
    for access in nest.accesses:
        rows, base = None, base_of(access.buffer)
        for axis, index in enumerate(access.indices if base is access.buffer else ()):
            step = index.weights.get(variable, 0)
            if step > 0 and (ends := nest.ends(index.at({variable: Sum()}))):
                rows = rows or RowReach(axis, step, *ends)
        earlier = found.get(base, rows)
        if rows and earlier and rows[:2] == earlier[:2]:
            found[base] = rows._replace(
                low=min(rows.low, earlier.low), high=max(rows.high, earlier.high)
            )
        else:
            found[base] = None
    return {base: rows for base, rows in found.items() if rows}


@dataclass
class LiveBuffer:
    """An allocation of the block, and the positions of the first and the last statement on it."""

    sizes: list[int]  # at most, or else typical
    bytes: int
    first: int
    last: int
    can_shrink: bool


@dataclass
class BlockSchedule:
    """The statements of a block in order, and the bytes that are live during each."""

    statements: list[Statement]
    analyses: Analyses
    temporaries: dict[Value, LiveBuffer] = field(default_factory=dict)

    @staticmethod
    def of(block: Block, analyses: Analyses, bounds: Bounds) -> BlockSchedule:
        """Reads a block."""
        schedule = BlockSchedule([s for op in block if (s := Statement.of(op, analyses))], analyses)
        for position, statement in enumerate(schedule.statements):
            for buffer in statement.effects:
                if buffer in schedule.temporaries:
                    schedule.temporaries[buffer].last = position
                elif isinstance(buffer.op, memref.Allocation) and buffer.block is block:
                    schedule.temporaries[buffer] = _temporary(buffer.op, position, bounds)
        return schedule

    @cached_property
    def loads(self) -> list[int]:
        """The bytes that are live during each statement."""
        changes = [0] * (len(self.statements) + 1)
        for each in self.temporaries.values():
            changes[each.first] += each.bytes
            changes[each.last + 1] -= each.bytes
        return list(itertools.accumulate(changes[:-1]))


def _temporary(op: memref.Allocation, position: int, bounds: Bounds) -> LiveBuffer:
    typical = [
        size if isinstance(size, int) else TYPICAL_SIZE for size in views.ranked(op.result).shape
    ]
    sizes = bounds.sizes(op.result) or typical
    width = op.type.element.size_in_bytes(data_layout_of(op)) or 0
    users = (user for user in op.result.users if not isinstance(user, memref.Dealloc))
    is_plain = all(isinstance(user, memref.Access) and user.ancestor_in(op.block) for user in users)
    can_shrink = is_plain and op.type.is_identity and 0 not in sizes
    return LiveBuffer(sizes, math.prod(sizes) * width, position, position, can_shrink)
