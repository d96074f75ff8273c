"""The interpreter and the prover share each op's meaning, so that meaning is held against real
compilers.
"""

import itertools
import re
from types import SimpleNamespace

import native
import pytest
from c_driver import converted, differences
from support import ROOT, SHARED, mlir_opt, needs_iree, needs_llvm, needs_shared, tool
from unview.equivalence import programs
from unview.equivalence.fuzzing.campaign import generate
from unview.equivalence.fuzzing.subjects import reference_run
from unview.equivalence.generating.strategies import STOCK_ELEMENTS, programs_for_tools
from unview.ir import parse
from unview.rewrites import optimize
from unview.rewrites.lowering.options import NotConvertible


def distinct(strategy, count, wanted=lambda text: True, seed=0):
    found = {}
    for batch in itertools.count():
        found |= dict.fromkeys(
            program.text for program in generate(strategy, seed, batch) if wanted(program.text)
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
    others = [text for text in texts if text not in folded]
    assert not native.disagreements_of_rewrites(others, others, tmp_path)
    assert not native.disagreements_with_llvm(
        folded, tmp_path / "folded", ["--fold-memref-alias-ops"]
    )


def rewritten(text, passes):
    """With no assumption, as some programs break `view-within-base` on purpose."""
    module = parse(text)
    optimize(module, passes, no_assume=True)
    stated = text.partition("\n")[0]
    return re.sub(r"^(?=\s*func.func @f\()", stated + "\n", str(module), flags=re.MULTILINE)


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
    if not native.can_lower(text) or "nontemporal" in text:  # llc -O2 crashes on some such loads
        return False
    module = parse(text)
    for scope in (op for op in module.walk() if op.name == "memref.alloca_scope"):
        loops = ("linalg.", "vector.transfer")
        if any(op.regions or op.name.startswith(loops) for op in scope.walk()[1:]):
            return False
    is_whole_run = reference_run(module).machine.exit_status is None
    return is_whole_run and not native.has_negative_stride(text)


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
    texts = list(map(with_harmless_exit, texts))
    assert not native.disagreements_with_llvm(texts, tmp_path)


def is_convertible(text):
    try:
        converted(text, max_dim=64, tools=SimpleNamespace(to_c=lambda *_: ""))
    except NotConvertible:
        return False
    return "You supply" not in text


@needs_llvm
@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_2000_rewritten_programs_run_as_their_inputs_do_at_o2(seed, tmp_path, monkeypatch):
    """The interpreter carries the inputs' results, and LLVM is held to those first."""
    monkeypatch.setattr(
        native,
        "mlir_opt",
        lambda source, *flags: mlir_opt(with_regions_run_at_once(source), *flags),
    )
    texts = distinct(
        programs(elements=STOCK_ELEMENTS, custom_form=True),
        200,
        runs_natively,
        seed,
    )
    assert not native.disagreements_with_llvm(list(map(with_harmless_exit, texts)), tmp_path)
    for passes in ("default", "llvm"):
        (tmp_path / passes).mkdir()
        outputs = [with_harmless_exit(rewritten(text, passes)) for text in texts]
        assert not native.disagreements_with_llvm(outputs, tmp_path / passes), passes
    for_c = [
        native.renamed(with_harmless_exit(text), number)
        for number, text in enumerate(texts)
        if is_convertible(text)
    ]
    found, compared = differences("".join(for_c), tmp_path, max_dim=64)
    assert not found and compared >= 40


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
    assert "arg1[6]" in native.disagreements_with_llvm([text], tmp_path, level="-O0")[text]


@needs_llvm
@needs_iree
def test_mlir_22_and_head_accept_the_programs_for_tools():
    text = "\n// -----\n".join(distinct(programs_for_tools(), 100))
    mlir_opt(text, "--split-input-file")
    tool("iree-opt", "--split-input-file", text=text)


@needs_llvm
@needs_shared
@pytest.mark.slow
def test_static_programs_give_the_same_bytes_as_c(tmp_path):
    texts = distinct(programs(elements=["i32"], static=True, views_only=True), 100)
    modules = list(map(parse, texts))
    for module in modules:
        optimize(module, "emitc")
    assert sum("strided<[-" in text or ", -" in text for text in texts) >= 10
    assert not native.disagreements_with_c(
        texts, list(map(str, modules)), SHARED / "tools/to_c.sh", tmp_path
    )
