"""The accesses to a small local buffer, by element and by block."""

from __future__ import annotations

from collections.abc import Sequence

from ....analysis.outcomes import Obstacle, where
from ....ir import Block, Operation
from ....ir.dialects import arith, memref, scf
from ....ir.semantics import Undefined, floor_divide

Position = tuple[int, ...]


def position_of(access: memref.Access, shape: Sequence[int]) -> Position | None:
    """The element that an access reaches, if that is constant and in bounds."""
    operands = [arith.constant_of(index) for index in access.indices]
    position: Sequence[int | None] = operands
    if access.index_map and None in operands:
        position = [None for _ in shape]
    elif access.index_map:
        try:
            position = access.index_map.apply(operands, floor_divide)
        except Undefined:
            return None
    element: list[int] = []
    for index, size in zip(position, shape):
        index = 0 if size == 1 and index is None else index
        if index is None or not 0 <= index < size:
            return None
        element.append(index)
    return tuple(element)


class ElementAccesses:
    """The accesses to a buffer, by block. Raises an Obstacle if there is any other use."""

    def __init__(
        self, buffer: memref.Allocation, ignoring: type[Operation] | tuple[()] = ()
    ) -> None:
        self.buffer = buffer
        self.positions: dict[Operation, Position] = {}
        # For each op with regions around an access:
        self.stored_in: dict[Operation, set[Position]] = {}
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
            if (element := position_of(user, buffer.type.shape)) is None:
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
            self.positions[user] = element
            for op in path:
                self._relevant.setdefault(op.block, set()).add(op)
            for op in path[1:]:
                stored = self.stored_in.setdefault(op, set())
                if user.is_store:
                    stored.add(element)

    def _path(self, user: Operation) -> list[Operation]:
        """The op and those around it, out to the buffer's block."""
        path = [user]
        while path[-1].block is not self.buffer.block:
            outer = path[-1].parent
            if not isinstance(outer, scf.Loop | scf.Branching) or not _yields_plainly(outer):
                across = "across control flow other than a for or an if"
                message = f"{where(user)} reaches {self.buffer.result} {across}"
                raise Obstacle("unstructured-control", message, outer or user)
            path.append(outer)
        return path

    def ops_in(self, block: Block | None) -> list[Operation]:
        """The ops of a block that access the buffer or hold an access, in order."""
        return sorted(self._relevant.get(block, ()), key=lambda op: op.order)


def _yields_plainly(op: Operation) -> bool:
    return all(
        isinstance(block.last, scf.Yield) for region in op.regions for block in region.blocks
    )
