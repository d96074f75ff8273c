"""Finds the statements that only move data: copies, fills, transposes, and the loops for each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ....analysis.accesses.chains import base_of
from ....analysis.outcomes import Obstacle
from ....analysis.planning.analyses import Analyses
from ....analysis.planning.effects import Effects
from ....analysis.planning.references import Reference, is_strided, regions_of
from ....analysis.planning.regions import are_apart, is_one_to_one, tidied
from ....analysis.planning.scope import Scope
from ....ir import Operation, Value
from ....ir.accesses import Effect
from ....ir.dialects import func, gpu, memref, scf
from ....ir.layout import Layout
from ...context import Context


@dataclass(frozen=True)
class Move:
    """Each point of `target` is given the same point of `source`, or else the one `value`."""

    write: Reference
    read: Reference | None
    value: Value | None = None

    @property
    def target(self) -> Layout:
        """The addresses that are written."""
        assert self.write.region
        return self.write.region

    @property
    def source(self) -> Layout | None:
        """The addresses that are read, point for point."""
        return self.read and self.read.region


def only_move_of(
    statement: Operation, analyses: Analyses, scope: Scope | None = None
) -> Move | None:
    """The move that a statement makes, if it does nothing else and the order does not matter."""
    if not is_straight_line(statement) or not may_be_a_move(statement, analyses.effects):
        return None
    try:
        scope = scope or analyses.scope(statement)
        move = _move_among(regions_of(scope, statement, analyses.effects))
        is_unordered = move and (statement.forbids_overlap or _is_unordered(move, scope, analyses))
    except Obstacle:
        return None
    return move if is_unordered else None


def _move_among(references: Sequence[Reference]) -> Move | None:
    writes = [each for each in references if each.effect == Effect.WRITE]
    if len(writes) != 1 or not all(each.is_certain for each in references):
        return None
    (write,), reads = writes, (each for each in references if each.effect == Effect.READ)
    value = write.access.value
    if read := next((each for each in reads if each.access.value is value), None):
        return Move(write, read) if read.domain.counters == write.domain.counters else None
    return Move(write, None, value) if value and _is_the_same_on_each_trip(value, write) else None


def is_straight_line(op: Operation) -> bool:
    """Whether `op` stands among ops that run in order."""
    return isinstance(op.parent, func.Function | scf.Structured | gpu.Launch)


def is_plain_copy(copy: memref.Copy) -> bool:
    """Whether a copy is between two strided memrefs, among ops that run in order."""
    return is_straight_line(copy) and all(map(is_strided, copy.operands))


def may_copy(op: Operation, context: Context) -> bool:
    """A quick test that every copy, transpose and broadcast passes, be it an op or loops."""
    effects = context.analyses.effects
    if not (op.regions or isinstance(op, memref.Copy)) or not may_be_a_move(op, effects):
        return False
    return any(Effect.READ in each for each in effects.summary(op).bases.values())


def may_be_a_move(statement: Operation, effects: Effects) -> bool:
    """A quick test, on the kinds of its ops alone."""
    return not statement.results and effects.recall(_has_only_moves, statement)


def _has_only_moves(statement: Operation, effects: Effects) -> bool:
    inner = [op for region in statement.regions for block in region.blocks for op in block]
    # What is no move by itself is no part of one, and that is known already.
    if any(op.regions and not effects.recall(_has_only_moves, op) for op in inner):
        return False
    computed = (value for op in inner if op.is_pure and op.operands for value in op.results)
    if any(_is_stored(value, effects) for value in computed):
        return False
    return all(_only_moves(op, effects) for op in (statement, *inner))


def _is_stored(value: Value, effects: Effects) -> bool:
    users = (user.parent or user if user.is_terminator else user for user in value.users)
    accesses = (access for op in users for access in effects.accesses(op))
    return any(access.value is value and access.effect is Effect.WRITE for access in accesses)


def _only_moves(op: Operation, effects: Effects) -> bool:
    is_loop = isinstance(op, scf.Loop) and not op.results
    return is_loop or op.is_transparent or op.is_terminator or effects.is_inert(op)


def _is_the_same_on_each_trip(value: Value, reference: Reference) -> bool:
    op = value.op
    is_literal = op is not None and op.is_pure and not op.operands and op.loop_position is None
    return not reference.domain.defines(value) or is_literal


def _is_unordered(move: Move, scope: Scope, analyses: Analyses) -> bool:
    """Whether no element is written twice with different values, or is both read and written."""
    if not (move.read and move.source):
        return True
    source, target = (base_of(each.access.buffer) for each in (move.read, move.write))
    if source is target and move.source == move.target:
        return True  # each element is put back where it is
    if not is_one_to_one(scope, tidied((move.target, move.source), may_repeat=True)[0]):
        return False
    if source is target:
        return are_apart(scope, move.target, move.source)
    return not analyses.aliasing.may_conflict(source, target, set())
