"""`unview check`."""

from __future__ import annotations

import json
import shlex
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from .files import send
from .inputs import read_modules
from .options import assume_no_alias_option
from .progress import progress_line

if TYPE_CHECKING:
    from ..equivalence import Verdict

_EXIT_STATUS = {"proved": 0, "tested": 0, "refuted": 1, "vacuous": 3, "unknown": 3}


@click.command(short_help="Prove or refute that two files behave alike.")
@click.argument("before")
@click.argument("after")
@click.option("--function", metavar="NAME", help="Compare only this function.")
@assume_no_alias_option
@click.option(
    "--steps",
    metavar="N",
    type=click.IntRange(1),
    help="How many ops one run of BEFORE may take.  [default: 250000]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the verdicts as JSON.")
def check(
    before: str,
    after: str,
    function: str | None,
    assume_no_alias: bool,
    steps: int | None,
    as_json: bool,
) -> None:
    """Decide whether AFTER behaves as BEFORE does, wherever BEFORE is defined.

    Each function is proved, or tested on some inputs (exit status 0); refuted, with an input that
    shows it (1); or left undecided (3). One file may be "-", for standard input.
    """
    from ..equivalence.checking import verdicts
    from ..ir import InputError
    from ..ir.source import printable

    if before == after == "-":
        raise click.UsageError("Only one of the files can be standard input.")
    (old,), (new,) = read_modules(before), read_modules(after)
    try:
        with progress_line() as show:
            found = verdicts.check(
                old,
                new,
                function,
                assume_no_alias=assume_no_alias,
                steps=steps or verdicts.CHECK_STEPS,
                progress=show,
            )
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error), old.location) from None
    status = verdicts.worst(found)
    if as_json:
        document = {"verdict": status, "functions": list(map(_entry, found))}
        send(sys.stdout.buffer, json.dumps(document, indent=2) + "\n")
    elif not found:
        message = "there is no function with a body to compare"
        click.echo(f"{old.location}: unknown: {message}", err=True)
    else:
        for verdict in found:
            line = f"{verdict.location}: @{verdict.function}: {verdict.status}: {verdict.message}"
            click.echo(printable(line), err=True)
            if verdict.args:
                click.echo(printable(f"  with --args {shlex.quote(verdict.args)}"), err=True)
    raise SystemExit(_EXIT_STATUS[status])


def _entry(verdict: Verdict) -> dict[str, object]:
    return {"verdict" if key == "status" else key: value for key, value in asdict(verdict).items()}
