"""`unview opt`."""

from __future__ import annotations

import atexit
import gc
import json
import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .files import display_name, read_text, send, write_all

if TYPE_CHECKING:
    from ..ir import Module
    from ..rewrites import Log, Pass, Remark

_UPSTREAM_PASS = "elide-copies,fold-views,cleanup"


def _both(name: str) -> tuple[str, str]:
    return f"--{name}", f"-{name}"


class _Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.seconds[stage] += now - self._last
        self._last = now

    def __str__(self) -> str:
        rows = [*self.seconds.items(), ("total", sum(self.seconds.values()))]
        return "\n".join(f"{seconds:8.3f} s  {stage}" for stage, seconds in rows)


def _list_passes(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if not wanted:
        return
    from ..ir.source import printable
    from ..rewrites.registry import PASSES, PIPELINES, load_installed_passes

    for problem in load_installed_passes():
        click.echo(printable(f"unview: warning: {problem}"), err=True)
    click.echo("Passes:")
    for name, registration in PASSES.items():
        click.echo(f"  {name:17} {registration.summary}".rstrip())
        for option in registration.options.values():
            click.echo(f"    {option.usage}  {option.meaning}".rstrip())
    click.echo("Pipelines:")
    for name, pipeline in PIPELINES.items():
        click.echo(f"  {name:17} {','.join(pipeline.members) or 'read, verify and print'}")
    ctx.exit()


baseline_option = click.option(
    "--baseline",
    "baseline_path",
    metavar="OLD.json",
    help="Lead each log with what has changed since this stored one.",
)


@click.command()
@click.argument("file", default="-")
@click.option(
    "-o", "output", default="-", metavar="OUT", help="Write the IR here, and only on success."
)
@click.option(
    "-p",
    "--passes",
    multiple=True,
    metavar="PASSES",
    help="Such as 'elide-copies{keep-contiguous},cleanup'.",
)
@click.option(
    "--log",
    "logs",
    multiple=True,
    metavar="PATH",
    help="'-', or a .txt, .json, .md, .html or .sarif file.",
)
@baseline_option
@click.option(
    "--generic",
    *_both("mlir-print-op-generic"),
    "generic",
    is_flag=True,
    help="Print ops in generic form.",
)
@click.option(
    *_both("split-input-file"),
    "split",
    is_flag=True,
    help="Treat the parts between '// -----' separately.",
)
@click.option(
    "--fail-on-missed",
    is_flag=True,
    help="Exit with 1 if a rewrite was refused; with --baseline, only if that is new.",
)
@click.option(
    "--assume-no-alias",
    is_flag=True,
    help="Promise that arguments overlap neither each other nor globals.",
)
@click.option("--no-assume", is_flag=True, help="Refuse each rewrite that needs an assumption.")
@click.option(
    "--max-rewrites",
    type=click.IntRange(min=0),
    metavar="N",
    help="Stop after N rewrites, to bisect.",
)
@click.option(*_both("verify-each"), is_flag=True, help="Verify the IR after each pass.")
@click.option(
    "--print-ir-after-all",
    *_both("mlir-print-ir-after-all"),
    "dump",
    is_flag=True,
    help="Show the IR after each pass.",
)
@click.option(
    "--timing", *_both("mlir-timing"), "timing", is_flag=True, help="Show the time of each pass."
)
@click.option(
    "--list-passes",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_passes,
    help="List the passes.",
)
@click.option(
    *_both("memref-elide-reinterpret-cast"),
    "upstream",
    is_flag=True,
    help=f"Means -p {_UPSTREAM_PASS}.",
)
@click.option(
    *_both("allow-unregistered-dialect"), is_flag=True, expose_value=False, help="Always on."
)
def opt(
    file: str,
    output: str,
    passes: tuple[str, ...],
    logs: tuple[str, ...],
    baseline_path: str | None,
    generic: bool,
    split: bool,
    fail_on_missed: bool,
    assume_no_alias: bool,
    no_assume: bool,
    max_rewrites: int | None,
    verify_each: bool,
    dump: bool,
    timing: bool,
    upstream: bool,
) -> None:
    """Apply passes to FILE, or to standard input, and print the result."""
    from ..ir.reading import SPLIT_MARKER, parse, parse_split
    from ..rewrites import Log
    from ..rewrites.context import Context
    from ..rewrites.pipeline import resolve, run_passes

    formats = log_formats(logs, file, output)
    baseline = read_baseline(baseline_path, output)
    names = [_UPSTREAM_PASS, *passes] if upstream else passes
    pipeline = resolve(names or "default")
    # The IR lives until the process ends, so looking for garbage in it is wasted time, then too.
    gc.disable()
    atexit.register(gc.freeze)
    stopwatch = _Stopwatch()
    text, name = read_text(file)
    modules = parse_split(text, name) if split else [parse(text, name)]
    stopwatch.lap("read")

    def after_pass(pass_name: str, module: Module) -> None:
        stopwatch.lap(pass_name)
        if dump:
            heading = f"// -----// IR Dump After {pass_name} //----- //"
            send(sys.stderr.buffer, f"{heading}\n{module.text(generic)}\n")
            stopwatch.lap("print")

    log = Log()
    for module in modules:
        left = None if max_rewrites is None else max_rewrites - len(log.applied)
        context = Context(module, assume_no_alias, left, no_assume)
        context.quotes_ir = bool(set(formats.values()) - {"txt"})
        context.is_logged = bool(formats or baseline)
        log += run_passes(pipeline, context, after_pass, verify_each)
    result = SPLIT_MARKER.join(module.text(generic) for module in modules)
    stopwatch.lap("print")
    files = {path: rendered(log, file, formats[path], baseline) for path in formats if path != "-"}
    write_all(files if output == "-" else files | {output: result})
    if output == "-":
        send(sys.stdout.buffer, result)
    stopwatch.lap("write")
    failures = _gate_failures(log, pipeline, baseline) if fail_on_missed else []
    blockers = [remark for remark in log.missed if remark.pass_name == "check-emitc"]
    if "-" in logs:
        show_log(log, file, baseline)
    else:
        for remark in failures or blockers:
            click.echo(str(remark), err=True)
        for note in (*warnings_in(log), *assumption_notes(log), *baseline_notes(log, baseline)):
            click.echo(note, err=True)
    if timing:
        click.echo(stopwatch, err=True)
    if failures:
        raise SystemExit(1)


def _gate_failures(log: Log, pipeline: Sequence[Pass], baseline: Log | None) -> list[Remark]:
    """The misses that `--fail-on-missed` counts."""
    from ..rewrites.passes.elide_copies import KEPT_CONTIGUOUS

    gated = {pass_.name for pass_ in pipeline if not pass_.is_optional}
    misses = log.missed
    if baseline:
        from ..reports.baseline import changes_since

        misses = changes_since(baseline, log).new_misses
    return [miss for miss in misses if miss.pass_name in gated and miss.code != KEPT_CONTIGUOUS]


def read_baseline(path: str | None, output: str) -> Log | None:
    """The stored log that `--baseline` names. A log of this run may replace it, but not the IR."""
    if path is None:
        return None
    from ..reports import read_json

    if path == "-" or os.path.realpath(path) == os.path.realpath(output):
        message = f"{path!r} must be a file, and not the output"
        raise click.BadParameter(message, param_hint="--baseline")
    text, _ = read_text(path)
    try:
        return read_json(text)
    except json.JSONDecodeError as error:
        place = f"{path}:{error.lineno}:{error.colno}"
        problem = f"{place}: error: a baseline is a JSON log, and this is not JSON: {error.msg}"
    except (ValueError, RecursionError) as error:
        problem = f"{path}: error: {error}"
    from ..ir.source import printable

    click.echo(printable(problem), err=True)
    raise SystemExit(2)


def baseline_notes(log: Log, baseline: Log | None) -> list[str]:
    """One line on what has changed, if there is a baseline."""
    if not baseline:
        return []
    from ..reports.review import Review
    from ..reports.text import since_baseline

    return [f"unview: note: since the baseline: {since_baseline(Review(log, baseline))}"]


def warnings_in(log: Log) -> Iterator[str]:
    """One line for each copy that is probably a bug in the input."""
    for remark in log.missed:
        if remark.code == "unwritten-source":
            yield f"{remark.location}: warning: {remark.message}"


def assumption_notes(log: Log) -> Iterator[str]:
    """One line for each assumption, at the first rewrite that rests on it."""
    for name in dict.fromkeys(name for remark in log.applied for name in remark.assumptions):
        from ..reports.summary import counted, meaning

        resting = [remark for remark in log.applied if name in remark.assumptions]
        note = f"assumed {name} in {counted(len(resting), 'rewrite')}: {meaning(name)}"
        yield f"{resting[0].location}: note: {note}; --no-assume refuses such rewrites"


def log_formats(logs: Sequence[str], *other_files: str) -> dict[str, str]:
    """The format of each log, by its path. None of them may be one of the other files."""
    formats = {path: "txt" if path == "-" else Path(path).suffix[1:].lower() for path in logs}
    for path, format_ in formats.items():
        from ..reports import FORMATS

        if format_ not in FORMATS:
            raise click.BadParameter(
                f"{path!r} must end in one of .{', .'.join(FORMATS)}", param_hint="--log"
            )
        if path != "-" and os.path.realpath(path) in map(os.path.realpath, other_files):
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
