"""Branches between blocks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..attributes import IntegersAttr, LiteralAttr, StringAttr
from ..core import Block, Effect, Operation, Value
from ..fields import INTEGERS, Operand, Operands, Property
from ..semantics import Machine, RuntimeValue, Undefined, wrap
from ..text.parser import Parser, Pending
from ..text.printer import Printer
from ..types import I1, I64, IntegerType, VectorType


class Jump(Operation):
    """A terminator that passes control, and values, to one of its successors."""

    is_terminator = True

    def passed(self) -> list[Sequence[Value]]:
        """The values that each successor receives."""
        raise NotImplementedError

    def choose(self, machine: Machine) -> int:
        """The position of the successor that is taken."""
        return 0

    def flows(self) -> Iterator[tuple[Value, Value]]:
        for values, block in zip(self.passed(), self.successors):
            yield from zip(values, block.arguments)

    def verify(self) -> Iterator[str]:
        for values, block in zip(self.passed(), self.successors):
            if len(values) != len(block.arguments):
                wanted = len(block.arguments)
                yield f"^{block.label} takes {wanted} values, but {len(values)} are passed"
            if block.region and block is block.region.blocks[0]:
                yield "cannot branch to the entry block"

    @staticmethod
    def parse_target(parser: Parser, pending: Pending, field: str) -> int:
        """Reads `^block(%a : type)` into `field`, and returns how many values it passes."""
        pending.successors.append(parser.successor())
        if not parser.accept("("):
            return 0
        pending.operands.setdefault(field, []).extend(uses := parser.uses())
        parser.expect(":")
        pending.types.setdefault(field, []).extend(parser.type_list())
        parser.expect(")")
        return len(uses)

    def print_targets(self, printer: Printer) -> list[str]:
        """The text of each successor, with the values that it receives."""

        def target(values: Sequence[Value], block: Block) -> str:
            passed = f"({printer.values(values)} : {printer.types(values)})" if values else ""
            return printer.label(block) + passed

        return list(map(target, self.passed(), self.successors))


class Branch(Jump):
    """Jumps to its one successor."""

    name = "cf.br"
    successor_count = 1
    values = Operands(effect=Effect.NONE)

    def passed(self) -> list[Sequence[Value]]:
        return [self.values]

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        cls.parse_target(parser, pending, "values")
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        return f" {self.print_targets(printer)[0]}{printer.remaining(self)}"


class ConditionalBranch(Jump):
    """Jumps to its first successor if the condition holds, and else to its second."""

    name = "cf.cond_br"
    successor_count = 2
    weights = Property(IntegersAttr, "branch_weights", optional=True)
    condition = Operand(I1)
    if_true = Operands(effect=Effect.NONE)
    if_false = Operands(effect=Effect.NONE)

    def passed(self) -> list[Sequence[Value]]:
        return [self.if_true, self.if_false]

    def choose(self, machine: Machine) -> int:
        return 0 if machine.index(self.condition) else 1

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, "$condition", pending)
        if parser.accept("weights"):
            parser.expect("(")
            pending.attributes["branch_weights"] = IntegersAttr(
                tuple(parser.enclosed("[", parser.integer)), "i32"
            )
            parser.expect(")")
        for field in ("if_true", "if_false"):
            parser.expect(",")
            cls.parse_target(parser, pending, field)
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        weights = f" weights({list(self.weights)})" if self.weights else ""
        targets = ", ".join(self.print_targets(printer))
        return f" {printer.value(self.condition)}{weights}, {targets}{printer.remaining(self)}"


class Switch(Jump):
    """Jumps to the successor whose case equals `flag`. The first successor is the default."""

    name = "cf.switch"
    successor_count = None
    case_sizes = Property(IntegersAttr, "case_operand_segments")
    case_literal = Property(LiteralAttr, "case_values", optional=True)
    flag = Operand(INTEGERS)
    if_default = Operands(effect=Effect.NONE)
    if_case = Operands(effect=Effect.NONE)

    def passed(self) -> list[Sequence[Value]]:
        values = iter(self.if_case)
        return [self.if_default, *([next(values) for _ in range(size)] for size in self.case_sizes)]

    @property
    def cases(self) -> list[int]:
        """The integer of each case, as written."""
        literal = self.attributes.get("case_values")
        return (literal.integers() or []) if isinstance(literal, LiteralAttr) else []

    def choose(self, machine: Machine) -> int:
        cases = [wrap(case, getattr(self.flag.type, "width", 64)) for case in self.cases]
        flag = machine.index(self.flag)
        return cases.index(flag) + 1 if flag in cases else 0

    def verify(self) -> Iterator[str]:
        sizes = self.case_sizes
        if not isinstance(self.flag.type, IntegerType):
            yield f"'flag' must be an integer, not {self.flag.type}"
        if (
            min(sizes, default=0) < 0
            or sum(sizes) != len(self.if_case)
            or len(self.successors) != len(sizes) + 1
        ):
            yield "'case_operand_segments' does not match the cases"
        if len(self.cases) != len(sizes):
            yield "'case_values' needs one integer for each case"
        yield from super().verify()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, "$flag : type($flag), [default:", pending)
        cls.parse_target(parser, pending, "if_default")
        cases, sizes = [], []
        while parser.accept(","):
            cases.append(parser.wide_integer())
            parser.expect(":")
            sizes.append(cls.parse_target(parser, pending, "if_case"))
        parser.syntax(cls, "]$attrs", pending)
        pending.attributes["case_operand_segments"] = IntegersAttr(tuple(sizes), "i32")
        if cases:
            (flag,) = pending.types["flag"]
            vector = VectorType((len(cases),), flag if isinstance(flag, IntegerType) else I1)
            pending.attributes["case_values"] = LiteralAttr(f"dense<{cases}>", vector)

    def print(self, printer: Printer) -> str:
        # MLIR prints a negative i64 case as unsigned, but reads only the signed spelling.
        cases = [wrap(case, 64) for case in self.cases] if self.flag.type == I64 else self.cases
        arms = (
            f"\n{printer.indent}  {case}: {to}"
            for case, to in zip(["default", *cases], self.print_targets(printer))
        )
        head = printer.syntax(self, " $flag : type($flag), [")
        return f"{head}{','.join(arms)}\n{printer.indent}]{printer.remaining(self)}"


class Assert(Operation):
    """Stops the program with a message unless the condition holds."""

    name = "cf.assert"
    syntax = " $condition, $message$attrs"
    message = Property(StringAttr, "msg")
    condition = Operand(I1)

    @property
    def ambient(self) -> Effect:
        return Effect.NONE

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        if not machine.known(operands[0]):
            raise Undefined(f"the assertion {self.attributes['msg']} fails")
        return ()
