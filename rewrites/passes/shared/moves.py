"""Finds the statements that only move data: copies, fills, transposes, and the loops for each."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ....analysis.planning.effects import Effects
from ....analysis.planning.inequalities import Inequalities
from ....analysis.planning.references import Reference
from ....analysis.planning.regions import are_apart, is_one_to_one, tidied
from ....ir import Operation, Value
from ....ir.accesses import Effect
from ....ir.dialects import scf
from ....ir.layout import Layout

# Whether two references may be in one allocation, and whether they count from one pointer.
Sharing = Callable[[Reference, Reference], tuple[bool, bool]]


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


def moves_of(
    facts: Inequalities,
    statement: Operation,
    references: Sequence[Reference],
    effects: Effects,
    sharing: Sharing,
) -> list[Move] | None:
    """What the statement moves; None if it does more, or if the order of the moves matters."""
    if not may_be_a_move(statement, effects):
        return None
    if not references or not all(reference.is_certain for reference in references):
        return None
    reads = {
        reference.access.value: reference
        for reference in references
        if reference.effect == Effect.READ
    }
    moves: list[Move] = []
    for write in (reference for reference in references if reference.effect == Effect.WRITE):
        value = write.access.value
        read = reads.get(value)
        if read and read.domain.counters == write.domain.counters:
            moves.append(Move(write, read))
        elif value and not read and _is_the_same_on_each_trip(value, write):
            moves.append(Move(write, None, value))
        else:
            return None
    if statement.forbids_overlap or _is_unordered(facts, moves, sharing):
        return moves
    return None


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


def _is_unordered(facts: Inequalities, moves: Sequence[Move], sharing: Sharing) -> bool:
    """Whether no element is written twice with different values, or is both read and written."""

    def are_separate(first: Reference, second: Reference) -> bool:
        may_share, has_same_base = sharing(first, second)
        assert first.region and second.region
        return not may_share or (has_same_base and are_apart(facts, first.region, second.region))

    read = moves[0].read if len(moves) == 1 else None
    if read and read.region == moves[0].target and sharing(read, moves[0].write)[1]:
        return True  # each element is put back where it is
    for move in moves:
        if move.source:
            distinct = tidied((move.target, move.source), may_repeat=True)[0]
            if not is_one_to_one(facts, distinct):
                return False
    if not all(are_separate(a.write, b.write) for a, b in itertools.combinations(moves, 2)):
        return False
    return all(are_separate(a.write, b.read) for a in moves for b in moves if b.read)
