"""Takes the models with dynamic shapes in ../shared/exported to C, as they are.

Each arena stands beside that of the same model with its sizes fixed at the bounds. The C runs under
the sanitizers at the least size, at the largest and at one between, and must give LLVM's bytes.
"""

import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from c_harness import Recording, arena_bytes, calls_of, run, with_functions
from c_models import SANITIZED, prepare, verdict
from common import SHARED, UNVIEW, print_table
from whole_model import Model, mlir_opt

HEADING = ["Model", "`--max-dim`", "MB of arena", "With fixed sizes", "Output", "Past the bound"]


class Export(NamedTuple):
    """`sizes` gives every `?` of the arguments, in order, from one of the `lengths`."""

    bounds: str
    lengths: Sequence[int]
    sizes: Callable[[int], Sequence[int]]


def _image(side: int) -> list[int]:
    batch, smaller = 1 + (side > 32), (side + 3) // 4
    return [batch, side, side, batch, smaller, smaller]


EXPORTS = {
    "cnn_dynamic": Export("arg0:0=2,64", (1, 23, 64), _image),
    "dinov2_dynamic": Export("257", (1, 38, 257), lambda tokens: [tokens] * 2),
    "whisper_decoder_dynamic": Export("448", (1, 100, 447), lambda n: [n] * 4 + [n + 1] * 4),
}


def with_fixed_sizes(text: str, sizes: Sequence[int]) -> str:
    """The model inlined into a caller with static shapes, which LLVM then propagates."""
    (call,) = calls_of(text, [sizes])
    text = with_functions(text, [call.as_mlir("fixed")])
    hidden = re.sub(rf"func\.func @{call.function}\b", f"func.func private @{call.function}", text)
    return mlir_opt(hidden, "--inline", "--canonicalize", "--cse", "--canonicalize")


def row(name: str, folder: Path) -> list[str]:
    """The cells under HEADING."""
    export, text = EXPORTS[name], (SHARED / f"exported/{name}.mlir").read_text()
    sizes = list(map(export.sizes, export.lengths))
    source, recording = prepare(Model(name, "linalg", text), folder, sizes)
    run(UNVIEW, "to-c", source, "-o", folder / "model.c", "--max-dim", export.bounds)
    arena, output = arena_bytes(folder), verdict(recording, folder, SANITIZED)

    (past,) = calls_of(text, [export.sizes(export.lengths[-1] + 1)])
    too_large = replace(recording, calls=[past], trials=1, before=bytes(sum(past.byte_counts)))
    stops = _stops(too_large, folder)

    fixed = with_fixed_sizes(source.read_text(), sizes[-1])
    run(UNVIEW, "to-c", "-", "-o", folder / "model.c", given=fixed.encode())
    arenas = (f"{size / 1e6:.3g}" for size in (arena, arena_bytes(folder)))
    return [name, f"`{export.bounds}`", *arenas, output, "stops" if stops else "runs on"]


def _stops(recording: Recording, folder: Path) -> bool:
    failing = ["gcc", "-w", "-DUNVIEW_FAIL(message)=exit(77)"]
    return verdict(recording, folder, failing).startswith("exit 77")


def main() -> None:
    """Prints the table, for the models that are named or for all."""
    with tempfile.TemporaryDirectory() as scratch:
        print_table(HEADING, (row(name, Path(scratch)) for name in sys.argv[1:] or EXPORTS))


if __name__ == "__main__":
    main()
