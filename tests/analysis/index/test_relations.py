"""isl's budget ends an operation with an Obstacle, wherever it runs out."""

import pytest
from unview.analysis.index import relations, terms
from unview.analysis.outcomes import Obstacle


def test_each_budget_gives_the_answer_or_an_obstacle(monkeypatch):
    i, j = terms.counters(2)
    for steps in range(1, 400):
        # Answers are remembered, so each budget gets a question of its own.
        step = relations.function(2, (12345 * i + j + steps, terms.floor(7 * i + j, 3)))
        with monkeypatch.context() as patch:
            patch.setattr(relations, "MOST_STEPS", steps)
            try:
                inverse = step.inverse()
            except Obstacle as obstacle:
                assert obstacle.code == "proof-budget"
                continue
        assert steps > 1 and step <= inverse.inverse() <= step
        return
    pytest.fail("no budget was enough")
