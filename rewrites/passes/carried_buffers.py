"""`uncarry-buffers`: a memref that a loop carries from trip to trip becomes one buffer."""

from __future__ import annotations

from ...analysis.outcomes import Obstacle
from ...ir import Value
from ...ir.dialects import memref, scf
from ...ir.types import BufferType
from ..builder import PatternBuilder
from ..patterns import Answer, Rewritten, pattern
from .carried_guards import Carried


def _stop_carrying(carried: Carried, buffer: Value) -> None:
    loop, position = carried.loop, carried.position
    carried.argument.replace_uses(buffer)
    carried.result.replace_uses(buffer)
    for op in filter(None, (loop, loop.body.last)):
        field = op.operand_fields[-1]
        field.assign(op, [value for k, value in enumerate(field.values(op)) if k != position])
    del loop.body.arguments[position + 1], loop.results[position]
    for values in (loop.body.arguments, loop.results):
        for index, value in enumerate(values):
            value.index = index


def _propose(carried: Carried, builder: PatternBuilder) -> Rewritten:
    carried.check_trips()
    buffer, before = carried.initial, builder.context.quote([carried.loop])
    message = f"the loop no longer carries {carried.argument}"
    if not carried.is_unchanged:
        try:
            carried.check_reuse()
        except Obstacle:
            carried.check_read_only(builder.context.analyses.aliasing)
            buffer = builder.add(memref.Alloc.create(result=carried.argument.type)).result
            builder.add(memref.Copy.create(source=carried.initial, target=buffer))
        with builder.at(carried.loop.body, carried.loop.body.last):
            builder.add(memref.Copy.create(source=carried.next, target=buffer))
            if carried.frees:
                builder.add(memref.Dealloc.create(memref=carried.next))
        builder.erase(*carried.frees)
    _stop_carrying(carried, buffer)
    return Rewritten(code="buffer-uncarried", message=message, before=before)


@pattern("uncarry-buffer", scf.Loop)
def uncarry_buffer(loop: scf.Loop, builder: PatternBuilder) -> Answer:
    """Replaces the first carried memref that one buffer can stand in for."""
    obstacles = []
    for position, result in enumerate(loop.results):
        if isinstance(result.type, BufferType) and scf.yielded(loop.regions[0]):
            try:
                return _propose(Carried(loop, position), builder)
            except Obstacle as obstacle:
                obstacles.append(obstacle)
    if obstacles:
        raise obstacles[0]
    return None


PATTERNS = [uncarry_buffer]
