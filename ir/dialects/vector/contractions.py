"""The vector ops that run a nest of loops over their lanes."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from ...affine import Input
from ...attributes import ArrayAttr, IntegersAttr, OpaqueAttr, StringAttr
from ...core import Value
from ...fields import VECTOR, Operand, Operands, Property, Result, like
from ...layout import Layout
from ...semantics import Machine, RuntimeValue
from ...text.parser import Parser, Pending, Unsupported
from ...text.printer import Printer
from ...types import FloatType, VectorType, element_of
from .. import arith
from .arithmetic import Maskable, combiner_for
from .running import combined, lanes_of, vector_type

Loops = Sequence[int]  # for each dimension of a value, the loop that runs along it


def _shape(value: Value) -> tuple[int, ...]:
    return value.type.shape if isinstance(value.type, VectorType) else ()


class Contraction(Maskable):
    """At each point of its loops, joins the product of its factors into one lane of the result."""

    is_pure = True

    def parts(self) -> tuple[Sequence[Loops], Loops]:
        """The loops of each factor, and of the result. An operand after the factors starts it."""
        raise NotImplementedError

    @property
    def word(self) -> str:
        """How lanes are joined, such as "add"."""
        kind = re.search(r"(\w+)\s*>$", str(self.attributes.get("kind", "<add>")))
        return kind[1] if kind else ""

    @property
    def is_modelled(self) -> bool:
        """False if it converts its lanes, or has scalable ones, or a kind that is not known."""
        types = [value.type for value in (*self.operands, *self.results)]
        is_fixed = not any(getattr(type_, "scalable", ()) for type_ in types)
        element = element_of(types[0])
        return (
            is_fixed
            and {*map(element_of, types)} == {element}
            and bool(combiner_for(self.word, element))
        )

    def _lengths(self) -> Mapping[int, int] | None:
        factors, joined = self.parts()
        lengths: dict[int, int] = {}
        for loops, value in zip(
            (*factors, joined), (*self.operands[: len(factors)], *self.results)
        ):
            sizes = zip(loops, _shape(value))
            if len(loops) != len(_shape(value)) or any(
                lengths.setdefault(k, n) != n for k, n in sizes
            ):
                return None
        return lengths

    def verify(self) -> Iterator[str]:
        if self._lengths() is None:
            yield "the shapes of its operands and its result do not agree"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        (factors, joined), lengths, result = self.parts(), self._lengths() or {}, self.results[0]
        element = element_of(result.type)
        given = [
            lanes_of(machine, held, value.type) if isinstance(value.type, VectorType) else [held]
            for held, value in zip(operands, self.operands)
        ]
        terms: dict[int, list[RuntimeValue]] = {
            k: [lane] for rest in given[len(factors) :] for k, lane in enumerate(rest)
        }
        multiply = arith.MulF if isinstance(element, FloatType) else arith.MulI
        for numbers in itertools.product(*map(range, lengths.values())):
            point = dict(zip(lengths, numbers))
            *lanes, place = (
                Layout.row_major([lengths[k] for k in loops]).address([point[k] for k in loops])
                for loops in (*factors, joined)
            )
            product = combined(
                machine, multiply, element, [each[k] for each, k in zip(given, lanes)]
            )
            terms.setdefault(place, []).append(product)
        if isinstance(element, FloatType) and len(given) > len(factors):
            machine.note_choice()  # a lowering may fuse the products, or join them in another order
        combiner = combiner_for(self.word, element)
        assert combiner
        totals = tuple(combined(machine, combiner, element, terms[k]) for k in sorted(terms))
        return [totals if isinstance(result.type, VectorType) else totals[0]]


class Transpose(Contraction):
    """Permutes the dimensions of a vector."""

    name = "vector.transpose"
    permutation = Property(IntegersAttr)
    vector = Operand(VECTOR)
    result = Result(VECTOR)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, " $vector,", pending)
        pending.attributes["permutation"] = IntegersAttr(
            tuple(parser.enclosed("[", parser.integer))
        )
        parser.syntax(cls, _TYPES, pending)

    def print(self, printer: Printer) -> str:
        return (
            f" {printer.value(self.vector)}, {list(self.permutation)}{printer.syntax(self, _TYPES)}"
        )

    def parts(self) -> tuple[Sequence[Loops], Loops]:
        return [range(len(vector_type(self.vector).shape))], self.permutation


_TYPES = "$attrs : type($vector) to type($result)"


class MultiReduction(Contraction):
    """Joins the lanes along some dimensions."""

    name = "vector.multi_reduction"
    kind = Property(OpaqueAttr)
    reduction_dims = Property(IntegersAttr)
    vector = Operand(VECTOR)
    initial = Operand(like("result"))
    result = Result()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.accept("#vector.kind")
        parser.expect("<")
        pending.attributes["kind"] = OpaqueAttr(f"#vector.kind<{parser.word('a kind')}>")
        parser.syntax(cls, ">, $vector, $initial$attrs", pending)
        pending.attributes["reduction_dims"] = IntegersAttr(
            tuple(parser.enclosed("[", parser.integer))
        )
        parser.syntax(cls, _TYPES.removeprefix("$attrs"), pending)

    def print(self, printer: Printer) -> str:
        attributes = printer.remaining(self, "kind", "reduction_dims")
        head = f" <{self.word}>, {printer.values(self.operands)}{attributes}"
        return f"{head} {list(self.reduction_dims)} : {self.vector.type} to {self.result.type}"

    def parts(self) -> tuple[Sequence[Loops], Loops]:
        dims = range(len(vector_type(self.vector).shape))
        return [dims], [dim for dim in dims if dim not in self.reduction_dims]


class OuterProduct(Contraction):
    """Each lane of one vector times each of another, or times a scalar."""

    name = "vector.outerproduct"
    lhs = Operand(VECTOR)
    rhs = Operand()
    initial = Operands(like("result"))
    result = Result(VECTOR)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, _OUTER, pending)
        (left,), (right,) = pending.types["lhs"], pending.types["rhs"]
        if not isinstance(left, VectorType) or left.scalable or getattr(right, "scalable", ()):
            raise Unsupported
        pending.types["result"] = [
            VectorType(left.shape + getattr(right, "shape", ()), left.element)
        ]

    def print(self, printer: Printer) -> str:
        return printer.syntax(self, _OUTER)

    def parts(self) -> tuple[Sequence[Loops], Loops]:
        second = [1] if _shape(self.rhs) else []
        return [[0], second], [0, *second]


_OUTER = " $lhs, $rhs{?, $initial?}$attrs : type($lhs), type($rhs)"


class Contract(Contraction):
    """A product of two vectors, along the loops that its maps give."""

    name = "vector.contract"
    indexing_maps = Property(ArrayAttr)
    iterator_types = Property(ArrayAttr)
    kind = Property(OpaqueAttr, optional=True)
    lhs = Operand(VECTOR)
    rhs = Operand(VECTOR)
    initial = Operand(like("result"))
    result = Result()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        trait = parser.attribute().value
        pending.attributes.update(trait if isinstance(trait, tuple | dict) else {})
        if not isinstance(kinds := pending.attributes.get("iterator_types"), ArrayAttr):
            raise Unsupported
        pending.attributes["iterator_types"] = ArrayAttr(
            tuple(
                OpaqueAttr(f"#vector.iterator_type<{kind.value}>")
                if isinstance(kind, StringAttr)
                else kind
                for kind in kinds.value
            )
        )
        parser.syntax(cls, _CONTRACTED, pending)

    def print(self, printer: Printer) -> str:
        kinds = ", ".join(
            '"parallel"' if "parallel" in str(k) else '"reduction"' for k in self.iterator_types
        )
        trait = f"indexing_maps = {self.attributes['indexing_maps']}, iterator_types = [{kinds}]"
        return f" {{{trait}, kind = #vector.kind<{self.word}>}}{printer.syntax(self, _CONTRACTED)}"

    def parts(self) -> tuple[Sequence[Loops], Loops]:
        *factors, joined = (
            [each.position for each in map_.value.results if isinstance(each, Input)]
            for map_ in self.indexing_maps
        )
        return factors, joined


_CONTRACTED = " $lhs, $rhs, $initial$attrs : type($lhs), type($rhs) into type($result)"
