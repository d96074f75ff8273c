"""Each copy and view has one fate, and the figures are those of an outside tool."""

import sys
from collections import Counter

import pytest
from support import SHARED, needs_llvm, needs_shared, shared_files
from unview.ir import parse
from unview.reports import read_json, render
from unview.rewrites import optimize
from unview.rewrites.remarks import counted_as

THREE_COPIES = """#layer = loc("conv1"("model.py":12:4))
func.func @f(%a: memref<4xf32>, %b: memref<8xf32>, %c: memref<4xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  %half = memref.subview %b[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  memref.copy %t,	%half : memref<4xf32> to memref<4xf32, strided<[1], offset: 4>> loc(#layer) // note
  memref.copy %a, %c : memref<4xf32> to memref<4xf32>
  return
}
"""


def test_each_copy_is_gone_or_loops_or_left():
    log = optimize(parse(THREE_COPIES), assume_no_alias=True)
    assert [(fate.location.line, fate.kind, fate.outcome) for fate in log.fates] == [
        (4, "copy", "loops"),
        (5, "view", "gone"),
        (6, "copy", "gone"),
        (7, "copy", "left"),
    ]
    assert all(fate.why for fate in log.fates)
    assert (log.before.bytes_moved, log.after.bytes_moved) == (48, 32)
    assert (log.before.peak_bytes, log.after.peak_bytes) == (16, 0)
    assert read_json(render(log, "json")) == log


def test_a_remark_quotes_the_users_own_line_and_names_its_layer():
    log = optimize(parse(THREE_COPIES), assume_no_alias=True)
    forwarded, elided = log.applied
    assert forwarded.layer == "conv1, model.py:12:4"
    assert "note" not in forwarded.before
    # By then this copy's target was %half.
    assert "memref.copy %a, %t :" in elided.before
    assert elided.source == "memref.copy %a, %t : memref<4xf32> to memref<4xf32>"


def test_a_miss_that_a_later_pass_made_good_is_linked_to_it():
    log = optimize(parse(THREE_COPIES))
    linked = [(miss, log.remarks[miss.superseded_by]) for miss in log.missed if miss.superseded_by]
    assert linked
    assert all((r.code, r.location) == ("copy-elided", miss.location) for miss, r in linked)


def test_a_run_that_is_cut_short_says_so():
    assert optimize(parse(THREE_COPIES), max_rewrites=1, assume_no_alias=True).is_cut_short
    whole = optimize(parse(THREE_COPIES))
    assert optimize(parse(THREE_COPIES), max_rewrites=len(whole.applied)) == whole
    assert not whole.is_cut_short


def test_looking_past_the_limit_changes_nothing():
    module = parse(THREE_COPIES)
    text = str(module)
    log = optimize(module, max_rewrites=0)
    assert log.is_cut_short and not log.remarks and str(module) == text
    assert "cut short by --max-rewrites" in render(log, "txt")


def places(module):
    return Counter((op.location, name) for op in module.walk() for _, name in counted_as(op))


# One stage of each network is enough here; the others differ only in how a view is spelt.
MODELS = [
    path
    for path in shared_files("models/*.mlir", "deployed/*.mlir")
    if not path.name.startswith("net_") or "linalg" in path.name
]


@needs_llvm
@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_the_fates_and_the_figures_of_a_model(path):
    sys.path.append(str(SHARED / "tools"))
    from memory_use import measure

    module = parse(path.read_text())
    given = places(module)
    log = optimize(module, assume_no_alias=True)
    assert Counter((fate.location, fate.op) for fate in log.fates if not fate.is_new) == given
    left = Counter((fate.location, fate.op) for fate in log.fates if fate.outcome == "left")
    assert left == places(module)
    if not log.before.has_dynamic_sizes:
        staying = [fate for fate in (*log.fates, *log.moves) if fate.outcome != "gone"]
        ranked = sum(fate.bytes or 0 for fate in staying)
        assert ranked == pytest.approx(log.after.bytes_moved, rel=0.05)
        for census, text in ((log.before, path.read_text()), (log.after, str(module))):
            use = measure(text)
            assert census.bytes_moved == pytest.approx(use.moved, rel=0.05)
            assert census.peak_bytes == pytest.approx(use.peak, rel=0.05)
