"""Proves that one op reaches the lanes that another did, through another memref.

Both are `LaneAccess` ops, and nothing but their declarations is read. An op may reach no lane at
all, so what follows from a lane being in bounds is used only of that lane.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from ...ir import Operation, Value
from ...ir.dialects import arith, vector
from ...ir.dialects.lanes import Axis, LaneAccess
from ...ir.layout import Layout
from ...ir.types import element_of
from ..arithmetic.polynomials import Term, plain
from ..memory.elements import element_at, indexable_base
from ..memory.lanes import any_lane, lane_at, may_pass_the_end, start_of
from ..memory.scope import Scope
from ..outcomes import Proof, refuted, spelt, unknown
from .addresses import require_in_bounds
from .emitted import Reading, check_harmless

# The attributes that say where the lanes are. Their meaning is compared, not their text.
_PLACING = ("map", "permutation_map", "in_bounds")

Sameness = Callable[[Value, Value], bool]


class _Indices(Reading):
    """Also reads a division whose dividend may be negative or may have wrapped.

    Nothing is known of such a quotient, but with its remainder it still adds up to the dividend.
    """

    def __init__(self, scope: Scope, op: LaneAccess, checked: set[Operation]) -> None:
        super().__init__(scope, [op.block], checked)
        self._unknown_quotients: dict[tuple[Term, Term], Term] = {}
        if op.index_map:
            self.start = [plain(index) for index in self._apply(op, op.index_map, op.indices)]
        else:
            self.start = [self.term(index) for index in op.indices]

    def _divide(self, op: Operation, dividend: Term, divisor: Term, lowest: int) -> Term:
        scope = self.scope
        if not isinstance(op, arith.Division) or scope.is_below(dividend, scope.largest + 1):
            return super()._divide(op, dividend, divisor, lowest)
        self.require_exact(divisor, 1, "the divisor")
        self._check_placement(op)
        if (dividend, divisor) not in self._unknown_quotients:
            name = f"({scope.show(dividend, bracket=True)} / {scope.show(divisor, bracket=True)})"
            quotient = scope.symbol(name, -scope.largest - 1, scope.largest)
            self._unknown_quotients[dividend, divisor] = quotient
        return self._unknown_quotients[dividend, divisor]


def prove_lanes(
    old: LaneAccess,
    new: Operation,
    results: Sequence[Value],
    pure: Sequence[Operation],
    scope: Scope,
) -> Proof:
    """`results` took the uses of the old results, and `pure` lists the other new ops.

    No op with an effect stands between any of the new ops and `old`.
    """
    checked: set[Operation] = set()
    start, reading = _compare(old, new, scope, operator.is_, checked)
    assert isinstance(new, LaneAccess)
    check_harmless(pure, checked)
    if results and list(map(_lanes_in, results)) != new.results:
        raise unknown(f"the users of the old {old.name} do not take the new one's result")
    if any(result.type != before.type for result, before in zip(results, old.results)):
        raise unknown(f"the users of the old {old.name} take a value of another type")
    before, after = _shown(scope, old.memref, start), _shown(scope, new.memref, reading.start)
    lines = [
        *dict.fromkeys(reading.obligations),
        f"each lane from {after} has the address that it has from {before}",
        "it starts each row in bounds wherever the old op did"
        if old.by_address
        else "the same lanes are skipped, and the others are in bounds",
    ]
    assumptions = tuple(sorted(scope.assumptions))
    return Proof(tuple(lines), assumptions, f"{before} = {after}", method="lanes")


def check_lanes(
    old: LaneAccess, new: Operation, scope: Scope, same: Sameness, checked: set[Operation]
) -> set[str]:
    """The same for the checker, which follows the results itself. Returns what is assumed.

    `checked` gains the new ops that are shown to be defined.
    """
    _compare(old, new, scope, same, checked)
    return scope.assumptions


def _compare(
    old: LaneAccess, new: Operation, scope: Scope, same: Sameness, checked: set[Operation]
) -> tuple[Sequence[Term], _Indices]:
    if not isinstance(new, LaneAccess) or type(new) not in (type(old), old.without_map):
        raise refuted(f"{new.name} does not do what {old.name} does")
    _check_all_else_is_equal(old, new, same)
    base = scope.resolve(indexable_base(old.memref))
    if scope.resolve(indexable_base(new.memref)) is not base:
        raise refuted(f"{new.memref} is not a view of {base}")
    start = start_of(scope, old)
    scope.layout(new.memref)
    reading = _Indices(scope, new, checked)
    if old.by_address:
        _check_same_addresses(reading, old, start, new)
        _check_stays_inside(scope, old, start, new)
    else:
        _check_skips_no_fewer(reading, old, start, new)
    _check_reached_lane(scope, old, start, new)
    return start, reading


def _shown(scope: Scope, buffer: Value, indices: Sequence[Term]) -> str:
    return f"{spelt(buffer)}[{', '.join(map(scope.show, indices))}]"


def _lanes_in(value: Value) -> Value:
    """The first vector to have had the same lanes in the same order; any other value itself."""
    seen = {value}
    while isinstance(value.op, vector.ShapeCast) and value.op.source not in seen:
        value = value.op.source
        seen.add(value)
    return value


def _check_all_else_is_equal(old: LaneAccess, new: LaneAccess, same: Sameness) -> None:
    """A transfer may gain axes of one lane after its own, which keep its lanes in their order."""

    def rest_of(op: LaneAccess) -> tuple[object, ...]:
        attributes = {key: value for key, value in op.attributes.items() if key not in _PLACING}
        counts = [len(group) for group in op.other_operands]
        shape = [(axis.length, axis.is_scalable) for axis in op.axes[: len(old.axes)]]
        return attributes, counts, shape, [element_of(result.type) for result in op.results]

    gained = new.axes[len(old.axes) :]
    may_gain = not old.by_address and all(axis.is_single for axis in gained)
    operands = ([_lanes_in(v) for group in op.other_operands for v in group] for op in (old, new))
    is_alike = rest_of(old) == rest_of(new) and all(map(same, *operands))
    if not is_alike or (gained and not may_gain):
        raise unknown(f"the new {new.name} has another value, mask, type or attribute")
    if new.is_in_mask_op:
        raise unknown("the prover has no rule for an op in a vector.mask")
    kept_order = [axis for axis in _mask_order(new) if axis < len(old.axes)]
    if not old.by_address and old.is_masked and _mask_order(old) != kept_order:
        raise unknown("the mask, which is laid out as the memref is, would go with other lanes")


def _mask_order(op: LaneAccess) -> list[int]:
    along = {axis.dimension: k for k, axis in enumerate(op.axes) if axis.dimension is not None}
    return [along[dimension] for dimension in sorted(along)]


def _stride(layout: Layout, axis: Axis) -> Term | None:
    return None if axis.dimension is None else layout.strides[axis.dimension]


def _check_same_addresses(
    reading: _Indices, old: LaneAccess, start: Sequence[Term], new: LaneAccess
) -> None:
    """Whatever the indices are. The last axis steps by one in any memref."""
    scope = reading.scope
    before, after = scope.layout(old.memref), scope.layout(new.memref)
    first, second = plain(before.address(start)), plain(after.address(reading.start))
    if not scope.are_congruent(first, second):
        claim = f"that the first lane, at {scope.show(second)}, is the one at {scope.show(first)}"
        reading.require_equal(second, first, claim)
    for k, (was, now) in enumerate(zip(old.axes[:-1], new.axes)):
        one, other = _stride(before, was), _stride(after, now)
        is_alike = one is other if one is None or other is None else scope.are_congruent(one, other)
        if not is_alike and not was.is_single:
            raise unknown(f"could not show that axis {k} keeps its stride")


def _check_stays_inside(
    around: Scope, old: LaneAccess, start: Sequence[Term], new: LaneAccess
) -> None:
    """A lane that was an element of the old memref is one of the new, if perhaps in a later row."""
    if not old.axes or old.axes[-1].is_single:
        return
    scope = around.fork()
    lane = lane_at(start, old.axes, any_lane(scope, old.axes))
    element = element_at(scope, old.memref, lane)
    around.assumptions |= scope.assumptions
    is_base = scope.resolve(new.memref) is scope.resolve(element.base)
    if not is_base or element.located(scope) is None:
        raise unknown(f"could not show that each lane lies in {new.memref}")


def _check_skips_no_fewer(
    reading: _Indices, old: LaneAccess, start: Sequence[Term], new: LaneAccess
) -> None:
    """A lane past the end of an old dimension is past the end of the new one."""
    scope = reading.scope
    before, after = scope.layout(old.memref), scope.layout(new.memref)
    for k, (was, now) in enumerate(zip(old.axes, new.axes)):
        if not may_pass_the_end(scope, before, start, was):
            continue
        if was.dimension is None or now.dimension is None or not now.is_checked:
            raise unknown(f"axis {k} would no longer skip the lanes past the end")
        index = reading.start[now.dimension]
        reading.require_exact(index, -scope.largest - 1, "the index")
        room = before.sizes[was.dimension] - start[was.dimension]
        claim = f"that axis {k} meets the end after {scope.show(plain(room))} lanes"
        reading.require_equal(plain(after.sizes[now.dimension] - index), plain(room), claim)


def _check_reached_lane(
    around: Scope, old: LaneAccess, start: Sequence[Term], new: LaneAccess
) -> None:
    """A lane that is in bounds in the old memref is in bounds in the new, at the same address.

    For an op that goes by address, that is asked of the first lane of each row.
    """
    scope = around.fork()
    position = any_lane(scope, old.axes[:-1] if old.by_address else old.axes)
    element = element_at(scope, old.memref, lane_at(start, old.axes, position))
    around.assumptions |= scope.assumptions
    reading = _Indices(scope, new, set())
    indices = lane_at(reading.start, new.axes, position)
    require_in_bounds(reading, new.memref, indices)
    address = plain(scope.layout(new.memref).address(indices))
    claim = f"that the lane at {scope.show(address)} is the one at {scope.show(element.address)}"
    reading.require_equal(address, element.address, claim)
