"""Says why a move stays, where no forwarding of it was even tried."""

from __future__ import annotations

from ....analysis.accesses.chains import base_of, function_of_argument, holder_of
from ....analysis.outcomes import Obstacle, where
from ....analysis.planning.traffic import Meter
from ....ir import Operation, Value
from ....ir.composite import Composite
from ....ir.dialects import memref
from ....ir.dialects.builtin import data_layout_of
from ...builder import PatternBuilder
from ...context import Context
from ...patterns import Answer, Refusal, pattern
from ..shared.moves import only_move_of


def why_no_candidate(source: Value, target: Value) -> Obstacle:
    """The reason that no value of a temporary could take the other side of a move."""
    bases = base_of(source), base_of(target)
    if bases[0] is bases[1]:
        return Obstacle("same-buffer", f"it moves elements within {bases[0]}", holder_of(bases[0]))
    for base in bases:
        if isinstance(base.op, memref.Allocation) and base.op.type.is_identity:
            message = f"it moves a part of {base} whose elements are not all that is used of it"
            return Obstacle("partial-copy", message, base.op)
    for base in bases:
        is_named = isinstance(
            base.op, memref.GetGlobal | memref.Allocation
        ) or function_of_argument(base)
        if not is_named and (maker := holder_of(base)):
            message = f"{base} comes from {where(maker)}, and no one buffer can stand for it"
            return Obstacle("handed-on", message, maker)
    message = f"neither {bases[0]} nor {bases[1]} is a plain temporary, so both must stay"
    return Obstacle("no-temporary", message, holder_of(bases[1]))


def _moves_among_other_work(op: Operation, context: Context) -> bool:
    if isinstance(op, memref.Copy | Composite) or op.is_pure or not op.operands:
        return False
    if not Meter(data_layout_of(op)).moved_by(op):
        return False
    statements = (each for each in (op, *op.ancestors()) if each.regions and not each.is_isolated)
    moves = (only_move_of(each, context.analyses) for each in statements)
    return not any(move and move.read for move in moves)


@pattern("report-move", Operation, when=_moves_among_other_work)
def report_move(op: Operation, builder: PatternBuilder) -> Answer:
    """Names each op that stores what was loaded, outside a statement that only does so."""
    message = f"this {op.name} moves single elements, at computed indices or among other work"
    return Refusal("irregular-move", message, op)
