"""Index arithmetic, loads and stores."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence

from ...affine import AffineMap, Number
from ...attributes import AffineMapAttr
from ...core import Effect, Operation, Value
from ...fields import (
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
from ...layout import Layout
from ...semantics import Machine, RuntimeValue, Undefined
from ...text.parser import Parser, Pending, Unsupported
from ...text.printer import Printer
from ...types import INDEX, VectorType
from .. import memref
from .maps import (
    apply_map,
    fitting,
    miscounted,
    parse_application,
    parse_inline_map,
    print_application,
    print_inline_map,
)


class Application(Operation):
    """An op that applies an affine map to its operands and gives one index."""

    is_pure = True
    map = Property(AffineMapAttr)
    inputs = Operands(INDEX)
    result = Result(INDEX)

    @property
    def can_fail(self) -> bool:
        return True

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parse_application(parser, pending, "map", "inputs")
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        return f" {print_application(printer, self, 'map', self.inputs)}{printer.remaining(self)}"

    def verify(self) -> Iterator[str]:
        yield from miscounted(self.map, self.inputs)
        if not self.map.results or (len(self.map.results) > 1 and isinstance(self, Apply)):
            yield f"the map has {len(self.map.results)} results"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        results = apply_map(self.map, self.inputs, machine)
        return [max(results) if isinstance(self, Max) else min(results)]


class Apply(Application):
    """The one result of an affine map."""

    name = "affine.apply"


class Min(Application):
    """The smallest result of an affine map."""

    name = "affine.min"


class Max(Application):
    """The largest result of an affine map."""

    name = "affine.max"


class Access(memref.Access):
    """A load or a store whose indices are the results of an affine map."""

    map = Property(AffineMapAttr)

    @property
    def index_map(self) -> AffineMap:
        return self.map

    def position(self, machine: Machine) -> Sequence[int]:
        return apply_map(self.map, self.indices, machine)

    def verify(self) -> Iterator[str]:
        yield from miscounted(self.map, self.indices)
        yield from super().verify()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, cls.syntax, pending)
        pending.attributes["map"], pending.operands["indices"] = parse_inline_map(parser, "[")
        parser.syntax(cls, "$attrs : type($memref)", pending)

    def print(self, printer: Printer) -> str:
        indices = print_inline_map(printer, self.map, self.indices)
        tail = printer.syntax(self, "$attrs : type($memref)")
        return f"{printer.syntax(self, self.syntax)}[{indices}]{tail}"


class Load(Access):
    """Reads one element, at indices that an affine map gives."""

    name = "affine.load"
    syntax = " $memref"
    memref = Operand(RANKED, Effect.READ)
    indices = Operands(INDEX)
    result = Result(element_of("memref"))


class Store(Access):
    """Writes one element, at indices that an affine map gives."""

    name = "affine.store"
    syntax = " $value, $memref"
    is_store = True
    value = Operand(element_of("memref"), Effect.CAPTURE)
    memref = Operand(RANKED, Effect.WRITE)
    indices = Operands(INDEX)


class MixedRadix(Operation):
    """Converts between an index and its digits in a basis.

    The form on vectors, lane by lane, is unknown.
    """

    is_pure = True
    basis: Indices

    @property
    def can_fail(self) -> bool:
        return True

    @property
    def is_modelled(self) -> bool:
        return not any(isinstance(result.type, VectorType) for result in self.results)

    def formulas(
        self, index: Callable[[int | Value], Number], divide: Callable[[Number, Number], Number]
    ) -> list[Number]:
        """The results, over any kind of number. `divide` rounds down."""
        raise NotImplementedError

    def weights(self, count: int, index: Callable[[int | Value], Number]) -> tuple[Number, ...]:
        """The weight of each of `count` digits. The outermost size plays no part."""
        return Layout.row_major([1, *map(index, self.basis)][-count:]).strides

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
            # Ahead of `is_modelled`, since the operands would be taken for indices.
            raise Unsupported


class Delinearize(MixedRadix):
    """Splits an index into its digits in a basis."""

    name = "affine.delinearize_index"
    syntax = " $linear into ($basis)$attrs : type($outputs)"
    linear = Operand(INDEX)
    basis = Indices("static_basis")
    outputs = Results(INDEX)

    def verify(self) -> Iterator[str]:
        return self.verify_count(self.results)

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        sizes = [machine.index(entry) for entry in self.basis]
        if any(size <= 0 for size in sizes):
            raise Undefined(f"the basis {sizes} is not positive")
        fitting(math.prod(sizes), machine)
        return self.formulas(machine.index, operator.floordiv)

    def formulas(
        self, index: Callable[[int | Value], Number], divide: Callable[[Number, Number], Number]
    ) -> list[Number]:
        rest, digits = index(self.linear), []
        for weight in self.weights(len(self.results), index):
            digits.append(divide(rest, weight))
            rest = rest - digits[-1] * weight
        return digits


class Linearize(MixedRadix):
    """Joins digits in a basis into one index."""

    name = "affine.linearize_index"
    syntax = "$disjoint [$digits] by ($basis)$attrs : type($result)"
    disjoint = Keyword("disjoint")
    digits = Operands(INDEX)
    basis = Indices("static_basis")
    result = Result(INDEX)

    def verify(self) -> Iterator[str]:
        return self.verify_count(self.digits)

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        sizes = [machine.index(entry) for entry in self.basis]
        digits = [machine.index(digit) for digit in self.digits]
        if self.disjoint:
            is_below = all(digit < size for digit, size in zip(reversed(digits), reversed(sizes)))
            # Only the first index may be negative.
            if not is_below or min([*digits[1:], *sizes], default=0) < 0:
                raise Undefined(f"the indices {digits} are not disjoint in the basis {sizes}")
        total = 0
        for digit, weight in zip(digits, self.weights(len(digits), machine.index)):
            total = fitting(total + fitting(digit * fitting(weight, machine), machine), machine)
        return [total]

    def formulas(
        self, index: Callable[[int | Value], Number], divide: Callable[[Number, Number], Number]
    ) -> list[Number]:
        weights = self.weights(len(self.digits), index)
        return [sum(index(digit) * weight for digit, weight in zip(self.digits, weights))]
