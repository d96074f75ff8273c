"""Finds the casts whose strides belie their types. A copy and a load would disagree on those."""

from __future__ import annotations

from ...ir import MemRefType, Value
from ...ir.dialects import memref, views
from ...ir.layout import Layout
from ..accesses.chains import view_chain
from ..outcomes import Obstacle
from .scope import Scope, is_ranked


def is_contiguous(scope: Scope, layout: Layout) -> bool:
    """Whether the elements lie one after another, in row-major order."""
    wanted = Layout.row_major(layout.sizes).strides
    return all(
        size == 1 or scope.are_congruent(a, b)
        for size, a, b in zip(layout.sizes, layout.strides, wanted)
    )


def check_copy_has_one_meaning(scope: Scope, copy: memref.Copy) -> None:
    """Raises an Obstacle if a `memcpy` and a copy by strides might move different elements.

    A copy with an operand that has static gaps is never a `memcpy`.
    """
    layouts = [views.ranked(operand).layout for operand in copy.operands if is_ranked(operand)]
    if not any(
        layout and layout.is_static and not is_contiguous(scope, layout) for layout in layouts
    ):
        for operand in copy.operands:
            check_layout_agrees(scope, operand)


def check_layout_agrees(scope: Scope, value: Value) -> None:
    """Raises an Obstacle if a cast gave gaps to a type that has no layout.

    A copy takes such a type as contiguous. Loads and stores do not.
    """
    type_ = value.type
    cast = next((op for op in view_chain(value) if isinstance(op, views.ReinterpretCast)), None)
    if (
        cast
        and isinstance(type_, MemRefType)
        and type_.is_identity
        and views.ranked(cast.result).is_identity
    ):
        layout = scope.layout(cast.result)
        if 0 not in layout.sizes and not is_contiguous(scope, layout):
            advice = "give its type a strided layout"
            message = f"{cast.result} has no layout, but its strides may leave gaps; {advice}"
            raise Obstacle("layout-conflict", message, cast)
