"""Finds the views and casts that give gaps to a type with no layout.

Outside a dynamic size, such a type states no stride, and a load obeys the one that it is given.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from ...ir import DYNAMIC, MemRefType, Operation, Type, Value
from ...ir.dialects import arith, memref, views
from ...ir.dialects.builtin import UnrealizedConversionCast
from ...ir.dialects.lanes import LaneAccess
from ...ir.layout import Layout
from ...ir.types import element_of
from .callers import Callers
from .chains import holder_of, view_chain, views_of

_MOST_FACTORS = 64


class Gaps:
    """The element types of the memrefs with such gaps that each file has handed on."""

    def __init__(self, callers: Callers) -> None:
        self.callers = callers
        self._elements: dict[Operation, set[Type]] = {}
        self._changed: dict[Operation, None] = {}

    def refile(self, changed: Iterable[Operation]) -> None:
        """Notes that these ops, and those inside them, may now hand on other memrefs."""
        self._changed.update(dict.fromkeys(changed if self._elements else ()))

    def may_be_in(self, base: Value) -> bool:
        """Whether a memref that is handed over may not be row-major, though it has no layout."""
        holder = holder_of(base) if _has_open_strides(base.type) else None
        if not holder or self.callers.is_given_from_outside(base):
            return False
        if (file := holder.outermost) not in self._elements:
            self._elements[file], self._changed[file] = set(), None
        while self._changed:
            top, _ = self._changed.popitem()
            if top.outermost not in self._elements:
                continue  # an edit that made it was undone, so its operands may be gone
            casts = filter(_may_leave_gaps, _views_at(top))
            found = [cast.result for cast in casts if _is_handed_on(cast.result)]
            unknown = (v for op in top.walk(UnrealizedConversionCast) for v in op.results)
            found += (value for value in unknown if _has_open_strides(value.type))
            self._elements[top.outermost].update(element_of(v.type) for v in found)
        return element_of(base.type) in self._elements[file]


def _views_at(top: Operation) -> set[views.View]:
    """The views behind each memref that an op, or one inside it, takes or gives."""
    values = (value for op in top.walk() for value in (*op.operands, *op.results))
    return {view for value in values for view in view_chain(value)}


def _is_handed_on(buffer: Value) -> bool:
    """Whether its descriptor may turn up where the view that made it is not in sight."""
    readers = (views.View, memref.Dim, memref.Dealloc, LaneAccess)
    users = (user for view in views_of(buffer) for user in view.users)
    return not all(op.is_transparent or isinstance(op, readers) for op in users)


def _has_open_strides(type_: Type) -> bool:
    """Whether the type has no layout, and yet does not give each stride."""
    return isinstance(type_, MemRefType) and type_.is_identity and DYNAMIC in type_.shape[1:]


def _may_leave_gaps(op: views.View) -> bool:
    """Whether a cast gives a type with open strides to what is not plainly row-major."""
    if not isinstance(op, views.Cast | views.ReinterpretCast | views.Subview):
        return False
    # A later cast may give such a type to an unranked memref.
    rank = getattr(op.source.type, "rank", 0)
    hides_strides = not isinstance(op.result.type, MemRefType) and rank > 1
    if not (hides_strides or _has_open_strides(op.result.type)):
        return False
    if isinstance(op, views.Subview):
        return not _takes_whole_rows(op)
    if isinstance(op, views.ReinterpretCast):
        wanted = (_product(*op.sizes[dim + 1 :]) for dim in range(len(op.sizes)))
        return list(map(_product, op.strides)) != list(wanted)
    source = op.source.type
    if not isinstance(source, MemRefType) or source.is_identity:
        return False
    strides = source.layout.strides if source.layout else (DYNAMIC,)
    return DYNAMIC in strides or strides != Layout.row_major(source.shape).strides


def _takes_whole_rows(op: views.Subview) -> bool:
    """Whether it cuts only the first dimension of a memref with no layout, and skips no row."""
    source = views.ranked(op.source)

    def is_whole(dim: int) -> bool:
        size = op.sizes[dim]
        if isinstance(size, Value) and isinstance(size.op, memref.Dim):
            return size.op.source is op.source and arith.constant_of(size.op.dimension) == dim
        return arith.constant_of(size) == source.shape[dim]

    skips_none = all(arith.constant_of(step) == 1 for step in op.steps)
    return source.is_identity and skips_none and all(map(is_whole, range(1, source.rank)))


def _product(*factors: int | Value) -> tuple[int, Counter[Value]]:
    """Its constant, and its other factors."""
    number, others, waiting = 1, Counter[Value](), list(factors)
    for each in waiting:
        if (known := arith.constant_of(each)) is not None:
            number *= known
        elif (
            isinstance(each, Value)
            and isinstance(each.op, arith.MulI)
            and len(waiting) < _MOST_FACTORS
        ):
            waiting += each.op.operands
        elif isinstance(each, Value):
            others[each] += 1
    return number, others
