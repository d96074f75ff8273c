"""Decides, for each function, whether AFTER refines BEFORE: by proof, or else by tests."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ...analysis.accesses.callers import Callers
from ...analysis.checker.files import FunctionProver
from ...analysis.checker.sameness import CALL_ATTRIBUTES, PLAIN_ATTRIBUTES, Definitions
from ...analysis.outcomes import NO_ALIAS, Obstacle
from ...ir import Operation
from ...ir.dialects.builtin import Module
from ...ir.dialects.func import Call, Function
from ...ir.source import Location
from ...ir.text.scanner import STRING, SUFFIX_NAME
from ..running.execution import Execution, function_named, functions_of, stated_inputs
from ..running.external_calls import externals_of
from ..running.inputs import Buffer, Inputs
from ..running.stops import Inconclusive, OutOfSteps, Stopped, Undecided, UndefinedBehavior
from ..running.symbols import fixed_symbols, symbols_around
from .comparison import Difference, difference, interface_difference, rerun
from .coverage import Coverage
from .hidden_state import HiddenState
from .proving import by_checker, by_symbolic_run, reached_from
from .sampling import Sampler, numbers_in, overlapping, simpler

Status = Literal["proved", "tested", "vacuous", "unknown", "refuted"]
BEST_FIRST: tuple[Status, ...] = ("proved", "tested", "vacuous", "unknown", "refuted")
CHECK_STEPS = 250_000

_SYMBOL = re.compile(rf"@(?:{STRING}|{SUFFIX_NAME})")
_TESTS = 100
_ATTEMPTS = 1000
_OVERLAPS = 600
_OVERLAPPED_INPUTS = 4
_SHRINK_ATTEMPTS = 300
# After a proof, a few short runs are a second opinion, and show that BEFORE is ever defined.
SECOND_OPINION = 10  # percent of the tests and of the steps


@dataclass(frozen=True)
class Verdict:
    """What `check` found for one function.

    `args` is the input that refutes it, as `run` takes it.
    """

    function: str
    status: Status
    message: str
    location: Location
    assumptions: tuple[str, ...] = ()
    tests: int = 0
    args: str | None = None
    before: str | None = None  # the two values, where it is a value that differs
    after: str | None = None


class _Tests:
    def __init__(self, before: Function, after: Function, steps: int, percent: int) -> None:
        self.before, self.after, self.steps = before, after, steps
        self.is_second_opinion = percent < 100
        self.wanted, self.overlaps = _TESTS * percent // 100, _OVERLAPS * percent // 100
        self.sampler = Sampler(before, numbers_in([*reached_from(before), *reached_from(after)]))
        # The steps that each took, and the buffers that it used.
        self.passed: dict[Inputs, tuple[int, set[str]]] = {}
        self.undefined: UndefinedBehavior | None = None
        self.skipped: Stopped | None = None  # an input that says nothing either way
        self.undecided: Stopped | None = None
        self.hidden = HiddenState(before, after, steps)
        self.externals = externals_of(before) & externals_of(after)
        self.coverage = Coverage()
        self.may_grow = False
        self.spent = 0

    def differs(self, inputs: Inputs) -> Difference | None:
        old = new = None
        try:
            old = Execution(self.before, inputs, self.steps, may_grow=self.may_grow)
            old.machine.externals = self.externals
            new = rerun(old.finish(), self.after)
            if (found := difference(old, new)) and self._is_seen(found, inputs):
                return found
            if self.hidden.starts_differently and (
                found := self.hidden.seen_difference(inputs, may_grow=self.may_grow)
            ):
                return found
            used = {
                name for run in (old, new) for name, held in run.shared.items() if held.was_used
            }
            self.passed[inputs] = old.steps, used
            self.coverage.add(old)
            self.coverage.add(new)
            self.sampler.defined.append(inputs)
        except UndefinedBehavior as error:
            self.undefined = self.undefined or error
        except Undecided as error:
            if isinstance(error, OutOfSteps) and not new:
                self.skipped = self.skipped or error
            else:
                self.undecided = self.undecided or error
        finally:
            self.spent += sum(run.steps for run in (old, new) if run)
        return None

    def _is_seen(self, found: Difference, inputs: Inputs) -> bool:
        """Whether a caller can see a difference that may be due to a private global."""
        hidden = self.hidden
        if not hidden.effects:
            return True
        if hidden.is_out_of_reach(inputs):
            return False
        if hidden.seen_difference(inputs, may_grow=self.may_grow):
            return True
        if hidden.carries_state:
            message = f"no calls were found that show this through private globals: {found.message}"
            raise Inconclusive(message, found.location)
        return False

    def search(
        self, candidates: Iterable[Inputs], attempts: int, wanted: int
    ) -> tuple[Inputs, Difference] | None:
        goal, self.spent = len(self.passed) + wanted, 0
        for tried, inputs in enumerate(itertools.islice(candidates, attempts), 1):
            if inputs not in self.passed and (found := self.differs(inputs)):
                return self.shrunk(inputs, found)
            is_futile = self.is_second_opinion and self.undecided and tried >= wanted
            if len(self.passed) >= goal or self.spent >= self.steps or is_futile:
                break
        return None

    def shrunk(self, inputs: Inputs, found: Difference) -> tuple[Inputs, Difference]:
        waiting, self.spent = simpler(inputs, self.before.type.inputs), 0
        for _ in range(_SHRINK_ATTEMPTS):
            if not (candidate := next(waiting, None)) or self.spent >= self.steps:
                break
            if candidate not in self.passed and (smaller := self.differs(candidate)):
                inputs, found, waiting = (
                    candidate,
                    smaller,
                    simpler(candidate, self.before.type.inputs),
                )
        return inputs, found

    def passes_once(self) -> bool:
        """A proof says little if BEFORE divides by zero whatever its inputs."""
        return not self.search(self.sampler.inputs(), _ATTEMPTS, 1) and bool(self.passed)

    def refutation(self, assume_no_alias: bool) -> tuple[Inputs, Difference] | None:
        stated = [inputs] if (inputs := stated_inputs(self.before)) else []
        if (
            assume_no_alias
            and inputs
            and any(isinstance(each, Buffer) and each.host for each in inputs.arguments)
        ):
            stated = []
        found = self.search(itertools.chain(stated, self.sampler.inputs()), _ATTEMPTS, self.wanted)
        # It may need more memory than its arguments span.
        if not (found or self.passed) and self.undefined:
            self.may_grow = True
            found = self.search(
                itertools.chain(stated, self.sampler.inputs()), _ATTEMPTS // 4, self.wanted
            )
        if found or assume_no_alias:
            return found
        # The longest runs are the likeliest to show an overlap, but the plainest come first among
        # equals.
        longest = sorted(self.passed, key=lambda inputs: -self.passed[inputs][0])
        chosen = dict.fromkeys(
            [*list(self.passed)[:1], *longest[:: len(longest) // _OVERLAPPED_INPUTS + 1]]
        )
        rounds = itertools.zip_longest(
            *(overlapping(self.before, each, self.passed[each][1]) for each in chosen)
        )
        candidates = (each for round_ in rounds for each in round_ if each)
        return self.search(candidates, 3 * self.overlaps, self.overlaps)


def _verdict(
    name: str,
    before: Function,
    after: Function | None,
    prover: FunctionProver,
    steps: int,
    progress: Callable[[str], None],
) -> Verdict:
    if not after:
        return Verdict(name, "refuted", "AFTER has no body for this function", before.location)
    try:
        hidden = HiddenState(before, after, steps).effects
        if found := interface_difference(before, after, hidden):
            return Verdict(name, "refuted", found.message, found.location)
    except Undecided as error:
        return Verdict(name, "unknown", error.message, error.location)

    def proved(assumptions: Sequence[str], tests: int) -> Verdict:
        message = "for all inputs"
        message += f", assuming {', '.join(assumptions)}" if assumptions else ""
        return Verdict(name, "proved", message, before.location, tuple(assumptions), tests)

    checked = by_checker(prover, before, after)
    progress(f"running line {before.location.line}")
    is_settled = checked == [] or (checked == [NO_ALIAS] and prover.assume_no_alias)
    # The checker gives a private global any contents, which no caller may be able to.
    is_refuted = isinstance(checked, Obstacle) and checked.code == "proof-refuted" and not hidden
    percent = SECOND_OPINION if is_settled else 100
    steps = max(steps * (SECOND_OPINION if is_refuted else percent) // 100, 1)
    promise = _new_promise(before, after)
    is_open = not (checked == [] or is_refuted or promise)
    by_run = by_symbolic_run(before, after, steps) if is_open else None
    if by_run and not prover.assume_no_alias:
        by_run = None  # it holds only for buffers that are apart
    tests = _Tests(before, after, steps, percent)
    if tests.hidden.starts_differently:
        by_run = None  # it gives both the same contents
    if by_run is not None and tests.passes_once():
        return proved(by_run, 1)
    if refutation := tests.refutation(prover.assume_no_alias):
        inputs, found = refutation
        args = inputs.spelling(before.type.inputs)
        return Verdict(
            name, "refuted", found.message, found.location, (), 0, args, found.before, found.after
        )
    if isinstance(checked, Obstacle) and is_refuted:
        return Verdict(name, "refuted", checked.message, (checked.blame or after).location)
    count, stop = len(tests.passed), tests.undecided or (not tests.passed and tests.skipped)
    if not (count or stop) and tests.undefined:
        message = f"BEFORE is undefined on every input tried: {tests.undefined.message}"
        return Verdict(name, "vacuous", message, tests.undefined.location)
    if promise:
        return Verdict(name, "unknown", promise.message, promise.location, (), count)
    proofs = [proof for proof in (by_run, checked) if isinstance(proof, list)]
    if proofs:
        return proved(min(proofs, key=len), count)
    if stop and not count and isinstance(checked, Obstacle) and checked.blame:
        return _first_doubt(name, checked, checked.blame, stop)
    if stop:
        return Verdict(name, "unknown", stop.message, stop.location, (), count)
    message = f"no difference in {count} {'input' if count == 1 else 'inputs'}"
    message += tests.coverage.described([before, after])
    return Verdict(
        name,
        "tested",
        message,
        before.location,
        (NO_ALIAS,) if prover.assume_no_alias else (),
        count,
    )


def _new_promise(before: Function, after: Function) -> Difference | None:
    """An attribute that a function of AFTER has gained. No run shows whether it is true."""
    older = symbols_around(before).ops
    for new in reached_from(after):
        old = before if new is after else older.get(new.symbol)
        for key, attribute in new.attributes.items():
            is_kept = old is not None and old.attributes.get(key) == attribute
            if not is_kept and key not in PLAIN_ATTRIBUTES:
                message = f"@{new.symbol} has another '{key}' in AFTER, which may be a promise"
                return Difference(message, new.location)
    made = [op.attributes for each in reached_from(before) for op in each.walk(Call)]
    for op in (op for each in reached_from(after) for op in each.walk(Call)):
        if op.attributes.keys() - CALL_ATTRIBUTES and op.attributes not in made:
            return Difference("a call has new attributes, which may be promises", op.location)
    return None


def _first_doubt(name: str, obstacle: Obstacle, op: Operation, stop: Stopped) -> Verdict:
    """For a pair that cannot be run, where the checker stopped in each file."""
    message = f"the first op that may differ is this {op.name}"
    if old := obstacle.counterpart:
        message += f", from the {old.name} at {old.location}"
    message += f": {obstacle.message}. No run can tell, as {stop.message}"
    return Verdict(name, "unknown", message, op.location)


@fixed_symbols()
def check(
    before: Module,
    after: Module,
    function: str | None = None,
    *,
    assume_no_alias: bool = False,
    steps: int = CHECK_STEPS,
    progress: Callable[[str], None] = lambda step: None,
) -> list[Verdict]:
    """Compares each function of `before` with its namesake, or only `function`.

    Raises ValueError for a bad name. `progress` is told of each step, in a few words.

    A private function that has callers is compared through them, since a pass may rely on what they
    pass.
    """
    old, new = functions_of(before), functions_of(after)
    if function is None:
        public = [each for each in old.values() if each.is_public]
        reached, callers = {callee for each in public for callee in reached_from(each)}, Callers()
        covered = {each for each in reached if not _has_other_callers(each, callers)}
        names = [
            name
            for name, each in old.items()
            if each.is_public or (name in new and each not in covered)
        ]
    else:
        wanted = function_named(before, function)
        names = [name for name, each in old.items() if each is wanted]
    prover = FunctionProver(
        assume_no_alias, lambda op: progress(f"proving line {op.location.line}")
    )
    verdicts = [_verdict(name, old[name], new.get(name), prover, steps, progress) for name in names]
    return verdicts + (_changed_unknown_ops(before, after) if function is None else [])


def _has_other_callers(function: Function, callers: Callers) -> bool:
    """Whether it may be called in any other way than by a `func.call` in a function of the file."""
    return function.has_c_wrapper or not all(
        isinstance(op, Call) and any(isinstance(outer, Function) for outer in op.ancestors())
        for op in callers.mentions(function, function.symbol)
    )


def _changed_unknown_ops(before: Module, after: Module) -> list[Verdict]:
    """A function of another dialect cannot be run, but a change to it must not pass in silence."""
    kept = _unknown_definitions(after)
    return [
        Verdict(
            op.name,
            "unknown",
            f"this {op.name} differs in AFTER, and has no known meaning",
            op.location,
        )
        for key, op in _unknown_definitions(before).items()
        if key not in kept
    ]


def _unknown_definitions(module: Module) -> dict[Hashable, Operation]:
    """Each unknown op of a module that has a body or is named by one, by place and meaning."""
    ops = [op for op in module.walk() if not op.is_known and isinstance(op.parent, Module)]
    with_body = {op for op in ops if op.regions or "{" in getattr(op, "text", "")}
    named = {symbol for op in with_body for symbol in _SYMBOL.findall(str(op))}
    definitions, found = Definitions(module), {}
    for op in ops:
        if op in with_body or named.intersection(_SYMBOL.findall(str(op))):
            path = tuple(getattr(outer, "symbol", None) for outer in op.ancestors())
            found[path[:-1], definitions.fingerprint(op)] = op
    return found


def worst(verdicts: Iterable[Verdict]) -> Status:
    """The least reassuring status among the verdicts, or "unknown" if there are none."""
    ranks = [BEST_FIRST.index(verdict.status) for verdict in verdicts]
    return BEST_FIRST[max(ranks)] if ranks else "unknown"
