"""Views that choose, reorder or restate the offset, the sizes and the strides."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from ...affine import FloorDivide, Number
from ...attributes import AffineMapAttr, IntegerAttr
from ...core import Effect, Operation, Value
from ...fields import MEMREF, RANKED, Indices, Operand, Property, Result, Results
from ...layout import DYNAMIC, Layout
from ...semantics import Machine, RuntimeValue, Undefined, known_memref
from ...text.parser import Parser, Pending
from ...text.printer import Printer
from ...types import I32, INDEX, MemRefType
from ..memref import differ
from .view import Index, View, as_in_type, as_indices, compatible, mismatches, ranked


class ReinterpretCast(View):
    """Views the source's allocation afresh, without the source's own offset, sizes and strides."""

    name = "memref.reinterpret_cast"
    syntax = (
        " $source to offset: [$offsets], sizes: [$sizes], strides: [$strides]$attrs"
        " : type($source) to type($result)"
    )
    is_relative = False
    source = Operand(MEMREF, Effect.NONE)
    offsets = Indices("static_offsets")
    sizes = Indices("static_sizes")
    strides = Indices("static_strides")
    result = Result(RANKED)

    def describe(self, source: Layout, index: Index) -> Layout:
        return Layout(
            index(self.offsets[0]), tuple(map(index, self.sizes)), tuple(map(index, self.strides))
        )

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        result = ranked(self.result)
        if len(self.offsets) != 1 or not len(self.sizes) == len(self.strides) == result.rank:
            yield f"needs one offset, {result.rank} sizes and {result.rank} strides"
        if not result.layout:
            yield f"{result} is not strided"
            return
        given = self.describe(result.layout, as_in_type)
        if any(isinstance(number, int) and number < 0 for number in (given.offset, *given.sizes)):
            yield "the offset and the sizes must not be negative"
        stated = result.layout
        if result.is_identity and 0 in result.shape:
            # MLIR takes the strides outside an empty dimension as unknown.
            stated = stated._replace(strides=tuple(stride or DYNAMIC for stride in stated.strides))
        yield from mismatches(given, stated, lambda have, want: want is DYNAMIC or have == want)


class Subview(View):
    """A box of the source's elements, taken in steps. It may drop dimensions of size one."""

    name = "memref.subview"
    cached = ("kept",)
    syntax = " $source[$offsets] [$sizes] [$steps]$attrs : type($source) to type($result)"
    source = Operand(RANKED, Effect.NONE)
    offsets = Indices("static_offsets")
    sizes = Indices("static_sizes")
    steps = Indices("static_strides")
    result = Result(RANKED)

    def margins(self, source: Layout, index: Index) -> Iterator[Number]:
        for limit, *entries in zip(source.sizes, self.offsets, self.sizes, self.steps):
            first, size, step = map(index, entries)
            for end in (first, first + (size - 1) * step):
                yield from (end, limit - 1 - end)

    def _unreduced(self, source: Layout, index: Index) -> Layout:
        strides = tuple(stride * index(step) for stride, step in zip(source.strides, self.steps))
        return Layout(
            source.address([index(o) for o in self.offsets]), tuple(map(index, self.sizes)), strides
        )

    @cached_property
    def kept(self) -> list[int] | None:
        """The source dimension of each result dimension; None if the result type fits none."""
        result = ranked(self.result)
        sizes = list(map(as_in_type, self.sizes))
        source = ranked(self.source).layout

        def match(agrees: Callable[[int, int], bool], step: int = 1) -> list[int] | None:
            """Keeps each dimension that can be the result's next. Only units may be dropped."""
            kept: list[int] = []
            for dim, size in list(enumerate(sizes))[::step]:
                position = len(kept) if step > 0 else result.rank - 1 - len(kept)
                if (
                    len(kept) < result.rank
                    and size == result.shape[position]
                    and agrees(dim, position)
                ):
                    kept.append(dim)
                elif size != 1:
                    return None
            return kept[::step] if len(kept) == result.rank else None

        if source and result.layout:  # strides tell unit dimensions apart
            given, stated = self._unreduced(source, as_in_type).strides, result.layout.strides
            # Of two whose strides are both `?`, MLIR 22 drops the first.
            is_open = sum(n == 1 and s is DYNAMIC for n, s in zip(sizes, given)) > 1
            exact = match(lambda dim, at: given[dim] == stated[at], -1 if is_open else 1)
            if exact is not None:
                return exact
        return match(lambda dim, position: True)

    @property
    def confuses_mlir(self) -> bool:
        """Whether MLIR 22 may infer another type, or drop other dimensions of size one.

        Given a choice, it drops each one whose stride the source has more often than the result.
        MLIR versions differ on whether a product of zero and `?` is static.
        """
        source, result = ranked(self.source).layout, ranked(self.result).layout
        assert source and result
        factors = zip(source.strides, map(as_in_type, self.steps))
        if any(0 in pair and DYNAMIC in pair for pair in factors):
            return True
        units = [dim for dim, size in enumerate(self.sizes) if size == 1]
        if len(source.sizes) - len(result.sizes) in (0, len(units)):
            return False
        stepped = self._unreduced(source, as_in_type).strides
        for strides in (source.strides, stepped):
            kept = list(range(len(strides)))
            for unit in units:
                stride = strides[unit]
                if [strides[dim] for dim in kept].count(stride) > result.strides.count(stride):
                    kept.remove(unit)
            sizes = tuple(as_in_type(self.sizes[dim]) for dim in kept)
            if (sizes, tuple(stepped[dim] for dim in kept)) != (result.sizes, result.strides):
                return True
        return False

    def describe(self, source: Layout, index: Index) -> Layout:
        full, kept = self._unreduced(source, index), self.kept or []
        return Layout(
            full.offset,
            tuple(full.sizes[dim] for dim in kept),
            tuple(full.strides[dim] for dim in kept),
        )

    def source_indices(
        self, indices: Sequence[Number], source: Layout, index: Index, divide: FloorDivide
    ) -> Sequence[Number]:
        at = dict(zip(self.kept or [], indices))
        return [
            index(o) + at.get(dim, 0) * index(step)
            for dim, (o, step) in enumerate(zip(self.offsets, self.steps))
        ]

    def check(self, source: Layout, result: Layout, index: Index) -> None:
        for dim, entries in enumerate(zip(self.offsets, self.sizes, self.steps)):
            first, size, step = map(index, entries)
            ends = (first, first + (size - 1) * step)
            if 0 not in result.sizes and not all(0 <= end < source.sizes[dim] for end in ends):
                raise Undefined(
                    f"the subview takes {ends[0]} to {ends[1]} of dimension {dim},"
                    f" of size {source.sizes[dim]}"
                )

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        source, result = ranked(self.source), ranked(self.result)
        if not len(self.offsets) == len(self.sizes) == len(self.steps) == source.rank:
            yield f"needs {source.rank} offsets, sizes and strides"
        if not source.layout or not result.layout:
            yield "needs strided layouts"
            return
        for dim, (first, size, step, limit) in enumerate(
            zip(self.offsets, self.sizes, self.steps, source.shape)
        ):
            if any(isinstance(number, int) and number < 0 for number in (first, size)):
                yield "the offsets and the sizes must not be negative"
            start = as_in_type(first)
            ends = (start, start + (as_in_type(size) - 1) * as_in_type(step))
            known_ends = [end for end in ends if end is not DYNAMIC]
            has_elements = limit != 0 or (isinstance(size, int) and size > 0)
            if limit is not DYNAMIC and has_elements and any(end >= limit for end in known_ends):
                yield f"runs out of bounds in dimension {dim}, of size {limit}"
        if self.kept is None:
            yield f"{result} does not have the sizes that the op gives"
        # MLIR versions differ on whether a product with zero is static.
        numbers = (*source.shape, *result.shape, *source.layout.strides, *self.steps)
        is_exact = 0 not in numbers
        given = self.describe(source.layout, as_in_type)
        yield from mismatches(given, result.layout, operator.eq if is_exact else compatible)


class Transpose(View):
    """Puts the dimensions in another order."""

    name = "memref.transpose"
    permutation = Property(AffineMapAttr)
    source = Operand(RANKED, Effect.NONE)
    result = Result(RANKED)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, "$source", pending)
        pending.attributes["permutation"] = AffineMapAttr(parser.affine_map())
        parser.syntax(cls, "$attrs : type($source) to type($result)", pending)

    def print(self, printer: Printer) -> str:
        tail = printer.syntax(self, "$attrs : type($source) to type($result)")
        return f" {printer.value(self.source)} {self.permutation}{tail}"

    @property
    def source_dimensions(self) -> list[int]:
        """The source dimension of each result dimension."""
        order = self.permutation.permutation
        assert order is not None
        return order

    def describe(self, source: Layout, index: Index) -> Layout:
        order = self.source_dimensions
        return Layout(
            source.offset,
            tuple(source.sizes[d] for d in order),
            tuple(source.strides[d] for d in order),
        )

    def source_indices(
        self, indices: Sequence[Number], source: Layout, index: Index, divide: FloorDivide
    ) -> Sequence[Number]:
        return [indices[self.source_dimensions.index(dim)] for dim in range(len(indices))]

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        source, result = ranked(self.source), ranked(self.result)
        if (
            self.permutation.permutation is None
            or not self.permutation.dims == source.rank == result.rank
        ):
            yield f"needs a permutation of {source.rank} dimensions"
        if source.layout and result.layout:
            given = self.describe(source.layout, as_in_type)
            is_exact = 0 not in source.shape
            yield from mismatches(given, result.layout, operator.eq if is_exact else compatible)


class Cast(View):
    """The same descriptor, under a type that says more or less about it."""

    name = "memref.cast"
    syntax = " $source$attrs : type($source) to type($result)"
    source = Operand(MEMREF, Effect.NONE)
    result = Result(MEMREF)

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        source, result = self.source.type, self.result.type
        if isinstance(source, MemRefType) and isinstance(result, MemRefType):
            if differ(source.shape, result.shape):
                yield f"the shapes of {source} and {result} differ"
            is_tiled = any(
                not t.layout and not isinstance(t.placement, str) for t in (source, result)
            )
            if is_tiled and source.placement != result.placement:
                yield "a layout that is not strided cannot change"
            have, want = source.layout, result.layout
            if have and want and 0 not in (*have.sizes, *want.sizes):
                parts = zip(have.sizes, want.sizes, have.strides)
                strides = tuple(DYNAMIC if 1 in (a, b) else stride for a, b, stride in parts)
                yield from mismatches(have._replace(strides=strides), want, compatible)


class AssumeAlignment(Operation):
    """A promise about an address. The buffer counts as captured, so that no pass moves its data."""

    name = "memref.assume_alignment"
    alignment = Property(IntegerAttr)
    memref = Operand(RANKED, Effect.CAPTURE)
    outputs = Results()

    @property
    def may_stop(self) -> bool:
        return False

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, "$memref,", pending)
        pending.attributes["alignment"] = IntegerAttr(parser.integer(), I32)
        parser.syntax(cls, "$attrs : type($memref)", pending)
        pending.types["outputs"] = pending.types["memref"]

    def print(self, printer: Printer) -> str:
        tail = printer.syntax(self, "$attrs : type($memref)")
        return f" {printer.value(self.memref)}, {self.alignment}{tail}"

    def verify(self) -> Iterator[str]:
        if len(self.results) > 1:
            yield f"expected at most 1 result, but there are {len(self.results)}"
        if self.alignment <= 0 or self.alignment.bit_count() != 1:
            yield "the alignment must be a power of two"

    def flows(self) -> Iterator[tuple[Value, Value]]:
        return ((self.memref, result) for result in self.results)

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return operands


class ExtractMetadata(View):
    """Takes a memref apart: a view of its base pointer, then its offset, sizes and strides."""

    name = "memref.extract_strided_metadata"
    syntax = " $source : type($source) -> type($result), type($numbers)$attrs"
    is_relative = False
    result_hint = "metadata"
    source = Operand(RANKED, Effect.NONE)
    result = Result(RANKED)
    numbers = Results(INDEX)

    @property
    def can_fail(self) -> bool:
        return False

    def describe(self, source: Layout, index: Index) -> Layout:
        return Layout(0, (), ())

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        source = ranked(self.source)
        if (
            not source.layout
            or ranked(self.result).rank
            or len(self.numbers) != 1 + 2 * source.rank
        ):
            yield (
                "needs a strided source,"
                " and gives a rank-0 base, an offset, and each size and stride"
            )

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        (base,) = super().evaluate(machine, *operands)
        return [base, *as_indices(known_memref(machine, operands[0]).layout.numbers, machine)]
