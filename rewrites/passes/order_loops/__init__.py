"""`order-loops`: reorders and tiles each nest, so that compilers can turn it into vectors."""

from __future__ import annotations

import functools
import itertools

from ....analysis.planning.peaks import live_ranges, typical_bytes
from ....ir import Block, Operation
from ....ir.dialects import func, memref, scf
from ...builder import PatternBuilder
from ...context import Context
from ...patterns import Answer, Pattern, Rewritten
from ..shared.nests import Loop, Nest, has_own_buffers
from .constants import can_relay
from .emitting import PlanWriter
from .plans import Plan, plans_for, present_cycles

_LEAST_GAIN = 1.2


def patterns(min_points: int) -> list[Pattern]:
    """A nest with fewer points is left as it is."""

    def nests(context: Context) -> dict[Operation, int]:
        """The nests that the pass has found, each with the bytes that its tiles may take."""
        effects, found = context.analyses.effects, dict[Operation, int]()
        rooms = functools.cache(functools.partial(_rooms, context=context))
        for op in context.all_ops():
            nest = None if Nest.of(op.parent, effects) else Nest.of(op, effects)
            if nest and nest.loops and nest.points >= min_points:
                top = _statement_of(op)
                found[op] = rooms(top.block).get(top, 0) if top and top.block else 0
        return found

    def order_nest(op: Operation, builder: PatternBuilder) -> Answer:
        return _reorder(op, builder.context.once_per_pass(nests).pop(op), builder)

    return [Pattern("order-nest", scf.Loop, order_nest, lambda op, c: op in c.once_per_pass(nests))]


def _statement_of(op: Operation) -> Operation | None:
    """The op of a function's body that holds this one, if only loops and branches lie between."""
    while isinstance(op.parent, scf.Loop | scf.If):
        op = op.parent
    return op if isinstance(op.parent, func.Function) else None


def _rooms(block: Block, context: Context) -> dict[Operation, int]:
    """A tile takes what a statement leaves of the peak, and a little of what `bands` has saved."""
    changes = dict.fromkeys(block, 0)
    for buffer, (first, last) in live_ranges(block, context.analyses).items():
        size = typical_bytes(buffer) if buffer.block is block else 0
        changes[first] += size
        if last.next:
            changes[last.next] -= size
    loads = dict(zip(changes, itertools.accumulate(changes.values())))
    before, after = context.banded_peaks.get(block, (0, 0))
    spare, peak = min(before - after, after) // 8, max(loads.values())
    has_own = {op for op in block if op.regions and len(op.walk(memref.Allocation)) > 0}
    return {op: spare + (0 if op in has_own else peak - load) for op, load in loads.items()}


def _reorder(op: Operation, room: int, builder: PatternBuilder) -> Answer:
    analyses = builder.context.analyses
    nest = Nest.of(op, analyses.effects)
    if not nest or nest.reductions is None or not has_own_buffers(nest, analyses):
        return None
    plans = plans_for(nest, room, lambda access, loop: can_relay(nest, access, loop, analyses))
    plan, present = min(plans, key=lambda each: each.cycles, default=None), present_cycles(nest)
    if not plan or plan.cycles * _LEAST_GAIN > present:
        return None
    message, before = _described(plan, present), builder.context.quote([op])
    PlanWriter(plan, builder).write()
    builder.erase(op)
    return Rewritten(code="loops-ordered", message=message, before=before)


def _described(plan: Plan, present: float) -> str:
    def named(loop: Loop) -> str:
        return f"{loop.variable} ({loop.most} trips)" if loop.is_bounded else str(loop.variable)

    parts = [f"{named(plan.inner)} is now innermost"] if plan.inner else []
    parts += [f"{named(plan.rows)} goes in rows that share their loads"] if plan.rows else []
    parts += [f"{access.buffer} goes through a tile" for access in plan.staged]
    parts += [f"{access.buffer} is stored in that order" for access in plan.relaid]
    changes = ", ".join(parts or ["the sum is unrolled"])
    return f"{changes}; by estimate, {present / plan.cycles:.1f} times as fast"
