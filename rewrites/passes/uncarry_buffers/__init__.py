"""`uncarry-buffers`: a memref that a loop carries from trip to trip becomes one buffer."""

from __future__ import annotations

from contextlib import suppress

from ....analysis.outcomes import Obstacle
from ....analysis.planning.analyses import Analyses
from ....analysis.planning.lifetimes import History
from ....ir import Value
from ....ir.dialects import memref, scf
from ....ir.types import BufferType
from ...advice import NO_ALIAS_HINT
from ...builder import PatternBuilder
from ...context import Context
from ...patterns import Answer, Rewritten, pattern
from ..shared.control_flow import erase_frees, stop_handing_on
from .guards import Carried


def _check_read_only(carried: Carried, context: Context) -> None:
    """Raises an Obstacle, which names --assume-no-alias if that would get past it."""
    try:
        carried.check_read_only(context.analyses)
    except Obstacle as obstacle:
        if not (context.assume_no_alias or context.no_assume):
            with suppress(Obstacle):
                carried.check_read_only(Analyses(assume_no_alias=True))
                obstacle.message += NO_ALIAS_HINT
        raise


def _refill(carried: Carried, builder: PatternBuilder) -> tuple[Value, list[Value]]:
    """Makes each trip end by filling one buffer. Returns that, and the flags that lost a use."""
    loop, buffer, frees = carried.loop, carried.initial, carried.frees
    try:
        carried.check_reuse()
        # A bare dealloc of the result serves the one buffer as it is.
        last_frees = [op for op in carried.last_frees if op.block is not loop.block]
        needs_free = bool(last_frees)
    except Obstacle:
        _check_read_only(carried, builder.context)
        buffer = builder.add(memref.Alloc.create(result=carried.argument.type)).result
        builder.add(memref.Copy.create(source=carried.initial, target=buffer))
        last_frees, needs_free = carried.last_frees, True
    if needs_free:
        live = History(carried.result, builder.context.analyses).live_range(lambda _: True)
        with builder.at(builder.block, (live[1] if live else loop).next):
            builder.add(memref.Dealloc.create(memref=buffer))
    with builder.at(loop.body, loop.body.last):
        builder.add(memref.Copy.create(source=carried.next, target=buffer))
        if isinstance(carried.next.op, memref.Alloc):
            builder.add(memref.Dealloc.create(memref=carried.next))
    return buffer, erase_frees([*frees, *last_frees], builder)


def _propose(carried: Carried, builder: PatternBuilder) -> Rewritten:
    carried.check_trips()
    loop, before = carried.loop, builder.context.quote([carried.loop])
    message = f"the loop no longer carries {carried.argument}"
    buffer, flags = (carried.initial, []) if carried.is_unchanged else _refill(carried, builder)
    carried.argument.replace_uses(buffer)
    carried.result.replace_uses(buffer)
    for position in reversed(range(len(loop.results))):
        slot = loop.carried[position], loop.results[position]
        is_spent = any(v in flags for v in slot) and not any(v.is_used for v in slot)
        if is_spent or position == carried.position:
            stop_handing_on(slot)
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
