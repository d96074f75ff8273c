"""No command loses a file of the user's, leaks a path, or leaves something behind."""

import os
import signal
import subprocess
import sys
import time

import pytest
from support import ROOT, needs_llvm, unview
from unview.rewrites.lowering import llvm_tools

FOLDER = ROOT / "tests/faults/defaults"
CONCAT = ROOT / "examples/concat.mlir"
COMMAND = [sys.executable, "-m", "unview.cli"]


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@needs_llvm
def test_only_our_own_header_is_replaced(tmp_path):
    (tmp_path / "model.h").write_text("int mine;")
    done = unview("to-c", CONCAT, "-o", "model.c", cwd=tmp_path)
    assert done.returncode == 2 and "model.h: error: unview did not write" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["int mine;"]
    (tmp_path / "model.h").unlink()
    for _ in range(2):
        assert unview("to-c", CONCAT, "-o", "model.c", cwd=tmp_path).returncode == 0


def test_a_read_only_file_is_kept(tmp_path):
    path = tmp_path / "out.mlir"
    path.write_text("mine")
    path.chmod(0o444)
    assert unview("opt", CONCAT, "-o", path).returncode == 2
    assert path.read_text() == "mine"


def test_a_log_never_replaces_the_input(tmp_path):
    path = tmp_path / "in.txt"
    path.write_text(CONCAT.read_text())
    os.link(path, tmp_path / "same.txt")
    for log in (path, tmp_path / "same.txt"):
        assert unview("opt", path, "--log", log).returncode == 2
    assert path.read_text() == CONCAT.read_text()


@pytest.mark.parametrize(
    ("command", "text", "words"),
    [
        ("opt", "", "the input is empty"),
        ("opt", "// nothing\n", "the input is empty"),
        ("opt", (FOLDER / "not_bufferized.mlir").read_text(), "bufferize it first"),
        ("opt", (FOLDER / "zero_size_base.mlir").read_text(), "runs out of bounds"),
        pytest.param("to-c", "func.func private @f() { return }", "no public", marks=needs_llvm),
    ],
    ids=range(5),
)
def test_useless_input_leaves_the_old_output(command, text, words, tmp_path):
    (tmp_path / "out.c").write_text("good")
    done = unview(command, "-", "-o", "out.c", stdin=text, cwd=tmp_path)
    assert done.returncode == 2 and "<stdin>:" in done.stderr and words in done.stderr
    assert (tmp_path / "out.c").read_text() == "good"


def test_no_log_shows_a_folder_outside_the_working_one(tmp_path):
    logs = [f"log.{suffix}" for suffix in ("md", "html", "json", "sarif", "txt")]
    text = (FOLDER / "path_in_log.mlir").read_text()
    unview("opt", *(f"--log={log}" for log in logs), stdin=text, cwd=tmp_path)
    for log in logs:
        content = (tmp_path / log).read_text()
        assert "net.py:3:4" in content and "unreleased" not in content


def test_aliases_that_double_are_not_expanded():
    path = FOLDER / "doubling_aliases.mlir"
    assert unview("check", path, "-", stdin=unview("opt", path).stdout).returncode in (0, 3)


def test_a_crash_does_not_exit_with_the_status_of_a_finding():
    crash = "import unview.cli, unview.ir.reading as r; r.parse = None; unview.cli.main()"
    done = subprocess.run([sys.executable, "-c", crash, "opt", CONCAT], capture_output=True)
    assert done.returncode == 70


def test_an_old_tool_is_named(tmp_path):
    old = script(tmp_path / "old", "echo 'Debian LLVM version 20.1.8'")
    flags = ("--mlir-opt", old, "--mlir-translate", old)
    done = unview("to-c", CONCAT, "-o", tmp_path / "m.c", *flags)
    assert done.returncode == 2 and "is of LLVM 20" in done.stderr


def test_a_hung_tool_is_stopped(tmp_path, monkeypatch):
    hung = str(script(tmp_path / "hung", "sleep 600"))
    monkeypatch.setattr(llvm_tools, "_LEAST_SECONDS", 1)
    with pytest.raises(llvm_tools.UnusableTool, match="gave no answer"):
        llvm_tools.StockTools(hung, hung).check_versions()


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return bool(state) and not state.startswith("Z")


def wait_until(holds):
    for _ in range(600):
        if holds():
            return True
        time.sleep(0.1)
    return False


@pytest.mark.parametrize(
    "arguments",
    [
        ("to-c", CONCAT, "-o", "m.c", "--mlir-opt", "../hung", "--mlir-translate", "../hung"),
        ("fuzz", "--against", "../hung", "--jobs", "2"),
    ],
    ids=["to-c", "fuzz"],
)
def test_sigterm_leaves_no_process_and_no_file(arguments, tmp_path):
    script(tmp_path / "hung", "echo $$ $PPID >> ../pids; exec sleep 600")
    (tmp_path / "work").mkdir()
    pids = tmp_path / "pids"
    with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path / "work") as process:
        assert wait_until(lambda: pids.exists() and pids.read_text())
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 128 + signal.SIGTERM
    assert wait_until(lambda: not any(map(is_running, pids.read_text().split())))
    assert not list((tmp_path / "work").iterdir())
