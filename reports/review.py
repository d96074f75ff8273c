"""What a reviewer wants to know of a log, in the order of need. Every format shows this."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from ..ir import Location
from ..rewrites import Log, Remark
from ..rewrites.remarks import APPLIED, GONE, Fate
from .baseline import Changes, changes_since

# The output does not build, has another interface, or shows a bug in the input.
_URGENT_CODES = frozenset(
    {"emitc-op", "emitc-type", "signature-changed", "unwritten-source", "overlap", "shape-mismatch"}
)


@dataclass(frozen=True)
class Item:
    """One op that needs a look. It is told once, however many passes tried it."""

    state: str  # LOOPS or LEFT for a copy or a view, else the outcome of its remark
    code: str  # "" if no pass refused it
    message: str
    function: str
    location: Location
    source: str
    layer: str
    bytes: int | None  # what it still moves
    position: int | None  # of the remark that says most about it


@dataclass(frozen=True)
class Review:
    """A log, and the stored one that it is compared with."""

    log: Log
    baseline: Log | None = None

    @cached_property
    def changes(self) -> Changes | None:
        """What is new and what has gone since the baseline."""
        return self.baseline and changes_since(self.baseline, self.log)

    @cached_property
    def fate_counts(self) -> Counter[tuple[str, str]]:
        """How many copies and views of the input had each outcome, by (kind, outcome)."""
        return Counter((fate.kind, fate.outcome) for fate in self.log.fates if not fate.is_new)

    @cached_property
    def urgent(self) -> list[Item]:
        """What breaks the build, changes a signature, or is probably a bug in the input."""
        return [item for item in self._items if item.code in _URGENT_CODES]

    @cached_property
    def remaining(self) -> list[Item]:
        """The copies that still move bytes, the most first, and then the other misses."""
        others = (item for item in self._items if item.code not in _URGENT_CODES)
        return sorted(others, key=lambda item: (-(item.bytes or 0), item.location))

    @cached_property
    def _items(self) -> list[Item]:
        remarks, told = self.log.remarks, set[int]()
        items = [item for fate in self.log.fates if (item := self._of_fate(fate))]
        told.update(position for fate in self.log.fates for position in fate.remarks)
        told.difference_update(k for k in list(told) if remarks[k].code in _URGENT_CODES)
        told.update(item.position for item in items if item.position is not None)
        for position, remark in enumerate(remarks):
            is_standing = remark.outcome != APPLIED and not self._is_superseded(remark)
            if position not in told and (is_standing or remark.code == "signature-changed"):
                items.append(_of_remark(remark, position))
        return sorted(items, key=lambda item: item.location)

    def _of_fate(self, fate: Fate) -> Item | None:
        """A view that no pass refused costs nothing, and is only counted."""
        remarks = self.log.remarks
        misses = [k for k in fate.remarks if remarks[k].outcome != APPLIED]
        if fate.outcome == GONE or (fate.kind == "view" and not misses):
            return None
        position = next(iter(misses[-1:] or fate.remarks[-1:]), None)
        code = remarks[misses[-1]].code if misses else ""
        message = remarks[misses[-1]].message if misses else fate.why
        place = fate.function, fate.location, fate.source, fate.layer
        return Item(fate.outcome, code, message, *place, fate.bytes, position)

    def _is_superseded(self, miss: Remark) -> bool:
        """A log from before there were fates tells only by the place."""
        if self.log.before.bytes_moved is not None:
            return miss.superseded_by is not None
        return (miss.location, miss.function) in self._elided

    @cached_property
    def _elided(self) -> set[tuple[Location, str]]:
        applied = (remark for remark in self.log.applied if remark.pass_name == "elide-copies")
        return {(remark.location, remark.function) for remark in applied}


def _of_remark(remark: Remark, position: int) -> Item:
    place = remark.function, remark.location, remark.source, remark.layer
    return Item(remark.outcome, remark.code, remark.message, *place, None, position)
