"""Affine expressions, maps and sets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

# An int when a program runs, DYNAMIC in a type, a polynomial when it is proved. One formula serves
# all three, and each caller knows which it gets back, so a union would only call for casts.
Number: TypeAlias = Any
FloorDivide = Callable[[Number, Number], Number]


@dataclass(frozen=True)
class Input:
    """A dimension or a symbol of a map."""

    position: int
    is_symbol: bool = False


@dataclass(frozen=True)
class Binary:
    """Two expressions and the operator between them."""

    operator: str  # + - * floordiv ceildiv mod
    left: Expression
    right: Expression


Expression = int | Input | Binary


def evaluate(
    expression: Expression,
    dims: Sequence[Number],
    symbols: Sequence[Number],
    divide: FloorDivide,
    check: Callable[[Number, Number], None] | None = None,
) -> Number:
    """The value of an expression. `divide` is floor division for this kind of number.

    `check` is shown the operands of each division, as they are written.
    """
    if isinstance(expression, int):
        return expression
    if isinstance(expression, Input):
        return (symbols if expression.is_symbol else dims)[expression.position]
    left = evaluate(expression.left, dims, symbols, divide, check)
    right = evaluate(expression.right, dims, symbols, divide, check)
    if check and expression.operator not in "+-*":
        check(left, right)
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
    """Whether the expression has a `floordiv`, a `ceildiv` or a `mod` in it."""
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
    origin = [0] * dims
    if has_dimension(expression.left):
        return left * evaluate(expression.right, origin, symbols, divmod)
    return right * evaluate(expression.left, origin, symbols, divmod)


def has_dimension(expression: Expression) -> bool:
    """Whether the expression names a dimension."""
    if isinstance(expression, Binary):
        return has_dimension(expression.left) or has_dimension(expression.right)
    return isinstance(expression, Input) and not expression.is_symbol


def _default_name(input_: Input) -> str:
    return f"{'s' if input_.is_symbol else 'd'}{input_.position}"


def show(
    expression: Expression, name: Callable[[Input], str] = _default_name, binding: int = 0
) -> str:
    """The expression as MLIR text. `binding` is the strength of the operator around it."""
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
    """A function from dimensions and symbols to a list of affine expressions."""

    dims: int
    symbols: int
    results: tuple[Expression, ...]

    def apply(
        self,
        inputs: Sequence[Number],
        divide: FloorDivide,
        check: Callable[[Number, Number], None] | None = None,
    ) -> list[Number]:
        """The results for `inputs`, which are the dimensions and then the symbols."""
        return [
            evaluate(result, inputs[: self.dims], inputs[self.dims :], divide, check)
            for result in self.results
        ]

    @property
    def divides(self) -> bool:
        """Whether any result has a `floordiv`, a `ceildiv` or a `mod` in it."""
        return any(map(divides, self.results))

    @property
    def is_identity(self) -> bool:
        """Whether it gives its dimensions as they are, and has no symbols."""
        return not self.symbols and self.results == tuple(map(Input, range(self.dims)))

    @property
    def permutation(self) -> list[int] | None:
        """The dimension that each result is; None unless each appears exactly once."""
        order = [r.position for r in self.results if isinstance(r, Input) and not r.is_symbol]
        has_each_once = len(self.results) == self.dims and sorted(order) == list(range(self.dims))
        return order if has_each_once else None

    def header(self) -> str:
        """The inputs as MLIR text: `(d0, d1)[s0]`."""
        symbols = f"[{', '.join(f's{k}' for k in range(self.symbols))}]" if self.symbols else ""
        return f"({', '.join(f'd{k}' for k in range(self.dims))}){symbols}"

    def __str__(self) -> str:
        return f"{self.header()} -> ({', '.join(map(show, self.results))})"


@dataclass(frozen=True)
class AffineSet:
    """The points at which each constraint is at least zero, or exactly zero for an equality."""

    constraints: AffineMap
    equalities: tuple[bool, ...]

    def __str__(self) -> str:
        pairs = zip(self.constraints.results, self.equalities)
        body = ", ".join(f"{show(result)} {'==' if equal else '>='} 0" for result, equal in pairs)
        return f"{self.constraints.header()} : ({body})"
