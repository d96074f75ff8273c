"""Compares constants by their bits. A global is decoded only if the sides read different ones."""

from __future__ import annotations

from ...ir import Module
from ...ir.layout import Layout
from ...ir.literals import Elements, elements_in
from ..index import relations, terms
from ..index.relations import Relation
from .charts import Charts
from .dataflow import Peek
from .model import Constant, Integer, Node


def hold_the_same(charts: Charts, old: Node, new: Node, pairs: Relation) -> bool:
    """Whether both nodes are constants, or elements of such, that are equal on each pair."""
    number, other = (old, new) if isinstance(old, Integer) else (new, old)
    found = [_table(charts, node) for node in (old, new)]
    if isinstance(number, Integer) and (table := found[other is new]):
        if not isinstance(number.term, int):
            return False
        data = (number.term % (1 << number.bits)).to_bytes(table[0].width, "little")
        found[other is old] = Elements(table[0].type, table[0].width, data), _first(number)
    if not (found[0] and found[1]) or found[0][0].type != found[1][0].type:
        return False
    (old_elements, old_at), (new_elements, new_at) = found[0], found[1]
    # The instances of the side with more of them are listed, and the other side follows those.
    if old_at.outputs < new_at.outputs:
        return _agree(new_elements, old_elements, new_at, pairs.inverse().then(old_at))
    return _agree(old_elements, new_elements, old_at, pairs.then(new_at))


def _first(node: Node) -> Relation:
    return relations.function(node.site.depth, (0,))


def _table(charts: Charts, node: Node) -> tuple[Elements, Relation] | None:
    """Some elements, and for each instance the indices in them and then the address."""
    if isinstance(node, Constant):
        return node.elements, _first(node)
    if not isinstance(node, Peek) or node.access.root.kind != "constant":
        return None
    access, declaration = node.access, node.access.root.declaration
    literal = declaration and declaration.attributes.get("initial_value")
    is_plain = (access.view.shift, access.view.element) == (0, access.root.element)
    if not (declaration and literal and is_plain and access.root.is_whole):
        return None
    file = declaration.outermost
    elements = elements_in(literal, file.footer if isinstance(file, Module) else ())
    if elements and (splat := elements.splat()):
        return splat, _first(node)
    if not elements or not (relation := charts.relation(access)):
        return None
    address = relation.chart.coordinates.address(relation.indices)
    return elements, relations.function(node.site.depth, (*relation.indices, address))


def _agree(first: Elements, second: Elements, own: Relation, other: Relation) -> bool:
    """Both relations start from the same instances. Each convex piece must be a strided box."""
    links = own.inverse().then(other)
    for piece in links.for_any(tuple(links.parameters)).pieces():
        rank, points = piece.inputs - 1, piece.flattened()
        ends = [points.extremes(counter) for counter in terms.counters(rank)]
        bounded = [(low, high) for low, high in ends if low is not None and high is not None]
        if len(bounded) < rank:
            return False
        corner, sizes = [low for low, _ in bounded], tuple(high - low + 1 for low, high in bounded)
        both = terms.counter(rank), terms.counter(points.inputs - 1)
        layouts = [_layout(points, address, corner, sizes) for address in both]
        gathered = [layout and each.at(layout) for each, layout in zip((first, second), layouts)]
        if not gathered[0] or not gathered[1] or gathered[0].data != gathered[1].data:
            return False
    return True


def _layout(
    points: Relation, address: terms.Atom, corner: list[int], sizes: tuple[int, ...]
) -> Layout | None:
    """The address over the box, if it is linear in the indices."""

    def address_at(point: list[int]) -> int | None:
        fixed = tuple(map(terms.equal, terms.counters(len(point)), point))
        there = points & relations.points(points.inputs, fixed)
        return there.extremes(address)[0] if there else None

    first = address_at(corner)
    steps = [
        [x + (k == dim and size > 1) for k, x in enumerate(corner)]
        for dim, size in enumerate(sizes)
    ]
    nexts = [address for address in map(address_at, steps) if address is not None]
    if first is None or len(nexts) < len(steps):
        return None
    layout = Layout(first, sizes, tuple(each - first for each in nexts))
    guess = layout.address([i - x for i, x in zip(terms.counters(len(corner)), corner)])
    return (
        layout
        if points <= relations.points(points.inputs, (terms.equal(guess, address),))
        else None
    )
