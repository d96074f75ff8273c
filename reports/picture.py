"""Lays out a picture of a buffer, with the elements of a view marked.

The last two dimensions are rows and columns, and the others number the planes. A long dimension
keeps only the indices near its ends and near the view's edges. So every cell stands for one real
element, however large the buffer is.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from math import prod

from ..rewrites.passes.shared.diophantine import is_solvable
from ..rewrites.remarks import Footprint

_WHOLE = (6, 48, 64)  # a buffer with no more planes, rows and columns than this is drawn whole
_SHORT = (4, 10, 16)  # in a larger one, a longer dimension than this is shortened
_LANDMARKS = (2, 6, 6)
_DIGIT_WIDTH, _LINE_HEIGHT, _PLANE_GAP = 6, 11, 12

Axis = list[int | None]  # None stands for indices that are skipped


@dataclass
class Picture:
    """What to draw, in pixels.

    A run is `(x, y, length)`: cells side by side, with `y` through their middle. `runs` has the
    keys "in", "out" and "unsure".
    """

    cell: int
    is_whole: bool
    width: int = 0
    height: int = 0
    runs: dict[str, list[tuple[int, int, int]]] = field(default_factory=dict)
    labels: list[tuple[int, int, str, str]] = field(default_factory=list)  # x, y, anchor, text
    dots: list[tuple[int, int]] = field(default_factory=list)


def _covers(view: Footprint, address: int) -> bool | None:
    return is_solvable(view.strides, [(0, size - 1) for size in view.sizes], address - view.offset)


def _landmarks(view: Footprint) -> list[int]:
    """The view's lowest and highest address, and each dimension's end and first step."""
    axes = list(zip(view.sizes, view.strides))
    first = view.offset + sum((size - 1) * min(stride, 0) for size, stride in axes)
    dims = sorted((abs(stride), size - 1) for size, stride in axes if size > 1)
    spans = [stride * last for stride, last in dims]
    steps = [stride for stride, _ in dims]
    return [first + distance for distance in (0, sum(spans), *spans, *steps)]


def draw(view: Footprint) -> Picture:
    """The picture of a view in its buffer."""
    return _draw(replace(view, role="", base=""))


@lru_cache(maxsize=256)  # the layers of a model repeat their shapes
def _draw(view: Footprint) -> Picture:
    long = [dim for dim, size in enumerate(view.shape) if size != 1]
    rows, columns = [1, 1, *(view.shape[dim] for dim in long)][-2:]
    lengths = (prod(view.shape[dim] for dim in long[:-2]), rows, columns)
    marks = [*zip(*(_indices(address, lengths) for address in _landmarks(view)))]
    is_small = (
        all(length <= most for length, most in zip(lengths, _WHOLE))
        and lengths[0] * columns <= 2 * _WHOLE[2]
    )
    planes, ys, xs = axes = [
        list[int | None](range(length))
        if is_small or length <= short
        else _shortened(length, near, most)
        for length, short, near, most in zip(lengths, _SHORT, marks, _LANDMARKS)
    ]
    cell = max(6, min(16, 200 // len(ys), 560 // (len(xs) * len(planes)))) // 2 * 2
    picture = Picture(cell, not any(None in axis for axis in axes))
    left, top = _DIGIT_WIDTH * len(str(rows)) + 6, _LINE_HEIGHT + 4
    bottom = top + cell * len(ys)
    if rows > 1:
        for slot, text in _ticks(ys, marks[1][:2], cell, 0, _LINE_HEIGHT):
            picture.labels.append((left - 4, top + slot * cell + cell // 2 + 3, "end", text))
    for plane in planes:
        if plane is None:
            picture.dots += ((left + step, (top + bottom) // 2) for step in (0, 4, 8))
            left += 8 + _PLANE_GAP
            continue
        for slot, text in _ticks(xs, marks[2][:2], cell, _DIGIT_WIDTH, 3):
            picture.labels.append((left + slot * cell + cell // 2, top - 4, "middle", text))
        _draw_plane(picture, view, (left, top), plane * rows * columns, columns, ys, xs)
        name = _plane_name(view.shape, plane * rows * columns, long[-2:]) if lengths[0] > 1 else ""
        if name:
            picture.labels.append((left, bottom + _LINE_HEIGHT + 1, "start", name))
        left += max(cell * len(xs), _DIGIT_WIDTH * len(name)) + _PLANE_GAP
    picture.width, picture.height = left, bottom + (_LINE_HEIGHT + 5 if lengths[0] > 1 else 2)
    return picture


def _draw_plane(
    picture: Picture,
    view: Footprint,
    corner: tuple[int, int],
    start: int,
    columns: int,
    ys: Axis,
    xs: Axis,
) -> None:
    cell, kinds = picture.cell, {True: "in", False: "out", None: "unsure"}
    for slot, row in enumerate(ys):
        x, y = corner[0], corner[1] + slot * cell + cell // 2
        cells = (
            "" if row is None or j is None else kinds[_covers(view, start + row * columns + j)]
            for j in xs
        )
        for kind, run in groupby(cells):
            length = cell * len(list(run))
            if kind:
                picture.runs.setdefault(kind, []).append((x, y, length))
            else:
                picture.dots += ((x + step + cell // 2, y) for step in range(0, length, cell))
            x += length


def _indices(address: int, shape: Sequence[int]) -> list[int]:
    return [address // prod(shape[dim + 1 :]) % size for dim, size in enumerate(shape)]


def _plane_name(shape: Sequence[int], address: int, drawn: Sequence[int]) -> str:
    indices = enumerate(_indices(address, shape))
    return f"[{','.join(':' if dim in drawn else str(index) for dim, index in indices)}]"


def _shortened(length: int, marks: Iterable[int], most: int) -> Axis:
    near = list(dict.fromkeys(marks))[:most]
    # Planes are wide, so of their neighbours only those outside the view are drawn.
    if most <= 2:
        around = [min(near) - 1, max(near) + 1]
    else:
        around = [mark + step for mark in near for step in (-1, 1)]
    axis: Axis = []
    following = 0
    shown = {index for index in (0, length - 1, *near, *around) if 0 <= index < length}
    for index in sorted(shown):
        skipped = index - following
        axis += [index] if skipped == 0 else [following if skipped == 1 else None, index]
        following = index + 1
    return axis


def _ticks(
    axis: Axis, marks: Sequence[int], cell: int, per_digit: int, margin: int
) -> list[tuple[int, str]]:
    """Numbers the view's edges, then the buffer's, as far as there is room."""
    ticks: list[tuple[int, str]] = []
    for index in (*marks, axis[0], axis[-1]):
        slot, text = axis.index(index), str(index)
        if all(
            abs(slot - at) * cell >= per_digit * (len(text) + len(other)) / 2 + margin
            for at, other in ticks
        ):
            ticks.append((slot, text))
    return ticks
