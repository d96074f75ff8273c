"""`forward-copies`: removes a copy, and the temporary buffer on one side of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...analysis.memory.chains import base_of, is_inside, views_of
from ...analysis.memory.elements import indexable_base
from ...analysis.memory.live_ranges import History
from ...analysis.outcomes import Obstacle, where
from ...ir import MemRefType, Operation, Value
from ...ir.dialects import memref, views
from ...ir.dialects.builtin import data_layout_of
from ..builder import PatternBuilder
from ..patterns import Answer, Replace, Rewritten, pattern
from .dead_copies import is_unread
from .forward_costs import check_inner_loops, check_no_division, check_peak
from .forward_guards import check_hazards
from .forwarding import Forwarding
from .move_statements import is_straight_line, only_move_of
from .repeat_fills import repeat_fill
from .stand_ins import StandIn, StandIns, plan_stand_in, static_cast


def _with_its_ops(buffer: memref.Allocation) -> list[Operation]:
    """The allocation, its views and its deallocs: all that is left of an unaccessed buffer."""
    return [buffer, *(user for value in views_of(buffer.result) for user in value.users)]


def _bytes(buffer: memref.Allocation) -> int:
    return buffer.type.bytes_held(data_layout_of(buffer)) or 0


def _is_only_used_by(buffer: memref.Allocation, move: Operation) -> bool:
    for op in _with_its_ops(buffer)[1:]:
        is_plain_view = isinstance(op, views.View) and len(op.results) == 1
        is_the_move = op is move or move in op.ancestors()
        if not (is_the_move or is_plain_view or isinstance(op, memref.Dealloc)):
            return False
    return True


def _is_plain(copy: memref.Copy) -> bool:
    types = (operand.type for operand in copy.operands)
    return is_straight_line(copy) and all(isinstance(t, MemRefType) and t.layout for t in types)


@pattern("dead-copy", memref.Copy)
def dead_copy(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Erases a copy that nothing reads, and its target too if that has no other use."""
    if not _is_plain(copy):
        return None
    message = f"erased a copy to {copy.target} that nothing reads"
    return _erase_if_unread(copy, base_of(copy.target), builder, "dead-copy", message)


def _erase_if_unread(
    move: Operation, base: Value, builder: PatternBuilder, code: str, message: str
) -> Answer:
    if not is_unread(move, base, builder.context.analyses):
        return None
    builder.context.peak_allowed(move)
    buffer = base.op
    if not isinstance(buffer, memref.Allocation) or not _is_only_used_by(buffer, move):
        return Replace(code=code, message=message)
    ops = [op for op in _with_its_ops(buffer) if move not in op.ancestors()]
    ops, saved = list(dict.fromkeys([*ops, move])), _bytes(buffer)
    before = builder.context.quote(ops)
    builder.erase(*ops)
    return Rewritten(code=code, message=message, before=before, bytes_saved=saved)


@pattern("forward-copy", memref.Copy)
def forward_copy(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Erases a copy. The users of the value on one side of it get the other side."""
    return _forward(copy, builder, is_quoted=True) if _is_plain(copy) else None


@pattern("forward-move", Operation)
def forward_move(statement: Operation, builder: PatternBuilder) -> Answer:
    """The same two rewrites for a fill, a transpose or a broadcast, be it an op or loops."""
    move = only_move_of(statement, builder.context.analyses) if statement.regions else None
    if move is None or is_inside(target := base_of(move.write.access.buffer), statement):
        return None
    message = f"erased {statement.name}, whose writes to {target} nothing reads"
    if erased := _erase_if_unread(statement, target, builder, "dead-write", message):
        return erased
    if not (move.read and move.source and move.source.is_static and move.target.is_static):
        return None
    source = base_of(move.read.access.buffer)
    is_dense = all(isinstance(b.type, MemRefType) and b.type.is_identity for b in (source, target))
    is_local = any(b.op and b.op.block is statement.block for b in (source, target))
    if not is_dense or not is_local or is_inside(source, statement):
        return None
    # It is a copy between two views. If that copy has to stay, this is undone.
    builder.context.peak_allowed(statement)
    sides = [static_cast(builder, *side) for side in ((source, move.source), (target, move.target))]
    sides[0].name, sides[1].name = source.name, target.name  # for the remarks
    copy = builder.add(memref.Copy.create(source=sides[0], target=sides[1]))
    builder.erase(statement)
    return _forward(copy, builder, is_quoted=False)


def _candidates(copy: memref.Copy, builder: PatternBuilder) -> Iterator[Forwarding]:
    """Each value that could live on the other side of the copy, the most rewarding first."""
    analyses = builder.context.analyses
    for into_target in (True, False):
        anchor, home = copy.operands if into_target else reversed(copy.operands)
        temporary = base_of(anchor).op
        if not isinstance(temporary, memref.Allocation) or not temporary.type.is_identity:
            continue
        for value in History(temporary, analyses).values_at(copy):
            case = Forwarding(copy, temporary, into_target, analyses, value)
            if base_of(home) is not temporary.result and _can_be_placed(case):
                yield case


def _can_be_placed(case: Forwarding) -> bool:
    try:
        # A cast of a bare pointer has to stay, so more users make it no worse.
        if isinstance(base_of(case.home).type, MemRefType):
            indexable_base(case.home)
        if 0 in case.scope.layout(case.anchor).sizes:
            return False
        # A copy of a part will do if the rest of the value is never used.
        parts = (case.subviews_from_anchor(use.buffer) for use in case.uses)
        return case.is_whole or (bool(case.uses) and None not in parts)
    except Obstacle:  # elide-copies says why this view stays
        return False


def _check_source_is_written(copy: memref.Copy, builder: PatternBuilder) -> None:
    """Any rewrite would be right here, and would hide what is probably the producer's bug."""
    source = base_of(copy.source)
    if not isinstance(source.op, memref.Allocation):
        return
    if History(source.op, builder.context.analyses).is_unwritten_at(copy):
        message = f"nothing has written {source}, so this copies undefined values"
        raise Obstacle("unwritten-source", message, source.op)


def _forward(copy: memref.Copy, builder: PatternBuilder, *, is_quoted: bool) -> Answer:
    obstacles: dict[bool, Obstacle] = {}  # for each direction, that of its smallest value
    builder.context.peak_allowed(copy)
    _check_source_is_written(copy, builder)
    for case in _candidates(copy, builder):
        try:
            check_hazards(case)
            check_no_division(case)
            plans = {use.buffer: plan_stand_in(case, use.buffer) for use in case.uses}
            check_inner_loops(case, plans)
            to_move = _needed_earlier(case) if case.into_target else []
            check_peak(case, builder.context)
        except Obstacle as obstacle:
            obstacles[case.into_target] = obstacle
        else:
            return _propose(case, builder, plans, to_move, is_quoted=is_quoted)
    if obstacles:
        raise next(iter(obstacles.values()))
    return None


def _needed_earlier(case: Forwarding) -> list[Operation]:
    """The ops that must move ahead of the value's first write, in their order."""
    first, found = case.span[0], dict.fromkeys(case.early_fills)
    todo = [case.home, *(value for op in found for inner in op.walk() for value in inner.operands)]
    for needed in todo:
        op = needed.op
        if op and op not in found and op.block is first.block and op.order >= first.order:
            if op is first or not (op.is_pure or isinstance(op, memref.Allocation)):
                blocker = f"{where(op)}, which cannot move ahead of {where(first)}"
                raise Obstacle("target-not-ready", f"{case.home} depends on {blocker}", op)
            found[op] = None
            todo += op.operands
    return sorted(found, key=lambda op: op.order)


def _propose(
    case: Forwarding,
    builder: PatternBuilder,
    plans: dict[Value, StandIn],
    to_move: Sequence[Operation],
    *,
    is_quoted: bool,
) -> Rewritten:
    temporary, base = case.temporary, base_of(case.home)
    users = (use.op for use in case.uses)
    before = builder.context.quote([temporary, case.copy, *to_move, *users]) if is_quoted else ""
    is_last_value = not case.other_users
    for op in to_move:
        builder.move(op, case.span[0])
    stand_ins = StandIns(case, plans, builder)
    for user, view, positions, _ in case.uses:
        stand_in = stand_ins.value_for(view, user)
        user.set_operands([stand_in if k in positions else v for k, v in enumerate(user.operands)])
    builder.erase(*(_with_its_ops(temporary) if is_last_value else [case.copy]))
    if case.into_target:
        code = "forwarded-into-target"
        message = f"what filled {temporary.result} now writes {base} directly"
    else:
        code = "forwarded-from-source"
        message = f"what read {temporary.result} now reads {base} directly"
    saved = _bytes(temporary) if is_last_value else 0
    return Rewritten(code=code, message=message, before=before, bytes_saved=saved)


PREPARATION = [repeat_fill]
PATTERNS = [dead_copy, forward_copy, forward_move]
