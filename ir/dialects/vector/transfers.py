"""Moves a vector along any dimensions of a memref, with a mask and with padding past the ends."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar

from ...accesses import Effect, MemoryAccess
from ...affine import AffineMap, Binary, Expression, Input
from ...attributes import AffineMapAttr, ArrayAttr, IntegerAttr, show_entries
from ...core import Value
from ...fields import RANKED, VECTOR, Operand, Operands, Property, Result, Results, element_of
from ...layout import Layout
from ...semantics import Machine, MemRef, RuntimeValue, known_memref
from ...text.parser import Parser, Pending, Unsupported
from ...text.printer import Printer
from ...types import I1, INDEX, MemRefType, TensorType, VectorType
from ..arith import constant_of
from ..lanes import Axis, LaneAccess
from .contiguous import fills_whole_bytes, has_unit_stride
from .running import flags_of, lanes_of, positions_in, vector_type


def map_along(rank: int, dimensions: Sequence[int | None]) -> AffineMap:
    """The permutation map whose axes run along these dimensions. None is a broadcast."""
    return AffineMap(rank, 0, tuple(0 if dim is None else Input(dim) for dim in dimensions))


def _innermost(rank: int, count: int) -> AffineMap:
    return map_along(rank, range(max(rank - count, 0), rank))


def _mask_axes(permutation: AffineMap) -> list[int]:
    """The axis of each dimension of the mask, which has them in the memref's order."""
    results = enumerate(permutation.results)
    pairs = [(result.position, axis) for axis, result in results if isinstance(result, Input)]
    return [axis for _, axis in sorted(pairs)]


def mask_type(vector: VectorType, permutation: AffineMap) -> VectorType:
    """The type of the mask of a transfer of this vector."""
    axes = _mask_axes(permutation)
    scalable = frozenset(k for k, axis in enumerate(axes) if axis in vector.scalable)
    return VectorType(tuple(vector.shape[axis] for axis in axes) or (1,), I1, scalable)


def _is_constant_or_counter(index: Value) -> bool:
    loop = index.block.parent if index.op is None and index.block else None
    return constant_of(index) is not None or index is getattr(loop, "variable", None)


class Transfer(LaneAccess):
    """Each axis of the vector runs along the dimension that `permutation` names.

    An axis that is not `in_bounds` skips the lanes past the end of its dimension.
    """

    is_store: ClassVar[bool] = False
    permutation = Property(AffineMapAttr, "permutation_map")
    in_bounds = Property(ArrayAttr)
    masks: Operands

    @property
    def data(self) -> Value:
        """The vector that is read or written."""
        return self.operands[0] if self.is_store else self.results[0]

    @property
    def is_masked(self) -> bool:
        return bool(self.masks) or self.is_in_mask_op

    @property
    def is_modelled(self) -> bool:
        """False on a tensor, and unless each lane is one element of a strided memref."""
        type_, vector = self.memref.type, self.data.type
        if not (isinstance(type_, MemRefType) and isinstance(vector, VectorType)):
            return not isinstance(type_, TensorType)
        is_plain = type_.element == vector.element and fills_whole_bytes(type_.element)
        return is_plain and bool(type_.layout)

    @property
    def axes(self) -> tuple[Axis, ...]:
        type_ = vector_type(self.data)
        parts = zip(type_.shape, self.permutation.results, self.in_bounds)
        return tuple(
            Axis(length, along.position, k in type_.scalable, is_checked=not promise.value)
            if isinstance(along, Input)
            else Axis(length, None, k in type_.scalable)
            for k, (length, along, promise) in enumerate(parts)
        )

    def accesses(self) -> Sequence[MemoryAccess]:
        effect = Effect.WRITE if self.is_store else Effect.READ
        axes = [axis for axis in self.axes if axis.dimension is not None]
        if not axes:
            return super().accesses()  # it is not lowered on every layout
        may_stick_out = self.is_masked or any(axis.is_checked or axis.is_scalable for axis in axes)
        # A box at an unknown place could not be told from the rest of the memref.
        if may_stick_out or not all(map(_is_constant_or_counter, self.indices)):
            return [MemoryAccess.of_each_element(self.memref, effect)]
        rank = len(self.indices)
        results: list[Expression] = [Input(len(axes) + dim) for dim in range(rank)]
        for k, axis in enumerate(axes):
            assert axis.dimension is not None
            results[axis.dimension] = Binary("+", results[axis.dimension], Input(k))
        index_map = AffineMap(len(axes) + rank, 0, tuple(results))
        space = tuple(axis.length for axis in axes)
        return [MemoryAccess(self.memref, effect, index_map, self.indices, space, is_certain=True)]

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        start = parser.position
        parser.syntax(cls, cls.syntax, pending)
        if not cls.is_store:
            pending.operands["paddings"] = [parser.use()]
        pending.operands["masks"] = [parser.use()] if parser.accept(",") else []
        data = "value" if cls.is_store else "result"
        first, second = (data, "memref") if cls.is_store else ("memref", data)
        parser.syntax(cls, f"$attrs : type(${first}), type(${second})", pending)
        (type_,), (vector,) = pending.types["memref"], pending.types[data]
        if not isinstance(type_, MemRefType | TensorType) or not isinstance(vector, VectorType):
            parser.fail(f"{cls.name} needs a ranked memref and a vector", start)
        if isinstance(type_, TensorType) or type_.element != vector.element:
            raise Unsupported
        attributes, count = pending.attributes, len(vector.shape)
        attributes.setdefault("in_bounds", ArrayAttr(tuple([IntegerAttr(0, I1)] * count)))
        attributes.setdefault("permutation_map", AffineMapAttr(_innermost(type_.rank, count)))
        permutation = attributes["permutation_map"].value
        if not isinstance(permutation, AffineMap) or len(permutation.results) != count:
            parser.fail(f"{cls.name} needs a 'permutation_map' with {count} results", start)
        if pending.operands["masks"]:
            pending.types["masks"] = [mask_type(vector, permutation)]

    def print(self, printer: Printer) -> str:
        entries = dict(self.attributes)
        if not any(promise.value for promise in self.in_bounds):
            del entries["in_bounds"]
        if self.permutation == _innermost(len(self.indices), len(self.in_bounds)):
            del entries["permutation_map"]
        attributes = f" {show_entries(entries.items())}" if entries else ""
        head = printer.syntax(self, self.syntax).removesuffix(",")
        after = "".join(f", {printer.value(value)}" for value in self.other_operands[1])
        typed = [self.data, self.memref] if self.is_store else [self.memref, self.data]
        return f"{head}{after}{attributes} : {printer.types(typed)}"

    def why_not_on(self, type_: MemRefType) -> str | None:
        return None if type_.layout else f"the layout of {type_} is not strided"

    def is_lowered_on(self, type_: MemRefType) -> bool:
        """One that runs along no dimension becomes a load only if the last stride is 1."""
        return has_unit_stride(type_) or any(axis.dimension is not None for axis in self.axes)

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        type_, permutation = vector_type(self.data), self.permutation
        count, results = len(type_.shape), permutation.results
        if len(self.in_bounds) != count or not all(
            isinstance(promise, IntegerAttr) for promise in self.in_bounds
        ):
            yield f"'in_bounds' needs {count} booleans"
        if (permutation.dims, permutation.symbols, len(results)) != (len(self.indices), 0, count):
            yield f"'permutation_map' needs {len(self.indices)} dimensions and {count} results"
        named = [result for result in results if result != 0 or self.is_store]
        if len(set(named)) != len(named) or not all(isinstance(each, Input) for each in named):
            yield "'permutation_map' must give distinct dimensions, or 0 for a read to broadcast"
        wanted = mask_type(type_, permutation)
        if [mask.type for mask in self.masks] not in ([], [wanted]):
            yield f"the mask must be {wanted}"

    def lane_indices(
        self, machine: Machine, memref: MemRef, operands: Sequence[RuntimeValue]
    ) -> Iterator[list[int] | None]:
        """The indices of each lane in a run; None for one that is skipped."""
        if self.is_in_mask_op:
            raise NotImplementedError("vector.mask has no known meaning")
        start, axes = [machine.index(index) for index in self.indices], self.axes
        flags = flags_of(machine, operands[-1], vector_type(self.masks[0])) if self.masks else []
        mask_axes = _mask_axes(self.permutation)
        in_mask = Layout.row_major([axes[axis].length for axis in mask_axes])
        for position in positions_in(vector_type(self.data)):
            indices = list(start)
            is_reached = not flags or flags[in_mask.address([position[k] for k in mask_axes])]
            for axis, step in zip(axes, position):
                if (dim := axis.dimension) is not None:
                    indices[dim] += step
                    if axis.is_checked and indices[dim] >= memref.layout.sizes[dim]:
                        is_reached = False
            yield indices if is_reached else None


class TransferRead(Transfer):
    """Reads a vector. A lane that is skipped gets the padding."""

    name = "vector.transfer_read"
    syntax = " $memref[$indices],"
    memref = Operand(RANKED, Effect.READ)
    indices = Operands(INDEX)
    paddings = Operands(element_of("memref"))
    masks = Operands()
    result = Result(VECTOR)

    def verify(self) -> Iterator[str]:
        if len(self.paddings) != 1:
            yield "needs one padding value"
        yield from super().verify()

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        memref, padding = known_memref(machine, operands[0]), operands[1 + len(self.indices)]
        lanes = self.lane_indices(machine, memref, operands)
        return [tuple(padding if at is None else machine.load(memref, at) for at in lanes)]


class TransferWrite(Transfer):
    """Writes the lanes of a vector that are not skipped."""

    name = "vector.transfer_write"
    syntax = " $value, $memref[$indices]"
    is_store = True
    value = Operand(VECTOR)
    memref = Operand(RANKED, Effect.WRITE)
    indices = Operands(INDEX)
    masks = Operands()
    outputs = Results()  # only the form on tensors has one

    def verify(self) -> Iterator[str]:
        if self.results:
            yield "has no result on a memref"
        yield from super().verify()

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        memref = known_memref(machine, operands[1])
        lanes = lanes_of(machine, operands[0], vector_type(self.value))
        for at, lane in zip(self.lane_indices(machine, memref, operands), lanes):
            if at is not None:
                machine.store(memref, at, lane)
        return ()
