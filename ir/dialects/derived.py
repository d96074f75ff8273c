"""The ops of `arith` and `math` that are defined by others of those dialects."""

from __future__ import annotations

from typing import ClassVar

from ..composite import Composite
from ..fields import FLOATS, INTEGERS, Flags, Operand, Result, like
from ..floats import FLOAT_FORMATS
from ..types import FloatType, IntegerType, TensorType, Type, VectorType, element_of
from .arith.elementwise import booleans_like


def _with_element(type_: Type, element: Type) -> str:
    is_vector = isinstance(type_, VectorType)
    return str(VectorType(type_.shape, element, type_.scalable) if is_vector else element)


class Derived(Composite):
    """An op whose `steps` are its definition, once their blanks are filled.

    The blanks are the types of the first operand (T), the last one (S), the first result (R), as
    many booleans (B) and a wider number (W); the width (N); and the flags (F). The steps may use
    the constants `%zero`, `%one`, `%bits`, and `%least`, which is the least normal float.
    """

    is_pure = True
    steps: ClassVar[str]

    @property
    def is_modelled(self) -> bool:
        """False on tensors, and with an attribute that the steps do not pass on."""
        is_on_tensors = any(isinstance(value.type, TensorType) for value in self.operands)
        form = FLOAT_FORMATS.get(str(element_of(self.operands[0].type)))
        if "%least" in self.steps and not (form and form.exponent):
            return False
        return not is_on_tensors and self.attributes.keys() <= {"fastmath"}

    def defining_text(self) -> str:
        type_ = self.operands[0].type
        element = element_of(type_)
        bits = getattr(element, "inherent_bits", None) or 64
        if isinstance(element, FloatType):
            exponent_bits = FLOAT_FORMATS[element.name].exponent or 1
            numbers = {"zero": "0.0", "least": f"{2.0 ** (2 - 2 ** (exponent_bits - 1)):.17e}"}
        else:
            numbers = {"zero": "0", "one": "1"}
        wide = _with_element(
            type_, FloatType("f32") if "least" in numbers else IntegerType(2 * bits)
        )
        literal = "dense<{}>" if isinstance(type_, VectorType) else "{}"
        constants = [(name, text, type_) for name, text in numbers.items()] + [("bits", bits, wide)]
        lines = [
            f"%{name} = arith.constant {literal.format(text)} : {kind}"
            for name, text, kind in constants
            if f"%{name}" in self.steps
        ]
        flags = getattr(self, "fastmath", "")
        steps = self.steps.format(
            T=type_.canonical(),
            R=self.results[0].type.canonical(),
            S=self.operands[-1].type.canonical(),
            B=booleans_like(type_).canonical(),
            W=wide,
            N=bits,
            F=f"fastmath<{flags}>" if flags else "",
        )
        return "\n".join([*lines, steps])


class _Extended(Derived):
    syntax = " $lhs, $rhs$attrs : type($low)"
    lhs = Operand(like("low"))
    rhs = Operand(like("low"))
    low = Result(INTEGERS)


class _WithCarry(_Extended):
    syntax = " $lhs, $rhs$attrs : type($low), type($carry)"
    carry = Result(INTEGERS)


class AddUIExtended(_WithCarry):
    """The sum, and whether it overflowed as unsigned."""

    name = "arith.addui_extended"
    steps = """%r0 = arith.addi %0, %1 : {T}
        %r1 = arith.cmpi ult, %r0, %0 : {T}"""


class SubUIExtended(_WithCarry):
    """The difference, and whether it borrowed."""

    name = "arith.subui_extended"
    steps = """%r0 = arith.subi %0, %1 : {T}
        %r1 = arith.cmpi ult, %0, %1 : {T}"""


class MulSIExtended(_Extended):
    """The low and the high half of the signed product."""

    name = "arith.mulsi_extended"
    high = Result(like("low"))
    steps = """%a = arith.extsi %0 : {T} to {W}
        %b = arith.extsi %1 : {T} to {W}
        %product = arith.muli %a, %b : {W}
        %upper = arith.shrui %product, %bits : {W}
        %r0 = arith.trunci %product : {W} to {T}
        %r1 = arith.trunci %upper : {W} to {T}"""

    @property
    def is_modelled(self) -> bool:
        """False on `index`, which has no type of twice its width."""
        return super().is_modelled and isinstance(element_of(self.low.type), IntegerType)


class MulUIExtended(MulSIExtended):
    """The low and the high half of the unsigned product."""

    name = "arith.mului_extended"
    steps = MulSIExtended.steps.replace("extsi", "extui")


class IPowI(Derived):
    """A signed power. With a negative exponent it is 0, unless the base is 1 or -1."""

    name = "math.ipowi"
    syntax = " $lhs, $rhs$attrs : type($result)"
    lhs = Operand(like("result"))
    rhs = Operand(like("result"))
    result = Result(INTEGERS)
    steps = """%first = arith.constant 0 : index
        %step = arith.constant 1 : index
        %count = arith.constant {N} : index
        %power:3 = scf.for %bit = %first to %count step %step
            iter_args(%product = %one, %square = %0, %rest = %1) -> ({T}, {T}, {T}) {{
          %low = arith.andi %rest, %one : {T}
          %is_set = arith.cmpi ne, %low, %zero : {T}
          %factor = arith.select %is_set, %square, %one : {B}, {T}
          %next = arith.muli %product, %factor : {T}
          %squared = arith.muli %square, %square : {T}
          %higher = arith.shrui %rest, %one : {T}
          scf.yield %next, %squared, %higher : {T}, {T}, {T}
        }}
        %magnitude = math.absi %0 : {T}
        %is_unit = arith.cmpi eq, %magnitude, %one : {T}
        %is_natural = arith.cmpi sge, %1, %zero : {T}
        %is_whole = arith.ori %is_unit, %is_natural : {B}
        %r0 = arith.select %is_whole, %power#0, %zero : {B}, {T}"""


class _OnFloats(Derived):
    syntax = " $operand$fastmath$attrs : type($operand)"
    fastmath = Flags("fastmath")
    operand = Operand(FLOATS)


class MaximumNumF(_OnFloats):
    """The greater float, or the one that is no NaN. -0.0 is less than 0.0."""

    name = "arith.maximumnumf"
    syntax = " $operand, $other$fastmath$attrs : type($operand)"
    other = Operand(like("operand"))
    result = Result(like("operand"))
    steps = """%has_first = arith.cmpf ord, %0, %0 {F} : {T}
        %has_second = arith.cmpf ord, %1, %1 {F} : {T}
        %first = arith.select %has_first, %0, %1 : {B}, {T}
        %second = arith.select %has_second, %1, %0 : {B}, {T}
        %r0 = arith.maximumf %first, %second {F} : {T}"""


class MinimumNumF(MaximumNumF):
    """The lesser float, or the one that is no NaN. -0.0 is less than 0.0."""

    name = "arith.minimumnumf"
    steps = MaximumNumF.steps.replace("maximumf", "minimumf")


class ClampF(_OnFloats):
    """The nearest value in a range."""

    name = "math.clampf"
    syntax = " $operand to [$lowest, $highest]$fastmath$attrs : type($operand)"
    lowest = Operand(like("operand"))
    highest = Operand(like("operand"))
    result = Result(like("operand"))
    steps = """%below = arith.minimumf %0, %2 {F} : {T}
        %r0 = arith.maximumf %below, %1 {F} : {T}"""


class SinCos(_OnFloats):
    """The sine and the cosine."""

    name = "math.sincos"
    sine = Result(like("operand"))
    cosine = Result(like("operand"))
    steps = """%r0 = math.sin %0 {F} : {T}
        %r1 = math.cos %0 {F} : {T}"""


class FlushDenormals(_OnFloats):
    """A zero of the same sign in place of a denormal float."""

    name = "arith.flush_denormals"
    result = Result(like("operand"))
    steps = """%magnitude = math.absf %0 {F} : {T}
        %is_tiny = arith.cmpf olt, %magnitude, %least {F} : {T}
        %flushed = math.copysign %zero, %0 {F} : {T}
        %r0 = arith.select %is_tiny, %flushed, %0 : {B}, {T}"""


class ConvertF(_OnFloats):
    """Converts between two narrow float types of one width."""

    name = "arith.convertf"
    syntax = " $operand$fastmath$attrs : type($operand) to type($result)"
    result = Result(FLOATS)
    steps = """%wide = arith.extf %0 {F} : {T} to {W}
        %r0 = arith.truncf %wide {F} : {W} to {R}"""

    @property
    def is_modelled(self) -> bool:
        """False unless `f32` holds both types."""
        widths = (
            getattr(element_of(v.type), "inherent_bits", 0) for v in (self.operand, self.result)
        )
        return super().is_modelled and max(widths) < 32


class ScalingExtF(_OnFloats):
    """Widens a float, and multiplies it by a power of two."""

    name = "arith.scaling_extf"
    syntax = " $operand, $scale$fastmath$attrs : type($operand), type($scale) to type($result)"
    scale = Operand(FLOATS)
    result = Result(FLOATS)
    steps = """%wide = arith.extf %0 {F} : {T} to {R}
        %factor = arith.extf %1 {F} : {S} to {R}
        %r0 = arith.mulf %wide, %factor {F} : {R}"""

    @property
    def is_modelled(self) -> bool:
        """False unless the scale is a bare exponent, for each lane."""
        is_exponent = str(element_of(self.scale.type)) == "f8E8M0FNU"
        return (
            super().is_modelled
            and is_exponent
            and booleans_like(self.scale.type) == booleans_like(self.operand.type)
        )


class ScalingTruncF(ScalingExtF):
    """Divides a float by a power of two, and narrows it."""

    name = "arith.scaling_truncf"
    steps = """%factor = arith.extf %1 {F} : {S} to {T}
        %scaled = arith.divf %0, %factor {F} : {T}
        %r0 = arith.truncf %scaled {F} : {T} to {R}"""


class IsNaN(_OnFloats):
    """Whether a float is no number."""

    name = "math.isnan"
    result = Result(lambda type_of: booleans_like(type_of("operand")))
    steps = "%r0 = arith.cmpf uno, %0, %0 {F} : {T}"


class IsFinite(IsNaN):
    """Whether a float is neither infinite nor a NaN."""

    name = "math.isfinite"
    steps = """%gap = arith.subf %0, %0 : {T}
        %r0 = arith.cmpf ord, %gap, %gap : {T}"""


class IsInf(IsNaN):
    """Whether a float is infinite."""

    name = "math.isinf"
    steps = """%gap = arith.subf %0, %0 : {T}
        %is_special = arith.cmpf uno, %gap, %gap : {T}
        %is_number = arith.cmpf ord, %0, %0 {F} : {T}
        %r0 = arith.andi %is_special, %is_number : {B}"""


class IsNormal(IsNaN):
    """Whether a float is finite, and neither zero nor denormal."""

    name = "math.isnormal"
    steps = """%gap = arith.subf %0, %0 : {T}
        %magnitude = math.absf %0 {F} : {T}
        %finite = arith.addf %magnitude, %gap : {T}
        %r0 = arith.cmpf oge, %finite, %least : {T}"""
