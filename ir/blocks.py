"""Values, and the blocks and regions that hold ops."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, cast

from .copying import Copyable
from .journal import Recorded, owned_dict, owned_list
from .types import Type

if TYPE_CHECKING:
    from .core import Operation


class Value(Copyable):
    """An SSA value: the result of an op, or the argument of a block."""

    type: Type
    owner: Operation | Block | None
    op: Operation | None  # the op that defines this value, if it is a result
    index: int
    name: str
    _users: dict[Operation, int]

    def __init__(
        self, type: Type, owner: Operation | Block | None, index: int = 0, name: str = ""
    ) -> None:
        op = None if isinstance(owner, Block) else owner
        vars(self).update(type=type, owner=owner, op=op, index=index, name=name, _users={})

    @property
    def users(self) -> list[Operation]:
        """The ops that have this value as an operand, each once."""
        return list(self._users)

    @property
    def is_used(self) -> bool:
        """Whether any op has this value as an operand."""
        return bool(self._users)

    @property
    def block(self) -> Block | None:
        """The block in which this value is defined."""
        return self.op.block if self.op else cast("Block | None", self.owner)

    @property
    def is_pinned(self) -> bool:
        """Whether an opaque op names this value, so that no other value can take its place."""
        return any(user.is_opaque for user in self._users)

    def replace_uses(self, replacement: Value) -> None:
        """Makes every user take `replacement` in place of this value."""
        for user in self.users:
            user.replace_operand(self, replacement)

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "type":
            self._drop_caches()
        elif name == "owner":
            vars(self)["op"] = None if isinstance(value, Block) else value

    def restore(self, saved: Recorded) -> None:
        super().restore(saved)
        self._drop_caches()

    def _drop_caches(self) -> None:
        """What an op works out may depend on the types of its operands and results."""
        for op in (self.op, *self._users):
            if op:
                op._drop_caches()

    def _holder(self) -> Copyable | None:
        owner = self.owner
        if owner is None:
            return None
        siblings = owner.arguments if isinstance(owner, Block) else owner.results
        return owner if self in siblings else None

    def __str__(self) -> str:
        return f"%{self.name}"

    def __repr__(self) -> str:
        return f"<{self} : {self.type}>"


_ORDER_GAP = 1 << 40


class Block(Copyable):
    """A list of ops, and the values that it is entered with."""

    containers = ("arguments", "locations")
    arguments: list[Value]
    locations: dict[int, str]  # the arguments' `loc(...)`
    label: str
    region: Region | None
    first: Operation | None
    last: Operation | None

    def __init__(self, argument_types: Iterable[Type] = (), label: str = "") -> None:
        arguments = [Value(type_, self, k) for k, type_ in enumerate(argument_types)]
        vars(self).update(
            arguments=owned_list(self, arguments),
            locations=owned_dict(self, {}),
            label=label,
            region=None,
            first=None,
            last=None,
        )

    @property
    def parent(self) -> Operation | None:
        """The op that holds this block."""
        return self.region.parent if self.region else None

    def __iter__(self) -> Iterator[Operation]:
        """The op that was just yielded may be erased."""
        op = self.first
        while op:
            following = op.next
            yield op
            op = following

    def _holder(self) -> Copyable | None:
        return self.region if self.region and self in self.region.blocks else None

    def _held(self) -> Sequence[Copyable]:
        return [*self.arguments, *self]

    def empty_duplicate(self) -> Block:
        """A block with the same label and arguments of the same types, but no ops."""
        duplicate = Block(label=self.label)
        duplicate.arguments = [
            Value(value.type, duplicate, value.index, value.name) for value in self.arguments
        ]
        duplicate.locations = dict(self.locations)
        return duplicate

    def add_argument(self, type_: Type, name: str = "") -> Value:
        """Adds an argument after the others, and returns it."""
        self.arguments.append(Value(type_, self, len(self.arguments), name))
        return self.arguments[-1]

    def insert(self, op: Operation, before: Operation | None = None) -> None:
        """Puts a detached op ahead of `before`, or at the end."""
        if op.block:
            raise ValueError(f"{op.name} is in a block already; use move_before")
        previous = before.previous if before else self.last
        if not before:
            order = previous.order + _ORDER_GAP if previous else 0
        elif not previous:
            order = before.order - _ORDER_GAP
        else:
            # Ops are mostly added one after another, so most of the room is left behind a new one.
            order = previous.order + max((before.order - previous.order) >> 6, 1)
        op.will_change()
        fields = vars(op)
        fields["block"], fields["previous"], fields["next"] = self, previous, before
        fields["order"], fields["placements"] = order, op.placements + 1
        if previous:
            previous.will_change()
            vars(previous)["next"] = op  # as an assignment would, with fewer calls
        else:
            self.first = op
        if before:
            before.previous = op
        else:
            self.last = op
        if before and order == before.order:
            for position, sibling in enumerate(self):
                sibling.order = position * _ORDER_GAP


class Region(Copyable):
    """The blocks that an op holds. The first is the entry."""

    containers = ("blocks",)
    parent: Operation | None
    blocks: list[Block]

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        vars(self).update(parent=None, blocks=owned_list(self, []))
        for block in blocks:
            self.append(block)

    def append(self, block: Block) -> None:
        """Adds a block after the others."""
        block.region = self
        self.blocks.append(block)

    def _holder(self) -> Copyable | None:
        return self.parent if self.parent and self in self.parent.regions else None

    def _held(self) -> Sequence[Copyable]:
        return self.blocks
