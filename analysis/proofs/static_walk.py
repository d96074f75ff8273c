"""The checker's walk for its commonest case: values that change their home among local buffers.

It applies if all that an edit does, in one block, is to give static statements other views of
the same shape, and to add, move or erase fills, copies and allocations. Every buffer in that must
be a private allocation of the block. Then nothing may alias, no fact is needed, and a statement is
its own twin. The labels, and how they are compared, are those of `contents`.

It never refutes. Whatever it cannot show is left to the full walk.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...ir import MemRefType, Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import arith, func, linalg, memref, scf
from ...ir.layout import Layout
from ..analyses import Analyses
from ..arithmetic.facts import Facts, show_linear
from ..memory.boxes import are_apart, is_one_to_one, tidied
from ..memory.chains import base_of, is_inside
from ..memory.placements import Placement, placement_of, shifts_in
from ..memory.static_sites import StaticSite, static_sites
from ..memory.timelines import order_of
from ..outcomes import Proof, spelt, where
from .bases import Bases
from .changes import Changes, Span, Window, floats, is_inert
from .contents import NEW, OLD, Contents, Cursor, Fresh, Layer, Written
from .emitted import PROMISES, needs_check
from .findings import KEEPS_VALUES, STAYS_VALID, walk_proof
from .ghosts import Ghosts
from .thinning import thinned

_OPS_FOR_A_CHANGE = 100  # in a longer window, it pays to find the ops that matter first
_NO_FACTS = Facts()
_PLAIN = (Effect.READ, Effect.WRITE)


class _NotShown(Exception):
    """The edit is of another kind, or needs the full walk."""


def _require(condition: object) -> None:
    if not condition:
        raise _NotShown


class _Access(NamedTuple):
    """A site that reaches a tracked buffer, with its view in the old and in the new code."""

    site: StaticSite
    views: tuple[Placement, Placement]

    def region(self, side: int) -> Layout:
        """The address of each trip, on one side."""
        return self.site.region(self.views[side].layout)

    @property
    def is_whole(self) -> bool:
        """Whether it reaches each element of its views."""
        return self.site.covers(self.views[OLD].layout.sizes)


def prove_static_walk(window: Window, changes: Changes, analyses: Analyses) -> Proof | None:
    """`window` holds every change that matters. None unless the edit is shown to be right."""
    try:
        walk = _Walk(window, analyses)
        count = len(changes.dirty) + len(changes.added) + len(changes.erased)
        is_long = window.is_longer_than(_OPS_FOR_A_CHANGE * count)
        span = thinned(window, changes, analyses) if is_long else window.span()
        return span and walk.run(span)
    except _NotShown:
        return None


class _Walk:
    """A buffer is *tracked* if a changed access reaches it. All others stay equal on both sides."""

    def __init__(self, window: Window, analyses: Analyses) -> None:
        edit = window.edit
        _require(not edit.altered and not edit.retyped)
        _require(isinstance(window.block.parent, func.Function | scf.Structured))
        self.edit, self.window = edit, window
        self.analyses, self.effects = analyses, analyses.effects
        self.added, self.moved, self.erased = self._statements_that_come_and_go()
        self.ghosts = Ghosts(edit, [op for op in edit.erased if self._was_outermost(op)])
        self.tracked: set[Value] = set()
        self.former_buffers = {op: self._former_buffers(op) for op in edit.rewired}
        self.changed = {op.ancestor_in(window.block) for op in edit.rewired}
        for op in (*self.added, *self.moved, *map(self.ghosts.ops.__getitem__, self.erased)):
            is_allocation = isinstance(op, memref.Allocation)
            self.tracked.update(op.results if is_allocation else self.effects.summary(op).bases)
        self.gone = {self.ghosts.of(value) for op in self.erased for value in op.results}
        for base in self.tracked:
            self._require_own_buffer(base)
        start = Layer()  # each buffer has a stack of its own, as no two overlap
        self.tops = [dict.fromkeys(self.tracked, start), dict.fromkeys(self.tracked, start)]
        self.contents = Contents(_NO_FACTS, Bases(analyses.aliasing, {}, None, None), _is_same)
        self.suspects: set[Value] = set()  # the buffers in which the two sides may differ
        self.agreed: set[tuple[Placement, Placement]] = set()  # old and new; they hold the same
        self.reached: tuple[set[Value], set[Value]] = set(), set()
        self.freed: set[Value] = set()
        self.findings: list[str] = []

    # The kind of edit

    def _was_outermost(self, erased: Operation) -> bool:
        parent = self.edit.former_parent(erased)
        return parent is not None and self.edit.is_in(parent)

    def _statements_that_come_and_go(self) -> list[set[Operation]]:
        edit, block = self.edit, self.window.block
        added, moved = ({op for op in ops if not floats(op)} for ops in (edit.added, edit.moved))
        erased = {op for op in edit.erased if self._was_outermost(op)}
        erased = {op for op in erased if not is_inert(edit.former(op))}
        _require(all(op.block is block for op in (*added, *moved)))
        _require(all(edit.former(op).block is block for op in (*moved, *erased)))
        return [added, moved, erased]

    def _former_buffers(self, op: Operation) -> list[Value]:
        """The buffer that each access of a rewired op had. Nothing else about it may be new."""
        former = self.edit.former(op)
        _require(isinstance(op, memref.Load | memref.Store | memref.Copy | linalg.Structured))
        _require(op.is_transparent and op.attributes.keys().isdisjoint(PROMISES))
        for old, new in self.edit.changed_operands(op):
            first, second = old.type, new.type
            _require(isinstance(first, MemRefType) and isinstance(second, MemRefType))
            assert isinstance(first, MemRefType) and isinstance(second, MemRefType)
            _require(first.shape == second.shape and first.element == second.element)
            _require(first.space == second.space)
            self.tracked.update((base_of(self.ghosts.of(old)), base_of(new)))
        if isinstance(former, memref.Access):
            return [self.ghosts.of(former.memref)]
        return [self.ghosts.of(access.buffer) for access in former.accesses()]

    def _require_own_buffer(self, base: Value) -> None:
        """Each run of the block has its own, and only ops that name it can reach it."""
        op = base.op
        _require(isinstance(op, memref.Allocation) and op.block is self.window.block)
        assert isinstance(op, memref.Allocation)
        _require(op.type.is_identity and not op.operands)
        # Each user of an erased buffer has changed, and so is looked at.
        _require(base in self.gone or self.analyses.aliasing.stays_put(base))

    def _accesses(self, statement: Operation) -> list[_Access]:
        sites = static_sites(statement, self.effects)
        if sites is None:
            raise _NotShown
        found: list[_Access] = []
        counts: dict[Operation, int] = {}
        for site in sites:
            old = new = site.access.buffer
            if former := self.former_buffers.get(site.op):
                position = counts[site.op] = counts.get(site.op, -1) + 1
                old = former[position]  # these ops list their reads first, as the sites do
            if old is not new or base_of(new) in self.tracked:
                _require(site.access.is_certain and site.access.effect in _PLAIN)
                found.append(_Access(site, (self._placement(old), self._placement(new))))
        return found

    def _placement(self, buffer: Value) -> Placement:
        placement = placement_of(buffer, self.effects)
        if placement is None:
            raise _NotShown
        return placement

    # Walking

    def run(self, span: Span) -> Proof:
        """Raises _NotShown."""
        olds = iter(span.old)
        for op in span.new:
            if op in self.added or op in self.moved:
                self._run_alone(NEW, op)
            elif not self.effects.is_inert(op):
                self._run_old(olds, up_to=op)
                summary = self.effects.summary(op)
                _require(not summary.may_stop and not summary.ambient)
                self._run_both(op)
        self._run_old(olds, up_to=None)
        # Nothing in the span stops, so the old code shows a buffer alive by reaching it at all.
        _require(self.reached[NEW] <= self.reached[OLD])
        self._follow_differences()
        conclusion = "afterwards, each buffer that is still needed holds what it did"
        return walk_proof(self.findings, conclusion, self._index_maps(), ())

    def _run_old(self, olds: Iterator[Operation], up_to: Operation | None) -> None:
        for op in olds:
            if op is up_to:
                return
            if op in self.erased or op in self.moved:
                self._run_alone(OLD, self.ghosts.ops.get(op, op))

    def _follow_differences(self) -> None:
        """A buffer may be left different if that is overwritten, or never read."""
        self.tracked = {b for b in self.suspects - self.gone - self.freed if not self._agrees(b)}
        window, analyses = self.window, self.analyses
        while later := [op for base in self.tracked if (op := window.next_user(base, analyses))]:
            op = min(later, key=order_of)
            window = replace(window, following=op.next)
            self._run_both(op)
            reached = self.effects.summary(op).bases.items()
            written = {b for b, effect in reached if b in self.tracked and Effect.WRITE in effect}
            self.tracked -= set(filter(self._agrees, written))
        _require(all(window.is_last_to_reach(base, analyses) for base in self.tracked))

    def _run_alone(self, side: int, op: Operation) -> None:
        """An op that only one side has here must do no more than relabel."""
        if isinstance(op, memref.Allocation):
            _require(op not in self.added)
            return self._allocate(side, op.result)
        if isinstance(op, memref.Dealloc):
            return _require(side == OLD and base_of(op.memref) in self.gone)
        accesses = self._accesses(op)
        _require(accesses and len(accesses) == len(static_sites(op, self.effects) or ()))
        _require(self._relabel(side, op, accesses))
        self.suspects.add(accesses[-1].views[side].base)
        if op in self.added:
            _require(len(accesses) == 1 and _is_defined_anywhere(op, accesses[0]))
        if side == NEW:
            self.findings.append(f"{where(op)} {STAYS_VALID}")

    def _run_both(self, op: Operation) -> None:
        if isinstance(op, memref.Allocation):
            for side in (OLD, NEW) if op.result in self.tracked else ():
                self._allocate(side, op.result)
            return
        reached = self.effects.summary(op).bases
        if op not in self.changed and self.tracked.isdisjoint(reached):
            return
        if isinstance(op, memref.Dealloc):
            return self.freed.update(reached)
        accesses = self._accesses(op)
        is_fill = len(accesses) == len(static_sites(op, self.effects) or ()) == 1
        if not (is_fill and self._relabel(OLD, op, accesses) and self._relabel(NEW, op, accesses)):
            self._compute(accesses)
        elif accesses[0].is_whole:
            self.agreed.add(accesses[0].views)
        writes = [each for each in accesses if each.site.access.effect is Effect.WRITE]
        for old, new in (write.views for write in writes if write.views[0] != write.views[1]):
            self.suspects.update((old.base, new.base))
        if op in self.changed:
            self.findings.append(f"{where(op)} {KEEPS_VALUES}")

    def _allocate(self, side: int, base: Value) -> None:
        self.tops[side][base] = Fresh(self.tops[side][base], side == OLD, base=base)
        self.reached[OLD].add(base)  # it is allocated in the span on both sides, so it is alive

    def _reach(self, side: int, access: _Access) -> None:
        base, layout = access.views[side]
        self.reached[side].add(base)
        if side == NEW:
            whole = self._placement(base).layout
            _require(base not in self.freed and (layout is whole or _lies_in(layout, whole)))

    def _write(
        self,
        side: int,
        target: Placement,
        source: Cursor | None = None,
        image: Layout | None = None,
        value: Value | None = None,
    ) -> None:
        (base, region), tops = target, self.tops[side]
        below = tops[base]
        if isinstance(below, Written) and below.region == region and below.previous:
            below = below.previous  # all of it is hidden now
        tops[base] = Written(
            below,
            side == OLD,
            base=base,
            region=region,
            source=source,
            image=image,
            value=value,
            extent=region.extent(),
        )
        self.agreed = {pair for pair in self.agreed if pair[side].base is not base}

    def _relabel(self, side: int, statement: Operation, accesses: Sequence[_Access]) -> bool:
        """Runs a fill, or a copy between two buffers. False, with no effect, for anything else."""
        *reads, write = accesses
        value = write.site.access.value
        if write.site.access.effect is not Effect.WRITE or statement.results or not value:
            return False
        if not reads:
            if is_inside(value, statement) and not isinstance(value.op, arith.Constant):
                return False
            self._write(side, _written(write, side, is_whole=write.is_whole), value=value)
        elif len(reads) == 1 and _is_copied(reads[0], write, side):
            base = reads[0].views[side].base
            source, image = Cursor(self.tops[side][base], base), reads[0].region(side)
            self._write(side, _written(write, side, is_whole=False), source, image)
        else:
            return False
        for access in accesses:
            self._reach(side, access)
        return True

    def _compute(self, accesses: Sequence[_Access]) -> None:
        """Shows that a statement reads the same on both sides, and so writes the same."""
        writes = [each for each in accesses if each.site.access.effect is Effect.WRITE]
        for position, access in enumerate(accesses):
            self._reach(OLD, access)
            self._reach(NEW, access)
            if access.site.access.effect is Effect.READ:
                _require(self._reads_the_same(access))
            for write in writes:
                _require(_meet_alike(write, access, is_earlier=position < accesses.index(write)))
        # A view that held the same ahead of the write does so afterwards, in every element, unless
        # another write may reach the rest of it in another way.
        whole = [
            w.is_whole or (w.views in self.agreed and all(_keeps_agreed(o, w) for o in writes))
            for w in writes
        ]
        parts = [
            [_written(w, side, is_whole=each) for side in (OLD, NEW)]
            for w, each in zip(writes, whole)
        ]
        for old, _ in parts:
            self._write(OLD, old)
        for (base, image), new in parts:
            self._write(NEW, new, Cursor(self.tops[OLD][base], base), image)
        if whole == [True]:
            self.agreed.add(writes[0].views)

    def _reads_the_same(self, read: _Access) -> bool:
        old, new = read.views
        if read.views in self.agreed or (old == new and old.base not in self.suspects):
            return True
        is_alike = old == new and self._has_same_layers(old.base)
        if is_alike or self._refines(old.base, new.base, (old.layout, new.layout)):
            self.agreed.add(read.views)
            return True
        return self._refines(old.base, new.base, (read.region(OLD), read.region(NEW)))

    def _agrees(self, base: Value) -> bool:
        whole = self._placement(base)
        if (whole, whole) in self.agreed or self._has_same_layers(base):
            return True
        # Elsewhere both sides hold what they did at first, or the old one holds nothing.
        layers = (layer for tops in self.tops for layer in _written_layers(tops[base]))
        regions = dict.fromkeys(layer.region for layer in layers)
        return all(self._refines(base, base, (region, region)) for region in regions)

    def _has_same_layers(self, base: Value) -> bool:
        """Whether both sides wrote the same to the same regions in turn. That needs no cutting."""
        old, new = self.tops[OLD][base], self.tops[NEW][base]
        while isinstance(old, Written) and isinstance(new, Written):
            regions = [tidied((layer.region,), may_repeat=True) for layer in (old, new)]
            if regions[OLD] != regions[NEW]:
                return False
            if not self.contents.refines(Cursor(old, base), Cursor(new, base), (old.region,) * 2):
                return False
            old, new = old.previous, new.previous
        return old is new or isinstance(old, Fresh)

    def _refines(self, old: Value, new: Value, box: tuple[Layout, ...]) -> bool:
        cursors = Cursor(self.tops[OLD][old], old), Cursor(self.tops[NEW][new], new)
        return self.contents.refines(*cursors, box)

    def _index_maps(self) -> Iterator[str]:
        pairs = (pair for op in self.edit.rewired for pair in self.edit.changed_operands(op))
        for old, new in dict.fromkeys(pairs):
            base, layout = self._placement(new)
            names = ["" if n == 1 else "ijklmn"[dim % 6] for dim, n in enumerate(layout.sizes)]
            indices = inner = [name or "0" for name in names]
            if shifts := shifts_in(self._placement(base).layout, layout):
                new = base
                inner = [
                    show_linear(at, [] if dim is None else [(1, names[dim])]) for dim, at in shifts
                ]
            yield f"{spelt(old)}[{', '.join(indices)}] = {spelt(new)}[{', '.join(inner)}]"


def _written_layers(top: Layer | None) -> Iterator[Written]:
    while isinstance(top, Written):
        yield top
        top = top.previous


def _is_same(old: Value, new: Value) -> bool:
    return old is new


def _lies_in(layout: Layout, whole: Layout) -> bool:
    lowest, highest = layout.extent()
    return lowest >= 0 and highest < math.prod(whole.sizes)


def _written(write: _Access, side: int, *, is_whole: bool) -> Placement:
    """The addresses that a write is taken to change: all of its view, or those of its trips."""
    view = write.views[side]
    return view if is_whole else Placement(view.base, write.region(side))


def _is_copied(read: _Access, write: _Access, side: int) -> bool:
    first, second = read.site, write.site
    is_handed_on = first.access.effect is Effect.READ and first.access.value is second.access.value
    is_apart = read.views[side].base is not write.views[side].base
    is_in_step = first.body is second.body and is_one_to_one(_NO_FACTS, write.region(side))
    return is_handed_on and is_apart and is_in_step


def _is_defined_anywhere(fill: Operation, write: _Access) -> bool:
    """A new fill has no old statement to show that."""
    if any(
        needs_check(op) or op.attributes.keys() & {*PROMISES, "library_call"} for op in fill.walk()
    ):
        return False
    return write.site.is_within(write.views[NEW].layout.sizes)


def _meet_alike(write: _Access, other: _Access, *, is_earlier: bool) -> bool:
    """Whether two accesses of a statement reach one element on the same trips, on both sides."""
    if all(old == new for old, new in (write.views, other.views)):
        return True
    if write.views == other.views:
        return all(is_one_to_one(_NO_FACTS, view.layout) for view in write.views)
    return all(_never_sees(write, other, side, is_earlier) for side in (OLD, NEW))


def _keeps_agreed(other: _Access, write: _Access) -> bool:
    """Whether one write changes the same elements of the views of another, on both sides."""
    is_unchanged = all(old == new for old, new in (write.views, other.views))
    is_elsewhere = all(one.base is not two.base for one, two in zip(write.views, other.views))
    return is_unchanged or is_elsewhere or write.views == other.views


def _never_sees(write: _Access, other: _Access, side: int, is_earlier: bool) -> bool:
    if write.views[side].base is not other.views[side].base:
        return True
    written, reached = write.region(side), other.region(side)
    # In place: each trip reads the element that it, and no other trip, then writes.
    is_read = other.site.access.effect is Effect.READ and not other.site.op.forbids_overlap
    if is_read and is_earlier and other.site.body is write.site.body and written == reached:
        return is_one_to_one(_NO_FACTS, written)
    return are_apart(_NO_FACTS, written, reached)
