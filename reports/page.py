"""The log as one HTML file that needs no network."""

from __future__ import annotations

import html
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..ir.source import printable
from ..rewrites import Log
from . import groups, prose, summary
from .picture import draw

if TYPE_CHECKING:
    from jinja2 import Template


def render_html(log: Log) -> str:
    """The whole log as a page, with its styles and script inside it."""
    return _template().render(
        log=log,
        file=summary.only_file(log),
        missed=groups.misses(log),
        applied=groups.rewrites(log),
    )


def notebook_html(log: Log) -> str:
    """The page in a sandboxed frame, so that its styles and script cannot reach the notebook."""
    style = "width: 100%; height: 640px; border: 0; resize: vertical"
    page = html.escape(render_html(log))
    attributes = f'title="unview log" sandbox="allow-scripts" style="{style}" srcdoc="{page}"'
    return f"<iframe {attributes}></iframe>"


@cache
def _template() -> Template:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "prose": lambda text: Markup(prose.as_html(text)),
        "number": "{:,}".format,
    }
    return environment.get_template("page.html.jinja", globals={"summary": summary, "draw": draw})
