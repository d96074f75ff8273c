"""Picks from a long window the ops that the checker must walk, without a look at the others.

An op is left out only if the edit did not touch it, it is no fence, no op that is walked uses its
results, and it cannot reach an element that a changed op, or any op that is walked, reaches in a
buffer that a changed op takes. Two readers do not count as meeting.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator

from ...ir import Operation, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref
from ..analyses import Analyses
from ..memory.aliasing import may_be_one
from ..memory.timelines import bases_taken_by, is_local, is_named, is_wild, order_of
from ..memory.zones import Zone, zone_of
from .changes import Changes, Span, Window
from .ghosts import Ghosts


def thinned(
    window: Window,
    changes: Changes,
    analyses: Analyses,
    assumed: set[str] | None = None,
    most: float = math.inf,
) -> Span | None:
    """The window without the ops that cannot matter.

    None if a changed op may reach any buffer, or if more than `most` other ops matter. With
    `assumed`, arguments are promised apart, and the set is told if that was used.
    """
    if changes.edit.retyped or changes.places_a_fence():
        return None
    return _Thinning(window, changes, analyses, assumed).run(most)


class _Thinning:
    def __init__(
        self, window: Window, changes: Changes, analyses: Analyses, assumed: set[str] | None
    ) -> None:
        self.window, self.analyses, self.assumed = window, analyses, assumed
        self.edit = edit = changes.edit
        changed = [*edit.added, *edit.erased, *edit.moved, *edit.rewired, *changes.dirty]
        # The ops of the window that hold a change in either program.
        tops = (top for op in changed for top in (window.old_top(op), window.new_top(op)))
        self.changed = dict.fromkeys(filter(None, tops))
        self.chosen = dict(self.changed)
        self.ghosts = Ghosts(edit, [op for op in self.changed if window.old_top(op) is op])
        self.real = {ghost: value for value, ghost in self.ghosts.values.items()}
        self.is_written: dict[Value, bool] = {}  # for each base that a changed op takes
        self.named: dict[Value, None] = {}  # those of them that may overlap one another
        self.asked: set[tuple[Value, Zone | None]] = set()

    def run(self, most: float) -> Span | None:
        window = self.window
        versions = [version for op in self.changed for version in self._versions(op)]
        if not all(map(self._note_bases, versions)):
            return None
        wild = self.analyses.timeline(window.block).wild(window.orders)
        waiting = [*versions, *self._choose(wild)]
        for op in waiting:
            for other in itertools.chain(self._makers(op), self._meeting(op)):
                waiting += self._choose([other])
                if len(self.chosen) > len(self.changed) + most:
                    return None
        former = self.edit.former
        old = [op for op in self.chosen if window.old_top(op) is op]
        new = [op for op in self.chosen if window.new_top(op) is op]
        old.sort(key=lambda op: former(op).order)
        return Span(window.block, old, sorted(new, key=order_of))

    def _versions(self, op: Operation) -> Iterator[Operation]:
        if self.window.old_top(op) is op:
            yield self.ghosts.ops[op]
        if self.window.new_top(op) is op:
            yield op

    def _note_bases(self, op: Operation) -> bool:
        """Notes what a changed op takes or allocates. False if that may be another's memory."""
        effects = self.analyses.effects.summary(op).bases
        made = [inner.result for inner in op.walk(memref.Allocation)]
        for base in (*bases_taken_by(op), *made):
            real = self.real.get(base, base)
            if not (is_local(base) or is_named(base)):
                return False
            is_read_only = effects.get(base) == Effect.READ and base not in made
            self.is_written[real] = self.is_written.get(real, False) or not is_read_only
            self.named |= {real: None} if is_named(base) else {}
        return True

    def _may_overlap(self, first: Value, second: Value) -> bool:
        origins = (self.analyses.aliasing.origins(self.ghosts.of(v)) for v in (first, second))
        pairs = itertools.product(*origins)
        return any(may_be_one(one, other, self.assumed) for one, other in pairs)

    def _choose(self, ops: Iterable[Operation]) -> list[Operation]:
        fresh = [op for op in dict.fromkeys(ops) if op not in self.chosen]
        self.chosen |= dict.fromkeys(fresh)
        return fresh

    def _makers(self, op: Operation) -> Iterator[Operation]:
        """The ops of the window whose results `op` uses."""
        for value in (value for inner in op.walk() for value in inner.operands):
            maker = self.real.get(value, value).op
            if maker and self.window.new_top(maker) is maker:
                yield maker

    def _meeting(self, op: Operation) -> Iterator[Operation]:
        """The ops of the window that may reach what `op` does in a buffer of the changed ops."""
        effects, timeline = self.analyses.effects, self.analyses.timeline(self.window.block)
        bases = bases_taken_by(op)
        zones: dict[Value, Zone | None] = {}
        if is_wild(op, bases, effects):
            zones = dict.fromkeys(self.is_written)
        else:
            for base in bases:
                if (real := self.real.get(base, base)) in self.is_written:
                    # The zones of a buffer that is only read would cost more than they save.
                    has_zone = self.is_written[real] and real not in zones
                    scope = self.analyses.scope(op)
                    zones[real] = zone_of(op, base, scope, effects) if has_zone else None
            for base in filter(is_named, bases):  # it may be any part of another named base
                own = self.real.get(base, base)
                others = (other for other in self.named if other is not own)
                zones |= {other: None for other in others if self._may_overlap(own, other)}
        for base, zone in zones.items():
            if (base, zone) not in self.asked:
                self.asked.add((base, zone))
                only_changers = not self.is_written[base]
                yield from timeline.reaching(
                    base, self.window.orders, zone, self._may_overlap, only_changers=only_changers
                )
