"""The picture of a view in its buffer."""

from itertools import product

from hypothesis import given
from hypothesis import strategies as st
from unview.reports.picture import draw
from unview.rewrites.remarks import Footprint


def _rows(view):
    """The picture in characters, its planes side by side."""
    picture = draw(view)
    cells = {(y, x): "~" for x, y in picture.dots if not picture.is_whole}
    for kind, runs in picture.runs.items():
        mark = {"in": "#", "out": "."}[kind]
        cells |= {
            (y, x + step): mark for x, y, length in runs for step in range(0, length, picture.cell)
        }
    lines = sorted({y for y, _ in cells})
    return ["".join(cells[place] for place in sorted(cells) if place[0] == line) for line in lines]


@given(
    st.tuples(st.integers(2, 3), st.integers(2, 5), st.integers(2, 7)),
    st.lists(st.tuples(st.integers(1, 4), st.integers(-9, 9)), max_size=3),
    st.integers(0, 40),
)
def test_a_small_picture_marks_exactly_the_elements_of_the_view(shape, dims, offset):
    sizes, strides = tuple(size for size, _ in dims), tuple(stride for _, stride in dims)
    covered = {
        offset + sum(i * s for i, s in zip(index, strides)) for index in product(*map(range, sizes))
    }
    planes, rows, columns = shape
    expected = [
        "".join(
            ".#"[(p * rows + i) * columns + j in covered]
            for p in range(planes)
            for j in range(columns)
        )
        for i in range(rows)
    ]
    assert _rows(Footprint("target", "%b", (1, *shape), offset, sizes, strides)) == expected


def test_a_huge_buffer_keeps_the_edges_of_the_view():
    side = 10**9
    view = Footprint("target", "%b", (side, side), side + 500, (side - 2, 100), (side, 1))
    empty, inside = ".~....~...~.", ".~.###~##.~."
    assert _rows(view) == [empty, inside, inside, inside, "~" * 12, inside, inside, empty]
    assert {"1", "999999998", "500", "599"} <= {text for *_, text in draw(view).labels}


def test_the_planes_at_the_ends_of_the_view_are_named():
    view = Footprint("target", "%b", (1, 256, 2, 2), 64 * 4, (32, 2, 2), (4, 2, 1))
    names = [text for *_, text in draw(view).labels if text.startswith("[")]
    assert names == [f"[0,{plane},:,:]" for plane in (0, 63, 64, 95, 96, 255)]
    assert _rows(view)[0] == "....####...."


def test_a_scalar_is_one_cell():
    assert _rows(Footprint("source", "%b", (), 0, (), ())) == ["#"]
