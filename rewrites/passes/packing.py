"""Offsets for buffers in one arena, such that those that are live together do not overlap."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Lifetime(NamedTuple):
    """A buffer that is live from `first` to `last`, both included. Sizes are in elements."""

    first: int
    last: int
    size: int
    alignment: int


def pack(lifetimes: Sequence[Lifetime]) -> list[int]:
    """An offset for each buffer, which is a multiple of its alignment."""
    offsets: dict[int, int] = {}
    for k in sorted(range(len(lifetimes)), key=lambda k: -lifetimes[k].size):
        first, last, size, alignment = lifetimes[k]
        taken = sorted(
            (offset, offset + lifetimes[other].size)
            for other, offset in offsets.items()
            if lifetimes[other].first <= last and first <= lifetimes[other].last
        )
        offset = 0
        for start, end in taken:
            if offset + size <= start:
                break
            offset = max(offset, end + -end % alignment)
        offsets[k] = offset
    return [offsets[k] for k in range(len(lifetimes))]
