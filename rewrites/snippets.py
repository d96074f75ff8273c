"""The pieces of IR that a remark quotes."""

from __future__ import annotations

from collections.abc import Sequence

from ..ir import Operation
from ..ir.text.printer import Printer

_SNIPPET_LINES = 60
_SNIPPET_WIDTH = 400


def _position(op: Operation) -> list[int]:
    return [outer.order for outer in reversed([op, *op.ancestors()])]


def snippet(ops: Sequence[Operation]) -> str:
    """The ops in program order, cut to a size that a log can hold. A function shows no body."""
    lines: list[str] = []
    for op in sorted(dict.fromkeys(ops), key=_position)[:_SNIPPET_LINES]:
        text = Printer(op).heading(op) if op.is_isolated else str(op)
        for line in text.split("\n"):
            lines.append(line if len(line) <= _SNIPPET_WIDTH else line[:_SNIPPET_WIDTH] + " ...")
    if len(lines) > _SNIPPET_LINES:
        lines = [*lines[:_SNIPPET_LINES], "..."]
    return "\n".join(lines)
