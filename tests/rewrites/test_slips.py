"""A newcomer's slips in Python get a message that says what to do."""

import pytest
from support import ROOT
from unview.ir import parse
from unview.ir.dialects import memref
from unview.reports import render
from unview.rewrites import PipelineError, optimize, pattern

PATH = ROOT / "examples/concat.mlir"


def test_a_path_is_not_text_and_text_is_not_a_module():
    with pytest.raises(TypeError, match="read_text"):
        parse(PATH)
    with pytest.raises(TypeError, match="parse it first"):
        optimize(PATH.read_text())


@pytest.mark.parametrize("passes", [print, ["cleanup", print]])
def test_a_function_without_the_decorator(passes):
    with pytest.raises(PipelineError, match="@pattern"):
        optimize(parse(PATH.read_text()), passes)


def test_a_pattern_that_answers_true_is_told_so_and_its_edit_is_undone():
    @pattern("erase", root=memref.Copy)
    def erase(copy, builder):
        builder.erase(copy)
        return True

    module = parse(PATH.read_text())
    with pytest.raises(TypeError, match="'erase' gave True"):
        optimize(module, erase)
    assert len(module.walk(memref.Copy)) == 3


def test_a_quick_test_that_edits_is_told_so_and_its_edit_is_undone():
    @pattern("erase", root=memref.Copy, when=lambda copy, context: copy.erase())
    def erase(copy, builder):
        return None

    module = parse(PATH.read_text())
    with pytest.raises(TypeError, match="`when` of the pattern 'erase' has edited"):
        optimize(module, erase)
    assert len(module.walk(memref.Copy)) == 3


def test_a_quick_test_may_build_ir_of_its_own():
    seen = []

    @pattern("look", root=memref.Copy, when=lambda copy, context: parse(PATH.read_text()))
    def look(copy, builder):
        seen.append(copy)

    optimize(parse(PATH.read_text()), look)
    assert len(seen) == 3


def test_a_log_prints_as_its_text():
    log = optimize(parse(PATH.read_text()))
    assert f"{log}\n" == render(log, "txt")
