"""Restates some ops as a copy of a whole temporary, and keeps that if the copy then goes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ....analysis.accesses.chains import base_of, function_of_argument
from ....analysis.accesses.survey import has_plain_body
from ....analysis.outcomes import Obstacle
from ....analysis.planning.lifetimes import History
from ....analysis.planning.references import is_strided
from ....analysis.planning.regions import indices_within, lies_within
from ....analysis.planning.traffic import Meter
from ....analysis.planning.uses import uses_of
from ....ir import FunctionType, MemRefType, Operation, Value
from ....ir.affine import Input
from ....ir.attributes import StringAttr, TypeAttr
from ....ir.composite import Composite
from ....ir.dialects import func, linalg, memref, views
from ....ir.dialects.builtin import data_layout_of
from ....ir.dialects.other_copies import Memcpy
from ...builder import PatternBuilder
from ...context import Context
from ...patterns import Answer, Refusal, Rewritten, Tentative, pattern
from ..expand_ops import expand
from ..shared.building_views import subview_of
from ..shared.moves import is_plain_copy, may_copy, only_move_of
from ..split_values import give_own_buffer
from .forwarding import forward, forward_copy, forward_move


def _forwarded(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """If the copy stays after all, `forward_copy` says why."""
    builder.context.analyses.catch_up()
    with suppress(Obstacle):
        return Tentative.of(forward(copy, builder, is_quoted=False), None)
    return None


def _shift_of(copy: Operation, context: Context) -> tuple[Value, Value, tuple[int, ...]] | None:
    """For a copy between two static boxes: their bases, and how far it moves each index."""
    if not (isinstance(copy, memref.Copy) and is_plain_copy(copy)):
        return None
    bases = base_of(copy.source), base_of(copy.target)
    if not all(map(is_strided, bases)):
        return None
    scope = context.analyses.scope(copy)
    sides = [(scope.layout(view), scope.layout(base)) for view, base in zip(copy.operands, bases)]
    if not all(view.is_static and base.is_static for view, base in sides):
        return None
    source, target = (indices_within(scope, *side) for side in sides)
    if not source or not target or [i.strides for i in source] != [i.strides for i in target]:
        return None
    return *bases, tuple(to.offset - each.offset for each, to in zip(source, target))


@pattern("rejoin-parts", memref.Copy, when=lambda copy, _: isinstance(copy.source.op, views.View))
def rejoin_parts(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Forwards a temporary that several copies move in parts, each by the same distance."""
    context = builder.context
    shift = _shift_of(copy, context)
    if not shift or not isinstance(shift[0].op, memref.Allocation) or shift[0] is shift[1]:
        return None
    source, target, distances = shift
    if not any(op is not copy for op in _copies_into(target)):
        return None
    history, scope = History(source, context.analyses), context.analyses.scope(copy)
    writer = history.writer_ahead_of(copy)
    readers = (use.op for use in history.uses_after_writer(writer)) if writer else ()
    parts = [op for op in readers if op.block is copy.block and _shift_of(op, context) == shift]
    whole, moved = scope.layout(source), [scope.layout(op.operands[0]) for op in parts]
    if len(parts) < 2 or parts[-1] is not copy or not lies_within(scope, whole, moved):
        return None
    window = subview_of(builder, target, distances, whole.sizes, [1] * len(distances))
    joined = builder.add(memref.Copy.create(source=source, target=window))
    builder.erase(*parts)
    return _forwarded(joined, builder)


@pattern(
    "narrow-writer", memref.Copy, when=lambda copy, _: isinstance(copy.source.op, views.Subview)
)
def narrow_writer(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Cuts an elementwise op to the dynamic window of its result that is all that is ever read."""
    window, analyses = copy.source.op, builder.context.analyses
    assert isinstance(window, views.Subview)
    buffer = window.source
    if not isinstance(buffer.op, memref.Allocation) or views.ranked(copy.source).has_static_shape:
        return None
    op = History(buffer, analyses).writer_ahead_of(copy)
    if not isinstance(op, linalg.Structured) or list(op.outs) != [buffer] or not op.block:
        return None
    readers = (
        use.op for use in uses_of(buffer) if (use.op.ancestor_in(op.block) or copy).order > op.order
    )
    loops = [index.position for index in op.maps[-1].results if isinstance(index, Input)]
    is_elementwise = sorted(loops) == list(range(op.loop_count)) and not op.walk(linalg.Index)
    if (
        list(readers) != [copy]
        or not is_elementwise
        or views.ranked(copy.source).rank != len(loops)
    ):
        return None
    entries = dict(zip(loops, zip(window.offsets, window.sizes, window.steps)))
    operands = list(op.operands)
    for position, map_ in enumerate(op.maps):
        picked = [entries[index.position] for index in map_.results if isinstance(index, Input)]
        if len(picked) < len(map_.results) or (picked and not is_strided(operands[position])):
            return None
        if picked:
            with builder.at(op.block, op):
                operands[position] = subview_of(builder, operands[position], *zip(*picked))
    op.set_operands(operands)
    builder.context.retry += [copy, *(user for each in operands for user in _copies_into(each))]
    return Tentative(code="writer-narrowed", message=f"{op.name} now computes only {copy.source}")


def _copies_into(view: Value) -> Iterator[Operation]:
    written = (use.op for use in uses_of(base_of(view)) if use.is_written)
    return (op for op in written if isinstance(op, memref.Copy))


@pattern(
    "forward-result",
    memref.Copy,
    when=lambda copy, _: isinstance(base_of(copy.source).op, func.Call),
)
def forward_result(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Lets a private callee write the target of a copy, in place of a buffer that it returns."""
    result, callers = base_of(copy.source), builder.context.analyses.callers
    call = result.op
    assert isinstance(call, func.Call) and call.block
    callee = callers.target_of(call)
    if not (isinstance(callee, func.Function) and not callee.is_public and has_plain_body(callee)):
        return None
    allocation = next((end.operands[result.index].op for end in callee.returns()), None)
    if not isinstance(allocation, memref.Alloc) or allocation.operands or not is_plain_copy(copy):
        return None
    writer = _with_result_passed_in(callee, result.index, builder)
    with builder.at(call.block, call):
        buffer = builder.add(allocation.clone()).result
        buffer.name = result.name
        outputs = writer.type.results
        new = builder.add(
            func.Call.create(
                symbol=writer.symbol, arguments=[*call.operands, buffer], outputs=outputs
            )
        )
    builder.replace(call, [*new.results[: result.index], buffer, *new.results[result.index :]])
    return _forwarded(copy, builder)


def _with_result_passed_in(
    callee: func.Function, position: int, builder: PatternBuilder
) -> func.Function:
    """A new function, whose last argument takes the place of a buffer that the callee returns."""
    callers, writer = builder.context.analyses.callers, callee.clone()
    (end,) = writer.returns()
    returned = end.operands[position]
    assert returned.op and callee.block
    end.set_operands([value for k, value in enumerate(end.operands) if k != position])
    end.segments = (len(end.operands),)
    returned.replace_uses(writer.entry.add_argument(returned.type, returned.name))
    returned.op.erase()
    types = (tuple(value.type for value in each) for each in (writer.entry.arguments, end.operands))
    writer.attributes["sym_name"] = StringAttr(
        callers.fresh_symbol(callee, f"{callee.symbol}_into")
    )
    writer.attributes["function_type"] = TypeAttr(FunctionType(*types))
    with builder.at(callee.block, callee):
        return builder.add(writer)


@pattern(
    "forward-scratch",
    Operation,
    when=lambda op, context: context.assume_no_alias and may_copy(op, context),
)
def forward_scratch(statement: Operation, builder: PatternBuilder) -> Answer:
    """Forwards a value that an argument holds only for a while, as bufferization reuses results."""
    analyses = builder.context.analyses
    move = only_move_of(statement, analyses)
    base = move and move.read and base_of(move.read.access.buffer)
    if not (base and function_of_argument(base) and statement.block is base.block):
        return None
    type_ = base.type
    if not (isinstance(type_, MemRefType) and type_.is_identity and type_.has_static_shape):
        return None
    history = History(base, analyses)
    values = history.values_in_sight()[:-1]
    value = next(
        (
            each
            for each in values
            if any(statement in (use.op, *use.op.ancestors()) for use in each)
        ),
        None,
    )
    if not value or not value[0].is_written:
        return None
    own = give_own_buffer(
        value, base, memref.Alloc.create(sizes=[], symbols=[], result=type_), builder
    )
    own.name = base.name
    analyses.catch_up()
    with suppress(Obstacle):
        forward_it = forward_copy if isinstance(statement, memref.Copy) else forward_move
        answer = forward_it.function(statement, builder)
        if isinstance(answer, Rewritten) and not own.block:
            return Tentative.of(answer, None)
    return None


def _holds_a_copy(op: Composite, _: Context) -> bool:
    return Meter(data_layout_of(op)).moved_by(op) is not None


@pattern("forward-other-copy", Composite, when=_holds_a_copy)
def forward_other_copy(op: Composite, builder: PatternBuilder) -> Answer:
    """The same as `forward_copy`, for a clone, a realloc or any other op that is defined by one."""
    bases = [base_of(operand) for operand in op.operands]
    if isinstance(op, Memcpy) and not all(
        isinstance(b.op, memref.Allocation | memref.GetGlobal) for b in bases
    ):
        return Refusal(
            "kept-transfer", "one side of it may be memory of a device, so it stays a copy"
        )
    ops = expand(op, builder)
    builder.context.analyses.catch_up()
    if copy := next((each for each in ops if isinstance(each, memref.Copy)), None):
        with builder.at(builder.block, copy):
            return forward(copy, builder, is_quoted=False)
    with builder.at(builder.block, ops[-1]):
        answer = forward_move.function(ops[-1], builder)
    return answer or Refusal("irregular-move", f"no view of {bases[0]} has the order of {bases[1]}")
