"""What the fuzzer tries programs on, and how it judges what comes back."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import threading
import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from typing import TYPE_CHECKING, Literal

from ...ir.dialects.builtin import Module
from ...ir.reading import parse
from ...ir.semantics import POISON
from ...ir.source import InputError
from ...rewrites.processes import MAX_OUTPUT_BYTES, Answer, call
from ..checking.comparison import difference, interface_difference, rerun
from ..generating.strategies import Program
from ..running.execution import Execution, function_named, functions_of, stated_inputs
from ..running.inputs import parse_inputs
from ..running.interpreter import DEFAULT_STEPS
from ..running.stops import OutOfSteps, Undecided
from . import changes
from .assumptions import has_overlapping_arguments, leaves_an_argument
from .crashes import headline_of_crash

if TYPE_CHECKING:
    from ...rewrites.pipeline import Passes

Kind = Literal["wrong output", "invalid output", "wrong edit", "crash", "error", "hang"]

# The passes import sympy when they first need it, which two threads cannot do at once; and
# hypothesis has global state.
ONE_THREAD = threading.RLock()
_WRONG_EDITS = ("proof-refuted", "invalid-rewrite")
_COMPLAINT = re.compile(r"\b(error|assertion)\b", re.IGNORECASE)
_PLACE = re.compile(r"^\S*:\d+:\d+: (error: )?")
_CRASH_REPORT = re.compile(
    r"Stack dump|PLEASE submit a bug report|Traceback \(most recent|Assertion .* failed|LLVM ERROR"
)


class Failure(Exception):
    """What went wrong with a program. Failures of one kind and one `cause` are one bug."""

    def __init__(self, kind: Kind, message: str, cause: str = "") -> None:
        super().__init__(kind, message, cause)
        self.kind: Kind = kind
        self.message = message
        words = re.findall(r"(?<![%\w])[A-Za-z_.]{2,}", message)
        self.signature = kind, cause or " ".join(words[:8])


@dataclass
class Trial:
    """What became of one program."""

    failure: Failure | None = None
    output: str = ""
    errors: str = ""  # what a tool wrote to its standard error
    is_rewritten: bool = False
    is_only_tidied: bool = False  # a tool rewrote it, but no more than folding might
    removed: tuple[str, ...] = ()  # the ops with effects that a wrong output has fewer of
    undecided: str = ""  # why the output could not be compared
    assumptions: set[str] = field(default_factory=set)
    applied: Counter[str] = field(default_factory=Counter)
    refused: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class OwnPasses:
    """Our own passes or a user's patterns, run in this process."""

    passes: Passes
    assume_no_alias: bool = False
    report_refuted: bool | None = None  # by default, for the passes that are not built in

    @property
    def version(self) -> str:
        """The name and version of what runs the passes."""
        return f"unview {metadata.version('unview')}"

    def rewrite(self, text: str, before: Module, trial: Trial) -> None:
        """Runs the passes, and puts their output and counts in `trial`. Raises Failure."""
        from ...rewrites import PipelineError, optimize
        from ...rewrites.registry import BUILT_IN

        module = before.clone()
        try:
            with ONE_THREAD:
                log = optimize(module, self.passes, assume_no_alias=self.assume_no_alias)
            trial.output = str(module)
        except PipelineError:
            raise  # a worker that lacks the pass has found no fault in it
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
            raise Failure("crash", f"{type(error).__name__} at {place}: {error}", place) from None
        trial.applied.update(remark.pattern for remark in log.applied)
        trial.refused.update(remark.code for remark in log.missed)
        trial.assumptions = {
            assumption for remark in log.applied for assumption in remark.assumptions
        }
        for miss in (each for each in log.missed if each.code in _WRONG_EDITS):
            is_own = miss.pass_name not in BUILT_IN
            if is_own if self.report_refuted is None else self.report_refuted:
                message = f"{miss.pattern} on line {miss.location.line}: {miss.message}"
                raise Failure("wrong edit", message, f"{miss.pattern} {miss.code}")

    def note_changes(self, before: Module, after: Module, trial: Trial) -> None:
        """A program is rewritten if any pattern applied."""
        trial.is_rewritten = bool(trial.applied)

    def command(self, file: str) -> str | None:
        """The command that repeats a trial on `file`, unless a pass has no name."""
        items = self.passes
        if isinstance(items, str) or not isinstance(items, Sequence):
            items = [items]
        names = [item for item in items if isinstance(item, str)]
        if len(names) < len(items):
            return None
        return shlex.join(["unview", "opt", "-p", ",".join(names), *promise_flags(self), file])


@dataclass(frozen=True)
class Tool:
    """An outside command. It is split into words as a shell would, but no shell runs it."""

    words: tuple[str, ...]
    timeout: float
    assume_no_alias: bool = False
    one_at_a_time: bool = False  # it is never sent a batch of programs

    @staticmethod
    def from_command(command: str, timeout: float, assume_no_alias: bool = False) -> Tool:
        """Raises ValueError for a command that cannot be split or found."""
        try:
            words = shlex.split(command)
        except ValueError as error:
            message = f"the command cannot be split into words: {str(error).lower()}"
            raise ValueError(message) from None
        if not words or not shutil.which(words[0]):
            raise ValueError(f"there is no command '{words[0] if words else ''}'")
        operators = (word for word in words if word in ("|", "<", ">", "&&", "||", ";"))
        if operator := next(operators, None):
            raise ValueError(
                f"no shell runs the command, so '{operator}' means nothing; write: sh -c '...'"
            )
        return Tool(tuple(words), timeout, assume_no_alias)

    @cached_property
    def version(self) -> str:
        """The first line with a version number that `--version` prints, or "" if there is none."""
        answer = call([self.words[0], "--version"], "", self.timeout)
        lines = answer.output.splitlines() if answer.ending == 0 else []
        return next((line.strip()[:200] for line in lines if re.search(r"\d\.\d", line)), "")

    def rewrite(self, text: str, before: Module, trial: Trial) -> None:
        """Feeds the text to the command, and puts its output in `trial`. Raises Failure."""
        answer = call(self.words, text, self.timeout)
        if isinstance(answer.ending, int):
            trial.output, trial.errors = answer.output, answer.errors
        if failure := self.failure_in(answer):
            raise failure

    def failure_in(self, answer: Answer) -> Failure | None:
        """What went wrong with a call, going by how it ended."""
        status = answer.ending
        if status == "hang":
            return Failure("hang", f"no answer in {self.timeout:g} seconds")
        if status == "flood":
            message = f"the command wrote more than {MAX_OUTPUT_BYTES} bytes"
            return Failure("invalid output", message)
        if status == 0:
            return None
        lines = [line.strip() for line in answer.errors.splitlines() if line.strip()]
        telling = next(filter(_COMPLAINT.search, lines), lines[0] if lines else "")
        telling = _PLACE.sub("", telling)[:300]
        if status < 0 or status > 128 or _CRASH_REPORT.search(answer.errors):
            ending = f"signal {-status}" if status < 0 else f"exit status {status}"
            telling = headline_of_crash(answer.errors) or telling
            return Failure("crash", f"{ending}{telling and ': ' + telling[:300]}")
        return Failure("error", telling or f"exit status {status}")

    def note_changes(self, before: Module, after: Module, trial: Trial) -> None:
        """Compares the two programs, since a tool does not say what it did."""
        trial.is_rewritten = changes.is_rewritten(before, after)
        trial.is_only_tidied = trial.is_rewritten and not changes.is_restructured(before, after)

    def command(self, file: str) -> str | None:
        """The command that repeats a trial on `file`."""
        return f"{shlex.join(self.words)} < {shlex.quote(file)}"


Subject = OwnPasses | Tool


def promise_flags(subject: Subject) -> list[str]:
    """What `unview opt` and `unview check` must be told to make the subject's assumptions."""
    return ["--assume-no-alias"] if subject.assume_no_alias else []


def subject_of(
    passes: Passes,
    against: str | None = None,
    timeout: float = 0,
    assume_no_alias: bool = False,
    report_refuted: bool | None = None,
) -> Subject:
    """Raises ValueError for a pass or a command that does not exist."""
    if against is not None:
        return Tool.from_command(against, timeout, assume_no_alias)
    from ...rewrites.pipeline import resolve

    resolve(passes)
    return OwnPasses(passes, assume_no_alias, report_refuted)


def reference_run(module: Module, steps: int = DEFAULT_STEPS) -> Execution:
    """Raises Stopped if the program is not defined for the inputs on its `// args:` line."""
    function = function_named(module, None)
    inputs = stated_inputs(function) or parse_inputs("", function)
    return Execution(function, inputs, steps).finish()


def try_program(program: Program, subject: Subject, steps: int = DEFAULT_STEPS) -> Trial:
    """Gives a program to the subject, and judges the result.

    Raises Stopped unless the program ends within `steps`.
    """
    before, trial = parse(program.text), Trial()
    old = reference_run(before, steps)
    with _noting_failure(trial):
        subject.rewrite(program.text, before, trial)
        after = read_output(trial)
        subject.note_changes(before, after, trial)
        _judge(subject, before, after, old, trial)
    return trial


def judge_output(program: Program, tool: Tool, output: str) -> Trial:
    """Judges what a tool made of a program. If that is the same program, neither is run."""
    before, trial = parse(program.text), Trial(output=output)
    try:
        after = read_output(trial)
    except Failure as failure:
        return Trial(failure=failure.with_traceback(None), output=output)
    if changes.is_same(before, after):
        return trial
    old = reference_run(before)
    with _noting_failure(trial):
        tool.note_changes(before, after, trial)
        _judge(tool, before, after, old, trial)
    return trial


@contextmanager
def _noting_failure(trial: Trial) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        trial.failure = failure.with_traceback(None)
    except OutOfSteps as error:
        trial.failure = Failure("wrong output", f"AFTER does not finish: {error.message}", "steps")
    except Undecided as error:
        trial.undecided = error.message


def read_output(trial: Trial) -> Module:
    """What the subject gave. Raises Failure if that is not valid."""
    try:
        return parse(trial.output)
    except InputError as error:
        raise Failure("invalid output", error.message) from None


def _judge(subject: Subject, before: Module, after: Module, old: Execution, trial: Trial) -> None:
    if not (function := functions_of(after).get(old.function.symbol)):
        if unknown := next((op for op in after.body if not op.is_known), None):
            raise Undecided(f"{unknown.name} has no known meaning", unknown.location)
        raise Failure("invalid output", f"the output has no function @{old.function.symbol}")
    found = interface_difference(old.function, function) or difference(old, rerun(old, function))
    if not found:
        return
    if subject.assume_no_alias and has_overlapping_arguments(old.inputs):
        trial.undecided = "the program breaks the assumption no-alias"
    elif "view-within-base" in trial.assumptions and leaves_an_argument(before, old.inputs):
        trial.undecided = "the program breaks the assumption view-within-base"
    else:
        old_ops = Counter(op.name for op in before.walk() if not op.is_pure)
        new_ops = Counter(op.name for op in after.walk() if not op.is_pure)
        trial.removed = tuple(sorted(old_ops - new_ops))
        cause = "poison" if found.after == str(POISON) else "value"
        raise Failure("wrong output", found.message, "other" if found.before is None else cause)


def assert_refines(
    program: Program,
    passes: Passes = "default",
    *,
    assume_no_alias: bool = False,
    report_refuted: bool | None = None,
) -> None:
    """Runs passes on a program, and raises AssertionError unless the result behaves as it did.

    With `assume_no_alias` the passes get that promise; draw the program from
    `programs(assume_no_alias=True)`. `report_refuted` is as for `fuzz`.
    """
    trial = try_program(program, subject_of(passes, None, 0, assume_no_alias, report_refuted))
    if trial.failure:
        raise AssertionError(
            f"{trial.failure.kind}: {trial.failure.message}\n{program.text}\nbecame\n{trial.output}"
        )
