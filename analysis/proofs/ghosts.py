"""Rebuilds ops as they were before an edit, so that the old code can be read beside the new."""

from __future__ import annotations

from collections.abc import Iterable

from ...ir import Block, Operation, Region, Value
from .edit import Edit


class Ghosts:
    """Copies of old ops. They know the block that they were in, but the IR does not know them."""

    def __init__(self, edit: Edit, ops: Iterable[Operation]) -> None:
        self.edit = edit
        self.ops: dict[Operation, Operation] = {}  # each real op's ghost
        self.values: dict[Value, Value] = {}
        self._blocks: dict[Block, Block] = {}
        self._unwired: list[Operation] = []
        for op in ops:
            self._build(op, edit.former(op).block)
        while self._unwired:
            self._wire(self._unwired.pop())

    def of(self, value: Value) -> Value:
        """What a value was: its ghost, or itself if nothing about it changed."""
        return self.values.get(value, value)

    def _build(self, op: Operation, block: Block | None) -> Operation:
        former = self.edit.former(op)
        ghost = self.ops[op] = former.snapshot()
        vars(ghost).update(
            block=block,
            previous=None,
            next=None,
            operands=(),
            results=self._values(former.results, ghost),
            regions=[self._region(region, ghost) for region in former.regions],
        )
        self._unwired.append(op)
        return ghost

    def _values(self, values: Iterable[Value], owner: Operation | Block) -> list[Value]:
        ghosts: list[Value] = []
        for value in values:
            former = self.edit.former(value)
            ghosts.append(Value(former.type, owner, len(ghosts), former.name))
            self.values[value] = ghosts[-1]
        return ghosts

    def _region(self, region: Region, parent: Operation) -> Region:
        ghost = Region()
        ghost.parent = parent
        for block in self.edit.former(region).blocks:
            copy = self._blocks[block] = Block(label=block.label)
            copy.arguments = self._values(self.edit.former(block).arguments, copy)
            ghost.append(copy)
            for op in self.edit.former_ops(block):
                copy.insert(self._build(op, None))
        return ghost

    def _wire(self, op: Operation) -> None:
        former, ghost = self.edit.former(op), self.ops[op]
        for value in former.operands:
            maker = self.edit.former(value).op
            if value not in self.values and maker and not self.edit.is_in(maker):
                self._build(maker, self.edit.former(maker).block)
        # Only ghost values count a ghost among their users.
        ghost.set_operands(self.values[v] for v in former.operands if v in self.values)
        vars(ghost).update(
            operands=tuple(map(self.of, former.operands)),
            successors=[self._blocks.get(block, block) for block in former.successors],
        )
