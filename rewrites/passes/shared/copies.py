"""What the passes that take a `memref.copy` apart have in common."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ....analysis.accesses.chains import Flows
from ....analysis.planning.layout_conflicts import check_copy_has_one_meaning
from ....analysis.planning.scope import Scope
from ....analysis.planning.slices import are_separate_slices
from ....ir import MemRefType, Value
from ....ir.dialects import memref
from ...builder import PatternBuilder
from ...lowerable import is_unaligned
from ...patterns import Refusal, Replace
from .elements import any_element
from .overlap import (
    are_disjoint,
    buffer_key,
    certainly_overlap,
    certainly_overlaps_itself,
    is_same_view,
)

_Subscripted = tuple[Value, Sequence[Value]]  # a memref, and indices in it


def erase_if_idle(scope: Scope, copy: memref.Copy) -> Replace | None:
    """Erases a copy that has no elements, or that puts each back where it is."""
    if copy.source is not copy.target and any(0 in scope.layout(v).sizes for v in copy.operands):
        return Replace(code="empty-copy", message="erased a copy of no elements")
    return erase_self_copy(copy) if is_same_view(scope, copy.source, copy.target) else None


def erase_self_copy(copy: memref.Copy) -> Replace:
    """The answer for a copy that puts each element back where it is."""
    return Replace(code="self-copy", message=f"erased a copy of {copy.source} onto itself")


def why_not_a_plain_copy(scope: Scope, copy: memref.Copy) -> Refusal | None:
    """Refuses a copy that is not strided, or that is shown to be undefined."""
    for operand in copy.operands:
        if isinstance(operand.type, MemRefType) and not operand.type.layout:
            return Refusal(
                "nonlinear-layout",
                f"{operand} has a layout that is not strided",
            )
    check_copy_has_one_meaning(scope, copy)
    target, source = scope.layout(copy.target), scope.layout(copy.source)
    advice = "that is undefined, so the program probably has a bug"
    if len(target.sizes) != len(source.sizes) or any(
        isinstance(a - b, int) and a != b for a, b in zip(target.sizes, source.sizes)
    ):
        return Refusal(
            "shape-mismatch", f"{copy.source} and {copy.target} differ in shape; {advice}"
        )
    if certainly_overlaps_itself(target):
        return Refusal(
            "overlap", f"two elements of {copy.target} share an address; {advice}", copy.target.op
        )
    if buffer_key(copy.source) == buffer_key(copy.target) and certainly_overlap(target, source):
        return Refusal(
            "overlap",
            f"{copy.source} and {copy.target} overlap; {advice}",
            copy.target.op or copy.source.op,
        )
    if _may_overlap(scope, copy):
        return Refusal(
            "may-overlap",
            f"{copy.source} and {copy.target} may overlap in one buffer, and loops would give"
            " another result than the copy does",
            copy.target.op or copy.source.op,
        )
    return None


def _may_overlap(scope: Scope, copy: memref.Copy) -> bool:
    """Whether the function itself shows that the two sides may share an element."""
    flows = Flows()
    source, target = ({buffer_key(each) for each in flows.origins_of(v)} for v in copy.operands)
    if source.isdisjoint(target) or are_separate_slices(copy.source, copy.target):
        return False
    if buffer_key(copy.source) != buffer_key(copy.target):
        return True
    trial = scope.fork()
    elements = (any_element(trial, side)[1] for side in copy.operands)
    return not are_disjoint(trial, *elements, may_divide=True)


def move_element(builder: PatternBuilder, source: _Subscripted, target: _Subscripted) -> None:
    """Adds a load and a store. Unlike a copy, they need an alignment unless they waive it."""
    analyses = builder.context.analyses
    element = builder.load(*source)
    builder.store(element, *target)
    for access in (element.op, *element.users):
        if isinstance(access, memref.Access) and is_unaligned(access.memref, access, analyses):
            memref.state_alignment(access, 1)


def unroll(copy: memref.Copy, builder: PatternBuilder, shape: Sequence[int]) -> Replace:
    """A load and a store for each element, on the operands as they are."""
    for position in itertools.product(*map(range, shape)):
        builder.store(builder.load(copy.source, position), copy.target, position)
    return Replace(
        code="copy-unrolled",
        message=f"the copy from {copy.source} to {copy.target} now moves single elements",
    )
