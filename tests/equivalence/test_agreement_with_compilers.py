"""The interpreter and the prover share each op's meaning, so that meaning is held against real compilers."""

import itertools

import native
from support import ROOT, SHARED, mlir_opt, needs_iree, needs_llvm, needs_shared, tool
from unview.equivalence import programs
from unview.equivalence.campaign import generate
from unview.equivalence.strategies import STOCK_ELEMENTS, programs_for_tools
from unview.ir import parse
from unview.rewrites import optimize


def distinct(strategy, count, wanted=lambda text: True):
    found = {}
    for batch in itertools.count():
        found |= dict.fromkeys(program.text for program in generate(strategy, 0, batch) if wanted(program.text))
        if len(found) >= count:
            return list(found)[:count]


@needs_llvm
def test_the_cases_run_as_under_llvm(tmp_path):
    texts = [path.read_text() for path in sorted((ROOT / "tests/cases").glob("*.mlir"))]
    # LLVM 22 crashes on an expand_shape with two dynamic sizes, unless it is folded first.
    folded = [text for text in texts if "output_shape [%rows, %cols]" in text]
    assert len(texts) >= 13 and len(folded) == 1
    (tmp_path / "folded").mkdir()
    assert not native.disagreements_with_llvm([text for text in texts if text not in folded], tmp_path)
    assert not native.disagreements_with_llvm(folded, tmp_path / "folded", ["--fold-memref-alias-ops"])


@needs_llvm
def test_500_generated_programs_run_as_under_llvm(tmp_path):
    assert not native.disagreements_with_llvm(
        distinct(programs(elements=STOCK_ELEMENTS), 500, native.can_lower), tmp_path
    )


@needs_llvm
def test_a_disagreement_would_be_seen(tmp_path, monkeypatch):
    text = (ROOT / "tests/cases/negative_stride.mlir").read_text()
    monkeypatch.setattr(native, "mlir_opt", lambda source, *flags: mlir_opt(source.replace("-2", "-1"), *flags))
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
    assert not native.disagreements_with_c(texts, list(map(str, modules)), SHARED / "tools/to_c.sh", tmp_path)
