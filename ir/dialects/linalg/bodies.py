"""Builds the bodies that the custom forms of linalg ops leave out, op for op as MLIR does."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ...attributes import Attributes, LiteralAttr
from ...core import Block, Operation, Region, UnknownOp, Value
from ...literals import elements_in
from ...source import Source
from ...text.parser import Unsupported
from ...types import I1, INDEX, ComplexType, FloatType, IntegerType, Type
from ...verifier import has_all_parts
from .structured import Yield, scalar_type

_DEEPEST_BODY = 6  # in ops, from an argument to the result
# For each function of two scalars: the op on floats, on integers, on booleans, on complex numbers.
BINARY = {
    "add": ("arith.addf", "arith.addi", "arith.ori", "complex.add"),
    "sub": ("arith.subf", "arith.subi", None, "complex.sub"),
    "mul": ("arith.mulf", "arith.muli", "arith.andi", "complex.mul"),
    "div": ("arith.divf", "arith.divsi", None, "complex.div"),
    "div_unsigned": (None, "arith.divui", None, None),
    "max_signed": ("arith.maximumf", "arith.maxsi", "arith.maxsi", None),
    "min_signed": ("arith.minimumf", "arith.minsi", "arith.minsi", None),
    "max_unsigned": (None, "arith.maxui", None, None),
    "min_unsigned": (None, "arith.minui", None, None),
    "powf": ("math.powf", None, None, None),
}
# The functions of one float that are one op.
UNARY = {"abs": "math.absf", "negf": "arith.negf"} | {
    name: f"math.{name}"
    for name in ("exp", "log", "ceil", "floor", "round", "sqrt", "rsqrt", "tanh", "erf")
}


def _is_signless(type_: Type) -> bool:
    return isinstance(type_, IntegerType) and type_ == IntegerType(type_.width)


def _width(type_: Type) -> int:
    return getattr(type_, "inherent_bits", None) or 0


def _is_whole(op: Operation) -> bool:
    return has_all_parts(op) and op.is_modelled


class Body:
    """A body in the making. Its methods raise Unsupported for types that they have no op for."""

    def __init__(self, origin: tuple[Source, int] | None, operand_types: Sequence[Type]) -> None:
        self.block = Block(map(scalar_type, operand_types))
        self.arguments = self.block.arguments
        self.origin = origin

    def _insert(self, op: Operation) -> Operation:
        op.origin = self.origin
        self.block.insert(op)
        return op

    def add(
        self,
        name: str,
        operands: Sequence[Value],
        result: Type,
        attributes: Attributes | None = None,
    ) -> Value:
        """Adds the op of this name, and returns its one result."""
        cls = Operation.registry.get(name, UnknownOp)
        op = cls(operands, [result], attributes, segments=[1 for _ in cls.operand_fields])
        if cls is UnknownOp:
            op.name = name
        elif not (cls.is_pure and op.segments == tuple(1 for _ in operands) and _is_whole(op)):
            raise Unsupported
        return self._insert(op).results[0]

    def cast(self, value: Value, target: Type, is_unsigned: bool = False) -> Value:
        """The number as another type."""
        source, sign = value.type, "ui" if is_unsigned else "si"
        if source == target:
            return value
        growth = _width(target) - _width(source)
        if _is_signless(source) and _is_signless(target):
            name = f"ext{sign}" if growth > 0 else "trunci"
        elif isinstance(source, FloatType) and isinstance(target, FloatType) and growth:
            name = "extf" if growth > 0 else "truncf"
        elif isinstance(source, FloatType) and _is_signless(target):
            name = f"fpto{sign}"
        elif _is_signless(source) and isinstance(target, FloatType):
            name = f"{sign}tofp"
        elif source == INDEX and _is_signless(target):
            name = "index_cast"
        else:
            raise Unsupported
        return self.add(f"arith.{name}", [value], target)

    def apply(self, function: str, *operands: Value) -> Value:
        """The result of one of linalg's scalar functions, such as `add` or `exp`."""
        type_ = operands[-1].type
        if function == "select" and len(operands) == 3:
            return self.add("arith.select", operands, type_)
        if function in BINARY and len(operands) == 2 and operands[0].type == type_:
            return self.add(_binary_op(function, type_), operands, type_)
        if len(operands) != 1 or not isinstance(type_, FloatType):
            raise Unsupported
        if function == "square":
            return self.apply("mul", *operands, *operands)
        if function == "reciprocal":
            one = self.add(
                "arith.constant", [], type_, {"value": LiteralAttr("1.000000e+00", type_)}
            )
            return self.apply("div", one, *operands)
        if function not in UNARY:
            raise Unsupported
        return self.add(UNARY[function], operands, type_)

    def yielding(self, value: Value) -> Region:
        """The finished region, which yields `value`."""
        self._insert(Yield.create(values=[value]))
        return Region([self.block])


def computes(block: Block, wanted: Value) -> bool:
    """Whether a block does nothing but yield what `wanted` is in a block of its own."""
    *ops, end = block
    used: set[Operation] = set()

    def tree(value: Value, depth: int) -> Hashable:
        if not (op := value.op) or not depth:
            return value.index if not op and value.block in (block, wanted.block) else object()
        used.add(op)
        attributes = frozenset((k, elements_in(v) or v) for k, v in op.attributes.items())
        return op.name, value.type, attributes, tuple(tree(v, depth - 1) for v in op.operands)

    is_alike = [tree(each, _DEEPEST_BODY) for each in end.operands] == [tree(wanted, _DEEPEST_BODY)]
    return is_alike and all(op.is_pure or op in used for op in ops)


def _binary_op(function: str, type_: Type) -> str:
    on_floats, on_integers, on_booleans, on_complex = BINARY[function]
    name = None
    if isinstance(type_, FloatType):
        name = on_floats
    elif isinstance(type_, ComplexType):
        name = on_complex
    elif _is_signless(type_):
        name = on_booleans if type_ == I1 else on_integers
    if not name:
        raise Unsupported
    return name
