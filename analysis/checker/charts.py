"""Gives each access its coordinates, and tells whether two accesses meet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from ..index import coordinates, relations, terms
from ..index.boxes import BoundingBox
from ..index.coordinates import Coordinates, locate
from ..index.facts import Domain, is_certain_at
from ..index.relations import Relation
from ..index.terms import Term
from .model import Access, Chart, Site, View
from .program import Common, ProgramModel

_LARGEST_BOUND = 1 << 30  # a wider range comes from a type, and would only slow isl down


class AccessRelation(NamedTuple):
    """The element that each instance of an access reaches. A lane's indices come last."""

    chart: Chart
    indices: tuple[Term, ...]
    elements: Relation


class Charts:
    """The relations of the accesses of both programs."""

    def __init__(self, common: Common) -> None:
        self.common, self.facts = common, common.facts
        self.relations_of: dict[Access, AccessRelation | None] = {}
        self.spans: dict[Access, tuple[float, float]] = {}
        self._indices: dict[Hashable, tuple[Term, ...] | None] = {}
        self._bounds: dict[Access, BoundingBox] = {}
        self._addresses: dict[Access, Term] = {}
        self._spelt_as: dict[Hashable, Access] = {}
        self._instances: dict[Domain, Relation] = {}
        self._boxes: dict[Access, Chart | None] = {}

    def address(self, access: Access) -> Term:
        """The address, made as plain as the facts allow."""
        if access not in self._addresses:
            domain = access.site.domain
            earlier = self._spelt_as.get((access.root.key, access.address, domain))
            if earlier and not access.is_old:
                return self.address(earlier)
            found = self._pinned(self.facts.simplified(access.address, domain), domain)
            self._addresses[access] = found
            # Two addresses in one allocation are equal if their low bits are.
            plainer = terms.modular(found, self.common.bits)
            if plainer != found and self.facts.holds(terms.fits(plainer, self.common.bits), domain):
                self._addresses[access] = plainer
            elif not access.is_old and (in_box := self._as_in_box(access, found)) is not None:
                self._addresses[access] = in_box
        return self._addresses[access]

    def _as_in_box(self, access: Access, address: Term) -> Term | None:
        """An old address with the same low bits. Unlike a new one, it is known to be in memory."""
        for box in (each for each in self._alike(access) if each.is_old):
            may_wrap = any(terms.modular(a, self.common.bits) != a for a in (address, box.address))
            system = self._system_of(box) if may_wrap else None
            if system and (indices := self.locate_in_box(access, box)) is not None:
                return system.address(indices)
        return None

    def _alike(self, access: Access) -> Iterator[Access]:
        """The accesses to the same elements of the same root whose addresses are not affine."""
        kind = access.view.shift, access.view.element
        others = self.common.nonlinear.get(access.root.key, ())
        return (other for other in others if (other.view.shift, other.view.element) == kind)

    def _pinned(self, term: Term, domain: Domain, whole: Term | None = None) -> Term:
        """With a constant for each factor of a product that the facts leave only one value.

        The products are those of the term, or of the address that it is an index of.
        """
        products = terms.monomials(term if whole is None else whole)
        factors = {atom for product, _ in products if len(product) > 1 for atom in product}
        fixed = {atom: self.facts.pinned(atom, domain) for atom in factors}
        return terms.replaced(term, lambda atom: fixed.get(atom, atom))

    def relation(self, access: Access) -> AccessRelation | None:
        """None if no coordinates were found in which the access is affine."""
        if access not in self.relations_of:
            self.relations_of[access] = None
            is_write = access.value is not None
            for chart, indices in self._candidates(access) if access.address is not None else ():
                if chart.is_injective or not is_write:
                    self.relations_of[access] = self.relation_in(
                        chart, (*indices, *access.lane), access.site
                    )
                    break
        return self.relations_of[access]

    def instances(self, site: Site) -> Relation:
        """Under `max-dim`, the sizes keep to the facts. isl can then read off the digits of an
        address in an arena, as it does where the sizes are static."""
        domain = site.domain
        if not (self.common.setting.max_dims and domain.points.parameters):
            return domain.points
        if domain not in self._instances:
            self._instances[domain] = self.facts.sharpened(domain)
        return self._instances[domain]

    def in_bounds(self, read: Access, instances: Relation) -> Relation:
        """Without those that leave the view: the old program has none, and `Safety` shows the same
        of the new. The facts say so too, but may take too many cases to."""
        if (relation := self.relation(read)) and terms.inputs_in(*relation.indices):
            instances = instances.within(self.bounded(read).domain())
        is_required = read.guard == terms.TRUE and not read.is_unchanged and read.view.layout
        if not (self.common.setting.max_dims and instances.parameters and is_required):
            return instances
        assert read.view.layout
        rules = map(terms.below, read.spelling[1], read.view.layout.sizes)
        affine = tuple(rule for rule in rules if terms.is_affine(rule))
        return instances.within(relations.points(read.site.depth, affine))

    def relation_in(self, chart: Chart, indices: tuple[Term, ...], site: Site) -> AccessRelation:
        """The relation with these indices."""
        elements = relations.function(site.depth, indices).within(self.instances(site))
        return AccessRelation(chart, indices, elements)

    def _candidates(self, access: Access) -> Iterator[tuple[Chart, tuple[Term, ...]]]:
        if terms.counters_in(access.view.shift):
            return
        if access.root.kind == "cell":  # it has one element, which needs no index
            yield Chart(access.root.key, 0, access.view.element, Coordinates(0, (), ())), ()
        is_affine = terms.is_affine(self.address(access))
        # The coordinates that other accesses need come first, so that all meet in them.
        tried = set[Coordinates]()
        for other in sorted(self._alike(access), key=lambda other: other.value is None):
            if chart := other.is_old and self._chart_of_box(other):
                if (indices := self.locate_in_box(access, other)) is not None:
                    yield chart, indices
            elif (
                is_affine
                and _may_be_part(access, other)
                and not self.have_apart_spans(access, other)
            ):
                relation = self.relation(other)
                # The coordinates of a box are injective at most where `locate_in_box` finds them.
                is_dense = relation and None in relation.chart.coordinates.sizes
                if relation and is_dense and relation.chart.coordinates not in tried:
                    tried.add(relation.chart.coordinates)
                    yield from self._located(access, relation.chart.coordinates)
        yield from self._in_root(access)
        yield from self._as_suggested(access)

    def _located(
        self, access: Access, system: Coordinates
    ) -> Iterator[tuple[Chart, tuple[Term, ...]]]:
        domain, view = access.site.domain, access.view
        sizes = view.layout.sizes if view.layout else ()
        own = tuple(index for index, size in zip(access.spelling[1], sizes) if size != 1)
        question = self.address(access), system, domain, access.indices, own
        if question not in self._indices:
            spelt = self.facts.simplified(access.address, domain)
            hints = (
                [self._pinned(self.facts.simplified(i, domain), domain, spelt) for i in each]
                for each in question[3:]
            )
            strides = tuple(self._pinned(stride, domain) for stride in system.strides)
            pinned = system._replace(strides=strides)
            self._indices[question] = locate(question[0], pinned, domain, self.facts, hints)
        if (indices := self._indices[question]) is not None:
            yield Chart(view.root.key, view.shift, view.element, system), indices

    def _in_root(self, access: Access) -> Iterator[tuple[Chart, tuple[Term, ...]]]:
        view, layout = access.view, access.root.layout
        if layout and layout.sizes and (view.shift, view.element) == (0, view.root.element):
            system = Coordinates.dense(layout.sizes, layout.offset)
            if system.strides == layout.strides:
                yield from self._located(access, system)

    def _as_suggested(self, access: Access) -> Iterator[tuple[Chart, tuple[Term, ...]]]:
        for system in coordinates.suggested_by(self.address(access)):
            yield from self._located(access, system)

    def _system_of(self, box: Access) -> Coordinates | None:
        """The coordinates in which each instance of an access is at its own counters."""
        offset, slopes = coordinates.slopes(self.address(box)) or (0, None)
        counters = terms.counters(box.site.depth - len(box.lane))
        if (
            slopes is None
            or box.site.extents is None
            or terms.counters_in(*box.site.extents)
            or box.guard != terms.TRUE
            or not slopes.keys() <= set(counters)
        ):
            return None
        strides = tuple(slopes.get(counter, 0) for counter in counters)
        return Coordinates(offset, box.site.extents[: len(counters)], strides)

    def _chart_of_box(self, box: Access) -> Chart | None:
        """The access's own coordinates, where no others make it affine."""
        if box not in self._boxes:
            self._boxes[box] = None
            if not any(self._in_root(box)) and not any(self._as_suggested(box)):
                self._boxes[box] = self._own_chart(box)
        return self._boxes[box]

    def _own_chart(self, box: Access) -> Chart | None:
        """An op that is undefined if it writes an element twice shows the chart to be injective."""
        if not (system := self._system_of(box)):
            return None
        moving = {terms.counter(k) for k, stride in enumerate(system.strides) if stride != 0}
        shared = (nest for nest in box.site.parallel if box.root.position < nest.position)
        nests = [set(nest.counters) for nest in shared if not nest.depth]
        is_once = bool(box.copied and not box.outer_depth) or any(moving <= n for n in nests)
        is_injective = box.value is not None and is_once
        return Chart(box.root.key, box.view.shift, box.view.element, system, is_injective)

    def choose(self, old: ProgramModel, new: ProgramModel) -> None:
        """Settles the charts that depend on all the accesses to a root."""
        by_root: dict[Hashable, list[Access]] = defaultdict(list)
        for access in (*old.reads, *old.writes, *new.reads, *new.writes):
            if access.address is not None:
                by_root[access.root.key].append(access)
        for accesses in by_root.values():
            kinds = {(each.view.shift, each.view.element) for each in accesses}
            if len(kinds) == 1 and not terms.counters_in(accesses[0].view.shift):
                self._share_addresses(accesses)
                self.relations_of.update(
                    self._in_own_chart(accesses) or self._in_flat_chart(accesses)
                )

    def _share_addresses(self, accesses: list[Access]) -> None:
        """A new address that may wrap is spelt as an old one that has the same low bits."""
        bits = self.common.bits
        unchecked = [each for each in accesses if not each.view.is_inside]
        old = {terms.modular(each.address, bits): each for each in unchecked if each.is_old}
        for access in (each for each in unchecked if not each.is_old):
            earlier = old.get(terms.modular(access.address, bits))
            if (
                earlier
                and earlier.address != access.address
                and earlier.site.domain == access.site.domain
            ):
                self._spelt_as[access.root.key, access.address, access.site.domain] = earlier

    def _in_own_chart(self, accesses: list[Access]) -> dict[Access, AccessRelation]:
        """Where the old code has one access, through a dynamic cast, its own indices are plainer
        than the root's. They are taken if they serve each new access too."""
        box, *others = accesses
        if any(each.is_old for each in others) or box.view.is_inside or not box.site.depth:
            return {}
        is_static = terms.is_affine(box.address) and not box.site.domain.points.parameters
        if is_static or not (chart := self._own_chart(box)):
            return {}
        relations_of = {}
        for each in accesses:
            indices = self.locate_in_box(each, box)
            if indices is None or (each.value and not chart.is_injective):
                return {}
            relations_of[each] = self.relation_in(chart, (*indices, *each.lane), each.site)
        return relations_of

    def _in_flat_chart(self, accesses: list[Access]) -> dict[Access, AccessRelation]:
        """Where all addresses are affine, but only some in the indices of a dynamic root."""
        root, view = accesses[0].root, accesses[0].view
        if not root.layout or not terms.inputs_in(*root.layout.strides):
            return {}
        if not all(terms.is_affine(self.address(each)) for each in accesses):
            return {}
        if len({relation and relation.chart for relation in map(self.relation, accesses)}) == 1:
            return {}
        chart = Chart(root.key, view.shift, view.element, coordinates.FLAT)
        return {
            each: self.relation_in(chart, (self.address(each), *each.lane), each.site)
            for each in accesses
        }

    def locate_in_box(self, access: Access, box: Access) -> tuple[Term, ...] | None:
        """An instance of an old access that has the same address, for each instance of this one."""
        system, domain = self._system_of(box), access.site.domain
        if (
            not system
            or not box.is_old
            or not is_certain_at(box.site.domain.progress, domain.progress)
        ):
            return None
        bits = self.common.bits
        strides = tuple(terms.modular(stride, bits) for stride in system.strides)
        system = system._replace(offset=terms.modular(system.offset, bits), strides=strides)
        address = self.facts.simplified(terms.modular(access.address, bits), domain)
        address = self._pinned(terms.modular(address, bits), domain)
        return locate(address, system, domain, self.facts, self._hints(access, address, system))

    def _hints(self, access: Access, address: Term, system: Coordinates) -> Iterator[list[Term]]:
        """Its own counters; then the indices of its view, or its counters, by their strides."""
        domain, layout, bits = access.site.domain, access.view.layout, self.common.bits
        yield [i if s != 0 else 0 for i, s in zip(terms.counters(domain.depth), system.strides)]
        if layout:
            _, in_offset = coordinates.slopes(terms.modular(layout.offset, bits)) or (0, {})
            indices = (self.facts.simplified(index, domain) for index in access.own_indices)
            strides = (terms.modular(stride, bits) for stride in layout.strides)
            steps = [*zip(indices, strides), *in_offset.items()]
            yield from coordinates.by_stride(address, steps, system)
        _, slopes = coordinates.slopes(address) or (0, {})
        yield from coordinates.by_stride(address, slopes.items(), system)

    # Meeting

    def meeting(self, read: Access, instances: Relation, write: Access) -> Relation:
        """For some instances of a read, those of a write in its chart with the same element."""
        relation = self.relations_of[read]
        assert relation
        return relation.elements.within(instances).then(self.bounded(write).inverse()).solved()

    def span(self, access: Access) -> tuple[float, float]:
        """Bounds on the bytes that an access reaches: the first, and the one after the last."""
        if access not in self.spans:
            self.spans[access] = self._bytes(access.view, self.address(access), access.site.domain)
        return self.spans[access]

    def box(self, access: Access) -> BoundingBox:
        """Bounds on each index of an access that has a relation."""
        if access not in self._bounds:
            relation, domain = self.relations_of[access], access.site.domain
            assert relation
            self._bounds[access] = tuple(self.facts.extremes(i, domain) for i in relation.indices)
        return self._bounds[access]

    def bounded(self, access: Access) -> Relation:
        """The elements that it reaches. An index that is an input keeps to what the facts allow."""
        relation = self.relations_of[access]
        assert relation
        if not terms.inputs_in(*relation.indices):
            return relation.elements
        indices = terms.counters(len(relation.indices))
        limits = _limits((i, *ends) for i, ends in zip(indices, self.box(access)))
        return (
            relation.elements.inverse()
            .within(relations.points(len(relation.indices), limits))
            .inverse()
        )

    def width(self, view: View) -> int:
        """The bytes of one element. Where that is not known, no view has another type."""
        return (view.element and view.element.size_in_bytes(self.common.data_layout)) or 1

    def _bytes(self, view: View, address: Term, domain: Domain) -> tuple[float, float]:
        first = terms.plain(self.facts.simplified(view.shift, domain) + address * self.width(view))
        least, greatest = self.facts.extremes(first, domain)
        return least, greatest + self.width(view)

    def have_apart_spans(self, first: Access, second: Access) -> bool:
        """Whether two accesses to one root were shown to keep to different bytes."""
        (start, end), (other_start, other_end) = self.span(first), self.span(second)
        return end <= other_start or other_end <= start

    def are_apart(self, first: View, second: View, site: Site) -> bool:
        """Whether two memrefs were shown to keep to different bytes of one root."""
        accesses = []
        for view in (first, second):
            if not view.layout or len(view.layout.strides) < len(view.layout.sizes):
                return False
            inner = site.looped(0, view.layout.sizes)
            address = view.layout.address(terms.counters(inner.depth, site.depth))
            accesses.append(Access(view, inner, 0, address=terms.plain(address)))
        return first.root.key == second.root.key and self.have_apart_spans(*accesses)

    def coordinates(self, first: Access, second: Access) -> list[tuple[Term, Term]] | None:
        """Pairs of terms that are all equal just where two accesses meet, if there are any."""
        here, there = self.relation(first), self.relation(second)
        if here and there and here.chart == there.chart and here.chart.is_injective:
            return list(zip(here.indices, there.indices))
        if (first.root.key, first.view.element) != (second.root.key, second.view.element):
            return None
        pair = tuple(self.address(each) for each in (first, second))
        is_in_step = first.view.shift == second.view.shift and not terms.counters_in(
            first.view.shift
        )
        return [(pair[0], pair[1]), *zip(first.lane, second.lane)] if is_in_step else None

    def is_copy_defined(self, read: Access, write: Access, shared: int) -> bool:
        """Whether the sides of a copy within one root are apart, or else the very same elements."""
        pairs, domain = self.coordinates(read, write), read.site.domain
        if pairs is None:
            return self.have_apart_spans(read, write)
        own = domain.depth - shared

        def at_instance(term: Term, number: int) -> Term:
            start = shared + number * own
            return terms.at(term, (*terms.counters(shared), *terms.counters(start + own, start)))

        inside = [at_instance(each, k) for k in range(3) for each in domain.conditions]
        meets = [terms.equal(at_instance(a, 0), at_instance(b, 1)) for a, b in pairs]
        is_same = terms.all_of(
            *(terms.equal(at_instance(a, 2), at_instance(b, 2)) for a, b in pairs)
        )
        meeting = Domain(shared + 3 * own, (*inside, *meets), domain.progress)
        return self.facts.holds(is_same, meeting)


def _limits(ranges: Iterable[tuple[Term, float, float]]) -> tuple[Term, ...]:
    """The conditions that keep each term to its range, where that is small."""
    small = [(i, low, high) for i, low, high in ranges if high - low < _LARGEST_BOUND]
    return tuple(terms.below(i - low, high - low + 1) for i, low, high in small)


def _may_be_part(access: Access, other: Access) -> bool:
    """Whether an access seems to take the same buffer as another, where a root holds several."""
    is_direct = access.view.is_inside or access.view.layout == other.view.layout
    return is_direct or not terms.inputs_in(access.address).isdisjoint(
        terms.inputs_in(other.address)
    )
