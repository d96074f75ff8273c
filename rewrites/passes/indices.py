"""Builds the ops, or the affine map, that compute index polynomials."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from ...analysis.arithmetic import polynomials as poly
from ...analysis.arithmetic.polynomials import ONE, Term, plain
from ...analysis.memory.scope import Scope
from ...ir import INDEX, MemRefType, Value
from ...ir.affine import AffineMap, Binary, Expression, Input
from ...ir.dialects import affine, memref, views
from ..builder import PatternBuilder


class IndexBuilder:
    def __init__(self, scope: Scope, builder: PatternBuilder) -> None:
        self.scope = scope
        self.builder = builder

    def value(self, term: Term) -> Value:
        if isinstance(term := plain(term), int):
            return self.builder.index(term)
        if holder := self.scope.holders.get(term):
            return holder
        builder, constant = self.builder, poly.constant_part(term)
        if holder := self.scope.holders.get(term - constant):
            return (
                builder.addi(holder, constant) if constant > 0 else builder.subi(holder, -constant)
            )
        rest, remainders = self.scope.without_remainders(term)
        parts = [
            (weight, self._product(poly.factors(m)))
            for m, weight in poly.terms_of(rest)
            if m != ONE
        ]
        parts += [
            (weight, builder.remsi(*map(self.value, self.scope.quotients[q])))
            for weight, q in remainders
        ]
        if constant := poly.constant_part(rest):
            parts.append((1 if constant > 0 else -1, builder.index(abs(constant))))
        # Summing from the outermost loop inward lets each partial sum sit outside the loops that
        # it does not need.
        parts.sort(key=lambda part: (_depth(part[1]), part[0] < 0))
        first = next((k for k, (weight, _) in enumerate(parts) if weight > 0), None)
        total = builder.index(0) if first is None else self._scaled(*parts.pop(first))
        for weight, value in parts:
            total = (builder.addi if weight > 0 else builder.subi)(
                total, self._scaled(weight, value)
            )
        return total

    def _scaled(self, weight: int, value: Value) -> Value:
        return value if abs(weight) == 1 else self.builder.muli(value, abs(weight))

    def _product(self, symbols: Sequence[int]) -> Value:
        holder = self.scope.holders.get(poly.from_terms([(poly.monomial_of(tuple(symbols)), 1)]))
        return holder or reduce(self.builder.muli, sorted(map(self._symbol, symbols), key=_depth))

    def _symbol(self, symbol: int) -> Value:
        if holder := self.scope.holders.get(poly.variable(symbol)):
            return holder
        if symbol in self.scope.quotients:
            return self.builder.divsi(*map(self.value, self.scope.quotients[symbol]))
        base, position = self.scope.descriptor_parts[symbol]
        type_ = views.ranked(base)
        if 1 <= position <= type_.rank:
            return self.builder.hoist(
                memref.Dim.create(source=base, dimension=self.builder.index(position - 1))
            ).result
        pointer, numbers = (
            MemRefType((), type_.element, space=type_.space),
            [INDEX] * (1 + 2 * type_.rank),
        )
        return self.builder.hoist(
            views.ExtractMetadata.create(source=base, result=pointer, numbers=numbers)
        ).numbers[position]

    def affine_map(self, terms: Sequence[Term]) -> tuple[AffineMap, list[Value]] | None:
        """None unless the terms are affine in values that MLIR takes as dimensions and symbols."""
        inputs: tuple[list[Value], list[Value]] = ([], [])

        def leaf(symbol: int) -> Expression:
            if symbol in self.scope.quotients:
                return division("floordiv", symbol)
            value = self._symbol(symbol)
            if not affine.is_dimension(value):
                raise ValueError
            group = inputs[is_symbol := affine.is_symbol(value)]
            group += [value] * (value not in group)
            return Input(group.index(value), is_symbol)

        def division(operator: str, symbol: int) -> Expression:
            dividend, divisor = self.scope.quotients[symbol]
            if not isinstance(divisor, int):
                raise ValueError
            return Binary(operator, expression(dividend), divisor)

        def expression(term: Term) -> Expression:
            rest, remainders = self.scope.without_remainders(term)
            varying = sorted(
                (poly.factors(m), weight) for m, weight in poly.terms_of(rest) if m != ONE
            )
            if any(len(symbols) > 1 for symbols, _ in varying):
                raise ValueError
            parts = [(w, leaf(symbols[0])) for symbols, w in varying] + [
                (w, division("mod", q)) for w, q in remainders
            ]
            summands = [
                part if weight == 1 else Binary("*", part, weight) for weight, part in parts
            ]
            constant = poly.constant_part(rest)
            return reduce(
                lambda a, b: Binary("+", a, b),
                summands + [constant] * (bool(constant) or not summands),
            )

        try:
            results = tuple(map(expression, terms))
        except ValueError:
            return None
        return AffineMap(len(inputs[0]), len(inputs[1]), results), inputs[0] + inputs[1]


def _depth(value: Value) -> int:
    parent = value.block and value.block.parent
    return 1 + sum(1 for _ in parent.ancestors()) if parent else 0
