"""The elements of a small local buffer as variables, and a proof that SSA values track them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

from ...ir import Block, Operation, Value
from ...ir.dialects import memref, scf
from ...ir.dialects.arith import constant_of
from ...ir.semantics import Undefined, floor_divide
from ..outcomes import Obstacle, Proof, refuted
from .forwarding import where

Cell = tuple[int, ...]
# The values that are known to equal each element. An element that is missing was never written, so any value will do.
State = dict[Cell, frozenset[Value]]


def cell_of(access: memref.Access, shape: Sequence[int]) -> Cell | None:
    """The element that an access reaches, if that is constant and in bounds."""
    operands = [constant_of(index) for index in access.indices]
    position: Sequence[int | None] = operands
    if access.index_map:
        try:
            position = (
                [None] * len(shape)
                if None in operands
                else access.index_map.apply(operands, floor_divide)
            )
        except Undefined:
            return None
    cell = tuple(
        0 if size == 1 and index is None else index for index, size in zip(position, shape)
    )
    known = tuple(
        index for index, size in zip(cell, shape) if index is not None and 0 <= index < size
    )
    return known if len(known) == len(shape) else None


class Cells:
    """The accesses to a buffer, by the block that holds them. Raises an Obstacle if there is any other use."""

    def __init__(
        self, buffer: memref.Allocation, ignoring: type[Operation] | tuple[()] = ()
    ) -> None:
        self.buffer = buffer
        self.cells: dict[Operation, Cell] = {}
        self.stored_in: dict[Operation, set[Cell]] = {}  # for each op with regions around an access
        self._relevant: dict[Block | None, set[Operation]] = {}
        value = buffer.result
        for user in value.users:
            if isinstance(user, memref.Dealloc):
                continue
            path = self._path(user)
            if isinstance(user, ignoring):
                continue
            if not isinstance(user, memref.Access) or (user.is_store and user.operands[0] is value):
                raise Obstacle("buffer-escapes", f"{value} is taken whole by {where(user)}", user)
            if (cell := cell_of(user, buffer.type.shape)) is None:
                raise Obstacle(
                    "variable-index",
                    f"{where(user)} does not index {value} by constants in bounds",
                    user,
                )
            if any(result.is_pinned for result in user.results):
                raise Obstacle(
                    "opaque-use",
                    f"an op that is not understood names what {where(user)} loads",
                    user,
                )
            self.cells[user] = cell
            for op in path:
                self._relevant.setdefault(op.block, set()).add(op)
            for op in path[1:]:
                self.stored_in.setdefault(op, set()).update([cell] * user.is_store)

    def _path(self, user: Operation) -> list[Operation]:
        path = [user]
        while path[-1].block is not self.buffer.block:
            outer = path[-1].parent
            if not isinstance(outer, scf.Loop | scf.Branching) or not _yields_plainly(outer):
                message = f"{where(user)} reaches {self.buffer.result} across control flow other than a for or an if"
                raise Obstacle("unstructured-control", message, outer or user)
            path.append(outer)
        return path

    def ops_in(self, block: Block | None) -> list[Operation]:
        return sorted(self._relevant.get(block, ()), key=lambda op: op.order)


def _yields_plainly(op: Operation) -> bool:
    return all(
        isinstance(block.last, scf.Yield) for region in op.regions for block in region.blocks
    )


def prove_tracked(buffer: memref.Allocation, replacements: Mapping[Operation, Value]) -> Proof:
    """Follows the stores through the IR as it now stands, and checks that each load is given the value in memory."""
    cells = Cells(buffer)
    is_right: dict[Operation, bool] = {}

    def holds(state: State, cell: Cell, value: Value) -> bool:
        return cell not in state or value in state[cell]

    def through(block: Block | None, entry: State) -> State:
        state = dict(entry)
        for op in cells.ops_in(block):
            if isinstance(op, memref.Access):
                cell = cells.cells[op]
                if op.is_store:
                    state[cell] = frozenset(op.operands[:1])
                else:
                    is_right[op] = op in replacements and holds(state, cell, replacements[op])
                    state |= {cell: state[cell] | {op.results[0]}} if cell in state else {}
            else:
                kept = loop(op, state) if isinstance(op, scf.Loop) else branches(op, state)
                state |= {
                    cell: frozenset(op.results[k] for k in positions)
                    for cell, positions in kept.items()
                }
        return state

    def surviving(
        candidates: Mapping[Cell, Iterable[int]], state: State, values: Sequence[Value]
    ) -> dict[Cell, list[int]]:
        return {
            cell: [k for k in positions if holds(state, cell, values[k])]
            for cell, positions in candidates.items()
        }

    def loop(op: scf.Loop, state: State) -> dict[Cell, list[int]]:
        kept = surviving(
            dict.fromkeys(cells.stored_in[op], range(len(op.results))), state, op.initial
        )
        while True:  # by induction: keep the carried values that the body hands on
            carried = {
                cell: frozenset(op.carried[k] for k in positions)
                for cell, positions in kept.items()
            }
            still = surviving(
                kept, through(op.body, state | carried), scf.yielded(op.regions[0])[0]
            )
            if still == kept:
                return kept
            kept = still

    def branches(op: Operation, state: State) -> dict[Cell, list[int]]:
        kept = {cell: list(range(len(op.results))) for cell in cells.stored_in[op]}
        for region in op.regions:
            if region.blocks:
                kept = surviving(kept, through(region.blocks[0], state), scf.yielded(region)[0])
        return kept

    through(buffer.block, {})
    for load in (load for load, right in is_right.items() if not right):
        raise refuted(f"{where(load)} would not get the value that was last stored")
    return Proof(
        (
            f"{buffer.result} does not escape; each access names one of its {math.prod(buffer.type.shape)} elements",
            f"each of its {len(is_right)} loads gets the value last stored to that element, on every path",
        )
    )
