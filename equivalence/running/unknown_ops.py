"""Meanings for a few ops in generic form that stay unknown to the passes.

The passes must be safe around any unknown op. Running some of them is how that is tested.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...ir.core import Operation
from ...ir.semantics import MemRef, RuntimeValue
from ...ir.types import BufferType, FloatType, IntegerType
from .values import Task

if TYPE_CHECKING:
    from .interpreter import Interpreter

Values = Sequence[RuntimeValue]
Operands = Sequence["RuntimeValue | None"]  # None if it is defined later, as an unknown op allows

YIELDS = ("async.yield",)


def evaluate_unknown(machine: Interpreter, op: Operation, operands: Operands) -> Values:
    """The results of an unknown op. Raises NotImplementedError if it has no meaning here."""
    meaning = None if op.is_opaque else _MEANINGS.get(op.name)
    results = meaning(machine, op, operands) if meaning else None
    if results is None or len(results) != len(op.results):
        raise NotImplementedError(f"{op.name} has no known meaning")
    return results


def complete(machine: Interpreter, task: object) -> None:
    """Runs a task, after those that it depends on, unless it has run already."""
    if not isinstance(task, Task):
        raise NotImplementedError(f"{machine.op.name} waits for something that is not known")
    if task in machine.tasks:
        machine.tasks.remove(task)
        for dependency in task.op.operands:
            complete(machine, task.values[dependency])
        machine.run_in_frame(task.op.regions[0], (), task.values)


def _has_plain_body(op: Operation) -> bool:
    blocks = op.regions[0].blocks if len(op.regions) == 1 else []
    return len(blocks) == 1 and not blocks[0].arguments and blocks[0].last is not None


def _execute(machine: Interpreter, op: Operation, _: Operands) -> Values | None:
    # One order of the tasks can refute, but proves nothing.
    if machine.terms or not _has_plain_body(op):
        return None
    task = Task(op, dict(machine.values))
    machine.tasks.append(task)
    return [task]


def _await(machine: Interpreter, _: Operation, operands: Operands) -> Values | None:
    for token in operands:
        complete(machine, token)
    return []


def _bitcast(machine: Interpreter, op: Operation, operands: Operands) -> Values | None:
    if len(op.operands) != 1 or len(op.results) != 1:
        return None
    source, target = op.operands[0].type, op.results[0].type
    if not (isinstance(source, BufferType) and isinstance(target, BufferType)):
        return None
    old, new = source.element, target.element
    if not (isinstance(old, IntegerType | FloatType) and isinstance(new, IntegerType | FloatType)):
        return None
    if old.inherent_bits != new.inherent_bits or replace(source, element=new) != target:
        return None
    memref = machine.known(operands[0])
    return [replace(memref, element=new)] if isinstance(memref, MemRef) else None


# Each gives None for a form of its op that it does not cover.
_MEANINGS: dict[str, Callable[[Interpreter, Operation, Operands], Values | None]] = {
    "async.execute": _execute,
    "async.await": _await,
    "arith.bitcast": _bitcast,
}
