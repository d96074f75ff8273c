"""`unview run`."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from .files import send
from .inputs import load_plugins, read_modules

if TYPE_CHECKING:
    from ..equivalence.running.execution import Execution
    from ..ir import Type
    from ..ir.semantics import RuntimeValue


@click.command(
    short_help="Run a function in the interpreter.",
    context_settings={"ignore_unknown_options": True},
)
@click.argument("file")
@click.argument("more", nargs=-1, metavar="")
@click.option("--function", metavar="NAME", help="The function to call, if there is more than one.")
@click.option(
    "--args",
    metavar="WORDS",
    help="The arguments, in place of those on the file's '// args:' line.",
)
@click.option(
    "--steps",
    metavar="N",
    type=click.IntRange(1),
    default=1_000_000,
    show_default=True,
    help="How many ops may run.",
)
def run(
    file: str, more: tuple[str, ...], function: str | None, args: str | None, steps: int
) -> None:
    """Call a function, and print its results and each buffer that it changed.

    WORDS are the scalar arguments in order, and then any memref that is not the default, as in
    'arg0:sizes=2,3:strides=1,2'. Exits with 1 at undefined behaviour, and with 3 if the run cannot
    go on.
    """
    from ..equivalence.running.execution import first_call
    from ..equivalence.running.stops import Stopped, UndefinedBehavior
    from ..ir import InputError
    from ..ir.source import printable

    if stray := next((word for word in (file, *more) if word.startswith("--")), None):
        raise click.NoSuchOption(stray)
    if more and args is None:
        raise click.UsageError(
            f"Got unexpected extra argument ({printable(more[0])}); arguments follow --args."
        )
    load_plugins()
    (module,) = read_modules(file)
    try:
        lines = list(_report(first_call(module, function, args and " ".join([args, *more]), steps)))
    except Stopped as stop:
        is_undefined = isinstance(stop, UndefinedBehavior)
        label = "undefined behaviour" if is_undefined else "cannot run"
        click.echo(f"{stop.location}: {label}: {printable(stop.message)}", err=True)
        raise SystemExit(1 if is_undefined else 3) from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error), module.location) from None
    send(sys.stdout.buffer, "".join(f"{printable(line)}\n" for line in lines))


def _report(execution: Execution) -> Iterator[str]:
    from ..equivalence.running.execution import written_globals
    from ..equivalence.running.values import show
    from ..ir.semantics import MemRef

    def shown(value: RuntimeValue, type_: Type) -> str:
        if not isinstance(value, MemRef):
            return show(value, type_)
        elements = execution.elements(value)
        if elements is None:
            return "freed"
        return _nested([show(each, value.element) for each in elements], value.layout.sizes)

    function = execution.function
    for position, (value, type_) in enumerate(zip(execution.results, function.type.results)):
        yield f"result {position} = {shown(value, type_)}"
    for argument, value in zip(function.entry.arguments, execution.arguments):
        if isinstance(value, MemRef) and (value.allocation.cells or not value.allocation.is_live):
            yield f"{argument} = {shown(value, argument.type)}"
    for name, value in written_globals(execution).items():
        yield f"{name} = {shown(value, value.element)}"


def _nested(words: Sequence[str], sizes: Sequence[int]) -> str:
    if not sizes or not words:
        return words[0] if words else "[]"
    step = math.prod(sizes[1:])
    rows = (_nested(words[start : start + step], sizes[1:]) for start in range(0, len(words), step))
    return f"[{', '.join(rows)}]"
