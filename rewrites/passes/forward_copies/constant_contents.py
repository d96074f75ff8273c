"""What a constant global holds."""

from __future__ import annotations

from ....analysis.accesses.callers import Callers
from ....ir import Module, Value
from ....ir.dialects import memref
from ....ir.literals import Elements, elements_in


def constant_elements(base: Value, callers: Callers) -> Elements | None:
    """The elements of `base`, by address, if it is a constant global whose literal can be read."""
    target = callers.target_of(base.op) if isinstance(base.op, memref.GetGlobal) else None
    if not isinstance(target, memref.Global) or not target.is_constant:
        return None
    literal, root = target.attributes.get("initial_value"), [target, *target.ancestors()][-1]
    if literal is None or not target.type.is_identity or not isinstance(root, Module):
        return None
    return elements_in(literal, root.footer)
