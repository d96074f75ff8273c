"""Finds the statements that are a copy or a fill in all but name."""

from __future__ import annotations

from ....analysis.accesses.chains import base_of
from ....analysis.outcomes import Obstacle
from ....analysis.planning.analyses import Analyses
from ....analysis.planning.effects import Effects
from ....analysis.planning.references import Reference, is_strided, regions_of
from ....analysis.planning.scope import Scope
from ....ir import Operation
from ....ir.accesses import Effect
from ....ir.dialects import func, gpu, memref, scf
from ...context import Context
from .moves import Move, may_be_a_move, moves_of


def is_straight_line(op: Operation) -> bool:
    """Whether `op` stands among ops that run in order."""
    return isinstance(op.parent, func.Function | scf.Structured | gpu.Launch)


def is_plain_copy(copy: memref.Copy) -> bool:
    """Whether a copy is between two strided memrefs, among ops that run in order."""
    return is_straight_line(copy) and all(map(is_strided, copy.operands))


def may_copy(op: Operation, context: Context) -> bool:
    """A quick test that every copy, transpose and broadcast passes, be it an op or loops."""
    if not op.regions and not isinstance(op, memref.Copy):
        return False
    return context.analyses.effects.recall(_may_copy, op)


def _may_copy(op: Operation, effects: Effects) -> bool:
    reads = any(Effect.READ in each for each in effects.summary(op).bases.values())
    return reads and may_be_a_move(op, effects)


def only_move_of(
    statement: Operation, analyses: Analyses, scope: Scope | None = None
) -> Move | None:
    """The move that a statement makes, if it makes one and does nothing else."""
    effects = analyses.effects
    if not is_straight_line(statement) or not may_be_a_move(statement, effects):
        return None
    if not any(Effect.WRITE in each for each in effects.summary(statement).bases.values()):
        return None

    def sharing(first: Reference, second: Reference) -> tuple[bool, bool]:
        bases = base_of(first.access.buffer), base_of(second.access.buffer)
        return analyses.aliasing.may_conflict(*bases, set()), bases[0] is bases[1]

    try:
        scope = scope or analyses.scope(statement)
        moves = moves_of(scope, statement, regions_of(scope, statement, effects), effects, sharing)
    except Obstacle:
        return None
    return moves[0] if moves and len(moves) == 1 else None
