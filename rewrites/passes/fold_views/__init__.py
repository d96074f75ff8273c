"""`fold-views`: loads, stores and dims go straight to the base buffer."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ....analysis.accesses.chains import base_of, view_chain
from ....analysis.outcomes import Obstacle
from ....analysis.planning.polynomials import Polynomial
from ....analysis.planning.scope import Scope
from ....ir import MemRefType, Operation, Value
from ....ir.attributes import AffineMapAttr
from ....ir.dialects import func, memref, views
from ....ir.dialects.lanes import LaneAccess
from ...builder import PatternBuilder
from ...context import Context
from ...patterns import Answer, Refusal, Replace, Rewritten, pattern
from ..shared.buffers import is_linalg
from ..shared.elements import Element, access_indices, element_at, indexable_chain, not_indexable
from ..shared.indices import IndexBuilder
from .lanes import fold_lanes
from .split_loops import split_loop


def _goes_through_a_view(access: memref.Access, _: Context) -> bool:
    return isinstance(access.memref.op, views.View)


@pattern("fold-access", memref.Access, when=_goes_through_a_view)
def fold_access(access: memref.Access, builder: PatternBuilder) -> Answer:
    """Makes a load or a store index the base of its view."""
    view, context = access.memref, builder.context
    if not indexable_chain(view):
        return None
    scope, element, indices = _resolved(access, context)
    if split := split_loop(scope, builder, element, indices):
        return split
    found = {access: (scope, indices)}
    # The user did not write the accesses that forwarding sent here, so one remark tells of all.
    for other in filter(
        context.redirected.__contains__, view.users if access in context.redirected else ()
    ):
        if isinstance(other, memref.Access) and other.memref is view and other is not access:
            with suppress(Obstacle):
                scope, _, indices = _resolved(other, context)
                found |= {} if scope.quotients else {other: (scope, indices)}
    before = context.quote([*reversed(view_chain(view)), *found])
    for op, (scope, indices) in found.items():
        assert op.block
        with builder.at(op.block, op):
            _index_the_base(op, element.base, indices, IndexBuilder(scope, builder))
    message = (
        f"the {'store to' if access.is_store else 'load from'} {view} now indexes {element.base}"
    )
    if len(found) > 1:
        message = f"the {len(found)} accesses that were sent to {view} now index {element.base}"
    return Rewritten(code="access-folded", message=message, before=before)


def _resolved(
    access: memref.Access, context: Context
) -> tuple[Scope, Element, Sequence[Polynomial]]:
    """What is known at the access, the element that it reaches, and its indices in the base."""
    scope = context.analyses.scope(access).at(access)
    element = element_at(scope, access.memref, access_indices(scope, access))
    if (indices := element.located(scope)) is None:
        raise not_indexable(access.memref, element.base)
    return scope, element, indices


def _index_the_base(
    access: memref.Access, base: Value, indices: Sequence[Polynomial], build: IndexBuilder
) -> None:
    mapped = access.index_map and build.affine_map(indices)
    operands = mapped[1] if mapped else list(map(build.value, indices))
    stored = access.operands[:1] if access.is_store else ()
    access.set_operands([*stored, base, *operands])
    access.segments = (*access.segments[:-1], len(operands))
    if mapped:
        access.attributes["map"] = AffineMapAttr(mapped[0])
    elif access.index_map:
        kind = memref.Store if access.is_store else memref.Load
        plain = kind(
            access.operands, [each.type for each in access.results], segments=access.segments
        )
        plain.attributes.update(
            (key, each) for key, each in access.attributes.items() if key != "map"
        )
        # A hint has no custom form that suits every version.
        plain.spelling = frozenset({"generic"}) if plain.attributes else access.spelling
        build.builder.replace(access, build.builder.add(plain).results)


@pattern("fold-descriptor", (memref.Dim, views.ExtractMetadata))
def fold_descriptor(op: memref.Dim | views.ExtractMetadata, builder: PatternBuilder) -> Answer:
    """Computes a view's sizes, offset and strides without asking the view."""
    is_metadata, chain = isinstance(op, views.ExtractMetadata), view_chain(op.source)
    if not (chain or is_metadata):
        return None
    scope = builder.context.analyses.scope(op)
    if not is_metadata and not (
        isinstance(op.source.type, MemRefType) and isinstance(scope.term(op.operands[1]), int)
    ):
        return Refusal(
            "dynamic-dimension",
            f"the dimension or the rank of {op.source} is not a constant",
            chain[0],
        )
    build = IndexBuilder(scope, builder)
    values: list[Value | None] = []
    for result in op.results:
        is_wanted = result.is_used and not isinstance(result.type, MemRefType)
        value = build.value(scope.term(result)) if is_wanted else None
        # The offset and the strides of a base have no other source than an op like this one.
        is_same = value and isinstance(value.op, type(op)) and value.op.operands[0] is op.source
        values.append(None if is_same else value)
    if not any(values):
        return None
    message = f"the {'metadata' if is_metadata else 'size'} of {op.source} is now computed directly"
    return Replace(values, code="descriptor-folded", message=message)


def _is_handled(user: Operation, view: Value) -> bool:
    if isinstance(user, memref.Access):
        return not (user.is_store and user.operands[0] is view)
    if is_linalg(user):
        return True  # it takes any layout, so the view costs nothing
    return isinstance(user, views.View | memref.Dim | memref.Copy | LaneAccess)


@pattern("report-view", views.View)
def report_view(op: views.View, builder: PatternBuilder) -> Answer:
    """Says why a view stays: it is the lowest ranked memref, or an op needs it whole."""
    user = next((user for user in op.result.users if not _is_handled(user, op.result)), None)
    if user is None:
        is_base = (
            isinstance(op.result.type, MemRefType)
            and op.result.is_used
            and not isinstance(op.source.type, MemRefType)
            and not indexable_chain(op.result)
        )
        if not is_base:
            return None
        advice = "give the argument a ranked type"
        message = f"{op.source} is unranked, so this cast stays; {advice}"
        return Refusal("unranked-base", message, op)
    if isinstance(user, func.Call):
        advice = "inline the call, or pass the base and the indices"
    elif not user.is_known:
        advice = "lower that op to loads and stores first"
    elif isinstance(user, memref.Dealloc):
        advice = f"free {base_of(op.result)} itself"
    else:
        advice = "copy it into a buffer of its own, or pass on the base and the indices"
    return Refusal(
        "view-escapes",
        f"{op.result} stays, since {user.name} takes the view itself; {advice}",
        user,
    )


PATTERNS = [fold_access, fold_lanes, fold_descriptor, report_view]
