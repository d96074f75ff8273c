"""Values, blocks, regions and operations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, overload

from .accesses import TOUCH, Effect, MemoryAccess
from .attributes import Attribute, Attributes
from .journal import Recorded, owned_by
from .source import InputError, Location, Source
from .types import BufferType, Type

if TYPE_CHECKING:
    from .fields import Field, Operands, Results
    from .semantics import Machine
    from .text.parser import Parser, Pending
    from .text.printer import Printer


Op = TypeVar("Op", bound="Operation")


class StillUsed(ValueError):
    """An op was erased while one of its values had a use."""


class Value(Recorded):
    """An SSA value: the result of an op, or the argument of a block."""

    type: Type
    owner: Operation | Block | None
    index: int
    name: str
    _users: dict[Operation, int]

    def __init__(
        self, type: Type, owner: Operation | Block | None, index: int = 0, name: str = ""
    ) -> None:
        vars(self).update(type=type, owner=owner, index=index, name=name, _users={})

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


class Block(Recorded):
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
            arguments=owned_by(self, arguments),
            locations=owned_by(self, {}),
            label=label,
            region=None,
            first=None,
            last=None,
        )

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
        vars(op).update(
            block=self, previous=previous, next=before, order=order, placements=op.placements + 1
        )
        if previous:
            previous.next = op
        else:
            self.first = op
        if before:
            before.previous = op
        else:
            self.last = op
        if before and order == before.order:
            for position, sibling in enumerate(self):
                sibling.order = position * _ORDER_GAP


class Region(Recorded):
    """The blocks that an op holds. The first is the entry."""

    containers = ("blocks",)
    parent: Operation | None
    blocks: list[Block]

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        vars(self).update(parent=None, blocks=owned_by(self, []))
        for block in blocks:
            self.append(block)

    def append(self, block: Block) -> None:
        block.region = self
        self.blocks.append(block)


class Operation(Recorded):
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
    runs_in_place: ClassVar[bool] = False  # its regions have run by the time that it ends
    forbids_overlap: ClassVar[bool] = False  # it is undefined if what it reads and writes overlap
    cached: ClassVar[tuple[str, ...]] = ()  # cached properties, which an edit makes stale

    containers = ("results", "attributes", "regions", "successors")
    operands: tuple[Value, ...]
    segments: tuple[int, ...]  # how many operands each field has
    results: list[Value]
    attributes: dict[str, Attribute]
    regions: list[Region]
    successors: list[Block]
    block: Block | None
    previous: Operation | None
    next: Operation | None
    order: int  # grows along the block
    placements: int  # how often it has been put into a block
    origin: tuple[Source, int] | None
    loc: str  # the trailing `loc(...)`
    spelling: frozenset[str]  # the choices of form that the text made

    def __init_subclass__(cls) -> None:
        from .fields import declare

        declare(cls)
        if vars(cls).get("name"):
            if other := Operation.registry.get(cls.name):
                raise ValueError(f"the op {cls.name} is declared already, by {other.__qualname__}")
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
        results = [Value(type_, self, k) for k, type_ in enumerate(result_types)]
        vars(self).update(
            operands=(),
            segments=tuple(segments),
            results=owned_by(self, results),
            attributes=owned_by(self, dict(attributes or {})),
            regions=owned_by(self, list(regions)),
            successors=owned_by(self, list(successors)),
            block=None,
            previous=None,
            next=None,
            order=0,
            placements=0,
            origin=None,
            loc="",
            spelling=frozenset(),
        )
        self.set_operands(operands)
        for region in self.regions:
            region.parent = self

    def __setattr__(self, name: str, value: object) -> None:
        if name == "operands" and isinstance(value, Iterable):
            self.set_operands(value)
        else:
            super().__setattr__(name, value)

    def will_change(self) -> None:
        """Also drops what was worked out from the op as it is."""
        Recorded.will_change(self)
        for name in self.cached:
            vars(self).pop(name, None)

    def restore(self, saved: Recorded) -> None:
        """Also takes back the op's uses."""
        assert isinstance(saved, Operation)
        self.set_operands(saved.operands)
        super().restore(saved)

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
        """What the op itself may do to each memref operand. What it passes on is in `flows`.

        An operand whose field declares no effect may be read, written, freed and kept.
        """
        declared = [(v, field.effect) for field in self.operand_fields for v in field.values(self)]
        for value, effect in declared or [(value, None) for value in self.operands]:
            if isinstance(value.type, BufferType) and effect != Effect.NONE:
                yield value, effect or Effect.ALL

    def accesses(self) -> Sequence[MemoryAccess]:
        """What the op itself does to memory. Unless a subclass says where, that may be anywhere."""
        return [MemoryAccess(value, effect) for value, effect in self.effects()]

    @property
    def is_transparent(self) -> bool:
        """Whether the op does nothing but read its accesses' values, run its region, and write."""
        return False

    @property
    def ambient(self) -> Effect:
        """What the op may do to memory that it is not given, but that other code can reach."""
        if self.is_pure or self.runs_in_place or (self.is_terminator and self.is_known):
            return Effect.NONE
        buffers = [value for value in self.operands if isinstance(value.type, BufferType)]
        is_declared = buffers and all(access.effect != Effect.ALL for access in self.accesses())
        return Effect.NONE if is_declared and not self.regions else TOUCH

    @property
    def may_stop(self) -> bool:
        """Whether the next op may never run, or this one does something that can be seen outside."""
        is_exit = self.is_terminator and self.is_known and not self.successors
        return not (self.is_pure or self.is_transparent or self.runs_in_place or is_exit)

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

    @overload
    def walk(self) -> list[Operation]: ...

    @overload
    def walk(self, kind: type[Op] | tuple[type[Op], ...]) -> list[Op]: ...

    def walk(self, kind: type[Op] | tuple[type[Op], ...] | None = None) -> Sequence[Operation]:
        """This op and all inside it, in the order of the text; or only those of the class `kind`."""
        found: list[Operation] = []
        self._collect(found)
        return found if kind is None else [op for op in found if isinstance(op, kind)]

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
        """Replaces all the operands. `segments` stays as it is."""
        self.will_change()
        former, vars(self)["operands"] = self.operands, tuple(operands)
        for value in self.operands:
            value._users[self] = value._users.get(self, 0) + 1
        for value in former:
            value._users[self] -= 1
            if not value._users[self]:
                del value._users[self]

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
            vars(twin).update(vars(op), operands=(), block=None, previous=None, next=None)
            vars(twin).update(results=[], attributes={}, regions=[], successors=[])
            twin.attributes = op.attributes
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
        """Takes the op out of the IR for good. Raises StillUsed if another op uses its values."""
        erase_together([self])

    def __str__(self) -> str:
        from .text.printer import print_op

        return print_op(self)

    def __repr__(self) -> str:
        return f"<{self.name} at {self.location}>"


def erase_together(ops: Iterable[Operation]) -> None:
    """Erases ops that may use one another. Raises StillUsed if any other op uses their values."""
    doomed = dict.fromkeys(inner for op in ops for inner in op.walk())
    for value in (value for op in doomed for value in op.defined_values()):
        for user in value._users:
            if user not in doomed and user.block:
                raise StillUsed(f"{value} is erased while {user.name} still uses it")
    for op in doomed:
        op.set_operands(())
        op.detach()


class UnknownOp(Operation):
    """An op in generic form that is not declared. It may do anything to what it is given."""

    is_known = False
    region_count = successor_count = None
    properties = ""  # the text of `<{...}>`

    def effects(self) -> Iterator[tuple[Value, Effect]]:
        return ((v, Effect.ALL) for v in self.operands if isinstance(v.type, BufferType))

    @property
    def ambient(self) -> Effect:
        return TOUCH


class OpaqueOp(UnknownOp):
    """An op in a custom form that is not declared. Its operands are the outer values that its text names."""

    is_opaque = True
    text = ""
    mentioned: tuple[str, ...] = ()  # the operands' names in the text
    private_names: frozenset[str] = frozenset()  # the names that it defines for itself
