"""The pure ops that make, reshape and reduce vectors. Those of arith and math work lane by lane."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence

from ...affine import Number
from ...attributes import IntegersAttr, OpaqueAttr
from ...core import Operation
from ...fields import VECTOR, Flags, Kind, Operand, Operands, Property, Result, element_of
from ...layout import Layout
from ...semantics import POISON, Machine, RuntimeValue
from ...text.parser import Parser, Pending
from ...text.printer import Printer
from ...types import I1, INDEX, FloatType, IndexType, IntegerType, Type, VectorType, agree
from .. import arith
from .. import math as math_ops
from .running import combined, lanes_of, positions_in, vector_type

MASK = Kind("a vector of i1", lambda t: isinstance(t, VectorType) and t.element == I1)

_INTEGER_KINDS = {
    "add": arith.AddI,
    "mul": arith.MulI,
    "minui": arith.MinUI,
    "minsi": arith.MinSI,
    "maxui": arith.MaxUI,
    "maxsi": arith.MaxSI,
    "and": arith.AndI,
    "or": arith.OrI,
    "xor": arith.XOrI,
}
_FLOAT_KINDS = {
    "add": arith.AddF,
    "mul": arith.MulF,
    "minnumf": arith.MinNumF,
    "maxnumf": arith.MaxNumF,
    "minimumf": arith.MinimumF,
    "maximumf": arith.MaximumF,
}


class Broadcast(Operation):
    """Repeats a scalar, or a vector along its new and its unit dimensions."""

    name = "vector.broadcast"
    syntax = " $source$attrs : type($source) to type($result)"
    is_pure = True
    source = Operand()
    result = Result(VECTOR)

    def verify(self) -> Iterator[str]:
        source, result = self.source.type, vector_type(self.result)
        shape, element = (), source
        if isinstance(source, VectorType):
            shape, element = source.shape, source.element
        pairs = zip(reversed(shape), reversed(result.shape))
        fits = len(shape) <= len(result.shape) and all(have in (1, want) for have, want in pairs)
        if not fits or not agree(element, result.element):
            yield f"{source} cannot be broadcast to {result}"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        source, positions = self.source.type, positions_in(vector_type(self.result))
        if not isinstance(source, VectorType):
            return [tuple(operands[0] for _ in positions)]
        lanes, added = lanes_of(machine, operands[0], source), len(positions[0]) - len(source.shape)
        dense = Layout.row_major(source.shape)
        strides = (0 if size == 1 else stride for size, stride in zip(dense.sizes, dense.strides))
        repeating = dense._replace(strides=tuple(strides))
        return [tuple(lanes[repeating.address(position[added:])] for position in positions)]


class ShapeCast(Operation):
    """The same lanes in the same order, in another shape."""

    name = "vector.shape_cast"
    syntax = " $source$attrs : type($source) to type($result)"
    is_pure = True
    source = Operand(VECTOR)
    result = Result(VECTOR)

    def verify(self) -> Iterator[str]:
        source, result = vector_type(self.source), vector_type(self.result)
        has_as_many = math.prod(source.shape) == math.prod(result.shape)
        scales_alike = len(source.scalable) == len(result.scalable)
        if not (has_as_many and scales_alike and agree(source.element, result.element)):
            yield f"{source} and {result} do not have the same lanes"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return operands


class Shuffle(Operation):
    """Picks rows from two vectors, numbered as if the second followed the first. -1 is poison."""

    name = "vector.shuffle"
    is_pure = True
    first = Operand(VECTOR)
    second = Operand(VECTOR)
    picks = Property(IntegersAttr, "mask")
    result = Result(VECTOR)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, "$first, $second", pending)
        picks = parser.enclosed("[", parser.integer)
        pending.attributes["mask"] = IntegersAttr(tuple(picks))
        parser.syntax(cls, "$attrs : type($first), type($second)", pending)
        (source,) = pending.types["first"]
        if isinstance(source, VectorType) and picks:
            source = VectorType((len(picks), *source.shape[1:]), source.element)
        pending.types["result"] = [source]

    def print(self, printer: Printer) -> str:
        types = printer.syntax(self, "$attrs : type($first), type($second)")
        return f" {printer.values(self.operands)} {list(self.picks)}{types}"

    def verify(self) -> Iterator[str]:
        first, second, result = map(vector_type, (self.first, self.second, self.result))
        rows = sum((each.shape or (1,))[0] for each in (first, second))
        is_alike = len(first.shape) == len(second.shape) and first.shape[1:] == second.shape[1:]
        if not (is_alike and agree(first.element, second.element)):
            yield f"{first} and {second} do not have the same rows"
        if first.scalable or second.scalable or result.scalable:
            yield "cannot take a scalable vector"
        if not all(-1 <= pick < rows for pick in self.picks):
            yield f"there are only {rows} rows to pick from"
        has_shape = result.shape == (len(self.picks), *first.shape[1:])
        if not (has_shape and agree(first.element, result.element)):
            yield f"{result} is not {len(self.picks)} rows of {first}"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        sides = zip(operands, map(vector_type, self.operands))
        lanes = [lane for vector, type_ in sides for lane in lanes_of(machine, vector, type_)]
        width = math.prod(vector_type(self.result).shape[1:])
        picked = (
            POISON if row < 0 else lanes[row * width + k]
            for row in self.picks
            for k in range(width)
        )
        return [tuple(picked)]


def _corner(type_: VectorType, limits: Sequence[int]) -> tuple[int, ...]:
    """The mask that is true below the limit in each dimension. One of rank 0 has one limit."""
    return tuple(
        -1 if all(index < limit for index, limit in zip(position or (0,), limits)) else 0
        for position in positions_in(type_)
    )


def _miscounted(type_: VectorType, count: int) -> Iterator[str]:
    if count != (wanted := len(type_.shape) or 1):
        yield f"{type_} needs {wanted} limits, but {count} are given"


class CreateMask(Operation):
    """A mask that is true where each index is below an operand."""

    name = "vector.create_mask"
    syntax = " $limits$attrs : type($result)"
    is_pure = True
    result_hint = "mask"
    limits = Operands(INDEX)
    result = Result(MASK)

    def verify(self) -> Iterator[str]:
        return _miscounted(vector_type(self.result), len(self.limits))

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        type_ = vector_type(self.result)
        return machine.compute(self, lambda *limits: _corner(type_, limits), operands)


class ConstantMask(Operation):
    """A mask that is true where each index is below a literal."""

    name = "vector.constant_mask"
    is_pure = True
    result_hint = "mask"
    limits = Property(IntegersAttr, "mask_dim_sizes")
    result = Result(MASK)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        limits = parser.enclosed("[", parser.integer)
        pending.attributes["mask_dim_sizes"] = IntegersAttr(tuple(limits))
        parser.syntax(cls, "$attrs : type($result)", pending)

    def print(self, printer: Printer) -> str:
        return f" {list(self.limits)}{printer.syntax(self, '$attrs : type($result)')}"

    def verify(self) -> Iterator[str]:
        return _miscounted(vector_type(self.result), len(self.limits))

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return [_corner(vector_type(self.result), self.limits)]


class Fma(math_ops.Fma):
    """`a * b + c` in each lane."""

    name = "vector.fma"
    syntax = " $a, $b, $c$attrs : type($result)"

    def has_choice(self, *operands: Number) -> bool:
        """LLVM may round the product too, on a target that has no fused instruction."""
        rounded = arith.float_format(self.result.type).round
        a, b, c = operands
        fused, twice = rounded(self.scalar(0, a, b, c)), rounded(rounded(a * b) + c)
        return fused != twice and not (math.isnan(fused) and math.isnan(twice))

    def verify(self) -> Iterator[str]:
        if not isinstance(self.result.type, VectorType):
            yield f"'result' must be a vector, not {self.result.type}"


def combiner_for(word: str, element: Type) -> type[Operation] | None:
    """The op that joins two lanes by a kind such as "add"; None if it does not suit them."""
    if isinstance(element, FloatType):
        return _FLOAT_KINDS.get(word)
    return _INTEGER_KINDS.get(word) if isinstance(element, IntegerType | IndexType) else None


class Maskable(Operation):
    """A pure op that leaves out some lanes if it stands in a `vector.mask`."""

    @property
    def is_inert(self) -> bool:
        return super().is_inert and not (self.parent and self.parent.name == "vector.mask")


class Reduction(Maskable):
    """Joins the lanes into one scalar, from left to right, after the `initial` value if any."""

    name = "vector.reduction"
    syntax = ", $vector{?, $initial?}$fastmath$attrs : type($vector) into type($result)"
    is_pure = True
    kind = Property(OpaqueAttr)
    fastmath = Flags("fastmath")
    vector = Operand(VECTOR)
    initial = Operands(element_of("vector"))
    result = Result(element_of("vector"))

    @property
    def word(self) -> str:
        """The kind as it is written between the brackets, such as "add"."""
        found = re.fullmatch(r"#vector\.kind<\s*(\w+)\s*>", self.kind)
        return found[1] if found else ""

    @property
    def is_modelled(self) -> bool:
        """False for a kind that another version of MLIR has."""
        return self.word in _INTEGER_KINDS or self.word in _FLOAT_KINDS

    @property
    def combiner(self) -> type[Operation] | None:
        """The op that joins two lanes; None if the kind does not suit their type."""
        return combiner_for(self.word, self.result.type)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.accept("#vector.kind")
        parser.expect("<")
        pending.attributes["kind"] = OpaqueAttr(f"#vector.kind<{parser.word('a kind')}>")
        parser.expect(">")
        super().parse(parser, pending)

    def print(self, printer: Printer) -> str:
        return f" <{self.word}>{super().print(printer)}"

    def verify(self) -> Iterator[str]:
        if len(vector_type(self.vector).shape) > 1 or len(self.initial) > 1:
            yield "needs a vector of at most one dimension, and at most one initial value"
        if not self.combiner:
            yield f"'{self.word}' does not apply to {self.result.type}"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        vector, *initial = operands
        combiner = self.combiner
        assert combiner
        if self.fastmath and vector is not POISON:
            machine.note_choice()  # the lanes may be joined in another order
        if combiner is arith.AddF and not initial:
            initial = [0.0]  # as LLVM does, so that a sum of -0.0 is 0.0
        lanes = lanes_of(machine, vector, vector_type(self.vector))
        return [combined(machine, combiner, self.result.type, [*initial, *lanes])]
