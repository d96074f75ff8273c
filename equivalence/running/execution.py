"""Sets up the caller's side of a run, and holds what the caller sees afterwards."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...ir.dialects.builtin import Module
from ...ir.dialects.func import Function
from ...ir.dialects.memref import stated_alignment
from ...ir.layout import Layout
from ...ir.semantics import MemRef, RuntimeValue
from ...ir.types import BufferType, MemRefType, Type
from .inputs import Buffer, Inputs, globals_of, parse_inputs, plain_buffer, written_above
from .interfaces import fixes_descriptor
from .interpreter import DEFAULT_STEPS, Interpreter, describe
from .memory import Allocation, span
from .values import Terms, sample


class Execution:
    """One call of a function.

    `lengths` gives the number of elements in the arguments' allocations, where that is not just
    what they span. With `may_grow`, each is as long as the function needs. Mutable globals hold any
    contents, unless `is_first_call`.
    """

    def __init__(
        self,
        function: Function,
        inputs: Inputs,
        steps: int = DEFAULT_STEPS,
        *,
        terms: Terms | None = None,
        lengths: Mapping[str, int] | None = None,
        may_grow: bool = False,
        is_first_call: bool = False,
    ) -> None:
        self.function = function
        self.inputs = inputs
        self.machine = Interpreter(function, steps, terms)
        self.shared = self.machine.shared
        self.machine.located(lambda: self._place_globals(is_first_call))
        self.arguments: list[RuntimeValue] = self.machine.located(self._place_arguments)
        for name, allocation in self.shared.items():
            if allocation.kind == "argument":
                allocation.length = (lengths or {}).get(name, allocation.length)
                allocation.may_grow = may_grow
        self.results: Sequence[RuntimeValue] = ()

    def finish(self) -> Execution:
        """Runs the call, and returns this execution. Raises Stopped if it does not end."""
        self.results = self.machine.start(self.arguments)
        return self

    @property
    def steps(self) -> int:
        """How many steps have been spent."""
        return self.machine.budget - self.machine.steps_left

    def _contents(self, name: str, element: Type) -> Callable[[int], RuntimeValue]:
        machine, seed = self.machine, self.inputs.seed
        if terms := machine.terms:
            return lambda cell: terms.unknown(element, name, cell)
        if name.startswith("@"):
            first = 1000 * (100 + zlib.crc32(ascii(name).encode()) % 900)
        else:
            first = 1000 * (int(name.removeprefix("arg")) + 1)
        return lambda cell: sample(element, first + cell, seed, machine.data_layout)

    def _place_globals(self, is_first_call: bool) -> None:
        for name, op in globals_of(self.function).items():
            has_value = "initial_value" in op.attributes
            if has_value and (op.is_constant or is_first_call):
                if not op.is_constant:
                    self.shared[name] = self.machine.declared_global(op)
                continue
            length = span(*describe(op.type, op.type.shape, ()))
            contents = self._contents(name, op.type.element)
            kind = "constant" if op.is_constant else "global"
            self.shared[name] = Allocation(name, kind, op.type.element, length, contents)
            self.shared[name].alignment = stated_alignment(op)

    def _place_arguments(self) -> list[RuntimeValue]:
        machine, values = self.machine, []
        pairs = zip(self.inputs.arguments, self.function.type.inputs)
        for position, (given, type_) in enumerate(pairs):
            name = f"arg{position}"
            if isinstance(given, Buffer):
                assert isinstance(type_, BufferType)
                values.append(self._place_buffer(given.host or name, given, type_))
            elif given is not None:
                values.append(given)
            else:
                values.append(self._contents(name, type_)(0))
        machine.op = self.function
        return values

    def _place_buffer(self, name: str, buffer: Buffer, type_: BufferType) -> MemRef:
        layout, index_map = buffer.layout, None
        if isinstance(type_, MemRefType):
            # The inputs may have been made for another type over the same memory.
            if fixes_descriptor(type_):
                layout, index_map = describe(type_, type_.shape, ())
            elif not type_.layout:
                layout, index_map = describe(type_, layout.sizes, buffer.symbols)
            elif type_.rank == 1 and not layout.sizes:  # the same storage, after `promote-rank0`
                layout = Layout(layout.offset, (1,), plain_buffer(type_).layout.strides)
        self.machine.check_sizes(layout.sizes)
        self.machine.spend(math.prod(layout.sizes) if index_map else 0)
        if name not in self.shared:
            contents = self._contents(name, type_.element)
            self.shared[name] = Allocation(name, "argument", type_.element, 0, contents)
        allocation = self.shared[name]
        if allocation.kind == "argument":
            allocation.length = max(allocation.length, buffer.shift + span(layout, index_map))
        shift = buffer.shift * (type_.element.size_in_bytes(self.machine.data_layout) or 1)
        return MemRef(allocation, type_.element, layout, shift, index_map=index_map)

    def elements(self, memref: MemRef) -> list[RuntimeValue] | None:
        """The contents in row-major order; None once the buffer is freed."""
        machine = self.machine

        def read() -> list[RuntimeValue]:
            machine.spend(math.prod(memref.layout.sizes))
            return machine.memory.read(memref, machine.memory.cells(memref))

        return machine.located(read) if memref.allocation.is_live else None


def functions_of(module: Module) -> dict[str, Function]:
    """Each function with a body. One in a nested module is named as `outer::inner`."""
    found: dict[str, Function] = {}
    for position, op in enumerate(module.body):
        if isinstance(op, Function) and not op.is_declaration:
            found[op.symbol] = op
        elif isinstance(op, Module):
            earlier = list(module.body)[:position]
            label = op.symbol or sum(isinstance(other, Module) for other in earlier)
            found |= {f"{label}::{name}": function for name, function in functions_of(op).items()}
    return found


def function_named(module: Module, name: str | None) -> Function:
    """Without a name, the only public function. Raises ValueError."""
    functions = functions_of(module)
    names = ", ".join(f"@{each}" for each in functions)
    if not functions:
        raise ValueError("there is no function with a body")
    if name is not None:
        if name.removeprefix("@") not in functions:
            raise ValueError(
                f"there is no function @{name.removeprefix('@')} with a body; there is {names}"
            )
        return functions[name.removeprefix("@")]
    public = [function for function in functions.values() if function.is_public]
    first, *others = public or functions.values()
    if others:
        raise ValueError(f"name the function to run: {names}")
    return first


def stated_inputs(function: Function) -> Inputs | None:
    """The inputs on the function's `// args:` line. Raises InputError."""
    text = written_above(function)
    try:
        return None if text is None else parse_inputs(text, function)
    except ValueError as error:
        raise function.error(f"on the '// args:' line above: {error}") from None


def first_call(module: Module, name: str | None, args: str | None, steps: int) -> Execution:
    """Runs a function as a new process would, with each global at its initial value."""
    function = function_named(module, name)
    inputs = (args is None and stated_inputs(function)) or parse_inputs(args or "", function)
    return Execution(function, inputs, steps, is_first_call=True).finish()


@dataclass(frozen=True)
class Outcome:
    """What a call leaves behind.

    A memref appears as the flat list of its elements, or None if it was freed.
    """

    # The caller knows the function's types, and should not have to narrow what it gets.
    results: list[Any]
    arguments: list[Any]
    globals: dict[str, list[Any] | None]


def run(
    module: Module,
    function: str | None = None,
    args: str | None = None,
    *,
    steps: int = DEFAULT_STEPS,
) -> Outcome:
    """Calls a function.

    The arguments are spelt as on an `// args:` line, and by default taken from that line. Raises
    UndefinedBehavior or Undecided if the call does not finish, and ValueError for a bad name or
    argument.
    """
    execution = first_call(module, function, args, steps)

    def seen(value: RuntimeValue) -> Any:
        return _plain(execution.elements(value) if isinstance(value, MemRef) else value)

    written = {name: seen(memref) for name, memref in written_globals(execution).items()}
    return Outcome(
        list(map(seen, execution.results)), list(map(seen, execution.arguments)), written
    )


def _plain(value: object) -> object:
    """With a Python float for each NaN."""
    if type(value) is list:
        return list(map(_plain, value))
    if type(value) is tuple:
        return tuple(map(_plain, value))
    return float(value) if isinstance(value, float) else value


def written_globals(execution: Execution) -> dict[str, MemRef]:
    """The memref of each global that the call wrote, by `@name`."""
    names = [
        name for name, held in execution.shared.items() if held.kind == "global" and held.cells
    ]
    return {name: execution.machine.global_memref(execution.function, name[1:]) for name in names}
