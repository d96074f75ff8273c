"""A fuzzing campaign: batches of generated programs, judged in order wherever they ran."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from ..generating.strategies import Program, programs, programs_for_tools
from .findings import Finding, Findings
from .subjects import ONE_THREAD, Subject, Trial, subject_of, try_program

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from ...rewrites.pipeline import Passes

T = TypeVar("T")

DEFAULT_EXAMPLES = 1000
BATCH_SIZE = 50
_WARM_UP = 5  # hypothesis starts with the same few tiny programs, whatever the seed


@dataclass
class Campaign:
    """The counts of a campaign.

    `applied` is by pattern, `refused` by code, and `undecided` by reason.
    """

    seed: int
    programs: int = 0
    rewritten: int = 0
    applied: Counter[str] = field(default_factory=Counter)
    refused: Counter[str] = field(default_factory=Counter)
    undecided: Counter[str] = field(default_factory=Counter)
    findings: list[Finding] = field(default_factory=list)


@contextlib.contextmanager
def _scratch_home() -> Iterator[None]:
    """Hypothesis keeps caches in the working directory unless it is told otherwise."""
    from hypothesis import configuration

    with ONE_THREAD, tempfile.TemporaryDirectory() as folder:
        previous = vars(configuration).get("__hypothesis_home_directory")
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(previous)


def generate(strategy: SearchStrategy[Program], seed: int, batch: int) -> list[Program]:
    """The programs of one batch, which depend on nothing but the arguments."""
    import hypothesis

    found: list[Program] = []

    @hypothesis.seed(f"{seed} {batch}")
    @hypothesis.settings(
        parent=hypothesis.settings.get_profile("default"),
        max_examples=BATCH_SIZE + _WARM_UP,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=cast("list[hypothesis.HealthCheck]", list(hypothesis.HealthCheck)),
    )
    @hypothesis.given(strategy)
    def collect(program: Program) -> None:
        found.append(program)

    with _scratch_home(), warnings.catch_warnings():
        # Hypothesis blames the strategy when another thread, such as a Dask worker's, draws a
        # random number.
        warnings.filterwarnings("ignore", "Do not use the `random` module")
        collect()
    return found[-BATCH_SIZE:]


def _run_batch(
    subject: Subject,
    strategy: Callable[[], SearchStrategy[Program]],
    seed: int,
    batch: int,
    count: int,
    deadline: float,
) -> list[tuple[Program | None, Trial]]:
    done: list[tuple[Program | None, Trial]] = []
    for program in generate(strategy(), seed, batch)[:count]:
        if time.time() > deadline:
            break
        trial = try_program(program, subject)
        trial.output = trial.output if trial.failure else ""
        done.append((program if trial.failure else None, trial))
    return done


def _in_order(
    tasks: Iterable[Callable[[], T]], executor: Executor | None, jobs: int
) -> Iterator[T]:
    """Keeps `jobs` tasks running.

    Unlike `Executor.map`, it takes the next task only when there is room for it.
    """
    if not executor:
        yield from (task() for task in tasks)
        return
    queue: list[Future[T]] = []
    try:
        for task in tasks:
            queue.append(executor.submit(task))
            if len(running := [future for future in queue if not future.done()]) >= jobs:
                wait(running, return_when=FIRST_COMPLETED)
            while queue and queue[0].done():
                yield queue.pop(0).result()
        while queue:
            yield queue.pop(0).result()
    finally:
        for future in queue:
            future.cancel()


def fuzz(
    passes: Passes = "default",
    *,
    against: str | None = None,
    examples: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    assume_no_alias: bool = False,
    strategy: Callable[[], SearchStrategy[Program]] | None = None,
    executor: Executor | None = None,
    jobs: int = 1,
    timeout: float = 20,
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[Campaign], None] | None = None,
) -> Campaign:
    """Tries generated programs on passes, or on the command `against`, and shrinks what fails.

    The search ends after `examples` programs or `seconds`, whichever is first; shrinking follows
    it. `strategy` makes the strategy to draw from, such as `functools.partial(programs,
    static=True)`. With an `executor`, `jobs` batches run on it at a time. Findings are saved under
    `out`. With `assume_no_alias`, the entry function's arguments do not overlap, and the passes get
    that promise. Raises ValueError for a bad pass or command.
    """
    subject = subject_of(passes, against, timeout, assume_no_alias)
    strategy = strategy or partial(
        programs if against is None else programs_for_tools, assume_no_alias=assume_no_alias
    )
    wanted = examples if examples is not None else DEFAULT_EXAMPLES if seconds is None else math.inf
    deadline = math.inf if seconds is None else time.time() + seconds

    def batches() -> Iterator[Callable[[], list[tuple[Program | None, Trial]]]]:
        for batch in itertools.count():
            if (left := wanted - batch * BATCH_SIZE) <= 0 or time.time() > deadline:
                return
            yield partial(
                _run_batch, subject, strategy, seed, batch, int(min(left, BATCH_SIZE)), deadline
            )

    campaign, findings = Campaign(seed), Findings(subject, seed, None if out is None else Path(out))
    for done in _in_order(batches(), executor, jobs):
        for program, trial in done:
            campaign.programs += 1
            campaign.rewritten += trial.is_rewritten
            campaign.applied += trial.applied
            campaign.refused += trial.refused
            campaign.undecided.update([trial.undecided] if trial.undecided else [])
            if program:
                findings.add(program, trial)
        if progress:
            progress(campaign)
    campaign.findings = findings.finish(_in_order(findings.shrinking_tasks(), executor, jobs))
    return campaign
