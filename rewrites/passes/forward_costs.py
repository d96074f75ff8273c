"""Refuses the forwardings that are right, but would cost more than the copy does."""

from __future__ import annotations

import math
from collections.abc import Mapping

from ...analysis.arithmetic import polynomials as poly
from ...analysis.memory.chains import base_of, view_chain
from ...analysis.memory.live_ranges import live_spans, peak_bytes
from ...analysis.memory.sites import Site, sites_of
from ...analysis.outcomes import Obstacle, where
from ...ir import MemRefType, Operation, Value
from ...ir.dialects import memref
from ...ir.dialects.builtin import data_layout_of
from ...ir.layout import Layout
from ..context import Context, function_around
from .forwarding import Forwarding, any_element
from .stand_ins import StandIn

_CACHE_BYTES = 32 * 1024  # a buffer of this size stays in the nearest cache, at any stride


def check_no_division(case: Forwarding) -> None:
    """Raises an Obstacle if the home's elements have no indices in its base without a division."""
    if not view_chain(case.home) or not isinstance(base_of(case.home).type, MemRefType):
        return
    scope = case.analyses.scope(case.copy)
    if any_element(scope, case.home)[1].located(scope, may_divide=False) is None:
        message = f"each access to {case.home} would divide; one copy is cheaper"
        raise Obstacle("needs-division", message, case.home.op)


def check_inner_loops(case: Forwarding, plans: Mapping[Value, StandIn]) -> None:
    """Raises an Obstacle if a loop that walks a large temporary many times would become strided."""
    size = case.temporary.type.bytes_held(data_layout_of(case.temporary)) or 0
    anchor, home = case.scope.layout(case.anchor), case.scope.layout(case.home)
    dims = zip(anchor.sizes, anchor.strides, home.strides)
    keeps_rows = all(new in (0, 1) for length, old, new in dims if old == 1 and length != 1)
    if size <= _CACHE_BYTES or keeps_rows:
        return
    users = {use.op for use in case.uses}
    for statement in case.statements:
        for site in sites_of(case.scope, statement, case.analyses.effects):
            plan = plans.get(site.access.buffer)
            if site.op not in users or plan is None or plan.subviews:
                continue
            if _is_hot(site, anchor) and _becomes_strided(site, plan.layout or home):
                message = f"the inner loop of {where(site.op)} would stride through {case.home}"
                raise Obstacle("strided-loop", f"{message}; one copy is cheaper", site.op)


def _is_hot(site: Site, anchor: Layout) -> bool:
    trips, count = math.prod(trips for _, trips in site.place.counters), math.prod(anchor.sizes)
    return poly.are_constant(trips, count) and poly.as_int(trips) > 2 * poly.as_int(count)


def _becomes_strided(site: Site, layout: Layout) -> bool:
    if not (site.is_exact and site.region and site.indices is not None):
        return False
    counter = poly.symbol_of(site.place.counters[-1][0])
    new_stride = poly.split_on(poly.plain(layout.address(site.indices)), counter)[0]
    return site.region.strides[-1] == 1 and new_stride not in (-1, 0, 1)


def check_peak(case: Forwarding, context: Context) -> None:
    """Raises an Obstacle if the home would be live so much longer that the peak rises."""
    function, home = function_around(case.copy), base_of(case.home)
    if function is None or not isinstance(home.op, memref.Allocation):
        return
    entry = function.regions[0].blocks[0]

    def span_of(ops: list[Operation]) -> list[int]:
        return [top.order for op in ops if (top := op.ancestor_in(entry))]

    spans = live_spans(function, case.analyses)
    needed = span_of(list(case.span))
    if home not in spans or all(spans[home][0] <= order <= spans[home][1] for order in needed):
        return
    allowed = max(context.peak_allowed(case.copy), peak_bytes(function, spans))
    spans[home] = min(*needed, *spans[home]), max(*needed, *spans[home])
    spans.pop(case.temporary.result, None)
    if left := span_of(case.other_users):
        spans[case.temporary.result] = min(left), max(left)
    if (peak := peak_bytes(function, spans)) > allowed:
        message = f"{home} would be live so long that the peak rises from {allowed:,} to {peak:,}"
        raise Obstacle("raises-peak", f"{message} bytes", home.op)
