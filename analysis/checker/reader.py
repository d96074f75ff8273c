"""The state in which ops are read into a program: the values so far, and the present site."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...ir import DYNAMIC, Effect, MemRefType, Operation, Type, Value, VectorType
from ...ir.dialects import arith
from ...ir.types import element_of
from ..index import terms
from ..index.terms import Atom, Term
from ..outcomes import spelt
from . import integers
from .dataflow import Dataflow
from .model import (
    Access,
    Apply,
    BasePointer,
    Event,
    Integer,
    Moved,
    Node,
    NotAffine,
    Read,
    Requirement,
    Root,
    Site,
    View,
)
from .program import ProgramModel

Held = Node | View
_DEEPEST_FORMULA = 8


class Observer(NamedTuple):
    """An op that an edit left alone. Given the same, it does the same in both programs."""

    op: Operation
    looks_through: Callable[[Root], bool]  # whether it matters what the op loads from a root


class Reader:
    """`outer` gives each value that is defined outside the ops that are read."""

    def __init__(self, program: ProgramModel, outer: Callable[[Value], Held]) -> None:
        self.program, self.site, self.outer = program, program.start, outer
        self.common, self.facts = program.common, program.common.facts
        self.values: dict[Value, Held] = {}
        self.op: Operation | None = None  # the one that is being read
        self.is_outside = False  # it reads ops that both programs share, ahead of the others
        self.is_old = program.old is None  # what the op needs is a fact, and no obligation
        self.is_affine = False  # it is inside an affine loop or branch
        self.observer: Observer | None = None
        self.loop_indices: Sequence[Term] = ()  # of the linalg op whose body is being read
        self.terms: dict[Node, Term] = {}  # of the integers that depend on memory

    def position(self) -> int:
        """The position of a new statement."""
        return 0 if self.is_outside else self.program.position()

    def is_as_before(self, op: Operation) -> bool:
        """Whether the op is one of the old program, whichever is being read."""
        return self.program.old is None or op in self.program.old.ops

    # Values

    def held(self, value: Value) -> Held:
        """What a value holds."""
        return self.values.get(value) or self.outer(value)

    def define(self, value: Value, held: Held) -> None:
        """Takes note of what a value holds."""
        if isinstance(held, Node) and held.value is None and not self.program.calls:
            held.value = value
        self.values[value] = held

    def view(self, value: Value) -> View:
        """What a memref holds."""
        held = self.held(value)
        assert isinstance(held, View)
        return held

    def node(self, value: Value) -> Node:
        """What a value holds, as data."""
        held = self.held(value)
        return held if isinstance(held, Node) else self.descriptor(held, value.type)

    def descriptor(self, view: View, type_: Type | None = None) -> Node:
        """A memref as data: its pointer and its numbers, but for strides that nothing can see."""
        numbers = [view.shift]
        if layout := view.described or view.layout:
            stated = type_.layout if isinstance(type_, MemRefType) else None
            is_hidden = [
                size == 1 and stated is not None and stated.strides[dim] is not DYNAMIC
                for dim, size in enumerate(layout.sizes)
            ]
            strides = (0 if hidden else s for hidden, s in zip(is_hidden, layout.strides))
            numbers += [layout.offset, *layout.sizes, *strides]
        pointer = BasePointer(view.root.site, view.root.position, view.root)
        return self.apply(("memref", view.element), [pointer, *map(self.index_node, numbers)])

    def index_node(self, term: Term, site: Site | None = None) -> Integer:
        """A term as data of type `index`."""
        return Integer(site or self.site, self.position(), term, self.common.bits)

    def apply(
        self,
        signature: Hashable,
        operands: Sequence[Node] = (),
        wholes: Sequence[tuple[Node, int]] = (),
        site: Site | None = None,
        *,
        is_tied: bool = False,
    ) -> Apply:
        """A function of values that are in sight at `site`, or else at the present one."""
        site = site or self.site
        position = self.position()
        return Apply(site, position, signature, operands, wholes, is_tied, op=self.op)

    # Vectors

    def lengths(self, type_: Type | None) -> list[Term]:
        """The number of lanes along each dimension of a vector. A scalar has no dimension."""
        if not isinstance(type_, VectorType):
            return []
        return [n * self._vscale() if k in type_.scalable else n for k, n in enumerate(type_.shape)]

    def _vscale(self) -> Term:
        start = self.program.start
        scale = self.common.input("vscale", "vscale", start, 16)
        self.facts.add(scale - 1, start.domain)
        return scale

    def lanes(self, type_: Type | None, site: Site | None = None) -> tuple[Site, tuple[Term, ...]]:
        """The site with a counter for each dimension of a vector, and those counters."""
        site = site or self.site
        if not isinstance(type_, VectorType):
            return site, ()
        wider = site.looped(self.position(), self.lengths(type_))
        return wider, terms.counters(wider.depth, site.depth)

    def lane_of(self, node: Node, lane: Sequence[Term], site: Site) -> Node:
        """One lane of a vector, on each instance of a site."""
        point = (*terms.counters(node.site.depth - len(lane)), *lane)
        if point == terms.counters(node.site.depth):
            return node
        if isinstance(node, Integer):
            return Integer(
                site, self.position(), integers.at_lane(node.term, point, node.bits), node.bits
            )
        return Moved(site, self.position(), [(terms.TRUE, node, point)])

    # Integers

    def bits_of(self, type_: Type) -> int:
        """The width of an integer, or of the lanes of a vector."""
        return getattr(element_of(type_), "inherent_bits", None) or self.common.bits

    def number(self, value: int | Value) -> Term:
        """An integer that decides an address or a branch, and so must not be poison."""
        if isinstance(value, int):
            return value
        return self.decisive(self.node(value), self.bits_of(value.type), self.site)

    def decisive(self, node: Node, bits: int, site: Site) -> Term:
        """As `number`, for a node that is in sight at a site."""
        unwrapped = self._term(node, bits, site, _DEEPEST_FORMULA)
        if isinstance(unwrapped, int):
            return integers.exact(unwrapped, bits)
        term = integers.exact(unwrapped, bits)
        # A choice is poison only if the arm that it takes is.
        for unknown in self.common.doubtful(unwrapped):
            if not self.is_old or unknown in integers.strict_inputs(term):
                self.require(terms.is_not_poison(unknown), "an integer is not poison", site)
        # Whether a product wraps is hard to tell, and often does not matter.
        return self.facts.simplified(term, site.domain) if terms.is_affine(term) else term

    def _term(self, node: Node, bits: int, strict_at: Site | None, budget: int) -> Term:
        """A term for an integer that may depend on memory. At `strict_at` it is not poison."""
        if isinstance(node, Integer):
            return node.term
        if isinstance(node, Moved) and len(node.cases) == 1:
            _, whole, point = node.cases[0]
            return integers.at_lane(self._term(whole, bits, None, budget), point, bits)
        if budget and isinstance(node, Apply) and node.op and integers.has_formula(node):
            found = self._formula(node, node.op, strict_at, budget - 1)
            if found is not None:
                return found
        if node not in self.terms:
            stored = self._stored(node) if budget else None
            found = stored and self._term(stored, bits, None, budget - 1)
            self.terms[node] = self.unknown(node, bits) if stored is None else found
        return self.terms[node]

    def _formula(self, node: Apply, op: Operation, strict_at: Site | None, budget: int) -> Term:
        if (flags := integers.flags_of(op)) - {"nsw"} or (flags and not strict_at):
            return None
        strict_at = None if integers.is_choice(op) else strict_at
        widths = [self.bits_of(value.type) for value in op.operands]
        parts = [self._term(*each, strict_at, budget) for each in zip(node.operands, widths)]
        parts = list(map(integers.exact, parts, widths)) if flags else parts
        found = integers.formula(op, parts, self.common)
        if flags and found is not None:
            whole = parts[0] if isinstance(op, arith.Conversion) else found
            fits = terms.fits(whole, self.bits_of(op.results[0].type))
            self.require(fits, f"{op.name} does not overflow", strict_at)
        return found

    def _stored(self, node: Node) -> Node | None:
        """The one value that a load outside all affine loops gives, if the program shows it."""
        if not isinstance(node, Read) or node.site.depth or node.site.domain.conditions:
            return None
        origins = [origin for origin, _ in Dataflow(self.program).origins(node)]
        is_one = len(origins) == 1 and isinstance(origins[0], Integer | Apply)
        return origins[0] if is_one and not origins[0].site.depth else None

    def unknown(self, node: Node, bits: int = 0, key: Hashable = None) -> Atom:
        """An input that stands for a node. Where both programs have it, the nodes must be equal."""
        if not node.position:
            key = key or node
        else:
            key = (key or self.program.key_of(node.value, (node.site.depth, bits)), bits)
            self.program.claims.setdefault((key, node.site.depth, node.site.segment.number), node)
        found = self.common.input(key, spelt(node.value) if node.value else "?", node.site, bits)
        if bits:
            self.common.may_be_poison.add(found.parts[0])
        return found

    # What an op needs and does

    def require(
        self, condition: Term, meaning: str, site: Site | None = None, assumption: str = ""
    ) -> None:
        """The op is undefined unless the condition holds. For the old program, that is a fact."""
        site = site or self.site
        if isinstance(condition, int) and condition >= 0:
            return
        requirement = Requirement(condition, site, self.op, meaning, assumption, self.is_outside)
        if self.is_old:
            integers.learn(self.facts, condition, site.domain)
            (self.program.old or self.program).requirements.append(requirement)
        elif not self.observer:
            self.program.requirements.append(requirement)

    def require_as_before(self, node: Node, result: Value | None) -> None:
        """The op is defined only for some operands, so the old program must have had these."""
        key = "defined", self.program.key_of(result, ("defined", node.site.depth))
        name = self.op.name if self.op else "an op"
        self.require(self.unknown(node, key=key), f"{name} is defined", node.site)

    def event(
        self,
        signature: Hashable,
        operands: Sequence[Node] = (),
        touches: Mapping[Root, Effect] | None = None,
        ambient: Effect = Effect.NONE,
    ) -> Event:
        """Adds an event. It cannot be part of affine control flow."""
        if self.is_affine:
            raise NotAffine
        events, position = self.program.events, self.position()
        event = Event(len(events), signature, operands, self.site, position, self.op)
        event.touches, event.ambient = dict(touches or {}), ambient
        events.append(event)
        for root, effect in event.touches.items():
            self.program.roots.setdefault(root.key, root)
            if Effect.WRITE in effect:
                write = Access(View(root, None, None), self.site, position, self.op, event=event)
                self.program.writes.append(replace(write, is_unchanged=bool(self.observer)))
        if any(Effect.WRITE in effect for effect in (ambient, *event.touches.values())):
            nowhere = View(Root(event, "cell", "", self.site, position), None, None)
            self.site.segment.writes.append(
                Access(nowhere, self.site, position, self.op, event=event)
            )
        return event

    def pass_stop(self) -> None:
        """The program may have stopped here, so what follows gives no facts about what is ahead."""
        *outer, count = self.site.domain.progress
        self.site = self.site._replace(
            domain=self.site.domain._replace(progress=(*outer, count + 1))
        )
