"""The log as a compiler's diagnostics."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import click

from ..ir.source import printable
from ..rewrites import Log, Remark
from ..rewrites.remarks import APPLIED
from . import summary


def render_text(log: Log, color: bool = False) -> str:
    """Each remark as a diagnostic, and then the totals."""
    style = click.style if color else lambda text, **_: text
    lines = [line for remark in log.remarks for line in _lines(remark, style)]
    changes = "; ".join(
        f"{name} {before:,} -> {after:,}" for name, before, after in summary.census(log)
    )
    lines.append(f"{style(summary.headline(log), bold=True)}; {changes}")
    return "\n".join(lines) + "\n"


def _lines(remark: Remark, style: Callable[..., str]) -> Iterator[str]:
    label = style(
        f"remark: {printable(remark.outcome)}:",
        fg="green" if remark.outcome == APPLIED else "yellow",
    )
    place = style(f"{remark.location}:", bold=True)
    code = style(f"[{printable(remark.code)}]", dim=True)
    yield f"{place} {label} {printable(remark.message)} {code}"
    details = [
        *summary.index_map(remark),
        *([f"saves {summary.counted(remark.bytes_saved, 'byte')}"] if remark.bytes_saved else []),
        *(f"assumes {name}: {summary.meaning(name)}" for name in remark.assumptions),
    ]
    yield from (f"  {printable(detail)}" for detail in details)
    if blame := remark.blame:
        place = style(f"{blame.location}:", bold=True)
        yield f"{place} {style('note:', fg='cyan')} blocked by {printable(blame.op)}"
