"""From text to a verified module."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .core import Region
from .dialects.builtin import Module
from .dominance import Dominance
from .source import InputError, Source
from .text.out_of_order import set_aside_early_users
from .text.parser import Parser
from .verifier import verify_with

SPLIT_MARKER = "\n// -----\n"
_SPLIT = re.compile(r"^[ \t]*//[ \t]-----[ \t]*$", re.MULTILINE)


def parse(text: str, file: str = "<input>") -> Module:
    """Reads and verifies MLIR text. Raises InputError, which names `file`, if it is not valid."""
    return Part(normalised(text), file, 1).parse()


def parse_split(text: str, file: str) -> list[Module]:
    """Reads each part between `// -----` lines as a module of its own."""
    return [part.parse() for part in parts_of(text, file)]


def parts_of(text: str, file: str) -> Iterator[Part]:
    """The text between each two `// -----` lines."""
    line = 1
    for part in _SPLIT.split(normalised(text)):
        yield Part(part, file, line)
        line += part.count("\n")


def normalised(text: str) -> str:
    """The text with no byte order mark, and with one kind of line break."""
    if not isinstance(text, str):
        raise TypeError(f"MLIR is read from a str, not a {type(text).__name__}; use read_text()")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


class Part(NamedTuple):
    """Some text of a file, with the line that it starts on."""

    text: str
    file: str
    line: int

    def parse(self) -> Module:
        """Reads and verifies it. Raises InputError."""
        module, is_in_order = _read(Source(*self))
        dominance = None if is_in_order else Dominance()
        verify_with(module, dominance)
        if dominance:
            set_aside_early_users(module, dominance)
        return module

    def parse_unverified(self) -> Module:
        """Reads it, though it may name symbols that it lacks."""
        return _read(Source(*self))[0]


def _read(source: Source) -> tuple[Module, bool]:
    """Also tells whether each value is defined ahead of its uses in the text."""
    if source.text.startswith("ML") and source.text[3:4] == "R" and not source.text[2].isascii():
        message = (
            "this is MLIR bytecode; convert it to text with:"
            " mlir-opt --allow-unregistered-dialect FILE -o FILE.mlir"
        )
        raise InputError(message, source.location(0))
    parser = Parser(source)
    block = parser.file()
    if isinstance(module := block.first, Module) and module is block.last:
        module.detach()
    else:
        module = Module(regions=[Region([block])])
        module.is_implied, module.origin = True, (source, 0)
    module.header, module.footer = tuple(parser.header), tuple(parser.footer)
    return module, parser.is_in_order
