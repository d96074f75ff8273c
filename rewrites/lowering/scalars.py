"""Writes arith and math ops in the forms that stock EmitC converts exactly.

Narrow types are widened first: C would promote them, and so turn a wrap into an overflow.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan

from ...ir import FloatType, IntegerType, Type
from ...ir.dialects import arith, math
from ...ir.floats import FLOAT_FORMATS
from ...ir.literals import elements_in
from .c_helpers import bitcast_name
from .c_types import BOOL, DOUBLE, FLOAT, Types, integer
from .code import Code, CValue, names_of

BF16 = FloatType("bf16")
_F32 = FloatType("f32")
_STOCK_FLOAT_OPS = (arith.AddF, arith.SubF, arith.DivF, arith.NegF)
_UNSIGNED_OPS = (arith.DivUI, arith.RemUI, arith.CeilDivUI, arith.MinUI, arith.MaxUI, arith.ShRUI)
# Any other float op has the name of its function in libm.
_FUNCTIONS = {
    "arith.mulf": "unview_multiply",
    "arith.remf": "fmod",
    "arith.maximumf": "unview_maximum",
    "arith.minimumf": "unview_minimum",
    "arith.maxnumf": "unview_maxnum",
    "arith.minnumf": "unview_minnum",
    "math.absf": "fabs",
    "math.fpowi": "unview_powi",
    "math.powf": "pow",
    "math.roundeven": "nearbyint",
    "math.rsqrt": "sqrt",
}


class Scalars:
    """Writes scalar ops into one function."""

    def __init__(self, code: Code, types: Types) -> None:
        self.code = code
        self.types = types

    def constant(self, op: arith.Constant) -> CValue:
        """A number, with its exact bits."""
        type_ = op.result.type
        if not isinstance(type_, FloatType):
            return self.code.integer(op.attributes["value"].value, self.types.scalar(type_))
        elements = elements_in(op.attributes["value"])
        assert elements
        return self.from_bits(int.from_bytes(elements.data, "little"), type_)

    def from_bits(self, pattern: int, type_: Type) -> CValue:
        """The scalar that has these bits."""
        bits, target = self.types.bits(type_), self.types.scalar(type_)
        if isinstance(type_, FloatType) and type_ != BF16:
            value = FLOAT_FORMATS[type_.name].decode(pattern)
            if not isnan(value):
                return self.code.pure(f"arith.constant 0x{pattern:X} : {target.mlir}", target)
        return self._bitcast(self.code.integer(pattern, integer(bits)), type_)

    def compute(self, op: arith.Elementwise, operands: Sequence[CValue]) -> CValue:
        """The result of the op."""
        source, result = op.operands[0].type, op.results[0].type
        if isinstance(op, arith.Bitcast):
            bits = self._bitcast(operands[0], IntegerType(self.types.bits(source)))
            return self._bitcast(bits, result)
        if isinstance(op, arith.Conversion):
            return self.convert(operands[0], source, result, op.is_unsigned)
        if isinstance(source, FloatType):
            wide = source if self.types.bits(source) >= 32 else _F32
        else:
            wide = IntegerType(max(self.types.bits(source), 32))
        is_unsigned = isinstance(op, _UNSIGNED_OPS)
        widened = []
        for term, value in zip(operands, op.operands):
            target = wide if value.type == source else IntegerType(64)  # the exponent of fpowi
            widened.append(self.convert(term, value.type, target, is_unsigned))
        if isinstance(op, arith.CmpI | arith.CmpF):
            text = f"{op.name} {op.predicate}, {names_of(widened)} : {wide}"
            return self.code.pure(text, BOOL)
        if isinstance(source, FloatType):
            return self.convert(self._of_floats(op, widened), wide, result)
        return self.convert(self._of_integers(op, widened), wide, result)

    def stock(self, name: str, *operands: CValue) -> CValue:
        """An op of the arith dialect whose result has the type of its operands."""
        type_ = operands[0].type
        return self.code.pure(f"{name} {names_of(operands)} : {type_.mlir}", type_)

    def _of_floats(self, op: arith.Elementwise, operands: Sequence[CValue]) -> CValue:
        if isinstance(op, _STOCK_FLOAT_OPS):
            return self.stock(op.name, *operands)
        type_ = operands[0].type
        function = _FUNCTIONS.get(op.name, op.name.removeprefix("math."))
        result = self.code.apply(function + ("" if type_ == DOUBLE else "f"), operands, type_)
        if isinstance(op, math.Rsqrt):
            one = self.code.pure(f"arith.constant 1.0 : {type_.mlir}", type_)
            return self.stock("arith.divf", one, result)
        return result

    def _of_integers(self, op: arith.Elementwise, operands: Sequence[CValue]) -> CValue:
        first = operands[0]
        if isinstance(op, math.AbsI):
            negated = self.stock("arith.subi", self.code.integer(0, first.type), first)
            return self.stock("arith.maxsi", first, negated)
        if isinstance(op, math.IntegerUnary):
            function = op.name.replace("math.", "unview_")
            return self.code.apply(function, [first, self.types.bits(op.operand.type)], first.type)
        return self.stock(op.name, *operands)

    def convert(
        self, term: CValue, source: Type, target: Type, is_unsigned: bool = False
    ) -> CValue:
        """The same number in another type. `is_unsigned` is how the integer side is read."""
        code, wanted = self.code, self.types.scalar(target)
        if source == target:
            return term
        if source == BF16:
            return self.convert(
                code.apply("unview_widen_bf16", [term], FLOAT), _F32, target, is_unsigned
            )
        if target == BF16:
            single = self.convert(term, source, _F32, is_unsigned)
            return code.apply("unview_round_bf16", [single], wanted)
        if isinstance(source, FloatType) and not isinstance(target, FloatType):
            term = self._within_range(term, self.types.bits(target), is_unsigned)
        if wanted == BOOL:
            whole = code.cast(term, integer(32))
            return code.pure(f"arith.trunci {whole} : i32 to i1", BOOL)
        if term.type == BOOL and not is_unsigned:
            term = code.choose(term, code.integer(-1, integer(32)), code.integer(0, integer(32)))
        elif is_unsigned:
            side = target if isinstance(source, FloatType) else source
            term = code.cast(term, integer(self.types.bits(side), is_unsigned=True))
        return code.cast(term, wanted)

    def _within_range(self, term: CValue, bits: int, is_unsigned: bool) -> CValue:
        """The float, or any other one if an integer of this width cannot hold it."""
        type_ = DOUBLE if term.type == DOUBLE else FLOAT
        ends = (0, 1 << bits) if is_unsigned else (-(1 << bits - 1), 1 << bits - 1)
        limits = [self.code.literal(f"{end}.0", type_) for end in ends]
        helper = "unview_within" if type_ == DOUBLE else "unview_withinf"
        return self.code.apply(helper, [self.code.cast(term, type_), *limits], type_)

    def _bitcast(self, term: CValue, target: Type) -> CValue:
        """From a float to an integer, or the reverse."""
        wanted = self.types.scalar(target)
        if any(type_.mlir.startswith("f") for type_ in (term.type, wanted)):
            return self.code.apply(bitcast_name(term.type, wanted), [term], wanted)
        return self.code.cast(term, wanted)
