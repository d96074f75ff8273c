"""Finds the copies whose target nothing reads."""

from __future__ import annotations

from ...analysis.analyses import Analyses
from ...analysis.memory.aliasing import ops_between
from ...analysis.memory.boxes import lies_within
from ...analysis.memory.chains import base_of
from ...analysis.memory.sites import sites_of
from ...ir import Operation
from ...ir.accesses import Effect
from ...ir.dialects import memref

_FARTHEST_OVERWRITE = 256  # ops; looking further for each copy would take quadratic time


def is_unread(copy: memref.Copy, analyses: Analyses) -> bool:
    """Whether nothing reads the target again, or the next op that reaches it overwrites it."""
    return _is_never_read_again(copy, analyses) or _is_overwritten(copy, analyses)


def _is_never_read_again(copy: memref.Copy, analyses: Analyses) -> bool:
    base = base_of(copy.target)
    if not isinstance(base.op, memref.Allocation) or not analyses.aliasing.is_private(base):
        return False
    return all(
        _comes_earlier(op, copy, base.op) and base_of(access.buffer) is base
        for op, access in analyses.aliasing.uses(base)
        if Effect.READ in access.effect
    )


def _comes_earlier(read: Operation, copy: memref.Copy, allocation: memref.Allocation) -> bool:
    """In a loop, an earlier op sees the trip before, unless each trip has a buffer of its own."""
    top = read.ancestor_in(copy.block)
    return allocation.block is copy.block and top is not None and top.order < copy.order


def _is_overwritten(copy: memref.Copy, analyses: Analyses) -> bool:
    if not (copy.next and copy.block and copy.block.last):
        return False
    base, effects = base_of(copy.target), analyses.effects
    following = zip(range(_FARTHEST_OVERWRITE), ops_between(copy.next, copy.block.last))
    later = next((op for _, op in following if base in effects.summary(op).bases), None)
    if later is None or any(
        analyses.aliasing.touches(base, Effect.READ, (copy.next, later), set())
    ):
        return False
    return _overwrites(later, copy, analyses)


def _overwrites(op: Operation, copy: memref.Copy, analyses: Analyses) -> bool:
    scope = analyses.scope(copy)
    target = scope.layout(copy.target)
    written = [
        site.region
        for site in sites_of(scope, op, analyses.effects)
        if site.is_certain and site.effect == Effect.WRITE and site.region
        if base_of(site.access.buffer) is base_of(copy.target)
    ]
    return bool(written) and lies_within(scope, target, written)
