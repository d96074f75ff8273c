"""What each format tells a reviewer, and in what order."""

import json
import re
from dataclasses import replace

import pytest
from sample_logs import stored
from support import ROOT
from unview.ir import Location, parse
from unview.reports import render, sarif, summary
from unview.reports.review import Review
from unview.rewrites import Log, optimize
from unview.rewrites.advice import advice_for

PROGRAM = """func.func @f(%a: memref<4xf32>, %b: memref<8xf32>, %m: memref<16x32xf32>,
             %n: memref<32x16xf32>, %c: memref<64xf32>, %d: memref<64xf32>, %i: index, %x: f32) {
  %t = memref.alloc() : memref<4xf32>
  %half = memref.subview %b[0] [4] [2] : memref<8xf32> to memref<4xf32, strided<[2]>>
  memref.copy %half, %t : memref<4xf32, strided<[2]>> to memref<4xf32>
  memref.store %x, %a[%i] : memref<4xf32>
  %y = memref.load %t[%i] : memref<4xf32>
  %z = arith.negf %y : f32
  memref.store %z, %c[%i] : memref<64xf32>
  memref.copy %c, %d : memref<64xf32> to memref<64xf32>
  linalg.transpose ins(%m : memref<16x32xf32>) outs(%n : memref<32x16xf32>) permutation = [1, 0] loc("head")
  %ok = arith.cmpf oeq, %x, %x : f32
  cf.assert %ok, "a number"
  return
}
"""
FLAG = "--assume-no-alias"


def _log(text=PROGRAM, passes="default", **options):
    return optimize(parse(text, "in.mlir"), passes, **options)


def _in_order(text, parts):
    return re.search(".*".join(map(re.escape, parts)), text, re.DOTALL)


def test_what_is_left_is_ranked_by_bytes_and_accounts_for_them_all():
    log = _log()
    left = [(item.location.line, item.state, item.bytes) for item in Review(log).remaining]
    assert left == [(11, "left", 2048), (10, "left", 256), (5, "loops", 16)]
    assert log.after.bytes_moved == 2048 + 256 + 16


@pytest.mark.parametrize("format_", ["txt", "md", "sarif"])
def test_figures_then_what_breaks_the_build_then_what_is_left(format_):
    text = render(_log(passes="emitc"), format_)
    parts = ["Bytes moved", "Peak memory", "EmitC cannot convert", "2.0 KiB", "256 B", "16 B"]
    assert _in_order(text, parts) and "head" in text


@pytest.mark.parametrize("format_", ["txt", "md"])
def test_a_copy_that_became_loops_is_no_miss_and_keeps_its_reason(format_):
    log = _log()
    text = render(log, format_)
    assert [miss.code for miss in log.missed] == [
        "irregular-move",
        "no-temporary",
        "source-clobbered",
    ]
    assert " 2 missed" in text and ":5:3: remark: missed" not in text
    assert text.count("before its copy is read") == 1
    assert "only after the last read of its copy" in text


def test_the_text_has_one_remark_for_each_copy():
    lines = re.findall(r"^in.mlir:(\d+):3: remark: (\w+)", render(_log(), "txt"), re.MULTILINE)
    assert lines == [("11", "missed"), ("10", "missed"), ("5", "applied")]


def test_each_refusal_has_advice_and_the_json_carries_it():
    page = (ROOT / "docs/refusals.md").read_text().partition("\n## Assumptions")[0]
    assert all(map(advice_for, re.findall(r"^### `([\w-]+)`", page, re.MULTILINE)))
    miss = json.loads(render(_log(), "json"))["remarks"][2]
    assert miss["advice"] == advice_for("source-clobbered")


def test_the_advice_on_a_freed_view_names_the_buffer_to_free():
    text = """func.func @f() {
      %t = memref.alloc() : memref<4xf32>
      %base_buffer, %offset, %size, %stride = memref.extract_strided_metadata %t
        : memref<4xf32> -> memref<f32>, index, index, index
      memref.dealloc %base_buffer : memref<f32>
      return
    }"""
    (miss,) = _log(text, "fold-views").missed
    assert miss.message.endswith("free %t itself")


STORE = "  memref.store %x, %a[%i] : memref<4xf32>\n"


@pytest.mark.parametrize(
    ("behind", "options", "would_help"),
    [
        ("", {}, True),
        ("", {"no_assume": True}, False),
        ("  memref.store %x, %b[%i] : memref<8xf32>\n", {}, False),
        ('  "mine.anything"() : () -> ()\n', {}, False),
    ],
)
def test_the_flag_is_named_only_if_it_would_help(behind, options, would_help):
    text = PROGRAM.replace(STORE, STORE + behind)

    def misses(**flags):
        log = _log(text, "forward-copies", **options, **flags)
        return [miss for miss in log.missed if miss.location.line == 5]

    (miss,) = misses()
    assert (FLAG in miss.message) == would_help
    assert (not misses(assume_no_alias=True)) == would_help


@pytest.mark.parametrize("passes", ["default", "emitc", "fold-views", "elide-copies"])
def test_no_value_is_printed_as_a_number(passes):
    text = """func.func @f(%101: memref<?x4xf32>, %102: memref<4xf32>) -> f32 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %103 = memref.alloc() : memref<4xf32>
      scf.for %104 = %c0 to %c2 step %c1 {
        %105 = memref.subview %101[%104, 0] [1, 4] [1, 1]
          : memref<?x4xf32> to memref<4xf32, strided<[1], offset: ?>>
        memref.copy %102, %105 : memref<4xf32> to memref<4xf32, strided<[1], offset: ?>>
        %106 = memref.load %105[%104] : memref<4xf32, strided<[1], offset: ?>>
        memref.store %106, %102[%104] : memref<4xf32>
      }
      memref.copy %102, %103 : memref<4xf32> to memref<4xf32>
      %107 = memref.load %103[%c1] : memref<4xf32>
      return %107 : f32
    }"""
    proofs = [remark.proof for remark in _log(text, passes).applied]
    shown = "\n".join(line for proof in proofs for line in (proof.index_map, *proof.obligations))
    assert "%104" in shown and not re.search(r"(?<![%\w])10[1-7]\b", shown)


@pytest.mark.parametrize(
    ("before", "after", "phrase"),
    [(100, 51, "-49%"), (10**6, 1, "-99.9%"), (8, 0, "-100%"), (10**7, 10**7 + 4, "+4 B")],
)
def test_a_percentage_is_not_rounded_to_all_or_nothing(before, after, phrase):
    assert summary.percentage(before, after) == phrase


def test_dynamic_sizes_are_said_to_be_left_out():
    log = _log(PROGRAM.replace("64xf32", "?xf32"))
    assert all("Dynamic sizes" in render(log, format_) for format_ in ("txt", "md", "sarif"))


def test_a_sarif_message_links_to_the_op_in_the_way():
    result = json.loads(render(stored(), "sarif"))["runs"][0]["results"][0]
    assert result["message"]["text"].endswith("[func.call on line 25](1).")
    assert result["relatedLocations"][0]["id"] == 1


def test_sarif_cuts_the_least_urgent_results_and_says_so(monkeypatch):
    assert sarif.MOST_RESULTS < 25_000
    monkeypatch.setattr(sarif, "MOST_RESULTS", 3)
    (miss,) = stored().missed
    misses = [replace(miss, location=Location("a", line)) for line in range(1, 6)]
    blocker = replace(miss, code="emitc-op", location=Location("a", 9))
    (run,) = json.loads(render(Log([*misses, blocker]), "sarif"))["runs"]
    assert [result["ruleId"] for result in run["results"]] == ["emitc-op", *2 * ["view-escapes"]]
    note = run["invocations"][0]["toolExecutionNotifications"][-1]
    assert "3 results (3 view-escapes)" in note["message"]["text"]


def test_ops_that_need_the_same_action_share_a_row():
    check = '  cf.assert %ok, "a number"\n'
    text = render(_log(PROGRAM.replace(check, 3 * check), "emitc"), "md")
    assert text.count("EmitC cannot convert") == 1
    assert _in_order(text, ["line 13", "The same at lines 14, 15.", "3 ops"])
