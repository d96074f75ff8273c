"""Turns the integers and memrefs that an op can see into polynomials, with the facts there."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...ir import DYNAMIC, INDEX, MemRefType, Operation, Value
from ...ir.affine import AffineMap
from ...ir.dialects import affine, arith, memref, scf, views
from ...ir.dialects.builtin import data_layout_of
from ...ir.layout import Layout
from ...ir.semantics import wrap
from ..arithmetic import polynomials as poly
from ..arithmetic.facts import Facts
from ..arithmetic.polynomials import Term, plain
from ..outcomes import Obstacle, unknown
from .callers import Callers
from .chains import view_chain

_DEEPEST_EXPRESSION = 16
_LONGEST_CHAIN = 1000
_MOST_TERMS = 24


def is_ranked(value: Value) -> bool:
    """Whether `value` is a memref of known rank."""
    return isinstance(value.type, MemRefType)


class Scope(Facts):
    """Each term is the exact signed value. An op that may have wrapped is a symbol of its own."""

    def __init__(
        self, site: Operation, callers: Callers | None = None, *, expands_division: bool = False
    ) -> None:
        super().__init__()
        self.callers = callers or Callers()
        self.stand_ins: dict[Value, Value] = {}  # values that were shown to be other values
        self.bits = data_layout_of(site).index_bits
        self.largest = (1 << self.bits - 1) - 1
        self.expands_division = expands_division
        self.terms: dict[Value, Term] = {}
        self.layouts: dict[Value, Layout] = {}
        self.holders: dict[Term, Value] = {}  # an existing value for a term
        self.descriptor_parts: dict[
            int, tuple[Value, int]
        ] = {}  # symbol -> base, position in Layout.numbers
        self.congruent: dict[int, Term] = {}  # symbol -> what it equals, but for wrapping
        self.counters: set[int] = set()  # symbols that take both ends of their range
        self.assumptions: set[str] = set()
        self._fixed_parts: dict[tuple[Value, int], int] = {}
        self._depth = 0

    def resolve(self, value: Value) -> Value:
        """The value that stands in for `value`, or that itself."""
        while value in self.stand_ins:
            value = self.stand_ins[value]
        return value

    def _anew(self, site: Operation) -> Scope:
        scope = Scope(site, self.callers, expands_division=self.expands_division)
        scope.stand_ins = dict(self.stand_ins)
        return scope

    def at(self, op: memref.Access | memref.Copy) -> Scope:
        """A new scope for an op that touches memory.

        In it, a size or an index that can have only one value is a constant.
        """
        scope = self._anew(op)
        scope._read_operands(op)
        fixed = {symbol: low for symbol, (low, high) in enumerate(scope.bounds) if low == high}
        if not fixed:
            return scope
        settled = self._anew(op)
        settled._fixed_parts = {
            part: fixed[symbol]
            for symbol, part in scope.descriptor_parts.items()
            if symbol in fixed
        }
        constants = {poly.ring().gens[symbol]: value for symbol, value in fixed.items()}
        settled.terms = {
            value: constants[term] for value, term in scope.terms.items() if term in constants
        }
        settled._read_operands(op)
        return settled

    def _read_operands(self, op: memref.Access | memref.Copy) -> None:
        layouts = [
            self.layout(value)
            for value in ([op.memref] if isinstance(op, memref.Access) else op.operands)
        ]
        if isinstance(op, memref.Access) and 1 in layouts[0].sizes:
            indices = self.apply_map(op.index_map, op.indices) if op.index_map else op.indices
            for index, size in zip(indices or (), layouts[0].sizes):
                if size == 1:
                    self.assume_below(self.term(index) if isinstance(index, Value) else index, 1)
        if len(layouts) == 2:  # a copy between different shapes is undefined
            for first, second in zip(layouts[0].sizes, layouts[1].sizes):
                self.assume(first - second)
                self.assume(second - first)

    def term(self, value: int | Value) -> Term:
        if isinstance(value, int):
            return value
        value = self.resolve(value)
        if value not in self.terms:
            self._depth += 1
            is_shallow = (
                self._depth < _DEEPEST_EXPRESSION and len(self.names) < poly.SYMBOL_LIMIT * 5 // 8
            )
            term = self._read(value) if is_shallow or isinstance(value.op, arith.Constant) else None
            self._depth -= 1
            self.terms[value] = term = self._fresh(value) if term is None else plain(term)
            if (
                value.type == INDEX
                and not isinstance(term, int)
                and not self._keeps_a_view_alive(value, term)
            ):
                self.holders.setdefault(term, value)
        return self.terms[value]

    def _keeps_a_view_alive(self, value: Value, term: Term) -> bool:
        op = value.op
        if (
            not isinstance(op, memref.Dim | views.ExtractMetadata)
            or self.holders.get(term) is value
        ):
            return False
        is_size = (
            isinstance(op, views.ExtractMetadata)
            and 2 <= value.index < 2 + views.ranked(op.source).rank
        )
        return (
            is_size
            or isinstance(op.source.op, views.View)
            or poly.symbols_of(term) - self.descriptor_parts.keys() != set()
        )

    def _range_of(self, value: Value) -> tuple[int, int]:
        half = 1 << min(getattr(value.type, "inherent_bits", None) or self.bits, 256) >> 1
        return -half, half - 1

    def _fresh(self, value: Value, low: int | None = None, high: int | None = None) -> Term:
        least, most = self._range_of(value)
        low, high = (
            least if low is None else max(low, least),
            most if high is None else min(high, most),
        )
        symbol = self.symbol(value.name or "v", *((low, high) if low <= high else (least, most)))
        if value.type == INDEX:
            self.holders[symbol] = value
        return symbol

    def fits(self, term: Term, value: Value) -> bool:
        least, most = self._range_of(value)
        return self.holds(term - least) and self.holds(most - term)

    def _read(self, value: Value) -> Term | None:
        op = value.op
        if op is None:
            return self._loop_variable(value)
        if isinstance(op, arith.Constant):
            return (
                wrap(op.value, self._range_of(value)[1].bit_length() + 1)
                if isinstance(op.value, int)
                else None
            )
        if isinstance(op, arith.Wrapping):
            exact = plain(type(op).function(self.term(op.lhs), self.term(op.rhs)))
            if len(list(poly.terms_of(exact))) > _MOST_TERMS or any(
                len(poly.factors(m)) > 8 for m, _ in poly.terms_of(exact)
            ):
                return None
            if "nsw" in op.overflow or self.fits(exact, value):
                return exact
            self.congruent[len(self.names)] = exact
            return self._fresh(value)
        if isinstance(op, memref.Dim | views.ExtractMetadata):
            return self._descriptor_part(op, value)
        if isinstance(op, affine.Application):
            results = self.apply_map(op.map, op.inputs)
            if results is None or not isinstance(op, affine.Apply):
                return results and self._extreme(value, results, isinstance(op, affine.Min))
            return self._divided(value, results[0]) if op.map.divides else results[0]
        if isinstance(op, arith.Division) and op.name[6:] in (
            "divsi",
            "remsi",
            "divui",
            "remui",
            "floordivsi",
        ):
            dividend, divisor = self.term(op.lhs), self.term(op.rhs)
            if self.holds(dividend) and self.holds(divisor - 1):
                quotient = self.quotient(dividend, divisor)
                return self._divided(
                    value, dividend - quotient * divisor if "rem" in op.name else quotient
                )
        if op.name in ("arith.minsi", "arith.maxsi"):
            return self._extreme(
                value, [self.term(operand) for operand in op.operands], "min" in op.name
            )
        if op.name in ("arith.index_cast", "arith.extsi"):
            (low, high), (least, most) = (
                self.interval(self.term(op.operands[0])),
                self._range_of(value),
            )
            return self._fresh(value, low, high) if least <= low and high <= most else None
        return None

    def apply_map(self, map_: AffineMap, inputs: Sequence[Value]) -> list[Term] | None:
        """None if a divisor may not be positive."""

        def divide(dividend: Term, divisor: Term) -> Term:
            if not self.holds(divisor - 1):
                raise ZeroDivisionError
            return self.quotient(dividend, divisor)

        try:
            return [
                plain(result)
                for result in map_.apply([self.term(value) for value in inputs], divide)
            ]
        except ZeroDivisionError:
            return None

    def _divided(self, value: Value, exact: Term) -> Term:
        """A division's result stays a symbol, so that rewrites use it and do not divide again."""
        if self.expands_division or isinstance(exact := plain(exact), int):
            return exact
        low, high = self.interval(exact)
        for dividend, divisor in self.quotients.values():
            if exact == dividend - self.quotient(dividend, divisor) * divisor:
                low, high = 0, self.interval(divisor)[1] - 1
        symbol = self._fresh(value, low, high)
        self.assume(symbol - exact)
        self.assume(exact - symbol)
        return symbol

    def _extreme(self, value: Value, options: Sequence[Term], is_least: bool) -> Term:
        pick, intervals = min if is_least else max, [self.interval(option) for option in options]
        symbol = self._fresh(
            value, pick(low for low, _ in intervals), pick(high for _, high in intervals)
        )
        for option in options:
            self.assume(option - symbol if is_least else symbol - option)
        return symbol

    def _loop_variable(self, value: Value) -> Term | None:
        loop = value.block and value.block.parent
        if isinstance(loop, scf.For) and value is loop.variable and not loop.is_unsigned:
            lowers, uppers, step = (
                [self.term(loop.lower)],
                [self.term(loop.upper)],
                self.term(loop.step),
            )
        elif isinstance(loop, affine.For) and value is loop.variable:
            lowers = self.apply_map(loop.lower_map, loop.lower_inputs) or []
            uppers, step = self.apply_map(loop.upper_map, loop.upper_inputs) or [], loop.step
        elif isinstance(loop, affine.Parallel) and loop.has_single_bounds:
            lowers, uppers = (
                (self.apply_map(*side) or [])[value.index : value.index + 1]
                for side in loop.sides()
            )
            step = loop.steps[value.index]
        elif (
            isinstance(loop, scf.Parallel | scf.Forall)
            and len(loop.lowers) == len(loop.uppers) > value.index
        ):
            lowers, uppers = (
                [self.term(loop.lowers[value.index])],
                [self.term(loop.uppers[value.index])],
            )
            step = self.term(loop.steps[value.index])
        else:
            return None
        if (
            len(lowers) == len(uppers) == 1
            and all(isinstance(n, int) for n in (*lowers, *uppers, step))
            and step > 0
        ):
            taken = range(lowers[0], uppers[0], step)
            if taken and taken[0] == taken[-1]:
                return taken[0]
            if taken:
                self.counters.add(len(self.names))
                return self._fresh(value, taken[0], taken[-1])
        low = max((self.interval(lower)[0] for lower in lowers), default=None)
        variable = self._fresh(
            value, low, min((self.interval(upper)[1] - 1 for upper in uppers), default=None)
        )
        for fact in (
            *(variable - lower for lower in lowers),
            *(upper - 1 - variable for upper in uppers),
        ):
            self.assume(fact)
        return variable

    # Memrefs

    def _descriptor_part(self, op: memref.Dim | views.ExtractMetadata, value: Value) -> Term | None:
        if not isinstance(type_ := op.source.type, MemRefType):
            return None
        position = 1 + self.term(op.dimension) if isinstance(op, memref.Dim) else value.index - 1
        if not isinstance(position, int) or (
            isinstance(op, memref.Dim) and not 1 <= position <= type_.rank
        ):
            return None
        if position > type_.rank and type_.layout:
            stated = type_.layout.numbers[position]
            # MLIR versions choose the stride of a view's unit dimension differently, unless the
            # type gives it.
            if stated is not DYNAMIC or (
                type_.shape[position - type_.rank - 1] == 1 and view_chain(op.source)
            ):
                return None if stated is DYNAMIC else stated
        return self.layout(op.source).numbers[position]

    def layout(self, value: Value) -> Layout:
        """The descriptor of a memref, relative to its base's pointer."""
        value = self.resolve(value)
        if value in self.layouts:
            return self.layouts[value]
        chain = view_chain(value)
        if len(chain) > _LONGEST_CHAIN:
            raise Obstacle(
                "proof-budget", f"the chain of views is longer than {_LONGEST_CHAIN}", chain[-1]
            )
        current = chain[-1].source if chain else value
        for position, op in enumerate(chain):
            if op.source in self.stand_ins and is_ranked(op.source):
                chain, current = chain[: position + 1], op.source
                self.layouts[current] = self.layout(current)
                break
        layout = self.layouts.get(current)
        if layout is None and isinstance(current.type, MemRefType):
            layout = self.layouts[current] = self._own_layout(current, current.type)
        for op in reversed(chain):
            if op.result in self.layouts:
                layout = self.layouts[op.result]
            elif layout is None and op.is_relative:
                if isinstance(op.result.type, MemRefType):
                    layout = self.layouts[op.result] = self._own_layout(op.result, op.result.type)
            else:
                layout = self.layouts[op.result] = self._described(op, layout or Layout(0, (), ()))
        if layout is None:
            raise Obstacle(
                "unranked-base", f"{current} is unranked, so it cannot be indexed", current.op
            )
        return layout

    def _described(self, op: views.View, source: Layout) -> Layout:
        type_ = op.result.type
        if (
            op.is_relative
            and isinstance(type_, MemRefType)
            and isinstance(op, views.Cast)
            and type_.rank != len(source.sizes)
        ):
            raise unknown(f"{op.result} is cast to another rank, which is undefined")
        offset, sizes, strides = described = op.describe(source, self.term)
        if described.is_static and (not isinstance(type_, MemRefType) or sizes == type_.shape):
            return described
        sizes = [plain(size) for size in sizes]
        for dim, stated in enumerate(type_.shape if isinstance(type_, MemRefType) else ()):
            self.assume(sizes[dim])
            if stated is not DYNAMIC:
                self.assume(sizes[dim] - stated)
                self.assume(stated - sizes[dim])
                sizes[dim] = stated
        return Layout(plain(offset), tuple(sizes), tuple(map(plain, strides)))

    def _own_layout(self, base: Value, type_: MemRefType) -> Layout:
        def part(position: int, name: str, low: int, high: int) -> Term:
            if (base, position) in self._fixed_parts:
                return self._fixed_parts[base, position]
            self.descriptor_parts[len(self.names)] = (base, position)
            return self.symbol(name, low, high)

        if type_.layout and type_.layout.is_static:
            return type_.layout
        given = iter(
            base.op.sizes if isinstance(base.op, memref.Allocation | memref.ByteView) else ()
        )
        room = self.largest // max(
            math.prod(size or 1 for size in type_.shape if size is not DYNAMIC), 1
        )
        room = room if type_.is_identity else self.largest
        sizes = []
        for dim, size in enumerate(type_.shape):
            if size is DYNAMIC:
                operand = next(given, None)
                size = (
                    self.term(operand)
                    if operand
                    else part(1 + dim, f"dim({base.name}, {dim})", 0, room)
                )
                self.assume(size)
            sizes.append(size)
        if type_.is_identity:
            self.assume(self.largest - math.prod(sizes))
            return Layout(0, tuple(sizes), tuple(map(plain, Layout.row_major(sizes).strides)))
        stated = type_.layout or Layout(DYNAMIC, (), (DYNAMIC,) * type_.rank)
        anything = (-self.largest - 1, self.largest)
        offset = (
            part(0, f"offset({base.name})", *anything)
            if stated.offset is DYNAMIC
            else stated.offset
        )
        strides = (
            part(1 + type_.rank + dim, f"stride({base.name}, {dim})", *anything)
            if stride is DYNAMIC
            else stride
            for dim, stride in enumerate(stated.strides)
        )
        return Layout(offset, tuple(sizes), tuple(strides))

    def are_congruent(self, first: Term, second: Term) -> bool:
        """Whether two terms are equal as machine integers."""
        difference = plain(first - second)
        for symbol in sorted(self.congruent, reverse=True):
            if symbol in poly.symbols_of(difference):
                difference = plain(
                    difference.compose(poly.ring().gens[symbol], self.congruent[symbol])
                )
        return difference == 0 or self.equal(first, second)
