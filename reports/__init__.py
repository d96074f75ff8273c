"""A log as text, JSON, Markdown, HTML or SARIF."""

from __future__ import annotations

from ..rewrites import Log
from .json_log import read_json, render_json
from .text import render_text

__all__ = ["FORMATS", "read_json", "render"]

_RENDERERS = {"txt": render_text, "json": render_json}
FORMATS = tuple(_RENDERERS)


def render(log: Log, format: str, color: bool = False) -> str:
    """The log in one of `FORMATS`. `color` adds terminal colours to the text format."""
    if format not in _RENDERERS:
        raise ValueError(f"there is no log format {format!r}; the choices are: {', '.join(FORMATS)}")
    text = _RENDERERS[format](log)
    return text if format != "txt" or not color else render_text(log, color=True)
