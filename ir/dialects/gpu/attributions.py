"""Attributions: the buffers that a launch or a kernel declares, and its body takes as arguments."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...attributes import ArrayAttr, Attribute, DictAttr, IntegerAttr
from ...core import Operation, Value
from ...text.parser import Argument, Parser, Pending
from ...text.printer import Printer
from ...types import MemRefType

WORKGROUP_COUNT = "workgroup_attributions"
WORKGROUP_ATTRIBUTES, PRIVATE_ATTRIBUTES = "workgroup_attrib_attrs", "private_attrib_attrs"


def parse_arguments(parser: Parser, pending: Pending, key: str) -> list[Argument]:
    """Reads `(%a: type {attributes}, ...)`. The attributes go to `key`, if there are any."""
    dictionaries: list[Attribute] = []

    def argument() -> Argument:
        name = parser.use()
        parser.expect(":")
        type_ = parser.type()
        dictionaries.append(parser.attribute() if parser.at("{") else DictAttr(()))
        return Argument(name, type_, parser.trailing_location())

    arguments = parser.enclosed("(", argument)
    if any(dictionary.value for dictionary in dictionaries):
        pending.attributes[key] = ArrayAttr(tuple(dictionaries))
    return arguments


def print_arguments(printer: Printer, op: Operation, arguments: Sequence[Value], key: str) -> str:
    """What `parse_arguments` reads."""
    dictionaries = op.attributes[key].value if key in op.attributes else ()
    entries = []
    for position, argument in enumerate(arguments):
        has_own = position < len(dictionaries) and dictionaries[position].value
        own = f" {dictionaries[position]}" if has_own else ""
        loc = op.regions[0].blocks[0].locations.get(argument.index, "")
        entries.append(f"{printer.rename_on_clash(argument)}: {argument.type}{own} {loc}".rstrip())
    return f"({', '.join(entries)})"


def parse_attributions(parser: Parser, pending: Pending) -> list[Argument]:
    """Reads `workgroup(...)` and `private(...)`, each if it is there."""
    workgroup, private = (
        parse_arguments(parser, pending, key) if parser.accept(word) else []
        for word, key in (("workgroup", WORKGROUP_ATTRIBUTES), ("private", PRIVATE_ATTRIBUTES))
    )
    pending.attributes[WORKGROUP_COUNT] = IntegerAttr(len(workgroup))
    return workgroup + private


def workgroup_count(op: Operation) -> int:
    """How many of the op's attributions, from the first on, the threads of a block share."""
    count = op.attributes.get(WORKGROUP_COUNT)
    return count.value if isinstance(count, IntegerAttr) else 0


def print_attributions(printer: Printer, op: Operation, buffers: Sequence[Value]) -> str:
    """What `parse_attributions` reads."""
    count = workgroup_count(op)
    clauses = (
        ("workgroup", buffers[:count], WORKGROUP_ATTRIBUTES),
        ("private", buffers[count:], PRIVATE_ATTRIBUTES),
    )
    return "".join(
        f" {word}{print_arguments(printer, op, group, key)}"
        for word, group, key in clauses
        if group
    )


def attribution_problems(op: Operation, buffers: Sequence[Value]) -> Iterator[str]:
    """Yields what is wrong with the op's attributions."""
    if not 0 <= workgroup_count(op) <= len(buffers):
        yield f"'{WORKGROUP_COUNT}' does not match the arguments of its body"
    for buffer in buffers:
        if not isinstance(buffer.type, MemRefType):
            yield f"the attribution {buffer} must be a ranked memref, not {buffer.type}"
