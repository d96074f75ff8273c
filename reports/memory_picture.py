"""Lays out memory over time: a box for each buffer, as wide as its life and as high as its size.

The passes renumber the steps of a function, so time is drawn by rank: a column for each step at
which a buffer is first or last used. Before and after share their scale of bytes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from ..rewrites import Log
from ..rewrites.passes.plan_memory.packing import Lifetime, pack
from ..rewrites.remarks import APPLIED, Box

MOST_FUNCTIONS = 3


@dataclass(frozen=True)
class Placed:
    """A buffer, in columns and bytes."""

    box: Box
    kind: str  # "planned", "rewritten", "missed" or "plain"
    column: int
    columns: int
    offset: int


@dataclass(frozen=True)
class Side:
    """The buffers of one function, before or after the passes, in the order of their first use."""

    buffers: list[Placed]
    columns: int
    in_use: int  # the most bytes that are in use at once
    peak_column: int
    arena: int  # how far the real offsets reach; 0 if there are none

    @property
    def height(self) -> int:
        """The end of the highest buffer."""
        return max((each.offset + each.box.bytes for each in self.buffers), default=0)

    @property
    def peak(self) -> int:
        """An arena counts whole, with its gaps."""
        return max(self.in_use, self.arena)

    def is_at_peak(self, buffer: Placed) -> bool:
        """Whether it is in use where the most is."""
        return 0 <= self.peak_column - buffer.column < buffer.columns

    @property
    def at_peak(self) -> list[Box]:
        """The buffers that make up the peak, the largest first."""
        boxes = (each.box for each in self.buffers if self.is_at_peak(each))
        return sorted(boxes, key=lambda box: -box.bytes)

    @property
    def is_illustrative(self) -> bool:
        """Whether some buffer has no offset in the program, and was given one to be drawn."""
        return any(each.box.offset is None for each in self.buffers)


@dataclass(frozen=True)
class MemoryChart:
    """One function's memory."""

    function: str
    before: Side
    after: Side

    @property
    def height(self) -> int:
        """The bytes that either side has room for."""
        return max(self.before.height, self.after.height)

    @property
    def needs_close_up(self) -> bool:
        """Whether what is left is too small to be made out at the common scale."""
        return 0 < self.after.height < self.height / 10


def charts(log: Log) -> tuple[list[MemoryChart], int]:
    """The charts of the functions with the highest peaks, and how many functions are left out."""
    functions: dict[str, tuple[list[Box], list[Box]]] = {}
    for side, boxes in enumerate((log.memory_before, log.memory_after)):
        for box in boxes:
            if box.bytes:
                functions.setdefault(box.function, ([], []))[side].append(box)
    peaks = {name: max(max(_loads(boxes)) for boxes in sides) for name, sides in functions.items()}
    names = sorted(functions, key=lambda name: -peaks[name])[:MOST_FUNCTIONS]
    drawn = [MemoryChart(name, *(_side(log, boxes) for boxes in functions[name])) for name in names]
    return drawn, len(functions) - len(drawn)


def _columns(boxes: Sequence[Box]) -> dict[int, int]:
    steps = sorted({step for box in boxes for step in (box.first, box.last)})
    return {step: column for column, step in enumerate(steps)}


def _loads(boxes: Sequence[Box]) -> list[int]:
    """The bytes in use at each column, and then 0."""
    columns = _columns(boxes)
    changes = [0] * (len(columns) + 1)
    for box in boxes:
        changes[columns[box.first]] += box.bytes
        changes[columns[box.last] + 1] -= box.bytes
    return list(accumulate(changes))


def _side(log: Log, boxes: Sequence[Box]) -> Side:
    columns, loads = _columns(boxes), _loads(boxes)
    planned = [(box, box.offset) for box in boxes if box.offset is not None]
    arena = max((offset + box.bytes for box, offset in planned), default=0)
    loose = [box for box in boxes if box.offset is None]
    offsets = pack([Lifetime(box.first, box.last, box.bytes, alignment=1) for box in loose])
    above = [(box, arena + offset) for box, offset in zip(loose, offsets)]
    buffers = []
    for box, offset in sorted(planned + above, key=lambda pair: (pair[0].first, pair[1])):
        first, last = columns[box.first], columns[box.last]
        buffers.append(Placed(box, _kind(log, box), first, last - first + 1, offset))
    return Side(buffers, len(columns), max(loads), loads.index(max(loads)), arena)


def _kind(log: Log, box: Box) -> str:
    if box.remark is None:
        return "plain"
    remark = log.remarks[box.remark]
    if remark.code == "memory-planned":
        return "planned"
    return "rewritten" if remark.outcome == APPLIED else "missed"
