"""Folded vector ops still lower, and do under LLVM what the unfolded ones did."""

import random
import re

import pytest
from native import can_lower, disagreements_of_rewrites
from support import ROOT, needs_llvm, prover_off
from unview.equivalence import check
from unview.equivalence.fuzzing.shrinking import Shrinker
from unview.equivalence.fuzzing.subjects import OwnPasses, try_program
from unview.equivalence.generating import statements
from unview.equivalence.generating.strategies import write_program
from unview.equivalence.generating.vector_writer import vector_statement
from unview.equivalence.generating.writer import Options
from unview.ir import parse
from unview.ir.dialects.lanes import LaneAccess
from unview.rewrites import optimize
from unview.rewrites.passes.fold_views.lanes import LaneFold

OPTIONS = Options(("i32", "f32"), 4, False, False, 1, custom_form=True)


def optimized(text):
    """The output, with the `// args:` line of the input, and the log."""
    module = parse(text)
    log = optimize(module, "default")
    return re.search(r"// args:.*\n", text)[0] + str(module), log


@pytest.fixture
def generated(monkeypatch):
    """Programs whose statements are all vector ops, atomics and prefetches."""
    monkeypatch.setattr(statements, "statement", vector_statement)
    return [write_program(random.Random(seed).randrange, OPTIONS) for seed in range(40)]


@pytest.mark.slow
def test_a_wrong_fold_is_found_and_shrunk(generated, monkeypatch):
    monkeypatch.setattr(LaneFold, "runs_along", lambda *arguments: True)
    subject = OwnPasses("fold-views")
    assert not any(try_program(program, subject).failure for program in generated)
    prover_off(monkeypatch)
    trials = ((program, try_program(program, subject)) for program in generated)
    program, trial = next(pair for pair in trials if pair[1].failure)
    shrunk, _ = Shrinker(program, trial, subject, calls=100).shrink()
    assert len(shrunk.text) < len(program.text)
    assert 1 <= len(parse(shrunk.text).walk(LaneAccess)) <= 2


@pytest.mark.slow
@needs_llvm
def test_vector_programs_run_as_under_llvm_after_the_passes(generated, tmp_path):
    texts = [each.text for each in generated if not each.leaves_base]
    texts = [text for text in texts if can_lower(text) and "@exit" not in text]
    parts = (ROOT / "tests/rewrites/passes/fold_lanes.mlir").read_text().split("// -----\n")
    texts += [text for text in parts if "@masked_axes_with_a_gap" in text]
    outputs, logs = zip(*map(optimized, texts))
    assert sum(remark.pattern == "fold-lanes" for log in logs for remark in log.applied) >= 10
    for text, output in zip(texts, outputs):
        assert {each.status for each in check(parse(text), parse(output))} <= {"proved", "tested"}
    assert not disagreements_of_rewrites(texts, outputs, tmp_path)
