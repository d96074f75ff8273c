"""The fields that an op class declares.

Each one reads, writes, checks and gives access to its part of the op.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Literal, TypeVar, cast, overload

from . import types
from .attributes import (
    NEXT_OPERAND,
    UNIT,
    Attribute,
    IntegerAttr,
    IntegersAttr,
    OpaqueAttr,
    SymbolAttr,
)
from .core import Effect, Operation, Value
from .types import Type

if TYPE_CHECKING:
    from .text.parser import NameUse, Parser, Pending
    from .text.printer import Printer

Held = TypeVar("Held", covariant=True)  # what a field gives
Given = TypeVar("Given")
# Gives a field's type from the types of the op's other fields, which it asks for by name.
TypeRule = Callable[[Callable[[str], Type]], Type]


@dataclass(frozen=True)
class Kind:
    """A set of types that a field accepts, with the words that an error uses for it."""

    description: str
    test: Callable[[Type], bool]


ANY = Kind("any type", lambda _: True)
RANKED = Kind("a ranked memref", lambda t: isinstance(t, types.MemRefType))
MEMREF = Kind("a memref", lambda t: isinstance(t, types.BufferType))
VECTOR = Kind("a vector", lambda t: isinstance(t, types.VectorType))
INTEGERS = Kind(
    "an integer type",
    lambda t: isinstance(types.element_of(t), types.IntegerType | types.IndexType),
)
FLOATS = Kind("a float type", lambda t: isinstance(types.element_of(t), types.FloatType))


def like(name: str) -> TypeRule:
    """The rule that a field has the type of the field `name`."""
    return lambda type_of: type_of(name)


def element_of(name: str) -> TypeRule:
    """The rule that a field has the element type of the field `name`."""
    return lambda type_of: types.element_of(type_of(name))


class Field:
    """One named part of an op, declared as an attribute of its class."""

    name = ""
    key = ""  # the attribute that it owns, if any

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def parse(self, parser: Parser, pending: Pending) -> None:
        """Reads the field's text into `pending`."""
        raise NotImplementedError

    def print(self, printer: Printer, op: Operation) -> str:
        """The field's text in the custom form of `op`."""
        raise NotImplementedError

    def verify(self, op: Operation) -> Iterator[str]:
        """Yields what is wrong with this part of `op`."""
        return iter(())


class Typed(Field):
    """A field that holds values. `constraint` is a kind, a type, or a rule such as `like`."""

    is_single = False
    position = 0

    def __init__(
        self, constraint: Kind | Type | TypeRule = ANY, effect: Effect | None = None
    ) -> None:
        self.kind = constraint if isinstance(constraint, Kind) else ANY
        self.rule: TypeRule | None = None
        if not isinstance(constraint, Kind):
            self.rule = (lambda _: constraint) if isinstance(constraint, Type) else constraint
        self.effect = effect

    def values(self, op: Operation) -> Sequence[Value]:
        """The values that the field holds in `op`."""
        raise NotImplementedError

    def verify(self, op: Operation) -> Iterator[str]:
        if not (values := self.values(op)):
            return
        wanted = self.rule and self.rule(lambda name: getattr(op, name).type)
        for value in values:
            if not wanted and not self.kind.test(value.type):
                yield f"'{self.name}' must be {self.kind.description}, not {value.type}"
            elif wanted and value.type is not wanted and not types.agree(value.type, wanted):
                yield f"'{self.name}' must be {wanted}, not {value.type}"


class OperandField(Typed):
    """What the fields that hold operands share."""

    def values(self, op: Operation) -> tuple[Value, ...]:
        if self.is_single:
            return (op.operands[self.position],)
        start = sum(op.segments[: self.position])
        return op.operands[start : start + op.segments[self.position]]

    def assign(self, op: Operation, values: Sequence[Value]) -> None:
        """Replaces this field's operands in `op`, and keeps the others."""
        groups = [
            values if field.name == self.name else field.values(op) for field in op.operand_fields
        ]
        op.segments = tuple(map(len, groups))
        op.set_operands([value for group in groups for value in group])

    def parse(self, parser: Parser, pending: Pending) -> None:
        pending.operands[self.name] = [parser.use()] if self.is_single else parser.uses()

    def print(self, printer: Printer, op: Operation) -> str:
        if self.is_single:
            return printer.value(op.operands[self.position])
        return printer.values(self.values(op))


class Operands(OperandField):
    """A list of operands. `constraint` and `effect` are as for `Operand`, and hold for each."""

    def __get__(self, op: Operation, owner: type) -> tuple[Value, ...]:
        return self.values(op)


class Operand(OperandField):
    """One operand. `constraint` is a `Kind`, a type, or a rule such as `like`.

    `effect` is what the op may do to the operand if it is a memref; by default, anything.
    """

    is_single = True

    def __get__(self, op: Operation, owner: type) -> Value:
        return op.operands[self.position]  # single operands come first


class Indices(OperandField):
    """A list in which each entry is a literal or an SSA value."""

    def __init__(self, key: str) -> None:
        super().__init__(types.INDEX)
        self.key = key

    def __get__(self, op: Operation, owner: type) -> tuple[int | Value, ...]:
        dynamic = iter(self.values(op))
        return tuple(
            next(dynamic) if entry == NEXT_OPERAND else entry
            for entry in op.attributes[self.key].value
        )

    @staticmethod
    def literals(entries: Iterable[object]) -> IntegersAttr:
        """The attribute for these entries, in which a marker stands for each SSA value."""
        return IntegersAttr(
            tuple(entry if isinstance(entry, int) else NEXT_OPERAND for entry in entries)
        )

    def parse(self, parser: Parser, pending: Pending) -> None:
        def read_entry() -> NameUse | int:
            return parser.use() if parser.at("%") else parser.integer()

        entries = [] if parser.at(("]", ")")) else parser.separated(read_entry)
        pending.operands[self.name] = [entry for entry in entries if not isinstance(entry, int)]
        pending.attributes[self.key] = self.literals(entries)

    def print(self, printer: Printer, op: Operation) -> str:
        return ", ".join(
            str(e) if isinstance(e, int) else printer.value(e) for e in getattr(op, self.name)
        )

    def verify(self, op: Operation) -> Iterator[str]:
        literals = op.attributes.get(self.key)
        if not isinstance(literals, IntegersAttr):
            yield f"needs the attribute '{self.key}', an array<i64>"
        elif literals.value.count(NEXT_OPERAND) != len(self.values(op)):
            yield f"'{self.key}' does not match the number of operands"
        yield from super().verify(op)


class ResultField(Typed):
    """What the fields that hold results share."""

    def values(self, op: Operation) -> Sequence[Value]:
        return op.results[self.position :]


class Results(ResultField):
    """The op's remaining results."""

    def __get__(self, op: Operation, owner: type) -> Sequence[Value]:
        return self.values(op)


class Result(ResultField):
    """One result."""

    is_single = True

    def values(self, op: Operation) -> Sequence[Value]:
        return op.results[self.position : self.position + 1]

    def __get__(self, op: Operation, owner: type) -> Value:
        return op.results[self.position]


class Property(Field, Generic[Held]):
    """An attribute of the op, of the class `kind`. The field gives its Python value.

    `key` is its name in MLIR, if that is not the field's. An `optional` one gives None if absent.
    """

    @overload
    def __init__(
        self: Property[Given],
        kind: type[Attribute[Given]],
        key: str = "",
        *,
        optional: Literal[False] = False,
    ) -> None: ...

    @overload
    def __init__(
        self: Property[Given | None], kind: type[Attribute[Given]], key: str = "", *, optional: bool
    ) -> None: ...

    @overload
    def __init__(self: Property[object], *, key: str = "", optional: bool = False) -> None: ...

    def __init__(
        self, kind: type[Attribute] = Attribute, key: str = "", *, optional: bool = False
    ) -> None:
        self.kind, self.key, self.optional = kind, key, optional

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.key = name, self.key or name

    def __get__(self, op: Operation, owner: type) -> Held:
        attribute = op.attributes.get(self.key)
        return cast("Held", attribute and attribute.value)

    def parse(self, parser: Parser, pending: Pending) -> None:
        pending.attributes[self.key] = (
            parser.symbol() if self.kind is SymbolAttr else parser.attribute()
        )

    def print(self, printer: Printer, op: Operation) -> str:
        return str(op.attributes[self.key])

    def verify(self, op: Operation) -> Iterator[str]:
        attribute = op.attributes.get(self.key)
        if not isinstance(attribute, self.kind) and not (self.optional and attribute is None):
            yield f"needs the attribute '{self.key}' ({self.kind.__name__})"


class Choice(Property[Held]):
    """An enumeration: a word in custom form, a number in generic form."""

    @overload
    def __init__(self: Choice[str], key: str, words: str, type_: Type = ...) -> None: ...

    @overload
    def __init__(
        self: Choice[str | None], key: str, words: str, type_: Type = ..., *, optional: bool
    ) -> None: ...

    def __init__(
        self, key: str, words: str, type_: Type = types.I64, *, optional: bool = False
    ) -> None:
        self.kind, self.key, self.optional = IntegerAttr, key, optional
        self.words, self.type = words.split(), type_

    def __get__(self, op: Operation, owner: type) -> Held:
        attribute = op.attributes.get(self.key)
        return cast("Held", attribute and self.words[attribute.value])

    def parse(self, parser: Parser, pending: Pending) -> None:
        for number, word in enumerate(self.words):
            if parser.accept(word) or parser.accept(f'"{word}"'):
                pending.attributes[self.key] = IntegerAttr(number, self.type)
                return
        if not self.optional:
            parser.expected(f"one of {', '.join(self.words)}")

    def print(self, printer: Printer, op: Operation) -> str:
        return f" {word}" if (word := getattr(op, self.name)) else ""

    def verify(self, op: Operation) -> Iterator[str]:
        yield from super().verify(op)
        attribute = op.attributes.get(self.key)
        if attribute and attribute.value not in range(len(self.words)):
            yield f"'{self.key}' is out of range"


class _Worded(Property[Held]):
    """An optional attribute that a word introduces."""

    def __init__(self, word: str, key: str = "") -> None:
        self.kind, self.key, self.optional = OpaqueAttr, key or word, True
        self.word = word

    def verify(self, op: Operation) -> Iterator[str]:
        attribute = op.attributes.get(self.key)
        is_boolean = isinstance(attribute, IntegerAttr) and attribute.type == types.I1
        return iter(()) if is_boolean else super().verify(op)


class Keyword(_Worded[bool]):
    """A unit attribute that is spelt as a word. In generic form, it may be `true` or `false`."""

    def __get__(self, op: Operation, owner: type) -> bool:
        attribute = op.attributes.get(self.key)
        return bool(attribute and attribute.value)

    def parse(self, parser: Parser, pending: Pending) -> None:
        if parser.accept(self.word):
            pending.attributes[self.key] = UNIT

    def print(self, printer: Printer, op: Operation) -> str:
        return f" {self.word}" if getattr(op, self.name) else ""


class Flags(_Worded[str]):
    """`overflow<nsw>` or `fastmath<fast>`.

    The field gives the text between the brackets, or "" for none.
    """

    def __get__(self, op: Operation, owner: type) -> str:
        if self.key not in op.attributes:
            return ""
        flags = str(op.attributes[self.key].value).partition("<")[2][:-1]
        return "" if flags == "none" else flags

    def parse(self, parser: Parser, pending: Pending) -> None:
        if parser.accept(self.word):
            pending.attributes[self.key] = OpaqueAttr(f"#arith.{self.word}{parser.balanced()}")

    def print(self, printer: Printer, op: Operation) -> str:
        return f" {self.word}<{flags}>" if (flags := getattr(op, self.name)) else ""
