"""Whether two views of one buffer share elements."""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache

from ....analysis.accesses.chains import base_of
from ....analysis.planning import polynomials as poly
from ....analysis.planning.scope import Scope
from ....ir import Value
from ....ir.dialects import memref
from ....ir.layout import Layout
from .diophantine import is_solvable
from .elements import Element


def buffer_key(value: Value) -> Hashable:
    """Equal for values that certainly have the same base pointer."""
    base = base_of(value)
    return base.op.symbol if isinstance(base.op, memref.GetGlobal) else base


def is_same_view(scope: Scope, first: Value, second: Value) -> bool:
    """Whether two memrefs were shown to have the same element at every index."""
    if first is second:
        return True
    if buffer_key(first) != buffer_key(second):
        return False
    a, b = scope.layout(first), scope.layout(second)
    if len(a.sizes) != len(b.sizes):
        return False
    if not all(map(scope.equal, (a.offset, *a.sizes), (b.offset, *b.sizes))):
        return False
    return all(size == 1 or scope.equal(x, y) for size, x, y in zip(a.sizes, a.strides, b.strides))


def _static_part(layout: Layout) -> tuple[list[int], list[tuple[int, int]]]:
    """The strides and index ranges of the elements that the view has whenever it has any."""
    dims = [
        (size, stride)
        for size, stride in zip(layout.sizes, layout.strides)
        if poly.are_constant(size, stride)
    ]
    return [stride for _, stride in dims], [(0, size - 1) for size, _ in dims]


def certainly_overlap(first: Layout, second: Layout) -> bool:
    """Whether two layouts of one base were shown to differ, and yet to share an address."""
    if not isinstance(gap := second.offset - first.offset, int):
        return False
    differences = (
        x - y
        for size, x, y in zip(first.sizes, first.strides, second.strides)
        if isinstance(size, int) and size > 1
    )
    if not gap and not any(
        isinstance(difference, int) and difference for difference in differences
    ):
        return False  # they may be the same view
    (a, a_ranges), (b, b_ranges) = _static_part(first), _static_part(second)
    return bool(is_solvable([*a, *(-stride for stride in b)], a_ranges + b_ranges, gap))


@lru_cache(maxsize=1024)
def certainly_overlaps_itself(layout: Layout) -> bool:
    """Whether two elements of a layout were shown to share an address."""
    strides, ranges = _static_part(layout)
    steps = [(-last, last) for _, last in ranges]
    # Two elements coincide if some step between indices goes nowhere. The step is taken as
    # positive in its first dimension.
    return any(
        is_solvable(strides[k:], [(1, last), *steps[k + 1 :]], 0)
        for k, (_, last) in enumerate(ranges)
    )


def are_disjoint(
    scope: Scope, first: Element, second: Element, *, may_divide: bool = False
) -> bool:
    """Whether two elements of one base differ, for all values of the symbols in them."""
    gap = first.address - second.address
    if scope.holds(gap - 1) or scope.holds(-gap - 1):
        return True
    varying = poly.varying_terms(gap)
    ranges = [scope.interval(poly.variable(*monomial)) for monomial, _ in varying]
    if is_solvable([weight for _, weight in varying], ranges, -poly.constant_part(gap)) is False:
        return True
    if first.layout.strides != Layout.row_major(first.layout.sizes).strides:
        return False  # in other layouts, two indices may share an address
    a, b = first.located(scope, may_divide=may_divide), second.located(scope, may_divide=may_divide)
    if not a or not b:
        return False
    return any(scope.holds(x - y - 1) or scope.holds(y - x - 1) for x, y in zip(a, b))
