"""Constants."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...attributes import IntegerAttr, LiteralAttr, OpaqueAttr
from ...core import Operation, Value
from ...fields import Property, Result
from ...semantics import Machine, RuntimeValue
from ...text.parser import Parser, Pending, Unsupported
from ...types import (
    IndexType,
    Type,
    agree,
)


class Constant(Operation):
    """A number, or a dense vector or tensor of numbers."""

    name = "arith.constant"
    syntax = "$attrs $value"
    is_pure = True
    value = Property()
    result = Result()

    @classmethod
    def integer(cls, value: int, type_: Type) -> Constant:
        """A detached op that gives `value` as an integer of the type."""
        return cls.create(value=IntegerAttr(value, type_), result=type_)

    @property
    def result_hint(self) -> str:  # type: ignore[override]
        if not isinstance(self.value, int):
            return "cst"
        if isinstance(self.result.type, IndexType):
            return f"c{self.value}"
        return f"c{self.value}_{self.result.type}"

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

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return [machine.constant(self.attributes["value"])]


def constant_of(value: int | Value) -> int | None:
    """The integer that a literal or an `arith.constant` stands for, as written."""
    if isinstance(value, int):
        return value
    literal = value.op.attributes.get("value") if isinstance(value.op, Constant) else None
    return literal.value if literal and isinstance(literal.value, int) else None
