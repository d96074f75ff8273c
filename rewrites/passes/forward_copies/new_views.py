"""The views of the home that take the place of the views of a forwarded temporary."""

from __future__ import annotations

from dataclasses import dataclass

from ....analysis.accesses.chains import base_of
from ....analysis.outcomes import Obstacle
from ....analysis.planning import polynomials as poly
from ....analysis.planning.references import is_strided
from ....ir import MemRefType, Operation, Strided, Value
from ....ir.dialects import views
from ....ir.dialects.views.view import as_in_type
from ....ir.layout import Layout
from ...builder import PatternBuilder
from ..shared.buffers import is_linalg
from ..shared.building_views import static_cast, view_type
from ..shared.locate import Radix
from ..shared.static_views import placement_of, shifts_in
from .candidates import Forwarding


@dataclass(frozen=True)
class StandIn:
    """One static cast of the home's base, or else the home; with these subviews taken of it."""

    layout: Layout | None = None
    subviews: tuple[views.Subview, ...] = ()


def plan_stand_in(case: Forwarding, view: Value) -> StandIn:
    """What replaces a view of the temporary. Raises an Obstacle if nothing can."""
    subviews = case.subviews_from_anchor(view)
    if subviews == ():
        return StandIn()
    if case.is_whole and (layout := _stand_in_layout(case, view)):
        return StandIn(layout)
    if subviews is None and isinstance(view.op, views.Subview):
        outer = plan_stand_in(case, view.op.source)
        return StandIn(outer.layout, (*outer.subviews, view.op))
    if subviews is None:
        message = f"{view} would not be a static strided view of {base_of(case.home)}"
        raise Obstacle("temporary-viewed", message, view.op)
    return StandIn(subviews=subviews)


def _stand_in_layout(case: Forwarding, view: Value) -> Layout | None:
    """The layout that the elements of `view` have in the home's base, if that is static."""
    if not is_strided(base_of(case.home)):
        return None
    offset, sizes, strides = _shifted_layout(case, view) or _located_layout(case, view)
    radix = Radix.of(case.scope.layout(base_of(case.home)))
    is_static = poly.are_constant(offset, *sizes, *strides)
    if not is_static or poly.as_int(offset) < 0 or not (radix and radix.is_dense):
        return None
    return Layout(offset, sizes, strides)


def _shifted_layout(case: Forwarding, view: Value) -> Layout | None:
    """The layout in the home's base of a view that is a static box in the anchor."""
    inner, anchor = (placement_of(each, case.analyses.effects) for each in (view, case.anchor))
    shifts = shifts_in(anchor.layout, inner.layout) if inner and anchor else None
    if not inner or shifts is None:
        return None
    home, strides = case.scope.layout(case.home), [1] * len(inner.layout.sizes)
    for shift, stride in zip(shifts, home.strides):
        if shift.dim is not None:
            strides[shift.dim] = stride
    offset = poly.plain(home.address([shift.start for shift in shifts]))
    return Layout(offset, inner.layout.sizes, tuple(strides))


def _located_layout(case: Forwarding, view: Value) -> Layout:
    scope, indices, address = case.placement(view)
    strides = tuple(
        1 if index == 0 else poly.split_on(address, poly.symbol_of(index))[0] for index in indices
    )
    offset = poly.plain(address - sum(index * stride for index, stride in zip(indices, strides)))
    return Layout(offset, scope.layout(view).sizes, strides)


class StandIns:
    """Builds the planned views as their users ask for them."""

    def __init__(
        self, case: Forwarding, plans: dict[Value, StandIn], builder: PatternBuilder
    ) -> None:
        self.case = case
        self.plans = plans
        self.builder = builder
        self._built: dict[Value, Value] = {}

    def value_for(self, view: Value, user: Operation) -> Value:
        """The view of the home that `user` takes in place of `view`."""
        stand_in = self._view_for(view, user)
        old, new = views.ranked(view), views.ranked(stand_in)
        if not is_linalg(user) or old.shape == new.shape:
            return stand_in
        # Some linalg ops do not take a `?` beside a static size.
        assert user.block and new.layout
        type_ = MemRefType(
            old.shape, new.element, Strided(new.layout.strides, new.layout.offset), new.space
        )
        with self.builder.at(user.block, user):
            return self.builder.add(views.Cast.create(source=stand_in, result=type_)).result

    def _view_for(self, view: Value, user: Operation) -> Value:
        plan, built = self.plans[view], self._built.get(view)
        if built and self.builder.context.analyses.dominance.reaches(built, user):
            return built
        built = self.case.home
        if plan.layout:
            with self.builder.at(self.case.block, self.case.span[0]):
                built = static_cast(self.builder, base_of(self.case.home), plan.layout)
        # The operands of an old subview are sure to be defined ahead of its user.
        assert user.block
        with self.builder.at(user.block, user):
            for old in plan.subviews:
                built = self._subview(old, built)
        self._built[view] = built
        return built

    def _subview(self, old: views.Subview, source: Value) -> Value:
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
