"""Which bytes of its buffer a `memref.view` has, and whether its users keep to them."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass

from ...ir import DYNAMIC, Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import arith, memref, views
from ...ir.dialects.builtin import data_layout_of
from ..accesses.chains import base_of, function_of_argument, views_of


@dataclass(frozen=True)
class Slice:
    """The bytes from `start` up to `end` of a buffer, which is a base or the name of a global."""

    buffer: Hashable
    start: int
    end: int | None  # None if the size is not known

    def is_apart_from(self, other: Slice) -> bool:
        """Whether the two are parts of one buffer that share no byte."""
        lower, upper = sorted((self, other), key=lambda each: each.start)
        return self.buffer == other.buffer and lower.end is not None and lower.end <= upper.start


def slice_of(base: Value) -> Slice | None:
    """Where the result of a `memref.view` lies; None for other values, or if that is not known."""
    if not isinstance(view := base.op, memref.ByteView):
        return None
    data_layout = data_layout_of(view)
    start, seen = 0, set[Operation]()
    while isinstance(op := base.op, memref.ByteView) and op not in seen:
        shift = arith.constant_of(op.shift)
        if shift is None or shift < 0:
            return None
        seen.add(op)
        start, base = start + shift, base_of(op.source)
    # Any other base may be at another address of the same allocation on the next trip of a loop.
    is_fixed = isinstance(base.op, memref.Allocation | memref.GetGlobal)
    if not (is_fixed or function_of_argument(base)) or start >> (data_layout.index_bits - 1):
        return None
    count = _element_count(view)
    size = views.ranked(view.result).element.size_in_bytes(data_layout)
    end = None if count is None or size is None else start + count * size
    return Slice(base.op.symbol if isinstance(base.op, memref.GetGlobal) else base, start, end)


def _element_count(view: memref.ByteView) -> int | None:
    sizes = [size for size in views.ranked(view.result).shape if size is not DYNAMIC]
    for size in map(arith.constant_of, view.sizes):
        if size is None or size < 0:
            return None
        sizes.append(size)
    return math.prod(sizes)


def is_confined(base: Value) -> bool:
    """Whether `base` is a `memref.view`, of which no op reaches more than the elements.

    A cast, a call or a `dealloc` may reach the whole allocation.
    """
    if not isinstance(view := base.op, memref.ByteView):
        return False
    uses = [(user, value) for value in views_of(base) for user in value.users]
    return all(_keeps_inside(user, value, view) for user, value in uses)


def _keeps_inside(user: Operation, value: Value, view: memref.ByteView) -> bool:
    if isinstance(user, views.View) and not user.is_relative:
        layout, count = views.ranked(user.result).layout, _element_count(view)
        if count is None or not layout or not layout.is_static or 0 in layout.sizes:
            return False
        lowest, highest = layout.extent()
        return lowest >= 0 and highest < count
    if isinstance(user, views.View | memref.Dim):
        return True
    accesses = [access for access in user.accesses() if access.buffer is value]
    return len(accesses) >= user.operands.count(value) and all(
        access.index_map and access.effect in Effect.READ | Effect.WRITE for access in accesses
    )


def are_separate_slices(first: Value, second: Value) -> bool:
    """Whether two memrefs are in slices of one buffer, and no user of one reaches the other."""
    bases = base_of(first), base_of(second)
    one, other = map(slice_of, bases)
    return bool(one and other and one.is_apart_from(other)) and all(map(is_confined, bases))
