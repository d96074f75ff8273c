"""The user's promise about the dynamic sizes of the arguments that come from outside."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ...ir import Value
from .chains import function_of_argument


class NamedBound(NamedTuple):
    """The most that one dimension of one argument is."""

    function: str
    position: int
    dim: int
    most: int


@dataclass(frozen=True)
class MaxDims:
    """Bounds on single sizes, and one on all the others."""

    named: tuple[NamedBound, ...] = ()
    others: int | None = None

    def __bool__(self) -> bool:
        return bool(self.named) or self.others is not None

    def of(self, argument: Value, dim: int) -> int | None:
        """The bound on one size of a function's argument, if one was promised."""
        function = function_of_argument(argument)
        size = function and (function.symbol, argument.index, dim)
        return next((bound.most for bound in self.named if bound[:3] == size), self.others)
