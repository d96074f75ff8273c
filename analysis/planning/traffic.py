"""How many bytes a module moves, and which buffers are in use when.

A dynamic size or trip count is taken as 1, unless bounds are given and it has one.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ...ir import MemRefType, Operation, Type, Value
from ...ir.accesses import Effect, SizeOf
from ...ir.attributes import UNIT
from ...ir.composite import Composite
from ...ir.dialects import affine, arith, func, memref, scf, vector, views
from ...ir.layout import Layout
from ...ir.types import DataLayout, VectorType, element_of
from ..accesses.callers import Callers
from ..accesses.chains import base_of, holder_of, is_inside
from .analyses import Analyses
from .bounds import Bounds
from .intervals import Interval
from .lifetimes import History

_LOADS = (memref.Load, affine.Load, vector.Load)


class Traffic(NamedTuple):
    """The bytes that one op moves, over all its trips. It is not exact if a size is dynamic."""

    bytes: int
    is_exact: bool


class Life(NamedTuple):
    """A buffer that is in use from one top-level op of a function to another, counted from 0."""

    buffer: Operation  # an allocation, or a global with no contents
    bytes: int
    first: int
    last: int


def _product(factors: Iterable[Traffic]) -> Traffic:
    counts, exact = zip(Traffic(1, True), *factors)
    return Traffic(math.prod(counts), all(exact))


def _count(number: object) -> Traffic:
    return Traffic(number, True) if isinstance(number, int) else Traffic(1, False)


@dataclass(frozen=True)
class Meter:
    """Counts the bytes of the ops under one data layout."""

    data_layout: DataLayout
    bounds: Bounds | None = None

    def _shape(self, buffer: Value) -> list[Traffic]:
        stated, most = views.ranked(buffer).shape, self.bounds and self.bounds.sizes(buffer)
        return (
            [Traffic(n, isinstance(s, int)) for n, s in zip(most, stated)]
            if most
            else list(map(_count, stated))
        )

    def bytes_of(self, buffer: Value | MemRefType) -> Traffic:
        """The size of a buffer."""
        type_ = buffer.type if isinstance(buffer, Value) else buffer
        if not isinstance(type_, MemRefType):
            return Traffic(0, False)
        shape = self._shape(buffer) if isinstance(buffer, Value) else map(_count, type_.shape)
        return _product([*shape, _count(type_.element.size_in_bytes(self.data_layout))])

    def _trips(self, loops: Iterable[Operation]) -> Traffic:
        """How often the inside of all these ops runs."""
        return _product(count for loop in loops for count in self._trips_of(loop))

    def _trips_of(self, loop: Operation) -> Iterator[Traffic]:
        if loop.is_transparent and (accesses := loop.accesses()):
            for each in accesses[0].space:
                is_size = isinstance(each, SizeOf)
                yield self._shape(each.buffer)[each.dimension] if is_size else _count(each)
        elif isinstance(loop, scf.Counted):
            for _, *ends in loop.counters():
                low, high, step = (self._range(end, loop) for end in ends)
                if not (low and high and step and step.low > 0):
                    yield _count(None)
                    continue
                is_exact = all(_constant_bound(end) is not None for end in ends)
                yield Traffic(max(-((low.low - high.high) // step.low), 0), is_exact)
        elif isinstance(loop, scf.While):
            yield _count(None)

    def _range(self, bound: scf.Bound, loop: Operation) -> Interval | None:
        if (number := _constant_bound(bound)) is not None:
            return Interval.of(number)
        return self.bounds.range_of(bound, loop) if self.bounds else None

    def _windows_of(self, source: Value) -> int:
        """How many parts of its buffer a cast shows in turn, if loops move its offset."""
        cast = source.op
        if not isinstance(cast, views.ReinterpretCast) or isinstance(cast.offsets[0], int):
            return 1
        offset = cast.offsets[0]
        return self._trips(outer for outer in cast.ancestors() if is_inside(offset, outer)).bytes

    def moved_by(self, op: Operation) -> Traffic | None:
        """What an op copies unchanged from one buffer to another; None if it copies nothing.

        A broadcast counts as its source, and a fill as nothing.
        """
        if isinstance(op, Composite) and not op.is_pure:
            inner = (each for top in op.definition for each in top.walk())
            parts = list(filter(None, map(self.moved_by, inner)))
            once = Traffic(sum(each.bytes for each in parts), all(each.is_exact for each in parts))
            return _product([once, self._trips(op.ancestors())]) if parts else None
        if isinstance(op, memref.Copy):
            return _product([self.bytes_of(op.source), self._trips(op.ancestors())])
        loaded = [(value, source) for value in _stored(op) if (source := _buffer_read_for(value))]
        if not loaded:
            return None
        trips = self._trips((op, *op.ancestors()))
        total, is_exact = 0, trips.is_exact
        for value, source in loaded:
            size = self.bytes_of(source)
            most = size.bytes * self._windows_of(source)
            total += min(most, trips.bytes * _bytes_in(value.type, source, self.data_layout))
            is_exact = is_exact and size.is_exact
        return Traffic(total, is_exact)


def _constant_bound(bound: scf.Bound) -> int | None:
    if not isinstance(bound, tuple):
        return arith.constant_of(bound)
    first, *others = bound[0].results
    return first if isinstance(first, int) and not others else None


def _buffer_read_for(value: Value) -> Value | None:
    """The memref that a value was loaded from, with nothing done to it since."""
    reader = holder_of(value)
    if isinstance(reader, vector.Shuffle):
        return _buffer_shuffled_for(reader)
    if isinstance(reader, _LOADS):
        return reader.memref
    accesses = reader.accesses() if reader and value.op is None and reader.is_transparent else ()
    return next((a.buffer for a in accesses if a.value is value and a.effect == Effect.READ), None)


def _buffer_shuffled_for(shuffle: vector.Shuffle) -> Value | None:
    """One of the memrefs that its lanes come from, if all of them are loaded."""
    makers: list[Operation | None] = [shuffle]
    for maker in makers:
        if isinstance(maker, vector.Shuffle):
            makers += dict.fromkeys(value.op for value in maker.operands if value.op not in makers)
        elif not isinstance(maker, vector.Load):
            return None
    return next((maker.memref for maker in makers if isinstance(maker, vector.Load)), None)


def _bytes_in(type_: Type, source: Value, data_layout: DataLayout) -> int:
    """The size of a loaded value. A vector of several elements is not padded, as one element is."""
    element, count = element_of(source.type), 1
    if isinstance(type_, VectorType) and not type_.scalable and type_ != element:
        type_, count = element, math.prod(type_.shape)
    return count * (type_.size_in_bytes(data_layout) or 0)


def _stored(op: Operation) -> Iterator[Value]:
    if isinstance(op, vector.Store):
        yield op.operands[0]
    elif op.is_transparent and not op.results:
        yield from (a.value for a in op.accesses() if a.effect == Effect.WRITE and a.value)


def lives_in(function: func.Function, analyses: Analyses, meter: Meter) -> list[Life]:
    """Each buffer of the function, with its live range over all the function's blocks."""
    blocks = function.regions[0].blocks
    steps = {op: step for step, op in enumerate(itertools.chain(*blocks))}
    ends: dict[Operation, list[int]] = {}
    for block in blocks:
        for base in analyses.timeline(block).bases():
            live = History(base, analyses, block).live_range()
            if live and (buffer := _owner(base, analyses.callers)):
                ends.setdefault(buffer, []).extend(steps[op] for op in live)
    order = {op: position for position, op in enumerate(function.walk())}
    buffers = sorted(ends, key=lambda buffer: (min(ends[buffer]), order.get(buffer, -1)))
    held = {op: op.type if isinstance(op, memref.Global) else op.results[0] for op in buffers}
    return [
        Life(op, meter.bytes_of(held[op]).bytes, min(ends[op]), max(ends[op])) for op in buffers
    ]


def _owner(value: Value, callers: Callers) -> Operation | None:
    maker, seen = base_of(value).op, set[Operation]()
    while isinstance(maker, memref.ByteView) and maker not in seen:
        seen.add(maker)
        maker = base_of(maker.source).op
    if isinstance(maker, memref.GetGlobal):
        target = callers.target_of(maker)
        return target if target and target.attributes.get("initial_value") == UNIT else None
    return maker if isinstance(maker, memref.Allocation | Composite) else None


def peak_of_lives(lives: list[Life]) -> int:
    """The most bytes that are in use during one op."""
    changes = [(life.first, 0, life.bytes) for life in lives]
    changes += [(life.last, 1, -life.bytes) for life in lives]
    return max(itertools.accumulate(change for _, _, change in sorted(changes)), default=0)


def is_memcpy(op: Operation) -> bool:
    """Whether LLVM lowers the op to `memcpy`. It goes by the types alone."""
    return isinstance(op, memref.Copy) and all(map(_looks_contiguous, op.operands))


def _looks_contiguous(buffer: Value) -> bool:
    type_ = buffer.type
    if not isinstance(type_, MemRefType) or not type_.layout:
        return False
    if type_.is_identity:
        return True
    if not type_.has_static_shape or 0 in type_.shape:
        return False
    # Only a dimension of size 1 with none but such outside it may have any stride.
    first = next((dim for dim, size in enumerate(type_.shape) if size != 1), type_.rank)
    return type_.layout.strides[first:] == Layout.row_major(type_.shape).strides[first:]
