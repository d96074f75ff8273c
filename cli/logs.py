"""Reads, renders and shows logs, for `opt` and `to-c`."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .files import display_name, is_same_file, read_text

if TYPE_CHECKING:
    from ..rewrites import Log


def read_baseline(path: str | None, output: str, fail_on_growth: bool) -> Log | None:
    """The stored log that `--baseline` names. A log of this run may replace it, but not the IR."""
    if path is None:
        if fail_on_growth:
            raise click.UsageError("--fail-on-growth needs a --baseline.")
        return None
    from ..reports import read_json

    if path == "-" or os.path.realpath(path) == os.path.realpath(output):
        message = f"{path!r} must be a file, and not the output"
        raise click.BadParameter(message, param_hint="--baseline")
    text, _ = read_text(path)
    try:
        baseline = read_json(text)
        if fail_on_growth and baseline.after.bytes_moved is None:
            raise ValueError("this log has no bytes moved or peak memory; make the baseline anew")
        return baseline
    except json.JSONDecodeError as error:
        place = f"{path}:{error.lineno}:{error.colno}"
        problem = f"{place}: error: a baseline is a JSON log, and this is not JSON: {error.msg}"
    except (ValueError, RecursionError) as error:
        problem = f"{path}: error: {error}"
    from ..ir.source import printable

    click.echo(printable(problem), err=True)
    raise SystemExit(2)


def has_grown(log: Log, baseline: Log | None) -> bool:
    """Whether `--fail-on-growth` fails."""
    from ..reports.review import Review

    return bool(Review(log, baseline).rises)


def notes_on(log: Log, baseline: Log | None) -> list[str]:
    """What a user must hear of even without `--log -`."""
    return [*_warnings_in(log), *_assumption_notes(log), *_baseline_notes(log, baseline)]


def _baseline_notes(log: Log, baseline: Log | None) -> list[str]:
    """One line on what has changed, if there is a baseline."""
    if not baseline:
        return []
    from ..reports.review import Review
    from ..reports.text import since_baseline

    return [f"unview: note: since the baseline: {since_baseline(Review(log, baseline))}"]


def _warnings_in(log: Log) -> Iterator[str]:
    """One line for each copy that is probably a bug in the input."""
    for remark in log.missed:
        if remark.code == "unwritten-source":
            yield f"{remark.location}: warning: {remark.message}"


def _assumption_notes(log: Log) -> Iterator[str]:
    """One line for each assumption, at the first rewrite that rests on it."""
    for name in dict.fromkeys(name for remark in log.applied for name in remark.assumptions):
        from ..reports.summary import counted, meaning

        resting = [remark for remark in log.applied if name in remark.assumptions]
        note = f"assumed {name} in {counted(len(resting), 'rewrite')}: {meaning(name)}"
        yield f"{resting[0].location}: note: {note}; --no-assume refuses such rewrites"


def log_formats(logs: Sequence[str], file: str, output: str) -> dict[str, str]:
    """The format of each log, by its path. None of them may be the input or the output."""
    formats = {path: "txt" if path == "-" else Path(path).suffix[1:].lower() for path in logs}
    for path, format_ in formats.items():
        from ..reports import FORMATS

        if format_ not in FORMATS:
            raise click.BadParameter(
                f"{path!r} must end in one of .{', .'.join(FORMATS)}", param_hint="--log"
            )
        if path != "-" and (is_same_file(path, file, 0) or is_same_file(path, output, 1)):
            raise click.BadParameter(
                f"{path!r} is also the input or the output", param_hint="--log"
            )
    return formats


def rendered(log: Log, file: str, format_: str, baseline: Log | None, color: bool = False) -> str:
    """The log of a run on `file`, as text of the format."""
    from ..reports import render

    return render(_renamed(log, display_name(file)), format_, color, baseline)


def show_log(log: Log, file: str, baseline: Log | None) -> None:
    """Prints the log on standard error."""
    color = sys.stderr.isatty() and "NO_COLOR" not in os.environ
    click.echo(rendered(log, file, "txt", baseline, color), err=True, nl=False)


def _renamed(log: Log, file: str) -> Log:
    remarks = [
        replace(
            remark,
            location=replace(remark.location, file=file),
            blame=remark.blame
            and replace(remark.blame, location=replace(remark.blame.location, file=file)),
        )
        for remark in log.remarks
    ]
    fates, moves = (
        [replace(fate, location=replace(fate.location, file=file)) for fate in records]
        for records in (log.fates, log.moves)
    )
    before, after = (
        [replace(box, location=replace(box.location, file=file)) for box in boxes]
        for boxes in (log.memory_before, log.memory_after)
    )
    return replace(
        log, remarks=remarks, fates=fates, moves=moves, memory_before=before, memory_after=after
    )
