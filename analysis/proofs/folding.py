"""The scalar algebra that a canonicaliser uses: constants are folded, and identities dropped."""

from __future__ import annotations

import math
import operator
import re
from typing import NamedTuple

from ...ir import FloatType, IntegerType, Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import arith
from ...ir.floats import FLOAT_FORMATS
from ...ir.layout import Layout
from ...ir.literals import Elements, elements_in
from ...ir.semantics import Undefined, wrap
from ...ir.types import INDEX
from ..memory.chains import base_of, holder_of
from ..memory.scope import Scope
from .bases import Bases
from .emitted import needs_check

Number = int | float

_DEEPEST_FOLD = 8
_COMMUTATIVE = re.compile(r"arith\.(add[if]|mul[if]|andi|x?ori|(min|max)([su]i|imumf|numf))")
_MIRRORED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
# The right operand with which each op gives its left one.
_NEUTRAL: dict[str, Number] = {
    **dict.fromkeys(("ori", "xori", "shli", "shrsi", "shrui"), 0),
    **dict.fromkeys(("divsi", "divui", "floordivsi", "ceildivsi", "ceildivui"), 1),
    "andi": -1,
    "addf": -0.0,
    "subf": 0.0,
    "mulf": 1.0,
    "divf": 1.0,
}
_IDEMPOTENT = (arith.AndI, arith.OrI, arith.MinSI, arith.MaxSI, arith.MinUI, arith.MaxUI)


class Linear(NamedTuple):
    """`scale * leaf + shift`, as machine integers."""

    leaf: Value
    scale: int
    shift: int


def are_one_number(first: Number | None, second: Number | None) -> bool:
    """Whether two constants are known and have the same bits. No NaN is a constant here."""
    if first is None or second is None:
        return False
    return first == second and math.copysign(1, first) == math.copysign(1, second)


class Folding:
    """Reads scalars under what a scope knows."""

    def __init__(self, scope: Scope, bases: Bases) -> None:
        self.scope = scope
        self.bases = bases

    def _bits(self, value: Value) -> int:
        return getattr(value.type, "inherent_bits", None) or self.scope.bits

    def constant(self, value: Value, depth: int = _DEEPEST_FOLD) -> Number | None:
        """The number that a scalar certainly is; None for a NaN, poison, or any other value."""
        value = self.scope.resolve(value)
        op, type_ = value.op, value.type
        is_integer = type_ == INDEX or isinstance(type_, IntegerType)
        if isinstance(term := self.scope.terms.get(value), int):
            return term
        if not is_integer and not (isinstance(type_, FloatType) and _can_compute(type_)):
            return None
        if isinstance(op, arith.Constant):
            literal = op.attributes["value"]
            found = op.value if isinstance(op.value, int) else _number_in(elements_in(literal))
        elif isinstance(op, arith.Elementwise) and depth and _is_exact(op):
            found = self._computed(op, depth - 1)
        else:
            found = self._loaded(value)
        if found is None or (isinstance(found, float) and math.isnan(found)):
            return None
        return wrap(int(found), self._bits(value)) if is_integer else found

    def _loaded(self, value: Value) -> Number | None:
        """What is read from a constant: a splat anywhere, or any other at constant indices."""
        reader = holder_of(value)
        for access in reader.accesses() if reader and reader.is_transparent else ():
            if access.value is value and access.effect == Effect.READ and access.is_certain:
                buffer = self.scope.resolve(access.buffer)
                elements = self.bases.constant_elements(base_of(buffer))
                if not elements or elements.splat():
                    return _number_in(elements)
                indices = [arith.constant_of(operand) for operand in access.operands]
                if access.space or None in indices or not access.index_map:
                    return None
                layout = self.scope.layout(buffer)
                address = layout.address(access.index_map.apply(indices, operator.floordiv))
                return (
                    _number_in(elements.at(Layout(address, (), ()))) if layout.is_static else None
                )
        return None

    def _computed(self, op: arith.Elementwise, depth: int) -> Number | None:
        operands: list[Number] = []
        for operand in op.operands:
            if (number := self.constant(operand, depth)) is None:
                return None
            operands.append(number)
        type_ = op.results[0].type
        try:
            if op.has_choice(*operands):
                return None
            exact = op.scalar(self._bits(op.operands[0]), *operands)
            if exact is not None and isinstance(type_, FloatType) and not op.is_bitwise:
                return FLOAT_FORMATS[type_.name].round(exact)
        except (Undefined, NotImplementedError, ArithmeticError):
            return None
        return exact if isinstance(exact, int | float) else None

    def operands_of(self, op: Operation) -> tuple[tuple[Value, ...], str]:
        """The operands, with a constant last if the op allows that; and the predicate then."""
        predicate = op.predicate if isinstance(op, arith.CmpI | arith.CmpF) else ""
        if (
            not (predicate or _COMMUTATIVE.fullmatch(op.name))
            or self.constant(op.operands[0]) is None
        ):
            return op.operands, predicate
        mirrored = predicate[:-2] + _MIRRORED.get(predicate[-2:], predicate[-2:])
        return op.operands[::-1], mirrored

    def forwarded(self, op: Operation) -> Value | None:
        """A value from further back that the op gives as it is, unless that is a NaN or poison."""
        if isinstance(op, arith.Select):
            condition = self.constant(op.operands[0])
            return None if condition is None else op.if_true if condition else op.if_false
        inner = self.scope.resolve(op.operands[0]).op if op.operands else None
        is_undone = isinstance(op, arith.NegF) and isinstance(inner, arith.NegF)
        is_undone |= isinstance(op, arith.TruncI) and isinstance(inner, arith.ExtSI | arith.ExtUI)
        if is_undone and inner and inner.operands[0].type == op.results[0].type:
            return inner.operands[0]
        if not isinstance(op, arith.Elementwise) or len(op.operands) != 2:
            return None
        left, right = self.operands_of(op)[0]
        if isinstance(op, _IDEMPOTENT) and self.scope.resolve(left) is self.scope.resolve(right):
            return left
        neutral = _NEUTRAL.get(op.name.removeprefix("arith."))
        is_neutral = _is_exact(op) and are_one_number(self.constant(right), neutral)
        return left if is_neutral else None

    def linear(self, value: Value, *, may_be_poison: bool) -> Linear:
        """Looks through sums and products with constants.

        Only with `may_be_poison` does it look through an op that promises not to overflow.
        """
        bits, scale, shift = self._bits(value), 1, 0
        while isinstance(op := self.scope.resolve(value).op, arith.Wrapping):
            left, right = (self.constant(operand) for operand in op.operands)
            number = left if right is None else right
            if not isinstance(number, int) or (needs_check(op) and not may_be_poison):
                break
            value = op.rhs if right is None else op.lhs
            if isinstance(op, arith.MulI):
                scale *= number
            elif isinstance(op, arith.AddI):
                shift += scale * number
            elif right is None:
                scale, shift = -scale, shift + scale * number
            else:
                shift -= scale * number
        return Linear(value, wrap(scale, bits), wrap(shift, bits))


def _can_compute(type_: FloatType) -> bool:
    return bool(FLOAT_FORMATS[type_.name].exponent)


def _is_exact(op: arith.Elementwise) -> bool:
    """Whether the op has one right result, which its `scalar` gives."""
    is_loose = getattr(op, "fastmath", "") not in ("", "none", None)
    return op.name.startswith("arith.") and not is_loose and not getattr(op, "rounding", None)


def _number_in(elements: Elements | None) -> Number | None:
    """The first of some elements."""
    if elements is None:
        return None
    pattern = int.from_bytes(elements.data[: elements.width], "little")
    if isinstance(elements.type, FloatType):
        return FLOAT_FORMATS[elements.type.name].decode(pattern)
    return pattern
