"""Statements that move vectors, update an element atomically, or prefetch one."""

from __future__ import annotations

import math
from dataclasses import dataclass

from . import accesses, bases, flow, structured
from .writer import Handle, Sizes, Writer, joined

# The element types that every build of LLVM has vectors and atomics of.
_INTEGERS = ("i8", "i32", "i64")
_FLOATS = ("f32", "f64")
_INTEGER_REDUCTIONS = ("add", "mul", "xor", "and", "or", "minsi", "maxsi", "minui", "maxui")
_INTEGER_UPDATES = ("addi", "assign", "andi", "ori", "maxs", "maxu", "mins", "minu")


@dataclass(frozen=True)
class _Place:
    """Where the lanes of a vector go in a memref."""

    handle: Handle
    shape: Sizes
    dimensions: list[int]  # one for each axis
    fitting: Sizes  # how many lanes of each axis are in bounds

    @property
    def room(self) -> Sizes:
        """How many indices of each dimension leave room for the lanes that fit."""
        lanes = dict(zip(self.dimensions, self.fitting))
        return tuple(size - lanes.get(dim, 1) + 1 for dim, size in enumerate(self.handle.sizes))

    @property
    def is_contiguous(self) -> bool:
        """Whether the type of the memref suits `vector.load`, in every version of MLIR."""
        is_innermost = self.dimensions == [len(self.handle.sizes) - 1]
        strides = self.handle.stated.strides
        runs_backwards = any(isinstance(stride, int) and stride < 0 for stride in strides)
        return is_innermost and strides[-1] == 1 and not runs_backwards


class VectorWriter:
    """Adds such statements to the function of another writer."""

    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.sketch = writer.sketch
        self.element = writer.sketch.element

    def statement(self) -> None:
        """Reads a vector, changes it and writes it, or else reaches one element."""
        kind = self.sketch.below(8)
        if self.element not in _INTEGERS + _FLOATS:
            structured.access(self.writer)
        elif kind == 6:
            self.atomic()
        elif kind == 7:
            self.prefetch()
        else:
            shape = self.sketch.pick([(2,), (4,), (3,), (1,), (2, 2), (2, 3), (1, 2)])
            shape = shape[: self.writer.options.max_rank]
            self.write(*self.changed(self.read(shape), shape))

    def type_of(self, shape: Sizes, element: str = "") -> str:
        """A vector type, by default of the statement's elements."""
        return f"vector<{'x'.join([*map(str, shape), element or self.element])}>"

    # Single elements

    def atomic(self) -> None:
        """Updates an element, and makes what it held part of the outcome."""
        writer, element = self.writer, self.element
        handle, value = (
            bases.shaped(writer, accesses.full_sizes(writer), writable=True),
            accesses.any_value(writer),
        )
        kind = self.sketch.pick(_INTEGER_UPDATES if element in _INTEGERS else ("assign", "addf"))
        at = joined(accesses.any_position(writer, handle.sizes, False))
        types = f"({element}, {handle.type}) -> {element}"
        op = f"memref.atomic_rmw {kind} {value}, {handle.name}[{at}] : {types}"
        accesses.observe(writer, writer.define("old", op), element)

    def prefetch(self) -> None:
        """Prefetches an element of a memref that is then used."""
        handle = bases.shaped(self.writer, accesses.full_sizes(self.writer))
        place = f"{handle.name}[{joined(accesses.any_position(self.writer, handle.sizes, False))}]"
        self.writer.emit(f"memref.prefetch {place}, read, locality<3>, data : {handle.type}")
        accesses.touch(self.writer, handle)

    # Places

    def place(self, shape: Sizes, writable: bool) -> _Place:
        """A view or a temporary, which some lanes may stick out of."""
        sketch, writer = self.sketch, self.writer
        rank = min(len(shape) + sketch.below(3), writer.options.max_rank)
        order = sketch.shuffled(range(rank)) if sketch.one_in(3) else list(range(rank))
        dimensions = order[-len(shape) :]
        fitting = tuple(1 + sketch.below(n) for n in shape) if sketch.one_in(3) else shape
        lanes = dict(zip(dimensions, fitting))
        sizes = tuple(lanes.get(dim, 1) + sketch.below(3) for dim in range(rank))
        handle = bases.shaped(writer, sizes, writable)
        if sketch.one_in(4):
            home, handle = handle, bases.allocation(writer, sizes)
            if writable and sketch.one_in(2):
                accesses.fill(writer, handle)
            else:
                bases.move(writer, home, handle)
            if writable:
                writer.levels[-1].on_exit.append(lambda: structured.transfer(writer, handle, home))
        return _Place(handle, shape, dimensions, fitting)

    def mask(self, shape: Sizes, limits: Sizes) -> str:
        """A mask that is false from some point on, and certainly from the limits on."""
        limits = tuple(limit - self.sketch.below(limit + 1) for limit in limits)
        type_ = self.type_of(shape, "i1")
        if 0 not in limits and self.sketch.one_in(4):
            return self.writer.define("mask", f"vector.constant_mask {list(limits)} : {type_}")
        operands = joined([flow.index(self.writer, limit) for limit in limits])
        return self.writer.define("mask", f"vector.create_mask {operands} : {type_}")

    def splat(self, value: str, shape: Sizes) -> str:
        """A vector with one value in every lane."""
        op = f"vector.broadcast {value} : {self.element} to {self.type_of(shape)}"
        return self.writer.define("lanes", op)

    def subscript(self, place: _Place, is_affine: bool = False) -> str:
        """`%m[%i, %j]`, from which the lanes that fit are in bounds."""
        position = accesses.any_position(self.writer, place.room, is_affine)
        return f"{place.handle.name}[{joined(position)}]"

    def transfer_parts(self, place: _Place, may_skip: bool) -> tuple[str, str]:
        """A transfer's subscript, and its mask and attributes."""
        sketch, shape, rank = self.sketch, place.shape, len(place.handle.sizes)
        at, mask = accesses.any_position(self.writer, place.room, False), ""
        in_bounds = [True for _ in shape]
        # LLVM 22 mistakes the mask of several axes that are not along the last dimensions.
        takes_mask = len(shape) == 1 or min(place.dimensions) == rank - len(shape)
        if may_skip and takes_mask and sketch.one_in(2):
            in_order = sorted(zip(place.dimensions, shape, place.fitting))
            _, lengths, limits = zip(*in_order)
            mask = f", {self.mask(lengths, limits)}"
        elif may_skip:
            in_bounds = [False for _ in shape]
            for dim in place.dimensions:
                at[dim] = flow.index(self.writer, sketch.below(place.handle.sizes[dim] + 1))
        inputs, results = (joined([f"d{k}" for k in ks]) for ks in (range(rank), place.dimensions))
        permutation = f"permutation_map = affine_map<({inputs}) -> ({results})>"
        attributes = f"{{in_bounds = {str(in_bounds).lower()}, {permutation}}}"
        return f"{place.handle.name}[{joined(at)}]", f"{mask} {attributes}"

    def masked_op(self, place: _Place, name: str, vector: str) -> str:
        """The text of a masked or compressed op, up to any result type."""
        subscript, mask = self.subscript(place), self.mask(place.shape, place.fitting)
        types = [place.handle.type, self.type_of(place.shape, "i1"), self.type_of(place.shape)]
        return f"vector.{name} {subscript}, {mask}, {vector} : {joined(types)}"

    # Vectors

    def read(self, shape: Sizes) -> str:
        """A vector from some memref."""
        sketch, writer, type_ = self.sketch, self.writer, self.type_of(shape)
        place = self.place(shape, writable=False)
        may_skip = place.fitting != shape or sketch.one_in(4)
        types = f"{place.handle.type}, {type_}"
        if not place.is_contiguous or sketch.one_in(4):
            if may_skip or sketch.one_in(2):
                padding = accesses.any_value(writer)
            else:
                padding = writer.define("padding", f"ub.poison : {self.element}")
            subscript, rest = self.transfer_parts(place, may_skip)
            op = f"vector.transfer_read {subscript}, {padding}{rest} : {types}"
        elif may_skip:
            name, others = sketch.pick(("maskedload", "expandload")), accesses.any_value(writer)
            op = f"{self.masked_op(place, name, self.splat(others, shape))} into {type_}"
        elif sketch.one_in(3):
            op = f"affine.vector_load {self.subscript(place, True)} : {types}"
        else:
            op = f"vector.load {self.subscript(place)} : {types}"
        return writer.define("lanes", op)

    def write(self, vector: str, shape: Sizes) -> None:
        """Writes a vector to some memref."""
        sketch, type_ = self.sketch, self.type_of(shape)
        place = self.place(shape, writable=True)
        may_skip = place.fitting != shape or sketch.one_in(4)
        types = f"{place.handle.type}, {type_}"
        if not place.is_contiguous or sketch.one_in(4):
            subscript, rest = self.transfer_parts(place, may_skip)
            op = f"vector.transfer_write {vector}, {subscript}{rest} : {type_}, {place.handle.type}"
        elif may_skip:
            op = self.masked_op(place, sketch.pick(("maskedstore", "compressstore")), vector)
        elif sketch.one_in(3):
            op = f"affine.vector_store {vector}, {self.subscript(place, True)} : {types}"
        else:
            op = f"vector.store {vector}, {self.subscript(place)} : {types}"
        self.writer.emit(op)

    def changed(self, vector: str, shape: Sizes) -> tuple[str, Sizes]:
        """Another vector that depends on this one, and its shape."""
        writer, type_, kind = self.writer, self.type_of(shape), self.sketch.below(5)
        is_float, flat = self.element in _FLOATS, (math.prod(shape),)
        if kind == 1:
            op = "arith.addf" if is_float else "arith.addi"
            other = self.splat(accesses.any_value(writer), shape)
            return writer.define("lanes", f"{op} {vector}, {other} : {type_}"), shape
        if kind == 2 and is_float:
            # The product is exact, so it does not matter whether the target fuses it.
            two = writer.define("lanes", f"arith.constant dense<2.0> : {type_}")
            addend = self.splat(accesses.any_value(writer), shape)
            op = f"vector.fma {vector}, {two}, {addend} : {type_}"
            return writer.define("lanes", op), shape
        if kind >= 3 and shape != flat:
            op = f"vector.shape_cast {vector} : {type_} to {self.type_of(flat)}"
            vector, shape = writer.define("lanes", op), flat
        if kind == 4:
            word = self.sketch.pick(("add", "mul") if is_float else _INTEGER_REDUCTIONS)
            op = f"vector.reduction <{word}>, {vector} : {self.type_of(flat)} into {self.element}"
            accesses.observe(writer, writer.define("x", op), self.element)
        return vector, shape


def vector_statement(writer: Writer) -> None:
    """Writes a statement that moves vectors."""
    VectorWriter(writer).statement()
