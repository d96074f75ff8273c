"""Turns the copies of a buffer that holds one value into fills, so that the buffer can go."""

from __future__ import annotations

from contextlib import ExitStack

from ....analysis.accesses.chains import base_of, is_inside
from ....analysis.planning.analyses import Analyses
from ....analysis.planning.lifetimes import History
from ....analysis.planning.references import assume_shapes_agree
from ....analysis.planning.regions import lies_within
from ....ir import Block, Operation, Region, Type, Value
from ....ir.accesses import Effect
from ....ir.dialects import linalg, memref, views
from ...builder import PatternBuilder
from ...context import Context
from ...patterns import Answer, Replace, Rewritten, pattern
from ..shared.building_views import size_of
from ..shared.constants import constant_elements
from ..shared.moves import Move, may_copy, only_move_of


def _only_buffer_of(fill: Operation, context: Context) -> memref.Allocation | None:
    """The one buffer that a statement reaches, if it only writes it and stands in its block."""
    bases = context.analyses.effects.summary(fill).bases if fill.regions else {}
    if len(bases) != 1:
        return None
    ((base, effect),) = bases.items()
    is_filled = effect is Effect.WRITE and base.block is fill.block
    return base.op if is_filled and isinstance(base.op, memref.Allocation) else None


@pattern("repeat-fill", Operation, when=_only_buffer_of)
def repeat_fill(fill: Operation, builder: PatternBuilder) -> Answer:
    """Fills the target of each copy of what `fill` wrote, so that its buffer can go."""
    context = builder.context
    if not (allocation := _only_buffer_of(fill, context)):
        return None
    move = only_move_of(fill, context.analyses)
    if move is None or move.value is None:
        return None
    history = History(allocation.result, context.analyses)
    readers = [use.op for use in history.uses_after_writer(fill)]
    found = (_statement_around(op, context.analyses) for op in readers)
    targets = {op: _filled_target(op, fill, context.analyses) for op in found}
    copies = {op: target for op, target in targets.items() if target}
    if not copies or (len(readers) == 1 and _is_one_copy_out(fill, *copies.items())):
        return None
    before = context.quote([fill, *copies])
    value = _value_of(fill, move.value, builder)
    for copy, target in copies.items():
        assert copy.block
        with builder.at(copy.block, copy):
            _add_fill(builder, copy, target, value, as_loops=_is_not_linalg(fill))
        builder.erase(copy)
    _sink(fill, allocation, builder)
    message = f"each copy of {allocation.result}, which holds one value, is now a fill"
    return Rewritten(code="fill-repeated", message=message, before=before)


def _statement_around(op: Operation, analyses: Analyses) -> Operation:
    """The outermost loop around `op` that is a move, or else `op`."""
    moves = [outer for outer in op.ancestors() if only_move_of(outer, analyses)]
    return moves[-1] if moves and isinstance(op, memref.Access) else op


def _is_one_copy_out(fill: Operation, copied: tuple[Operation, Value]) -> bool:
    """Forwarding does as well there, and leaves the fill as it was written."""
    copy, target = copied
    return copy.block is fill.block and not isinstance(base_of(target).op, memref.Allocation)


def _whole_target(statement: Operation, move: Move | None) -> Value | None:
    """The memref that a move from another one writes all of, if a fill could write that too."""
    if not (move and move.read):
        return None
    source, target = move.read.access.buffer, move.write.access.buffer
    if is_inside(target, statement) or base_of(source) is base_of(target):
        return None
    if 0 in move.target.sizes:
        return None  # elide-copies erases it
    scope = move.write.domain.outer
    assume_shapes_agree(scope, statement.accesses())
    is_whole = lies_within(scope, scope.layout(target), [move.target])
    return target if is_whole and views.ranked(source).space == views.ranked(target).space else None


def _filled_target(statement: Operation, fill: Operation, analyses: Analyses) -> Value | None:
    """The target of a move that takes only elements that `fill` wrote."""
    scope = analyses.scope(statement)
    filled, move = (only_move_of(op, analyses, scope) for op in (fill, statement))
    if not (filled and filled.value and move and move.read and move.source):
        return None
    target = _whole_target(statement, move)
    is_from_it = base_of(move.read.access.buffer) is base_of(filled.write.access.buffer)
    return target if is_from_it and lies_within(scope, move.source, [filled.target]) else None


def _sink(fill: Operation, allocation: memref.Allocation, builder: PatternBuilder) -> None:
    """Moves the fill down to the next use of its buffer, which is then not live in between."""
    if later := History(allocation.result, builder.context.analyses).next_user(fill):
        builder.move(fill, later)


@pattern("fill-for-copy", Operation, when=may_copy)
def fill_for_copy(statement: Operation, builder: PatternBuilder) -> Answer:
    """Turns a copy that has to stay into a fill, if all that it reads is one value."""
    analyses = builder.context.analyses
    move = only_move_of(statement, analyses)
    if not (move and move.read) or not (target := _whole_target(statement, move)):
        return None
    source = base_of(move.read.access.buffer)
    if isinstance(source.op, memref.Allocation):
        fill = History(source, analyses).writer_ahead_of(statement)
        filled = only_move_of(fill, analyses) if fill and fill.regions else None
        if not (fill and filled and filled.value and _filled_target(statement, fill, analyses)):
            return None
        value, as_loops = _value_of(fill, filled.value, builder), _is_not_linalg(fill)
    else:
        elements = constant_elements(source, analyses.callers)
        if not elements or not (splat := elements.splat()) or not _is_signless(splat.type):
            return None
        value = builder.constant(splat.as_scalar())
        as_loops = all(map(_is_not_linalg, builder.block))
    _add_fill(builder, statement, target, value, as_loops=as_loops)
    message = f"{source} holds one value, so its copy is now a fill"
    return Replace(code="fill-repeated", message=message)


def _is_signless(element: Type) -> bool:
    """`arith.constant` gives no other integer."""
    return not str(element).startswith(("si", "ui"))


def _is_not_linalg(fill: Operation) -> bool:
    return not isinstance(fill, linalg.Structured)


def _value_of(fill: Operation, value: Value, builder: PatternBuilder) -> Value:
    """The value that `fill` writes, where the builder can use it."""
    if not is_inside(value, fill):
        return value
    assert value.op
    return builder.add(value.op.clone()).results[0]


def _add_fill(
    builder: PatternBuilder, copy: Operation, target: Value, value: Value, *, as_loops: bool
) -> None:
    """The new fill is spelt as the first one was, so that the IR stays at its stage."""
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
            0 if size == 1 else loops.enter_context(builder.loop(0, size_of(builder, target, dim)))
            for dim, size in enumerate(views.ranked(target).shape)
        ]
        builder.store(value, target, indices)
