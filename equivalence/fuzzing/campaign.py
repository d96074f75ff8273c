"""A fuzzing campaign: batches of generated programs, judged in order wherever they ran."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import random
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from ..generating.features import FEATURES
from ..generating.strategies import Program, program_for_tools, programs
from .batches import Batcher
from .corpus import read_corpus, variations
from .findings import Finding, Findings
from .schedule import Schedule, choose_features, gain_of
from .subjects import ONE_THREAD, Subject, Tool, Trial, subject_of, try_program

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from ...rewrites.pipeline import Passes

T = TypeVar("T")

DEFAULT_EXAMPLES = 1000
_LEAST_TO_SHRINK = 25  # seconds
BATCH_SIZE = 50
_WARM_UP = 5  # hypothesis starts with the same few tiny programs, whatever the seed


@dataclass
class Campaign:
    """The counts of a campaign.

    `applied` is by pattern, `refused` by code, and `undecided` by reason. `only_tidied`
    counts the rewritten programs in which a command did no more than folding might.
    """

    seed: int
    programs: int = 0
    rewritten: int = 0
    applied: Counter[str] = field(default_factory=Counter)
    refused: Counter[str] = field(default_factory=Counter)
    undecided: Counter[str] = field(default_factory=Counter)
    findings: list[Finding] = field(default_factory=list)
    only_tidied: int = 0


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


def generate_for_tools(
    weights: Mapping[str, float], seed: int, batch: int, assume_no_alias: bool
) -> dict[Program, frozenset[str]]:
    """The distinct programs of one batch, and the features of each."""
    generator = random.Random(f"{seed} {batch}")
    found: dict[Program, frozenset[str]] = {}
    while len(found) < BATCH_SIZE:
        features = choose_features(weights, generator)
        program = program_for_tools(generator.randrange, features, assume_no_alias=assume_no_alias)
        found[program] = features
    return found


@dataclass(frozen=True)
class _Result:
    """A trial, as a worker sends it back. Only a failure keeps its texts."""

    program: Program | None
    trial: Trial
    features: frozenset[str]


@dataclass(frozen=True)
class _Search:
    """What the batches of a campaign share. With no `strategy` or `corpus`, features are drawn."""

    subject: Subject
    batcher: Batcher | None
    strategy: Callable[[], SearchStrategy[Program]] | None
    seed: int
    deadline: float
    corpus: Sequence[Program] = ()

    def run_batch(self, batch: int, count: int, weights: Mapping[str, float]) -> list[_Result]:
        features: dict[Program, frozenset[str]] = {}
        if self.corpus:
            drawn = variations(self.corpus, random.Random(f"{self.seed} {batch}"), count)
        elif self.strategy:
            drawn = generate(self.strategy(), self.seed, batch)
        else:
            features = generate_for_tools(weights, self.seed, batch, self.subject.assume_no_alias)
            drawn = list(features)
        results = []
        for program, trial in self._trials(drawn[:count]):
            if not trial.failure:
                trial.output = trial.errors = ""
            kept = program if trial.failure else None
            results.append(_Result(kept, trial, features.get(program, frozenset())))
        return results

    def _trials(self, drawn: list[Program]) -> Iterable[tuple[Program, Trial]]:
        if self.batcher:
            return self.batcher.try_programs(drawn, self.deadline)
        in_time = itertools.takewhile(lambda _: time.time() <= self.deadline, drawn)
        return ((program, try_program(program, self.subject)) for program in in_time)


def _in_order(
    tasks: Iterable[Callable[[], T] | None], executor: Executor | None, jobs: int
) -> Iterator[T]:
    """Keeps `jobs` tasks running.

    Unlike `Executor.map`, it takes the next task only when there is room for it. None among
    the tasks asks for the oldest result first.
    """
    if not executor:
        yield from (task() for task in tasks if task)
        return
    queue: list[Future[T]] = []
    try:
        for task in tasks:
            if task is None:
                yield queue.pop(0).result()
                continue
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
    corpus: Iterable[str | os.PathLike[str]] = (),
    report_refuted: bool | None = None,
    executor: Executor | None = None,
    jobs: int = 1,
    timeout: float = 20,
    one_at_a_time: bool = False,
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[Campaign], None] | None = None,
) -> Campaign:
    """Tries generated programs on passes, or on the command `against`, and shrinks what fails.

    The search ends after `examples` programs or `seconds`, whichever is first; shrinking follows
    it. `strategy` makes the strategy to draw from, such as `functools.partial(programs,
    static=True)`. With an `executor`, `jobs` batches run on it at a time. Findings are saved under
    `out`. With `assume_no_alias`, the entry function's arguments do not overlap, and the passes get
    that promise. A command gets many programs in one call if it can take them, unless
    `one_at_a_time`. With a `corpus` of files and folders, the programs are variations on theirs.
    An edit that the checker refutes is a finding if `report_refuted`, which by default holds for
    passes that are not built in. Raises ValueError for a bad pass, command or corpus.
    """
    subject = subject_of(passes, against, timeout, assume_no_alias, report_refuted)
    paths = [Path(corpus)] if isinstance(corpus, str | os.PathLike) else list(map(Path, corpus))
    seeds = read_corpus(paths) if paths else []
    if against is None:
        strategy = strategy or partial(programs, assume_no_alias=assume_no_alias)
    wanted = examples if examples is not None else DEFAULT_EXAMPLES if seconds is None else math.inf
    deadline = math.inf if seconds is None else time.time() + seconds
    batcher = None
    if isinstance(subject, Tool):
        subject = replace(subject, one_at_a_time=one_at_a_time)
        batcher = Batcher.for_tool(subject)
    search, schedule = (
        _Search(subject, batcher, strategy, seed, deadline, seeds),
        Schedule(FEATURES),
    )

    def batches() -> Iterator[Callable[[], list[_Result]] | None]:
        for batch in itertools.count():
            if (left := wanted - batch * BATCH_SIZE) <= 0 or time.time() > deadline:
                return
            while (weights := {} if strategy or seeds else schedule.weights_for(batch)) is None:
                yield None
            yield partial(search.run_batch, batch, int(min(left, BATCH_SIZE)), weights)

    campaign, findings = Campaign(seed), Findings(subject, seed, None if out is None else Path(out))
    for done in _in_order(batches(), executor, jobs):
        schedule.record((result.features, gain_of(result.trial)) for result in done)
        for result in done:
            program, trial = result.program, result.trial
            campaign.programs += 1
            campaign.rewritten += trial.is_rewritten
            campaign.only_tidied += trial.is_only_tidied
            campaign.applied += trial.applied
            campaign.refused += trial.refused
            campaign.undecided.update([trial.undecided] if trial.undecided else [])
            if program:
                findings.add(program, trial)
        if progress:
            progress(campaign)
    shrinking = findings.shrinking_tasks(deadline + max((seconds or 0) / 2, _LEAST_TO_SHRINK))
    campaign.findings = findings.finish(_in_order(shrinking, executor, jobs))
    return campaign
