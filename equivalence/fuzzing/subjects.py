"""What the fuzzer tries programs on, and how it judges what comes back."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from ...ir.dialects.builtin import Module
from ...ir.reading import parse
from ...ir.source import InputError
from ..checking.comparison import difference, interface_difference, rerun
from ..generating.strategies import Program
from ..running.execution import Execution, function_named, functions_of, stated_inputs
from ..running.inputs import parse_inputs
from ..running.interpreter import DEFAULT_STEPS, OutOfSteps, Undecided
from .assumptions import has_overlapping_arguments, leaves_an_argument

if TYPE_CHECKING:
    from ...rewrites.pipeline import Passes as PassList

Kind = Literal["wrong output", "invalid output", "crash", "error", "hang"]

# The passes import sympy when they first need it, which two threads cannot do at once; and
# hypothesis has global state.
ONE_THREAD = threading.RLock()
MAX_OUTPUT_BYTES = 1 << 24
_POLL_SECONDS = 0.2
_COMPLAINT = re.compile(r"\b(error|assertion)\b", re.IGNORECASE)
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
    is_rewritten: bool = False
    removed: tuple[str, ...] = ()  # the ops with effects that a wrong output has fewer of
    undecided: str = ""  # why the output could not be compared
    assumptions: set[str] = field(default_factory=set)
    applied: Counter[str] = field(default_factory=Counter)
    refused: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Passes:
    """Our own passes or a user's patterns, run in this process."""

    passes: PassList
    assume_no_alias: bool = False

    def rewrite(self, text: str, before: Module, trial: Trial) -> None:
        """Runs the passes, and puts their output and counts in `trial`. Raises Failure."""
        from ...rewrites import PipelineError, optimize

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

    def is_rewritten(self, before: Module, after: Module, trial: Trial) -> bool:
        """Whether any pattern applied."""
        return bool(trial.applied)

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

    def rewrite(self, text: str, before: Module, trial: Trial) -> None:
        """Feeds the text to the command, and puts its output in `trial`. Raises Failure."""
        # Files, not pipes: a tool that floods its output or leaves a child behind cannot block us.
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            given.write(text.encode())
            given.seek(0)
            process = subprocess.Popen(
                self.words, stdin=given, stdout=out, stderr=err, start_new_session=True
            )
            try:
                status = self._wait(process, [out.fileno(), err.fileno()])
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            out.seek(0)
            err.seek(0)
            trial.output = out.read(MAX_OUTPUT_BYTES).decode(errors="replace")
            errors = err.read(MAX_OUTPUT_BYTES).decode(errors="replace")
        lines = [line.strip() for line in errors.splitlines() if line.strip()]
        telling = next(filter(_COMPLAINT.search, lines), lines[0] if lines else "")
        telling = re.sub(r"^\S*:\d+:\d+: (error: )?", "", telling)[:300]
        if status < 0 or status > 128 or (status and _CRASH_REPORT.search(errors)):
            ending = f"signal {-status}" if status < 0 else f"exit status {status}"
            raise Failure("crash", f"{ending}{telling and ': ' + telling}")
        if status:
            raise Failure("error", telling or f"exit status {status}")

    def _wait(self, process: subprocess.Popen[bytes], outputs: list[int]) -> int:
        deadline = time.monotonic() + self.timeout
        while (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(min(left, _POLL_SECONDS))
            if any(os.fstat(output).st_size > MAX_OUTPUT_BYTES for output in outputs):
                raise Failure(
                    "invalid output", f"the command wrote more than {MAX_OUTPUT_BYTES} bytes"
                )
        raise Failure("hang", f"no answer in {self.timeout:g} seconds")

    def is_rewritten(self, before: Module, after: Module, trial: Trial) -> bool:
        """Compares the ops' names, since a tool respells even what it does not change."""
        return [op.name for op in before.walk()] != [op.name for op in after.walk()]

    def command(self, file: str) -> str | None:
        """The command that repeats a trial on `file`."""
        return f"{shlex.join(self.words)} < {shlex.quote(file)}"


Subject = Passes | Tool


def promise_flags(subject: Subject) -> list[str]:
    """What `unview opt` and `unview check` must be told to make the subject's assumptions."""
    return ["--assume-no-alias"] if subject.assume_no_alias else []


def subject_of(
    passes: PassList, against: str | None = None, timeout: float = 0, assume_no_alias: bool = False
) -> Subject:
    """Raises ValueError for a pass or a command that does not exist."""
    if against is not None:
        return Tool.from_command(against, timeout, assume_no_alias)
    from ...rewrites.pipeline import resolve

    resolve(passes)
    return Passes(passes, assume_no_alias)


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
    try:
        subject.rewrite(program.text, before, trial)
        _judge(subject, before, old, trial)
    except Failure as failure:
        trial.failure = failure.with_traceback(None)
    except OutOfSteps as error:
        trial.failure = Failure("wrong output", f"AFTER does not finish: {error.message}", "steps")
    except Undecided as error:
        trial.undecided = error.message
    return trial


def _judge(subject: Subject, before: Module, old: Execution, trial: Trial) -> None:
    try:
        after = parse(trial.output)
    except InputError as error:
        raise Failure("invalid output", error.message) from None
    trial.is_rewritten = subject.is_rewritten(before, after, trial)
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
        raise Failure("wrong output", found.message, "other" if found.before is None else "value")


def assert_refines(
    program: Program, passes: PassList = "default", *, assume_no_alias: bool = False
) -> None:
    """Runs passes on a program, and raises AssertionError unless the result behaves as it did.

    With `assume_no_alias` the passes get that promise; draw the program from
    `programs(assume_no_alias=True)`.
    """
    trial = try_program(program, subject_of(passes, assume_no_alias=assume_no_alias))
    if trial.failure:
        raise AssertionError(
            f"{trial.failure.kind}: {trial.failure.message}\n{program.text}\nbecame\n{trial.output}"
        )
