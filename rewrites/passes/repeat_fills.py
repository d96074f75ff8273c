"""Turns the copies of a buffer that holds one value into fills, so that the buffer can go."""

from __future__ import annotations

from contextlib import ExitStack

from ...analysis.memory.boxes import lies_within
from ...analysis.memory.chains import base_of, is_inside
from ...analysis.memory.live_ranges import History
from ...analysis.memory.moves import Move
from ...ir import Block, MemRefType, Operation, Region, Value
from ...ir.dialects import linalg, memref, views
from ..builder import PatternBuilder
from ..patterns import Answer, Rewritten, pattern
from .move_statements import only_move_of


@pattern("repeat-fill", Operation)
def repeat_fill(fill: Operation, builder: PatternBuilder) -> Answer:
    """Fills the target of each copy of what `fill` wrote, unless one copy is its only use."""
    context = builder.context
    if not (fill.regions or fill.is_transparent):
        return None
    bases = list(context.analyses.effects.summary(fill).bases)
    allocation = bases[0].op if len(bases) == 1 else None
    if not isinstance(allocation, memref.Allocation) or allocation.block is not fill.block:
        return None
    move = only_move_of(fill, context.analyses)
    if move is None or move.value is None:
        return None
    history = History(allocation, context.analyses)
    readers = [use.op for use in history.uses if history.writer_ahead_of(use.op) is fill]
    copies = [op for op in readers if isinstance(op, memref.Copy) and _reads(op, move, history)]
    if not copies or len(readers) == 1:
        return None
    context.peak_allowed(fill)
    before = context.quote([fill, *copies])
    value = move.value
    if is_inside(value, fill):
        assert value.op
        value = builder.add(value.op.clone()).results[0]
    for copy in copies:
        assert copy.block
        with builder.at(copy.block, copy):
            _add_fill(builder, copy, value, as_loops=not isinstance(fill, linalg.Structured))
        builder.erase(copy)
    message = f"each copy of {allocation.result}, which holds one value, is now a fill"
    return Rewritten(code="fill-repeated", message=message, before=before)


def _reads(copy: memref.Copy, fill: Move, history: History) -> bool:
    """Whether the copy takes only filled elements, and to a buffer that a fill can write."""
    source, target = copy.source.type, copy.target.type
    if not (isinstance(source, MemRefType) and isinstance(target, MemRefType)):
        return False
    is_plain = source.layout and target.layout and source.space == target.space
    is_from_it = base_of(copy.source) is history.buffer is not base_of(copy.target)
    if not (is_plain and is_from_it and fill.target.is_static):
        return False
    return lies_within(history.scope, history.scope.layout(copy.source), [fill.target])


def _add_fill(builder: PatternBuilder, copy: memref.Copy, value: Value, *, as_loops: bool) -> None:
    """The new fill is spelt as the first one was, so that the IR stays at its stage."""
    target = copy.target
    if not as_loops:
        body = Block([value.type] * 2)
        body.insert(linalg.Yield.create(values=body.arguments[:1]))
        fill = linalg.Fill.create(
            inputs=[value], outputs=[target], tensors=[], regions=[Region([body])]
        )
        fill.origin, fill.loc = copy.origin, copy.loc
        builder.add(fill)
        return
    with ExitStack() as loops:
        indices = [
            0 if size == 1 else loops.enter_context(builder.loop(0, _size(builder, target, dim)))
            for dim, size in enumerate(views.ranked(target).shape)
        ]
        builder.store(value, target, indices)


def _size(builder: PatternBuilder, buffer: Value, dim: int) -> int | Value:
    if isinstance(size := views.ranked(buffer).shape[dim], int):
        return size
    return builder.hoist(memref.Dim.create(source=buffer, dimension=builder.index(dim))).result
