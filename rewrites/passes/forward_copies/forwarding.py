"""Lets the users of the value on one side of a copy take the other side."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from ....analysis.accesses.chains import base_of, is_inside
from ....analysis.outcomes import Obstacle, where
from ....analysis.planning.analyses import Analyses
from ....analysis.planning.lifetimes import History
from ....analysis.planning.peaks import Peak
from ....analysis.planning.timelines import order_of
from ....analysis.planning.uses import Use, uses_of
from ....ir import Block, MemRefType, Operation, Value
from ....ir.dialects import func, memref, views
from ....ir.dialects.lanes import LaneAccess
from ...advice import NO_ALIAS_HINT
from ...builder import PatternBuilder
from ...patterns import Answer, Refusal, Replace, Rewritten, Tentative, pattern
from ..shared.buffers import bytes_of, with_its_ops
from ..shared.elements import indexable_base
from ..shared.footprints import footprint
from ..shared.moves import Move, is_plain_copy, may_copy, only_move_of
from ..shared.overlap import is_same_view
from ..shared.split_loops import Factors, take_split
from .candidates import Forwarding
from .costs import check_inner_loops, check_no_division, check_peak, spreads_other_values
from .guards import FITNESS, MayAlias, check_hazards
from .moves_as_copies import views_for
from .new_views import NewView, NewViews, check_users_take, plan_new_view
from .reasons import why_no_candidate

_MANY_USES = 12


@pattern("forward-copy", memref.Copy)
def forward_copy(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Erases a copy. The users of the value on one side of it get the other side."""
    if not is_plain_copy(copy):
        return Refusal(
            "irregular-move", "the copy is not between strided memrefs, in ordinary code"
        )
    return forward(copy, builder, is_quoted=True)


@pattern("forward-move", Operation, when=may_copy)
def forward_move(statement: Operation, builder: PatternBuilder) -> Answer:
    """The same for a transpose or a broadcast, be it an op or loops."""
    move = only_move_of(statement, builder.context.analyses) if statement.regions else None
    return _forward_as_copy(statement, move, builder) if move else None


@pattern("forward-broadcast", Operation, when=may_copy)
def forward_broadcast(statement: Operation, builder: PatternBuilder) -> Answer:
    """The same for a broadcast that is copied again, before a copy becomes its new buffer."""
    analyses = builder.context.analyses
    move = only_move_of(statement, analyses) if statement.regions else None
    if not (move and move.source and 0 in move.source.strides):
        return None
    buffer = base_of(move.write.access.buffer).op
    uses = uses_of(buffer.result) if isinstance(buffer, memref.Allocation) else []
    if not any(isinstance(use.op, memref.Copy) and not use.is_written for use in uses):
        return None
    with suppress(Obstacle):  # `forward_move` will say why
        return _forward_as_copy(statement, move, builder)
    return None


def _forward_as_copy(statement: Operation, move: Move, builder: PatternBuilder) -> Answer:
    """Restates a move as a copy between two views. If that copy has to stay, this is undone."""
    if not move.read or _is_part_of_a_move(statement, builder):
        return None
    source, target = (base_of(reference.access.buffer) for reference in (move.read, move.write))
    if move.source == move.target and source is target:
        message = f"erased {statement.name}, which moves each element to where it is"
        return Replace(code="dead-write", message=message)
    if not any(isinstance(base.op, memref.Allocation) for base in (source, target)):
        raise why_no_candidate(source, target)
    is_outside = not (is_inside(source, statement) or is_inside(target, statement))
    if not (is_outside and (sides := views_for(move, builder))):
        return Refusal("irregular-move", f"no view of {source} has the order of {target}")
    copy = builder.add(memref.Copy.create(source=sides[0], target=sides[1]))
    builder.erase(statement)
    return forward(copy, builder, is_quoted=False)


def _is_part_of_a_move(statement: Operation, builder: PatternBuilder) -> bool:
    return bool(statement.parent and only_move_of(statement.parent, builder.context.analyses))


def _candidates(copy: memref.Copy, builder: PatternBuilder) -> Iterator[Forwarding]:
    """Each value that could live on the other side of the copy, the most rewarding first."""
    analyses = builder.context.analyses
    for into_target in (False, True) if _is_copied_often(copy, analyses) else (True, False):
        dropped, kept = copy.operands if into_target else reversed(copy.operands)
        temporary = base_of(dropped).op
        if not isinstance(temporary, memref.Allocation) or not temporary.type.is_identity:
            continue
        if base_of(kept) is temporary.result:
            continue
        fits = partial(_fits, Forwarding(copy, temporary, into_target, analyses, []))
        for value in History.around(copy, temporary.result, analyses).values_at(copy, fits):
            case = Forwarding(copy, temporary, into_target, analyses, value)
            if _can_be_placed(case):
                yield case


def _is_copied_often(copy: memref.Copy, analyses: Analyses) -> bool:
    """Whether the source has many uses, and the last of them ahead of this copy is a copy too.

    If it moved into the target of each in turn, all its uses would be rewritten each time.
    """
    source = base_of(copy.source).op
    if not isinstance(source, memref.Allocation) or not copy.block:
        return False
    users = analyses.timeline(copy.block).users(source.result)
    end = bisect_left(users, copy.order, key=order_of)
    previous = users[end - 1] if end and len(users) > _MANY_USES else None
    return isinstance(previous, memref.Copy) and previous.source is copy.source


def _fits(case: Forwarding, use: Use) -> bool:
    """A copy of a part will do if the rest of the value is never used."""
    try:
        return case.is_whole or case.subviews_from_dropped(use.buffer) is not None
    except Obstacle:  # elide-copies says why this view stays
        return False


def _can_be_placed(case: Forwarding) -> bool:
    try:
        # A cast of a bare pointer has to stay, so more users make it no worse.
        if isinstance(base_of(case.kept).type, MemRefType):
            indexable_base(case.kept)
        if 0 in case.scope.layout(case.dropped).sizes:
            return False
        return case.is_whole or (bool(case.uses) and all(_fits(case, use) for use in case.uses))
    except Obstacle:  # elide-copies says why this view stays
        return False


def _check_source_is_written(copy: memref.Copy, builder: PatternBuilder) -> None:
    """Any rewrite would be right here, and would hide what is probably the producer's bug."""
    source = base_of(copy.source)
    if not isinstance(source.op, memref.Allocation) or 0 in views.ranked(copy.source).shape:
        return
    if History(source, builder.context.analyses).is_unwritten_at(copy):
        message = f"nothing has written {source}, so this copies undefined values"
        raise Obstacle("unwritten-source", message, source.op)


def forward(copy: memref.Copy, builder: PatternBuilder, *, is_quoted: bool) -> Rewritten:
    """Erases the copy, if a value can live on its other side. Else raises an Obstacle."""
    obstacles: dict[bool, Obstacle] = {}  # for each direction, that of its smallest value
    curable: Obstacle | None = None
    _check_source_is_written(copy, builder)
    for case in _candidates(copy, builder):
        try:
            return _apply(case, builder, builder.context.first_peaks, is_quoted=is_quoted)
        except Obstacle as obstacle:
            obstacles[case.into_target] = obstacle
            if isinstance(obstacle, MayAlias) and obstacle.is_all_in_the_way:
                curable = curable or obstacle
    reason = curable or next(iter(obstacles.values()), None) or why_no_candidate(*copy.operands)
    if merged := _merge_buffers(copy, builder):
        return Tentative.of(merged, Refusal(reason.code, reason.message, reason.blame))
    raise reason


def _merge_buffers(copy: memref.Copy, builder: PatternBuilder) -> Rewritten | None:
    """Gives all the values of a temporary the other operand, where the guards cannot follow them.

    That is so if it is copied back, maybe tile by tile, or if it is used in several blocks.
    """
    analyses = builder.context.analyses
    for into_target, (dropped, kept) in ((True, copy.operands), (False, copy.operands[::-1])):
        if not isinstance(temporary := dropped.op, memref.Allocation) or base_of(kept) is dropped:
            continue
        case = Forwarding(copy, temporary, into_target, analyses, list(uses_of(dropped)))
        copies = [use.op for use in case.uses if isinstance(use.op, memref.Copy)]
        backs = [
            op for op in copies if base_of(op.source if into_target else op.target) is base_of(kept)
        ]
        is_spread = not all(use.op.ancestor_in(temporary.block) for use in case.value)
        if not (backs or is_spread) or not temporary.type.is_identity or not _can_be_placed(case):
            continue
        if not _is_in_sight(case):
            continue
        try:
            for guard in FITNESS:
                guard(case)
            plans, to_move = _plan(case, builder, builder.context.first_peaks)
        except Obstacle:
            continue
        answer = _propose(case, builder, plans, to_move, is_quoted=True)
        builder.erase(
            *(op for op in dict.fromkeys(backs) if is_same_view(analyses.scope(op), *op.operands))
        )
        return answer
    return None


def _is_in_sight(case: Forwarding) -> bool:
    """Whether each use can name the kept operand. A target moves up within the copy's block."""
    users = (use.op for use in case.uses)
    fixed = (op for op in users if not (case.into_target and op.ancestor_in(case.block)))
    return all(case.analyses.dominance.reaches(case.kept, op) for op in fixed)


def forward_whole(copy: memref.Copy, builder: PatternBuilder) -> Rewritten | None:
    """As `forward`, but only if the source's buffer then goes, and the present peak holds."""
    temporary = base_of(copy.source).op
    if not isinstance(temporary, memref.Allocation) or not temporary.type.is_identity:
        return None
    case = Forwarding(
        copy, temporary, True, builder.context.analyses, list(uses_of(temporary.result))
    )
    if spreads_other_values(case) or not _can_be_placed(case):
        return None
    return _apply(case, builder, {}, is_quoted=False)


def _apply(
    case: Forwarding, builder: PatternBuilder, allowed: Mapping[Block, Peak], *, is_quoted: bool
) -> Rewritten:
    """Raises an Obstacle, if at all, ahead of its first edit."""
    try:
        check_hazards(case)
    except MayAlias as hazard:
        # The flag is named only if nothing else is in the way, and --no-assume does not undo it.
        with suppress(Obstacle):
            _plan(case, builder, allowed)
            if not builder.context.no_assume:
                hazard.is_all_in_the_way = True
                hazard.message += NO_ALIAS_HINT
        raise
    return _propose(case, builder, *_plan(case, builder, allowed), is_quoted=is_quoted)


def _plan(
    case: Forwarding, builder: PatternBuilder, allowed: Mapping[Block, Peak]
) -> tuple[dict[Value, NewView], list[Operation]]:
    """What stands in for each use, and what moves up. Raises an Obstacle if it does not pay."""
    check_no_division(case)
    taken = dict.fromkeys(use.buffer for use in case.uses)
    plans = {view: plan_new_view(case, view) for view in taken}
    for view, plan in plans.items():
        check_users_take(case, view, plan)
    check_inner_loops(case, plans)
    to_move = _needed_earlier(case) if case.into_target else []
    check_peak(case, builder.context, allowed)
    return plans, to_move


def _needed_earlier(case: Forwarding) -> list[Operation]:
    """The ops that must move ahead of the value's first write, in their order."""
    first, found = case.span[0], dict.fromkeys(case.early_fills)
    todo = [case.kept, *(value for op in found for inner in op.walk() for value in inner.operands)]
    for needed in todo:
        op = needed.op
        if op and op not in found and op.block is first.block and op.order >= first.order:
            if op is first or not (op.is_pure or isinstance(op, memref.Allocation)):
                blocker = f"{where(op)}, which cannot move ahead of {where(first)}"
                raise Obstacle("target-not-ready", f"{case.kept} depends on {blocker}", op)
            found[op] = None
            todo += op.operands
    return sorted(found, key=lambda op: op.order)


def _propose(
    case: Forwarding,
    builder: PatternBuilder,
    plans: dict[Value, NewView],
    to_move: Sequence[Operation],
    *,
    is_quoted: bool,
) -> Rewritten:
    temporary, base, dropped = case.temporary, base_of(case.kept), case.dropped
    users = (use.op for use in case.uses)
    before = builder.context.quote([temporary, case.copy, *to_move, *users]) if is_quoted else ""
    is_last_value = not any(map(case.stays, uses_of(temporary.result)))
    window = footprint(case.scope, "target" if case.into_target else "source", case.kept, base)
    for op in to_move:
        builder.move(op, case.span[0])
    _redirect(case, plans, builder)
    builder.erase(*(with_its_ops(temporary) if is_last_value else [case.copy]))
    if case.into_target:
        code = "forwarded-into-target"
        message = f"what filled {temporary.result} now writes {base} directly"
    else:
        code = "forwarded-from-source"
        message = f"what read {temporary.result} now reads {base} directly"
    saved = bytes_of(temporary) if is_last_value else 0
    footprints = (window,) if window else ()
    answer = Rewritten(
        code=code, message=message, before=before, bytes_saved=saved, footprints=footprints
    )
    # The guards know which buffers these reach, but not which elements.
    if doubtful := [use.op for use in case.uses if isinstance(use.op, func.Call | LaneAccess)]:
        reason = f"{where(doubtful[0])} may reach more than the elements of {dropped}"
        return Tentative.of(answer, Refusal("other-use", reason, doubtful[0]))
    return answer


def _redirect(case: Forwarding, plans: dict[Value, NewView], builder: PatternBuilder) -> None:
    """Gives each use its view of the kept operand."""
    new_views = NewViews(case, plans, builder)
    operands = {use.op: list(use.op.operands) for use in case.uses}
    splits: dict[Operation, dict[int, Factors]] = {}
    for user, view, positions, _ in case.uses:
        new_view = new_views.value_for(view, user)
        for position in positions:
            operands[user][position] = new_view
            if plans[view].factors:
                splits.setdefault(user, {})[position] = plans[view].factors
    builder.context.redirected.update(operands)
    for user in (user for user in operands if user not in splits):
        user.set_operands(operands[user])
    for user, split in splits.items():
        take_split(user, operands[user], split, builder)
