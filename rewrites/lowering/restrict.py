"""Decides which buffers of a loop nest may be `restrict`."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...analysis.accesses.chains import view_chain
from ...ir import Operation, Value
from ...ir.dialects import memref, views
from .descriptors import stated_layout
from .origins import Origins, handed_on, written_by


class ElementRange(NamedTuple):
    """The elements from `start` up to `end`, counted from the base pointer."""

    start: float
    end: float


_EVERYWHERE = ElementRange(-math.inf, math.inf)


@dataclass(frozen=True)
class Overlap:
    """What is certain about where the buffers of one function lie."""

    origins: Origins
    constants: Collection[str]  # the globals that nothing writes
    separate: Collection[Value]  # the arguments that overlap nothing else
    planned: Mapping[Value, int]  # the most elements of each view that stands for a temporary

    def unaliased(self, nest: Operation, buffers: Sequence[Value]) -> set[Value]:
        """The outer buffers whose bytes the nest reaches in no other way, or only reads."""
        inner = Origins(nest)
        written: set[Value] = set()
        rebased: set[Value] = set()  # the nest may reach outside their elements
        for op in nest.walk():
            written.update(outer for buffer in written_by(op) for outer in inner.of(buffer))
            if not (isinstance(op, views.View) and op.is_relative):
                rebased.update(source for source, _ in handed_on(op))
        rebased = {outer for buffer in rebased for outer in inner.of(buffer)}
        spans = {b: _EVERYWHERE if b in rebased else self._span(b) for b in buffers}
        found = set(buffers)
        for target in written.intersection(buffers):
            for other in buffers:
                if other is not target and self._may_meet(target, other, spans):
                    found -= {target, other}
        return found

    def _span(self, buffer: Value) -> ElementRange:
        for view in view_chain(buffer):
            layout = stated_layout(view.result.type)
            if layout.is_static and 0 not in layout.sizes:
                lowest, highest = layout.extent()
                return ElementRange(lowest, highest + 1)
            if view.result in self.planned and isinstance(layout.offset, int):
                return ElementRange(layout.offset, layout.offset + self.planned[view.result])
            if not view.is_relative:
                break
        return _EVERYWHERE

    def _may_meet(self, first: Value, second: Value, spans: Mapping[Value, ElementRange]) -> bool:
        bases = [(view_chain(b) or [None])[-1] for b in (first, second)]
        if bases[0] and bases[1] and bases[0].source is bases[1].source:
            return spans[first].start < spans[second].end and spans[second].start < spans[first].end
        return any(
            self._may_be_one(one, other)
            for one in self.origins.of(first)
            for other in self.origins.of(second)
        )

    def _may_be_one(self, one: Value, other: Value) -> bool:
        if one is other:
            return True
        if any(isinstance(v.op, memref.Allocation) or v in self.separate for v in (one, other)):
            return False
        symbols = [v.op.symbol for v in (one, other) if isinstance(v.op, memref.GetGlobal)]
        if any(symbol in self.constants for symbol in symbols):
            return False
        return len(set(symbols)) < 2
