"""Runs LLVM's own tools, which print every function body."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...ir import Operation
from ..processes import Answer, call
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
_VERSION = re.compile(r"LLVM version (\d+)")
_OLDEST_VERSION = 22  # an older one gives ceildivsi the wrong sign
_LEAST_SECONDS = 15
_BYTES_A_SECOND = 100_000  # far below what the tools do on a busy machine
_MOST_BYTES = 1 << 30


class UnusableTool(ValueError):
    """A stock tool is too old, or does not answer."""


def _run(command: Sequence[str], text: str = "") -> Answer:
    seconds = _LEAST_SECONDS + len(text) // _BYTES_A_SECOND
    answer = call(command, text, seconds, most_bytes=_MOST_BYTES)
    if answer.ending == "hang":
        raise UnusableTool(f"{command[0]} gave no answer in {seconds} seconds, and was stopped")
    return answer


@dataclass(frozen=True)
class StockTools:
    """The paths of `mlir-opt` and `mlir-translate`."""

    opt: str
    translate: str

    def check_versions(self) -> None:
        """Raises UnusableTool unless both are of LLVM 22 or later."""
        for tool in (self.opt, self.translate):
            found = _VERSION.search(_run([tool, "--version"]).output)
            if not found or int(found[1]) < _OLDEST_VERSION:
                said = f"is of LLVM {found[1]}" if found else "does not state an LLVM version"
                raise UnusableTool(f"{tool} {said}; to-c needs LLVM {_OLDEST_VERSION} or later")

    def to_c(self, lines: Sequence[tuple[str, Operation | None]], whole: Operation) -> str:
        """The C for lines of MLIR. An error points at the op behind its line, or at `whole`."""
        text = "\n".join(line for line, _ in lines)
        for command in ([self.opt, *_TO_EMITC], [self.translate, "--mlir-to-cpp"]):
            done = _run(command, text)
            if done.ending or (lines and not done.output.strip()):
                found = _ERROR.search(done.errors)
                known = lines[int(found[1]) - 1 :] if found else []
                blamed = (known[0][1] if known else None) or whole
                said = found[2] if found else done.errors.strip().partition("\n")[0]
                message = (
                    f"cannot convert this {blamed.name} to C: {command[0]} failed on its lowered"
                    " form. Use the tools of LLVM 22; if these are, report it as a fault of unview."
                    f" The tool said: {said or f'nothing, and ended with {done.ending}'}"
                )
                raise NotConvertible([blamed.error(message)])
            text = done.output
        return text
