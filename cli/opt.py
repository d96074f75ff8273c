"""`unview opt`."""

from __future__ import annotations

import atexit
import gc
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from .files import send, write_all
from .inputs import read_modules, require_buffers
from .logs import has_grown, log_formats, notes_on, read_baseline, rendered, show_log
from .options import (
    assume_no_alias_option,
    baseline_option,
    fail_on_growth_option,
    log_option,
    no_assume_option,
)

if TYPE_CHECKING:
    from ..ir import Module
    from ..rewrites import Log, Pass, Remark

_UPSTREAM_PASS = "elide-copies,fold-views,cleanup"


def _both(name: str) -> tuple[str, str]:
    return f"--{name}", f"-{name}"


class _Stopwatch:
    def __init__(self, stage: str) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._stage, self._since = stage, time.perf_counter()

    def start(self, stage: str) -> None:
        now = time.perf_counter()
        self.seconds[self._stage] += now - self._since
        self._stage, self._since = stage, now

    def __str__(self) -> str:
        rows = [*self.seconds.items(), ("total", sum(self.seconds.values()))]
        return "\n".join(f"{seconds:8.3f} s  {stage}" for stage, seconds in rows)


class _Opt(click.Command):
    """Points to `-p` when a pass is given as a flag, as `mlir-opt` takes them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            from ..rewrites.pipeline import PIPELINES
            from ..rewrites.registry import PASSES

            name = error.option_name.lstrip("-")
            if name in PASSES or name in PIPELINES:
                hint = f"Write -p {name}."
            elif name == "pass-pipeline" or not error.possibilities:
                hint = "Passes go after -p, and --list-passes lists them; mlir-opt's are not here."
            else:
                raise
            raise click.UsageError(f"No such option {error.option_name!r}. {hint}", ctx) from None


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


@click.command(cls=_Opt, short_help="Remove views and copies, and print the IR.")
@click.argument("file", default="-")
@click.option(
    "-o", "--output", default="-", metavar="OUT", help="Write the IR here, and only on success."
)
@click.option(
    "-p",
    "--passes",
    multiple=True,
    metavar="PASSES",
    help="A pipeline (default, llvm or emitc), or passes joined by commas. See --list-passes.",
)
@log_option
@baseline_option
@fail_on_growth_option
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
@assume_no_alias_option
@no_assume_option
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
    help="List the passes and the pipelines.",
)
@click.option(
    *_both("memref-elide-reinterpret-cast"),
    "upstream",
    is_flag=True,
    help=f"Means -p {_UPSTREAM_PASS}.",
)
@click.option(
    *_both("allow-unregistered-dialect"),
    is_flag=True,
    expose_value=False,
    help="Accepted, as by mlir-opt; unknown ops always pass through.",
)
def opt(
    file: str,
    output: str,
    passes: tuple[str, ...],
    logs: tuple[str, ...],
    baseline_path: str | None,
    fail_on_growth: bool,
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
    """Remove views and copies from bufferized MLIR in FILE or on standard input.

    \b
    For example, to see what was saved and what was left:
      unview opt model.mlir -o out.mlir --log -
    """
    # The modules and the IR live until the process ends, so looking for garbage is wasted time.
    gc.disable()
    atexit.register(gc.freeze)
    from ..ir.reading import SPLIT_MARKER
    from ..rewrites import Log
    from ..rewrites.context import Context
    from ..rewrites.manager import run_passes
    from ..rewrites.pipeline import resolve

    formats = log_formats(logs, file, output)
    baseline = read_baseline(baseline_path, output, fail_on_growth)
    names = [_UPSTREAM_PASS, *passes] if upstream else passes
    pipeline = resolve(names or "default")
    stopwatch = _Stopwatch("read")
    modules = read_modules(file, split=split)
    if pipeline:
        require_buffers(modules)

    def print_after(pass_name: str, module: Module) -> None:
        stopwatch.start("print")
        heading = f"// -----// IR Dump After {pass_name} //----- //"
        send(sys.stderr.buffer, f"{heading}\n{module.text(generic)}\n")

    log = Log()
    for module in modules:
        left = None if max_rewrites is None else max_rewrites - len(log.applied)
        context = Context(module, assume_no_alias, left, no_assume)
        context.quotes_ir = bool(set(formats.values()) - {"txt"})
        context.is_logged = bool(formats or baseline)
        after_pass = print_after if dump else None
        log += run_passes(pipeline, context, after_pass, verify_each, stopwatch.start)
    stopwatch.start("print")
    result = SPLIT_MARKER.join(module.text(generic) for module in modules)
    stopwatch.start("write")
    files = {path: rendered(log, file, formats[path], baseline) for path in formats if path != "-"}
    write_all(files if output == "-" else files | {output: result})
    if output == "-":
        send(sys.stdout.buffer, result)
    stopwatch.start("log")
    failures = _gate_failures(log, pipeline, baseline) if fail_on_missed else []
    blockers = [remark for remark in log.missed if remark.pass_name == "check-emitc"]
    if "-" in logs:
        show_log(log, file, baseline)
    else:
        for remark in failures or blockers:
            click.echo(str(remark), err=True)
        for note in notes_on(log, baseline):
            click.echo(note, err=True)
    if timing:
        click.echo(stopwatch, err=True)
    if failures or (fail_on_growth and has_grown(log, baseline)):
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
