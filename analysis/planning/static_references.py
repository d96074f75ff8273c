"""The accesses of a statement whose loops and indices are all spelt out in constants.

Most statements of a model are like this. Their indices are linear in the counters of their own
loops, with constant weights, so they need no symbols and no facts, and can be worked out once.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from ...ir import INDEX, MemRefType, Operation, Value
from ...ir.accesses import Effect, MemoryAccess, SizeOf, identity_map
from ...ir.affine import AffineMap, Expression, Input
from ...ir.dialects import affine, arith, scf
from ...ir.dialects.builtin import data_layout_of
from ...ir.layout import Layout
from .effects import Effects

_DEEPEST_EXPRESSION = 16


class _NotStatic(Exception):
    """The statement needs symbols."""


class Linear(NamedTuple):
    """`constant + sum(weights[k] * counter k)`. The counters go from the outermost loop in."""

    constant: int
    weights: tuple[int, ...] = ()

    def plus(self, other: Linear, factor: int = 1) -> Linear:
        """This, and `factor` times the other."""
        pairs = zip_longest(self.weights, other.weights, fillvalue=0)
        weights = [own + factor * added for own, added in pairs]
        while weights and not weights[-1]:
            weights.pop()
        return Linear(self.constant + factor * other.constant, tuple(weights))

    def times(self, other: Linear) -> Linear:
        """The product, if one of the two is a constant."""
        if self.weights and other.weights:
            raise _NotStatic
        varying, fixed = (self, other) if self.weights else (other, self)
        return _ZERO.plus(varying, fixed.constant)

    def ends(self, trips: Sequence[int]) -> tuple[int, int]:
        """The least and the greatest value that it takes."""
        return Layout(self.constant, tuple(trips), self.weights).extent()


_ZERO = Linear(0)


@dataclass(eq=False, slots=True)
class LoopBody:
    """The inside of some loops. It runs once for each value of their counters."""

    trips: tuple[int, ...]  # each is at least 2: a loop of one trip has no counter


@dataclass(eq=False, slots=True)
class StaticReference:
    """One access, which happens in each run of its body. The buffer is from outside."""

    op: Operation
    access: MemoryAccess
    body: LoopBody
    indices: tuple[Linear, ...]

    def region(self, layout: Layout) -> Layout:
        """The address of each trip, in a buffer that has this static layout."""
        return _region(layout, self.body.trips, self.indices)

    def is_within(self, sizes: Sequence[int]) -> bool:
        """Whether each index is in bounds on every trip, in a buffer of this shape."""
        ends = (index.ends(self.body.trips) for index in self.indices)
        return all(low >= 0 and high < size for (low, high), size in zip(ends, sizes))


@lru_cache(maxsize=4096)
def _region(layout: Layout, trips: tuple[int, ...], indices: tuple[Linear, ...]) -> Layout:
    offset, strides = layout.offset, [0] * len(trips)
    for (constant, weights), stride in zip(indices, layout.strides):
        offset += constant * stride
        for counter, weight in enumerate(weights):
            strides[counter] += weight * stride
    return Layout(offset, trips, tuple(strides))


def static_references(statement: Operation, effects: Effects) -> Sequence[StaticReference] | None:
    """Every access of a statement, in the order of the text; None if it is not static."""
    return effects.recall(_find_references, statement)


def _find_references(statement: Operation, effects: Effects) -> Sequence[StaticReference] | None:
    summary = effects.summary(statement)
    if summary.may_stop or summary.ambient:
        return None
    reader = _NestReader(effects, statement)
    try:
        reader.read(statement, LoopBody(()))
    except _NotStatic:
        return None
    return reader.references


def _literal(number: object) -> int:
    if not isinstance(number, int):
        raise _NotStatic
    return number


class _NestReader:
    def __init__(self, effects: Effects, statement: Operation) -> None:
        self.effects = effects
        self.statement = statement
        self.largest = data_layout_of(statement).largest_index
        self.references: list[StaticReference] = []
        self.known: dict[Value, Linear] = {}
        self.inside: set[Value] = set()  # the results of the ops that were passed

    def read(self, op: Operation, body: LoopBody) -> None:
        if isinstance(op, scf.Loop) and not op.results:
            first, end, step = self._bounds(op)
            block = op.regions[0].blocks[0]
            variable = block.arguments[0]
            body, counter = _deeper(body, -((first - end) // step))
            self.known[variable] = _counted(first, step, counter)
            for inner in block:
                self.read(inner, body)
        elif op.is_transparent:
            self._read_accesses(op, body)
        else:
            self._pass(op)

    def _pass(self, op: Operation) -> None:
        is_bare_exit = isinstance(op, scf.Yield) and not op.operands
        if not is_bare_exit and not self.effects.is_inert(op):
            raise _NotStatic
        self.inside.update(op.results)

    def _bounds(self, loop: scf.Loop) -> tuple[int, int, int]:
        if isinstance(loop, scf.For) and not (loop.attributes and loop.is_unsigned):
            first, end, step = map(self._number, loop.operands)
        elif isinstance(loop, affine.For) and not loop.operands:
            lowers, uppers = loop.lower_map.results, loop.upper_map.results
            if len(lowers) != 1 or len(uppers) != 1:
                raise _NotStatic
            first, end, step = _literal(lowers[0]), _literal(uppers[0]), loop.step
        else:
            raise _NotStatic
        if step < 1 or max(abs(first), abs(end) + step, end - first) > self.largest:
            raise _NotStatic
        return first, end, step

    def _read_accesses(self, op: Operation, body: LoopBody) -> None:
        accesses, known = op.accesses(), self.known.get
        position: list[Linear] = []
        if not accesses:
            raise _NotStatic
        for extent in accesses[0].space:
            body, counter = _deeper(body, self._extent(extent))
            position.append(_counted(0, 1, counter))
        for region in op.regions:
            for inner in (inner for block in region.blocks for inner in block):
                if not inner.is_terminator:
                    self._pass(inner)
        self.inside.update(op.results)
        if len(accesses) > 1:
            accesses = sorted(accesses, key=lambda access: access.effect is not Effect.READ)
        for access in accesses:
            if access.buffer in self.inside or not isinstance(access.buffer.type, MemRefType):
                raise _NotStatic
            inputs = position + [known(v) or self._index(v, body) for v in access.operands]
            self.references.append(
                StaticReference(op, access, body, self._indices(access, inputs, body))
            )

    def _indices(
        self, access: MemoryAccess, inputs: Sequence[Linear], body: LoopBody
    ) -> tuple[Linear, ...]:
        index_map = access.index_map
        if index_map is identity_map(len(inputs)):
            return tuple(inputs)
        if index_map is None or index_map.divides:
            raise _NotStatic
        indices = tuple(_applied(index_map, inputs))
        if not all(self._fits(index, body) for index in indices):
            raise _NotStatic
        return indices

    def _fits(self, index: Linear, body: LoopBody) -> bool:
        return max(map(abs, index.ends(body.trips))) <= self.largest

    def _extent(self, extent: int | Value | SizeOf) -> int:
        if isinstance(extent, SizeOf) and isinstance(extent.buffer.type, MemRefType):
            return _literal(extent.buffer.type.shape[extent.dimension])
        return _literal(extent)

    def _number(self, value: Value) -> int:
        index = self.known.get(value) or self._constant(value)
        if index.weights:
            raise _NotStatic
        return index.constant

    def _constant(self, value: Value) -> Linear:
        number = arith.constant_of(value)
        if number is None or value.type != INDEX or abs(number) > self.largest:
            raise _NotStatic
        index = self.known[value] = Linear(number)
        return index

    def _index(self, value: Value, body: LoopBody, depth: int = 0) -> Linear:
        if index := self.known.get(value):
            return index
        op = value.op
        if value not in self.inside or not isinstance(op, arith.AddI | arith.SubI | arith.MulI):
            return self._constant(value)
        if depth == _DEEPEST_EXPRESSION:
            raise _NotStatic
        left, right = (self._index(operand, body, depth + 1) for operand in op.operands)
        if isinstance(op, arith.MulI):
            index = left.times(right)
        else:
            index = left.plus(right, 1 if isinstance(op, arith.AddI) else -1)
        if not self._fits(index, body):
            raise _NotStatic  # it may wrap
        self.known[value] = index
        return index


def _deeper(body: LoopBody, trips: int) -> tuple[LoopBody, int | None]:
    """The body of one more loop, and the number of its counter if it has one."""
    if trips < 1:
        raise _NotStatic
    if trips == 1:
        return LoopBody(body.trips), None
    return LoopBody((*body.trips, trips)), len(body.trips)


@lru_cache(maxsize=256)
def _counted(first: int, step: int, counter: int | None) -> Linear:
    return Linear(first, () if counter is None else (*[0] * counter, step))


def _applied(index_map: AffineMap, inputs: Sequence[Linear]) -> Iterator[Linear]:
    def evaluated(expression: Expression) -> Linear:
        if isinstance(expression, int):
            return Linear(expression)
        if isinstance(expression, Input):
            return inputs[expression.position + (index_map.dims if expression.is_symbol else 0)]
        left, right = evaluated(expression.left), evaluated(expression.right)
        if expression.operator == "*":
            return left.times(right)
        return left.plus(right, 1 if expression.operator == "+" else -1)

    return map(evaluated, index_map.results)
