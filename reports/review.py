"""What a reviewer wants to know of a log, in the order of need. Every format shows this."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from ..ir import Location
from ..rewrites import Log, Remark
from ..rewrites.remarks import APPLIED, GONE, LEFT, LOOPS, MISSED, Fate
from .baseline import BaselineChanges, changes_since, moving_more
from .summary import change_headline, figures, standing_misses

# The output does not build, has another interface, or shows a bug in the input.
_URGENT_CODES = frozenset(
    {"emitc-op", "emitc-type", "signature-changed", "unwritten-source", "overlap", "shape-mismatch"}
)

_OUTCOMES = ((GONE, "gone"), (LOOPS, "turned into loops"), (LEFT, "left"))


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
    others: tuple[int, ...] = ()  # the positions of its misses for other reasons


@dataclass(frozen=True)
class Review:
    """A log, and the stored one that it is compared with."""

    log: Log
    baseline: Log | None = None

    @cached_property
    def changes(self) -> BaselineChanges | None:
        """What is new and what has gone since the baseline."""
        return self.baseline and changes_since(self.baseline, self.log)

    @cached_property
    def rises(self) -> list[str]:
        """Such as "bytes moved rose from 1.0 KiB to 2.5 MiB", for each figure that has."""
        found = figures(self.log, self.baseline)
        risen = (each for each in found if each.since_baseline.startswith("+"))
        return [f"{f.name.lower()} rose from {f.baseline} to {f.after}" for f in risen]

    @cached_property
    def change_headline(self) -> str:
        """Any rise, and then the counts of misses and assumptions."""
        return "; ".join([*self.rises, change_headline(self.changes)]) if self.changes else ""

    @cached_property
    def growth(self) -> list[Item]:
        """The ops that move more than in the baseline, if the total has risen. The most first."""
        old, new = self.baseline and self.baseline.after.bytes_moved, self.log.after.bytes_moved
        if not self.baseline or old is None or new is None or new <= old:
            return []
        places = {fate.location for fate in moving_more(self.baseline, self.log)}
        return [item for item in self.remaining if item.bytes and item.location in places]

    @cached_property
    def unremarked(self) -> list[Item]:
        """The views that no pass refused or rewrote. They move nothing."""
        views = (fate for fate in self.log.fates if fate.kind == "view" and not self._of_fate(fate))
        return [
            Item(f.outcome, "", f.why, f.function, f.location, f.source, f.layer, None, None)
            for f in views
            if f.outcome != GONE or not f.remarks
        ]

    @cached_property
    def fate_counts(self) -> Counter[tuple[str, str]]:
        """How many copies and views of the input had each outcome, by (kind, outcome)."""
        return Counter((fate.kind, fate.outcome) for fate in self.log.fates if not fate.is_new)

    @cached_property
    def fate_phrases(self) -> list[tuple[str, str]]:
        """Such as ("Copies", "3 in the input: 1 gone, 1 turned into loops, 1 left")."""
        phrases: list[tuple[str, str]] = []
        for kind, title in (("copy", "Copies"), ("view", "Views")):
            counts = [(self.fate_counts[kind, outcome], words) for outcome, words in _OUTCOMES]
            phrase = f"{sum(count for count, _ in counts):,} in the input"
            if parts := [f"{count:,} {words}" for count, words in counts if count]:
                phrase += f": {', '.join(parts)}"
            if added := sum(fate.kind == kind and fate.is_new for fate in self.log.fates):
                phrase += f"; rewrites made {added:,} more"
            if parts or added:
                phrases.append((title, phrase))
        return phrases

    @cached_property
    def urgent(self) -> list[Item]:
        """What breaks the build, changes a signature, or is probably a bug in the input."""
        return [item for item in self._items if item.code in _URGENT_CODES]

    @cached_property
    def remaining(self) -> list[Item]:
        """What still moves bytes, the most first, and then the other misses."""
        others = (item for item in self._items if item.code not in _URGENT_CODES)
        return sorted(others, key=_rank)

    def reasons(self, item: Item) -> list[Remark]:
        """The remarks that say why an item needs a look, the main one first. There may be none."""
        if not item.code or item.position is None:
            return []
        return [self.log.remarks[position] for position in (item.position, *item.others)]

    @cached_property
    def _items(self) -> list[Item]:
        fates = (*self.log.fates, *self.log.moves)
        items = [item for fate in fates if (item := self._of_fate(fate))]
        told = {k for item in items for k in (item.position, *item.others)}
        standing = set(standing_misses(self.log))
        for position, remark in enumerate(self.log.remarks):
            if position not in told and (
                position in standing or remark.code == "signature-changed"
            ):
                items.append(_of_remark(remark, position))
        return sorted(items, key=lambda item: item.location)

    def _of_fate(self, fate: Fate) -> Item | None:
        """A view that no pass refused costs nothing, and needs no look."""
        remarks = self.log.remarks
        misses = [k for k in fate.remarks if remarks[k].outcome != APPLIED]
        if fate.outcome == GONE or (fate.kind == "view" and not misses):
            return None
        place = fate.function, fate.location, fate.source, fate.layer
        if not misses:
            position = fate.remarks[-1] if fate.remarks else None
            return Item(fate.outcome, "", fate.why, *place, fate.bytes, position)
        main = max(misses, key=lambda k: (remarks[k].code in _URGENT_CODES, k))
        miss, others = remarks[main], tuple(k for k in misses if k != main)
        return Item(fate.outcome, miss.code, miss.message, *place, fate.bytes, main, others)


def _rank(item: Item) -> tuple[int, int, Location]:
    """A move of unknown size comes after those with one, and ahead of the other misses."""
    return -(item.bytes or 0), item.state == MISSED, item.location


def _of_remark(remark: Remark, position: int) -> Item:
    place = remark.function, remark.location, remark.source, remark.layer
    return Item(remark.outcome, remark.code, remark.message, *place, None, position)
