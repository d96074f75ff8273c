"""Decides which buffers of a loop nest may be `restrict`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...analysis.accesses.chains import targets_of, view_chain
from ...analysis.planning.aliasing import Aliasing, Origin, may_be_one
from ...ir import Operation, Value
from ...ir.dialects import views
from .calls import written_by
from .descriptors import stated_layout


class ElementRange(NamedTuple):
    """The elements from `start` up to `end`, counted from the base pointer."""

    start: float
    end: float


_EVERYWHERE = ElementRange(-math.inf, math.inf)


@dataclass(frozen=True)
class Overlap:
    """What is certain about where the buffers of one function lie."""

    aliasing: Aliasing
    separate: Collection[Value]  # the arguments that overlap nothing else
    planned: Mapping[Value, int]  # the most elements of each view that stands for a temporary

    def unaliased(self, nest: Operation, buffers: Sequence[Value]) -> set[Value]:
        """The outer buffers whose bytes the nest reaches in no other way, or only reads."""
        written, spans = set[Value](), dict[Value, ElementRange]()
        for buffer in buffers:
            uses = _uses_in(nest, buffer)
            if any(alias in written_by(user) for user, alias in uses):
                written.add(buffer)
            is_rebased = any(_may_leave(user, alias) for user, alias in uses)
            spans[buffer] = _EVERYWHERE if is_rebased else self._span(buffer)
        found = set(buffers)
        for target in written:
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
        pairs = itertools.product(*map(self.aliasing.origins, (first, second)))
        return any(self._may_be_one(*pair) for pair in pairs)

    def _may_be_one(self, one: Origin, other: Origin) -> bool:
        is_promised = one.identity in self.separate or other.identity in self.separate
        return one == other or (not is_promised and may_be_one(one, other, None))


def _uses_in(nest: Operation, buffer: Value) -> list[tuple[Operation, Value]]:
    """Each op of the nest that takes the buffer, or a memref that the nest has made of it."""
    aliases, uses = [buffer], []
    ops = nest.walk()
    for alias in aliases:
        for user in (op for op in ops if alias in op.operands):
            uses.append((user, alias))
            made = [user.result] if isinstance(user, views.View) else targets_of(alias, user)
            aliases += (each for each in made if each not in aliases)
    return uses


def _may_leave(user: Operation, alias: Value) -> bool:
    """Whether the op makes a memref that may reach outside the elements of `alias`."""
    return not user.is_relative if isinstance(user, views.View) else bool(targets_of(alias, user))
