"""Gives the user's symbols names that C and C++ allow."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...ir.c_names import is_forbidden_in_c

_CPP_KEYWORDS = """
    and and_eq bitand bitor catch char8_t char16_t char32_t class compl concept consteval constinit
    const_cast co_await co_return co_yield decltype delete dynamic_cast explicit export friend
    mutable namespace new noexcept not not_eq operator or or_eq private protected public
    reinterpret_cast requires static_cast std template this throw try typeid typename using virtual
    xor xor_eq
"""
_NOT_IN_CPP = frozenset(_CPP_KEYWORDS.split())
# What mlir-translate calls its variables. They would hide a symbol that a body names.
_LOCAL = re.compile(r"([i-y]|z+)\d+")


def identifier(text: str) -> str:
    """The text with only such characters as C allows, and no start that is reserved."""
    plain = re.sub(r"\W", "_", text, flags=re.ASCII)
    is_free = re.match(r"[A-Za-z]", plain) and not plain.lower().startswith("unview_")
    return plain if is_free else f"x_{plain.lstrip('_')}"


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
            or name in _NOT_IN_CPP
            or (name != wish and name in self._wished)
            or (is_named_in_bodies and _LOCAL.fullmatch(name))
            or is_forbidden_in_c(name)
        ):
            name += "_"
        self._taken.add(name)
        return name
