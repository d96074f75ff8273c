"""Views that merge or split dimensions."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

from ...affine import FloorDivide, Number
from ...attributes import ArrayAttr
from ...core import Effect
from ...fields import RANKED, Indices, Operand, Property, Result
from ...layout import DYNAMIC, Layout
from ...semantics import Undefined
from ...types import MemRefType, Strided
from ..memref import differ
from .view import Index, View, as_in_type, compatible, ranked


def _has_identity_map(type_: MemRefType) -> bool:
    """To MLIR, `strided<[1]>` is the map `(d0) -> (d0)`."""
    return type_.is_identity or (type_.rank == 1 and type_.layout == Layout.row_major(type_.shape))


class Reshape(View):
    """A view that has the source's elements in the same order, in other dimensions."""

    reassociation = Property(ArrayAttr)
    cached = ("groups",)

    @cached_property
    def groups(self) -> list[list[int]]:
        """For each dimension of the lower rank, the dimensions of the higher that make it up."""
        return [[dim.value for dim in group.value] for group in self.reassociation]

    def _verify_groups(self, fine: MemRefType, coarse: MemRefType) -> Iterator[str]:
        if not all(isinstance(group, ArrayAttr) and group.value for group in self.reassociation):
            yield "the reassociation must be a list of lists of dimensions"
        dims = [dim for group in self.groups for dim in group]
        if len(self.groups) != coarse.rank or (coarse.rank and dims != list(range(fine.rank))):
            yield (
                f"the reassociation must group the {fine.rank} dimensions in order,"
                f" into {coarse.rank} groups"
            )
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
    """Merges each group of adjacent dimensions into one."""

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
                if source.sizes[dim] != 1 and not compatible(source.strides[dim], run):
                    return group
                run = run * source.sizes[dim]
        return None

    def check(self, source: Layout, result: Layout, index: Index) -> None:
        if 0 not in source.sizes and (group := self._gap(source)):
            raise Undefined(f"the dimensions {group} are not contiguous")

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        yield from self._verify_groups(ranked(self.source), ranked(self.result))
        source = ranked(self.source).layout
        if source and 0 not in source.sizes and (group := self._gap(source)):
            yield f"the dimensions {group} are not contiguous"
        yield from self._verify_layout()


class ExpandShape(Reshape):
    """Splits each dimension into a group of dimensions."""

    name = "memref.expand_shape"
    binds_if_empty = True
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
        products = tuple(math.prod(result.sizes[dim] for dim in group) for group in self.groups)
        if products != source.sizes or (not self.groups and math.prod(result.sizes) != 1):
            raise Undefined(
                f"the sizes {list(result.sizes)} do not multiply to {list(source.sizes)}"
            )

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        given, stated = list(map(as_in_type, self.sizes)), ranked(self.result).shape
        if len(given) != len(stated) or any(
            want not in (have, DYNAMIC) for have, want in zip(given, stated)
        ):
            yield "'output_shape' differs from the result type"
        yield from self._verify_groups(ranked(self.result), ranked(self.source))
        yield from self._verify_layout()
