"""Functions, calls and returns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import cast

from ..attributes import UNIT, ArrayAttr, Attribute, DictAttr, StringAttr, SymbolAttr, TypeAttr
from ..core import Block, Effect, Operation, Region, Value
from ..fields import Kind, Operand, Operands, Property, Result, Results
from ..semantics import Machine, RuntimeValue
from ..text.parser import Argument, Parser, Pending, Unsupported
from ..text.printer import Printer
from ..types import FunctionType, Type, agree
from .builtin import SymbolUser

_FUNCTION = Kind("a function", lambda type_: isinstance(type_, FunctionType))


def _same_types(values: Sequence[Value], wanted: Sequence[Type]) -> bool:
    given = [value.type for value in values]
    return len(given) == len(wanted) and all(map(agree, given, wanted))


class Function(Operation):
    """A function, or the declaration of one that is defined elsewhere."""

    name = "func.func"
    region_count = 1
    is_isolated = True
    symbol = Property(StringAttr, "sym_name")
    type = cast("Property[FunctionType]", Property(TypeAttr, "function_type"))
    visibility = Property(StringAttr, "sym_visibility", optional=True)
    argument_attributes = Property(ArrayAttr, "arg_attrs", optional=True)
    result_attributes = Property(ArrayAttr, "res_attrs", optional=True)
    # The arguments that overlap no other memory, by the contract of a C header. No text says this.
    separate_arguments: Sequence[Value] = ()

    @classmethod
    def define(cls, symbol: str, inputs: Sequence[Type], results: Sequence[Type] = ()) -> Function:
        """A function with an empty entry block."""
        signature = FunctionType(tuple(inputs), tuple(results))
        return cls.create(symbol=symbol, type=signature, regions=[Region([Block(inputs)])])

    @property
    def is_declaration(self) -> bool:
        """Whether it has no body."""
        return not self.regions[0].blocks

    @property
    def is_public(self) -> bool:
        """Whether code outside the module may call it."""
        return self.visibility in (None, "public")

    @property
    def has_c_wrapper(self) -> bool:
        """Whether LLVM exports it as `_mlir_ciface_NAME`, as it does even if it is private."""
        return "llvm.emit_c_interface" in self.attributes

    @property
    def may_be_replaced(self) -> bool:
        """Whether the linker may put a body that does something else in the place of this one."""
        linkage = self.attributes.get("llvm.linkage")
        words = re.findall(r"\w+", linkage.canonical()) if linkage else ()
        return not {"weak", "linkonce"}.isdisjoint(words)

    @property
    def entry(self) -> Block:
        """The first block, whose arguments are the function's."""
        return self.regions[0].blocks[0]

    def returns(self) -> list[Return]:
        """The ops that leave the function."""
        return [block.last for block in self.regions[0].blocks if isinstance(block.last, Return)]

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        if visibility := next(filter(parser.accept, ("private", "public", "nested")), None):
            pending.attributes["sym_visibility"] = StringAttr(visibility)
        pending.attributes["sym_name"] = StringAttr(parser.symbol().value)
        named: list[Argument] = []

        def entry() -> tuple[Type, Attribute]:
            use = parser.use() if parser.at("%") else None
            if use:
                parser.expect(":")
            type_ = parser.type()
            own = parser.attribute() if parser.at("{") else DictAttr(())
            loc = parser.trailing_location()
            if use:
                named.append(Argument(use, type_, loc))
            return type_, own

        inputs, results = parser.enclosed("(", entry), []
        if parser.accept("->"):
            results = (
                parser.enclosed("(", entry) if parser.at("(") else [(parser.type(), DictAttr(()))]
            )
        for key, entries in (("arg_attrs", inputs), ("res_attrs", results)):
            if any(own.value for _, own in entries):
                pending.attributes[key] = ArrayAttr(tuple(own for _, own in entries))
        signature = FunctionType(tuple(t for t, _ in inputs), tuple(t for t, _ in results))
        pending.attributes["function_type"] = TypeAttr(signature)
        parser.optional_attributes(pending, "attributes")
        has_body = parser.at("{") and not parser.at("{-#")
        pending.regions.append(parser.region(named, is_isolated=True) if has_body else Region())

    def print(self, printer: Printer) -> str:
        def described(types: Sequence[Type], own: Sequence[Attribute] | None) -> list[str]:
            return [
                f"{t} {own[k]}" if own and own[k].value else str(t) for k, t in enumerate(types)
            ]

        inputs = described(self.type.inputs, self.argument_attributes)
        results = described(self.type.results, self.result_attributes)
        body = ""
        if not self.is_declaration:
            body = " " + printer.region(self.regions[0], is_function=True)
            locations = self.entry.locations
            inputs = [
                f"{printer.value(argument)}: {text} {locations.get(argument.index, '')}".rstrip()
                for argument, text in zip(self.entry.arguments, inputs)
            ]
        arrow = f" -> ({', '.join(results)})" if results else ""
        if len(results) == 1 and not self.result_attributes and not results[0].startswith("("):
            arrow = f" -> {results[0]}"
        visibility = f" {self.visibility}" if self.visibility else ""
        head = f"{visibility} {SymbolAttr(self.symbol)}({', '.join(inputs)})"
        return f"{head}{arrow}{printer.remaining(self, keyword='attributes')}{body}"

    def verify(self) -> Iterator[str]:
        if not isinstance(self.type, FunctionType):
            yield "'function_type' must be a function type"
        if self.visibility not in (None, "public", "private", "nested"):
            yield "the visibility must be public, private or nested"
        for own, types in (
            (self.argument_attributes, self.type.inputs),
            (self.result_attributes, self.type.results),
        ):
            if own is not None and (
                len(own) != len(types) or not all(isinstance(each, DictAttr) for each in own)
            ):
                yield "needs one dictionary of attributes for each argument and result"
        if not self.is_declaration and not _same_types(self.entry.arguments, self.type.inputs):
            yield "the arguments of its entry block differ from its signature"


class Return(Operation):
    """Leaves a function, with its results."""

    name = "func.return"
    syntax = "$attrs{? $values : type($values)?}"
    is_terminator = True
    values = Operands(effect=Effect.CAPTURE)

    def verify(self) -> Iterator[str]:
        function = self.parent
        if isinstance(function, Function):
            if not _same_types(self.values, function.type.results):
                yield f"the values do not match the results of {function.type}"
        elif function is None or function.is_known:
            yield "must end a function"


class Call(SymbolUser):
    """Calls a function by its name."""

    name = "func.call"
    symbol = Property(SymbolAttr, "callee")
    arguments = Operands(effect=Effect.ALL)
    outputs = Results()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        pending.attributes["callee"] = parser.symbol()
        if parser.at("::"):
            raise Unsupported
        pending.operands["arguments"] = parser.enclosed("(", parser.use)
        if parser.accept("<"):
            if not (parser.accept("no_inline") and parser.accept(">")):
                raise Unsupported
            pending.attributes["no_inline"] = UNIT
            pending.spelling.add("=no_inline")
        parser.optional_attributes(pending)
        parser.expect(":")
        signature = parser.function_type()
        pending.types |= {"arguments": list(signature.inputs), "outputs": list(signature.results)}

    def print(self, printer: Printer) -> str:
        flag = " <no_inline>" if "=no_inline" in self.spelling else ""
        call = f" {SymbolAttr(self.symbol)}({printer.values(self.operands)})"
        signature = printer.signature(self.operands, self.results)
        return f"{call}{flag}{printer.remaining(self)} : {signature}"

    def verify_target(self, target: Operation) -> Iterator[str]:
        if not isinstance(target, Function) or not isinstance(target.type, FunctionType):
            yield f"{SymbolAttr(self.symbol)} is not a function"
        elif not (
            _same_types(self.operands, target.type.inputs)
            and _same_types(self.results, target.type.results)
        ):
            yield f"{SymbolAttr(self.symbol)} has the type {target.type}"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return machine.call(self, self.symbol, operands)


class Constant(SymbolUser):
    """A function as a value. At run time, that value is the function's symbol."""

    name = "func.constant"
    syntax = "$attrs $symbol : type($result)"
    is_pure = True
    result_hint = "function"
    symbol = Property(SymbolAttr, "value")
    result = Result(_FUNCTION)

    def verify_target(self, target: Operation) -> Iterator[str]:
        if not isinstance(target, Function):
            yield f"{SymbolAttr(self.symbol)} is not a function"
        elif not agree(self.result.type, target.type):
            yield f"{SymbolAttr(self.symbol)} has the type {target.type}"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        return [SymbolAttr(self.symbol)]


class CallIndirect(Operation):
    """Calls a function value, which may do anything to the arguments."""

    name = "func.call_indirect"
    syntax = " $callee($arguments)$attrs : type($callee)"
    callee = Operand(_FUNCTION)
    arguments = Operands(effect=Effect.ALL)
    outputs = Results()

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.syntax(cls, "$callee($arguments)$attrs :", pending)
        signature = parser.function_type()
        pending.types["callee"] = [signature]
        pending.types["arguments"] = list(signature.inputs)
        pending.types["outputs"] = list(signature.results)

    def verify(self) -> Iterator[str]:
        signature = self.callee.type
        assert isinstance(signature, FunctionType)
        takes_arguments = _same_types(self.arguments, signature.inputs)
        if not (takes_arguments and _same_types(self.results, signature.results)):
            yield f"{self.callee} has the type {signature}"

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        callee, *arguments = operands
        if not isinstance(callee, SymbolAttr):
            callee = cast(SymbolAttr, machine.known(callee))
        return machine.call(self, callee.value, arguments)
