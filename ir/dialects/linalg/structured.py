"""What all structured ops share: a nest of loops, a map for each operand, and a body."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import cast

from ...accesses import MemoryAccess, SizeOf
from ...affine import AffineMap, Binary, Input
from ...attributes import AffineMapAttr, ArrayAttr, Attribute, IntegerAttr
from ...core import Block, Effect, Operation, Value
from ...fields import Operands, Property, Result
from ...layout import DYNAMIC
from ...semantics import (
    Machine,
    MemRef,
    RuntimeValue,
    Undefined,
    floor_divide,
)
from ...text.parser import Parser, Pending
from ...text.printer import Printer
from ...types import INDEX, BufferType, MemRefType, TensorType, Type, UnrankedMemRefType

_LARGE_PRIME = 2**61 - 1


class Yield(Operation):
    """Ends the body of a linalg op, with the elements to write."""

    name = "linalg.yield"
    syntax = "{? $values : type($values)?}$attrs"
    is_terminator = True
    values = Operands(effect=Effect.ALL)

    def verify(self) -> Iterator[str]:
        if self.parent and self.parent.is_known and not isinstance(self.parent, Structured):
            yield f"belongs in a linalg op, not in {self.parent.name}"


class Index(Operation):
    """The present index of one loop of the linalg op around it."""

    name = "linalg.index"
    is_pure = True
    dim = Property(IntegerAttr)
    result = Result(INDEX)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        pending.attributes["dim"] = IntegerAttr(parser.integer())
        parser.syntax(cls, "$attrs : type($result)", pending)

    def print(self, printer: Printer) -> str:
        return f" {self.dim}{printer.remaining(self)} : {self.result.type}"

    @property
    def loop_position(self) -> int:
        return self.dim

    def verify(self) -> Iterator[str]:
        parent = self.parent
        if isinstance(parent, Structured):
            if self.dim not in range(parent.loop_count):
                yield f"{parent.name} has no loop {self.dim}"
        elif parent and parent.is_known:
            yield f"belongs in a linalg op, not in {parent.name}"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return [machine.loop_index(self.dim)]


def scalar_type(type_: Type) -> Type:
    """The type of the block argument that stands for an operand of this type."""
    return type_.element if isinstance(type_, MemRefType) else type_


def rank_of(value: Value) -> int:
    """How many indices an operand takes. A scalar takes none."""
    return value.type.rank if isinstance(value.type, MemRefType) else 0


def are_buffers(inputs: Sequence[Type], outputs: Sequence[Type]) -> bool:
    """Whether the outputs are ranked memrefs, and the inputs are those or scalars."""
    return all(isinstance(type_, MemRefType) for type_ in outputs) and not any(
        isinstance(type_, TensorType | UnrankedMemRefType) for type_ in inputs
    )


def maps_in(attribute: Attribute | None) -> list[AffineMap] | None:
    """The maps in a list of affine maps; None for any other attribute."""
    if not isinstance(attribute, ArrayAttr):
        return None
    maps = [entry.value for entry in attribute.value if isinstance(entry, AffineMapAttr)]
    return maps if len(maps) == len(attribute.value) else None


def picking(loop_count: int, loops: Sequence[int]) -> AffineMap:
    """The map that gives the indices of these loops."""
    return AffineMap(loop_count, 0, tuple(map(Input, loops)))


def _hides_a_loop(map_: AffineMap) -> bool:
    """MLIR makes `d0` of `d0 * 1`, and may then take the length of a loop from that dimension."""
    if not any(isinstance(result, Binary) for result in map_.results):
        return False
    point = [_LARGE_PRIME ** (k + 1) for k in range(map_.dims + map_.symbols)]
    found = zip(map_.results, map_.apply(point, lambda a, b: b and a // b))
    return any(isinstance(result, Binary) and index in point for result, index in found)


class Structured(Operation):
    """Runs its body at each point of a nest of loops.

    Each operand has a map from the point to its indices. The body takes those elements, and yields
    a new one for each output. Each loop is as long as the dimensions that it indexes.
    """

    region_count = 1
    runs_in_place = True
    cached = ("maps", "space", "_takes_plain_elements")

    # What a subclass declares

    @property
    def input_count(self) -> int:
        """How many of the operands, from the first, are inputs. The others are outputs."""
        raise NotImplementedError

    def stated_maps(self) -> Sequence[AffineMap] | None:
        """The map of each operand; None if the attributes do not give them."""
        raise NotImplementedError

    @property
    def parallel_loops(self) -> Sequence[int]:
        """The loops whose iterations must not depend on one another."""
        written = {result for map_ in self.maps[self.input_count :] for result in map_.results}
        return [loop for loop in range(self.loop_count) if Input(loop) in written]

    @property
    def is_printed_whole(self) -> bool:
        """False if its text leaves out a body that is not the one which MLIR would put in."""
        return True

    # Parts

    @property
    def ins(self) -> Sequence[Value]:
        """The memrefs and scalars that it reads."""
        return self.operands[: self.input_count]

    @property
    def outs(self) -> Sequence[Value]:
        """The memrefs that it writes."""
        return self.operands[self.input_count :]

    @property
    def body(self) -> Block:
        """The block that runs at each point."""
        return self.regions[0].blocks[0]

    @property
    def yielded(self) -> Sequence[Value]:
        """The element that the body gives for each output."""
        return self.body.last.operands if self.body.last else ()

    @cached_property
    def maps(self) -> Sequence[AffineMap]:
        """For each operand, the map from a point of the loops to its indices."""
        return self.stated_maps() or ()

    @property
    def loop_count(self) -> int:
        """How deep the nest is."""
        return self.maps[0].dims if self.maps else 0

    def whole_dimensions(self) -> Iterator[tuple[int, int, int]]:
        """(loop, operand, dimension), wherever the index of a dimension is just that of a loop."""
        for operand, map_ in enumerate(self.maps):
            for dimension, result in enumerate(map_.results):
                if isinstance(result, Input):
                    yield result.position, operand, dimension

    @cached_property
    def space(self) -> tuple[SizeOf, ...]:
        """The length of each loop. All operands must agree on it, so the last one is asked."""
        lengths = {
            loop: SizeOf(self.operands[operand], dimension)
            for loop, operand, dimension in self.whole_dimensions()
        }
        return tuple(lengths[loop] for loop in range(self.loop_count))

    # Validity

    @property
    def is_modelled(self) -> bool:
        """False on tensors, and if the body does not take one element of each operand."""
        types = [operand.type for operand in self.operands]
        return (
            not self.results
            and bool(self.outs)
            and are_buffers(types[: self.input_count], types[self.input_count :])
            and len(self.regions[0].blocks) == 1
            and len(self.body.arguments) == len(self.operands)
            and isinstance(self.body.last, Yield)
            and (maps := self.stated_maps()) is not None
            and not any(map(_hides_a_loop, maps))
        )

    def verify(self) -> Iterator[str]:
        if not self.is_modelled:
            yield "needs ranked memrefs, and a body that takes one element of each operand"
        elif problem := next(self._map_problems(), None) or next(self._size_problems(), None):
            yield problem
        else:
            for operand, argument in zip(self.operands, self.body.arguments):
                if argument.type != scalar_type(operand.type):
                    yield f"its body takes {argument.type} for {operand}, which is {operand.type}"
            wanted = [scalar_type(output.type) for output in self.outs]
            if [value.type for value in self.yielded] != wanted:
                yield f"its body must yield {', '.join(map(str, wanted))}"

    def _map_problems(self) -> Iterator[str]:
        if len(self.maps) != len(self.operands):
            yield f"has {len(self.operands)} operands, but {len(self.maps)} indexing maps"
        for operand, map_ in zip(self.operands, self.maps):
            if map_.symbols or map_.dims != self.loop_count:
                yield f"the map of {operand} must take {self.loop_count} dimensions and no symbols"
            if len(map_.results) != rank_of(operand):
                yield f"{operand} must have rank {len(map_.results)}, but is {operand.type}"
        measured = {loop for loop, _, _ in self.whole_dimensions()}
        for loop in range(self.loop_count):
            if loop not in measured:
                yield f"no operand gives the length of loop {loop}"

    def _size_problems(self) -> Iterator[str]:
        """As MLIR does, this looks at the first and the last point of loops of static lengths."""
        shapes = [getattr(operand.type, "shape", ()) for operand in self.operands]
        lengths: dict[int, int] = {}
        for loop, operand, dimension in self.whole_dimensions():
            lengths.setdefault(loop, shapes[operand][dimension])
        if any(length is DYNAMIC for length in lengths.values()):
            return
        first_point = [0] * self.loop_count
        last_point = [lengths[loop] - 1 for loop in range(self.loop_count)]
        for operand, shape, map_ in zip(self.operands, shapes, self.maps):
            try:
                ends = [map_.apply(point, operator.floordiv) for point in (first_point, last_point)]
            except ZeroDivisionError:
                yield f"the map of {operand} divides by zero"
                return
            for dimension, (size, result) in enumerate(zip(shape, map_.results)):
                needed = max(end[dimension] for end in ends) + 1
                if size is DYNAMIC or size == 0:
                    continue
                if needed > size or (isinstance(result, Input) and needed != size):
                    yield f"dimension {dimension} of {operand} has size {size}, not {needed}"

    # Memory

    @property
    def is_transparent(self) -> bool:
        """False if the elements are memrefs themselves, which the body could keep."""
        return self._takes_plain_elements

    @cached_property
    def _takes_plain_elements(self) -> bool:
        return not any(isinstance(scalar_type(v.type), BufferType) for v in self.operands)

    def bound_arguments(self) -> Sequence[tuple[Value, Value]]:
        pairs = zip(self.body.arguments, self.ins)
        return [pair for pair in pairs if not isinstance(pair[1].type, MemRefType)]

    def effects(self) -> Iterator[tuple[Value, Effect]]:
        if self.is_transparent:
            return ((access.buffer, access.effect) for access in self.accesses())
        return ((v, Effect.ALL) for v in self.operands if isinstance(v.type, BufferType))

    def accesses(self) -> Sequence[MemoryAccess]:
        return self.element_accesses() if self.is_transparent else super().accesses()

    def element_accesses(self) -> Sequence[MemoryAccess]:
        """The loads ahead of the body at each point, and then the stores after it."""
        space, count = self.space, self.input_count
        scalars = dict(self.bound_arguments())
        reads = [
            MemoryAccess(operand, Effect.READ, map_, (), space, True, argument)
            for operand, map_, argument in zip(self.operands, self.maps, self.body.arguments)
            if argument not in scalars and (argument.index < count or argument.is_used)
        ]
        writes = [
            MemoryAccess(output, Effect.WRITE, map_, (), space, True, scalars.get(value, value))
            for output, map_, value in zip(self.outs, self.maps[count:], self.yielded)
        ]
        return [*reads, *writes]

    # Meaning

    def _lengths(self, operands: Sequence[RuntimeValue]) -> list[int]:
        lengths: dict[int, int] = {}
        for loop, operand, dimension in self.whole_dimensions():
            size = cast(MemRef, operands[operand]).layout.sizes[dimension]
            if lengths.setdefault(loop, size) != size:
                raise Undefined(f"the operands give loop {loop} lengths {lengths[loop]} and {size}")
        return [lengths[loop] for loop in range(self.loop_count)]

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        types = [operand.type for operand in self.operands]
        values = [
            machine.known(value) if isinstance(type_, MemRefType) else value
            for type_, value in zip(types, operands)
        ]
        count = self.input_count
        is_read = [argument.index < count or argument.is_used for argument in self.body.arguments]

        def run_at(point: Sequence[int]) -> None:
            indices = [map_.apply(point, floor_divide) for map_ in self.maps]
            elements = [
                machine.load(cast(MemRef, value), place)
                if reads and isinstance(type_, MemRefType)
                else value
                for value, type_, place, reads in zip(values, types, indices, is_read)
            ]
            results = machine.run(self.regions[0], elements)
            for output, place, result in zip(values[count:], indices[count:], results):
                machine.store(cast(MemRef, output), place, result)

        machine.run_nest(self._lengths(values), self.parallel_loops, run_at)
        return ()
