"""Comparisons, and the choice between two values."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence

from ...affine import Number
from ...core import Effect, Operation, Value
from ...fields import FLOATS, INTEGERS, Choice, Flags, Operand, Result, like
from ...semantics import POISON, Machine, RuntimeValue
from ...text.parser import Parser, Pending
from ...text.printer import Printer
from ...types import (
    I1,
)
from .elementwise import (
    Elementwise,
    as_unsigned,
    booleans_like,
)

_RELATIONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


class CmpI(Elementwise):
    """Compares two integers."""

    name = "arith.cmpi"
    syntax = "$predicate, $lhs, $rhs$attrs : type($lhs)"
    predicate = Choice("predicate", "eq ne slt sle sgt sge ult ule ugt uge")
    lhs = Operand(INTEGERS)
    rhs = Operand(like("lhs"))
    result = Result(lambda type_of: booleans_like(type_of("lhs")))

    def scalar(self, bits: int, *operands: Number) -> Number:
        word = self.predicate
        return _RELATIONS[word[-2:]](
            *(as_unsigned(x, bits) if word[0] == "u" else x for x in operands)
        )


class CmpF(Elementwise):
    """Compares two floats."""

    name = "arith.cmpf"
    syntax = "$predicate, $lhs, $rhs$fastmath$attrs : type($lhs)"
    predicate = Choice(
        "predicate", "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
    )
    fastmath = Flags("fastmath")
    lhs = Operand(FLOATS)
    rhs = Operand(like("lhs"))
    result = Result(lambda type_of: booleans_like(type_of("lhs")))

    def scalar(self, bits: int, *operands: Number) -> Number:
        word = self.predicate
        if any(map(math.isnan, operands)):
            return word[0] in "ut"
        if relation := _RELATIONS.get(word[1:]):
            return relation(*operands)
        return word in ("ord", "true")


class Select(Operation):
    """One of two values, chosen by a condition."""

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
        if self.condition.type not in (I1, booleans_like(self.result.type)):
            yield f"the condition must be i1, or one i1 for each lane, not {self.condition.type}"

    def flows(self) -> Iterator[tuple[Value, Value]]:
        return iter([(self.if_true, self.result), (self.if_false, self.result)])

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        def pick(
            condition: RuntimeValue, if_true: RuntimeValue, if_false: RuntimeValue
        ) -> RuntimeValue:
            if condition is POISON:
                return POISON
            return if_true if condition else if_false

        if isinstance(operands[0], int):  # the other operand may be poison
            return [pick(*operands)]
        return machine.compute(self, lambda *vectors: tuple(map(pick, *vectors)), operands)
