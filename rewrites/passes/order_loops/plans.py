"""The ways to order a nest, and a small model of the cycles that each takes.

One parallel loop goes innermost, where a compiler turns it into vectors. Inside each of its trips,
a few trips of another parallel loop, the *rows*, and of the last loops of the sum run unrolled, so
that what is loaded serves several products. A buffer that does not lie along the inner loop may be
*staged*: copied, a tile at a time, into one that does. The loops of a sum keep their order.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ....analysis.planning.peaks import TYPICAL_SIZE
from ....ir import Value
from ....ir.dialects import views
from ....ir.dialects.builtin import data_layout_of
from ....ir.layout import Layout
from ..shared.nests import Loop, Nest, NestAccess

ROWS, UNROLLED = 4, 4
LONGEST_WINDOW = 7
_LANES = 8
_TILE_BYTES, _PANEL_BYTES = 32 * 1024, 256 * 1024  # what the first two caches hold
_WIDTHS = (256, 128, 64, 32)
# In cycles: a load or a store, an op, the wait for an op, a staged element, and a loop's start.
_ACCESS, _OP, _LATENCY, _STAGING, _ENTRY = 0.5, 0.3, 3.5, 1.5, 3


def stride_of(nest: Nest, access: NestAccess, loop: Loop) -> float:
    """How far the access goes on each trip of a loop. It is infinite if that varies."""
    others = (v for index in access.indices for v in index.weights if v is not loop.variable)
    if any(loop.variable in nest.varies_with.get(value, ()) for value in others):
        return math.inf
    type_ = views.ranked(access.buffer)
    typical = Layout.row_major([n if isinstance(n, int) else TYPICAL_SIZE for n in type_.shape])
    strides = (type_.layout if type_.layout and not type_.is_identity else typical).strides
    steps = [
        (i.weights.get(loop.variable, 0), stride) for i, stride in zip(access.indices, strides)
    ]
    return abs(sum(w * (s if isinstance(s, int) else TYPICAL_SIZE) for w, s in steps))


def unrolled_trips(loop: Loop) -> int:
    """Of the last loop of a sum. The rest of a dynamic one would split each proof into cases."""
    return UNROLLED if loop.is_static else 1


@dataclass(frozen=True)
class Plan:
    """One way to order a nest."""

    nest: Nest
    sums: Sequence[Loop]
    inner: Loop | None
    rows: Loop | None
    width: int = 0  # the trips of the inner loop in one block
    staged: Sequence[NestAccess] = ()  # loads, also of accumulators
    relaid: Sequence[NestAccess] = ()  # loads of constants that get the inner loop's order
    room: int = 0  # the bytes that tiles may take

    def varies(self, access: NestAccess, *loops: Loop | None) -> bool:
        """Whether the access depends on any of these loops."""
        variables = self.nest.loops_in(*access.indices)
        return any(loop.variable in variables for loop in loops if loop)

    @cached_property
    def written(self) -> set[Value]:
        """The buffers that the nest stores to."""
        return {access.buffer for access in self.nest.accesses if access.is_store}

    @cached_property
    def packed(self) -> list[NestAccess]:
        """The staged loads of buffers that are only read."""
        return [access for access in self.staged if access.buffer not in self.written]

    @cached_property
    def window(self) -> Sequence[Loop]:
        """The last loops of the sum, if they are short enough to be unrolled whole."""
        count, most = 0, LONGEST_WINDOW if self.rows else LONGEST_WINDOW**2
        for loop in reversed(self.sums):
            most //= loop.most
            if not most or not loop.is_static or loop.most > LONGEST_WINDOW:
                break
            count += 1
        return self.sums[len(self.sums) - count :]

    @cached_property
    def outer(self) -> list[Loop]:
        """The parallel loops that choose what the inner loop reads, which stays in the cache."""
        reads = (each for each in self.nest.accesses if each.buffer not in self.written)
        vectors = self.packed or [each for each in reads if self.varies(each, self.inner)]
        return [
            loop
            for loop in self._others
            if not self.sums or any(self.varies(a, loop) for a in vectors)
        ]

    @cached_property
    def middle(self) -> list[Loop]:
        """The other parallel loops, but for the inner one and the rows."""
        return [loop for loop in self._others if loop not in self.outer]

    @property
    def _others(self) -> list[Loop]:
        return [loop for loop in self.nest.loops if loop not in (*self.sums, self.inner, self.rows)]

    def bytes_of(self, access: NestAccess) -> int:
        """The size of an element."""
        return access.op.element.type.size_in_bytes(data_layout_of(access.op)) or 1

    @cached_property
    def depth(self) -> int:
        """The trips of the sum's first loop in one block; 0 if the tiles do not fit."""
        sums = [each for each in self.staged if each.buffer in self.written]
        room = min(self.room, _TILE_BYTES) - sum(ROWS * self.width * self.bytes_of(a) for a in sums)
        if not self.packed:
            return self.sums[0].most if room >= 0 else 0
        first, *rest = self.sums
        per_trip = sum(
            self.bytes_of(a) * math.prod(k.most for k in rest if self.varies(a, k))
            for a in self.packed
        )
        most = max(room, 0) // (per_trip * self.width)
        if first in self.window:
            return first.most if first.most <= most else 0
        return block_size(first, most, 1 if self.window or rest else UNROLLED)

    @cached_property
    def cycles(self) -> float:
        """The estimate for the whole nest."""
        nest, inner, stages = self.nest, self.inner, {each.buffer for each in self.staged}
        unrolled = [(loop, loop.most) for loop in self.window]
        unrolled = unrolled or [(loop, unrolled_trips(loop)) for loop in self.sums[-1:]]
        sums = math.prod(count for _, count in unrolled)
        unrolled += [(self.rows, min(ROWS, self.rows.most))] if self.rows else []
        points = math.prod(count for _, count in unrolled)
        scalar = vector = _OP * nest.work * points
        entry = _ENTRY
        for access in nest.accesses:
            cost = _ACCESS * math.prod(
                count for loop, count in unrolled if self.varies(access, loop)
            )
            stride = stride_of(nest, access, inner) if inner else 1
            if stride == 0:
                entry += cost
                continue
            is_in_order = stride == 1 or access.buffer in stages or access in self.relaid
            scalar += cost
            vector += cost * (1 if is_in_order else min(stride + 1, 2 * _LANES))
        if not inner:
            return nest.points / points * max(scalar, _LATENCY * sums)
        whole, rest = divmod(self.width, _LANES)
        trip = entry + (whole + rest // 4) * vector + rest % 4 * scalar
        return nest.points / points / self.width * trip + _STAGING * self._staged_elements

    @property
    def _staged_elements(self) -> float:
        points, total = self.nest.points, 0.0
        for access in self.staged:
            if access in self.packed:
                reusers = (
                    *self.middle,
                    self.rows,
                    *(k for k in self.sums if not self.varies(access, k)),
                )
                total += points / math.prod(loop.most for loop in reusers if loop)
            else:
                total += 2 * points / math.prod(loop.most for loop in self.sums[1:]) / self.depth
        return total


def block_size(loop: Loop, most: int, multiple: int) -> int:
    """The trips of a block: all if they fit, else a multiple that divides them, if one is near."""
    if loop.most <= most and loop.is_bounded:
        return loop.most
    sizes = range(min(most, loop.most) // multiple * multiple, 0, -multiple)
    near = (size for size in sizes if loop.is_static and loop.most % size == 0 and 2 * size > most)
    return next(near, sizes[0] if sizes else loop.most * (loop.most <= most))


def plans_for(
    nest: Nest, room: int, can_relay: Callable[[NestAccess, Loop], bool]
) -> Iterator[Plan]:
    """Each order that keeps every sum as it is."""
    sums = nest.reductions or []
    parallel = [loop for loop in nest.loops if loop not in sums]
    stores = [access for access in nest.accesses if access.is_store]
    # Compilers must see that the rows are apart, which they do not in a ring.
    straight = [k for k in parallel if all(stride_of(nest, each, k) < math.inf for each in stores)]
    for inner in (*reversed(straight), *[None] * bool(sums)):
        for rows in (None, *(loop for loop in reversed(straight) if sums and loop is not inner)):
            plan = Plan(nest, sums, inner, rows, inner.most if inner else 0, room=room)
            yield from _variants(plan, inner, can_relay) if inner and sums else [plan]


def _variants(
    plan: Plan, inner: Loop, can_relay: Callable[[NestAccess, Loop], bool]
) -> Iterator[Plan]:
    nest, (_, *rest) = plan.nest, plan.sums
    loads = [a for a in nest.accesses if not a.is_store and stride_of(nest, a, inner) not in (0, 1)]
    relaid = [access for access in loads if can_relay(access, inner)]
    # What the inner loop reads for all rows should stay in the second cache.
    panel = sum(map(plan.bytes_of, nest.accesses[:1])) * math.prod(loop.most for loop in plan.sums)
    most = max(_PANEL_BYTES // panel, _WIDTHS[1]) if plan.rows else _TILE_BYTES // 16
    yield replace(
        plan,
        width=block_size(inner, min(most, _WIDTHS[0] if plan.rows else most), _LANES),
        relaid=relaid,
    )
    staged = [
        access
        for access in loads
        if access not in relaid
        and nest.loaded.isdisjoint(value for index in access.indices for value in index.weights)
        and (access.buffer in plan.written or not plan.varies(access, plan.rows))
    ]
    for width in _WIDTHS[2:] if staged and all(loop.is_static for loop in rest) else ():
        tiled = replace(
            plan, width=block_size(inner, width + width // 8, _LANES), staged=staged, relaid=relaid
        )
        if tiled.depth:
            yield tiled


def present_cycles(nest: Nest) -> float:
    """The estimate for the nest as it is."""
    sums, last = nest.reductions or [], nest.loops[-1]
    if last in sums:
        return nest.points * max(_LATENCY, _OP * nest.work + _ACCESS * len(nest.accesses))
    return Plan(nest, [], last, None, last.most).cycles
