"""What a pattern is, and what it may answer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ..analysis.accesses.max_dims import MaxDims
from ..ir import Module, Operation, Value
from .builder import PatternBuilder
from .context import Context
from .remarks import Box, Footprint

Op = TypeVar("Op", bound=Operation)


@dataclass(frozen=True)
class Refusal:
    """The op has the pattern's shape, but a condition fails.

    `code` is a stable name for the reason, and `blame` is the op in the way.
    """

    code: str
    message: str
    blame: Operation | None = None


@dataclass(kw_only=True)
class Rewritten:
    """The pattern has made its edits, to any ops. They stay only if the checker proves them.

    `message` and `code` go into the log, as does `before`, if the pattern quotes the old IR itself.
    """

    message: str = ""
    code: str = ""
    footprints: tuple[Footprint, ...] = field(default=(), repr=False)
    bytes_saved: int = 0
    before: str = ""


@dataclass
class Replace(Rewritten):
    """As `Rewritten`, and the matched op goes: `values` take the place of its results.

    With no values, the op is erased. A result whose value is None stays, and keeps the op if it is
    used.
    """

    values: Sequence[Value | None] = ()


@dataclass
class Reformed(Replace):
    """The new ops move just the bytes that the matched op did, in another way."""


@dataclass(kw_only=True)
class Tentative(Rewritten):
    """The pattern leaves it to the checker whether the edit is right. If not: `otherwise`."""

    otherwise: Refusal | None = None

    @staticmethod
    def of(answer: Rewritten, otherwise: Refusal | None) -> Tentative:
        """The same answer, as a guess."""
        return replace(Tentative(**vars(answer)), otherwise=otherwise)


@dataclass(kw_only=True)
class Promoted(Rewritten):
    """Rank-0 memrefs gained a dimension. A proof of its own reads the whole edit."""


@dataclass(kw_only=True)
class Packed(Rewritten):
    """Buffers became parts of an arena. The plan may rest on the user's `max_dims`."""

    max_dims: MaxDims = field(default_factory=MaxDims)
    boxes: Sequence[Box] = ()  # for the log


Answer = Rewritten | Refusal | None


@dataclass(frozen=True)
class Pattern:
    """A named function `(op, builder)`, which the driver calls for each op of the class `root`.

    `when`, if given, is a quick test `(op, context)` that edits nothing. It spares the ops that
    fail it the cost of a transaction.
    """

    name: str
    root: type[Operation] | tuple[type[Operation], ...]
    function: Callable[[Any, PatternBuilder], Answer]
    when: Callable[[Any, Context], object] | None = None


def pattern(
    name: str,
    root: type[Op] | tuple[type[Op], ...],
    *,
    when: Callable[[Op, Context], object] | None = None,
) -> Callable[[Callable[[Op, PatternBuilder], Answer]], Pattern]:
    """Makes a pattern of a function `(op, builder)`, to be called for each op of class `root`.

    It returns None for an op that is not its concern, a Refusal, a Replace or a Rewritten.
    It is not called for an op of which `when(op, context)` is false.
    """
    return lambda function: Pattern(name, root, function, when)


def module_pass(name: str) -> Callable[[Callable[[Module, PatternBuilder], Answer]], Pattern]:
    """Makes a pass of a function `(module, builder)`, which is called once and may edit any op.

    It returns `Rewritten()` to have its edits proved. They stay or go together.
    """

    def declare(function: Callable[[Module, PatternBuilder], Answer]) -> Pattern:
        def on_the_root(module: Module, builder: PatternBuilder) -> Answer:
            return function(module, builder) if module is builder.context.module else None

        return Pattern(name, Module, on_the_root)

    return declare
