"""Finds, among many bounding boxes, those that meet a given one."""

from __future__ import annotations

import itertools
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

BoundingBox = tuple[tuple[float, float], ...]  # the least and the greatest value in each dimension


class BoxIndex:
    """Boxes of one rank. A set of them is held as the bits of an int."""

    def __init__(self, boxes: Sequence[BoundingBox]) -> None:
        self._count = len(boxes)
        self._dimensions = [_Intervals(intervals) for intervals in zip(*boxes)]

    def meeting(self, box: BoundingBox, limit: int | None = None) -> Iterator[int]:
        """The positions, below the limit, of the boxes that meet this one. The last comes first."""
        found = (1 << (self._count if limit is None else limit)) - 1
        for intervals, (low, high) in zip(self._dimensions, box):
            found &= intervals.meeting(low, high)
        while found:
            position = found.bit_length() - 1
            yield position
            found ^= 1 << position


class _Intervals:
    def __init__(self, intervals: Sequence[tuple[float, float]]) -> None:
        self._lows, self._started = _sorted_with_prefixes([low for low, _ in intervals])
        self._highs, self._ended = _sorted_with_prefixes([high for _, high in intervals])

    def meeting(self, low: float, high: float) -> int:
        started = self._started[bisect_right(self._lows, high)]
        return started & ~self._ended[bisect_left(self._highs, low)]


def _sorted_with_prefixes(numbers: Sequence[float]) -> tuple[list[float], list[int]]:
    """The numbers in order, and for each count the set of the positions of that many least ones."""
    order = sorted(range(len(numbers)), key=numbers.__getitem__)
    prefixes = itertools.accumulate((1 << k for k in order), operator.or_, initial=0)
    return [numbers[k] for k in order], list(prefixes)
