"""Builds the views that several passes need."""

from __future__ import annotations

from collections.abc import Sequence

from ....ir import MemRefType, Strided, Value
from ....ir.dialects import memref, views
from ....ir.dialects.views.view import as_in_type
from ....ir.layout import Layout
from ...builder import PatternBuilder


def subview_of(
    builder: PatternBuilder,
    source: Value,
    offsets: Sequence[int | Value],
    sizes: Sequence[int | Value],
    steps: Sequence[int | Value],
) -> Value:
    """A subview that keeps every dimension."""
    stated = views.ranked(source).layout
    assert stated
    strides = tuple(stride * as_in_type(step) for stride, step in zip(stated.strides, steps))
    offset = stated.address([as_in_type(entry) for entry in offsets])
    type_ = view_type(source, Layout(offset, tuple(map(as_in_type, sizes)), strides))
    subview = views.Subview.create(
        source=source, offsets=offsets, sizes=sizes, steps=steps, result=type_
    )
    return builder.add(subview).result


def static_cast(builder: PatternBuilder, base: Value, layout: Layout) -> Value:
    """A view of `base` with a static layout."""
    offset, sizes, strides = layout
    cast = views.ReinterpretCast.create(
        source=base, offsets=[offset], sizes=sizes, strides=strides, result=view_type(base, layout)
    )
    return builder.add(cast).result


def view_type(source: Value, layout: Layout) -> MemRefType:
    """The type of a view of `source` that has this layout."""
    old = views.ranked(source)
    return MemRefType(layout.sizes, old.element, Strided(layout.strides, layout.offset), old.space)


def size_of(builder: PatternBuilder, buffer: Value, dim: int) -> int | Value:
    """One size of a memref: a literal, or else a `memref.dim`."""
    if isinstance(size := views.ranked(buffer).shape[dim], int):
        return size
    return builder.hoist(memref.Dim.create(source=buffer, dimension=builder.index(dim))).result
