"""`split-values`: each value that a temporary holds in turn gets a buffer of its own."""

from __future__ import annotations

from collections.abc import Sequence

from ...analysis.accesses.chains import view_chain
from ...analysis.outcomes import Obstacle
from ...analysis.planning.lifetimes import History
from ...analysis.planning.uses import Use, keeps_alive
from ...ir import Operation, Value
from ...ir.dialects import func, memref
from ..builder import PatternBuilder
from ..patterns import Answer, Rewritten, pattern
from .shared.buffers import only_reaches_elements


@pattern("split-values", memref.Allocation, when=lambda op, _: isinstance(op.parent, func.Function))
def split_values(buffer: memref.Allocation, builder: PatternBuilder) -> Answer:
    """Leaves the buffer its last value, so that each can be shrunk and placed by itself."""
    history, effects = (
        History(buffer.result, builder.context.analyses),
        builder.context.analyses.effects,
    )
    if not all(only_reaches_elements(use.op, use.buffer, effects) for use in history.uses):
        return None
    if not history.may_hold_several:
        return None
    try:
        values = [uses for uses in history.values() if any(map(keeps_alive, uses))]
    except Obstacle:
        return None  # the buffer is planned whole
    if len(values) < 2:
        return None
    is_freed = isinstance(buffer, memref.Alloc) and builder.context.frees_buffers
    for uses in values[:-1]:
        own = give_own_buffer(uses, buffer.result, buffer.clone(), builder)
        own.name = ""
        if is_freed and (last := uses[-1].op.ancestor_in(buffer.block)):
            with builder.at(builder.block, last.next):
                builder.add(memref.Dealloc.create(memref=own))
    message = f"each of the {len(values)} values of {buffer.result} now has a buffer of its own"
    return Rewritten(code="values-split", message=message, before=builder.context.quote([buffer]))


def give_own_buffer(
    uses: Sequence[Use], base: Value, allocation: Operation, builder: PatternBuilder
) -> Value:
    """Adds an allocation, which some uses in the builder's block then take in place of a base."""
    with builder.at(builder.block, uses[0].op.ancestor_in(builder.block)):
        stand_ins = {base: builder.add(allocation).results[0]}
    for use in uses:
        for view in reversed(view_chain(use.buffer)):
            if view.result not in stand_ins:
                assert view.block
                is_at_top = view.block is builder.block
                with builder.at(view.block, use.op.ancestor_in(view.block) if is_at_top else view):
                    builder.add(view.clone(stand_ins)).result.name = ""
        use.op.replace_operand(use.buffer, stand_ins[use.buffer])
    return stand_ins[base]


PATTERNS = [split_values]
