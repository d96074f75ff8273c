"""The symbols of a function's module, which many runs can share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from ...ir import Module, Operation
from ...ir.dialects.builtin import enclosing_module
from ...ir.dialects.memref import Global


class Symbols(NamedTuple):
    """Each op that a module defines by its name, and each global by `@name`."""

    ops: dict[str, Operation]
    globals: dict[str, Global]


_KNOWN: ContextVar[dict[Module | None, Symbols] | None] = ContextVar("symbols", default=None)


@contextmanager
def fixed_symbols() -> Iterator[None]:
    """Inside the `with`, no module gains or loses a symbol, so each is read once."""
    token = _KNOWN.set({})
    try:
        yield
    finally:
        _KNOWN.reset(token)


def symbols_around(op: Operation) -> Symbols:
    """The symbols of the nearest module."""
    module, known = enclosing_module(op), _KNOWN.get()
    if known is not None and module in known:
        return known[module]
    ops = module.symbols() if module else {}
    found = Symbols(ops, {f"@{name}": op for name, op in ops.items() if isinstance(op, Global)})
    if known is not None:
        known[module] = found
    return found
