"""Parses operations, blocks and regions, and resolves their names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from .. import types
from ..attributes import Attribute, IntegersAttr, unquote
from ..core import Block, OpaqueOp, Operation, Region, UnknownOp
from ..fields import Operands, Typed
from ..source import InputError, Source
from ..types import Type
from ..verifier import has_all_parts
from .name_parser import Argument, NameParser, NameUse, RegionNames, plain_name
from .opaque import VALUE_OR_STRING, end_of_clause, read_opaque
from .scanner import SUFFIX_NAME, tidy
from .syntax import (
    Literal,
    OptionalGroup,
    Part,
    RemainingAttributes,
    TypeOf,
    compile_syntax,
    plain_form,
)

_RESULT = re.compile(rf"%({SUFFIX_NAME})(?:\s*:\s*([1-9][0-9]{{0,4}}))?")
_SINGLE_RESULT = re.compile(rf"%({SUFFIX_NAME}) =")
_ALIAS = re.compile(rf"([#!]{SUFFIX_NAME})\s*=")
_METADATA = re.compile(r"\{-#.*?#-\}", re.DOTALL)
_SHORT_FUNC_NAMES = ("return", "call", "call_indirect", "constant")
_MOST_UNKNOWN_CLAUSES = 4
SEGMENTS = "operandSegmentSizes"


class Unsupported(Exception):
    """Raised by an op's `parse` for a valid form that it does not model.

    The op is then kept as opaque.
    """


@dataclass(slots=True)
class Pending:
    """The parts of an op, by field name, as they are read."""

    operands: dict[str, list[NameUse]] = field(default_factory=dict)
    types: dict[str, list[Type]] = field(default_factory=dict)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    successors: list[Block] = field(default_factory=list)
    spelling: set[str] = field(default_factory=set)
    result_count: int = 0


def _has_more_operand_groups(
    cls: type[Operation], attributes: dict[str, Attribute], operand_count: int
) -> bool:
    """Whether a later version of MLIR has given the op operands that its class does not know."""
    given = attributes.get(SEGMENTS)
    if cls is UnknownOp or not isinstance(given, IntegersAttr):
        return False
    return len(given.value) > len(cls.operand_fields) > 1 and sum(given.value) == operand_count


def _type_of(cls: type[Operation], pending: Pending, name: str) -> Type:
    """The type of a field: as the text states it, or else as its rule gives it."""
    if name in pending.types:
        return pending.types[name][0]
    field_ = cls.fields[name]
    assert isinstance(field_, Typed) and field_.rule
    return field_.rule(partial(_type_of, cls, pending))


class _PlainOp(NamedTuple):
    """What the text of an op with no attributes or regions came to."""

    cls: type[Operation]
    operands: list[tuple[str, Type]]
    result_types: list[Type]
    segments: tuple[int, ...]

    @staticmethod
    def of(op: Operation) -> _PlainOp:
        operands = [(value.name, value.type) for value in op.operands]
        return _PlainOp(type(op), operands, [result.type for result in op.results], op.segments)


class Parser(NameParser):
    """Reads ops. An op class's `parse` calls it to read the parts of its custom form."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.header: list[str] = []
        self.footer: list[str] = []
        self._plain_ops: dict[str, _PlainOp] = {}  # by their text

    def file(self) -> Block:
        """Every top-level op. Aliases and resources go to `header` and `footer`."""
        block = Block()
        while self.position < len(self.text):
            if alias := self.match(_ALIAS):
                self.footer.append(f"{alias[1]} = {self.alias_definition(alias[1], alias.start())}")
            elif self.at("{-#"):
                resources = self.match(_METADATA) or self.fail("this '{-#' is not closed")
                self.footer.append(resources[0].replace("\t", "  "))
            else:
                self.header += self.footer
                self.footer.clear()
                block.insert(self.operation())
        self._close_scope(is_graph=True, is_isolated=True)
        return block

    # Regions

    def region(
        self,
        arguments: Sequence[Argument] = (),
        terminator: type[Operation] | None = None,
        *,
        is_isolated: bool = False,
    ) -> Region:
        """Reads a region.

        `arguments` are the entry block's, where the op's syntax names them; `terminator` is added
        if left out.
        """
        start = self.position
        self.expect("{")
        self.enter()
        outer = self.visible
        self.visible = {} if is_isolated else outer
        self.scopes.append(RegionNames())
        region = Region()
        if arguments or not self.at(("^", "}")) or (terminator and self.at("}")):
            self._block(region, Block(), arguments)
        while self.at("^"):
            at = self.position
            if (block := self.successor()).region:
                self.fail(f"^{block.label} is already defined", at)
            own = self.enclosed("(", self.argument) if self.at("(") else []
            self.expect(":")
            self._block(region, block, own)
        self.expect("}")
        self.is_in_order &= len(region.blocks) < 2
        self._close_scope(is_graph=False, is_isolated=is_isolated)
        self.visible = outer
        self.depth -= 1
        last = region.blocks[-1].last if region.blocks else None
        if terminator and not (last and last.is_terminator):
            implied = terminator.implied()
            vars(implied)["origin"] = (self.source, start)
            region.blocks[-1].insert(implied)
        return region

    def _block(self, region: Region, block: Block, arguments: Sequence[Argument]) -> None:
        region.append(block)
        for argument in arguments:
            if argument.loc:
                block.locations[len(block.arguments)] = argument.loc
            self._define(
                block.add_argument(argument.type), argument.use.name, argument.use.position
            )
        while not self.text.startswith(("^", "}"), self.position):
            block.insert(self.operation())

    # Operations

    def operation(self) -> Operation:
        """Reads one op in either form, with its result names and its location."""
        opening = self.position
        names = self._result_names() if self.at("%") else []
        start = self.position
        op = self._generic() if self.at('"') else self._custom(len(names))
        vars(op)["origin"] = (self.source, start)  # the op is new, so the journal need not hear
        self.source.extents[start] = opening, self.end
        if self.text.startswith("loc", self.position):
            op.loc = self.trailing_location()
        if names and len(names) != len(op.results):
            self.fail(f"{op.name} has {len(op.results)} results, but {len(names)} are named", start)
        for value, (name, at) in zip(op.results, names):
            self._define(value, name, at)
        return op

    def _result_names(self) -> list[tuple[str, int]]:
        if single := self.match(_SINGLE_RESULT):
            return [(single[1], single.start())]
        groups = self.separated(lambda: self.require(_RESULT, "a result name"))
        self.expect("=")
        return [
            (f"{group[1]}#{k}" if int(group[2] or 1) > 1 else group[1], group.start())
            for group in groups
            for k in range(int(group[2] or 1))
        ]

    def _custom(self, result_count: int) -> Operation:
        start = self.position
        written = name = self.word("an operation")
        plain_text = self._plain_text(name, start)
        if (earlier := self._plain_ops.get(plain_text)) and (op := self._repeat(earlier)):
            self.advance(start + len(plain_text))
            return op
        if "." not in name:
            name = f"func.{name}" if name in _SHORT_FUNC_NAMES else f"builtin.{name}"
            if name.startswith("builtin.") and name not in Operation.registry:
                self.fail(f"expected an operation, found '{written[:40]}'", start)
        # A class named `dialect.*` is offered the dialect's ops that no other class takes.
        for cls in filter(None, map(Operation.registry.get, (name, name.split(".")[0] + ".*"))):
            end, opaque_before = self.end, len(self.scopes[-1].opaque)
            try:
                pending, is_understood = self._known_parts(cls, result_count, start)
                if written == name and name.startswith(("func.", "builtin.")):
                    pending.spelling.add("qualified")
                op = self._finish(cls, pending, start)
                if is_understood and op.is_modelled:
                    if op.name != name:
                        op.name = name
                    if self.end == start + len(plain_text) and not (op.attributes or op.spelling):
                        self._plain_ops[plain_text] = _PlainOp.of(op)
                    return op
                op.erase()
            except Unsupported:
                pass
            del self.scopes[-1].opaque[opaque_before:]
            self.skipped.clear()
            self.advance(end)
        return self._opaque(name, result_count)

    def _plain_text(self, name: str, start: int) -> str:
        """The text of the op at `start` if it has its plain form, and else nothing."""
        cls = Operation.registry.get(name)
        plain = cls and cls.is_read_by_syntax and plain_form(cls, cls.syntax)
        found = plain and plain[0].match(self.text, self.position)
        return self.text[start : found.end()] if found else ""

    def _repeat(self, earlier: _PlainOp) -> Operation | None:
        """An op with the text of an earlier one, if its names stand for values of the same types.

        Sibling loops use the same names, so most ops of a model are such repeats.
        """
        operands = []
        for name, type_ in earlier.operands:
            value = self.visible.get(name)
            if not value or value.type is not type_:
                return None
            operands.append(value)
        return earlier.cls(operands, earlier.result_types, segments=earlier.segments)

    def _known_parts(
        self, cls: type[Operation], result_count: int, start: int
    ) -> tuple[Pending, bool]:
        """The op's parts, and whether they are all of its text.

        Another version of MLIR may give an op more clauses. They are passed over, provided that the
        rest is a whole op; otherwise the text is a mistake. An op that carries control flow or a
        scope must be understood in full.
        """
        name_end, depth = self.end, self.depth
        errors: list[InputError] = []
        while True:
            pending = Pending(result_count=result_count)
            try:
                cls.parse(self, pending)
                return pending, not errors
            except InputError as error:
                if self.depth != depth or pending.regions or cls.is_terminator or cls.is_isolated:
                    raise
                errors.append(error)
            clause_start = self.position
            clause_end = (
                end_of_clause(self, start) if len(errors) <= _MOST_UNKNOWN_CLAUSES else None
            )
            if clause_end is None:
                raise errors[0]
            self.skipped[clause_start] = clause_end
            self.advance(name_end)

    def _finish(self, cls: type[Operation], pending: Pending, start: int) -> Operation:
        type_of = partial(_type_of, cls, pending)
        operands, segments = [], []
        for field_ in cls.operand_fields:
            uses = pending.operands.get(field_.name, ())
            stated = pending.types.get(field_.name)
            if stated is None:
                stated = [type_of(field_.name)] * len(uses) if uses and field_.rule else []
            if len(stated) != len(uses):
                self.fail(
                    f"{cls.name} has {len(uses)} operands, but {len(stated)} types for them", start
                )
            for use, type_ in zip(uses, stated):
                value = self.visible.get(use.name)
                operands.append(
                    value if value and value.type is type_ else self._resolve(use, type_)
                )
            segments.append(len(uses))
        results: list[Type] = []
        for field_ in cls.result_fields:
            name = field_.name
            results += [type_of(name)] if field_.is_single else pending.types.get(name, ())
        op = cls(
            operands, results, pending.attributes, pending.regions, pending.successors, segments
        )
        if pending.spelling:
            op.spelling = frozenset(pending.spelling)
        return op

    def _opaque(self, name: str, result_count: int) -> Operation:
        text, labels = read_opaque(self)
        names = dict.fromkeys(plain_name(found) for found in VALUE_OR_STRING.findall(text) if found)
        outer = [found for found in names if found in self.visible]
        op = OpaqueOp([self.visible[found] for found in outer], [types.UNSTATED] * result_count)
        op.successors = [self._block_named(label[0][1:], label.start()) for label in labels]
        op.name, op.text, op.mentioned = name, text, tuple(outer)
        op.private_names = frozenset(names.keys() - outer)
        if op.private_names:
            self.scopes[-1].opaque.append(op)
        return op

    def _generic(self) -> Operation:
        start = self.position
        name = unquote(self.string_literal())
        cls = Operation.registry.get(name, UnknownOp)
        cls = cls if cls.has_generic_form else UnknownOp
        self.is_in_order &= not cls.is_isolated
        uses = self.enclosed("(", self.use)
        successors = self.enclosed("[", self.successor) if self.at("[") else []
        attributes, properties = {}, ""
        properties_start = self.position
        if self.at("<") and cls is UnknownOp:
            properties = self.balanced()
        elif self.accept("<"):
            attributes = self.dictionary()
            self.expect(">")
            properties = tidy(self.text[properties_start : self.end])
        spelling = {"generic", *(f"<{key}>" for key in attributes)}
        regions = self.enclosed("(", self.region) if self.at("(") else []
        others = self.dictionary() if self.at("{") else {}
        attributes |= others
        self.expect(":")
        signature = self.function_type()
        if len(signature.inputs) != len(uses):
            self.fail(
                f"{name} has {len(uses)} operands, but {len(signature.inputs)} types for them",
                start,
            )
        if _has_more_operand_groups(cls, attributes, len(uses)):
            cls, attributes = UnknownOp, others
        segments = [] if cls is UnknownOp else self._segments(cls, len(uses), attributes, start)
        operands = list(map(self._resolve, uses, signature.inputs))
        op = cls(operands, signature.results, attributes, regions, successors, segments)
        if (
            cls.is_modelled is not Operation.is_modelled
            and has_all_parts(op)
            and not op.is_modelled
        ):
            op.set_operands(())
            op = UnknownOp(operands, signature.results, others, regions, successors)
        op.spelling = frozenset(spelling)
        if isinstance(op, UnknownOp):
            op.name, op.properties = name, properties
        return op

    def _segments(
        self, cls: type[Operation], count: int, attributes: dict[str, Attribute], at: int
    ) -> Sequence[int]:
        fields = cls.operand_fields
        singles = sum(field_.is_single for field_ in fields)
        sizes = [1 if field_.is_single else count - singles for field_ in fields]
        if len(fields) - singles > 1:
            given = attributes.pop(SEGMENTS, None) or attributes.pop("operand_segment_sizes", None)
            if not isinstance(given, IntegersAttr):
                self.fail(f"{cls.name} needs '{SEGMENTS}'", at)
            sizes = given.value
        each_fits = all(n == 1 if f.is_single else n >= 0 for f, n in zip(fields, sizes))
        if len(sizes) != len(fields) or not each_fits or sum(sizes) != count:
            self.fail(f"{cls.name} cannot take these {count} operands", at)
        return sizes

    # Declared syntax

    def syntax(self, cls: type[Operation], syntax: str, pending: Pending) -> None:
        """Reads the text that a syntax string over the fields of `cls` describes."""
        plain = plain_form(cls, syntax)
        found = plain and plain[0].match(self.text, self.position)
        if not (plain and found and self._take_plain(found, plain[1], pending)):
            self._parts(compile_syntax(cls, syntax), pending)

    def _take_plain(
        self, found: re.Match[str], parts: Sequence[TypeOf | Operands], pending: Pending
    ) -> bool:
        for group, part in enumerate(parts, 1):
            text = found[group]
            if isinstance(part, TypeOf):
                if text not in self._interned:
                    return False
                pending.types[part.field.name] = [self._interned[text]]
                continue
            uses = pending.operands[part.name] = []
            position = found.start(group)
            for name in text.split(", ") if text else ():
                uses.append(NameUse(name[1:], position))
                position += len(name) + 2
        self.advance(found.end())
        return True

    def _parts(self, parts: Sequence[Part], pending: Pending) -> None:
        for part in parts:
            if isinstance(part, Literal):
                self.expect(*part.tokens)
            elif isinstance(part, TypeOf):
                pending.types[part.field.name] = (
                    [self.type()] if part.field.is_single else self.type_list()
                )
            elif isinstance(part, RemainingAttributes):
                self.optional_attributes(pending)
            elif not isinstance(part, OptionalGroup):
                part.parse(self, pending)
            elif self.at(part.opener):
                self._parts(part.parts, pending)

    def optional_attributes(self, pending: Pending, keyword: str = "") -> None:
        """Reads an attribute dictionary if there is one, after `keyword` if given."""
        if self.accept(keyword) if keyword else self.at("{") and not self.at("{-#"):
            pending.attributes |= self.dictionary()

    def arrow_types(self) -> list[Type]:
        """Reads `-> types`, if it is there."""
        return self.result_types() if self.accept("->") else []
