"""Reads each op that has no region."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...ir import BufferType, Effect, MemoryAccess, Operation, Value
from ...ir.accesses import SizeOf
from ...ir.dialects import arith, cf, func, memref, vector, views
from ...ir.dialects.lanes import LaneAccess
from ...ir.layout import Layout
from ..index import terms
from ..index.coordinates import address_of
from ..index.terms import Term
from . import calls, elements, integers, memrefs, values
from .charts import Charts
from .model import Access, Node, NotAffine, Site, View
from .reader import Reader


def read_statement(reader: Reader, op: Operation) -> None:
    """Adds what the op does to the program, and defines its results."""
    reader.op = op
    if isinstance(op, memref.Access):
        elements.read_element(reader, op)
    elif isinstance(op, views.View) and memrefs.can_describe(reader, op):
        memrefs.read_view(reader, op)
    elif isinstance(op, memref.ByteView) and memrefs.has_known_width(reader, op):
        memrefs.read_byte_view(reader, op)
    elif isinstance(op, memref.Allocation):
        memrefs.read_allocation(reader, op)
    elif isinstance(op, memref.GetGlobal):
        memrefs.read_global(reader, op)
    elif isinstance(op, memref.Dealloc):
        free(reader, reader.view(op.memref))
    elif (
        isinstance(op, memref.Dim | memref.Rank)
        and (size := memrefs.size_asked(reader, op)) is not None
    ):
        reader.define(op.results[0], reader.index_node(size))
    elif isinstance(op, views.DynamicReshape) and _has_ranks(reader, op):
        _read_reshape(reader, op)
    elif isinstance(op, vector.Transfer | vector.Contiguous) and _has_rows(op):
        elements.read_lanes(reader, op)
    elif body := calls.body_of(reader, op):
        calls.read_in_place(reader, op, body)
    elif _selects_one_memref(reader, op):
        reader.define(op.results[0], reader.view(op.operands[1]))
    elif isinstance(op, memref.ExtractPointer) and reader.common.survey.ignores_addresses:
        address = reader.common.input(object(), "an address", reader.site, reader.common.bits)
        reader.define(op.result, reader.index_node(address))
    elif op.is_inert:
        values.read_pure(reader, op)
        for source, target in op.flows() if isinstance(op.results[0].type, BufferType) else ():
            reader.view(target).root.sources.append(reader.view(source).root)
    elif not (op.is_transparent and _read_moves(reader, op)):
        whole = read_black_box(reader, op)
        if isinstance(op, views.AssumeAlignment):
            reader.values.update(dict.fromkeys(op.results, reader.view(op.memref)))
        else:
            values.define_results(reader, op.results, whole)


def _selects_one_memref(reader: Reader, op: Operation) -> bool:
    if not (isinstance(op, arith.Select) and isinstance(op.results[0].type, BufferType)):
        return False
    if op.operands[1] is not op.operands[2]:
        return False
    if not reader.is_old and not reader.is_as_before(op):
        reader.number(op.operands[0])  # which must not be poison
    return True


def _has_rows(op: LaneAccess) -> bool:
    return not op.by_address or all(a.dimension is not None or a.is_single for a in op.axes[:-1])


def _has_ranks(reader: Reader, op: views.DynamicReshape) -> bool:
    return reader.view(op.source).layout is not None and hasattr(op.result.type, "rank")


def _read_reshape(reader: Reader, op: views.DynamicReshape) -> None:
    bits, sizes = reader.bits_of(views.ranked(op.shape).element), []
    for dim in range(views.ranked(op.result).rank):
        loaded = elements.load(reader, elements.element(reader, op.shape, [dim], reader.site))
        sizes.append(integers.exact(reader.decisive(loaded, bits, reader.site), reader.common.bits))
    sizes = [reader.facts.simplified(size, reader.site.domain) for size in sizes]
    reader.define(op.result, memrefs.reshaped(reader, op, sizes))


def free(reader: Reader, view: View) -> None:
    """Ends the life of a memref's allocation."""
    reader.program.roots.setdefault(view.root.key, view.root)
    reader.program.frees.append(Access(view, reader.site, reader.position(), reader.op))


def length_of(reader: Reader, extent: int | Value | SizeOf) -> Term:
    """One size of an iteration space."""
    if not isinstance(extent, SizeOf):
        return reader.number(extent)
    layout = reader.view(extent.buffer).layout
    assert layout
    return layout.sizes[extent.dimension]


def flattest(reader: Reader, lengths: Sequence[Term]) -> Term:
    """Of some lengths that must be equal: a constant or a flattened shape, or else the last."""
    plain = (each for each in lengths if isinstance(each, int) or each in reader.common.factors)
    return next(plain, lengths[-1])


def counted(reader: Reader, site: Site, position: int, length: Term) -> tuple[Site, Term]:
    """The site in a loop from zero, and its index. One over a flattened shape becomes a nest."""
    if length == 1:
        return site, 0
    if not terms.is_affine(length):
        raise NotAffine
    factors = reader.common.factors.get(length, (length,))
    if len(factors) > 1 and not all(reader.facts.holds(each, site.domain) for each in factors):
        factors = (length,)  # the memref that has these sizes need not exist here
    inner = site.looped(position, factors)
    return inner, _flat_index(factors, site.depth)


@terms.remembered
def _flat_index(lengths: tuple[Term, ...], depth: int) -> Term:
    return address_of(Layout.row_major(lengths), terms.counters(depth + len(lengths), depth))


def _over(reader: Reader, lengths: Sequence[Term]) -> tuple[Site, list[Term]]:
    site, position, point = reader.site, reader.position(), []
    for length in lengths:
        site, index = counted(reader, site, position, length)
        point.append(index)
    return site, point


def element_at(reader: Reader, declared: MemoryAccess, site: Site, point: Sequence[Term]) -> Access:
    """What a declared access reaches at a point of its space."""
    assert declared.index_map
    inputs = [*point, *map(reader.number, declared.operands)]
    indices = map(terms.plain, declared.index_map.apply(inputs, terms.floor))
    return elements.element(reader, declared.buffer, list(indices), site)


def _read_moves(reader: Reader, op: Operation) -> bool:
    """Reads an op that only loads and stores, such as a copy. False if that cannot be followed."""
    declared = op.accesses()
    is_plain = all(each.index_map and each.is_certain and each.value for each in declared)
    if not (declared and is_plain) or any(each.space != declared[0].space for each in declared):
        return False
    if isinstance(op, memref.Copy) and not _has_one_meaning(reader, op):
        return False
    lengths = [length_of(reader, extent) for extent in declared[0].space]
    if isinstance(op, memref.Copy):
        others = (length_of(reader, SizeOf(op.source, dim)) for dim in range(len(lengths)))
        lengths = [flattest(reader, pair) for pair in zip(others, lengths)]
    site, point = _over(reader, lengths)
    accesses = [element_at(reader, each, site, point) for each in declared]
    if op.forbids_overlap and not _are_apart(reader, op, accesses):
        return False
    loaded: dict[Value | None, Node] = {}
    for each, access in zip(declared, accesses):
        if each.effect == Effect.READ:
            loaded[each.value] = elements.load(reader, access)
    source = reader.program.reads[-1] if loaded else None
    # Where its sides do not overlap, it is as if all loads came first.
    later = (*reader.site.loops, *[reader.position()] * (site.depth - reader.site.depth))
    for each, access in zip(declared, accesses):
        if each.effect != Effect.READ and each.value:
            if op.forbids_overlap:
                access = replace(access, site=site._replace(loops=later), copied=source)
                access.outer_depth = reader.site.depth
            elements.store(reader, access, loaded.get(each.value) or reader.node(each.value))
    for result in op.results:
        reader.define(result, elements.loaded_value(reader, result, loaded[result]))
    return True


def _has_one_meaning(reader: Reader, copy: memref.Copy) -> bool:
    """LLVM trusts a type that has no layout, while loads and stores trust the strides."""
    source, target = (reader.view(operand).layout for operand in copy.operands)
    assert source and target
    for first, second in zip(source.sizes, target.sizes):
        reader.require(
            terms.equal(first, second), f"{copy.source} and {copy.target} have one shape"
        )
    filled = reader.site.domain.where(*(size - 1 for size in target.sizes))
    return all(
        reader.facts.holds(terms.equal(stride, dense), filled.where(size - 2))
        for operand, layout in zip(copy.operands, (source, target))
        for size, stride, dense in zip(*layout[1:], Layout.row_major(layout.sizes).strides)
        if views.ranked(operand).is_identity
    )


def _are_apart(reader: Reader, op: Operation, accesses: Sequence[Access]) -> bool:
    """False if the module itself shows that the two sides may overlap.

    What such a copy does depends on its lowering, so it must stay as it is. Between memrefs that
    come from different places, an overlap is undefined.
    """
    program, (read, write) = reader.program, (accesses[0], accesses[-1])
    if not program.may_overlap(read.root, write.root):
        return True
    if read.root.key != write.root.key:
        first, second = ({o.identity for o in program.origins_of(a.root)} for a in (read, write))
        are_whole = all(a.view.is_inside and not a.view.source for a in (read, write))
        have_no_offsets = all(
            views.ranked(a.root.value).is_identity
            for a in (read, write)
            if are_whole and a.root.value
        )
        return first.isdisjoint(second) or (are_whole and have_no_offsets)
    key = read.root.key, read.address, write.address
    if key not in reader.common.unmodelled:
        if Charts(reader.common).is_copy_defined(read, write, reader.site.depth):
            return True
        reader.common.unmodelled.add(key)
    return False


def read_black_box(reader: Reader, op: Operation) -> Node:
    """An op whose meaning is not known is a function of its operands and of the memory it reads."""
    own, declared = reader.common.survey.own_summary(op), op.accesses()
    signature, others, operands = values.signature_of(op), [], op.operands
    is_mapped = bool(declared) and all(each.index_map for each in declared)
    if isinstance(op, LaneAccess):
        ahead, after = op.other_operands
        operands, others, is_mapped = (
            (*ahead, *after),
            [elements.read_at_one_address(reader, op)],
            False,
        )
        signature = op.name, frozenset(op.attributes.items())
        if op.by_address and not op.results and not operands:
            return others[0]  # a prefetch does nothing
    elif is_mapped and not op.forbids_overlap and _is_layout_free(reader, declared):
        # An op that reads its own output is another function.
        written = [each.buffer for each in declared if Effect.WRITE in each.effect]
        signature = signature, tuple(v is buffer for buffer in written for v in operands)
        operands = tuple(v for v in operands if all(each.buffer is not v for each in declared))
    else:
        is_mapped = False
        signature = signature, op.forbids_overlap and tuple(v.type for v in operands)
    targets = []
    for each in declared if is_mapped else ():
        site, point = _over(reader, [length_of(reader, extent) for extent in each.space])
        access = element_at(reader, each, site, point)
        sizes = access.view.layout.sizes if access.view.layout else ()
        others += [elements.load(reader, replace(access)), *map(reader.index_node, sizes)]
        targets += [access] if Effect.WRITE in each.effect else []
    whole = values.applied(reader, op, signature, operands, others)
    if not is_mapped or own.ambient:
        touches = {}
        for buffer, effect in () if is_mapped else own.buffers.items():
            root = reader.view(buffer).root
            is_read = effect & Effect.CAPTURE and op.is_terminator
            touches[root] = touches.get(root, Effect.NONE) | (Effect.READ if is_read else effect)
        # The caller sees all that it can reach.
        ambient = own.ambient | Effect.READ if isinstance(op, func.Return) else own.ambient
        event = reader.event(op.name, [whole], touches, ambient)
        whole = reader.apply(("event", event.number), is_tied=True)
    else:
        reader.require_as_before(whole, None)
    for k, access in enumerate(targets):
        later = (*reader.site.loops, *[reader.position()] * (access.site.depth - reader.site.depth))
        site, _ = reader.lanes(access.view.element, access.site)
        written = values.part_of(reader, whole, ("element", k), site)
        elements.store(reader, replace(access, site=access.site._replace(loops=later)), written)
    condition = isinstance(op, cf.Assert) and integers.truth(reader.number(op.condition))
    if own.may_stop:
        reader.pass_stop()
    if condition is not False and reader.is_old:
        reader.require(condition, "")
    return whole


def _is_layout_free(reader: Reader, declared: Sequence[MemoryAccess]) -> bool:
    """Whether any memrefs with the same contents would do, as none that it writes meets another."""
    charts = Charts(reader.common)
    return not any(
        reader.program.may_overlap(first.root, second.root)
        and not charts.are_apart(first, second, reader.site)
        for written in declared
        for other in declared
        if Effect.WRITE in written.effect and other.buffer is not written.buffer
        for first, second in [(reader.view(written.buffer), reader.view(other.buffer))]
    )
