"""Subscripts of loop nests, with the range of values that each can take."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from .writer import Writer


@dataclass(frozen=True)
class Variable:
    """A loop counter or a symbol, which stays between `lowest` and `highest`."""

    name: str
    lowest: int
    highest: int
    is_symbol: bool = False


@dataclass(frozen=True)
class Subscript:
    """A constant plus multiples of variables, which may then be divided."""

    terms: tuple[tuple[Variable, int], ...] = ()
    constant: int = 0
    division: Literal["", "mod", "floordiv"] = ""
    divisor: int = 1

    def extent(self) -> tuple[int, int]:
        """The lowest and the highest value of the sum, before any division."""
        ends = [(each.lowest * factor, each.highest * factor) for each, factor in self.terms]
        return self.constant + sum(map(min, ends)), self.constant + sum(map(max, ends))

    def within(self, size: int) -> Subscript:
        """This sum, moved as little as keeps it from 0 to `size - 1`. If none does, it wraps."""
        lowest, highest = self.extent()
        if highest - lowest >= size:
            return replace(self, constant=self.constant - lowest, division="mod", divisor=size)
        return replace(self, constant=self.constant - min(lowest, 0) - max(highest - size + 1, 0))

    def affine_text(self) -> str:
        """As it stands between the brackets of an `affine.load`."""
        parts = []
        for variable, factor in self.terms:
            name = f"symbol({variable.name})" if variable.is_symbol else variable.name
            parts.append(name if factor == 1 else f"{name} * {factor}")
        if self.constant or not parts:
            parts.append(str(self.constant))
        total = " + ".join(parts).replace("+ -", "- ")
        if not self.division:
            return total
        dividend = f"({total})" if " " in total else total
        return f"{dividend} {self.division} {self.divisor}"

    def computed(self, writer: Writer) -> str:
        """Adds the `arith` ops that compute it, and gives the result."""

        def apply(op: str, left: str, right: str) -> str:
            return writer.define("at", f"arith.{op} {left}, {right} : index")

        parts = [
            variable.name if factor == 1 else apply("muli", variable.name, writer.constant(factor))
            for variable, factor in self.terms
        ]
        if self.constant or not parts:
            parts.append(writer.constant(self.constant))
        total = parts[0]
        for part in parts[1:]:
            total = apply("addi", total, part)
        if self.division:
            op = "remui" if self.division == "mod" else "divui"
            total = apply(op, total, writer.constant(self.divisor))
        return total
