"""What the passes did and did not do."""

from __future__ import annotations

import importlib
from dataclasses import astuple, dataclass, field
from typing import Self

from ..analysis import Proof
from ..ir import Location, Module, Operation
from ..ir.core import OpaqueOp
from ..ir.dialects import linalg, memref, views
from ..ir.dialects.builtin import data_layout_of
from ..ir.source import printable
from ..ir.text.opaque import ops_named_in

APPLIED, MISSED = "applied", "missed"
_VIEWS = (views.View, views.DynamicReshape)
_COPIES = (memref.Copy, linalg.Copy)


@dataclass(frozen=True)
class Blame:
    """The op that stands in the way of a rewrite."""

    op: str
    location: Location


@dataclass(frozen=True)
class Footprint:
    """The elements of a row-major base that one static side of a copy covers."""

    role: str  # "source" or "target"
    base: str
    shape: tuple[int, ...]
    offset: int
    sizes: tuple[int, ...]
    strides: tuple[int, ...]


@dataclass(frozen=True)
class Remark:
    """One rewrite that a pattern applied or missed, with the place and the reason."""

    pass_name: str
    pattern: str
    outcome: str
    code: str
    message: str
    function: str
    location: Location
    assumptions: tuple[str, ...] = ()
    before: str = ""
    after: str = ""
    proof: Proof | None = None
    blame: Blame | None = None
    footprints: tuple[Footprint, ...] = ()
    bytes_saved: int = 0

    def __str__(self) -> str:
        return printable(f"{self.location}: remark: {self.outcome}: {self.message} [{self.code}]")


def hidden_views(op: OpaqueOp) -> list[str]:
    """The name of each view that an opaque op is or holds."""
    return _hidden(op, _VIEWS)


def hidden_copies(op: OpaqueOp) -> list[str]:
    """The name of each copy that an opaque op is or holds."""
    return _hidden(op, _COPIES)


def _hidden(op: OpaqueOp, kinds: tuple[type[Operation], ...]) -> list[str]:
    classes = Operation.registry
    return [name for name in ops_named_in(op) if issubclass(classes.get(name, OpaqueOp), kinds)]


@dataclass(frozen=True)
class Census:
    """Counts over a module's text: an op in a loop counts once. Only static shapes have bytes."""

    views: int = 0
    copies: int = 0
    bytes_allocated: int = 0

    @classmethod
    def of(cls, module: Module) -> Self:
        """Counts the module's views and copies, in opaque ops too, and its allocated bytes."""
        counted = (*_VIEWS, *_COPIES, memref.Allocation, OpaqueOp)
        ops = [op for op in module.walk() if isinstance(op, counted)]
        allocations = (op for op in ops if isinstance(op, memref.Allocation))
        visible_views = (op for op in ops if isinstance(op, _VIEWS))
        opaque = [op for op in ops if isinstance(op, OpaqueOp)]
        return cls(
            views=sum(op.result.is_used or len(op.results) == 1 for op in visible_views)
            + sum(len(hidden_views(op)) for op in opaque),
            copies=sum(isinstance(op, _COPIES) for op in ops)
            + sum(len(hidden_copies(op)) for op in opaque),
            bytes_allocated=sum(op.type.bytes_held(data_layout_of(op)) or 0 for op in allocations),
        )

    def __add__(self, other: Census) -> Census:
        return Census(*(a + b for a, b in zip(astuple(self), astuple(other))))


@dataclass
class Log:
    """The remarks of one run, in the order in which they were made."""

    remarks: list[Remark] = field(default_factory=list)
    before: Census = Census()
    after: Census = Census()

    @property
    def applied(self) -> list[Remark]:
        """The remarks of the rewrites that were made."""
        return [remark for remark in self.remarks if remark.outcome == APPLIED]

    @property
    def missed(self) -> list[Remark]:
        """The remarks of the rewrites that were refused."""
        return [remark for remark in self.remarks if remark.outcome == MISSED]

    def __add__(self, other: Log) -> Log:
        return Log(
            self.remarks + other.remarks, self.before + other.before, self.after + other.after
        )

    def _repr_html_(self) -> str:
        # Notebooks look for this method on the log itself. `reports` builds on this package, so
        # it is found by name.
        return importlib.import_module("unview.reports").notebook_html(self)
