"""Reads what `--mlir-print-ir-after-all` prints as the module after each pass."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...ir import InputError, Location, Module, Operation, verify
from ...ir.reading import Part, normalised

_HEADING = re.compile(r"^// -----// IR Dump (After|Before) (.*) //----- //.*$", re.MULTILINE)
# MLIR 22 writes `Title (name)`, and its successors `Title: name`. Options may follow.
_PASS_NAME = re.compile(r"(?:\(|: )([\w-]+)")
# What the tool prints between two dumps, such as warnings, is no part of either.
_ONE_OP = re.compile(r".*?^\}[^\n]*(\s*^\{-#.*?#-\})?", re.DOTALL | re.MULTILINE)


class Step(NamedTuple):
    """The module after one pass, or why the pass has left none."""

    pass_name: str
    location: Location
    result: Module | InputError
    symbol: str | None = None  # the one op that the pass ran on


def is_dump(text: str) -> bool:
    """Whether the text has the heading of a dump."""
    return bool(_HEADING.search(normalised(text)))


def steps_in(text: str, file: str, start: Module) -> Iterator[Step]:
    """Each step in turn, up to the first that is not valid."""
    text, module, line, position = normalised(text), start, 1, 0
    headings = list(_HEADING.finditer(text))
    for heading, end in zip(headings, [*(each.start() for each in headings[1:]), len(text)]):
        line, position = line + text.count("\n", position, heading.start()), heading.start()
        # A function with no body has no closing brace, and no pass changes what it does.
        if heading[1] == "Before" or not (found := _ONE_OP.match(text[heading.end() : end])):
            continue
        name = [*_PASS_NAME.findall(heading[2]), heading[2]][0]
        location = Location(file, line, 1)
        try:
            if re.match(r"[^(:]* Failed\b", heading[2]):
                raise InputError("the pass failed", location)
            module, symbol = _with_part(module, Part(found[0], file, line))
        except InputError as error:
            yield Step(name, location, error)
            return
        yield Step(name, location, module, symbol)


def _symbol_of(op: Operation) -> str | None:
    return getattr(op.attributes.get("sym_name"), "value", None)


def _with_part(earlier: Module, part: Part) -> tuple[Module, str | None]:
    """A dump of one function names symbols that only the earlier module has."""
    dumped = part.parse_unverified()
    op = dumped.body.first if dumped.is_implied else dumped
    symbol = op and _symbol_of(op)
    module = earlier.clone()
    namesakes = [each for each in module.walk()[1:] if symbol and _symbol_of(each) == symbol]
    if not (op and namesakes and namesakes[0].block):
        return part.parse(), None
    op.detach()
    namesakes[0].block.insert(op, namesakes[0])
    namesakes[0].erase()
    verify(module)
    return module, symbol
