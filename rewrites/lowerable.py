"""Refuses an edit that means the same, but that LLVM 22 would turn into a wrong program.

The checker knows what a program means. These rules know how it is lowered.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from ..analysis.accesses.callers import Callers
from ..analysis.accesses.chains import function_of_argument, sources_of
from ..analysis.checker.edit import Edit
from ..analysis.outcomes import Obstacle, where
from ..analysis.planning.analyses import Analyses
from ..ir import DYNAMIC, BufferType, Effect, MemRefType, Operation, Type, Value
from ..ir.dialects import arith, func, gpu, memref, scf, views
from ..ir.dialects.builtin import data_layout_of
from ..ir.types import IntegerType, element_of

# Gives an op as it is, or as it was ahead of an edit.
Version = Callable[[Operation], Operation]
_MOST_FRAME_GROWTH = 1 << 16  # in bytes, by one edit


def _as_it_is(op: Operation) -> Operation:
    return op


def _as_it_was(edit: Edit, op: Operation) -> Operation:
    """Control flow is followed as it is now, and so may lead to a new op."""
    return edit.former(op) if edit.was_in(op) else op


def check_lowerable(edit: Edit, analyses: Analyses) -> None:
    """Raises an Obstacle if the new code has a hazard that the code which it replaces had not."""
    callers = analyses.callers
    changed = [*edit.rewired, *edit.altered]
    old = [edit.former(op) for op in (*edit.erased, *changed)]
    new = [*(inner for op in edit.added for inner in op.walk()), *changed]
    _check_strides(old, new, edit, callers)
    if analyses.may_have(memref.ByteView, edit.root):
        _check_alignment(old, new, edit, callers)
    _check_packed_bits(old, new, edit)
    _check_memory_spaces(edit)
    _check_switches(old, new)
    _check_stack(edit)
    _check_frame(edit)
    _check_guards(edit)


def _indexed_by(op: Operation) -> list[Value]:
    """The memrefs of which the op loads or stores elements. A copy moves bytes instead."""
    if isinstance(op, memref.Copy) or op.is_pure:
        return []
    return [buffer for buffer, effect in op.effects() if effect & (Effect.READ | Effect.WRITE)]


def _made_from(buffer: Value, callers: Callers, version: Version) -> Sequence[Value]:
    """The memrefs that `buffer` is a view of, or that the module may hand over as it."""
    op = buffer.op
    if isinstance(op, views.View | views.DynamicReshape | memref.ByteView):
        return version(op).operands[:1]
    if isinstance(op, func.Call):
        callee = callers.target_of(op)
        ends = callee.returns() if isinstance(callee, func.Function) else []
        return [end.operands[buffer.index] for end in ends]
    if function := function_of_argument(buffer):
        calls = (op for op in callers.mentions(function, function.symbol))
        calls = (op for op in calls if isinstance(op, func.Call))
        return [op.operands[buffer.index] for op in calls if callers.target_of(op) is function]
    return (sources_of(buffer) if buffer.block else None) or ()


def _lineage(
    buffer: Value, callers: Callers, version: Version, goes_on: Callable[[Value], bool]
) -> Iterator[Value]:
    """`buffer` and what it is made from, as far back as `goes_on` holds."""
    found, seen = [buffer], {buffer}
    for value in found:
        yield value
        for source in _made_from(value, callers, version) if goes_on(value) else ():
            if source not in seen:
                seen.add(source)
                found.append(source)


# Negative strides


def _check_strides(
    old: Sequence[Operation], new: Sequence[Operation], edit: Edit, callers: Callers
) -> None:
    """LLVM 22 marks address arithmetic `nuw`, so an access with a negative stride is poison."""

    def taken_by(op: Operation) -> list[Value]:
        return [v for v in (*op.operands, *op.results) if isinstance(v.type, BufferType)]

    for buffers_of in (_indexed_by, taken_by):
        gained = (b for op in new for b in buffers_of(op) if _runs_backwards(b, callers, _as_it_is))
        if not (buffer := next(gained, None)):
            continue
        had = (buffer for op in old for buffer in buffers_of(op))
        if not any(_runs_backwards(each, callers, partial(_as_it_was, edit)) for each in had):
            message = f"{buffer} would be read or written with a negative stride"
            raise Obstacle("negative-stride", f"{message}, which LLVM 22 miscompiles", buffer.op)


def _stated_strides(buffer: Value) -> Sequence[object]:
    type_ = buffer.type
    if not isinstance(type_, MemRefType):
        return [DYNAMIC]
    if type_.is_identity or not type_.layout:
        return []
    return [stride for size, stride in zip(type_.shape, type_.layout.strides) if size != 1]


def _runs_backwards(buffer: Value, callers: Callers, version: Version) -> bool:
    """Whether the module shows that a stride of `buffer` may be negative."""
    for value in _lineage(buffer, callers, version, lambda v: DYNAMIC in _stated_strides(v)):
        strides = list(_stated_strides(value))
        maker = value.op and version(value.op)
        if DYNAMIC in strides and isinstance(maker, views.Subview | views.ReinterpretCast):
            given = maker.steps if isinstance(maker, views.Subview) else maker.strides
            if any(_may_be_negative(number, callers, version) for number in given):
                return True
        if any(isinstance(stride, int) and stride < 0 for stride in strides):
            return True
    return False


def _may_be_negative(number: int | Value, callers: Callers, version: Version) -> bool:
    """Whether a negative constant or a negation may be handed over as the number, or a factor."""
    found = [number]
    for each in found:
        if isinstance(each, int) or arith.constant_of(each) is not None:
            if (arith.constant_of(each) or 0) < 0:
                return True
            continue
        op = each.op and version(each.op)
        if isinstance(op, arith.SubI) and arith.constant_of(op.lhs) == 0:
            return True
        if isinstance(op, arith.MulI | arith.IndexCast | arith.ExtSI):
            sources = op.operands
        else:
            sources = () if isinstance(op, views.View) else _made_from(each, callers, version)
        found += [source for source in sources if source not in found]
    return False


# Alignment


def _check_alignment(
    old: Sequence[Operation], new: Sequence[Operation], edit: Edit, callers: Callers
) -> None:
    """A load or a store takes the alignment of its element's type. `memcpy` needs none."""

    def relied_on(ops: Sequence[Operation], version: Version) -> dict[Value, None]:
        aligned = (op for op in ops if memref.stated_alignment(op) != 1)
        buffers = dict.fromkeys(buffer for op in aligned for buffer in _indexed_by(op))
        return {view: None for b in buffers for view in _unaligned_views(b, callers, version)}

    if gained := relied_on(new, _as_it_is):
        had = relied_on(old, partial(_as_it_was, edit))
        for view in (view for view in gained if view not in had):
            message = f"{view} is not shown to be aligned for loads and stores of its elements"
            raise Obstacle("unaligned-view", message, view.op)


def is_unaligned(buffer: Value, user: Operation, analyses: Analyses) -> bool:
    """Whether a memref may start where its element's type cannot."""
    has_byte_views = analyses.may_have(memref.ByteView, user)
    return has_byte_views and bool(_unaligned_views(buffer, analyses.callers, _as_it_is))


def _unaligned_views(buffer: Value, callers: Callers, version: Version) -> list[Value]:
    """Each `memref.view` under `buffer` that may start where its element's type cannot."""
    found = []
    for value in _lineage(buffer, callers, version, lambda v: not _is_byte_view(v)):
        if _is_byte_view(value):
            needed = memref.alignment_of(element_of(value.type), version(_maker(value)))
            if _known_alignment(value, callers, version) % needed:
                found.append(value)
    return found


def _is_byte_view(value: Value) -> bool:
    return isinstance(value.op, memref.ByteView)


def _maker(value: Value) -> Operation:
    assert value.op
    return value.op


def _known_alignment(view: Value, callers: Callers, version: Version) -> int:
    """A number that the address of the view's pointer is certainly a multiple of."""
    factors: list[int] = []
    for value in _lineage(view, callers, version, lambda _: True):
        maker = value.op and version(value.op)
        if isinstance(maker, memref.GetGlobal):
            maker = callers.target_of(maker)
        if isinstance(maker, memref.ByteView):
            factors.append(_known_factor(maker.shift))
        elif isinstance(maker, memref.Allocation | memref.Global):
            asked = memref.stated_alignment(maker)
            of_malloc = data_layout_of(maker).index_bits // 4
            factors.append(max(asked, of_malloc if isinstance(maker, memref.Alloc) else 1))
        elif _is_given_from_outside(value) or not _made_from(value, callers, version):
            factors.append(_alignment_relied_on(value, view))
    return math.gcd(*factors)


def _alignment_relied_on(pool: Value, view_in_doubt: Value) -> int:
    """What a pool's other views show of it, by the loads and stores that always take them."""
    shown = [1]
    for view in (op for op in pool.users if isinstance(op, memref.ByteView)):
        accesses = (op for op in view.result.users if isinstance(op, memref.Access))
        plain = (op for op in accesses if "alignment" not in op.attributes)
        if view.result is not view_in_doubt and any(op.block is pool.block for op in plain):
            needed = memref.alignment_of(element_of(view.result.type), view)
            shown.append(math.gcd(needed, _known_factor(view.shift)))
    return max(shown)


def _is_given_from_outside(value: Value) -> bool:
    function = function_of_argument(value)
    return function is not None and function.is_public


def _known_factor(number: Value, depth: int = 8) -> int:
    if (constant := arith.constant_of(number)) is not None:
        return constant
    if not depth or not isinstance(number.op, arith.AddI | arith.SubI | arith.MulI):
        return 1
    factors = [_known_factor(operand, depth - 1) for operand in number.op.operands]
    return math.prod(factors) if isinstance(number.op, arith.MulI) else math.gcd(*factors)


# Packed bits


def _has_spare_bits(element: Type) -> bool:
    return isinstance(element, IntegerType) and (element.width < 8 or element.width.bit_count() > 1)


def _check_packed_bits(old: Sequence[Operation], new: Sequence[Operation], edit: Edit) -> None:
    """A copy moves whole bytes. A load of `i1` moves one bit, and a vector keeps eight there."""
    copies = (op for op in old if isinstance(op, memref.Copy))
    copied = {element_of(op.source.type) for op in copies}
    for element in filter(_has_spare_bits, copied):
        added = (op for op in new if not edit.was_in(op))
        if not any(element_of(b.type) == element for op in added for b in _indexed_by(op)):
            continue
        for op in edit.root.walk():
            if _may_pack(op, element):
                message = f"{where(op)} may keep several {element} values in one element"
                raise Obstacle("packed-bits", f"{message}, and only a copy moves them all", op)


def _may_pack(op: Operation, element: Type) -> bool:
    if op.is_known and not isinstance(op, memref.ByteView):
        return False
    buffers = (v for v in (*op.operands, *op.results) if isinstance(v.type, BufferType))
    return any(element_of(buffer.type) == element for buffer in buffers)


# Memory spaces


def _check_memory_spaces(edit: Edit) -> None:
    """A target may compute only in the memory space that the input chose for that."""
    for op in filter(_indexed_by, edit.rewired):
        for old, new in edit.changed_operands(op):
            if getattr(old.type, "space", None) != getattr(new.type, "space", None):
                message = f"{where(op)} would take {new} for {old}, in another memory space"
                raise Obstacle("memory-space", message, op)


# Switches


def _check_switches(old: Sequence[Operation], new: Sequence[Operation]) -> None:
    """LLVM 22 compares only the low 32 bits of a switch's selector."""
    gained = next((op for op in new if isinstance(op, scf.IndexSwitch)), None)
    if gained and not any(isinstance(op, scf.IndexSwitch) for op in old):
        raise Obstacle("narrow-switch", f"{where(gained)} would see only 32 bits of an index")


# The stack


def _check_stack(edit: Edit) -> None:
    """An `alloca` keeps its room until its function ends, so one in a loop fills the stack."""
    placed = (inner for op in (*edit.added, *edit.moved) for inner in op.walk(memref.Alloca))
    gained = [op for op in placed if _repeats([op, *op.ancestors()])]
    old = (op for op in (*edit.erased, *edit.moved) if isinstance(op, memref.Alloca))
    if gained and not any(_repeats([op, *edit.former_ancestors(op)]) for op in old):
        message = f"{gained[0].result} would take more of the stack on each trip of a loop"
        raise Obstacle("alloca-in-loop", message)


def _check_frame(edit: Edit) -> None:
    """Two `alloca`s take the room of both, even if they are never live together."""

    def room(ops: Iterable[Operation]) -> int:
        types = (op.type for op in ops if isinstance(op, memref.Alloca))
        return sum(each.bytes_held(data_layout_of(edit.root)) or 0 for each in types)

    growth = room(inner for op in edit.added for inner in op.walk()) - room(edit.erased)
    if growth > _MOST_FRAME_GROWTH:
        raise Obstacle("raises-peak", f"the stack would have to hold {growth:,} more bytes")


def _check_guards(edit: Edit) -> None:
    """A branch may be all that keeps an `alloca` of dynamic size small."""

    def guards(op: memref.Alloca, ancestors: Iterable[Operation]) -> float:
        branches = (isinstance(each, scf.Branching | scf.IndexSwitch) for each in ancestors)
        return sum(branches) if op.sizes else math.inf

    old = (op for op in (*edit.erased, *edit.moved) if isinstance(op, memref.Alloca))
    fewest = min((guards(edit.former(op), edit.former_ancestors(op)) for op in old), default=0)
    for op in (inner for top in (*edit.added, *edit.moved) for inner in top.walk(memref.Alloca)):
        if guards(op, op.ancestors()) < fewest < math.inf:
            message = f"outside its branch, {op.result} may take any amount of the stack"
            raise Obstacle("raises-peak", message)


def _repeats(nest: Sequence[Operation]) -> bool:
    for op in nest:
        if op.is_isolated or op.name == "memref.alloca_scope" or isinstance(op, gpu.Launch):
            return False
        is_later_block = op.block and op.block.region and op.block is not op.block.region.blocks[0]
        if is_later_block or isinstance(op, scf.Counted | scf.While):
            return True
    return False
