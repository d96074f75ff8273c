"""Lets a type or an attribute print as its file spelt it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Self


class _Spelling(str):
    """How a file spelt one type or attribute. It is true of no other."""


@dataclass(frozen=True, eq=False)
class Spelt:
    """An immutable value whose `spelling` is no part of its meaning."""

    spelling: str = field(default="", kw_only=True, compare=False, repr=False)

    def __post_init__(self) -> None:
        # `dataclasses.replace` hands a spelling on, and the old meaning would then be printed.
        if isinstance(self.spelling, _Spelling):
            vars(self)["spelling"] = ""

    def spelt(self, spelling: str) -> Self:
        """An equal value that prints as `spelling`."""
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self), spelling=_Spelling(spelling))
        return duplicate
