"""Structured control flow."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self

from ..attributes import IntegersAttr
from ..core import Block, Effect, Operation, Region, Value
from ..fields import INTEGERS, Indices, Keyword, Operand, Operands, Property, Results, like
from ..semantics import Machine, Undefined
from ..text.parser import Parser, Pending, Unsupported
from ..text.printer import Printer
from ..types import I1, INDEX, BufferType, IndexType, IntegerType


class Yield(Operation):
    name = "scf.yield"
    syntax = "$attrs{? $values : type($values)?}"
    is_terminator = True
    parent_names = ("scf.for", "scf.if", "scf.while", "scf.execute_region", "scf.index_switch")
    values = Operands(effect=Effect.NONE)

    def effects(self) -> Iterator[tuple[Value, Effect]]:
        is_followed = isinstance(self.parent, Structured) and not isinstance(
            self.parent, ParallelLoop
        )
        buffers = (value for value in self.operands if isinstance(value.type, BufferType))
        return iter(()) if is_followed else ((value, Effect.ALL) for value in buffers)


def yielded(region: Region) -> list[Sequence[Value]]:
    """The values that each exit of the region gives back."""
    return [block.last.operands for block in region.blocks if isinstance(block.last, Yield)]


class Structured(Operation):
    """An op whose regions run in place, and see the values around it."""

    region_count = 1
    has_single_blocks: ClassVar[bool] = True
    runs_in_place = True
    outputs: Results

    @property
    def body(self) -> Block:
        return self.regions[0].blocks[0]

    def passes(self) -> Iterator[tuple[Sequence[Value], Sequence[Value]]]:
        """Each list of values that control flow hands over, with the list that receives it."""
        return ((values, self.results) for region in self.regions for values in yielded(region))

    def flows(self) -> Iterator[tuple[Value, Value]]:
        return (pair for sources, targets in self.passes() for pair in zip(sources, targets))

    def verify(self) -> Iterator[str]:
        if not self.regions[0].blocks:
            yield "needs a body"
        for region in self.regions if self.has_single_blocks else ():
            if len(region.blocks) > 1:
                yield "each region is one block"
            if region.blocks and not ((last := region.blocks[0].last) and last.is_terminator):
                yield "a block in it does not end with its terminator"
        for sources, targets in self.passes():
            if len(sources) != len(targets):
                yield f"{len(sources)} values are passed where {len(targets)} are expected"


class Loop(Structured):
    """A loop whose body takes the induction variable and then the carried values."""

    initial: Operands

    @property
    def variable(self) -> Value:
        return self.body.arguments[0]

    @property
    def carried(self) -> list[Value]:
        return self.body.arguments[1:]

    def passes(self) -> Iterator[tuple[Sequence[Value], Sequence[Value]]]:
        for values in (self.initial, *yielded(self.regions[0])):
            yield from ((values, self.carried), (values, self.results))

    def verify(self) -> Iterator[str]:
        if len(self.regions[0].blocks) != 1 or not self.body.arguments:
            yield "needs one block, with an induction variable"
        yield from super().verify()

    def flows(self) -> Iterator[tuple[Value, Value]]:
        return super().flows() if self.results else iter(())

    def values_taken(self, machine: Machine) -> range:
        raise NotImplementedError

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        carried = operands[len(operands) - len(self.results) :]
        for value in self.values_taken(machine):
            carried = machine.run(self.regions[0], (value, *carried))
        return carried

    @staticmethod
    def parse_carried(parser: Parser, pending: Pending) -> list[Any]:
        if not parser.accept("iter_args"):
            return []
        names, pending.operands["initial"] = parser.assignments()
        pending.types["initial"] = pending.types["outputs"] = parser.arrow_types()
        return parser.arguments(names, pending.types["outputs"])

    def print_carried(self, printer: Printer) -> str:
        if not self.results:
            return ""
        return f" iter_args{printer.assignments(self.carried, self.initial)}{printer.arrow_types(self.results)}"


class For(Loop):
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
        head = f"{printer.syntax(self, '$is_unsigned')} {printer.rename_on_clash(self.variable)}"
        head += printer.syntax(self, " = $lower to $upper step $step") + self.print_carried(printer)
        head += "" if self.variable.type == INDEX else f" : {self.variable.type}"
        return f"{head} {printer.region(self.regions[0], implied=True)}{printer.remaining(self)}"

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        if not isinstance(self.lower.type, IntegerType | IndexType):
            yield f"the bounds must be integers, not {self.lower.type}"
        if self.variable.type != self.lower.type:
            yield "the induction variable must have the type of the bounds"

    def values_taken(self, machine: Machine) -> range:
        lower, upper, step = map(machine.index, (self.lower, self.upper, self.step))
        if self.is_unsigned and min(lower, upper, step) < 0:
            raise NotImplementedError(
                "an unsigned scf.for past the signed range has no known meaning"
            )
        if step <= 0:
            raise Undefined(f"the loop's step is {step}")
        return range(lower, upper, step)


class Branching(Structured):
    """`scf.if` and `affine.if`: a region for true, and one that may be empty for false."""

    region_count = 2

    @staticmethod
    def parse_regions(parser: Parser, pending: Pending, terminator: type[Operation]) -> None:
        pending.types["outputs"] = parser.arrow_types()
        pending.regions.append(parser.region((), terminator))
        pending.regions.append(parser.region((), terminator) if parser.accept("else") else Region())
        parser.optional_attributes(pending)

    def print_regions(self, printer: Printer) -> str:
        regions = " else ".join(
            printer.region(region, implied=True) for region in self.regions if region.blocks
        )
        return f"{printer.arrow_types(self.results)} {regions}{printer.remaining(self)}"

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        if self.results and not self.regions[1].blocks:
            yield "needs an else region, since it has results"
        if any(
            len(region.blocks) > 1 or block.arguments
            for region in self.regions
            for block in region.blocks
        ):
            yield "each region is one block without arguments"

    def take(self, machine: Machine, condition: bool) -> Sequence[Any]:
        region = self.regions[not condition]
        return machine.run(region) if region.blocks else ()


class If(Branching):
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

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        return self.take(machine, bool(machine.known(operands[0])))


class Condition(Operation):
    name = "scf.condition"
    syntax = "($condition)$attrs{? $values : type($values)?}"
    is_terminator = True
    parent_names = ("scf.while",)
    condition = Operand(I1)
    values = Operands(effect=Effect.NONE)


class While(Structured):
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
        regions = (
            f"{printer.region(self.regions[0])} do {printer.region(self.regions[1], labelled=True)}"
        )
        signature = printer.signature(self.initial, self.results)
        return f"{head} : {signature} {regions}{printer.remaining(self, keyword='attributes')}"

    def passes(self) -> Iterator[tuple[Sequence[Value], Sequence[Value]]]:
        yield from (
            (values, self.body.arguments) for values in (self.initial, *yielded(self.regions[1]))
        )
        condition = self.body.last
        assert isinstance(condition, Condition)
        yield from (
            (condition.values, self.results),
            (condition.values, self.regions[1].blocks[0].arguments),
        )

    def verify(self) -> Iterator[str]:
        if any(len(region.blocks) != 1 for region in self.regions) or not isinstance(
            self.body.last, Condition
        ):
            yield "needs two blocks, the first ending in scf.condition"
        if not yielded(self.regions[1]):
            yield "its second block must end in scf.yield"
        yield from super().verify()

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        values: Sequence[Any] = operands
        while True:
            condition, *values = machine.run(self.regions[0], values)
            if not machine.known(condition):
                return values
            values = machine.run(self.regions[1], values)


class ExecuteRegion(Structured):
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

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        return machine.run(self.regions[0])


class IndexSwitch(Structured):
    """Its first region is the default."""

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
        if len(self.regions) != len(self.cases) + 1 or not all(
            region.blocks for region in self.regions
        ):
            yield "needs a region for each case, and a default"
        if any(block.arguments for region in self.regions for block in region.blocks):
            yield "its regions take no arguments"
        yield from super().verify()

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        selector = machine.known(operands[0])
        return machine.run(
            self.regions[self.cases.index(selector) + 1 if selector in self.cases else 0]
        )


class ParallelLoop(Structured):
    """A nest whose iterations may run in any order; the interpreter takes them in row-major order."""

    lowers: Any
    uppers: Any
    steps: Any

    def passes(self) -> Iterator[tuple[Sequence[Value], Sequence[Value]]]:
        return iter(())

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        if len(self.steps) != len(self.body.arguments) - len(self.shared):
            yield "needs one step for each induction variable"
        if any(variable.type != INDEX for variable in self.body.arguments[: len(self.steps)]):
            yield "its induction variables must be of type index"
        if not all(count == len(self.steps) for count in self.bound_counts()):
            yield "needs a lower and an upper bound for each induction variable"

    def bound_counts(self) -> tuple[int, int]:
        """How many loops have a lower bound, and how many an upper one."""
        return len(self.lowers), len(self.uppers)

    @property
    def shared(self) -> Sequence[Value]:
        return ()

    def bounds(self, machine: Machine) -> Iterable[Sequence[int]]:
        """The lower bound, the upper bound and the step of each loop."""
        return (
            [machine.index(entry) for entry in entries]
            for entries in zip(self.lowers, self.uppers, self.steps)
        )

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        if self.results:
            raise NotImplementedError(f"{self.name} with results has no known meaning")
        bounds = list(self.bounds(machine))
        if any(step <= 0 for _, _, step in bounds):
            raise Undefined("a step of the loop is not positive")
        if any((upper - lower) // step > 1 << 24 for lower, upper, step in bounds):
            raise NotImplementedError(f"{self.name} is too long to run")
        for point in itertools.product(*(range(*entries) for entries in bounds)):
            machine.run(self.regions[0], point)
        return ()


class Reduce(Operation):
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
        return (
            printer.syntax(self, "{?($values : type($values))?}")
            + regions
            + printer.remaining(self)
        )


class ReduceReturn(Operation):
    name = "scf.reduce.return"
    syntax = " $value$attrs : type($value)"
    is_terminator = True
    parent_names = ("scf.reduce",)
    value = Operand(effect=Effect.ALL)


class Parallel(ParallelLoop):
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
        if (
            len({len(self.initial), len(self.results), len(reduce.operands), len(reduce.regions)})
            > 1
        ):
            yield "needs an initial value and a reduction for each result"


class InParallel(Operation):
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

    @property
    def is_modelled(self) -> bool:
        return not self.destinations and not self.results

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        variables = parser.enclosed("(", parser.new_name)
        if parser.at("in"):
            parser.syntax(cls, " in ($uppers)", pending)
            pending.attributes["staticLowerBound"] = IntegersAttr((0,) * len(variables))
            pending.attributes["staticStep"] = IntegersAttr((1,) * len(variables))
        else:
            super().parse(parser, pending)
        if parser.at("shared_outs"):
            raise Unsupported
        pending.regions.append(
            parser.region(parser.arguments(variables, [INDEX] * len(variables)), InParallel)
        )
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        is_normal = set(self.lowers) == {0} and set(self.steps) == {1}
        bounds = printer.syntax(self, " in ($uppers)" if is_normal else self.syntax)
        head = f" ({', '.join(map(printer.new_name, self.body.arguments))}){bounds}"
        return f"{head} {printer.region(self.regions[0], implied=True)}{printer.remaining(self)}"
