"""From text to a verified module."""

from __future__ import annotations

import re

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
    return _parse(_normalised(text), file, 1)


def parse_split(text: str, file: str) -> list[Module]:
    """Reads each part between `// -----` lines as a module of its own."""
    modules, line = [], 1
    for part in _SPLIT.split(_normalised(text)):
        modules.append(_parse(part, file, line))
        line += part.count("\n")
    return modules


def _normalised(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"MLIR is read from a str, not a {type(text).__name__}; use read_text()")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _parse(text: str, file: str, first_line: int) -> Module:
    source = Source(text, file, first_line)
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
    dominance = None if parser.is_in_order else Dominance()
    verify_with(module, dominance)
    if dominance:
        set_aside_early_users(module, dominance)
    return module
