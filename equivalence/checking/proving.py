"""Proofs that one function refines another. Each gives the assumptions that it needs."""

from __future__ import annotations

import itertools
import math

from ...analysis.checker.files import FunctionProver
from ...analysis.outcomes import NO_ALIAS, Obstacle
from ...ir import DYNAMIC, Operation, Value
from ...ir.dialects import memref, scf, views
from ...ir.dialects.builtin import SymbolUser, data_layout_of
from ...ir.dialects.func import Function
from ...ir.types import BufferType
from ..running.execution import Execution
from ..running.inputs import Inputs, plain_buffer
from ..running.interfaces import fixes_descriptor
from ..running.stops import Stopped
from ..running.symbols import symbols_around
from ..running.values import Terms
from .comparison import difference, rerun

_MOST_CASES = 1024


def reached_from(function: Function) -> list[Function]:
    """The function, and each one that it may call."""
    symbols, found, seen = symbols_around(function).ops, [function], {function}
    for caller in found:
        for op in caller.walk():
            callee = symbols.get(op.symbol) if isinstance(op, SymbolUser) else None
            if isinstance(callee, Function) and callee not in seen:
                seen.add(callee)
                found.append(callee)
    return found


def by_checker(prover: FunctionProver, before: Function, after: Function) -> list[str] | Obstacle:
    """The checker's cost does not depend on sizes or on trip counts. It may say what stopped it."""
    try:
        return list(prover.prove(before, after).assumptions)
    except Obstacle as obstacle:
        return obstacle


def by_symbolic_run(before: Function, after: Function, steps: int) -> list[str] | None:
    """Runs both with a term in each scalar and memory cell. No address or branch may need one.

    An argument that indexes a static dimension is no term: each of its values gets a run.
    """
    if not all(map(fixes_descriptor, before.type.inputs)):
        return None
    if data_layout_of(before) != data_layout_of(after):
        return None
    if any(_is_unmodelled(op) for function in reached_from(after) for op in function.walk()):
        return None
    if any(function.may_be_replaced for function in (*reached_from(before), *reached_from(after))):
        return None
    limits = _limits_of_index_arguments(before)
    if math.prod(limits.values()) > _MOST_CASES:
        return None
    assumptions: set[str] = set()
    for case in itertools.product(*map(range, limits.values())):
        chosen = dict(zip(limits, case))
        arguments = [
            plain_buffer(value.type) if isinstance(value.type, BufferType) else chosen.get(value)
            for value in before.entry.arguments
        ]
        if (needed := _run_both(before, after, Inputs(tuple(arguments)), steps)) is None:
            return None
        assumptions.update(needed)
    return sorted(assumptions)


def _is_unmodelled(op: Operation) -> bool:
    """A run takes one order of the trips, believes each promise, and calls no library."""
    is_believed = isinstance(op, scf.ParallelLoop | views.AssumeAlignment)
    return is_believed or "library_call" in op.attributes


def _limits_of_index_arguments(function: Function) -> dict[Value, int]:
    """Each argument that is certain to index a dimension, with the size that it must be below."""
    limits: dict[Value, int] = {}
    for op in function.entry:
        if any(inner.may_stop for inner in op.walk()):
            break
        if isinstance(op, memref.Load | memref.Store):
            for index, size in zip(op.indices, views.ranked(op.memref).shape):
                if index in function.entry.arguments and size is not DYNAMIC and size > 0:
                    limits[index] = min(size, limits.get(index, size))
    return limits


def _run_both(before: Function, after: Function, inputs: Inputs, steps: int) -> list[str] | None:
    try:
        old = Execution(before, inputs, steps, terms=Terms(), may_grow=True).finish()
        new = rerun(old, after)
        if difference(old, new) or new.machine.had_choice:
            return None
        if not new.machine.risks <= old.machine.risks:
            return None
    except Stopped:
        return None
    return [NO_ALIAS] if _overlap_matters(old) or _overlap_matters(new) else []


def _overlap_matters(execution: Execution) -> bool:
    """Whether the run changed one of the caller's buffers and used another that may overlap it."""
    used = [held for held in execution.shared.values() if held.was_used and held.kind != "constant"]
    changed = [held for held in used if held.cells or not held.is_live]
    return any(a is not b and "argument" in (a.kind, b.kind) for a in changed for b in used)
