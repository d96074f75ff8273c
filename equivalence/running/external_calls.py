"""One thing that a function with no body may do: read the memrefs that it gets, and fill them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...analysis.checker.sameness import PLAIN_ATTRIBUTES
from ...ir import BufferType, Location, Type
from ...ir.dialects.func import Function
from ...ir.semantics import MemRef, RuntimeValue
from .symbols import symbols_around
from .values import NumericType, sample

if TYPE_CHECKING:
    from .interpreter import Interpreter

_FIRST_NUMBER = 500_000  # beyond those that arguments hold


class ExternalCall(NamedTuple):
    """What a callee saw: each scalar, and the sizes and elements of each memref."""

    symbol: str
    location: Location
    seen: list[tuple[str, RuntimeValue, Type]]
    constants: set[int]  # the arguments that it must not write


def externals_of(function: Function) -> frozenset[str]:
    """The declarations that take a memref. One with other attributes may promise to do less."""
    return frozenset(
        name
        for name, op in symbols_around(function).ops.items()
        if isinstance(op, Function) and op.is_declaration
        if op.attributes.keys() <= PLAIN_ATTRIBUTES
        if any(isinstance(type_, BufferType) for type_ in op.type.inputs)
        if all(isinstance(type_, NumericType) for type_ in op.type.results)
    )


def call_external(
    machine: Interpreter, callee: Function, arguments: Sequence[RuntimeValue]
) -> list[RuntimeValue]:
    """Records the call. What it writes and returns depends only on how many came before."""
    # Both sides must meet the same callee, which cannot write what BEFORE gives it as a constant.
    twins = machine.calls_of_before[len(machine.external_calls) :][:1]
    call = ExternalCall(
        callee.symbol, machine.op.location, [], {k for c in twins for k in c.constants}
    )
    machine.external_calls.append(call)
    first, written = _FIRST_NUMBER + 1000 * len(machine.external_calls), []
    for k, (argument, type_) in enumerate(zip(arguments, callee.type.inputs)):
        if not isinstance(argument, MemRef):
            call.seen.append((f"argument {k}", argument, type_))
            continue
        machine.spend(len(cells := machine.memory.cells(argument)))
        values = enumerate(machine.memory.read(argument, cells))
        call.seen.extend((f"element {n} of argument {k}", x, argument.element) for n, x in values)
        call.constants.update([k] if argument.allocation.kind == "constant" else [])
        written += [] if k in call.constants else [(argument, cells)]
    for buffer, cells in written:
        fresh = [
            sample(buffer.element, first + n, 0, machine.data_layout) for n in range(len(cells))
        ]
        machine.memory.write(buffer, cells, fresh)
    return [sample(type_, first, 1, machine.data_layout) for type_ in callee.type.results]
