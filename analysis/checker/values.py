"""Reads the pure ops on scalars and vectors."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence

from ...ir import BufferType, Operation, TensorType, Value, VectorType
from ...ir.affine import AffineMap
from ...ir.attributes import IntegerAttr
from ...ir.dialects import affine, arith, gpu, ub, vector
from ...ir.dialects.gpu.threads import Query
from ...ir.layout import Layout
from ...ir.literals import elements_in
from ...ir.types import element_of
from ..index import terms
from ..index.terms import Term
from ..outcomes import VIEW_WITHIN_BASE, unknown, where
from . import integers, memrefs
from .folding import folded
from .model import Constant, Integer, Moved, Node, Site, Unwritten
from .reader import Reader
from .sameness import kept_text, stated_attributes


def signature_of(op: Operation, *, by_lane: bool = False) -> Hashable:
    """All that decides what an op computes from its operands. Layouts are among the operands."""

    def kind(value: Value) -> Hashable:
        type_ = value.type
        if isinstance(type_, BufferType):
            return type_.element, type_.space
        return element_of(type_) if by_lane else type_

    attributes = frozenset(stated_attributes(op).items())
    # The type of a memref that the op makes is a claim about its sizes and its layout.
    is_handed_on = by_lane or any(op.flows())
    results = tuple(kind(each) if is_handed_on else each.type for each in op.results)
    types = tuple(map(kind, op.operands)), results
    return op.name, kept_text(op), attributes, types, op.segments if op.operand_fields else ()


def read_pure(reader: Reader, op: Operation) -> None:
    """Defines the results of an op that only computes them."""
    if op.loop_position is not None and not (op.parent and op.parent.is_transparent):
        raise unknown(f"{where(op)} counts a loop that is not understood")
    if isinstance(op, affine.Application | affine.MixedRadix):
        found = _affine(reader, op)
    elif op.loop_position is not None and reader.loop_indices:
        found = [reader.index_node(reader.loop_indices[op.loop_position])]
    elif len(op.results) == 1 and (node := _by_lane(reader, op)):
        found = [node]
    else:
        # The host's thread is not the device's, so a query gives another number inside a launch.
        around = op.ancestors() if isinstance(op, Query) else ()
        launches = sum(isinstance(outer, gpu.Launch) for outer in around)
        whole = applied(reader, op, (signature_of(op), launches), op.operands)
        if op.can_fail:
            reader.require_as_before(whole, op.results[0] if op.results else None)
        define_results(reader, op.results, whole)
        return
    for result, node in zip(op.results, found):
        reader.define(result, node)


def applied(
    reader: Reader,
    op: Operation,
    signature: Hashable,
    operands: Sequence[Value],
    others: Sequence[Node] = (),
) -> Node:
    """An op of which nothing is known but that it is a function of these values, all lanes."""
    vectors = [
        (reader.node(v), len(v.type.shape)) for v in operands if isinstance(v.type, VectorType)
    ]
    scalars = [reader.node(v) for v in operands if not isinstance(v.type, VectorType)]
    return reader.apply(
        signature,
        scalars,
        [*vectors, *((node, node.site.depth - reader.site.depth) for node in others)],
    )


def part_of(reader: Reader, whole: Node, label: Hashable, site: Site) -> Node:
    """One of the values that a node stands for, at each point of a wider site."""
    point = terms.counters(site.depth, whole.site.depth)
    return reader.apply(
        ("part", label), [whole, *(reader.index_node(i, site) for i in point)], (), site
    )


def define_results(reader: Reader, results: Sequence[Value], whole: Node) -> None:
    """Makes each value a part of one node."""
    for k, result in enumerate(results):
        part = part_of(reader, whole, k, reader.lanes(result.type)[0])
        is_memref = isinstance(result.type, BufferType)
        reader.define(result, memrefs.unknown_view(reader, result, part) if is_memref else part)


def _affine(reader: Reader, op: affine.Application | affine.MixedRadix) -> list[Node]:
    if isinstance(op, affine.Application):
        results = apply_map(reader, op.map, op.inputs)
        found = [(terms.maximum if isinstance(op, affine.Max) else terms.minimum)(*results)]
    else:
        found = _digits(reader, op)
    if all(map(integers.is_small, found)):
        return [reader.index_node(term) for term in found]
    whole = applied(reader, op, signature_of(op), op.operands)
    return [part_of(reader, whole, k, reader.site) for k in range(len(found))]


def apply_map(reader: Reader, map_: AffineMap, inputs: Sequence[Value | Term]) -> list[Term]:
    """The results of an affine map. None may overflow, and each divisor must be positive."""

    def require_to_fit(term: Term) -> None:
        if term not in numbers:
            reader.require(terms.fits(term, reader.common.bits), "an affine expression fits")

    def check(dividend: Term, divisor: Term) -> None:
        reader.require(terms.plain(divisor - 1), "a divisor is positive")
        require_to_fit(terms.plain(dividend))

    numbers = [reader.number(each) if isinstance(each, Value) else each for each in inputs]
    results = [terms.plain(result) for result in map_.apply(numbers, terms.floor, check)]
    for result in results:
        require_to_fit(result)
    return results


def _digits(reader: Reader, op: affine.MixedRadix) -> list[Term]:
    sizes = [reader.number(size) for size in op.basis]
    results = [terms.plain(each) for each in op.formulas(reader.number, terms.floor)]
    if isinstance(op, affine.Linearize):
        digits = [reader.number(digit) for digit in op.digits]
        weights = op.weights(len(digits), reader.number)
        parts = [digit * weight for digit, weight in zip(digits, weights)]
        fitting = [*weights, *parts, *(sum(parts[: k + 1]) for k in range(len(parts)))]
        is_below = (size - 1 - digit for digit, size in zip(reversed(digits), reversed(sizes)))
        rules = [*is_below, *digits[1:], *sizes] if op.disjoint else []
    else:
        fitting, rules = [math.prod(sizes)], [size - 1 for size in sizes]
        if isinstance(op, affine.Delinearize) and len(sizes) == len(results):
            _require_outer_bound(reader, reader.number(op.linear), terms.plain(fitting[0]))
    for rule in (*rules, *(terms.fits(each, reader.common.bits) for each in fitting)):
        reader.require(terms.plain(rule), f"the digits of {op.name} suit its basis")
    return results


def _require_outer_bound(reader: Reader, index: Term, bound: Term) -> None:
    """MLIR may fold by an outer bound or ignore it. So a new one must be true, or be an old one."""
    was_stated = reader.common.input(("outer bound", index, bound), "?", reader.site)
    is_true = terms.FALSE if reader.is_old else terms.below(index, bound)
    reader.require(terms.any_of(was_stated, is_true), "an index is within its outer bound")


def _by_lane(reader: Reader, op: Operation) -> Node | None:
    """The result, if each lane of it is known apart from the others."""
    type_ = op.results[0].type
    if any(isinstance(v.type, BufferType | TensorType) for v in (*op.operands, *op.results)):
        return None
    site, lane = reader.lanes(type_)
    if isinstance(op, arith.Constant):
        return _constant(reader, op, site)
    if isinstance(op, ub.Poison):
        return Unwritten(site, reader.position())
    if isinstance(op, arith.Elementwise | arith.Select):
        return _elementwise(reader, op, site, lane)
    if isinstance(op, vector.CreateMask | vector.ConstantMask) and not getattr(
        type_, "scalable", ()
    ):
        limits = op.limits
        if isinstance(op, vector.CreateMask):
            nodes = [reader.node(limit) for limit in op.limits]
            numbers = [node for node in nodes if isinstance(node, Integer)]
            if len(numbers) < len(nodes):
                return None
            limits = [integers.exact(node.term, node.bits) for node in numbers]
        inside = terms.all_of(*(limit - 1 - i for limit, i in zip(limits, lane or [0])))
        return Integer(site, reader.position(), integers.flag_of(inside), 1)
    cases = _lane_sources(reader, op, lane)
    if cases is None:
        return None
    if len(cases) == 1:
        found = reader.lane_of(cases[0][1], cases[0][2], site)
        if not lane or found.site.depth == site.depth:
            return found
        if isinstance(found, Integer):
            return Integer(site, reader.position(), found.term, found.bits)
    prefixed = [(c, n, (*terms.counters(n.site.depth - len(at)), *at)) for c, n, at in cases]
    return Moved(site, reader.position(), prefixed)


def _constant(reader: Reader, op: arith.Constant, site: Site) -> Node | None:
    literal, bits = op.attributes["value"], reader.bits_of(op.result.type)
    if isinstance(literal, IntegerAttr):
        return Integer(site, reader.position(), terms.wrap(literal.value, bits), bits)
    elements = elements_in(literal)
    if not elements or not (elements := elements.splat()):
        return None
    if integers.is_integer(op.result.type):
        number = int.from_bytes(elements.data, "little")
        return Integer(site, reader.position(), terms.wrap(number, bits), bits)
    return Constant(site, reader.position(), elements)


def _elementwise(reader: Reader, op: Operation, site: Site, lane: Sequence[Term]) -> Node:
    operands = [
        reader.lane_of(reader.node(v), lane if isinstance(v.type, VectorType) else (), site)
        for v in op.operands
    ]
    node = reader.apply(signature_of(op, by_lane=True), operands, (), site)
    if isinstance(op, arith.Division) and op.can_fail:
        _require_divisor(reader, op, operands, node)
    numbers = [each.term for each in operands if isinstance(each, Integer)]
    if len(numbers) == len(operands) and integers.has_formula(node) and not integers.flags_of(op):
        term = integers.formula(op, numbers, reader.common)
        if term is not None:
            simpler = reader.facts.simplified(term, site.domain)
            bits = reader.bits_of(op.results[0].type)
            if simpler != term and (wrapped := integers.rewrapped(simpler, bits)) != simpler:
                simpler = reader.facts.simplified(wrapped, site.domain)
            term = term if reader.common.doubtful(term) - terms.inputs_in(simpler) else simpler
            return Integer(site, node.position, term, bits, node)
    if isinstance(op, arith.Select) and isinstance(flag := operands[0], Integer):
        condition = integers.truth(integers.exact(flag.term, 1))
        if terms.is_affine(condition) and not reader.common.doubtful(condition):
            arms = zip((condition, terms.TRUE), operands[1:])
            cases = [(when, arm, terms.counters(arm.site.depth)) for when, arm in arms]
            return Moved(site, node.position, cases)
    return folded(node, op, reader.common.data_layout)


def _require_divisor(reader: Reader, op: arith.Division, operands: list[Node], node: Node) -> None:
    bits = reader.bits_of(op.rhs.type)
    divisor = reader.decisive(operands[1], bits, node.site)
    assumption = VIEW_WITHIN_BASE if _is_made_of_sizes(reader, divisor) else ""
    is_not_zero = terms.negated(terms.equal(divisor, 0))
    reader.require(is_not_zero, "a divisor is not zero", node.site, assumption)
    site = node.site.where(terms.equal(divisor, -1))
    if not op.is_unsigned and site.domain.points:
        dividend = reader.decisive(operands[0], bits, site)
        reader.require(
            dividend - 1 + (1 << bits - 1), "a quotient does not overflow", site, assumption
        )


def _is_made_of_sizes(reader: Reader, divisor: Term) -> bool:
    """An index into an argument is found by dividing by its sizes, and only that may be assumed."""
    roots = (reader.program.old or reader.program).roots.values()
    layouts = (root.layout for root in roots if root.kind == "argument" and root.layout)
    sizes = (size for layout in layouts for size in layout.sizes)
    return terms.inputs_in(divisor) <= terms.inputs_in(*sizes)


_Case = tuple[Term, Node, tuple[Term, ...]]


def _lane_sources(reader: Reader, op: Operation, lane: tuple[Term, ...]) -> list[_Case] | None:
    """For an op that only moves lanes: where each comes from."""
    shapes = [getattr(value.type, "shape", ()) for value in op.operands]
    nothing = terms.TRUE, Unwritten(reader.site, reader.position()), ()
    if isinstance(op, vector.Broadcast):
        own = lane[len(lane) - len(shapes[0]) :]
        pairs = zip(own, reader.lengths(op.source.type))
        return [(terms.TRUE, reader.node(op.source), tuple(0 if n == 1 else i for i, n in pairs))]
    if isinstance(op, vector.ShapeCast):
        at = _reshaped(lane, reader.lengths(op.result.type), reader.lengths(op.source.type))
        return None if at is None else [(terms.TRUE, reader.node(op.source), at)]
    if isinstance(op, vector.Shuffle) and shapes[0]:
        cases, rows = [], shapes[0][0]
        for row, pick in enumerate(op.picks):
            source, at = (op.first, pick) if pick < rows else (op.second, pick - rows)
            if pick >= 0:
                cases.append((terms.equal(lane[0], row), reader.node(source), (at, *lane[1:])))
        return [*cases, nothing]
    if not isinstance(op, vector.Extract | vector.Insert):
        return None
    part = op.result if isinstance(op, vector.Extract) else op.value
    shape = shapes[op.operands.index(op.vector)]
    if getattr(part.type, "shape", ()) != shape[len(op.position) :]:
        return None
    at = tuple(reader.number(entry) for entry in op.position)
    inside = terms.all_of(*map(terms.below, at, shape))
    if not all(map(terms.is_affine, at)):
        return None
    if isinstance(op, vector.Extract):
        return [(inside, reader.node(op.vector), (*at, *lane)), nothing]
    is_there = terms.all_of(*map(terms.equal, lane, at))
    inserted = is_there, reader.node(op.value), lane[len(at) :]
    return [inserted, (inside, reader.node(op.vector), lane), nothing]


def _reshaped(
    lane: Sequence[Term], lengths: Sequence[Term], other: Sequence[Term]
) -> tuple[Term, ...] | None:
    """The lane with the same rank in row-major order, in a vector of another shape."""
    if [n for n in lengths if n != 1] == [n for n in other if n != 1]:
        moving = iter(i for i, n in zip(lane, lengths) if n != 1)
        return tuple(0 if n == 1 else next(moving) for n in other)
    if not all(isinstance(n, int) for n in (*lengths, *other)):
        return None
    rank = Layout.row_major(lengths).address(lane)
    digits = (terms.floor(rank, stride) for stride in Layout.row_major(other).strides)
    return tuple(terms.plain(digit - terms.floor(digit, n) * n) for digit, n in zip(digits, other))
