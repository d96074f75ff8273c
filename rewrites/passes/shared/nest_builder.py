"""Builds loops, and the bodies of nests at other points and on other buffers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from ....ir import INDEX, Operation, Value
from ....ir.dialects import arith
from ...builder import PatternBuilder
from .indices import depth_of
from .nests import Loop, Nest, NestAccess, Sum

Point = Mapping[Value, Sum]  # a value for the variable of each loop
Element = tuple[Value, Sequence[Sum]]
Place = Callable[[NestAccess, Sequence[Sum]], Element]  # where an access goes, given its indices


def in_its_buffer(access: NestAccess, indices: Sequence[Sum]) -> Element:
    """The place of an access that stays as it is."""
    return access.buffer, indices


class NestBuilder:
    """What it adds stems from the same line of the input as `nest`."""

    def __init__(self, nest: Nest, builder: PatternBuilder) -> None:
        self.nest, self.builder = nest, builder

    def value(self, index: Sum) -> Value:
        """The index as a value. Each partial sum sits outside the loops that it does not need."""
        builder, total = self.builder, None
        for value in sorted(index.weights, key=depth_of):
            weight = index.weights[value]
            term = value if weight == 1 else builder.muli(value, weight)
            if total or index.constant:
                term = builder.addi(total or index.constant, term)
            total = term
        return total or builder.index(index.constant)

    def extreme(self, kind: type[arith.MinSI | arith.MaxSI], first: Sum, second: Sum) -> Sum:
        """The lesser or the greater of two indices."""
        if not (gap := first - second).weights:
            return first if (gap.constant < 0) == (kind is arith.MinSI) else second
        op = kind.create(lhs=self.value(first), rhs=self.value(second), result=INDEX)
        return Sum.of(self.builder.hoist(op).result)

    def remainder(self, index: Sum, period: int) -> Sum:
        """The remainder of a division, with the sign of the index."""
        return Sum.of(self.builder.remsi(self.value(index), period))

    @contextmanager
    def loop(self, lower: Sum, upper: Sum, step: int = 1) -> Iterator[Sum]:
        """A loop, unless it has one trip. Gives its variable."""
        if not (trips := upper - lower).weights and 0 < trips.constant <= step:
            yield lower
            return
        with self.builder.loop(self.value(lower), self.value(upper), step) as variable:
            op = self.builder.block.parent
            assert op
            op.origin, op.loc = self.nest.op.origin, self.nest.op.loc
            yield Sum.of(variable)

    @contextmanager
    def loops(self, loops: Sequence[Loop]) -> Iterator[dict[Value, Sum]]:
        """A loop for each of these, in this order. Gives the point inside."""
        with ExitStack() as stack:
            yield {
                each.variable: stack.enter_context(self.loop(each.lower, each.upper))
                for each in loops
            }

    def indices(self, access: NestAccess, point: Point) -> list[Sum]:
        """What an access takes at a point, if that does not depend on memory."""
        return [_Body(self, point).sum(index) for index in access.indices]

    def load(self, buffer: Value, indices: Sequence[Sum]) -> Value:
        """Adds a load."""
        return self.builder.load(buffer, list(map(self.value, indices)))

    def store(self, value: Value, buffer: Value, indices: Sequence[Sum]) -> Operation:
        """Adds a store."""
        self.builder.store(value, buffer, list(map(self.value, indices)))
        store = self.builder.before and self.builder.before.previous
        assert store
        return store

    def body(
        self, point: Point, place: Place = in_its_buffer
    ) -> list[tuple[NestAccess, Operation]]:
        """Adds what the nest does at one point. Gives the new op for each access."""
        body, added = _Body(self, point), list[tuple[NestAccess, Operation]]()
        for access in self.nest.accesses:
            element = place(access, list(map(body.sum, access.indices)))
            if access.is_store:
                op = self.store(body.value(access.op.element), *element)
            else:
                body.values[access.op.element] = loaded = self.load(*element)
                op = loaded.op
            assert op
            op.origin, op.loc = access.op.origin, access.op.loc
            added.append((access, op))
        return added


class _Body:
    """The values of a nest at one point. Each is built when it is first needed."""

    def __init__(self, builder: NestBuilder, point: Point) -> None:
        self.builder, self.nest, self.point = builder, builder.nest, point
        self.values: dict[Value, Value] = {}

    def sum(self, index: Sum) -> Sum:
        return index.at({v: self.point.get(v) or Sum.of(self.value(v)) for v in index.weights})

    def value(self, old: Value) -> Value:
        waiting = [old]
        while waiting:  # a body may be too long for recursion
            value = waiting.pop()
            if value in self.values or value not in self.nest.varies_with:
                continue
            if value in self.point or value in self.nest.sums:
                self.values[value] = self.builder.value(self.sum(self.nest.sum_of(value)))
                continue
            assert value.op
            inner = (each for each in value.op.operands if each in self.nest.varies_with)
            if missing := [each for each in inner if each not in self.values]:
                waiting += [value, *reversed(missing)]
            else:
                self._clone(value.op)
        return self.values.get(old, old)

    def _clone(self, op: Operation) -> None:
        builder, clone = self.builder.builder, op.clone(self.values)
        for result in clone.results:
            result.name = ""
        is_index = op.results[0].type == INDEX and op.results[0] not in self.nest.loaded
        self.values.update(
            zip(op.results, (builder.hoist if is_index else builder.add)(clone).results)
        )
