"""Reads the names of values and blocks, and finds what each one stands for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .. import types
from ..core import Block, OpaqueOp, Value
from ..dominance import Dominance
from ..source import Source
from ..types import Type
from .opaque import names_defined_in
from .scanner import SUFFIX_NAME
from .type_parser import TypeParser

_USE = re.compile(rf"%({SUFFIX_NAME})(?:#([0-9]{{1,9}}))?")
_LABEL = re.compile(rf"\^({SUFFIX_NAME})")


@dataclass(slots=True)
class NameUse:
    """The name of a value, where it stands in the text."""

    name: str  # "r#0" is held as "r"
    position: int
    loc: str = ""  # of a name that an op gives to a block argument


@dataclass(slots=True)
class Argument:
    """A block argument as it was written."""

    use: NameUse
    type: Type
    loc: str = ""


@dataclass(slots=True)
class RegionNames:
    """The names of one region."""

    defined: list[str] = field(default_factory=list)
    forward: dict[str, list[tuple[Value, int]]] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    first_mention: dict[str, int] = field(default_factory=dict)
    opaque: list[OpaqueOp] = field(default_factory=list)


def plain_name(name: str) -> str:
    """`%r#0` and `%r` are one value."""
    return name.removesuffix("#0")


class NameParser(TypeParser):
    """Keeps the names that are in sight, and those that are used ahead of their definitions."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.visible: dict[str, Value] = {}
        self.scopes = [RegionNames()]
        self.is_in_order = True  # the scopes of names have shown that each value dominates its uses

    def use(self) -> NameUse:
        """Reads `%name` or `%name#1`."""
        found = self.require(_USE, "an SSA value")
        name, number = found[1], int(found[2] or 0)
        return NameUse(f"{name}#{number}" if number else name, found.start())

    def new_name(self) -> NameUse:
        """Reads the name and location of a block argument that is written ahead of its region."""
        name = self.use()
        name.loc = self.trailing_location()
        return name

    def uses(self) -> list[NameUse]:
        """Reads a list of names, which may be empty."""
        return self.separated(self.use) if self.at("%") else []

    def argument(self) -> Argument:
        """Reads `%name: type`, and its location."""
        use = self.use()
        self.expect(":")
        return Argument(use, self.type(), self.trailing_location())

    def assignments(self) -> tuple[list[NameUse], list[NameUse]]:
        """`(%a = %x, %b = %y)`, as the new names and their initial values."""

        def pair() -> tuple[NameUse, NameUse]:
            name = self.new_name()
            self.expect("=")
            return name, self.use()

        pairs = self.enclosed("(", pair)
        return [name for name, _ in pairs], [initial for _, initial in pairs]

    def arguments(self, names: Sequence[NameUse], types_: Sequence[Type]) -> list[Argument]:
        """Pairs names with types. It is an error if their numbers differ."""
        if len(names) != len(types_):
            self.fail(f"expected {len(names)} types, but found {len(types_)}", self.end - 1)
        return [Argument(name, type_, name.loc) for name, type_ in zip(names, types_)]

    def _resolve(self, use: NameUse, type_: Type) -> Value:
        if value := self.visible.get(use.name):
            if value.type is not type_:
                self._state_type(value, type_, use.position)
            return value
        self.is_in_order = False
        placeholder = Value(type_, None)
        self.scopes[-1].forward.setdefault(use.name, []).append((placeholder, use.position))
        return placeholder

    def _state_type(self, value: Value, type_: Type, at: int) -> None:
        if value.type is types.UNSTATED:
            value.type = type_
        elif not types.agree(value.type, type_):
            self.fail(f"{value} is {value.type}, but is used here as {type_}", at)

    def _define(self, value: Value, name: str, at: int) -> None:
        vars(value)["name"] = name  # the value is new, so the journal need not hear of it
        key = plain_name(name)
        if key in self.visible:
            self.fail(f"%{key} is already defined", at)
        self.visible[key] = value
        self.scopes[-1].defined.append(key)
        for placeholder, position in self.scopes[-1].forward.pop(key, ()):
            self._state_type(value, placeholder.type, position)
            placeholder.replace_uses(value)

    def successor(self) -> Block:
        """Reads `^label`, and returns the block, which may be defined later."""
        label = self.require(_LABEL, "a block label")
        return self._block_named(label[1], label.start())

    def _block_named(self, label: str, at: int) -> Block:
        self.scopes[-1].first_mention.setdefault(label, at)
        return self.scopes[-1].blocks.setdefault(label, Block(label=label))

    def _close_scope(self, is_graph: bool, is_isolated: bool) -> None:
        scope = self.scopes.pop()
        for label, block in scope.blocks.items():
            if not block.region:
                self.fail(f"^{label} is not defined", scope.first_mention[label])
        if scope.opaque:
            self._add_later_operands(scope.opaque, is_graph)
        for name in scope.defined:
            del self.visible[name]
        if not is_isolated:
            self.scopes[-1].opaque += scope.opaque
        for name, uses in scope.forward.items():
            if not self.scopes:
                self.fail(f"%{name} is not defined", uses[0][1])
            self.scopes[-1].forward.setdefault(name, []).extend(uses)

    def _add_later_operands(self, opaque: Sequence[OpaqueOp], is_graph: bool) -> None:
        """An opaque op may name a value that is defined further down."""
        dominance = Dominance()
        for op in opaque:
            names = {name for name in op.private_names if name in self.visible}
            names -= names_defined_in(op.text) if names else set()
            later = [(name, self.visible[name]) for name in sorted(names)]
            later = [
                (name, value) for name, value in later if is_graph or dominance.reaches(value, op)
            ]
            op.mentioned += tuple(name for name, _ in later)
            op.private_names -= {name for name, _ in later}
            op.set_operands([*op.operands, *(value for _, value in later)])
