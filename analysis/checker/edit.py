"""What a transaction changed, found by comparing the IR with the journal's snapshots."""

from __future__ import annotations

from collections.abc import Iterator

from ...ir import Block, Operation, Region, Value
from ...ir.dialects import memref
from ...ir.journal import Journal
from ..accesses.chains import holder_of
from ..accesses.survey import SAME_POINTER

# The fields that say where an op is or how it is spelt, and not what it does.
_INCIDENTAL = {"block", "previous", "next", "order", "placements", "origin", "loc", "spelling"}
_INCIDENTAL.add("operands")  # they are compared by themselves
_ABSENT = object()


class Edit:
    """The ops that a transaction added, erased, moved and altered under `root`.

    An op is *rewired* if only some of its operands changed, and *altered* if anything else did.
    """

    def __init__(self, journal: Journal, root: Operation) -> None:
        self.journal, self.former = journal, journal.former
        self.root = root
        self.added: list[Operation] = []  # without the ops nested in them
        self.erased: list[Operation] = []  # with the ops that were nested in them
        self.moved: list[Operation] = []
        self.rewired: list[Operation] = []
        self.altered: list[Operation] = []
        self.retyped = [v for v in journal.touched(Value) if v.type != self.former(v).type]
        self._was_in: dict[Block, bool] = {}
        self._is_in: dict[Block, bool] = {}
        reshaped = dict.fromkeys(self._reshaped(journal))
        for op in dict.fromkeys([*journal.touched(Operation), *reshaped]):
            self._classify(op, op in reshaped)
        self.changed = [*self.added, *self.erased, *self.moved, *self.rewired, *self.altered]
        self.placed = {*self.added, *self.erased, *self.moved}
        self.gone = set(self.erased)
        self.restated = {*self.rewired, *self.altered}
        self.only_rewired = {*self.rewired} - self.placed
        parents = [self.former_parent(op) for op in (*self.erased, *self.moved)]
        parents += (op.parent for op in (*self.added, *self.moved))
        self.holders = list(dict.fromkeys(filter(None, parents)))  # which gained or lost an op

    def _reshaped(self, journal: Journal) -> Iterator[Operation]:
        """The ops whose types, block arguments or blocks changed."""
        holders = [holder_of(value) for value in self.retyped]
        holders += [user for value in self.retyped for user in value.users]
        for block in journal.touched(Block):
            holders += [block.parent] if block.arguments != self.former(block).arguments else []
        for region in journal.touched(Region):
            holders += [region.parent] if region.blocks != self.former(region).blocks else []
        return filter(None, holders)

    def _classify(self, op: Operation, is_reshaped: bool) -> None:
        former = self.former(op)
        was_in, is_in = self.was_in(op), self.is_in(op)
        if is_in and not was_in and op.parent and self.was_in(op.parent):
            self.added.append(op)
        elif was_in and not is_in:
            self.erased.append(op)
        elif was_in and is_in:
            if op.placements != former.placements:
                self.moved.append(op)
            if is_reshaped or not _means_the_same(op, former):
                self.altered.append(op)
            elif op.operands != former.operands:
                self.rewired.append(op)

    def __bool__(self) -> bool:
        return bool(self.changed)

    def keeps_a_free(self) -> bool:
        """Whether some `memref.dealloc` was in the IR and still is."""
        return any(map(self.was_in, self.root.walk(memref.Dealloc)))

    def is_in(self, op: Operation) -> bool:
        """Whether `op` is part of the IR."""
        if op.block is None:
            return op is self.root
        if op.block not in self._is_in:
            region, parent = op.block.region, op.parent
            self._is_in[op.block] = bool(
                region and parent and op.block in region.blocks and self.is_in(parent)
            )
        return self._is_in[op.block]

    def was_in(self, op: Operation) -> bool:
        """Whether `op` was part of the IR."""
        block = self.former(op).block
        if block is None:
            return op is self.root
        if block not in self._was_in:
            parent = self.former_parent(op)
            self._was_in[block] = parent is not None and self.was_in(parent)
        return self._was_in[block]

    def former_parent(self, op: Operation) -> Operation | None:
        """The op that was around `op`."""
        block = self.former(op).block
        region = block and self.former(block).region
        return region and self.former(region).parent

    def former_ancestors(self, op: Operation) -> Iterator[Operation]:
        """The ops that were around `op`, from the nearest outwards."""
        outer = self.former_parent(op)
        while outer:
            yield outer
            outer = self.former_parent(outer)

    def former_ops(self, block: Block) -> Iterator[Operation]:
        """The ops that were in `block`."""
        op = self.former(block).first
        while op:
            yield op
            op = self.former(op).next

    def former_blocks(self, op: Operation) -> list[Block]:
        """The blocks that `op` held."""
        regions = self.former(op).regions
        return [block for region in regions for block in self.former(region).blocks]

    def former_walk(self, op: Operation) -> list[Operation]:
        """`op` and all that was inside it."""
        inner = (nested for block in self.former_blocks(op) for nested in self.former_ops(block))
        return [op, *(each for nested in inner for each in self.former_walk(nested))]

    def former_root(self, buffer: Value) -> Value:
        """The memref that was at the start of the chain of views."""
        while isinstance(buffer.op, SAME_POINTER) and buffer.index == 0:
            if not (operands := self.former(buffer.op).operands):
                break
            buffer = operands[0]
        return buffer

    def changed_operands(self, op: Operation) -> list[tuple[Value, Value]]:
        """Each operand that `op` had and the other one that it has there now."""
        pairs = zip(self.former(op).operands, op.operands)
        return [(old, new) for old, new in pairs if old is not new]


def _means_the_same(op: Operation, former: Operation) -> bool:
    """Whether the two differ at most in their places, their spelling and the values they take."""
    is_alike = type(op) is type(former) and len(op.operands) == len(former.operands)
    return is_alike and not changed_fields(op, former)


def changed_fields(op: Operation, former: Operation) -> set[str]:
    """The fields in which an op differs from its snapshot, but for its place and its operands."""
    now, then = vars(op), vars(former)
    names = (now.keys() | then.keys()).difference(_INCIDENTAL, op.cached)
    return {name for name in names if now.get(name, _ABSENT) != then.get(name, _ABSENT)}
