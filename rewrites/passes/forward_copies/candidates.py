"""The plan to let one value of a temporary live in the other operand of its copy."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property

from ....analysis.accesses.chains import base_of
from ....analysis.outcomes import refuted, unknown
from ....analysis.planning.aliasing import Aliasing
from ....analysis.planning.analyses import Analyses
from ....analysis.planning.layout_conflicts import check_layout_agrees
from ....analysis.planning.lifetimes import Use
from ....analysis.planning.polynomials import Term, plain
from ....analysis.planning.regions import are_apart
from ....analysis.planning.scope import Scope
from ....analysis.planning.timelines import between
from ....ir import Block, Operation, Value
from ....ir.dialects import memref, views
from ....ir.layout import Layout
from ..shared.elements import any_element
from ..shared.locate import Radix, locate
from ..shared.move_statements import only_move_of


@dataclass
class Forwarding:
    """The plan to give `home` to the uses of one `value` of `temporary`.

    The copy joins `home` with `anchor`, a view of all of the temporary that is used.
    """

    copy: memref.Copy
    temporary: memref.Allocation
    into_target: bool
    analyses: Analyses
    value: list[Use]
    assumed: set[str] = field(default_factory=set)
    _placements: dict[Value, tuple[Scope, list[Term], Term]] = field(default_factory=dict)

    @property
    def anchor(self) -> Value:
        """The operand of the copy that is the temporary, or a view of it."""
        return self.copy.source if self.into_target else self.copy.target

    @property
    def home(self) -> Value:
        """The other operand, which takes the temporary's place."""
        return self.copy.target if self.into_target else self.copy.source

    @property
    def block(self) -> Block:
        """The block that holds the copy."""
        assert self.copy.block
        return self.copy.block

    @cached_property
    def scope(self) -> Scope:
        """What is known at the copy."""
        return self.analyses.scope(self.copy)

    @cached_property
    def is_whole(self) -> bool:
        """Whether the anchor is all of the temporary's elements, each once."""
        if self.anchor is self.temporary.result:
            return True
        layout, count = self.scope.layout(self.anchor), math.prod(self.temporary.type.shape)
        radix = layout.is_static and 0 not in layout.sizes and Radix.of(layout)
        return bool(radix and radix.is_dense and radix.lowest == 0 and radix.span == count)

    def subviews_from_anchor(self, view: Value) -> tuple[views.Subview, ...] | None:
        """The subviews that lead to `view` from the anchor or its equal; None if there are none."""
        subviews: list[views.Subview] = []
        while view is not self.anchor and not self._equals_anchor(view):
            if not isinstance(view.op, views.Subview):
                return None
            subviews.insert(0, view.op)
            view = view.op.source
        return tuple(subviews)

    def _equals_anchor(self, view: Value) -> bool:
        if view.type != self.anchor.type:
            return False
        return self.scope.layout(view) == self.scope.layout(self.anchor)

    @cached_property
    def uses(self) -> list[Use]:
        """The uses that will reach `home`."""
        return [use for use in self.value if use.op is not self.copy]

    @cached_property
    def _moving(self) -> set[tuple[Operation, int]]:
        return {(use.op, position) for use in self.value for position in use.positions}

    def stays(self, use: Use) -> bool:
        """Whether a use keeps the temporary, for another of its values."""
        return not all((use.op, position) in self._moving for position in use.positions)

    @cached_property
    def statements(self) -> list[Operation]:
        """The ops of the copy's block that hold the uses, in order."""
        tops = filter(None, (use.op.ancestor_in(self.block) for use in self.uses))
        return sorted(set(tops), key=lambda op: op.order)

    @cached_property
    def span(self) -> tuple[Operation, Operation]:
        """The first and the last op of the copy's block during which the value is held."""
        tops = sorted([self.copy, *self.statements], key=lambda op: op.order)
        return tops[0], tops[-1]

    @cached_property
    def early_fills(self) -> list[Operation]:
        """The fills of the home's buffer that can move ahead of the value's first write.

        These are the padding around it: the first statements of the span to reach that buffer.
        """
        base, fills = base_of(self.home), list[Operation]()
        takers = self.analyses.timeline(self.block).takers(base) if self.into_target else ()
        for op in between(takers, (self.span[0].order, self.copy.order)):
            if base not in self.analyses.effects.summary(op).bases:
                continue
            move = None if op in self.statements else only_move_of(op, self.analyses)
            if move is None or move.read or not self._may_overlap_home(move.target):
                break
            fills.append(op)
        return fills

    def _may_overlap_home(self, region: Layout) -> bool:
        home = self.scope.layout(self.home)
        if region.is_static and home.is_static:
            return not are_apart(self.scope, home, region)
        return True

    def placement(self, view: Value) -> tuple[Scope, list[Term], Term]:
        """Symbolic indices of a view of the temporary, and the address that they get in `home`."""
        if view not in self._placements:
            scope = self.analyses.scope(self.copy)
            check_layout_agrees(scope, view)
            indices, element = any_element(scope, view)
            anchor = scope.layout(self.anchor)
            position = locate(scope, anchor, element.address)
            if position is None or not all(map(scope.is_below, position, anchor.sizes)):
                raise unknown(f"could not place the elements of {view} in {self.anchor}")
            if not scope.equal(anchor.address(position), element.address):
                raise refuted(f"{view} was placed at the wrong elements of {self.anchor}")
            address = plain(scope.layout(self.home).address(position))
            self._placements[view] = (scope, indices, address)
        return self._placements[view]

    @property
    def aliasing(self) -> Aliasing:
        """Which buffers may share memory."""
        return self.analyses.aliasing
