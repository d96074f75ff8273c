"""Transposes a constant at compile time, where its readers cannot take it as it is."""

from __future__ import annotations

from ....analysis.accesses.chains import base_of
from ....analysis.outcomes import Obstacle
from ....analysis.planning.regions import tidied
from ....ir import Operation
from ....ir.dialects import memref
from ...builder import PatternBuilder
from ...patterns import Answer, pattern
from ..shared.constants import add_constant, constant_elements
from ..shared.moves import may_copy, only_move_of
from .forwarding import forward


@pattern("lay-out-constant", Operation, when=may_copy)
def lay_out_constant(statement: Operation, builder: PatternBuilder) -> Answer:
    """Replaces a buffer that is filled from a constant by a new constant, in that order."""
    analyses = builder.context.analyses
    move = only_move_of(statement, analyses)
    if not (move and move.read and move.source and move.source.is_static and move.target.is_static):
        return None
    source, buffer = base_of(move.read.access.buffer), base_of(move.write.access.buffer).op
    if not isinstance(buffer, memref.Allocation) or not buffer.type.is_identity or buffer.sizes:
        return None
    written, read = tidied((move.target, move.source))
    is_whole = tidied((written,)) == tidied((buffer.type.layout or written,))
    is_reordered = read.strides not in ((), (1,)) and 0 not in read.strides
    if not (is_whole and is_reordered and not buffer.type.space):
        return None
    elements = constant_elements(source, analyses.callers)
    if not elements or not (laid_out := elements.at(read)):
        return None
    constant = add_constant(builder, source, buffer.type, laid_out, buffer)
    copy = builder.add(memref.Copy.create(source=constant, target=buffer.result))
    builder.erase(statement)
    try:
        answer = forward(copy, builder, is_quoted=False)
    except Obstacle:
        return None  # the other patterns have said why it stays
    answer.code = "constant-laid-out"
    answer.message = f"{buffer.result} is now a constant, reordered from {source}"
    return answer
