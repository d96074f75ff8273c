"""Reads loads and stores: of one element, of the lanes of a vector, and of a whole copy."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from ...ir import BufferType, Value, VectorType
from ...ir.dialects import memref, vector, views
from ...ir.dialects.lanes import LaneAccess
from ...ir.layout import Layout
from ..accesses.callers import has_one_element
from ..index import terms
from ..index.terms import Atom, Term
from ..outcomes import VIEW_WITHIN_BASE
from . import integers, memrefs, values
from .model import Access, Integer, Moved, Node, Read, Root, Site, View
from .reader import Held, Reader


def element(
    reader: Reader,
    buffer: Value,
    indices: Sequence[Term],
    site: Site,
    *,
    guard: Term = terms.TRUE,
    address: Term = None,
) -> Access:
    """An access to `buffer[indices]`. With an `address`, it goes by that and checks no index."""
    view, op, name = reader.view(buffer), reader.op, str(buffer)
    assert view.layout and op
    rules: list[Term] = []
    happens = site.where(guard) if guard != terms.TRUE else site
    assumption = VIEW_WITHIN_BASE if not reader.is_old and _may_assume(reader, view) else ""
    if is_by_index := address is None:
        address = memrefs.address_in(view, indices)
        for dim, (index, size) in enumerate(zip(indices, view.layout.sizes)):
            rules.append(terms.below(index, size))
            meaning = f"the index is in bounds in dimension {dim} of {name}"
            reader.require(rules[-1], meaning, happens, assumption)
    else:
        view = replace(view, op=None, source=None, is_inside=False)
    spelling = name, tuple(indices) if is_by_index else ()
    access = Access(view, site, 0, op, address, guard=guard, spelling=spelling)
    access.own_indices = tuple(indices)
    if view.is_inside:
        access.indices = access.own_indices
        for _, in_source in memrefs.descend(view, indices):
            access.indices = tuple(in_source)
    access.promises = tuple((key, op.attributes[key]) for key in memref.promises_of(op))
    if view.element:
        natural = memref.alignment_of(view.element, op)
        access.alignment = min(memref.stated_alignment(op) or natural, natural)
    access.is_unchanged, access.is_old = bool(reader.observer), reader.is_old
    reader.program.roots.setdefault(view.root.key, view.root)
    if reader.is_old:
        access.rules = (*rules, *_learn_of_root(reader, access, happens))
    return access


def _may_assume(reader: Reader, view: View) -> bool:
    """Whether `view-within-base` may be assumed of the view's root."""
    root = view.root
    if root.kind != "argument" or not root.value or not root.layout or root.is_whole:
        return False
    is_dense = _extent_of(root) is not None and not has_one_element(root.value)
    return is_dense and reader.common.survey.callers.is_given_from_outside(root.value)


def _extent_of(root: Root) -> tuple[Term, Term] | None:
    """The first address and the count, if the root has an element at each address in between."""
    layout = root.layout
    if not layout or len(layout.strides) != len(layout.sizes):
        return None
    dims, count, lowest = [each for each in zip(*layout[1:]) if each[0] != 1], 1, layout.offset
    while found := next((d for d in dims if d[1] in (count, terms.plain(-count))), None):
        dims.remove(found)
        lowest += (found[0] - 1) * found[1] if found[1] != count else 0
        count = terms.plain(count * found[0])
    return None if dims else (terms.plain(lowest), count)


def _learn_of_root(reader: Reader, access: Access, site: Site) -> list[Term]:
    """What an access through views shows of its place in the root."""
    view, root, address = access.view, access.root, access.address
    rules = []
    if view.is_inside and view.source and root.layout:
        has_one_meaning = memrefs.address_in(memrefs.whole_view(root), access.indices) == address
        if has_one_meaning:
            rules = list(map(terms.below, access.indices, root.layout.sizes))
    if view.source or not view.is_inside:
        rules.append(terms.fits(address, reader.common.bits))
    if not view.is_inside:
        extent = _extent_of(root)
        if extent and (view.shift, view.element) == (0, root.element):
            is_within = terms.below(address - extent[0], extent[1])
            if root.is_whole:
                rules.append(is_within)
            elif _may_assume(reader, view):
                reader.facts.add(is_within, site.domain, VIEW_WITHIN_BASE)
                access.assumed = is_within
    for rule in rules:
        reader.require(rule, "", site)
    return rules


@terms.remembered
def _loaded_in(address: Term) -> list[Atom]:
    return [a for a in terms.atoms_in(address) if any(each.counters for each in a.inputs)]


def _spread(reader: Reader, access: Access) -> tuple[Access, list[Term]]:
    """An index that is loaded becomes a counter of its own, which takes each value in bounds.

    Returns the wider access, and for each new counter how far it is from the loaded index.
    """
    loaded = _loaded_in(access.address)
    layout = access.view.layout
    if not (loaded and layout and layout.strides and access.spelling[1]):
        return access, []
    site = access.site.looped(access.position, [None] * len(loaded))
    new = dict(zip(loaded, terms.counters(site.depth, access.site.depth)))

    def freed(term: Term) -> Term:
        return terms.replaced(term, lambda atom: new.get(atom, atom))

    site = site.where(*map(terms.below, map(freed, access.spelling[1]), layout.sizes))
    if not all(map(terms.is_affine, site.domain.conditions)):
        return access, []
    gaps = [terms.plain(counter - atom) for atom, counter in new.items()]
    guard = terms.all_of(access.guard, *(terms.equal(gap, 0) for gap in gaps))
    indices = tuple(map(freed, access.indices))
    wider = replace(access, site=site, address=freed(access.address), indices=indices, guard=guard)
    return wider, gaps


def _place(reader: Reader, access: Access) -> None:
    """Gives it the present position, and a counter for each dimension of a vector element."""
    access.site, access.lane = reader.lanes(access.view.element, access.site)
    access.position = reader.position()


def load(reader: Reader, access: Access) -> Node:
    """Adds a read, and gives what it loads."""
    _place(reader, access)
    wider, gaps = _spread(reader, access)
    _add(reader, wider, reader.program.reads)
    found = read = Read(wider.site, wider.position, wider, op=reader.op)
    if observer := reader.observer:
        keys = ((observer.op, reader.program.calls, reader.op, k) for k in itertools.count())
        key = next(each for each in keys if each not in reader.program.observed)
        reader.program.observed[key] = read
        if not observer.looks_through(access.root):
            return reader.apply(key, site=access.site, is_tied=True)
    if gaps:
        loaded = [
            terms.at(-gap, (*terms.counters(access.site.depth), *[0] * len(gaps))) for gap in gaps
        ]
        found = reader.apply(
            "gather",
            [reader.index_node(x, access.site) for x in loaded],
            [(read, len(gaps))],
            access.site,
        )
    return found


def store(reader: Reader, access: Access, value: Node) -> Access:
    """Adds a write. One that depends on data writes each element, maybe with what was there."""
    _place(reader, access)
    if access.lane:
        value = reader.lane_of(value, access.lane, access.site)
    access, gaps = _spread(reader, access)
    if access.guard != terms.TRUE:
        before = Read(access.site, access.position, replace(access), op=reader.op)
        conditions = [*gaps]
        if access.guard != terms.all_of(*(terms.equal(gap, 0) for gap in gaps)):
            conditions.append(integers.flag_of(access.guard))
        numbers = [reader.index_node(each, access.site) for each in conditions]
        value = reader.apply(("store if", len(gaps)), [*numbers, value, before], (), access.site)
        access.position = reader.position()
    access.value = value
    access.site.segment.writes.append(access)
    _add(reader, access, reader.program.writes)
    return access


def _add(reader: Reader, access: Access, accesses: list[Access]) -> None:
    accesses.append(access)
    if not terms.is_affine(access.address):
        reader.common.nonlinear[access.root.key].append(access)


def loaded_value(reader: Reader, value: Value, node: Node) -> Held:
    """What a value holds if it is loaded. A memref that comes from memory may be any."""
    return memrefs.unknown_view(reader, value, node) if isinstance(value.type, BufferType) else node


def read_lanes(reader: Reader, op: vector.Transfer | vector.Contiguous) -> None:
    """A vector load or store is an access on each of its lanes."""
    start = _start_of(reader, op)
    layout, data = reader.view(op.memref).layout, op.data
    assert layout
    if isinstance(op, vector.Contiguous):
        for index, size in zip(start, layout.sizes):
            rule = terms.below(index, size) if op.starts_in_bounds else size - 1
            reader.require(terms.TRUE if op.is_masked else rule, f"{op.memref} has such an element")
    is_one_element = isinstance(op, vector.Contiguous) and op.is_one_element
    site, lane = reader.lanes(None if is_one_element else data.type)
    indices, is_reached, address = list(start), [_mask_at(reader, op, lane, site)], None
    for axis, step in zip(op.axes, lane):
        if axis.dimension is not None:
            indices[axis.dimension] += step
            if axis.is_checked:
                is_reached.append(layout.sizes[axis.dimension] - 1 - indices[axis.dimension])
    if op.by_address:
        steps = [
            0 if axis.dimension is None or axis.is_single else layout.strides[axis.dimension]
            for axis in op.axes
        ]
        first = memrefs.address_in(reader.view(op.memref), start)
        address = terms.plain(Layout(first, (), (*steps[:-1], 1)).address(lane))
    affine = terms.all_of(*(each for each in is_reached if terms.is_affine(each)))
    guard = terms.all_of(*(each for each in is_reached if not terms.is_affine(each)))
    reached = site if affine == terms.TRUE else site.where(affine)
    indices = [terms.plain(index) for index in indices]
    access = element(reader, op.memref, indices, reached, guard=guard, address=address)
    if access.promises and lane:
        origin = (*terms.counters(reader.site.depth), *[0] * len(lane))
        at = {"address": terms.at(access.address, origin), "own_indices": tuple(start)}
        access.first = replace(access, site=reader.site, indices=(), spelling=("", ()), **at)
    packed = op.rest[-2:] if isinstance(op, vector.Masked) and op.is_compressed else ()
    if op.is_store:
        value = reader.node(data)
        if packed:
            value = values.part_of(reader, values.applied(reader, op, op.name, packed), 0, site)
        long_axes = (axis for axis in op.axes if not axis.is_single)
        dims = tuple(axis.dimension for axis in long_axes if axis.dimension is not None)
        if [*dims] != sorted(dims) and not _has_distinct_elements(reader.view(op.memref)):
            # Where lanes meet, the lowering decides which is the last.
            value = values.part_of(reader, values.applied(reader, op, dims, [data]), 0, site)
        store(reader, access, value if is_one_element else reader.lane_of(value, lane, reached))
        return
    found = load(reader, access)
    if guard != terms.TRUE or affine != terms.TRUE:
        other = op.paddings[0] if isinstance(op, vector.TransferRead) else op.data
        padding = reader.lane_of(
            reader.node(other), lane * isinstance(other.type, VectorType), site
        )
        if guard != terms.TRUE:
            flag = Integer(reached, reader.position(), integers.flag_of(guard), 1)
            found = reader.apply("load if", [flag, found, padding], (), reached)
        arms = ((affine, found), (terms.TRUE, padding))
        found = Moved(
            site, reader.position(), [(c, n, terms.counters(n.site.depth)) for c, n in arms]
        )
    if packed:
        whole = values.applied(reader, op, op.name, packed, [found])
        found = values.part_of(reader, whole, 0, site)
    reader.define(op.results[0], found)


def _start_of(reader: Reader, op: LaneAccess | memref.Access) -> list[Term]:
    if op.index_map:
        return values.apply_map(reader, op.index_map, op.indices)
    return [reader.number(index) for index in op.indices]


def _mask_at(reader: Reader, op: LaneAccess, lane: tuple[Term, ...], site: Site) -> Term:
    """The condition under which the op reaches the element of one lane."""
    along = sorted((a.dimension, k) for k, a in enumerate(op.axes) if a.dimension is not None)
    if isinstance(op, vector.Transfer) and op.masks:
        mask = reader.lane_of(reader.node(op.masks[0]), [lane[k] for _, k in along] or [0], site)
    elif isinstance(op, vector.Masked) and op.is_compressed:
        mask = values.part_of(reader, values.applied(reader, op, "packed", [op.mask]), 0, site)
        # Only the first node with a key is claimed, so each set of instances needs its own.
        key = "packed", reader.program.key_of(op.mask, "mask"), site.domain
        return integers.truth(reader.unknown(mask, 1, key))
    elif isinstance(op, vector.Masked):
        mask = reader.lane_of(reader.node(op.mask), lane, site)
    elif op.is_in_mask_op:
        point = [lane[k] for _, k in along] + [0] * (len(lane) - len(along))
        whole = reader.common.input(("mask", op.parent), "mask", site)
        return terms.at(whole, (*terms.counters(site.depth - len(lane)), *point))
    else:
        return terms.TRUE
    return integers.truth(reader.decisive(mask, 1, site))


def read_element(reader: Reader, op: memref.Access) -> None:
    """A load or a store of one element."""
    access = element(reader, op.memref, _start_of(reader, op), reader.site)
    if op.is_store:
        store(reader, access, reader.node(op.element))
    else:
        reader.define(op.element, loaded_value(reader, op.element, load(reader, access)))


def read_at_one_address(reader: Reader, op: LaneAccess) -> Node:
    """For an atomic op or a prefetch: the address, as data. A prefetch's need not exist."""
    view, indices = reader.view(op.memref), _start_of(reader, op)
    if not op.by_address:
        element(reader, op.memref, indices, reader.site)
    layout = Layout(memrefs.address_in(view, indices), (), ())
    return reader.descriptor(replace(view, layout=layout, described=None))


def _has_distinct_elements(view: View) -> bool:
    """Whether it was shown that no two indices share an address."""
    while layout := view.layout:
        if len(layout.strides) == len(layout.sizes) and _is_nested(layout):
            return True
        steps = view.op.steps if isinstance(view.op, views.Subview) else ()
        if not view.source or not all(isinstance(step, int) and step for step in steps):
            return False
        view = view.source
    return False


def _is_nested(layout: Layout) -> bool:
    if not all(isinstance(number, int) for number in layout.numbers[1:]):
        return layout.strides == tuple(map(terms.plain, Layout.row_major(layout.sizes).strides))
    reach = 0
    for stride, size in sorted(zip(map(abs, layout.strides), layout.sizes)):
        if size > 1 and stride <= reach:
            return False
        reach += stride * max(size - 1, 0)
    return True
