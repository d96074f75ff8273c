"""Coarse bounds on the addresses that a statement reaches, and a way to find the ones that meet.

A *zone* has an interval for the addresses, and one for their remainders by each stride of the
buffer. So both the rows and the columns of a matrix have zones that do not meet.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from ...ir import MemRefType, Operation, Value
from ...ir.layout import Layout
from ..accesses.chains import base_of
from ..outcomes import Obstacle
from .effects import Effects
from .layout_conflicts import check_layout_agrees
from .references import Site, regions_of
from .scope import Scope

Interval = tuple[int, int]  # both ends belong to it
Zone = tuple[Interval, ...]
Item = TypeVar("Item")


def zone_of_layout(layout: Layout | None, base: Value) -> Zone | None:
    """The zone of some addresses in `base`; None unless they are static, and there are some."""
    if layout is None or not layout.is_static or any(size < 1 for size in layout.sizes):
        return None
    stated = base.type.layout if isinstance(base.type, MemRefType) else None
    zone = [layout.extent()]
    for modulus in stated.strides if stated else ():
        if isinstance(modulus, int) and modulus > 1:
            low = layout.offset % modulus
            dims = zip(layout.sizes, layout.strides)
            high = low + sum((size - 1) * (stride % modulus) for size, stride in dims)
            zone.append((low, high) if high < modulus else (0, modulus - 1))
    return tuple(zone)


def zone_of(statement: Operation, base: Value, scope: Scope, effects: Effects) -> Zone | None:
    """A zone with all that a statement reaches through views of `base`; None if none is known."""
    try:
        sites = regions_of(scope, statement, effects)
        found = [_zone_of_site(site, base) for site in sites if base_of(site.access.buffer) is base]
    except Obstacle:
        return None
    zones = [zone for zone in found if zone]
    if not zones or len(zones) < len(found):
        return None
    return tuple(
        (min(low for low, _ in intervals), max(high for _, high in intervals))
        for intervals in zip(*zones)
    )


def _zone_of_site(site: Site, base: Value) -> Zone | None:
    if site.region is None:
        return None
    check_layout_agrees(site.place.scope, site.access.buffer)
    window = None if site.region.is_static else site.place.window_around(site.access.buffer)
    return zone_of_layout(site.place.outer.layout(window) if window else site.region, base)


def _meet(first: Zone, second: Zone) -> bool:
    return all(one[0] <= other[1] and other[0] <= one[1] for one, other in zip(first, second))


class ZoneIndex(Generic[Item]):
    """Items that each have a zone of one buffer."""

    def __init__(self) -> None:
        self._items: dict[int, tuple[Item, Zone]] = {}
        # For each interval of a zone, and each bit length of its width: starts and ids, sorted.
        self._starts: dict[int, dict[int, list[tuple[int, int]]]] = {}

    def add(self, item: Item, zone: Zone) -> None:
        """Adds an item that is not there."""
        self._items[id(item)] = item, zone
        for starts, low in self._lists_for(zone):
            insort(starts, (low, id(item)))

    def discard(self, item: Item) -> None:
        """Takes an item out, if it is there."""
        if found := self._items.pop(id(item), None):
            for starts, low in self._lists_for(found[1]):
                del starts[bisect_left(starts, (low, id(item)))]

    def _lists_for(self, zone: Zone) -> Iterator[tuple[list[tuple[int, int]], int]]:
        for axis, (low, high) in enumerate(zone):
            by_width = self._starts.setdefault(axis, {})
            yield by_width.setdefault((high - low).bit_length(), []), low

    def meeting(self, zone: Zone) -> list[Item]:
        """The items whose zones meet this one, in no set order."""

        def runs(axis: int) -> Sequence[tuple[list[tuple[int, int]], int, int]]:
            low, high = zone[axis]
            return [
                (starts, bisect_left(starts, (low - 2**bits,)), bisect_left(starts, (high + 1,)))
                for bits, starts in self._starts.get(axis, {}).items()
            ]

        def length(axis: int) -> int:
            return sum(end - start for _, start, end in runs(axis))

        shortest = runs(min(range(len(zone)), key=length))
        near = (self._items[key] for each, start, end in shortest for _, key in each[start:end])
        return [item for item, other in near if _meet(zone, other)]
