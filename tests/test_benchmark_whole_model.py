"""The benchmark of whole models notices a wrong result. Nothing here looks at a time."""

import importlib

import pytest
from support import ROOT, needs_llvm, needs_shared

pytestmark = [needs_llvm, needs_shared]

STREAMING = """// integers below: 2
memref.global "private" @state : memref<4xi32> = dense<7>
func.func @step(%in: memref<4xi32>, %out: memref<4xi32>) {
  %state = memref.get_global @state : memref<4xi32>
  linalg.copy ins(%state : memref<4xi32>) outs(%out : memref<4xi32>)
  memref.copy %in, %state : memref<4xi32> to memref<4xi32>
  return
}
"""


@pytest.fixture
def whole_model(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("whole_model")


def test_the_loop_stage_keeps_the_range_of_the_inputs(whole_model):
    text = whole_model.Model.at_stage("step", "loops", STREAMING).text
    assert text.startswith("// integers below: 2\n")
    assert "linalg." not in text


def test_a_wrong_state_is_noticed_although_the_result_is_right(whole_model, monkeypatch, tmp_path):
    forgetful = STREAMING.replace("memref.copy", "// memref.copy")
    monkeypatch.setattr(whole_model, "results", lambda text: [text, forgetful])
    model = whole_model.Model("step", "linalg", STREAMING)
    assert whole_model.figures(model, tmp_path)[-1] == "same / different output"


def test_each_column_of_verdicts_notices_a_wrong_result(whole_model, monkeypatch):
    def right_and_wrong(text):
        return [text, text.replace("dense<7>", "dense<8>")]

    monkeypatch.setattr(whole_model, "results", right_and_wrong)
    monkeypatch.setattr(whole_model, "with_deallocs", lambda text: text)
    model = whole_model.Model("step", "linalg", STREAMING)
    assert whole_model.verdicts(model) == ["same / different output"] * 3
