"""`unview opt`, as a process."""

import json
import signal
import subprocess
import sys

import pytest
from support import ROOT, unview
from unview.rewrites.pipeline import resolve

CONCAT = ROOT / "examples/concat.mlir"
UNRANKED = """func.func @f(%a: memref<4xi8>, %u: memref<*xi8>) {
  %v = memref.reinterpret_cast %u to offset: [0], sizes: [4], strides: [1] : memref<*xi8> to memref<4xi8>
  memref.copy %a, %v : memref<4xi8> to memref<4xi8>
  return
}"""
COMMAND = [sys.executable, "-m", "unview.cli", "opt"]


def test_ir_goes_to_standard_output_and_the_log_does_not(tmp_path):
    done = unview("opt", CONCAT, "--log", "-", "--log", tmp_path / "log.json", "--fail-on-missed")
    assert done.returncode == 0
    assert "scf.for" in done.stdout
    assert "remark" not in done.stdout
    assert "concat.mlir:4:3: remark:" in done.stderr
    log = (tmp_path / "log.json").read_text()
    applied = [remark for remark in json.loads(log)["remarks"] if remark["outcome"] == "applied"]
    assert [remark["proof"]["status"] for remark in applied] == ["proved"] * 3
    assert str(ROOT) not in log


def test_it_stands_in_for_mlir_opt():
    flags = [
        "-memref-elide-reinterpret-cast",
        "--allow-unregistered-dialect",
        "-mlir-print-op-generic",
        "-split-input-file",
    ]
    done = unview("opt", *flags, stdin=f"{CONCAT.read_text()}// -----\n{CONCAT.read_text()}")
    assert [part.count('"scf.for"') for part in done.stdout.split("// -----")] == [6, 6]


def test_the_gate_fails_on_a_miss_and_names_it():
    done = unview("opt", "--fail-on-missed", stdin=UNRANKED)
    assert done.returncode == 1
    assert "<stdin>:3:3: remark: missed:" in done.stderr


@pytest.mark.parametrize(("passes", "status"), [("default", 0), ("forward-copies", 1)])
def test_a_saving_that_was_missed_fails_the_gate_only_if_it_was_asked_for(passes, status):
    hazard = (ROOT / "tests/rewrites/passes/forward_hazards.mlir").read_text().split("// -----")[0]
    assert unview("opt", "-p", passes, "--fail-on-missed", stdin=hazard).returncode == status


def test_debugging_flags():
    done = unview("opt", CONCAT, "--print-ir-after-all", "--timing", "--max-rewrites", "1")
    assert done.stderr.count("IR Dump After") == len(resolve("default"))
    assert " s  elide-copies" in done.stderr
    assert done.stdout.count("memref.copy") == 2
    assert "{keep-contiguous}" in unview("opt", "--list-passes").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bad.mlir"], "bad.mlir:2:8: error: %x is not defined\nreturn %x : i32\n       ^"),
        (["missing.mlir"], "missing.mlir: error: No such file"),
        ([CONCAT, "--log", "no/such/folder.json"], "no/such/folder.json: error: No such file"),
        ([CONCAT, "--log", "log.pdf"], "must end in"),
        ([CONCAT, "-p", "clenup"], "did you mean 'cleanup'"),
        ([CONCAT, "--elide-copies"], "Write -p elide-copies."),
        ([CONCAT, "--canonicalize"], "Passes go after -p"),
        ([CONCAT, "--pass-pipeline=builtin.module(cse)"], "Passes go after -p"),
        ([CONCAT, "--asume-no-alias"], "--assume-no-alias"),
    ],
)
def test_failure_is_a_message_and_damages_no_file(arguments, message, tmp_path):
    (tmp_path / "bad.mlir").write_text("func.func @f() -> i32 {\nreturn %x : i32\n}")
    (tmp_path / "out.mlir").write_text("precious")
    done = unview("opt", *arguments, "-o", "out.mlir", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.mlir", "out.mlir"]
    assert (tmp_path / "out.mlir").read_text() == "precious"


def test_a_file_in_place_of_the_command_is_pointed_to_opt():
    done = unview(CONCAT)
    assert done.returncode == 2 and f"unview opt '{CONCAT}'" in done.stderr


def test_utf16_is_named(tmp_path):
    (tmp_path / "wide.mlir").write_text(CONCAT.read_text(), "utf-16")
    done = unview("opt", "wide.mlir", "--output", "out.mlir", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr == "wide.mlir:1:1: error: the file is in UTF-16; save it as UTF-8\n"


def test_a_file_can_be_rewritten_in_place_whatever_its_comments_are_in(tmp_path):
    path = tmp_path / "model.mlir"
    path.write_bytes("// привет\r\n".encode("cp1251") + CONCAT.read_bytes())
    path.chmod(0o640)
    assert unview("opt", path, "-o", path).returncode == 0
    assert (path.read_text(), path.stat().st_mode & 0o777) == (unview("opt", CONCAT).stdout, 0o640)


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen(
        COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        process.stdin.write(CONCAT.read_bytes())
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_ends_quietly():
    def restore_interrupts():  # a test runner in the background may be ignoring them
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        COMMAND, stdin=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=restore_interrupts
    ) as process:
        process.stdin.write(
            b" " * (1 << 20)
        )  # more than a pipe holds, so this returns once the command is reading
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"unview: interrupted\n", 130)


def test_help_imports_nothing_heavy():
    probe = "import sys, unview.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", probe], text=True, capture_output=True
    ).stdout.split()
    assert "click" in loaded
    assert not {"sympy", "networkx", "hypothesis", "jinja2", "unview.ir"} & set(loaded)
