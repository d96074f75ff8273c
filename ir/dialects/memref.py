"""The memref ops that allocate, access and inspect memory. The views are in `views`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, cast

from .. import types
from ..accesses import MemoryAccess, identity_map, moving
from ..affine import AffineMap, Number
from ..attributes import (
    UNIT,
    IntegerAttr,
    LiteralAttr,
    OpaqueAttr,
    StringAttr,
    SymbolAttr,
    TypeAttr,
    quote,
)
from ..core import Effect, Operation, Value
from ..fields import MEMREF, RANKED, Field, Keyword, Operand, Operands, Property, Result, element_of
from ..layout import DYNAMIC, Layout
from ..semantics import Machine, RuntimeValue, Undefined, known_integer, known_memref
from ..text.parser import Parser, Pending
from ..text.printer import Printer
from ..types import INDEX, BufferType, IntegerType, MemRefType, Strided, TensorType, agree
from .arith import Constant
from .builtin import SymbolUser, data_layout_of


class Hints(Field):
    """Head's spelling of `alignment` and its kin. MLIR 22 has them in the attribute dictionary."""

    optional = True

    def __init__(self, form: str, *keys: str) -> None:
        self.form, self.keys = form, keys

    def parse(self, parser: Parser, pending: Pending) -> None:
        while parser.at(self.keys) and (key := next(filter(parser.accept, self.keys), None)):
            parser.expect("=" if "=" in self.form else "(")
            pending.attributes[key] = (
                IntegerAttr(parser.integer()) if key == "alignment" else parser.attribute()
            )
            pending.spelling.add(f"={key}")
            if "=" not in self.form:
                parser.expect(")")

    def print(self, printer: Printer, op: Operation) -> str:
        spelt = [(key, value) for key, value in op.attributes.items() if f"={key}" in op.spelling]
        return "".join(
            self.form.format(key, value.value if key == "alignment" else value)
            for key, value in spelt
        )

    def verify(self, op: Operation) -> Iterator[str]:
        if "alignment" in op.attributes:
            alignment = op.attributes["alignment"].value
            lowest = 0 if "=" in self.form else 1
            if not isinstance(alignment, int) or alignment < lowest or alignment & alignment - 1:
                yield "the alignment must be a power of two"


def alignment_of(element: types.Type, site: Operation) -> int:
    """The most alignment in bytes that LLVM takes an element of this type to have."""
    if isinstance(element, types.VectorType):
        element = types.VectorType(element.shape[-1:], element.element)
    size = element.size_in_bytes(data_layout_of(site)) or 1
    return size & -size


def certain_alignment_of(element: types.Type, site: Operation) -> int:
    """The alignment that an element has on any target. LLVM may give an `i128` that of an `i64`."""
    if isinstance(element, types.ComplexType):
        element = element.element
    most = alignment_of(element, site)
    return min(most, 8) if isinstance(element, IntegerType) else most


def promises_of(op: Operation) -> list[str]:
    """The op's hints about an address, which are undefined if they are false.

    An alignment that the element's type has anyway is no promise.
    """
    keys = [key for key in ("alignment", "invariant") if key in op.attributes]
    buffers = [value.type for value in op.operands if isinstance(value.type, BufferType)]
    if "alignment" in keys and buffers:
        stated = op.attributes["alignment"].value
        if isinstance(stated, int) and stated <= certain_alignment_of(buffers[-1].element, op):
            keys.remove("alignment")
    return keys


def stated_alignment(op: Operation) -> int:
    """The alignment that an access, an allocation or a global asks for, in bytes; else 0."""
    stated = op.attributes.get("alignment")
    return stated.value if stated and isinstance(stated.value, int) else 0


def state_alignment(op: Operation, alignment: int) -> None:
    """Gives an access its alignment, in the one form that MLIR 22 and head both read."""
    op.attributes["alignment"] = IntegerAttr(alignment)
    op.spelling = frozenset({"generic"})


class Allocation(Operation):
    """An op that gives new memory, with unknown contents."""

    syntax = "($sizes){?[$symbols]?}$hints$attrs : type($result)"
    result_hint = "buffer"
    sizes = Operands(INDEX)
    symbols = Operands(INDEX)
    hints = Hints(" {} = {}", "alignment")
    result = Result(RANKED)

    @property
    def ambient(self) -> Effect:
        return Effect.NONE

    @property
    def may_stop(self) -> bool:
        return False

    @property
    def alignment(self) -> int:
        """The alignment that the op asks for, in bytes; 0 if it asks for none."""
        return stated_alignment(self)

    @property
    def type(self) -> MemRefType:
        """The type of the new memref."""
        assert isinstance(self.result.type, MemRefType)
        return self.result.type

    @property
    def shape(self) -> tuple[int | Value, ...]:
        """Each size: a number, or the operand that gives it."""
        dynamic = iter(self.sizes)
        return tuple(next(dynamic) if size is DYNAMIC else size for size in self.type.shape)

    def verify(self) -> Iterator[str]:
        if len(self.sizes) != (wanted := self.type.shape.count(DYNAMIC)):
            yield f"{self.type} has {wanted} dynamic sizes, but {len(self.sizes)} are given"
        placement = self.type.placement
        wanted = 0
        if isinstance(placement, Strided):
            wanted = (placement.offset, *placement.strides).count(DYNAMIC)
        elif isinstance(placement, AffineMap) and not self.type.acts_as_identity:
            wanted = placement.symbols
        if len(self.symbols) != wanted and not isinstance(placement, str):
            yield f"the layout has {wanted} symbols, but {len(self.symbols)} are given"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        sizes = [machine.index(size) for size in self.shape]
        symbols = [machine.index(symbol) for symbol in self.symbols]
        return [machine.allocate(self, self.type, sizes, symbols)]


class Alloc(Allocation):
    """Allocates on the heap."""

    name = "memref.alloc"


class Alloca(Allocation):
    """Allocates on the stack, until the function returns."""

    name = "memref.alloca"


class Dealloc(Operation):
    """Frees memory that is on the heap."""

    name = "memref.dealloc"
    syntax = " $memref$attrs : type($memref)"
    memref = Operand(MEMREF, Effect.FREE)

    @property
    def may_stop(self) -> bool:
        return False

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        machine.free(known_memref(machine, operands[0]))
        return ()


class Access(Operation):
    """A load or a store of one element.

    Its indices are its `indices` operands, through `index_map` if it has one.
    """

    is_store: ClassVar[bool] = False
    memref: Operand
    indices: Operands

    @property
    def element(self) -> Value:
        """The value that is loaded or stored."""
        return self.operands[0] if self.is_store else self.results[0]

    def accesses(self) -> Sequence[MemoryAccess]:
        effect, indices = Effect.WRITE if self.is_store else Effect.READ, self.indices
        index_map, element = self.index_map or identity_map(len(indices)), self.element
        access = MemoryAccess(self.memref, effect, index_map, indices, (), True, element)
        if self.is_store and isinstance(element.type, BufferType):
            return [access, MemoryAccess(element, Effect.CAPTURE)]
        return [access]

    @property
    def is_transparent(self) -> bool:
        return not (self.is_store and isinstance(self.element.type, BufferType))

    @property
    def ambient(self) -> Effect:
        return Effect.NONE

    @property
    def may_stop(self) -> bool:
        return False

    @property
    def index_map(self) -> AffineMap | None:
        """The map from the `indices` operands to the element's indices, if there is one."""
        return None

    def verify(self) -> Iterator[str]:
        count = len(self.index_map.results if self.index_map else self.indices)
        if isinstance(type_ := self.memref.type, MemRefType) and count != type_.rank:
            yield f"{type_} needs {type_.rank} indices, but {count} are given"

    def position(self, machine: Machine) -> Sequence[int]:
        """The indices of the element, in a run."""
        return [machine.index(index) for index in self.indices]

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        if not self.is_store:
            return [machine.load(known_memref(machine, operands[0]), self.position(machine))]
        machine.store(known_memref(machine, operands[1]), self.position(machine), operands[0])
        return ()


class Load(Access):
    """Reads one element."""

    name = "memref.load"
    syntax = " $memref[$indices]$hints$attrs : type($memref)"
    result_hint = "element"
    memref = Operand(RANKED, Effect.READ)
    indices = Operands(INDEX)
    hints = Hints(" {}({})", "alignment", "nontemporal", "invariant")
    result = Result(element_of("memref"))


class Store(Access):
    """Writes one element."""

    name = "memref.store"
    syntax = " $value, $memref[$indices]$hints$attrs : type($memref)"
    is_store = True
    value = Operand(element_of("memref"), Effect.CAPTURE)
    memref = Operand(RANKED, Effect.WRITE)
    indices = Operands(INDEX)
    hints = Hints(" {}({})", "alignment", "nontemporal")


class Copy(Operation):
    """Copies every element of one memref to another of the same shape."""

    name = "memref.copy"
    forbids_overlap = True
    syntax = " $source, $target$attrs : type($source) to type($target)"
    source = Operand(MEMREF, Effect.READ)
    target = Operand(MEMREF, Effect.WRITE)

    def accesses(self) -> Sequence[MemoryAccess]:
        if not self.is_transparent:
            return super().accesses()
        element = Value(types.element_of(self.source.type), None)
        return moving(element, self.source, self.target)

    @property
    def is_transparent(self) -> bool:
        return all(isinstance(operand.type, MemRefType) for operand in self.operands)

    @property
    def ambient(self) -> Effect:
        return Effect.NONE

    @property
    def may_stop(self) -> bool:
        return False

    def verify(self) -> Iterator[str]:
        source, target = self.source.type, self.target.type
        if not agree(getattr(source, "element", source), getattr(target, "element", target)):
            yield f"the element types of {source} and {target} differ"
        if (
            isinstance(source, MemRefType)
            and isinstance(target, MemRefType)
            and differ(source.shape, target.shape)
        ):
            yield f"the shapes of {source} and {target} differ"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        machine.copy(*(known_memref(machine, each) for each in operands))
        return ()


def differ(first: Sequence[Number], second: Sequence[Number]) -> bool:
    """Whether two lists from types cannot describe the same memref."""
    if len(first) != len(second):
        return True
    return any(a != b and DYNAMIC not in (a, b) for a, b in zip(first, second))


class Dim(Operation):
    """The size of one dimension of a memref."""

    name = "memref.dim"
    syntax = "$attrs $source, $dimension : type($source)"
    is_pure = True
    result_hint = "dim"
    source = Operand(MEMREF, Effect.NONE)
    dimension = Operand(INDEX)
    result = Result(INDEX)

    @property
    def can_fail(self) -> bool:
        definition = self.dimension.op
        literal = definition.attributes.get("value") if isinstance(definition, Constant) else None
        return not literal or literal.value not in range(getattr(self.source.type, "rank", 0))

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        sizes, dimension = (
            known_memref(machine, operands[0]).layout.sizes,
            known_integer(machine, operands[1]),
        )
        if not 0 <= dimension < len(sizes):
            raise Undefined(f"a memref of rank {len(sizes)} has no dimension {dimension}")
        return [sizes[dimension]]


class Rank(Operation):
    """The number of dimensions of a memref."""

    name = "memref.rank"
    syntax = " $source$attrs : type($source)"
    is_pure = True
    source = Operand(MEMREF, Effect.NONE)
    result = Result(INDEX)

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return [len(known_memref(machine, operands[0]).layout.sizes)]


class ExtractPointer(Operation):
    """The base pointer of a memref, as an index."""

    name = "memref.extract_aligned_pointer_as_index"
    syntax = " $source : type($source) -> type($result)$attrs"
    source = Operand(MEMREF, Effect.CAPTURE)
    result = Result(INDEX)

    @property
    def may_stop(self) -> bool:
        return False

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return [machine.pointer(known_memref(machine, operands[0]))]


class ByteView(Operation):
    """`memref.view` moves the base pointer, so its result is a base of its own."""

    name = "memref.view"
    syntax = " $source[$shift][$sizes]$attrs : type($source) to type($result)"
    is_pure = True
    source = Operand(RANKED, Effect.NONE)
    shift = Operand(INDEX)
    sizes = Operands(INDEX)
    result = Result(RANKED)

    @property
    def can_fail(self) -> bool:
        return bool(self.sizes)

    def verify(self) -> Iterator[str]:
        source, result = self.source.type, self.result.type
        assert isinstance(source, MemRefType) and isinstance(result, MemRefType)
        if source.rank != 1 or source.element != IntegerType(8) or not source.acts_as_identity:
            yield "the source must be a one-dimensional memref of i8 with no layout"
        has_sizes = result.shape.count(DYNAMIC) == len(self.sizes)
        if not result.acts_as_identity or not has_sizes or result.space != source.space:
            yield (
                "the result must have no layout, the source's memory space,"
                " and one operand for each dynamic size"
            )

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        source = known_memref(machine, operands[0])
        shift, *dynamic = (known_integer(machine, each) for each in operands[1:])
        result = self.result.type
        assert isinstance(result, MemRefType)
        layout = Layout.row_major(
            [dynamic.pop(0) if size is DYNAMIC else size for size in result.shape]
        )
        byte_shift = source.byte_shift + shift
        return [replace(source, element=result.element, layout=layout, byte_shift=byte_shift)]


class Global(Operation):
    """Declares a buffer that lives as long as the program."""

    name = "memref.global"
    visibility = Property(StringAttr, "sym_visibility", optional=True)
    is_constant = Keyword("constant")
    symbol = Property(StringAttr, "sym_name")
    type = cast("Property[MemRefType]", Property(TypeAttr))
    initial = Property(key="initial_value", optional=True)
    hints = Hints(" {} = {}", "alignment")

    @property
    def ambient(self) -> Effect:
        return Effect.NONE

    @property
    def may_stop(self) -> bool:
        return False

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        if parser.at('"'):
            pending.attributes["sym_visibility"] = StringAttr(parser.name("a visibility"))
        parser.syntax(cls, "$is_constant", pending)
        pending.attributes["sym_name"] = StringAttr(parser.symbol().value)
        parser.expect(":")
        pending.attributes["type"] = TypeAttr(type_ := parser.type())
        if parser.accept("="):
            if parser.accept("uninitialized"):
                pending.attributes["initial_value"] = UNIT
            elif parser.at("#"):
                pending.attributes["initial_value"] = parser.attribute()
            else:
                literal = parser.word("'uninitialized' or a dense literal") + parser.balanced()
                tensor = TensorType(getattr(type_, "shape", None), getattr(type_, "element", type_))
                pending.attributes["initial_value"] = LiteralAttr(literal, tensor)
        parser.syntax(cls, "$hints$attrs", pending)

    def print(self, printer: Printer) -> str:
        text = f" {quote(self.visibility)}" if self.visibility else ""
        text += f"{printer.syntax(self, '$is_constant')} {SymbolAttr(self.symbol)} : {self.type}"
        if initial := self.attributes.get("initial_value"):
            literal = "uninitialized" if initial == UNIT else initial.spelling or initial.value
            text += f" = {literal}"
        return text + printer.syntax(self, "$hints$attrs")

    def verify(self) -> Iterator[str]:
        if not isinstance(self.type, MemRefType) or not self.type.has_static_shape:
            yield "its type must be a memref with a static shape"
        initial = self.attributes.get("initial_value", UNIT)
        if isinstance(initial, LiteralAttr):
            has_shape = getattr(initial.type, "shape", None) == self.type.shape
            element = getattr(initial.type, "element", initial.type)
            if not has_shape or not agree(element, self.type.element):
                yield f"its initial value is {initial.type}, which does not fill {self.type}"
        elif not isinstance(initial, OpaqueAttr):
            yield "its initial value must be a literal of elements"


class GetGlobal(SymbolUser):
    """The memref of a global."""

    name = "memref.get_global"
    syntax = " $symbol : type($result)$attrs"
    is_pure = True
    symbol = Property(SymbolAttr, "name")
    result = Result(RANKED)

    def verify_target(self, target: Operation) -> Iterator[str]:
        if not isinstance(target, Global) or not agree(target.type, self.result.type):
            yield f"{SymbolAttr(self.symbol)} is not a global of type {self.result.type}"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return [machine.global_memref(self, self.symbol)]
