"""What the benchmarks share. They read the models and the LLVM harness from ../shared."""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import ModuleType

SHARED = Path(__file__).resolve().parents[2] / "shared"
UNVIEW = str(Path(sys.executable).with_name("unview"))


def llvm_harness() -> ModuleType:
    """The module that compiles MLIR with LLVM and calls the result."""
    sys.path.append(str(SHARED / "tools"))
    import same_output

    return same_output


def best_times(calls: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The least CPU time of each call, which must do its work in this process.

    They take turns, so that a busy moment hits all of them alike.
    """
    best = [float("inf")] * len(calls)
    for _ in range(rounds):
        for position, call in enumerate(calls):
            start = time.process_time()
            call()
            best[position] = min(best[position], time.process_time() - start)
    return best


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> list[Sequence[object]]:
    """Prints a Markdown table, each row as soon as it is known, and returns the rows."""
    print("| " + " | ".join(heading) + " |\n" + "|---" * len(heading) + "|", flush=True)
    printed = []
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
        printed.append(row)
    return printed
