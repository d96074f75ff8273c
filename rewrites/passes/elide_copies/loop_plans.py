"""Plans the loop nests of a copy: few boxes, no needless division, unit strides innermost."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....analysis.planning import polynomials as poly
from ....analysis.planning.polynomials import Polynomial, as_int
from ....ir.layout import Layout
from ..shared.locate import Radix

MOST_BOXES = 8
_MOST_READINGS = 16
TILE = 8
_TILED_FROM = 32  # trips, in each of the two loops


@dataclass(frozen=True)
class CopyLoop:
    """Each trip adds `step` to the copy's index in dimension `dim`."""

    dim: int
    step: Polynomial
    trips: Polynomial

    def stride(self, view: Layout) -> Polynomial:
        """How far each trip moves the address in `view`."""
        return self.step * view.strides[self.dim]

    def factored(self, inner_trips: Polynomial) -> tuple[CopyLoop, CopyLoop]:
        """An outer and an inner loop that together make the same trips."""
        outer_trips = poly.exact_quotient(self.trips, inner_trips)
        assert outer_trips is not None
        outer = CopyLoop(self.dim, self.step * inner_trips, outer_trips)
        return outer, replace(self, trips=inner_trips)


@dataclass(frozen=True)
class LoopNest:
    """Loops, outermost first, that walk a box of the copy's indices from `starts`."""

    starts: tuple[int, ...]
    loops: tuple[CopyLoop, ...]

    def replacing(self, loop: CopyLoop, *new: CopyLoop, skip: int = 0) -> LoopNest:
        """The nest with `new` in place of `loop`, starting `skip` further on in its dimension."""
        starts = list(self.starts)
        starts[loop.dim] += skip
        loops: list[CopyLoop] = []
        for old in self.loops:
            loops += new if old is loop else [old]
        return LoopNest(tuple(starts), tuple(each for each in loops if each.trips != 1))

    def cut(self, loop: CopyLoop, at: int) -> list[LoopNest]:
        """Two nests: one with the first `at` trips of `loop`, and one with the rest."""
        skip = at * as_int(loop.step)
        rest = self.replacing(loop, replace(loop, trips=loop.trips - at), skip=skip)
        return [self.replacing(loop, replace(loop, trips=at)), rest]


@dataclass(frozen=True)
class RowBoundary:
    """A boundary in one side's base: an address carries outward at each multiple of `length`."""

    view: Layout  # relative to the base's lowest address
    length: Polynomial


def plan(sizes: Sequence[Polynomial], sides: Sequence[tuple[Layout, Layout]]) -> list[LoopNest]:
    """`sides` holds the view and the base of the target, then those of the source."""
    rows = [
        RowBoundary(view._replace(offset=view.offset - radix.lowest), digit.weight)
        for view, base in sides
        if (radix := Radix.of(base))
        for digit in radix.digits[1:]
    ]
    whole = LoopNest(
        (0,) * len(sizes),
        tuple(CopyLoop(dim, 1, size) for dim, size in enumerate(sizes) if size != 1),
    )
    for row in rows:
        whole = _factor_dynamic(whole, row)
    target, source = (view for view, _ in sides)
    return [
        tiled
        for nest in _without_carries(whole, rows) or [whole]
        for tiled in _ordered(nest, target, source)
    ]


def _factor_dynamic(nest: LoopNest, row: RowBoundary) -> LoopNest:
    """Splits each loop that walks whole rows of a dynamic length into rows and columns."""
    for loop in nest.loops:
        if not (isinstance(loop.trips, int) and isinstance(row.length, int)):
            period = poly.exact_quotient(row.length, loop.stride(row.view))
            if not period or period == 1:
                continue
            is_positive = all(coefficient > 0 for _, coefficient in poly.terms_of(period))
            if is_positive and poly.exact_quotient(loop.trips, period) not in (None, 1):
                nest = nest.replacing(loop, *loop.factored(period))
    return nest


def _without_carries(whole: LoopNest, rows: Sequence[RowBoundary]) -> list[LoopNest] | None:
    """Splits the nest until no part carries; None if that takes too many parts."""
    done, todo = [], [whole]
    while todo:
        nest = todo.pop(0)
        parts = next(
            (parts for row in rows if (parts := _split_at_carry(nest, row)) != [nest]), [nest]
        )
        if parts == [nest]:
            done.append(nest)
        elif not parts or len(done) + len(todo) + len(parts) > MOST_BOXES:
            return None
        else:
            todo[:0] = parts
    return done


def _split_at_carry(nest: LoopNest, row: RowBoundary) -> list[LoopNest]:
    """Parts of the nest that carry less over this row; none if no split helps.

    The nest stays whole if it never carries, or if only a run can tell.
    """
    length = row.length
    _, start = poly.divide_terms(row.view.address(nest.starts), length)
    if not (isinstance(length, int) and isinstance(start, int)):
        return [nest]
    moving: list[tuple[CopyLoop, int]] = []  # each with how far a trip moves along the row
    for loop in nest.loops:
        _, residue = poly.divide_terms(loop.stride(row.view), length)
        if residue == 0:
            continue
        if not (isinstance(residue, int) and isinstance(loop.trips, int)):
            return [nest]
        moving.append((loop, residue))

    def span(pairs: Sequence[tuple[CopyLoop, int]]) -> tuple[int, int]:
        reaches = [residue * (as_int(loop.trips) - 1) for loop, residue in pairs]
        return start + sum(r for r in reaches if r < 0), start + sum(r for r in reaches if r > 0)

    def nearest_to_zero(loop: CopyLoop, residue: int) -> int:
        half = (length - 1) // 2
        residue = (residue + half) % length - half
        stride = loop.stride(row.view)
        goes_backward = isinstance(stride, int) and stride < 0
        return -residue if 2 * residue == length and goes_backward else residue

    # A step along the row is also a step back along the next one. Either reading may stay in a row.
    both_ways = ([(loop, r % length), (loop, r % length - length)] for loop, r in moving)
    readings = itertools.islice(itertools.product(*both_ways), _MOST_READINGS)
    if any(low // length == high // length for low, high in map(span, readings)):
        return [nest]
    nearest = [(loop, nearest_to_zero(loop, residue)) for loop, residue in moving]
    for loop, residue in sorted(nearest, key=lambda pair: -abs(pair[1])):
        ends = span([pair for pair in nearest if pair[0] is not loop])
        room = (length - 1 - end % length if residue > 0 else end % length for end in ends)
        carry = min(room) // abs(residue) + 1  # the trips before the first carry
        period = length // math.gcd(length, residue)  # the trips until it is back where it began
        # Cutting off a head lines a loop up with the rows, if its steps divide them and the other
        # loops fit in a step.
        can_line_up = length % residue == 0 and ends[1] - ends[0] < abs(residue)
        trips = as_int(loop.trips)
        repeats = trips >= 2 * period and (carry == period or not can_line_up)
        if carry >= trips and not repeats:
            continue
        if repeats and trips % period == 0:
            return [nest.replacing(loop, *loop.factored(period))]
        if isinstance(loop.step, int):
            return nest.cut(loop, trips - trips % period if repeats else carry)
    shortest = min((loop for loop, _ in nearest), key=lambda loop: as_int(loop.trips))
    return nest.cut(shortest, 1) if isinstance(shortest.step, int) else []


def _fastest(nest: LoopNest, view: Layout) -> CopyLoop | None:
    static = [
        loop for loop in nest.loops if isinstance(loop.stride(view), int) and loop.stride(view)
    ]
    return min(static, key=lambda loop: abs(as_int(loop.stride(view))), default=None)


def _can_be_tiled(loop: CopyLoop) -> bool:
    return isinstance(loop.step, int) and isinstance(loop.trips, int) and loop.trips >= _TILED_FROM


def _ordered(nest: LoopNest, target: Layout, source: Layout) -> list[LoopNest]:
    """Puts the smallest strides innermost, and tiles a transpose that is large enough."""
    writing, reading = _fastest(nest, target), _fastest(nest, source)
    pair = [reading, writing] if writing and reading and writing is not reading else []
    if pair and all(map(_can_be_tiled, pair)) and pair[1].stride(source) != 0:
        for loop in pair:
            trips = as_int(loop.trips)
            if trips % TILE:
                parts = nest.cut(loop, trips - trips % TILE)
                return [ordered for part in parts for ordered in _ordered(part, target, source)]
        others = [loop for loop in _by_stride(nest.loops, target) if loop not in pair]
        tiles, insides = zip(*(loop.factored(TILE) for loop in pair))
        return [LoopNest(nest.starts, (*others, *tiles, *insides))]
    loops = _by_stride(nest.loops, target)
    reads_in_order = reading and reading.stride(source) in (1, -1)
    writes_in_order = writing and writing.stride(target) in (1, -1)
    if reading and reads_in_order and not writes_in_order:
        loops = [*(loop for loop in loops if loop is not reading), reading]
    return [LoopNest(nest.starts, tuple(loops))]


def _by_stride(loops: Sequence[CopyLoop], view: Layout) -> list[CopyLoop]:
    """Largest stride first. Dynamic strides are taken as large, and keep their order."""
    return sorted(
        loops, key=lambda loop: -abs(s) if isinstance(s := loop.stride(view), int) else -math.inf
    )
