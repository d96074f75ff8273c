"""Builds the loops of a planned copy, and the ops that move each block."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....analysis.accesses.chains import base_of
from ....analysis.planning.polynomials import Polynomial, as_int
from ....analysis.planning.scope import Scope
from ....ir import Block, MemRefType, Operation, Region, Value, VectorType
from ....ir.dialects import arith, memref, scf, vector, views
from ....ir.dialects.vector.running import vector_type
from ....ir.layout import Layout
from ...builder import PatternBuilder
from ...lowerable import is_unaligned
from ..shared.building_views import view_type
from ..shared.copies import move_element
from ..shared.indices import IndexBuilder
from .strided_copies import CopySide, StridedCopy
from .tiling import VECTOR_BYTES, Cut, TilePlan, Way


@dataclass(frozen=True)
class Tile:
    """A box of the copy's indices, inside some loops."""

    scope: Scope
    starts: tuple[Polynomial, ...]
    lengths: tuple[Polynomial, ...]

    def narrowed(self, dim: int, skip: Polynomial, length: Polynomial) -> Tile:
        """The part that starts `skip` further on in one dimension, and has that length there."""
        starts, lengths = list(self.starts), list(self.lengths)
        starts[dim], lengths[dim] = starts[dim] + skip, length
        return Tile(self.scope, tuple(starts), tuple(lengths))


def pieces(
    scope: Scope, length: Polynomial, widths: Sequence[int]
) -> Iterator[tuple[Polynomial, Polynomial, Polynomial]]:
    """The start, the width and the count of each kind of piece that a length is cut into."""
    start: Polynomial = 0
    for width in widths:
        rest = length - start
        if scope.interval(rest)[1] >= width and (count := scope.quotient(rest, width)) != 0:
            yield start, width, count
            start = start + width * count
    if (rest := length - start) != 0:
        yield start, rest, 1


class BlockBuilder:
    """Builds one copy. `ways` gains each way in which a block is moved."""

    def __init__(
        self, scope: Scope, builder: PatternBuilder, strided: StridedCopy, plan: TilePlan
    ) -> None:
        self.scope, self.builder, self.strided, self.plan = scope, builder, strided, plan
        self.ways: set[Way] = set()
        self.target = _Accessor(scope, builder, strided.target, plan.written)
        self.source = _Accessor(scope, builder, strided.source, plan.read)

    def build(self) -> None:
        """Adds the ops ahead of the matched one."""
        builder, plan, sizes = self.builder, self.plan, self.strided.sizes
        whole = Tile(self.scope, (0,) * len(sizes), sizes)
        if not plan.short_cuts:
            return self._cut(whole, plan.cuts)
        length, limit = sizes[plan.cuts[-1].dim], plan.element.long_run
        if self.scope.interval(length)[1] < limit:
            return self._cut(whole, plan.short_cuts)
        value = IndexBuilder(self.scope, builder).value(length)
        is_short = arith.CmpI.create(predicate="slt", lhs=value, rhs=builder.index(limit))
        arms = [Block(), Block()]
        for arm in arms:
            arm.insert(scf.Yield.implied())
        regions = [Region([arm]) for arm in arms]
        builder.add(scf.If.create(condition=builder.add(is_short).result, regions=regions))
        for arm, cuts in zip(arms, (plan.short_cuts, plan.cuts)):
            with builder.at(arm, arm.last):
                self._cut(whole, cuts)

    def _cut(self, part: Tile, cuts: Sequence[Cut]) -> None:
        if not cuts:
            return self._move(part)
        dim = cuts[0].dim
        for start, width, count in pieces(part.scope, part.lengths[dim], cuts[0].widths):
            with IndexBuilder(part.scope, self.builder).loop(count) as (scope, counter):
                inside = Tile(scope, part.starts, part.lengths)
                self._cut(inside.narrowed(dim, start + counter * width, width), cuts[1:])

    def _move(self, part: Tile) -> None:
        way, read, written = self.plan.way(part.lengths), self.plan.read, self.plan.written
        if way is Way.VECTOR and read is not None:
            widths = self.plan.element.counts(VECTOR_BYTES)
            if part.lengths[read] not in widths:
                return self._cut(part, [Cut(read, widths)])
        self.ways.add(way)
        if way is Way.SCALARS or read is None or written is None:
            self._move_scalars(part)
        elif way is Way.MEMCPY:
            source, target = (side.run(part, read) for side in (self.source, self.target))
            self.builder.add(memref.Copy.create(source=source, target=target))
        elif way is Way.VECTOR:
            self._store(self._load(part, read), part)
        else:
            height = as_int(part.lengths[written])
            rows = [self._load(part.narrowed(written, k, 1), read) for k in range(height)]
            for k, column in enumerate(transposed(self.builder, rows)):
                self._store(column, part.narrowed(read, k, 1))

    def _move_scalars(self, part: Tile) -> None:
        """A loop of constant length goes innermost, where LLVM unrolls it."""
        if long := [dim for dim, length in enumerate(part.lengths) if length != 1]:
            long.sort(key=lambda dim: isinstance(part.lengths[dim], int))
            return self._cut(part, [Cut(dim, (1,)) for dim in long])
        move_element(self.builder, self.source.at(part), self.target.at(part))

    def _load(self, part: Tile, dim: int) -> Value:
        buffer, indices = self.source.at(part)
        type_ = VectorType((as_int(part.lengths[dim]),), views.ranked(buffer).element)
        load = vector.Load.create(memref=buffer, indices=indices, result=type_)
        self._state_alignment(self.builder.add(load), buffer)
        return load.result

    def _store(self, lanes: Value, part: Tile) -> None:
        buffer, indices = self.target.at(part)
        store = vector.Store.create(value=lanes, memref=buffer, indices=indices)
        self._state_alignment(self.builder.add(store), buffer)

    def _state_alignment(self, op: Operation, buffer: Value) -> None:
        """Left to itself, a lowering may take the alignment of the whole vector."""
        natural = memref.certain_alignment_of(views.ranked(buffer).element, op)
        memref.state_alignment(
            op, 1 if is_unaligned(buffer, op, self.builder.context.analyses) else natural
        )


def transposed(builder: PatternBuilder, rows: Sequence[Value]) -> list[Value]:
    """The columns of a tile, given its rows. Both its sizes are powers of two.

    Each step interleaves two vectors, which every vector unit does in one instruction. LLVM makes
    far worse code of one wide shuffle for each column.
    """
    height, width = len(rows), _lane_count(rows[0])
    longest = max(height, width)

    def woven(some: Sequence[Value]) -> list[Value]:
        """Vectors that hold the first lane of each row, then the second of each, and so on."""
        if len(some) == 1:
            return [some[0]]
        parts: list[Value] = []
        for even, odd in zip(woven(some[::2]), woven(some[1::2])):
            count = _lane_count(even)
            picks = [pick for lane in range(count) for pick in (lane, count + lane)]
            parts += (_shuffle(builder, even, odd, each) for each in _chunks(picks, longest))
        return parts

    if height == longest:
        return woven(rows)
    columns = _chunks(range(width), height)
    return [_shuffle(builder, part, part, picks) for part in woven(rows) for picks in columns]


def _chunks(numbers: Sequence[int], length: int) -> list[Sequence[int]]:
    return [numbers[start : start + length] for start in range(0, len(numbers), length)]


def _lane_count(lanes: Value) -> int:
    return vector_type(lanes).shape[0]


def _shuffle(builder: PatternBuilder, first: Value, second: Value, picks: Sequence[int]) -> Value:
    type_ = VectorType((len(picks),), vector_type(first).element)
    shuffle = vector.Shuffle.create(first=first, second=second, picks=tuple(picks), result=type_)
    return builder.add(shuffle).result


class _Accessor:
    """Reaches one side of a copy, through a view whose last dimension is the contiguous one.

    LLVM takes it that no stride is negative. So a dimension whose stride may be is left out of the
    view, and moves its offset instead.
    """

    def __init__(
        self, scope: Scope, builder: PatternBuilder, side: CopySide, last: int | None
    ) -> None:
        self.builder, self.side = builder, side
        strides = side.layout.strides
        upward = [dim for dim, stride in enumerate(strides) if scope.holds(stride)]
        self.dims = sorted(upward, key=lambda dim: dim == last)
        self.view = self._view(scope, side.layout.offset) if len(upward) == len(strides) else None

    def at(self, part: Tile) -> tuple[Value, list[Value]]:
        """A memref, and the indices in it of the part's first element."""
        others = [0 if dim in self.dims else start for dim, start in enumerate(part.starts)]
        view = self.view or self._view(part.scope, self.side.layout.address(others))
        indices = IndexBuilder(part.scope, self.builder)
        return view, [indices.value(part.starts[dim]) for dim in self.dims]

    def run(self, part: Tile, dim: int) -> Value:
        """A view of just the part, which is one contiguous run."""
        offset = self.side.layout.address(part.starts)
        return self._cast(part.scope, Layout(offset, (part.lengths[dim],), (1,)))

    def _view(self, scope: Scope, offset: Polynomial) -> Value:
        _, sizes, strides = self.side.layout
        kept = (tuple(numbers[dim] for dim in self.dims) for numbers in (sizes, strides))
        return self._cast(scope, Layout(offset, *kept))

    def _cast(self, scope: Scope, layout: Layout) -> Value:
        base = base_of(self.side.buffer)
        if layout.is_static and isinstance(base.type, MemRefType) and base.type.layout == layout:
            return base
        type_ = view_type(self.side.buffer, layout.stated)
        if layout.offset == 0 and layout.strides == (1,):
            type_ = MemRefType(type_.shape, type_.element, space=type_.space)
        return self.builder.add(IndexBuilder(scope, self.builder).cast(base, layout, type_)).result
