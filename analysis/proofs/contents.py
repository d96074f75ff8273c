"""What memory holds, as a stack of layers, and whether two stacks hold the same.

Each write adds a layer over a region of one base. A *cursor* is a base at one moment. To find what
an element holds, a cursor goes down the stack. A move only relabels: it sends the cursor on to the
move's source. It ends at a scalar, at the initial contents, at a fresh allocation, or at what a
statement of the old code computed.

What the new code computes is recorded as a move out of the old code's stack, just after the
statement that was shown to compute the same. So all cursors end in the old stack, where two are
equal if they end at the same layer and address.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...ir import Value
from ...ir.dialects import arith
from ...ir.layout import Layout
from ...ir.literals import Elements, elements_in
from ..arithmetic.facts import Facts
from ..memory.boxes import Box, CannotCut, is_empty, same_addresses, split, tidied
from .bases import EXPOSED, Bases

OLD, NEW = 0, 1  # the sides of a box
_MOST_STEPS = 50_000
_clock = itertools.count()

Extent = tuple[float, float]  # a lowest and a highest address
_ANYWHERE: Extent = (-math.inf, math.inf)
_SHORTEST_RUN = 8


@dataclass(eq=False)
class Layer:
    """The bottom of both stacks: what memory holds where the comparison starts."""

    previous: Layer | None = None
    is_old: bool = True
    time: int = field(default_factory=lambda: next(_clock), init=False)
    depth: int = field(init=False)
    run: Run | None = field(default=None, init=False)  # made when it is first needed

    def __post_init__(self) -> None:
        self.depth = self.previous.depth + 1 if self.previous else 0


class Run(NamedTuple):
    """Some layers that a cursor can pass in one step, if they change nothing that it asks about."""

    below: Layer
    extents: dict[Value, Extent]  # for each base, the addresses that they may write
    writers: dict[Hashable, Value | None]  # for each kind of memory, its one base, or else None


@dataclass(eq=False, kw_only=True)
class Fresh(Layer):
    """An allocation. It holds poison, which anything refines."""

    base: Value


@dataclass(eq=False, kw_only=True)
class Written(Layer):
    """A region holds `value`, or what `source` holds at `image`, or else something computed."""

    base: Value
    region: Layout
    value: Value | None = None
    source: Cursor | None = None
    image: Layout | None = None
    extent: Extent = _ANYWHERE  # of the region
    # For a write that both sides make alike: the old and the new stack ahead of it.
    ahead: tuple[Layer, Layer] | None = None


@dataclass(eq=False, kw_only=True)
class Barrier(Layer):
    """Any element of some buffers may have changed.

    On the new side, they then hold what they do in `mirror`, but for those that may share memory
    with one of `unsure`, of which nothing is known.
    """

    bases: tuple[Value, ...]
    covers_exposed: bool = False
    mirror: Layer | None = None
    unsure: tuple[Value, ...] = ()


class Cursor(NamedTuple):
    """A base at one moment. It is final once the elements are known to be in that layer."""

    layer: Layer
    base: Value
    is_final: bool = False


Question = tuple[Cursor, Cursor, Box]


class Contents:
    """Compares the two stacks. `same_value` compares an old and a new scalar."""

    def __init__(
        self, facts: Facts, bases: Bases, same_value: Callable[[Value, Value], bool]
    ) -> None:
        self.facts = facts
        self.bases = bases
        self.same_value = same_value
        self._alias_answers: dict[Question, bool] = {}

    def refines(self, old: Cursor, new: Cursor, box: Box) -> bool:
        """Whether at each point of `box`, `new` was shown to hold what `old` does."""
        waiting: list[Question] = [(old, new, tidied(box, may_repeat=True))]
        asked: set[Question] = set()
        while waiting:
            old, new, box = waiting.pop()
            old, new = self._settled(old, box[OLD]), self._settled(new, box[NEW])
            question = old, new, box
            if question in asked or is_empty(box) or isinstance(old.layer, Fresh):
                continue
            asked.add(question)
            if old[:2] == new[:2] and same_addresses(self.facts, *box):
                continue
            following = self._simpler_questions(old, new, box)
            if following is None or len(asked) > _MOST_STEPS:
                return False
            waiting += following
        return True

    def _settled(self, cursor: Cursor, addresses: Layout) -> Cursor:
        """Goes down to the first layer that may have changed these addresses of the base."""
        layer, base = cursor.layer, cursor.base
        if cursor.is_final:
            return cursor
        extent = extent_of(self.facts, addresses)
        while layer.previous:
            run = self._run_from(layer) if layer.depth % _SHORTEST_RUN == 0 else None
            if run and self._passes(run, base, extent):
                layer = run.below
                continue
            if self._affects(layer, base, extent):
                break
            layer = layer.previous
        return cursor if layer is cursor.layer else Cursor(layer, base)

    def _passes(self, run: Run, base: Value, extent: Extent) -> bool:
        """Whether the run changes none of these addresses, by any name."""
        if (kinds := self.bases.kinds_that_reach(base)) is None:
            return False
        if base in run.extents and _meet(run.extents[base], extent):
            return False
        return all(run.writers.get(kind, base) is base for kind in kinds)

    def _run_from(self, top: Layer) -> Run:
        """As many layers as the greatest power of two that divides the depth of the top one."""
        if top.run is None:
            layer, end = top, top.depth & (top.depth - 1)
            extents: dict[Value, Extent] = {}
            writers: dict[Hashable, Value | None] = {}
            while layer.previous and layer.depth > end:
                for base, extent in _changes_of(layer):
                    low, high = extents.get(base, extent)
                    extents[base] = min(low, extent[0]), max(high, extent[1])
                    for kind in self.bases.kinds_of(base):
                        writers[kind] = base if writers.get(kind, base) is base else None
                if isinstance(layer, Barrier) and layer.covers_exposed:
                    writers[EXPOSED] = None
                layer = layer.previous
            top.run = Run(layer, extents, writers)
        return top.run

    def _affects(self, layer: Layer, base: Value, extent: Extent) -> bool:
        if isinstance(layer, Written):
            if layer.base is base:
                return _meet(layer.extent, extent)
            return self.bases.conflict_now(layer.base, base)
        if isinstance(layer, Barrier):
            if layer.covers_exposed and self.bases.is_exposed(base):
                return True
            return any(self.bases.conflict(other, base) for other in layer.bases)
        return isinstance(layer, Fresh) and layer.base is base

    def _simpler_questions(self, old: Cursor, new: Cursor, box: Box) -> list[Question] | None:
        # The later cursor goes first, so that the two meet as soon as they can.
        is_new_later = not new.layer.is_old or new.layer.time >= old.layer.time
        for side in (NEW, OLD) if is_new_later else (OLD, NEW):
            steps = self._step(new if side == NEW else old, box, side)
            if steps is not None:
                return [(old, c, part) if side == NEW else (c, new, part) for c, part in steps]
        if (first := _scalar_at(old)) and (second := _scalar_at(new)):
            return [] if self.same_value(first, second) else None
        if self._same_literals(old, new, box):
            return []
        if old.base is not new.base or not same_addresses(self.facts, *box):
            return None
        return self._below_an_alias(old, new, box) or self._below_a_shared_write(old, new, box)

    def _same_literals(self, old: Cursor, new: Cursor, box: Box) -> bool:
        """Whether both end at constants that the file spells out, with the same bits."""
        first = self._literals(old, box[OLD])
        return first is not None and first == self._literals(new, box[NEW])

    def _literals(self, cursor: Cursor, addresses: Layout) -> Elements | None:
        if (scalar := _scalar_at(cursor)) and isinstance(scalar.op, arith.Constant):
            literal = scalar.op.attributes["value"]
            return None if hasattr(scalar.type, "shape") else elements_in(literal)
        elements = None if cursor.layer.previous else self.bases.constant_elements(cursor.base)
        if not elements or cursor.is_final:
            return None
        if splat := elements.splat():
            return splat
        found = elements.at(addresses) if addresses.is_static else None
        return found and (found.splat() or found)

    def _step(self, cursor: Cursor, box: Box, side: int) -> list[tuple[Cursor, Box]] | None:
        """Where to look next for each piece of the box; None if the cursor can go no further."""
        layer, base = cursor.layer, cursor.base
        if isinstance(layer, Barrier) and layer.mirror:
            is_unsure = any(self.bases.conflict(other, base) for other in layer.unsure)
            return None if is_unsure else [(Cursor(layer.mirror, base), box)]
        if cursor.is_final or not isinstance(layer, Written) or layer.base is not base:
            return None
        try:
            inside, outside = split(self.facts, box, side, layer.region, layer.image)
        except CannotCut:
            return None
        assert layer.previous
        found = layer.source or Cursor(layer, base, is_final=True)
        below = Cursor(layer.previous, base)
        return [(found, piece) for piece in inside] + [(below, piece) for piece in outside]

    def _below_a_shared_write(self, old: Cursor, new: Cursor, box: Box) -> list[Question] | None:
        """A write that both sides make alike keeps them equal, wherever it goes."""
        layer = new.layer
        if not isinstance(layer, Written) or not layer.ahead or not layer.source:
            return None
        if self._settled(Cursor(layer.source.layer, old.base), box[OLD]).layer is not old.layer:
            return None
        return [(Cursor(layer.ahead[OLD], old.base), Cursor(layer.ahead[NEW], new.base), box)]

    def _below_an_alias(self, old: Cursor, new: Cursor, box: Box) -> list[Question] | None:
        """After writes through a base that may overlap this one.

        An element is either one that they wrote, and so equal if that base's are, or as it was.
        """
        writers = [c.layer.base for c in (old, new) if isinstance(c.layer, Written)]
        alias = next((writer for writer in writers if writer is not old.base), None)
        if alias is None:
            return None
        below: list[Cursor] = []
        for cursor, addresses in zip((old, new), box):
            while isinstance(layer := cursor.layer, Written) and layer.base is alias:
                assert layer.previous
                region = (layer.region, layer.region)
                if not self._alias_agrees(
                    (Cursor(old.layer, alias), Cursor(new.layer, alias), region)
                ):
                    return None
                cursor = self._settled(Cursor(layer.previous, cursor.base), addresses)
            below.append(cursor)
        return [(below[OLD], below[NEW], box)]

    def _alias_agrees(self, question: Question) -> bool:
        """This question goes no lower in the stacks, so it must not come to rest on itself."""
        if question not in self._alias_answers:
            self._alias_answers[question] = False
            self._alias_answers[question] = self.refines(*question)
        return self._alias_answers[question]


def extent_of(facts: Facts, layout: Layout) -> Extent:
    """Bounds on the addresses of a region, from the bounds of its symbols alone."""
    low, high = facts.interval(layout.offset)
    for size, stride in zip(layout.sizes, layout.strides):
        steps, (least, most) = max(facts.interval(size)[1] - 1, 0), facts.interval(stride)
        low, high = low + steps * min(least, 0), high + steps * max(most, 0)
    return low, high


def _meet(first: Extent, second: Extent) -> bool:
    return first[0] <= second[1] and second[0] <= first[1]


def _changes_of(layer: Layer) -> list[tuple[Value, Extent]]:
    if isinstance(layer, Barrier):
        return [(base, _ANYWHERE) for base in layer.bases]
    if isinstance(layer, Written):
        return [(layer.base, layer.extent)]
    return [(layer.base, _ANYWHERE)] if isinstance(layer, Fresh) else []


def _scalar_at(cursor: Cursor) -> Value | None:
    return cursor.layer.value if cursor.is_final and isinstance(cursor.layer, Written) else None
