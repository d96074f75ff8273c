"""A perfect nest of loops, read as a space of points and the accesses that each point makes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ....analysis.planning.analyses import Analyses
from ....analysis.planning.effects import Effects
from ....analysis.planning.integers import signed_counters
from ....analysis.planning.peaks import TYPICAL_SIZE
from ....ir import INDEX, Operation, Value
from ....ir.affine import AffineMap
from ....ir.dialects import affine, arith, memref, scf


@dataclass(frozen=True)
class Sum:
    """An index: a constant, and some values with a weight each."""

    constant: int = 0
    weights: Mapping[Value, int] = field(default_factory=dict)

    @staticmethod
    def of(index: Sum | Value | int) -> Sum:
        """The same index, as a sum."""
        if isinstance(index, Value):
            number = arith.constant_of(index)
            return Sum(0, {index: 1}) if number is None else Sum(number)
        return index if isinstance(index, Sum) else Sum(index)

    def __add__(self, other: Sum | Value | int) -> Sum:
        other, weights = Sum.of(other), dict(self.weights)
        for value, weight in other.weights.items():
            weights[value] = weights.get(value, 0) + weight
        return Sum(self.constant + other.constant, {v: w for v, w in weights.items() if w})

    def __mul__(self, factor: int) -> Sum:
        if not isinstance(factor, int):
            return NotImplemented
        weights = {value: weight * factor for value, weight in self.weights.items() if factor}
        return Sum(self.constant * factor, weights)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Sum | Value | int) -> Sum:
        return self + Sum.of(other) * -1

    def __rsub__(self, other: int) -> Sum:
        return self * -1 + other

    def at(self, point: Mapping[Value, Sum]) -> Sum:
        """The sum with other sums in place of some of its values."""
        terms = (Sum.of(point.get(value, value)) * weight for value, weight in self.weights.items())
        return sum(terms, Sum(self.constant))


class Loop(NamedTuple):
    """A loop that counts by one. `most` is its trips at most, or else a typical number."""

    variable: Value
    lower: Sum
    upper: Sum
    most: int

    @property
    def is_static(self) -> bool:
        """Whether both bounds are constants."""
        return not (self.lower.weights or self.upper.weights)

    @property
    def is_bounded(self) -> bool:
        """Whether `most` is a bound, and no guess."""
        is_natural = all(_limit(Sum.of(each), arith.MaxSI) == 0 for each in self.lower.weights)
        return is_natural and _limit(self.upper, arith.MinSI) is not None


class NestAccess(NamedTuple):
    """A load or a store of a nest."""

    op: memref.Access
    buffer: Value
    indices: tuple[Sum, ...]
    is_store: bool


class _NoNest(Exception):
    """The op is no perfect nest of plain loads, stores and pure ops."""


class Nest:
    """Loops that do not depend on one another. One of a single trip is in `fixed` instead."""

    def __init__(self, op: Operation) -> None:
        self.op = op
        self.loops: list[Loop] = []
        self.fixed: dict[Value, Sum] = {}
        self.accesses: list[NestAccess] = []
        self.sums: dict[Value, Sum] = {}  # for each index that the nest defines
        self.varies_with: dict[Value, frozenset[Value]] = {}  # for each value that it defines
        self.loaded: set[Value] = set()  # those that depend on memory
        self.work = 0  # the ops on such values, at one point
        self._read_loop(op)

    @staticmethod
    def of(op: Operation | None, effects: Effects) -> Nest | None:
        """The nest that `op` starts, if it starts one."""
        return effects.recall(_nest_of, op) if isinstance(op, scf.Loop) else None

    @property
    def points(self) -> int:
        """How many times the body runs, at most or typically."""
        return math.prod(loop.most for loop in self.loops)

    def _read_loop(self, op: Operation) -> None:
        if not isinstance(op, scf.Loop) or op.results or not signed_counters(op):
            raise _NoNest
        ((variable, *ends, step),) = op.counters()
        lower, upper = map(self._bound, ends)
        if variable.type != INDEX or Sum.of(step) != Sum(1) or (most := _most(upper, lower)) < 1:
            raise _NoNest
        if upper - lower == Sum(1):
            self.sums[variable] = self.fixed[variable] = lower
        else:
            self.loops.append(Loop(variable, lower, upper, most))
        self.varies_with[variable] = frozenset({variable} - self.fixed.keys())
        *ops, _ = op.body
        inner = ops.pop() if ops and ops[-1].regions else None
        for each in ops:
            self._read_op(each)
        if inner:
            earlier = list(self.accesses)
            self._read_loop(inner)
            written = {access.buffer for access in self.accesses if access.is_store}
            if any(access.buffer in written for access in earlier):
                raise _NoNest

    def _bound(self, bound: scf.Bound) -> Sum:
        found, *others = self._applied(*bound) if isinstance(bound, tuple) else [self.sum_of(bound)]
        if others or not self.varies_with.keys().isdisjoint(found.weights):
            raise _NoNest
        return found

    def _read_op(self, op: Operation) -> None:
        if isinstance(op, memref.Access) and op.is_transparent and op.attributes.keys() <= {"map"}:
            indices = self._applied(op.index_map, op.indices) if op.index_map else op.indices
            self.accesses.append(
                NestAccess(op, op.memref, tuple(map(self.sum_of, indices)), op.is_store)
            )
        elif op.regions or not op.is_inert or any(hasattr(v.type, "space") for v in op.results):
            raise _NoNest
        elif (found := self._computed_sum(op)) is not None:
            self.sums[op.results[0]] = found
        loops = frozenset().union(*(self.varies_with.get(value, ()) for value in op.operands))
        self.varies_with.update(dict.fromkeys(op.results, loops))
        if isinstance(op, memref.Access) or not self.loaded.isdisjoint(op.operands):
            self.loaded.update(op.results)
            self.work += not isinstance(op, memref.Access)

    def _computed_sum(self, op: Operation) -> Sum | None:
        if isinstance(op, affine.Apply) and not op.map.divides:
            return self._applied(op.map, op.inputs)[0]
        if not isinstance(op, arith.Wrapping) or op.results[0].type != INDEX:
            return None
        left, right = map(self.sum_of, op.operands)
        if not isinstance(op, arith.MulI):
            return left + right if isinstance(op, arith.AddI) else left - right
        if left.weights and right.weights:
            return None
        return left * right.constant if left.weights else right * left.constant

    def _applied(self, map_: AffineMap, inputs: Sequence[Value]) -> list[Sum]:
        def divide(*_: object) -> Sum:
            raise _NoNest

        try:
            return list(map(Sum.of, map_.apply(list(map(self.sum_of, inputs)), divide)))
        except TypeError:  # a product of two values
            raise _NoNest from None

    def sum_of(self, index: Sum | Value | int) -> Sum:
        """An index, in the variables of the loops and in values that are no sums."""
        return (isinstance(index, Value) and self.sums.get(index)) or Sum.of(index)

    def loops_in(self, *indices: Sum) -> frozenset[Value]:
        """The variables that these indices depend on."""
        values = (value for index in indices for value in index.weights)
        return frozenset().union(*(self.varies_with.get(value, ()) for value in values))

    def ends(self, index: Sum) -> tuple[int, int] | None:
        """The least and the greatest value of an index, if only static loops decide it."""
        loops = {loop.variable: loop for loop in self.loops if loop.is_static}
        if not index.weights.keys() <= loops.keys():
            return None
        steps = [
            (w * loops[v].lower.constant, w * (loops[v].upper.constant - 1))
            for v, w in index.weights.items()
        ]
        return index.constant + sum(map(min, steps)), index.constant + sum(map(max, steps))

    @cached_property
    def reductions(self) -> list[Loop] | None:
        """The loops along which the same elements are updated. All others may run in any order.

        None if the nest reaches what it writes in any other way. Buffers are taken to be apart.
        """
        stores = {access.buffer: access.indices for access in self.accesses if access.is_store}
        if any(stores.get(each.buffer, each.indices) != each.indices for each in self.accesses):
            return None
        if not all(self._tells_apart(index) for indices in stores.values() for index in indices):
            return None
        parallel = {self.loops_in(*indices) for indices in stores.values()}
        if len(parallel) != 1:
            return None
        (variables,) = parallel
        return [loop for loop in self.loops if loop.variable not in variables]

    def _tells_apart(self, index: Sum, period: float = math.inf) -> bool:
        """Whether the index differs, modulo the period, wherever one of its loops does."""
        loops, reach = {loop.variable: loop for loop in self.loops}, 0.0
        varying = [
            (abs(w), value) for value, w in index.weights.items() if self.varies_with.get(value)
        ]
        for weight, value in sorted(varying, key=lambda pair: pair[0]):
            if isinstance(ring := value.op, arith.RemSI) and len(varying) == 1:
                return self._tells_apart(self.sum_of(ring.lhs), arith.constant_of(ring.rhs) or 0)
            if value not in loops or weight <= reach:
                return False
            reach += weight * (loops[value].most - 1) if loops[value].is_bounded else math.inf
        return reach < period or period == math.inf


def _nest_of(op: Operation, _: Effects) -> Nest | None:
    try:
        nest = Nest(op)
    except _NoNest:
        return None
    return nest if any(access.is_store for access in nest.accesses) else None


def _limit(bound: Sum, kind: type[Operation]) -> int | None:
    """The constant that a bound is, or that it is the least or the greatest of with another."""
    if not bound.weights:
        return bound.constant
    ops = (value.op for value in bound.weights if bound == Sum.of(value))
    operands = (each for op in ops if isinstance(op, kind) for each in op.operands)
    return next((n for n in map(arith.constant_of, operands) if n is not None), None)


def _most(upper: Sum, lower: Sum) -> int:
    limit = _limit(upper, arith.MinSI)
    return TYPICAL_SIZE if limit is None else limit - (0 if lower.weights else lower.constant)


def has_own_buffers(nest: Nest, analyses: Analyses) -> bool:
    """Whether nothing that the nest writes can be reached through another of its memrefs."""
    buffers = dict.fromkeys(access.buffer for access in nest.accesses)
    written = {access.buffer for access in nest.accesses if access.is_store}
    pairs = ((a, b) for a in written for b in buffers if a is not b)
    return not any(analyses.aliasing.may_conflict(a, b, set()) for a, b in pairs)
