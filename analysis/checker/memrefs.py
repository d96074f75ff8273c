"""Reads the ops that make memrefs or ask about them."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ...ir import DYNAMIC, BufferType, MemRefType, Operation, Value
from ...ir.composite import Composite
from ...ir.dialects import gpu, memref, views
from ...ir.layout import Layout
from ..accesses.survey import Origin, uses_of
from ..index import terms
from ..index.coordinates import address_of
from ..index.terms import Term
from ..outcomes import spelt, unknown
from .model import Access, Node, NotAffine, Root, RootKind, Site, View
from .reader import Reader

_MOST_LEVELS = 8


def address_in(view: View, indices: Sequence[Term]) -> Term:
    """Where an element is. In a layout that is not strided, that is an unknown function."""
    assert view.layout
    if len(view.layout.strides) < len(indices):
        return terms.input_(view.layout.offset.parts[0], indices)
    return address_of(view.layout, tuple(indices))


def whole_view(root: Root) -> View:
    """The root itself, as a memref."""
    return View(root, root.layout, root.element)


def new_root(
    reader: Reader, value: Value, kind: RootKind, key: Hashable, sizes: Sequence[Term] | None = None
) -> Root:
    """A root of the value's type. Each `?` that `sizes` does not give is an input."""
    type_, name = value.type, spelt(value)
    assert isinstance(type_, BufferType)
    root = Root(key, kind, str(value), reader.site, reader.position(), type_.element, value=value)
    if not isinstance(type_, MemRefType):
        return root

    def entry(stated: Term, label: str) -> Term:
        if stated is not DYNAMIC:
            return stated
        return reader.common.input((key, label), f"{name}.{label}", reader.site, reader.common.bits)

    if sizes is None:
        sizes = [entry(size, f"size{dim}") for dim, size in enumerate(type_.shape)]
    may_have_gaps = kind in ("argument", "unknown") and reader.common.survey.gaps.may_be_in(value)
    is_dense = type_.is_identity and not may_have_gaps
    if is_dense:
        root.layout = _row_major(sizes)
    elif stated := type_.layout:
        strides = (entry(stride, f"stride{dim}") for dim, stride in enumerate(stated.strides))
        root.layout = Layout(entry(stated.offset, "offset"), tuple(sizes), tuple(strides))
    else:
        root.layout = Layout(entry(DYNAMIC, f"layout {type_.placement}"), tuple(sizes), ())
    if reader.is_old or not root.is_allocation:
        # Only elements that exist and are apart take up room.
        takes_room = is_dense and reader.common.survey.has_all_elements(value)
        width = type_.element.size_in_bytes(reader.common.data_layout) or 1
        _learn_sizes(reader, sizes, width if takes_room else None)
        if kind == "argument" and takes_room:
            for product, weight in terms.monomials(terms.plain(math.prod(sizes) * width)):
                if product:
                    reader.facts.products[product] = ((1 << reader.common.bits - 1) - 1) // weight
    return root


def _row_major(sizes: Sequence[Term]) -> Layout:
    return Layout(0, tuple(sizes), tuple(map(terms.plain, Layout.row_major(sizes).strides)))


def _learn_sizes(reader: Reader, sizes: Sequence[Term], width: int | None) -> None:
    """No size is negative. With a `width`, the bytes of those that are not zero fit `index`."""
    dynamic = [size for size in sizes if not isinstance(size, int)]
    static = (size for size in sizes if isinstance(size, int) and size)
    weight = math.prod(static, start=width) if width else 1
    for size in dynamic:
        reader.facts.add(
            terms.below(size * weight, 1 << reader.common.bits - 1), reader.site.domain
        )


def unknown_view(reader: Reader, value: Value, definition: Node, key: Hashable = None) -> View:
    """A memref of which only the type is known, and the node that gives it."""
    if reader.is_affine:
        raise NotAffine
    if reader.program.calls:
        raise unknown(f"{value} comes from a callee, and may be any memref")
    if not definition.position:
        key = reader.common.counterparts.key_outside(value)
    key = key or reader.program.key_of(value, ("memref", value.type))
    root = new_root(reader, value, "unknown", key)
    root.definition = definition
    _claim_layout(reader, root)
    root.is_whole = reader.common.survey.spans_its_allocation(value)
    return whole_view(root)


def _claim_layout(reader: Reader, root: Root) -> None:
    """Both programs share the inputs in a root's layout, so they must define it alike."""
    if root.position and root.definition:
        reader.program.claims.setdefault((("layout", root.key), 0, 0), root.definition)


def read_allocation(reader: Reader, op: memref.Allocation) -> None:
    """New memory holds poison, which is as if the op wrote that."""
    sizes = [reader.number(size) for size in op.shape]
    if terms.counters_in(*sizes) or (op.symbols and reader.is_affine):
        raise NotAffine
    for size in sizes:
        reader.require(size, "a size is not negative")
    calls = reader.program.calls
    value = _as_given_out(op, calls)
    key = (value and reader.common.counterparts.counterpart(value)) or value or (calls, op)
    root = new_root(
        reader, op.result, "heap" if isinstance(op, memref.Alloc) else "stack", key, sizes
    )
    root.alignment = op.alignment or memref.alignment_of(op.type.element, op)
    root.is_whole = op.type.is_identity
    root.value = value
    if not value:
        # The survey does not follow a buffer out of its function, so any memref may be this one.
        survey, names = reader.common.survey, list(_as_returned(op.result, calls))
        (origin,) = survey.origins(op.result)
        reader.program.origins[root] = [Origin("local" if names else origin.kind, key)]
        reads_all_uses = reader.common.counterparts.reads_callees
        if reads_all_uses and not (origin.is_exposed or any(map(survey.is_kept, names))):
            reader.program.never_kept.add(root)
    given = [*sizes, *map(reader.number, op.symbols)]
    signature = root.kind, op.type.element, op.type.space, op.type.placement
    root.definition = reader.apply(signature, list(map(reader.index_node, given)))
    if op.symbols:
        _claim_layout(reader, root)
    reader.define(op.result, view := whole_view(root))
    if not reader.is_outside:
        reader.program.roots[key] = root
        if not gpu.is_workgroup_allocation(op):
            fresh = Access(
                view, reader.site, reader.position(), op, is_unchanged=bool(reader.observer)
            )
            reader.site.segment.writes.append(fresh)
            reader.program.writes.append(fresh)


def _as_returned(allocation: Value, calls: Sequence[Operation]) -> Iterator[Value]:
    """The results of the calls around an allocation that may be views of it."""
    names = [allocation]
    for call in reversed(calls):
        if not any(user.is_terminator for name in names for user, _ in uses_of(name)):
            return
        names = [result for result in call.results if isinstance(result.type, BufferType)]
        yield from names


def _as_given_out(op: memref.Allocation, calls: Sequence[Operation]) -> Value | None:
    """The value of the function under proof that an allocation is; None for a callee's own."""
    if not calls:
        return op.result
    end = (
        op.block.last if op.block and len(calls) == 1 and isinstance(calls[0], Composite) else None
    )
    return calls[0].results[0] if end and end.operands == (op.result,) else None


def read_global(reader: Reader, op: memref.GetGlobal) -> None:
    """A global is there from the start, whichever op names it."""
    target = reader.common.survey.callers.target_of(op)
    kind: RootKind = "unknown"
    if isinstance(target, memref.Global):
        kind = "constant" if target.is_constant else "global"
    root = new_root(reader, op.result, kind, ("@", op.symbol))
    root.site, root.position = reader.program.start, 0
    root.declaration, root.is_whole = target, reader.common.survey.spans_its_allocation(op.result)
    reader.program.origins_of(root)  # the op may name another global in the other program
    reader.define(op.result, whole_view(root))


def read_view(reader: Reader, op: views.View) -> None:
    """Defines a view, and requires what makes it valid."""
    source, type_ = reader.view(op.source), op.result.type
    entries = {value: reader.number(value) for value in op.operands[1:]}

    def index(entry: int | Value) -> Term:
        return entries[entry] if isinstance(entry, Value) else entry

    given = source.layout or Layout(0, (), ())
    layout = source.layout if isinstance(op, views.Cast) else op.describe(given, index)
    if isinstance(type_, MemRefType):
        assert layout
        sizes = [terms.plain(size) for size in layout.sizes]
        layout = Layout(
            terms.plain(layout.offset), tuple(sizes), tuple(map(terms.plain, layout.strides))
        )
        filled = reader.site.where(*(size - 1 for size in sizes))
        for size in sizes:
            reader.require(size, f"a size of {op.result} is not negative")
        for margin in op.margins(given, index):
            site = reader.site if op.binds_if_empty else filled
            reader.require(terms.plain(margin), f"{op.result} lies in {op.source}", site)
        layout = _conformed(reader, layout, op.result, filled)
        _note_flattening(reader, layout, source if op.is_relative else whole_view(source.root))
    if op.is_relative:
        view = replace(source, layout=layout, op=op, source=source, entries=entries)
        view.described = _described(source, op, index, layout)
        if reader.is_old and source.source and entries and layout:
            _learn_of_ends(reader, view, layout)
    else:
        view = View(source.root, layout, source.element, source.shift, is_inside=False)
    reader.define(op.result, view)
    if isinstance(op, views.ExtractMetadata):
        stated = views.ranked(op.source).layout or given
        numbers = (source.described or given).numbers
        for result, number, fixed in zip(op.results[1:], numbers, stated.numbers):
            reader.define(result, reader.index_node(number if fixed is DYNAMIC else fixed))


def _described(
    source: View, op: views.View, index: Callable[[int | Value], Term], layout: Layout | None
) -> Layout | None:
    """A view is computed from the numbers in its source's type, even if they reach no element."""
    given, stated = source.described or source.layout, getattr(op.source.type, "layout", None)
    if given and stated and len(given.strides) == len(given.sizes):
        pairs = zip(given.numbers, stated.numbers)
        given = Layout.of_numbers([have if want is DYNAMIC else want for have, want in pairs])
    if not (given and layout) or given == source.layout:
        return None
    offset, _, strides = given if isinstance(op, views.Cast) else op.describe(given, index)
    return Layout(terms.plain(offset), layout.sizes, tuple(map(terms.plain, strides)))


def _learn_of_ends(reader: Reader, view: View, layout: Layout) -> None:
    """The first and the last element of a view are elements of each view that it is made from."""
    filled = reader.site.where(*(size - 1 for size in layout.sizes))
    for end in ([0 for _ in layout.sizes], [size - 1 for size in layout.sizes]):
        for source, indices in itertools.islice(descend(view, end), _MOST_LEVELS):
            for index, size in zip(indices, source.layout.sizes if source.layout else ()):
                reader.require(terms.below(index, size), "", filled)


def descend(view: View, indices: Sequence[Term]) -> Iterator[tuple[View, Sequence[Term]]]:
    """An element in each view that a relative view is made from, the nearest first."""
    while isinstance(view.op, views.View) and view.source and view.source.layout:
        entry = partial(_entry, view)
        indices = view.op.source_indices(indices, view.source.layout, entry, terms.floor)
        view, indices = view.source, [terms.plain(index) for index in indices]
        yield view, indices


def _entry(view: View, entry: int | Value) -> Term:
    return view.entries[entry] if isinstance(entry, Value) else entry


def can_describe(reader: Reader, op: views.View) -> bool:
    """Whether the source has the kind of layout that the op's formulas take."""
    layout = reader.view(op.source).layout
    if isinstance(op, views.Cast):
        rank = getattr(op.result.type, "rank", None)
        return rank is None or (layout is not None and len(layout.sizes) == rank)
    is_strided = layout is not None and len(layout.strides) == len(layout.sizes)
    return is_strided or isinstance(op, views.ReinterpretCast)


def _conformed(reader: Reader, layout: Layout, value: Value, filled: Site) -> Layout:
    """A descriptor must agree with its type, but for strides that reach no element."""
    type_, meaning = views.ranked(value), f"{value} has the layout that its type states"
    for size, stated in zip(layout.sizes, type_.shape):
        if stated is not DYNAMIC and size != stated:
            reader.require(terms.equal(size, stated), meaning)
    if type_.layout and len(layout.strides) == type_.rank:
        numbers = zip(
            (layout.offset, *layout.strides), (type_.layout.offset, *type_.layout.strides)
        )
        for size, (number, stated) in zip((2, *layout.sizes), numbers):
            if stated is not DYNAMIC and number != stated:
                reader.require(terms.equal(number, stated), meaning, filled.where(size - 2))
    sizes = (
        size if stated is DYNAMIC else stated for size, stated in zip(layout.sizes, type_.shape)
    )
    return layout._replace(sizes=tuple(sizes))


def _note_flattening(reader: Reader, layout: Layout, view: View) -> None:
    """A loop over a product of dynamic sizes is affine only as a nest over the factors."""
    factors = [size for size in view.layout.sizes if size != 1] if view.layout else []
    for size in (size for size in layout.sizes if not isinstance(size, int)):
        for start in range(len(factors)):
            for run in (tuple(factors[start:stop]) for stop in range(start + 2, len(factors) + 1)):
                if terms.plain(math.prod(run)) == size and not terms.counters_in(*run):
                    if reader.is_old or _has_room_for(reader, view.root, run):
                        reader.facts.add(terms.fits(size, reader.common.bits), reader.site.domain)
                    if not all(isinstance(factor, int) for factor in run[1:]):
                        reader.common.factors.setdefault(size, run)


def _has_room_for(reader: Reader, root: Root, sizes: Sequence[Term]) -> bool:
    """New code shows nothing. A product fits if it is of the sizes of a buffer that exists."""
    before = reader.program.old and reader.program.old.roots.get(root.key)
    is_new = root.is_allocation and root.position and not (before and before.layout == root.layout)
    if is_new or not (root.layout and root.value):
        return False
    is_dense = root.layout.strides == _row_major(root.layout.sizes).strides
    are_its_own = Counter(sizes) <= Counter(root.layout.sizes)
    return is_dense and are_its_own and reader.common.survey.has_all_elements(root.value)


def has_known_width(reader: Reader, op: memref.ByteView) -> bool:
    """Whether the bytes of each element are known."""
    element = views.ranked(op.result).element
    return element.size_in_bytes(reader.common.data_layout) is not None


def read_byte_view(reader: Reader, op: memref.ByteView) -> None:
    """`memref.view` moves the pointer, and reads the bytes as elements of another type."""
    source, type_ = reader.view(op.source), views.ranked(op.result)
    dynamic = map(reader.number, op.sizes)
    sizes = [next(dynamic) if size is DYNAMIC else size for size in type_.shape]
    for size in sizes:
        reader.require(size, f"a size of {op.result} is not negative")
    shift = terms.plain(source.shift + reader.number(op.shift))
    reader.define(
        op.result, View(source.root, _row_major(sizes), type_.element, shift, is_inside=False)
    )


def reshaped(reader: Reader, op: views.DynamicReshape, sizes: Sequence[Term]) -> View:
    """What `memref.reshape` gives, for the sizes that it has loaded."""
    source = reader.view(op.source)
    assert source.layout
    is_whole = terms.equal(math.prod(sizes), math.prod(source.layout.sizes))
    reader.require(terms.all_of(is_whole, *sizes), f"{op.result} has the elements of {op.source}")
    layout = _conformed(reader, _row_major(sizes), op.result, reader.site.where(terms.FALSE))
    return View(
        source.root, _row_major(layout.sizes), source.element, source.shift, is_inside=False
    )


def size_asked(reader: Reader, op: Operation) -> Term | None:
    """The result of `memref.dim` or `memref.rank`, if the layout tells it."""
    layout = reader.view(op.operands[0]).layout
    if layout is None or isinstance(op, memref.Rank):
        return layout and len(layout.sizes)
    dimension, found = reader.number(op.operands[1]), 0
    reader.require(
        terms.below(dimension, len(layout.sizes)), f"{op.operands[0]} has that dimension"
    )
    for dim, size in enumerate(layout.sizes):
        found = terms.choice(dimension - dim, size, found) if dim else size
    return found
