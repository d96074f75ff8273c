"""Runs LLVM's own tools, which print every function body."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from ...ir import Operation
from .options import NotConvertible

_TO_EMITC = (
    "--arith-expand",
    "--convert-arith-to-emitc",
    "--convert-scf-to-emitc",
    "--reconcile-unrealized-casts",
    # So that an error of mlir-translate has the line that we wrote.
    "--mlir-print-debuginfo",
    "--mlir-print-local-scope",
)
_ERROR = re.compile(r"^<stdin>:(\d+):\d+: error: (.*)", re.MULTILINE)


@dataclass(frozen=True)
class StockTools:
    """The paths of `mlir-opt` and `mlir-translate`."""

    opt: str
    translate: str

    def to_c(self, lines: Sequence[tuple[str, Operation | None]], whole: Operation) -> str:
        """The C for lines of MLIR. An error points at the op behind its line, or at `whole`."""
        text = "\n".join(line for line, _ in lines)
        for command in ([self.opt, *_TO_EMITC], [self.translate, "--mlir-to-cpp"]):
            done = subprocess.run(
                command, input=text, capture_output=True, encoding="utf-8", errors="replace"
            )
            if done.returncode or (lines and not done.stdout.strip()):
                found = _ERROR.search(done.stderr)
                known = lines[int(found[1]) - 1 :] if found else []
                blamed = (known[0][1] if known else None) or whole
                said = found[2] if found else done.stderr.strip().partition("\n")[0]
                message = (
                    f"cannot convert this {blamed.name} to C: {command[0]} failed on its lowered"
                    " form. Use the tools of LLVM 22; if these are, report it as a fault of unview."
                    f" The tool said: {said or f'nothing, and ended with {done.returncode}'}"
                )
                raise NotConvertible([blamed.error(message)])
            text = done.stdout
        return text
