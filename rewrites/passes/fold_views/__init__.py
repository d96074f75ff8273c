"""`fold-views`: loads, stores and dims go straight to the base buffer."""

from __future__ import annotations

from collections.abc import Sequence

from ....analysis.accesses.chains import base_of, view_chain
from ....ir import MemRefType, Operation, Value
from ....ir.attributes import AffineMapAttr
from ....ir.dialects import affine, arith, func, memref, views
from ....ir.dialects.lanes import LaneAccess
from ...builder import PatternBuilder
from ...context import Context
from ...patterns import Answer, Refusal, Replace, Rewritten, pattern
from ..shared.buffers import is_linalg
from ..shared.elements import access_indices, element_at, indexable_chain, not_indexable
from ..shared.indices import IndexBuilder, shifted_indices
from ..shared.static_views import Shift, shifts_of
from .lanes import fold_lanes
from .split_loops import split_loop


def _goes_through_a_view(access: memref.Access, _: Context) -> bool:
    return isinstance(access.memref.op, views.View)


@pattern("fold-access", memref.Access, when=_goes_through_a_view)
def fold_access(access: memref.Access, builder: PatternBuilder) -> Answer:
    """Makes a load or a store index the base of its view."""
    if shifted := _shift_indices(access, builder):
        return shifted
    if not indexable_chain(access.memref):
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
    message = _message(access, element.base)
    return Replace(builder.add(new).results, code="access-folded", message=message)


def _message(access: memref.Access, base: Value) -> str:
    verb = "store to" if access.is_store else "load from"
    return f"the {verb} {access.memref} now indexes {base}"


def _shift_indices(access: memref.Access, builder: PatternBuilder) -> Rewritten | None:
    """The commonest view is a static box in its base. Each index then only gains a constant."""
    view, context = access.memref, builder.context
    shifts, base = shifts_of(view, context.analyses.effects), base_of(view)
    if shifts is None or not _is_shiftable(access, shifts):
        return None
    accesses, message = [access], _message(access, base)
    if access in context.redirected:
        # The user did not write these with this view, so one remark tells of them all.
        others = (op for op in view.users if op in context.redirected)
        accesses = [
            op for op in others if isinstance(op, memref.Access) and _is_shiftable(op, shifts)
        ]
        if len(accesses) > 1:
            message = f"the {len(accesses)} accesses that were sent to {view} now index {base}"
    before = context.quote([*reversed(view_chain(view)), *accesses]) if context.quotes_ir else ""
    for op in accesses:
        assert op.block
        with builder.at(op.block, op):
            _index_the_base(op, base, shifts, builder)
    return Rewritten(code="access-folded", message=message, before=before)


def _is_shiftable(access: memref.Access, shifts: Sequence[Shift]) -> bool:
    if access.index_map or not access.is_transparent:
        return False
    indices = access.indices
    if any(start and dim is not None and indices[dim].op for dim, start in shifts):
        return False  # the sum may be simpler than its parts
    pairs = zip(indices, views.ranked(access.memref).shape)
    return all(0 <= (arith.constant_of(index) or 0) < size for index, size in pairs if index.op)


def _index_the_base(
    access: memref.Access, base: Value, shifts: Sequence[Shift], builder: PatternBuilder
) -> None:
    olds = access.indices
    indices = shifted_indices(dict(enumerate(olds)), shifts, builder)
    stored = access.operands[:1] if access.is_store else ()
    access.set_operands([*stored, base, *indices])
    if len(indices) != len(olds):
        access.segments = (*access.segments[:-1], len(indices))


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
