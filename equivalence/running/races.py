"""Finds the races between the iterations of a nest of loops, as it runs them in order."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from ...ir.semantics import Undefined

_SEVERAL = object()  # stands for two or more threads


class ParallelNest:
    """A nest that is running. Points that differ in a parallel loop are on different threads."""

    def __init__(self, parallel_loops: Sequence[int], *, is_linalg: bool = True) -> None:
        self.parallel_loops = parallel_loops
        self.is_linalg = is_linalg
        self.is_synchronised = False
        self.point: tuple[int, ...] = ()
        self._thread: tuple[int, ...] = ()
        self._touched_by: dict[tuple[Hashable, int], object] = {}
        self._written: set[tuple[Hashable, int]] = set()

    def move_to(self, point: tuple[int, ...]) -> None:
        """Starts the iteration at this point."""
        self.point = point
        self._thread = tuple(point[loop] for loop in self.parallel_loops)

    def note(self, allocation: Hashable, cells: Iterable[int], writes: bool) -> None:
        """Raises Undefined once a cell is written, and two threads have touched it."""
        if self.is_synchronised:
            return
        for place in ((allocation, cell) for cell in cells):
            if self._touched_by.setdefault(place, self._thread) != self._thread:
                self._touched_by[place] = _SEVERAL
            if writes:
                self._written.add(place)
            if self._touched_by[place] is _SEVERAL and place in self._written:
                raise Undefined("a race: one parallel trip writes an element that another uses")
