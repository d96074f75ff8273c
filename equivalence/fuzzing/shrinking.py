"""Makes a failing program smaller by editing its IR, within a budget of calls to the subject."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ...ir.attributes import TypeAttr
from ...ir.core import OpaqueOp, Operation, StillUsed, Value
from ...ir.dialects import arith, func, memref, scf, vector
from ...ir.dialects.builtin import Module, SymbolUser
from ...ir.reading import parse
from ...ir.source import InputError
from ...ir.types import INDEX, FunctionType, MemRefType
from ..generating.forms import make_plain
from ..generating.strategies import Program
from ..running.execution import function_named, functions_of, stated_inputs
from ..running.inputs import Argument, Buffer, Inputs, plain_buffer
from ..running.interpreter import Stopped
from .flow_edits import drop_unreachable_blocks, flow_edits
from .subjects import Subject, Trial, reference_run, try_program

_SPARE_STEPS = 1000

# An op of these kinds does nothing but give its result, if it has one.
_READERS = (memref.Allocation, memref.Access, vector.Contiguous, vector.Transfer)


def _is_harmless(op: Operation) -> bool:
    return op.is_pure or op.is_terminator


class _Candidate:
    """A fresh copy of a program, for one edit."""

    def __init__(self, program: Program) -> None:
        self.module: Module = parse(program.text)
        self.entry = function_named(self.module, None)
        inputs = stated_inputs(self.entry)
        self.given: dict[Value, Argument] = dict(
            zip(self.entry.entry.arguments, inputs.arguments if inputs else ())
        )

    def ops(self) -> list[Operation]:
        return [op for op in self.module.walk() if op.parent and op.parent is not self.module]

    def outcomes(self) -> list[Operation | int]:
        """What can be seen of the program: each op with an effect, and each result's position."""
        effects = [
            op for op in self.ops() if not op.results and not op.is_terminator and not op.regions
        ]
        # Without an await there would be a race.
        effects = [op for op in effects if op.name != "async.await"]
        effects += [op for op in self.ops() if op.name.startswith("linalg.") and op.regions]
        return [*effects, *range(len(self.entry.type.results))]

    def drop(self, start: int, count: int) -> None:
        dropped = self.outcomes()[start : start + count]
        for op in dropped:
            if isinstance(op, Operation):
                op.erase()
        for end in self.entry.returns():
            kept = [value for k, value in enumerate(end.operands) if k not in dropped]
            end.operand_fields[0].assign(end, kept)

    def simplifications(self) -> Iterator[Callable[[], None]]:
        """Each edit that may make the program simpler."""
        yield partial(make_plain, self.module)
        for op in self.ops():
            yield from flow_edits(op)
            if len(op.results) != 1 or isinstance(op.results[0].type, MemRefType):
                yield from self._bypasses(op)
            elif isinstance(op, arith.Elementwise) and op.operands[0].type == op.results[0].type:
                yield partial(op.results[0].replace_uses, op.operands[0])
        for argument, value in self.given.items():
            if argument.type == INDEX and isinstance(value, int):
                yield partial(self.make_constant, argument, value)
            elif isinstance(value, Buffer) and value.host:
                yield partial(self.given.update, {argument: Buffer(value.layout)})

    def _bypasses(self, op: Operation) -> Iterator[Callable[[], None]]:
        """Replaces a memref that the op gives with one that it takes, or with a new argument."""
        for result in op.results:
            if isinstance(result.type, MemRefType) and result.is_used:
                if self.entry in op.ancestors():
                    yield partial(self.make_argument, result)
                for operand in dict.fromkeys(op.operands):
                    if operand.type == result.type:
                        yield partial(result.replace_uses, operand)

    def make_argument(self, value: Value) -> None:
        argument = self.entry.entry.add_argument(value.type, f"{value.name.partition('#')[0]}_")
        value.replace_uses(argument)
        self.given[argument] = plain_buffer(value.type)

    def make_constant(self, argument: Value, number: int) -> None:
        constant = arith.Constant.integer(number, INDEX)
        self.entry.entry.insert(constant, self.entry.entry.first)
        argument.replace_uses(constant.result)

    def _sweep(self) -> bool:
        """Erases what nothing needs. Says whether there was any."""
        named = {op.symbol for op in self.ops() if isinstance(op, SymbolUser)} | {self.entry.symbol}
        named |= {value.host[1:] for value in self.given.values() if isinstance(value, Buffer)}
        named |= {
            name
            for op in self.ops()
            if isinstance(op, OpaqueOp)
            for name in re.findall(r"@(\w+)", op.text)
        }
        dead = [op for name, op in self.module.symbols().items() if name not in named]
        for op in self.ops():
            is_idle = isinstance(op, scf.Structured) and all(map(_is_harmless, op.walk()[1:]))
            is_read = isinstance(op, _READERS) and op.results
            only_hands_on = op.name == "arith.bitcast" or (
                isinstance(op, func.Call) and self._does_nothing(op)
            )
            is_needed = any(result.is_used for result in op.results)
            if (op.is_pure or is_idle or is_read or only_hands_on) and not is_needed:
                dead.append(op)
        for op in dead:
            op.erase()
        # The type of a function that is taken as a value must stay.
        by_value = {op.symbol for op in self.ops() if isinstance(op, func.Constant)}
        functions = [
            function for name, function in functions_of(self.module).items() if name not in by_value
        ]
        return any([dead, *map(self._drop_parameters, functions)])

    def _does_nothing(self, call: func.Call) -> bool:
        callee = functions_of(self.module).get(call.symbol)
        return callee is not None and all(map(_is_harmless, callee.walk()[1:]))

    def _drop_parameters(self, function: func.Function) -> bool:
        block = function.entry
        hosts = {
            value.host
            for value in self.given.values()
            if isinstance(value, Buffer) and function is self.entry
        }
        kept = [
            k
            for k, argument in enumerate(block.arguments)
            if argument.is_used or f"arg{k}" in hosts
        ]
        is_changed = len(kept) < len(block.arguments)
        for call in self.ops():
            if isinstance(call, func.Call) and call.symbol == function.symbol:
                call.operand_fields[0].assign(call, [call.operands[k] for k in kept])
        block.arguments = [block.arguments[k] for k in kept]
        for position, argument in enumerate(block.arguments):
            argument.index = position
        if function is self.entry:
            moved = {f"arg{old}": f"arg{new}" for new, old in enumerate(kept)}
            self.given = {argument: self.given[argument] for argument in block.arguments}
            for argument, value in self.given.items():
                if isinstance(value, Buffer):
                    self.given[argument] = replace(value, host=moved.get(value.host, value.host))
        ends = function.returns()  # an edit may have left a loop with no way out
        results = tuple(value.type for value in ends[0].operands) if ends else function.type.results
        inputs = tuple(argument.type for argument in block.arguments)
        function.attributes["function_type"] = TypeAttr(FunctionType(inputs, results))
        return is_changed

    def _share_constants(self) -> None:
        block, first = self.entry.entry, {}
        for op in self.entry.walk():
            if isinstance(op, arith.Constant):
                shared = first.setdefault(op.attributes["value"], op)
                if shared is not op:
                    op.result.replace_uses(shared.result)
        for op in reversed(first.values()):
            op.detach()
            block.insert(op, block.first)

    def program(self) -> Program:
        for region in [region for op in self.module.walk() for region in op.regions]:
            drop_unreachable_blocks(region)
        self._share_constants()
        while self._sweep():
            pass
        words = Inputs(tuple(self.given.values())).spelling(self.entry.type.inputs)
        return Program(f"// args: {words}".rstrip() + f"\n{self.module}")


class Shrinker:
    """Holds the smallest program so far that fails as the first did, and the calls left."""

    def __init__(self, program: Program, trial: Trial, subject: Subject, calls: int) -> None:
        self.program, self.trial, self.subject, self.calls = program, trial, subject, calls
        self.seen = {program.text}
        # An edit may make a loop endless, which should not take long to find out.
        self.steps = 2 * reference_run(parse(program.text)).steps + _SPARE_STEPS

    def accept(self, candidate: _Candidate, edit: Callable[[], None]) -> bool:
        """Edits the candidate, takes it if it still fails in the same way, and says if it did."""
        try:
            edit()
            program = candidate.program()
        except StillUsed:
            return False
        if self.calls <= 0 or program.text in self.seen:
            return False
        self.seen.add(program.text)
        try:
            trial = try_program(program, self.subject, self.steps)
        except (InputError, Stopped):  # the edit broke the program, and the subject never saw it
            return False
        self.calls -= 1
        wanted = self.trial.failure
        if not (trial.failure and wanted and trial.failure.signature == wanted.signature):
            return False
        self.program, self.trial = program, trial
        return True

    def drop_outcomes(self) -> None:
        """Tries the program without some of its effects and results, in ever shorter runs."""
        count = len(_Candidate(self.program).outcomes())
        while count:
            count = (count + 1) // 2 if count > 1 else 0
            start, length = 0, max(count, 1)
            while self.calls > 0:
                candidate = _Candidate(self.program)
                if start >= len(candidate.outcomes()):
                    break
                if not self.accept(candidate, partial(candidate.drop, start, length)):
                    start += length

    def simplify(self) -> None:
        """Tries each simplifying edit in turn."""
        position = 0
        while self.calls > 0:
            candidate = _Candidate(self.program)
            edits = list(candidate.simplifications())
            if position >= len(edits):
                break
            if not self.accept(candidate, edits[position]):
                position += 1

    def shrink(self) -> tuple[Program, Trial]:
        """Edits until nothing helps or no call is left, and gives the program and its trial."""
        previous = None
        while previous is not self.program:
            previous = self.program
            self.drop_outcomes()
            self.simplify()
        return self.program, self.trial
