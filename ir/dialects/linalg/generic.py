"""`linalg.generic`, and the ops whose maps follow from their ranks and one list of dimensions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from ...accesses import identity_map
from ...affine import AffineMap
from ...attributes import ArrayAttr, DictAttr, IntegersAttr, OpaqueAttr, StringAttr, show_entries
from ...core import Effect, Operation, Value
from ...fields import Operands, Property, Results
from ...text.parser import Parser, Pending, Unsupported
from ...text.printer import Printer
from ...types import MemRefType
from .bodies import Body, computes
from .operands import Segmented, parse_operands, print_operands
from .structured import Structured, maps_in, picking, rank_of

_ITERATOR = re.compile(r"#linalg\.iterator_type<\s*(parallel|reduction)\s*>")


class Generic(Segmented):
    """Runs its body at each point of the loops that its maps range over."""

    name = "linalg.generic"
    indexing_maps = Property(ArrayAttr)
    iterator_types = Property(ArrayAttr)
    doc = Property(StringAttr, optional=True)
    library_call = Property(StringAttr, optional=True)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        traits = parser.attribute()
        if not isinstance(traits, DictAttr):
            raise Unsupported
        pending.attributes |= dict(traits.value)
        iterators = pending.attributes.get("iterator_types")
        if not isinstance(iterators, ArrayAttr) or "indexing_maps" not in pending.attributes:
            parser.fail("linalg.generic needs 'indexing_maps' and 'iterator_types'", parser.end - 1)
        pending.attributes["iterator_types"] = ArrayAttr(
            tuple(
                OpaqueAttr(f"#linalg.iterator_type<{kind.value}>")
                if isinstance(kind, StringAttr)
                else kind
                for kind in iterators.value
            )
        )
        parse_operands(parser, pending)
        if parser.accept("attrs"):
            parser.expect("=")
            pending.attributes |= parser.dictionary()
        pending.regions.append(parser.region())

    def print(self, printer: Printer) -> str:
        traits = {key: self.attributes[key] for key in self.fields if key in self.attributes}
        traits["iterator_types"] = ArrayAttr(tuple(map(StringAttr, self.iterators)))
        return (
            f" {show_entries(sorted(traits.items()))}{print_operands(printer, self.ins, self.outs)}"
            f"{printer.remaining(self, keyword='attrs =')}"
            f" {printer.region(self.regions[0], labelled=True)}"
        )

    @property
    def iterators(self) -> list[str]:
        """For each loop, "parallel" or "reduction"."""
        matches = (_ITERATOR.fullmatch(str(kind.value)) for kind in self.iterator_types)
        return [found[1] for found in matches if found]

    @property
    def loop_count(self) -> int:
        return len(self.iterator_types)

    @property
    def parallel_loops(self) -> Sequence[int]:
        return [loop for loop, kind in enumerate(self.iterators) if kind == "parallel"]

    def stated_maps(self) -> Sequence[AffineMap] | None:
        if len(self.iterators) != self.loop_count:
            return None
        return maps_in(self.attributes["indexing_maps"])


class Ranked(Structured):
    """A structured op on memrefs alone, whose operands are one list."""

    buffers = Operands(effect=Effect.READ | Effect.WRITE)
    tensors = Results()
    listed: ClassVar[str] = ""  # the attribute that lists dimensions, if it has one

    @staticmethod
    def inputs_among(operand_count: int) -> int:
        """How many of so many operands are inputs."""
        return operand_count - 1

    @property
    def input_count(self) -> int:
        return self.inputs_among(len(self.operands))

    @property
    def is_modelled(self) -> bool:
        return all(isinstance(v.type, MemRefType) for v in self.operands) and super().is_modelled

    @classmethod
    def parse_heading(cls, parser: Parser, pending: Pending) -> None:
        """Reads the operands, the list of dimensions and the attributes."""
        parse_operands(parser, pending)
        pending.operands["buffers"] = pending.operands["inputs"] + pending.operands["outputs"]
        pending.types["buffers"] = pending.types["inputs"] + pending.types["outputs"]
        if len(pending.types["inputs"]) != cls.inputs_among(len(pending.types["buffers"])):
            raise Unsupported
        if cls.listed:
            parser.expect(cls.listed, "=")
            dimensions = parser.enclosed("[", parser.integer)
            pending.attributes[cls.listed] = IntegersAttr(tuple(dimensions))
        parser.optional_attributes(pending)

    def print(self, printer: Printer) -> str:
        text = print_operands(printer, self.ins, self.outs)
        if self.listed:
            text += f" {self.listed} = {list(self.attributes[self.listed].value)}"
        return text + printer.remaining(self)

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        # Unlike the other ops, these do not take a `?` beside a static size.
        shapes = [getattr(operand.type, "shape", ()) for operand in self.operands]
        stated: dict[int, object] = {}
        for loop, operand, dimension in self.whole_dimensions():
            size = shapes[operand][dimension]
            if stated.setdefault(loop, size) != size:
                yield (
                    f"dimension {dimension} of {self.operands[operand]} has size {size},"
                    f" not {stated[loop]}"
                )


class WithPayload(Ranked):
    """An op whose body is written out, or is named as one op: `{ arith.addf }`."""

    @staticmethod
    def payload_operands(arguments: Sequence[Value]) -> Sequence[Value]:
        """Those of the body's arguments that the op of the short form takes."""
        raise NotImplementedError

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        start = parser.end - len(cls.name)
        if not parser.accept("{"):
            cls.parse_heading(parser, pending)
            pending.regions.append(parser.region(parser.enclosed("(", parser.argument)))
            return
        name = parser.name("an operation")
        attributes = parser.dictionary() if parser.at("{") else {}
        parser.expect("}")
        cls.parse_heading(parser, pending)
        body = Body((parser.source, start), pending.types["buffers"])
        operands = cls.payload_operands(body.arguments)
        result = body.add(name, operands, body.arguments[-1].type, attributes)
        pending.regions.append(body.yielding(result))
        pending.spelling.add("short")

    def _payload(self) -> Operation | None:
        """The one op of the body, if the short form was read and still describes it."""
        op = self.body.first
        if "short" not in self.spelling or not op or op.next is not self.body.last:
            return None
        takes_arguments = list(op.operands) == list(self.payload_operands(self.body.arguments))
        return op if takes_arguments and list(self.yielded) == op.results else None

    def print(self, printer: Printer) -> str:
        heading = super().print(printer)
        if payload := self._payload():
            entries = f" {show_entries(payload.attributes.items())}" if payload.attributes else ""
            return f" {{ {payload.name}{entries} }}{heading}"
        arguments = ", ".join(
            f"{printer.rename_on_clash(argument)}: {argument.type}"
            f" {self.body.locations.get(argument.index, '')}".rstrip()
            for argument in self.body.arguments
        )
        return f"{heading} ({arguments}) {printer.region(self.regions[0])}"


class Map(WithPayload):
    """Computes each element of its output from the same element of each input."""

    name = "linalg.map"

    @staticmethod
    def payload_operands(arguments: Sequence[Value]) -> Sequence[Value]:
        return arguments[:-1]

    def stated_maps(self) -> Sequence[AffineMap]:
        return [identity_map(rank_of(self.operands[-1])) for _ in self.operands]


def _others(rank: int, dimensions: Sequence[int]) -> AffineMap:
    """The map that gives all dimensions but these."""
    return picking(rank, [dimension for dimension in range(rank) if dimension not in dimensions])


class Reduce(WithPayload):
    """Folds some dimensions of its inputs into its outputs."""

    name = "linalg.reduce"
    listed = "dimensions"
    dimensions = Property(IntegersAttr)

    @staticmethod
    def payload_operands(arguments: Sequence[Value]) -> Sequence[Value]:
        return [arguments[-1], *arguments[:-1]]

    @staticmethod
    def inputs_among(operand_count: int) -> int:
        return operand_count // 2

    def stated_maps(self) -> Sequence[AffineMap]:
        rank = rank_of(self.operands[0])
        kept = _others(rank, self.dimensions)
        return [identity_map(rank) for _ in self.ins] + [kept for _ in self.ins]

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        if list(self.dimensions) != [k for k in range(self.loop_count) if k in self.dimensions]:
            yield f"{list(self.dimensions)} must list dimensions of its inputs, in rising order"


class Rearranging(Ranked):
    """An op that moves the elements of one memref to another."""

    @property
    def is_printed_whole(self) -> bool:
        return "generic" in self.spelling or computes(self.body, self.body.arguments[0])

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        start = parser.end - len(cls.name)
        cls.parse_heading(parser, pending)
        body = Body((parser.source, start), pending.types["buffers"])
        pending.regions.append(body.yielding(body.arguments[0]))


class Transpose(Rearranging):
    """Copies a memref. Dimension `k` of the output is dimension `permutation[k]` of the input."""

    name = "linalg.transpose"
    listed = "permutation"
    permutation = Property(IntegersAttr)

    def stated_maps(self) -> Sequence[AffineMap]:
        rank = len(self.permutation)
        inverse = sorted(range(rank), key=self.permutation.__getitem__)
        return [picking(rank, inverse), identity_map(rank)]

    def verify(self) -> Iterator[str]:
        if sorted(self.permutation) != list(range(len(self.permutation))):
            yield f"{list(self.permutation)} is not a permutation"
        yield from super().verify()


class Broadcast(Rearranging):
    """Repeats a memref along the `dimensions` that its output adds."""

    name = "linalg.broadcast"
    listed = "dimensions"
    dimensions = Property(IntegersAttr)

    def stated_maps(self) -> Sequence[AffineMap]:
        rank = rank_of(self.operands[-1])
        return [_others(rank, self.dimensions), identity_map(rank)]

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        if sorted(self.dimensions) != [k for k in range(self.loop_count) if k in self.dimensions]:
            yield f"{list(self.dimensions)} must list dimensions of its output, each once"
