"""Counts the views and the copies that `default` leaves in other projects' test inputs.

views_left.py llvm     the parts of LLVM's tests in which --fold-memref-alias-ops leaves fewer views
views_left.py public   views and copies before and after, in the Triton and Hexagon inputs
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from typing import NamedTuple

from common import SHARED, print_table
from unview.ir import parse
from unview.rewrites import optimize

# Ops are counted in the text, so that both tools are judged alike, inside unknown ops too.
VIEW = re.compile(
    r"\bmemref\.(subview|reinterpret_cast|collapse_shape|expand_shape|transpose|cast"
    r"|reshape|view|extract_strided_metadata)\b"
)
COPY = re.compile(r"\b(memref|linalg)\.copy\b")
SEPARATOR = re.compile(r"^// -----.*\n", re.MULTILINE)
PROJECTS = ["triton-shared", "hexagon-mlir"]


class Part(NamedTuple):
    """The views in one part of LLVM's tests. `upstream` is None if that pass fails on it."""

    name: str
    before: int
    unview: int
    upstream: int | None

    @property
    def is_behind(self) -> bool:
        """Whether upstream leaves fewer views."""
        return self.upstream is not None and self.upstream < self.unview


def count(ops: re.Pattern[str], text: str) -> int:
    """How many of the ops a text has, outside its comments."""
    return len(ops.findall(re.sub(r"//.*", "", text)))


def rewritten(text: str, *, assume_no_alias: bool = False) -> str:
    """What `default` makes of a text."""
    optimize(module := parse(text), assume_no_alias=assume_no_alias)
    return str(module)


def llvm_parts() -> Iterator[Part]:
    """Each part of LLVM's tests, named after its first function."""
    whole = (SHARED / "llvm-tests/views.mlir").read_text()
    command = ["mlir-opt-22", "--allow-unregistered-dialect", "--fold-memref-alias-ops"]
    # Where the pass fails on a part, it prints nothing between two separators.
    done = subprocess.run(
        [*command, "--split-input-file"], input=whole, text=True, capture_output=True
    )
    for text, folded in zip(SEPARATOR.split(whole), SEPARATOR.split(done.stdout), strict=True):
        name = next(iter(re.findall(r"^[^/\n]*func[^@\n]*@(\w+)", text, re.MULTILINE)), "")
        upstream = count(VIEW, folded) if folded.strip() else None
        yield Part(name, count(VIEW, text), count(VIEW, rewritten(text)), upstream)


def public_rows() -> Iterator[list[str]]:
    """For each file: its views and copies, then those after a run that may assume no alias."""
    for path in (
        path for name in PROJECTS for path in sorted(SHARED.glob(f"public/{name}/*.mlir"))
    ):
        parts = SEPARATOR.split(text := path.read_text())
        row = [f"{path.parent.name}/{path.stem}"]
        for assume_no_alias in (False, True):
            output = "".join(rewritten(part, assume_no_alias=assume_no_alias) for part in parts)
            row += [f"{count(ops, text)} → {count(ops, output)}" for ops in (VIEW, COPY)]
        yield row


def print_llvm() -> None:
    """Prints the parts in which upstream does better, and the totals."""
    parts = list(llvm_parts())
    compared = [part for part in parts if part.upstream is not None]
    rows = [[f"`{part.name}`", *part[1:]] for part in compared if part.is_behind]
    totals = [sum(column) for column in zip(*(part[1:] for part in compared))]
    rows.append([f"all {len(compared)} parts that upstream can fold, of {len(parts)}", *totals])
    print_table(["Part", "Views", "After unview", "After upstream"], rows)


if __name__ == "__main__":
    if sys.argv[1:] == ["llvm"]:
        print_llvm()
    elif sys.argv[1:] == ["public"]:
        heading = ["File", "Views", "Copies", "Views, no alias", "Copies, no alias"]
        print_table(heading, public_rows())
    else:
        sys.exit(__doc__)
