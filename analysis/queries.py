"""Questions that a pattern may ask. An answer only guides it: the checker proves afresh."""

from __future__ import annotations

from ..ir import Operation, Value
from ..ir.accesses import MemoryAccess
from ..ir.layout import Layout
from .accesses.chains import base_of, holder_of
from .planning.analyses import Analyses
from .planning.references import is_strided
from .planning.regions import are_apart
from .planning.scope import Scope


def _scope_of(value: Value) -> Scope:
    user = holder_of(value)
    if user is None:
        raise ValueError(f"{value} is not part of any op")
    return Scope(user)


def layout_of(buffer: Value) -> Layout | None:
    """The offset, sizes and strides of a memref, counted from the pointer of its base.

    Each number is an int, or `DYNAMIC` if only a run can tell. None if the memref is not strided.
    """
    return _scope_of(buffer).layout(buffer).stated if is_strided(buffer) else None


def may_alias(first: Value, second: Value, *, assume_no_alias: bool = False) -> bool:
    """Whether a write through one memref may change an element of the other."""
    if not Analyses(assume_no_alias).aliasing.may_conflict(first, second, set()):
        return False
    if base_of(first) is not base_of(second) or not (is_strided(first) and is_strided(second)):
        return True
    scope = _scope_of(first)
    return not are_apart(scope, scope.layout(first), scope.layout(second))


def accesses_of(op: Operation) -> list[tuple[Operation, MemoryAccess]]:
    """Each access that an op or one inside it makes, with that op. Calls are looked through."""
    effects = Analyses().effects
    return [(inner, access) for inner in op.walk() for access in effects.accesses(inner)]
