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
from .flow_writer import FlowWriter
from .writer import Handle, Sizes, Storage, joined

BYTES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "f32": 4, "f64": 8, "index": 8}


class BaseWriter(FlowWriter):
    """Writes buffers that are not views of another."""

    def shaped(self, sizes: Sizes, writable: bool = False, depth: int = 0) -> Handle:
        """A memref of these sizes. Here it is a base; ViewWriter adds chains of views."""
        return self.base(sizes, writable)

    def sizes(self) -> Sizes:
        """Sizes of any rank that the options allow."""
        sketch = self.sketch
        if self.options.max_rank > 1 and sketch.one_in(99):  # large enough to be tiled
            return 24 + sketch.below(20), 24 + sketch.below(20)
        rank = min(sketch.pick((1, 2, 2, 2, 3, 3, 0, 1, 4, 5)), self.options.max_rank)
        sizes = [
            sketch.pick((2, 3, 1, 4, 1, 5, 6) if rank < 3 else (2, 1, 3, 1, 2)) for _ in range(rank)
        ]
        if rank and not self.options.static and sketch.one_in(30):
            sizes[sketch.below(rank)] = 0
        return tuple(sizes)

    def base(self, sizes: Sizes, writable: bool = False, is_dense: bool = False) -> Handle:
        """A buffer whose contents come from the inputs. A dense one has no layout."""
        sketch = self.sketch
        kind = sketch.below(12)
        if self.caller and kind < 9 and not is_dense:
            taken = [
                h for h in self.handles() if h.sizes == sizes and h.storage.is_writable >= writable
            ]
            aliases = [
                h for h in self.caller.handles() if h.sizes == sizes and _shares_storage(h, taken)
            ]
            is_aliased = aliases and sketch.one_in(2)
            return self.passed(
                sketch.pick(aliases) if is_aliased else self.caller.shaped(sizes, writable, 1)
            )
        if kind == 9:
            return self.local(sizes, is_dense)
        if kind == 10 and 0 not in sizes:
            return self.global_(sizes, writable)
        if kind == 11 and self.has_byte_views and sketch.one_in(2):
            return self.over_bytes(sizes)
        if self.caller or self.options.static:
            return self.argument(sizes)
        layout = Layout.row_major(sizes) if is_dense or kind < 6 else self.spread(sizes, writable)
        type_ = self.type_of(layout, is_dense or kind < 6)
        return self.entry_argument(layout, type_, sketch.one_in(8))

    def argument(self, sizes: Sizes) -> Handle:
        """A static buffer that nothing else reaches."""
        if self.caller:
            return self.passed(self.caller.argument(sizes))
        layout = Layout.row_major(sizes)
        return self.entry_argument(layout, self.memref_type(layout, True), False)

    def passed(self, operand: Handle) -> Handle:
        """A new parameter, for which the caller passes this memref."""
        name = self.parameter("m", operand.type, operand.name)
        self.levels[0].handles.append(operand.renamed(name))
        return self.levels[0].handles[-1]

    def entry_argument(self, layout: Layout, type_: MemRefType, may_alias: bool) -> Handle:
        """A new memref argument of the entry function."""
        needed = span(layout)
        hosts = [h.storage for h in self.handles() if self.can_host(h.storage, needed)]
        if may_alias and hosts:
            host = self.sketch.pick(hosts)
            shift = self.sketch.below(host.length - needed + 1)
            return self.argument_in(host, shift, layout, type_)
        return self.argument_in(None, 0, layout, type_)

    def can_host(self, storage: Storage, length: int) -> bool:
        """Whether the entry function's caller may put another argument into this storage."""
        is_outside = not storage.name.startswith("%") and not self.options.assume_no_alias
        return (
            is_outside
            and storage.is_writable
            and storage.element == self.sketch.element
            and storage.length >= length
        )

    def argument_in(
        self, host: Storage | None, shift: int, layout: Layout, type_: MemRefType
    ) -> Handle:
        """An entry argument, `shift` elements into the host, or else in a storage of its own."""
        storage = host or Storage(f"arg{len(self.parameters)}", span(layout), self.sketch.element)
        name = self.parameter("m", type_, Buffer(layout, (), host.name if host else "", shift))
        self.levels[0].handles.append(
            Handle(name, type_, layout, storage, shift, is_entry_argument=True)
        )
        return self.levels[0].handles[-1]

    def spread(self, sizes: Sizes, is_injective: bool) -> Layout:
        """Strides in any order, with gaps, and at times backwards or standing still."""
        sketch, strides, run = self.sketch, [0] * len(sizes), self.sketch.pick((1, 1, 1, 2, 3))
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

    def reordered(self, sizes: Sizes, is_injective: bool) -> Layout:
        """Strides that leave no gaps."""
        order = self.sketch.shuffled(range(len(sizes)))
        dense = Layout.row_major([max(sizes[dim], 1) for dim in reversed(order)]).strides[::-1]
        twists = (1,) * 6 + (-1, 1 if is_injective else 0)
        strides = (dense[order.index(dim)] * self.sketch.pick(twists) for dim in range(len(sizes)))
        return Layout(0, sizes, tuple(strides))

    def type_of(self, layout: Layout, is_identity: bool) -> MemRefType:
        """A type for the layout, which may hide parts of it."""
        rank, stated = len(layout.sizes), self.veil(layout.numbers)
        type_ = self.memref_type(
            Layout(stated[0], stated[1 : rank + 1], stated[rank + 1 :]), is_identity
        )
        if is_identity or DYNAMIC in stated or min(*layout.strides, *layout.sizes, rank, 1) < 1:
            return type_
        return replace(type_, placement=_linear_map(layout)) if self.sketch.one_in(6) else type_

    def allocation(self, sizes: Sizes, layout: Layout | None = None, space: str = "") -> Handle:
        """A buffer that holds nothing yet, and that lives to the end of the scope."""
        sketch, shape = self.sketch, self.veil(sizes)
        type_ = self.memref_type(
            layout._replace(sizes=shape) if layout else Layout(0, shape, ()), not layout, space
        )
        dynamic = [self.index(size) for size, stated in zip(sizes, shape) if stated is DYNAMIC]
        kind = sketch.below(6)
        op = "memref.alloca" if kind in (3, 4) else "memref.alloc"
        text = f"{op}({joined(dynamic)}) : {type_}"
        if kind == 5 and not self.options.static:
            # Only the generic form of a hint suits every version of MLIR.
            segments = f"operandSegmentSizes = array<i32: {len(dynamic)}, 0>"
            signature = f"({joined(['index'] * len(dynamic))}) -> {type_}"
            text = f'"{op}"({joined(dynamic)}) {{alignment = 64 : i64, {segments}}} : {signature}'
        name, layout = self.define("t", text), layout or Layout.row_major(sizes)
        if kind in (1, 2, 5):
            self.levels[-1].on_exit.append(lambda: self.emit(f"memref.dealloc {name} : {type_}"))
        return self.keep(Handle(name, type_, layout, Storage(name, span(layout), sketch.element)))

    def local(self, sizes: Sizes, is_dense: bool) -> Handle:
        """An allocation whose contents come from the inputs."""
        is_strided = not (is_dense or self.options.is_plain) and self.sketch.one_in(5)
        layout = self.spread(sizes, True) if is_strided and 0 not in sizes else None
        return self.mirrored(self.allocation(sizes, layout))

    def mirrored(self, handle: Handle) -> Handle:
        """Fills a local buffer from an argument, and mostly copies it back, so that it matters."""
        outside = self.argument(handle.sizes)
        self.move(outside, handle)
        if not self.sketch.one_in(4):
            self.levels[-1].on_exit.append(lambda: self.move(handle, outside))
        return handle

    def move(self, source: Handle, target: Handle) -> None:
        """Adds a `memref.copy`."""
        self.emit(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")

    def global_(self, sizes: Sizes, writable: bool) -> Handle:
        """A new global."""
        sketch, layout, count = self.sketch, Layout.row_major(sizes), math.prod(sizes)
        symbol, type_ = sketch.fresh("@g"), self.memref_type(layout, True)
        has_literal = sketch.element in BYTES
        is_constant = has_literal and not writable and sketch.one_in(2)
        value = f"dense<{_nested([k % 100 + 1 for k in range(count)], sizes, sketch.element)}>"
        keyword = "constant " if is_constant else ""
        head = f'memref.global "private" {keyword}{symbol} : {type_}'
        sketch.declarations.append(f"{head} = {value if has_literal else 'uninitialized'}")
        name = self.define("global", f"memref.get_global {symbol} : {type_}")
        storage = Storage(symbol, count, sketch.element, not is_constant)
        return self.keep(Handle(name, type_, layout, storage))

    @property
    def has_byte_views(self) -> bool:
        """Whether the statement's elements may be kept in a buffer of bytes."""
        return not self.options.is_plain and self.sketch.element in BYTES

    def over_bytes(self, sizes: Sizes) -> Handle:
        """A view into a pool of bytes, with contents that come from the inputs."""
        if self.caller or self.sketch.one_in(2):
            return self.mirrored(self.slot(sizes, is_local=True))
        return self.slot(sizes, is_local=False)

    def slot(self, sizes: Sizes, is_local: bool, is_aligned: bool = True) -> Handle:
        """A view into a pool of bytes that nothing else uses. A local pool holds nothing yet."""
        sketch, layout, count = self.sketch, Layout.row_major(sizes), math.prod(sizes)
        width = BYTES[sketch.element]
        shift = width * sketch.below(3) + (not is_aligned)
        pool_layout = Layout.row_major([shift + width * (count + sketch.below(2))])
        with sketch.using("i8"):
            pool_type = self.memref_type(pool_layout, True)
        if is_local:
            pool = self.define("pool", f"memref.alloc() : {pool_type}")
        else:
            pool = self.parameter("pool", pool_type, Buffer(pool_layout))
        shape = self.veil(sizes)
        type_ = self.memref_type(Layout(0, shape, ()), True)
        dynamic = joined(
            [self.index(size) for size, stated in zip(sizes, shape) if stated is DYNAMIC]
        )
        name = self.define(
            "t", f"memref.view {pool}[{self.index(shift)}][{dynamic}] : {pool_type} to {type_}"
        )
        return self.keep(Handle(name, type_, layout, Storage(name, count, sketch.element)))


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
