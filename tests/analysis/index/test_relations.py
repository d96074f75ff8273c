"""isl's budget ends an operation with an Obstacle, wherever it runs out."""

from pathlib import Path

import pytest
from unview.analysis.index import relations, terms
from unview.analysis.outcomes import Obstacle
from unview.ir import parse
from unview.rewrites import optimize


def test_each_budget_gives_the_answer_or_an_obstacle(monkeypatch):
    i, j = terms.counters(2)
    outcomes = set()
    for steps in range(1, 150):
        # Answers are remembered, so each budget gets a question of its own.
        step = relations.function(2, (12345 * i + j + steps, 7 * i - j))
        with monkeypatch.context() as patch:
            patch.setattr(relations, "MOST_STEPS", steps)
            try:
                outcomes.add(step.beside(step).inverse().inverse() is step)
            except Obstacle as obstacle:
                outcomes.add(obstacle.code)
    assert outcomes == {"proof-budget", True}


@pytest.mark.slow
def test_a_relation_of_many_pieces_does_not_crash_isls_printer():
    module = parse(Path(__file__).with_name("intricate.mlir").read_text())
    assert "proof-budget" in {remark.code for remark in optimize(module, "emitc").missed}


def test_a_relation_of_few_pieces_does_not_crash_isls_printer():
    module = parse(Path(__file__).with_name("shared_pieces.mlir").read_text())
    assert optimize(module, "emitc", assume_no_alias=True).applied
