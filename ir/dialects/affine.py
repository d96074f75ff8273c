"""Affine loops, conditions, accesses and index arithmetic."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..affine import AffineMap, Input, show
from ..attributes import AffineMapAttr, AffineSetAttr, ArrayAttr, IntegerAttr, LiteralAttr
from ..core import Effect, Operation, Value
from ..fields import (
    RANKED,
    Indices,
    Keyword,
    Operand,
    Operands,
    Property,
    Result,
    Results,
    element_of,
)
from ..layout import Layout
from ..semantics import Machine, Undefined, floor_divide, wrap
from ..text.parser import Parser, Pending, Unsupported, Use
from ..text.printer import Printer
from ..types import I32, INDEX, TensorType, VectorType
from . import memref, scf
from .arith import Constant


def _map_of(op: Operation, key: str) -> AffineMap:
    value = op.attributes[key].value
    return value if isinstance(value, AffineMap) else value.constraints


def _apply(map_: AffineMap, operands: Sequence[Value], machine: Machine) -> list[int]:
    results = map_.apply([machine.index(operand) for operand in operands], floor_divide)
    return [_fitting(result, machine) for result in results]


def _miscounted(map_: AffineMap, operands: Sequence[Value]) -> Iterator[str]:
    if map_.dims + map_.symbols != len(operands):
        yield f"the map takes {map_.dims + map_.symbols} operands, but {len(operands)} are given"


def _parse_application(parser: Parser, pending: Pending, key: str, field: str) -> None:
    """`#map(%dims)[%symbols]`."""
    pending.attributes[key] = parser.attribute()
    dims = parser.enclosed("(", parser.use)
    pending.operands[field] = dims + (parser.enclosed("[", parser.use) if parser.at("[") else [])


def _print_application(printer: Printer, op: Operation, key: str, operands: Sequence[Value]) -> str:
    dims = _map_of(op, key).dims
    symbols = f"[{printer.values(operands[dims:])}]" if operands[dims:] else ""
    return f"{op.attributes[key]}({printer.values(operands[:dims])}){symbols}"


def _parse_inline_map(parser: Parser, opener: str) -> tuple[AffineMapAttr, list[Use]]:
    """`[%i + 1, symbol(%n)]`: a map that is written with its operands in place."""
    named: tuple[dict[str, Use], dict[str, Use]] = ({}, {})

    def leaf() -> Input:
        if opener == "(" and parser.at(("min", "max")):
            raise Unsupported
        if symbolic := parser.accept("symbol"):
            parser.expect("(")
        use = parser.use()
        if symbolic:
            parser.expect(")")
        symbolic = use.name in named[True] or (symbolic and use.name not in named[False])
        named[symbolic].setdefault(use.name, use)
        return Input(list(named[symbolic]).index(use.name), symbolic)

    depth = parser.depth
    try:
        results = parser.enclosed(opener, lambda: parser.affine_expression(leaf))
    finally:
        parser.depth = depth
    return AffineMapAttr(AffineMap(len(named[0]), len(named[1]), tuple(results))), [
        *named[0].values(),
        *named[1].values(),
    ]


def _print_inline_map(printer: Printer, map_: AffineMap, operands: Sequence[Value]) -> str:
    def name(input_: Input) -> str:
        text = printer.value(operands[input_.position + map_.dims * input_.is_symbol])
        return f"symbol({text})" if input_.is_symbol else text

    return ", ".join(show(result, name) for result in map_.results)


def is_symbol(value: Value) -> bool:
    """Whether MLIR certainly accepts `value` as a symbol."""
    parent = value.block and value.block.parent
    return isinstance(value.op, Constant) or (parent is not None and parent.name == "func.func")


def is_dimension(value: Value) -> bool:
    """Whether MLIR certainly accepts `value` as a dimension."""
    found, seen = [value], {value}
    for each in found:
        if isinstance(each.op, Apply):
            found += set(each.op.inputs) - seen
            seen.update(each.op.inputs)
        elif not is_symbol(each) and not _is_loop_variable(each):
            return False
    return True


def _is_loop_variable(value: Value) -> bool:
    loop = value.block.parent if value.op is None and value.block else None
    return isinstance(loop, Parallel) or (isinstance(loop, For) and value is loop.variable)


class Application(Operation):
    is_pure = True
    map = Property(AffineMapAttr)
    inputs = Operands(INDEX)
    result = Result(INDEX)

    @property
    def can_fail(self) -> bool:
        return True

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        _parse_application(parser, pending, "map", "inputs")
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        return f" {_print_application(printer, self, 'map', self.inputs)}{printer.remaining(self)}"

    def verify(self) -> Iterator[str]:
        yield from _miscounted(self.map, self.inputs)
        if not self.map.results or (len(self.map.results) > 1 and isinstance(self, Apply)):
            yield f"the map has {len(self.map.results)} results"

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        return [(max if isinstance(self, Max) else min)(_apply(self.map, self.inputs, machine))]


class Apply(Application):
    name = "affine.apply"


class Min(Application):
    name = "affine.min"


class Max(Application):
    name = "affine.max"


class Access(memref.Access):
    map = Property(AffineMapAttr)

    @property
    def index_map(self) -> AffineMap:
        return self.map

    def position(self, machine: Machine) -> Sequence[int]:
        return _apply(self.map, self.indices, machine)

    def verify(self) -> Iterator[str]:
        yield from _miscounted(self.map, self.indices)
        yield from super().verify()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, cls.syntax, pending)
        pending.attributes["map"], pending.operands["indices"] = _parse_inline_map(parser, "[")
        parser.syntax(cls, "$attrs : type($memref)", pending)

    def print(self, printer: Printer) -> str:
        indices = _print_inline_map(printer, self.map, self.indices)
        return f"{printer.syntax(self, self.syntax)}[{indices}]{printer.syntax(self, '$attrs : type($memref)')}"


class Load(Access):
    name = "affine.load"
    syntax = " $memref"
    memref = Operand(RANKED, Effect.READ)
    indices = Operands(INDEX)
    result = Result(element_of("memref"))


class Store(Access):
    name = "affine.store"
    syntax = " $value, $memref"
    is_store = True
    value = Operand(element_of("memref"), Effect.CAPTURE)
    memref = Operand(RANKED, Effect.WRITE)
    indices = Operands(INDEX)


class Yield(scf.Yield):
    name = "affine.yield"
    parent_names = ("affine.for", "affine.if", "affine.parallel")


class For(scf.Loop):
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
                _parse_application(parser, pending, f"{side}BoundMap", f"{side}_inputs")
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
            map_ = _map_of(self, key)
            first, *others = list(map_.results)
            if others:
                return f"{combiner} {_print_application(printer, self, key, inputs)}"
            if not inputs and isinstance(first, int):
                return str(first)
            is_plain = len(inputs) == 1 and first == Input(0, True)
            return (
                printer.value(inputs[0])
                if is_plain
                else _print_application(printer, self, key, inputs)
            )

        head = f" {printer.new_name(self.variable)} = {bound('lowerBoundMap', 'max', self.lower_inputs)}"
        head += f" to {bound('upperBoundMap', 'min', self.upper_inputs)}{f' step {self.step}' * (self.step != 1)}"
        body = printer.region(self.regions[0], implied=True)
        return f"{head}{self.print_carried(printer)} {body}{printer.remaining(self)}"

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        yield from _miscounted(self.lower_map, self.lower_inputs)
        yield from _miscounted(self.upper_map, self.upper_inputs)
        if self.step <= 0 or not self.lower_map.results or not self.upper_map.results:
            yield "needs bounds and a positive step"
        if self.variable.type != INDEX:
            yield "its induction variable must be of type index"

    def values_taken(self, machine: Machine) -> range:
        lower = max(_apply(self.lower_map, self.lower_inputs, machine))
        return range(lower, min(_apply(self.upper_map, self.upper_inputs, machine)), self.step)


class Parallel(scf.ParallelLoop):
    """In custom form, one with a reduction or with several candidates for a bound is opaque."""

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
        return [step.value for step in self.step_list]

    def sides(self) -> list[tuple[AffineMap, Sequence[Value]]]:
        """The maps of the lower and the upper bounds, each with its operands."""
        count = self.lower_map.dims + self.lower_map.symbols
        return [(self.lower_map, self.inputs[:count]), (self.upper_map, self.inputs[count:])]

    @property
    def has_single_bounds(self) -> bool:
        return len(self.lower_map.results) == len(self.upper_map.results) == len(self.steps)

    def _group_sizes(self, side: str) -> list[int]:
        """How many results of the side's map each loop takes."""
        literal = self.attributes[f"{side}BoundsGroups"]
        return (literal.integers() or []) if isinstance(literal, LiteralAttr) else []

    def bound_counts(self) -> tuple[int, int]:
        return len(self._group_sizes("lower")), len(self._group_sizes("upper"))

    def bounds(self, machine: Machine) -> Iterable[Sequence[int]]:
        if not self.has_single_bounds:
            raise NotImplementedError("affine.parallel with a min or a max has no known meaning")
        return zip(
            *(_apply(map_, operands, machine) for map_, operands in self.sides()), self.steps
        )

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        for map_, operands in self.sides():
            yield from _miscounted(map_, operands)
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
        ones = LiteralAttr(f"dense<{'1' * bool(variables)}>", TensorType((len(variables),), I32))
        for token, side in (("=", "lower"), ("to", "upper")):
            parser.expect(token)
            pending.attributes[f"{side}BoundsMap"], uses = _parse_inline_map(parser, "(")
            pending.attributes[f"{side}BoundsGroups"] = ones
            pending.operands.setdefault("inputs", []).extend(uses)
        steps = (
            parser.enclosed("(", parser.integer) if parser.accept("step") else [1] * len(variables)
        )
        if parser.at(("reduce", "->")):
            raise Unsupported
        pending.attributes |= {
            "steps": ArrayAttr(tuple(map(IntegerAttr, steps))),
            "reductions": ArrayAttr(()),
        }
        pending.regions.append(
            parser.region(parser.arguments(variables, [INDEX] * len(variables)), Yield)
        )
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        lower, upper = (_print_inline_map(printer, *side) for side in self.sides())
        steps = f" step ({', '.join(map(str, self.steps))})" if set(self.steps) - {1} else ""
        head = f" ({', '.join(map(printer.new_name, self.body.arguments))}) = ({lower}) to ({upper}){steps}"
        return f"{head} {printer.region(self.regions[0], implied=True)}{printer.remaining(self)}"


class If(scf.Branching):
    name = "affine.if"
    condition = Property(AffineSetAttr)
    inputs = Operands(INDEX)
    outputs = Results()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        _parse_application(parser, pending, "condition", "inputs")
        cls.parse_regions(parser, pending, Yield)

    def print(self, printer: Printer) -> str:
        return f" {_print_application(printer, self, 'condition', self.inputs)}{self.print_regions(printer)}"

    def verify(self) -> Iterator[str]:
        yield from _miscounted(self.condition.constraints, self.inputs)
        yield from super().verify()

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        results = zip(
            _apply(self.condition.constraints, self.inputs, machine), self.condition.equalities
        )
        return self.take(
            machine, all(result == 0 if equal else result >= 0 for result, equal in results)
        )


def _fitting(number: int, machine: Machine) -> int:
    if wrap(number, machine.data_layout.index_bits) != number:
        raise Undefined("an affine expression overflows")
    return number


def _strides(sizes: Sequence[int], count: int, machine: Machine) -> list[int]:
    """The weight of each of `count` digits. The outermost size, which may be left out, plays no part."""
    return [_fitting(stride, machine) for stride in Layout.row_major([1, *sizes][-count:]).strides]


class MixedRadix(Operation):
    """Converts between an index and its digits in a basis. The form on vectors, lane by lane, is unknown."""

    is_pure = True
    basis: Indices

    @property
    def can_fail(self) -> bool:
        return True

    @property
    def is_modelled(self) -> bool:
        return not any(isinstance(result.type, VectorType) for result in self.results)

    def verify_count(self, digits: Sequence[Value]) -> Iterator[str]:
        """Yields a problem if the basis does not suit these digits."""
        if not digits or len(self.basis) not in (len(digits), len(digits) - 1):
            yield f"a basis of {len(self.basis)} sizes does not suit {len(digits)} indices"

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        super().parse(parser, pending)
        if any(
            isinstance(type_, VectorType) for stated in pending.types.values() for type_ in stated
        ):
            raise Unsupported  # ahead of `is_modelled`, since the operands would be taken for indices


class Delinearize(MixedRadix):
    name = "affine.delinearize_index"
    syntax = " $linear into ($basis)$attrs : type($outputs)"
    linear = Operand(INDEX)
    basis = Indices("static_basis")
    outputs = Results(INDEX)

    def verify(self) -> Iterator[str]:
        return self.verify_count(self.results)

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        sizes = [machine.index(entry) for entry in self.basis]
        if any(size <= 0 for size in sizes):
            raise Undefined(f"the basis {sizes} is not positive")
        _fitting(math.prod(sizes), machine)
        rest, digits = machine.known(operands[0]), []
        for stride in _strides(sizes, len(self.results), machine):
            digit, rest = divmod(rest, stride)
            digits.append(digit)
        return digits


class Linearize(MixedRadix):
    name = "affine.linearize_index"
    syntax = "$disjoint [$digits] by ($basis)$attrs : type($result)"
    disjoint = Keyword("disjoint")
    digits = Operands(INDEX)
    basis = Indices("static_basis")
    result = Result(INDEX)

    def verify(self) -> Iterator[str]:
        return self.verify_count(self.digits)

    def evaluate(self, machine: Machine, *operands: Any) -> Sequence[Any]:
        sizes = [machine.index(entry) for entry in self.basis]
        digits = [machine.index(digit) for digit in self.digits]
        if self.disjoint:
            is_below = all(digit < size for digit, size in zip(reversed(digits), reversed(sizes)))
            if (
                not is_below or min([*digits[1:], *sizes], default=0) < 0
            ):  # only the first index may be negative
                raise Undefined(f"the indices {digits} are not disjoint in the basis {sizes}")
        total = 0
        for digit, stride in zip(digits, _strides(sizes, len(digits), machine)):
            total = _fitting(total + _fitting(digit * stride, machine), machine)
        return [total]
