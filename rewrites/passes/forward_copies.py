"""`forward-copies`: removes a copy, and the temporary buffer on one side of it."""

from __future__ import annotations

from ...analysis.memory.chains import base_of, view_chain, views_of
from ...analysis.memory.elements import indexable_base
from ...analysis.outcomes import Obstacle, where
from ...ir import MemRefType, Operation, Value
from ...ir.dialects import func, gpu, memref, scf, views
from ...ir.dialects.builtin import data_layout_of
from ..builder import PatternBuilder
from ..patterns import Answer, Replace, Rewritten, pattern
from .dead_copies import is_unread
from .forward_guards import Forwarding, any_element
from .stand_ins import StandIn, StandIns, plan_stand_in


def _with_its_ops(buffer: memref.Allocation) -> list[Operation]:
    """The allocation, its views and its deallocs: all that is left of an unaccessed buffer."""
    return [buffer, *(user for value in views_of(buffer.result) for user in value.users)]


def _bytes(buffer: memref.Allocation) -> int:
    return buffer.type.bytes_held(data_layout_of(buffer)) or 0


def _is_only_used_by(buffer: memref.Allocation, copy: memref.Copy) -> bool:
    for op in _with_its_ops(buffer)[1:]:
        is_plain_view = isinstance(op, views.View) and len(op.results) == 1
        if not (op is copy or is_plain_view or isinstance(op, memref.Dealloc)):
            return False
    return True


def _is_straight_line(copy: memref.Copy) -> bool:
    ranked = all(
        isinstance(operand.type, MemRefType) and operand.type.layout for operand in copy.operands
    )
    return ranked and isinstance(copy.parent, func.Function | scf.Structured | gpu.Launch)


@pattern("dead-copy", memref.Copy)
def dead_copy(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Erases a copy that nothing reads, and its target too if that has no other use."""
    if not _is_straight_line(copy) or not is_unread(copy, builder.context.analyses):
        return None
    buffer = base_of(copy.target).op
    message = f"erased a copy to {copy.target} that nothing reads"
    if not isinstance(buffer, memref.Allocation) or not _is_only_used_by(buffer, copy):
        return Replace(code="dead-copy", message=message)
    ops, saved = _with_its_ops(buffer), _bytes(buffer)
    before = builder.context.quote(ops)
    builder.erase(*ops)
    return Rewritten(code="dead-copy", message=message, before=before, bytes_saved=saved)


def _candidate(copy: memref.Copy, builder: PatternBuilder, into_target: bool) -> Forwarding | None:
    anchor, home = copy.operands if into_target else reversed(copy.operands)
    temporary = base_of(anchor).op
    if not _is_straight_line(copy) or not isinstance(temporary, memref.Allocation):
        return None
    if not temporary.type.is_identity or base_of(home) is temporary.result:
        return None
    case = Forwarding(copy, temporary, into_target, builder.context.analyses)
    try:
        if not _is_on_a_bare_pointer(home):
            indexable_base(home)
        if 0 in case.scope.layout(anchor).sizes:
            return None
        # A copy of a part will do if the rest of the temporary is never used.
        used = (case.subviews_from_anchor(value) for _, value in case.uses)
        return case if case.is_whole or (case.uses and None not in used) else None
    except Obstacle:  # elide-copies says why this view stays
        return None


def _is_on_a_bare_pointer(value: Value) -> bool:
    """A cast of an unranked memref has to stay, so more users make it no worse."""
    return not isinstance(base_of(value).type, MemRefType)


@pattern("forward-copy", memref.Copy)
def forward_copy(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Erases a copy and the temporary on one side of it, whose users get the other side."""
    cases = [
        case for into_target in (True, False) if (case := _candidate(copy, builder, into_target))
    ]
    obstacles = []
    for case in cases:
        try:
            case.check()
            _check_no_division(case)
            plans = {value: plan_stand_in(case, value) for _, value in case.uses}
            to_move = _needed_earlier(case.home, case.span[0]) if case.into_target else []
        except Obstacle as obstacle:
            obstacles.append(obstacle)
        else:
            return _propose(case, builder, plans, to_move)
    if obstacles:
        raise obstacles[0]
    return None


def _check_no_division(case: Forwarding) -> None:
    if not view_chain(case.home) or _is_on_a_bare_pointer(case.home):
        return
    scope = case.analyses.scope(case.copy)
    if any_element(scope, case.home)[1].located(scope, may_divide=False) is None:
        raise Obstacle(
            "needs-division",
            f"each access to {case.home} would divide; one copy is cheaper",
            case.home.op,
        )


def _needed_earlier(value: Value, first: Operation) -> list[Operation]:
    """The ops that must move up for `value` to be defined ahead of `first`, in their order."""
    found: dict[Operation, None] = {}
    todo = [value]
    for needed in todo:
        op = needed.op
        if op and op not in found and op.block is first.block and op.order >= first.order:
            if op is first or not (op.is_pure or isinstance(op, memref.Allocation)):
                message = (
                    f"{value} depends on {where(op)}, which cannot move ahead of {where(first)}"
                )
                raise Obstacle("target-not-ready", message, op)
            found[op] = None
            todo += op.operands
    return sorted(found, key=lambda op: op.order)


def _propose(
    case: Forwarding,
    builder: PatternBuilder,
    plans: dict[Value, StandIn],
    to_move: list[Operation],
) -> Rewritten:
    first, temporary, base = case.span[0], case.temporary, base_of(case.home)
    before = builder.context.quote(
        [temporary, case.copy, *to_move, *(user for user, _ in case.uses)]
    )
    for op in to_move:
        builder.move(op, first)
    stand_ins = StandIns(case, plans, builder)
    if case.into_target:
        code = "forwarded-into-target"
        message = f"what filled {temporary.result} now writes {base} directly"
    else:
        code = "forwarded-from-source"
        message = f"what read {temporary.result} now reads {base} directly"
    for user, value in case.uses:
        user.replace_operand(value, stand_ins.value_for(value, user))
    saved = _bytes(temporary)
    builder.erase(*_with_its_ops(temporary))
    return Rewritten(code=code, message=message, before=before, bytes_saved=saved)


PATTERNS = [dead_copy, forward_copy]
