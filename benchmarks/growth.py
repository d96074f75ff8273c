"""How much longer unview takes on ten times the input, for inputs that are large in one direction.

    growth.py [NAME]...

The commands run in this process, after a run that warms it up, so start-up is not counted.
"""

import contextlib
import gc
import io
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import large_programs
from common import SHARED, best_times, print_table
from unview.cli import main

sys.path.append(str(SHARED / "tools"))
import large_inputs
import large_models

EMITC = "opt IN -p emitc"
EVERY_LOG = " ".join(f"--log LOG.{kind}" for kind in ("txt", "json", "md", "html", "sarif"))


class Case(NamedTuple):
    """A program of any size, its largest size here, and the command that is timed."""

    program: Callable[[int], Iterable[str]]
    size: int
    command: str = "opt IN"
    preparation: str = ""  # a command that runs first, and is not timed


CASES = {
    "concat": Case(large_inputs.concat, 1000),
    "blocks": Case(large_inputs.blocks, 1000),
    "uses": Case(large_inputs.uses, 5000),
    "applies": Case(large_inputs.applies, 320),
    "dead_views": Case(large_inputs.dead_views, 5000),
    "nest": Case(large_inputs.nest, 90, EMITC),
    "carried": Case(large_inputs.carried, 400, EMITC),
    "functions": Case(large_inputs.functions, 400, "check IN IN"),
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
_MODEL_SIZES = {"high_rank": 20, "scalar_gather": 3000}
for kind, write in large_models.KINDS.items():
    model = Case(lambda size, write=write: [write(size)], _MODEL_SIZES.get(kind, 300))
    CASES[kind] = model
    CASES[f"{kind} to-c"] = model._replace(command="to-c IN -o OUT.c --max-dim 8")
    CASES[f"{kind} check"] = model._replace(command="check IN OUT", preparation="opt IN -o OUT")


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


def prepared(case: Case, size: int, scratch: Path) -> Callable[[], None]:
    """Writes the input of one size, and returns a function that runs the command on it."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "IN").write_text("\n".join(case.program(size)))
    if case.preparation:
        run(case.preparation, folder)
    return lambda: run(case.command, folder)


def rows(names: Iterable[str], scratch: Path) -> Iterator[list[str]]:
    """For each case, the CPU time at a tenth of its size and at its size."""
    for name in names:
        case = CASES[name]
        small, large = (prepared(case, size, scratch) for size in (case.size // 10, case.size))
        small()
        gc.collect()
        short, long = best_times([small, large], rounds=2)
        yield [name, f"{case.size:,}", f"{short:.2f}", f"{long:.2f}", f"{long / short:.1f}x"]


if __name__ == "__main__":
    heading = ["Input", "Size", "Seconds at a tenth", "Seconds", "Ratio"]
    with tempfile.TemporaryDirectory() as temporary:
        print_table(heading, rows(sys.argv[1:] or CASES, Path(temporary)))
