"""Source text, positions in it, and errors that point at them."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

MAX_FILE_BYTES = 1 << 30
MAX_NESTING = 100
MAX_RANK = 64
MAX_NUMBER_LENGTH = 1000

_EXCERPT_WIDTH = 160


def printable(text: str) -> str:
    """Spells out control characters, so that text cannot drive a terminal or start a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


@dataclass(frozen=True, order=True)
class Location:
    """A place in a file.

    Lines and columns count from 1; line 0 means that the op was built, not read.
    """

    file: str = "<built>"
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{printable(self.file)}:{self.line}:{self.column}"


class Source:
    """The text of a file, or of the part of one that starts at `first_line`."""

    def __init__(self, text: str, file: str, first_line: int = 1) -> None:
        self.text = text
        self.file = file
        self.first_line = first_line
        self.extents: dict[int, tuple[int, int]] = {}  # each op's text, by where its name starts

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def location(self, offset: int) -> Location:
        """The line and the column of the character at `offset`."""
        line = bisect_right(self._line_starts, offset) - 1
        return Location(self.file, line + self.first_line, offset - self._line_starts[line] + 1)

    def excerpt(self, offset: int) -> str:
        """The line around `offset`, with a caret under it."""
        start = max(self.text.rfind("\n", 0, offset) + 1, offset - _EXCERPT_WIDTH)
        head = printable(self.text[start:offset].replace("\t", " "))
        tail = printable(
            self.text[offset : offset + _EXCERPT_WIDTH].partition("\n")[0].replace("\t", " ")
        )
        return f"{head}{tail}\n{' ' * len(head)}^"

    def error(self, message: str, offset: int) -> InputError:
        """An error that points at `offset`, for the caller to raise."""
        return InputError(message, self.location(offset), self.excerpt(offset))


class InputError(ValueError):
    """MLIR that cannot be read or does not verify. It prints as a compiler's diagnostic."""

    def __init__(self, message: str, location: Location, excerpt: str = "") -> None:
        super().__init__(message, location, excerpt)
        self.message = message
        self.location = location
        self.excerpt = excerpt

    def __str__(self) -> str:
        return f"{self.location}: error: {printable(self.message)}\n{self.excerpt}".rstrip("\n")
