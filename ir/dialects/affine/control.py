"""Affine loops and conditions."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...affine import AffineMap, Input
from ...attributes import AffineMapAttr, AffineSetAttr, ArrayAttr, IntegerAttr, LiteralAttr, unquote
from ...core import Effect, Value
from ...fields import (
    Operands,
    Property,
    Results,
)
from ...semantics import Machine, RuntimeValue
from ...text.parser import Parser, Pending, Unsupported
from ...text.printer import Printer
from ...types import I32, INDEX, TensorType
from .. import arith, scf
from ..atomic import KINDS
from ..vector.running import combined
from .maps import (
    apply_map,
    map_of,
    miscounted,
    parse_application,
    parse_bounds,
    print_application,
    print_inline_map,
)

# The kinds of reduction, in the order of their numbers in MLIR 22.
_REDUCTIONS = list(KINDS)


class Yield(scf.Yield):
    """Ends a region of an affine op, and hands values back to it."""

    name = "affine.yield"
    parent_names = ("affine.for", "affine.if", "affine.parallel")


class For(scf.Loop):
    """A loop with a constant step, from the largest lower bound to the smallest upper one."""

    name = "affine.for"
    lower_map = Property(AffineMapAttr, "lowerBoundMap")
    upper_map = Property(AffineMapAttr, "upperBoundMap")
    step = Property(IntegerAttr)
    lower_inputs = Operands(INDEX)
    upper_inputs = Operands(INDEX)
    initial = Operands(effect=Effect.NONE)
    outputs = Results()

    def sides(self) -> list[tuple[AffineMap, Sequence[Value]]]:
        """The maps of the lower and the upper bound, each with its operands."""
        return [(self.lower_map, self.lower_inputs), (self.upper_map, self.upper_inputs)]

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        variable = parser.new_name()
        for token, combiner, side in (("=", "max", "lower"), ("to", "min", "upper")):
            parser.expect(token)
            parser.accept(combiner)
            if parser.at("%"):
                pending.operands[f"{side}_inputs"] = [parser.use()]
                pending.attributes[f"{side}BoundMap"] = AffineMapAttr(
                    AffineMap(0, 1, (Input(0, True),))
                )
            elif parser.at(("#", "affine_map")):
                parse_application(parser, pending, f"{side}BoundMap", f"{side}_inputs")
            else:
                pending.attributes[f"{side}BoundMap"] = AffineMapAttr(
                    AffineMap(0, 0, (parser.integer(),))
                )
        pending.attributes["step"] = IntegerAttr(
            parser.integer() if parser.accept("step") else 1, INDEX
        )
        carried = cls.parse_carried(parser, pending)
        pending.regions.append(
            parser.region(parser.arguments([variable], [INDEX]) + carried, Yield)
        )
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        def bound(key: str, combiner: str, inputs: Sequence[Value]) -> str:
            map_ = map_of(self, key)
            first, *others = list(map_.results)
            if others:
                return f"{combiner} {print_application(printer, self, key, inputs)}"
            if not inputs and isinstance(first, int):
                return str(first)
            is_plain = len(inputs) == 1 and first == Input(0, True)
            if is_plain:
                return printer.value(inputs[0])
            return print_application(printer, self, key, inputs)

        variable = printer.new_name(self.variable)
        lower = bound("lowerBoundMap", "max", self.lower_inputs)
        upper = bound("upperBoundMap", "min", self.upper_inputs)
        step = "" if self.step == 1 else f" step {self.step}"
        head = f" {variable} = {lower} to {upper}{step}"
        body = printer.region(self.regions[0], implied=True)
        return f"{head}{self.print_carried(printer)} {body}{printer.remaining(self)}"

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        yield from miscounted(self.lower_map, self.lower_inputs)
        yield from miscounted(self.upper_map, self.upper_inputs)
        if self.step <= 0 or not self.lower_map.results or not self.upper_map.results:
            yield "needs bounds and a positive step"
        if self.variable.type != INDEX:
            yield "its induction variable must be of type index"

    def counters(self) -> list[scf.Counter]:
        lower, upper = self.sides()
        return [scf.Counter(self.variable, lower, upper, self.step)]

    def values_taken(self, machine: Machine) -> range:
        lower = max(apply_map(self.lower_map, self.lower_inputs, machine))
        return range(lower, min(apply_map(self.upper_map, self.upper_inputs, machine)), self.step)


class Parallel(scf.ParallelLoop):
    """A nest of parallel loops with affine bounds, which may reduce values."""

    name = "affine.parallel"
    lower_map = Property(AffineMapAttr, "lowerBoundsMap")
    upper_map = Property(AffineMapAttr, "upperBoundsMap")
    lower_groups = Property(LiteralAttr, "lowerBoundsGroups")
    upper_groups = Property(LiteralAttr, "upperBoundsGroups")
    step_list = Property(ArrayAttr, "steps")
    reductions = Property(ArrayAttr)
    inputs = Operands(INDEX)
    outputs = Results()

    @property
    def steps(self) -> list[int]:
        """The step of each loop."""
        return [step.value for step in self.step_list]

    def sides(self) -> list[tuple[AffineMap, Sequence[Value]]]:
        """The maps of the lower and the upper bounds, each with its operands."""
        count = self.lower_map.dims + self.lower_map.symbols
        return [(self.lower_map, self.inputs[:count]), (self.upper_map, self.inputs[count:])]

    @property
    def has_single_bounds(self) -> bool:
        """Whether no bound is a minimum or a maximum of several."""
        return len(self.lower_map.results) == len(self.upper_map.results) == len(self.steps)

    def _group_sizes(self, side: str) -> list[int]:
        """How many results of the side's map each loop takes."""
        literal = self.attributes[f"{side}BoundsGroups"]
        return (literal.integers() or []) if isinstance(literal, LiteralAttr) else []

    def bound_counts(self) -> tuple[int, int]:
        return len(self._group_sizes("lower")), len(self._group_sizes("upper"))

    def bounds(self, machine: Machine) -> Iterable[Sequence[int]]:
        lowers, uppers = (
            [apply_map(map_, operands, machine) for map_ in self.maps_of_loops(side)]
            for side, (_, operands) in zip(("lower", "upper"), self.sides())
        )
        return zip(map(max, lowers), map(min, uppers), self.steps)

    def initial_values(self, operands: Sequence[RuntimeValue]) -> Sequence[RuntimeValue]:
        """Each reduction starts from the identity of its kind, which `reduced` supplies."""
        return [None] * len(self.results)

    def reduced(
        self, machine: Machine, position: int, initial: RuntimeValue, parts: Sequence[RuntimeValue]
    ) -> RuntimeValue:
        kind, type_ = self.reductions[position].value, self.results[position].type
        combiner = KINDS[_REDUCTIONS[kind]] if kind in range(len(_REDUCTIONS)) else None
        if combiner in (arith.AddF, arith.AddI):
            parts = [0.0 if combiner is arith.AddF else 0, *parts]
        if not combiner or not parts:
            raise NotImplementedError(f"this reduction of {self.name} has no known meaning")
        return combined(machine, combiner, type_, parts)

    def counters(self) -> list[scf.Counter]:
        lowers, uppers = (
            [(map_, inputs) for map_ in self.maps_of_loops(side)]
            for side, (_, inputs) in zip(("lower", "upper"), self.sides())
        )
        return list(map(scf.Counter, self.body.arguments, lowers, uppers, self.steps))

    def maps_of_loops(self, side: str) -> list[AffineMap]:
        """For each loop, the map that gives the candidates for its bound on this side."""
        whole = map_of(self, f"{side}BoundsMap")
        ends = itertools.accumulate(self._group_sizes(side), initial=0)
        return [replace(whole, results=whole.results[a:b]) for a, b in itertools.pairwise(ends)]

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        for map_, operands in self.sides():
            yield from miscounted(map_, operands)
        if not all(isinstance(step, int) and step > 0 for step in self.steps):
            yield "needs positive steps"
        for side, map_ in (("lower", self.lower_map), ("upper", self.upper_map)):
            sizes = self._group_sizes(side)
            if min(sizes, default=1) < 1 or sum(sizes) != len(map_.results):
                yield f"'{side}BoundsGroups' does not match the results of its map"
        if any(
            len(values) != len(self.results)
            for values in (self.reductions, *scf.yielded(self.regions[0]))
        ):
            yield "needs a reduction and a yielded value for each result"

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        variables = parser.enclosed("(", parser.new_name)
        for token, side, combiner in (("=", "lower", "max"), ("to", "upper", "min")):
            parser.expect(token)
            pending.attributes[f"{side}BoundsMap"], uses, sizes = parse_bounds(parser, combiner)
            pending.attributes[f"{side}BoundsGroups"] = _group_attribute(sizes)
            pending.operands.setdefault("inputs", []).extend(uses)
        steps = (
            parser.enclosed("(", parser.integer) if parser.accept("step") else [1] * len(variables)
        )
        kinds = parser.enclosed("(", parser.string_literal) if parser.accept("reduce") else []
        if not all(unquote(kind) in _REDUCTIONS for kind in kinds):
            raise Unsupported
        numbers = (_REDUCTIONS.index(unquote(kind)) for kind in kinds)
        pending.attributes |= {
            "steps": ArrayAttr(tuple(map(IntegerAttr, steps))),
            "reductions": ArrayAttr(tuple(map(IntegerAttr, numbers))),
        }
        pending.types["outputs"] = parser.arrow_types()
        pending.regions.append(
            parser.region(parser.arguments(variables, [INDEX] * len(variables)), Yield)
        )
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        def bounds(side: str, combiner: str, operands: Sequence[Value]) -> str:
            texts = []
            for map_ in self.maps_of_loops(side):
                text = print_inline_map(printer, map_, operands)
                texts.append(f"{combiner}({text})" if len(map_.results) > 1 else text)
            return ", ".join(texts)

        (_, lower_inputs), (_, upper_inputs) = self.sides()
        lower, upper = bounds("lower", "max", lower_inputs), bounds("upper", "min", upper_inputs)
        steps = f" step ({', '.join(map(str, self.steps))})" if set(self.steps) - {1} else ""
        variables = ", ".join(map(printer.new_name, self.body.arguments))
        head = f" ({variables}) = ({lower}) to ({upper}){steps}"
        if self.results:
            kinds = ", ".join(f'"{_REDUCTIONS[kind.value]}"' for kind in self.reductions)
            head += f" reduce ({kinds}){printer.arrow_types(self.results)}"
        return f"{head} {printer.region(self.regions[0], implied=True)}{printer.remaining(self)}"


def _group_attribute(sizes: list[int]) -> LiteralAttr:
    """The attribute that says how many results of a map each bound takes, as MLIR prints it."""
    elements = str(sizes) if len(set(sizes)) > 1 else "".join(map(str, sizes[:1]))
    return LiteralAttr(f"dense<{elements}>", TensorType((len(sizes),), I32))


class If(scf.Branching):
    """Runs its first region if its operands lie in an affine set, and else its second."""

    name = "affine.if"
    condition = Property(AffineSetAttr)
    inputs = Operands(INDEX)
    outputs = Results()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parse_application(parser, pending, "condition", "inputs")
        cls.parse_regions(parser, pending, Yield)

    def print(self, printer: Printer) -> str:
        condition = print_application(printer, self, "condition", self.inputs)
        return f" {condition}{self.print_regions(printer)}"

    def verify(self) -> Iterator[str]:
        yield from miscounted(self.condition.constraints, self.inputs)
        yield from super().verify()

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        results = zip(
            apply_map(self.condition.constraints, self.inputs, machine), self.condition.equalities
        )
        return self.take(
            machine, all(result == 0 if equal else result >= 0 for result, equal in results)
        )
