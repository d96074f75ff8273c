"""Splits loops into factors, so that an op can take a view whose dimensions are split."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import reduce

from ....analysis.accesses.chains import holder_of
from ....analysis.planning.analyses import Analyses
from ....ir import INDEX, Operation, Region, Value
from ....ir.affine import AffineMap, Binary, Expression, Input
from ....ir.attributes import AffineMapAttr, ArrayAttr, OpaqueAttr
from ....ir.dialects import affine, arith, linalg, memref, scf
from ....ir.layout import Layout
from ...builder import PatternBuilder
from .indices import IndexBuilder
from .locate import locate

Factors = Sequence[Sequence[int]]  # for each dimension, the sizes that it is split into


def can_split(user: Operation, split: Mapping[int, Factors], analyses: Analyses) -> bool:
    """Whether the operands at some positions can have split dimensions, with no division."""
    if isinstance(user, linalg.Structured):
        return _loop_factors(user, split) is not None
    if not isinstance(user, memref.Load | memref.Store):
        return False
    scope, (factors,) = analyses.scope(user), split.values()
    return all(
        _loop_over(index, sizes)
        or locate(scope, Layout.row_major(sizes), scope.term(index), may_divide=False)
        for index, sizes in zip(user.indices, factors)
        if len(sizes) > 1
    )


def take_split(
    user: Operation,
    operands: Sequence[Value],
    split: Mapping[int, Factors],
    builder: PatternBuilder,
) -> None:
    """Gives an op other operands, of which some are split. Its instances keep their order."""
    if isinstance(user, linalg.Structured):
        return _split_structured(user, operands, split, builder)
    assert isinstance(user, memref.Access)
    ((position, factors),) = split.items()
    digits = [
        each for dim, sizes in enumerate(factors) for each in _digits(user, dim, sizes, builder)
    ]
    user.set_operands([*user.operands[:position], operands[position], *digits])
    user.segments = (*user.segments[:-1], len(digits))


def _digits(
    access: memref.Access, dim: int, sizes: Sequence[int], builder: PatternBuilder
) -> list[Value]:
    index = access.indices[dim]
    if len(sizes) == 1:
        return [index]
    if loop := _loop_over(index, sizes):
        return split_for(loop, sizes, builder)
    scope = builder.context.analyses.scope(access)
    found = locate(scope, Layout.row_major(sizes), scope.term(index))
    assert found and access.block
    with builder.at(access.block, access):
        return list(map(IndexBuilder(scope, builder).value, found))


def plain_loop_of(variable: Value) -> scf.For | None:
    """The loop of an induction variable, if it only counts from zero by one."""
    loop = None if variable.op else holder_of(variable)
    if not isinstance(loop, scf.For) or loop.results or loop.attributes:
        return None
    is_from_zero = (arith.constant_of(loop.lower), arith.constant_of(loop.step)) == (0, 1)
    return loop if is_from_zero and variable.type == INDEX and not variable.is_pinned else None


def _loop_over(index: Value, sizes: Sequence[int]) -> scf.For | None:
    loop = plain_loop_of(index)
    return loop if loop and arith.constant_of(loop.upper) == math.prod(sizes) else None


def split_for(loop: scf.For, sizes: Sequence[int], builder: PatternBuilder) -> list[Value]:
    """Replaces a plain loop by one for each size, and returns their variables."""
    assert loop.block
    with builder.at(loop.block, loop), ExitStack() as loops:
        digits = [loops.enter_context(builder.loop(0, size)) for size in sizes]
        variable, end = digits[0], builder.before
        for digit, size in zip(digits[1:], sizes[1:]):
            variable = builder.addi(builder.muli(variable, size), digit)
    assert end and loop.previous
    # The body that moves in has names of its own, so these must be new to the whole function.
    names = builder.context.names(loop)
    for value in (value for op in loop.previous.walk() for value in op.defined_values()):
        hint = value.op.result_hint if value.op else "part"
        value.name = loop.variable.name if value is variable else names.fresh(hint)
    loop.variable.replace_uses(variable)
    for op in list(loop.body)[:-1]:
        builder.move(op, end)
    builder.erase(loop)
    return digits


def _loop_factors(
    op: linalg.Structured, split: Mapping[int, Factors]
) -> dict[int, Sequence[int]] | None:
    """How to split the loops so that the operands at some positions can have split dimensions."""
    found: dict[int, Sequence[int]] = {}
    for position, factors in split.items():
        for index, sizes in zip(op.maps[position].results, factors):
            if len(sizes) > 1 and not (
                isinstance(index, Input) and found.setdefault(index.position, sizes) == sizes
            ):
                return None
    return None if "library_call" in op.attributes else found


def _split_structured(
    op: linalg.Structured,
    operands: Sequence[Value],
    split: Mapping[int, Factors],
    builder: PatternBuilder,
) -> None:
    """Replaces the op by one on other operands, with more loops in the same order."""
    factors = _loop_factors(op, split)
    assert factors is not None and op.block
    digits: list[list[Input]] = []  # for each old loop, the new ones
    for loop in range(op.loop_count):
        start = sum(map(len, digits))
        digits.append([Input(start + k) for k in range(len(factors.get(loop, [1])))])
    count = sum(map(len, digits))
    indices = [_index_of(each, factors.get(loop, [1])) for loop, each in enumerate(digits)]
    maps = []
    for position, map_ in enumerate(op.maps):
        results: list[Expression] = []
        for dim, index in enumerate(map_.results):
            if isinstance(index, Input) and position in split and len(split[position][dim]) > 1:
                results += digits[index.position]
            else:
                results.append(_substituted(index, indices))
        maps.append(AffineMapAttr(AffineMap(count, 0, tuple(results))))
    kinds = (
        "parallel" if k in op.parallel_loops else "reduction"
        for k, each in enumerate(digits)
        for _ in each
    )
    (body,) = op.clone().regions[0].blocks
    clone = body.parent
    assert clone
    clone.set_operands(())
    clone.regions[0].blocks.clear()
    new = linalg.Generic.create(
        inputs=operands[: op.input_count],
        outputs=operands[op.input_count :],
        tensors=[],
        indexing_maps=ArrayAttr(tuple(maps)),
        iterator_types=ArrayAttr(
            tuple(OpaqueAttr(f"#linalg.iterator_type<{kind}>") for kind in kinds)
        ),
        regions=[Region([body])],
    )
    for value in (value for inner in new.walk() for value in inner.defined_values()):
        value.name = ""
    new.origin, new.loc = op.origin, op.loc
    with builder.at(op.block, op):
        builder.add(new)
    builder.erase(op)
    for inner in (inner for inner in new.walk(linalg.Index) if inner.block):
        assert inner.block and inner.loop_position is not None
        with builder.at(inner.block, inner):
            point = [builder.add(linalg.Index.create(dim=k)).result for k in range(count)]
            index_map = AffineMapAttr(AffineMap(count, 0, (indices[inner.loop_position],)))
            builder.replace(
                inner, builder.add(affine.Apply.create(map=index_map, inputs=point)).results
            )


def _index_of(digits: Sequence[Input], sizes: Sequence[int]) -> Expression:
    weights = Layout.row_major(sizes).strides
    parts = (
        digit if weight == 1 else Binary("*", digit, weight)
        for digit, weight in zip(digits, weights)
    )
    return reduce(lambda left, right: Binary("+", left, right), parts)


def _substituted(expression: Expression, inputs: Sequence[Expression]) -> Expression:
    if isinstance(expression, Binary):
        sides = (_substituted(side, inputs) for side in (expression.left, expression.right))
        return Binary(expression.operator, *sides)
    return inputs[expression.position] if isinstance(expression, Input) else expression
