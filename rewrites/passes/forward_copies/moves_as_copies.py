"""Finds two views such that a copy from one to the other does what a move does."""

from __future__ import annotations

from ....analysis.accesses.chains import base_of
from ....analysis.planning import polynomials as poly
from ....analysis.planning.polynomials import Polynomial
from ....analysis.planning.references import Reference
from ....ir import MemRefType, Value
from ....ir.affine import AffineMap, Input
from ....ir.dialects import memref, views
from ...builder import PatternBuilder
from ..shared.building_views import static_cast, subview_of, view_type
from ..shared.indices import IndexBuilder
from ..shared.moves import Move


def views_for(move: Move, builder: PatternBuilder) -> tuple[Value, Value] | None:
    """The source and the target, added by the builder; None if there are no such views."""
    if move.read is None or move.source is None:
        return None
    source, target = (base_of(reference.access.buffer) for reference in (move.read, move.write))
    is_dense = all(isinstance(b.type, MemRefType) and b.type.is_identity for b in (source, target))
    if is_dense and move.source.is_static and move.target.is_static:
        casts = static_cast(builder, source, move.source), static_cast(builder, target, move.target)
        casts[0].name, casts[1].name = source.name, target.name  # for the remarks
        return casts
    read, write = move.read, move.write
    if any(reference.domain.defines(reference.access.buffer) for reference in (read, write)):
        return None
    if isinstance(target.op, memref.Allocation) and (window := _window(read, write, builder)):
        return window, write.access.buffer
    if window := _window(write, read, builder):
        return read.access.buffer, window
    return None


def _window(reference: Reference, whole: Reference, builder: PatternBuilder) -> Value | None:
    """What `reference` reaches, in the shape of the buffer that `whole` reaches all of."""
    scope, buffer = reference.domain.outer, reference.access.buffer
    walks, whole_walks = _walks(reference), _walks(whole)
    if walks is None or whole_walks is None or len(walks) != len(whole_walks):
        return None
    trips = {**dict(reference.domain.counters), 0: 1}
    sizes = scope.layout(whole.access.buffer).sizes
    if any(walk != (walk[0], 0, 1) for walk in whole_walks):
        return None
    counters, wanted = [walk[0] for walk in walks], [walk[0] for walk in whole_walks]
    if not all(reference.domain.scope.equal(trips[c], size) for c, size in zip(wanted, sizes)):
        return None
    order: list[int] = []
    for counter in wanted:
        dims = [dim for dim, each in enumerate(counters) if each == counter and dim not in order]
        if not dims:
            return None
        order.append(dims[0])
    lengths = [sizes[order.index(dim)] for dim in range(len(order))]
    is_all = all(walk[1:] == (0, 1) for walk in walks)
    if not is_all or not all(
        map(reference.domain.scope.equal, lengths, scope.layout(buffer).sizes)
    ):
        indices = IndexBuilder(scope, builder)
        _, firsts, steps = zip(*walks)
        entries = (list(map(indices.entry, terms)) for terms in (firsts, lengths, steps))
        buffer = subview_of(builder, buffer, *entries)
    return _transposed(buffer, order, builder)


def _walks(reference: Reference) -> list[tuple[Polynomial, Polynomial, Polynomial]] | None:
    """For each index its loop's counter (0 for none), its first value and its step."""
    counters = [counter for counter, _ in reference.domain.counters]
    walks: list[tuple[Polynomial, Polynomial, Polynomial]] = []
    for index in reference.indices or ():
        used = [c for c in counters if poly.symbol_of(c) in poly.symbols_of(index)]
        step, first = poly.split_on(index, poly.symbol_of(used[0])) if used else (1, index)
        if not (isinstance(step, int) and step > 0 and reference.domain.is_outer(first)):
            return None
        walks.append((used[0] if used else 0, first, step))
    moving = [counter for counter, _, _ in walks if counter != 0]
    return walks if len(moving) == len(set(moving)) == len(counters) else None


def _transposed(buffer: Value, order: list[int], builder: PatternBuilder) -> Value:
    if order == sorted(order):
        return buffer
    layout = views.ranked(buffer).layout
    assert layout
    sizes, strides = (tuple(numbers[dim] for dim in order) for numbers in layout[1:])
    transpose = views.Transpose.create(
        source=buffer,
        permutation=AffineMap(len(order), 0, tuple(map(Input, order))),
        result=view_type(buffer, layout._replace(sizes=sizes, strides=strides)),
    )
    return builder.add(transpose).result
