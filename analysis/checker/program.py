"""One program while it is read and after, and what the two programs of a proof have in common."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TypeVar

from ...ir import DataLayout, Operation, Value
from ..accesses.chains import holder_of
from ..accesses.max_dims import MaxDims
from ..accesses.survey import Origin, Survey
from ..index import terms
from ..index.facts import Domain, Facts
from ..index.terms import Atom, Term
from .counterparts import Counterparts
from .model import Access, Event, Node, Read, Requirement, Root, Segment, Site, with_sources

Result = TypeVar("Result")


@dataclass(frozen=True)
class Setting:
    """What a proof may assume, and how it reads loops."""

    no_alias: bool = False
    max_dims: MaxDims = field(default_factory=MaxDims)
    keeps_loops: bool = False  # each loop must be in both programs, and is proved trip by trip


@dataclass
class Common:
    """The inputs of the two programs, and the facts about them."""

    survey: Survey
    data_layout: DataLayout
    setting: Setting
    counterparts: Counterparts
    as_it_was: Callable[[], AbstractContextManager[None]] = nullcontext  # shows the old IR
    # Whether code that is not read frees buffers.
    frees_elsewhere: Callable[[], bool] = lambda: False
    facts: Facts = field(default_factory=Facts)
    # These three go by the numbers of the inputs.
    names: dict[int, str] = field(default_factory=dict)
    segment_of: dict[int, int] = field(default_factory=dict)  # the segment that defines each
    may_be_poison: set[int] = field(default_factory=set)
    factors: dict[Term, tuple[Term, ...]] = field(default_factory=dict)  # of flattened sizes
    # By root, the accesses whose addresses are not affine.
    nonlinear: dict[Hashable, list[Access]] = field(default_factory=lambda: defaultdict(list))
    unmodelled: set[Hashable] = field(default_factory=set)  # the old copies that may overlap
    # By the number of its event, whether each kept loop that carries memrefs is certain to run.
    loops_with_memrefs: dict[int, bool] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)  # the assumptions that have decided something
    _letters: str = terms.COUNTER_LETTERS  # those that name no input
    _inputs: dict[Hashable, Atom] = field(default_factory=dict)
    _texts: dict[Term, str] = field(default_factory=dict)

    @property
    def bits(self) -> int:
        """The width of `index`."""
        return self.data_layout.index_bits

    def input(self, key: Hashable, name: str, site: Site, bits: int = 0) -> Atom:
        """An unknown integer of some width. It is the same in both programs if the key is."""
        key = key, site.depth, site.segment.number
        if key not in self._inputs:
            number = len(self._inputs)
            self._inputs[key] = terms.input_(number, terms.counters(site.depth))
            self.names[number] = name
            self._letters = "".join(letter for letter in self._letters if letter != name)
            self.segment_of[number] = self.segment_of[-1 - number] = site.segment.number
        if bits:
            everywhere = site.domain._replace(conditions=(), progress=(0,))
            self.facts.add(terms.fits(self._inputs[key], bits), everywhere)
        return self._inputs[key]

    def claimed(self, key: Hashable) -> Atom | None:
        """The input that a claim is about, if there is one."""
        return self._inputs.get(key)

    def retire(self, key: Hashable) -> None:
        """No one can name an input again. Its claim is gone, but facts about it may be left."""
        if key in self._inputs:
            self._inputs[object()] = self._inputs.pop(key)

    def inputs(self) -> list[Atom]:
        """Each input of the programs that does not vary."""
        return [
            atom
            for atom in self._inputs.values()
            if not atom.counters
            and atom.parts[0] in self.names
            and self.names[atom.parts[0]] != "?"
        ]

    def other_than(self, number: int) -> int:
        """The number of an input that is what this one is on another trip of a loop."""
        other = self._inputs.setdefault(("other", number), terms.input_(len(self._inputs))).parts[0]
        self.segment_of[other] = self.segment_of[number]
        return other

    def last_segment_of(self, *values: Term) -> int:
        """The last segment that defines an input of these terms."""
        return max((self.segment_of[atom.parts[0]] for atom in terms.inputs_in(*values)), default=0)

    def doubtful(self, *values: Term) -> set[Atom]:
        """The inputs of these terms that may be poison."""
        return {atom for atom in terms.inputs_in(*values) if atom.parts[0] in self.may_be_poison}

    def shown(self, term: Term) -> str:
        """A term as text. Ask once both programs are read, and each input has its name."""
        if term not in self._texts:
            self._texts[term] = terms.shown(term, self.names, self._letters)
        return self._texts[term]


class ProgramModel:
    """The statements of one side."""

    def __init__(self, common: Common, old: ProgramModel | None, thread: object = None) -> None:
        self.common = common
        self.old = old  # None in the old program itself
        self.segments = [Segment(0)]
        self.start = Site(Domain(0, (), (0,)), self.segments[0], thread=thread)
        self.segments[0].start = self.start
        self.events: list[Event] = []
        self.reads: list[Access] = []
        self.writes: list[Access] = []
        self.frees: list[Access] = []
        self.ops: set[Operation] = set()  # those that were read
        self.requirements: list[Requirement] = []
        self.roots: dict[Hashable, Root] = {}
        # Values that are taken to be the same in both programs, and so must be proved the same.
        self.claims: dict[tuple[Hashable, int, int], Node] = {}
        self.observed: dict[Hashable, Read] = {}  # the loads of the ops that an edit left alone
        self.origins: dict[Root, list[Origin]] = {}
        self.never_kept: set[Root] = set()  # callees' buffers that no event can reach unless given
        self.calls: tuple[Operation, ...] = ()  # those whose bodies are being read
        self._positions = itertools.count(1)
        self._ordinals: Counter[Hashable] = Counter()

    def position(self) -> int:
        """A number that is larger than those of all statements so far."""
        return next(self._positions)

    def key_of(self, value: Value | None, kind: Hashable) -> Hashable:
        """What a value goes by in both programs: its counterpart, or its place among its kind."""
        value = None if self.calls else value  # it is another value in each call
        if counterpart := value and self.common.counterparts.counterpart(value):
            return counterpart
        kind = kind, value and self.common.counterparts.family(value)
        self._ordinals[kind] += 1
        return kind, self._ordinals[kind]

    def origins_of(self, root: Root) -> list[Origin]:
        """The allocations that a root may have. After reading, the IR may be the other side's."""
        if root not in self.origins and self.old and root in self.old.origins:
            # The edit may expose what both programs share, or replace a buffer that a loop carries.
            value = root.value if root.kind != "argument" and not root.position else None
            holder = value and holder_of(value)
            now = self.common.survey.origins(value) if value and holder and holder.block else []
            known = {(each.kind, each.identity): each for each in (*now, *self.old.origins[root])}
            self.origins[root] = list(known.values())
        if root not in self.origins:
            self.origins[root] = self.common.survey.origins(root.value) if root.value else []
        return self.origins[root]

    def is_exposed(self, root: Root) -> bool:
        """Whether code that is not given the root may reach it."""
        if root.kind in ("cell", "constant", "global", "argument"):
            return root.kind in ("global", "argument")
        origins = () if root in self.never_kept else self.origins_of(root)
        return any(origin.is_exposed for origin in origins)

    def may_be_any_argument(self, root: Root) -> bool:
        """Whether it is an argument that no promise and no known caller keeps apart from others."""
        if root.kind != "argument" or self.common.setting.no_alias:
            return False
        return not any(origin.passed or origin.kind == "local" for origin in self.origins_of(root))

    def may_share(self, first: Root, second: Root) -> bool:
        """Whether two roots may have one allocation."""
        kinds = {first.kind, second.kind}
        if first.key == second.key or kinds & {"cell", "constant"}:
            return first.key == second.key
        if "unknown" not in kinds and (kinds & {"heap", "stack"} or kinds == {"global"}):
            return False
        pairs = list(itertools.product(self.origins_of(first), self.origins_of(second)))
        if any(a.may_be(b, no_alias=self.common.setting.no_alias) for a, b in pairs):
            return True
        if any(a.may_be(b, no_alias=False) for a, b in pairs):
            self.common.used.add("no-alias")
        return False

    def may_overlap(self, first: Root, second: Root) -> bool:
        """As `may_share`, while both are in use: an allocation is apart from what was before it."""
        newer = max(second, first, key=lambda root: root.position)
        is_apart = newer.is_allocation and newer.position
        return first.key == second.key or (not is_apart and self.may_share(first, second))

    def finish(self) -> None:
        """Asks the IR all that a proof may need, while it is still this program's."""
        roots = with_sources(root for root in self.roots.values() if root.kind != "cell")
        needs_all = any(root.kind == "unknown" for root in roots)
        needs_all = needs_all or any(event.ambient or event.touches for event in self.events)
        for root in roots:
            if needs_all or root.kind == "argument":
                self.origins_of(root)


def read_old(
    common: Common, thread: object, read: Callable[[ProgramModel], Result]
) -> tuple[ProgramModel, Result]:
    """Reads the old program, and again if a view has shown the length of a loop to be a product."""
    while True:
        known, program = len(common.factors), ProgramModel(common, None, thread)
        result = read(program)
        if len(common.factors) == known:
            return program, result
        # Segments, events and unnamed values may get other numbers this time.
        common.facts = Facts()
        for table in (common.nonlinear, common.loops_with_memrefs):
            table.clear()
