"""Counts what each pipeline clears in ../shared/models, and measures whole models.

coverage   views left, programs that reach object code and bytes moved, beside upstream's pass
networks   bytes moved, allocated and live, and run time; also compares the outputs
outputs    same_output.py on each result, also with deallocs added after and before unview

The last two take the four networks and the static models of ../shared/deployed. They exit
with 1 if a result is wrong. `a → b / c` is the input, the result of `default`, and the result
with --assume-no-alias.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from common import SHARED, UNVIEW, llvm_harness, print_table
from whole_model import FIGURES, VERDICTS, Model, figures, mlir_opt, rewritten, verdicts

VIEW = re.compile(
    r"memref\.(reinterpret_cast|subview|expand_shape|collapse_shape|transpose|cast)\b|strided<"
)
UPSTREAM = (
    "mlir-opt-22 --mlir-print-op-generic"
    " | iree-opt --memref-elide-reinterpret-cast --mlir-print-op-generic"
)

# The files of ../shared that each stage is made from.
WITH_LINALG = ("models/net_*.linalg.mlir", "deployed/*.mlir")
SOURCES = {"linalg": WITH_LINALG, "loops": WITH_LINALG, "casts": ("models/net_*.casts.mlir",)}


def shell(command: str, text: str) -> str | None:
    """What a command prints when it reads `text`, or None if it fails."""
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], input=text, text=True, capture_output=True
    )
    return None if done.returncode else done.stdout


def compiles_with_to_c(path: Path) -> bool:
    """Whether `unview to-c` takes a program, and gcc takes the C."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "model.c"
        to_c = [UNVIEW, "to-c", path, "--max-dim", "64", "-o", source]
        gcc = ["gcc", "-std=c11", "-c", source, "-o", source.with_suffix(".o")]
        return all(
            subprocess.run(step, capture_output=True).returncode == 0 for step in (to_c, gcc)
        )


def coverage() -> Iterator[list[object]]:
    """For each tool and stage: the models that lose their views, those that compile, and bytes."""
    llvm_harness()
    from memory_use import measure  # it lies beside the harness

    to_object = f"bash '{SHARED}/tools/to_c.sh' - | g++ -w -c -x c++ - -o /dev/null"
    for tool, stage in (("upstream", "casts"), ("unview", "casts"), ("unview", "views")):
        cleared = compiled = moved_before = moved_after = 0
        paths = sorted(SHARED.glob(f"models/*.{stage}.mlir"))
        for path in paths:
            text = path.read_text()
            if tool == "upstream":
                result = shell(UPSTREAM, text) or text
                compiled += shell(to_object, result) is not None
            else:
                result = rewritten(text)
                compiled += compiles_with_to_c(path)
            cleared += not VIEW.search(result)
            if path.name.startswith("net_"):
                moved_before += measure(text).moved
                moved_after += measure(mlir_opt(result)).moved
        counts = (f"{count} of {len(paths)}" for count in (cleared, compiled))
        yield [tool, f"`{stage}`", *counts, f"{moved_before / 1e6:.1f} → {moved_after / 1e6:.1f}"]


def name_of(path: Path) -> str:
    """A model's name: `resnet50` for `net_resnet50.linalg.mlir`."""
    return path.name.removeprefix("net_").partition(".")[0]


def shared_models(stage: str) -> dict[str, Path]:
    """The files that a stage is made from, by name. Dynamic sizes cannot be counted or run."""
    paths = [path for pattern in SOURCES[stage] for path in sorted(SHARED.glob(pattern))]
    return {name_of(path): path for path in paths if not path.stem.endswith("_dynamic")}


def chosen_models(names: Sequence[str], stages: Iterable[str]) -> Iterator[Model]:
    """Each model at each stage. A name may be a file's path; no names means all shared models."""
    for stage in stages:
        known = shared_models(stage)
        for name in names or known:
            path = known.get(name, Path(name))
            yield Model.at_stage(name_of(path), stage, path.read_text())


def networks(
    folder: Path, names: Sequence[str] = (), stages: Iterable[str] = tuple(SOURCES)
) -> Iterator[list[str]]:
    """The figures of each model, before and after. Libraries are built in `folder`."""
    for model in chosen_models(names, stages):
        yield [model.name, model.stage, *figures(model, folder)]


def outputs(names: Sequence[str], stages: Iterable[str]) -> Iterator[list[str]]:
    """What same_output.py says of each model's results."""
    for model in chosen_models(names, stages):
        yield [model.name, model.stage, *verdicts(model)]


def main() -> int:
    """Prints the table that the command line asks for, and returns the exit status."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=["coverage", "networks", "outputs"])
    parser.add_argument("models", nargs="*", help="names such as resnet50, or paths (default: all)")
    parser.add_argument("--stage", choices=list(SOURCES), help="default: linalg and loops")
    options = parser.parse_intermixed_args()
    if options.table == "coverage":
        heading = ["No view or strided copy left", "Reach object code", "MB moved by the networks"]
        print_table(["Tool", "Stage", *heading], coverage())
        return 0

    stages = [options.stage] if options.stage else ["linalg", "loops"]
    known = shared_models(stages[0])
    for name in options.models:
        if name not in known and not Path(name).is_file():
            parser.error(f"{name} is neither a file nor one of {', '.join(known)}")
    if options.table == "networks":
        with tempfile.TemporaryDirectory() as scratch:
            rows = networks(Path(scratch), options.models, stages)
            cells = [row[-1] for row in print_table(["Model", "Stage", *FIGURES], rows)]
    else:
        rows = print_table(["Model", "Stage", *VERDICTS], outputs(options.models, stages))
        cells = [cell for row in rows for cell in row[2:]]
    return 0 if all(cell == "same / same" for cell in cells) else 1


if __name__ == "__main__":
    sys.exit(main())
