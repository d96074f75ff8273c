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
    lines: list[str] = []
    for op in sorted(dict.fromkeys(ops), key=_position)[:_SNIPPET_LINES]:
        text = Printer(op).heading(op) if op.is_isolated else str(op)
        lines += (
            line if len(line) <= _SNIPPET_WIDTH else line[:_SNIPPET_WIDTH] + " ..."
            for line in text.split("\n")
        )
    return "\n".join(lines[:_SNIPPET_LINES] + ["..."] * (len(lines) > _SNIPPET_LINES))
