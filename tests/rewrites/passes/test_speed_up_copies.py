"""`-p llvm`: its output runs under LLVM as its input does, is proved again, and is logged truly."""

import functools
import re

import pytest
from native import disagreements_of_rewrites, prepared
from random_copies import random_copy
from support import ROOT, needs_llvm, unview
from unview.equivalence import check
from unview.ir import parse
from unview.rewrites import optimize
from unview.rewrites.passes import speed_up_copies

SEEDS = range(30)
PARTS = {
    re.search(r"func\.func @(\w+)", text)[1]: text
    for text in (ROOT / "tests/rewrites/passes/speed_up_copies.mlir").read_text().split("// -----")
}


@functools.cache
def sped_up(text, passes="llvm", **options):
    module = parse(text)
    log = optimize(module, passes, **options)
    return "".join(re.findall(r"// args:.*\n", text)) + str(module), log


def buffers_after(text):
    execution = prepared(text).finish()
    return [dict(argument.allocation.cells) for argument in execution.arguments[:2]]


@pytest.mark.slow
def test_random_copies_move_the_same_elements_in_every_way():
    messages = ""
    for text in map(random_copy, SEEDS):
        output, log = sped_up(text)
        assert {miss.pass_name for miss in log.missed} <= {"forward-copies"}
        assert "copy-elided" not in [remark.code for remark in log.applied]
        assert buffers_after(output) == buffers_after(text), text
        if not log.before.has_dynamic_sizes:
            assert log.after.bytes_moved == log.before.bytes_moved, text
        messages += "".join(remark.message for remark in log.applied)
    assert all(way in messages for way in ("memcpy", "by vectors", "tiles", "single elements"))


@needs_llvm
@pytest.mark.slow
def test_llvm_runs_the_output_as_the_interpreter_does(tmp_path):
    texts = list(map(random_copy, SEEDS))
    assert not disagreements_of_rewrites(texts, [sped_up(text)[0] for text in texts], tmp_path)


@pytest.mark.parametrize("element", ["i4", "i24", "f80", "complex<f32>", "vector<3xf32>"])
def test_no_vector_holds_an_element_that_it_would_lay_out_otherwise(element):
    for name in ("runs_with_a_tail", "runs_of_any_length", "transpose_in_tiles"):
        output, log = sped_up(PARTS[name].replace("i32", element))
        assert "copy-sped-up" in [remark.code for remark in log.applied]
        assert "vector.load" not in output


def test_a_vector_that_packs_bits_is_refused_and_plain_loops_take_over(monkeypatch):
    monkeypatch.setattr(speed_up_copies, "fills_whole_bytes", lambda element: True)
    module = parse(PARTS["runs_of_booleans"])
    assert [remark.code for remark in optimize(module, "llvm").remarks] == [
        "no-temporary",
        "copy-elided",
    ]
    assert "vector" not in str(module)


@pytest.mark.parametrize(
    "name", ["runs_with_a_tail", "runs_of_any_length", "long_runs", "transpose_in_tiles"]
)
def test_check_proves_the_output(name):
    (verdict,) = check(parse(PARTS[name]), parse(sped_up(PARTS[name])[0]))
    assert verdict.status == "proved"


def test_a_linalg_op_between_arguments_needs_the_promise():
    text = """func.func @f(%a: memref<8x4xi32>, %b: memref<4x8xi32>) {
      linalg.transpose ins(%a : memref<8x4xi32>) outs(%b : memref<4x8xi32>) permutation = [1, 0]
      return
    }"""
    assert not sped_up(text)[1].applied
    output, log = sped_up(text, assume_no_alias=True)
    assert [remark.assumptions for remark in log.applied] == [("no-alias",)]
    assert [(move.op, move.bytes) for move in log.moves] == [("linalg.transpose", 128)]
    (verdict,) = check(parse(text), parse(output), assume_no_alias=True)
    assert (verdict.status, verdict.assumptions) == ("proved", ("no-alias",))


@pytest.mark.parametrize(
    "name, outcomes",
    [
        ("runs_with_a_tail", ["loops"]),
        ("transpose_in_tiles", ["loops"]),
        ("rows_upside_down", ["loops"]),
        ("runs_of_any_length", ["loops"]),
        ("long_runs", ["loops"]),
        ("left_to_memcpy", ["left"]),
        ("contiguous_but_for_its_type", ["left"]),
    ],
)
def test_the_log_says_that_the_bytes_still_move(name, outcomes):
    _, log = sped_up(PARTS[name])
    assert [f.outcome for f in log.fates if f.kind == "copy"] == outcomes
    assert log.after.bytes_moved == log.before.bytes_moved
    assert not log.moves


def test_a_copy_that_is_left_to_memcpy_is_no_miss():
    text = PARTS["left_to_memcpy"] + PARTS["long_runs"]
    done = unview("opt", "-p", "llvm", "--fail-on-missed", stdin=text)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("memref.copy") == 2


@pytest.mark.slow
def test_a_dynamic_transpose_of_bytes_goes_by_tiles():
    plain, turned = "memref<?x?xi8>", "memref<?x?xi8, strided<[1, ?]>>"
    module = parse(f"""func.func @f(%a: {plain}, %b: {plain}) {{
      %view = memref.transpose %a (i, j) -> (j, i) : {plain} to {turned}
      memref.copy %view, %b : {turned} to {plain}
      return
    }}""")
    assert [remark.code for remark in optimize(module, "llvm").applied] == ["copy-sped-up"]
