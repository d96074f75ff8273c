"""Finds the copies and fills whose target nothing reads."""

from __future__ import annotations

from ...analysis.analyses import Analyses
from ...analysis.memory.aliasing import ops_between
from ...analysis.memory.boxes import lies_within
from ...analysis.memory.chains import base_of
from ...analysis.memory.sites import sites_of
from ...ir import Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref

_FARTHEST_OVERWRITE = 256  # ops; looking further for each copy would take quadratic time


def is_unread(move: Operation, base: Value, analyses: Analyses) -> bool:
    """Whether nothing reads `base` after `move`, or the next op that reaches it overwrites it."""
    return _is_never_read_again(move, base, analyses) or _is_overwritten(move, base, analyses)


def _is_never_read_again(move: Operation, base: Value, analyses: Analyses) -> bool:
    if not isinstance(base.op, memref.Allocation) or not analyses.aliasing.is_private(base):
        return False
    return all(
        _comes_earlier(op, move, base.op) and base_of(access.buffer) is base
        for op, access in analyses.aliasing.uses(base)
        if Effect.READ in access.effect
    )


def _comes_earlier(read: Operation, move: Operation, allocation: memref.Allocation) -> bool:
    """In a loop, an earlier op sees the trip before, unless each trip has a buffer of its own."""
    top = read.ancestor_in(move.block)
    return allocation.block is move.block and top is not None and top.order < move.order


def _is_overwritten(move: Operation, base: Value, analyses: Analyses) -> bool:
    if not (move.next and move.block and move.block.last):
        return False
    effects = analyses.effects
    following = zip(range(_FARTHEST_OVERWRITE), ops_between(move.next, move.block.last))
    later = next((op for _, op in following if base in effects.summary(op).bases), None)
    if later is None or any(
        analyses.aliasing.touches(base, Effect.READ, (move.next, later), set())
    ):
        return False
    return _overwrites(later, move, base, analyses)


def _overwrites(op: Operation, move: Operation, base: Value, analyses: Analyses) -> bool:
    scope = analyses.scope(move)
    first, second = (
        [
            site
            for site in sites_of(scope, statement, analyses.effects)
            if site.effect == Effect.WRITE and base_of(site.access.buffer) is base
        ]
        for statement in (move, op)
    )
    written = [site.region for site in second if site.is_certain and site.region]
    return bool(written) and all(
        site.region and lies_within(scope, site.region, written) for site in first
    )
