"""Sorts failures into likely bugs, shrinks one program for each, and saves it."""

from __future__ import annotations

import hashlib
import math
import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...ir.source import printable
from ..generating.strategies import Program
from .shrinking import Shrinker
from .subjects import OwnPasses, Subject, Tool, Trial, promise_flags
from .symptoms import OVERLAP, Symptom, symptom_of, traits_of

FINDING_FORMAT = 1
OUTPUT_SUFFIX = ".out"
_SYMPTOMS_PER_KIND = 12
_SHRUNK_PER_SYMPTOM = 6
_SHRUNK_PER_BUG = 2
_SHRINK_CALLS = {OwnPasses: 400, Tool: 100}
_SHRINK_CALLS_ON_HANG = 6

Example = tuple[Program, Trial]


@dataclass(frozen=True)
class Finding:
    """One bug, with the smallest program that was found to show it.

    `kind` is "wrong output", "invalid output", "wrong edit" (which the checker undid), "crash",
    "error" (on valid input) or "hang".
    """

    kind: str
    message: str
    program: str  # as it is saved
    output: str
    count: int  # how many programs failed in this way
    path: Path | None
    version: str = ""  # of the tool, if it gives one


class Bug(NamedTuple):
    """What the programs that are taken for one bug have in common."""

    symptom: Symptom
    traits: frozenset[str]

    def explains(self, other: Bug) -> bool:
        """Whether a program of the other bug may be one of this bug, with more around it."""
        return self.symptom == other.symptom and self.traits <= other.traits


class Findings:
    """The smallest failing programs so far for each likely bug, saved in `folder`."""

    def __init__(self, subject: Subject, seed: int, folder: Path | None) -> None:
        self.subject, self.seed, self.folder = subject, seed, folder
        self.examples: dict[Bug, list[Example]] = {}  # the smallest first
        self.counts: Counter[Bug] = Counter()
        self._early: dict[Symptom, Bug] = {}  # what is saved before anything is shrunk

    def add(self, program: Program, trial: Trial, count: int = 1) -> None:
        """Counts a failure, and keeps its program if that is among the smallest of its bug."""
        bug = Bug(symptom_of(trial), traits_of(program, trial))
        alike = [known for known in self._early if known[0] == bug.symptom[0]]
        if bug.symptom not in alike and len(alike) == _SYMPTOMS_PER_KIND:
            self.counts[self._early[alike[-1]]] += count
            return
        self.counts[bug] += count
        examples = sorted([*self.examples.get(bug, []), (program, trial)], key=_length)
        self.examples[bug] = examples[: _SHRUNK_PER_BUG if bug.symptom[0] == "wrong output" else 1]
        if self._early.setdefault(bug.symptom, bug) == bug and examples[0][0] is program:
            self._saved(bug)  # at once, so that an interrupted campaign loses no symptom

    def _chosen(self) -> list[tuple[Bug, Example]]:
        """The examples to shrink: for each symptom, a few that are as unlike as can be."""
        chosen = []
        for symptom in self._early:
            waiting = [
                (bug, example)
                for bug, examples in self.examples.items()
                for example in examples
                if bug.symptom == symptom
            ]
            taken: list[Bug] = []
            while waiting and len(taken) < _SHRUNK_PER_SYMPTOM:
                best = min(waiting, key=partial(_priority, taken))
                # Two instances of what looks like one bug are enough.
                if _priority(taken, best)[:2] >= (_SHRUNK_PER_BUG, 0):
                    break
                waiting.remove(best)
                taken.append(best[0])
                chosen.append(best)
        return chosen

    def shrinking_tasks(self, deadline: float = math.inf) -> list[Callable[[], Example]]:
        """A call for each chosen example that shrinks it. They may run in other processes.

        Wrong outputs go first, since they matter most if the time runs out.
        """
        tasks = []
        for bug, example in sorted(
            self._chosen(), key=lambda each: each[0].symptom[0] != "wrong output"
        ):
            is_hang = bug.symptom[0] == "hang"
            calls = _SHRINK_CALLS_ON_HANG if is_hang else _SHRINK_CALLS[type(self.subject)]
            tasks.append(Shrinker(*example, self.subject, calls, deadline).shrink)
        return tasks

    def finish(self, shrunk: Iterable[Example]) -> list[Finding]:
        """Sorts the shrunk examples anew, since several may turn out to be one bug."""
        smallest: dict[Bug, list[Example]] = {}
        for program, trial in sorted(shrunk, key=_length):
            bug = Bug(symptom_of(trial), traits_of(program, trial))
            smallest.setdefault(bug, [(program, trial)])
        counts: Counter[Bug] = Counter()
        for old, count in self.counts.items():
            alike = [bug for bug in smallest if bug.symptom == old.symptom]
            counts[max(alike, key=partial(_likeness, old))] += count
        self.examples, self.counts = smallest, counts
        findings = list(map(self._saved, smallest))
        for bug in self._early.values():
            if bug not in smallest and (path := self._path(bug)):
                path.unlink(missing_ok=True)
                path.with_suffix(OUTPUT_SUFFIX).unlink(missing_ok=True)
        return findings

    def _path(self, bug: Bug) -> Path | None:
        identity = ascii((bug.symptom, sorted(bug.traits), self.subject.command(""), self.seed))
        digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
        return self.folder and self.folder / f"{bug.symptom[0].replace(' ', '-')}-{digest}.mlir"

    def _saved(self, bug: Bug) -> Finding:
        (program, trial), path = self.examples[bug][0], self._path(bug)
        finding = self.written(program, trial, str(path or "FILE"))
        if path:
            said = trial.output if finding.kind.endswith("output") else trial.output + trial.errors
            _write(path.with_suffix(OUTPUT_SUFFIX), said)
            _write(path, finding.program)
        return replace(finding, count=max(self.counts[bug], 1), path=path)

    def written(self, program: Program, trial: Trial, file: str) -> Finding:
        """One failure, with the text that it has as this file."""
        assert trial.failure
        kind, message, traits = trial.failure.kind, trial.failure.message, traits_of(program, trial)
        if OVERLAP in traits:
            message += " (with arguments that overlap)"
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
        if self.subject.version:
            comments.append(f"version: {self.subject.version}")
        if changes := sorted(traits - {OVERLAP}, key=lambda trait: (trait[0] == "+", trait)):
            comments.append(f"ops removed and added: {' '.join(changes)}")
        text = "\n".join([args, *(f"// {printable(comment)}" for comment in comments), body])
        return Finding(kind, message, text, trial.output, 1, None, self.subject.version)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    (unfinished := path.with_suffix(".partial")).write_text(text, encoding="utf-8")
    unfinished.replace(path)


def _length(example: Example) -> int:
    return len(example[0].text)


def _priority(taken: list[Bug], choice: tuple[Bug, Example]) -> tuple[int, ...]:
    """Lowest for what those taken do not explain, and then for what shows something new."""
    bug, example = choice
    is_new = any(all(trait not in known.traits for known in taken) for trait in bug.traits)
    explanations = min(sum(known.explains(bug) for known in taken), _SHRUNK_PER_BUG)
    return explanations, -is_new, len(bug.traits), _length(example)


def _likeness(unshrunk: Bug, shrunk: Bug) -> tuple[bool, int]:
    return shrunk.explains(unshrunk), len(shrunk.traits & unshrunk.traits)
