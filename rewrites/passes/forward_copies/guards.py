"""Decides whether a temporary may live in the other operand of its copy, and says why not."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from ....analysis.accesses.chains import base_of, deferred_by
from ....analysis.outcomes import Obstacle, where
from ....analysis.planning import timelines
from ....analysis.planning.address_bounds import bounds_of_layout
from ....analysis.planning.aliasing import ops_between
from ....analysis.planning.in_place import write_in_step
from ....analysis.planning.layout_conflicts import check_layout_agrees
from ....analysis.planning.lifetimes import History
from ....analysis.planning.references import regions_of
from ....analysis.planning.regions import are_apart
from ....analysis.planning.timelines import in_order, is_local, is_named
from ....ir import Operation, Value
from ....ir.accesses import TOUCH, Effect, MemoryAccess
from ....ir.dialects import affine, memref
from ..shared.buffers import only_reaches_elements
from ..shared.elements import any_element, element_at
from ..shared.overlap import are_disjoint, certainly_overlaps_itself
from .candidates import Forwarding

_CHANGE = Effect.WRITE | Effect.FREE


def _same_memory_space(case: Forwarding) -> None:
    if getattr(case.kept.type, "space", None) != case.temporary.type.space:
        raise Obstacle(
            "memory-space",
            f"{case.temporary.result} and {case.kept} are in different memory spaces",
            case.temporary,
        )


def _only_element_accesses(case: Forwarding) -> None:
    for user, value, *_ in case.uses:
        if (
            isinstance(user, memref.Dim)
            and not affine.is_symbol(user.result)
            and _feeds_affine(user.result)
        ):
            raise Obstacle(
                "other-use",
                f"the size of {value} is an affine symbol, which that of {case.kept} may not be",
                user,
            )
        if not only_reaches_elements(user, value, case.analyses.effects):
            raise Obstacle(
                "other-use",
                f"{value} is also taken by {where(user)}, which may keep or compare its address",
                user,
            )


def _not_deferred(case: Forwarding) -> None:
    for user, value, *_ in case.uses:
        if outer := deferred_by(user, case.temporary.result):
            raise Obstacle(
                "other-use",
                f"{value} is used inside {where(outer)}, which may run its region later",
                outer,
            )


def _feeds_affine(value: Value) -> bool:
    seen = {value}
    todo = [value]
    for current in todo:
        for user in current.users:
            if user.name.startswith("affine.") or user.is_opaque:
                return True
            todo += (result for result in user.results if result not in seen)
            seen.update(user.results)
    return False


def _no_address_promises(case: Forwarding) -> None:
    for user, value, *_ in case.uses:
        if hints := memref.promises_of(user):
            raise Obstacle(
                "access-hint",
                f"{where(user)} promises '{hints[0]}' of {value}, which {case.kept} may not keep",
                user,
            )


def _copied_once_for_each_fill(case: Forwarding) -> None:
    if not case.into_target or case.temporary.block is case.block:
        return
    if History.around(case.copy, case.temporary.result, case.analyses).block is not case.block:
        holder = case.block.parent
        message = (
            "the copy is conditional or in a loop, "
            f"so it may not run exactly once for each {case.temporary.result}"
        )
        raise Obstacle("conditional-copy", message, holder)


def _used_on_one_side(case: Forwarding) -> None:
    for user, value, _, is_written in case.uses:
        top = user.ancestor_in(case.block)
        if case.into_target and (top is None or (is_written and top.order >= case.copy.order)):
            message = f"{value} is used again after the copy, by {where(user)}"
            raise Obstacle("used-after-copy", message, user)
        if not case.into_target and (top is None or top.order <= case.copy.order):
            raise Obstacle(
                "used-outside-copy",
                f"{where(user)} may use {value} when the copy has not just run",
                user,
            )


def _holds_only_the_copy(case: Forwarding) -> None:
    for use in () if case.into_target else case.uses:
        if use.is_written:
            message = f"{use.buffer} is also written, by {where(use.op)}"
            raise Obstacle("temporary-written", message, use.op)


def _disturbances(
    case: Forwarding, may_overlap: Callable[[Value, Value], bool]
) -> Iterator[tuple[Operation, MemoryAccess | None]]:
    """Until the copy, nothing else may reach the kept operand. After it, nothing may change it."""
    first, last = case.span
    for wanted, span in ((TOUCH, (first, case.copy)), (_CHANGE, (case.copy, last))):
        suspects = _may_reach_kept(case, *span, may_overlap, only_changers=wanted == _CHANGE)
        yield from case.aliasing.touches_among(suspects, case.kept, wanted, case.assumed)


def _may_reach_kept(
    case: Forwarding,
    first: Operation,
    last: Operation,
    may_overlap: Callable[[Value, Value], bool],
    *,
    only_changers: bool,
) -> Iterable[Operation]:
    """The ops from `first` to `last`, but for those known not to reach the kept operand."""
    base, orders = base_of(case.kept), (first.order, last.order)
    nearby = list(islice(ops_between(first, last), timelines.SHORT_WALK + 1))
    if len(nearby) <= timelines.SHORT_WALK or not (is_local(base) or is_named(base)):
        return ops_between(first, last)
    timeline = case.analyses.timeline(case.block)
    bounds = bounds_of_layout(case.scope.layout(case.kept), base)
    reaching = timeline.reaching(base, orders, bounds, may_overlap, only_changers=only_changers)
    return in_order(timeline.wild(orders), reaching)


class MayAlias(Obstacle):
    """A hazard that `--assume-no-alias` would rule out, with no other hazard behind it."""

    is_all_in_the_way = False  # with the flag, the copy would go


def _hazards(
    case: Forwarding, may_overlap: Callable[[Value, Value], bool]
) -> Iterator[tuple[Obstacle, bool]]:
    """What disturbs the kept operand, and whether `--assume-no-alias` would rule that out."""
    for op, access in _disturbances(case, may_overlap):
        top = op.ancestor_in(case.block)
        if op is case.copy or top in case.early_fills:
            continue
        if (
            access
            and top
            and (_is_in_step(case, top, access) or _is_disjoint(case, top, op, access))
        ):
            continue
        is_promisable = bool(access and case.aliasing.is_promisable(case.kept, access.buffer))
        yield _disturbed_by(case, op, access), is_promisable


def _kept_undisturbed(case: Forwarding) -> None:
    aliasing = case.aliasing
    hazards = _hazards(case, lambda kept, other: aliasing.may_conflict(kept, other, case.assumed))
    first, is_promisable = next(hazards, (None, False))
    if first is None:
        return
    if not is_promisable:
        raise first
    for obstacle, is_promisable in _hazards(case, lambda *pair: not aliasing.is_promisable(*pair)):
        if not is_promisable:
            raise obstacle
    try:
        _copy_is_reached(case)
    except Obstacle:
        raise first from None
    raise MayAlias(first.code, first.message, first.blame)


def _disturbed_by(case: Forwarding, op: Operation, access: MemoryAccess | None) -> Obstacle:
    via = f", through {access.buffer}" if access and access.buffer is not case.kept else ""
    top = op.ancestor_in(case.block)
    if top and top.order < case.copy.order:
        message = f"{where(op)} may reach {case.kept} while {case.dropped} is filled{via}"
        return Obstacle("target-touched", message, op)
    message = f"{where(op)} may change {case.kept} before its copy is read{via}"
    return Obstacle("source-clobbered", message, op)


def _is_in_step(case: Forwarding, statement: Operation, access: MemoryAccess) -> bool:
    """Whether the value is made from the kept operand's old contents, or makes its new ones.

    That is safe if each element depends only on the one whose place it takes.
    """
    first, last = case.span
    kept, temporary = base_of(case.kept), case.temporary.result
    if statement is first and access.effect == Effect.READ:
        source, target = kept, temporary
    elif statement is last and access.effect == Effect.WRITE:
        source, target = temporary, kept
    else:
        return False
    if base_of(access.buffer) is not kept:
        return False
    # These come first, so that the scopes of the references know their symbols.
    layouts = {temporary: case.scope.layout(case.dropped), kept: case.scope.layout(case.kept)}
    references = regions_of(case.scope, statement, case.analyses.effects)
    return bool(
        write_in_step(case.scope, references, source, target, (layouts[source], layouts[target]))
    )


def _is_disjoint(case: Forwarding, top: Operation, op: Operation, access: MemoryAccess) -> bool:
    kept, value = case.kept, access.buffer
    if base_of(value) is not base_of(kept) or access.index_map is None:
        return False
    scope = case.analyses.scope(op)
    try:
        check_layout_agrees(scope, value)
        window, references = (
            case.scope.layout(kept),
            regions_of(case.scope, top, case.analyses.effects),
        )
        regions = [
            each.region for each in references if each.op is op and each.access.buffer is value
        ]
        if regions and all(region and are_apart(case.scope, window, region) for region in regions):
            return True
        # Where strides are dynamic, the indices in the base may still tell.
        indices = None if access.space else scope.apply_map(access.index_map, access.operands)
        other = (
            any_element(scope, value)[1] if indices is None else element_at(scope, value, indices)
        )
        return are_disjoint(scope, any_element(scope, kept)[1], other) and not scope.assumptions
    except Obstacle:
        return False


def _is_valid_without_the_copy(case: Forwarding) -> bool:
    """Whether the kept operand is a fixed part of a local buffer that nothing has freed yet."""
    allocation = base_of(case.kept).op
    if not isinstance(allocation, memref.Allocation) or not allocation.type.is_identity:
        return False
    kept, whole, dropped = map(case.scope.layout, (case.kept, allocation.result, case.dropped))
    if not (
        kept.is_static and whole.is_static and dropped.is_static and kept.sizes == dropped.sizes
    ):
        return False
    lowest, highest = kept.extent()
    uses = case.aliasing.uses(allocation.result)
    frees = (op for op, access in uses if Effect.FREE in access.effect)
    tops = (op.ancestor_in(case.block) for op in frees)
    is_alive = all(
        top and top.order > case.copy.order and allocation.block is case.block for top in tops
    )
    return is_alive and lowest >= 0 and highest < math.prod(whole.sizes)


def _copy_is_reached(case: Forwarding) -> None:
    """The target may be valid only because a check before the copy has passed."""
    if not case.into_target:
        return
    effects, orders = case.analyses.effects, (case.span[0].order, case.copy.order)
    wild = case.analyses.timeline(case.block).wild(orders)
    tops = (op for op in wild if effects.summary(op).may_stop)
    op = next((inner for top in tops for inner in top.walk() if effects.may_stop(inner)), None)
    if op and not _is_valid_without_the_copy(case):
        message = f"{where(op)} may stop the program before the copy shows {case.kept} to be valid"
        raise Obstacle("copy-not-reached", message, op)


def _copy_is_defined(case: Forwarding) -> None:
    scope = case.scope
    for operand in case.copy.operands:
        check_layout_agrees(scope, operand)
    if base_of(case.kept) is case.temporary.result or certainly_overlaps_itself(
        scope.layout(case.copy.target)
    ):
        raise Obstacle(
            "overlap",
            "the copy overlaps itself; that is undefined, so the program probably has a bug",
        )


# The first of these hold the buffers fit to be one. The others look for a read that would change.
FITNESS: list[Callable[[Forwarding], None]] = [
    _copy_is_defined,
    _same_memory_space,
    _only_element_accesses,
]
GUARDS: list[Callable[[Forwarding], None]] = [
    *FITNESS,
    _copied_once_for_each_fill,
    _holds_only_the_copy,
    _used_on_one_side,
    _not_deferred,
    _no_address_promises,
    _kept_undisturbed,
    _copy_is_reached,
]


def check_hazards(case: Forwarding) -> None:
    """Raises an Obstacle at the first hazard."""
    for guard in GUARDS:
        guard(case)
