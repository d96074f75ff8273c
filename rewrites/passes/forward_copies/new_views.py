"""The views of the kept operand that take the place of the views of a forwarded temporary."""

from __future__ import annotations

import itertools
import math
from contextlib import suppress
from dataclasses import dataclass

from ....analysis.accesses.chains import base_of, view_chain
from ....analysis.outcomes import Obstacle, where
from ....analysis.planning import polynomials as poly
from ....analysis.planning.references import is_strided
from ....analysis.planning.regions import indices_within, tidied
from ....ir import DYNAMIC, MemRefType, Operation, Strided, Value
from ....ir.dialects import func, views
from ....ir.dialects.lanes import LaneAccess
from ....ir.dialects.views.view import as_in_type
from ....ir.layout import Layout
from ...builder import PatternBuilder
from ..shared.buffers import is_linalg
from ..shared.building_views import static_cast, view_type
from ..shared.locate import Radix
from ..shared.split_loops import Factors, can_split
from .candidates import Forwarding


@dataclass(frozen=True)
class NewView:
    """The kept operand, or one static cast of its base, with these views taken of it."""

    layout: Layout | None = None
    subviews: tuple[views.View, ...] = ()
    factors: Factors = ()  # if `layout` has some dimensions of the old view split

    @property
    def coarse_layout(self) -> Layout | None:
        """The layout in the old view's dimensions, as far as the first few elements go."""
        if not (self.layout and self.factors):
            return self.layout
        ends = itertools.accumulate(map(len, self.factors))
        sizes = tuple(map(math.prod, self.factors))
        return Layout(
            self.layout.offset, sizes, tuple(self.layout.strides[end - 1] for end in ends)
        )


def plan_new_view(case: Forwarding, view: Value) -> NewView:
    """What replaces a view of the temporary. Raises an Obstacle if nothing can."""
    subviews = case.subviews_from_dropped(view)
    if subviews == ():
        return NewView()
    if case.is_whole and (layout := _new_view_layout(case, view)):
        return NewView(layout)
    if subviews is not None:
        return NewView(subviews=subviews)
    if case.dropped is case.temporary.result and case.kept.type == case.dropped.type:
        return NewView(subviews=tuple(reversed(view_chain(view))))
    if isinstance(view.op, views.Subview):
        with suppress(Obstacle):
            if not (outer := plan_new_view(case, view.op.source)).factors:
                return NewView(outer.layout, (*outer.subviews, view.op))
    if case.is_whole and (split := _split_view(case, view)):
        return split
    message = f"{view} would not be a static strided view of {base_of(case.kept)}"
    raise Obstacle("temporary-viewed", message, view.op)


def _split_view(case: Forwarding, view: Value) -> NewView | None:
    """The view with each dimension cut where one of the dropped operand's starts."""
    own, dropped, kept = map(case.scope.layout, (view, case.dropped, case.kept))
    if not (own.is_static and dropped.is_static and kept.is_static and _has_dense_base(case)):
        return None
    dropped, kept = tidied((dropped, kept))
    factors, sizes, strides = [], [], []
    for size, stride in zip(own.sizes, own.strides):
        cuts = [each for each in dropped.strides if stride < each < stride * size]
        steps = [stride * size, *cuts, stride]
        if stride < 1 or any(outer % inner for outer, inner in itertools.pairwise(steps)):
            return None
        factors.append(tuple(outer // inner for outer, inner in itertools.pairwise(steps)))
        sizes, strides = sizes + list(factors[-1]), strides + steps[1:]
    shifts = indices_within(case.scope, Layout(own.offset, tuple(sizes), tuple(strides)), dropped)
    for use in (use for use in case.uses if use.buffer is view):
        split = dict.fromkeys(use.positions, factors)
        if not can_split(use.op, split, case.analyses):
            return None
    if shifts is None:
        return None
    offset = kept.address([index.offset for index in shifts])
    steps = (kept.address(step) - kept.offset for step in zip(*(index.strides for index in shifts)))
    return NewView(Layout(offset, tuple(sizes), tuple(steps)), factors=tuple(factors))


def _has_dense_base(case: Forwarding) -> bool:
    base = base_of(case.kept)
    radix = is_strided(base) and Radix.of(case.scope.layout(base))
    return bool(radix and radix.is_dense)


def _can_be_cast(given: MemRefType, wanted: MemRefType) -> bool:
    """Whether each memref of one type is certain to be one of the other."""
    if not (given.layout and wanted.layout) or (wanted.is_identity and not given.layout.is_static):
        return given == wanted
    pairs = zip(given.layout.numbers, wanted.layout.numbers)
    return given.rank == wanted.rank and all(b is DYNAMIC or a == b for a, b in pairs)


def check_users_take(case: Forwarding, view: Value, plan: NewView) -> None:
    """Raises an Obstacle if an op that does not take any layout cannot take the new view."""
    type_ = view_type(case.kept, plan.layout) if plan.layout else views.ranked(case.kept)
    for user in (use.op for use in case.uses if use.buffer is view):
        if isinstance(user, func.Call) and (
            plan.subviews or not _can_be_cast(type_, views.ranked(view))
        ):
            message = f"{where(user)} takes {view.type}, which {case.kept} is not"
            raise Obstacle("callee-layout", message, user)
        if isinstance(user, LaneAccess) and (
            user.why_not_on(type_) or not user.is_lowered_on(type_)
        ):
            message = f"the lanes of {where(user)} would not be adjacent in {case.kept}"
            raise Obstacle("lanes-differ", message, user)


def _new_view_layout(case: Forwarding, view: Value) -> Layout | None:
    """The layout that the elements of `view` have in the kept operand's base, if that is static."""
    if not _has_dense_base(case):
        return None
    scope, indices, address = case.located(view)
    strides = tuple(
        1 if index == 0 else poly.split_on(address, poly.symbol_of(index))[0] for index in indices
    )
    offset = address - sum(index * stride for index, stride in zip(indices, strides))
    layout = Layout(offset, scope.layout(view).sizes, strides)
    return layout if layout.is_static and layout.offset >= 0 else None


class NewViews:
    """Builds the planned views as their users ask for them."""

    def __init__(
        self, case: Forwarding, plans: dict[Value, NewView], builder: PatternBuilder
    ) -> None:
        self.case = case
        self.plans = plans
        self.builder = builder
        self._built: dict[Value, Value] = {}

    def value_for(self, view: Value, user: Operation) -> Value:
        """The view of the kept operand that `user` takes in place of `view`."""
        new_view = self._view_for(view, user)
        old, new = views.ranked(view), views.ranked(new_view)
        if isinstance(user, func.Call) and old != new:
            assert user.block
            with self.builder.at(user.block, user):
                return self.builder.add(views.Cast.create(source=new_view, result=old)).result
        if not is_linalg(user) or old.shape == new.shape or self.plans[view].factors:
            return new_view
        # Some linalg ops do not take a `?` beside a static size.
        assert user.block and new.layout
        type_ = MemRefType(
            old.shape, new.element, Strided(new.layout.strides, new.layout.offset), new.space
        )
        with self.builder.at(user.block, user):
            return self.builder.add(views.Cast.create(source=new_view, result=type_)).result

    def _view_for(self, view: Value, user: Operation) -> Value:
        plan, built = self.plans[view], self._built.get(view)
        if built and self.builder.context.analyses.dominance.reaches(built, user):
            return built
        built = self.case.kept
        first = self.case.span[0] if user.ancestor_in(self.case.block) else user
        assert user.block and first.block
        if plan.layout:
            with self.builder.at(first.block, first):
                built = static_cast(self.builder, base_of(self.case.kept), plan.layout)
        # The operands of an old subview are sure to be defined ahead of its user.
        with self.builder.at(user.block, user):
            for old in plan.subviews:
                built = self._subview(old, built)
        self._built[view] = built
        return built

    def _subview(self, old: views.View, source: Value) -> Value:
        if not isinstance(old, views.Subview) or source.type == old.source.type:
            view = old.clone()
            view.replace_operand(old.source, source)
            view.result.name = ""
            return self.builder.add(view).result
        stated = views.ranked(source).layout
        assert stated
        subview = views.Subview.create(
            source=source,
            offsets=old.offsets,
            sizes=old.sizes,
            steps=old.steps,
            result=view_type(source, old.describe(stated, as_in_type)),
        )
        return self.builder.add(subview).result
