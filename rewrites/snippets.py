"""The pieces of IR that a remark quotes, and where in the user's model they came from."""

from __future__ import annotations

import re
import textwrap
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path, PureWindowsPath

from ..analysis.checker.sameness import Definitions
from ..ir import Module, Operation
from ..ir.attributes import quote, unquote
from ..ir.source import Source
from ..ir.text.printer import Printer
from ..ir.text.scanner import STRING

_SNIPPET_LINES = 60
_SNIPPET_WIDTH = 400
_STRING_OR_COMMENT = re.compile(rf"({STRING})|//[^\n]*")
_NAME_OR_PLACE = re.compile(rf"({STRING})(?:\s*:\s*(\d+(?::\d+)?))?")
_OUTER_PATH = re.compile(r"[/\\~]|[A-Za-z]+:[/\\]|(.*[/\\])?\.\.[/\\]")
# ONNX names its nodes like paths too, as in "/layer1/conv/Conv", but with no such ending.
_FILE_NAME = re.compile(r"\.[a-z][a-z0-9]{0,6}(:\d+)*$")


def _position(op: Operation) -> list[int]:
    return [outer.order for outer in reversed([op, *op.ancestors()])]


def _printed(op: Operation) -> str:
    return Printer(op).heading(op) if op.is_isolated else str(op)


def _without_folders(text: str) -> str:
    """Logs get posted, so a path in a `loc(...)` loses each folder outside the working one."""

    def shortened(found: re.Match[str]) -> str:
        name = unquote(found[1])
        is_file = found[2] or _FILE_NAME.search(name)
        if not is_file or not _OUTER_PATH.match(name):
            return found[0]
        path = Path(name)
        if path.is_relative_to(Path.cwd()) and ".." not in path.parts:
            name = path.relative_to(Path.cwd()).as_posix()
        else:
            name = PureWindowsPath(name).name  # it splits at both kinds of slash
        return quote(name) + found[0].removeprefix(found[1])

    return _NAME_OR_PLACE.sub(shortened, text)


def _cut_to_size(texts: Iterable[str]) -> str:
    lines = [line for text in texts for line in _without_folders(text).split("\n")]
    lines = [
        line if len(line) <= _SNIPPET_WIDTH else line[:_SNIPPET_WIDTH] + " ..." for line in lines
    ]
    return "\n".join([*lines[:_SNIPPET_LINES], "..."] if len(lines) > _SNIPPET_LINES else lines)


def snippet(ops: Sequence[Operation]) -> str:
    """The ops in program order, cut to a size that a log can hold. A function shows no body."""
    ordered = sorted(dict.fromkeys(ops), key=_position)
    return _cut_to_size(map(_printed, ordered[:_SNIPPET_LINES]))


def _own_text(op: Operation) -> str | None:
    """The op as the user wrote it, without comments; None if it was not read from a file."""
    if not op.origin or op.origin[1] not in op.origin[0].extents:
        return None
    source, name = op.origin
    start, end = source.extents[name]
    text = source.text[start : min(end, start + _SNIPPET_LINES * _SNIPPET_WIDTH)]
    if op.is_isolated:
        text = text.partition("\n")[0]
    text = _STRING_OR_COMMENT.sub(lambda found: found[1] or "", text).replace("\t", "  ")
    first, *rest = (line.rstrip() for line in text.split("\n") if line.strip())
    return "\n".join([first, *textwrap.dedent("\n".join(rest)).split("\n")] if rest else [first])


def _start_of(line: str) -> str:
    """Enough of a line to know it by. A quote has lost its indent, and any comment or path."""
    return "".join(line[: 2 * _SNIPPET_WIDTH].partition("//")[0].partition("loc(")[0].split())[:100]


class Origins:
    """Tells the ops of the input from those that rewrites made, which take on their locations."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.made: set[Operation] = set()
        self._lines_by_start: dict[Source, dict[str, list[int]]] = {}

    @cached_property
    def _definitions(self) -> Definitions:
        return Definitions(self.module)

    def quote(self, ops: Sequence[Operation]) -> str:
        """The user's own text for these ops. Those that rewrites made are left out."""
        own = [op for op in ops if op not in self.made] or ops
        texts = {op.location: _own_text(op) for op in own}
        if None in texts.values():
            return snippet(ops)
        return _cut_to_size(text for _, text in sorted(texts.items())[:_SNIPPET_LINES] if text)

    def numbers_of(self, quoted: str, near: Operation, first: int) -> tuple[int, ...]:
        """Where the input has each line of a quote, from line `first` on; 0 where it has not."""
        if not (quoted and near.origin):
            return ()
        if (source := near.origin[0]) not in self._lines_by_start:
            filed = self._lines_by_start[source] = defaultdict(list)
            for number, line in enumerate(source.text.split("\n"), source.first_line):
                filed[_start_of(line)].append(number)
        numbers = []
        for line in quoted.split("\n"):
            candidates = self._lines_by_start[source].get(_start_of(line), [])
            later = candidates[bisect_left(candidates, first) :]
            numbers.append(later[0] if later else 0)
            first = later[0] + 1 if later else first
        return tuple(numbers)

    def line_of(self, op: Operation) -> str:
        """The first line of the op, or of the one that it was made from."""
        return _cut_to_size([(_own_text(op) or _printed(op)).partition("\n")[0]])

    def layer_of(self, op: Operation) -> str:
        """The first name and the first place in the op's `loc(...)`, unless that is in MLIR."""
        loc = op.loc or next((outer.loc for outer in op.ancestors() if outer.loc), "")
        if not loc or (not op.loc and op.parent and op.parent.is_isolated):
            return ""
        found = _NAME_OR_PLACE.findall(_without_folders(self._definitions.expanded(loc)))
        names = [unquote(text) for text, line in found if not line]
        places = [f"{unquote(text)}:{line}" for text, line in found if line]
        places = [place for place in places if not re.match(r"(.*\.mlir|-|<stdin>):", place)]
        return ", ".join([*filter(None, names[:1]), *places[:1]])[:_SNIPPET_WIDTH]
