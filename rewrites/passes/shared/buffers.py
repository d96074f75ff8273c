"""What passes ask about an allocation and about the ops that take it."""

from __future__ import annotations

from ....analysis.accesses.chains import views_of
from ....analysis.accesses.survey import has_plain_body
from ....analysis.planning.effects import Effects
from ....ir import Effect, Operation, Value
from ....ir.dialects import func, memref
from ....ir.dialects.builtin import data_layout_of
from ....ir.dialects.lanes import LaneAccess


def with_its_ops(buffer: memref.Allocation) -> list[Operation]:
    """The allocation, its views and its deallocs: all that is left of an unaccessed buffer."""
    return [buffer, *(user for value in views_of(buffer.result) for user in value.users)]


def bytes_of(buffer: memref.Allocation) -> int:
    """The size of an allocation; 0 if that is not static."""
    return buffer.type.bytes_held(data_layout_of(buffer)) or 0


def is_linalg(op: Operation) -> bool:
    """Whether `op` is a structured op, which may compare the shapes that its operands state."""
    return op.is_known and op.name.startswith("linalg.")


def takes_any_layout(op: Operation, value: Value) -> bool:
    """Whether the op only reaches elements through `value`, so any view of its shape will do."""
    accesses = [access for access in op.accesses() if access.buffer is value]
    is_indexed = bool(accesses) and all(access.index_map for access in accesses)
    return isinstance(op, memref.Dim) or (is_indexed and len(accesses) >= op.operands.count(value))


def only_reaches_elements(op: Operation, value: Value, effects: Effects) -> bool:
    """As `takes_any_layout`, but the op may need some layout, as a call or a vector load does."""
    if isinstance(op, func.Call):
        callee = effects.callers.target_of(op)
        reach = (access.effect for access in effects.accesses(op) if access.buffer is value)
        is_known = isinstance(callee, func.Function) and has_plain_body(callee)
        return is_known and all(effect in Effect.READ | Effect.WRITE for effect in reach)
    is_lanes = isinstance(op, LaneAccess) and op.operands.count(value) == 1 and op.memref is value
    return is_lanes or takes_any_layout(op, value)
