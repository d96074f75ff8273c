"""The command's standard streams and output paths, as a shell sets them up."""

import os
import resource
import subprocess
import sys

import pytest
from support import ROOT, unview

CONCAT = ROOT / "examples/concat.mlir"
SEVEN = "func.func @f() -> i32 {\n  %c = arith.constant 7 : i32\n  return %c : i32\n}\n"


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "in.mlir").write_text(SEVEN)

    def run(script, **options):
        prelude = f'unview() {{ "{sys.executable}" -m unview.cli "$@"; }}; '
        return subprocess.run(
            ["sh", "-c", prelude + script], cwd=tmp_path, text=True, capture_output=True, **options
        )

    return run


@pytest.mark.parametrize(
    "command", ["opt in.mlir", "run in.mlir", "check --json in.mlir in.mlir", "--help"]
)
def test_a_short_write_is_an_error(shell, command):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8))

    environment = os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    done = shell(f"unview {command} > out", preexec_fn=limit_files, env=environment)
    assert done.returncode == 2
    assert done.stderr.endswith(": error: File too large\n")


@pytest.mark.parametrize(
    ("path", "number"), [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/3", 3)]
)
def test_output_to_a_descriptor_keeps_the_file_behind_it(shell, tmp_path, path, number):
    done = shell(
        f"{{ echo a >&{number}; unview opt in.mlir -o {path}; echo b >&{number}; }} {number}> out"
    )
    assert (done.returncode, (tmp_path / "out").read_text()) == (0, f"a\n{SEVEN}b\n")


@pytest.mark.parametrize("option", ["-o new/", "-o in.mlir/", "-o out.mlir --log new.json/"])
def test_a_folder_name_never_becomes_a_file(tmp_path, option):
    (tmp_path / "in.mlir").write_text(SEVEN)
    done = unview("opt", CONCAT, *option.split(), cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith(f"{option.split()[-1]}: error: ")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"in.mlir": SEVEN}


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("opt <&-", 2, "<stdin>: error: Bad file descriptor\n"),
        ("opt in.mlir >&-", 2, "<stdout>: error: Bad file descriptor\n"),
        ("run in.mlir >&-", 2, "<stdout>: error: Bad file descriptor\n"),
        ("opt in.mlir -o out.mlir <&- >&-", 0, ""),
        ("opt in.mlir --log - --print-ir-after-all 2>&-", 0, ""),
        ("opt in.mlir -o /dev/stderr 2>&-", 2, ""),
        ("opt missing.mlir 2>/dev/full", 2, ""),
    ],
)
def test_a_closed_stream_is_an_error_only_if_it_is_needed(shell, command, status, message):
    done = shell(f"unview {command}")
    assert (done.returncode, done.stderr) == (status, message)
