"""Decides whether a temporary may live in the other operand of its copy, and says why not."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from ...analysis.analyses import Analyses
from ...analysis.arithmetic.polynomials import Term, plain
from ...analysis.memory.aliasing import Aliasing, ops_between
from ...analysis.memory.chains import base_of, deferred_by, views_of
from ...analysis.memory.elements import Element, check_layout_agrees, element_at
from ...analysis.memory.locate import Radix, locate
from ...analysis.memory.overlap import are_disjoint, certainly_apart, certainly_overlaps_itself
from ...analysis.memory.scope import Scope
from ...analysis.memory.sites import indices_at
from ...analysis.outcomes import Obstacle, refuted, unknown, where
from ...analysis.proofs.emitted import PROMISES
from ...ir import Block, Operation, Value
from ...ir.accesses import TOUCH, Effect, MemoryAccess
from ...ir.dialects import affine, memref, views


def takes_any_layout(op: Operation, value: Value) -> bool:
    """Whether the op only reaches elements through `value`, so any view of its shape will do."""
    accesses = [access for access in op.accesses() if access.buffer is value]
    is_indexed = bool(accesses) and all(access.index_map for access in accesses)
    return isinstance(op, memref.Dim) or (is_indexed and len(accesses) >= op.operands.count(value))


def any_element(scope: Scope, value: Value) -> tuple[list[Term], Element]:
    """New symbols for indices that may be anywhere in `value`, and the element that they name."""
    indices: list[Term] = []
    for size in scope.layout(value).sizes:
        if size == 1:
            indices.append(0)
        else:
            name = "ijklmn"[len(scope.names) % 6]
            indices.append(scope.symbol(name, 0, max(scope.interval(size)[1] - 1, 0)))
    return indices, element_at(scope, value, indices)


@dataclass
class Forwarding:
    """The plan to replace `temporary` by `home`.

    The copy joins `home` with `anchor`, a view of all of the temporary that is used.
    """

    copy: memref.Copy
    temporary: memref.Allocation
    into_target: bool
    analyses: Analyses
    assumed: set[str] = field(default_factory=set)
    _placements: dict[Value, tuple[Scope, list[Term], Term]] = field(default_factory=dict)

    @property
    def anchor(self) -> Value:
        """The operand of the copy that is the temporary, or a view of it."""
        return self.copy.source if self.into_target else self.copy.target

    @property
    def home(self) -> Value:
        """The other operand, which takes the temporary's place."""
        return self.copy.target if self.into_target else self.copy.source

    @property
    def block(self) -> Block:
        """The block that holds the copy."""
        assert self.copy.block
        return self.copy.block

    @cached_property
    def scope(self) -> Scope:
        """What is known at the copy."""
        return self.analyses.scope(self.copy)

    @cached_property
    def is_whole(self) -> bool:
        """Whether the anchor is all of the temporary's elements, each once."""
        if self.anchor is self.temporary.result:
            return True
        layout, count = self.scope.layout(self.anchor), math.prod(self.temporary.type.shape)
        radix = layout.is_static and 0 not in layout.sizes and Radix.of(layout)
        return bool(radix and radix.is_dense and radix.lowest == 0 and radix.span == count)

    def subviews_from_anchor(self, view: Value) -> tuple[views.Subview, ...] | None:
        """The subviews that lead to `view` from the anchor or its equal; None if there are none."""
        subviews: list[views.Subview] = []
        while view is not self.anchor and not self._equals_anchor(view):
            if not isinstance(view.op, views.Subview):
                return None
            subviews.insert(0, view.op)
            view = view.op.source
        return tuple(subviews)

    def _equals_anchor(self, view: Value) -> bool:
        if view.type != self.anchor.type:
            return False
        return self.scope.layout(view) == self.scope.layout(self.anchor)

    @cached_property
    def all_uses(self) -> list[tuple[Operation, Value]]:
        """Each op that takes the temporary or a view of it, with the value that it takes."""
        return [(user, value) for value in views_of(self.temporary.result) for user in value.users]

    @cached_property
    def uses(self) -> list[tuple[Operation, Value]]:
        """The ops that will reach `home`, each with the view of the temporary that it takes now."""
        uses = []
        for user, value in self.all_uses:
            is_the_copy = user is self.copy and value is self.anchor
            is_only_a_view = isinstance(user, views.View) and not any(
                number.is_used for number in user.results[1:]
            )
            if not (is_the_copy or is_only_a_view or isinstance(user, memref.Dealloc)):
                uses.append((user, value))
        return uses

    @cached_property
    def span(self) -> tuple[Operation, Operation]:
        """The first and the last op of the copy's block during which the temporary holds data."""
        tops = [self.copy, *filter(None, (user.ancestor_in(self.block) for user, _ in self.uses))]
        return min(tops, key=lambda op: op.order), max(tops, key=lambda op: op.order)

    def placement(self, view: Value) -> tuple[Scope, list[Term], Term]:
        """Symbolic indices of a view of the temporary, and the address that they get in `home`."""
        if view not in self._placements:
            scope = self.analyses.scope(self.copy)
            check_layout_agrees(scope, view)
            indices, element = any_element(scope, view)
            anchor = scope.layout(self.anchor)
            position = locate(scope, anchor, element.address)
            if position is None or not all(map(scope.is_below, position, anchor.sizes)):
                raise unknown(f"could not place the elements of {view} in {self.anchor}")
            if not scope.equal(anchor.address(position), element.address):
                raise refuted(f"{view} was placed at the wrong elements of {self.anchor}")
            address = plain(scope.layout(self.home).address(position))
            self._placements[view] = (scope, indices, address)
        return self._placements[view]

    @property
    def aliasing(self) -> Aliasing:
        """Which buffers may share memory."""
        return self.analyses.aliasing

    def check(self) -> None:
        """Raises an Obstacle at the first hazard."""
        for guard in GUARDS:
            guard(self)


def _same_memory_space(case: Forwarding) -> None:
    if getattr(case.home.type, "space", None) != case.temporary.type.space:
        raise Obstacle(
            "memory-space",
            f"{case.temporary.result} and {case.home} are in different memory spaces",
            case.temporary,
        )


def _only_element_accesses(case: Forwarding) -> None:
    for user, value in case.uses:
        if (
            isinstance(user, memref.Dim)
            and not affine.is_symbol(user.result)
            and _feeds_affine(user.result)
        ):
            raise Obstacle(
                "other-use",
                f"the size of {value} is an affine symbol, which that of {case.home} may not be",
                user,
            )
        if not takes_any_layout(user, value):
            raise Obstacle(
                "other-use",
                f"{value} is also taken by {where(user)}, which may keep or compare its address",
                user,
            )


def _not_deferred(case: Forwarding) -> None:
    for user, value in case.uses:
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
    for user, value in case.uses:
        if hints := sorted(user.attributes.keys() & PROMISES):
            raise Obstacle(
                "access-hint",
                f"{where(user)} promises '{hints[0]}' of {value}, which {case.home} may not keep",
                user,
            )


def _copied_once_for_each_fill(case: Forwarding) -> None:
    if case.into_target and case.temporary.block is not case.block:
        holder = case.block.parent
        message = (
            "the copy is conditional or in a loop, "
            f"so it may not run exactly once for each {case.temporary.result}"
        )
        raise Obstacle("conditional-copy", message, holder)


def _used_on_one_side(case: Forwarding) -> None:
    for user, value in case.uses:
        top = user.ancestor_in(case.block)
        if case.into_target and (top is None or top.order >= case.copy.order):
            raise Obstacle(
                "used-after-copy", f"{value} is used again after the copy, by {where(user)}", user
            )
        if not case.into_target and (top is None or top.order <= case.copy.order):
            raise Obstacle(
                "used-outside-copy",
                f"{where(user)} may use {value} when the copy has not just run",
                user,
            )


def _holds_only_the_copy(case: Forwarding) -> None:
    if not case.into_target:
        for user, value in case.uses:
            if any(
                operand is value and Effect.WRITE in effect for operand, effect in user.effects()
            ):
                raise Obstacle(
                    "temporary-written", f"{value} is also written, by {where(user)}", user
                )


def _home_undisturbed(case: Forwarding) -> None:
    wanted = TOUCH if case.into_target else Effect.WRITE | Effect.FREE
    for op, access in case.aliasing.touches(case.home, wanted, case.span, case.assumed):
        if op is case.copy or (access and _is_disjoint(case, op, access)):
            continue
        via = ""
        if access and access.buffer is not case.home:
            via = f", through {access.buffer}"
            is_other_base = base_of(access.buffer) is not base_of(case.home)
            if is_other_base and _are_outside_buffers(case, access.buffer):
                via += "; --assume-no-alias promises that arguments do not overlap"
        if case.into_target:
            message = f"{where(op)} may reach {case.home} while {case.anchor} is filled{via}"
            raise Obstacle("target-touched", message, op)
        message = f"{where(op)} may change {case.home} before its copy is read{via}"
        raise Obstacle("source-clobbered", message, op)


def _are_outside_buffers(case: Forwarding, value: Value) -> bool:
    origins = [*case.aliasing.origins(value), *case.aliasing.origins(case.home)]
    is_promisable = all(origin.kind in ("promised", "global") for origin in origins)
    return is_promisable and not case.aliasing.assume_no_alias


def _is_disjoint(case: Forwarding, op: Operation, access: MemoryAccess) -> bool:
    home, value = case.home, access.buffer
    if base_of(value) is not base_of(home) or access.index_map is None:
        return False
    scope = case.analyses.scope(op)
    try:
        check_layout_agrees(scope, value)
        if certainly_apart(scope.layout(home), scope.layout(value)):
            return True
        if access.space:
            other = any_element(scope, value)[1]
        else:
            other = element_at(scope, value, indices_at(scope, access, ()))
        return are_disjoint(scope, any_element(scope, home)[1], other) and not scope.assumptions
    except Obstacle:
        return False


def _is_valid_without_the_copy(case: Forwarding) -> bool:
    """Whether the home is a fixed part of a local buffer that nothing has freed yet."""
    allocation = base_of(case.home).op
    if not isinstance(allocation, memref.Allocation) or not allocation.type.is_identity:
        return False
    home, whole, anchor = map(case.scope.layout, (case.home, allocation.result, case.anchor))
    if not (home.is_static and whole.is_static and anchor.is_static and home.sizes == anchor.sizes):
        return False
    lowest, highest = home.extent()
    uses = case.aliasing.uses(allocation.result)
    frees = (op for op, access in uses if Effect.FREE in access.effect)
    tops = (op.ancestor_in(case.block) for op in frees)
    is_alive = all(
        top and top.order > case.copy.order and allocation.block is case.block for top in tops
    )
    return is_alive and lowest >= 0 and highest < math.prod(whole.sizes)


def _copy_is_reached(case: Forwarding) -> None:
    """The target may be valid only because a check before the copy has passed."""
    if case.into_target and not _is_valid_without_the_copy(case):
        effects = case.analyses.effects
        tops = (op for op in ops_between(*case.span) if effects.summary(op).may_stop)
        for op in (inner for top in tops for inner in top.walk() if effects.may_stop(inner)):
            raise Obstacle(
                "copy-not-reached",
                f"{where(op)} may stop the program before the copy shows {case.home} to be valid",
                op,
            )


def _copy_is_defined(case: Forwarding) -> None:
    scope = case.scope
    for operand in case.copy.operands:
        check_layout_agrees(scope, operand)
    if base_of(case.home) is case.temporary.result or certainly_overlaps_itself(
        scope.layout(case.copy.target)
    ):
        raise Obstacle(
            "overlap",
            "the copy overlaps itself; that is undefined, so the program probably has a bug",
        )


GUARDS: list[Callable[[Forwarding], None]] = [
    _copy_is_defined,
    _same_memory_space,
    _only_element_accesses,
    _copied_once_for_each_fill,
    _holds_only_the_copy,
    _used_on_one_side,
    _not_deferred,
    _no_address_promises,
    _home_undisturbed,
    _copy_is_reached,
]
