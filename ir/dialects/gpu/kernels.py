"""Outlined device code: `gpu.module`, `gpu.func` and `gpu.return`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...attributes import (
    UNIT,
    ArrayAttr,
    Attribute,
    DictAttr,
    StringAttr,
    SymbolAttr,
    TypeAttr,
    show_entries,
)
from ...core import Block, Effect, Operation, Region, Value
from ...fields import Operands, Property
from ...text.parser import Parser, Pending, Unsupported
from ...text.printer import Printer
from ...text.syntax import Discardable
from ...types import FunctionType, Type, agree
from .. import builtin, func
from .attributions import (
    PRIVATE_ATTRIBUTES,
    WORKGROUP_ATTRIBUTES,
    WORKGROUP_COUNT,
    attribution_problems,
    parse_arguments,
    parse_attributions,
    print_arguments,
    print_attributions,
)

_KERNEL = "gpu.kernel"
# The attributes that the custom form of a function spells in its own way.
_SPELT = (
    "sym_name",
    "function_type",
    "arg_attrs",
    "res_attrs",
    _KERNEL,
    WORKGROUP_COUNT,
    WORKGROUP_ATTRIBUTES,
    PRIVATE_ATTRIBUTES,
)


def _have_types(values: Sequence[Value], types: Sequence[Type]) -> bool:
    return len(values) == len(types) and all(map(agree, (value.type for value in values), types))


class Module(builtin.Module):
    """The functions and globals of a device, with a symbol table of their own."""

    name = "gpu.module"
    handler = Property(key="offloadingHandler", optional=True)
    targets = Property(ArrayAttr, optional=True)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        pending.attributes["sym_name"] = StringAttr(parser.symbol().value)
        if parser.accept("<"):
            pending.attributes["offloadingHandler"] = parser.attribute()
            parser.expect(">")
        if parser.at("["):
            pending.attributes["targets"] = parser.attribute()
        parser.optional_attributes(pending, "attributes")
        if not parser.at("{"):
            raise Unsupported
        region = parser.region(is_isolated=True)
        pending.regions.append(region if region.blocks else Region([Block()]))

    def print(self, printer: Printer) -> str:
        head = f" {SymbolAttr(self.attributes['sym_name'].value)}"
        if handler := self.attributes.get("offloadingHandler"):
            head += f" <{handler}>"
        if targets := self.attributes.get("targets"):
            head += f" {targets}"
        attributes = printer.remaining(self, keyword="attributes")
        return f"{head}{attributes} {printer.region(self.regions[0])}"

    def verify(self) -> Iterator[str]:
        if self.symbol is None:
            yield "needs the attribute 'sym_name'"
        yield from super().verify()


class Function(func.Function):
    """A function that many threads run at once. Its body takes its attributions last."""

    name = "gpu.func"
    is_generic_form_portable = False
    symbol = Discardable(StringAttr, "sym_name")
    visibility = Discardable(StringAttr, "sym_visibility", optional=True)

    @property
    def attributions(self) -> Sequence[Value]:
        """The workgroup buffers, and then the private ones."""
        return self.entry.arguments[len(self.type.inputs) :]

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        def result() -> tuple[Type, Attribute]:
            return parser.type(), parser.attribute() if parser.at("{") else DictAttr(())

        pending.attributes["sym_name"] = StringAttr(parser.symbol().value)
        inputs, results = parse_arguments(parser, pending, "arg_attrs"), []
        if parser.accept("->"):
            is_list = parser.at("(")
            results = parser.enclosed("(", result) if is_list else [(parser.type(), DictAttr(()))]
        if any(own.value for _, own in results):
            pending.attributes["res_attrs"] = ArrayAttr(tuple(own for _, own in results))
        pending.attributes["function_type"] = TypeAttr(
            FunctionType(tuple(each.type for each in inputs), tuple(type_ for type_, _ in results))
        )
        buffers = parse_attributions(parser, pending)
        if parser.accept("kernel"):
            pending.attributes[_KERNEL] = UNIT
        parser.optional_attributes(pending, "attributes")
        if not parser.at("{"):
            raise Unsupported
        pending.regions.append(parser.region(inputs + buffers, is_isolated=True))

    def print(self, printer: Printer) -> str:
        inputs = self.entry.arguments[: len(self.type.inputs)]
        head = f" {SymbolAttr(self.symbol)}{print_arguments(printer, self, inputs, 'arg_attrs')}"
        head += self._print_results() + print_attributions(printer, self, self.attributions)
        if _KERNEL in self.attributes:
            head += " kernel"
        if others := [entry for entry in self.attributes.items() if entry[0] not in _SPELT]:
            head += f" attributes {show_entries(others)}"
        return f"{head} {printer.region(self.regions[0])}"

    def _print_results(self) -> str:
        types = self.type.results
        dictionaries = self.result_attributes or [DictAttr(()) for _ in types]
        entries = [f"{t} {own}" if own.value else str(t) for t, own in zip(types, dictionaries)]
        if len(entries) == 1 and not self.result_attributes and not entries[0].startswith("("):
            return f" -> {entries[0]}"
        return f" -> ({', '.join(entries)})" if entries else ""

    def verify(self) -> Iterator[str]:
        if not isinstance(self.type, FunctionType):
            yield "'function_type' must be a function type"
        elif self.is_declaration:
            yield "needs a body"
        elif not _have_types(self.entry.arguments[: len(self.type.inputs)], self.type.inputs):
            yield "the arguments of its entry block differ from its signature"
        else:
            yield from attribution_problems(self, self.attributions)


class Return(Operation):
    """Leaves a `gpu.func`, with its results."""

    name = "gpu.return"
    syntax = "$attrs{? $values : type($values)?}"
    is_terminator = True
    parent_names = ("gpu.func",)
    values = Operands(effect=Effect.CAPTURE)

    def verify(self) -> Iterator[str]:
        function = self.parent
        if isinstance(function, Function) and not _have_types(self.values, function.type.results):
            yield f"the values do not match the results of {function.type}"
