"""What a pattern is, and what it may answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..analysis import Proof
from ..analysis.outcomes import Obstacle, refuted, unknown
from ..analysis.proofs.replacement import prove_replacement
from ..ir import Operation, Value
from ..ir.dialects import arith
from .draft import Draft
from .remarks import Footprint


@dataclass(frozen=True)
class Refusal:
    """The op has the pattern's shape, but a condition fails. `code` is stable; `blame` is the op in the way."""

    code: str
    message: str
    blame: Operation | None = None


@dataclass(kw_only=True)
class Proposal(ABC):
    """A kind of edit, with the proof that this kind needs. A pattern picks the kind, never the obligations."""

    message: str = ""
    code: str = ""
    footprints: tuple[Footprint, ...] = field(default=(), repr=False)
    bytes_saved: int = 0
    before: str = ""  # for the log, from a pattern whose draft changes existing ops

    @abstractmethod
    def prove(self, draft: Draft) -> Proof:
        """Raises an Obstacle unless the edit is right."""

    @abstractmethod
    def apply(self, draft: Draft) -> Iterable[Operation]:
        """Edits the IR, and returns the ops to be erased."""

    def touched(self, draft: Draft) -> Sequence[Operation]:
        """The existing ops that the log shows, before and after."""
        return [draft.root]


@dataclass
class Replace(Proposal):
    """The ops that the pattern built take the place of the matched op, and `values` that of its results.

    With no values, the op is erased. A result whose value is None stays, and keeps the op alive if it is used.
    """

    values: Sequence[Value | None] = ()

    def _pairs(self, op: Operation) -> list[tuple[Value, Value]]:
        return [(result, value) for result, value in zip(op.results, self.values) if value]

    def prove(self, draft: Draft) -> Proof:
        op = draft.root
        if moved := next(
            (moved for moved in draft.moved if not isinstance(moved, arith.Constant)), None
        ):
            raise unknown(f"the prover has no rule for moving {moved.name}")
        if not self.values and any(result.is_used for result in op.results):
            raise refuted(f"{op.name} is erased while its result is still used")
        for result, value in self._pairs(op):
            if result.is_pinned and (value.name != result.name or value.op not in draft.added):
                user = next(user for user in result.users if user.is_opaque)
                raise Obstacle(
                    "opaque-use", f"{user.name} names {result} in text that is not understood", user
                )
            if value.op is op or not draft.context.dominance.reaches(value, op):
                raise refuted(f"{value} is not defined ahead of {result}")
        if any(user in draft.added for result in op.results for user in result.users):
            raise refuted(f"a new op uses the result of the {op.name} that it replaces")
        return prove_replacement(op, draft.added, self.values or [None] * len(op.results))

    def apply(self, draft: Draft) -> Iterable[Operation]:
        op = draft.root
        for result, value in self._pairs(op):
            result.replace_uses(value)
        return [] if any(result.is_used for result in op.results) else [op]


Answer = Proposal | Refusal | None


@dataclass(frozen=True)
class Pattern:
    name: str
    root: type[Operation] | tuple[type[Operation], ...]
    function: Callable[[Any, Draft], Answer]


def pattern(
    name: str, root: type[Operation] | tuple[type[Operation], ...]
) -> Callable[[Callable[[Any, Any], Answer]], Pattern]:
    """Makes a pattern of a function `(op, builder)`, which is called for each op of the class `root`.

    It returns None for an op that is not its concern, a Refusal, or a Replace.
    """
    return lambda function: Pattern(name, root, function)
