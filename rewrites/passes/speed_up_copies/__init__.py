"""`speed-up-copies`: each copy gets the form in which LLVM runs it fastest."""

from __future__ import annotations

from ....analysis.accesses.chains import base_of, view_chain
from ....analysis.outcomes import Obstacle
from ....analysis.planning.scope import Scope
from ....analysis.planning.traffic import is_memcpy
from ....ir.dialects import linalg, memref, views
from ....ir.dialects.builtin import data_layout_of
from ....ir.dialects.vector.contiguous import fills_whole_bytes
from ...builder import PatternBuilder
from ...patterns import Answer, Reformed, pattern
from ..elide_copies import elide_copy
from ..shared import opaque_ops
from ..shared.copies import erase_if_idle, why_not_a_plain_copy
from ..shared.footprints import footprint
from .emitting import BlockBuilder
from .strided_copies import StridedCopy, strided_copy_of, strided_copy_of_linalg
from .tiling import REGISTER_BYTES, ElementType, Way, plan

_WORDS = {
    Way.MEMCPY: "memcpy",
    Way.VECTOR: "vectors",
    Way.TILE: "tiles of vectors",
    Way.SCALARS: "single elements",
}


@pattern("speed-up-copy", memref.Copy)
def speed_up_copy(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Replaces a copy that LLVM would leave to its runtime library, which is slow."""
    try:
        scope = builder.context.analyses.scope(copy).at(copy)
        if erased := erase_if_idle(scope, copy):
            return erased
        if is_memcpy(copy) or why_not_a_plain_copy(scope, copy):
            return None
        strided = strided_copy_of(scope, copy)
    except Obstacle:
        return None  # the next pattern meets it too, and reports it
    return strided and _replace(scope, builder, strided, "copy")


@pattern("elide-copy", memref.Copy)
def elide_other_copy(copy: memref.Copy, builder: PatternBuilder) -> Answer:
    """Makes plain loops of a copy that is still there and is no memcpy, or says why not."""
    if not is_memcpy(copy):
        return elide_copy(copy, builder)
    has_views = any(map(view_chain, copy.operands))
    scope = builder.context.analyses.scope(copy)
    return why_not_a_plain_copy(scope.at(copy), copy) if has_views else None


@pattern("speed-up-linalg", linalg.Structured)
def speed_up_linalg(op: linalg.Structured, builder: PatternBuilder) -> Answer:
    """The same for a linalg op that copies or transposes between two sides that are apart."""
    scope = builder.context.analyses.scope(op)
    strided = strided_copy_of_linalg(scope, op, builder.context.analyses)
    if not strided or 0 in strided.sizes or any(0 in s.layout.strides for s in strided.sides):
        return None  # a broadcast is no copy
    return _replace(scope, builder, strided, op.name)


def _replace(scope: Scope, builder: PatternBuilder, strided: StridedCopy, name: str) -> Reformed:
    type_ = views.ranked(strided.source.buffer).element
    data_layout = data_layout_of(builder.root)
    # LLVM 22 lowers a vector access as if `index` had 64 bits, whatever the module says.
    fits_lanes = fills_whole_bytes(type_) and data_layout.index_bits == 64
    element = ElementType(type_.size_in_bytes(data_layout) or REGISTER_BYTES, fits_lanes)
    blocks = BlockBuilder(scope, builder, strided, plan(strided, element))
    blocks.build()
    target, source = (base_of(side.buffer) for side in strided.sides)
    *others, last = (word for way, word in _WORDS.items() if way in blocks.ways)
    how = f"{', '.join(others)} and {last}" if others else last
    footprints = (
        footprint(scope, role, side.buffer, base_of(side.buffer))
        for role, side in zip(("target", "source"), strided.sides)
    )
    return Reformed(
        code="copy-sped-up",
        message=f"the {name} from {source} to {target} now goes by {how}",
        footprints=tuple(filter(None, footprints)),
    )


PATTERNS = [speed_up_copy, elide_other_copy, speed_up_linalg, opaque_ops.report_copies]
