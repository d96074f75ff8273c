"""`write-in-place`: an elementwise op whose input dies there needs only one buffer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...analysis.accesses.chains import base_of
from ...analysis.outcomes import Obstacle
from ...analysis.planning.analyses import Analyses
from ...analysis.planning.lifetimes import uses_of
from ...analysis.planning.references import Reference, regions_of
from ...analysis.planning.regions import is_one_to_one, lies_within
from ...ir import MemRefType, Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref
from ..builder import PatternBuilder
from ..patterns import Answer, pattern
from .forward_copies.forwarding import forward_whole
from .shared.move_statements import is_straight_line


@pattern("write-in-place", memref.Allocation)
def write_in_place(buffer: memref.Allocation, builder: PatternBuilder) -> Answer:
    """Erases a buffer whose last reader is elementwise. Its writers get that op's output.

    `out = f(in)` is restated as a copy of `in` to `out` and `out = f(out)`, and the copy is then
    forwarded like any other.
    """
    analyses = builder.context.analyses
    statement = _last_user(buffer)
    if statement is None or not is_straight_line(statement) or not statement.regions:
        return None
    if analyses.effects.summary(statement).bases.get(buffer.result) != Effect.READ:
        return None
    try:
        if not (operands := _input_and_output(statement, buffer.result, analyses)):
            return None
        source, target = operands
        with builder.at(builder.block, statement):
            copy = builder.add(memref.Copy.create(source=source, target=target))
        readers = [op for op in statement.walk() if source in op.operands]
        for op in readers:
            op.replace_operand(source, target)
        analyses.effects.forget(readers)
        answer = forward_whole(copy, builder)
    except Obstacle:
        return None  # nothing was moved, so there is no miss to explain
    if answer:
        builder.context.redirected.update(readers)
        answer.code = "written-in-place"
        answer.message = (
            f"{statement.name} at line {statement.location.line} now updates {base_of(target)} "
            f"in place, so {buffer.result} is not needed"
        )
    return answer


def _last_user(buffer: memref.Allocation) -> Operation | None:
    tops = [use.op.ancestor_in(buffer.block) for use in uses_of(buffer)]
    return max(filter(None, tops), key=lambda op: op.order) if tops and all(tops) else None


def _input_and_output(
    statement: Operation, base: Value, analyses: Analyses
) -> tuple[Value, Value] | None:
    """The view of `base` that the statement reads, and one of its shape that it fills in step."""
    summary = analyses.effects.summary(statement)
    if summary.ambient or summary.may_stop:
        return None
    scope = analyses.scope(statement)
    references = regions_of(scope, statement, analyses.effects)
    reads = [reference for reference in references if base_of(reference.access.buffer) is base]
    source = reads[0].access.buffer
    for write in _whole_writes(references):
        target = write.access.buffer
        is_outside = not (write.domain.defines(source) or write.domain.defines(target))
        is_in_step = all(_is_read_for(read, source, write, references) for read in reads)
        if is_outside and is_in_step and _are_alike(source, target):
            assert write.region
            if lies_within(scope, scope.layout(target), [write.region]):
                return source, target
    return None


def _whole_writes(references: Sequence[Reference]) -> Iterator[Reference]:
    """The writes that reach no element twice, in a buffer that nothing else here reaches."""
    for write in references:
        if write.effect == Effect.WRITE and write.is_certain and write.region:
            base = base_of(write.access.buffer)
            is_alone = (
                sum(base_of(reference.access.buffer) is base for reference in references) == 1
            )
            if is_alone and is_one_to_one(write.domain.scope, write.region):
                yield write


def _is_read_for(
    read: Reference, source: Value, write: Reference, references: Sequence[Reference]
) -> bool:
    """Whether each trip reads, ahead of its write, only the element of the same indices."""
    is_earlier = read.domain is write.domain and references.index(read) < references.index(write)
    is_same = (read.indices, read.static_indices) == (write.indices, write.static_indices)
    return is_earlier and read.access.buffer is source and is_same


def _are_alike(source: Value, target: Value) -> bool:
    first, second = source.type, target.type
    if not (isinstance(first, MemRefType) and isinstance(second, MemRefType)):
        return False
    return (first.shape, first.element, first.space) == (second.shape, second.element, second.space)


PATTERNS = [write_in_place]
