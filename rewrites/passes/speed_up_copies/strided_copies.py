"""What a copy does, however it is spelt: which address of its source goes to which address."""

from __future__ import annotations

from dataclasses import dataclass

from ....analysis.planning.analyses import Analyses
from ....analysis.planning.layout_conflicts import check_copy_has_one_meaning
from ....analysis.planning.polynomials import Polynomial
from ....analysis.planning.regions import tidied
from ....analysis.planning.scope import Scope, is_ranked
from ....ir import Value
from ....ir.dialects import linalg, memref, views
from ....ir.layout import Layout
from ..shared.descriptors import is_linear_chain
from ..shared.moves import only_move_of


@dataclass(frozen=True)
class CopySide:
    """The addresses of one side of a copy, counted from the pointer of `buffer`."""

    buffer: Value
    layout: Layout


@dataclass(frozen=True)
class StridedCopy:
    """Each element of `source` goes to the same element of `target`, in any order.

    There is no dimension of size 1, and those that run on into one another on both sides are
    merged. The target's largest stride comes first.
    """

    target: CopySide
    source: CopySide

    @property
    def sizes(self) -> tuple[Polynomial, ...]:
        """The shape, which both sides have."""
        return self.target.layout.sizes

    @property
    def sides(self) -> tuple[CopySide, CopySide]:
        """The target, then the source."""
        return self.target, self.source


def strided_copy_of(scope: Scope, copy: memref.Copy) -> StridedCopy | None:
    """None unless both operands are strided. Raises an Obstacle if the copy has two meanings."""
    if not all(is_ranked(value) and is_linear_chain(value) for value in copy.operands):
        return None
    check_copy_has_one_meaning(scope, copy)
    target, source = scope.layout(copy.target), scope.layout(copy.source)
    # The two shapes are equal, or the copy is undefined.
    sizes = tuple(t if isinstance(t, int) else s for t, s in zip(target.sizes, source.sizes))
    return _tidy(
        scope,
        CopySide(copy.target, target._replace(sizes=sizes)),
        CopySide(copy.source, source._replace(sizes=sizes)),
    )


def strided_copy_of_linalg(
    scope: Scope, op: linalg.Structured, analyses: Analyses
) -> StridedCopy | None:
    """None unless the op only copies, within one memory space, and its two sides are apart."""
    is_plain = op.is_transparent and "library_call" not in op.attributes
    move = only_move_of(op, analyses, scope) if is_plain else None
    if not (move and move.read and move.source):
        return None
    target, source = move.write.access.buffer, move.read.access.buffer
    if not (is_linear_chain(target) and is_linear_chain(source)):
        return None
    if views.ranked(target).space != views.ranked(source).space:
        return None
    return _tidy(scope, CopySide(target, move.target), CopySide(source, move.source))


def _tidy(scope: Scope, target: CopySide, source: CopySide) -> StridedCopy:
    # Backwards, so that dimensions whose strides cannot be compared keep their order.
    backwards = tuple(
        Layout(offset, sizes[::-1], strides[::-1])
        for offset, sizes, strides in (target.layout, source.layout)
    )
    written, read = tidied(backwards)
    for size in written.sizes:
        scope.assume(scope.largest - size)  # a product of a buffer's sizes fits an index
    return StridedCopy(CopySide(target.buffer, written), CopySide(source.buffer, read))
