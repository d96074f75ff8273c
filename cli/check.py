"""`unview check`."""

from __future__ import annotations

import json
import shlex
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import click

from .files import read_text, send
from .inputs import load_plugins, modules_in
from .options import assume_no_alias_option
from .progress import progress_line

if TYPE_CHECKING:
    from ..equivalence import Verdict
    from ..ir import Module

    Compare = Callable[[Module, Module, str | None], list[Verdict]]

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
@click.option(
    "--split-input-file",
    "split",
    is_flag=True,
    help="Compare each part between '// -----' lines by itself, as lit tests do.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the verdicts as JSON.")
def check(
    before: str,
    after: str,
    function: str | None,
    assume_no_alias: bool,
    steps: int | None,
    split: bool,
    as_json: bool,
) -> None:
    """Decide whether AFTER behaves as BEFORE does, wherever BEFORE is defined.

    Each function is proved, or tested on some inputs (exit status 0); refuted, with an input that
    shows it (1); or left undecided (3). One file may be "-", for standard input.

    AFTER may be what --mlir-print-ir-after-all prints. Each pass then gets a verdict, up to the
    first that is refuted.
    """
    from ..equivalence.checking import dumps, verdicts
    from ..ir import InputError

    if before == after == "-":
        raise click.UsageError("Only one of the files can be standard input.")
    load_plugins()
    old, new = read_text(before), read_text(after)

    def compare(first: Module, second: Module, name: str | None) -> list[Verdict]:
        try:
            with progress_line() as show:
                return verdicts.check(
                    first,
                    second,
                    name,
                    assume_no_alias=assume_no_alias,
                    steps=steps or verdicts.CHECK_STEPS,
                    progress=show,
                )
        except InputError:
            raise
        except ValueError as error:
            raise InputError(str(error), first.location) from None

    if dumps.is_dump(new[0]):
        if split:
            raise click.UsageError("A dump does not say which part a step is of; dump one part.")
        found = _by_pass(modules_in(*old)[0], *new, function, compare)
    else:
        found = _by_part(old, new, split, function, compare)
    entries, seen = list[dict[str, object]](), list["Verdict"]()
    for pass_name, verdict in found:
        seen.append(verdict)
        if as_json:
            entries.append(({"pass": pass_name} if pass_name else {}) | _entry(verdict))
        else:
            _show(pass_name, verdict)
    status = verdicts.worst(seen)
    if as_json:
        document = {"verdict": status, "functions": entries}
        send(sys.stdout.buffer, json.dumps(document, indent=2) + "\n")
    elif not seen:
        click.echo(f"{old[1]}:1:1: unknown: there is no function with a body to compare", err=True)
    raise SystemExit(_EXIT_STATUS[status])


def _by_part(
    old: tuple[str, str], new: tuple[str, str], split: bool, function: str | None, compare: Compare
) -> Iterator[tuple[str, Verdict]]:
    """A tool prints no comments. So two files with as many parts each were split, flag or not."""
    from ..equivalence.running.execution import functions_of
    from ..ir import InputError, Location
    from ..ir.reading import parts_of

    before, after = list(parts_of(*old)), list(parts_of(*new))
    if not split and not len(before) == len(after) > 1:
        (whole,), (rewritten,) = modules_in(*old), modules_in(*new)
        yield from (("", each) for each in compare(whole, rewritten, function))
        return
    if len(before) != len(after):
        problem = f"BEFORE has {len(before)} parts and AFTER has {len(after)}"
        raise InputError(f"{problem}; give the tool --split-input-file too", Location(new[1], 1, 1))
    for first, second in zip(before, after):
        # Such a part is meant to be rejected, and the tool has then printed nothing for it.
        if "expected-error" in first.text and not second.text.strip():
            continue
        module = first.parse()
        if function is None or function.removeprefix("@") in functions_of(module):
            yield from (("", each) for each in compare(module, second.parse(), function))


def _by_pass(
    module: Module, text: str, file: str, function: str | None, compare: Compare
) -> Iterator[tuple[str, Verdict]]:
    """The worst verdict of each step of a dump, against the step before."""
    from ..equivalence.checking.dumps import steps_in
    from ..equivalence.checking.verdicts import BEST_FIRST, Verdict
    from ..equivalence.running.execution import functions_of
    from ..ir import InputError

    for name, location, result, symbol in steps_in(text, file, module):
        if isinstance(result, InputError):
            yield (
                name,
                Verdict("", "refuted", f"it gave no valid IR: {result.message}", result.location),
            )
            return
        changed = functions_of(module).get(symbol or "")
        only = function or (symbol if changed and changed.is_public else None)
        if str(result) == str(module):
            found = [Verdict(symbol or "", "proved", "nothing changed", location)]
        else:
            found = compare(module, result, only)
        if worst := max(found, key=lambda each: BEST_FIRST.index(each.status), default=None):
            is_fine = worst.status == "proved"
            whose = worst.function if len(found) == 1 or not is_fine else ""
            yield name, replace(worst, function=whose, location=location) if is_fine else worst
            if worst.status == "refuted":
                return
        module = result


def _show(pass_name: str, verdict: Verdict) -> None:
    from ..ir.source import printable

    subject = filter(None, (pass_name, verdict.function and f"@{verdict.function}"))
    line = ": ".join([str(verdict.location), *subject, verdict.status, verdict.message])
    click.echo(printable(line), err=True)
    if verdict.args:
        click.echo(printable(f"  with --args {shlex.quote(verdict.args)}"), err=True)


def _entry(verdict: Verdict) -> dict[str, object]:
    return {"verdict" if key == "status" else key: value for key, value in asdict(verdict).items()}
