"""The whole descriptor of each view in a chain, as the ops and their types give it together."""

from __future__ import annotations

from collections.abc import Sequence

from ....analysis.accesses.chains import base_of, view_chain
from ....analysis.planning.polynomials import Polynomial
from ....analysis.planning.scope import Scope, is_ranked
from ....ir import DYNAMIC, MemRefType, Value
from ....ir.dialects import views
from ....ir.layout import Layout

NO_SOURCE = Layout(0, (), ())  # for a view that takes only the pointer of its source


def is_linear_chain(value: Value) -> bool:
    """Whether each ranked memref from `value` down to its base is strided."""
    types = [value.type, *(op.source.type for op in view_chain(value))]
    return all(type_.layout for type_ in types if isinstance(type_, MemRefType))


def descriptors(scope: Scope, value: Value, index: views.Index) -> dict[Value, Layout]:
    """The descriptor of each memref in a linear chain, but for those of unknown rank.

    A number that a type states takes the place of the one that the op gives: the two agree in a
    defined view, except in a stride that is never used. `index` reads the operands.
    """
    base = base_of(value)
    found = {base: scope.layout(base)} if is_ranked(base) else {}
    for op in reversed(view_chain(value)):
        if op.source in found or not op.is_relative:
            given = op.describe(found.get(op.source, NO_SOURCE), index)
            found[op.result] = as_stated(given, op.result)
        elif is_ranked(op.result):
            found[op.result] = scope.layout(op.result)
    return found


def as_stated(layout: Layout, buffer: Value) -> Layout:
    """The layout, with each number that the type of `buffer` states."""
    stated = buffer.type.layout if isinstance(buffer.type, MemRefType) else None
    if stated is None:
        return layout

    def chosen(given: Sequence[Polynomial], wanted: Sequence[Polynomial]) -> tuple[Polynomial, ...]:
        return tuple(a if b is DYNAMIC else b for a, b in zip(given, wanted))

    (offset,) = chosen([layout.offset], [stated.offset])
    sizes, strides = chosen(layout.sizes, stated.sizes), chosen(layout.strides, stated.strides)
    return Layout(offset, sizes, strides)


def same_descriptor(scope: Scope, first: Layout, second: Layout) -> bool:
    """Whether two descriptors were shown to hold the same machine integers."""
    is_alike = len(first.sizes) == len(second.sizes)
    return is_alike and all(map(scope.are_congruent, first.numbers, second.numbers))


def defined_descriptors(scope: Scope, value: Value) -> dict[Value, Layout]:
    """As `descriptors`, for a chain that the program runs. The scope learns what that shows."""
    chain = view_chain(value)
    found = descriptors(scope, value, scope.term)
    if value in found:
        scope.layout(value)  # for what it learns of the sizes
    for op in reversed(chain):
        if op.result not in found:
            continue
        for size in found[op.result].sizes:
            scope.assume(size)
        for margin in op.margins(found[op.source], scope.term) if op.binds_if_empty else ():
            scope.assume(margin)
    return found
