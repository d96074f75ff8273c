"""A log against a stored one."""

import json
import re

import pytest
from sample_logs import HERE, HOSTILE, fresh, stored, with_text
from support import unview
from unview.ir import parse
from unview.reports import FORMATS, read_json, render
from unview.reports.baseline import BaselineChanges, changes_since
from unview.rewrites import Log, optimize

NOTHING = BaselineChanges([], [], [], [])


def program(sizes, first=0):
    """One view that escapes for each size, with numbered values."""
    lines = ["func.func @f(%a: memref<64xf32>, %b: memref<64xf32>) {"]
    for number, size in enumerate(sizes, first):
        type_ = f"memref<{size}xf32, strided<[1]>>"
        view = f"%{number} = memref.subview %a[0] [{size}] [1] : memref<64xf32> to {type_}"
        lines += [f'{view} loc("in.mlir":{number}:1)', f'"mine.use"(%{number}) : ({type_}) -> ()']
    return "\n".join([*lines, "return", "}"])


def _log(text, name="new.mlir"):
    return read_json(render(optimize(parse(text, name)), "json"))


def test_moved_lines_new_numbers_and_another_name_change_nothing():
    old, new = _log(program([2, 3, 2]), "old.mlir"), _log("\n\n" + program([2, 2, 3], first=98))
    assert len(new.missed) == 3 and changes_since(old, new) == NOTHING


def test_the_new_miss_is_told_from_those_that_look_like_it():
    changes = changes_since(_log(program([2, 3, 2, 5])), _log(program([2, 2, 3, 2])))
    assert [miss.location.line for miss in changes.new_misses] in ([2], [4])
    assert [miss.location.line for miss in changes.gone_misses] == [8]


def test_a_log_of_the_first_release_serves():
    text = (HERE / "mixed.mlir").read_text()
    assert changes_since(stored(), fresh()) == NOTHING
    assert changes_since(stored(), _log("\n\n\n" + text)) == NOTHING
    (new,) = changes_since(stored(), _log(text + program([2]))).new_misses
    assert new.function == "f"
    assert "The baseline does not record" in render(fresh(), "md", baseline=stored())


def test_assumptions_come_and_go():
    assert len(changes_since(Log(), fresh()).new_assumptions) == 1
    assert len(changes_since(fresh(), Log()).gone_assumptions) == 1


@pytest.mark.parametrize("format_", FORMATS)
def test_any_two_logs_render(format_):
    logs = [stored(), fresh(), with_text(HOSTILE), Log()]
    for log, baseline in zip(logs, [*logs[1:], logs[0]]):
        for text in render(log, format_, baseline=baseline), render(baseline, format_, False, log):
            assert text.replace("\n", "").isprintable()


def _pair():
    copy = "memref.copy %a, %b : memref<64xf32> to memref<64xf32>\nreturn"
    new = program([*range(2, 30), 40]).replace("return", copy)
    return _log(new), _log(program(range(1, 30)), "old.mlir")


@pytest.mark.parametrize("format_", ["txt", "md"])
def test_the_difference_comes_first(format_):
    log, baseline = _pair()
    text = render(log, format_, baseline=baseline)
    assert "2 new misses, 1 miss gone" in text.splitlines()[0] and "+256 B" in text
    assert re.search(r"%28.*%0\b.*Bytes moved.*Left, by bytes", text, re.DOTALL)
    assert text.count("%28") == 1


def test_the_markdown_fits_a_screen():
    log, baseline = _pair()
    assert len(render(log, "md", baseline=baseline).splitlines()) <= 40


def test_json_and_sarif_have_the_changes():
    log, baseline = _pair()
    text = render(log, "json", baseline=baseline)
    changes = json.loads(text)["baseline"]
    assert (changes["bytes_moved_change"], changes["peak_bytes_change"]) == (256, 0)
    assert [miss["location"]["line"] for miss in changes["new_misses"]] == [58, 60]
    assert read_json(text) == log
    (run,) = json.loads(render(log, "sarif", baseline=baseline))["runs"]
    assert [result["baselineState"] for result in run["results"][:3]] == ["new", "new", "unchanged"]
    assert run["properties"]["baseline"] == changes


def test_the_gate_fails_on_new_misses_only(tmp_path):
    old = tmp_path / "old.json"
    old.write_text(render(_log(program([2, 3])), "json"))
    gate = "opt", "--fail-on-missed", "--baseline", old
    assert unview(*gate, stdin="\n" + program([2, 3], first=7)).returncode == 0
    done = unview(*gate, stdin=program([2, 4, 3]))
    assert done.returncode == 1 and "1 new miss" in done.stderr
    assert re.findall(r"<stdin>:(\d+):\d+: remark: missed", done.stderr) == ["4"]


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "old.json: error: No such"), ("\nx", "old.json:2:1: error: "), ("{}", "not an unview")],
)
def test_a_bad_baseline_is_a_plain_error(tmp_path, content, message):
    if content:
        (tmp_path / "old.json").write_text(content)
    done = unview("opt", "--baseline", "old.json", "-o", "out", stdin=program([]), cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_field_of_the_wrong_type_is_refused():
    text = render(fresh(), "json").replace('"line": 24', '"line": "24"')
    with pytest.raises(ValueError, match=r"Expected `int`, got `str`.*line"):
        read_json(text)


def test_a_rise_leads_with_its_ops_and_can_fail_the_gate(tmp_path):
    log, baseline = _pair()
    for format_ in ("txt", "md", "html"):
        assert "bytes moved rose from 0 B to 256 B" in render(log, format_, baseline=baseline)
    assert "What moves more\n\n- **256 B**, line 60" in render(log, "md", baseline=baseline)
    (run,) = json.loads(render(log, "sarif", baseline=baseline))["runs"]
    assert all("baselineState" in result for result in run["results"])
    (tmp_path / "old.json").write_text(render(baseline, "json"))
    copy = "memref.copy %a, %b : memref<64xf32> to memref<64xf32>\nreturn"
    gate = "opt", "--fail-on-growth", "--baseline", tmp_path / "old.json"
    assert unview(*gate, stdin=program([2])).returncode == 0
    assert unview(*gate, stdin=program([2]).replace("return", copy)).returncode == 1
    assert unview("opt", "--fail-on-growth", stdin=program([2])).returncode == 2
