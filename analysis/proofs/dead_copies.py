"""Proves that nothing reads what a copy writes."""

from __future__ import annotations

import itertools

from ...ir import Operation, Value
from ...ir.core import Effect
from ...ir.dialects import linalg, memref, scf
from ...ir.dialects.arith import constant_of
from ..memory.aliasing import BUSY, Aliasing, is_busy, ops_between, views_of
from ..memory.overlap import is_same_view
from ..memory.scope import Scope, base_of, view_chain
from ..outcomes import Proof
from .forwarding import where


def prove_unread(copy: memref.Copy, aliasing: Aliasing) -> Proof | None:
    allocation, block = base_of(copy.target).op, copy.block
    if (
        block
        and isinstance(allocation, memref.Allocation)
        and _is_never_read_again(copy, allocation, aliasing)
    ):
        return Proof((f"{allocation.result} does not escape, and nothing reads it after the copy",))
    later = _next_use(copy)
    assumed: set[str] = set()
    if not (block and copy.next and later and _overwrites(later, copy.target)):
        return None
    if any(aliasing.touches(copy.target, Effect.READ, block, copy.next, later, assumed)):
        return None
    fact = f"{where(later)} overwrites all of {copy.target}, and nothing reads it before that"
    return Proof((fact,), tuple(sorted(assumed)))


def _next_use(copy: memref.Copy) -> Operation | None:
    """The next op of the copy's block that acts on the target's base. For a busy base, only a near one is found."""
    base, block = base_of(copy.target), copy.block
    if is_busy(base) and copy.next and block and block.last:
        near = itertools.islice(ops_between(copy.next, block.last), BUSY)
        users = (
            op
            for op in near
            if not op.is_pure and any(base_of(value) is base for value in op.operands)
        )
        return next((user.ancestor_in(block) for user in users), None)
    users = (user for view in views_of(base) for user in view.users if not user.is_pure)
    tops = (top for user in users if (top := user.ancestor_in(block)) and top.order > copy.order)
    return min(tops, key=lambda op: op.order, default=None)


def _is_never_read_again(
    copy: memref.Copy, allocation: memref.Allocation, aliasing: Aliasing
) -> bool:
    uses = aliasing.uses(allocation.result, newest_first=True)
    reads = ((op, value) for op, value, effect in uses if Effect.READ in effect)
    is_unread = all(
        _comes_earlier(op, copy, allocation) and base_of(value) is allocation.result
        for op, value in reads
    )
    return is_unread and aliasing.is_private(allocation)


def _comes_earlier(read: Operation, copy: memref.Copy, allocation: memref.Allocation) -> bool:
    """In a loop, an earlier op sees the trip before, unless each trip has a buffer of its own and the op names that."""
    top = read.ancestor_in(copy.block)
    return allocation.block is copy.block and top is not None and top.order < copy.order


def _overwrites(op: Operation, target: Value) -> bool:
    if isinstance(op, memref.Copy) or (isinstance(op, linalg.Overwrite) and op.is_plain):
        return _covers(op, op.operands[1], target)
    counters: dict[Value, int | None] = {}
    while isinstance(op, scf.For) and (constant_of(op.lower), constant_of(op.step)) == (0, 1):
        counters[op.variable] = constant_of(op.upper)
        inner = op.body.last and op.body.last.previous
        if not inner or (counters[op.variable] or 0) < 1:
            return False
        op = inner
    if not isinstance(op, memref.Store) or len(
        {index for index in op.indices if index in counters}
    ) < len(counters):
        return False
    taken = [counters.get(index, 1 if constant_of(index) == 0 else None) for index in op.indices]
    is_once = sum(index in counters for index in op.indices) == len(counters)
    return (
        is_once
        and tuple(taken) == getattr(op.memref.type, "shape", None)
        and _covers(op, op.memref, target)
    )


def _covers(site: Operation, written: Value, target: Value) -> bool:
    if base_of(written) is not base_of(target):
        return False
    is_whole = not view_chain(written) and all(view.is_relative for view in view_chain(target))
    return is_whole or is_same_view(Scope(site), written, target)
