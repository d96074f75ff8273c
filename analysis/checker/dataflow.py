"""For each read of one program, the instance that last wrote that element.

Where the last write is in other coordinates, or to a root that may overlap, a read *peeks* into the
whole *state* of memory after that write.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeGuard

from ..index import relations, terms
from ..index.coordinates import Coordinates
from ..index.relations import Relation
from .charts import Charts
from .echoes import Echoes
from .model import Access, Chart, Moved, Node, Read, Root, Segment, Site, Unwritten, View
from .program import ProgramModel
from .writes import Writes, is_in_loops, nest_of, path_of

Link = tuple[Node, Relation]  # a node, and its instance for each instance of another
_MOST_PIECES = 12  # of one link; a union takes time with the square of its pieces
_OWN_INDICES = Coordinates(0, (), ())  # of a root that is handed on, whose layout may vary


@dataclass(eq=False)
class State(Node):
    """The memory of a root just after a write; with none, at the start."""

    root: Root
    write: Access | None


@dataclass(eq=False)
class Peek(Node):
    """What an access finds in a state of memory."""

    access: Access
    state: Link


@dataclass(eq=False)
class Phi(Node):
    """What memory holds where segments join: one element on each instance, or else a whole root."""

    access: Access
    is_handed_on: bool = False  # the root arrives here, and the counters are its own indices


class Written(NamedTuple):
    """The elements that the writes in one chart reach."""

    chart: Chart
    elements: Relation


class Dataflow:
    """Finds sources when they are first asked for."""

    def __init__(self, program: ProgramModel, charts: Charts | None = None) -> None:
        self.program, self.charts = program, charts or Charts(program.common)
        self.is_exact = True  # no instance was given more origins than its one
        self.stops: Collection[Node] = ()  # moves that are not looked through from a later read
        self.poison = Unwritten(program.start, 0)
        self.writers: dict[Read, list[tuple[Access | None, Relation]]] = {}
        self.echoes = Echoes(program, self.charts, self._writes_of, self.sources)
        self._origins: dict[Node, list[Link]] = {}
        self._open: set[Node] = set()
        self._made: dict[Hashable, Node] = {}
        self._skipped: dict[Access, Written] = {}
        self._writes: dict[Segment, Writes] = {}
        self._wanted: dict[Node, Relation] = {}  # where only some instances matter

    # Looking through moves

    def origins(self, node: Node) -> list[Link]:
        """Where the value was computed, with each move looked through."""
        if not isinstance(node, Read | Moved):
            return [(node, relations.identity(node.site.depth))]
        return self._closed(node)

    def _is_looked_through(self, node: Node) -> TypeGuard[Read | Moved]:
        return isinstance(node, Read | Moved) and node not in self.stops

    def _closed(self, node: Read | Moved) -> list[Link]:
        """The result may still name a move that is being closed further out."""
        known = self._origins.get(node)
        if known is not None and not any(self._is_looked_through(each) for each, _ in known):
            return known
        self._open.add(node)
        found: dict[Node, list[Relation]] = defaultdict(list)
        for source, link in self.sources(node) if known is None else known:
            if self._is_looked_through(source) and source not in self._open:
                links = [(each, link.then(rest)) for each, rest in self._closed(source)]
            else:
                links = [(source, link)]
            for origin, path in (each for each in links if each[1]):
                paths = found[origin]
                is_short = paths and paths[-1].piece_count < _MOST_PIECES
                paths.append(paths.pop() | path if is_short else path)
        self._open.remove(node)
        circles = found.pop(node, None)
        links = [(origin, path) for origin, paths in found.items() for path in paths]
        if circles:
            earlier, is_exact = functools.reduce(operator.or_, circles).closure()
            self.is_exact &= is_exact
            links = [(origin, path | earlier.then(path)) for origin, path in links]
        self._origins[node] = links
        return links

    def sources(self, node: Read | Moved) -> list[Link]:
        """What each instance takes its value from, one step back."""
        rest = self._wanted[node] if node in self._wanted else self.charts.instances(node.site)
        if isinstance(node, Read):
            return list(self._of_read(node, self.charts.in_bounds(node.access, rest)))
        found = []
        for condition, source, point in node.cases:
            chosen = rest & relations.points(rest.inputs, (condition,))
            found.append((source, relations.function(rest.inputs, point).within(chosen)))
            rest -= chosen
        return found

    # Last writes

    def _of_read(self, read: Read, rest: Relation) -> Iterator[Link]:
        access, segment = read.access, read.site.segment
        writers = self.writers[read] = []
        for statement, depth in self._on_same_trip(access):
            for write, link in self._last_writes(access, statement, rest, same_trips=depth):
                writers.append((write, link))
                yield self._written(access, write, link)
                rest -= link.domain()
            if not rest:
                return
        while rest:
            last = nest_of(access) if segment is read.site.segment else math.inf
            for nest in self._nests(access, segment, last):
                if nest_of(nest[0]) < last and self._is_one_other_chart(nest, access):
                    writers.append((nest[0], rest))
                    yield self._found_in(access, self._state_after(access.root, nest[0]), rest)
                    return
                for write, link in self._last_writes(access, nest, rest):
                    writers.append((write, link))
                    yield self._written(access, write, link)
                    rest -= link.domain()
                if not self._may_run(rest, read):
                    return
            if segment.is_join and not self._passes_by(access, segment):
                yield self._at_entry(access, segment, rest)
                return
            if not (earlier := segment.ahead or next(iter(segment.predecessors), None)):
                writers.append((None, rest))
                yield self._found_in(access, self._state(access.root, None), rest)
                return
            segment = earlier

    def _may_run(self, instances: Relation, read: Read) -> bool:
        """Sizes that cannot arise would send the search on to the other buffers of an arena."""
        common = self.program.common
        if common.setting.max_dims and instances:
            return bool(common.facts.possible(instances, read.site.domain.progress))
        return bool(instances)

    def _on_same_trip(self, access: Access) -> Iterator[tuple[list[Access], int]]:
        """In each loop body around an access, the writes of each statement, the latest first."""
        writes = self._writes_of(access.site.segment)
        for depth in writes.bodies_around(access):
            ahead = writes.backwards(access, path_of(access, depth + 1), by_element=True)
            in_body = itertools.takewhile(partial(is_in_loops, path_of(access, depth)), ahead)
            relevant = (write for write in in_body if self._may_reach(write, access))
            for _, statement in itertools.groupby(relevant, partial(path_of, length=depth + 1)):
                yield list(statement), depth

    def _is_one_other_chart(self, nest: Sequence[Access], access: Access) -> bool:
        """Whether the access sees only the state after a statement, whichever write came last."""
        charts = {relation and relation.chart for relation in map(self.charts.relation, nest)}
        if len(charts) > 1 or None in charts or self._is_exact(nest[0], access):
            return False
        last = nest_of(nest[0])
        writes = self._writes_of(nest[0].site.segment).backwards(access, (last,), by_element=False)
        return len(list(itertools.takewhile(lambda w: nest_of(w) == last, writes))) == len(nest)

    def _passes_by(self, access: Access, join: Segment) -> bool:
        """Whether the loop or the branch that ends at a join leaves the element alone."""
        if join.ahead is None or access.root.site.segment.number >= join.number:
            return False
        # Boxes tell nothing of another trip, if each trip has coordinates of its own.
        relation = self.charts.relation(access) if join.has_loop and join.inside else None
        is_fixed = not relation or (
            self._last_segment_of(relation.chart, access.root) < join.inside[0].number
        )
        in_segments = (self._writes_of(each) for each in join.inside)
        writes = (
            w
            for each in in_segments
            for w in each.backwards(access, (math.inf,), by_element=is_fixed)
        )
        return not any(
            self._may_reach(write, access)
            or (join.has_loop and self._is_of_one_trip(write, access, join))
            for write in writes
        )

    def _is_of_one_trip(self, write: Access, access: Access, join: Segment) -> bool:
        """Whether the reason to pass over a write may be false on other trips of a kept loop."""
        relation = self.charts.relation(write)
        if access.address is not None or not relation:
            return write.root.key != access.root.key  # it is an echo
        first, last_segment_of = join.inside[0].number, self.program.common.last_segment_of
        if self._last_segment_of(relation.chart, write.root) >= first:
            return True
        elements = self.charts.bounded(write).range()
        of_trip = tuple(each for each in elements.parameters if last_segment_of(*each) >= first)
        return bool(of_trip) and not elements.for_any(of_trip) <= self._skipped[access].elements

    def _nests(
        self, access: Access, segment: Segment, last: float = math.inf
    ) -> Iterator[list[Access]]:
        """The writes that may reach the element, by outermost statement, from `last` backwards."""
        ahead = self._writes_of(segment).backwards(access, (last,), by_element=True)
        relevant = (write for write in ahead if self._may_reach(write, access))
        return (list(nest) for _, nest in itertools.groupby(relevant, key=nest_of))

    def _writes_of(self, segment: Segment, program: ProgramModel | None = None) -> Writes:
        if segment not in self._writes:
            self._writes[segment] = Writes(segment, program or self.program, self.charts)
        return self._writes[segment]

    def _may_reach(self, write: Access, access: Access) -> bool:
        if write.address is None:
            return True
        if access.address is None:
            relation = self.charts.relation(write)
            skipped = self._skipped.get(access)
            return not (relation and skipped and relation.chart == skipped.chart)
        if write.root.key == access.root.key:
            return self._is_exact(write, access) or not self.charts.have_apart_spans(write, access)
        return not self.echoes.is_echo(write, access)

    def _is_exact(self, write: Access, access: Access) -> bool:
        here, there = self.charts.relation(access), self.charts.relation(write)
        return bool(here and there and here.chart == there.chart)

    def _last_writes(
        self, access: Access, nest: Sequence[Access], rest: Relation, same_trips: int = 0
    ) -> Iterator[tuple[Access, Relation]]:
        meetings = []
        for write in nest:
            here, there = self.charts.relation(access), self.charts.relation(write)
            if here and there and here.chart == there.chart:
                meeting = self.charts.meeting(access, rest, write)
            else:
                meeting = relations.product(rest, write.site.domain.points)
            if same_trips:
                own, other = (relations.identity(a.site.depth) for a in (access, write))
                trips = (each.prefixes(each.inputs, same_trips) for each in (own, other))
                meeting &= next(trips).then(next(trips).inverse())
            meetings += [(write, meeting)] if meeting else []
        is_own = nest[0].site.segment is access.site.segment and nest_of(nest[0]) == nest_of(access)
        if not meetings:
            return
        times = _times([*(write for write, _ in meetings), *[access] * is_own])
        moments = [meeting.then(time) for (_, meeting), time in zip(meetings, times)]
        latest = functools.reduce(operator.or_, moments)
        if is_own:
            latest &= times[-1].then(relations.earlier(latest.outputs))
        latest = latest.last()
        for (write, _), time in zip(meetings, times):
            if link := latest.then(time.inverse()):
                yield write, link

    def _written(self, access: Access, write: Access, link: Relation) -> Link:
        if write.address is None and not write.event:
            return self.poison, link.prefixes(link.inputs)
        if write.value and self._is_exact(write, access):
            return write.value, link.prefixes(link.inputs, write.value.site.depth)
        return self._found_in(access, self._state(access.root, write), link)

    def _found_in(self, access: Access, state: Node, link: Relation) -> Link:
        if access.address is None:
            return state, link
        peek = Peek(access.site, access.position, access, (state, link), op=access.op)
        return peek, relations.identity(link.inputs).within(link.domain())

    def _state(self, root: Root, write: Access | None) -> Node:
        if (root, write) not in self._made:
            site, position = (write.site, write.position) if write else (self.program.start, 0)
            self._made[root, write] = State(site, position, root, write, op=write and write.op)
        return self._made[root, write]

    def _state_after(self, root: Root, write: Access) -> Node:
        """The state after the whole outermost statement of its last write."""
        if (root, write, "after") not in self._made:
            start = write.site.segment.start
            site = start._replace(domain=start.domain._replace(progress=write.site.domain.progress))
            self._made[root, write, "after"] = State(site, write.position, root, write, op=write.op)
        return self._made[root, write, "after"]

    # Joins

    def _at_entry(self, access: Access, join: Segment, rest: Relation) -> Link:
        root, relation = access.root, self.charts.relation(access)
        is_handed_on = root.cell is not None and root.site.segment is join
        indices = (*access.indices, *access.lane)
        has_indices = access.view.is_inside and access.address is not None
        if is_handed_on and has_indices and all(map(terms.is_affine, indices)):
            relation = self.charts.relation_in(
                Chart(root.key, 0, None, _OWN_INDICES), indices, access.site
            )
        elif not relation or self._last_segment_of(relation.chart, root) >= join.number:
            state = self._entry(Access(View(root, None, None), join.start, 0), None, join)
            return self._found_in(access, state, rest)
        entry = self._entry(access, relation.chart, join, relation.elements.outputs)
        return entry, relation.elements.within(rest)

    def _last_segment_of(self, chart: Chart, root: Root) -> int:
        offset, sizes, strides = chart.coordinates
        numbers = (chart.shift, offset, *strides, *(size for size in sizes if size is not None))
        return max(self.program.common.last_segment_of(*numbers), root.site.segment.number)

    def _entry(self, access: Access, chart: Chart | None, join: Segment, rank: int = 0) -> Node:
        is_handed_on = bool(chart and chart.coordinates is _OWN_INDICES)
        span = self.charts.span(access) if chart and not is_handed_on else None
        key = access.root, chart, join, span
        if key not in self._made:
            site = join.start.looped(0, [None] * rank)
            position = min((each.position for each in join.writes), default=0)
            template = replace(access, site=site, position=position)
            self._made[key] = Phi(site, position, template, is_handed_on, op=access.op)
            if chart and span:
                self.charts.relations_of[template] = self.charts.relation_in(
                    chart, terms.counters(rank), site
                )
                self.charts.spans[template] = span
        return self._made[key]

    def edges(self, entry: Phi) -> list[Node]:
        """What an entry is, for each predecessor of its segment."""
        found = []
        for segment in entry.site.segment.predecessors:
            if (entry, segment) not in self._made:
                self._made[entry, segment] = self._at_end(entry, segment)
            found.append(self._made[entry, segment])
        return found

    def _at_end(self, entry: Phi, segment: Segment) -> Node:
        template = entry.access
        if entry.is_handed_on and template.root.cell:
            view = segment.passes[template.root.cell]
            assert view.layout
            site = segment.end.looped(math.inf, [*view.layout.sizes, *[None] * len(template.lane)])
            point, rank = terms.counters(site.depth), len(view.layout.sizes)
            if len(view.layout.strides) < rank:
                address = terms.input_(view.layout.offset.parts[0], point[:rank])
            else:
                address = terms.plain(view.layout.address(point[:rank]))
            view = view if not view.source else replace(view, is_inside=False)
            access = Access(view, site, math.inf, template.op, address, point[rank:], point[:rank])
            return Read(site, math.inf, access, op=template.op)
        if not (relation := self.charts.relations_of.get(template)):
            return self.state_at(template.root, segment.end, math.inf)
        read = self.contents_at(template, relation.chart, segment.end, math.inf)
        self.charts.spans[read.access] = self.charts.spans[template]
        return read

    # Reads that the program does not make

    def state_at(
        self, root: Root, site: Site, position: float, but_for: Written | None = None
    ) -> Read:
        """The memory of a root at some point, maybe without the last writes in one chart."""
        key = root, site, position, but_for
        if key not in self._made:
            access = Access(View(root, None, None), site, position)
            self._made[key] = Read(site, position, access)
            if but_for:
                self._skipped[access] = but_for
        found = self._made[key]
        assert isinstance(found, Read)
        return found

    def contents_at(
        self, like: Access, chart: Chart, site: Site, position: float, only: Relation | None = None
    ) -> Read:
        """Each element of a chart at some point, or only some. The access gives root and lanes."""
        rank = len(chart.coordinates.strides)
        wider = site.looped(position, [None] * (rank + len(like.lane)))
        point = terms.counters(wider.depth, site.depth)
        view = replace(like.view, is_inside=False)
        address = chart.coordinates.address(point[:rank])
        access = Access(view, wider, position, like.op, address, point[rank:])
        relation = self.charts.relations_of[access] = self.charts.relation_in(chart, point, wider)
        read = Read(wider, position, access, op=like.op)
        if only is not None and only.piece_count == 1:  # more pieces cost more than they save
            self._wanted[read] = relation.elements.then(only)
        return read


def _times(accesses: Sequence[Access]) -> list[Relation]:
    """For each access, tuples whose lexicographic order is that in which the instances run."""
    paths = [(*each.site.loops, each.position) for each in accesses]
    rank_of = {p: k for k, p in enumerate(sorted(set(itertools.chain(*paths))))}
    return _schedule(*(tuple(map(rank_of.__getitem__, path)) for path in paths))


@terms.remembered
def _schedule(*paths: tuple[int, ...]) -> list[Relation]:
    """Each path has the rank of each loop around a statement, and then its own."""
    length, times = 2 * max(map(len, paths)) - 1, []
    for *loops, own in paths:
        time = [*itertools.chain(*zip(loops, terms.counters(len(loops)))), own]
        times.append(time + [0] * (length - len(time)))
    telling = [k for k, column in enumerate(zip(*times)) if k % 2 or len(set(column)) > 1]
    return [
        relations.function(len(path) - 1, tuple(time[k] for k in telling))
        for path, time in zip(paths, times)
    ]
