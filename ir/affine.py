"""Affine expressions, maps and sets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

# An int when a program runs, a polynomial when it is proved.
Number = Any
FloorDivide = Callable[[Number, Number], Number]


@dataclass(frozen=True)
class Input:
    """A dimension or a symbol of a map."""

    position: int
    is_symbol: bool = False


@dataclass(frozen=True)
class Binary:
    operator: str  # + - * floordiv ceildiv mod
    left: Expression
    right: Expression


Expression = int | Input | Binary


def evaluate(
    expression: Expression, dims: Sequence[Number], symbols: Sequence[Number], divide: FloorDivide
) -> Number:
    if isinstance(expression, int):
        return expression
    if isinstance(expression, Input):
        return (symbols if expression.is_symbol else dims)[expression.position]
    left = evaluate(expression.left, dims, symbols, divide)
    right = evaluate(expression.right, dims, symbols, divide)
    match expression.operator:
        case "+":
            return left + right
        case "-":
            return left - right
        case "*":
            return left * right
        case "floordiv":
            return divide(left, right)
        case "ceildiv":
            return divide(left + right - 1, right)
        case _:
            return left - divide(left, right) * right


def divides(expression: Expression) -> bool:
    return isinstance(expression, Binary) and (
        expression.operator not in "+-*" or divides(expression.left) or divides(expression.right)
    )


def slope(expression: Expression, dim: int, dims: int, symbols: Sequence[Number]) -> Number:
    """The coefficient of a dimension in an expression that does not divide."""
    if not isinstance(expression, Binary):
        return int(expression == Input(dim))
    left, right = (slope(side, dim, dims, symbols) for side in (expression.left, expression.right))
    if expression.operator != "*":
        return left + right if expression.operator == "+" else left - right
    factor, rate = (
        (expression.right, left) if has_dimension(expression.left) else (expression.left, right)
    )
    return rate * evaluate(factor, [0] * dims, symbols, divmod)


def has_dimension(expression: Expression) -> bool:
    if isinstance(expression, Binary):
        return has_dimension(expression.left) or has_dimension(expression.right)
    return isinstance(expression, Input) and not expression.is_symbol


def _default_name(input_: Input) -> str:
    return f"{'s' if input_.is_symbol else 'd'}{input_.position}"


def show(
    expression: Expression, name: Callable[[Input], str] = _default_name, binding: int = 0
) -> str:
    if isinstance(expression, int):
        return str(expression)
    if isinstance(expression, Input):
        return name(expression)
    strength = 1 if expression.operator in "+-" else 2
    left, right = show(expression.left, name, strength), show(expression.right, name, strength + 1)
    text = f"{left} {expression.operator} {right}"
    return f"({text})" if strength < binding else text


@dataclass(frozen=True)
class AffineMap:
    dims: int
    symbols: int
    results: tuple[Expression, ...]

    def apply(self, inputs: Sequence[Number], divide: FloorDivide) -> list[Number]:
        return [
            evaluate(result, inputs[: self.dims], inputs[self.dims :], divide)
            for result in self.results
        ]

    @property
    def divides(self) -> bool:
        return any(map(divides, self.results))

    @property
    def is_identity(self) -> bool:
        return not self.symbols and self.results == tuple(map(Input, range(self.dims)))

    @property
    def permutation(self) -> list[int] | None:
        order = [r.position for r in self.results if isinstance(r, Input) and not r.is_symbol]
        return (
            order
            if len(self.results) == self.dims and sorted(order) == list(range(self.dims))
            else None
        )

    def header(self) -> str:
        symbols = f"[{', '.join(f's{k}' for k in range(self.symbols))}]" if self.symbols else ""
        return f"({', '.join(f'd{k}' for k in range(self.dims))}){symbols}"

    def __str__(self) -> str:
        return f"{self.header()} -> ({', '.join(map(show, self.results))})"


@dataclass(frozen=True)
class AffineSet:
    """The points at which each result of `constraints` is at least zero, or exactly zero for an equality."""

    constraints: AffineMap
    equalities: tuple[bool, ...]

    def __str__(self) -> str:
        pairs = zip(self.constraints.results, self.equalities)
        body = ", ".join(f"{show(result)} {'==' if equal else '>='} 0" for result, equal in pairs)
        return f"{self.constraints.header()} : ({body})"
