"""Memrefs whose place in their base is all spelt out in constants."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ....analysis.accesses.chains import view_chain
from ....analysis.planning.effects import Effects
from ....ir import MemRefType, Operation, Value
from ....ir.dialects import views
from ....ir.dialects.builtin import data_layout_of
from ....ir.dialects.views.view import as_in_type
from ....ir.layout import Layout

_LONGEST_CHAIN = 16


class StaticView(NamedTuple):
    """A static layout with elements, whose addresses count from the pointer of `base`."""

    base: Value
    layout: Layout


def static_view_of(buffer: Value, effects: Effects) -> StaticView | None:
    """None unless each view down to the base is static, and is laid out as its type says."""
    if isinstance(buffer.op, views.View) and buffer.index == 0:
        return effects.recall(_static_view, buffer.op)
    layout = _stated_layout(buffer)
    return layout and StaticView(buffer, layout)


def _stated_layout(buffer: Value) -> Layout | None:
    type_ = buffer.type
    layout = type_.layout if isinstance(type_, MemRefType) else None
    return layout if layout and layout.is_static and 0 not in layout.sizes else None


def _static_view(view: Operation, effects: Effects) -> StaticView | None:
    assert isinstance(view, views.View)
    chain = view_chain(view.result)
    if len(view.operands) > 1 or len(chain) > _LONGEST_CHAIN or chain[-1].source.op in chain:
        return None
    source, stated = static_view_of(view.source, effects), _stated_layout(view.result)
    if source is None or stated is None:
        return None
    given, largest = view.describe(source.layout, as_in_type), data_layout_of(view).largest_index
    strides = zip(stated.sizes, stated.strides, given.strides)
    is_as_stated = given[:2] == stated[:2] and all(n == 1 or a == b for n, a, b in strides)
    numbers = (n for each in (stated, source.layout) for n in (*each.extent(), *each.numbers))
    fits = all(abs(number) <= largest for number in numbers)
    return StaticView(source.base, stated) if is_as_stated and fits else None


class Shift(NamedTuple):
    """One index of a base: `start`, plus the view's index in dimension `dim` if there is one."""

    dim: int | None
    start: int


@lru_cache(maxsize=1024)
def shifts_in(base: Layout, view: Layout) -> Sequence[Shift] | None:
    """The indices of a base for those of a view that is a plain box inside it; else None."""
    moving = {view.strides[dim]: dim for dim, size in enumerate(view.sizes) if size != 1}
    if len(moving) != sum(size != 1 for size in view.sizes):
        return None
    shifts, rest = [Shift(None, 0)] * len(base.sizes), view.offset - base.offset
    long_dims = [dim for dim, size in enumerate(base.sizes) if size != 1]
    for dim in sorted(long_dims, key=lambda dim: -base.strides[dim]):
        if base.strides[dim] < 1:
            return None
        start, rest = divmod(rest, base.strides[dim])
        along = moving.pop(base.strides[dim], None)
        if start < 0 or start + (1 if along is None else view.sizes[along]) > base.sizes[dim]:
            return None
        shifts[dim] = Shift(along, start)
    return None if rest or moving else shifts


def shifts_of(view: Value, effects: Effects) -> Sequence[Shift] | None:
    """As `shifts_in`, for a memref and its base."""
    part = static_view_of(view, effects)
    whole = part and static_view_of(part.base, effects)
    return shifts_in(whole.layout, part.layout) if part and whole else None
