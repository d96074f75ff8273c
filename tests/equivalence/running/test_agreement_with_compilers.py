"""The interpreter and the prover share each op's meaning, so that meaning is held against real
compilers.
"""

import itertools
import re

import native
import pytest
from support import ROOT, SHARED, mlir_opt, needs_iree, needs_llvm, needs_shared, tool
from unview.equivalence import programs
from unview.equivalence.fuzzing.campaign import generate
from unview.equivalence.fuzzing.subjects import reference_run
from unview.equivalence.generating.strategies import STOCK_ELEMENTS, programs_for_tools
from unview.ir import parse
from unview.rewrites import optimize


def distinct(strategy, count, wanted=lambda text: True):
    found = {}
    for batch in itertools.count():
        found |= dict.fromkeys(
            program.text for program in generate(strategy, 0, batch) if wanted(program.text)
        )
        if len(found) >= count:
            return list(found)[:count]


@needs_llvm
def test_the_cases_run_as_under_llvm(tmp_path):
    texts = [path.read_text() for path in sorted((ROOT / "tests/cases").glob("*.mlir"))]
    # LLVM 22 crashes on an expand_shape with two dynamic sizes, unless it is folded first.
    folded = [text for text in texts if "output_shape [%rows, %cols]" in text]
    assert len(texts) >= 13 and len(folded) == 1
    (tmp_path / "folded").mkdir()
    assert not native.disagreements_with_llvm(
        [text for text in texts if text not in folded], tmp_path
    )
    assert not native.disagreements_with_llvm(
        folded, tmp_path / "folded", ["--fold-memref-alias-ops"]
    )


def with_harmless_exit(text):
    """All programs run in one process, which a real `exit` would end."""
    return text.replace(
        "func.func private @exit(i32)", "func.func private @exit(%status: i32) { return }"
    )


def with_regions_run_at_once(text):
    """The interpreter runs an `async.execute` as late as it may.

    With no race, running it first gives the same.
    """
    text = re.sub(r'"async.execute"\(\) <.*>', '"scf.execute_region"()', text)
    text = re.sub(r'"async.yield".*', "%done = arith.constant true\nscf.yield %done : i1", text)
    return re.sub(r'"async.await".*', "", text).replace("!async.token", "i1")


def runs_natively(text):
    """No guard may fire, and LLVM 22 lowers an `alloca_scope` of one block only."""
    if not native.can_lower(text):
        return False
    module = parse(text)
    for scope in (op for op in module.walk() if op.name == "memref.alloca_scope"):
        if any(op.regions or op.name.startswith("linalg.") for op in scope.walk()[1:]):
            return False
    return reference_run(module).machine.exit_status is None


@needs_llvm
@pytest.mark.slow
def test_500_generated_programs_run_as_under_llvm(tmp_path, monkeypatch):
    monkeypatch.setattr(
        native,
        "mlir_opt",
        lambda source, *flags: mlir_opt(with_regions_run_at_once(source), *flags),
    )
    texts = distinct(programs(elements=STOCK_ELEMENTS, custom_form=True), 500, runs_natively)
    features = (
        "cf.cond_br",
        "scf.while",
        "call_indirect",
        "memref.view",
        "arith.bitcast",
        "alloca_scope",
        "@exit",
        "async.execute",
    )
    assert [feature for feature in features if not any(feature in text for text in texts)] == []
    assert not native.disagreements_with_llvm(list(map(with_harmless_exit, texts)), tmp_path)


@needs_llvm
def test_mlir_22_accepts_every_kind_of_program():
    mlir_opt(
        "\n// -----\n".join(distinct(programs(elements=STOCK_ELEMENTS), 300)), "--split-input-file"
    )


@needs_llvm
def test_a_disagreement_would_be_seen(tmp_path, monkeypatch):
    text = (ROOT / "tests/cases/negative_stride.mlir").read_text()
    monkeypatch.setattr(
        native, "mlir_opt", lambda source, *flags: mlir_opt(source.replace("-2", "-1"), *flags)
    )
    assert "arg1[6]" in native.disagreements_with_llvm([text], tmp_path)[text]


@needs_llvm
@needs_iree
def test_mlir_22_and_head_accept_the_programs_for_tools():
    text = "\n// -----\n".join(distinct(programs_for_tools(), 100))
    mlir_opt(text, "--split-input-file")
    tool("iree-opt", "--split-input-file", text=text)


@needs_llvm
@needs_shared
def test_static_programs_give_the_same_bytes_as_c(tmp_path):
    texts = distinct(programs(elements=["i32"], static=True, views_only=True), 100)
    modules = list(map(parse, texts))
    for module in modules:
        optimize(module, "emitc")
    assert sum("strided<[-" in text or ", -" in text for text in texts) >= 10
    assert not native.disagreements_with_c(
        texts, list(map(str, modules)), SHARED / "tools/to_c.sh", tmp_path
    )
