"""A log as text, JSON, Markdown, HTML or SARIF."""

from __future__ import annotations

from ..rewrites import Log
from .json_log import read_json, render_json
from .markdown import render_markdown
from .page import notebook_html, render_html
from .sarif import render_sarif
from .text import render_text

__all__ = ["FORMATS", "notebook_html", "read_json", "render"]

_RENDERERS = {
    "txt": render_text,
    "json": render_json,
    "md": render_markdown,
    "html": render_html,
    "sarif": render_sarif,
}
FORMATS = tuple(_RENDERERS)


def render(log: Log, format: str, color: bool = False, baseline: Log | None = None) -> str:
    """The log in one of `FORMATS`, led by what has changed since `baseline` if one is given.

    `color` adds terminal colours to the text format.
    """
    if format not in _RENDERERS:
        raise ValueError(
            f"there is no log format {format!r}; the choices are: {', '.join(FORMATS)}"
        )
    if format == "txt":
        return render_text(log, baseline, color)
    return _RENDERERS[format](log, baseline)
