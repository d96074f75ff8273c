"""Reads constant globals, and adds others."""

from __future__ import annotations

import math

from ....analysis.accesses.callers import Callers
from ....ir import MemRefType, Module, Value
from ....ir.attributes import UNIT, StringAttr, TypeAttr
from ....ir.dialects import memref
from ....ir.literals import Elements, elements_in
from ...builder import PatternBuilder


def constant_elements(base: Value, callers: Callers) -> Elements | None:
    """The elements of `base`, by address, if it is a constant global whose literal can be read."""
    target = callers.target_of(base.op) if isinstance(base.op, memref.GetGlobal) else None
    if not isinstance(target, memref.Global) or not target.is_constant:
        return None
    literal, root = target.attributes.get("initial_value"), target.outermost
    if literal is None or not target.type.is_identity or not isinstance(root, Module):
        return None
    return elements_in(literal, root.footer)


def add_constant(
    builder: PatternBuilder,
    source: Value,
    type_: MemRefType,
    elements: Elements,
    like: memref.Allocation | memref.Global,
) -> Value:
    """Adds a global beside that of `source`, with the alignment of `like`, and gets it."""
    callers = builder.context.analyses.callers
    assert isinstance(source.op, memref.GetGlobal)
    assert elements.count == math.prod(type_.shape)
    old = callers.target_of(source.op)
    assert old and old.block
    name = callers.fresh_symbol(old, f"{source.op.symbol}_reordered")
    attributes = {
        "sym_visibility": StringAttr("private"),
        "constant": UNIT,
        "sym_name": StringAttr(name),
        "type": TypeAttr(type_),
        "initial_value": elements.as_dense(type_.shape),
    }
    new = memref.Global(attributes=attributes)
    if alignment := like.attributes.get("alignment"):
        new.attributes["alignment"] = alignment
        new.spelling = like.spelling
    with builder.at(old.block, old):
        builder.add(new)
    callers.forget([new])  # the guards will look it up
    return builder.add(memref.GetGlobal.create(symbol=name, result=type_)).result
