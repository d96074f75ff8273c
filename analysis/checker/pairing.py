"""Goes backwards through both programs, and pairs the instances that must have the same value.

A pair is right if both sides apply the same op to operands that are paired in turn, or are the same
input. Where a statement feeds itself, the whole pairing is guessed from the first pairs, and the
guess is proved like any other. A wrong guess costs a proof.
"""

from __future__ import annotations

import functools
import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from ...ir.dialects import arith
from ..index import relations, terms
from ..index.boxes import BoxIndex
from ..index.facts import Progress
from ..index.relations import Relation
from ..index.terms import Term
from .constants import hold_the_same
from .dataflow import Dataflow, Peek, Phi, State, Written
from .integers import exact, strict_inputs
from .model import (
    Access,
    Apply,
    BasePointer,
    Chart,
    Constant,
    Integer,
    Node,
    Read,
    Root,
    Segment,
    Unwritten,
)
from .writes import FEW

MOST_VISITS = 20  # of one pair of nodes


@dataclass(eq=False, slots=True)
class Demand:
    """Instances of two nodes that must be equal, and the demand that led to this one."""

    old: Node
    new: Node
    pairs: Relation
    progress: Progress
    parent: Demand | None = None
    subject: str = ""  # what the outside sees


class Mismatch(Exception):
    """Some pairs of a demand were not shown to be equal."""

    def __init__(self, demand: Demand, reason: str = "") -> None:
        super().__init__(reason)
        self.demand, self.reason = demand, reason


class Pairing:
    """With `is_careful`, a guess keeps each bound that the first pairs have."""

    def __init__(self, old: Dataflow, new: Dataflow, *, is_careful: bool) -> None:
        self.old, self.new, self.is_careful = old, new, is_careful
        self.common, self.charts = old.program.common, old.charts
        self.has_guessed = False
        self._done: dict[tuple[Node, Node], Relation] = {}
        self._waiting: dict[tuple[Node, Node], Demand] = {}
        self._order: list[tuple[float, float, int, tuple[Node, Node]]] = []
        self._visits: Counter[tuple[Node, Node]] = Counter()
        self._ticks = itertools.count()
        self._segments: dict[Node, int] = {}
        self._hoists: dict[tuple[Node, Segment], Node] = {}
        self._written: dict[Chart, Relation] = {}
        self._writes: dict[Hashable, list[Access]] = defaultdict(list)
        for write in (*old.program.writes, *new.program.writes):
            self._writes[write.root.key].append(write)
        self._contents: dict[tuple[Node, Chart], Node] = {}

    def require(self, demand: Demand) -> None:
        """Adds a demand. Moves are looked through on both sides."""
        news = self.new.origins(demand.new)
        index = BoxIndex([link.box() for _, link in news]) if len(news) > FEW else None
        for old, to_old in self.old.origins(demand.old):
            left = demand.pairs if old is demand.old else to_old.inverse().then(demand.pairs)
            if not left or isinstance(old, Unwritten):
                continue
            near = [news[k] for k in index.meeting(left.inverse().box())][::-1] if index else news
            for new, to_new in near:
                if pairs := left if new is demand.new else left.then(to_new):
                    is_direct = old is demand.old and new is demand.new
                    self._add(
                        demand if is_direct else Demand(old, new, pairs, demand.progress, demand)
                    )

    def _add(self, demand: Demand) -> None:
        old, new, key = demand.old, demand.new, (demand.old, demand.new)
        if old is new and demand.pairs <= relations.identity(old.site.depth):
            return
        if isinstance(old, Integer | Constant) and isinstance(new, Integer | Constant):
            self._compare(demand)
        elif key in self._waiting:
            earlier = self._waiting[key]
            self._waiting[key] = replace(earlier, pairs=earlier.pairs.beside(demand.pairs))
        elif key not in self._done or not demand.pairs <= self._done[key]:
            self._waiting[key] = demand
            heapq.heappush(self._order, (-old.position, -new.position, next(self._ticks), key))

    def run(self) -> None:
        """Meets every demand. Raises Mismatch."""
        while self._order:
            key = heapq.heappop(self._order)[-1]
            demand = self._waiting.pop(key)
            pairs = demand.pairs
            if key in self._done:
                pairs = self._guess(*key, self._done[key].beside(pairs))
                self._visits[key] += 1
                if self._visits[key] > MOST_VISITS:
                    raise Mismatch(demand, f"{MOST_VISITS} guesses found no invariant of a loop")
            elif pairs.piece_count > 1:
                pairs = self._plainer(*key, pairs)
            self._done[key] = pairs
            progress = max(node.site.domain.progress for node in key)
            self._compare(replace(demand, pairs=pairs, progress=progress))

    def _guess(self, old: Node, new: Node, pairs: Relation) -> Relation:
        if isinstance(old, Peek) or isinstance(new, Peek):
            return pairs.merged()
        self.has_guessed = True
        same = relations.identity(pairs.inputs)
        if not self.is_careful and pairs.inputs == pairs.outputs and pairs <= same:
            hull = same
        else:
            hull = pairs.hull(keeps_bounds=self.is_careful)
        both = relations.product(old.site.domain.points, new.site.domain.points)
        return hull & both if pairs <= both else hull & both | pairs

    def _plainer(self, old: Node, new: Node, pairs: Relation) -> Relation:
        """Readers cut a pairing into pieces, which multiply. One function may hold them all."""
        if (
            self.is_careful
            or not (isinstance(old, Apply) and isinstance(new, Apply))
            or pairs.parameters
        ):
            return pairs.merged()
        guess = self._guess(old, new, pairs)
        return guess if guess.is_function() and guess.inverse().is_function() else pairs.merged()

    def _next(self, parent: Demand, old: Node, new: Node, pairs: Relation | None = None) -> None:
        """A demand on two operands. Each is at the first counters of its user."""
        if pairs is None:
            pairs = parent.pairs.prefixes(old.site.depth, new.site.depth)
        self.require(Demand(old, new, pairs, parent.progress, parent))

    def _fail_on(self, demand: Demand, pairs: Relation, reason: str = "") -> None:
        """Raises Mismatch, unless the facts rule out all of these pairs."""
        if self.common.facts.possible(pairs.flattened(), demand.progress):
            raise Mismatch(replace(demand, pairs=pairs), reason)

    def _compare(self, demand: Demand) -> None:
        old, new, pairs = demand.old, demand.new, demand.pairs
        if isinstance(old, Apply) or isinstance(new, Apply):
            old, new = ((isinstance(n, Integer) and n.computed_by) or n for n in (old, new))
        if isinstance(old, Read) or isinstance(new, Read):
            self.require(demand)
        elif isinstance(old, Apply) and old.is_identity:
            # Its operand refines it, but it does not refine its operand.
            plain = new.operands[0] if isinstance(new, Apply) and new.is_identity else new
            self._next(demand, old.operands[0], plain)
        elif any(isinstance(n, State) and n.write and n.write.value for n in (old, new)):
            self._compare_writes(demand)
        elif isinstance(old, Phi) or isinstance(new, Phi):
            self._compare_edges(demand)
        elif isinstance(old, Apply) and isinstance(new, Apply) and _are_alike(old, new):
            self._compare_operands(demand, old, new)
        elif isinstance(old, Apply) and isinstance(old.op, arith.Select) and len(old.operands) == 3:
            for arm in old.operands[1:]:
                self._next(demand, arm, new)
        elif isinstance(old, Integer) and isinstance(new, Integer):
            self._compare_integers(demand, old, new)
        elif isinstance(old, BasePointer) and isinstance(new, BasePointer):
            self._compare_roots(demand, old.root, new.root)
            if pairs.inputs == pairs.outputs:  # each trip allocates another buffer
                self._fail_on(demand, pairs - relations.identity(pairs.inputs))
        elif isinstance(old, State) and isinstance(new, State):
            self._compare_events(demand, old, new)
        elif (
            isinstance(old, Peek)
            and isinstance(new, Peek)
            and self._are_of_one_root(demand, old, new)
        ):
            self._compare_addresses(demand, old.access, new.access)
            (old_state, to_old), (new_state, to_new) = old.state, new.state
            self._next(demand, old_state, new_state, to_old.inverse().then(pairs).then(to_new))
        elif not hold_the_same(self.charts, old, new, pairs):
            self._fail_on(demand, pairs)

    def _compare_integers(self, demand: Demand, old: Integer, new: Integer) -> None:
        if old.bits == new.bits:
            self._compare_terms(demand, old.term, new.term, old.bits)
        else:
            self._compare_terms(demand, exact(old.term, old.bits), exact(new.term, new.bits))
        if new.term == old.term:
            return
        # The new number may be poison only where the old one is. Of an input with lanes, a lone
        # lane is the old one, since the numbers are equal.
        spoiling, doubtful = strict_inputs(old.term), self.common.doubtful(new.term)
        lanes = Counter(each.parts[0] for each in doubtful)
        for unknown in doubtful - spoiling:
            number = unknown.parts[0]
            if lanes[number] > 1 or all(each.parts[0] != number for each in spoiling):
                self._compare_terms(demand, 0, terms.minimum(0, terms.is_not_poison(unknown)))

    def _are_of_one_root(self, demand: Demand, old: Peek, new: Peek) -> bool:
        """Two elements of one constant may be equal, so those are compared by their bits."""
        if old.access.root.kind == "constant":
            try:
                self._compare_addresses(demand, old.access, new.access)
            except Mismatch:
                return False
        return old.access.root.key == new.access.root.key

    def _compare_operands(self, demand: Demand, old: Apply, new: Apply) -> None:
        pairs = demand.pairs
        if old.is_tied:
            self._fail_on(demand, pairs - relations.identity(pairs.inputs))
        for first, second in zip(old.operands, new.operands):
            self._next(demand, first, second)
        for (first, count), (second, _) in zip(old.wholes, new.wholes):
            shared = first.site.depth - count, second.site.depth - count
            each = pairs.prefixes(*shared).with_equal(count).within(first.site.domain.points)
            self._fail_on(demand, each - each.inverse().within(second.site.domain.points).inverse())
            self._next(demand, first, second, each)

    def _compare_terms(self, demand: Demand, old: Term, new: Term, bits: int = 0) -> None:
        """The two terms must be equal on each pair, modulo 2 ** bits if that is given."""
        pairs, point = (
            demand.pairs,
            list(terms.counters(demand.pairs.inputs + demand.pairs.outputs, demand.pairs.inputs)),
        )
        for k in terms.counters_in(new) if not terms.is_affine(new) else ():
            is_equal = terms.equal(terms.counter(k), point[k])
            if k < pairs.inputs and pairs.flattened() <= relations.points(
                pairs.flattened().inputs, (is_equal,)
            ):
                point[k] = terms.counter(k)
        difference = terms.plain(old - terms.at(new, tuple(point)))
        difference = terms.modular(difference, bits) if bits else difference
        if difference == 0:
            return
        points = differing = pairs.flattened()
        for term in (difference, terms.wrap(difference, bits)) if bits else (difference,):
            differing = points - relations.points(points.inputs, (terms.equal(term, 0),))
            if not self.common.facts.possible(differing, demand.progress):
                return
        raise Mismatch(replace(demand, pairs=differing.unflattened(pairs.inputs)))

    def _compare_addresses(self, demand: Demand, old: Access, new: Access) -> None:
        self._compare_roots(demand, old.root, new.root)
        if old.view.element != new.view.element:
            return self._fail_on(demand, demand.pairs)
        here, there = self.charts.relation(old), self.charts.relation(new)
        if here and there and here.chart == there.chart:
            others = demand.pairs - here.elements.then(there.elements.inverse())
            if here.chart.is_injective or not others:
                return self._fail_on(demand, others)
        width = self.charts.width(old.view)
        starts = [each.view.shift + self.charts.address(each) * width for each in (old, new)]
        if old.view.shift == new.view.shift and not terms.counters_in(old.view.shift):
            starts = [self.charts.address(old), self.charts.address(new)]
        for first, second in (starts, *zip(old.lane, new.lane)):
            self._compare_terms(demand, first, second, self.common.bits)

    def _compare_roots(self, demand: Demand, old: Root, new: Root) -> None:
        is_as_often = (old.site.segment.number, old.site.depth) == (
            new.site.segment.number,
            new.site.depth,
        )
        is_alike = old.key == new.key and is_as_often and old.alignment <= new.alignment
        if not is_alike or bool(old.definition) != bool(new.definition):
            self._fail_on(demand, demand.pairs, f"{new.name} may not be the buffer {old.name}")
        elif old.definition and new.definition:
            same = relations.identity(old.definition.site.depth).within(old.site.domain.points)
            self._next(demand, old.definition, new.definition, same)

    # States of memory

    def _compare_writes(self, demand: Demand) -> None:
        """A state is an earlier one, overwritten by all the writes in one chart since then."""
        nodes, flows, pairs = (demand.old, demand.new), (self.old, self.new), demand.pairs
        writes = [n.write for n in nodes if isinstance(n, State) and n.write and n.write.value]
        roots = [
            n.root if isinstance(n, State) else n.access.root
            for n in nodes
            if isinstance(n, State | Phi)
        ]
        relations_of = [self.charts.relation(write) for write in writes]
        if len(roots) < 2 or (None in relations_of and relations_of != [None, None]):
            return self._fail_on(demand, pairs)
        if not (relation := relations_of[0]):
            self._compare_addresses(demand, *writes)
            first, second = (write.value for write in writes if write.value)
            self._next(demand, first, second)
            first, second = (
                flow.state_at(root, write.site, write.position - 0.5)
                for flow, root, write in zip(flows, roots, writes)
            )
            return self._next(demand, first, second)
        like, chart = writes[0], relation.chart
        owners = [flow.program.roots.get(chart.key, like.root) for flow in flows]
        if any(
            owner.position and chart.key not in f.program.roots for f, owner in zip(flows, owners)
        ):
            return self._fail_on(demand, pairs, f"only one side has {like.root.name}")
        self._compare_roots(demand, *owners)
        contents, before, changed = [], [], self._all_written(chart)
        for node, flow, root, owner in zip(nodes, flows, roots, owners):
            position = node.position + 0.5 if isinstance(node, State) else 0.5
            if (node, chart) not in self._contents:
                own = replace(like, view=replace(like.view, root=owner))
                self._contents[node, chart] = flow.contents_at(
                    own, chart, node.site, position, changed
                )
            contents.append(self._contents[node, chart])
            # The same writes may reach any two arguments, so one chain of states serves them all.
            is_alike = all(flow.program.may_be_any_argument(each) for each in (root, owner))
            but_for = Written(chart, changed)
            before.append(flow.state_at(owner if is_alike else root, node.site, position, but_for))
        rank, depth = relation.elements.outputs, pairs.inputs
        element = relations.function(depth + rank, terms.counters(depth + rank, depth))
        written = pairs.with_equal(rank).within(element.then(changed))
        self._next(demand, contents[0], contents[1], written)
        self._next(demand, *before)

    def _all_written(self, chart: Chart) -> Relation:
        if chart not in self._written:
            relations_of = (
                (write, self.charts.relation(write)) for write in self._writes[chart.key]
            )
            reached = (
                self.charts.bounded(w).range() for w, p in relations_of if p and p.chart == chart
            )
            self._written[chart] = functools.reduce(Relation.__or__, dict.fromkeys(reached))
        return self._written[chart]

    def _compare_events(self, demand: Demand, old: State, new: State) -> None:
        numbers = [n.write.event.number if n.write and n.write.event else None for n in (old, new)]
        if numbers[0] != numbers[1]:
            self._fail_on(demand, demand.pairs)
        elif old.write:
            first, second = (
                flow.state_at(state.root, state.site, state.position - 0.5)
                for flow, state in ((self.old, old), (self.new, new))
            )
            self._next(demand, first, second)

    # Joins

    def _compare_edges(self, demand: Demand) -> None:
        """The later join is taken apart. What the other side holds must be older than that."""
        nodes, flows = (demand.old, demand.new), (self.old, self.new)
        join = max((n.site.segment for n in nodes if isinstance(n, Phi)), key=lambda s: s.number)
        sides: list[Sequence[Node]] = []
        for node, flow in zip(nodes, flows):
            if isinstance(node, Phi) and node.site.segment.number == join.number:
                sides.append(flow.edges(node))
            elif self._last_segment(node) < join.number:
                older = self._hoisted(node, join) if join.is_loop_head else node
                sides.append([older] * len(join.predecessors))
            else:
                return self._fail_on(demand, demand.pairs)
        # On an earlier trip, the inputs that are defined from here on were others.
        later = tuple(
            each
            for each in demand.pairs.parameters
            if self.common.last_segment_of(*each) >= join.number
        )
        pairs = demand.pairs.for_any(later)
        for segment, old, new in zip(join.predecessors, *sides):
            self.require(Demand(old, new, pairs, segment.end.domain.progress, demand))

    def _hoisted(self, node: Node, head: Segment) -> Node:
        """The same value, without the facts of its own trip, which are false of earlier ones."""
        site, may_float = node.site, isinstance(node, Apply | Integer | Constant | Unwritten)
        if site.segment.number < head.number or not may_float:
            return node
        if (node, head) not in self._hoists:
            hoist = functools.partial(self._hoisted, head=head)
            last, domain = self.common.last_segment_of, site.domain
            kept = tuple(each for each in domain.conditions if last(each) < head.number)
            domain = domain._replace(conditions=kept, progress=head.start.domain.progress)
            copy = replace(node, site=site._replace(domain=domain, segment=head.predecessors[0]))
            if isinstance(copy, Integer):
                copy.computed_by = None
            elif isinstance(copy, Apply):
                copy.operands = list(map(hoist, copy.operands))
                copy.wholes = [(hoist(each), count) for each, count in copy.wholes]
            self._hoists[node, head] = copy
        return self._hoists[node, head]

    def _last_segment(self, node: Node) -> int:
        """The last segment that a value depends on."""
        if node not in self._segments:
            if isinstance(node, Integer):
                segment = self.common.last_segment_of(node.term)
            elif isinstance(node, Apply) and not node.is_tied:
                segment = max(
                    map(self._last_segment, (*node.operands, *(n for n, _ in node.wholes))),
                    default=0,
                )
            elif isinstance(node, Peek):  # it may ask an old state about a later memref or index
                access, (_, link) = node.access, node.state
                numbers = access.view.shift, access.address, *itertools.chain(*link.parameters)
                places = (each.site.segment.number for each in (node, access.root))
                segment = max(self.common.last_segment_of(*numbers), *places)
            else:
                segment = 0 if isinstance(node, Constant | Unwritten) else node.site.segment.number
            self._segments[node] = segment
        return self._segments[node]


def _are_alike(old: Apply, new: Apply) -> bool:
    counts = [(len(node.operands), [count for _, count in node.wholes]) for node in (old, new)]
    is_in_step = not old.is_tied or old.site.depth == new.site.depth
    return old.signature == new.signature and counts[0] == counts[1] and is_in_step
