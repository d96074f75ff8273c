"""Finds the writes of a program that may reach the memory of an access, the latest first."""

from __future__ import annotations

import bisect
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from ...ir import Effect
from ..index.boxes import BoxIndex
from .charts import Charts
from .model import Access, Chart, Segment
from .program import ProgramModel

Path = tuple[float, ...]
FEW = 8  # up to this many, looking at each is quicker than working out their boxes


def nest_of(access: Access) -> float:
    """The position of the outermost statement that an access is part of."""
    return access.site.loops[0] if access.site.loops else access.position


def path_of(access: Access, length: int = 1) -> Path:
    """The positions of that many statements that an access is part of, from the outermost in."""
    return (*access.site.loops, access.position)[:length]


def is_in_loops(loops: Path, access: Access) -> bool:
    """Whether these are the outermost loops around an access."""
    return path_of(access, len(loops)) == loops


class Writes:
    """The writes of one segment."""

    def __init__(self, segment: Segment, program: ProgramModel, charts: Charts) -> None:
        self.program, self.charts = program, charts
        self._all = segment.writes
        self._by_root: dict[Hashable, list[Access]] = defaultdict(list)
        # For each kind of root, the writes that may reach one under another name, in runs that
        # take one root or are of one event.
        self._by_kind: dict[str, list[list[Access]]] = defaultdict(list)
        self._indexes: dict[Chart, BoxIndex] = {}
        for write in segment.writes:
            self._by_root[write.root.key].append(write)
            for kind in _kinds_reached_by(write):
                runs = self._by_kind[kind]
                if not runs or (runs[-1][0].root, runs[-1][0].event) != (write.root, write.event):
                    runs.append([])
                runs[-1].append(write)

    def backwards(self, access: Access, last: Path, *, by_element: bool) -> Iterator[Access]:
        """Starts at the statement `last`. `by_element` leaves out some that lie elsewhere."""
        direct = self.to_its_root(access, last, by_element=by_element)
        if not (runs := self._by_kind[access.root.kind]):
            return direct
        count = bisect.bisect(runs, last, key=lambda run: path_of(run[0], len(last)))
        ahead = map(runs.__getitem__, reversed(range(count)))
        others = (run for run in ahead if run[0].root.key != access.root.key)
        reaching = (run for run in others if self._reaches(run[0], access))
        indirect = (run[k] for run in reaching for k in reversed(range(_count_up_to(last, run))))
        return heapq.merge(direct, indirect, key=lambda write: -write.position)

    def to_its_root(self, access: Access, last: Path, *, by_element: bool) -> Iterator[Access]:
        """As `backwards`, without those that reach the memory under another name."""
        own = self._by_root[access.root.key]
        relation = self.charts.relation(access) if by_element and len(own) > FEW else None
        count = _count_up_to(last, own)
        if not relation:
            return map(own.__getitem__, reversed(range(count)))
        return map(
            own.__getitem__, self._index(relation.chart).meeting(self.charts.box(access), count)
        )

    def bodies_around(self, access: Access) -> Iterator[int]:
        """The depth of each loop body around an access where others write, from the inside."""
        inner = 0
        for depth in range(len(access.site.loops), 0, -1):
            count = self._counts_in_loops[access.site.loops[:depth]]
            if count > max(inner, 1):
                yield depth
            inner = count

    @cached_property
    def _counts_in_loops(self) -> Counter[Path]:
        nests = (write.site.loops for write in self._all)
        return Counter(loops[: depth + 1] for loops in nests for depth in range(len(loops)))

    def _index(self, chart: Chart) -> BoxIndex:
        if chart not in self._indexes:
            anywhere = ((-math.inf, math.inf),) * len(chart.coordinates.strides)
            relations_of = (
                (write, self.charts.relation(write)) for write in self._by_root[chart.key]
            )
            self._indexes[chart] = BoxIndex(
                [
                    self.charts.box(w) if p and p.chart == chart else anywhere
                    for w, p in relations_of
                ]
            )
        return self._indexes[chart]

    def _reaches(self, write: Access, access: Access) -> bool:
        root, program = access.root, self.program
        if event := write.event:
            written = (each for each, effect in event.touches.items() if Effect.WRITE in effect)
            is_ambient = Effect.WRITE in event.ambient and program.is_exposed(root)
            return is_ambient or any(program.may_share(each, root) for each in written)
        # A state of memory outlasts any one allocation of a root that is made in a loop.
        overlap = program.may_share if access.address is None else program.may_overlap
        return overlap(write.root, root)


def _kinds_reached_by(write: Access) -> Sequence[str]:
    if write.event or (write.root.kind == "unknown" and write.address is not None):
        return "heap", "stack", "global", "argument", "unknown"
    if write.address is None or write.root.kind in ("cell", "constant"):
        return ()
    if write.root.kind == "argument":
        return "global", "argument", "unknown"
    return ("argument", "unknown") if write.root.kind == "global" else ("unknown",)


def _count_up_to(last: Path, writes: Sequence[Access]) -> int:
    return bisect.bisect(writes, last, key=lambda write: path_of(write, len(last)))
