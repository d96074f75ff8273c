"""Works out which elements of a copy each loop nest moves, and shows that each is moved once."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...ir.layout import Layout
from ..arithmetic import polynomials as poly
from ..arithmetic.diophantine import SearchTooLong, is_solvable, solutions
from ..arithmetic.polynomials import Term, plain
from ..memory.scope import Scope
from ..outcomes import refuted, unknown

_MOST_GUESSES = 300


@dataclass(frozen=True)
class Counter:
    """A loop, as a symbol that counts from 0 to `trips`."""

    symbol: Term
    trips: Term


@dataclass(frozen=True)
class Walk:
    """The indices that some loops take in one dimension of the copy, each once."""

    index: Term  # counted from `start`
    steps: tuple[tuple[Term, Term], ...]  # (step, trips), from the smallest step up
    start: Term = 0

    @property
    def span(self) -> Term:
        """From the first index to one past the last."""
        return plain(1 + sum(step * (trips - 1) for step, trips in self.steps))

    @property
    def end(self) -> Term:
        """One past the last index."""
        return plain(self.start + self.span)

    @property
    def count(self) -> Term:
        """How many indices are taken."""
        return plain(math.prod(trips for _, trips in self.steps))


Box = Sequence[Walk]


def infer_box(
    scope: Scope,
    counters: Sequence[Counter],
    sides: Sequence[tuple[Layout, Term]],
    earlier: Sequence[Box] | None = None,
) -> Box | None:
    """The box of the copy's indices that the counters walk, going by the addresses in `sides`.

    Given the `earlier` boxes, it may start where one of them ends, even if that is no constant.
    The caller checks the addresses again, so only the box's shape is relied on.
    """
    if earlier is not None:
        return _infer_from(scope, counters, sides, sides, earlier)
    usable = [
        (view, address)
        for view, address in sides
        if not poly.symbols_of(address) & scope.quotients.keys()
    ]
    # Where the facts pin an index, an address need not show its counter. Then the other side
    # alone must do.
    attempts = (
        _infer_from(scope, counters, sides, chosen) for chosen in (usable, usable[:1], usable[1:])
    )
    return next((box for box in attempts if box is not None), None)


def _infer_from(
    scope: Scope,
    counters: Sequence[Counter],
    sides: Sequence[tuple[Layout, Term]],
    usable: Sequence[tuple[Layout, Term]],
    earlier: Sequence[Box] = (),
) -> Box | None:
    sizes = sides[0][0].sizes

    def placements(counter: Counter) -> Iterator[tuple[int, Term]]:
        """Each dimension that the counter may walk, with the step that it would take there."""
        slopes = [
            poly.split_on(address, poly.symbol_of(counter.symbol))[0] for _, address in usable
        ]
        for dim in (dim for dim, size in enumerate(sizes) if size != 1):
            pairs = [(slope, view.strides[dim]) for slope, (view, _) in zip(slopes, usable)]
            step = next(
                (poly.exact_quotient(slope, stride) for slope, stride in pairs if stride != 0), 1
            )
            if step and all(plain(slope - step * stride) == 0 for slope, stride in pairs):
                reach = plain(step * (counter.trips - 1))
                size = sizes[dim]
                if not (isinstance(reach, int) and isinstance(size, int) and abs(reach) >= size):
                    yield dim, step

    def is_whole(counter: Counter, dim: int) -> bool:
        return any(view.sizes[dim] == counter.trips for view, _ in sides)

    options = [
        sorted(placements(c), key=lambda option, c=c: not is_whole(c, option[0])) for c in counters
    ]
    fallback = None
    for choice in itertools.islice(itertools.product(*options), _MOST_GUESSES):
        found = [
            _walk([(c, step) for c, (d, step) in zip(counters, choice) if d == dim])
            for dim in range(len(sizes))
        ]
        walks = [walk for walk in found if walk]
        if len(walks) < len(sizes):
            continue
        indices = [walk.index for walk in walks]
        gaps = [plain(address - view.address(indices)) for view, address in usable]
        starts = _start_at_an_end(usable, gaps, earlier)
        starts = starts or _starts(usable, gaps, [walk.span for walk in walks])
        is_inside = all(
            any(scope.holds(view.sizes[k] - walk.span) for view, _ in sides)
            for k, walk in enumerate(walks)
        )
        if starts is not None and is_inside:
            return [replace(walk, start=start) for walk, start in zip(walks, starts)]
        fallback = walks if fallback is None else fallback
    return fallback


def _walk(loops: list[tuple[Counter, Term]]) -> Walk | None:
    """None unless the loops count like digits: each step passes all that smaller ones reach."""
    walk = Walk(0, ())
    while loops:
        span = walk.span
        candidates = []
        for (counter, step), sign in itertools.product(loops, (1, -1)):
            gap = plain(step * sign - span)
            # A gap is allowed only after constant trips, so that a loop that never runs cannot
            # shrink the span below zero.
            if gap == 0 or (isinstance(gap, int) and isinstance(span, int) and gap > 0):
                candidates.append((gap, counter, step, sign))
        if not candidates:
            return None
        _, counter, step, sign = min(candidates, key=lambda candidate: candidate[0])
        loops.remove((counter, step))
        digit = counter.symbol if sign > 0 else counter.trips - 1 - counter.symbol
        length = plain(step * sign)
        walk = Walk(plain(walk.index + length * digit), (*walk.steps, (length, counter.trips)))
    return walk


def _start_at_an_end(
    sides: Sequence[tuple[Layout, Term]], gaps: Sequence[Term], earlier: Sequence[Box]
) -> tuple[Term, ...] | None:
    """A corner that closes each side's gap, and is at 0 or at a box's end in each dimension."""
    if not earlier:
        return None
    ends = [dict.fromkeys([0, *(walk.end for walk in walks)]) for walks in zip(*earlier)]
    for starts in itertools.islice(itertools.product(*ends), _MOST_GUESSES):
        if all(plain(v.address(starts) - v.offset - g) == 0 for (v, _), g in zip(sides, gaps)):
            return starts
    return None


def _starts(
    sides: Sequence[tuple[Layout, Term]], gaps: Sequence[Term], lengths: Sequence[Term]
) -> tuple[int, ...] | None:
    """The constant to add to each index, so that each side's gap to its address closes."""
    if all(gap == 0 for gap in gaps):
        return (0,) * len(lengths)
    room = [plain(size - length) for size, length in zip(sides[0][0].sizes, lengths)]
    ranges = [(0, spare if isinstance(spare, int) else 0) for spare in room]
    for (view, _), gap in sorted(zip(sides, gaps), key=lambda pair: 0 in pair[0][0].strides):
        weights = [stride if high else 0 for stride, (_, high) in zip(view.strides, ranges)]
        if isinstance(gap, int) and poly.are_constant(*weights):
            with suppress(SearchTooLong):
                for starts in solutions(weights, ranges, gap):
                    if all(
                        plain(v.address(starts) - v.offset - g) == 0
                        for (v, _), g in zip(sides, gaps)
                    ):
                        return tuple(starts)
    return None


def check_partition(scope: Scope, boxes: Sequence[Box], views: Sequence[Layout]) -> str:
    """Shows that the boxes tile the shape. The two shapes are equal, or the copy is undefined."""
    shape = []
    for dim, sizes in enumerate(zip(*(view.sizes for view in views))):
        if not all(scope.holds(box[dim].start) for box in boxes):
            raise unknown(f"the loops may start ahead of dimension {dim} of the copy")
        ends = list(dict.fromkeys(box[dim].end for box in boxes))
        size = next((size for size in sizes if all(scope.holds(size - end) for end in ends)), None)
        if size is None:
            failure = refuted if poly.are_constant(*ends, *sizes) else unknown
            raise failure(f"the loops may run past the end of dimension {dim} of the copy")
        shape.append(next((exact for exact in sizes if exact in ends), size))
    for first, second in itertools.combinations(boxes, 2):
        if not any(_are_apart(scope, a, b) for a, b in zip(first, second)):
            raise unknown("two loop nests may move the same element")
    moved = plain(sum(math.prod(walk.count for walk in box) for box in boxes))
    total = plain(math.prod(shape))
    if not scope.equal(moved, total):
        failure = refuted if isinstance(moved - total, int) else unknown
        raise failure(
            f"the loops move {scope.show(moved)} elements, but the copy has {scope.show(total)}"
        )
    if total == 1:
        return "the one element is moved once"
    parts = f", in {len(boxes)} disjoint boxes" if len(boxes) > 1 else ""
    extent = " x ".join(scope.show(size, bracket=True) for size in shape)
    return f"each of the {extent} elements is moved once{parts}"


def _are_apart(scope: Scope, first: Walk, second: Walk) -> bool:
    if any(scope.holds(b.start - a.end) for a, b in ((first, second), (second, first))):
        return True
    distance = plain(second.start - first.start)
    steps = [*first.steps, *((-step, trips) for step, trips in second.steps)]
    if not isinstance(distance, int) or not all(isinstance(step, int) for step, _ in steps):
        return False
    ranges = [(0, scope.interval(trips)[1] - 1) for _, trips in steps]
    weights = [poly.as_int(step) for step, _ in steps]
    return is_solvable(weights, ranges, distance) is False
