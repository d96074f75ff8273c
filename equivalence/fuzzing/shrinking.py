"""Makes a failing program simpler by editing its IR, within a budget of steps."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...ir.dialects import arith, views
from ...ir.dialects.builtin import Module
from ...ir.dialects.memref import differ
from ...ir.reading import parse
from ...ir.source import InputError
from ...ir.types import BufferType, MemRefType
from ..generating.strategies import Program
from ..running.execution import function_named
from ..running.stops import Stopped
from .batches import Batcher
from .candidates import Candidate, Edit
from .flow_edits import flow_edits
from .shape_edits import number_edits, rank_edits
from .subjects import Subject, Tool, Trial, reference_run, try_program
from .symptoms import symptom_of
from .type_edits import USUAL_ELEMENTS, type_edits
from .value_edits import (
    form_edits,
    interface_edits,
    is_plain,
    separations,
    tidy_names,
    value_edits,
)

_SPARE_STEPS = 1000
_MAX_CANDIDATES = 1500
_CANDIDATES_PER_CALL = 12

# Lists the edits of one sort. Two candidates of one program get the same list.
Family = Callable[[Candidate], Iterable[Edit]]


def _outcome_edits(parts: int, candidate: Candidate) -> Iterator[Edit]:
    """Drops each of so many runs of the effects and results, from the last to the first."""
    outcomes = candidate.outcomes()[::-1]
    length = max(math.ceil(len(outcomes) / parts), 1)
    for start in range(0, len(outcomes), length):
        yield partial(candidate.drop, outcomes[start : start + length])


def _control_edits(candidate: Candidate) -> Iterator[Edit]:
    return (edit for op in candidate.ops() for edit in flow_edits(op))


FAMILIES: tuple[Family, ...] = (
    partial(_outcome_edits, _MAX_CANDIDATES),
    form_edits,
    separations,
    _control_edits,
    value_edits,
    type_edits,
    rank_edits,
    number_edits,
)


class _Cost(NamedTuple):
    """How hard a program is to read, the gravest first. Each step lowers it, so shrinking ends."""

    overlaps: int
    awkward_parameters: int
    ops: int
    parameters: int
    unusual_elements: int
    unknowns: int
    dimensions: int
    layouts: int
    clutter: int
    numbers: int
    length: int


def _cost_of(program: Program, module: Module, minds_interface: bool) -> _Cost:
    entry = function_named(module, None)
    types = [value.type for op in module.walk() for value in op.defined_values()]
    buffers = [type_ for type_ in types if isinstance(type_, BufferType)]
    ranked = [type_ for type_ in buffers if isinstance(type_, MemRefType)]
    awkward = [
        v for v in entry.entry.arguments if isinstance(v.type, BufferType) and not is_plain(v)
    ]
    returned = [type_ for type_ in entry.type.results if isinstance(type_, BufferType)]
    text = re.sub(r"%[\w#]+", "%", program.text)
    return _Cost(
        overlaps=text.partition("\n")[0].count(":in="),
        awkward_parameters=len(awkward) + len(returned) if minds_interface else 0,
        ops=sum(not isinstance(op, arith.Constant) for op in module.walk()),
        parameters=len(entry.type.inputs) + len(entry.type.results),
        unusual_elements=sum(type_.element not in USUAL_ELEMENTS for type_ in buffers),
        unknowns=text.count("?") + len(buffers) - len(ranked),
        dimensions=sum(type_.rank for type_ in ranked),
        layouts=sum(not type_.is_identity for type_ in ranked),
        clutter=len(re.findall(r'loc\(|"\w+\.\w+"|#|-\d', text)),
        numbers=sum(map(int, re.findall(r"\d{1,19}", text))) + _constants_used(module),
        length=len(text),
    )


def _constants_used(module: Module) -> int:
    """A constant counts once for each use, since an edit may lower one use and not the rest."""
    makers = [operand.op for op in module.walk() for operand in op.operands]
    values = [op.value for op in makers if isinstance(op, arith.Constant)]
    return sum(abs(value) for value in values if isinstance(value, int))


def _casts_for_head_only(module: Module) -> int:
    """How many casts change the static stride of a unit dimension, which MLIR 22 rejects."""
    types = [(op.source.type, op.result.type) for op in module.walk(views.Cast)]
    layouts = [
        (source.layout, result.layout)
        for source, result in types
        if isinstance(source, MemRefType) and isinstance(result, MemRefType)
    ]
    return sum(differ(old.strides, new.strides) for old, new in layouts if old and new)


class _Attempt(NamedTuple):
    cost: _Cost
    program: Program
    positions: Sequence[int]  # of its edits, in their family's list


class Shrinker:
    """Holds the simplest program so far that fails as the first did, and the calls left."""

    def __init__(
        self,
        program: Program,
        trial: Trial,
        subject: Subject,
        calls: int,
        deadline: float = math.inf,
    ) -> None:
        self.program, self.trial, self.subject, self.calls = program, trial, subject, calls
        self.deadline = deadline
        self.symptom = symptom_of(trial)
        self.candidates_left = _MAX_CANDIDATES
        self.seen = {program.text}
        self.batcher: Batcher | None = None
        self.minds_interface = False
        module = parse(program.text)
        self.cost = _cost_of(program, module, self.minds_interface)
        self.casts_for_head_only = _casts_for_head_only(module)
        self.steps = self._steps_for(module)

    def _steps_for(self, module: Module) -> int:
        """An edit may make a loop endless, which should not take long to find out."""
        return 2 * reference_run(module).steps + _SPARE_STEPS

    def _require_defined(self, module: Module) -> None:
        reference_run(module, self.steps)

    def _try(self, program: Program) -> Trial:
        return try_program(program, self.subject, self.steps)

    def _may_go_on(self) -> bool:
        return self.calls > 0 and time.time() < self.deadline

    def shrink(self) -> tuple[Program, Trial]:
        """Edits until nothing helps or the budget is spent, and gives the program and its trial."""
        first, subject = (self.program, self.trial), self.subject
        if isinstance(subject, Tool) and self.symptom[0] == "crash":
            # Looking up the names for a stack dump takes longer than all the rest of a call.
            words = ("env", "LLVM_DISABLE_SYMBOLIZATION=1", *subject.words)
            self.subject = replace(subject, words=words)
        elif isinstance(subject, Tool) and self.symptom[0] != "hang":
            self.batcher = Batcher.for_tool(subject)
        for parts in (4, 12):
            while len(Candidate(self.program).outcomes()) > parts:
                if not self._try_family(partial(_outcome_edits, parts), once=True):
                    break
        self._settle()
        if self.symptom[0] == "wrong output":
            self.minds_interface = True
            self.cost = _cost_of(self.program, parse(self.program.text), True)
            if self._try_family(interface_edits):
                self._settle()
        self.subject = subject
        return self._confirmed() or first

    def _settle(self) -> None:
        """Goes round the families until each has been tried on the same program."""
        idle = turn = 0
        while idle < len(FAMILIES):
            idle = 0 if self._try_family(FAMILIES[turn % len(FAMILIES)]) else idle + 1
            turn += 1

    def _confirmed(self) -> tuple[Program, Trial] | None:
        """The program with tidy names, and what the subject makes of it alone."""
        tidy_names(candidate := Candidate(self.program))
        for program in (candidate.program(), self.program):
            try:
                trial = self._try(program)
            except (InputError, Stopped):
                continue
            if self._fails_alike(trial):
                return program, trial
        return None

    def _fails_alike(self, trial: Trial) -> bool:
        return trial.failure is not None and symptom_of(trial) == self.symptom

    def _try_family(self, family: Family, once: bool = False) -> bool:
        """Takes each edit that keeps the failure, or `once` only a few. Says if there was any."""
        start, position = self.program, 0
        count = len(list(family(Candidate(self.program))))
        while position < count and self._may_go_on() and self.candidates_left > 0:
            attempts: list[_Attempt] = []
            while position < count and len(attempts) < (
                _CANDIDATES_PER_CALL if self.batcher else 1
            ):
                attempts += self._attempt(family, [position])
                position += 1
            if not (kept := self._failing(attempts)):
                continue
            # Edits that are harmless apart are often harmless together.
            good = [attempt.positions[0] for attempt in kept]
            sizes = {size for size in (len(good), len(good) // 2) if size > 1}
            joint = [each for size in sorted(sizes) for each in self._attempt(family, good[:size])]
            best = min([*kept, *self._failing(joint)], key=lambda attempt: attempt.cost)
            self.cost, self.program = best.cost, best.program
            if once:
                break
            position, count = good[0], len(list(family(Candidate(self.program))))
        return self.program is not start

    def _attempt(self, family: Family, positions: Sequence[int]) -> list[_Attempt]:
        """The edited program, if it is new, valid, simpler and defined on its inputs."""
        self.candidates_left -= 1
        candidate = Candidate(self.program)
        edits = list(family(candidate))
        try:
            for position in reversed(positions):  # where two edits clash, the first one stays
                edits[position]()
            program = candidate.program()
            if program.text in self.seen:
                return []
            module = parse(program.text)
            cost = _cost_of(program, module, self.minds_interface)
            if cost >= self.cost:
                return []
            # A tool that rejects such a cast gives the same message as for a pass's bad cast.
            if _casts_for_head_only(module) > self.casts_for_head_only:
                return []
            self.seen.add(program.text)
            self._require_defined(module)
        except Exception:  # edits are blind, and code that handles the IR expects it to be valid
            return []
        return [_Attempt(cost, program, positions)]

    def _failing(self, attempts: list[_Attempt]) -> list[_Attempt]:
        """Those that fail as the first program did, found with one call of the subject."""
        if not attempts or not self._may_go_on():
            return []
        self.calls -= 1
        programs = [attempt.program for attempt in attempts]
        if self.batcher:
            trials = (trial for _, trial, _ in self.batcher.first_trials(programs, math.inf))
        else:
            trials = map(self._try, programs)
        return [attempt for attempt, trial in zip(attempts, trials) if self._fails_alike(trial)]
