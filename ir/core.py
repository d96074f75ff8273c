"""Operations: what an op class may declare, and how an op is edited."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, Self, TypeVar, cast, overload

from .accesses import TOUCH, Effect, MemoryAccess
from .attributes import Attribute, Attributes
from .blocks import Block, Region, Value
from .copying import Copyable
from .journal import Recorded, owned_dict, owned_list
from .source import InputError, Location, Source
from .types import BufferType, Type

if TYPE_CHECKING:
    from .fields import Field, OperandField, ResultField
    from .semantics import Machine, RuntimeValue
    from .text.parser import Parser, Pending
    from .text.printer import Printer


Op = TypeVar("Op", bound="Operation")


class StillUsed(ValueError):
    """An op was erased while one of its values had a use."""


class Operation(Copyable):
    """An operation.

    A subclass declares one op whole: its fields, syntax, verifier, effects and meaning.
    """

    registry: ClassVar[dict[str, type[Operation]]] = {}

    name: str = ""
    syntax: ClassVar[str] = ""
    fields: ClassVar[dict[str, Field]] = {}
    operand_fields: ClassVar[tuple[OperandField, ...]] = ()
    result_fields: ClassVar[tuple[ResultField, ...]] = ()
    region_count: ClassVar[int | None] = 0
    successor_count: ClassVar[int | None] = 0
    parent_names: ClassVar[tuple[str, ...]] = ()  # the known ops that may hold it; empty for any
    result_hint: ClassVar[str] = "v"

    is_pure: ClassVar[bool] = False  # no effect but its results
    keeps_types: ClassVar[bool] = True  # each of its `flows` is between equal types
    is_terminator: ClassVar[bool] = False
    is_isolated: ClassVar[bool] = False  # its regions see no outer values
    is_opaque: ClassVar[bool] = False  # kept as text
    is_known: ClassVar[bool] = True
    has_generic_form: ClassVar[bool] = True
    is_generic_form_portable: ClassVar[bool] = True  # MLIR 22 and head agree on it
    needs_terminators: ClassVar[bool] = True
    runs_in_place: ClassVar[bool] = False  # its regions have run by the time that it ends
    forbids_overlap: ClassVar[bool] = False  # it is undefined if what it reads and writes overlap
    is_read_by_syntax: ClassVar[bool] = False  # it has a syntax string, and no `parse` of its own
    cached: ClassVar[tuple[str, ...]] = ()  # cached properties, which an edit makes stale

    containers = ("results", "attributes", "regions", "successors")
    operands: tuple[Value, ...]
    segments: tuple[int, ...]  # how many operands each field has
    results: list[Value]
    attributes: dict[str, Attribute]
    regions: list[Region]
    successors: list[Block]
    block: Block | None = None
    previous: Operation | None = None
    next: Operation | None = None
    order: int = 0  # grows along the block
    placements: int = 0  # how often it has been put into a block
    origin: tuple[Source, int] | None = None
    loc: str = ""  # the trailing `loc(...)`
    spelling: frozenset[str] = frozenset()  # the choices of form that the text made

    def __init_subclass__(cls) -> None:
        from .declaring import declare

        declare(cls)
        has_own_parse = cls.parse.__func__ is not Operation.parse.__func__
        cls.is_read_by_syntax = bool(cls.syntax) and not has_own_parse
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
        fields = vars(self)
        fields["operands"] = ()
        fields["segments"] = tuple(segments)
        fields["results"] = owned_list(self, results)
        fields["attributes"] = owned_dict(self, attributes or {})
        fields["regions"] = owned_list(self, regions)
        fields["successors"] = owned_list(self, successors)
        self.set_operands(operands)
        for region in self.regions:
            region.parent = self

    def __setattr__(self, name: str, value: object) -> None:
        if name == "operands" and isinstance(value, Iterable):
            self.set_operands(value)
        else:
            Recorded.__setattr__(self, name, value)

    def will_change(self) -> None:
        """Also drops what was worked out from the op as it is."""
        Recorded.will_change(self)
        if self.cached:
            self._drop_caches()

    def _drop_caches(self) -> None:
        for name in self.cached:
            vars(self).pop(name, None)

    def restore(self, saved: Recorded) -> None:
        """Also takes back the op's uses."""
        assert isinstance(saved, Operation)
        self.set_operands(saved.operands)
        super().restore(saved)
        self._drop_caches()

    def _holder(self) -> Copyable | None:
        return self.block

    def _held(self) -> Sequence[Copyable]:
        return [*self.results, *self.regions]

    @classmethod
    def create(
        cls,
        *,
        attributes: Attributes | None = None,
        regions: Iterable[Region] = (),
        **fields: object,
    ) -> Self:
        """Builds a detached op from its fields.

        Result types that follow from the operands may be left out.
        """
        from .declaring import build

        return build(cls, fields, attributes, regions)

    # What a subclass may declare

    @property
    def is_modelled(self) -> bool:
        """False for a valid form that the class does not describe, which is kept as unknown.

        It is asked of a detached op that has its results, regions and required attributes. Types
        are not yet checked.
        """
        return True

    @classmethod
    def implied(cls) -> Self:
        """For a terminator: the one that a region ends with where the text leaves it out."""
        return cls(segments=[0] * len(cls.operand_fields))

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        """Reads the custom form, after the op's name, into `pending`."""
        parser.syntax(cls, cls.syntax, pending)

    def print(self, printer: Printer) -> str:
        """The custom form, after the op's name."""
        return printer.syntax(self, self.syntax)

    def verify(self) -> Iterator[str]:
        """Yields what is wrong, beyond the rules that the fields state."""
        return iter(())

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        """The op's meaning: its results, given its operands."""
        raise NotImplementedError(f"{self.name} has no known meaning")

    def effects(self) -> Iterator[tuple[Value, Effect]]:
        """What the op itself may do to each memref operand. What it passes on is in `flows`.

        An operand whose field declares no effect may be read, written, freed and kept.
        """
        if not self.operand_fields:
            buffers = (value for value in self.operands if isinstance(value.type, BufferType))
            yield from ((value, Effect.ALL) for value in buffers)
        for field in self.operand_fields:
            for value in field.values(self) if field.effect is not Effect.NONE else ():
                if isinstance(value.type, BufferType):
                    yield value, field.effect or Effect.ALL

    def accesses(self) -> Sequence[MemoryAccess]:
        """What the op itself does to memory. Unless a subclass says where, that may be anywhere."""
        for operand in self.operands:
            if isinstance(operand.type, BufferType):
                return [MemoryAccess(value, effect) for value, effect in self.effects()]
        return []

    @property
    def is_transparent(self) -> bool:
        """Whether the op does nothing but read its accesses' values, run its region, and write."""
        return False

    def bound_arguments(self) -> Sequence[tuple[Value, Value]]:
        """Each argument of its region that is just one of its scalar operands, and that operand."""
        return ()

    @property
    def loop_position(self) -> int | None:
        """For an op that gives the index of a loop of the op around it: which loop, from 0."""
        return None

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
        """Whether the next op may never run, or this one has an effect that is seen outside."""
        is_exit = self.is_terminator and self.is_known and not self.successors
        return not (self.is_pure or self.is_transparent or self.runs_in_place or is_exit)

    def flows(self) -> Iterator[tuple[Value, Value]]:
        """Pairs (from, to) where the op makes `to` the very value `from`."""
        return iter(())

    @property
    def is_inert(self) -> bool:
        """Whether the op only computes its results."""
        return self.is_pure and bool(self.results) and not self.regions and not self.accesses()

    @property
    def can_fail(self) -> bool:
        """Whether a pure op is undefined for some operands, and so must not be speculated."""
        return False

    # Structure

    @property
    def parent(self) -> Operation | None:
        """The op that holds this one in a region."""
        block = self.block
        return block.region.parent if block and block.region else None

    @property
    def location(self) -> Location:
        """Where the op stands in the text that it was read from."""
        return self.origin[0].location(self.origin[1]) if self.origin else Location()

    def error(self, message: str) -> InputError:
        """An error that points at this op, for the caller to raise."""
        if not self.origin:
            return InputError(message, Location())
        source, offset = self.origin
        return source.error(message, offset)

    @property
    def outermost(self) -> Operation:
        """The op at the top of the tree that holds this one, which is usually the module."""
        return parent.outermost if (parent := self.parent) else self

    def ancestors(self) -> Iterator[Operation]:
        """The ops around this one, from the nearest outwards."""
        op = self.parent
        while op:
            yield op
            op = op.parent

    def ancestor_in(self, block: Block | None) -> Operation | None:
        """This op, or the one around it, that sits directly in `block`."""
        op: Operation | None = self
        while op and (own_block := op.block) is not block:
            op = own_block.region.parent if own_block and own_block.region else None
        return op

    @overload
    def walk(self) -> list[Operation]: ...

    @overload
    def walk(self, kind: type[Op] | tuple[type[Op], ...]) -> list[Op]: ...

    def walk(self, kind: type[Op] | tuple[type[Op], ...] | None = None) -> Sequence[Operation]:
        """This op and all inside it, in the order of the text, or only those of class `kind`."""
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
        former = self.operands
        vars(self)["operands"] = operands = tuple(operands)
        for value in operands:
            users = value._users
            users[self] = users.get(self, 0) + 1
        for value in former:
            value._users[self] -= 1
            if not value._users[self]:
                del value._users[self]

    def replace_operand(self, old: Value, new: Value) -> None:
        """Takes `new` wherever `old` is an operand."""
        self.set_operands([new if value is old else value for value in self.operands])

    def detach(self) -> None:
        """Takes the op out of its block. It keeps its operands, and may be inserted again."""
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
        """Moves the op to just ahead of `anchor`, which may be in another block."""
        assert anchor.block
        self.detach()
        anchor.block.insert(self, anchor)

    def clone(self, mapping: dict[Value, Value] | None = None) -> Self:
        """A detached copy of this op and all inside it.

        It uses the same outer values, but for those in `mapping`, which gains each value of the op.
        """
        originals = self.walk()
        duplicates = {op: op._empty_duplicate() for op in originals}
        values = {} if mapping is None else mapping
        blocks: dict[Block | None, Block] = {}
        for op, duplicate in duplicates.items():
            values.update(zip(op.defined_values(), duplicate.defined_values()))
            for region, copied in zip(op.regions, duplicate.regions):
                blocks.update(zip(region.blocks, copied.blocks))
        for op, duplicate in duplicates.items():
            if op is not self:
                blocks[op.block].insert(duplicate)
            duplicate.set_operands([values.get(value, value) for value in op.operands])
            duplicate.successors = [blocks.get(block, block) for block in op.successors]
        return cast("Self", duplicates[self])

    def _empty_duplicate(self) -> Self:
        """A copy without operands or successors, whose blocks hold no ops."""
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self), operands=(), block=None, previous=None, next=None)
        vars(duplicate).update(results=[], attributes={}, regions=[], successors=[])
        duplicate.attributes = dict(self.attributes)
        duplicate.results = [
            Value(value.type, duplicate, value.index, value.name) for value in self.results
        ]
        duplicate.regions = [
            Region(map(Block.empty_duplicate, region.blocks)) for region in self.regions
        ]
        for region in duplicate.regions:
            region.parent = duplicate
        return duplicate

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
    """An op in a custom form that is not declared.

    Its operands are the outer values that its text names.
    """

    is_opaque = True
    text = ""
    mentioned: tuple[str, ...] = ()  # the operands' names in the text
    private_names: frozenset[str] = frozenset()  # the names that it defines for itself
