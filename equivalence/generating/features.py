"""The features that a program for a tool may draw on. Each is enough for a whole program."""

from __future__ import annotations

from collections.abc import Callable

from .body_writer import BodyWriter


def _views(writer: BodyWriter) -> None:
    for _ in range(2 + writer.sketch.below(3)):
        writer.sketch.pick([writer.access] * 5 + [writer.inspect])()
        writer.probe()


def _copies(writer: BodyWriter) -> None:
    for _ in range(1 + writer.sketch.below(2)):
        writer.sketch.pick([writer.copy] * 4 + [writer.copy_within, writer.copy_rows])()
        writer.probe()


WRITERS: dict[str, Callable[[BodyWriter], None]] = {
    "views": _views,
    "copies": _copies,
    "mixed": BodyWriter.statement,
}
FEATURES: tuple[str, ...] = tuple(WRITERS)
