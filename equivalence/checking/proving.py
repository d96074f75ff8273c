"""Proofs that one function refines another. Each gives the assumptions that it needs, or None."""

from __future__ import annotations

from ...analysis.outcomes import NO_ALIAS, Obstacle
from ...analysis.proofs.refinement import FunctionProver
from ...ir.dialects import scf, views
from ...ir.dialects.builtin import SymbolUser, data_layout_of, enclosing_module
from ...ir.dialects.func import Function
from ...ir.types import BufferType
from ..running.execution import Execution
from ..running.inputs import Inputs, plain_buffer
from ..running.interfaces import fixes_descriptor
from ..running.interpreter import Stopped
from ..running.values import Terms
from .comparison import difference, rerun


def reached_from(function: Function) -> list[Function]:
    """The function, and each one that it may call."""
    module = enclosing_module(function)
    symbols, found = module.symbols() if module else {}, [function]
    for caller in found:
        for op in caller.walk():
            callee = symbols.get(op.symbol) if isinstance(op, SymbolUser) else None
            if isinstance(callee, Function) and callee not in found:
                found.append(callee)
    return found


def by_checker(prover: FunctionProver, before: Function, after: Function) -> list[str] | None:
    """The checker's cost does not depend on sizes or on trip counts."""
    try:
        return list(prover.prove(before, after).assumptions)
    except Obstacle:
        return None


def by_symbolic_run(before: Function, after: Function, steps: int) -> list[str] | None:
    """Runs both with a term in each scalar and memory cell. No address or branch may need one."""
    if not all(map(fixes_descriptor, before.type.inputs)):
        return None
    if data_layout_of(before) != data_layout_of(after):
        return None
    # A run takes one order of the iterations, and believes every promise about an address.
    unmodelled = scf.ParallelLoop | views.AssumeAlignment
    if any(
        isinstance(op, unmodelled) for function in reached_from(after) for op in function.walk()
    ):
        return None
    inputs = Inputs(
        tuple(plain_buffer(t) if isinstance(t, BufferType) else None for t in before.type.inputs)
    )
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
