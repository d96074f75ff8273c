"""A program that the shrinker is editing, and the clearing up that follows each edit."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from ...ir.attributes import TypeAttr
from ...ir.core import OpaqueOp, Operation, Value
from ...ir.dialects import arith, func, linalg, memref, scf, vector
from ...ir.dialects.builtin import Module, SymbolUser
from ...ir.names import Names
from ...ir.reading import parse
from ...ir.semantics import Machine, RuntimeValue
from ...ir.types import I1, INDEX, BufferType, FunctionType, MemRefType, Type
from ..generating.strategies import Program
from ..running.execution import Execution, function_named, functions_of, stated_inputs
from ..running.inputs import Argument, Buffer, Inputs, parse_inputs, plain_buffer
from ..running.stops import Stopped
from .flow_edits import drop_unreachable_blocks

# A change to a candidate. Its result may be invalid; it raises ValueError if it cannot be made.
Edit = Callable[[], None]

# An op of these kinds does nothing but give its result, if it has one.
_READERS = (memref.Allocation, memref.Access, vector.Contiguous, vector.Transfer)
_OBSERVED_STEPS = 100_000


def _is_harmless(op: Operation) -> bool:
    return op.is_pure or op.is_terminator


def _inputs_of(function: func.Function) -> Inputs:
    return stated_inputs(function) or parse_inputs("", function)


class _Recorder(Operation):
    """Notes what its operand holds."""

    def __init__(self, value: Value, held: list[RuntimeValue]) -> None:
        super().__init__([value])
        vars(self)["held"] = held

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        vars(self)["held"].extend(operands)
        return ()


@lru_cache(maxsize=4)
def _observe(text: str) -> list[list[RuntimeValue]]:
    """For each value in order, what it holds in a run if it is an index, a flag or a memref."""
    module, records = parse(text), []
    function = function_named(module, None)
    inputs = _inputs_of(function)
    for value in [value for op in module.walk() for value in op.defined_values()]:
        records.append(held := [])
        if value.block and (value.type in (INDEX, I1) or isinstance(value.type, BufferType)):
            is_in_payload = isinstance(value.block.parent, linalg.Structured)
            if not is_in_payload:
                place = value.op.next if value.op else value.block.first
                value.block.insert(_Recorder(value, held), place)
    with contextlib.suppress(Stopped):
        Execution(function, inputs, _OBSERVED_STEPS).finish()
    return records


class Candidate:
    """A fresh copy of a program, to be edited."""

    def __init__(self, program: Program) -> None:
        self.module: Module = parse(program.text)
        self.entry = function_named(self.module, None)
        inputs = _inputs_of(self.entry)
        self.given: dict[Value, Argument] = dict(zip(self.entry.entry.arguments, inputs.arguments))
        self._text, self._seed = program.text, inputs.seed
        self._dropped_results: set[int] = set()
        self._positions = {value: k for k, value in enumerate(self.values())}

    def ops(self) -> list[Operation]:
        """The ops inside the functions."""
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

    def drop(self, outcomes: Sequence[Operation | int]) -> None:
        """Takes away some of the outcomes."""
        for outcome in outcomes:
            if isinstance(outcome, Operation):
                outcome.erase()
            else:
                self._dropped_results.add(outcome)

    def values(self) -> list[Value]:
        """Every value of the program."""
        return [value for op in self.module.walk() for value in op.defined_values()]

    def add_argument(self, type_: MemRefType) -> Value:
        """A new argument of the entry function, with memory of its own."""
        argument = self.entry.entry.add_argument(type_, Names(self.module).fresh("buffer"))
        self.given[argument] = plain_buffer(type_)
        return argument

    def constant(self, number: int, type_: Type = INDEX) -> Value:
        """A new constant at the start of the entry function."""
        self.entry.entry.insert(op := arith.Constant.integer(number, type_), self.entry.entry.first)
        return op.result

    def seen(self, value: Value) -> list[RuntimeValue]:
        """What the value held each time that it was defined, in a run of the unedited program."""
        position = self._positions.get(value)
        return [] if position is None else _observe(self._text)[position]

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
            is_alias = op.name in ("memref.reshape", "memref.memory_space_cast")
            if (op.is_pure or is_idle or is_read or only_hands_on or is_alias) and not is_needed:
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

    def _name_apart(self) -> None:
        """An edit may have made values with no name, or moved two of one name into one scope."""
        for function in functions_of(self.module).values():
            names, used = Names(function), set()
            for op in function.walk():
                for value in op.defined_values():
                    if (not value.name or value.name in used) and not value.is_pinned:
                        value.name = names.fresh(op.result_hint)
                    used.add(value.name)

    def program(self) -> Program:
        """The edited program, without what it no longer needs. It may be invalid."""
        for end in self.entry.returns():
            kept = [value for k, value in enumerate(end.operands) if k not in self._dropped_results]
            end.operand_fields[0].assign(end, kept)
        for region in [region for op in self.module.walk() for region in op.regions]:
            drop_unreachable_blocks(region)
        self._share_constants()
        while self._sweep():
            pass
        self._name_apart()
        words = Inputs(tuple(self.given.values()), self._seed).spelling(self.entry.type.inputs)
        return Program(f"// args: {words}".rstrip() + f"\n{self.module}")
