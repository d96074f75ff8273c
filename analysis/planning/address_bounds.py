"""Coarse bounds on the addresses that a statement reaches, and a way to find the ones that meet.

Bounds have an interval for the addresses, and one for their remainders by each stride of the
buffer. So neither the rows nor the columns of a matrix have bounds that meet.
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
from .references import Reference, regions_of
from .scope import Scope

Ends = tuple[int, int]  # both ends belong to it
AddressBounds = tuple[Ends, ...]
Item = TypeVar("Item")


def bounds_of_layout(layout: Layout | None, base: Value) -> AddressBounds | None:
    """The bounds of some addresses in `base`; None unless they are static, and there are some."""
    if layout is None or not layout.is_static or any(size < 1 for size in layout.sizes):
        return None
    stated = base.type.layout if isinstance(base.type, MemRefType) else None
    bounds = [layout.extent()]
    for modulus in stated.strides if stated else ():
        if isinstance(modulus, int) and modulus > 1:
            low = layout.offset % modulus
            dims = zip(layout.sizes, layout.strides)
            high = low + sum((size - 1) * (stride % modulus) for size, stride in dims)
            bounds.append((low, high) if high < modulus else (0, modulus - 1))
    return tuple(bounds)


def bounds_of(
    statement: Operation, base: Value, scope: Scope, effects: Effects
) -> AddressBounds | None:
    """Bounds on all that a statement reaches through views of `base`; None if none are known."""
    try:
        references = regions_of(scope, statement, effects)
        found = [
            _bounds_of_reference(reference, base)
            for reference in references
            if base_of(reference.access.buffer) is base
        ]
    except Obstacle:
        return None
    known = [bounds for bounds in found if bounds]
    if not known or len(known) < len(found):
        return None
    return tuple(
        (min(low for low, _ in intervals), max(high for _, high in intervals))
        for intervals in zip(*known)
    )


def _bounds_of_reference(reference: Reference, base: Value) -> AddressBounds | None:
    if reference.region is None:
        return None
    check_layout_agrees(reference.domain.scope, reference.access.buffer)
    window = (
        None
        if reference.region.is_static
        else reference.domain.window_around(reference.access.buffer)
    )
    return bounds_of_layout(
        reference.domain.outer.layout(window) if window else reference.region, base
    )


def _meet(first: AddressBounds, second: AddressBounds) -> bool:
    return all(one[0] <= other[1] and other[0] <= one[1] for one, other in zip(first, second))


class BoundsIndex(Generic[Item]):
    """Items that each have bounds in one buffer."""

    def __init__(self) -> None:
        self._items: dict[int, tuple[Item, AddressBounds]] = {}
        # For each interval of the bounds, and each bit length of its width: starts and ids, sorted.
        self._starts: dict[int, dict[int, list[tuple[int, int]]]] = {}

    def add(self, item: Item, bounds: AddressBounds) -> None:
        """Adds an item that is not there."""
        self._items[id(item)] = item, bounds
        for starts, low in self._lists_for(bounds):
            insort(starts, (low, id(item)))

    def discard(self, item: Item) -> None:
        """Takes an item out, if it is there."""
        if found := self._items.pop(id(item), None):
            for starts, low in self._lists_for(found[1]):
                del starts[bisect_left(starts, (low, id(item)))]

    def _lists_for(self, bounds: AddressBounds) -> Iterator[tuple[list[tuple[int, int]], int]]:
        for axis, (low, high) in enumerate(bounds):
            by_width = self._starts.setdefault(axis, {})
            yield by_width.setdefault((high - low).bit_length(), []), low

    def meeting(self, bounds: AddressBounds) -> list[Item]:
        """The items whose bounds meet these, in no set order."""

        def runs(axis: int) -> Sequence[tuple[list[tuple[int, int]], int, int]]:
            low, high = bounds[axis]
            return [
                (starts, bisect_left(starts, (low - 2**bits,)), bisect_left(starts, (high + 1,)))
                for bits, starts in self._starts.get(axis, {}).items()
            ]

        def length(axis: int) -> int:
            return sum(end - start for _, start, end in runs(axis))

        shortest = runs(min(range(len(bounds)), key=length))
        near = (self._items[key] for each, start, end in shortest for _, key in each[start:end])
        return [item for item, other in near if _meet(bounds, other)]
