"""Makes a memref of the sizes asked for, working back from the last view of its chain to a base.

Each function that takes the sizes, whether they must be writable, and a depth is a `Maker`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ...ir.affine import AffineMap, Input
from ...ir.layout import DYNAMIC, Layout
from ...ir.types import MemRefType
from ..running.inputs import above_base
from ..running.memory import is_bare_pointer, span
from . import bases, flow
from .writer import Handle, Sizes, Stated, Writer, joined

_ROOMY = 60  # elements, past which a chain stops enlarging its base


def is_row_major(layout: Layout) -> bool:
    """Whether a type with no layout would describe it."""
    return layout == Layout.row_major(layout.sizes)


def view(
    writer: Writer, source: Handle, op: str, type_: MemRefType, layout: Layout, link: str = "to"
) -> Handle:
    """Adds a view op, whose result has this type and descriptor."""
    type_ = replace(type_, space=source.type.space)
    name = writer.define("v", f"memref.{op} : {source.type} {link} {type_}")
    return writer.keep(Handle(name, type_, layout, source.storage, source.shift, source.base))


def sources(writer: Writer, writable: bool) -> list[Handle]:
    """The memrefs in sight that have elements."""
    return [h for h in writer.handles() if not h.is_empty and h.storage.is_writable >= writable]


def subview(writer: Writer, sizes: Sizes, writable: bool, depth: int) -> Handle | None:
    """A window of a larger memref, with steps and dropped dimensions."""
    sketch, taken, kept = writer.sketch, list(sizes), list(range(len(sizes)))
    while len(taken) < writer.options.max_rank and sketch.one_in(4 if taken else 2):
        position = sketch.below(len(taken) + 1)
        taken.insert(position, 1)
        kept = [dim + (dim >= position) for dim in kept]
    # MLIR tells which unit dimension is dropped by the source's strides, and gets lost if steps
    # change them.
    is_ambiguous = len(kept) < len(taken) and 1 in sizes
    is_dense = is_ambiguous or math.prod(sizes) > _ROOMY
    steps = [1 if is_dense else sketch.pick((1, 1, 1, 1, 1, 2, 2, 3, -1)) for _ in taken]
    reaches = [max(size - 1, 0) * abs(step) + 1 for size, step in zip(taken, steps)]
    fitting = [
        h
        for h in sources(writer, writable)
        if len(h.sizes) == len(taken)
        and all(size >= reach for size, reach in zip(h.sizes, reaches))
    ]
    if fitting and sketch.one_in(2):
        source = sketch.pick(fitting)
    else:
        for dim in range(len(reaches)):
            if math.prod(reaches) <= _ROOMY:
                reaches[dim] += sketch.below(4)
            elif len(reaches) < 3:
                reaches[dim] += sketch.below(2)
        source = bases.shaped(writer, tuple(reaches), writable, depth)
    reaches = [max(size - 1, 0) * abs(step) + 1 for size, step in zip(taken, steps)]
    offsets = [
        sketch.below(size - reach + 1) + (reach - 1 if step < 0 else 0)
        for size, reach, step in zip(source.sizes, reaches, steps)
    ]
    steps = [step if size else 1 for size, step in zip(taken, steps)]
    stated_sizes = [size if dim in kept else 1 for dim, size in enumerate(writer.veil(taken))]
    stated = writer.veil(offsets), stated_sizes, writer.veil(steps)
    if is_ambiguous:
        strides, dropped = source.layout.strides, set(range(len(taken))) - set(kept)
        if any(
            taken[k] == 1 and k < dim and strides[k] == strides[dim]
            for k in kept
            for dim in dropped
        ):
            return None  # of two with one stride, MLIR drops the first
        source, stated = settled(writer, source), (*stated[:2], steps)
    lists = " ".join(
        f"[{flow.entries(writer, *pair)}]" for pair in zip(stated, (offsets, taken, steps))
    )
    type_ = writer.memref_type(window(source.stated, *stated, kept))
    layout = window(source.layout, offsets, taken, steps, kept)
    return view(writer, source, f"subview {source.name}{lists}", type_, layout)


def settled(writer: Writer, source: Handle) -> Handle:
    """The source with static strides, from which MLIR can tell which unit dimension goes."""
    if DYNAMIC not in source.stated.strides:
        return source
    type_ = writer.memref_type(source.stated._replace(strides=source.layout.strides))
    return view(writer, source, f"cast {source.name}", type_, source.layout)


def transposed(writer: Writer, sizes: Sizes, writable: bool, depth: int) -> Handle | None:
    """A memref whose dimensions were in another order."""
    if len(sizes) < 2:
        return None
    order = writer.sketch.shuffled(range(len(sizes) - 1, -1, -1))
    unordered = tuple(sizes[order.index(dim)] for dim in range(len(sizes)))
    source = bases.shaped(writer, unordered, writable, depth)
    stated, layout = (
        Layout(
            each.offset,
            tuple(each.sizes[d] for d in order),
            tuple(each.strides[d] for d in order),
        )
        for each in (source.stated, source.layout)
    )
    map_ = AffineMap(len(order), 0, tuple(map(Input, order)))
    type_ = writer.memref_type(stated)
    return view(writer, source, f"transpose {source.name} {map_}", type_, layout)


def expanded(writer: Writer, sizes: Sizes, writable: bool, depth: int) -> Handle | None:
    """A memref of lower rank, with dimensions split."""
    groups: list[list[int]] = []
    for dim in range(len(sizes)):
        if dim and not writer.sketch.one_in(3):
            groups[-1].append(dim)
        else:
            groups.append([dim])
    if math.prod(sizes) == 1 and writer.sketch.one_in(2):
        groups = []
    if len(groups) == len(sizes):
        return None
    coarse = tuple(math.prod(sizes[dim] for dim in group) for group in groups)
    source = bases.shaped(writer, coarse, writable, depth)
    shape: list[Stated] = list(sizes)
    for group, size in zip(groups, source.type.shape):
        if size is DYNAMIC:
            shape[writer.sketch.pick(group)] = DYNAMIC
    stated, layout = _split(source.stated, groups, shape), _split(source.layout, groups, sizes)
    op = f"expand_shape {source.name} {groups} output_shape [{flow.entries(writer, shape, sizes)}]"
    type_ = writer.memref_type(stated, _counts_as_identity(source))
    return view(writer, source, op, type_, layout, "into")


def factors(writer: Writer, size: int, count: int) -> Sizes:
    """`count` numbers whose product is `size`."""
    found = []
    for _ in range(count - 1):
        divisors = [d for d in (*range(2, min(size, 13)), size, 1) if size % d == 0]
        found.append(writer.sketch.pick(divisors))
        size //= found[-1]
    return (size, *found) if count else ()


def collapsed(writer: Writer, sizes: Sizes, writable: bool, depth: int) -> Handle | None:
    """A memref of higher rank, with dimensions merged."""
    fine: list[int] = []
    if not sizes:
        fine = [1] * min(1 + writer.sketch.below(2), writer.options.max_rank)
    groups: list[list[int]] = []
    for dim, size in enumerate(sizes):
        room = writer.options.max_rank - len(fine) - (len(sizes) - dim - 1)
        parts = factors(writer, size, min(writer.sketch.pick((2, 1, 3)), room))
        groups.append(list(range(len(fine), len(fine) + len(parts))))
        fine += parts
    if len(fine) == len(sizes):
        return None
    source = bases.shaped(writer, tuple(fine), writable, depth)
    if not _can_merge(source, groups):
        source = bases.argument(writer, tuple(fine))
    stated = _merged(source.stated, source.type.shape, groups)
    layout = _merged(source.layout, source.type.shape, groups)
    # MLIR states no stride for a group whose innermost size is dynamic: that size may be 1.
    inner = [_innermost(source.type.shape, group) for group in groups]
    hidden = [
        source.type.shape[dim] is DYNAMIC and dim != group[0] for dim, group in zip(inner, groups)
    ]
    stated = stated._replace(
        strides=tuple(DYNAMIC if h else stride for h, stride in zip(hidden, stated.strides))
    )
    type_ = writer.memref_type(stated, _counts_as_identity(source))
    layout = Layout.row_major(sizes) if source.type.is_identity else layout
    return view(writer, source, f"collapse_shape {source.name} {groups}", type_, layout, "into")


def cast(writer: Writer, sizes: Sizes, writable: bool, depth: int) -> Handle:
    """The same descriptor, with other parts of it stated."""
    source, rank = bases.shaped(writer, sizes, writable, depth), len(sizes)
    stated = [DYNAMIC if writer.sketch.one_in(2) else number for number in source.layout.numbers]
    is_identity = is_row_major(source.layout) and writer.sketch.one_in(2)
    type_ = writer.memref_type(
        Layout(stated[0], tuple(stated[1 : rank + 1]), tuple(stated[rank + 1 :])), is_identity
    )
    return view(writer, source, f"cast {source.name}", type_, source.layout)


def metadata(writer: Writer, source: Handle) -> tuple[Handle, list[str]]:
    """The base pointer as a memref, and the offset, sizes and strides."""
    name, count = writer.sketch.fresh("%meta"), len(source.layout.numbers)
    layout = Layout(0, (), ())
    type_ = writer.memref_type(layout, True, source.type.space)
    types = joined([type_, *["index"] * count])
    op = f"memref.extract_strided_metadata {source.name} : {source.type} -> {types}"
    writer.emit(f"{name}:{count + 1} = {op}")
    pointer = Handle(f"{name}#0", type_, layout, source.storage, source.shift, source.base)
    return pointer, [f"{name}#{k + 1}" for k in range(count)]


def rebuilt(writer: Writer, sizes: Sizes, writable: bool, depth: int) -> Handle:
    """Takes a memref apart and puts it together again, as `expand-strided-metadata` does."""
    source, rank = bases.shaped(writer, sizes, writable, depth), len(sizes)
    if writer.options.views_only and not _is_indexable(source.base):
        return source
    pointer, values = metadata(writer, source)
    entries = [
        value if number is DYNAMIC else number
        for value, number in zip(values, source.stated.numbers)
    ]
    op = _reinterpretation(
        pointer.name, entries[0], joined(entries[1 : rank + 1]), joined(entries[rank + 1 :])
    )
    return view(writer, pointer, op, writer.memref_type(source.stated), source.layout)


def reinterpreted(writer: Writer, sizes: Sizes, writable: bool, depth: int) -> Handle:
    """Any layout, laid over a buffer that has room for it."""
    sketch = writer.sketch
    is_dense = sketch.one_in(4) and 0 not in sizes
    layout = Layout.row_major(sizes) if is_dense else bases.spread(writer, sizes, writable)
    style = sketch.below(3)
    if style == 1:
        layout = bases.reordered(writer, sizes, writable)
    layout = above_base(layout._replace(offset=DYNAMIC))
    needed, known = max(span(layout), 1), sources(writer, writable)
    if style == 0 and known:
        source = sketch.pick(known)
    elif style == 1 and 0 not in sizes:
        # The same elements as the source has, but in other places.
        source = bases.shaped(writer, with_other_unit_sizes(writer, sizes), writable, depth)
    else:
        count = needed + sketch.pick((0, 1, 2, 3, 7, needed))
        rank = min(sketch.pick((2, 1, 3)), writer.options.max_rank)
        source = bases.shaped(writer, factors(writer, count, rank), writable, depth)
    placed = placed_in(writer, layout, source)
    placed = placed or placed_in(writer, window_of(writer, source.base, sizes), source)
    if not placed:
        roomy = factors(writer, needed, min(2, writer.options.max_rank))
        source = bases.base(writer, roomy, writable, is_dense=True)
        placed = layout
    return laid_over(writer, source, placed, writer.veil(placed.numbers))


def laid_over(writer: Writer, source: Handle, layout: Layout, stated: Sequence[Stated]) -> Handle:
    """A cast of the source's base pointer to a layout, which the type gives as `stated`."""
    sketch, base, rank = writer.sketch, source.base, len(layout.sizes)
    if base.is_entry_argument and not is_bare_pointer(base.type):
        sketch.leaves_base |= not set(layout.addresses()) <= set(base.layout.addresses())
    is_identity = is_row_major(layout) and 0 not in layout.sizes and not sketch.one_in(3)
    stated_layout = Layout(stated[0], tuple(stated[1 : rank + 1]), tuple(stated[rank + 1 :]))
    type_ = writer.memref_type(stated_layout, is_identity)
    assert type_.layout
    entries = (
        flow.entries(writer, [type_.layout.offset], [layout.offset]),
        flow.entries(writer, type_.layout.sizes, layout.sizes),
        flow.entries(writer, type_.layout.strides, layout.strides),
    )
    if not writer.options.is_plain and sketch.one_in(24):
        source = unranked(writer, source)
    return view(writer, source, _reinterpretation(source.name, *entries), type_, layout)


def unranked(writer: Writer, source: Handle) -> Handle:
    """The source, cast to an unranked type."""
    space = f", {source.type.space}" if source.type.space else ""
    spelling = f"memref<*x{writer.sketch.element}{space}>"
    name = writer.define("any", f"memref.cast {source.name} : {source.type} to {spelling}")
    return replace(source, name=name, type=source.type.spelt(spelling), viewed=source.base)


def with_other_unit_sizes(writer: Writer, sizes: Sizes) -> Sizes:
    """The sizes with some dimensions of 1 dropped, and others added."""
    found = [size for size in sizes if size != 1 or writer.sketch.one_in(3)]
    while len(found) < writer.options.max_rank and writer.sketch.one_in(3):
        found.insert(writer.sketch.below(len(found) + 1), 1)
    return tuple(found)


def window_of(writer: Writer, base: Handle, sizes: Sizes) -> Layout:
    """Runs each dimension along one of the base's, so that it may fit a base with gaps."""
    unused, strides = writer.sketch.shuffled(range(len(base.sizes))), []
    for size in sizes:
        dim = next((dim for dim in unused if base.sizes[dim] >= size > 1), None)
        strides.append(1 if dim is None else base.layout.strides[dim])
        unused = [other for other in unused if other != dim]
    return above_base(Layout(DYNAMIC, sizes, tuple(strides)))


def placed_in(writer: Writer, layout: Layout, source: Handle) -> Layout | None:
    """Slides a layout from the base pointer to where it fits the source's base, if it does."""
    room = source.storage.length - source.shift - max(span(layout), 1)
    if room < 0 or (writer.options.views_only and not _is_indexable(source.base)):
        return None
    allowed = set(source.base.layout.addresses())
    may_leave = not writer.options.is_plain and writer.sketch.one_in(10)
    addresses = layout.addresses()
    slides = [
        s
        for s in range(min(room, _ROOMY) + 1)
        if may_leave or all(a + s in allowed for a in addresses)
    ]
    if not slides:
        return None
    slide = writer.sketch.pick(slides) if writer.sketch.below(3) else slides[0]
    return layout._replace(offset=layout.offset + slide)


def _reinterpretation(source: str, offset: object, sizes: str, strides: str) -> str:
    return (
        f"reinterpret_cast {source} to offset: [{offset}], sizes: [{sizes}], strides: [{strides}]"
    )


def window(
    source: Layout,
    offsets: Sequence[Stated],
    sizes: Sequence[Stated],
    steps: Sequence[Stated],
    kept: Sequence[int],
) -> Layout:
    """The layout of a subview."""
    strides = tuple(source.strides[dim] * steps[dim] for dim in kept)
    return Layout(source.address(offsets), tuple(sizes[dim] for dim in kept), strides)


def _is_indexable(base: Handle) -> bool:
    """Whether the type alone tells which element has a given address."""
    return base.type.is_identity or (base.stated.is_static and 0 not in base.stated.strides)


def _counts_as_identity(source: Handle) -> bool:
    return source.type.is_identity or (source.stated.offset, source.stated.strides) == (0, (1,))


def _split(source: Layout, groups: Sequence[Sequence[int]], sizes: Sequence[Stated]) -> Layout:
    runs = (Layout.row_major([sizes[dim] for dim in group]).strides for group in groups)
    strides = tuple(stride * step for stride, run in zip(source.strides, runs) for step in run)
    return Layout(source.offset, tuple(sizes), strides or (1,) * len(sizes))


def _innermost(shape: Sequence[Stated], group: Sequence[int]) -> int:
    return next((dim for dim in reversed(group) if shape[dim] != 1), group[0])


def _merged(source: Layout, shape: Sequence[Stated], groups: Sequence[Sequence[int]]) -> Layout:
    sizes = tuple(math.prod(source.sizes[dim] for dim in group) for group in groups)
    return Layout(
        source.offset, sizes, tuple(source.strides[_innermost(shape, group)] for group in groups)
    )


def _can_merge(source: Handle, groups: Sequence[Sequence[int]]) -> bool:
    # Lowerings disagree about the stride where a dynamic size turns out to be 1, and rank 0 needs
    # static sizes.
    if any(
        stated is DYNAMIC and size == 1 for stated, size in zip(source.type.shape, source.sizes)
    ):
        return False
    merged = _merged(source.layout, source.type.shape, groups)
    return merged.addresses() == source.layout.addresses()
