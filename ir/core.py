"""Values, blocks, regions and operations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import Flag, auto
from typing import TYPE_CHECKING, Any, ClassVar, Self

from .attributes import Attribute, Attributes
from .source import InputError, Location, Source
from .types import BufferType, Type

if TYPE_CHECKING:
    from .fields import Field, Operands, Results
    from .semantics import Machine
    from .text.parser import Parser, Pending
    from .text.printer import Printer


class Effect(Flag):
    """What an op may do to the memory behind one of its operands."""

    NONE = 0
    READ = auto()
    WRITE = auto()
    FREE = auto()
    CAPTURE = auto()  # keeps the address, so that other code may reach the memory later
    ALL = READ | WRITE | FREE | CAPTURE


class Value:
    """An SSA value: the result of an op, or the argument of a block."""

    __slots__ = ("_users", "index", "name", "owner", "type")

    def __init__(
        self, type: Type, owner: Operation | Block | None, index: int = 0, name: str = ""
    ) -> None:
        self.type = type
        self.owner = owner
        self.index = index
        self.name = name
        self._users: dict[Operation, int] = {}

    @property
    def users(self) -> list[Operation]:
        return list(self._users)

    @property
    def is_used(self) -> bool:
        return bool(self._users)

    @property
    def op(self) -> Operation | None:
        """The op that defines this value, if it is a result."""
        return self.owner if isinstance(self.owner, Operation) else None

    @property
    def block(self) -> Block | None:
        return self.owner.block if isinstance(self.owner, Operation) else self.owner

    @property
    def is_pinned(self) -> bool:
        """Whether an opaque op names this value, so that no other value can take its place."""
        return any(user.is_opaque for user in self._users)

    def replace_uses(self, replacement: Value) -> None:
        for user in self.users:
            user.replace_operand(self, replacement)

    def __str__(self) -> str:
        return f"%{self.name}"

    def __repr__(self) -> str:
        return f"<{self} : {self.type}>"


_ORDER_GAP = 1 << 40


class Block:
    __slots__ = ("arguments", "first", "label", "last", "locations", "region")

    def __init__(self, argument_types: Iterable[Type] = (), label: str = "") -> None:
        self.arguments = [Value(type_, self, k) for k, type_ in enumerate(argument_types)]
        self.locations: dict[int, str] = {}  # the arguments' `loc(...)`
        self.label = label
        self.region: Region | None = None
        self.first: Operation | None = None
        self.last: Operation | None = None

    @property
    def parent(self) -> Operation | None:
        return self.region.parent if self.region else None

    def __iter__(self) -> Iterator[Operation]:
        """The op that was just yielded may be erased."""
        op = self.first
        while op:
            following = op.next
            yield op
            op = following

    def empty_twin(self) -> Block:
        twin = Block(label=self.label)
        twin.arguments = [
            Value(value.type, twin, value.index, value.name) for value in self.arguments
        ]
        twin.locations = dict(self.locations)
        return twin

    def add_argument(self, type_: Type, name: str = "") -> Value:
        self.arguments.append(Value(type_, self, len(self.arguments), name))
        return self.arguments[-1]

    def insert(self, op: Operation, before: Operation | None = None) -> None:
        """Puts a detached op ahead of `before`, or at the end."""
        previous = before.previous if before else self.last
        op.block, op.previous, op.next = self, previous, before
        if previous:
            previous.next = op
        else:
            self.first = op
        if before:
            before.previous = op
        else:
            self.last = op
        if not before:
            op.order = previous.order + _ORDER_GAP if previous else 0
        elif not previous:
            op.order = before.order - _ORDER_GAP
        elif (room := before.order - previous.order) > 1:
            # Ops are mostly added one after another, so most of the room is left behind the new one.
            op.order = previous.order + max(room >> 6, 1)
        else:
            for position, sibling in enumerate(self):
                sibling.order = position * _ORDER_GAP


class Region:
    __slots__ = ("blocks", "parent")

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.parent: Operation | None = None
        self.blocks: list[Block] = []
        for block in blocks:
            self.append(block)

    def append(self, block: Block) -> None:
        block.region = self
        self.blocks.append(block)


class Operation:
    """An operation. A subclass declares one op whole: its fields, syntax, verifier, effects and meaning."""

    registry: ClassVar[dict[str, type[Operation]]] = {}

    name: str = ""
    syntax: ClassVar[str] = ""
    fields: ClassVar[dict[str, Field]] = {}
    operand_fields: ClassVar[tuple[Operands, ...]] = ()
    result_fields: ClassVar[tuple[Results, ...]] = ()
    region_count: ClassVar[int | None] = 0
    successor_count: ClassVar[int | None] = 0
    parent_names: ClassVar[
        tuple[str, ...]
    ] = ()  # the known ops that it may stand in; empty for any
    result_hint: ClassVar[str] = "v"

    is_pure: ClassVar[bool] = False  # no effect but its results
    is_terminator: ClassVar[bool] = False
    is_isolated: ClassVar[bool] = False  # its regions see no outer values
    is_opaque: ClassVar[bool] = False  # kept as text
    is_known: ClassVar[bool] = True
    needs_terminators: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        from .fields import declare

        declare(cls)
        if vars(cls).get("name"):
            Operation.registry[cls.name] = cls

    def __init__(
        self,
        operands: Iterable[Value] = (),
        result_types: Iterable[Type] = (),
        attributes: Attributes | None = None,
        regions: Iterable[Region] = (),
        successors: Iterable[Block] = (),
        segments: Sequence[int] = (),
    ) -> None:
        self.operands: tuple[Value, ...] = ()
        self.segments = tuple(segments)  # how many operands each field has
        if operands:
            self.set_operands(operands)
        self.results = (
            [Value(type_, self, k) for k, type_ in enumerate(result_types)] if result_types else []
        )
        self.attributes: dict[str, Attribute] = dict(attributes) if attributes else {}
        self.regions = list(regions)
        for region in self.regions:
            region.parent = self
        self.successors = list(successors)
        self.block: Block | None = None
        self.previous: Operation | None = None
        self.next: Operation | None = None
        self.order = 0
        self.origin: tuple[Source, int] | None = None
        self.loc = ""  # the trailing `loc(...)`
        self.spelling: frozenset[str] = frozenset()  # the choices of form that the text made

    @classmethod
    def create(
        cls, *, attributes: Attributes | None = None, regions: Iterable[Region] = (), **fields: Any
    ) -> Self:
        """Builds a detached op from its fields. Result types that follow from the operands may be left out."""
        from .fields import build

        return build(cls, fields, attributes, regions)

    # What a subclass may declare

    @property
    def is_modelled(self) -> bool:
        """False for a valid form that this class does not describe; the parser then keeps the op as unknown.

        It is asked of a detached op that has its results, regions and required attributes. Types are not yet checked.
        """
        return True

    @classmethod
    def implied(cls) -> Self:
        """For a terminator: the one that a region ends with where the text leaves it out."""
        return cls(segments=[0] * len(cls.operand_fields))

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, cls.syntax, pending)

    def print(self, printer: Printer) -> str:
        """The custom form, after the op's name."""
        return printer.syntax(self, self.syntax)

    def verify(self) -> Iterator[str]:
        """Yields what is wrong, beyond the rules that the fields state."""
        return iter(())

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        """The op's meaning: its results, given its operands."""
        raise NotImplementedError(f"{self.name} has no known meaning")

    def effects(self) -> Iterator[tuple[Value, Effect]]:
        """What the op itself may do to each memref operand. What it passes on is in `flows`."""
        for field in self.operand_fields:
            if field.effect:
                yield from (
                    (value, field.effect)
                    for value in field.values(self)
                    if isinstance(value.type, BufferType)
                )

    def flows(self) -> Iterator[tuple[Value, Value]]:
        """Pairs (from, to) where the op makes `to` the very value `from`."""
        return iter(())

    @property
    def can_fail(self) -> bool:
        """Whether a pure op is undefined for some operands, so that it must not run where it did not."""
        return False

    # Structure

    @property
    def parent(self) -> Operation | None:
        return self.block.region.parent if self.block and self.block.region else None

    @property
    def location(self) -> Location:
        return self.origin[0].location(self.origin[1]) if self.origin else Location()

    def error(self, message: str) -> InputError:
        return (
            self.origin[0].error(message, self.origin[1])
            if self.origin
            else InputError(message, Location())
        )

    def ancestors(self) -> Iterator[Operation]:
        op = self.parent
        while op:
            yield op
            op = op.parent

    def ancestor_in(self, block: Block | None) -> Operation | None:
        """This op, or the one around it, that sits directly in `block`."""
        op: Operation | None = self
        while op and (home := op.block) is not block:
            op = home.region.parent if home and home.region else None
        return op

    def walk(self) -> list[Operation]:
        """This op and all inside it, in the order of the text."""
        found: list[Operation] = []
        self._collect(found)
        return found

    def _collect(self, found: list[Operation]) -> None:
        found.append(self)
        for region in self.regions:
            for block in region.blocks:
                op = block.first
                while op:
                    if op.regions:
                        op._collect(found)
                    else:
                        found.append(op)
                    op = op.next

    def defined_values(self) -> list[Value]:
        """Its results and the arguments of its blocks."""
        if not self.regions:
            return list(self.results)
        return [
            *self.results,
            *(a for region in self.regions for block in region.blocks for a in block.arguments),
        ]

    def set_operands(self, operands: Iterable[Value]) -> None:
        for value in self.operands:
            value._users[self] -= 1
            if not value._users[self]:
                del value._users[self]
        self.operands = tuple(operands)
        for value in self.operands:
            value._users[self] = value._users.get(self, 0) + 1

    def replace_operand(self, old: Value, new: Value) -> None:
        self.set_operands([new if value is old else value for value in self.operands])

    def detach(self) -> None:
        if not (block := self.block):
            return
        if self.previous:
            self.previous.next = self.next
        else:
            block.first = self.next
        if self.next:
            self.next.previous = self.previous
        else:
            block.last = self.previous
        self.block = self.previous = self.next = None

    def move_before(self, anchor: Operation) -> None:
        assert anchor.block
        self.detach()
        anchor.block.insert(self, anchor)

    def clone(self) -> Self:
        """A detached copy of this op and all inside it. It uses the same outer values."""
        twins: dict[Any, Any] = {}
        for op in self.walk():
            twin = twins[op] = object.__new__(type(op))
            vars(twin).update(
                vars(op),
                operands=(),
                attributes=dict(op.attributes),
                block=None,
                previous=None,
                next=None,
            )
            twin.results = [
                Value(value.type, twin, value.index, value.name) for value in op.results
            ]
            twin.regions = [
                Region(block.empty_twin() for block in region.blocks) for region in op.regions
            ]
            for region, copied in zip(op.regions, twin.regions):
                copied.parent = twin
                twins.update(zip(region.blocks, copied.blocks))
            twins.update(zip(op.defined_values(), twin.defined_values()))
            if op is not self:
                twins[op.block].insert(twin)
        for op in self.walk():
            twins[op].set_operands([twins.get(value, value) for value in op.operands])
            twins[op].successors = [twins.get(block, block) for block in op.successors]
        return twins[self]

    def erase(self) -> None:
        for op in self.walk():
            op.set_operands(())
            op.detach()

    def __str__(self) -> str:
        from .text.printer import print_op

        return print_op(self)

    def __repr__(self) -> str:
        return f"<{self.name} at {self.location}>"


class UnknownOp(Operation):
    """An op in generic form that is not declared. It may do anything to what it is given."""

    is_known = False
    region_count = successor_count = None
    properties = ""  # the text of `<{...}>`

    def effects(self) -> Iterator[tuple[Value, Effect]]:
        return ((value, Effect.ALL) for value in self.operands)


class OpaqueOp(UnknownOp):
    """An op in a custom form that is not declared. Its operands are the outer values that its text names."""

    is_opaque = True
    text = ""
    mentioned: tuple[str, ...] = ()  # the operands' names in the text
    private_names: frozenset[str] = frozenset()  # the names that it defines for itself
