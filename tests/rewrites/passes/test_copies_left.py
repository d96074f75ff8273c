"""Copies across branches, loops, calls and dynamic sizes go, and each that stays has a reason."""

import re

import pytest
from c_driver import converted, differences
from native import disagreements_with_llvm
from support import ROOT, mlir_opt, needs_llvm, needs_shared, shared_files
from unview.equivalence import check
from unview.ir import parse
from unview.rewrites import optimize
from unview.rewrites.advice import advice_for
from unview.rewrites.remarks import GONE

INPUTS = {path.stem: path.read_text() for path in sorted(ROOT.glob("tests/faults/copies-left/*"))}
FOR_C = ["cache_returned", "packed_tiles", "softmax", "heads_transposed", "split_then_concat"]
GO = sorted(INPUTS.keys() - set(FOR_C[:3]))


def optimized(text, passes="default"):
    module = parse(text)
    return module, optimize(module, passes, assume_no_alias=True)


@pytest.mark.parametrize("name", GO)
@pytest.mark.slow
def test_no_byte_is_moved(name):
    module, log = optimized(INPUTS[name])
    assert log.before.bytes_moved > log.after.bytes_moved == 0
    assert log.after.peak_bytes <= log.before.peak_bytes
    verdicts = check(parse(INPUTS[name]), module, assume_no_alias=True)
    assert {verdict.status for verdict in verdicts} <= {"proved", "tested"}


@needs_llvm
def test_a_transpose_of_heads_goes_from_loops_too():
    loops = mlir_opt(INPUTS["heads_transposed"], "--convert-linalg-to-loops", "--canonicalize")
    module, log = optimized(loops)
    assert log.after.bytes_moved == 0
    assert not re.search("divsi|remsi", str(module))


@needs_llvm
@pytest.mark.parametrize(
    "name", ["packed_tiles", "softmax", "split_then_concat", "grown_then_copied"]
)
def test_the_c_is_right(name, tmp_path):
    assert differences(INPUTS[name], tmp_path, assume_no_alias=True) == ([], 1)


@needs_llvm
def test_an_argument_that_is_returned_can_stay_where_it_is(tmp_path):
    result = converted(INPUTS["cache_returned"], assume_no_alias=True)
    assert result.log.after.bytes_moved == result.log.before.bytes_moved == 1536
    assert "It may be arg0 itself" in result.header
    small = INPUTS["cache_returned"].replace("448", "5").replace("64", "2").replace("i2", "i64")
    assert differences(small, tmp_path, assume_no_alias=True) == ([], 1)


@needs_llvm
def test_llvm_agrees_on_the_outputs(tmp_path):
    names = [
        "branch_result_copied",
        "carried_fresh_buffer",
        "ragged_tiles_then_copy",
        "masked_block_product",
    ]
    outputs = [
        (re.findall(r"// args:.*\n", INPUTS[name]) or ["// args:\n"])[0]
        + str(optimized(INPUTS[name])[0])
        for name in names
    ]
    assert not disagreements_with_llvm(outputs, tmp_path, ["--scf-forall-to-for"])


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    "path",
    shared_files("models/*.mlir", "deployed/*.mlir", "exported/*.mlir"),
    ids=lambda path: path.stem,
)
def test_each_move_that_stays_has_a_reason(path):
    text = path.read_text()
    _, log = optimized(text)
    for fate in (*log.fates, *log.moves):
        if fate.kind != "view" and fate.outcome != GONE:
            places = [
                r.location for r in log.remarks if r.outcome == "missed" and advice_for(r.code)
            ]
            assert fate.location in places, fate
            assert fate.op in text.splitlines()[fate.location.line - 1], fate
