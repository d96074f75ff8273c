"""Bounded linear equations over the integers. Questions about static addresses come to these."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

STEPS = 4000


class SearchTooLong(Exception):
    """The search ran out of steps."""


def solutions(
    weights: Sequence[int], ranges: Sequence[tuple[int, int]], total: int
) -> Iterator[list[int]]:
    """Every x with `sum(weights[k] * x[k]) == total` and x[k] in the closed range `ranges[k]`."""
    if any(low > high for low, high in ranges):
        return
    order = sorted(range(len(weights)), key=lambda k: -abs(weights[k]))
    # For the unknowns from each level on: their least and greatest sum, and what divides each sum.
    reach = [(0, 0, 0)]
    for k in reversed(order):
        ends = [weights[k] * end for end in ranges[k]]
        low, high, common = reach[0]
        reach.insert(0, (low + min(ends), high + max(ends), math.gcd(common, weights[k])))
    found = [0] * len(weights)
    steps = 0

    def search(level: int, left: int) -> Iterator[list[int]]:
        nonlocal steps
        low, high, common = reach[level]
        if not low <= left <= high or (common and left % common):
            return
        if level == len(order):
            yield list(found)
            return
        k = order[level]
        weight = weights[k]
        first, last = ranges[k]
        if weight:  # keep to the values that leave a sum which the other unknowns can reach
            low, high, _ = reach[level + 1]
            near, far = (left - high, left - low) if weight > 0 else (left - low, left - high)
            first, last = max(first, -(-near // weight)), min(last, far // weight)
        for value in range(first, last + 1):
            steps += 1
            if steps > STEPS:
                raise SearchTooLong
            found[k] = value
            yield from search(level + 1, left - weight * value)

    yield from search(0, total)


def is_solvable(
    weights: Sequence[int], ranges: Sequence[tuple[int, int]], total: int
) -> bool | None:
    """Whether `solutions` has any; None if the search ran out of steps."""
    merged: dict[int, tuple[int, int]] = {}  # unknowns of one weight add up to a single range
    for weight, (low, high) in zip(weights, ranges):
        if low > high:
            return False
        low, high = (low, high) if weight > 0 else (-high, -low)
        before = merged.get(abs(weight), (0, 0))
        merged[abs(weight)] = (before[0] + low, before[1] + high)
    merged.pop(0, None)
    try:
        return next(solutions(list(merged), list(merged.values()), total), None) is not None
    except SearchTooLong:
        return None
