"""The outcomes of a proof."""

from __future__ import annotations

from dataclasses import dataclass

from ..ir import Operation, Value

VIEW_WITHIN_BASE = "view-within-base"
NO_ALIAS = "no-alias"
MAX_DIM = "max-dim"


@dataclass(frozen=True)
class Proof:
    """What was shown about a rewrite. Each obligation is a line that a person can check by hand."""

    obligations: tuple[str, ...]
    assumptions: tuple[str, ...] = ()
    index_map: str = ""
    status: str = "proved"
    method: str = ""  # which kind of proof it is; docs/logs.md lists them


class Obstacle(Exception):
    """Why a rewrite cannot go ahead: a stable code, a sentence, and the op in the way."""

    def __init__(self, code: str, message: str, blame: Operation | None = None) -> None:
        super().__init__(code, message)
        self.code, self.message, self.blame = code, message, blame
        self.counterpart: Operation | None = None  # the old op that `blame` was compared with


def unknown(message: str) -> Obstacle:
    """The obstacle of a proof that was not found. The rewrite may still be right."""
    return Obstacle("proof-unknown", message)


def refuted(message: str) -> Obstacle:
    """The obstacle of a proof that found the rewrite to break an obligation."""
    return Obstacle("proof-refuted", message)


def where(op: Operation) -> str:
    """An op and its line, for a message."""
    return f"{op.name} on line {op.location.line}" if op.origin else op.name


def spelt(value: Value) -> str:
    """A value's name in a formula. It keeps its % if it could be read as a number or a sum."""
    return value.name if value.name.isidentifier() or not value.name else f"%{value.name}"
