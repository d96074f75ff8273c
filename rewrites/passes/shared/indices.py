"""Builds the ops, or the affine map, that compute index polynomials."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce

from ....analysis.planning import polynomials as poly
from ....analysis.planning.polynomials import Polynomial, plain
from ....analysis.planning.scope import Scope
from ....ir import INDEX, MemRefType, Value
from ....ir.affine import AffineMap, Binary, Expression, Input
from ....ir.dialects import affine, memref, views
from ...builder import PatternBuilder
from .static_views import Shift


class _NoAffineForm(Exception):
    """A term has no form as an affine expression."""


class IndexBuilder:
    """Turns terms back into IR, and reuses the values that the scope knows to hold them."""

    def __init__(self, scope: Scope, builder: PatternBuilder) -> None:
        self.scope = scope
        self.builder = builder

    def value(self, term: Polynomial) -> Value:
        """An index value that equals the term."""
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
            (weight, self._product(poly.factors(monomial)))
            for monomial, weight in poly.varying_terms(rest)
        ]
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

    def _scaled(self, weight: int, value: Value) -> Value:
        return value if abs(weight) == 1 else self.builder.muli(value, abs(weight))

    def _product(self, symbols: Sequence[int]) -> Value:
        holder = self.scope.holders.get(poly.from_terms([(poly.monomial_of(tuple(symbols)), 1)]))
        return holder or reduce(self.builder.muli, sorted(map(self._symbol, symbols), key=depth_of))

    def _symbol(self, symbol: int) -> Value:
        if holder := self.scope.holders.get(poly.variable(symbol)):
            return holder
        if symbol in self.scope.quotients:
            return self.builder.divsi(*map(self.value, self.scope.quotients[symbol]))
        base, position = self.scope.descriptor_parts[symbol]
        type_ = views.ranked(base)
        if 1 <= position <= type_.rank:
            dim = memref.Dim.create(source=base, dimension=self.builder.index(position - 1))
            return self.builder.hoist(dim).result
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
            varying = sorted((poly.factors(m), weight) for m, weight in poly.varying_terms(rest))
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


def shifted_indices(
    own: Mapping[int, Value], shifts: Sequence[Shift], builder: PatternBuilder
) -> list[Value]:
    """The indices in a base, for the index in each dimension of a view that is a box in it."""
    indices: list[Value] = []
    for dim, start in shifts:
        if dim is None:
            indices.append(builder.index(start))
        else:
            indices.append(builder.addi(own[dim], start) if start else own[dim])
    return indices


def depth_of(value: Value) -> int:
    """How many ops are around the definition of a value."""
    parent = value.block and value.block.parent
    return 1 + sum(1 for _ in parent.ancestors()) if parent else 0
