"""`fold-views`: loads, stores and dims go straight to the base buffer."""

from __future__ import annotations

from ...analysis.memory.chains import base_of, view_chain
from ...analysis.memory.elements import access_indices, element_at, indexable_chain, not_indexable
from ...ir import MemRefType, Operation, Value
from ...ir.attributes import AffineMapAttr
from ...ir.dialects import affine, func, linalg, memref, views
from ...ir.dialects.lanes import LaneAccess
from ..builder import PatternBuilder
from ..patterns import Answer, Refusal, Replace, pattern
from .fold_lanes import fold_lanes
from .indices import IndexBuilder
from .split_loops import split_loop


@pattern("fold-access", memref.Access)
def fold_access(access: memref.Access, builder: PatternBuilder) -> Answer:
    """Makes a load or a store index the base of its view."""
    if not isinstance(access.memref.op, views.View) or not indexable_chain(access.memref):
        return None
    scope = builder.context.analyses.scope(access).at(access)
    element = element_at(scope, access.memref, access_indices(scope, access))
    if (indices := element.located(scope)) is None:
        raise not_indexable(access.memref, element.base)
    if split := split_loop(scope, builder, element, indices):
        return split
    build = IndexBuilder(scope, builder)
    attributes = {key: value for key, value in access.attributes.items() if key != "map"}
    if mapped := access.index_map and build.affine_map(indices):
        index_map, operands = mapped
        attributes["map"] = AffineMapAttr(index_map)
        kind = affine.Store if access.is_store else affine.Load
    else:
        operands = [build.value(index) for index in indices]
        kind = memref.Store if access.is_store else memref.Load
    if access.is_store:
        new = kind.create(
            value=access.element, memref=element.base, indices=operands, attributes=attributes
        )
    else:
        new = kind.create(memref=element.base, indices=operands, attributes=attributes)
    # A hint has no custom form that suits every version, so one that changes its op is written
    # in generic form.
    new.spelling = (
        frozenset({"generic"}) if attributes and kind is not type(access) else access.spelling
    )
    verb = "store to" if access.is_store else "load from"
    message = f"the {verb} {access.memref} now indexes {element.base}"
    return Replace(builder.add(new).results, code="access-folded", message=message)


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
    if isinstance(user, linalg.Structured | linalg.Other):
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
