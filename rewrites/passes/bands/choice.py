"""Chooses the runs of a block: first the lowest peak, and then the least loss of speed near it."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

from ....ir import Value
from .runs import Run, RunBytes
from .statements import BlockSchedule

_BAND_SIZES = (256, 128, 64, 32, 16, 8, 4, 2, 1)
_CACHE_BYTES = 256 * 1024  # a band that is larger than this gains no speed
# The least peak needs the thinnest bands, which are slow. So this much is given back.
_SHARE_OF_THE_GAIN, _SHARE_OF_THE_PEAK = 0.1, 0.3
_LEAST_GAIN = 0.1


class PossibleRun(NamedTuple):
    """A run that could be made."""

    start: int
    end: int
    variable: Value
    footprint: RunBytes
    most_trips: int  # of the last statement's loop
    work: float
    thinness: float  # the work that bands of size one would lose


class ChosenRun(NamedTuple):
    """A run to make, with the size of its bands."""

    run: Run
    band: int
    bytes: float


def choose(schedule: BlockSchedule) -> list[ChosenRun]:
    """The runs that lower the peak, in order. They do not overlap."""
    candidates, least = _candidates(schedule)
    peak = max(schedule.loads, default=0)
    budget = least + min(_SHARE_OF_THE_GAIN * (peak - least), _SHARE_OF_THE_PEAK * least)
    if budget >= (1 - _LEAST_GAIN) * peak:
        return []
    # For each number of statements, the least loss with which they keep to the budget.
    best: list[tuple[float, tuple[tuple[PossibleRun, int], ...]]] = [(0, ())]
    for end, load in enumerate(schedule.loads):
        best.append(best[end] if load <= budget else (math.inf, ()))
        for each in candidates[end]:
            if band := _band_for(each, budget):
                loss, earlier = best[each.start]
                loss += each.work / 50 + each.thinness / band
                if loss < best[-1][0]:
                    best[-1] = loss, (*earlier, (each, band))
    return [_grown(schedule, *each) for each in best[-1][1]]


def _candidates(schedule: BlockSchedule) -> tuple[dict[int, list[PossibleRun]], float]:
    """The runs that end at each statement, and the least peak that any choice of them has."""
    found: dict[int, list[PossibleRun]] = defaultdict(list)
    least: list[float] = [0]  # for each number of statements
    for end, statement in enumerate(schedule.statements):
        least.append(max(least[end], schedule.loads[end]))
        for variable, (loop, _) in statement.ways.items():
            run, work, thinness, highest = Run(schedule, end, variable), 0.0, 0.0, 0
            for start, footprint in run.grow():
                member = run.members[-1]
                nest = member.statement.nest
                assert nest
                work += nest.points
                # A loop along the rows of a buffer is the one that compilers turn into vectors.
                stored = next(access for access in nest.accesses if access.is_store)
                is_along_rows = member.loop.variable in nest.loops_in(*stored.indices[-1:])
                thinness += nest.points * (8 if is_along_rows else 1) / float(member.rate)
                needed, highest = footprint.at(footprint.unit), max(highest, schedule.loads[start])
                if needed < highest and footprint.unit < loop.most:
                    found[end].append(
                        PossibleRun(start, end, variable, footprint, loop.most, work, thinness)
                    )
                    least[-1] = min(least[-1], max(least[start], needed))
    return found, least[-1]


def _band_for(candidate: PossibleRun, budget: float) -> int | None:
    footprint = candidate.footprint
    for band in (size * footprint.unit for size in _BAND_SIZES):
        is_cached = footprint.per_band * band <= _CACHE_BYTES or band <= 8
        if (
            footprint.at(band) <= budget
            and band < candidate.most_trips
            and (is_cached or band == footprint.unit)
        ):
            return band
    return None


def _grown(schedule: BlockSchedule, candidate: PossibleRun, band: int) -> ChosenRun:
    run = Run(schedule, candidate.end, candidate.variable)
    next(start for start, _ in run.grow() if start == candidate.start)
    return ChosenRun(run, band, candidate.footprint.at(band))
