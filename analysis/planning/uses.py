"""The ops that take a buffer or a view of it, and what each does with it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...ir import Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref, views
from ...ir.types import BufferType
from ..accesses.chains import base_of, views_of
from .effects import Effects


class Use(NamedTuple):
    """Some operands of one op, all of which are the same view of a buffer."""

    op: Operation
    buffer: Value
    positions: tuple[int, ...]
    is_written: bool


def uses_of(base: Value) -> Iterator[Use]:
    """Each op that takes the buffer or a view of it, other than to view it again or to free it."""
    for view in views_of(base):
        yield from (_use(op, view) for op in view.users if _is_a_use(op))


def keeps_alive(use: Use) -> bool:
    """False for a use that only asks about the descriptor."""
    return not use.op.is_pure or any(use.op.flows())


def _is_a_use(op: Operation) -> bool:
    if isinstance(op, views.View):
        return any(number.is_used for number in op.results[1:])
    return not isinstance(op, memref.Dealloc)


def _use(op: Operation, view: Value) -> Use:
    if isinstance(op, memref.Access) and op.is_transparent:  # most uses are
        return Use(op, view, (op.operands.index(view),), op.is_store)
    positions = tuple(k for k, operand in enumerate(op.operands) if operand is view)
    effects = (effect for operand, effect in op.effects() if operand is view)
    return Use(op, view, positions, any(Effect.WRITE in effect for effect in effects))


def is_moved_out(use: Use) -> bool:
    """Whether the op loads elements that are stored as they are."""
    ops = (use.op, *(user for value in use.op.results for user in value.users))
    accesses = [each for op in ops for each in op.accesses() if each.value]
    loaded = {each.value for each in accesses if each.effect is Effect.READ}
    stored = {each.value for each in accesses if each.effect is Effect.WRITE}
    return not use.is_written and not loaded.isdisjoint(stored)


def uses_by_base(statement: Operation, _: Effects) -> dict[Value, list[Use]]:
    """The uses inside a statement, for each base that it takes."""
    found: dict[Value, list[Use]] = {}
    for op in statement.walk():
        for view in dict.fromkeys([v for v in op.operands if isinstance(v.type, BufferType)]):
            if _is_a_use(op):
                found.setdefault(base_of(view), []).append(_use(op, view))
    return found
