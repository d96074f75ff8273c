"""Resolves one element of a view to its base, with what follows from its being accessed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ....analysis.accesses.callers import has_one_element
from ....analysis.accesses.chains import base_of, view_chain
from ....analysis.outcomes import VIEW_WITHIN_BASE, Obstacle, unknown
from ....analysis.planning import polynomials as poly
from ....analysis.planning.polynomials import Polynomial
from ....analysis.planning.regions import extent
from ....analysis.planning.scope import Scope
from ....ir import MemRefType, Value
from ....ir.dialects import memref, views
from ....ir.dialects.lanes import LaneAccess
from ....ir.layout import Layout
from .locate import Radix, locate


@dataclass(frozen=True)
class Element:
    """One element of a memref, as an address in the memref's base."""

    base: Value
    layout: Layout  # the base's
    address: Polynomial
    indices: Sequence[Polynomial] | None  # in the base, where the views spell them out

    def located(self, scope: Scope, *, may_divide: bool = True) -> Sequence[Polynomial] | None:
        """The element's indices in its base, without a division if that can be done."""
        spelt = self.indices
        if spelt is None:
            return locate(scope, self.layout, self.address, may_divide=may_divide)
        if not scope.quotients_in(spelt):
            return spelt
        found = locate(scope, self.layout, self.address, may_divide=False)
        return spelt if found is None and may_divide else found


def indexable_chain(value: Value) -> list[views.View]:
    """The views above the lowest memref that can be indexed, which may be a cast to a rank."""
    chain = view_chain(value)
    if chain and not isinstance(chain[-1].source.type, MemRefType):
        ranked = [k for k, op in enumerate(chain) if isinstance(op.result.type, MemRefType)]
        if ranked and chain[ranked[-1]].is_relative:
            return chain[: ranked[-1]]
    return chain


def indexable_base(value: Value) -> Value:
    """The lowest memref under `value` that can be indexed. Raises an Obstacle if there is none."""
    chain = indexable_chain(value)
    base = chain[-1].source if chain else value
    if not isinstance(base.type, MemRefType):
        advice = "cast it to a ranked type first, or give the argument one"
        raise Obstacle(
            "unranked-base",
            f"{base} is unranked, so it has no indices; {advice}",
            chain[-1] if chain else None,
        )
    if not base.type.layout and chain:
        raise Obstacle("nonlinear-layout", f"{base} has a layout that is not strided", chain[-1])
    return base


def not_indexable(view: Value, base: Value) -> Obstacle:
    """The obstacle of a view whose elements could not be given indices in its base."""
    cast = next((op for op in view_chain(view) if not op.is_relative), view.op)
    advice = "pass the buffer that it is cut from, or use memref.subview"
    return Obstacle(
        "not-indexable", f"{view} may reach addresses that no index of {base} has; {advice}", cast
    )


def access_indices(scope: Scope, access: memref.Access | LaneAccess) -> list[Polynomial]:
    """The indices of a load or a store, after its affine map if it has one."""
    if not access.index_map:
        return [scope.term(index) for index in access.indices]
    if (indices := scope.apply_map(access.index_map, access.indices)) is None:
        raise unknown("the access divides by a value that may not be positive")
    return indices


def element_at(scope: Scope, value: Value, indices: Sequence[Polynomial]) -> Element:
    """The element `value[indices]`, given that the program accesses it."""
    base, chain = indexable_base(value), indexable_chain(value)
    own, view = scope.layout(base), scope.layout(value)
    if max(map(_largest_static_number, (own, view))) > scope.largest:
        message = f"the addresses do not fit a {scope.bits}-bit index"
        raise Obstacle("index-overflow", message, chain[0] if chain else None)
    address, radix = view.address(indices), Radix.of(own)
    # A relative view stays inside its source. An absolute one may name any address.
    absolute = next((op for op in chain if not op.is_relative), None)
    is_whole = absolute is None or scope.callers.spans_its_allocation(base)
    if absolute:
        _check_not_outside(scope, absolute, base, radix, is_whole)
    if absolute and not is_whole and not (radix and radix.is_dense):
        # In a base with gaps, no index can take the excess, so nothing is assumed.
        return Element(base, own, address, _descend(scope, value, chain, indices, is_dense=False))
    for size in own.sizes:
        if absolute and not is_whole and not scope.holds(size - 1):
            assume_within_base(scope, absolute, base)  # an empty base still has a pointer
        scope.assume(size - 1)
    if radix:
        scope.assume(scope.largest - radix.span)
    spelt = _descend(scope, value, chain, indices, is_dense=bool(radix and radix.is_dense))
    if radix and radix.is_dense:
        if absolute and not is_whole and not _lies_inside(scope, absolute, address, radix):
            assume_within_base(scope, absolute, base)
            if not radix.digits:
                raise not_indexable(value, base)  # it has one element, though its type hides that
            spelt = _with_excess(scope, own, radix, address) or spelt
        scope.assume_below(address - radix.lowest, radix.span)
    return Element(base, own, address, spelt)


def _with_excess(
    scope: Scope, base: Layout, radix: Radix, address: Polynomial
) -> list[Polynomial] | None:
    """Indices that have this address whatever it is: the outermost has no upper bound."""
    scope.assume(address - radix.lowest)
    scope.assume(scope.largest - address)
    sizes = list(base.sizes)
    sizes[radix.digits[-1].dim] = scope.largest + 1
    return locate(scope, base._replace(sizes=tuple(sizes)), address)


def assume_within_base(scope: Scope, cast: views.View, base: Value) -> None:
    """Takes it that a cast stays inside its base. Raises an Obstacle if we may not assume that."""
    if has_one_element(base):
        reason = "a base of one element may be a pointer into a larger buffer"
    elif not scope.callers.is_given_from_outside(base_of(base)):
        reason = "that is assumed only of an argument of a function that the module never names"
    else:
        scope.assumptions.add(VIEW_WITHIN_BASE)
        return
    advice = "cast the whole buffer, or use memref.subview"
    raise Obstacle(
        "may-leave-base",
        f"{cast.result} is not shown to stay inside {base}, and {reason}; {advice}",
        cast,
    )


def _descend(
    scope: Scope,
    value: Value,
    chain: Sequence[views.View],
    indices: Sequence[Polynomial],
    is_dense: bool,
) -> Sequence[Polynomial] | None:
    """Follows the element down the chain. A defined program has it in bounds in each view."""

    def divide(dividend: Polynomial, divisor: Polynomial) -> Polynomial:
        if is_dense or not scope.holds(divisor - 1):  # in a dense base the address says it all
            raise ZeroDivisionError
        return scope.quotient(dividend, divisor)

    for op in [*chain, None]:
        for index, size in zip(indices, scope.layout(value).sizes):
            scope.assume_below(index, size)
        if op is None:
            break
        if not op.is_relative:
            return None
        value = op.source
        for size in scope.layout(value).sizes:
            scope.assume(size - 1)
        try:
            inner = op.source_indices(indices, scope.layout(value), scope.term, divide)
        except ZeroDivisionError:
            return None
        if not _is_same_address(scope, op, indices, inner):
            return None
        indices = inner
    return indices


def _is_same_address(
    scope: Scope, op: views.View, outer: Sequence[Polynomial], inner: Sequence[Polynomial]
) -> bool:
    """Holds the indices that a view op spells for its source against the op's descriptor."""
    source, address = scope.layout(op.source), scope.layout(op.result).address(outer)
    if not isinstance(op, views.CollapseShape):
        return scope.equal(source.address(inner), address)
    for index, group in zip(outer, op.groups):
        position = Layout.row_major([source.sizes[dim] for dim in group]).address(
            [inner[dim] for dim in group]
        )
        if not scope.equal(position, index):
            return False
    # Each group is contiguous, or the op is undefined. Dynamic strides do not show that.
    scope.assume_equal(source.address(inner), address)
    return True


@lru_cache(maxsize=1024)
def _largest_static_number(layout: Layout) -> int:
    static = [number for number in layout.numbers if isinstance(number, int)]
    reach = sum(
        abs(stride) * (size - 1)
        for size, stride in zip(layout.sizes, layout.strides)
        if poly.are_constant(size, stride)
    )
    return max([reach + abs(poly.constant_part(layout.offset)), *map(abs, static)])


def _check_not_outside(
    scope: Scope, cast: views.View, base: Value, radix: Radix | None, is_whole: bool
) -> None:
    layout, sizes = scope.layout(cast.result), scope.layout(base).sizes
    for size in layout.sizes:
        scope.assume(size - 1)
    ends = radix and extent(scope, layout)
    is_outside = 0 in sizes
    if radix and ends:
        low, high = ends
        for excess in (
            radix.lowest - 1 - low,
            high - radix.lowest - radix.span,
            high - low - radix.span,
        ):
            is_reached = poly.symbols_of(excess) <= scope.counters and not is_whole
            is_outside |= scope.interval(excess)[1] >= 0 if is_reached else scope.holds(excess)
    if is_outside:
        shape = f"{' x '.join(map(scope.show, sizes))} elements" if sizes else "one element"
        advice = "pass the whole buffer that it is meant to reach"
        raise Obstacle(
            "outside-base", f"{cast.result} reaches outside the {shape} of {base}; {advice}", cast
        )


def _lies_inside(scope: Scope, cast: views.View, address: Polynomial, radix: Radix) -> bool:
    if ends := extent(scope, scope.layout(cast.result)):
        low, high = ends
        if scope.holds(low - radix.lowest) and scope.holds(radix.lowest + radix.span - 1 - high):
            return True
    return scope.is_below(address - radix.lowest, radix.span)


def any_element(scope: Scope, value: Value) -> tuple[list[Polynomial], Element]:
    """New symbols for indices that may be anywhere in `value`, and the element that they name."""
    indices = [scope.counter(size) for size in scope.layout(value).sizes]
    return indices, element_at(scope, value, indices)
