"""`write-in-place`: an elementwise op whose input dies there needs only one buffer."""

from __future__ import annotations

from ...analysis.accesses.chains import base_of, is_inside
from ...analysis.outcomes import Obstacle
from ...analysis.planning.analyses import Analyses
from ...analysis.planning.in_place import write_in_step
from ...analysis.planning.lifetimes import History
from ...analysis.planning.references import regions_of
from ...analysis.planning.regions import lies_within
from ...ir import MemRefType, Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref
from ..builder import PatternBuilder
from ..patterns import Answer, pattern
from .forward_copies.forwarding import forward_whole
from .shared.moves import is_straight_line


@pattern("write-in-place", memref.Allocation)
def write_in_place(buffer: memref.Allocation, builder: PatternBuilder) -> Answer:
    """Erases a buffer whose last reader is elementwise. Its writers get that op's output.

    `out = f(in)` is restated as a copy of `in` to `out` and `out = f(out)`, and the copy is then
    forwarded like any other.
    """
    analyses = builder.context.analyses
    history = History(buffer.result, analyses)
    if not (live := history.live_range(lambda _: True)) or not history.is_known:
        return None
    if not is_straight_line(statement := live[1]) or not statement.regions:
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


def _input_and_output(
    statement: Operation, base: Value, analyses: Analyses
) -> tuple[Value, Value] | None:
    """The view of `base` that the statement reads, and one of its shape that it fills in step."""
    summary = analyses.effects.summary(statement)
    if summary.ambient or summary.may_stop:
        return None
    scope = analyses.scope(statement)
    references = regions_of(scope, statement, analyses.effects)
    sources = {each.access.buffer for each in references if base_of(each.access.buffer) is base}
    targets = [each.access.buffer for each in references if each.effect is Effect.WRITE]
    if len(sources) != 1:
        return None
    (source,) = sources
    for target in targets:
        if (
            is_inside(source, statement)
            or is_inside(target, statement)
            or not _are_alike(source, target)
        ):
            continue
        whole = scope.layout(target)
        overlay = scope.layout(source)._replace(sizes=whole.sizes), whole
        write = write_in_step(scope, references, base, base_of(target), overlay)
        if (
            write
            and write.is_certain
            and write.region
            and lies_within(scope, whole, [write.region])
        ):
            return source, target
    return None


def _are_alike(source: Value, target: Value) -> bool:
    first, second = source.type, target.type
    if not (isinstance(first, MemRefType) and isinstance(second, MemRefType)):
        return False
    return (first.shape, first.element, first.space) == (second.shape, second.element, second.space)


PATTERNS = [write_in_place]
