"""Proves that SSA values have replaced a small local buffer, and that all else is as it was."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

from ...ir import Block, Operation, Value
from ...ir.dialects import arith, gpu, memref, scf
from ..arithmetic.polynomials import Term
from ..memory.scope import Scope
from ..memory.sites import indices_at
from ..outcomes import Proof, refuted, unknown, where
from .changes import is_inert
from .edit import Edit

Cell = tuple[int, ...]
# The new values that equal each element. A missing element is poison, so any value will do.
State = dict[Cell, frozenset[Value]]
Positions = dict[Cell, list[int]]


def _reached_cell(scope: Scope, access: memref.Access, shape: Sequence[int]) -> Cell | None:
    """The one element that an access can reach without leaving the buffer, if there is just one."""

    def read(value: Value) -> Term:
        # Any other op may be erased by now, so its value is taken to be unknown.
        is_constant = isinstance(value.op, arith.Constant)
        return (
            scope.term(value)
            if is_constant
            else scope.symbol("i", -scope.largest - 1, scope.largest)
        )

    (declared,) = (each for each in access.accesses() if each.index_map)
    indices = indices_at(scope, declared, [], read)
    cell = [0 if size == 1 else index for index, size in zip(indices, shape)]
    inside = [k for k, size in zip(cell, shape) if isinstance(k, int) and 0 <= k < size]
    return tuple(inside) if len(inside) == len(shape) else None


def prove_scalarized(edit: Edit) -> Proof:
    """Follows the old code's stores, and checks that each load's users get the value stored."""
    buffers = [op for op in edit.erased if isinstance(op, memref.Allocation)]
    if len(buffers) != 1 or not buffers[0].type.is_identity or not buffers[0].type.has_static_shape:
        raise unknown("the edit does not erase exactly one buffer of a static shape")
    if gpu.is_workgroup_allocation(edit.former(buffers[0])):
        raise unknown(f"other threads may read and write {buffers[0].result}")
    tracking = _Tracking(edit, buffers[0])
    tracking.through(edit.former(buffers[0]).block, {})
    tracking.check_the_rest()
    count = math.prod(buffers[0].type.shape)
    lines = (
        f"{buffers[0].result} does not escape; each access names one of its {count} elements",
        f"each of its {len(tracking.loaded)} loads gets the value last stored there, on every path",
        "loops and branches only gained values, and every other op is as it was",
    )
    return Proof(lines, method="scalarize")


class _Tracking:
    """Follows which new values equal each element of the erased buffer."""

    def __init__(self, edit: Edit, buffer: memref.Allocation) -> None:
        self.edit = edit
        self._scope = Scope(edit.former_parent(buffer) or edit.root)
        self.cells: dict[Operation, Cell] = {}
        self.stored_in: dict[Operation, set[Cell]] = {}  # for each loop or branch around an access
        self.loaded: dict[Value, frozenset[Value] | None] = {}  # what equals each old load
        self._relevant: dict[Block | None, set[Operation]] = {}
        self._kept: dict[Operation, Positions] = {}
        for op in edit.erased:
            former = edit.former(op)
            is_freeing = isinstance(former, memref.Dealloc) and former.memref is buffer.result
            if isinstance(former, memref.Access) and former.memref is buffer.result:
                self._note_access(op, former, buffer)
            elif not (op is buffer or is_freeing or is_inert(former)):
                raise refuted(f"{where(op)} is gone too")

    def _note_access(self, op: Operation, former: memref.Access, buffer: memref.Allocation) -> None:
        cell = _reached_cell(self._scope.fork(), former, buffer.type.shape)
        if cell is None or former.element is buffer.result:
            raise unknown(f"{where(op)} does not reach one known element")
        self.cells[op] = cell
        edit = self.edit
        while True:
            self._relevant.setdefault(edit.former(op).block, set()).add(op)
            if edit.former(op).block is edit.former(buffer).block:
                return
            outer = edit.former_parent(op)
            if not isinstance(outer, scf.Loop | scf.Branching):
                raise unknown(
                    f"{where(op)} is reached across control flow other than a for or an if"
                )
            op = outer
            if op in self.stored_in and (cell in self.stored_in[op] or not former.is_store):
                return  # the ops around it have been told too
            stored = self.stored_in.setdefault(op, set())
            if former.is_store:
                stored.add(cell)

    def through(self, block: Block | None, entry: State) -> State:
        """The state at the end of an old block, given that at its start."""
        state, former = dict(entry), self.edit.former
        for op in sorted(self._relevant.get(block, ()), key=lambda op: former(op).order):
            access = former(op)
            if not isinstance(access, memref.Access):
                kept = (
                    self._loop(op, state) if isinstance(op, scf.Loop) else self._branches(op, state)
                )
                state |= _values_at(kept, op.results)
            elif not access.is_store:
                self.loaded[access.element] = state.get(self.cells[op])
            elif (stored := self.loaded.get(access.element, frozenset([access.element]))) is None:
                state.pop(self.cells[op], None)
            else:
                state[self.cells[op]] = stored
        return state

    def _loop(self, loop: scf.Loop, state: State) -> Positions:
        """By induction: the carried values that start as an element, and that the body hands on."""
        candidates = self._kept.get(loop) or dict.fromkeys(
            self.stored_in[loop], range(len(loop.results))
        )
        kept = _surviving(candidates, state, loop.initial)
        while True:
            end = self.through(loop.body, state | _values_at(kept, loop.carried))
            still = _surviving(kept, end, _handed_on(loop.body))
            if still == kept:
                self._kept[loop] = kept  # an outer loop's next round can only lose more
                return kept
            kept = still

    def _branches(self, op: Operation, state: State) -> Positions:
        kept = {cell: list(range(len(op.results))) for cell in self.stored_in[op]}
        for block in (block for region in op.regions for block in region.blocks):
            kept = _surviving(kept, self.through(block, state), _handed_on(block))
        return kept

    def check_the_rest(self) -> None:
        """Raises an Obstacle if the edit did more than replace the loads and carry values."""
        edit = self.edit
        for op in (*edit.added, *edit.moved):
            is_new_exit = op.is_terminator and op.parent in self.stored_in and not op.previous
            if not isinstance(op, arith.Constant) and not (is_new_exit and not edit.was_in(op)):
                raise refuted(f"{where(op)} is new, or has moved")
        if edit.retyped:
            raise refuted(f"{edit.retyped[0]} has another type")
        for op in (*edit.rewired, *edit.altered):
            for old, new in edit.changed_operands(op):
                equals = self.loaded.get(old, frozenset())
                if old.type != new.type or (equals is not None and new not in equals):
                    raise refuted(f"{where(op)} would get {new} in place of {old}")
        for op in edit.altered:
            if not self._only_gained_values(op):
                raise refuted(f"{where(op)} has changed")

    def _only_gained_values(self, op: Operation) -> bool:
        edit, former = self.edit, self.edit.former(op)
        if (op.parent if op.is_terminator else op) not in self.stored_in:
            return False
        blocks = [block for region in op.regions for block in region.blocks]
        lists: list[tuple[Sequence[object], Sequence[object]]] = [
            (former.results, op.results),
            (edit.former_blocks(op), blocks),
            (former.segments[:-1], op.segments[:-1]),
            *((edit.former(block).arguments, block.arguments) for block in blocks),
        ]
        has_grown = all(list(new[: len(old)]) == list(old) for old, new in lists)
        is_alike = op.attributes == former.attributes and op.regions == former.regions
        return has_grown and is_alike and len(op.operands) >= len(former.operands)


def _handed_on(block: Block) -> Sequence[Value]:
    if not isinstance(block.last, scf.Yield):
        raise unknown("a block does not end in a yield")
    return block.last.operands


def _values_at(kept: Positions, values: Sequence[Value]) -> State:
    return {cell: frozenset(values[k] for k in positions) for cell, positions in kept.items()}


def _surviving(
    candidates: Mapping[Cell, Iterable[int]], state: State, values: Sequence[Value]
) -> Positions:
    return {
        cell: [k for k in positions if cell not in state or values[k] in state[cell]]
        for cell, positions in candidates.items()
    }
