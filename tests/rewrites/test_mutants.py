"""A fault in a pass costs a rewrite, never a miscompile. One in the trusted base shows in LLVM."""

import functools
import re

import pytest
from mutants import MUTANTS, spoiled, wrapped
from native import disagreements_with_llvm
from support import ROOT, mlir_opt, needs_llvm, prover_off
from unview.equivalence import check
from unview.ir import InputError, parse
from unview.ir.dialects import views
from unview.rewrites import optimize
from unview.rewrites.registry import PASSES

FOLDER = ROOT / "tests/rewrites"
INPUTS = {
    re.search(r"func\.func @(\w+)", text)[1]: text
    for path in (*sorted(FOLDER.glob("passes/*.mlir")), FOLDER / "mutant_inputs.mlir")
    for text in path.read_text().split("// -----\n")
}
each_mutant = pytest.mark.parametrize(
    "mutant", MUTANTS, ids=lambda mutant: f"{mutant.passes}: {mutant.name}"
)


def rewritten(text, passes):
    module = parse(text)
    optimize(module, passes)
    return str(module)


@functools.cache
def output_of(mutant, *, with_proofs):
    """The mutant is gone again by the time that its output is judged."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        mutant.plant(monkeypatch)
        if not with_proofs:
            prover_off(monkeypatch)
        return rewritten(INPUTS[mutant.shown_by], mutant.passes)


def judge(text, output):
    """One of "right", "wrong", "invalid" and "undecided"."""
    before = parse(text)
    if output == str(before):
        return "right"
    try:
        after = parse(output)
    except InputError:
        return "invalid"
    statuses = {verdict.status for verdict in check(before, after)}
    if "refuted" in statuses or re.search("^// must stay:", text, re.MULTILINE):
        return "wrong"
    return "right" if statuses <= {"proved", "tested"} else "undecided"


def test_each_pass_has_mutants():
    assert len(MUTANTS) >= 30
    built_in = {
        name for name, entry in PASSES.items() if entry.source.__module__.startswith("unview")
    }
    assert {mutant.passes.partition("{")[0] for mutant in MUTANTS} == built_in


@each_mutant
def test_the_proofs_stop_the_mutant(mutant):
    output = output_of(mutant, with_proofs=True)
    assert judge(INPUTS[mutant.shown_by], output) == "right", output


@each_mutant
def test_the_mutant_miscompiles_without_the_proofs(mutant, monkeypatch):
    text, output = INPUTS[mutant.shown_by], output_of(mutant, with_proofs=False)
    assert judge(text, output) in ("wrong", "invalid"), output
    prover_off(monkeypatch)
    assert rewritten(text, mutant.passes) != output, "the pass does this without the mutant too"


@pytest.mark.slow
@needs_llvm
def test_mlir_accepts_what_the_proofs_let_through():
    outputs = {output_of(mutant, with_proofs=True) for mutant in MUTANTS}
    mlir_opt("\n// -----\n".join(sorted(outputs)), "--split-input-file")


# The offsets are dynamic, or the verifier would see that the types disagree with the mutants.
CAST_OF_A_SUBVIEW = """// args: 2
func.func @f(%m: memref<16xi32>, %at: index) -> (i32, i32) {
  %c1 = arith.constant 1 : index
  %v = memref.subview %m[%at] [4] [1] : memref<16xi32> to memref<4xi32, strided<[1], offset: ?>>
  %w = memref.reinterpret_cast %v to offset: [%at], sizes: [4], strides: [1] : memref<4xi32, strided<[1], offset: ?>> to memref<4xi32, strided<[1], offset: ?>>
  %x = memref.load %v[%c1] : memref<4xi32, strided<[1], offset: ?>>
  %y = memref.load %w[%c1] : memref<4xi32, strided<[1], offset: ?>>
  return %x, %y : i32, i32
}
"""


def keep_the_offset_of_the_source(describe, cast, source, index):
    layout = describe(cast, source, index)
    return layout._replace(offset=layout.offset + source.offset)


TRUSTED_MUTANTS = {
    "result 0": spoiled(views.Subview, "describe", lambda at: at._replace(offset=at.offset + 1)),
    "result 1": wrapped(views.ReinterpretCast, "describe", keep_the_offset_of_the_source),
}


@needs_llvm
def test_llvm_agrees_with_the_trusted_base(tmp_path):
    assert not disagreements_with_llvm([CAST_OF_A_SUBVIEW], tmp_path)


@needs_llvm
@pytest.mark.parametrize("spoilt", TRUSTED_MUTANTS, ids=["subview", "reinterpret_cast"])
def test_only_llvm_catches_a_mutant_in_the_trusted_base(spoilt, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        TRUSTED_MUTANTS[spoilt].apply(patch)
        output = rewritten(CAST_OF_A_SUBVIEW, "default")
        assert judge(CAST_OF_A_SUBVIEW, output) == "right"
        found = disagreements_with_llvm([CAST_OF_A_SUBVIEW], tmp_path)
    assert found == {CAST_OF_A_SUBVIEW: [spoilt]}
    assert judge(CAST_OF_A_SUBVIEW, output) == "wrong"
