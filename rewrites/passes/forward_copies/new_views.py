"""The views of the kept operand that take the place of the views of a forwarded temporary."""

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
from ..shared.static_views import shifts_in, static_view_of
from .candidates import Forwarding


@dataclass(frozen=True)
class NewView:
    """The kept operand, or one static cast of its base, with these subviews taken of it."""

    layout: Layout | None = None
    subviews: tuple[views.Subview, ...] = ()


def plan_new_view(case: Forwarding, view: Value) -> NewView:
    """What replaces a view of the temporary. Raises an Obstacle if nothing can."""
    subviews = case.subviews_from_dropped(view)
    if subviews == ():
        return NewView()
    if case.is_whole and (layout := _new_view_layout(case, view)):
        return NewView(layout)
    if subviews is None and isinstance(view.op, views.Subview):
        outer = plan_new_view(case, view.op.source)
        return NewView(outer.layout, (*outer.subviews, view.op))
    if subviews is None:
        message = f"{view} would not be a static strided view of {base_of(case.kept)}"
        raise Obstacle("temporary-viewed", message, view.op)
    return NewView(subviews=subviews)


def _new_view_layout(case: Forwarding, view: Value) -> Layout | None:
    """The layout that the elements of `view` have in the kept operand's base, if that is static."""
    if not is_strided(base_of(case.kept)):
        return None
    offset, sizes, strides = _shifted_layout(case, view) or _located_layout(case, view)
    radix = Radix.of(case.scope.layout(base_of(case.kept)))
    is_static = poly.are_constant(offset, *sizes, *strides)
    if not is_static or poly.as_int(offset) < 0 or not (radix and radix.is_dense):
        return None
    return Layout(offset, sizes, strides)


def _shifted_layout(case: Forwarding, view: Value) -> Layout | None:
    """The layout, in the kept operand's base, of a static box in the dropped operand."""
    inner, dropped = (static_view_of(each, case.analyses.effects) for each in (view, case.dropped))
    shifts = shifts_in(dropped.layout, inner.layout) if inner and dropped else None
    if not inner or shifts is None:
        return None
    kept, strides = case.scope.layout(case.kept), [1] * len(inner.layout.sizes)
    for shift, stride in zip(shifts, kept.strides):
        if shift.dim is not None:
            strides[shift.dim] = stride
    offset = poly.plain(kept.address([shift.start for shift in shifts]))
    return Layout(offset, inner.layout.sizes, tuple(strides))


def _located_layout(case: Forwarding, view: Value) -> Layout:
    scope, indices, address = case.located(view)
    strides = tuple(
        1 if index == 0 else poly.split_on(address, poly.symbol_of(index))[0] for index in indices
    )
    offset = poly.plain(address - sum(index * stride for index, stride in zip(indices, strides)))
    return Layout(offset, scope.layout(view).sizes, strides)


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
        if not is_linalg(user) or old.shape == new.shape:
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
        if plan.layout:
            with self.builder.at(self.case.block, self.case.span[0]):
                built = static_cast(self.builder, base_of(self.case.kept), plan.layout)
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
