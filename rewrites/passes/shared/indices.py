"""Builds the ops, or the affine map, that compute index polynomials."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce

from ....analysis.planning import polynomials as poly
from ....analysis.planning.polynomials import Polynomial
from ....analysis.planning.scope import Scope
from ....ir import DYNAMIC, INDEX, MemRefType, Value
from ....ir.affine import AffineMap, Binary, Expression, Input
from ....ir.dialects import affine, views
from ....ir.layout import Layout
from ...builder import PatternBuilder
from .building_views import size_of, view_type


class _NoAffineForm(Exception):
    """A term has no form as an affine expression."""


class IndexBuilder:
    """Turns terms back into IR, and reuses the values that the scope knows to hold them."""

    def __init__(self, scope: Scope, builder: PatternBuilder) -> None:
        self.scope = scope
        self.builder = builder

    def value(self, term: Polynomial) -> Value:
        """An index value that equals the term."""
        if isinstance(term, int):
            return self.builder.index(term)
        if holder := self.scope.holders.get(term):
            return holder
        builder, constant = self.builder, poly.constant_part(term)
        if holder := self.scope.holders.get(term - constant):
            return (
                builder.addi(holder, constant) if constant > 0 else builder.subi(holder, -constant)
            )
        rest, remainders = self.scope.without_remainders(term)
        parts = [(weight, self._product(monomial)) for monomial, weight in poly.varying_terms(rest)]
        parts += [
            (weight, builder.remsi(*map(self.value, self.scope.quotients[q])))
            for weight, q in remainders
        ]
        if constant := poly.constant_part(rest):
            parts.append((1 if constant > 0 else -1, builder.index(abs(constant))))
        # Summing from the outermost loop inward lets each partial sum sit outside the loops that
        # it does not need.
        parts.sort(key=lambda part: (depth_of(part[1]), part[0] < 0))
        first = next((k for k, (weight, _) in enumerate(parts) if weight > 0), None)
        total = builder.index(0) if first is None else self._scaled(*parts.pop(first))
        for weight, value in parts:
            combine = builder.addi if weight > 0 else builder.subi
            total = combine(total, self._scaled(weight, value))
        return total

    def entry(self, term: Polynomial) -> int | Value:
        """An offset, a size or a stride of a view: a literal where the term is one."""
        return term if isinstance(term, int) else self.value(term)

    def cast(self, base: Value, layout: Layout, type_: MemRefType | None = None) -> views.View:
        """A detached cast to a layout. With no type, it states each number that is constant."""
        type_ = type_ or view_type(base, layout.stated)
        assert type_.layout
        numbers = zip(layout.numbers, type_.layout.numbers)
        offset, sizes, strides = Layout.of_numbers(
            [self.value(term) if each is DYNAMIC else self.entry(term) for term, each in numbers]
        )
        return views.ReinterpretCast.create(
            source=base, offsets=[offset], sizes=sizes, strides=strides, result=type_
        )

    @contextmanager
    def loop(self, trips: Polynomial) -> Iterator[tuple[Scope, Polynomial]]:
        """A loop from zero, unless it has one trip. Gives what is known inside, and its counter."""
        if trips == 1:
            yield self.scope, 0
            return
        with self.builder.loop(0, self.value(trips)) as variable:
            inside = self.scope.fork()
            counter = inside.counter(trips)
            inside.holders[counter] = variable
            yield inside, counter

    def _scaled(self, weight: int, value: Value) -> Value:
        return value if abs(weight) == 1 else self.builder.muli(value, abs(weight))

    def _product(self, symbols: Sequence[int]) -> Value:
        holder = self.scope.holders.get(poly.variable(*symbols))
        return holder or reduce(self.builder.muli, sorted(map(self._symbol, symbols), key=depth_of))

    def _symbol(self, symbol: int) -> Value:
        if holder := self.scope.holders.get(poly.variable(symbol)):
            return holder
        if symbol in self.scope.quotients:
            return self.builder.divsi(*map(self.value, self.scope.quotients[symbol]))
        base, position = self.scope.descriptor_parts[symbol]
        type_ = views.ranked(base)
        if 1 <= position <= type_.rank:
            return self.builder.index(size_of(self.builder, base, position - 1))
        pointer = MemRefType((), type_.element, space=type_.space)
        numbers = [INDEX] * (1 + 2 * type_.rank)
        metadata = views.ExtractMetadata.create(source=base, result=pointer, numbers=numbers)
        return self.builder.hoist(metadata).numbers[position]

    def affine_map(self, terms: Sequence[Polynomial]) -> tuple[AffineMap, list[Value]] | None:
        """None unless the terms are affine in values that MLIR takes as dimensions and symbols."""
        dims: list[Value] = []
        symbols: list[Value] = []

        def leaf(symbol: int) -> Expression:
            if symbol in self.scope.quotients:
                return division("floordiv", symbol)
            value = self._symbol(symbol)
            if not affine.is_dimension(value):
                raise _NoAffineForm
            is_symbol = affine.is_symbol(value)
            inputs = symbols if is_symbol else dims
            if value not in inputs:
                inputs.append(value)
            return Input(inputs.index(value), is_symbol)

        def division(operator: str, symbol: int) -> Expression:
            dividend, divisor = self.scope.quotients[symbol]
            if not isinstance(divisor, int):
                raise _NoAffineForm
            return Binary(operator, expression(dividend), divisor)

        def expression(term: Polynomial) -> Expression:
            rest, remainders = self.scope.without_remainders(term)
            varying = sorted(poly.varying_terms(rest))
            if any(len(factors) > 1 for factors, _ in varying):
                raise _NoAffineForm
            parts = [(weight, leaf(factors[0])) for factors, weight in varying]
            parts += [(weight, division("mod", quotient)) for weight, quotient in remainders]
            summands = [
                part if weight == 1 else Binary("*", part, weight) for weight, part in parts
            ]
            constant = poly.constant_part(rest)
            if constant or not summands:
                summands.append(constant)
            return reduce(lambda a, b: Binary("+", a, b), summands)

        try:
            results = tuple(map(expression, terms))
        except _NoAffineForm:
            return None
        return AffineMap(len(dims), len(symbols), results), dims + symbols


def depth_of(value: Value) -> int:
    """How many ops are around the definition of a value."""
    parent = value.block and value.block.parent
    return 1 + sum(1 for _ in parent.ancestors()) if parent else 0
