"""Parses affine expressions, maps and sets."""

from __future__ import annotations

import re
from collections.abc import Callable

from ..affine import AffineMap, AffineSet, Binary, Expression, Input, has_dimension
from .scanner import Scanner

_DIGIT = re.compile(r"[0-9]")
_RELATION = re.compile(r">=|<=|==")


class AffineParser(Scanner):
    """Reads affine expressions, maps and sets."""

    def affine_expression(self, leaf: Callable[[], Input]) -> Expression:
        """Reads an expression. `leaf` reads one dimension or symbol."""
        depth = self.depth
        total = self._product(leaf)
        while self.at(("+", "-")):
            operator = self.text[self.position]
            self.expect(operator)
            self.enter()  # each operator deepens the tree
            total = Binary(operator, total, self._product(leaf))
        self.depth = depth
        return total

    def _product(self, leaf: Callable[[], Input]) -> Expression:
        depth = self.depth
        left = self._factor(leaf)
        while operator := next(filter(self.accept, ("*", "floordiv", "ceildiv", "mod")), None):
            self.enter()
            start = self.position
            right = self._factor(leaf)
            if has_dimension(right) and (operator != "*" or has_dimension(left)):
                self.fail(
                    f"this is not affine: '{operator}' needs a constant or a symbol here", start
                )
            left = Binary(operator, left, right)
        self.depth = depth
        return left

    def _factor(self, leaf: Callable[[], Input]) -> Expression:
        self.enter()
        if self.accept("("):
            factor = self.affine_expression(leaf)
            self.expect(")")
        elif self.accept("-"):
            negated = self._factor(leaf)
            factor = -negated if isinstance(negated, int) else Binary("*", negated, -1)
        else:
            factor = self.integer() if _DIGIT.match(self.text, self.position) else leaf()
        self.depth -= 1
        return factor

    def _affine_header(self) -> tuple[int, int, Callable[[], Input]]:
        dims = self.enclosed("(", self.word)
        symbols = self.enclosed("[", self.word) if self.at("[") else []
        inputs = {name: Input(k) for k, name in enumerate(dims)} | {
            s: Input(k, True) for k, s in enumerate(symbols)
        }

        def leaf() -> Input:
            start = self.position
            name = self.word("an affine expression")
            return inputs.get(name) or self.fail(
                f"'{name}' is not a dimension or a symbol of this map", start
            )

        return len(dims), len(symbols), leaf

    def affine_map(self) -> AffineMap:
        """Reads `(d0)[s0] -> (d0 + s0)`."""
        dims, symbols, leaf = self._affine_header()
        self.expect("->")
        return AffineMap(
            dims, symbols, tuple(self.enclosed("(", lambda: self.affine_expression(leaf)))
        )

    def affine_set(self) -> AffineSet:
        """Reads `(d0)[s0] : (d0 >= s0)`."""
        dims, symbols, leaf = self._affine_header()
        self.expect(":")

        def constraint() -> tuple[Expression, bool]:
            left = self.affine_expression(leaf)
            relation = self.require(_RELATION, "'>=', '<=' or '=='")[0]
            right = self.affine_expression(leaf)
            if relation == "<=":
                left, right = right, left
            return left if right == 0 else Binary("-", left, right), relation == "=="

        found = self.enclosed("(", constraint)
        return AffineSet(
            AffineMap(dims, symbols, tuple(e for e, _ in found)), tuple(equal for _, equal in found)
        )
