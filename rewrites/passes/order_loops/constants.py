"""Stores a constant in the order that its reader wants."""

from __future__ import annotations

from ....analysis.planning.analyses import Analyses
from ....ir import MemRefType, Value
from ....ir.dialects import memref, views
from ....ir.layout import Layout
from ...builder import PatternBuilder
from ..shared.constants import add_constant, constant_elements
from ..shared.nests import Loop, Nest, NestAccess

_MOST_BYTES_TWICE = 1 << 20  # a constant that others read too stays, beside its new order


def can_relay(nest: Nest, access: NestAccess, inner: Loop, analyses: Analyses) -> bool:
    """Whether the load would go along the loop, if one dimension of its constant came last."""
    buffer, varying = (
        access.buffer,
        [i for i in access.indices if inner.variable in nest.loops_in(i)],
    )
    if not isinstance(buffer.op, memref.GetGlobal) or len(varying) != 1:
        return False
    if varying[0].weights.get(inner.variable) != 1 or not (
        elements := constant_elements(buffer, analyses.callers)
    ):
        return False
    is_alone = len(buffer.users) == len(analyses.callers.mentions(buffer.op, buffer.op.symbol)) == 1
    return elements.count > 1 and (is_alone or len(elements.data) <= _MOST_BYTES_TWICE)


def relay(access: NestAccess, inner: Loop, builder: PatternBuilder) -> tuple[Value, list[int]]:
    """Adds the new constant. Gives it with the old dimension for each of its own."""
    old, callers = views.ranked(access.buffer), builder.context.analyses.callers
    order = sorted(range(old.rank), key=lambda dim: inner.variable in access.indices[dim].weights)
    strides, elements = (
        Layout.row_major(old.shape).strides,
        constant_elements(access.buffer, callers),
    )
    shape = tuple(old.shape[dim] for dim in order)
    moved = elements and elements.at(Layout(0, shape, tuple(strides[dim] for dim in order)))
    assert isinstance(access.buffer.op, memref.GetGlobal)
    declaration = callers.target_of(access.buffer.op)
    assert moved and isinstance(declaration, memref.Global)
    type_ = MemRefType(shape, old.element, space=old.space)
    return add_constant(builder, access.buffer, type_, moved, declaration), order
