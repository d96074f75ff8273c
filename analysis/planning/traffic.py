"""How many bytes a module moves, and which buffers are in use when.

A dynamic size, and a loop whose bounds are not constants, count as one.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from ...ir import MemRefType, Operation, Type, Value
from ...ir.accesses import Effect, MemoryAccess, SizeOf
from ...ir.attributes import UNIT
from ...ir.composite import Composite
from ...ir.dialects import affine, arith, func, memref, scf, vector, views
from ...ir.dialects.builtin import data_layout_of
from ...ir.layout import Layout
from ...ir.types import DataLayout, VectorType, element_of
from ..accesses.callers import Callers
from ..accesses.chains import base_of, holder_of, is_inside
from .analyses import Analyses
from .lifetimes import History

_LOADS = (memref.Load, affine.Load, vector.Load)


class Traffic(NamedTuple):
    """The bytes that one op moves, over all its trips. If it is not exact, there may be more."""

    bytes: int
    is_exact: bool


class Life(NamedTuple):
    """A buffer that is in use from one top-level op of a function to another, counted from 0."""

    buffer: Operation  # an allocation, or a global with no contents
    bytes: int
    first: int
    last: int


def _count(sizes: list[int | None]) -> Traffic:
    return Traffic(math.prod(size for size in sizes if size is not None), None not in sizes)


def _bytes_of(type_: Type, data_layout: DataLayout) -> Traffic:
    if not isinstance(type_, MemRefType):
        return Traffic(0, False)
    sizes = [size if isinstance(size, int) else None for size in type_.shape]
    return _count([*sizes, type_.element.size_in_bytes(data_layout)])


def _trips_of(loop: Operation) -> list[int | None]:
    """How often each of the loops that an op stands for runs; none for any other op."""
    if loop.is_transparent and (accesses := loop.accesses()):
        return _extents(accesses[0])
    if not isinstance(loop, scf.Counted):
        return [None] if isinstance(loop, scf.While) else []
    numbers = [list(map(_constant_bound, each[1:])) for each in loop.counters()]
    return [
        max(-((low - high) // step), 0) if low is not None and high is not None and step else None
        for low, high, step in numbers
    ]


def _constant_bound(bound: scf.Bound) -> int | None:
    if not isinstance(bound, tuple):
        return arith.constant_of(bound)
    first, *others = bound[0].results
    return first if isinstance(first, int) and not others else None


def _extents(access: MemoryAccess) -> list[int | None]:
    sizes = (
        views.ranked(each.buffer).shape[each.dimension] if isinstance(each, SizeOf) else each
        for each in access.space
    )
    return [size if isinstance(size, int) else None for size in sizes]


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


def _windows_of(source: Value) -> int:
    """How many parts of its buffer a cast shows in turn, if the loops around it move its offset."""
    cast = source.op
    if not isinstance(cast, views.ReinterpretCast) or isinstance(cast.offsets[0], int):
        return 1
    loops = [outer for outer in cast.ancestors() if is_inside(cast.offsets[0], outer)]
    return _count([trips for loop in loops for trips in _trips_of(loop)]).bytes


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


def moved_by(op: Operation, data_layout: DataLayout) -> Traffic | None:
    """What an op copies unchanged from one buffer to another; None if it copies nothing.

    A broadcast counts as its source, and a fill as nothing.
    """
    if isinstance(op, Composite) and not op.is_pure:
        inner = (each for top in op.definition for each in top.walk())
        parts = list(filter(None, (moved_by(each, data_layout) for each in inner)))
        trips = _count([n for outer in op.ancestors() for n in _trips_of(outer)])
        is_exact = trips.is_exact and all(part.is_exact for part in parts)
        return Traffic(trips.bytes * sum(part.bytes for part in parts), is_exact) if parts else None
    if isinstance(op, memref.Copy):
        size = _bytes_of(op.source.type, data_layout)
        trips = _count([n for outer in op.ancestors() for n in _trips_of(outer)])
        return Traffic(size.bytes * trips.bytes, size.is_exact and trips.is_exact)
    loaded = [(value, source) for value in _stored(op) if (source := _buffer_read_for(value))]
    if not loaded:
        return None
    trips = _count([n for outer in (op, *op.ancestors()) for n in _trips_of(outer)])
    total, is_exact = 0, trips.is_exact
    for value, source in loaded:
        size = _bytes_of(source.type, data_layout)
        most = size.bytes * _windows_of(source)
        total += min(most, trips.bytes * _bytes_in(value.type, source, data_layout))
        is_exact = is_exact and size.is_exact
    return Traffic(total, is_exact)


def lives_in(function: func.Function, analyses: Analyses) -> list[Life]:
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
    data_layout = data_layout_of(function)
    return [
        Life(
            buffer,
            _bytes_of(_type_of(buffer), data_layout).bytes,
            min(ends[buffer]),
            max(ends[buffer]),
        )
        for buffer in buffers
    ]


def _type_of(buffer: Operation) -> Type:
    return buffer.type if isinstance(buffer, memref.Global) else buffer.results[0].type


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
