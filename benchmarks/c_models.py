"""Takes the programs of ../shared to C with `unview to-c`, and compares every byte with LLVM's.

Dynamic shapes run at two sizes, and mutable globals are compared too. The smaller programs also
run under AddressSanitizer and UBSan. The exit status is 1 if any C fails or is wrong.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from c_harness import DYNAMIC_SIZES, Failure, Recording, run, with_plain_entry, with_state_reader
from common import SHARED, UNVIEW, llvm_harness, print_table
from models import name_of
from whole_model import Model

STAGES = ("linalg", "loops", "views", "casts")
# A fused multiply-add rounds once, where LLVM's code rounds twice.
C11 = ["-std=c11", "-ffp-contract=off"]
STRICT = [*C11, "-O2", "-Werror", "-Wframe-larger-than=65536"]
COMPILERS = {"gcc": ["gcc", *STRICT], "clang": ["clang-22", *STRICT]}
SANITIZED = ["gcc", *C11, "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
MOST_BYTES_TO_SANITIZE = 4_000_000  # of text and arguments


def shared_files() -> Iterator[tuple[str, str, Path]]:
    """Each program's name and stage, and the file that it is made from."""
    for path in sorted(SHARED.glob("models/*.mlir")):
        yield name_of(path), path.suffixes[0].lstrip("."), path
    for path in sorted(SHARED.glob("deployed/*.mlir")):
        yield name_of(path), "linalg", path
        yield name_of(path), "loops", path
    for path in sorted(SHARED.glob("exported/*.mlir")):
        if not path.stem.endswith("_dynamic"):  # dynamic_models.py knows how their sizes relate
            yield name_of(path), "linalg", path


def chosen_models(names: Sequence[str], stages: Sequence[str] = STAGES) -> Iterator[Model]:
    """The named programs, or all, at those of the stages that they have."""
    for name, stage, path in shared_files():
        if (name in names or not names) and stage in stages:
            yield Model.at_stage(name, stage, path.read_text())


def prepare(
    model: Model, folder: Path, sizes: Sequence[Sequence[int]] = ()
) -> tuple[Path, Recording]:
    """The model as a file that holds its weights, and what LLVM's code for it gives."""
    llvm_harness()
    from with_weights import with_weights  # it lies beside the harness

    text = with_state_reader(with_plain_entry(model.text))
    source = folder / f"{model.name}.mlir"
    source.write_text(with_weights(text))
    return source, Recording.of(text, folder, sizes)


def write_c(source: Path, folder: Path, flags: Sequence[str]) -> None:
    """Writes model.c and model.h with `unview to-c`."""
    run(UNVIEW, "to-c", source, "-o", folder / "model.c", "--max-dim", max(DYNAMIC_SIZES), *flags)


def verdict(recording: Recording, folder: Path, compiler: Sequence[str]) -> str:
    """`same` if the C in the folder builds and gives LLVM's bytes, or else what went wrong."""
    try:
        return recording.replay(recording.build(folder, compiler))[0]
    except Failure as failure:
        return str(failure)


def outputs(model: Model, folder: Path, flags: Sequence[str] = ()) -> list[str]:
    """The verdict with each of COMPILERS, and with the sanitizers unless the model is large."""
    source, recording = prepare(model, folder)
    try:
        write_c(source, folder, flags)
    except Failure as failure:
        return [f"to-c: {failure}", "", ""]
    cells = [verdict(recording, folder, compiler) for compiler in COMPILERS.values()]
    is_small = source.stat().st_size + len(recording.before) <= MOST_BYTES_TO_SANITIZE
    return [*cells, verdict(recording, folder, SANITIZED) if is_small else ""]


def rows(models: Iterable[Model], flags: Sequence[str]) -> Iterator[list[str]]:
    """A row of verdicts for each model."""
    for model in models:
        with tempfile.TemporaryDirectory() as scratch:
            yield [model.name, model.stage, *outputs(model, Path(scratch), flags)]


def main() -> int:
    """Prints the table that the command line asks for, and returns the exit status."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", help="names such as resnet50 (default: all)")
    parser.add_argument("--stage", choices=STAGES, action="append", help="default: all")
    parser.add_argument("--assume-no-alias", action="store_true", help="is passed to unview")
    options = parser.parse_intermixed_args()
    known = dict.fromkeys(name for name, _, _ in shared_files())
    for name in options.models:
        if name not in known:
            parser.error(f"{name} is not one of {', '.join(known)}")

    flags = ["--assume-no-alias"] if options.assume_no_alias else []
    table = rows(chosen_models(options.models, options.stage or STAGES), flags)
    heading = ["Model", "Stage", *COMPILERS, "ASan and UBSan"]
    cells = [cell for row in print_table(heading, table) for cell in row[2:] if cell]
    return 0 if set(cells) == {"same"} else 1


if __name__ == "__main__":
    sys.exit(main())
