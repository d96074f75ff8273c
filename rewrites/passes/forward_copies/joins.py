"""Gives one buffer to all the allocations that control flow hands on as one another.

Such allocations and the results and block arguments between them are a *web*. It can be one buffer
if no two of its values are needed at once, which is left to the checker.
"""

from __future__ import annotations

from ....analysis.accesses.chains import holder_of, sources_of, targets_of, views_of
from ....analysis.planning.lifetimes import History
from ....analysis.planning.timelines import order_of
from ....analysis.planning.uses import uses_of
from ....ir import Operation, Value
from ....ir.dialects import cf, memref, scf
from ...builder import PatternBuilder
from ...context import Context
from ...patterns import Answer, Tentative, pattern
from ..shared.buffers import bytes_of
from ..shared.control_flow import erase_frees, stop_handing_on

_LARGEST_WEB = 64


def _is_handed_on(allocation: memref.Alloc, _: Context) -> bool:
    return any(map(_hands_on, allocation.result.users))


def _hands_on(op: Operation) -> bool:
    return isinstance(
        op, scf.Loop | scf.While | scf.Yield | scf.Condition | cf.Branch | cf.ConditionalBranch
    )


def _web_of(start: Value) -> list[Value] | None:
    """None if any other kind of memref is handed on as one of its values."""
    web = [start]
    for value in web:
        sources = [] if isinstance(value.op, memref.Alloc) else sources_of(value)
        is_joined = value.op is None or isinstance(value.op, memref.Alloc | scf.Structured)
        if sources is None or not is_joined or value.type != start.type or len(web) > _LARGEST_WEB:
            return None
        targets = (
            each for user in value.users if _hands_on(user) for each in targets_of(value, user)
        )
        web += [each for each in dict.fromkeys((*sources, *targets)) if each not in web]
    return web


def _tried(_: Context) -> set[frozenset[Value]]:
    return set()


@pattern("join-buffers", memref.Alloc, when=_is_handed_on)
def join_buffers(allocation: memref.Alloc, builder: PatternBuilder) -> Answer:
    """Replaces the web of an allocation by one buffer, which control flow need not hand on."""
    context = builder.context
    web = _web_of(allocation.result)
    if not web or frozenset(web) in (tried := context.once_per_pass(_tried)):
        return None
    tried.add(frozenset(web))
    allocations = [value.op for value in web if isinstance(value.op, memref.Alloc)]
    if any(op.operands != allocation.operands for op in allocations):
        return None
    before = context.quote(filter(None, map(holder_of, web)))
    users = (user for value in web for view in views_of(value) for user in view.users)
    frees = [user for user in dict.fromkeys(users) if isinstance(user, memref.Dealloc)]
    kept = max(allocations, key=lambda op: op.alignment)
    if (first := _first_op_around(web)) is not kept:
        builder.move(kept, first)
    erase_frees(frees, builder)
    for value in (value for value in web if value is not kept.result):
        value.replace_uses(kept.result)
    stop_handing_on([value for value in web if value.op not in allocations])
    builder.erase(*(op for op in allocations if op is not kept))
    if frees and not any(use.op.is_terminator for use in uses_of(kept.result)):
        _free_after_last_use(kept, builder)
    return Tentative(
        code="buffers-joined",
        message=f"{kept.result} now serves for the {len(allocations)} that control flow handed on",
        before=before,
        bytes_saved=sum(bytes_of(op) for op in allocations if op is not kept),
    )


def _first_op_around(web: list[Value]) -> Operation:
    """An op ahead of which a value is in sight of the whole web."""
    makers = [value.op or (value.block and value.block.first) for value in web]
    paths = [[op, *op.ancestors()][::-1] for op in makers if op]
    levels = list(zip(*paths))
    ops = next((ops for ops in levels if len(set(ops)) > 1), levels[-1])
    assert ops[0].block and ops[0].block.region
    if len({op.block for op in ops}) > 1:
        entry = ops[0].block.region.blocks[0]
        ops = [op for op in (*ops, entry.last) if op and op.block is entry]
    return min(ops, key=order_of)


def _free_after_last_use(allocation: memref.Alloc, builder: PatternBuilder) -> None:
    assert allocation.block and allocation.block.region
    blocks = allocation.block.region.blocks
    builder.context.analyses.catch_up()
    live = History(allocation.result, builder.context.analyses).live_range(lambda _: True)
    if live and len(blocks) == 1:
        places = [live[1].next]
    else:
        places = [block.last for block in blocks if block.last and not block.last.successors]
    for place in places:
        assert place and place.block
        with builder.at(place.block, place):
            builder.add(memref.Dealloc.create(memref=allocation.result))
