"""What the HTML page draws and lists, without a browser."""

import re
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_logs import fresh, stored
from unview.ir import Location, parse
from unview.reports import render
from unview.reports.memory_picture import charts
from unview.reports.page_rows import rows_of
from unview.reports.review import Review
from unview.rewrites import Log, optimize
from unview.rewrites.remarks import Box, Footprint

FORWARDED = """
func.func @f(%out: memref<4x8xf32>, %x: f32) {
  %i = arith.constant 1 : index
  %t = memref.alloc() : memref<2x3xf32>
  %v = memref.subview %out[1, 2] [2, 3] [1, 1] : memref<4x8xf32> to memref<2x3xf32, strided<[8, 1], offset: 10>>
  BODY
  return
}
"""
TYPES = "memref<2x3xf32>", "memref<2x3xf32, strided<[8, 1], offset: 10>>"
WRITE = f"memref.store %x, %t[%i, %i] : {TYPES[0]}\n memref.copy %t, %v : {TYPES[0]} to {TYPES[1]}"
READ = f"""memref.copy %v, %t : {TYPES[1]} to {TYPES[0]}
  %y = memref.load %t[%i, %i] : {TYPES[0]}
  memref.store %y, %out[%i, %i] : memref<4x8xf32>"""


def _box(first, last, size, offset=None, function="f"):
    return Box("%b", function, Location(), first, last, size, offset)


@pytest.mark.parametrize(("body", "role"), [(WRITE, "target"), (READ, "source")])
def test_a_forwarded_copy_has_a_window(body, role):
    log = optimize(parse(FORWARDED.replace("BODY", body)))
    (remark,) = (remark for remark in log.applied if remark.code.startswith("forwarded"))
    assert remark.footprints == (Footprint(role, "%out", (4, 8), 10, (2, 3), (8, 1)),)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 9), st.integers(1, 99)), min_size=1))
def test_boxes_never_overlap_and_the_peak_is_the_most_in_use(lives):
    boxes = [_box(first, first + length, size) for first, length, size in lives]
    ((chart,), _) = charts(Log(memory_before=boxes))
    side = chart.before
    in_use = [sum(box.bytes for box in boxes if box.first <= k <= box.last) for k in range(40)]
    at_mark = [b for b in side.buffers if b.column <= side.peak_column < b.column + b.columns]
    assert side.peak == max(in_use) == sum(each.box.bytes for each in at_mark)
    for a, b in combinations(side.buffers, 2):
        are_together = a.column < b.column + b.columns and b.column < a.column + a.columns
        assert are_together == (a.box.first <= b.box.last and b.box.first <= a.box.last)
        if are_together:
            assert a.offset + a.box.bytes <= b.offset or b.offset + b.box.bytes <= a.offset


def test_planned_boxes_keep_their_offsets_and_the_sides_share_a_scale():
    after = [_box(100, 900, 16, offset=64), _box(900, 5000, 8, offset=0)]
    ((chart,), _) = charts(Log(memory_before=[_box(0, 1, 1000)], memory_after=after))
    assert [(b.column, b.columns, b.offset) for b in chart.after.buffers] == [(0, 2, 64), (1, 2, 0)]
    assert (chart.height, chart.after.peak, chart.after.in_use) == (1000, 80, 24)
    assert chart.before.is_illustrative and not chart.after.is_illustrative
    assert chart.needs_close_up


def test_the_largest_functions_are_drawn():
    boxes = [_box(0, 1, size, function=f"f{size}") for size in (2, 5, 0, 1, 4, 3)]
    drawn, left_out = charts(Log(memory_before=boxes))
    assert ([chart.function for chart in drawn], left_out) == (["f5", "f4", "f3"], 2)


def _superseded():
    """A miss, and the rewrite that then took its op."""
    log = fresh()
    miss = replace(log.missed[0], superseded_by=1)
    return Log([miss, log.applied[0]], log.before, log.after)


@pytest.mark.parametrize("make", [stored, fresh, _superseded, lambda: fresh() + fresh()])
def test_each_remark_has_one_target_and_no_link_dangles(make):
    log = make()
    page = render(log, "html", baseline=Log())
    ids = re.findall(r' id="(\w+)"', page)
    assert len(ids) == len(set(ids))
    assert {f"r{k}" for k in range(len(log.remarks))} <= set(ids)
    assert set(re.findall(r'href="#(\w+)"', page)) <= set(ids)


def test_a_miss_that_was_made_good_is_told_with_its_rewrite():
    (row,) = rows_of(Review(_superseded())).all
    assert (row.id, [position for position, _ in row.other_misses]) == ("r1", [0])


def test_repeats_do_not_bury_another_urgent_miss():
    miss = replace(stored().missed[0], code="emitc-op")
    log = Log([replace(miss, message=message) for message in "aaab"])
    assert [row.subject.message for row in rows_of(Review(log)).urgent] == list("abaa")
