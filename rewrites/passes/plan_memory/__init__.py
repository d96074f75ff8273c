"""`plan-memory`: gives the temporaries of a function places in one arena for each element type."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....analysis.accesses.max_dims import MaxDims
from ....analysis.outcomes import Obstacle, where
from ....analysis.planning.bounds import Bounds
from ....analysis.planning.lifetimes import History
from ....analysis.planning.uses import uses_of
from ....ir import MemRefType, Operation, Value
from ....ir.attributes import IntegerAttr
from ....ir.dialects import func, memref, scf, views
from ....ir.dialects.builtin import data_layout_of
from ....ir.layout import Layout
from ...builder import PatternBuilder
from ...context import Context
from ...max_dims import read_max_dims
from ...patterns import Answer, Packed, Pattern, Rewritten, pattern
from ...remarks import Box
from ..shared.buffers import bytes_of, with_its_ops
from ..shared.building_views import view_type
from ..shared.indices import IndexBuilder
from .packing import Lifetime, pack
from .temporaries import Temporary, check_can_be_planned, temporaries_of


@dataclass(frozen=True)
class Arena:
    """Temporaries of one element type and memory space, each with its offset in elements."""

    temporaries: Sequence[Temporary]
    offsets: Sequence[int]

    @property
    def elements(self) -> int:
        """How long it is."""
        return max(offset + each.elements for each, offset in zip(self.temporaries, self.offsets))

    @property
    def allocations(self) -> list[memref.Allocation]:
        """The ops that it replaces."""
        return list(dict.fromkeys(each.allocation for each in self.temporaries))

    @property
    def is_worthwhile(self) -> bool:
        """One static buffer at the start of a function is an arena already."""
        first, *others = self.allocations
        return bool(others or first.sizes or not isinstance(first.parent, func.Function))


def patterns(max_dim: str) -> list[Pattern]:
    """`max_dim` has the user's bounds on the dynamic sizes of arguments."""

    def promised(context: Context) -> MaxDims:
        return read_max_dims(max_dim, context.module)

    def plan_buffers(function: func.Function, builder: PatternBuilder) -> Answer:
        return _plan(function, builder, builder.context.once_per_pass(promised))

    def report_unplanned(allocation: memref.Allocation, builder: PatternBuilder) -> None:
        analyses, max_dims = builder.context.analyses, builder.context.once_per_pass(promised)
        check_can_be_planned(allocation, analyses, Bounds(analyses.callers, max_dims))

    return [
        Pattern("plan-buffers", func.Function, plan_buffers),
        Pattern("report-unplanned", memref.Allocation, report_unplanned),
    ]


@pattern("sink-allocation", memref.Alloc)
def sink_allocation(allocation: memref.Alloc, builder: PatternBuilder) -> Answer:
    """Moves a buffer into the loop or the branch that uses it, if no value enters or leaves."""
    analyses, block = builder.context.analyses, allocation.block
    uses = list(uses_of(allocation.result))
    holders = {use.op.ancestor_in(block) for use in uses}
    if (
        allocation.sizes
        or len(holders) != 1
        or not isinstance(holder := holders.pop(), scf.Structured)
    ):
        return None
    inner = [each for region in holder.regions for each in region.blocks]
    inner = [each for each in inner if all(use.op.ancestor_in(each) for use in uses)]
    if not inner or not (first := inner[0].first) or not (last := inner[0].last):
        return None
    outside = [op for op in dict.fromkeys(with_its_ops(allocation)) if not op.ancestor_in(inner[0])]
    if any(op.block is not block for op in outside):
        return None
    try:
        check_can_be_planned(allocation, analyses, Bounds(analyses.callers))
    except Obstacle:
        return None
    if History.around(first, allocation.result, analyses).block is not inner[0]:
        return None
    for op in sorted(outside, key=lambda op: op.order):
        builder.move(op, last if isinstance(op, memref.Dealloc) else first)
    is_freed = any(isinstance(op, memref.Dealloc) for op in with_its_ops(allocation))
    if not is_freed and builder.context.frees_buffers:
        with builder.at(inner[0], last):  # or each trip would leak one
            builder.add(memref.Dealloc.create(memref=allocation.result))
    message = f"{allocation.result} is now allocated inside {where(holder)}, where it is live"
    return Rewritten(code="allocation-sunk", message=message)


def _plan(function: func.Function, builder: PatternBuilder, max_dims: MaxDims) -> Answer:
    analyses = builder.context.analyses
    bounds = Bounds(analyses.callers, max_dims)
    temporaries = temporaries_of(function, analyses, bounds)
    arenas = [arena for arena in _arenas(temporaries) if arena.is_worthwhile]
    if not arenas:
        return None
    allocations = [op for arena in arenas for op in arena.allocations]
    before = builder.context.quote(allocations)
    is_dynamic = any(op.sizes for op in allocations)
    built = [_build(arena, function, builder) for arena in arenas]
    builder.erase(*(op for allocation in allocations for op in with_its_ops(allocation)))
    size = sum(map(bytes_of, built))
    names = " and ".join(f"{op.type}" for op in built)
    boxes = list(_boxes(arenas, built))
    owners = (each.allocation for arena in arenas for each in arena.temporaries)
    apart = sum({owner: box.bytes for owner, box in zip(owners, boxes)}.values())
    subject = "temporary now takes" if len(allocations) == 1 else "temporaries now share"
    return Packed(
        code="memory-planned",
        message=f"{len(allocations)} {subject} {size:,} bytes, in {names}",
        before=before,
        bytes_saved=max(apart - size, 0),
        max_dims=max_dims if is_dynamic else MaxDims(),
        boxes=boxes,
    )


def _boxes(arenas: Sequence[Arena], built: Sequence[memref.Allocation]) -> Iterator[Box]:
    """The plan, with the arenas laid end to end."""
    start = 0
    for arena, op in zip(arenas, built):
        width = bytes_of(op) // op.type.shape[0]
        for each, offset in zip(arena.temporaries, arena.offsets):
            name, location = str(each.allocation.result), each.allocation.location
            size, place = each.elements * width, start + offset * width
            yield Box(name, "", location, each.first, each.last, size, place)
        start += bytes_of(op)


def _arenas(temporaries: Sequence[Temporary]) -> list[Arena]:
    groups: dict[object, list[Temporary]] = {}
    for each in temporaries:
        type_ = each.allocation.type
        groups.setdefault((type_.element, type_.space), []).append(each)
    return [Arena(group, pack(list(map(_lifetime, group)))) for group in groups.values()]


def _lifetime(temporary: Temporary) -> Lifetime:
    op = temporary.allocation
    width, alignment = op.type.element.size_in_bytes(data_layout_of(op)) or 1, op.alignment or 1
    in_elements = alignment // math.gcd(alignment, width)
    return Lifetime(temporary.first, temporary.last, temporary.elements, in_elements)


def _build(arena: Arena, function: func.Function, builder: PatternBuilder) -> memref.Allocation:
    """Adds the arena, and gives each use its view of that."""
    allocation = _allocate(arena, function, builder)
    for temporary, offset in zip(arena.temporaries, arena.offsets):
        built: dict[Value, Value] = {}
        # With the strides of its largest shape, each address is affine. A view may need it dense.
        is_viewed = any(use.buffer is not temporary.allocation.result for use in temporary.uses)
        strides = None if is_viewed else Layout.row_major(temporary.sizes).strides
        for user, view, positions, _ in temporary.uses:
            if view not in built:
                built[view] = _view_in(allocation.result, offset, strides, view, builder)
            operands = enumerate(user.operands)
            user.set_operands([built[view] if k in positions else old for k, old in operands])
    return allocation


def _allocate(arena: Arena, function: func.Function, builder: PatternBuilder) -> memref.Allocation:
    """It is on the stack only if that makes the frame no larger."""
    strictest = max(arena.allocations, key=lambda op: op.alignment)
    is_on_heap = any(
        isinstance(op, memref.Alloc) or op.sizes or op.block is not function.entry
        for op in arena.allocations
    )
    type_ = MemRefType(
        (max(arena.elements, 1),), strictest.type.element, space=strictest.type.space
    )
    op = (memref.Alloc if is_on_heap else memref.Alloca).create(sizes=[], symbols=[], result=type_)
    if strictest.alignment:
        op.attributes["alignment"] = IntegerAttr(strictest.alignment)
    op.spelling, op.origin = strictest.spelling, arena.allocations[0].origin
    op.result.name = builder.context.names(function).fresh("arena")
    with builder.at(function.entry, function.entry.first):
        builder.add(op)
    for block in function.regions[0].blocks if is_on_heap else ():
        if block.last and not block.last.successors:
            with builder.at(block, block.last):
                builder.add(memref.Dealloc.create(memref=op.result))
    return op


def _view_in(
    arena: Value, offset: int, strides: Sequence[int] | None, view: Value, builder: PatternBuilder
) -> Value:
    """A cast of the arena where `view` was made, with its layout but for what is given."""
    maker: Operation | None = view.op
    assert maker and maker.block
    scope = builder.context.analyses.scope(maker)
    own = scope.layout(view)
    layout = Layout(own.offset + offset, own.sizes, tuple(strides or own.strides))
    type_ = view_type(arena, layout.stated._replace(sizes=views.ranked(view).shape))
    with builder.at(maker.block, maker):
        cast = IndexBuilder(scope, builder).cast(arena, layout, type_)
        cast.origin, cast.loc = maker.origin, maker.loc
        return builder.add(cast).result
