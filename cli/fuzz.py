"""`unview fuzz`."""

from __future__ import annotations

import contextlib
import math
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .inputs import load_plugins
from .options import Seconds, timeout_option

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from ..equivalence import Campaign

_PROGRESS_STEPS = 1000


def _leave_quietly_on_interrupt() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(130))


@contextlib.contextmanager
def _workers(jobs: int) -> Iterator[Executor]:
    """A pool that does not wait for its running tasks when the command is stopped."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(jobs, initializer=_leave_quietly_on_interrupt) as pool:
        try:
            yield pool
        except KeyboardInterrupt:
            for worker in multiprocessing.active_children():
                worker.terminate()
            pool.shutdown(cancel_futures=True)
            raise


@click.command(short_help="Test a pass, ours or any tool's, on random programs.")
@click.option("-p", "--passes", metavar="PASSES", help="The passes to try.  [default: default]")
@click.option(
    "--against",
    metavar="COMMAND",
    help="Try this command instead: MLIR on its input, MLIR on its output.",
)
@click.option(
    "--corpus",
    metavar="PATH",
    multiple=True,
    type=click.Path(exists=True),
    help="Vary the functions in this file, or in this folder's .mlir files.",
)
@click.option(
    "--report-refuted/--no-report-refuted",
    default=None,
    help="Count an edit that the checker refutes as a finding.  [default: if it is a plug-in's]",
)
@click.option(
    "--assume-no-alias",
    is_flag=True,
    help="Keep the arguments apart, and promise that to the passes.",
)
@click.option(
    "--examples",
    metavar="N",
    type=click.IntRange(1),
    help="Stop after this many programs.  [default: 1000]",
)
@click.option(
    "--seconds",
    metavar="S",
    type=Seconds(0, min_open=True),
    help="Stop the search after this long.",
)
@click.option(
    "--seed",
    metavar="N",
    type=int,
    default=0,
    show_default=True,
    help="The same seed gives the same programs.",
)
@click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 1024),
    default=1,
    show_default=True,
    help="How many processes to use.",
)
@timeout_option
@click.option(
    "--one-at-a-time",
    is_flag=True,
    help="Start COMMAND for each program, even if it can take many at once.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False),
    default="findings",
    show_default=True,
    help="Where to save findings.",
)
def fuzz(
    passes: str | None,
    against: str | None,
    corpus: tuple[str, ...],
    report_refuted: bool | None,
    assume_no_alias: bool,
    examples: int | None,
    seconds: float | None,
    seed: int,
    jobs: int,
    timeout: float,
    one_at_a_time: bool,
    out: str,
) -> None:
    """Try random, well-defined programs on passes or on an outside tool.

    Each program is run before and after the pass. A wrong or invalid output, an error, a crash or a
    hang is a finding, which is shrunk and saved. Exits with 1 if there is one, and with 3 if no
    output could be run.
    """
    from concurrent.futures import BrokenExecutor

    from .. import equivalence
    from ..equivalence.fuzzing.campaign import DEFAULT_EXAMPLES
    from ..equivalence.fuzzing.corpus import read_corpus
    from ..equivalence.fuzzing.subjects import subject_of
    from ..ir.source import printable

    if passes is not None and against is not None:
        raise click.UsageError("Give --passes or --against, not both.")
    passes = "default" if passes is None else passes
    try:
        subject_of(passes, against, timeout)
        if corpus:
            load_plugins()
            read_corpus(map(Path, corpus))
    except ValueError as error:
        raise click.UsageError(printable(str(error))) from None
    started, wanted = time.monotonic(), examples or (math.inf if seconds else DEFAULT_EXAMPLES)
    with contextlib.ExitStack() as stack:
        pool = jobs > 1 and stack.enter_context(_workers(jobs))
        bar = stack.enter_context(
            click.progressbar(
                length=_PROGRESS_STEPS,
                file=sys.stderr,
                hidden=not sys.stderr.isatty(),
                item_show_func=lambda text: str(text or ""),
            )
        )

        def advance(so_far: Campaign) -> None:
            time_spent = (time.monotonic() - started) / (seconds or math.inf)
            done = min(max(so_far.programs / wanted, time_spent), 1)
            bar.update(int(done * _PROGRESS_STEPS) - bar.pos, f"{so_far.programs} programs")

        try:
            campaign = equivalence.fuzz(
                passes,
                against=against,
                examples=examples,
                seconds=seconds,
                seed=seed,
                assume_no_alias=assume_no_alias,
                corpus=corpus,
                report_refuted=report_refuted,
                executor=pool or None,
                jobs=jobs,
                timeout=timeout,
                one_at_a_time=one_at_a_time,
                out=out,
                progress=advance,
            )
        except BrokenExecutor:
            raise click.UsageError("A worker process was killed; try fewer --jobs.") from None
    for line in _summary(campaign):
        click.echo(printable(line), err=True)
    if not campaign.rewritten:
        click.echo("warning: no program was rewritten, so no rewrite was tested", err=True)
    elif campaign.only_tidied == campaign.rewritten:
        click.echo(
            "warning: every rewrite may be mere folding, so the pass itself may be untested",
            err=True,
        )
    if campaign.findings:
        raise SystemExit(1)
    if campaign.undecided.total() == campaign.programs:
        raise SystemExit(3)


def _summary(campaign: Campaign) -> list[str]:
    def table(title: str, counts: Counter[str]) -> list[str]:
        rows = sorted(counts.items(), key=lambda row: (-row[1], row[0]))
        return [f"{title}:", *(f"{count:8}  {name}" for name, count in rows)] if rows else []

    def counted(count: int, noun: str) -> str:
        return f"1 {noun}" if count == 1 else f"{count} {noun}s"

    return [
        *table("rewrites by pattern", campaign.applied),
        *table("refusals by code", campaign.refused),
        *table("not compared", campaign.undecided),
        *(
            f"{f.path}:1:1: {f.kind}: {f.message} ({counted(f.count, 'program')})"
            for f in campaign.findings
        ),
        f"{counted(campaign.programs, 'program')}, {campaign.rewritten} rewritten, "
        f"{counted(len(campaign.findings), 'finding')} (seed {campaign.seed})",
    ]
