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
from ....analysis.planning.polynomials import Polynomial
from ....analysis.planning.regions import are_apart
from ....analysis.planning.scope import Scope
from ....analysis.planning.timelines import between
from ....analysis.planning.uses import Use
from ....ir import Block, Operation, Value
from ....ir.dialects import memref, views
from ....ir.layout import Layout
from ..shared.elements import any_element
from ..shared.locate import Radix, locate
from ..shared.moves import only_move_of


@dataclass
class Forwarding:
    """The plan to give `kept` to the uses of one `value` of `temporary`.

    The copy joins `kept` with `dropped`, a view of all of the temporary that is used.
    """

    copy: memref.Copy
    temporary: memref.Allocation
    into_target: bool
    analyses: Analyses
    value: list[Use]
    assumed: set[str] = field(default_factory=set)
    _located: dict[Value, tuple[Scope, list[Polynomial], Polynomial]] = field(default_factory=dict)

    @property
    def dropped(self) -> Value:
        """The operand of the copy that is the temporary, or a view of it."""
        return self.copy.source if self.into_target else self.copy.target

    @property
    def kept(self) -> Value:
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
        """Whether the dropped operand is all of the temporary's elements, each once."""
        if self.dropped is self.temporary.result:
            return True
        layout = self.scope.layout(self.dropped)
        count = math.prod(self.scope.layout(self.temporary.result).sizes)
        radix = 0 not in layout.sizes and Radix.of(layout)
        return bool(radix and radix.is_dense and radix.lowest == 0 and radix.span == count)

    def subviews_from_dropped(self, view: Value) -> tuple[views.Subview, ...] | None:
        """The subviews that lead to `view` from the dropped operand or its equal, if any do."""
        subviews: list[views.Subview] = []
        while view is not self.dropped and not self._equals_dropped(view):
            if not isinstance(view.op, views.Subview):
                return None
            subviews.insert(0, view.op)
            view = view.op.source
        return tuple(subviews)

    def _equals_dropped(self, view: Value) -> bool:
        if view.type != self.dropped.type:
            return False
        return self.scope.layout(view) == self.scope.layout(self.dropped)

    @cached_property
    def uses(self) -> list[Use]:
        """The uses that will reach `kept`."""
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
        """The fills of the kept operand's buffer that can move ahead of the value's first write.

        These are the padding around it: the first statements of the span to reach that buffer.
        """
        base, fills = base_of(self.kept), list[Operation]()
        users = self.analyses.timeline(self.block).users(base) if self.into_target else ()
        for op in between(users, (self.span[0].order, self.copy.order)):
            if base not in self.analyses.effects.summary(op).bases:
                continue
            move = None if op in self.statements else only_move_of(op, self.analyses)
            if move is None or move.read or not self._may_overlap_kept(move.target):
                break
            fills.append(op)
        return fills

    def _may_overlap_kept(self, region: Layout) -> bool:
        kept = self.scope.layout(self.kept)
        if region.is_static and kept.is_static:
            return not are_apart(self.scope, kept, region)
        return True

    def located(self, view: Value) -> tuple[Scope, list[Polynomial], Polynomial]:
        """Symbolic indices of a view of the temporary, and the address that they get in `kept`."""
        if view not in self._located:
            scope = self.analyses.scope(self.copy)
            check_layout_agrees(scope, view)
            indices, element = any_element(scope, view)
            dropped = scope.layout(self.dropped)
            position = locate(scope, dropped, element.address)
            if position is None or not all(map(scope.is_below, position, dropped.sizes)):
                raise unknown(f"could not place the elements of {view} in {self.dropped}")
            if not scope.equal(dropped.address(position), element.address):
                raise refuted(f"{view} was placed at the wrong elements of {self.dropped}")
            address = scope.layout(self.kept).address(position)
            self._located[view] = (scope, indices, address)
        return self._located[view]

    @property
    def aliasing(self) -> Aliasing:
        """Which buffers may share memory."""
        return self.analyses.aliasing
