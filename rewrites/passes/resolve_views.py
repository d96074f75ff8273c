"""`resolve-views`: gives the other passes plain views, and removes those that change nothing."""

from __future__ import annotations

from ...analysis.accesses.chains import view_chain
from ...ir import DYNAMIC, INDEX, MemRefType, Value
from ...ir.dialects import affine, arith, memref, views
from ..builder import PatternBuilder
from ..patterns import Answer, Refusal, Replace, Rewritten, pattern
from .shared.descriptors import defined_descriptors, is_linear_chain, same_descriptor

LONGEST_CHAIN = 16  # a longer one is not looked into, as each of its views would cost a walk of it


@pattern("drop-view", views.View)
def drop_view(op: views.View, builder: PatternBuilder) -> Answer:
    """Replaces a view by a memref under it that has the same type and the same descriptor."""
    if isinstance(op, views.ExtractMetadata) or not op.result.is_used:
        return None
    if len(chain := view_chain(op.result, LONGEST_CHAIN + 1)) > LONGEST_CHAIN:
        return None
    alike = [view.source for view in chain if view.source.type == op.result.type]
    if not alike or not is_linear_chain(op.result):
        return None
    scope = builder.context.analyses.scope(op)
    layouts = defined_descriptors(scope, op.result)
    for source in reversed(alike):
        is_known = source in layouts and op.result in layouts
        if is_known and same_descriptor(scope, layouts[source], layouts[op.result]):
            return _dropped(op.result, source)
    return None


@pattern("drop-byte-view", memref.ByteView)
def drop_byte_view(op: memref.ByteView, builder: PatternBuilder) -> Answer:
    """Replaces a `memref.view` of all the bytes, as bytes, by its source."""
    is_whole = op.source.type == op.result.type and not op.sizes
    if not is_whole or arith.constant_of(op.shift) != 0 or not op.result.is_used:
        return None
    return _dropped(op.result, op.source)


def _dropped(view: Value, source: Value) -> Replace:
    return Replace([source], code="view-dropped", message=f"{view} is just {source}")


@pattern("bypass-alignment", views.AssumeAlignment)
def bypass_alignment(op: views.AssumeAlignment, builder: PatternBuilder) -> Answer:
    """Gives the users of an `assume_alignment` its operand. The promise itself stays."""
    if not op.results or not op.results[0].is_used:
        return None
    op.results[0].replace_uses(op.memref)
    message = f"the users of {op.results[0]} now take {op.memref}"
    return Rewritten(code="alignment-bypassed", message=message)


@pattern("resolve-reshape", views.DynamicReshape)
def resolve_reshape(op: views.DynamicReshape, builder: PatternBuilder) -> Answer:
    """Turns a `memref.reshape` into a cast, whose dynamic sizes are loaded just ahead of it."""
    type_ = op.result.type
    if not op.result.is_used:
        return None
    if not isinstance(type_, MemRefType):
        message = f"{op.result} is unranked, so this reshape stays; give its result a rank"
        return Refusal("unranked-base", message, op)
    sizes = [
        _loaded_size(op, dim, builder) if size is DYNAMIC else size
        for dim, size in enumerate(type_.shape)
    ]
    cast = views.ReinterpretCast.create(
        source=op.source,
        offsets=[0],
        sizes=sizes,
        strides=_row_major_strides(sizes, builder),
        result=type_,
    )
    message = f"{op.result} is now a cast of {op.source}"
    return Replace(builder.add(cast).results, code="reshape-resolved", message=message)


def _loaded_size(op: views.DynamicReshape, dim: int, builder: PatternBuilder) -> Value:
    size = builder.load(op.shape, [dim])
    if size.type == INDEX:
        return size
    return builder.add(arith.IndexCast.create(source=size, result=INDEX)).result


def _row_major_strides(sizes: list[int | Value], builder: PatternBuilder) -> list[int | Value]:
    strides: list[int | Value] = [1] if sizes else []
    for size in reversed(sizes[1:]):
        inner = strides[0]
        if isinstance(size, int) and isinstance(inner, int):
            strides.insert(0, size * inner)
        else:
            strides.insert(0, size if inner == 1 else builder.muli(size, inner))
    return strides


@pattern("resolve-dim", memref.Dim)
def resolve_dim(dim: memref.Dim, builder: PatternBuilder) -> Answer:
    """Replaces a size of an allocation by the number or the operand that gave it."""
    buffer, position = dim.source.op, arith.constant_of(dim.dimension)
    if not isinstance(buffer, memref.Allocation) or position not in range(buffer.type.rank):
        return None
    size = buffer.shape[position or 0]
    if dim.result.is_pinned:
        return None
    size = builder.index(size)
    if affine.is_symbol(dim.result) and not affine.is_symbol(size):
        return None
    return Replace([size], code="descriptor-folded", message=f"{dim.result} is {size}")


PATTERNS = [resolve_dim, drop_view, drop_byte_view, bypass_alignment, resolve_reshape]
