"""What the passes did and did not do."""

from __future__ import annotations

import importlib
from dataclasses import astuple, dataclass, field
from typing import Self

from ..analysis import Proof
from ..ir import Location, Module
from ..ir.dialects import linalg, memref, views
from ..ir.dialects.builtin import data_layout_of
from ..ir.source import printable

APPLIED, MISSED = "applied", "missed"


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


@dataclass(frozen=True)
class Census:
    """Counts over a module's text: an op in a loop counts once. Only static shapes have bytes."""

    views: int = 0
    copies: int = 0
    bytes_allocated: int = 0

    @classmethod
    def of(cls, module: Module) -> Self:
        """Counts the module's views, copies and allocated bytes."""
        counted = (views.View, views.DynamicReshape, memref.Copy, linalg.Copy, memref.Allocation)
        ops = [op for op in module.walk() if isinstance(op, counted)]
        allocations = (op for op in ops if isinstance(op, memref.Allocation))
        return cls(
            views=sum(
                isinstance(op, views.View | views.DynamicReshape)
                and (op.result.is_used or len(op.results) == 1)
                for op in ops
            ),
            copies=sum(isinstance(op, memref.Copy | linalg.Copy) for op in ops),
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
