"""The options that several commands share."""

from __future__ import annotations

import math

import click

log_option = click.option(
    "--log",
    "logs",
    multiple=True,
    metavar="PATH",
    help="Write the log to a .txt, .json, .md, .html or .sarif file, or with '-' to standard error."
    " May be repeated.",
)
baseline_option = click.option(
    "--baseline",
    "baseline_path",
    metavar="OLD.json",
    help="Start each log with what has changed since this JSON log of an earlier run.",
)
fail_on_growth_option = click.option(
    "--fail-on-growth",
    is_flag=True,
    help="Exit with 1 if bytes moved or peak memory is above the baseline's.",
)
assume_no_alias_option = click.option(
    "--assume-no-alias",
    is_flag=True,
    help="Promise that arguments overlap neither each other nor globals.",
)
no_assume_option = click.option(
    "--no-assume", is_flag=True, help="Refuse each rewrite that needs an assumption."
)


class Seconds(click.FloatRange):
    """A finite length of time."""

    def convert(
        self, value: float, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        seconds = super().convert(value, param, ctx)
        if not math.isfinite(seconds):
            self.fail(f"{seconds} is not a number of seconds.", param, ctx)
        return seconds


timeout_option = click.option(
    "--timeout",
    metavar="S",
    type=Seconds(0, min_open=True),
    default=20,
    show_default=True,
    help="Seconds after which COMMAND counts as hung.",
)
