"""Sets the C of `unview to-c --assume-no-alias` beside another unview's, and beside onnxruntime.

Times are in ms, on one thread. Each build of ours must give the bytes that LLVM's code gives, with
no frame over 64 KB; the exit status is 1 if one does not. onnxruntime runs the networks behind
../shared/models/net_*, which come with `onnx`. Both are in the `dev` extra.
"""

import argparse
import os
import shlex
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from c_harness import arena_bytes, run
from c_models import C11, COMPILERS, STRICT, chosen_models, prepare
from common import UNVIEW, best_times, print_table
from whole_model import Model

MODELS = [
    *("whisper_encoder", "densenet121", "resnet50", "resnet18", "squeezenet"),
    *("dinov2", "shufflenet", "yolo", "speech_embedding", "minilm"),
]
NATIVE = ["gcc", *STRICT, "-O3", "-march=native"]
HEADING = [
    *("Model", "MB of arena", "Seconds of `to-c`", "gcc `-O2`", "clang `-O2`"),
    *("gcc `-O3 -march=native`", "onnxruntime", "Output"),
]


class Figures(NamedTuple):
    """What one model gave. Each pair has the other unview's figure, and then ours."""

    name: str
    arenas: tuple[int, int]
    conversion: float
    gcc: tuple[float, float]
    clang: tuple[float, float]
    native: float
    onnxruntime: float | None
    output: str

    def cells(self) -> list[str]:
        """Its row under HEADING."""
        arenas = " → ".join(f"{size / 1e6:.3g}" for size in self.arenas)
        pairs = [
            f"{before * 1e3:.4g} → {after * 1e3:.4g} ({before / after:.1f}x)"
            for before, after in (self.gcc, self.clang)
        ]
        rival = self.onnxruntime
        beside = f"{rival * 1e3:.3g} (ours is {self.native / rival:.1f}x)" if rival else ""
        native = f"{self.native * 1e3:.3g}"
        return [self.name, arenas, f"{self.conversion:.0f}", *pairs, native, beside, self.output]


def onnxruntime_seconds(name: str) -> float | None:
    """None if `onnx` has no such network."""
    import numpy
    import onnx
    import onnxruntime

    path = Path(onnx.__file__).parent / f"backend/test/data/light/light_{name}.onnx"
    if not path.exists():
        return None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(path, options)
    inputs = {each.name: numpy.ones(each.shape, "float32") for each in session.get_inputs()}
    return best_times([lambda: session.run(None, inputs)], rounds=4)[0]


def convert(command: Sequence[str], source: Path, folder: Path) -> float:
    """Writes the C into a new folder, and returns the CPU seconds that this took."""
    folder.mkdir()
    start = sum(os.times()[2:4])
    run(*command, "to-c", source, "-o", folder / "model.c", "--assume-no-alias")
    return sum(os.times()[2:4]) - start


def measure(model: Model, other: str, folder: Path) -> Figures:
    """Converts, builds and runs one model."""
    source, recording = prepare(model, folder)
    theirs, ours = folder / "other", folder / "ours"
    convert(shlex.split(other), source, theirs)
    seconds, verdicts = convert([UNVIEW], source, ours), set()

    def timed(place: Path, compiler: Sequence[str]) -> float:
        verdict, found = recording.replay(recording.build(place, compiler))
        verdicts.update([verdict] if place is ours else [])
        return found

    gcc, clang = (
        (timed(theirs, [compiler[0], *C11, "-O2"]), timed(ours, compiler))
        for compiler in COMPILERS.values()
    )
    times = gcc, clang, timed(ours, NATIVE), onnxruntime_seconds(model.name)
    arenas = arena_bytes(theirs), arena_bytes(ours)
    return Figures(model.name, arenas, seconds, *times, ", ".join(sorted(verdicts)))


def main() -> int:
    """Prints the table, and returns the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, help="names such as resnet50")
    parser.add_argument("--other", metavar="COMMAND", required=True, help="runs the other unview")
    options, found = parser.parse_args(), []

    def row(model: Model) -> list[str]:
        with tempfile.TemporaryDirectory() as scratch:
            found.append(measure(model, options.other, Path(scratch)))
        return found[-1].cells()

    print_table(HEADING, map(row, chosen_models(options.models, ["linalg"])))
    for compiler in COMPILERS:
        ratios = [before / after for before, after in (getattr(each, compiler) for each in found)]
        print(f"{compiler} -O2: {statistics.geometric_mean(ratios):.1f}x, as a geometric mean")
    return 0 if {each.output for each in found} == {"same"} else 1


if __name__ == "__main__":
    sys.exit(main())
