"""`lower-linalg`: a structured op becomes `scf.for` loops around its body."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

from ...ir import Value
from ...ir.accesses import Effect, MemoryAccess
from ...ir.affine import AffineMap, Binary, Expression, Input, divides
from ...ir.attributes import AffineMapAttr
from ...ir.dialects import affine, linalg
from ..builder import PatternBuilder
from ..patterns import Answer, Replace, pattern
from .shared.building_views import size_of


@pattern("linalg-to-loops", linalg.Structured)
def linalg_to_loops(op: linalg.Structured, builder: PatternBuilder) -> Answer:
    """Makes a loop for each of the op's, in order. Inside go the loads, the body and the stores."""
    lengths = [size_of(builder, size.buffer, size.dimension) for size in op.space]
    accesses = op.element_accesses()
    with ExitStack() as loops:
        point = [loops.enter_context(builder.loop(0, length)) for length in lengths]
        values = dict(op.bound_arguments())  # what stands for each value of the body
        for read in (access for access in accesses if access.effect == Effect.READ):
            if read.value and read.value.is_used:
                values[read.value] = builder.load(read.buffer, _indices(builder, read, point))
        for inner in list(op.body)[:-1]:
            if inner.loop_position is None:
                builder.add(inner.clone(values))
            else:
                values[inner.results[0]] = point[inner.loop_position]
        for write in (access for access in accesses if access.effect == Effect.WRITE):
            assert write.value
            element = values.get(write.value, write.value)
            builder.store(element, write.buffer, _indices(builder, write, point))
    how = {0: "its body", 1: "1 loop"}.get(len(lengths), f"{len(lengths)} loops")
    return Replace(code="linalg-lowered", message=f"the {op.name} into {op.outs[0]} is now {how}")


def _indices(builder: PatternBuilder, access: MemoryAccess, point: Sequence[Value]) -> list[Value]:
    assert access.index_map
    return [_value_of(builder, result, point) for result in access.index_map.results]


def _value_of(builder: PatternBuilder, expression: Expression, point: Sequence[Value]) -> Value:
    if isinstance(expression, Input):
        return point[expression.position]
    if not isinstance(expression, Binary):
        return builder.index(expression)
    if divides(expression):
        index_map = AffineMapAttr(AffineMap(len(point), 0, (expression,)))
        return builder.hoist(affine.Apply.create(map=index_map, inputs=point)).result
    left, right = (_value_of(builder, side, point) for side in (expression.left, expression.right))
    return {"+": builder.addi, "-": builder.subi, "*": builder.muli}[expression.operator](
        left, right
    )


PATTERNS = [linalg_to_loops]
