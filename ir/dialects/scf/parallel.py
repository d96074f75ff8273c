"""Loops whose iterations may run in any order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Self

from ...attributes import IntegersAttr
from ...core import Block, Effect, Operation, Region, Value
from ...fields import Indices, Operand, Operands, Results
from ...semantics import Machine, RuntimeValue
from ...text.parser import Parser, Pending
from ...text.printer import Printer
from ...types import INDEX
from .structured import ParallelLoop


class Reduce(Operation):
    """Ends the body of `scf.parallel`. It has a region to combine each of its operands."""

    name = "scf.reduce"
    runs_in_place = True
    is_terminator = True
    parent_names = ("scf.parallel",)
    region_count = None
    values = Operands(effect=Effect.ALL)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, "{?($values : type($values))?}", pending)
        if pending.operands.get("values"):
            pending.regions += parser.separated(parser.region)
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        regions = ",".join(f" {printer.region(region, labelled=True)}" for region in self.regions)
        head = printer.syntax(self, "{?($values : type($values))?}")
        return f"{head}{regions}{printer.remaining(self)}"


class ReduceReturn(Operation):
    """Ends a region of `scf.reduce`, with the combined value."""

    name = "scf.reduce.return"
    syntax = " $value$attrs : type($value)"
    is_terminator = True
    parent_names = ("scf.reduce",)
    value = Operand(effect=Effect.ALL)


class Parallel(ParallelLoop):
    """A nest of parallel loops, which may reduce values."""

    name = "scf.parallel"
    syntax = " = ($lowers) to ($uppers) step ($steps){? init ($initial)?}"
    lowers = Operands(INDEX)
    uppers = Operands(INDEX)
    steps = Operands(INDEX)
    initial = Operands(effect=Effect.ALL)
    outputs = Results()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        variables = parser.enclosed("(", parser.new_name)
        super().parse(parser, pending)
        pending.types["initial"] = pending.types["outputs"] = parser.arrow_types()
        pending.regions.append(
            parser.region(parser.arguments(variables, [INDEX] * len(variables)), Reduce)
        )
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        head = f" ({', '.join(map(printer.new_name, self.body.arguments))}){super().print(printer)}"
        body = printer.region(self.regions[0], implied=True)
        return f"{head}{printer.arrow_types(self.results)} {body}{printer.remaining(self)}"

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        reduce = self.body.last
        assert reduce
        lists = (self.initial, reduce.operands, reduce.regions)
        if any(len(each) != len(self.results) for each in lists):
            yield "needs an initial value and a reduction for each result"

    def reduced(
        self, machine: Machine, position: int, initial: RuntimeValue, parts: Sequence[RuntimeValue]
    ) -> RuntimeValue:
        assert self.body.last
        total = initial
        for part in parts:
            (total,) = machine.run(self.body.last.regions[position], [total, part])
        return total


class InParallel(Operation):
    """Ends the body of `scf.forall`."""

    name = "scf.forall.in_parallel"
    runs_in_place = True
    is_terminator = True
    parent_names = ("scf.forall",)
    region_count = 1
    needs_terminators = False

    @classmethod
    def implied(cls) -> Self:
        return cls(regions=[Region([Block()])])

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        region = parser.region()
        pending.regions.append(region if region.blocks else Region([Block()]))
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        return f" {printer.region(self.regions[0])}{printer.remaining(self)}"


class Forall(ParallelLoop):
    """A nest of parallel loops whose bounds may be literals. Its shared outputs are tensors."""

    name = "scf.forall"
    syntax = " = ($lowers) to ($uppers) step ($steps)"
    lowers = Indices("staticLowerBound")
    uppers = Indices("staticUpperBound")
    steps = Indices("staticStep")
    destinations = Operands()
    outputs = Results()

    @property
    def shared(self) -> Sequence[Value]:
        return self.destinations

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        variables = parser.enclosed("(", parser.new_name)
        if parser.at("in"):
            parser.syntax(cls, " in ($uppers)", pending)
            pending.attributes["staticLowerBound"] = IntegersAttr((0,) * len(variables))
            pending.attributes["staticStep"] = IntegersAttr((1,) * len(variables))
        else:
            super().parse(parser, pending)
        arguments = parser.arguments(variables, [INDEX] * len(variables))
        if parser.accept("shared_outs"):
            names, pending.operands["destinations"] = parser.assignments()
            pending.types["destinations"] = pending.types["outputs"] = parser.arrow_types()
            arguments += parser.arguments(names, pending.types["outputs"])
        pending.regions.append(parser.region(arguments, InParallel))
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        is_normal = set(self.lowers) == {0} and set(self.steps) == {1}
        bounds = printer.syntax(self, " in ($uppers)" if is_normal else self.syntax)
        count = len(self.steps)
        head = f" ({', '.join(map(printer.new_name, self.body.arguments[:count]))}){bounds}"
        if self.destinations:
            assignments = printer.assignments(self.body.arguments[count:], self.destinations)
            head += f" shared_outs{assignments}{printer.arrow_types(self.results)}"
        return f"{head} {printer.region(self.regions[0], implied=True)}{printer.remaining(self)}"

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        if len(self.results) != len(self.destinations):
            yield "needs one shared output for each result"
