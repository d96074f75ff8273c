"""What the passes did and did not do."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from ..analysis import Proof
from ..ir import Location, Operation
from ..ir.core import OpaqueOp
from ..ir.dialects import linalg, memref, views
from ..ir.dialects.builtin import data_layout_of
from ..ir.dialects.other_copies import Clone, Memcpy, Realloc
from ..ir.source import printable
from ..ir.text.opaque import ops_named_in

APPLIED, MISSED = "applied", "missed"
GONE, LOOPS, LEFT = "gone", "loops", "left"
_VIEWS = (views.View, views.DynamicReshape)
_COPIES = (memref.Copy, linalg.Copy, Clone, Memcpy, Realloc)


@dataclass(frozen=True)
class Blame:
    """The op that stands in the way of a rewrite."""

    op: str
    location: Location


@dataclass(frozen=True)
class Footprint:
    """The elements of a row-major base that one static side of a copy, or one band, covers."""

    role: str  # "source", "target" or "band"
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
    source: str = ""  # the first line of the op, as the user wrote it
    layer: str = ""  # what its `loc(...)` names
    is_optional: bool = False  # a miss of a pass without which the pipeline reaches its goal too
    superseded_by: int | None = None  # for a miss, the position of the rewrite that took its op
    lines: tuple[int, ...] = ()  # those of the input that it touches
    before_lines: tuple[int, ...] = ()  # for each line of `before`, its line in the input, or 0

    def __str__(self) -> str:
        return printable(f"{self.location}: remark: {self.outcome}: {self.message} [{self.code}]")


@dataclass(frozen=True)
class Fate:
    """What became of one copy or view of the input. With `is_new`, a rewrite made it."""

    kind: str  # "copy" or "view"; in `Log.moves`, "move"
    op: str
    outcome: str  # GONE, LOOPS or LEFT
    function: str
    location: Location
    source: str
    layer: str = ""
    bytes: int | None = None  # what a copy moves, if that is static
    why: str = ""
    remarks: tuple[int, ...] = ()  # their positions in the log; the last one decided
    is_new: bool = False


@dataclass(frozen=True)
class Box:
    """A buffer that is in use from one step of its function to another."""

    name: str
    function: str
    location: Location
    first: int
    last: int
    bytes: int
    offset: int | None = None  # in bytes, with the arenas of a function laid end to end
    remark: int | None = None  # the position of the remark that is about it


def counted_as(op: Operation) -> list[tuple[str, str]]:
    """The kind and the name of each copy or view that an op is or hides."""
    if isinstance(op, OpaqueOp):
        kinds = (("view", hidden_views(op)), ("copy", hidden_copies(op)))
        return [(kind, name) for kind, names in kinds for name in names]
    if isinstance(op, _VIEWS):
        return [("view", op.name)] if op.result.is_used or len(op.results) == 1 else []
    return [("copy", op.name)] if isinstance(op, _COPIES) else []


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
    # These count each trip of a loop. A log from before they were measured has None.
    bytes_moved: int | None = field(default=None, compare=False)
    peak_bytes: int | None = field(default=None, compare=False)
    has_dynamic_sizes: bool = field(default=False, compare=False)
    is_at_bounds: bool = field(default=False, compare=False)  # such a size counts as its bound

    @classmethod
    def among(cls, all_ops: Sequence[Operation]) -> Self:
        """Counts the views and copies, in opaque ops too, and the allocated bytes."""
        counted = (*_VIEWS, *_COPIES, memref.Allocation, OpaqueOp)
        classes = {kind for kind in set(map(type, all_ops)) if issubclass(kind, counted)}
        ops = [op for op in all_ops if type(op) in classes]
        allocations = (op for op in ops if isinstance(op, memref.Allocation))
        kinds = [kind for op in ops for kind, _ in counted_as(op)]
        allocated = sum(op.type.bytes_held(data_layout_of(op)) or 0 for op in allocations)
        return cls(kinds.count("view"), kinds.count("copy"), allocated)

    def __add__(self, other: Census) -> Census:
        moved, peaks = (
            [number for number in pair if number is not None]
            for pair in ((self.bytes_moved, other.bytes_moved), (self.peak_bytes, other.peak_bytes))
        )
        return Census(
            self.views + other.views,
            self.copies + other.copies,
            self.bytes_allocated + other.bytes_allocated,
            sum(moved) if moved else None,
            max(peaks, default=None),
            self.has_dynamic_sizes or other.has_dynamic_sizes,
            self.is_at_bounds or other.is_at_bounds,
        )


@dataclass
class Log:
    """The remarks of one run, in the order in which they were made."""

    remarks: list[Remark] = field(default_factory=list)
    before: Census = Census()
    after: Census = Census()
    fates: list[Fate] = field(default_factory=list)
    memory_before: list[Box] = field(default_factory=list)
    memory_after: list[Box] = field(default_factory=list)
    is_cut_short: bool = False  # it stopped at `max_rewrites`, with more to do
    moves: list[Fate] = field(default_factory=list)  # what moves bytes at the end, and is no copy
    # The patterns that the release which stored it did not have.
    untried: tuple[str, ...] = field(default=(), compare=False)

    @property
    def applied(self) -> list[Remark]:
        """The remarks of the rewrites that were made."""
        return [remark for remark in self.remarks if remark.outcome == APPLIED]

    @property
    def missed(self) -> list[Remark]:
        """The remarks of the rewrites that were refused."""
        return [remark for remark in self.remarks if remark.outcome == MISSED]

    def __add__(self, other: Log) -> Log:
        def moved_on(position: int | None) -> int | None:
            return None if position is None else position + len(self.remarks)

        remarks = [replace(r, superseded_by=moved_on(r.superseded_by)) for r in other.remarks]
        fates, moves = (
            [replace(f, remarks=tuple(k + len(self.remarks) for k in f.remarks)) for f in records]
            for records in (other.fates, other.moves)
        )
        before, after = (
            [replace(box, remark=moved_on(box.remark)) for box in boxes]
            for boxes in (other.memory_before, other.memory_after)
        )
        return Log(
            self.remarks + remarks,
            self.before + other.before,
            self.after + other.after,
            self.fates + fates,
            self.memory_before + before,
            self.memory_after + after,
            self.is_cut_short or other.is_cut_short,
            self.moves + moves,
        )

    def __str__(self) -> str:
        return importlib.import_module("unview.reports").render(self, "txt").removesuffix("\n")

    def _repr_html_(self) -> str:
        # Notebooks look for this method on the log itself. `reports` builds on this package, so
        # it is found by name.
        return importlib.import_module("unview.reports").notebook_html(self)
