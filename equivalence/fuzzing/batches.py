"""Sends many programs in one call of a tool, which spends most of a short call on starting.

With `--split-input-file`, an MLIR tool treats each part of its input as a file of its own. So no
symbol is renamed, any pipeline applies, and a part that is rejected does not stop the rest.
"""

from __future__ import annotations

import bisect
import itertools
import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...ir.reading import SPLIT_MARKER
from ...rewrites.processes import Answer, call
from ..generating.strategies import Program
from .subjects import Failure, Tool, Trial, judge_output, try_program

_SPLIT_FLAG = "--split-input-file"
_MARKER_LINE = re.compile(r"^// -----\n", re.MULTILINE)
_DIAGNOSTIC = re.compile(r"^(?:within split at )?<stdin>:(\d+)\b.*?: error: (.*)", re.MULTILINE)
_SECONDS_PER_PROGRAM = 0.1


@dataclass(frozen=True)
class Batcher:
    """A tool that can take many programs in one call, with the `words` that make it do so."""

    tool: Tool
    words: tuple[str, ...]
    start_seconds: float

    @staticmethod
    def for_tool(tool: Tool) -> Batcher | None:
        """Tries two empty functions, and gives None unless each comes back in its own part."""
        if tool.one_at_a_time:
            return None
        has_flag = any(_SPLIT_FLAG.lstrip("-") in word for word in tool.words)
        words = tool.words if has_flag else (*tool.words, _SPLIT_FLAG)
        names = ("first_part", "second_part")
        text = SPLIT_MARKER.join(f"func.func @{name}() {{\n  return\n}}\n" for name in names)
        started = time.monotonic()
        answer = call(words, text, tool.timeout)
        parts = _MARKER_LINE.split(answer.output)
        if answer.ending != 0 or len(parts) != len(names):
            return None
        if not all(name in part for name, part in zip(names, parts)):
            return None
        return Batcher(tool, words, time.monotonic() - started)

    def try_programs(
        self, programs: Sequence[Program], deadline: float
    ) -> list[tuple[Program, Trial]]:
        """A trial for each program that is reached by `deadline`.

        Each failure comes from a call with one program alone.
        """
        done: list[tuple[Program, Trial]] = []
        alike: dict[tuple[str, str], list[Program]] = {}
        for program, trial, is_alone in self.first_trials(programs, deadline):
            if is_alone or not trial.failure:
                done.append((program, trial))
            elif trial.failure.kind == "wrong output":
                done.append((program, try_program(program, self.tool)))
            else:
                alike.setdefault(trial.failure.signature, []).append(program)
            if time.time() > deadline:
                break
        for (kind, _), group in alike.items():
            done += self._confirm(kind, group, deadline)
        return done

    def _confirm(
        self, kind: str, group: list[Program], deadline: float
    ) -> Iterator[tuple[Program, Trial]]:
        """The shortest program that fails alone as it did in the batch stands for the rest."""
        group = sorted(group, key=lambda program: len(program.text))
        for position, program in enumerate(group):
            trial = try_program(program, self.tool)
            if trial.failure and trial.failure.kind == kind:
                yield from itertools.repeat((program, trial), len(group) - position)
                return
            yield program, trial
            if time.time() > deadline:
                return

    def first_trials(
        self, programs: Sequence[Program], deadline: float
    ) -> Iterator[tuple[Program, Trial, bool]]:
        """Each program in order, its first trial, and whether it went to the tool alone."""
        position, size, stops = 0, len(programs), 0
        while position < len(programs) and time.time() <= deadline:
            group = programs[position : position + size]
            answers = self._answers(group) if len(group) > 1 else []
            for program, answer in zip(group, answers):
                if isinstance(answer, Failure):
                    yield program, Trial(failure=answer), False
                else:
                    yield program, judge_output(program, self.tool, answer), False
            position += len(answers)
            if len(answers) == len(group):
                size *= 2
                continue
            # The call stopped short, and the first program with no answer is the likeliest cause.
            suspect = programs[position]
            trial = try_program(suspect, self.tool)
            yield suspect, trial, True
            position += 1
            if trial.failure and trial.failure.kind in ("crash", "hang", "error"):
                stops += 1
            if len(group) > 1 and not trial.failure:
                size = len(group) // 2
            else:
                size = _size_after(position, stops)

    def _answers(self, programs: Sequence[Program]) -> list[str | Failure]:
        """The output or the complaint for each program, up to where the call stopped short."""
        texts = [program.text for program in programs]
        # Only a call with one program can be a finding. So this one may be cut off early, and
        # needs no names in its stack dump, which are slow to look up.
        patience = min(
            self.tool.timeout, 5 * self.start_seconds + _SECONDS_PER_PROGRAM * len(texts)
        )
        environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
        answer = call(self.words, SPLIT_MARKER.join(texts), patience, environment)
        parts = _MARKER_LINE.split(answer.output)
        failure = self.tool.failure_in(answer)
        if len(parts) > len(texts):
            return []
        if failure and (failure.kind != "error" or len(parts) < len(texts)):
            parts.pop()  # it may be unfinished
        elif len(parts) < len(texts) or (failure and all(part.strip() for part in parts)):
            return []  # there is no telling which program is to blame
        complaints = _complaints(texts, answer)
        return [
            Failure("error", complaints.get(number, "exit status 1"))
            if failure and not part.strip()
            else part
            for number, part in enumerate(parts)
        ]


def _size_after(programs: int, stops: int) -> int:
    """How many programs to send next, when `stops` of so many have ended a call."""
    # Finding the cause takes about three calls, so it does not pay where most programs are one.
    return 1 if 3 * stops > programs > 1 else 2 * programs // max(stops, 1) + 2


def _complaints(texts: Sequence[str], answer: Answer) -> dict[int, str]:
    """The first error that the tool reported in each part, by the part's position."""
    last_lines = list(itertools.accumulate((text + SPLIT_MARKER).count("\n") for text in texts))
    found: dict[int, str] = {}
    for line, message in _DIAGNOSTIC.findall(answer.errors):
        found.setdefault(bisect.bisect_right(last_lines, int(line)), message[:300])
    return found
