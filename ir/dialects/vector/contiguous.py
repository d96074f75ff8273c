"""Loads and stores of lanes that lie side by side in memory, with or without a mask."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from ... import types
from ...core import Effect, Value
from ...fields import RANKED, VECTOR, Operand, Operands, Result
from ...layout import DYNAMIC, Layout
from ...semantics import Machine, MemRef, RuntimeValue, Undefined, known_memref, wrap
from ...text.parser import Parser, Pending
from ...text.printer import Printer
from ...types import INDEX, MemRefType, ScalarType, Type, VectorType, agree
from ..arith.elementwise import booleans_like
from ..lanes import Axis, LaneAccess
from ..memref import Hints
from .running import flags_of, lanes_of, positions_in, vector_type


def fills_whole_bytes(element: Type) -> bool:
    """Whether lanes of this type lie as its elements do. LLVM packs those of `i1` or `i24`."""
    if not isinstance(element, ScalarType):
        return False
    bits = element.inherent_bits or 64
    return bits >= 8 and bits.bit_count() == 1


def has_unit_stride(type_: MemRefType) -> bool:
    """Whether the type says that the elements of its last dimension, if any, are adjacent."""
    return type_.layout is not None and type_.layout.strides[-1:] in ((), (1,))


class Contiguous(LaneAccess):
    """Moves a vector whose rows have consecutive addresses, even past the end of a dimension.

    So no other memref serves it as well, and its access has no map. In a memref of vectors, it
    moves one element.
    """

    by_address = True
    is_store: ClassVar[bool] = False

    @property
    def data(self) -> Value:
        """The vector that is loaded or stored."""
        return self.operands[0] if self.is_store else self.results[0]

    @property
    def is_one_element(self) -> bool:
        """Whether the memref's elements are vectors themselves."""
        return isinstance(types.element_of(self.memref.type), VectorType)

    @property
    def is_modelled(self) -> bool:
        """False for lanes that are packed into bits, and for a layout that is not strided."""
        type_ = self.memref.type
        if not isinstance(type_, MemRefType):
            return True  # `verify` reports it
        return bool(type_.layout) and (self.is_one_element or fills_whole_bytes(type_.element))

    @property
    def axes(self) -> tuple[Axis, ...]:
        type_, buffer = vector_type(self.data), self.memref.type
        assert isinstance(buffer, MemRefType)
        first = buffer.rank - len(type_.shape)
        return tuple(
            Axis(length, first + k if first + k >= 0 else None, k in type_.scalable)
            for k, length in enumerate(() if self.is_one_element else type_.shape)
        )

    def lacks_unit_stride(self, type_: Type) -> bool:
        """Whether there are several lanes, and the type does not say that they are adjacent."""
        vector = self.data.type
        if not (isinstance(type_, MemRefType) and isinstance(vector, VectorType)):
            return False
        is_one_lane = not vector.scalable and all(length == 1 for length in vector.shape)
        return not is_one_lane and not has_unit_stride(type_)

    def why_not_on(self, type_: MemRefType) -> str | None:
        if self.lacks_unit_stride(type_):
            return f"the last stride of {type_} is not 1"
        is_too_flat = type_.rank < len(vector_type(self.data).shape)
        if is_too_flat and not (self.is_masked or self.is_one_element):
            return f"{type_} has fewer dimensions than {self.data.type}"
        return None

    def is_lowered_on(self, type_: MemRefType) -> bool:
        """Head rejects a stride that is known to be negative."""
        strides = type_.layout.strides if type_.layout else ()
        return all(stride is DYNAMIC or stride >= 0 for stride in strides)

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        moved = self.data.type if self.is_one_element else vector_type(self.data).element
        if not agree(moved, types.element_of(self.memref.type)):
            yield f"the elements of {self.memref.type} are not {moved}"

    def start(self, machine: Machine) -> Sequence[int]:
        """The indices of the first lane, in a run."""
        return [machine.index(index) for index in self.indices]

    def places(self, machine: Machine, memref: MemRef) -> list[MemRef]:
        """For each lane, a memref of rank 0 at its address."""
        layout, start, axes = memref.layout, self.start(machine), self.axes
        is_inside = all(0 <= index < size for index, size in zip(start, layout.sizes))
        if (self.starts_in_bounds and not is_inside) or (0 in layout.sizes and not self.is_masked):
            raise Undefined(f"{list(start)} is out of bounds in the sizes {list(layout.sizes)}")
        if any(axis.dimension is None and not axis.is_single for axis in axes[:-1]):
            raise NotImplementedError(f"{self.name} has no known meaning with too few indices")
        steps = [0 if axis.dimension is None else layout.strides[axis.dimension] for axis in axes]
        first = wrap(layout.address(start), machine.data_layout.index_bits)
        lanes = Layout(first, (), (*steps[:-1], 1))
        positions = positions_in(vector_type(self.data)) if axes else [()]
        return [replace(memref, layout=Layout(lanes.address(at), (), ())) for at in positions]

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        if not self.is_store:
            places = self.places(machine, known_memref(machine, operands[0]))
            lanes = tuple(machine.load(place, ()) for place in places)
            return lanes if self.is_one_element else [lanes]
        places, value = self.places(machine, known_memref(machine, operands[1])), operands[0]
        lanes = [value] if self.is_one_element else lanes_of(machine, value, vector_type(self.data))
        for place, lane in zip(places, lanes):
            machine.store(place, (), lane)
        return ()


class Load(Contiguous):
    """Reads a vector."""

    name = "vector.load"
    syntax = " $memref[$indices]$hints$attrs : type($memref), type($result)"
    memref = Operand(RANKED, Effect.READ)
    indices = Operands(INDEX)
    hints = Hints(" {} = {}", "alignment", "nontemporal")
    result = Result(VECTOR)


class Store(Contiguous):
    """Writes a vector."""

    name = "vector.store"
    syntax = " $value, $memref[$indices]$hints$attrs : type($memref), type($value)"
    is_store = True
    value = Operand(VECTOR)
    memref = Operand(RANKED, Effect.WRITE)
    indices = Operands(INDEX)
    hints = Hints(" {} = {}", "alignment", "nontemporal")


class Masked(Contiguous):
    """Moves the lanes at which a mask is true. `rest` is the indices, the mask and a vector."""

    is_compressed: ClassVar[bool] = False  # those lanes have no gaps between them in memory
    rest: Operands

    @property
    def indices(self) -> tuple[Value, ...]:  # type: ignore[override]
        """The indices of the first lane."""
        return self.rest[:-2]

    @property
    def mask(self) -> Value:
        """One `i1` for each lane."""
        return self.rest[-2]

    @property
    def data(self) -> Value:
        """The vector that is stored, or that gives the lanes that are not loaded."""
        return self.rest[-1]

    @property
    def is_masked(self) -> bool:
        return True

    @property
    def is_modelled(self) -> bool:
        """Also false for a last stride other than 1, which MLIR 22 accepts and then ignores."""
        return super().is_modelled and not (self.rest and self.lacks_unit_stride(self.memref.type))

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, "$memref[$rest],", pending)
        stated: list[Type] = [INDEX for _ in pending.operands["rest"]]
        pending.operands["rest"] = [*pending.operands["rest"], *parser.uses()]
        parser.syntax(cls, "$hints$attrs : type($memref),", pending)
        pending.types["rest"] = [*stated, *parser.separated(parser.type)]
        if not cls.is_store:
            parser.syntax(cls, "into type($result)", pending)

    def print(self, printer: Printer) -> str:
        place = f"{printer.value(self.memref)}[{printer.values(self.indices)}]"
        vectors = [self.mask, self.data]
        middle = printer.syntax(self, "$hints$attrs : type($memref)")
        result = "" if self.is_store else f" into {printer.types(self.results)}"
        return f" {place}, {printer.values(vectors)}{middle}, {printer.types(vectors)}{result}"

    def verify(self) -> Iterator[str]:
        if len(self.rest) < 2 or not isinstance(self.data.type, VectorType) or self.is_one_element:
            yield "needs a memref of scalars, a mask and a vector"
            return
        yield from super().verify()
        if self.mask.type != (wanted := booleans_like(self.data.type)):
            yield f"the mask must be {wanted}, not {self.mask.type}"
        if self.results and not agree(self.results[0].type, self.data.type):
            yield f"the result must be {self.data.type}, not {self.results[0].type}"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        type_, places = (
            vector_type(self.data),
            self.places(machine, known_memref(machine, operands[0])),
        )
        if self.is_compressed and not all(axis.is_single for axis in self.axes[:-1]):
            raise NotImplementedError(f"{self.name} has no known meaning on several rows")
        flags = flags_of(machine, operands[-2], vector_type(self.mask))
        lanes = list(lanes_of(machine, operands[-1], type_))
        for count, lane in enumerate(lane for lane, is_set in enumerate(flags) if is_set):
            place = places[count if self.is_compressed else lane]
            if self.is_store:
                machine.store(place, (), lanes[lane])
            else:
                lanes[lane] = machine.load(place, ())
        return () if self.is_store else [tuple(lanes)]


class MaskedLoad(Masked):
    """Reads the lanes at which a mask is true, and takes the others from a vector."""

    name = "vector.maskedload"
    memref = Operand(RANKED, Effect.READ)
    rest = Operands()
    hints = Hints(" {} = {}", "alignment")
    result = Result(VECTOR)


class MaskedStore(Masked):
    """Writes the lanes at which a mask is true."""

    name = "vector.maskedstore"
    is_store = True
    memref = Operand(RANKED, Effect.WRITE)
    rest = Operands()
    hints = Hints(" {} = {}", "alignment")


class ExpandLoad(MaskedLoad):
    """Reads adjacent elements into the lanes at which a mask is true."""

    name = "vector.expandload"
    is_compressed = True


class CompressStore(MaskedStore):
    """Writes the lanes at which a mask is true to adjacent elements."""

    name = "vector.compressstore"
    is_compressed = True
