"""Reads tokens straight from the text. The position always rests on the start of a token."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NoReturn, TypeVar

from ..attributes import BARE_NAME, unquote
from ..source import MAX_NESTING, MAX_NUMBER_LENGTH, Source

T = TypeVar("T")

STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
SUFFIX_NAME = r"(?:[0-9]+|[A-Za-z_$.\-][A-Za-z0-9_$.\-]*)"
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}

_SPACE = re.compile(r"(?:[ \t\n\r]+|//[^\n]*)*+")
_STRING = re.compile(STRING)
_INTEGER = re.compile(r"-?(?:0x[0-9a-fA-F]+|[0-9]+)")
_BRACKET = re.compile(rf'{STRING}|->|>=|<=|//[^\n]*|[()\[\]{{}}<>"]')
_PLAIN_LITERAL = re.compile(r'<[^<>"/(){}]*+(?<!-)>')
_UNTIDY = re.compile(rf"({STRING})|(?:\s|//[^\n]*)++")
_FOUND = re.compile(r"[\w%@#!^.$-]{1,40}|.", re.DOTALL)


def tidy(text: str) -> str:
    """Text that is kept raw, on one line and without comments."""
    if "\n" not in text and "\t" not in text:
        return text
    if '"' in text or "/" in text:
        return _UNTIDY.sub(lambda part: part[1] or " ", text)
    return " ".join(text.split())


class Scanner:
    """A position in a source, and the ways to read a token there."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.depth = 0
        # The start and the end of each text that is passed over like a space.
        self.skipped: dict[int, int] = {}
        self.advance(0)

    def advance(self, end: int) -> None:
        """Moves to the first token at or after `end`."""
        self.end = end  # of the token just read
        self.position: int = _SPACE.match(self.text, end).end()  # type: ignore[union-attr]
        if self.skipped and self.position in self.skipped:
            self.advance(self.skipped[self.position])

    def fail(self, message: str, at: int | None = None) -> NoReturn:
        """Raises InputError at `at`, or at the present token."""
        raise self.source.error(message, self.position if at is None else at)

    def expected(self, what: str) -> NoReturn:
        """Raises InputError, which says that `what` should stand here."""
        if found := _FOUND.match(self.text, self.position):
            self.fail(f"expected {what}, found '{found[0]}'")
        self.fail(f"expected {what}, found the end of the file", self.end)

    def enter(self) -> None:
        """Goes one level deeper, within the limit. The caller lowers `depth` again."""
        self.depth += 1
        self.check_depth(0, self.position)

    def check_depth(self, extra: int, at: int) -> None:
        """Fails at `at` if `extra` more levels would pass the limit of nesting."""
        if self.depth + extra > MAX_NESTING:
            self.fail(f"nesting is deeper than the limit of {MAX_NESTING}", at)

    def at(self, prefix: str | tuple[str, ...]) -> bool:
        """Whether the text goes on with `prefix`. Nothing is read."""
        return self.text.startswith(prefix, self.position)

    def accept(self, token: str) -> bool:
        """Reads `token` if it is next, and says whether it was."""
        if not self.text.startswith(token, self.position):
            return False
        if token[-1].isalpha():
            word = BARE_NAME.match(self.text, self.position)
            if word and word[0] != token:
                return False
        self.advance(self.position + len(token))
        return True

    def expect(self, *tokens: str) -> None:
        """Reads each token in turn, or fails."""
        for token in tokens:
            if not self.accept(token):
                self.expected(f"'{token}'")

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Reads what `pattern` matches here, if it does."""
        if found := pattern.match(self.text, self.position):
            self.advance(found.end())
        return found

    def require(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        """Reads what `pattern` matches here, or fails and asks for `what`."""
        return self.match(pattern) or self.expected(what)

    def word(self, what: str = "a name") -> str:
        """Reads a name that has no quotes."""
        return self.require(BARE_NAME, what)[0]

    def string_literal(self) -> str:
        """Reads a string, and returns it with its quotes and escapes."""
        if self.at('"'):
            return (self.match(_STRING) or self.fail("this string is not closed"))[0]
        self.expected("a string")

    def name(self, what: str) -> str:
        """Reads a name, with or without quotes."""
        return unquote(self.string_literal()) if self.at('"') else self.word(what)

    def to_integer(self, digits: str, at: int) -> int:
        """The value of decimal or hexadecimal digits that stand at `at`."""
        if len(digits) > MAX_NUMBER_LENGTH:
            self.fail(f"this number is longer than the limit of {MAX_NUMBER_LENGTH} digits", at)
        return int(digits, 16 if "x" in digits else 10)

    def int64(self, digits: str, at: int) -> int:
        """As `to_integer`, but fails unless the value fits in 64 bits."""
        value = self.to_integer(digits, at)
        if not -(1 << 63) <= value < 1 << 63:
            self.fail("this number does not fit in 64 bits", at)
        return value

    def integer(self) -> int:
        """Reads an integer that fits in 64 bits."""
        found = self.require(_INTEGER, "an integer")
        return self.int64(found[0], found.start())

    def wide_integer(self) -> int:
        """An integer that need not fit in 64 bits."""
        found = self.require(_INTEGER, "an integer")
        return self.to_integer(found[0], found.start())

    def separated(self, item: Callable[[], T]) -> list[T]:
        """Reads one or more items, with commas between them."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def enclosed(self, opener: str, item: Callable[[], T]) -> list[T]:
        """Reads a list in brackets, which may be empty."""
        self.expect(opener)
        if self.accept(CLOSERS[opener]):
            return []
        items = self.separated(item)
        self.expect(CLOSERS[opener])
        return items

    def balanced(self) -> str:
        """The text from the bracket at the position to the one that closes it."""
        start = self.position
        if plain := _PLAIN_LITERAL.match(self.text, start):  # large constants take this path
            if plain[0].count("[") != plain[0].count("]"):
                self.fail("the square brackets in here do not balance")
            self.advance(plain.end())
            return tidy(plain[0])
        if not self.at(tuple(CLOSERS)):
            self.expected("a bracket")
        open_: list[str] = []
        for found in _BRACKET.finditer(self.text, start):
            token = found[0] if found.end() - found.start() == 1 else ""
            if token in CLOSERS:
                open_.append(CLOSERS[token])
                self.check_depth(len(open_), found.start())
            elif token == '"':
                self.fail("this string is not closed", found.start())
            elif token and token != (closer := open_.pop()):
                self.fail(f"expected '{closer}', found '{token}'", found.start())
            elif not open_:
                self.advance(found.end())
                return tidy(self.text[start : found.end()])
        self.fail("this bracket is not closed", start)
