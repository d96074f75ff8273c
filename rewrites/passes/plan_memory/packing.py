"""Offsets for buffers in one arena, such that those that are live together do not overlap.

The best packing is NP-hard to find, but some order of the buffers gives it if each is placed as
low as it fits. So the search is over orders. It starts from a few that are often good, and moves
the buffers that end up too high further ahead. It stops at the peak, which no packing can beat, or
after a fixed number of steps, so that the result does not depend on the machine.
"""

from __future__ import annotations

import bisect
import math
import random
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

SEARCH_STEPS = 2_000_000  # a step looks at one neighbour of one buffer
STEPS_PER_BUFFER = 10  # what placing a buffer costs besides
TRIES_PER_BUFFER = 12  # a few buffers have few orders that are worth a try
MOST_PAIRS = 1_000_000  # if more are live together, even one try takes too long


class Lifetime(NamedTuple):
    """A buffer that is live from `first` to `last`, both included. Sizes are in elements."""

    first: int
    last: int
    size: int
    alignment: int


def pack(lifetimes: Sequence[Lifetime]) -> list[int]:
    """An offset for each buffer, which is a multiple of its alignment."""
    sized = {k: lifetime for k, lifetime in enumerate(lifetimes) if lifetime.size}
    groups = _groups(sized) if sized else []
    offsets = [0] * len(lifetimes)
    top = 0
    for group in groups:
        buffers = [lifetimes[k] for k in group]
        bottom = _round_up(top, math.lcm(*(buffer.alignment for buffer in buffers)))
        for k, offset in zip(group, _search(buffers, SEARCH_STEPS // len(groups))):
            offsets[k] = bottom + offset
            top = max(top, offsets[k] + lifetimes[k].size)
    return offsets


def _round_up(number: int, multiple: int) -> int:
    return number + -number % multiple


def _groups(buffers: dict[int, Lifetime]) -> list[list[int]]:
    """Sets of buffers that are packed apart and then stacked. Unless they crowd, there is one."""
    firsts = sorted(buffer.first for buffer in buffers.values())
    lasts = sorted(buffer.last for buffer in buffers.values())
    pairs = sum(begun - bisect.bisect_left(lasts, first) for begun, first in enumerate(firsts))
    if pairs <= MOST_PAIRS:
        return [list(buffers)]
    # The long-lived go together, since they leave the least room to share.
    by_length = sorted(buffers.items(), key=lambda item: item[1].first - item[1].last)
    middle = len(by_length) // 2
    return _groups(dict(by_length[:middle])) + _groups(dict(by_length[middle:]))


def _search(buffers: Sequence[Lifetime], steps: int) -> list[int]:
    """The offsets of the lowest packing that is found in that many steps, or in one try."""
    neighbours, loads = _neighbours_and_loads(buffers)
    peak = max(loads)
    steps_per_try = sum(STEPS_PER_BUFFER + len(others) for others in neighbours)
    tries = max(1, min(steps // steps_per_try, TRIES_PER_BUFFER * len(buffers)))

    orders = deque(_first_orders(buffers, loads))
    rng = random.Random(0)
    best: list[int] = []
    least_height = math.inf
    for _ in range(tries):
        order = orders.popleft()
        offsets = _place(buffers, neighbours, order)
        ends = [offset + buffer.size for offset, buffer in zip(offsets, buffers)]
        if max(ends) < least_height:
            best, least_height = offsets, max(ends)
        if least_height <= peak:
            break
        # Always moving them to the very front could go round in circles.
        share = max(0, rng.uniform(-1, 1))
        ranks = {k: n * share if ends[k] > peak else n for n, k in enumerate(order)}
        orders.append(sorted(order, key=ranks.__getitem__))
    return best


def _neighbours_and_loads(buffers: Sequence[Lifetime]) -> tuple[list[list[int]], list[int]]:
    """For each buffer, those that are live with it, and the most room in use during its life."""
    # No buffer can start between two multiples of this, so the padding counts as in use.
    unit = math.gcd(*(buffer.alignment for buffer in buffers))
    sizes = [_round_up(buffer.size, unit) for buffer in buffers]
    neighbours: list[list[int]] = [[] for _ in buffers]
    loads = [0] * len(buffers)
    live: list[int] = []
    for new in sorted(range(len(buffers)), key=lambda k: buffers[k].first):
        now = buffers[new].first
        live = [k for k in live if buffers[k].last >= now]
        loads[new] = load = sizes[new] + sum(sizes[k] for k in live)
        neighbours[new] += live
        for k in live:
            neighbours[k].append(new)
            if load > loads[k]:
                loads[k] = load
        live.append(new)
    return neighbours, loads


def _first_orders(buffers: Sequence[Lifetime], loads: Sequence[int]) -> list[list[int]]:
    """The orders that the search starts from. Each is the best one on some networks."""
    lengths = [buffer.last - buffer.first + 1 for buffer in buffers]
    numbers = range(len(buffers))
    return [
        sorted(numbers, key=lambda k: -buffers[k].size),
        sorted(numbers, key=lambda k: (-loads[k], -buffers[k].size)),
        sorted(numbers, key=lambda k: -buffers[k].size * lengths[k]),
        sorted(numbers, key=lambda k: buffers[k].first),
        sorted(numbers, key=lambda k: -buffers[k].last),
        sorted(numbers, key=lambda k: -lengths[k]),
    ]


def _place(
    buffers: Sequence[Lifetime], neighbours: Sequence[list[int]], order: Sequence[int]
) -> list[int]:
    """The offsets if each buffer in turn goes as low as it fits."""
    placed: dict[int, tuple[int, int]] = {}  # a start and an end
    for k in order:
        _, _, size, alignment = buffers[k]
        offset = 0
        for start, end in sorted(filter(None, map(placed.get, neighbours[k]))):
            if offset + size <= start:
                break
            if end > offset:
                offset = _round_up(end, alignment)
        placed[k] = offset, offset + size
    return [placed[k][0] for k in range(len(buffers))]
