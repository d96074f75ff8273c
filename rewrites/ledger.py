"""Follows each copy, view and buffer of the input through a run, to say what became of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..analysis.accesses.chains import view_chain
from ..analysis.accesses.max_dims import MaxDims
from ..analysis.planning.bounds import Bounds
from ..analysis.planning.traffic import Life, Meter, Traffic, is_memcpy, lives_in, peak_of_lives
from ..ir import Location, Operation
from ..ir.dialects import func, linalg, memref
from ..ir.dialects.builtin import data_layout_of
from .context import Context
from .remarks import APPLIED, GONE, LEFT, LOOPS, Box, Census, Fate, Log, Remark, counted_as


@dataclass
class Entry:
    """A remark, with the ops that it is about."""

    remark: Remark
    op: Operation
    erased: Sequence[Operation] = ()
    still_moves: bool = False  # loops now move what `op` did
    blame: Operation | None = None
    buffers: Sequence[Operation] = ()  # the allocations that a refused op reaches
    planned: Sequence[Box] = ()
    is_past_limit: bool = False  # a miss that was met after the last rewrite that was allowed
    replacements: Sequence[Operation] = ()  # the new ops, if they move just what `op` did

    @property
    def is_one_copy(self) -> bool:
        """Whether one copy, and no loop, has taken the place of `op`."""
        return [type(op) for op in self.replacements if not op.is_pure] == [memref.Copy]


@dataclass
class _Stock:
    """The copies, the views and the buffers of a module at one moment."""

    census: Census
    fates: list[tuple[Operation, Fate]] = field(default_factory=list)  # as if each were left
    boxes: list[tuple[Operation, Box]] = field(default_factory=list)
    moves: list[tuple[Operation, str, Traffic]] = field(default_factory=list)  # with the function


class Ledger:
    """Takes stock of a module before and after its passes. If no log is wanted, it only counts."""

    def __init__(self, context: Context, max_dims: MaxDims | None = None) -> None:
        self.context, self.max_dims = context, max_dims
        self.module = context.module
        self.origins = context.origins
        self.is_detailed = context.is_logged
        self.entries: list[Entry] = []
        # What each op moved when it was first seen.
        self._first_moved: dict[Operation, Traffic] = {}
        self._before = self._take_stock()

    def _originals(self) -> dict[Operation, Operation]:
        """For each op that moves what another did, in another way: that other."""
        return {new: entry.op for entry in self.entries for new in entry.replacements}

    def _take_stock(self) -> _Stock:
        stock = _Stock(Census.among(self.context.all_ops()))
        if not self.is_detailed:
            return stock
        moved, peak, is_exact = 0, 0, True
        bounds = (
            None if self.max_dims is None else Bounds(self.context.analyses.callers, self.max_dims)
        )
        function, meter = "", Meter(data_layout_of(self.module), bounds)
        originals = self._originals()
        counted: set[Operation] = set()
        for op in self.context.all_ops():
            if op.is_isolated:
                meter = Meter(data_layout_of(op), bounds)
                function = op.symbol if isinstance(op, func.Function) else ""
            if isinstance(op, func.Function):
                lives = lives_in(op, self.context.analyses, meter)
                peak = max(peak, peak_of_lives(lives))
                stock.boxes += [(life.buffer, _box(life, function)) for life in lives]
            found = meter.moved_by(op) if op.operands and op not in self.context.staging else None
            if found and not found.is_exact and (old := originals.get(op)):
                # The loops of a dynamic copy cannot all run when a size is one.
                size = 0 if old in counted else self._first_moved.get(old, found).bytes
                found = Traffic(size, False)
                counted.add(old)
            if found:
                self._first_moved.setdefault(op, found)
                moved += found.bytes
            is_dynamic = isinstance(op, memref.Allocation) and bool(op.sizes)
            is_exact = is_exact and not is_dynamic and (not found or found.is_exact)
            if found and not counted_as(op):
                stock.moves.append((op, function, found))
            for kind, name in counted_as(op):
                source, layer = self.origins.line_of(op), self.origins.layer_of(op)
                size = found.bytes if found and found.is_exact else None
                fate = Fate(kind, name, LEFT, function, op.location, source, layer, size)
                stock.fates.append((op, fate))
        stock.census = replace(
            stock.census,
            bytes_moved=moved,
            peak_bytes=peak,
            has_dynamic_sizes=not is_exact,
            is_at_bounds=not is_exact and bounds is not None,
        )
        return stock

    def log(self, *, is_cut_short: bool) -> Log:
        """The remarks so far, with what links them."""
        if is_cut_short:
            self.entries = [entry for entry in self.entries if not entry.is_past_limit]
        after = self._take_stock()
        eraser = {op: k for k, entry in enumerate(self.entries) for op in entry.erased}
        about: dict[Operation | None, list[int]] = {}
        remarks: list[Remark] = []
        for position, entry in enumerate(self.entries):
            about.setdefault(entry.op, []).append(position)
            is_miss = entry.remark.outcome != APPLIED
            later = eraser.get(entry.op) if is_miss else None
            remarks.append(replace(entry.remark, superseded_by=later))
        fates = list(self._fates(after, eraser, about, is_cut_short))
        return Log(
            remarks,
            self._before.census,
            after.census,
            fates,
            self._linked(self._before.boxes, eraser),
            self._boxes_after(after, eraser),
            is_cut_short,
            self._other_moves(after, fates),
        )

    def _other_moves(self, after: _Stock, fates: list[Fate]) -> list[Fate]:
        """The transposes, broadcasts and loop nests that still move bytes."""
        # The loops of an elided copy have its location, and its fate already tells of them.
        elided = {fate.location for fate in fates if fate.outcome == LOOPS}
        refused = {
            entry.op.origin or entry.op: position
            for position, entry in enumerate(self.entries)
            if entry.remark.outcome != APPLIED and entry.remark.pass_name == "forward-copies"
        }
        reformed = {entry.op: k for k, entry in enumerate(self.entries) if entry.replacements}
        originals = self._originals()
        remarked, by_statement = dict(reformed), dict[tuple[Operation, str], list[Traffic]]()
        for op, function, moved in after.moves:
            if op.location not in elided:
                # Loops that were made of an op have its origin, and so its reason.
                nest = (each.origin or each for each in (op, *op.ancestors()))
                position = next((refused[each] for each in nest if each in refused), None)
                statement = originals.get(op, op) if position is None else self.entries[position].op
                remarked |= {} if position is None else {statement: position}
                by_statement.setdefault((statement, function), []).append(moved)
        moves: list[Fate] = []
        for (op, function), parts in by_statement.items():
            is_exact = all(part.is_exact for part in parts)
            size = sum(part.bytes for part in parts) if is_exact else None
            links = (remarked[op],) if op in remarked else ()
            why = f"this {op.name} copies data unchanged, and no pass here removes it"
            why = self.entries[links[0]].remark.message if links else why
            place = function, op.location, self.origins.line_of(op), self.origins.layer_of(op)
            moves.append(Fate("move", op.name, LEFT, *place, size, why, links))
        return moves

    def _fates(
        self,
        after: _Stock,
        eraser: dict[Operation, int],
        about: dict[Operation | None, list[int]],
        is_cut_short: bool,
    ) -> Iterator[Fate]:
        left, given = dict(after.fates), {op for op, _ in self._before.fates}
        # The fate of a copy already tells of the copies that it became.
        replacements = [
            op for entry in self.entries if entry.op in given for op in entry.replacements
        ]
        given.update(op for op in replacements if isinstance(op, memref.Copy))
        added = [(op, replace(fate, is_new=True)) for op, fate in after.fates if op not in given]
        for op, fate in (*self._before.fates, *added):
            links = about.get(op, [])
            if op in left:
                misses = [k for k in links if self.entries[k].remark.outcome != APPLIED]
                links = [*(k for k in links if k not in misses), *misses]
                why = self.entries[misses[-1]].remark.message if misses else _why_left(op)
                why = "the run was cut short" if is_cut_short and not misses else why
                yield replace(fate, why=why, remarks=tuple(links))
            elif (last := eraser.get(op)) is not None:
                entry = self.entries[last]
                outcome = GONE
                if entry.op is op and (entry.still_moves or entry.replacements):
                    outcome = LEFT if entry.is_one_copy else LOOPS
                links = [*(k for k in links if k != last), last]
                yield replace(fate, outcome=outcome, why=entry.remark.message, remarks=tuple(links))
            else:  # only its numbers are still used
                yield replace(fate, outcome=GONE, why="nothing uses its memref any more")

    def _linked(
        self, boxes: list[tuple[Operation, Box]], eraser: dict[Operation, int]
    ) -> list[Box]:
        """Each box leads to the rewrite that took its buffer away, or to a miss that names it."""
        named = {op: k for k, entry in enumerate(self.entries) for op in (entry.blame, entry.op)}
        misses = self._standing_misses(eraser)
        return [
            replace(box, remark=eraser.get(op, misses.get(box.location, named.get(op))))
            for op, box in boxes
        ]

    def _standing_misses(self, eraser: dict[Operation, int]) -> dict[Location, int]:
        """The last miss about each buffer, by where that is allocated."""
        return {
            op.location: position
            for position, entry in enumerate(self.entries)
            if entry.remark.outcome != APPLIED
            for op in (*entry.buffers, entry.op, entry.blame)
            if isinstance(op, memref.Allocation) and (op is entry.op or entry.op not in eraser)
        }

    def _boxes_after(self, after: _Stock, eraser: dict[Operation, int]) -> list[Box]:
        """A function with an arena is shown by what is inside that."""
        misses = self._standing_misses(eraser)
        planned = [
            replace(box, remark=misses.get(box.location, position), function=entry.remark.function)
            for position, entry in enumerate(self.entries if self.is_detailed else ())
            for box in entry.planned
        ]
        functions = {box.function for box in planned}
        others = [(op, box) for op, box in after.boxes if box.function not in functions]
        return [*planned, *self._linked(others, eraser)]


def _box(life: Life, function: str) -> Box:
    op = life.buffer
    name = f"@{op.symbol}" if isinstance(op, memref.Global) else str(op.results[0])
    return Box(name, function, op.location, life.first, life.last, life.bytes)


def _why_left(op: Operation) -> str:
    """The reason for an op that no pass has refused."""
    if is_memcpy(op) and any(map(view_chain, op.operands)):
        return "the copy is contiguous, so it is left to memcpy"
    if isinstance(op, memref.Copy | linalg.Copy):
        return "no pass here can remove this copy, and none turns it into loops"
    users = sorted({user.name for result in op.results for user in result.users})
    if not users:
        return "no pass here removes it"
    return f"no pass here removes it, and {' and '.join(users)} can take it as it is"
