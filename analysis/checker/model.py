"""A program as the checker sees it: values and accesses, each with its set of instances.

Code whose control flow is affine is one *segment*, whatever loops and branches it has. Any other
control flow joins segments, and must be the same in both programs, as must the *events*: the ops
whose meaning is not known, or that the outside can see.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from ...ir import Effect, Operation, Type, Value
from ...ir.layout import Layout
from ...ir.literals import Elements
from ..index import terms
from ..index.coordinates import Coordinates
from ..index.facts import Domain
from ..index.terms import Term

# Places in the program


@dataclass(eq=False)
class Segment:
    """Code with affine control flow. Numbers follow the text, so a dominator has a lower one."""

    number: int
    predecessors: list[Segment] = field(default_factory=list)
    is_join: bool = False
    # For the join of a loop or a branch: the segment ahead of that, and those inside it.
    ahead: Segment | None = None
    inside: Sequence[Segment] = ()
    passes: dict[Root, View] = field(default_factory=dict)  # the memref that it leaves in each cell
    writes: list[Access] = field(default_factory=list)
    start: Site = field(init=False)
    end: Site = field(init=False)

    @property
    def is_loop_head(self) -> bool:
        """Whether control comes back to it, after which the inputs from here on are others."""
        return any(each.number >= self.number for each in self.predecessors)

    @cached_property
    def has_loop(self) -> bool:
        """Whether the op that ends here is a kept loop or holds one. Ask once `ahead` is set."""
        return any(each.is_loop_head for each in (self, *self.inside))


class Parallel(NamedTuple):
    """A nest of loops, of which some trips may run at once."""

    position: int
    depth: int  # of the code around it
    segment: int  # the inputs of this segment and of later ones may differ from trip to trip
    counters: tuple[Term, ...]  # those of the parallel loops
    ranges: tuple[Term, ...]


class Site(NamedTuple):
    """Where a statement stands. `loops` has the position of the loop behind each counter."""

    domain: Domain
    segment: Segment
    loops: tuple[float, ...] = ()
    extents: tuple[Term, ...] | None = ()  # its sizes, if the instances are a box from zero
    parallel: tuple[Parallel, ...] = ()
    thread: object = None  # the nearest region around the code that may run beside other code

    @property
    def depth(self) -> int:
        """How many counters it has."""
        return self.domain.depth

    def where(self, *conditions: Term) -> Site:
        """The instances that meet these conditions too."""
        return self._replace(domain=self.domain.where(*conditions), extents=None)

    def looped(self, position: float, lengths: Sequence[Term | None]) -> Site:
        """With a counter from 0 for each length; None leaves it unbounded."""
        is_box = self.extents is not None and None not in lengths
        extents = (*(self.extents or ()), *lengths) if is_box else None
        loops = self.loops + (position,) * len(lengths)
        domain = self.domain.looped(tuple(lengths))
        return Site(domain, self.segment, loops, extents, self.parallel, self.thread)


# Memory

RootKind = Literal["heap", "stack", "global", "constant", "argument", "unknown", "cell"]


@dataclass(eq=False)
class Root:
    """A memref that is no view. The roots of the two programs correspond if their keys are equal.

    A `cell` holds a value that control flow hands on.
    """

    key: Hashable
    kind: RootKind
    name: str
    site: Site
    position: int  # 0 if it is made outside the code that is read
    element: Type | None = None
    layout: Layout | None = None
    value: Value | None = None
    definition: Node | None = None  # for an unknown one
    cell: Root | None = None  # the one in which it arrives at a join
    sources: list[Root] = field(default_factory=list)  # those that control flow hands on as it
    alignment: int = 0
    is_whole: bool = False  # its elements are all that its allocation holds
    declaration: Operation | None = None  # of a global

    @property
    def is_allocation(self) -> bool:
        """Whether the function allocates it."""
        return self.kind in ("heap", "stack")


def with_sources(roots: Iterable[Root]) -> list[Root]:
    """These roots, and all that are handed on as one of them."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for root in found:
        found += [source for source in dict.fromkeys(root.sources) if source not in seen]
        seen.update(root.sources)
    return found


@dataclass(eq=False, slots=True)
class View:
    """A memref: a descriptor over the pointer of a root, moved by `shift` bytes."""

    root: Root
    layout: Layout | None  # None if it has no rank
    element: Type | None
    shift: Term = 0
    # The view op that made it, if its elements are those of its source, and that op's operands.
    op: Operation | None = None
    source: View | None = None
    entries: dict[Value, Term] = field(default_factory=dict)
    is_inside: bool = True  # each of its elements is one of the root
    # As its descriptor has it. That differs from `layout` only in numbers that reach no element.
    described: Layout | None = None


class Chart(NamedTuple):
    """Coordinates for the memory of a root. Unless it is injective, it serves only reads."""

    key: Hashable
    shift: Term
    element: Type | None
    coordinates: Coordinates
    is_injective: bool = True


@dataclass(eq=False, slots=True)
class Access:
    """A statement that reads or writes one element on each instance.

    Without an `address` it reaches all of the root: an allocation, a free, or an event.
    """

    view: View
    site: Site
    position: float
    op: Operation | None = None
    address: Term | None = None
    lane: tuple[Term, ...] = ()  # within an element that is a vector
    indices: tuple[Term, ...] = ()  # in the root, where the views spell them out
    own_indices: tuple[Term, ...] = ()  # in its view, even if it goes by address
    value: Node | None = None  # what a write stores
    event: Event | None = None
    guard: Term = terms.TRUE  # a condition on data, under which alone it happens
    promises: Hashable = ()
    first: Access | None = None  # of an op with lanes: the one at which it starts
    alignment: int = 1  # what it takes for granted of an address, without a promise
    rules: tuple[Term, ...] = ()  # what must hold for it to be defined
    assumed: Term = terms.TRUE  # what `view-within-base` would add to that
    is_old: bool = False
    is_unchanged: bool = False  # an edit has left its op alone
    copied: Access | None = None  # for the write of an op that forbids overlap: its read
    outer_depth: int = 0  # and how many of its counters are not the op's own
    spelling: tuple[str, tuple[Term, ...]] = ("", ())  # the memref and the indices, as in the op

    @property
    def root(self) -> Root:
        """The root that it reaches."""
        return self.view.root


# Values. A vector has one more counter for each of its dimensions.


@dataclass(eq=False)
class Node:
    """A value on each instance of its site."""

    site: Site
    position: float
    op: Operation | None = field(default=None, kw_only=True)
    value: Value | None = field(default=None, kw_only=True)


@dataclass(eq=False)
class Unwritten(Node):
    """What nothing has written. Any value refines it."""


@dataclass(eq=False)
class Integer(Node):
    """An integer that does not depend on memory: `term` modulo 2 ** bits."""

    term: Term
    bits: int
    computed_by: Apply | None = None


@dataclass(eq=False)
class Constant(Node):
    """A float."""

    elements: Elements


@dataclass(eq=False)
class Apply(Node):
    """A function of its operands, each at the first counters of its own instance.

    Each of `wholes` comes with a count: of that many last counters, the function takes every value.
    One that `is_tied` may be another value on each instance, whatever its operands are.
    """

    signature: Hashable
    operands: Sequence[Node] = ()
    wholes: Sequence[tuple[Node, int]] = ()
    is_tied: bool = False
    is_identity: bool = False  # it gives its first operand, or any NaN for a NaN


@dataclass(eq=False)
class Moved(Node):
    """Another node at some point. The first case whose condition holds decides."""

    cases: Sequence[tuple[Term, Node, tuple[Term, ...]]]


@dataclass(eq=False)
class Read(Node):
    """What an access loads."""

    access: Access


@dataclass(eq=False)
class BasePointer(Node):
    """The pointer of a root."""

    root: Root


# The whole


@dataclass(eq=False)
class Event:
    """An op that must run in both programs, on the same operands and the same memory."""

    number: int
    signature: Hashable
    operands: Sequence[Node]
    site: Site
    position: int
    op: Operation | None
    touches: dict[Root, Effect] = field(default_factory=dict)
    ambient: Effect = Effect.NONE

    @property
    def is_exit(self) -> bool:
        """Whether it leaves the function, so that a caller is certain to see what it is given."""
        return self.op is None or self.op.is_terminator


class Requirement(NamedTuple):
    """A condition that an op needs in order to be defined."""

    condition: Term
    site: Site
    op: Operation | None
    meaning: str
    assumption: str = ""  # one that may be used for it
    is_outside: bool = False  # its op is ahead of the code under proof


class NotAffine(Exception):
    """An op cannot be part of an affine loop or branch."""
