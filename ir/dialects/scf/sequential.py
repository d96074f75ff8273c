"""Loops and branches whose parts run one after another."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...attributes import IntegersAttr
from ...core import Effect, Operation, Value
from ...fields import INTEGERS, Keyword, Operand, Operands, Property, Results, like
from ...semantics import Machine, RuntimeValue, Undefined
from ...text.name_parser import NameUse
from ...text.parser import Parser, Pending
from ...text.printer import Printer
from ...text.scanner import SUFFIX_NAME
from ...types import I1, INDEX, IndexType, IntegerType
from .structured import Branching, Counter, Loop, Structured, Yield, yielded

# Loops are a third of a model's ops, so their usual heading is read in one step.
_NAME = f"%({SUFFIX_NAME})"
_PLAIN_HEAD = re.compile(f"{_NAME} = {_NAME} to {_NAME} step {_NAME} ")


class For(Loop):
    """A loop from `lower` up to, but not including, `upper`."""

    name = "scf.for"
    result_hint = "carried"
    is_unsigned = Keyword("unsigned", "unsignedCmp")
    lower = Operand(INTEGERS)
    upper = Operand(like("lower"))
    step = Operand(like("lower"))
    initial = Operands(effect=Effect.NONE)
    outputs = Results()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        if head := parser.match(_PLAIN_HEAD):
            variable, lower, upper, step = (
                NameUse(head[k], head.start(k) - 1) for k in (1, 2, 3, 4)
            )
            pending.operands = {"lower": [lower], "upper": [upper], "step": [step]}
        else:
            cls.fields["is_unsigned"].parse(parser, pending)
            variable = parser.use()
            parser.syntax(cls, " = $lower to $upper step $step", pending)
        carried = cls.parse_carried(parser, pending)
        pending.types["lower"] = [parser.type() if parser.accept(":") else INDEX]
        pending.regions.append(
            parser.region(parser.arguments([variable], pending.types["lower"]) + carried, Yield)
        )
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        variable = self.variable
        head = f"{' unsigned' if self.is_unsigned else ''} {printer.rename_on_clash(variable)}"
        lower, upper, step = map(printer.value, self.operands[:3])
        head += f" = {lower} to {upper} step {step}{self.print_carried(printer)}"
        head += "" if variable.type == INDEX else f" : {variable.type}"
        return f"{head} {printer.region(self.regions[0], implied=True)}{printer.remaining(self)}"

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        if not isinstance(self.lower.type, IntegerType | IndexType):
            yield f"the bounds must be integers, not {self.lower.type}"
        if self.variable.type != self.lower.type:
            yield "the induction variable must have the type of the bounds"

    def counters(self) -> list[Counter]:
        return [Counter(self.variable, self.lower, self.upper, self.step)]

    def values_taken(self, machine: Machine) -> range:
        lower, upper, step = map(machine.index, (self.lower, self.upper, self.step))
        if self.is_unsigned and min(lower, upper, step) < 0:
            raise NotImplementedError(
                "an unsigned scf.for past the signed range has no known meaning"
            )
        if step <= 0:
            raise Undefined(f"the loop's step is {step}")
        taken = range(lower, upper, step)
        bits = getattr(self.lower.type, "inherent_bits", None) or machine.data_layout.index_bits
        if taken and taken[-1] + step >= 1 << (bits if self.is_unsigned else bits - 1):
            raise Undefined(f"the step after {taken[-1]} does not fit {self.lower.type}")
        return taken


class If(Branching):
    """Runs its first region if the condition holds, and else its second."""

    name = "scf.if"
    result_hint = "chosen"
    condition = Operand(I1)
    outputs = Results()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, "$condition", pending)
        cls.parse_regions(parser, pending, Yield)

    def print(self, printer: Printer) -> str:
        return f" {printer.value(self.condition)}{self.print_regions(printer)}"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return self.take(machine, bool(machine.known(operands[0])))


class Condition(Operation):
    """Ends the first region of `scf.while`, and says whether the loop goes on."""

    name = "scf.condition"
    syntax = "($condition)$attrs{? $values : type($values)?}"
    is_terminator = True
    parent_names = ("scf.while",)
    condition = Operand(I1)
    values = Operands(effect=Effect.NONE)


class While(Structured):
    """Runs its two regions in turn, until the condition that ends the first is false."""

    name = "scf.while"
    region_count = 2
    initial = Operands(effect=Effect.NONE)
    outputs = Results()

    @property
    def may_stop(self) -> bool:
        return True  # it may never end

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        names, pending.operands["initial"] = parser.assignments() if parser.at("(") else ([], [])
        parser.expect(":")
        signature = parser.function_type()
        pending.types |= {"initial": list(signature.inputs), "outputs": list(signature.results)}
        pending.regions.append(parser.region(parser.arguments(names, signature.inputs)))
        parser.expect("do")
        pending.regions.append(parser.region())
        parser.optional_attributes(pending, "attributes")

    def print(self, printer: Printer) -> str:
        head = f" {printer.assignments(self.body.arguments, self.initial)}" if self.initial else ""
        before = printer.region(self.regions[0])
        after = printer.region(self.regions[1], labelled=True)
        regions = f"{before} do {after}"
        signature = printer.signature(self.initial, self.results)
        return f"{head} : {signature} {regions}{printer.remaining(self, keyword='attributes')}"

    def passes(self) -> Iterator[tuple[Sequence[Value], Sequence[Value]]]:
        for values in (self.initial, *yielded(self.regions[1])):
            yield values, self.body.arguments
        condition = self.body.last
        assert isinstance(condition, Condition)
        yield condition.values, self.results
        yield condition.values, self.regions[1].blocks[0].arguments

    def verify(self) -> Iterator[str]:
        has_two_blocks = all(len(region.blocks) == 1 for region in self.regions)
        if not has_two_blocks or not isinstance(self.body.last, Condition):
            yield "needs two blocks, the first ending in scf.condition"
        if not yielded(self.regions[1]):
            yield "its second block must end in scf.yield"
        yield from super().verify()

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        values: Sequence[RuntimeValue] = operands
        while True:
            condition, *values = machine.run(self.regions[0], values)
            if not machine.known(condition):
                return values
            values = machine.run(self.regions[1], values)


class ExecuteRegion(Structured):
    """Runs its region once. The region may have several blocks."""

    name = "scf.execute_region"
    has_single_blocks = False
    no_inline = Keyword("no_inline")
    outputs = Results()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        pending.types["outputs"] = parser.arrow_types()
        parser.syntax(cls, "$no_inline", pending)
        pending.regions.append(parser.region())
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        head = printer.arrow_types(self.results) + printer.syntax(self, "$no_inline")
        return f"{head} {printer.region(self.regions[0])}{printer.remaining(self)}"

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        if self.body.arguments:
            yield "its region takes no arguments"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return machine.run(self.regions[0])


class IndexSwitch(Structured):
    """Runs the region whose case equals `selector`. Its first region is the default."""

    name = "scf.index_switch"
    region_count = None
    cases = Property(IntegersAttr)
    selector = Operand(INDEX)
    outputs = Results()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, "$selector$attrs", pending)
        pending.types["outputs"] = parser.type_list() if parser.accept("->") else []
        cases = []
        while parser.accept("case"):
            cases.append(parser.integer())
            pending.regions.append(parser.region((), Yield))
        parser.expect("default")
        pending.regions.insert(0, parser.region((), Yield))
        pending.attributes["cases"] = IntegersAttr(tuple(cases))

    def print(self, printer: Printer) -> str:
        arms = [
            *((f"case {case}", region) for case, region in zip(self.cases, self.regions[1:])),
            ("default", self.regions[0]),
        ]
        head = printer.syntax(self, " $selector$attrs{? -> type($outputs)?}")
        return head + "".join(
            f"\n{printer.indent}{label} {printer.region(region)}" for label, region in arms
        )

    def verify(self) -> Iterator[str]:
        has_bodies = all(region.blocks for region in self.regions)
        if len(self.regions) != len(self.cases) + 1 or not has_bodies:
            yield "needs a region for each case, and a default"
        if any(block.arguments for region in self.regions for block in region.blocks):
            yield "its regions take no arguments"
        yield from super().verify()

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        selector = machine.known(operands[0])
        return machine.run(
            self.regions[self.cases.index(selector) + 1 if selector in self.cases else 0]
        )
