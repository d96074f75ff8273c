"""Each input in examples/found-bugs still shows the fault that its first lines describe."""

import importlib.metadata
import re
import shlex
import subprocess
import sys
from typing import NamedTuple

import pytest
from support import ROOT, SHARED, needs_iree, needs_llvm, needs_shared, tool
from unview.equivalence import Program
from unview.equivalence.fuzzing.subjects import Tool, try_program

IREE_RELEASE = "3.14.0"  # the one that the page calls head
FOLDER = ROOT / "examples/found-bugs"
PAGE = (ROOT / "docs/found-bugs.md").read_text()
HEADER = re.compile(r"// args:.*\n// ([a-z ]+): (.*)\n// reproduce: (.*?) < (\S+)")


class Example(NamedTuple):
    name: str
    text: str
    kind: str
    message: str
    command: str


def read_example(path):
    text = path.read_text()
    kind, message, command, name = HEADER.match(text).groups()
    assert name == path.name
    return Example(name, text, kind, message, command)


EXAMPLES = [read_example(path) for path in sorted(FOLDER.glob("*.mlir"))]
# LLVM's lowering runs the trips of a parallel loop in order, so it cannot show a race.
MISCOMPILES = [
    each for each in EXAMPLES if each.kind == "wrong output" and "a race" not in each.message
]


def with_tools(examples):
    return [
        pytest.param(
            each,
            id=each.name,
            marks=needs_iree if each.command.startswith("iree-opt") else needs_llvm,
        )
        for each in examples
    ]


def reproduce(example):
    """The trial in which the example fails. Another IREE release may have fixed the fault."""
    command = Tool.from_command(example.command, 120, assume_no_alias=True)
    trial = try_program(Program(example.text), command)
    failure = trial.failure
    is_same_fault = (
        failure is not None
        and failure.kind == example.kind
        and (example.kind == "crash" or failure.message.startswith(example.message))
    )
    if not is_same_fault and example.command.startswith("iree-opt"):
        release = importlib.metadata.version("iree-base-compiler")
        if release != IREE_RELEASE:
            pytest.skip(f"IREE {release} does not have this fault")
    assert is_same_fault, failure
    return trial


@pytest.mark.parametrize("example", with_tools(EXAMPLES))
def test_the_command_goes_wrong_as_stated(example, monkeypatch):
    monkeypatch.setenv("LLVM_DISABLE_SYMBOLIZATION", "1")  # a crash is then quick
    reproduce(example)
    if example.kind != "wrong output":
        # The pass is to blame only if the tool takes the input without it.
        assert "func.func" in tool(shlex.split(example.command)[0], text=example.text)


@pytest.mark.slow
@needs_llvm
@needs_shared
@pytest.mark.parametrize("example", with_tools(MISCOMPILES))
def test_llvm_confirms_the_miscompile(example, tmp_path):
    after = tmp_path / "after.mlir"
    after.write_text(reproduce(example).output)
    command = [sys.executable, SHARED / "tools/same_output.py", FOLDER / example.name, after]
    done = subprocess.run(command, text=True, capture_output=True)
    assert done.stdout.startswith(("@f: different output", "@f: AFTER died")), done.stderr


def test_the_page_lists_each_example_with_its_kind():
    rows = re.findall(r"^\|[^|]+\| ([\w ]+) \|.*found-bugs/([\w.-]+)\)", PAGE, re.MULTILINE)
    assert sorted(name for _, name in rows) == [each.name for each in EXAMPLES]
    assert {name for kind, name in rows if kind == "miscompile"} == {m.name for m in MISCOMPILES}
    assert f"{len(EXAMPLES)} distinct faults" in PAGE
    assert f"{len(MISCOMPILES)} miscompiles" in PAGE
    assert f"IREE {IREE_RELEASE}" in PAGE
