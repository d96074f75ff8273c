"""The text, JSON and SARIF logs, and what holds for every format."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from urllib.parse import unquote

import click
import pytest
from sample_logs import HERE, HOSTILE, fresh, stored, with_text
from support import unview
from unview.ir import Location, parse
from unview.reports import FORMATS, read_json, render
from unview.rewrites import Log, optimize


def test_text_reads_as_diagnostics_and_ends_with_a_count():
    lines = render(stored(), "txt").splitlines()
    at = lines.index(
        "mixed.mlir:6:3: remark: applied: the copy from %in to %out is now 2 loops [copy-elided]"
    )
    assert lines[at + 1] == "  out[1 + i, 2 + j] = in[i, j] for i < 2, j < 3"
    assert any(line.startswith("  assumes view-within-base: ") for line in lines)
    assert "  saves 32 bytes" in lines
    assert "mixed.mlir:25:3: note: blocked by func.call" in lines
    assert (
        lines[-1]
        == "3 rewrites applied, 3 proved, 1 missed; views 3 -> 1; copies 3 -> 0; bytes allocated 32 -> 0"
    )


def test_color_adds_only_color():
    colored = render(stored(), "txt", color=True)
    assert "\x1b[" in colored
    assert click.unstyle(colored) == render(stored(), "txt")


@pytest.mark.parametrize("make", [fresh, Log, lambda: with_text(HOSTILE)])
def test_json_reads_back_whole(make):
    assert read_json(render(make(), "json")) == make()


def is_part_of(old, new):
    """The schema only gains fields."""
    if isinstance(old, dict):
        return all(key in new and is_part_of(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_part_of, old, new))
    return old == new


def test_every_field_of_schema_1_is_read_and_still_written():
    expected = json.loads((HERE / "mixed.schema1.json").read_text())
    assert is_part_of(expected, json.loads(render(stored(), "json")))


def test_unknown_json_fields_are_ignored():
    data = json.loads(render(stored(), "json"))
    for remark in data["remarks"]:
        remark["later"] = remark["location"]["later"] = 1
    assert read_json(json.dumps(data)) == stored()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"schema": 2, "remarks": []}', "has schema 2"),
        ('{"schema": 1}', "missing required field `remarks`"),
        ('{"schema": 1, "remarks": [3]}', "not an unview log"),
        ("[]", "not an unview log"),
    ],
)
def test_other_json_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read_json(text)


def test_an_unknown_format_names_the_choices():
    with pytest.raises(ValueError, match="txt, json, md, html, sarif"):
        render(Log(), "pdf")


def _run(log):
    return json.loads(render(log, "sarif"))["runs"][0]


@pytest.mark.parametrize("make", [stored, lambda: with_text(HOSTILE)])
def test_sarif_has_what_code_scanning_requires(make):
    document = json.loads(render(make(), "sarif"))
    assert document["version"] == "2.1.0" and document["$schema"].endswith("sarif-2.1.0.json")
    (run,) = document["runs"]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert run["tool"]["driver"]["name"] and run["results"]
    for result in run["results"]:
        assert all(
            rules[result["ruleId"]][key]["text"]
            for key in ("shortDescription", "fullDescription", "help")
        )
        place = result["locations"][0]["physicalLocation"]
        assert re.fullmatch(r"[\w./%~-]+", place["artifactLocation"]["uri"], re.ASCII)
        assert (
            unquote(place["artifactLocation"]["uri"], errors="surrogateescape")
            == make().remarks[0].location.file
        )
        assert all(
            place["region"][key] >= 1
            for key in ("startLine", "startColumn", "endLine", "endColumn")
        )
        assert result["message"]["text"]
        # GitHub's upload action adds its own primaryLocationLineHash, and warns of any other.
        assert result["partialFingerprints"].keys() == {"unviewRemark/v1"}
    fingerprints = {result["partialFingerprints"]["unviewRemark/v1"] for result in run["results"]}
    assert len(fingerprints) == len(run["results"])


def test_sarif_shows_misses_and_assumptions_on_their_lines():
    def line(location):
        return location["physicalLocation"]["region"]["startLine"]

    results = _run(stored())["results"]
    found = [
        (result["ruleId"], result["level"], line(result["locations"][0])) for result in results
    ]
    assert found == [("view-escapes", "warning", 24), ("view-within-base", "note", 12)]
    assert line(results[0]["relatedLocations"][0]) == 25


def test_sarif_warns_of_a_changed_public_signature():
    text = "func.func @outer(%a: memref<f32>) { return }\nfunc.func private @inner(%a: memref<f32>) { return }"
    log = optimize(parse(text), "promote-rank0")
    (result,) = _run(log)["results"]
    assert (
        len(log.applied) == 2
        and result["level"] == "warning"
        and "@outer" in result["message"]["text"]
    )


def test_a_sarif_alert_survives_a_move_even_to_no_line():
    (miss,) = stored().missed
    remarks = (
        replace(miss, location=Location("a", line), message=f"see line {line + 1}")
        for line in (7, 0)
    )
    here, moved = (_run(Log([remark]))["results"][0] for remark in remarks)
    assert here["partialFingerprints"] == moved["partialFingerprints"]
    assert moved["locations"][0]["physicalLocation"]["region"]["startLine"] == 1


def test_sarif_messages_hold_no_link_or_placeholder():
    text = _run(with_text(HOSTILE))["results"][0]["message"]["text"]
    assert "[l] (http" in text and "{{0}}" in text and text.isprintable()


@pytest.mark.parametrize("format_", FORMATS)
def test_no_format_passes_on_a_control_character(format_):
    assert render(with_text(HOSTILE), format_).replace("\n", "").isprintable()


def test_a_name_cannot_forge_a_line_of_the_text_log():
    assert render(with_text("a\rb"), "txt").count("\n") == render(with_text("ab"), "txt").count(
        "\n"
    )
    assert not re.search("^# h", render(with_text(HOSTILE), "txt"), re.MULTILINE)


def test_logs_do_not_depend_on_the_run_or_the_folder(tmp_path, monkeypatch):
    def logs(seed):
        folder = tmp_path / seed
        folder.mkdir()
        (folder / "in.mlir").write_bytes(
            (HERE / "mixed.mlir").read_bytes().replace(b"@pad", b'@"<b>\\1B\xff`"')
        )
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        done = unview(
            "opt", folder / "in.mlir", "-o", "out", *(f"--log=log.{x}" for x in FORMATS), cwd=folder
        )
        assert done.returncode == 0, done.stderr
        return [(folder / f"log.{suffix}").read_text(encoding="utf-8") for suffix in FORMATS]

    assert logs("1") == logs("2")


def test_jinja_is_imported_only_for_html():
    code = "import sys, unview.reports; sys.exit('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
