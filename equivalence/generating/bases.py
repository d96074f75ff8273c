"""The buffers at which chains of views start: arguments, allocations, globals and byte pools."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ...ir.affine import AffineMap, Binary, Expression, Input
from ...ir.layout import DYNAMIC, Layout
from ...ir.types import MemRefType
from ..running.inputs import Buffer, above_base
from ..running.memory import span
from . import flow
from .writer import Handle, Sizes, Storage, Writer, joined

BYTES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "f32": 4, "f64": 8, "index": 8}


_MAX_CHAIN = 4


def shaped(writer: Writer, sizes: Sizes, writable: bool = False, depth: int = 0) -> Handle:
    """A memref of these sizes: one in sight, a new base, or a chain of views."""
    sketch = writer.sketch
    known = [h for h in writer.handles() if h.sizes == sizes and h.storage.is_writable >= writable]
    if known and sketch.one_in(3):
        return sketch.pick(known)
    if depth == _MAX_CHAIN or sketch.below(6) <= min(3 * depth, 4):
        return base(writer, sizes, writable)
    makers = sketch.makers
    maker = sketch.pick(makers[:8] if 0 in sizes else makers)
    return maker(writer, sizes, writable, depth + 1) or base(writer, sizes, writable)


def any_sizes(writer: Writer) -> Sizes:
    """Sizes of any rank that the options allow."""
    sketch = writer.sketch
    if writer.options.max_rank > 1 and sketch.one_in(99):  # large enough to be tiled
        return 24 + sketch.below(20), 24 + sketch.below(20)
    rank = min(sketch.pick((1, 2, 2, 2, 3, 3, 0, 1, 4, 5)), writer.options.max_rank)
    sizes = [
        sketch.pick((2, 3, 1, 4, 1, 5, 6) if rank < 3 else (2, 1, 3, 1, 2)) for _ in range(rank)
    ]
    if rank and not writer.options.static and sketch.one_in(30):
        sizes[sketch.below(rank)] = 0
    return tuple(sizes)


def base(writer: Writer, sizes: Sizes, writable: bool = False, is_dense: bool = False) -> Handle:
    """A buffer whose contents come from the inputs. A dense one has no layout."""
    sketch = writer.sketch
    kind = sketch.below(12)
    if writer.caller and kind < 9 and not is_dense:
        taken = [
            h for h in writer.handles() if h.sizes == sizes and h.storage.is_writable >= writable
        ]
        aliases = [
            h for h in writer.caller.handles() if h.sizes == sizes and _shares_storage(h, taken)
        ]
        is_aliased = aliases and sketch.one_in(2)
        return passed(
            writer,
            sketch.pick(aliases) if is_aliased else shaped(writer.caller, sizes, writable, 1),
        )
    if kind == 9:
        return local(writer, sizes, is_dense)
    if kind == 10 and 0 not in sizes:
        return global_(writer, sizes, writable)
    if kind == 11 and has_byte_views(writer) and sketch.one_in(2):
        return over_bytes(writer, sizes)
    if writer.caller or writer.options.static:
        return argument(writer, sizes)
    layout = Layout.row_major(sizes) if is_dense or kind < 6 else spread(writer, sizes, writable)
    type_ = type_of(writer, layout, is_dense or kind < 6)
    return entry_argument(writer, layout, type_, sketch.one_in(8))


def argument(writer: Writer, sizes: Sizes) -> Handle:
    """A static buffer that nothing else reaches."""
    if writer.caller:
        return passed(writer, argument(writer.caller, sizes))
    layout = Layout.row_major(sizes)
    return entry_argument(writer, layout, writer.memref_type(layout, True), False)


def passed(writer: Writer, operand: Handle) -> Handle:
    """A new parameter, for which the caller passes this memref."""
    name = writer.parameter("m", operand.type, operand.name)
    writer.levels[0].handles.append(operand.renamed(name))
    return writer.levels[0].handles[-1]


def entry_argument(writer: Writer, layout: Layout, type_: MemRefType, may_alias: bool) -> Handle:
    """A new memref argument of the entry function."""
    needed = span(layout)
    hosts = [h.storage for h in writer.handles() if can_host(writer, h.storage, needed)]
    if may_alias and hosts:
        host = writer.sketch.pick(hosts)
        shift = writer.sketch.below(host.length - needed + 1)
        return argument_in(writer, host, shift, layout, type_)
    return argument_in(writer, None, 0, layout, type_)


def can_host(writer: Writer, storage: Storage, length: int) -> bool:
    """Whether the entry function's caller may put another argument into this storage."""
    is_outside = not storage.name.startswith("%") and not writer.options.assume_no_alias
    return (
        is_outside
        and storage.is_writable
        and storage.element == writer.sketch.element
        and storage.length >= length
    )


def argument_in(
    writer: Writer, host: Storage | None, shift: int, layout: Layout, type_: MemRefType
) -> Handle:
    """An entry argument, `shift` elements into the host, or else in a storage of its own."""
    storage = host or Storage(f"arg{len(writer.parameters)}", span(layout), writer.sketch.element)
    name = writer.parameter("m", type_, Buffer(layout, (), host.name if host else "", shift))
    writer.levels[0].handles.append(
        Handle(name, type_, layout, storage, shift, is_entry_argument=True)
    )
    return writer.levels[0].handles[-1]


def spread(writer: Writer, sizes: Sizes, is_injective: bool) -> Layout:
    """Strides in any order, with gaps, and at times backwards or standing still."""
    sketch, strides, run = writer.sketch, [0] * len(sizes), writer.sketch.pick((1, 1, 1, 2, 3))
    order = range(len(sizes) - 1, -1, -1)
    for dim in sketch.shuffled(order) if sketch.one_in(2) else order:
        twist = sketch.below(12)
        if twist == 11:
            strides[dim] = -run
        elif twist != 10 or is_injective:
            strides[dim] = run
        gap = {8: 1, 9: 2}.get(twist, 0)
        run = run * max(sizes[dim], 1) + gap
    return above_base(Layout(DYNAMIC, sizes, tuple(strides)), sketch.pick((0, 0, 1, 2, 5)))


def reordered(writer: Writer, sizes: Sizes, is_injective: bool) -> Layout:
    """Strides that leave no gaps."""
    order = writer.sketch.shuffled(range(len(sizes)))
    dense = Layout.row_major([max(sizes[dim], 1) for dim in reversed(order)]).strides[::-1]
    twists = (1,) * 6 + (-1, 1 if is_injective else 0)
    strides = (dense[order.index(dim)] * writer.sketch.pick(twists) for dim in range(len(sizes)))
    return Layout(0, sizes, tuple(strides))


def type_of(writer: Writer, layout: Layout, is_identity: bool) -> MemRefType:
    """A type for the layout, which may hide parts of it."""
    rank, stated = len(layout.sizes), writer.veil(layout.numbers)
    type_ = writer.memref_type(
        Layout(stated[0], stated[1 : rank + 1], stated[rank + 1 :]), is_identity
    )
    if is_identity or DYNAMIC in stated or min(*layout.strides, *layout.sizes, rank, 1) < 1:
        return type_
    return replace(type_, placement=_linear_map(layout)) if writer.sketch.one_in(6) else type_


def allocation(
    writer: Writer, sizes: Sizes, layout: Layout | None = None, space: str = ""
) -> Handle:
    """A buffer that holds nothing yet, and that lives to the end of the scope."""
    sketch, shape = writer.sketch, writer.veil(sizes)
    type_ = writer.memref_type(
        layout._replace(sizes=shape) if layout else Layout(0, shape, ()), not layout, space
    )
    dynamic = [flow.index(writer, size) for size, stated in zip(sizes, shape) if stated is DYNAMIC]
    kind = sketch.below(6)
    op = "memref.alloca" if kind in (3, 4) else "memref.alloc"
    text = f"{op}({joined(dynamic)}) : {type_}"
    if kind == 5 and not writer.options.static:
        # Only the generic form of a hint suits every version of MLIR.
        segments = f"operandSegmentSizes = array<i32: {len(dynamic)}, 0>"
        signature = f"({joined(['index'] * len(dynamic))}) -> {type_}"
        text = f'"{op}"({joined(dynamic)}) {{alignment = 64 : i64, {segments}}} : {signature}'
    name, layout = writer.define("t", text), layout or Layout.row_major(sizes)
    if kind in (1, 2, 5):
        writer.levels[-1].on_exit.append(lambda: writer.emit(f"memref.dealloc {name} : {type_}"))
    return writer.keep(Handle(name, type_, layout, Storage(name, span(layout), sketch.element)))


def local(writer: Writer, sizes: Sizes, is_dense: bool) -> Handle:
    """An allocation whose contents come from the inputs."""
    is_strided = not (is_dense or writer.options.is_plain) and writer.sketch.one_in(5)
    layout = spread(writer, sizes, True) if is_strided and 0 not in sizes else None
    return mirrored(writer, allocation(writer, sizes, layout))


def mirrored(writer: Writer, handle: Handle) -> Handle:
    """Fills a local buffer from an argument, and mostly copies it back, so that it matters."""
    outside = argument(writer, handle.sizes)
    move(writer, outside, handle)
    if not writer.sketch.one_in(4):
        writer.levels[-1].on_exit.append(lambda: move(writer, handle, outside))
    return handle


def move(writer: Writer, source: Handle, target: Handle) -> None:
    """Adds a `memref.copy`."""
    writer.emit(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")


def global_(writer: Writer, sizes: Sizes, writable: bool) -> Handle:
    """A new global."""
    sketch, layout, count = writer.sketch, Layout.row_major(sizes), math.prod(sizes)
    symbol, type_ = sketch.fresh("@g"), writer.memref_type(layout, True)
    has_literal = sketch.element in BYTES
    is_constant = has_literal and not writable and sketch.one_in(2)
    value = f"dense<{_nested([k % 100 + 1 for k in range(count)], sizes, sketch.element)}>"
    keyword = "constant " if is_constant else ""
    head = f'memref.global "private" {keyword}{symbol} : {type_}'
    sketch.declarations.append(f"{head} = {value if has_literal else 'uninitialized'}")
    name = writer.define("global", f"memref.get_global {symbol} : {type_}")
    storage = Storage(symbol, count, sketch.element, not is_constant)
    return writer.keep(Handle(name, type_, layout, storage))


def has_byte_views(writer: Writer) -> bool:
    """Whether the statement's elements may be kept in a buffer of bytes."""
    return not writer.options.is_plain and writer.sketch.element in BYTES


def over_bytes(writer: Writer, sizes: Sizes) -> Handle:
    """A view into a pool of bytes, with contents that come from the inputs."""
    if writer.caller or writer.sketch.one_in(2):
        return mirrored(writer, slot(writer, sizes, is_local=True))
    return slot(writer, sizes, is_local=False)


def slot(writer: Writer, sizes: Sizes, is_local: bool, is_aligned: bool = True) -> Handle:
    """A view into a pool of bytes that nothing else uses. A local pool holds nothing yet."""
    sketch, layout, count = writer.sketch, Layout.row_major(sizes), math.prod(sizes)
    width = BYTES[sketch.element]
    shift = width * sketch.below(3) + (not is_aligned)
    pool_layout = Layout.row_major([shift + width * (count + sketch.below(2))])
    with sketch.using("i8"):
        pool_type = writer.memref_type(pool_layout, True)
    if is_local:
        pool = writer.define("pool", f"memref.alloc() : {pool_type}")
    else:
        pool = writer.parameter("pool", pool_type, Buffer(pool_layout))
    shape = writer.veil(sizes)
    type_ = writer.memref_type(Layout(0, shape, ()), True)
    dynamic = joined(
        [flow.index(writer, size) for size, stated in zip(sizes, shape) if stated is DYNAMIC]
    )
    name = writer.define(
        "t", f"memref.view {pool}[{flow.index(writer, shift)}][{dynamic}] : {pool_type} to {type_}"
    )
    return writer.keep(Handle(name, type_, layout, Storage(name, count, sketch.element)))


def _shares_storage(handle: Handle, others: Sequence[Handle]) -> bool:
    return any(handle.storage is other.storage for other in others)


def _linear_map(layout: Layout) -> AffineMap:
    expression: Expression = layout.offset
    for dim, stride in enumerate(layout.strides):
        expression = Binary("+", Binary("*", Input(dim), stride), expression)
    return AffineMap(len(layout.strides), 0, (expression,))


def _nested(numbers: Sequence[int], sizes: Sizes, element: str) -> str:
    if not sizes:
        return f"{numbers[0]}.0" if element.startswith("f") else str(numbers[0])
    step = len(numbers) // sizes[0]
    rows = (numbers[k * step : (k + 1) * step] for k in range(sizes[0]))
    return f"[{joined([_nested(row, sizes[1:], element) for row in rows])}]"
