"""How much longer unview takes on ten times the input, for inputs that are large in one direction.

    growth.py [NAME]...

Each command runs once, in a fork of this process. So imports are not counted, and no run finds
what another has remembered.
"""

import contextlib
import importlib
import io
import multiprocessing
import resource
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import large_programs
from common import SHARED, print_table
from unview.cli import main

sys.path.append(str(SHARED / "tools"))
import large_inputs
import large_models

# What the commands would import when they first need it.
LAZY_IMPORTS = (
    "unview.analysis.checker.batches",
    "unview.cli.check",
    "unview.cli.opt",
    "unview.cli.to_c",
    "unview.equivalence",
    "unview.rewrites.lowering.convert",
    "networkx",
)
EMITC = "opt IN -p emitc"
EVERY_LOG = " ".join(f"--log LOG.{kind}" for kind in ("txt", "json", "md", "html", "sarif"))


class Case(NamedTuple):
    """A program of any size, its largest size here, and the command that is timed."""

    program: Callable[[int], Iterable[str]]
    size: int
    command: str = "opt IN"
    preparation: str = ""  # a command that runs first, and is not timed


CASES = {
    "nest emitc": Case(large_inputs.nest, 90, EMITC),
    "carried emitc": Case(large_inputs.carried, 500, EMITC),
    "reused": Case(large_programs.reused, 400),
    "accumulators": Case(large_programs.accumulators, 400),
    "split": Case(large_programs.split, 400),
    "copies": Case(large_programs.copies, 400),
    "layers": Case(large_programs.layers, 400),
    "subviews": Case(large_programs.subviews, 400),
    "branches": Case(large_programs.branches, 400),
    "dead_stores": Case(large_programs.dead_stores, 1000),
    "calls": Case(large_programs.calls, 400),
    "constants": Case(large_programs.constants, 400),
    "cells": Case(large_programs.cells, 400, EMITC),
    "temporaries": Case(large_programs.temporaries, 400, "to-c IN -o OUT.c"),
    "logs": Case(
        large_programs.refusals,
        1000,
        f"opt IN {EVERY_LOG} --baseline OLD.json",
        preparation="opt IN --log OLD.json",
    ),
    "checked": Case(large_programs.split, 400, "check IN OUT", preparation="opt IN -o OUT"),
}
_SIZES = {"concat": 1000, "blocks": 1000, "uses": 5000, "applies": 320, "dead_views": 5000}
_SIZES |= {"nest": 90, "carried": 500, "functions": 800, "high_rank": 20, "scalar_gather": 3000}
_WRITERS = {kind: lambda n, write=write: [write(n)] for kind, write in large_models.KINDS.items()}
for kind, program in (large_inputs.KINDS | _WRITERS).items():
    case = CASES[kind] = Case(program, _SIZES.get(kind, 300))
    CASES[f"{kind} to-c"] = case._replace(command="to-c IN -o OUT.c --max-dim 8")
    CASES[f"{kind} check"] = case._replace(command="check IN OUT", preparation="opt IN -o OUT")


def run(command: str, folder: Path) -> None:
    """Runs unview on the files in `folder`. It must succeed."""
    messages = io.StringIO()
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())),
        contextlib.redirect_stderr(messages),
    ):
        try:
            main(command.split())
        except SystemExit as stop:
            assert not stop.code, f"unview {command} ended with {stop.code}: {messages.getvalue()}"


def seconds_of(command: str, folder: Path) -> float:
    """The CPU time of a command, with that of the tools that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    child = multiprocessing.get_context("fork").Process(target=run, args=(command, folder))
    child.start()
    child.join()
    assert child.exitcode == 0, f"unview {command} failed"
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def seconds_at(case: Case, size: int, scratch: Path) -> float:
    """Writes the input of one size, and times the command on it."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "IN").write_text("\n".join(case.program(size)))
    if case.preparation:
        seconds_of(case.preparation, folder)
    return seconds_of(case.command, folder)


def rows(names: Iterable[str], scratch: Path) -> Iterator[list[str]]:
    """For each case, the CPU time at a tenth of its size and at its size."""
    for name in names:
        case = CASES[name]
        short, long = (seconds_at(case, size, scratch) for size in (case.size // 10, case.size))
        yield [name, f"{case.size:,}", f"{short:.2f}", f"{long:.2f}", f"{long / short:.1f}x"]


if __name__ == "__main__":
    for module in LAZY_IMPORTS:
        importlib.import_module(module)
    heading = ["Input", "Size", "Seconds at a tenth", "Seconds", "Ratio"]
    with tempfile.TemporaryDirectory() as temporary:
        print_table(heading, rows(sys.argv[1:] or CASES, Path(temporary)))
