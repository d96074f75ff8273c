"""Proves that buffers which became parts of an arena never need the same element at once.

This needs no sizes but their bounds, so it also holds where the checker gives up: in loops and with
dynamic shapes. It walks the old code. A buffer is *held* from its first access on, and is *spoilt*
once a buffer that overlaps it is accessed. A spoilt buffer may not be accessed again, until it is
allocated anew.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

from ...ir import Block, Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import func, memref, scf, views
from ...ir.dialects.builtin import data_layout_of
from ...ir.dialects.lanes import LaneAccess
from ..analyses import Analyses
from ..arithmetic import polynomials as poly
from ..arithmetic.polynomials import Term, plain
from ..memory.bounds import Bounds
from ..memory.chains import base_of
from ..memory.elements import check_layout_agrees
from ..memory.scope import Scope
from ..outcomes import MAX_DIM, Obstacle, Proof, refuted, unknown, where
from .changes import is_inert, is_sequential
from .edit import Edit
from .emitted import PROMISES
from .ghosts import Ghosts
from .refinement import prove_edit


def prove_packing(edit: Edit, analyses: Analyses, max_dim: int | None) -> Proof:
    """Shows that the places fit, then asks the checker, or else the walk. Raises an Obstacle."""
    packing = _Packing(edit, analyses, max_dim)
    if not any(edit.former(buffer).operands for buffer in packing.places):
        with suppress(Obstacle):
            return prove_edit(edit, analyses)
    return packing.prove()


@dataclass(frozen=True)
class _Place:
    """The elements of an arena that a buffer may take."""

    arena: Value
    start: int
    end: int

    def overlaps(self, other: _Place) -> bool:
        is_apart = self.end <= other.start or other.end <= self.start
        return self.arena is other.arena and not is_apart


class _Packing:
    """Where an edit put each buffer. Raises an Obstacle if it did more than that."""

    def __init__(self, edit: Edit, analyses: Analyses, max_dim: int | None) -> None:
        self.edit = edit
        self.analyses = analyses
        self.ghosts = Ghosts(edit, edit.erased)
        self.places: dict[Operation, set[_Place]] = {}  # by the old allocation
        self.reached: dict[Operation, set[Operation]] = {}  # the allocations that each op takes
        self.assumptions: set[str] = set()
        self._real = {ghost: op for op, ghost in self.ghosts.ops.items()}
        self._bounds = Bounds(analyses.callers), Bounds(analyses.callers, max_dim)
        self._placed: dict[tuple[Value, Value], Operation] = {}
        for op in edit.rewired:
            self.reached[op] = {self._user(op, *pair) for pair in edit.changed_operands(op)}
        self._check_the_other_changes()

    def _user(self, op: Operation, old: Value, new: Value) -> Operation:
        accesses = [access for access in op.accesses() if access.buffer is new]
        is_indexed = len(accesses) >= op.operands.count(new) and all(
            access.index_map and access.effect in Effect.READ | Effect.WRITE for access in accesses
        )
        is_plain = is_indexed or isinstance(op, memref.Dim | LaneAccess)
        if not is_plain or op.attributes.keys() & PROMISES:
            raise refuted(f"{where(op)} may depend on the address of {old}")
        for outer in itertools.takewhile(lambda each: not each.is_isolated, op.ancestors()):
            if not (isinstance(outer, scf.Structured) or outer.is_transparent):
                raise unknown(f"{where(outer)} may run {where(op)} later, or elsewhere")
        if (old, new) not in self._placed:
            self._placed[old, new] = self._place(op, self.ghosts.of(old), new)
        return self._placed[old, new]

    def _place(self, user: Operation, old: Value, new: Value) -> Operation:
        buffer, arena = base_of(old).op, base_of(new).op
        is_moved = buffer in self._real and arena in self.edit.added
        if not (isinstance(buffer, memref.Allocation) and isinstance(arena, memref.Allocation)):
            raise refuted(f"{new} is not a view of an arena, or {old} was no temporary")
        if not is_moved or not buffer.type.is_identity or not isinstance(new.op, views.View):
            raise refuted(f"{buffer.result} did not become a part of a new arena")
        scope = self.analyses.scope(user)
        check_layout_agrees(scope, old)
        before, after = scope.layout(old), scope.layout(new)
        start = _distance(scope, before.offset, after.offset)
        is_alike = len(before.numbers) == len(after.numbers) and all(
            map(scope.are_congruent, before.numbers[1:], after.numbers[1:])
        )
        if start is None or not is_alike or buffer.type.element != arena.type.element:
            raise unknown(f"could not show that {new} is {old}, a fixed distance on")
        place = _Place(arena.result, start, start + self._elements(buffer))
        if start < 0 or arena.sizes or (place.end,) > arena.type.shape or arena.type.rank != 1:
            raise refuted(f"{buffer.result} may reach past the ends of {arena.result}")
        width = arena.type.element.size_in_bytes(data_layout_of(arena)) or 1
        if arena.type.shape[0] * width > scope.largest:
            raise unknown(f"the size of {arena.result} does not fit an index")
        wanted = max(buffer.alignment, 1)
        if start * width % wanted or max(arena.alignment, 1) % wanted:
            raise refuted(f"{buffer.result} loses its alignment")
        if buffer.type.space != arena.type.space or not arena.type.is_identity:
            raise refuted(f"{buffer.result} would be in another kind of memory")
        self.places.setdefault(self._real[buffer], set()).add(place)
        return self._real[buffer]

    def _elements(self, buffer: memref.Allocation) -> int:
        """The bound is that of the old sizes, at the op that followed the old allocation."""
        follower = self.edit.former(self._real[buffer]).next
        while follower and (not self.edit.is_in(follower) or follower in self.edit.moved):
            follower = self.edit.former(follower).next
        certain, promised = (
            follower and bounds.elements_ahead_of(follower, buffer.shape) for bounds in self._bounds
        )
        if promised is None:
            raise unknown(f"could not bound the size of {buffer.result}")
        if promised != certain:
            self.assumptions.add(MAX_DIM)
        return promised

    def _check_the_other_changes(self) -> None:
        edit = self.edit
        for op in (*edit.altered, *(op for op in edit.moved if not is_inert(op) or op.can_fail)):
            raise refuted(f"{where(op)} has changed")
        for ghost in map(self.ghosts.ops.__getitem__, edit.erased):
            freed = base_of(ghost.memref).op if isinstance(ghost, memref.Dealloc) else None
            is_own_free = isinstance(freed, memref.Allocation) and freed in self._real
            if not (is_inert(ghost) or is_own_free or isinstance(ghost, memref.Allocation)):
                raise refuted(f"{where(ghost)} is gone")
        for op in edit.added:
            if isinstance(op, memref.Allocation):
                _check_arena(op)
            elif isinstance(op, memref.Dealloc):
                if op.memref.op not in edit.added or not isinstance(op.memref.op, memref.Alloc):
                    raise refuted(f"{where(op)} frees what is no arena")
            elif not is_inert(op) or (op.can_fail and not isinstance(op, views.ReinterpretCast)):
                raise unknown(f"a new {op.name} may be undefined")

    def prove(self) -> Proof:
        """Shows that no access finds its buffer spoilt. Raises an Obstacle."""
        for buffer, places in self.places.items():
            if len(places) > 1:
                raise unknown(f"{buffer.results[0]} is in several places")
        walk = _Walk(self)
        for function in {_function_of(op) for op in self.reached}:
            walk.from_the_entry(
                self.edit.former_blocks(function), _Holding(frozenset(), frozenset())
            )
        lines = (
            "each buffer keeps its shape and its alignment, in a part of the arena that holds it",
            "no buffer is accessed after one that overlaps it, unless it was allocated anew",
        )
        return Proof(lines, tuple(self.assumptions), method="arena")


def _distance(scope: Scope, old: Term, new: Term) -> int | None:
    """The constant that `new` is ahead of `old`, as machine integers."""
    difference = plain(new - old)
    for symbol, exact in sorted(scope.congruent.items(), reverse=True):
        difference = poly.substitute(difference, poly.variable(symbol), exact)
    return difference if isinstance(difference, int) else None


def _function_of(op: Operation) -> Operation:
    return next(outer for outer in op.ancestors() if outer.is_isolated)


def _check_arena(arena: memref.Allocation) -> None:
    """It is made once in each call, and lives to the end of it."""
    function = arena.parent
    if not isinstance(function, func.Function) or arena.block is not function.entry:
        raise refuted(f"{arena.result} is not allocated at the start of its function")
    frees = [op for op in arena.result.users if isinstance(op, memref.Dealloc)]
    exits = [block.last for block in function.regions[0].blocks if block.last]
    exits = [op for op in exits if not op.successors] if isinstance(arena, memref.Alloc) else []
    followers: list[Operation | None] = []
    for follower in frees:
        while isinstance(follower, memref.Dealloc):
            follower = follower.next
        followers.append(follower)
    if len(followers) != len(exits) or set(followers) != set(exits):
        raise refuted(f"{arena.result} is not freed just at each return")


@dataclass(frozen=True)
class _Holding:
    held: frozenset[Operation]
    spoilt: frozenset[Operation]

    def __or__(self, other: _Holding) -> _Holding:
        return _Holding(self.held | other.held, self.spoilt | other.spoilt)


class _Walk:
    """Goes through the old code. An op with no allocation inside takes all its buffers at once."""

    def __init__(self, packing: _Packing) -> None:
        self.edit = packing.edit
        self.reached = packing.reached
        self.place = {buffer: place for buffer, (place,) in packing.places.items()}
        self.holders: set[Operation] = set()
        for buffer in self.place:
            while (buffer := self.edit.former_parent(buffer)) and not buffer.is_isolated:
                if not isinstance(buffer, scf.Structured) or not is_sequential(buffer):
                    raise refuted(f"the trips of {where(buffer)} may run at once")
                self.holders.add(buffer)

    def from_the_entry(self, blocks: Sequence[Block], start: _Holding) -> _Holding:
        """The first block runs first, and only then."""
        return self.repeatedly(blocks[1:], self._block(blocks[0], start))

    def repeatedly(self, blocks: Sequence[Block], start: _Holding) -> _Holding:
        """Any of the blocks may run next, any number of times."""
        while True:
            end = start
            for block in blocks:
                end |= self._block(block, start)
            if end == start:
                return end
            start = end

    def _block(self, block: Block, state: _Holding) -> _Holding:
        for op in self.edit.former_ops(block):
            if op in self.place:
                state = _Holding(state.held - {op}, state.spoilt - {op})
            elif op not in self.holders:
                state = self._access(op, state)
            elif isinstance(op, scf.Branching | scf.IndexSwitch):
                ends = [self._block(inner, state) for inner in self.edit.former_blocks(op)]
                state = reduce(_Holding.__or__, ends, state)
            elif isinstance(op, scf.ExecuteRegion):
                state = self.from_the_entry(self.edit.former_blocks(op), state)
            else:
                state = self.repeatedly(self.edit.former_blocks(op), state)
        return state

    def _access(self, op: Operation, state: _Holding) -> _Holding:
        users = (inner for inner in self.edit.former_walk(op) if not isinstance(inner, memref.Dim))
        taken = {buffer for user in users for buffer in self.reached.get(user, ())}
        held = state.held | taken
        spoilt = state.spoilt | {
            other
            for buffer in taken
            for other in held
            if other is not buffer and self.place[buffer].overlaps(self.place[other])
        }
        for buffer in sorted(taken & spoilt, key=lambda each: str(each.results[0])):
            raise refuted(f"{buffer.results[0]} may be overwritten when {where(op)} needs it")
        return _Holding(held - spoilt, spoilt) if taken else state
