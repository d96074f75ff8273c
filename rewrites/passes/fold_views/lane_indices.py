"""The lanes of a `LaneAccess` as terms, with what follows from the op being defined."""

from __future__ import annotations

from collections.abc import Sequence

from ....analysis.planning.polynomials import Polynomial
from ....analysis.planning.scope import Scope, is_ranked
from ....ir.dialects.lanes import Axis, LaneAccess
from ....ir.layout import Layout
from ..shared.elements import access_indices, element_at, indexable_chain


def start_of(scope: Scope, op: LaneAccess) -> list[Polynomial]:
    """The indices of the first lane. The scope learns what holds whenever the op runs."""
    layout, start = scope.layout(op.memref), access_indices(scope, op)
    if op.is_masked or any(may_pass_the_end(scope, layout, start, axis) for axis in op.axes):
        return start
    if op.by_address and not op.starts_in_bounds:
        _assume_not_empty(scope, op)
        return start
    element_at(scope, op.memref, start)
    if not op.by_address and not all(axis.is_single for axis in op.axes):
        last = [axis.length - 1 for axis in op.axes]
        element_at(scope, op.memref, lane_at(start, op.axes, last))
    return start


def _assume_not_empty(scope: Scope, op: LaneAccess) -> None:
    buffers = [op.memref]
    for view in indexable_chain(op.memref):
        if not view.is_relative:
            break
        buffers.append(view.source)
    for buffer in filter(is_ranked, buffers):
        for size in scope.layout(buffer).sizes:
            scope.assume(size - 1)


def may_pass_the_end(scope: Scope, layout: Layout, start: Sequence[Polynomial], axis: Axis) -> bool:
    """Whether an axis may skip lanes because they lie past the end of its dimension."""
    if not axis.is_checked or axis.dimension is None:
        return False
    room = layout.sizes[axis.dimension] - start[axis.dimension]
    return axis.is_scalable or not scope.holds(room - axis.length)


def any_lane(scope: Scope, axes: Sequence[Axis]) -> list[Polynomial]:
    """The position of any one lane, in new symbols."""
    return [
        0
        if axis.is_single
        else scope.symbol(f"lane{k}", 0, scope.largest if axis.is_scalable else axis.length - 1)
        for k, axis in enumerate(axes)
    ]


def lane_at(
    start: Sequence[Polynomial], axes: Sequence[Axis], position: Sequence[Polynomial]
) -> list[Polynomial]:
    """The indices of the lane at a position. Axes that the position leaves out are at 0."""
    steps = {axis.dimension: step for axis, step in zip(axes, position)}
    return [index + steps.get(dim, 0) for dim, index in enumerate(start)]
