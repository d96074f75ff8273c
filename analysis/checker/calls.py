"""Reads a call, or a composite op, as the ops that it stands for."""

from __future__ import annotations

from ...ir import Block, Operation
from ...ir.composite import Composite
from ...ir.dialects import func
from ..accesses.survey import has_plain_body
from . import control, memrefs, statements
from .reader import Reader
from .sameness import CALL_ATTRIBUTES, PLAIN_ATTRIBUTES

DEEPEST_CALLS = 4


def body_of(reader: Reader, op: Operation) -> Block | None:
    """The block to read in the op's place. A call that is in both programs is left whole."""
    calls = reader.program.calls
    if isinstance(op, Composite):
        has_loops = any(inner.regions for inner in op.definition)
        return None if reader.is_outside and has_loops else op.definition
    if not isinstance(op, func.Call) or len(calls) == DEEPEST_CALLS:
        return None
    if not calls and (reader.observer or not reader.common.counterparts.is_changed(op)):
        return None
    if op.attributes.keys() - CALL_ATTRIBUTES:
        return None
    callee = reader.common.survey.callers.target_of(op)
    if not (isinstance(callee, func.Function) and has_plain_body(callee)):
        return None
    if callee.attributes.keys() - PLAIN_ATTRIBUTES - CALL_ATTRIBUTES:
        return None  # it may make a promise
    is_recursive = any(callee in call.ancestors() for call in (*calls, op))
    return None if is_recursive else callee.entry


def read_in_place(reader: Reader, op: Operation, body: Block) -> None:
    """Reads the block on the op's operands, and defines the op's results."""
    program, given = reader.program, [reader.held(operand) for operand in op.operands]
    outer, first = (program.calls, reader.values), reader.position()
    program.calls, reader.values = (*program.calls, op), dict(zip(body.arguments, given))
    try:
        results = [reader.held(value) for value in control.read_body(reader, body)]
    finally:
        program.calls, reader.values = outer
    reader.op = op
    if isinstance(op, func.Call):
        free_stack(reader, first)
    for result, held in zip(op.results, results):
        reader.define(result, held)


def free_stack(reader: Reader, first: int) -> None:
    """Ends the life of each stack buffer that was allocated after a position."""
    for root in list(reader.program.roots.values()):
        is_freed = any(each.root is root for each in reader.program.frees)
        if root.kind == "stack" and root.position > first and not is_freed:
            statements.free(reader, memrefs.whole_view(root))
