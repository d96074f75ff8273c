"""Sizes as importers compute them, bounds on single sizes, and results of dynamic size."""

import re

import pytest
from c_driver import converted, differences
from support import needs_llvm, unview
from unview.ir import InputError, parse
from unview.rewrites import PipelineError, optimize
from unview.rewrites.lowering.options import NotConvertible

pytestmark = needs_llvm


def sized(*lines):
    """A function with one temporary of `%size` floats, which the lines compute from %b and %n."""
    body = "\n".join(lines)
    return f"""func.func @f(%x: memref<?x?x384xf32>, %at: index, %table: memref<i64>) -> f32 {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1 : i64
      %two = arith.constant 2 : i64
      %c64 = arith.constant 64 : i64
      %c384 = arith.constant 384 : i64
      %batch = memref.dim %x, %c0 : memref<?x?x384xf32>
      %length = memref.dim %x, %c1 : memref<?x?x384xf32>
      %b = arith.index_cast %batch : index to i64
      %n = arith.index_cast %length : index to i64
      {body}
      %count = arith.index_cast %size : i64 to index
      %t = memref.alloc(%count) : memref<?xf32>
      %first = memref.load %x[%c0, %c0, %c0] : memref<?x?x384xf32>
      linalg.fill ins(%first : f32) outs(%t : memref<?xf32>)
      %last = memref.load %t[%at] : memref<?xf32>
      return %last : f32
    }}"""


PRODUCT = sized("%size = arith.muli %b, %n : i64")
HALVED = sized(
    "%less = arith.subi %n, %one : i64",
    "%half = arith.floordivsi %less, %two : i64",
    "%size = arith.addi %half, %one : i64",
)
HEADS = sized(
    "%rows = arith.muli %b, %n : i64",
    "%all = arith.muli %rows, %c384 : i64",
    "%known = arith.muli %rows, %c64 : i64",
    "%size = arith.divsi %all, %known : i64",
)
RETURNED = """func.func @f(%x: memref<?x4xf32>) -> (memref<?xf32>, memref<?x4xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?x4xf32>
  %y = memref.alloc(%n) : memref<?x4xf32>
  linalg.mul ins(%x, %x : memref<?x4xf32>, memref<?x4xf32>) outs(%y : memref<?x4xf32>)
  %flat = memref.collapse_shape %y [[0, 1]] : memref<?x4xf32> into memref<?xf32>
  return %flat, %y : memref<?xf32>, memref<?x4xf32>
}
"""


def arena_of(result):
    return int(re.search(r"MODEL_ARENA_BYTES (\d+)", result.header)[1])


@pytest.mark.parametrize(
    ("text", "bounds", "floats"),
    [
        (HALVED, "64", 32),
        (HEADS, "257", 8),
        (PRODUCT, "x:0=4,100", 400),
        (PRODUCT, "x:1=2,x:0=6", 12),
    ],
    ids=["stride", "heads", "one named", "two named"],
)
def test_the_arena_is_as_large_as_the_size_can_be(text, bounds, floats):
    assert arena_of(converted(text, max_dim=bounds)) == 4 * floats


def test_each_promise_is_stated_and_checked():
    result = converted(PRODUCT, max_dim="x:0=4,100")
    for size, most in ("x_size0", 4), ("x_size1", 100):
        assert f"{size} is at most {most}" in result.header
        assert f"{size} is above --max-dim {most}" in result.source


def test_the_pass_takes_the_same_bounds_and_the_log_counts_at_them():
    log = optimize(parse(PRODUCT), "plan-memory{max-dim='x:0=4,100'}")
    assert (log.before.peak_bytes, log.after.peak_bytes) == (1600, 1600)
    assert log.before.is_at_bounds and log.applied[-1].assumptions == ("max-dim",)


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ("y:0=4", "no public function has an argument 'y'"),
        ("x:2=4", r"has no \? in dimension 2"),
        ("x:3=4", r"has no \? in dimension 3"),
        ("at:0=4", r"has no \? in dimension 0"),
    ],
)
def test_a_bound_on_no_size_is_an_error(bounds, message):
    with pytest.raises(InputError, match=message):
        optimize(parse(PRODUCT), f"emitc{{max-dim={bounds}}}")


@pytest.mark.parametrize("bounds", ["x=4", "-1", "x:0=4,x:0=5", "9999999999", "x':0=1"])
def test_a_bound_that_cannot_be_read_is_an_error(bounds, tmp_path):
    with pytest.raises(PipelineError):
        optimize(parse(PRODUCT), f'emitc{{max-dim="{bounds}"}}')
    done = unview("to-c", "-", "-o", "m.c", f"--max-dim={bounds}", stdin=PRODUCT, cwd=tmp_path)
    assert done.returncode == 2 and "--max-dim" in done.stderr


@pytest.mark.parametrize(
    ("text", "bounds", "message"),
    [
        (PRODUCT, "x:0=4", "dimension 1 of %x has none; give --max-dim x:1=N"),
        (sized("%size = memref.load %table[] : memref<i64>"), "8", "memref.load on line 12 loses"),
        (sized("%size = arith.xori %b, %n : i64"), "8", "arith.xori on line 12 loses"),
    ],
    ids=["argument", "load", "op"],
)
def test_a_size_with_no_bound_names_what_loses_it(text, bounds, message):
    with pytest.raises(NotConvertible, match=message):
        converted(text, max_dim=bounds)


def test_a_dynamic_result_is_written_where_the_caller_wants_it(tmp_path):
    assert arena_of(converted(RETURNED, max_dim=1024)) == 0
    assert differences(RETURNED, tmp_path, max_dim=8) == ([], 1)


def test_a_product_that_wraps_is_not_cancelled():
    text = sized(
        "%narrow = arith.trunci %n : i64 to i8",
        "%square = arith.muli %narrow, %narrow : i8",
        "%wrapped = arith.extsi %square : i8 to i64",
        "%exact = arith.muli %n, %n : i64",
        "%size = arith.divsi %exact, %wrapped : i64",
    )
    assert arena_of(converted(text, max_dim=20)) >= 4 * (17 * 17 // (17 * 17 - 256))


def test_a_result_that_only_a_later_assertion_bounds_is_not_written_in_place():
    text = """func.func @f(%x: memref<?x?xf32>) -> memref<?x2xf32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %n = memref.dim %x, %c0 : memref<?x?xf32>
      %m = memref.dim %x, %c1 : memref<?x?xf32>
      %y = memref.alloc(%n, %m) : memref<?x?xf32>
      linalg.mul ins(%x, %x : memref<?x?xf32>, memref<?x?xf32>) outs(%y : memref<?x?xf32>)
      %is_two = arith.cmpi eq, %m, %c2 : index
      cf.assert %is_two, "two columns"
      %cast = memref.cast %y : memref<?x?xf32> to memref<?x2xf32>
      return %cast : memref<?x2xf32>
    }"""
    result = converted(text, max_dim=8)
    assert "room for 16 elements" in result.header and arena_of(result) == 4 * 8 * 8
