"""Prints IR as MLIR text, with the names and the forms that were read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from ..attributes import Attribute, IntegersAttr, quote, show_entries
from ..core import Block, OpaqueOp, Operation, Region, UnknownOp, Value
from ..fields import Field
from ..names import Names, stem
from ..types import FunctionType, Type
from .opaque import VALUE_OR_STRING
from .parser import SEGMENTS
from .syntax import (
    Discardable,
    Literal,
    OptionalGroup,
    Part,
    RemainingAttributes,
    TypeOf,
    compile_syntax,
    required_parts,
)


def print_op(op: Operation, generic: bool = False) -> str:
    """The op as MLIR text."""
    return Printer(op, generic).operation(op)


def _is_bare_terminator(op: Operation) -> bool:
    """Whether `op` is a terminator that carries and holds nothing."""
    if not op.is_terminator or op.operands or op.attributes or op.loc:
        return False
    return not any(block.first for region in op.regions for block in region.blocks)


class Printer:
    """Writes the ops in `root`. An op class's `print` calls it for the parts of its custom form."""

    def __init__(self, root: Operation, generic: bool = False) -> None:
        self.root = root
        self.generic = generic
        self.indent = ""
        self._renamed: dict[Value, str] = {}
        self._live: set[str] = set()
        self._added: list[str] = []
        self._labels: dict[Block, str] = {}
        self._in_function = False
        self._hides_regions = False

    @cached_property
    def _names(self) -> Names:
        return Names(self.root)

    # Values and types

    def value(self, value: Value) -> str:
        """The value's name, with its `%`. A value that has none is given one."""
        if not value.name and value not in self._renamed:
            self._renamed[value] = self._names.fresh(value.op.result_hint if value.op else "arg")
        return "%" + self._renamed.get(value, value.name)

    def values(self, values: Iterable[Value]) -> str:
        """`%a, %b`."""
        if self._renamed:
            return ", ".join(map(self.value, values))
        return ", ".join(
            ["%" + value.name if value.name else self.value(value) for value in values]
        )

    def define(self, value: Value) -> str:
        """The name at its definition, changed if an edit has made it clash with one in sight."""
        if (value.name in self._live or "#" in value.name) and value not in self._renamed:
            self._renamed[value] = self._names.fresh(stem(value))
        name = self.value(value)
        self._live.add(name[1:])
        self._added.append(name[1:])
        return name

    def rename_on_clash(self, value: Value) -> str:
        """The name of a block argument that its op spells out ahead of the region."""
        if value.name in self._live and value not in self._renamed:
            self._renamed[value] = self._names.fresh(value.name)
        return self.value(value)

    def new_name(self, argument: Value) -> str:
        """As `rename_on_clash`, with the argument's location."""
        loc = argument.block.locations.get(argument.index, "") if argument.block else ""
        return f"{self.rename_on_clash(argument)} {loc}".rstrip()

    def assignments(self, arguments: Sequence[Value], initial: Sequence[Value]) -> str:
        """`(%a = %x, %b = %y)`."""
        pairs = (f"{self.new_name(a)} = {self.value(x)}" for a, x in zip(arguments, initial))
        return f"({', '.join(pairs)})"

    def types(self, values: Iterable[Value]) -> str:
        """The types of the values, with commas between them."""
        return ", ".join([str(value.type) for value in values])

    def arrow_types(self, values: Sequence[Value]) -> str:
        """`-> (types)` after a space, or nothing if there are no values."""
        return f" -> ({self.types(values)})" if values else ""

    def signature(self, inputs: Iterable[Value], results: Iterable[Value]) -> Type:
        """The function type from the types of `inputs` to those of `results`."""
        return FunctionType(
            tuple(value.type for value in inputs), tuple(value.type for value in results)
        )

    def label(self, block: Block) -> str:
        """The block's label, with its `^`. A block that has none is given one."""
        return "^" + (block.label or self._labels.setdefault(block, f"block{len(self._labels)}"))

    def remaining(self, op: Operation, *shown: str, keyword: str = "") -> str:
        """The attributes that no field owns."""
        if not op.attributes:
            return ""
        hidden = {*shown, *(field.key for field in op.fields.values())}
        hidden |= {choice[1:] for choice in op.spelling if choice[0] == "="}
        entries = [entry for entry in op.attributes.items() if entry[0] not in hidden]
        return f"{keyword and ' ' + keyword} {show_entries(entries)}" if entries else ""

    # Operations

    def operation(self, op: Operation) -> str:
        """The whole op, with its result names and its location."""
        if isinstance(op, OpaqueOp):
            body = op.name + self._opaque_text(op)
        elif op.has_generic_form and (
            (self.generic and op.is_generic_form_portable)
            or "generic" in op.spelling
            or not op.is_known
        ):
            body = self._generic(op)
        else:
            body = self._written_name(op) + op.print(self)
        loc = f" {op.loc}" if op.loc else ""
        return f"{self._results(op)}{body}{loc}"

    def _written_name(self, op: Operation) -> str:
        """The op's name, without its dialect where that is the default one."""
        dialect, _, short = op.name.partition(".")
        if self._in_function:
            is_default = dialect == "func" and short != "func"
        else:
            is_default = op.name == "builtin.module"
        return short if is_default and "qualified" not in op.spelling else op.name

    def heading(self, op: Operation) -> str:
        """The op without the contents of its regions."""
        self._hides_regions = True
        return self.operation(op)

    def _results(self, op: Operation) -> str:
        results, groups, k = op.results, [], 0
        if not results or (len(results) == 1 and results[0].name):
            return f"{self.define(results[0])} = " if results else ""
        if not any(result.name or result.is_used for result in results):
            return ""
        while k < len(results):
            name, count = stem(results[k]), 0
            while k + count < len(results) and results[k + count].name == f"{name}#{count}":
                count += 1
            if count > 1 and name not in self._live and results[k] not in self._renamed:
                self._live.add(name)
                self._added.append(name)
                groups.append(f"%{name}:{count}")
                k += count
            else:
                groups.append(self.define(results[k]))
                k += 1
        return ", ".join(groups) + " = "

    def _opaque_text(self, op: OpaqueOp) -> str:
        now = {name: self.value(value) for name, value in zip(op.mentioned, op.operands)}
        changed = {old: new for old, new in now.items() if new[1:].removesuffix("#0") != old}

        def current(found: re.Match[str]) -> str:
            return changed.get((found[1] or "").removesuffix("#0"), found[0])

        text = VALUE_OR_STRING.sub(current, op.text) if changed else op.text
        return text.replace("\n", "\n" + self.indent)

    def _generic(self, op: Operation) -> str:
        entries: dict[str, Attribute] = dict(op.attributes)
        if sum(not field.is_single for field in op.operand_fields) > 1:
            entries[SEGMENTS] = IntegersAttr(op.segments, "i32")
        # Hints stay out of `<{...}>`, where a version that does not know them would drop them
        # silently.
        fields = (field for field in op.fields.values() if not isinstance(field, Discardable))
        inherent = {SEGMENTS, *(field.key for field in fields)}
        if "generic" in op.spelling:
            inherent = {key for key in entries if f"<{key}>" in op.spelling}
        own = [(key, entries.pop(key)) for key in sorted(inherent & entries.keys())]
        text = f"{quote(op.name)}({self.values(op.operands)})"
        if op.successors:
            text += f"[{', '.join(map(self.label, op.successors))}]"
        if isinstance(op, UnknownOp):
            text += f" {op.properties}" if op.properties else ""
        elif own:
            text += f" <{show_entries(own)}>"
        if op.regions:
            text += f" ({', '.join(self.region(region, labelled=True) for region in op.regions)})"
        text += f" {show_entries(entries.items())}" if entries else ""
        return f"{text} : {self.signature(op.operands, op.results)}"

    def region(
        self,
        region: Region,
        *,
        labelled: bool = False,
        implied: bool = False,
        is_function: bool = False,
    ) -> str:
        """The region in its braces.

        `labelled` spells out the entry block's arguments; `implied` leaves out a terminator that
        carries nothing.
        """
        if self._hides_regions:
            return "{ ... }"
        saved = self.indent, self._in_function, self._live, self._added
        self.indent, self._in_function, self._added = self.indent + "  ", is_function, []
        lines = ["{"]
        self._rename_early(region)
        for position, block in enumerate(region.blocks):
            spelt = [
                f"{self.define(a)}: {a.type} {block.locations.get(a.index, '')}".rstrip()
                for a in block.arguments
            ]
            if position or (labelled and (spelt or not block.first)):
                arguments = f"({', '.join(spelt)})" if spelt else ""
                lines.append(f"{saved[0]}{self.label(block)}{arguments}:")
            for op in block:
                if not (implied and _is_bare_terminator(op)):
                    lines.append(self.indent + self.operation(op))
        self._live.difference_update(self._added)
        self.indent, self._in_function, self._live, self._added = saved
        return "\n".join([*lines, self.indent + "}"])

    def _rename_early(self, region: Region) -> None:
        """A value that is used in an earlier block cannot wait for its definition to be renamed."""
        if len(region.blocks) < 2 or not region.parent:
            return
        taken, earlier = Names(region.parent).taken, set[Block]()

        def is_ambiguous(value: Value) -> bool:
            if taken[stem(value)] < 2 and stem(value) not in self._live:
                return False
            around = (op.block for user in value.users for op in (user, *user.ancestors()))
            return not earlier.isdisjoint(around)

        for block in region.blocks:
            for values in (block.arguments, *(op.results for op in block)):
                if any(value.name and is_ambiguous(value) for value in values):
                    self._renamed |= {value: self._names.fresh(stem(value)) for value in values}
            earlier.add(block)

    def syntax(self, op: Operation, syntax: str) -> str:
        """The text that a syntax string over the op's fields describes."""
        parts_of = compile_syntax if op.attributes else required_parts
        return self._parts(op, parts_of(type(op), syntax))

    def _parts(self, op: Operation, parts: Sequence[Part]) -> str:
        text = ""
        for part in parts:
            if type(part) is Literal:
                text += part.text
            elif isinstance(part, Field):
                text += part.print(self, op)
            elif isinstance(part, TypeOf):
                text += self.types(part.field.values(op))
            elif isinstance(part, RemainingAttributes):
                text += self.remaining(op)
            elif isinstance(part, OptionalGroup) and part.field.values(op):
                text += self._parts(op, part.parts)
        return text
