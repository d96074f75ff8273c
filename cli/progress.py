"""A line on the terminal that says how far a long command has got."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Gives a function that shows the present step on a terminal. The line is cleared after."""

    def show(text: str) -> None:
        if sys.stderr.isatty():
            click.echo(f"\r\x1b[K{text}", err=True, nl=False)

    try:
        yield lambda step: show(f"unview: {step} ...")
    finally:
        show("")
