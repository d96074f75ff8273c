"""The scalar algebra that a canonicaliser uses: constants are folded, and identities dropped."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

from ...ir import DataLayout, FloatType, Operation, Type, VectorType
from ...ir.dialects import arith
from ...ir.floats import FLOAT_FORMATS
from ...ir.literals import Elements
from ...ir.semantics import Machine, RuntimeValue, Undefined, wrap
from ...ir.types import element_of
from .model import Apply, Constant, Integer, Node

_MAY_POISON = re.compile(r"\b(nnan|ninf|fast)\b")
_COMMUTATIVE = re.compile(r"arith\.(add[if]|mul[if]|andi|x?ori|(min|max)([su]i|imumf|numf))")
# The right operand with which each op gives its left one.
_NEUTRAL = {
    **dict.fromkeys(("addi", "subi", "ori", "xori", "shli", "shrsi", "shrui"), 0),
    **dict.fromkeys(("muli", "divsi", "divui", "floordivsi", "ceildivsi", "ceildivui"), 1),
    **{"andi": -1, "addf": -0.0, "subf": 0.0, "mulf": 1.0, "divf": 1.0},
}


class _Calculator:
    """As much of a machine as an elementwise op needs."""

    def __init__(self, data_layout: DataLayout) -> None:
        self.data_layout = data_layout

    def compute(
        self, op: Operation, function: Callable[..., RuntimeValue], operands: Sequence[RuntimeValue]
    ) -> Sequence[RuntimeValue]:
        return [function(*operands)]

    def note_choice(self) -> None:
        raise NotImplementedError("the op may give several results")


def calculated(
    op: Operation, operands: Sequence[RuntimeValue], data_layout: DataLayout
) -> RuntimeValue | None:
    """One lane of an elementwise op's result; None if that is not one certain value."""
    given = [(x,) if isinstance(v.type, VectorType) else x for x, v in zip(operands, op.operands)]
    try:
        (result,) = op.evaluate(cast(Machine, _Calculator(data_layout)), *given)
    except (NotImplementedError, Undefined):
        return None
    return result[0] if isinstance(result, tuple) else result


def decoded(elements: Elements) -> float | None:
    """The first of some elements, as a run holds it; None for a float that cannot be computed."""
    pattern = int.from_bytes(elements.data[: elements.width], "little")
    if not isinstance(elements.type, FloatType):
        return wrap(pattern, getattr(elements.type, "width", 64))
    form = FLOAT_FORMATS[elements.type.name]
    return form.decode(pattern) if form.exponent else None


def _known(node: Node) -> float | None:
    if isinstance(node, Integer) and isinstance(node.term, int):
        return wrap(node.term, node.bits)
    number = decoded(node.elements) if isinstance(node, Constant) else None
    return None if number is None or math.isnan(number) else number


def _node_of(number: float, type_: Type, like: Node, data_layout: DataLayout) -> Node:
    if not isinstance(type_, FloatType):
        bits = getattr(type_, "inherent_bits", None) or data_layout.index_bits
        return Integer(like.site, like.position, number, bits)
    form = FLOAT_FORMATS[type_.name]
    data = form.encode(number).to_bytes(-(-form.bits // 8), "little")
    return Constant(like.site, like.position, Elements(type_, len(data), data))


def folded(node: Apply, op: Operation, data_layout: DataLayout) -> Node:
    """An equal node: a constant, an operand, or the same op with any constant on the right."""
    if _MAY_POISON.search(str(op.attributes.get("fastmath", ""))):
        return node
    if getattr(op, "rounding", None) == "downward":  # in that mode, 0.0 - 0.0 is -0.0
        return node
    known = [_known(operand) for operand in node.operands]
    if None not in known and isinstance(op, arith.Elementwise) and op.name.startswith("arith."):
        result = calculated(op, known, data_layout)
        if isinstance(result, int | float) and result == result:
            return _node_of(result, element_of(op.results[0].type), node, data_layout)
    if _COMMUTATIVE.fullmatch(op.name) and known[0] is not None and known[1] is None:
        node, known = replace(node, operands=node.operands[::-1]), known[::-1]
    neutral = _NEUTRAL.get(op.name.removeprefix("arith."))
    is_neutral = neutral is not None and repr(known[1]) == repr(neutral)
    is_same_shape = node.operands[0].site.depth == node.site.depth
    if is_neutral and (is_same_shape or not isinstance(op.results[0].type, VectorType)):
        return replace(node, is_identity=True) if isinstance(neutral, float) else node.operands[0]
    return node
