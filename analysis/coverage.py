"""Works out which elements of a copy a loop nest moves, and shows that the nests together move each one once."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..ir.layout import Layout
from . import polynomials as poly
from .diophantine import Undecided, solutions
from .polynomials import Term, plain
from .proof import refuted, unknown
from .scope import Scope

_MOST_GUESSES = 300


@dataclass(frozen=True)
class Counter:
    """A loop, as a symbol that counts from 0 to `trips`."""

    symbol: Term
    trips: Term


@dataclass(frozen=True)
class Box:
    """The nest visits each index in `starts[k] <= index < starts[k] + lengths[k]` once."""

    starts: tuple[int, ...]
    lengths: tuple[Term, ...]
    indices: tuple[Term, ...]


def infer_box(scope: Scope, counters: Sequence[Counter], sides: Sequence[tuple[Layout, Term]]) -> Box | None:
    """Finds indices of the copy that explain the addresses in `sides`, and that the counters enumerate as a box.

    The caller checks the addresses again, so only the box's shape is relied on.
    """
    sizes = sides[0][0].sizes
    usable = [(view, address) for view, address in sides if not poly.symbols_of(address) & scope.quotients.keys()]

    def placements(counter: Counter) -> Iterator[tuple[int, Term]]:
        slopes = [poly.split_on(address, poly.symbol_of(counter.symbol))[0] for _, address in usable]
        for dim in (dim for dim, size in enumerate(sizes) if size != 1):
            pairs = [(slope, view.strides[dim]) for slope, (view, _) in zip(slopes, usable)]
            step = next((poly.exact_quotient(slope, stride) for slope, stride in pairs if stride != 0), 1)
            if step and all(plain(slope - step * stride) == 0 for slope, stride in pairs):
                reach = plain(step * (counter.trips - 1))
                if not (isinstance(reach, int) and isinstance(sizes[dim], int) and abs(reach) >= sizes[dim]):
                    yield dim, step

    def is_whole(counter: Counter, dim: int) -> bool:
        return any(view.sizes[dim] == counter.trips for view, _ in sides)

    options = [sorted(placements(c), key=lambda option, c=c: not is_whole(c, option[0])) for c in counters]
    fallback = None
    for choice in itertools.islice(itertools.product(*options), _MOST_GUESSES):
        walks = [_walk([(c, step) for c, (d, step) in zip(counters, choice) if d == dim]) for dim in range(len(sizes))]
        if found := [walk for walk in walks if walk] or not sizes:
            indices, lengths = zip(*found) if isinstance(found, list) else ((), ())
            if len(indices) == len(sizes):
                starts = _starts(usable, indices, lengths)
                box = Box(
                    starts or (0,) * len(sizes),
                    lengths,
                    tuple(map(plain, map(sum, zip(indices, starts or [0] * len(sizes))))),
                )
                is_inside = all(any(scope.holds(v.sizes[k] - n) for v, _ in sides) for k, n in enumerate(lengths))
                if starts is not None and is_inside:
                    return box
                fallback = fallback or box
    return fallback


def _walk(loops: list[tuple[Counter, Term]]) -> tuple[Term, Term] | None:
    """(index, length) if the loops count through one dimension like the digits of a number."""
    index, length = 0, 1
    while loops:
        found = next(((c, step) for c, step in loops if plain(step) in (length, plain(-length))), None)
        if not found:
            return None
        loops.remove(found)
        counter, step = found
        index = index + length * (counter.symbol if step == length else counter.trips - 1 - counter.symbol)
        length = plain(length * counter.trips)
    return index, length


def _starts(
    sides: Sequence[tuple[Layout, Term]], indices: Sequence[Term], lengths: Sequence[Term]
) -> tuple[int, ...] | None:
    gaps = [plain(address - view.address(indices)) for view, address in sides]
    if all(gap == 0 for gap in gaps):
        return (0,) * len(indices)
    room = [plain(size - length) for size, length in zip(sides[0][0].sizes, lengths)]
    ranges = [(0, spare if isinstance(spare, int) else 0) for spare in room]
    for (view, _), gap in sorted(zip(sides, gaps), key=lambda pair: 0 in pair[0][0].strides):
        weights = [stride if high else 0 for stride, (_, high) in zip(view.strides, ranges)]
        if all(isinstance(number, int) for number in (gap, *weights)):
            with suppress(Undecided):
                for starts in solutions(weights, ranges, gap):
                    if all(plain(v.address(starts) - v.offset - g) == 0 for (v, _), g in zip(sides, gaps)):
                        return tuple(starts)
    return None


def check_partition(scope: Scope, boxes: Sequence[Box], views: Sequence[Layout]) -> str:
    """Shows that the boxes tile the shape. The two shapes are equal, or the copy is undefined."""
    shape = []
    for dim, sizes in enumerate(zip(*(view.sizes for view in views))):
        ends = [box.starts[dim] + box.lengths[dim] for box in boxes]
        size = next((size for size in sizes if all(scope.holds(size - end) for end in ends)), None)
        if size is None:
            raise (refuted if all(isinstance(n, int) for n in (*ends, *sizes)) else unknown)(
                f"the loops may run past the end of dimension {dim} of the copy"
            )
        shape.append(next((exact for exact in sizes if exact in ends), size))
    for first, second in itertools.combinations(boxes, 2):
        gaps = (
            b.starts[k] - a.starts[k] - a.lengths[k]
            for a, b in ((first, second), (second, first))
            for k in range(len(shape))
        )
        if not any(map(scope.holds, gaps)):
            raise unknown("two loop nests may move the same element")
    moved, total = plain(sum(math.prod(box.lengths) for box in boxes)), plain(math.prod(shape))
    if not scope.equal(moved, total):
        failure = refuted if isinstance(moved - total, int) else unknown
        raise failure(f"the loops move {scope.show(moved)} elements, but the copy has {scope.show(total)}")
    parts = f", in {len(boxes)} disjoint boxes" if len(boxes) > 1 else ""
    return f"each of the {' x '.join(scope.show(size, bracket=True) for size in shape) or '1'} elements is moved once{parts}"
