"""Shrinks a user's own file, on which a command goes wrong."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress

from ...ir import Module, parse
from ..checking.verdicts import check
from ..generating.strategies import Program
from ..running.execution import functions_of
from ..running.stops import Stopped, Undecided
from .corpus import program_of
from .findings import Finding, Findings
from .shrinking import Shrinker
from .subjects import Failure, Subject, Trial, read_output, try_program

_STEPS = 20_000  # a longer run is slower than the checker
_CALLS = 2000
_EMPTY = Program("// args:\nfunc.func @f() {\n  return\n}\n")


class _Reducer(Shrinker):
    """A program that is too large to run is judged by the checker, until it is not."""

    def _steps_for(self, module: Module) -> int:
        return _STEPS

    def _require_defined(self, module: Module) -> None:
        with suppress(Undecided):
            super()._require_defined(module)

    def _try(self, program: Program) -> Trial:
        return _judged(program, self.subject)


def _judged(program: Program, subject: Subject) -> Trial:
    with suppress(Undecided):
        return try_program(program, subject, _STEPS)
    return _checked(program, subject)[0]


def _checked(program: Program, subject: Subject) -> tuple[Trial, str | None]:
    """What `check` makes of the subject's output, and any inputs that show a difference."""
    before, trial = parse(program.text), Trial()
    try:
        subject.rewrite(program.text, before, trial)
        after = read_output(trial)
    except Failure as failure:
        trial.failure = failure
        return trial, None
    (entry,) = (name for name, function in functions_of(before).items() if function.is_public)
    for verdict in check(
        before, after, entry, assume_no_alias=subject.assume_no_alias, steps=_STEPS
    ):
        if verdict.status == "refuted":
            trial.failure = Failure("wrong output", verdict.message, "value")
            return trial, verdict.args
    return trial, None


def _failing(module: Module, subject: Subject) -> Iterator[tuple[Program, Trial]]:
    """Each function that fails, with its callees. The public ones come first."""
    functions = functions_of(module)
    for name in sorted(functions, key=lambda name: not functions[name].is_public):
        trial, args = _checked(program_of(module, name), subject)
        if trial.failure:
            program = program_of(module, name, args)
            with suppress(Stopped):  # the command may fail on a program that is never defined
                trial = again if (again := _judged(program, subject)).failure else trial
            yield program, trial


def require_to_work(subject: Subject) -> None:
    """Raises ValueError if the subject takes no input at all, as with a mistyped flag."""
    if (failure := try_program(_EMPTY, subject).failure) and failure.kind == "error":
        raise ValueError(f"the command rejects even an empty function: {failure.message}")


def reduce(module: Module, subject: Subject, name: str, seconds: float) -> Finding | None:
    """The finding as it would be saved under `name`; None if the subject does no wrong."""
    deadline = time.time() + seconds
    if not (failing := next(_failing(module, subject), None)):
        return None
    findings = Findings(subject, 0, None)
    return findings.written(*_Reducer(*failing, subject, _CALLS, deadline).shrink(), name)
