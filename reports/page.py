"""The log as one HTML file that needs no network."""

from __future__ import annotations

import html
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..ir.source import printable
from ..rewrites import Log
from ..rewrites.advice import advice_for
from . import prose, summary
from .memory_picture import charts
from .page_rows import rows_of
from .picture import draw
from .review import Review

if TYPE_CHECKING:
    from jinja2 import Template

_MOST_UNFOLDED = 4  # with more kinds of rewrite than this, none starts with an example unfolded


def render_html(log: Log, baseline: Log | None = None) -> str:
    """The whole log as a page, with its styles and script inside it."""
    review = Review(log, baseline)
    rows, (drawn, undrawn) = rows_of(review), charts(log)
    records = (*log.remarks, *log.fates, *log.memory_before)
    files = sorted({record.location.file for record in records if record.location.line})
    positions = {id(remark): position for position, remark in enumerate(log.remarks)}
    return _template().render(
        log=log,
        review=review,
        rows=rows,
        is_short=len(rows.rewrites) <= _MOST_UNFOLDED,
        charts=drawn,
        undrawn=undrawn,
        files=files,
        file=files[0] if len(files) == 1 else None,
        position_of=lambda remark: positions[id(remark)],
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
        "share": lambda part, whole: f"{100 * part / whole:.2f}%",
        "basename": lambda file: Path(file).name,
        "trend": lambda change: {"-": "better", "+": "worse"}.get(change[:1], "quiet"),
    }
    environment.globals.update(summary=summary, draw=draw, advice_for=advice_for)
    return environment.get_template("page.html.jinja")
