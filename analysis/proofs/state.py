"""What the checker knows at one point of the old and the new code."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from ...ir import Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref, views
from ...ir.layout import Layout
from ..memory.boxes import Box, lies_within
from ..memory.effects import Effects
from ..memory.moves import Move
from ..memory.sites import Site, is_strided
from ..memory.slices import fits_its_allocation, slice_of
from ..outcomes import Obstacle, unknown, where
from .addresses import SitePair
from .contents import NEW, OLD, Barrier, Cursor, Fresh, Layer, Written, extent_of
from .values import Values


@dataclass(frozen=True)
class Touch:
    """A region that the old code certainly reaches, and so exists. A write shows it writable."""

    region: Layout | None  # None where it is only known that some element is reached
    is_write: bool
    frees: int | None = None  # how many frees came ahead of it; None while it is yet to come


@dataclass(frozen=True)
class Earlier:
    """An op as it ran on some earlier visit to its block, which says nothing of this visit."""

    op: Operation


# The base that the new code may have freed (None for any exposed one), and the old op that frees
# the same (None if there is none).
Free = tuple[Value | None, Operation | Earlier | None]


@dataclass
class Comparison:
    """What is known of the two programs ahead of the walk, and what the walk finds.

    `is_unchanged`, `is_tracked`, `matters` and `replaced` come from the journal; the rest is
    guesses.
    """

    effects: Effects
    twins: dict[Operation, Operation] = field(default_factory=dict)  # new -> old
    is_unchanged: Callable[[Operation], bool] = lambda op: False
    # Whether all the code that may write a base is walked, and whether an unchanged op must be.
    is_tracked: Callable[[Value], bool] = lambda base: True
    matters: Callable[[Operation], bool] = lambda op: True
    replaced: dict[Value, Value] = field(default_factory=dict)  # old results, and what took over
    successors: dict[Value, Value] = field(default_factory=dict)  # the same for memrefs, as a guess
    vanished: set[Value] = field(default_factory=set)  # old block arguments that are gone
    sees_every_use: Callable[[Value], bool] = lambda buffer: True  # of one that the walk allocates
    progress: Callable[[Operation], None] = lambda op: None
    findings: list[str] = field(default_factory=list)
    doubts: list[Obstacle] = field(default_factory=list)  # statements whose inputs may differ
    renamed: list[SitePair] = field(default_factory=list)
    lost: dict[Operation, set[Value]] = field(default_factory=dict)  # for each loop; see `regions`
    frees: dict[Operation, dict[Free, None]] = field(default_factory=dict)  # likewise
    dropped: dict[Operation, Sequence[int]] = field(default_factory=dict)  # operands that are gone


class State:
    """The two stacks of layers, where they may differ, and what has been freed."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self.bases = values.bases
        start = Layer()
        self.tops = [start, start]
        # The regions in which the two sides may differ; None stands for the whole allocation.
        self.pending: dict[Value, list[Layout] | None] = {}
        self.old_frees: list[Operation | Earlier] = []
        self.new_frees: list[Free] = []
        # What the new code has allocated, each with the number of frees that came ahead of it.
        self.allocated: dict[Value, int] = {}
        self.past: dict[Value, list[Touch]] = {}
        self.coming: dict[Value, list[tuple[Operation, Touch]]] = {}
        self.one_to_one: list[Layout] = []

    def within(self) -> Self:
        """The state in a block inside this one."""
        inner = copy.copy(self)
        inner.values = self.values.within(self.values.scope.fork())
        for name in (
            "tops",
            "pending",
            "old_frees",
            "new_frees",
            "allocated",
            "past",
            "coming",
            "one_to_one",
        ):
            setattr(inner, name, getattr(self, name).copy())
        return inner

    def name(self, buffer: Value) -> Value:
        """The name of a memref's base on both sides."""
        return self.bases.name(self.values.scope, buffer)

    def cursor(self, side: int, base: Value) -> Cursor:
        """What a base holds now."""
        return Cursor(self.tops[side], base)

    # Writing

    def note_difference(self, base: Value, region: Layout | None) -> None:
        """Notes that the two sides may no longer agree on a region."""
        known = self.pending.get(base, [])
        if known is None or region is None:
            self.pending[base] = None
        elif region not in known[-2:]:
            self.pending[base] = [*known, region]

    def whole(self, base: Value) -> Layout | None:
        """All the elements of an allocation or a global; None for any other base."""
        is_whole = isinstance(base.op, memref.Allocation | memref.GetGlobal)
        is_whole = is_whole and views.ranked(base).is_identity
        return self.values.scope.layout(base) if is_whole else None

    def allocate(self, side: int, base: Value) -> None:
        """Starts a buffer afresh."""
        self.tops[side] = Fresh(self.tops[side], side == OLD, base=base)
        if side == NEW:
            self.allocated[base] = len(self.new_frees)

    def write(
        self,
        side: int,
        base: Value,
        region: Layout,
        source: Cursor | None = None,
        image: Layout | None = None,
        value: Value | None = None,
    ) -> Written:
        """Adds a layer over a region."""
        layer = self.tops[side] = Written(
            self.tops[side],
            side == OLD,
            base=base,
            region=region,
            source=source,
            image=image,
            extent=extent_of(self.values.scope, region),
            value=value,
        )
        return layer

    def move(self, side: int, moves: Iterable[Move]) -> None:
        """Relabels the targets of the moves that one statement makes."""
        ahead = self.tops[side]
        for move in moves:
            base, target = self.name(move.write.access.buffer), move.target
            value = move.value and self.values.scope.resolve(move.value)
            if move.read and move.source == target and self.name(move.read.access.buffer) is base:
                continue  # each element is moved to where it is
            if move.read:
                source = Cursor(ahead, self.name(move.read.access.buffer))
                self.write(side, base, target, source, move.source)
            elif value in self.values.loads:
                source, address = self.values.loads[value]
                image = Layout(address, target.sizes, (0,) * len(target.sizes))
                self.write(side, base, target, source, image)
            else:
                self.write(side, base, target, value=value)

    def obscure(self, bases: Iterable[Value], covers_exposed: bool) -> None:
        """Gives a new name to all that the old code may have changed in unknown places."""
        self.tops[OLD] = Barrier(self.tops[OLD], bases=tuple(bases), covers_exposed=covers_exposed)

    def mirror(self, bases: Iterable[Value], covers_exposed: bool) -> None:
        """Records that the new code changed these buffers just as the old code did."""
        self.tops[NEW] = Barrier(
            self.tops[NEW],
            False,
            bases=tuple(bases),
            covers_exposed=covers_exposed,
            mirror=self.tops[OLD],
            unsure=tuple(self.pending),
        )

    # Comparing

    def is_suspect(self, base: Value) -> bool:
        """Whether the two sides may differ in some element of a base."""
        return base in self.pending or any(self.bases.conflict(base, b) for b in self.pending)

    def holds_same(self, old: Cursor, new_base: Value, box: Box) -> bool:
        """Whether the new code's buffer was shown to hold now what `old` does."""
        return self.values.contents.refines(old, self.cursor(NEW, new_base), box)

    def disagreeing(self, among: Callable[[Value], bool]) -> list[Value]:
        """The bases, of those that `among` accepts, that were not shown to hold the same."""
        found: list[Value] = []
        for base, regions in list(self.pending.items()):
            if not among(base):
                continue
            old = self.cursor(OLD, base)
            if regions is not None and all(self.holds_same(old, base, (r, r)) for r in regions):
                del self.pending[base]
            else:
                found.append(base)
        return found

    def require_agreement(self, among: Callable[[Value], bool], when: str) -> None:
        """Raises an Obstacle unless the chosen buffers hold the same on both sides."""
        for base in self.disagreeing(among):
            raise unknown(f"{base} may hold other values than before, {when}")

    def note_load(self, side: int, site: Site) -> None:
        """Records where a loaded scalar came from."""
        if site.access.value and site.region and site.is_exact and not site.region.sizes:
            source = self.cursor(side, self.name(site.access.buffer))
            self.values.loads[site.access.value] = source, site.region.offset

    # Memory that exists

    def frees_of(self, base: Value) -> list[Operation | Earlier | None]:
        """For each time that the new code may have freed `base`, the old op that does so too."""
        return [
            twin
            for freed, twin in self.new_frees[self.allocated.get(base, 0) :]
            if (self.bases.is_exposed(base) if freed is None else self.bases.conflict(freed, base))
        ]

    def require_alive(self, site: Site, base: Value, old_frees: int | None = None) -> None:
        """The new code has freed `base` only where the old code, which uses it too, has.

        `old_frees` counts the frees that came ahead of the old use.
        """
        if (frees := self.frees_of(base)) and not set(frees) <= set(self.old_frees[:old_frees]):
            raise unknown(f"{site.access.buffer} may be freed when {where(site.op)} uses it")

    def require_valid(self, site: Site, base: Value, region: Layout, effect: Effect) -> None:
        """Shows that a region exists, is alive and may be accessed, where the old code differs."""
        scope, is_write = self.values.scope, Effect.WRITE in effect
        frees = set(self.frees_of(base))
        touches = [*self.past.get(base, ()), *(touch for _, touch in self.coming.get(base, ()))]
        touches = [t for t in touches if not frees or frees <= set(self.old_frees[: t.frees])]
        if frees and not touches:
            raise unknown(f"{site.access.buffer} may be freed when {where(site.op)} uses it")
        regions = [t.region for t in touches if t.region and (t.is_write or not is_write)]
        if not self.bases.is_shared(base) or self._is_constant(base):
            regions += self._known_whole(base, is_touched=bool(touches), is_write=is_write)
        window = site.place.window_around(site.access.buffer)  # the indices are in bounds in it
        asked = [region, *([scope.layout(window)] if window else [])]
        if not any(lies_within(scope, each, regions[::-1]) for each in asked):
            verb = "write" if is_write else "read"
            raise unknown(
                f"could not show that {where(site.op)} may {verb} {site.access.buffer} there"
            )

    def _known_whole(self, base: Value, *, is_touched: bool, is_write: bool) -> list[Layout]:
        """All the elements of `base`, if they may be accessed though the old code reaches few."""
        if isinstance(base.op, memref.Allocation):
            whole = self.whole(base) if is_touched or base in self.allocated else None
        elif (part := slice_of(base)) and isinstance(part.buffer, Value):
            is_alive = is_touched or self.name(part.buffer) in self.allocated
            is_whole = is_alive and fits_its_allocation(base)
            whole = self.values.scope.layout(base) if is_whole else None
        elif isinstance(base.op, memref.GetGlobal):
            whole = None if is_write else self.whole(base)
        else:
            # Inside the module, a cast may have made a memref larger than its allocation.
            is_argument = self.values.scope.callers.is_given_from_outside(base)
            is_readable = is_argument and is_touched and not is_write and is_strided(base)
            whole = self.values.scope.layout(base) if is_readable else None
        return [whole] if whole else []

    def _is_constant(self, base: Value) -> bool:
        return all(origin.kind == "constant" for origin in self.bases.origins(base))
