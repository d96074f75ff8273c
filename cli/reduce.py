"""`unview reduce`."""

from __future__ import annotations

from dataclasses import replace

import click

from .files import is_same_file, write_all
from .inputs import load_plugins, read_modules
from .options import Seconds, assume_no_alias_option, timeout_option
from .progress import progress_line


@click.command(short_help="Shrink a file on which a command goes wrong.")
@click.argument("file")
@click.option(
    "--against",
    metavar="COMMAND",
    required=True,
    help="The command: MLIR on its input, MLIR on its output.",
)
@click.option("-o", "--output", metavar="SMALL", required=True, help="Write the finding here.")
@assume_no_alias_option
@click.option(
    "--seconds",
    metavar="S",
    type=Seconds(0, min_open=True),
    default=100,
    show_default=True,
    help="Stop shrinking after this long.",
)
@timeout_option
def reduce(
    file: str, against: str, output: str, assume_no_alias: bool, seconds: float, timeout: float
) -> None:
    """Shrink FILE while COMMAND still gives a wrong or invalid output, fails, crashes or hangs.

    Exits with 0 once SMALL is written, and with 3 if the command does no wrong on FILE.
    """
    from ..equivalence.fuzzing import reducing
    from ..equivalence.fuzzing.subjects import Tool
    from ..ir.source import printable

    if is_same_file(output, file, 0):
        raise click.BadParameter(f"{output!r} would overwrite the input", param_hint="-o")
    try:
        tool = replace(Tool.from_command(against, timeout, assume_no_alias), one_at_a_time=True)
        reducing.require_to_work(tool)
    except ValueError as error:
        raise click.UsageError(printable(str(error))) from None
    load_plugins()
    (module,) = read_modules(file)
    with progress_line() as show:
        show("shrinking")
        finding = reducing.reduce(module, tool, output, seconds)
    if not finding:
        click.echo(f"{module.location}: the command was not found to go wrong on this", err=True)
        raise SystemExit(3)
    write_all({output: finding.program})
    click.echo(printable(f"{output}:1:1: {finding.kind}: {finding.message}"), err=True)
