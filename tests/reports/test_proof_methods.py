"""How the logs show which kind of proof a rewrite got."""

import json
from dataclasses import replace

import pytest
from sample_logs import stored
from unview.reports import read_json, render
from unview.reports.summary import method_meaning
from unview.rewrites import Log

METHODS = ["checker", "promote-rank0"]


def proved_by(method):
    remark = stored().applied[0]
    return Log([replace(remark, proof=replace(remark.proof, method=method))])


@pytest.mark.parametrize("method", [*METHODS, "arena", "of-a-later-version"])
def test_the_method_is_shown_with_its_meaning_and_is_stored(method):
    log, meaning = proved_by(method), method_meaning(method)
    assert f"Proof (proved), by `{method}`, that {meaning}:" in render(log, "md")
    assert f"By <code>{method}</code>: {meaning}." in render(log, "html")
    data = json.loads(render(log, "json"))
    assert (data["schema"], data["remarks"][0]["proof"]["method"]) == (1, method)
    assert read_json(render(log, "json")) == log


def test_each_method_has_words_of_its_own():
    assert len({method_meaning(method) for method in [*METHODS, "other"]}) == len(METHODS) + 1


def test_a_log_from_before_there_were_methods_shows_none():
    assert {remark.proof.method for remark in stored().applied} == {""}
    assert "Proof (proved):" in render(stored(), "md")
    assert "By <code>" not in render(stored(), "html")
