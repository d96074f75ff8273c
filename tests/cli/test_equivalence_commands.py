import json

import pytest
from click.testing import CliRunner
from support import ROOT
from unview.cli import main

CASE = ROOT / "tests/cases/dynamic_cast_offset.mlir"


def unview(*args, stdin=None):
    result = CliRunner().invoke(main, list(map(str, args)), input=stdin, catch_exceptions=False)
    return result.exit_code, result.stdout, result.stderr


def test_run_prints_what_changed():
    status, out, _ = unview("run", CASE, "--args", "0")
    assert (status, out[:38]) == (0, "%dst = [[1000, 1001, 1002, 2003, 2004]")
    assert "[[2000, 2001, 2002, 2003, 1000]" in unview("run", CASE)[1]


@pytest.mark.parametrize("args", [["--args", "7 -2"], ["--args", "7", "-2"]])
def test_run_takes_arguments_as_one_word_or_many(args):
    text = "func.func @f(%a: i8, %b: i8) -> i8 {\n%r = arith.muli %a, %b : i8\nreturn %r : i8\n}"
    assert unview("run", "-", *args, stdin=text)[:2] == (0, "result 0 = -14\n")


def test_run_tells_undefined_from_undecided():
    status, _, err = unview("run", CASE, "--args", "18")
    assert (
        status,
        err.startswith(f"{CASE}:5:3: undefined behaviour: memref.copy: element 20"),
    ) == (1, True)
    assert unview("run", CASE, "--steps", "1")[0] == 3


def test_check_gives_the_worst_verdict_as_json(tmp_path):
    text = "func.func @a(%x: i8, %y: i8) -> i8 {{ return %x : i8 }}\nfunc.func @b(%x: i8, %y: i8) -> i8 {{ return {} : i8 }}"
    (before := tmp_path / "before.mlir").write_text(text.format("%x"))
    status, out, _ = unview("check", before, "-", "--json", stdin=text.format("%y"))
    report = json.loads(out)
    assert (status, report["verdict"]) == (1, "refuted")
    assert [(each["function"], each["verdict"]) for each in report["functions"]] == [
        ("a", "proved"),
        ("b", "refuted"),
    ]
    assert sorted(report["functions"][1]["args"].split()) == ["0", "1"]
    assert unview("check", before, "-", "--function", "a", stdin=text.format("%y"))[0] == 0


@pytest.mark.parametrize(
    "text",
    [
        "module {}",
        "func.func @f(%n: i8) {\n%z = arith.subi %n, %n : i8\n%q = arith.divsi %n, %z : i8\nreturn\n}",
    ],
)
def test_check_does_not_pass_what_it_could_not_compare(tmp_path, text):
    (path := tmp_path / "f.mlir").write_text(text)
    assert unview("check", path, path)[0] == 3


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["run", CASE, "--function", "g"], "there is no function @g"),
        (["run", CASE, "--args", "four"], "expected a value of type index"),
        (["run", CASE, "--arg", "4"], "No such option"),
        (["run", CASE, "4"], "arguments follow --args"),
        (["run", "missing.mlir"], "missing.mlir: error"),
        (["check", CASE, CASE, "--function", "g"], "there is no function @g"),
        (["check", "-", "-"], "Only one"),
        (["fuzz", "-p", "elide"], "elide"),
        (["fuzz", "-p", "cleanup", "--against", "cat"], "not both"),
        (["fuzz", "--against", "no-such-tool"], "there is no command"),
        (["fuzz", "--against", "cat | cat"], "no shell"),
        (["fuzz", "--against", "cat '"], "cannot be split"),
        (["fuzz", "--seconds", "nan"], "not a number of seconds"),
        (["fuzz", "--examples", "0"], "range"),
    ],
)
def test_bad_usage_is_explained(args, message):
    status, _, err = unview(*args)
    assert status == 2
    assert message in err
