"""Takes the programs of ../shared/models and ../shared/deployed to C with `unview to-c`.

outputs  builds the C of each stage as C11, and compares every byte with what LLVM's code gives
speed    the run time at gcc -O2, beside that of --other's `opt -p emitc` and then to_c.sh

Dynamic shapes run at two sizes, and mutable globals are compared too. The smaller programs also
run under AddressSanitizer and UBSan. The exit status is 1 if any C fails or is wrong.
"""

import argparse
import shlex
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from c_harness import DYNAMIC_SIZES, Failure, Recording, run, with_state_reader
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
SPEED_ROUNDS = 5


def shared_files() -> Iterator[tuple[str, str, Path]]:
    """Each program's name and stage, and the file that it is made from."""
    for path in sorted(SHARED.glob("models/*.mlir")):
        yield name_of(path), path.suffixes[0].lstrip("."), path
    for path in sorted(SHARED.glob("deployed/*.mlir")):
        yield name_of(path), "linalg", path
        yield name_of(path), "loops", path


def chosen_models(names: Sequence[str], stages: Sequence[str] = STAGES) -> Iterator[Model]:
    """The named programs, or all, at those of the stages that they have."""
    for name, stage, path in shared_files():
        if (name in names or not names) and stage in stages:
            yield Model.at_stage(name, stage, path.read_text())


def prepare(model: Model, folder: Path) -> tuple[Path, Recording]:
    """The model as a file that holds its weights, and what LLVM's code for it gives."""
    llvm_harness()
    from with_weights import with_weights  # it lies beside the harness

    text = with_state_reader(model.text)
    source = folder / f"{model.name}.mlir"
    source.write_text(with_weights(text))
    return source, Recording.of(text, folder)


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


def build_other(other: str, source: Path, recording: Recording, flags: Sequence[str]) -> Path:
    """The program that another unview's `-p emitc` and the stock tools make of a model."""
    folder = source.parent / "other"
    folder.mkdir()
    flat, _ = run(*shlex.split(other), "opt", source, "-p", "emitc", *flags)
    code, _ = run("bash", SHARED / "tools/to_c.sh", "-", given=flat)
    (folder / "model.c").write_bytes(b"#include <stdbool.h>\n" + code)
    # Its parameters are arrays of many types, so the declarations leave them out.
    declarations = [f"void {call.function}();\n" for call in recording.calls]
    (folder / "model.h").write_text("".join(declarations))
    return recording.build(folder, ["gcc", *C11, "-O2", "-w"])


def speed(model: Model, folder: Path, other: str, flags: Sequence[str] = ()) -> list[str]:
    """The milliseconds of the other's C and of ours, their ratio, and our verdict."""
    source, recording = prepare(model, folder)
    try:
        write_c(source, folder, flags)
        ours = recording.build(folder, COMPILERS["gcc"])
        found, _ = recording.replay(ours)
    except Failure as failure:
        return ["", "", "", str(failure)]
    try:
        theirs = build_other(other, source, recording, flags)
        # They take turns, so that a busy moment hits both alike.
        rounds = [
            (recording.replay(theirs, stack="unlimited")[1], recording.replay(ours)[1])
            for _ in range(SPEED_ROUNDS)
        ]
    except Failure as failure:
        return [str(failure), "", "", found]
    before, after = map(min, zip(*rounds))
    ratio = f"{after / before:.2f}x" if before else ""
    return [f"{before * 1e3:.4g}", f"{after * 1e3:.4g}", ratio, found]


def rows(models: Iterable[Model], flags: Sequence[str], other: str | None) -> Iterator[list[str]]:
    """The table of speeds if there is another command to compare with, or else that of outputs."""
    for model in models:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            cells = speed(model, folder, other, flags) if other else outputs(model, folder, flags)
        yield [model.name, model.stage, *cells]


def main() -> int:
    """Prints the table that the command line asks for, and returns the exit status."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=["outputs", "speed"])
    parser.add_argument("models", nargs="*", help="names such as resnet50 (default: all)")
    parser.add_argument("--stage", choices=STAGES, action="append", help="default: all")
    parser.add_argument("--assume-no-alias", action="store_true", help="is passed to unview")
    parser.add_argument("--other", metavar="COMMAND", help="for speed: an unview with no arenas")
    options = parser.parse_intermixed_args()
    known = dict.fromkeys(name for name, _, _ in shared_files())
    for name in options.models:
        if name not in known:
            parser.error(f"{name} is not one of {', '.join(known)}")
    if (options.table == "speed") != bool(options.other):
        parser.error("speed and --other go together")

    flags = ["--assume-no-alias"] if options.assume_no_alias else []
    table = rows(chosen_models(options.models, options.stage or STAGES), flags, options.other)
    if options.other:
        heading = ["Model", "Stage", "The other's ms", "to-c's ms", "Ratio", "Output"]
        cells = [row[-1] for row in print_table(heading, table)]
    else:
        heading = ["Model", "Stage", *COMPILERS, "ASan and UBSan"]
        cells = [cell for row in print_table(heading, table) for cell in row[2:] if cell]
    return 0 if set(cells) == {"same"} else 1


if __name__ == "__main__":
    sys.exit(main())
