"""The memref ops that make a new descriptor over their source's base pointer.

Each has one `describe`, which the verifier applies to types, the interpreter to ints and the prover to polynomials.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from ..affine import FloorDivide, Number
from ..attributes import AffineMapAttr, ArrayAttr, IntegerAttr
from ..core import Effect, Operation, Value
from ..fields import MEMREF, RANKED, Indices, Operand, Property, Result, Results
from ..layout import DYNAMIC, Layout
from ..semantics import Machine, MemRef, Undefined, wrap
from ..text.parser import Parser, Pending
from ..text.printer import Printer
from ..types import I32, INDEX, BufferType, MemRefType, Strided, agree
from .memref import differ

Index = Callable[[int | Value], Number]


def _in_type(entry: int | Value) -> Number:
    return entry if isinstance(entry, int) else DYNAMIC


def ranked(value: Value) -> MemRefType:
    assert isinstance(value.type, MemRefType)
    return value.type


class View(Operation):
    is_pure = True
    result_hint = "view"
    is_relative: ClassVar[bool] = True  # every element of the result is an element of the source
    source: Operand
    result: Result

    def describe(self, source: Layout, index: Index) -> Layout:
        """The result's descriptor, given the source's."""
        return source

    def source_indices(
        self, indices: Sequence[Number], source: Layout, index: Index, divide: FloorDivide
    ) -> Sequence[Number]:
        """For a relative view, the element of the source that an element of the result is."""
        return indices

    def margins(self, source: Layout, index: Index) -> Iterator[Number]:
        """The rules of `check` for a view that has elements, as numbers that are at least zero."""
        return iter(())

    def check(self, source: Layout, result: Layout, index: Index) -> None:
        """Raises Undefined if these run-time descriptors break the op's rules."""

    @property
    def can_fail(self) -> bool:
        type_ = self.result.type
        return (
            len(self.operands) > 1
            or not isinstance(type_, MemRefType)
            or not (
                isinstance(self.source.type, MemRefType)
                and self.source.type.layout
                and self.source.type.layout.is_static
            )
        )

    def verify(self) -> Iterator[str]:
        source, result = self.source.type, self.result.type
        assert isinstance(source, BufferType) and isinstance(result, BufferType)
        if not agree(source.element, result.element):
            yield f"the element types {source.element} and {result.element} differ"
        if source.space != result.space and "#" not in source.space + result.space:
            yield f"the memory spaces of {source} and {result} differ"

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        source: MemRef = machine.known(operands[0])
        if source.index_map and self.is_relative and type(self).describe is not View.describe:
            raise NotImplementedError(
                f"{self.name} of a layout that is not strided has no known meaning"
            )
        layout = self.describe(source.layout, machine.index)
        layout = layout._replace(sizes=tuple(_as_indices(layout.sizes, machine)))
        if any(size < 0 for size in layout.sizes):
            raise Undefined(f"the sizes {list(layout.sizes)} include a negative one")
        self.check(source.layout, layout, machine.index)
        if isinstance(type_ := self.result.type, MemRefType):
            layout = _conformed(layout, type_)
        index_map = source.index_map if self.is_relative else None
        return [replace(source, layout=layout, index_map=index_map)]


def _as_indices(numbers: Sequence[int], machine: Machine) -> list[int]:
    return [wrap(number, machine.data_layout.index_bits) for number in numbers]


def _conformed(layout: Layout, type_: MemRefType) -> Layout:
    """Holds a descriptor to its type. The stride of a unit dimension is never used, so the type decides it."""
    if differ(layout.sizes, type_.shape):
        raise Undefined(f"a memref of sizes {list(layout.sizes)} is given the type {type_}")
    if not (stated := type_.layout):
        return layout
    parts = zip(layout.sizes, layout.strides, stated.strides)
    strides = tuple(
        want if (size == 1 or 0 in layout.sizes) and want is not DYNAMIC else have
        for size, have, want in parts
    )
    if (
        differ((layout.offset, *strides), (stated.offset, *stated.strides))
        and 0 not in layout.sizes
    ):
        raise Undefined(
            f"a memref of offset {layout.offset} and strides {list(strides)} is given the type {type_}"
        )
    return Layout(layout.offset, layout.sizes, strides)


def _mismatches(
    given: Layout, stated: Layout, matches: Callable[[Number, Number], bool]
) -> Iterator[str]:
    labels = ["offset", *["size"] * len(given.sizes), *["stride"] * len(given.sizes)]
    for label, have, want in zip(labels, given.numbers, stated.numbers):
        if not matches(have, want):
            yield f"the result type has {label} {want}, but the op gives {have}"


def _compatible(first: Number, second: Number) -> bool:
    return not differ([first], [second])


class ReinterpretCast(View):
    """Views the source's allocation afresh: the source's own offset, sizes and strides are dropped."""

    name = "memref.reinterpret_cast"
    syntax = " $source to offset: [$offsets], sizes: [$sizes], strides: [$strides]$attrs : type($source) to type($result)"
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
        given = self.describe(result.layout, _in_type)
        if any(isinstance(number, int) and number < 0 for number in (given.offset, *given.sizes)):
            yield "the offset and the sizes must not be negative"
        stated = result.layout
        if (
            result.is_identity and 0 in result.shape
        ):  # MLIR takes the strides outside an empty dimension as unknown
            stated = stated._replace(strides=tuple(stride or DYNAMIC for stride in stated.strides))
        yield from _mismatches(given, stated, lambda have, want: want is DYNAMIC or have == want)


class Subview(View):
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
        """The source dimension of each result dimension; None if the result type is no reduction of the source."""
        result = ranked(self.result)
        sizes = list(map(_in_type, self.sizes))
        source = ranked(self.source).layout
        exact = (
            source
            and result.layout
            and (self._unreduced(source, _in_type).strides, result.layout.strides)
        )
        for strides in (exact, None):
            kept: list[int] = []
            for dim, size in enumerate(sizes):
                k = len(kept)
                if (
                    k < result.rank
                    and size == result.shape[k]
                    and not (strides and strides[0][dim] != strides[1][k])
                ):
                    kept.append(dim)
                elif size != 1:
                    break
            else:
                if len(kept) == result.rank:
                    return kept
        return None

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
                    f"the subview takes {ends[0]} to {ends[1]} of dimension {dim}, of size {source.sizes[dim]}"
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
            ends = (_in_type(first), _in_type(first) + (_in_type(size) - 1) * _in_type(step))
            if limit is not DYNAMIC and any(
                end is not DYNAMIC and end >= limit > 0 for end in ends
            ):
                yield f"runs out of bounds in dimension {dim}, of size {limit}"
        if self.kept is None:
            yield f"{result} does not have the sizes that the op gives"
        # MLIR versions differ on whether a product with zero is static.
        numbers = (*source.shape, *result.shape, *source.layout.strides, *self.steps)
        is_exact = 0 not in numbers
        given = self.describe(source.layout, _in_type)
        yield from _mismatches(given, result.layout, operator.eq if is_exact else _compatible)


def _has_identity_map(type_: MemRefType) -> bool:
    """To MLIR, `strided<[1]>` is the map `(d0) -> (d0)`."""
    return type_.is_identity or (type_.rank == 1 and type_.layout == Layout.row_major(type_.shape))


class Reshape(View):
    reassociation = Property(ArrayAttr)
    cached = ("groups",)

    @cached_property
    def groups(self) -> list[list[int]]:
        return [[dim.value for dim in group.value] for group in self.reassociation]

    def _verify_groups(self, fine: MemRefType, coarse: MemRefType) -> Iterator[str]:
        if not all(isinstance(group, ArrayAttr) and group.value for group in self.reassociation):
            yield "the reassociation must be a list of lists of dimensions"
        dims = [dim for group in self.groups for dim in group]
        if len(self.groups) != coarse.rank or (coarse.rank and dims != list(range(fine.rank))):
            yield f"the reassociation must group the {fine.rank} dimensions in order, into {coarse.rank} groups"
        products = [math.prod(fine.shape[dim] for dim in group) for group in self.groups]
        if differ(products, coarse.shape) or (
            not coarse.rank and differ(fine.shape, [1] * fine.rank)
        ):
            yield f"the sizes of {fine} do not multiply to those of {coarse}"
        for size, group in zip(coarse.shape, self.groups):
            is_dynamic = any(fine.shape[dim] is DYNAMIC for dim in group)
            if is_dynamic != (size is DYNAMIC):
                yield f"the dimensions {group} and their product must be dynamic together"

    def _inferred_strides(self, source: Layout) -> tuple[Number, ...]:
        """The strides that MLIR gives the result type."""
        raise NotImplementedError

    def _verify_layout(self) -> Iterator[str]:
        """MLIR asks for the very layout that it infers, not for one that means the same."""
        source, result = ranked(self.source), ranked(self.result)
        if _has_identity_map(source):
            if isinstance(result.placement, Strided) or not _has_identity_map(result):
                yield f"the result type must have no layout, since {source} is row-major"
        elif source.layout:
            wanted = Strided(self._inferred_strides(source.layout), source.layout.offset)
            if result.placement != wanted:
                yield f"the result type must have the layout {wanted}"


class CollapseShape(Reshape):
    name = "memref.collapse_shape"
    syntax = " $source $reassociation$attrs : type($source) into type($result)"
    source = Operand(RANKED, Effect.NONE)
    result = Result(RANKED)

    def margins(self, source: Layout, index: Index) -> Iterator[Number]:
        for group in self.groups:
            run = source.strides[self._innermost(group)]
            for dim in reversed(group):
                if source.sizes[dim] != 1:  # it binds only a dimension of several elements
                    excess = (source.strides[dim] - run) * (source.sizes[dim] - 1)
                    yield from (excess, -excess)
                run = run * source.sizes[dim]

    def _innermost(self, group: list[int]) -> int:
        return next(
            (dim for dim in reversed(group) if ranked(self.source).shape[dim] != 1), group[0]
        )

    def describe(self, source: Layout, index: Index) -> Layout:
        sizes = tuple(math.prod(source.sizes[dim] for dim in group) for group in self.groups)
        return Layout(
            source.offset,
            sizes,
            tuple(source.strides[self._innermost(group)] for group in self.groups),
        )

    def source_indices(
        self, indices: Sequence[Number], source: Layout, index: Index, divide: FloorDivide
    ) -> Sequence[Number]:
        found: list[Number] = [0] * len(source.sizes)
        for rest, group in zip(indices, self.groups):
            outermost, *inner = [dim for dim in group if source.sizes[dim] != 1] or group
            for dim in reversed(inner):
                quotient = divide(rest, source.sizes[dim])
                found[dim], rest = rest - quotient * source.sizes[dim], quotient
            found[outermost] = rest
        return found

    def _inferred_strides(self, source: Layout) -> tuple[Number, ...]:
        def stride(group: list[int]) -> Number:
            dim = self._innermost(group)
            may_be_unit = source.sizes[dim] is DYNAMIC and dim != group[0]
            return DYNAMIC if may_be_unit else source.strides[dim]

        return tuple(map(stride, self.groups))

    def _gap(self, source: Layout) -> list[int] | None:
        for group in self.groups:
            run = source.strides[self._innermost(group)]
            for dim in reversed(group):
                if source.sizes[dim] != 1 and not _compatible(source.strides[dim], run):
                    return group
                run = run * source.sizes[dim]
        return None

    def check(self, source: Layout, result: Layout, index: Index) -> None:
        if 0 not in source.sizes and (group := self._gap(source)):
            raise Undefined(f"the dimensions {group} are not contiguous")

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        yield from self._verify_groups(ranked(self.source), ranked(self.result))
        if (
            (source := ranked(self.source).layout)
            and 0 not in source.sizes
            and (group := self._gap(source))
        ):
            yield f"the dimensions {group} are not contiguous"
        yield from self._verify_layout()


class ExpandShape(Reshape):
    name = "memref.expand_shape"
    syntax = (
        " $source $reassociation output_shape [$sizes]$attrs : type($source) into type($result)"
    )
    source = Operand(RANKED, Effect.NONE)
    sizes = Indices("static_output_shape")
    result = Result(RANKED)

    def margins(self, source: Layout, index: Index) -> Iterator[Number]:
        sizes = [index(size) for size in self.sizes]
        products = [math.prod(sizes[dim] for dim in group) for group in self.groups]
        for product, size in zip(products, source.sizes) if products else [(math.prod(sizes), 1)]:
            yield from (product - size, size - product)

    def _inferred_strides(self, source: Layout) -> tuple[Number, ...]:
        shape = ranked(self.result).shape
        runs = (Layout.row_major([shape[dim] for dim in group]).strides for group in self.groups)
        strides = [stride * step for stride, run in zip(source.strides, runs) for step in run]
        return tuple(strides or [1] * len(shape))

    def _runs(self, index: Index) -> list[tuple[Number, ...]]:
        sizes = self.sizes
        return [
            Layout.row_major([index(sizes[dim]) for dim in group]).strides for group in self.groups
        ]

    def describe(self, source: Layout, index: Index) -> Layout:
        strides = [
            stride * step for stride, run in zip(source.strides, self._runs(index)) for step in run
        ]
        return Layout(
            source.offset, tuple(map(index, self.sizes)), tuple(strides or [1] * len(self.sizes))
        )

    def source_indices(
        self, indices: Sequence[Number], source: Layout, index: Index, divide: FloorDivide
    ) -> Sequence[Number]:
        return [
            sum(indices[dim] * step for dim, step in zip(*pair))
            for pair in zip(self.groups, self._runs(index))
        ]

    def check(self, source: Layout, result: Layout, index: Index) -> None:
        if tuple(
            math.prod(result.sizes[dim] for dim in group) for group in self.groups
        ) != source.sizes or (not self.groups and math.prod(result.sizes) != 1):
            raise Undefined(
                f"the sizes {list(result.sizes)} do not multiply to {list(source.sizes)}"
            )

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        given, stated = list(map(_in_type, self.sizes)), ranked(self.result).shape
        if len(given) != len(stated) or any(
            want not in (have, DYNAMIC) for have, want in zip(given, stated)
        ):
            yield "'output_shape' differs from the result type"
        yield from self._verify_groups(ranked(self.result), ranked(self.source))
        yield from self._verify_layout()


class Transpose(View):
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
    def order(self) -> list[int]:
        """The source dimension of each result dimension."""
        order = self.permutation.permutation
        assert order is not None
        return order

    def describe(self, source: Layout, index: Index) -> Layout:
        order = self.order
        return Layout(
            source.offset,
            tuple(source.sizes[d] for d in order),
            tuple(source.strides[d] for d in order),
        )

    def source_indices(
        self, indices: Sequence[Number], source: Layout, index: Index, divide: FloorDivide
    ) -> Sequence[Number]:
        return [indices[self.order.index(dim)] for dim in range(len(indices))]

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        source, result = ranked(self.source), ranked(self.result)
        if (
            self.permutation.permutation is None
            or not self.permutation.dims == source.rank == result.rank
        ):
            yield f"needs a permutation of {source.rank} dimensions"
        if source.layout and result.layout:
            yield from _mismatches(
                self.describe(source.layout, _in_type), result.layout, _compatible
            )


class Cast(View):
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
            if (
                (have := source.layout)
                and (want := result.layout)
                and 0 not in (*have.sizes, *want.sizes)
            ):
                parts = zip(have.sizes, want.sizes, have.strides)
                strides = tuple(DYNAMIC if 1 in (a, b) else stride for a, b, stride in parts)
                yield from _mismatches(have._replace(strides=strides), want, _compatible)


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
        return f" {printer.value(self.memref)}, {self.alignment}{printer.syntax(self, '$attrs : type($memref)')}"

    def verify(self) -> Iterator[str]:
        if len(self.results) > 1:
            yield f"expected at most 1 result, but there are {len(self.results)}"
        if self.alignment <= 0 or self.alignment.bit_count() != 1:
            yield "the alignment must be a power of two"

    def flows(self) -> Iterator[tuple[Value, Value]]:
        return ((self.memref, result) for result in self.results)

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        return operands


class ExtractMetadata(View):
    """Its first result views the base pointer; the others are the source's offset, sizes and strides."""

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
            yield "needs a strided source, and gives a rank-0 base, an offset, and each size and stride"

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        (base,) = super().evaluate(machine, *operands)
        return [base, *_as_indices(operands[0].layout.numbers, machine)]
