"""How much memory is in use at once."""

from __future__ import annotations

import itertools
import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ...ir import Block, Operation, Value
from ...ir.dialects import views
from ...ir.dialects.builtin import data_layout_of
from .analyses import Analyses
from .lifetimes import History, LiveRange
from .timelines import is_local

TYPICAL_SIZE = 256  # what a dynamic size is taken to be, where costs are weighed


class Peak(NamedTuple):
    """The most bytes that are live during one op: without dynamic buffers, and with them."""

    static: int
    typical: int


def typical_bytes(buffer: Value) -> int:
    """The size of a buffer, if each dynamic dimension has `TYPICAL_SIZE` elements."""
    assert buffer.op
    type_ = views.ranked(buffer)
    count = math.prod(size if isinstance(size, int) else TYPICAL_SIZE for size in type_.shape)
    return count * (type_.element.size_in_bytes(data_layout_of(buffer.op)) or 0)


def live_ranges(block: Block, analyses: Analyses) -> dict[Value, LiveRange]:
    """The live range of each allocation that the block accesses."""
    buffers = filter(is_local, analyses.timeline(block).bases())
    ranges = {buffer: History(buffer, analyses, block).live_range() for buffer in buffers}
    return {buffer: found for buffer, found in ranges.items() if found}


class _End(NamedTuple):
    op: Operation
    is_last: bool
    buffer: Value


def _time_of(end: _End) -> tuple[int, bool]:
    return end.op.order, end.is_last


class MemoryProfile:
    """The bytes that are live along one block. It follows the edits to the block."""

    def __init__(self, block: Block, analyses: Analyses) -> None:
        self.block = block
        self.analyses = analyses
        self._spans: dict[Value, LiveRange] = {}
        # The ends of the spans in order, and by how much each changes the live bytes.
        self._ends: list[_End] = []
        self._static: list[int] = []
        self._typical: list[int] = []
        self._put(live_ranges(block, analyses))
        analyses.timeline(block).refiled.clear()

    def peak(self, spans: Mapping[Value, LiveRange | None] | None = None) -> Peak:
        """The peak as it is, or if some buffers had these spans. With None, a buffer is gone."""
        refiled = self.analyses.timeline(self.block).refiled
        buffers = list(filter(is_local, refiled))
        self._put({b: History(b, self.analyses, self.block).live_range() for b in buffers})
        refiled.clear()
        actual = {buffer: self._spans.get(buffer) for buffer in spans or ()}
        self._put(spans or {})
        static = _highest(self._static)
        peak = Peak(static, static if self._static == self._typical else _highest(self._typical))
        self._put(actual)
        return peak

    def _put(self, spans: Mapping[Value, LiveRange | None]) -> None:
        """All the old spans go out first, since their ops may have moved."""
        for buffer in spans:
            for op, is_last in zip(self._spans.pop(buffer, ()), (False, True)):
                position = self._position_of(_End(op, is_last, buffer))
                del self._ends[position], self._static[position], self._typical[position]
        for buffer, span in spans.items():
            if span:
                self._spans[buffer], size = span, typical_bytes(buffer)
                self._insert(_End(span[0], False, buffer), size)
                self._insert(_End(span[1], True, buffer), -size)

    def _position_of(self, end: _End) -> int:
        guess = bisect_left(self._ends, _time_of(end), key=_time_of)
        try:
            return self._ends.index(end, max(guess - 8, 0))
        except ValueError:  # its op has moved
            return self._ends.index(end)

    def _insert(self, end: _End, change: int) -> None:
        position = bisect_left(self._ends, _time_of(end), key=_time_of)
        self._ends.insert(position, end)
        self._static.insert(position, change if views.ranked(end.buffer).has_static_shape else 0)
        self._typical.insert(position, change)


def _highest(changes: Iterable[int]) -> int:
    return max(itertools.accumulate(changes), default=0)
