"""Sets aside the ops that use a value ahead of its definition.

MLIR allows that in a block that never runs, and in a graph region. Values may then depend on
themselves, and an analysis that follows operands to their definitions would never end.
"""

from __future__ import annotations

from ..attributes import IntegersAttr
from ..core import Operation, UnknownOp, Value
from ..dominance import Dominance
from .parser import SEGMENTS


def set_aside_early_users(root: Operation, dominance: Dominance) -> None:
    """Makes each such op an unknown one, which ends every chain of definitions."""
    for op in root.walk():
        if not op.is_known or not op.results:
            continue
        if any(_is_used_early(value, op, dominance) for value in op.operands):
            _make_unknown(op)


def _is_used_early(value: Value, user: Operation, dominance: Dominance) -> bool:
    definition, defining_block, block = value.op, value.block, user.block
    if (
        not (definition and defining_block and block and block.region)
        or defining_block.region is not block.region
    ):
        return False
    if defining_block is block:
        return definition.order >= user.order
    blocks = block.region.blocks
    return not dominance.is_reachable(block) and blocks.index(defining_block) > blocks.index(block)


def _make_unknown(op: Operation) -> None:
    assert op.block
    unknown = UnknownOp(op.operands, (), op.attributes, op.regions)
    if sum(not field.is_single for field in op.operand_fields) > 1:
        unknown.attributes[SEGMENTS] = IntegersAttr(op.segments, "i32")
    unknown.name, unknown.origin, unknown.loc = op.name, op.origin, op.loc
    unknown.results = op.results
    for result in unknown.results:
        result.owner = unknown
    op.block.insert(unknown, op)
    op.set_operands(())
    op.detach()
