"""The ops whose name implies their body. Most of them are made from the rows of a table."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from ...accesses import identity_map
from ...affine import AffineMap
from ...attributes import AffineMapAttr, ArrayAttr, Attributes, LiteralAttr, OpaqueAttr
from ...core import Value
from ...fields import Property
from ...semantics import Machine, RuntimeValue, known_memref
from ...text.parser import Parser, Pending, Unsupported
from ...text.printer import Printer
from ...types import MemRefType, Type
from ..memref import differ
from . import table
from .bodies import Body, computes
from .operands import Segmented, parse_operands, print_operands
from .structured import maps_in, picking, rank_of

# MLIR takes the maps of most ops with a row from this attribute, if it is there.
_CACHED_MAPS = "linalg.memoized_indexing_maps"


def _case(attributes: Attributes, key: str) -> str:
    """The word in an attribute such as `#linalg.type_fn<cast_signed>`; empty if there is none."""
    found = re.search(r"<\s*(\w+)\s*>", str(attributes[key].value)) if key in attributes else None
    return found[1] if found else ""


class Named(Segmented):
    """A structured op whose custom form has no body. In generic form, the body may do anything."""

    @classmethod
    def compute(cls, body: Body, attributes: Attributes) -> Value:
        """Adds the ops that the name implies to `body`, and returns the element to write."""
        raise NotImplementedError

    @property
    def is_printed_whole(self) -> bool:
        if "generic" in self.spelling:
            return True
        body = Body(None, [operand.type for operand in self.operands])
        try:
            wanted = self.compute(body, self.attributes)
        except Unsupported:
            return False
        return computes(self.body, wanted)

    @classmethod
    def implied_maps(cls, types: Sequence[Type]) -> Sequence[AffineMap]:
        """The `indexing_maps` that the custom form may leave out, but the generic form may not."""
        return ()

    @classmethod
    def parse_clauses(cls, parser: Parser, pending: Pending) -> None:
        """Reads what stands between the name and the attributes."""
        if "indexing_maps" in cls.fields and parser.accept("indexing_maps"):
            parser.expect("=")
            pending.attributes["indexing_maps"] = parser.attribute()

    def print_clauses(self) -> str:
        """What stands between the name and the attributes."""
        has_maps = "indexing_maps" in self.fields and "indexing_maps" in self.attributes
        are_implied = "implied maps" in self.spelling and list(self.maps) == list(
            self.implied_maps([operand.type for operand in self.operands])
        )
        if has_maps and not are_implied:
            return f" indexing_maps = {self.attributes['indexing_maps']}"
        return ""

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        start = parser.end - len(cls.name)
        cls.parse_clauses(parser, pending)
        parse_operands(parser, pending)
        parser.optional_attributes(pending)
        if len(pending.types["outputs"]) != 1 or not pending.types["inputs"] or parser.at("->"):
            raise Unsupported
        types = pending.types["inputs"] + pending.types["outputs"]
        if "indexing_maps" not in pending.attributes and (maps := cls.implied_maps(types)):
            pending.attributes["indexing_maps"] = ArrayAttr(tuple(map(AffineMapAttr, maps)))
            pending.spelling.add("implied maps")
        body = Body((parser.source, start), types)
        pending.regions.append(body.yielding(cls.compute(body, pending.attributes)))

    def print(self, printer: Printer) -> str:
        operands = print_operands(printer, self.ins, self.outs)
        return f"{self.print_clauses()}{printer.remaining(self)}{operands}"


class Pointwise(Named):
    """Applies `function` to the same element of each input. An input of rank 0 is repeated."""

    function: ClassVar[str]

    @classmethod
    def compute(cls, body: Body, attributes: Attributes) -> Value:
        return body.apply(cls.function, *body.arguments[:-1])

    def stated_maps(self) -> Sequence[AffineMap] | None:
        if _CACHED_MAPS in self.attributes:
            return None
        rank = rank_of(self.operands[-1])
        return [identity_map(rank) if rank_of(v) else picking(rank, ()) for v in self.operands]


class Overwrite(Pointwise):
    """Writes its one input to every element of its one output, as that element's type."""

    @classmethod
    def compute(cls, body: Body, attributes: Attributes) -> Value:
        is_unsigned = cls is Copy and _case(attributes, "cast") == "cast_unsigned"
        return body.cast(body.arguments[0], body.arguments[-1].type, is_unsigned)

    @property
    def is_modelled(self) -> bool:
        return self.segments == (1, 1) and super().is_modelled

    @property
    def is_plain(self) -> bool:
        """Whether it moves values as they are. It may also convert them, or have any body."""
        return self.body.first is self.body.last and self.yielded[0] is self.body.arguments[0]


class Fill(Overwrite):
    """Writes one value to every element of a memref."""

    name = "linalg.fill"

    @property
    def is_modelled(self) -> bool:
        return super().is_modelled and not isinstance(self.inputs[0].type, MemRefType)

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        if not self.is_plain:
            return super().evaluate(machine, *operands)
        machine.fill(known_memref(machine, operands[1]), operands[0])
        return ()


class Copy(Overwrite):
    """Copies every element of one memref to another."""

    name = "linalg.copy"

    @property
    def is_modelled(self) -> bool:
        return super().is_modelled and isinstance(self.inputs[0].type, MemRefType)

    def verify(self) -> Iterator[str]:
        if self.is_modelled and rank_of(self.inputs[0]):
            source, target = self.inputs[0].type, self.outputs[0].type
            assert isinstance(source, MemRefType) and isinstance(target, MemRefType)
            if differ(source.shape, target.shape):
                yield f"the shapes of {source} and {target} differ"
        yield from super().verify()

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        if not self.is_plain or self.maps[0] != self.maps[1]:
            return super().evaluate(machine, *operands)
        machine.copy(*(known_memref(machine, each) for each in operands))
        return ()


class Elementwise(Named):
    """Applies the function that `kind` names to the elements that its maps pick."""

    name = "linalg.elementwise"
    kind = Property(OpaqueAttr)
    indexing_maps = Property(ArrayAttr)

    @classmethod
    def parse_clauses(cls, parser: Parser, pending: Pending) -> None:
        if parser.accept("<"):
            pending.attributes["kind"] = OpaqueAttr(f"#linalg.elementwise_kind<{parser.word()}>")
            pending.spelling.add("bare kind")
            parser.expect(">")
        else:
            parser.expect("kind", "=")
            pending.attributes["kind"] = parser.attribute()
        super().parse_clauses(parser, pending)

    def print_clauses(self) -> str:
        if "bare kind" in self.spelling:
            return f" <{_case(self.attributes, 'kind')}>{super().print_clauses()}"
        return f" kind={self.attributes['kind']}{super().print_clauses()}"

    @classmethod
    def implied_maps(cls, types: Sequence[Type]) -> Sequence[AffineMap]:
        return [identity_map(len(getattr(types[-1], "shape", ()))) for _ in types]

    @classmethod
    def compute(cls, body: Body, attributes: Attributes) -> Value:
        return body.apply(_case(attributes, "kind"), *body.arguments[:-1])

    def stated_maps(self) -> Sequence[AffineMap] | None:
        return maps_in(self.attributes.get("indexing_maps"))


class Reducing(Named):
    """Accumulates into its output, over the loops of its `row` in the table."""

    row: ClassVar[str]

    def stated_maps(self) -> Sequence[AffineMap] | None:
        if _CACHED_MAPS in self.attributes:
            return maps_in(self.attributes[_CACHED_MAPS])
        count = len(table.sliding_letters(self.row))
        strides, dilations = (self._steps(key, count) for key in ("strides", "dilations"))
        if strides is None or dilations is None:
            return None
        image, kernel, output = table.maps_of(self.row, strides, dilations)
        return [image, kernel, *(picking(image.dims, ()) for _ in self.inputs[2:]), output]

    def _steps(self, key: str, count: int) -> Sequence[int] | None:
        """The strides or the dilations. An op with no layout in its name has neither."""
        if key not in self.attributes or not count or self.name.endswith(f"conv_{count}d"):
            return [1 for _ in range(count)]
        given = self.attributes[key]
        steps = given.integers() if isinstance(given, LiteralAttr) else None
        return steps if steps and len(steps) == count and min(steps) > 0 else None


class Product(Reducing):
    """Adds the products of two inputs' elements to its output."""

    @classmethod
    def compute(cls, body: Body, attributes: Attributes) -> Value:
        if len(body.arguments) != 3:
            raise Unsupported
        *factors, total = body.arguments
        # LLVM ignores the `cast` of a batch_reduce_matmul.
        has_cast = "indexing_maps" in cls.fields and cls.name != "linalg.batch_reduce_matmul"
        is_unsigned = has_cast and _case(attributes, "cast") == "cast_unsigned"
        factors = [body.cast(factor, total.type, is_unsigned) for factor in factors]
        return body.apply("add", total, body.apply("mul", *factors))


class Remappable(Product):
    """A product that may be given other maps than those of its row."""

    indexing_maps = Property(ArrayAttr)

    @classmethod
    def implied_maps(cls, types: Sequence[Type]) -> Sequence[AffineMap]:
        return table.maps_of(cls.row) if cls.row else ()

    def stated_maps(self) -> Sequence[AffineMap] | None:
        return maps_in(self.attributes.get("indexing_maps"))


class Contract(Remappable):
    """Adds the products of two inputs' elements to its output, under any maps."""

    name = "linalg.contract"
    row = ""


class QuantizedProduct(Reducing):
    """A product of inputs from which their zero points are first subtracted."""

    @classmethod
    def compute(cls, body: Body, attributes: Attributes) -> Value:
        if len(body.arguments) != 5:
            raise Unsupported
        total = body.arguments[-1]
        factors = [
            body.apply("sub", body.cast(element, total.type), body.cast(zero_point, total.type))
            for element, zero_point in zip(body.arguments[:2], body.arguments[2:4])
        ]
        return body.apply("add", total, body.apply("mul", *factors))


class Pooling(Reducing):
    """Folds each window of its first input into its output, with `function`."""

    function: ClassVar[str]

    @classmethod
    def compute(cls, body: Body, attributes: Attributes) -> Value:
        if len(body.arguments) != 3:
            raise Unsupported
        element, _, total = body.arguments
        is_unsigned = cls.function.endswith("unsigned")
        return body.apply(cls.function, total, body.cast(element, total.type, is_unsigned))


TABLE_CLASSES: dict[str, type] = {}


def _declare(name: str, family: type[Named], **members: str) -> None:
    """Makes the class of one op. It has a name to import, such as `BatchMatmul`."""
    title = name.title().replace("_", "")
    members |= {"name": f"linalg.{name}", "__doc__": family.__doc__ or "", "__module__": __name__}
    TABLE_CLASSES[title] = type(title, (family,), members)


def _declare_table() -> None:
    for name, row in table.PRODUCTS.items():
        _declare(name, Remappable if name in table.REMAPPABLE else Product, row=row)
    for name, product in table.QUANTIZED.items():
        _declare(name, QuantizedProduct, row=table.PRODUCTS[product])
    for layout, (row, ways) in table.POOLING.items():
        for way in ways.split():
            function = table.FUNCTIONS.get(way, way)
            _declare(f"pooling_{layout}_{way}", Pooling, row=row, function=function)
    for name in table.ELEMENTWISE.split():
        _declare(name, Pointwise, function=table.FUNCTIONS.get(name, name))


_declare_table()
globals().update(TABLE_CLASSES)
