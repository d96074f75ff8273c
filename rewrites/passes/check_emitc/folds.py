"""Predicts which values MLIR's `--canonicalize` replaces by a constant or by another value."""

from __future__ import annotations

from collections.abc import Sequence

from ....ir import INDEX, FloatType, IntegerType, MemRefType, Operation, Type, Value
from ....ir.dialects import arith, math, memref, vector, views
from ....ir.dialects.builtin import UnrealizedConversionCast
from ....ir.semantics import Undefined, wrap

# The right operand with which an op gives its left one, and the one with which it gives a constant.
_NEUTRAL: dict[type[Operation], int] = {
    **dict.fromkeys((arith.AddI, arith.SubI, arith.OrI, arith.XOrI), 0),
    **dict.fromkeys((arith.ShLI, arith.ShRSI, arith.ShRUI), 0),
    **dict.fromkeys((arith.MulI, arith.DivSI, arith.DivUI), 1),
    **dict.fromkeys((arith.FloorDivSI, arith.CeilDivSI, arith.CeilDivUI), 1),
    arith.AndI: -1,
}
_ABSORBING: dict[type[Operation], tuple[int, int]] = {
    arith.MulI: (0, 0),
    arith.AndI: (0, 0),
    arith.OrI: (-1, -1),
    arith.RemSI: (1, 0),
    arith.RemUI: (1, 0),
}
_COMMUTATIVE = (arith.AddI, arith.MulI, arith.AndI, arith.OrI, arith.XOrI)


def _bits(type_: Type) -> int:
    return type_.width if isinstance(type_, IntegerType) else 64


def _is_scalar(type_: Type) -> bool:
    return type_ == INDEX or isinstance(type_, IntegerType | FloatType)


class Folds:
    """What is known of the values of the ops that `fold` has seen."""

    def __init__(self) -> None:
        self._same: dict[Value, Value] = {}
        self._constants: dict[Value, int | None] = {}  # None for one that is not an integer

    def resolve(self, value: Value) -> Value:
        """The value that takes the place of `value`."""
        return self._same.get(value, value)

    def buffer(self, value: Value) -> Value:
        """As `resolve`, for an operand of an op that looks through a `memref.cast`."""
        value = self.resolve(value)
        while isinstance(value.op, views.Cast) and isinstance(value.op.source.type, MemRefType):
            value = self.resolve(value.op.source)
        return value

    def integer(self, value: int | Value) -> int | None:
        """The constant integer that `value` becomes, if it does."""
        return value if isinstance(value, int) else self._constants.get(self.resolve(value))

    def is_folded(self, value: Value) -> bool:
        """Whether a constant takes the place of the op that computes `value`."""
        return value in self._constants and not isinstance(value.op, arith.Constant)

    def trips(self, lower: int | Value, upper: int | Value, step: int | Value) -> int | None:
        """How often a loop runs, if its bounds tell."""
        if isinstance(lower, Value) and lower is upper:
            return 0
        start, end, stride = map(self.integer, (lower, upper, step))
        if start is None or end is None:
            return None
        if end <= start:
            return 0
        return -((start - end) // stride) if stride and stride > 0 else None

    def merge(self, value: Value, choices: Sequence[Value]) -> None:
        """Notes that `value` is one of the choices, which matters if they are all the same."""
        first, *others = map(self.resolve, choices)
        if first is not value and all(other is first for other in others):
            self._same[value] = first

    def fold(self, op: Operation) -> None:
        """Notes what becomes of the result of an op without regions."""
        if not op.results:
            return
        result, found = op.results[0], self._simplified(op)
        if isinstance(found, Value):
            self.merge(result, [found])
        elif found is not None:
            self._constants[result] = wrap(found, _bits(result.type))
        elif self._is_constant(op):
            self._fold_constant(op)

    def _is_constant(self, op: Operation) -> bool:
        if not isinstance(op, arith.Constant | arith.Elementwise) or isinstance(op, math.FPowI):
            return False
        has_constants = all(self.resolve(value) in self._constants for value in op.operands)
        return has_constants and _is_scalar(op.results[0].type)

    def _fold_constant(self, op: Operation) -> None:
        result, integers = op.results[0], list(map(self.integer, op.operands))
        value = arith.constant_of(result)
        is_on_integers = None not in integers and not isinstance(result.type, FloatType)
        if is_on_integers and isinstance(op, arith.Elementwise):
            try:
                value = op.scalar(_bits(op.operands[0].type), *integers)
            except Undefined:
                return
            if not isinstance(value, int):
                return  # it is poison
        is_integer = value is not None and not isinstance(result.type, FloatType)
        self._constants[result] = wrap(value or 0, _bits(result.type)) if is_integer else None

    def _simplified(self, op: Operation) -> Value | int | None:
        """The operand or the integer that an op gives, whatever its other operands are."""
        if isinstance(op, arith.IntegerBinary):
            return self._simplified_binary(op) if _is_scalar(op.results[0].type) else None
        if isinstance(op, arith.Select):
            truth = self.integer(op.condition)
            if truth is not None or self.resolve(op.if_true) is self.resolve(op.if_false):
                return op.if_true if truth else op.if_false
        elif isinstance(op, views.Cast | arith.Bitcast | UnrealizedConversionCast):
            if len(op.operands) == len(op.results) == 1:
                source = self.buffer(op.operands[0])
                return source if source.type == op.results[0].type else None
        elif isinstance(op, memref.Rank) and isinstance(op.source.type, MemRefType):
            return op.source.type.rank
        elif isinstance(op, memref.Dim):
            return self._size(self.buffer(op.source), self.integer(op.dimension))
        elif isinstance(op, vector.Extract):
            maker = self.resolve(op.vector).op
            if isinstance(maker, vector.Broadcast) and maker.operands[0].type == op.result.type:
                return maker.operands[0]
            return op.inserted_value
        return None

    def _size(self, buffer: Value, position: int | None) -> Value | int | None:
        type_ = buffer.type
        if not isinstance(type_, MemRefType) or position is None or not 0 <= position < type_.rank:
            return None
        if isinstance(buffer.op, memref.Allocation):
            return buffer.op.shape[position]
        size = type_.shape[position]
        return size if isinstance(size, int) else None

    def _simplified_binary(self, op: arith.IntegerBinary) -> Value | int | None:
        lhs, rhs = map(self.resolve, op.operands)
        if isinstance(op, _COMMUTATIVE) and self.integer(rhs) is None:
            lhs, rhs = rhs, lhs
        if lhs is rhs and isinstance(op, arith.AndI | arith.SubI | arith.XOrI):
            return lhs if isinstance(op, arith.AndI) else 0
        right, bits = self.integer(rhs), _bits(lhs.type)
        if type(op) in _NEUTRAL and right == wrap(_NEUTRAL[type(op)], bits):
            return lhs
        if type(op) in _ABSORBING and right == wrap(_ABSORBING[type(op)][0], bits):
            return _ABSORBING[type(op)][1]
        return None
