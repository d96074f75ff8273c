"""The edits with which the shrinker drops dimensions, and cuts sizes, trip counts and indices.

An axis is a set of dimensions, of several memrefs, that the ops force to have one size.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from ...ir.affine import AffineMap, Binary, Expression, Input
from ...ir.attributes import AffineMapAttr, ArrayAttr, IntegerAttr
from ...ir.core import Operation, Value
from ...ir.dialects import linalg, memref, views
from ...ir.types import INDEX, MemRefType, Strided
from .candidates import Candidate, Edit
from .type_edits import index_lists, infer_types, literal_of, set_buffer_type, set_indices

T = TypeVar("T")
Dimension = tuple[Value, int]
Axis = list[Dimension]


def _rank(value: Value) -> int:
    return value.type.rank if isinstance(value.type, MemRefType) else 0


def _links(op: Operation) -> Iterator[tuple[Dimension, Dimension]]:
    """The pairs of dimensions that the op gives one size."""
    alike = list(op.flows())
    if isinstance(op, memref.Copy):
        alike = [(op.source, op.target)]
    elif isinstance(op, views.Cast):
        alike = [(op.source, op.result)]
    elif isinstance(op, views.Transpose):
        yield from (((op.result, k), (op.source, d)) for k, d in enumerate(op.source_dimensions))
    elif isinstance(op, views.Reshape):
        fine, coarse = _fine_and_coarse(op)
        yield from (((coarse, k), (fine, g[0])) for k, g in enumerate(op.groups) if len(g) == 1)
    elif isinstance(op, linalg.Structured):
        first: dict[Expression, Dimension] = {}
        for operand, map_ in zip(op.operands, op.maps):
            for dim, result in enumerate(map_.results[: _rank(operand)]):
                if isinstance(result, Input):
                    yield first.setdefault(result, (operand, dim)), (operand, dim)
    for one, other in alike:
        yield from (((one, dim), (other, dim)) for dim in range(min(_rank(one), _rank(other))))


def _fine_and_coarse(op: views.Reshape) -> tuple[Value, Value]:
    is_collapse = isinstance(op, views.CollapseShape)
    return (op.source, op.result) if is_collapse else (op.result, op.source)


def _axes(candidate: Candidate) -> list[Axis]:
    dimensions = [(value, dim) for value in candidate.values() for dim in range(_rank(value))]
    axis_of = {dimension: [dimension] for dimension in dimensions}
    for one, other in (link for op in candidate.ops() for link in _links(op)):
        if axis_of[one] is not axis_of[other]:
            merged = axis_of[one] + axis_of[other]
            axis_of.update(dict.fromkeys(merged, merged))
    return [axis for dimension, axis in axis_of.items() if axis[0] == dimension]


def _size(axis: Axis) -> int | None:
    sizes = (views.ranked(value).shape[dim] for value, dim in axis)
    return next((size for size in sizes if isinstance(size, int)), None)


def rank_edits(candidate: Candidate) -> Iterator[Edit]:
    """Drops all unit axes, then each axis, then each two of one size, as across a cast."""
    axes = _axes(candidate)
    yield partial(_drop, candidate, [each for axis in axes if _size(axis) == 1 for each in axis])
    yield from (partial(_drop, candidate, axis) for axis in axes)
    for one, other in itertools.combinations(axes, 2):
        if _size(one) == _size(other) and one[0][0] is not other[0][0]:
            yield partial(_drop, candidate, one + other)


def _without(items: Sequence[T], positions: Sequence[int]) -> tuple[T, ...]:
    return tuple(item for position, item in enumerate(items) if position not in positions)


def _drop(candidate: Candidate, dimensions: Axis) -> None:
    """Keeps only the elements whose index is 0 in these dimensions."""
    gone: dict[Value, list[int]] = {value: [] for value in candidate.values()}
    for value, dim in dimensions:
        gone[value].append(dim)
    # What a subview takes from a dropped dimension goes with it.
    for op in candidate.module.walk(views.Subview):
        kept = enumerate(op.kept or ())
        gone[op.result] += [position for position, dim in kept if dim in gone[op.source]]
    for op in candidate.ops():
        _drop_from_op(op, gone)
    for value, dims in gone.items():
        if dims and isinstance(type_ := value.type, MemRefType):
            layout = None if type_.is_identity else type_.layout
            placement = layout and Strided(_without(layout.strides, dims), layout.offset)
            shape = _without(type_.shape, dims)
            set_buffer_type(candidate, value, MemRefType(shape, type_.element, placement))
    infer_types(candidate)


def _drop_from_op(op: Operation, gone: dict[Value, list[int]]) -> None:
    if isinstance(op, views.ReinterpretCast | views.Subview):
        is_cast = isinstance(op, views.ReinterpretCast)
        for name in ("sizes", "strides") if is_cast else index_lists(op):
            dims = gone[op.result if is_cast else op.source]
            set_indices(op, name, _without(getattr(op, name), dims))
    elif isinstance(op, views.Transpose):
        map_ = _without_results(op.permutation, gone[op.result])
        op.attributes["permutation"] = AffineMapAttr(_without_inputs(map_, gone[op.source]))
    elif isinstance(op, views.Reshape):
        _drop_from_reshape(op, gone[_fine_and_coarse(op)[0]])
    elif isinstance(op, linalg.Generic):
        _drop_from_generic(op, gone)
    elif "indices" in op.fields:
        dims = next((gone[operand] for operand in op.operands if _rank(operand)), [])
        if isinstance(map_ := getattr(op, "map", None), AffineMap):
            op.attributes["map"] = AffineMapAttr(_without_results(map_, dims))
            return
        for field in op.operand_fields:
            if field.name == "indices":
                field.assign(op, _without(field.values(op), dims))
        if isinstance(order := op.attributes.get("permutation_map"), AffineMapAttr):
            op.attributes["permutation_map"] = AffineMapAttr(_without_inputs(order.value, dims))


def _drop_from_reshape(op: views.Reshape, dims: list[int]) -> None:
    lengths = [len(set(group) - set(dims)) for group in op.groups]
    numbers = map(IntegerAttr, itertools.count())
    groups = [ArrayAttr(tuple(itertools.islice(numbers, length))) for length in lengths if length]
    op.attributes["reassociation"] = ArrayAttr(tuple(groups))
    for name in index_lists(op):
        set_indices(op, name, _without(getattr(op, name), dims))


def _drop_from_generic(op: linalg.Generic, gone: dict[Value, list[int]]) -> None:
    pairs = list(zip(op.maps, op.operands))
    results = [map_.results[dim] for map_, operand in pairs for dim in gone[operand]]
    loops = [result.position for result in results if isinstance(result, Input)]
    maps = (_without_inputs(_without_results(map_, gone[value]), loops) for map_, value in pairs)
    op.attributes["indexing_maps"] = ArrayAttr(tuple(map(AffineMapAttr, maps)))
    op.attributes["iterator_types"] = ArrayAttr(_without(op.iterator_types, loops))


def _without_results(map_: AffineMap, positions: Sequence[int]) -> AffineMap:
    return replace(map_, results=_without(map_.results, positions))


def _without_inputs(map_: AffineMap, dims: Sequence[int]) -> AffineMap:
    """The map with these dimensions held at 0."""
    kept = _without(range(map_.dims), dims)

    def renumbered(expression: Expression) -> Expression:
        if isinstance(expression, Binary):
            sides = map(renumbered, (expression.left, expression.right))
            return Binary(expression.operator, *sides)
        if isinstance(expression, int) or expression.is_symbol:
            return expression
        return Input(kept.index(expression.position)) if expression.position in kept else 0

    return AffineMap(len(kept), map_.symbols, tuple(map(renumbered, map_.results)))


class _Number(NamedTuple):
    """A number in the program, the least that it may become, and the way to change it."""

    value: int
    least: int
    change: Callable[[int], None]


def _lower(candidate: Candidate, numbers: Sequence[_Number], value: int) -> None:
    for number in numbers:
        # An index stays below the sizes, which are at least 1.
        number.change(max(number.least, value))
    infer_types(candidate)


def lower_numbers_above(candidate: Candidate, limit: int) -> None:
    """Brings each size, bound and index that is larger down to the limit."""
    _lower(candidate, [number for number in _numbers(candidate) if number.value > limit], limit)


def number_edits(candidate: Candidate) -> Iterator[Edit]:
    """Lowers all large numbers, then all that are equal, then each alone."""
    found = [number for number in _numbers(candidate) if number.value != number.least]
    for limit in (2, 4):
        yield partial(lower_numbers_above, candidate, limit)
    values = sorted({number.value for number in found}, reverse=True)
    equals = [[number for number in found if number.value == value] for value in values]
    for group in [*(group for group in equals if len(group) > 1), *([each] for each in found)]:
        size = abs(group[0].value)
        for value in sorted({0, 1, 2, size // 2, size * 3 // 4, size - 1}):
            if group[0].least <= value < size or (group[0].value < 0 and value == 1):
                yield partial(_lower, candidate, group, value)


def _numbers(candidate: Candidate) -> Iterator[_Number]:
    for op in reversed(candidate.ops()):
        is_in_entry = candidate.entry in op.ancestors()
        for position, operand in enumerate(op.operands):
            number = literal_of(operand)
            if is_in_entry and operand.type == INDEX and isinstance(number, int):
                yield _Number(number, 0, partial(_set_operand, candidate, op, position))
        for name in index_lists(op):
            if name != "sizes":  # they go with their axes
                for position, entry in enumerate(getattr(op, name)):
                    if isinstance(entry, int):
                        least = int(name in ("strides", "steps"))
                        yield _Number(entry, least, partial(_set_entry, op, name, position))
        for key, attribute in op.attributes.items():
            if isinstance(attribute, AffineMapAttr):
                for position, result in enumerate(attribute.value.results):
                    yield from _constants(result, partial(_set_result, op, key, position))
            elif key == "step" and isinstance(attribute, IntegerAttr):
                yield _Number(attribute.value, 1, partial(_set_step, op, attribute))
    for axis in _axes(candidate):
        if size := _size(axis):
            yield _Number(size, 1, partial(_set_size, candidate, axis))


def _constants(expression: Expression, change: Callable[[Expression], None]) -> Iterator[_Number]:
    if isinstance(expression, int):
        yield _Number(expression, 0, change)
    elif isinstance(expression, Binary):
        yield from _constants(expression.left, lambda new: change(replace(expression, left=new)))
        yield from _constants(expression.right, lambda new: change(replace(expression, right=new)))


def _replaced(items: Sequence[T], position: int, item: T) -> tuple[T, ...]:
    return (*items[:position], item, *items[position + 1 :])


def _set_operand(candidate: Candidate, op: Operation, position: int, number: int) -> None:
    op.set_operands(_replaced(op.operands, position, candidate.constant(number)))


def _set_entry(op: Operation, name: str, position: int, number: int) -> None:
    set_indices(op, name, _replaced(getattr(op, name), position, number))


def _set_result(op: Operation, key: str, position: int, result: Expression) -> None:
    map_ = op.attributes[key].value
    results = _replaced(map_.results, position, result)
    op.attributes[key] = AffineMapAttr(replace(map_, results=results))


def _set_step(op: Operation, step: IntegerAttr, number: int) -> None:
    op.attributes["step"] = IntegerAttr(number, step.type)


def _set_size(candidate: Candidate, axis: Axis, size: int) -> None:
    for value, dim in axis:
        type_, op = views.ranked(value), value.op
        if not isinstance(type_.shape[dim], int):
            continue
        if op and "sizes" in index_lists(op):
            kept = op.kept if isinstance(op, views.Subview) else None
            _set_entry(op, "sizes", kept[dim] if kept else dim, size)
        shape = _replaced(type_.shape, dim, size)
        set_buffer_type(candidate, value, replace(type_, shape=shape))
