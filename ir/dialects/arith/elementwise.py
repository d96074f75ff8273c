"""What the ops that work lane by lane share."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from ...affine import Number
from ...core import Operation
from ...floats import FLOAT_FORMATS, FloatFormat
from ...semantics import POISON, Machine, RuntimeValue, wrap
from ...types import (
    I1,
    FloatType,
    TensorType,
    Type,
    VectorType,
    element_of,
)

ROUNDING_MODES = "to_nearest_even downward upward toward_zero to_nearest_away"
# The ops on which each flag has the meaning that is given here.
_FLAG_OWNERS = {
    "isExact": ("arith.divsi", "arith.divui", "arith.shrsi", "arith.shrui"),
    "overflowFlags": ("arith.addi", "arith.subi", "arith.muli", "arith.shli", "arith.trunci"),
    "nonNeg": ("arith.extui", "arith.index_castui", "arith.uitofp"),
}


def booleans_like(type_: Type) -> Type:
    """The type of one `i1` for each lane of `type_`."""
    if isinstance(type_, VectorType | TensorType):
        return replace(type_, element=I1)
    return I1


def float_format(type_: Type) -> FloatFormat:
    """The format of a float type's values, or of a vector's lanes."""
    element = element_of(type_)
    assert isinstance(element, FloatType)
    if not FLOAT_FORMATS[element.name].exponent:
        raise NotImplementedError(f"arithmetic on {element} has no known meaning")
    return FLOAT_FORMATS[element.name]


class Elementwise(Operation):
    """A pure op whose meaning is one function of scalars."""

    is_pure = True
    is_bitwise: ClassVar[bool] = False  # a float result is made of bits, and is not rounded

    @property
    def is_modelled(self) -> bool:
        """False with a flag that belongs to another op."""
        flags = (key for key in self.attributes if key in _FLAG_OWNERS)
        return all(self.name in _FLAG_OWNERS[key] for key in flags)

    def check_poison(self, *operands: RuntimeValue) -> None:
        """Raises Undefined if these scalars, of which some are poison, give worse than poison."""

    def has_choice(self, *operands: Number) -> bool:
        """Whether `scalar` gives just one of several right results, other than of several NaNs."""
        return False

    def scalar(self, bits: int, *operands: Number) -> Number:
        """The exact result, which is then wrapped or rounded.

        `bits` is the width of the first operand.
        """
        raise NotImplementedError(f"{self.name} has no known meaning")

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        source, target = element_of(self.operands[0].type), element_of(self.results[0].type)
        bits, result_bits = (
            getattr(type_, "inherent_bits", None) or machine.data_layout.index_bits
            for type_ in (source, target)
        )
        if getattr(self, "rounding", None) not in (None, "to_nearest_even"):
            raise NotImplementedError(f"{self.name} has no known meaning under this rounding mode")
        flags = set(getattr(self, "fastmath", "").replace(",", " ").split())

        def lane(*scalars: RuntimeValue) -> RuntimeValue:
            if any(scalar is POISON for scalar in scalars):
                self.check_poison(*scalars)
                return POISON
            if self.has_choice(*scalars):
                machine.note_choice()
            exact = self.scalar(bits, *scalars)
            if flags and _is_left_open(flags, (*scalars, exact)):
                machine.note_choice()
            if exact is POISON:
                return POISON
            if not isinstance(target, FloatType):
                return wrap(exact, result_bits)
            return exact if self.is_bitwise else float_format(target).round(exact)

        if isinstance(self.results[0].type, VectorType):
            return machine.compute(self, lambda *vectors: tuple(map(lane, *vectors)), operands)
        return machine.compute(self, lane, operands)


def _is_left_open(flags: set[str], numbers: Sequence[RuntimeValue]) -> bool:
    """Whether fast-math flags allow another result for an op with these operands and this one."""
    if flags - {"nnan", "ninf", "nsz"}:
        return True
    floats = [number for number in numbers if isinstance(number, float)]
    is_special = {"nnan": math.isnan, "ninf": math.isinf, "nsz": operator.not_}
    return any(is_special[flag](number) for flag in flags for number in floats)


def as_unsigned(value: int, bits: int) -> int:
    """The unsigned reading of the low `bits` of `value`."""
    return value % (1 << bits)
