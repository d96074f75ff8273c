"""Refuses the forwardings that are right, but would cost more than the copy does."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from ....analysis.accesses.chains import base_of, view_chain
from ....analysis.outcomes import Obstacle, where
from ....analysis.planning import polynomials as poly
from ....analysis.planning.lifetimes import History
from ....analysis.planning.peaks import TYPICAL_SIZE, Peak, typical_bytes
from ....analysis.planning.polynomials import Polynomial
from ....analysis.planning.references import Reference, references_of
from ....analysis.planning.timelines import order_of
from ....ir import Block, MemRefType, Value
from ....ir.dialects import memref
from ....ir.layout import Layout
from ...builder import PatternBuilder
from ...context import Context
from ...patterns import pattern
from ..shared.elements import any_element
from .candidates import Forwarding
from .new_views import NewView

_CACHE_BYTES = 32 * 1024  # a buffer of this size stays in the nearest cache, at any stride


def check_no_division(case: Forwarding) -> None:
    """Raises an Obstacle if indexing the kept operand's base takes a division."""
    if not view_chain(case.kept) or not isinstance(base_of(case.kept).type, MemRefType):
        return
    scope = case.analyses.scope(case.copy)
    if any_element(scope, case.kept)[1].located(scope, may_divide=False) is None:
        message = f"each access to {case.kept} would divide; one copy is cheaper"
        raise Obstacle("needs-division", message, case.kept.op)


def check_inner_loops(case: Forwarding, plans: Mapping[Value, NewView]) -> None:
    """Raises an Obstacle if a loop that walks a large temporary many times would become strided."""
    size = typical_bytes(case.temporary.result)
    dropped, kept = case.scope.layout(case.dropped), case.scope.layout(case.kept)
    dims = zip(dropped.sizes, dropped.strides, kept.strides)
    keeps_rows = all(new in (0, 1) for length, old, new in dims if old == 1 and length != 1)
    if size <= _CACHE_BYTES or keeps_rows:
        return
    users, trips = {use.op for use in case.uses}, 0
    for statement in case.statements:
        for reference in references_of(case.scope, statement, case.analyses.effects):
            plan = plans.get(reference.access.buffer)
            if reference.op not in users or plan is None or plan.subviews:
                continue
            if _becomes_strided(reference, plan.coarse_layout or kept):
                uncounted = [] if reference.domain.is_regular else [TYPICAL_SIZE]
                trips += _product([*uncounted, *(trips for _, trips in reference.domain.counters)])
            if trips > 2 * _product(dropped.sizes):
                message = (
                    f"the inner loop of {where(reference.op)} would stride through {case.kept}"
                )
                raise Obstacle("strided-loop", f"{message}; one copy is cheaper", reference.op)


def spreads_other_values(case: Forwarding) -> bool:
    """Whether the earlier values of a large temporary would get gaps too, which cost cache."""
    layout = case.scope.layout(case.kept)._replace(offset=0)
    if not layout.is_static or typical_bytes(case.temporary.result) <= _CACHE_BYTES:
        return False
    lowest, highest = layout.extent()
    has_gaps = highest - lowest >= math.prod(layout.sizes)
    return has_gaps and History(case.temporary.result, case.analyses).may_hold_several


def _product(sizes: Sequence[Polynomial]) -> int:
    return math.prod(size if isinstance(size, int) else TYPICAL_SIZE for size in sizes)


def _becomes_strided(reference: Reference, layout: Layout) -> bool:
    if not (
        reference.is_exact
        and reference.region
        and reference.indices is not None
        and reference.domain.counters
    ):
        return False
    counter = poly.symbol_of(reference.domain.counters[-1][0])
    new_stride = poly.split_on(layout.address(reference.indices), counter)[0]
    return reference.region.strides[-1] == 1 and new_stride not in (-1, 0, 1)


def check_peak(case: Forwarding, context: Context, allowed: Mapping[Block, Peak]) -> None:
    """Raises an Obstacle if the kept operand would be live so long that its block's peak rises.

    It may rise as far as what is `allowed`: what the block needed ahead of other rewrites.
    """
    kept = base_of(case.kept)
    if not isinstance(kept.op, memref.Allocation) or not (block := kept.block):
        return
    needed = [top for op in case.span if (top := op.ancestor_in(block))]
    present = History(kept, case.analyses).live_range(lambda _: True)
    ends = sorted([*needed, *(present or ())], key=order_of)
    if not needed or present == (ends[0], ends[-1]):
        return
    left = History(case.temporary.result, case.analyses, block).live_range(case.stays)
    spans = {kept: (ends[0], ends[-1]), case.temporary.result: left}
    profile, limits = context.profile(block), allowed.get(block, Peak(0, 0))
    peak, problem = profile.peak(spans), f"{kept} would be live so long that the peak rises"
    if peak.static > limits.static or peak.typical > limits.typical:
        limits = Peak(*map(max, profile.peak(), limits))
    if peak.static > limits[0]:
        message = f"{problem} from {limits[0]:,} to {peak.static:,} bytes"
        raise Obstacle("raises-peak", message, kept.op)
    if peak.typical > limits[1]:
        raise Obstacle("raises-peak", f"{problem}, if the dynamic sizes are large", kept.op)


@pattern("note-peak", memref.Allocation)
def note_peaks(buffer: memref.Allocation, builder: PatternBuilder) -> None:
    """Notes the peak of each block that allocates, ahead of any forwarding. It changes nothing."""
    context = builder.context
    if buffer.block and buffer.block not in context.first_peaks:
        context.first_peaks[buffer.block] = context.profile(buffer.block).peak()
