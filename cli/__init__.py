"""The `unview` command.

Each subcommand imports what it needs when it runs, so that `--help` is quick.
"""

from __future__ import annotations

import os
import sys
import traceback
from contextlib import suppress
from typing import Any, NoReturn

import click

from .check import check
from .files import prepare_standard_streams
from .fuzz import fuzz
from .opt import opt
from .reduce import reduce
from .run import run
from .signals import Terminated, unwind_when_terminated
from .to_c import to_c

__all__ = ["main"]

_BAD_INPUT, _CRASHED, _INTERRUPTED, _PIPE_CLOSED = 2, 70, 130, 141


class _Unview(click.Group):
    """Ends every expected failure with a message and a status."""

    def main(self, *args: Any, **kwargs: Any) -> Any:  # click overloads it, so it takes anything
        prepare_standard_streams()
        unwind_when_terminated()
        try:
            return super().main(*args, **kwargs)
        except Exception as error:
            _stop(*_described(error))

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.commands and os.path.isfile(args[0]):
            ctx.fail(f"A command comes before the file, as in: unview opt {args[0]!r}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        # Click would give each of these the status 1, which here means a finding.
        try:
            return super().invoke(ctx)
        except Terminated as terminated:
            _stop("unview: terminated", terminated.status)
        except KeyboardInterrupt:
            _stop("unview: interrupted", _INTERRUPTED)
        except BrokenPipeError:
            _stop("", _PIPE_CLOSED)


def _stop(message: str, status: int) -> NoReturn:
    with suppress(OSError):  # standard error may be the very stream that failed
        click.echo(message, err=True, nl=bool(message))
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python flushes it again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise SystemExit(status)


def _described(error: Exception) -> tuple[str, int]:
    """The message and the exit status. Python would give a crash 1, which here means a finding."""
    from ..ir import InputError
    from ..ir.source import printable
    from ..rewrites import DidNotConverge, PipelineError
    from ..rewrites.lowering.llvm_tools import UnusableTool

    if isinstance(error, InputError | DidNotConverge):
        return str(error), _BAD_INPUT
    if isinstance(error, OSError):
        message = f"{error.filename or 'unview'}: error: {error.strerror or error}"
        return printable(message), _BAD_INPUT
    if isinstance(error, PipelineError | UnusableTool):
        return printable(f"unview: error: {error}"), _BAD_INPUT
    if isinstance(error, MemoryError):
        return "unview: error: out of memory", _CRASHED
    trace = "".join(traceback.format_exception(error))
    return f"{trace}unview: internal error: this is a fault of unview or of a plug-in", _CRASHED


@click.group(
    cls=_Unview,
    commands=[opt, to_c, check, fuzz, reduce, run],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="unview")
def main() -> None:
    """Removes memref views and copies from MLIR, and proves every rewrite.

    Exit status: 0 fine; 1 a finding, such as a wrong output or an op with no form in C; 2 bad input
    or usage; 3 undecided; 70 a crash.
    """
