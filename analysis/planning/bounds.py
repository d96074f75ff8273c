"""How large a buffer with dynamic sizes can be.

Each integer, and each size of a memref, gets a range. The ops are read once, in order, so an
assertion narrows the ranges of only the code that it guards.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...ir import Block, IndexType, IntegerType, MemRefType, Operation, Value
from ...ir.affine import AffineMap
from ...ir.dialects import affine, arith, cf, func, memref, scf, views
from ...ir.dialects.builtin import data_layout_of
from ...ir.layout import Layout
from ...ir.semantics import wrap
from ..accesses.callers import Callers
from ..accesses.chains import holder_of
from ..accesses.max_dims import MaxDims
from .intervals import FALSE, NEGATED, TRUE, Interval, compare, hull, narrowed

_DEEPEST_CALLS = 40
_NO_BOUND = (1 << 31) - 1  # so many elements come from the width of a type, not from a shape
_SIGNED_QUOTIENTS = (arith.DivSI, arith.FloorDivSI, arith.CeilDivSI)
_EXTENSIONS = (arith.IndexCast, arith.ExtSI, arith.TruncI)


class Bounds:
    """The sizes of allocations, if the arguments from outside keep to `max_dims`."""

    def __init__(self, callers: Callers, max_dims: MaxDims | None = None) -> None:
        self.callers = callers
        self.max_dims = max_dims or MaxDims()
        self._readings: dict[Operation, _Reading | None] = {}
        self._depth = 0

    def sizes(self, buffer: Value) -> list[int] | None:
        """The most that each size of a memref can be; None if no bound was found."""
        type_ = buffer.type
        if not isinstance(type_, MemRefType):
            return None
        if type_.has_static_shape:
            return list(type_.shape)
        reading = self._reading_around(holder_of(buffer))
        sizes = [max(size.high, 0) for size in reading.shape_of(buffer)] if reading else None
        return sizes if sizes is not None and math.prod(sizes) < _NO_BOUND else None

    def elements(self, buffer: Value) -> int | None:
        """The same for its number of elements."""
        return None if (sizes := self.sizes(buffer)) is None else math.prod(sizes)

    def range_of(self, bound: scf.Bound, loop: Operation) -> Interval | None:
        """The range of a bound of a loop; None if it may be as large as its type allows."""
        if not (reading := self._reading_around(loop)):
            return None
        is_map = isinstance(bound, tuple)
        found = hull(reading.applied(*bound)) if is_map else reading.range_ahead_of(loop, bound)
        return found if max(map(abs, found.ends)) < _NO_BOUND else None

    def first_unbounded(self, buffer: Value) -> tuple[Value, int | None] | None:
        """Where a size of a buffer loses its bound: an integer, or a dimension of a memref.

        None if each size has one, and only their product is too large.
        """
        if not (reading := self._reading_around(holder_of(buffer))):
            return buffer, None
        found, inputs = None, [buffer]
        while wide := [
            (value, dim)
            for value in inputs
            if isinstance(value.type, MemRefType | IntegerType | IndexType)
            for dim, each in enumerate(reading.known_of(value))
            if each.high >= _NO_BOUND or (found and each.low <= -_NO_BOUND)
        ]:
            value, dim = wide[0]
            found = value, dim if isinstance(value.type, MemRefType) else None
            op = value.op
            is_computed = op and (op.is_pure or isinstance(op, memref.Allocation | arith.Division))
            inputs = list(op.operands) if op and is_computed else []
            if isinstance(op, memref.Dim) and not op.source.op:
                return op.source, arith.constant_of(op.dimension)
        return found

    def _reading_around(self, op: Operation | None) -> _Reading | None:
        around = (op, *op.ancestors()) if op else ()
        function = next((outer for outer in around if isinstance(outer, func.Function)), None)
        return function and self._reading(function)

    def _reading(self, function: func.Function) -> _Reading | None:
        """None while the function is being read, as it is when it calls itself."""
        if function not in self._readings:
            if self._depth == _DEEPEST_CALLS:
                return None
            self._readings[function], self._depth = None, self._depth + 1
            reading = _Reading(data_layout_of(function).index_bits)
            self._bind_arguments(function, reading)
            reading.read_region(function.regions[0].blocks)
            self._readings[function], self._depth = reading, self._depth - 1
        return self._readings[function]

    def _bind_arguments(self, function: func.Function, reading: _Reading) -> None:
        for argument in function.entry.arguments:
            if self.max_dims and self.callers.is_given_from_outside(argument):
                sizes = [
                    size if (most := self.max_dims.of(argument, dim)) is None else Interval(0, most)
                    for dim, size in enumerate(reading.shape_of(argument))
                ]
                reading.set_shape(argument, sizes)
                continue
            passed = self.callers.passed_as(argument, function) or []
            calls = self.callers.mentions(function, function.symbol)
            found = [self._known_at(call, value) for call, value in zip(calls, passed)]
            if found and None not in found:
                reading.set_hull(argument, [each for each in found if each is not None])

    def _known_at(self, call: Operation, value: Value) -> list[Interval] | None:
        if not (reading := self._reading_around(call)):
            return None
        is_memref = isinstance(value.type, MemRefType)
        return reading.shape_of(value) if is_memref else [reading.range_ahead_of(call, value)]


class _Reading:
    """The ranges in one function. Those in `shapes` hold from where the memref is made."""

    def __init__(self, index_bits: int) -> None:
        self.index_bits = index_bits
        self.shapes: dict[Value, list[Interval]] = {}
        self.defined: dict[Value, Interval] = {}  # from where the integer is made
        self._exact: dict[Value, Value] = {}  # those that cannot wrap, with their earliest equals
        self._sizes: dict[tuple[Value, Interval], Value] = {}  # the first `dim` of each size
        self._guarded: dict[Value, Interval] = {}  # after the assertions so far; never edited
        self._guarded_at: dict[Operation, dict[Value, Interval]] = {}

    def _of_type(self, value: Value) -> Interval:
        half = 1 << (getattr(value.type, "inherent_bits", None) or self.index_bits) - 1
        return Interval(-half, half - 1)

    def range_of(self, value: int | Value) -> Interval:
        if isinstance(value, int):
            return Interval(value, value)
        return self._guarded.get(value) or self.defined.get(value) or self._of_type(value)

    def range_ahead_of(self, op: Operation, value: int | Value) -> Interval:
        """The range of a value, which may be that of an op that an edit has erased."""
        self._guarded = self._guarded_at.get(op, {})
        if isinstance(value, Value):
            self._read_erased(value)
        found, self._guarded = self.range_of(value), {}
        return found

    def _read_erased(self, value: Value) -> None:
        if (op := value.op) and op not in self._guarded_at and not op.regions:
            self._guarded_at[op] = self._guarded
            for operand in op.operands:
                self._read_erased(operand)
            self._read(op)

    def shape_of(self, buffer: Value) -> list[Interval]:
        if buffer not in self.shapes:
            self.set_shape(buffer, [self._any_size()] * getattr(buffer.type, "rank", 0))
        return self.shapes.get(buffer, [])

    def known_of(self, value: Value) -> list[Interval]:
        """The sizes of a memref, or else the one range of a scalar."""
        is_memref = isinstance(value.type, MemRefType)
        return self.shape_of(value) if is_memref else [self.range_of(value)]

    def _any_size(self) -> Interval:
        return Interval(0, (1 << self.index_bits - 1) - 1)

    def set_shape(self, buffer: Value, sizes: Sequence[int | Interval]) -> None:
        """A negative size is undefined, and a static one is as its type says."""
        if isinstance(buffer.type, MemRefType) and len(sizes) == buffer.type.rank:
            given = (
                stated if isinstance(stated, int) else size
                for stated, size in zip(buffer.type.shape, sizes)
            )
            ends = (Interval.of(size).ends for size in given)
            self.shapes[buffer] = [Interval(max(low, 0), max(high, 0)) for low, high in ends]

    def set_hull(self, value: Value, choices: Sequence[list[Interval]]) -> None:
        """The value is one of several."""
        joined = [hull(ranges) for ranges in zip(*choices)]
        if isinstance(value.type, MemRefType):
            self.set_shape(value, joined)
        elif joined:
            self._set_range(value, joined[0])

    def _set_range(self, value: Value, exact: Interval | None) -> None:
        """A result that may have wrapped can be anything."""
        if exact and exact.within(self._of_type(value)) == exact:
            self.defined[value] = exact

    def read_region(self, blocks: Sequence[Block]) -> None:
        """Only the entry is sure to have run when another block does."""
        outer = after_entry = self._guarded
        for block in blocks:
            self._guarded = after_entry
            for op in block:
                self._guarded_at[op] = self._guarded
                self._read(op)
            if block is blocks[0]:
                after_entry = self._guarded
        self._guarded = outer

    def _read(self, op: Operation) -> None:
        if isinstance(op, cf.Assert):
            self._assume(op.condition)
        elif isinstance(op, memref.Allocation):
            self.set_shape(op.result, [self.range_of(size) for size in op.shape])
        elif isinstance(op, views.View) and not isinstance(op, views.ExtractMetadata):
            self._read_view(op)
        elif isinstance(op, arith.Select):
            self._read_select(op)
        elif op.runs_in_place:
            self._read_structured(op)
        elif len(op.results) == 1 and not hasattr(op.results[0].type, "shape"):
            self._set_range(op.results[0], self._result_of(op))
            self._note_equal(op)

    def _note_equal(self, op: Operation) -> None:
        (result,) = op.results
        if isinstance(op, memref.Dim) and arith.constant_of(op.dimension) is not None:
            size = op.source, self.range_of(op.dimension)
            self._exact[result] = self._sizes.setdefault(size, result)
        elif result in self.defined:
            earlier = op.operands[0] if isinstance(op, _EXTENSIONS) else result
            self._exact[result] = self._exact.get(earlier, earlier)

    def _read_select(self, op: arith.Select) -> None:
        """Each choice is read under what the condition then says."""
        condition, outer = op.operands[0], self._guarded
        choices: list[tuple[Value, list[Interval]]] = []
        for choice, holds, excluded in ((op.if_true, True, FALSE), (op.if_false, False, TRUE)):
            if self.range_of(condition) != excluded:
                self._assume(condition, holds)
                choices.append((choice, self.known_of(choice)))
                self._guarded = outer
        self.set_hull(op.result, [known for _, known in choices])
        if len(choices) == 1:
            self._exact[op.result] = self._exact.get(choices[0][0], choices[0][0])

    def _read_view(self, op: views.View) -> None:
        if op.is_relative and not isinstance(op.source.type, MemRefType):
            return
        sizes = tuple(self.shape_of(op.source))
        described = op.describe(Layout(0, sizes, (0,) * len(sizes)), self.range_of)
        self.set_shape(op.result, described.sizes)

    def _read_structured(self, op: Operation) -> None:
        if isinstance(op, scf.For) and not op.is_unsigned:
            lowest, limit = self.range_of(op.lower).low, self.range_of(op.upper).high
            self._set_range(op.variable, Interval(lowest, max(lowest, limit - 1)))
        if isinstance(op, affine.For):
            lowers, uppers = (self.applied(*side) for side in op.sides())
            lowest, limit = max(each.low for each in lowers), min(each.high for each in uppers)
            self._set_range(op.variable, Interval(lowest, max(lowest, limit - 1)))
        outer = self._guarded
        for region in op.regions:
            if isinstance(op, scf.If):
                self._assume(op.operands[0], holds=region is op.regions[0])
            self.read_region(region.blocks)
            self._guarded = outer
        if isinstance(op, scf.Branching | scf.IndexSwitch):
            for result in op.results:
                choices = (source for source, target in op.flows() if target is result)
                self.set_hull(result, [self.known_of(choice) for choice in choices])

    def _result_of(self, op: Operation) -> Interval | None:
        operands = [self.range_of(operand) for operand in op.operands]
        if isinstance(op, arith.Constant) and isinstance(op.value, int):
            return Interval.of(wrap(op.value, self._of_type(op.result).high.bit_length() + 1))
        if isinstance(op, memref.Dim):
            sizes, (first, last) = self.shape_of(op.source), operands[1].ends
            return hull(sizes[first : last + 1]) if 0 <= first <= last < len(sizes) else None
        if isinstance(op, affine.Application):
            results = self.applied(op.map, op.inputs)
            return _extreme(results, is_least=isinstance(op, affine.Min)) if results else None
        if isinstance(op, arith.CmpI):
            return compare(op.predicate, *operands)
        if isinstance(op, arith.Wrapping):
            return type(op).function(*operands)
        if isinstance(op, arith.MinSI | arith.MaxSI):
            return _extreme(operands, is_least=isinstance(op, arith.MinSI))
        if isinstance(op, arith.Division) and isinstance(op, _SIGNED_QUOTIENTS):
            return self._quotient(op, *operands)
        if isinstance(op, arith.IntegerBinary) and min(each.low for each in operands) >= 0:
            return _of_naturals(op, *operands)
        if isinstance(op, arith.IntegerBinary):
            return _limited_by_one(op, *operands)
        if isinstance(op, _EXTENSIONS):
            return operands[0]
        if isinstance(op, arith.ExtUI | arith.IndexCastUI):
            most = 2 * self._of_type(op.operands[0]).high + 1
            return operands[0] if operands[0].low >= 0 else Interval(0, most)
        return None

    def _quotient(self, op: arith.Division, dividend: Interval, divisor: Interval) -> Interval:
        plain = _rounded(op, dividend, divisor)
        if divisor.low == divisor.high:
            return plain
        from .quotients import reduced_ranges  # sympy is slow to import

        return _rounded(op, *reduced_ranges(op, self._exact, self.range_of)).within(plain)

    def applied(self, map_: AffineMap, inputs: Sequence[Value]) -> list[Interval]:
        """The results of a map. A sum that may have wrapped can be any index."""
        anything = Interval(-self._any_size().high - 1, self._any_size().high)

        def as_index(exact: int | Interval) -> Interval:
            exact = Interval.of(exact)
            return exact if exact.within(anything) == exact else anything

        def divide(dividend: int | Interval, divisor: int | Interval) -> Interval:
            if as_index(divisor).low < 1:
                raise ZeroDivisionError
            return as_index(dividend).floor_divided(as_index(divisor))

        try:
            return list(map(as_index, map_.apply(list(map(self.range_of, inputs)), divide)))
        except ZeroDivisionError:
            return [anything] * len(map_.results)

    def _assume(self, condition: Value, holds: bool = True) -> None:
        op = condition.op
        if isinstance(op, arith.AndI if holds else arith.OrI):
            for part in op.operands:
                self._assume(part, holds)
        elif isinstance(op, arith.CmpI):
            predicate = op.predicate if holds else NEGATED[op.predicate]
            ranges = narrowed(predicate, *map(self.range_of, op.operands))
            self._guarded = self._guarded | dict(zip(op.operands, ranges))


def _extreme(options: Sequence[Interval], *, is_least: bool) -> Interval:
    pick = min if is_least else max
    return Interval(pick(each.low for each in options), pick(each.high for each in options))


def _rounded(op: arith.Division, dividend: Interval, divisor: Interval) -> Interval:
    """The result of a signed division. To divide by 0 is undefined."""
    if divisor.low < 0:
        return hull([dividend, -dividend, Interval(0, 0)])
    divisor = Interval(max(divisor.low, 1), max(divisor.high, 1))
    down, up = dividend.floor_divided(divisor), -(-dividend).floor_divided(divisor)
    if not isinstance(op, arith.DivSI):
        return down if isinstance(op, arith.FloorDivSI) else up
    return Interval(
        up.low if dividend.low < 0 else down.low, up.high if dividend.high < 0 else down.high
    )


def _of_naturals(op: arith.IntegerBinary, left: Interval, right: Interval) -> Interval | None:
    """The result where no operand is negative, so that signed and unsigned ops agree."""
    if isinstance(op, arith.MinUI | arith.MaxUI):
        return _extreme([left, right], is_least=isinstance(op, arith.MinUI))
    if isinstance(op, arith.AndI):
        return Interval(0, min(left.high, right.high))
    if isinstance(op, arith.Shift) and right.high < 64:
        powers = Interval(1 << right.low, 1 << right.high)
        return left * powers if isinstance(op, arith.ShLI) else left.floor_divided(powers)
    divisor = Interval(max(right.low, 1), max(right.high, 1))  # to divide by 0 is undefined
    if isinstance(op, arith.RemSI | arith.RemUI):
        return Interval(0, min(left.high, divisor.high - 1))
    if isinstance(op, arith.DivUI):
        return left.floor_divided(divisor)
    return -(-left).floor_divided(divisor) if isinstance(op, arith.Division) else None


def _limited_by_one(op: arith.IntegerBinary, left: Interval, right: Interval) -> Interval | None:
    """The result where one operand may be negative, but the other is a limit."""
    limit = right if right.low >= 0 else left
    if isinstance(op, arith.MinUI | arith.AndI) and limit.low >= 0:
        return Interval(0, limit.high)
    if isinstance(op, arith.RemUI | arith.RemSI) and right.low >= 0 and right.high > 0:
        return Interval(0 if isinstance(op, arith.RemUI) else 1 - right.high, right.high - 1)
    return None
