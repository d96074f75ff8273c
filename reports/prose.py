"""Tells the plain words of a message from the names in it.

Whatever is not a plain word is set as code. That is how names should look, and it is also the only
escape that GitHub honours: a backslash does not stop `@name` from mentioning someone, or `#12` and
`www.x.y` from becoming links.
"""

from __future__ import annotations

import html
import re
from itertools import groupby

from ..ir.source import printable

_PLAIN = re.compile(r"[A-Za-z]+(?:['-][a-z]+)*|[0-9]+(?:,[0-9]{3})*|…")
_TOKEN = re.compile(r"[,;:.]?(?: +|$)|.+?(?=[,;:.]?(?: |$))")
_SEPARATOR = re.compile(r"[,;:.]? *")


def tokens(text: str) -> list[str]:
    """Words, names, and the punctuation and spaces between them."""
    return [token for token in _TOKEN.findall(printable(text)) if token]


def is_name(token: str) -> bool:
    """Whether a token is anything but a plain word, a number or punctuation."""
    return not (_PLAIN.fullmatch(token) or _SEPARATOR.fullmatch(token))


def _runs(text: str) -> list[tuple[bool, str]]:
    return [(name, "".join(run)) for name, run in groupby(tokens(text), is_name)]


def as_html(text: str) -> str:
    """A message as HTML, with its names set as code."""
    return "".join(html_code(run) if name else run for name, run in _runs(text))


def as_markdown(text: str) -> str:
    """A message as Markdown, with its names set as code."""
    return "".join(markdown_code(run) if name else run for name, run in _runs(text))


def html_code(text: str) -> str:
    """Any text as an HTML code span."""
    return f"<code>{html.escape(printable(text))}</code>"


def markdown_code(text: str) -> str:
    """Any text as a Markdown code span."""
    text = printable(text)
    ticks = fence(text, 1)
    pad = " " if "`" in text or not text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def fence(text: str, least: int) -> str:
    """More backticks than the text has in a row, so that it cannot close its own quotation."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
