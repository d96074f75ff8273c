"""The part of `fold-views` for vector loads, stores and transfers, atomics and prefetches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....analysis.outcomes import Obstacle
from ....analysis.planning import polynomials as poly
from ....analysis.planning.polynomials import Polynomial
from ....analysis.planning.scope import Scope
from ....ir import Value
from ....ir.attributes import AffineMapAttr, ArrayAttr, IntegerAttr
from ....ir.dialects import views
from ....ir.dialects.lanes import Axis, LaneAccess
from ....ir.dialects.vector import ShapeCast
from ....ir.dialects.vector.running import vector_type
from ....ir.dialects.vector.transfers import Transfer, map_along, mask_type
from ....ir.types import I1, VectorType
from ...builder import PatternBuilder
from ...patterns import Answer, Replace, pattern
from ..shared.elements import element_at, indexable_base, indexable_chain, not_indexable
from ..shared.indices import IndexBuilder
from .lane_indices import any_lane, lane_at, may_pass_the_end, start_of


class LaneFold:
    """Finds where an op's lanes are in the base of its view. Each step may raise an Obstacle."""

    def __init__(self, op: LaneAccess, scope: Scope) -> None:
        self.op = op
        self.base = indexable_base(op.memref)
        self.always = scope  # what holds whenever the op runs
        self.start = start_of(scope, op)
        self.view, self.layout = scope.layout(op.memref), scope.layout(self.base)
        # What holds if the lane at `position` is in bounds.
        self.reached = scope.fork()
        self.position = any_lane(self.reached, op.axes[:-1] if op.by_address else op.axes)
        element_at(self.reached, op.memref, lane_at(self.start, op.axes, self.position))
        # What holds if the first lane is in bounds too.
        self.inside = self.reached.fork()
        self.indices = self._located(self.inside, self.start)

    def _located(self, scope: Scope, indices: Sequence[Polynomial]) -> Sequence[Polynomial]:
        found = element_at(scope, self.op.memref, indices).located(scope)
        if found is None:
            raise not_indexable(self.op.memref, self.base)
        return found

    def lanes_differ(self, reason: str) -> Obstacle:
        """The obstacle of lanes that the same op cannot reach in the base."""
        advice = "use vectors that lie along the base's dimensions, or lower the op to loads first"
        message = f"{self.op.name} cannot reach the same lanes in {self.base}: {reason}; {advice}"
        return Obstacle("lanes-differ", message, self.op.memref.op)

    def bounds_differ(self, reason: str) -> Obstacle:
        """The obstacle of an op that would do something else in the base when out of bounds."""
        advice = "use an unmasked transfer that is in_bounds, or indices with known ranges"
        message = f"{self.op.name} may be out of bounds in {self.op.memref}, and {reason}; {advice}"
        return Obstacle("bounds-differ", message, self.op.memref.op)

    def axes(self) -> list[Axis]:
        """The axes of the op in the base."""
        if self.op.is_in_mask_op:
            raise self.lanes_differ("a vector.mask has no room for index arithmetic")
        view, base = views.ranked(self.op.memref), views.ranked(self.base)
        if reason := self.op.why_not_on(base):
            raise self.lanes_differ(reason)
        if self.op.is_lowered_on(view) and not self.op.is_lowered_on(base):
            raise self.lanes_differ(f"not every LLVM lowers it on {base}")
        self.check_divisions()
        if self.op.by_address:
            self.check_addresses()
            return []
        axes = self.chosen_axes()
        self.check_mask(axes)
        self.check_ends(axes)
        return axes

    def runs_along(self, number: int, dim: int) -> bool:
        """Whether the lanes of one axis are adjacent elements of a dimension of the base."""
        axis, scope = self.op.axes[number], self.inside
        assert axis.dimension is not None
        stride = self.view.strides[axis.dimension]
        if not axis.is_single and not scope.equal(stride, self.layout.strides[dim]):
            return False
        index = self.indices[dim] + self.position[number]
        is_divided = poly.symbols_of(index) - set(range(len(self.reached.names)))
        return (scope if is_divided else self.reached).is_below(index, self.layout.sizes[dim])

    def chosen_axes(self) -> list[Axis]:
        """Gives each axis a dimension of its own. Those that have less choice go first."""
        axes, free = list(self.op.axes), list(range(len(self.layout.sizes)))
        along = {k: axis.dimension for k, axis in enumerate(axes) if axis.dimension is not None}
        for number in sorted(along, key=lambda k: (axes[k].is_single, -along[k])):
            stride = self.view.strides[along[number]]
            # The innermost comes first, so that an op keeps a form that lowers to one load.
            ranked = sorted(free, key=lambda dim: (self.layout.strides[dim] != stride, -dim))
            fitting = [dim for dim in ranked if self.runs_along(number, dim)]
            if not fitting:
                raise self.lanes_differ(f"axis {number} does not stay in one dimension of it")
            ending = (dim for dim in fitting if self.ends_alike(axes[number], dim))
            chosen = next(ending, fitting[0])
            axes[number] = replace(axes[number], dimension=chosen)
            free.remove(chosen)
        return axes

    def ends_alike(self, axis: Axis, dim: int) -> bool:
        """Whether an axis skips the same lanes at the end of a dimension of the base."""
        scope, index = self.always, self.indices[dim]
        if axis.dimension is None or not may_pass_the_end(scope, self.view, self.start, axis):
            return True
        room = self.view.sizes[axis.dimension] - self.start[axis.dimension]
        return (
            _is_known_in(scope, index)
            and scope.equal(self.layout.sizes[dim] - index, room)
            and scope.is_below(index + scope.largest + 1, 2 * scope.largest + 2)
        )

    def check_ends(self, axes: Sequence[Axis]) -> None:
        """The lanes that are padded or dropped at the end of the view must be so in the base."""
        for number, (old, new) in enumerate(zip(self.op.axes, axes)):
            if new.dimension is not None and not self.ends_alike(old, new.dimension):
                raise self.bounds_differ(f"axis {number} may end elsewhere in {self.base}")

    def check_mask(self, axes: Sequence[Axis]) -> None:
        """A mask has its dimensions in the memref's order, so that order must stay."""
        pairs = [(old.dimension, new.dimension) for old, new in zip(self.op.axes, axes)]
        along = sorted((old, new) for old, new in pairs if old is not None and new is not None)
        order = [new for _, new in along]
        if self.op.is_masked and order != sorted(order):
            raise self.lanes_differ("its mask would have to be transposed")

    def check_divisions(self) -> None:
        """The indices are computed even if no lane is reached."""
        for symbol in self.inside.quotients_in(self.indices):
            dividend, divisor = self.inside.quotients[symbol]
            if not (_is_known_in(self.always, divisor) and self.always.holds(divisor - 1)):
                raise self.bounds_differ(f"its indices in {self.base} may then divide by zero")
            if _is_known_in(self.reached, dividend) and not self.reached.holds(dividend):
                raise self.bounds_differ(f"its indices in {self.base} hold only in bounds")

    def check_addresses(self) -> None:
        """An op that checks no index must have the same addresses, in bounds or not."""
        axes, rank = self.op.axes, len(self.layout.sizes)
        shift = self.layout.address(self.indices) - self.view.address(self.start)
        is_same = _is_known_in(self.always, shift) and self.always.are_congruent(shift, 0)
        if not is_same and not self.op.starts_in_bounds:
            raise self.bounds_differ(f"may then have other addresses in {self.base}")
        for number, axis in enumerate(axes[:-1]):
            dim = rank - len(axes) + number
            if axis.dimension is None or dim < 0:
                is_alike = axis.is_single or (axis.dimension is None and dim < 0)
            else:
                is_alike = self.runs_along(number, dim)
            if not is_alike:
                raise self.lanes_differ(f"axis {number} would run along another dimension")
        scope = self.always.fork()
        self._located(scope, lane_at(self.start, axes, any_lane(scope, axes)))


def _is_known_in(scope: Scope, term: Polynomial) -> bool:
    return all(symbol < len(scope.names) for symbol in poly.symbols_of(term))


@pattern("fold-lanes", LaneAccess)
def fold_lanes(op: LaneAccess, builder: PatternBuilder) -> Answer:
    """Makes a vector op, an atomic or a prefetch index the base of its view."""
    if not isinstance(op.memref.op, views.View) or not indexable_chain(op.memref):
        return None
    fold = LaneFold(op, builder.context.analyses.scope(op))
    axes, build = fold.axes(), IndexBuilder(fold.inside, builder)
    if mapped := op.index_map and build.affine_map(fold.indices):
        new = op.on(fold.base, mapped[1])
        new.attributes["map"] = AffineMapAttr(mapped[0])
    else:
        new = op.on(fold.base, [build.value(index) for index in fold.indices], op.without_map)
        if op.index_map:
            del new.attributes["map"]
    if isinstance(new, Transfer):
        results = _add_transfer(builder, new, [axis.dimension for axis in axes])
    else:
        results = builder.add(new).results
    message = f"the {op.name} on {op.memref} now indexes {fold.base}"
    return Replace(results, code="access-folded", message=message)


def _add_transfer(
    builder: PatternBuilder, op: Transfer, dimensions: Sequence[int | None]
) -> Sequence[Value]:
    """Adds a transfer along these dimensions, and gives the results in their former shape.

    LLVM 22 mistakes the mask of several axes unless they run along all of the last dimensions. So
    each dimension that they would skip gets an axis of one lane.
    """
    rank, along = len(op.indices), {dim for dim in dimensions if dim is not None}
    skipped = sorted(set(range(min(along), rank)) - along) if op.masks and len(along) > 1 else []
    permutation = map_along(rank, [*dimensions, *skipped])
    op.attributes["permutation_map"] = AffineMapAttr(permutation)
    if not skipped:
        return builder.add(op).results

    def reshaped(value: Value, type_: VectorType) -> Value:
        return builder.add(ShapeCast.create(source=value, result=type_)).result

    former = vector_type(op.data)
    longer = VectorType((*former.shape, *(1 for _ in skipped)), former.element, former.scalable)
    op.attributes["in_bounds"] = ArrayAttr((*op.in_bounds, *(IntegerAttr(1, I1) for _ in skipped)))
    *operands, mask = op.operands
    if op.is_store:
        operands[0] = reshaped(op.data, longer)
    else:
        op.data.type = longer
    op.set_operands([*operands, reshaped(mask, mask_type(longer, permutation))])
    return [reshaped(result, former) for result in builder.add(op).results]
