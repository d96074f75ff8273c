"""Integer and float arithmetic. Integers are held signed, so a true `i1` is -1; a vector is a flat tuple."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from types import UnionType
from typing import Any, ClassVar

from ..attributes import IntegerAttr, LiteralAttr, OpaqueAttr
from ..core import Effect, Operation, Value
from ..fields import FLOATS, INTEGERS, Choice, Flags, Keyword, Operand, Property, Result, like
from ..floats import FLOAT_FORMATS, FloatFormat, has_free_bits
from ..semantics import POISON, Machine, Undefined, wrap
from ..text.parser import Parser, Pending, Unsupported
from ..text.printer import Printer
from ..types import (
    I1,
    I32,
    FloatType,
    IndexType,
    IntegerType,
    TensorType,
    Type,
    VectorType,
    agree,
    element_of,
)

_ROUNDING = "to_nearest_even downward upward toward_zero to_nearest_away"
# The ops on which each flag has the meaning that is given here.
_FLAG_OWNERS = {
    "isExact": ("arith.divsi", "arith.divui", "arith.shrsi", "arith.shrui"),
    "overflowFlags": ("arith.addi", "arith.subi", "arith.muli", "arith.shli", "arith.trunci"),
    "nonNeg": ("arith.extui", "arith.index_castui", "arith.uitofp"),
}


def _booleans(type_: Type) -> Type:
    return (
        replace(type_, element=I1, spelling="")
        if isinstance(type_, VectorType | TensorType)
        else I1
    )


def float_format(type_: Type) -> FloatFormat:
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

    def check_poison(self, *operands: Any) -> None:
        """Raises Undefined if these scalars, of which some are poison, give worse than poison."""

    def has_choice(self, *operands: Any) -> bool:
        """Whether `scalar` gives just one of several right results, other than of several NaNs."""
        return False

    def scalar(self, bits: int, *operands: Any) -> Any:
        """The exact result, which is then wrapped or rounded. `bits` is the width of the first operand."""
        raise NotImplementedError(f"{self.name} has no known meaning")

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        source, target = element_of(self.operands[0].type), element_of(self.results[0].type)
        bits, result_bits = (
            getattr(type_, "inherent_bits", None) or machine.data_layout.index_bits
            for type_ in (source, target)
        )
        if getattr(self, "rounding", None) not in (None, "to_nearest_even"):
            raise NotImplementedError(f"{self.name} has no known meaning under this rounding mode")

        def lane(*scalars: Any) -> Any:
            if any(scalar is POISON for scalar in scalars):
                self.check_poison(*scalars)
                return POISON
            if self.has_choice(*scalars):
                machine.note_choice()
            exact = self.scalar(bits, *scalars)
            if exact is POISON:
                return POISON
            if not isinstance(target, FloatType):
                return wrap(exact, result_bits)
            return exact if self.is_bitwise else float_format(target).round(exact)

        if isinstance(self.results[0].type, VectorType):
            return machine.compute(self, lambda *vectors: tuple(map(lane, *vectors)), operands)
        return machine.compute(self, lane, operands)


class Constant(Operation):
    name = "arith.constant"
    syntax = "$attrs $value"
    is_pure = True
    value = Property()
    result = Result()

    @classmethod
    def integer(cls, value: int, type_: Type) -> Constant:
        return cls.create(value=IntegerAttr(value, type_), result=type_)

    @property
    def result_hint(self) -> str:  # type: ignore[override]
        if not isinstance(self.value, int):
            return "cst"
        return (
            f"c{self.value}"
            if isinstance(self.result.type, IndexType)
            else f"c{self.value}_{self.result.type}"
        )

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        super().parse(parser, pending)
        literal = pending.attributes["value"]
        if isinstance(literal, OpaqueAttr):
            raise Unsupported
        if not isinstance(literal, IntegerAttr | LiteralAttr):
            parser.fail("expected a number or a dense literal", parser.end - 1)
        pending.types["result"] = [literal.type]

    @property
    def is_modelled(self) -> bool:
        """False for a value of another dialect."""
        return not isinstance(self.attributes["value"], OpaqueAttr)

    def verify(self) -> Iterator[str]:
        literal = self.attributes["value"]
        if not isinstance(literal, IntegerAttr | LiteralAttr):
            yield "its value must be a number or a dense literal"
        elif not agree(literal.type, self.result.type):
            yield f"its value is not of type {self.result.type}"

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        return [machine.constant(self.attributes["value"])]


def constant_of(value: int | Value) -> int | None:
    """The integer that a literal or an `arith.constant` stands for, as written."""
    if isinstance(value, int):
        return value
    return (
        value.op.value
        if isinstance(value.op, Constant) and isinstance(value.op.value, int)
        else None
    )


def _unsigned(value: int, bits: int) -> int:
    return value & (1 << bits) - 1


class IntegerBinary(Elementwise):
    syntax = " $lhs, $rhs$attrs : type($result)"
    lhs = Operand(like("result"))
    rhs = Operand(like("result"))
    result = Result(INTEGERS)
    function: ClassVar[Callable[..., Any]]
    is_unsigned: ClassVar[bool] = False

    def scalar(self, bits: int, *operands: Any) -> Any:
        return type(self).function(
            *(_unsigned(x, bits) if self.is_unsigned else x for x in operands)
        )


class Wrapping(IntegerBinary):
    """An op of the ring of integers: `function` also applies to polynomials."""

    syntax = " $lhs, $rhs$overflow$attrs : type($result)"
    overflow = Flags("overflow", "overflowFlags")

    def scalar(self, bits: int, *operands: Any) -> Any:
        exact = super().scalar(bits, *operands)
        if flags := self.overflow:
            unsigned = super().scalar(bits, *(_unsigned(x, bits) for x in operands))
            if ("nsw" in flags and wrap(exact, bits) != exact) or (
                "nuw" in flags and unsigned >> bits
            ):
                return POISON
        return exact


class AddI(Wrapping):
    """Adds integers."""

    name = "arith.addi"
    function = operator.add
    result_hint = "sum"


class SubI(Wrapping):
    """Subtracts integers."""

    name = "arith.subi"
    function = operator.sub
    result_hint = "difference"


class MulI(Wrapping):
    """Multiplies integers."""

    name = "arith.muli"
    function = operator.mul
    result_hint = "product"


class Shift(IntegerBinary):
    syntax = " $lhs, $rhs$exact$overflow$attrs : type($result)"
    exact = Keyword("exact", "isExact")
    overflow = Flags("overflow", "overflowFlags")

    def scalar(self, bits: int, *operands: Any) -> Any:
        value, amount = operands
        if not 0 <= amount < bits or (self.exact and value % (1 << amount)):
            return POISON
        shifted = super().scalar(bits, value, amount)
        lost = {
            "nsw": wrap(shifted, bits) != shifted,
            "nuw": _unsigned(value, bits) << amount >> bits,
        }
        return POISON if any(lost[flag] for flag in lost if flag in self.overflow) else shifted


def _truncated(dividend: int, divisor: int) -> int:
    return abs(dividend) // abs(divisor) * (-1 if (dividend < 0) != (divisor < 0) else 1)


def _truncated_remainder(dividend: int, divisor: int) -> int:
    return dividend - _truncated(dividend, divisor) * divisor


def _rounded_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


class Division(IntegerBinary):
    syntax = " $lhs, $rhs$exact$attrs : type($result)"
    exact = Keyword("exact", "isExact")

    @property
    def can_fail(self) -> bool:
        return (
            not 0
            < (constant_of(self.rhs) or 0)
            < 1 << min(getattr(self.rhs.type, "width", 32), 32) - 1
        )

    def check_poison(self, *operands: Any) -> None:
        """A poison dividend may be any number, so also the one that overflows."""
        divisor = operands[1]
        if divisor is POISON:
            raise Undefined("the divisor is poison")
        if divisor == 0 or (divisor == -1 and not self.is_unsigned):
            raise Undefined(f"poison is divided by {divisor}")

    def scalar(self, bits: int, *operands: Any) -> Any:
        dividend, divisor = (_unsigned(x, bits) if self.is_unsigned else x for x in operands)
        if divisor == 0 or (divisor == -1 and dividend == -(1 << bits - 1)):
            raise Undefined(f"{dividend} is divided by {divisor}")
        return POISON if self.exact and dividend % divisor else super().scalar(bits, *operands)


class DivSI(Division):
    """Signed division that rounds towards zero."""

    name = "arith.divsi"
    function = _truncated
    result_hint = "quotient"


class RemSI(Division):
    """The signed remainder, which has the sign of the dividend."""

    name = "arith.remsi"
    function = _truncated_remainder
    result_hint = "remainder"


class FloorDivSI(Division):
    """Signed division that rounds down."""

    name = "arith.floordivsi"
    function = operator.floordiv


class CeilDivSI(Division):
    """Signed division that rounds up."""

    name = "arith.ceildivsi"
    function = _rounded_up


class DivUI(Division):
    """Unsigned division that rounds down."""

    name = "arith.divui"
    function = operator.floordiv
    is_unsigned = True


class RemUI(Division):
    """The unsigned remainder."""

    name = "arith.remui"
    function = operator.mod
    is_unsigned = True


class CeilDivUI(Division):
    """Unsigned division that rounds up."""

    name = "arith.ceildivui"
    function = _rounded_up
    is_unsigned = True


class AndI(IntegerBinary):
    """Bitwise and."""

    name = "arith.andi"
    function = operator.and_


class OrI(IntegerBinary):
    """Bitwise or."""

    name = "arith.ori"
    function = operator.or_


class XOrI(IntegerBinary):
    """Bitwise exclusive or."""

    name = "arith.xori"
    function = operator.xor


class MinSI(IntegerBinary):
    """The smaller of two signed integers."""

    name = "arith.minsi"
    function = min


class MaxSI(IntegerBinary):
    """The larger of two signed integers."""

    name = "arith.maxsi"
    function = max


class MinUI(IntegerBinary):
    """The smaller of two unsigned integers."""

    name = "arith.minui"
    function = min
    is_unsigned = True


class MaxUI(IntegerBinary):
    """The larger of two unsigned integers."""

    name = "arith.maxui"
    function = max
    is_unsigned = True


class ShLI(Shift):
    """Shifts left."""

    name = "arith.shli"
    function = operator.lshift


class ShRSI(Shift):
    """Shifts right, and fills with the sign bit."""

    name = "arith.shrsi"
    function = operator.rshift


class ShRUI(Shift):
    """Shifts right, and fills with zeros."""

    name = "arith.shrui"
    function = operator.rshift
    is_unsigned = True


class FloatOp(Elementwise):
    rounding = Choice("roundingmode", _ROUNDING, I32, optional=True)
    fastmath = Flags("fastmath")
    result = Result(FLOATS)
    function: ClassVar[Callable[..., Any] | None]

    def scalar(self, bits: int, *operands: Any) -> Any:
        if not (function := type(self).function):
            return super().scalar(bits)
        try:
            return function(*operands)
        except ValueError:
            return math.nan


class FloatUnary(FloatOp):
    syntax = " $operand$fastmath$attrs : type($result)"
    operand = Operand(like("result"))


class FloatBinary(FloatOp):
    syntax = " $lhs, $rhs$rounding$fastmath$attrs : type($result)"
    lhs = Operand(like("result"))
    rhs = Operand(like("result"))


def float_divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _extreme(pick: Callable[..., float], spreads_nan: bool) -> Callable[[float, float], float]:
    def extreme(a: float, b: float) -> float:
        if math.isnan(a) or math.isnan(b):
            return math.nan if spreads_nan else b if math.isnan(a) else a
        return pick(a, b, key=lambda x: (x, math.copysign(1, x)))

    return extreme


class NegF(FloatUnary):
    """Flips the sign bit."""

    name = "arith.negf"
    is_bitwise = True

    def scalar(self, bits: int, *operands: Any) -> Any:
        return float_format(self.result.type).negated(operands[0])


class NumberExtreme(FloatBinary):
    """A maximum or a minimum that ignores a NaN, and may give either of two zeros."""

    def has_choice(self, *operands: Any) -> bool:
        a, b = operands
        return a == b == 0 and math.copysign(1, a) != math.copysign(1, b)


class MaxNumF(NumberExtreme):
    """The larger float. A NaN is ignored."""

    name = "arith.maxnumf"
    function = _extreme(max, spreads_nan=False)


class MinNumF(NumberExtreme):
    """The smaller float. A NaN is ignored."""

    name = "arith.minnumf"
    function = _extreme(min, spreads_nan=False)


class AddF(FloatBinary):
    """Adds floats."""

    name = "arith.addf"
    function = operator.add


class SubF(FloatBinary):
    """Subtracts floats."""

    name = "arith.subf"
    function = operator.sub


class MulF(FloatBinary):
    """Multiplies floats."""

    name = "arith.mulf"
    function = operator.mul


class DivF(FloatBinary):
    """Divides floats."""

    name = "arith.divf"
    function = float_divide


class RemF(FloatBinary):
    """The remainder of floats, which has the sign of the dividend."""

    name = "arith.remf"
    function = math.fmod


class MaximumF(FloatBinary):
    """The larger float, or NaN if either is NaN."""

    name = "arith.maximumf"
    function = _extreme(max, spreads_nan=True)


class MinimumF(FloatBinary):
    """The smaller float, or NaN if either is NaN."""

    name = "arith.minimumf"
    function = _extreme(min, spreads_nan=True)


_RELATIONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


class CmpI(Elementwise):
    name = "arith.cmpi"
    syntax = "$predicate, $lhs, $rhs$attrs : type($lhs)"
    predicate = Choice("predicate", "eq ne slt sle sgt sge ult ule ugt uge")
    lhs = Operand(INTEGERS)
    rhs = Operand(like("lhs"))
    result = Result(lambda type_of: _booleans(type_of("lhs")))

    def scalar(self, bits: int, *operands: Any) -> Any:
        word = self.predicate
        return _RELATIONS[word[-2:]](
            *(_unsigned(x, bits) if word[0] == "u" else x for x in operands)
        )


class CmpF(Elementwise):
    name = "arith.cmpf"
    syntax = "$predicate, $lhs, $rhs$fastmath$attrs : type($lhs)"
    predicate = Choice(
        "predicate", "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
    )
    fastmath = Flags("fastmath")
    lhs = Operand(FLOATS)
    rhs = Operand(like("lhs"))
    result = Result(lambda type_of: _booleans(type_of("lhs")))

    def scalar(self, bits: int, *operands: Any) -> Any:
        word = self.predicate
        if any(map(math.isnan, operands)):
            return word[0] in "ut"
        return (
            _RELATIONS[word[1:]](*operands) if word[1:] in _RELATIONS else word in ("ord", "true")
        )


class Select(Operation):
    name = "arith.select"
    syntax = " $condition, $if_true, $if_false$attrs : type($result)"
    is_pure = True
    condition = Operand(INTEGERS)
    if_true = Operand(like("result"), Effect.NONE)
    if_false = Operand(like("result"), Effect.NONE)
    result = Result()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        super().parse(parser, pending)
        pending.types["condition"] = [I1]
        if parser.accept(","):
            pending.types |= {"condition": pending.types["result"], "result": [parser.type()]}

    def print(self, printer: Printer) -> str:
        shown = [self.result] if self.condition.type == I1 else [self.condition, self.result]
        return f" {printer.values(self.operands)}{printer.remaining(self)} : {printer.types(shown)}"

    def verify(self) -> Iterator[str]:
        if self.condition.type not in (I1, _booleans(self.result.type)):
            yield f"the condition must be i1, or one i1 for each lane, not {self.condition.type}"

    def flows(self) -> Iterator[tuple[Value, Value]]:
        return iter([(self.if_true, self.result), (self.if_false, self.result)])

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        def pick(condition: Any, if_true: Any, if_false: Any) -> Any:
            return POISON if condition is POISON else if_true if condition else if_false

        if isinstance(operands[0], int):  # the other operand may be poison
            return [pick(*operands)]
        return machine.compute(self, lambda *vectors: tuple(map(pick, *vectors)), operands)


def _holds_numbers(type_: Type) -> bool:
    element = type_.element if isinstance(type_, VectorType | TensorType) else type_
    return isinstance(element, IntegerType | IndexType | FloatType)


def _lanes(type_: Type) -> object:
    """What a conversion keeps. The sizes of a tensor may be known on one side only."""
    return TensorType if isinstance(type_, TensorType) else _booleans(type_)


class Conversion(Elementwise):
    syntax = (
        " $source$rounding$non_negative$exact$overflow$fastmath$attrs"
        " : type($source) to type($result)"
    )
    rounding = Choice("roundingmode", _ROUNDING, I32, optional=True)
    non_negative = Keyword("nneg", "nonNeg")
    exact = Keyword("exact", "isExact")
    overflow = Flags("overflow", "overflowFlags")
    fastmath = Flags("fastmath")
    source = Operand()
    result = Result()
    is_unsigned: ClassVar[bool] = False
    # Whether it converts between these element types.
    function: ClassVar[Callable[[Type, Type], bool]]

    @property
    def is_modelled(self) -> bool:
        """False unless both sides are numbers: a cast of a memref is a view of unknown kind."""
        return (
            super().is_modelled
            and _holds_numbers(self.source.type)
            and _holds_numbers(self.result.type)
        )

    def verify(self) -> Iterator[str]:
        source, result = self.source.type, self.result.type
        converts = getattr(type(self), "function", None)
        if _lanes(source) != _lanes(result) or (
            converts and not converts(element_of(source), element_of(result))
        ):
            yield f"cannot convert {source} to {result}"

    def scalar(self, bits: int, *operands: Any) -> Any:
        (value,), target = operands, element_of(self.result.type)
        if isinstance(value, int):
            width = getattr(target, "width", bits)
            lost = {"nsw": wrap(value, width) != value, "nuw": _unsigned(value, bits) >> width}
            if (self.non_negative and value < 0) or any(
                lost[flag] for flag in lost if flag in self.overflow
            ):
                return POISON
            value = _unsigned(value, bits) if self.is_unsigned else value
        if isinstance(target, FloatType):
            return value
        if isinstance(value, int) or not isinstance(target, IntegerType):
            return value
        lowest = 0 if self.is_unsigned else -(1 << target.width - 1)
        return (
            int(value)
            if math.isfinite(value) and 0 <= int(value) - lowest < 1 << target.width
            else POISON
        )


def _between(
    source_kind: type | UnionType,
    target_kind: type | UnionType,
    widths: Callable[[int, int], bool] | None = None,
) -> Callable[[Type, Type], bool]:
    def converts(source: Type, target: Type) -> bool:
        if not (isinstance(source, source_kind) and isinstance(target, target_kind)):
            return False
        return not widths or widths(
            *(getattr(each, "inherent_bits", 0) for each in (source, target))
        )

    return converts


def _with_index(source: Type, target: Type) -> bool:
    return {type(source), type(target)} == {IntegerType, IndexType}


class IndexCast(Conversion):
    """Converts to or from `index`, and extends with the sign bit."""

    name = "arith.index_cast"
    function = _with_index


class ExtSI(Conversion):
    """Widens an integer with its sign bit."""

    name = "arith.extsi"
    function = _between(IntegerType, IntegerType, operator.lt)


class TruncI(Conversion):
    """Keeps the low bits of an integer."""

    name = "arith.trunci"
    function = _between(IntegerType, IntegerType, operator.gt)


class SIToFP(Conversion):
    """Converts a signed integer to a float."""

    name = "arith.sitofp"
    function = _between(IntegerType, FloatType)


class FPToSI(Conversion):
    """Converts a float to a signed integer, rounding towards zero."""

    name = "arith.fptosi"
    function = _between(FloatType, IntegerType)


class ExtF(Conversion):
    """Widens a float."""

    name = "arith.extf"
    function = _between(FloatType, FloatType, operator.lt)


class TruncF(Conversion):
    """Rounds a float to a narrower format."""

    name = "arith.truncf"
    function = _between(FloatType, FloatType, operator.gt)


class IndexCastUI(Conversion):
    """Converts to or from `index`, and extends with zeros."""

    name = "arith.index_castui"
    function = _with_index
    is_unsigned = True


class ExtUI(Conversion):
    """Widens an integer with zeros."""

    name = "arith.extui"
    function = _between(IntegerType, IntegerType, operator.lt)
    is_unsigned = True


class UIToFP(Conversion):
    """Converts an unsigned integer to a float."""

    name = "arith.uitofp"
    function = _between(IntegerType, FloatType)
    is_unsigned = True


class FPToUI(Conversion):
    """Converts a float to an unsigned integer, rounding towards zero."""

    name = "arith.fptoui"
    function = _between(FloatType, IntegerType)
    is_unsigned = True


class Bitcast(Conversion):
    """Reads the same bits as another type."""

    name = "arith.bitcast"
    function = _between(IntegerType | FloatType, IntegerType | FloatType, operator.eq)
    is_bitwise = True

    def has_choice(self, *operands: Any) -> bool:
        return has_free_bits(operands[0])

    def scalar(self, bits: int, *operands: Any) -> Any:
        (value,) = operands
        pattern = (
            float_format(self.source.type).encode(value)
            if isinstance(value, float)
            else _unsigned(value, bits)
        )
        is_float = isinstance(element_of(self.result.type), FloatType)
        return float_format(self.result.type).decode(pattern) if is_float else pattern
