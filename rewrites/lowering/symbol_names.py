"""Gives the user's symbols names that C and C++ allow."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...ir import Value
from ...ir.c_names import is_forbidden_in_c

# What mlir-translate calls its variables. They would hide a symbol that a body names.
_LOCAL = re.compile(r"([i-y]|z+)\d+")


def identifier(text: str) -> str:
    """The text with only such characters as C allows, and no start that is reserved."""
    plain = re.sub(r"\W", "_", text, flags=re.ASCII)
    is_free = re.match(r"[A-Za-z]", plain) and not plain.lower().startswith("unview_")
    return plain if is_free else f"x_{plain.lstrip('_')}"


def wished_parameter_name(argument: Value) -> str:
    """The argument's own name, unless it is a number or one that the header gives a meaning."""
    is_kept = argument.name[:1].isalpha() and not re.fullmatch(
        r"workspace|result\d+", argument.name
    )
    return argument.name if is_kept else f"arg{argument.index}"


class CNames:
    """Hands out distinct names. Each of the `wished` ones is kept for its owner."""

    def __init__(self, taken: Iterable[str] = (), wished: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._wished = set(wished)

    def claim(self, wish: str, *, is_named_in_bodies: bool = False) -> str:
        """The wish itself if it is allowed and free, and else a name like it."""
        name = identifier(wish)
        while (
            name in self._taken
            or (name != wish and name in self._wished)
            or (is_named_in_bodies and _LOCAL.fullmatch(name))
            or is_forbidden_in_c(name)
        ):
            name += "_"
        self._taken.add(name)
        return name
