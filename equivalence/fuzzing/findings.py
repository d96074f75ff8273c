"""Sorts failures into likely bugs, shrinks one program for each, and saves it."""

from __future__ import annotations

import hashlib
import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ...ir.source import printable
from ..generating.strategies import Program
from .shrinking import Shrinker
from .subjects import Passes, Subject, Tool, Trial, promise_flags

FINDING_FORMAT = 1
_BUGS_PER_KIND = 4
_SHRINK_CALLS = {Passes: 400, Tool: 60}
_SHRINK_CALLS_ON_HANG = 6

Bug = tuple[str, ...]
Example = tuple[Program, Trial]


@dataclass(frozen=True)
class Finding:
    """`kind` is "wrong output", "invalid output", "crash", "error" (on valid input) or "hang"."""

    kind: str
    message: str
    program: str  # as it is saved
    output: str
    count: int  # how many programs failed in this way
    path: Path | None


def _bug_of(trial: Trial) -> Bug:
    """What tells one bug from another.

    Wrong outputs all look alike, so they go by the kinds of op that the subject took away.
    """
    assert trial.failure
    removed = trial.removed if trial.failure.kind == "wrong output" else ()
    return (*trial.failure.signature, *removed)


class Findings:
    """The smallest failing program so far for each likely bug, saved in `folder`."""

    def __init__(self, subject: Subject, seed: int, folder: Path | None) -> None:
        self.subject, self.seed, self.folder = subject, seed, folder
        self.smallest: dict[Bug, Example] = {}
        self.counts: Counter[Bug] = Counter()

    def add(self, program: Program, trial: Trial, count: int = 1) -> None:
        """Counts a failure, and keeps its program if that is the smallest of its bug."""
        bug = _bug_of(trial)
        alike = [known for known in self.smallest if known[0] == bug[0]]
        if bug not in self.smallest and len(alike) == _BUGS_PER_KIND:
            self.counts[alike[-1]] += count
            return
        self.counts[bug] += count
        if bug not in self.smallest or len(program.text) < len(self.smallest[bug][0].text):
            self.smallest[bug] = program, trial
            self._saved(bug)  # at once, so that an interrupted campaign loses nothing

    def shrinking_tasks(self) -> list[Callable[[], Example]]:
        """A call for each bug that shrinks its program. They may run in other processes."""
        tasks = []
        for bug, example in self.smallest.items():
            calls = _SHRINK_CALLS_ON_HANG if bug[0] == "hang" else _SHRINK_CALLS[type(self.subject)]
            tasks.append(Shrinker(*example, self.subject, calls).shrink)
        return tasks

    def finish(self, shrunk: Iterable[Example]) -> list[Finding]:
        """Once they are small, several examples may turn out to be one bug."""
        examples = list(zip(shrunk, self.counts.values()))
        unshrunk, self.smallest, self.counts = self.smallest, {}, Counter()
        for example, count in examples:
            self.add(*example, count)
        for bug in unshrunk.keys() - self.smallest.keys():
            if path := self._path(bug):
                path.unlink(missing_ok=True)
        return list(map(self._saved, self.smallest))

    def _path(self, bug: Bug) -> Path | None:
        identity = ascii((bug, self.subject.command(""), self.seed))
        digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
        return self.folder and self.folder / f"{bug[0].replace(' ', '-')}-{digest}.mlir"

    def _saved(self, bug: Bug) -> Finding:
        (program, trial), path = self.smallest[bug], self._path(bug)
        assert trial.failure
        kind, message = trial.failure.kind, trial.failure.message
        file = str(path or "FILE")
        if file.startswith("-"):
            file = os.path.join(os.curdir, file)
        args, _, body = program.text.partition("\n")
        comments = [
            f"{kind}: {message}",
            f"unview finding, format {FINDING_FORMAT}, seed {self.seed}",
        ]
        if command := self.subject.command(file):
            check = shlex.join(["unview", "check", *promise_flags(self.subject), file, "-"])
            line = f"{command} | {check}" if kind.endswith("output") else command
            comments.append(f"reproduce: {line}")
        text = "\n".join([args, *(f"// {printable(comment)}" for comment in comments), body])
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            (unfinished := path.with_suffix(".partial")).write_text(text, encoding="utf-8")
            unfinished.replace(path)
        return Finding(kind, message, text, trial.output, self.counts[bug], path)
