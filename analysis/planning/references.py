"""The accesses of a whole statement: those of a loop nest follow from those of its body.

A *site* is one access inside a statement, together with the loops around it. Its *footprint* is a
box of the addresses that it reaches. A linalg op, a copy and a nest of loops all come out alike.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...ir import INDEX, Block, MemRefType, Operation, Value
from ...ir.accesses import Effect, MemoryAccess, SizeOf
from ...ir.affine import Input
from ...ir.dialects import affine, scf, views
from ...ir.layout import Layout
from ..accesses.chains import holder_of, is_inside
from ..outcomes import Obstacle, spelt, unknown
from . import polynomials as poly
from .effects import Effects
from .polynomials import Term, plain
from .regions import Box
from .scope import Scope
from .static_references import Body, Linear, static_sites

Reader = Callable[[Value], Term]
ReaderIn = Callable[[Scope], Reader]


@dataclass(frozen=True)
class Range:
    """A loop whose variable is `first + step * k`, for k from 0 up to `trips`."""

    variable: Value | None
    trips: Term
    first: Term = 0
    step: int = 1
    is_parallel: bool = False  # its op promises that no trip depends on another


def ranges_of(scope: Scope, loop: Operation, read: Reader | None = None) -> list[Range] | None:
    """The loops that an op stands for; None if it is no loop, or its trips are no polynomial."""
    term_of = read or scope.term

    def terms(entries: Sequence[int | Value]) -> list[Term]:
        return [entry if isinstance(entry, int) else term_of(entry) for entry in entries]

    if isinstance(loop, scf.For) and not loop.is_unsigned and loop.variable.type == INDEX:
        bounds = [terms([loop.lower, loop.upper, loop.step])]
    elif isinstance(loop, scf.Parallel | scf.Forall):
        bounds = [terms(entries) for entries in zip(loop.lowers, loop.uppers, loop.steps)]
    elif isinstance(loop, affine.For | affine.Parallel):
        steps = [loop.step] if isinstance(loop, affine.For) else loop.steps
        if any(map_.divides or len(map_.results) != len(steps) for map_, _ in loop.sides()):
            return None
        lowers, uppers = (map_.apply(terms(inputs), divmod) for map_, inputs in loop.sides())
        bounds = [list(entries) for entries in zip(lowers, uppers, steps)]
    else:
        return None
    ranges: list[Range] = []
    for variable, (lower, upper, step) in zip(loop.body.arguments, bounds):
        if not isinstance(step, int) or step < 1:
            return None
        distance = plain(upper - lower)
        if isinstance(distance, int):
            trips = max(-(-distance // step), 0)
        elif (trips := poly.exact_quotient(distance, step)) is None or not scope.holds(trips):
            return None
        ranges.append(
            Range(variable, trips, plain(lower), step, isinstance(loop, scf.ParallelLoop))
        )
    return ranges


def extents_of(scope: Scope, access: MemoryAccess) -> list[Term]:
    """The sizes of an access's iteration space."""
    return [
        scope.layout(size.buffer).sizes[size.dimension]
        if isinstance(size, SizeOf)
        else scope.term(size)
        for size in access.space
    ]


def shape_rules(scope: Scope, accesses: Sequence[MemoryAccess]) -> list[tuple[Term, Term]]:
    """The sizes that must be equal for an op over whole operands to be defined.

    A dimension that one loop of the op's space indexes by itself is exactly as long as that loop.
    """
    rules: list[tuple[Term, Term]] = []
    for access in accesses:
        if access.index_map and access.space and is_strided(access.buffer):
            extents, sizes = extents_of(scope, access), scope.layout(access.buffer).sizes
            for index, size in zip(access.index_map.results, sizes):
                if isinstance(index, Input) and index.position < len(extents):
                    rules.append((size, extents[index.position]))
    return rules


def assume_shapes_agree(scope: Scope, accesses: Sequence[MemoryAccess]) -> None:
    """Takes the `shape_rules` as given, for an op that is known to run."""
    for size, extent in shape_rules(scope, accesses):
        scope.assume(size - extent)
        scope.assume(extent - size)


@dataclass
class Place:
    """A point inside a statement: the loops around it, and what is known there."""

    statements: tuple[Operation, ...]  # two, where an old and a new one are walked together
    outer: Scope  # where the statement stands
    scope: Scope
    first_local: int  # symbols from this one on are the statement's own
    counters: tuple[tuple[Term, Term], ...] = ()  # each loop's symbol and trips
    is_certain: bool = True  # it is reached for each value of the counters
    is_regular: bool = True  # no loop around it is missing from the counters

    @classmethod
    def at(cls, scope: Scope, statements: Sequence[Operation], readers: Sequence[Reader]) -> Place:
        """The outermost place of a statement.

        What it takes from outside is read first, so that footprints can be written in its symbols.
        """
        for statement, read in zip(statements, readers):
            ops = statement.walk()
            inside = set(ops)
            for value in dict.fromkeys(value for op in ops for value in op.operands):
                if holder_of(value) not in inside:
                    _read_ahead(scope, value, read)
        return cls(tuple(statements), scope, scope.fork(), len(scope.names))

    def deeper(self, *, is_certain: bool = True, is_regular: bool = True) -> Place:
        """A place inside this one. What is learnt there does not hold here."""
        return replace(
            self,
            scope=self.scope.fork(),
            is_certain=self.is_certain and is_certain,
            is_regular=self.is_regular and is_regular,
        )

    def count(self, trips: Term, name: str = "") -> Term:
        """Adds a loop around this place, and returns its counter."""
        if trips == 1:
            return 0
        highest = min(self.scope.interval(trips)[1], self.scope.largest) - 1
        symbol = self.scope.symbol(name or "ijklmn"[len(self.counters) % 6], 0, max(highest, 0))
        self.scope.assume_below(symbol, trips)
        self.counters += ((symbol, trips),)
        return symbol

    def bind(self, loop: Range, counter: Term) -> None:
        """Gives the loop's variable the value that it has on trip number `counter`."""
        if loop.variable:
            self.scope.terms[loop.variable] = plain(loop.first + loop.step * counter)

    def inside(self, op: Operation, read: Reader | None = None) -> Place:
        """The place in the regions of `op`."""
        ranges = ranges_of(self.scope, op, read)
        is_conditional = isinstance(op, scf.Branching | scf.IndexSwitch)
        inner = self.deeper(
            is_certain=ranges is not None, is_regular=bool(ranges) or is_conditional
        )
        for loop in ranges or ():
            inner.bind(loop, inner.count(loop.trips, spelt(loop.variable) if loop.variable else ""))
        return inner

    def is_outer(self, term: Term) -> bool:
        """Whether a term means the same wherever the statement stands."""
        return all(symbol < self.first_local for symbol in poly.symbols_of(term))

    def defines(self, value: Value) -> bool:
        """Whether `value` is defined inside the statement."""
        return any(is_inside(value, statement) for statement in self.statements)

    def exact_box(self, addresses: Sequence[Term]) -> Box | None:
        """The addresses as a box over the counters, if they are linear in them."""
        sizes = tuple(trips for _, trips in self.counters)
        sides: list[Layout] = []
        for address in addresses:
            strides: list[Term] = []
            for symbol, _ in self.counters:
                slope, address = poly.split_on(address, poly.symbol_of(symbol))
                strides.append(slope)
            sides.append(Layout(address, sizes, tuple(strides)))
        is_linear = all(self.is_outer(number) for side in sides for number in side.numbers)
        return tuple(sides) if is_linear else None

    def window_around(self, buffer: Value) -> Value | None:
        """The nearest memref from outside the statement that has all the elements of `buffer`."""
        while self.defines(buffer):
            if not isinstance(buffer.op, views.View) or not buffer.op.is_relative:
                return None
            buffer = buffer.op.source
        return buffer if is_strided(buffer) else None


def is_strided(buffer: Value) -> bool:
    """Whether a memref's elements have addresses that are linear in their indices."""
    return isinstance(buffer.type, MemRefType) and buffer.type.layout is not None


def _read_ahead(scope: Scope, value: Value, read: Reader) -> None:
    if is_strided(value):
        scope.layout(value)
    elif value.type == INDEX:
        with suppress(Obstacle):  # it matters only if an address depends on it
            read(value)


def indices_at(
    scope: Scope, access: MemoryAccess, position: Sequence[Term], read: Reader | None = None
) -> list[Term]:
    """The indices that an access reaches at one point of its space."""
    assert access.index_map
    inputs = [*position, *map(read or scope.term, access.operands)]

    def divide(dividend: Term, divisor: Term) -> Term:
        if not scope.holds(divisor - 1):
            raise unknown("an index divides by a value that may not be positive")
        return scope.quotient(dividend, divisor)

    return [plain(index) for index in access.index_map.apply(inputs, divide)]


@dataclass(eq=False)
class Site:
    """One access of a statement. Its `region` holds every address that it reaches.

    An exact region has one point for each trip of the loops around the access. With no region, the
    access may reach any part of the allocation.
    """

    op: Operation
    access: MemoryAccess
    place: Place
    indices: Sequence[Term] | None = None
    region: Layout | None = None
    is_exact: bool = False
    static_indices: Sequence[Linear] | None = None  # in place of `indices`; see `regions_of`

    @property
    def effect(self) -> Effect:
        """What the access does."""
        return self.access.effect

    @property
    def is_certain(self) -> bool:
        """Whether each address of the region is reached whenever the statement runs."""
        return self.is_exact and self.access.is_certain and self.place.is_certain


def site_at(
    place: Place,
    op: Operation,
    access: MemoryAccess,
    position: Sequence[Term],
    read: Reader | None = None,
) -> Site:
    """The site of an access, at the point `position` of its own space."""
    site = Site(op, access, place)
    if access.index_map is None or not is_strided(access.buffer):
        return site
    try:
        site.indices = indices_at(place.scope, access, position, read)
    except Obstacle:
        if read:
            raise
    box = None
    if site.indices is not None:
        address = place.scope.layout(access.buffer).address(site.indices)
        box = place.exact_box([plain(address)])
    if box:
        site.region, site.is_exact = box[0], True
    elif window := place.window_around(access.buffer):
        site.region = place.outer.layout(window)
    return site


def sites_of(
    scope: Scope, statement: Operation, effects: Effects, reader: ReaderIn | None = None
) -> list[Site]:
    """Every access of a statement, in the order of the text. `reader` reads its indices."""
    place = Place.at(scope, [statement], [reader(scope) if reader else scope.term])
    place.is_certain = not effects.summary(statement).may_stop
    return list(_sites_in(place, statement, effects, reader))


def regions_of(scope: Scope, statement: Operation, effects: Effects) -> list[Site]:
    """As `sites_of`, for a caller that needs no symbols for the counters or the indices.

    That is much quicker for a static statement, whose sites then have none.
    """
    found = static_sites(statement, effects)
    sites: list[Site] = []
    places: dict[Body, Place] = {}
    for site in found or ():
        buffer = site.access.buffer
        if not is_strided(buffer) or not (layout := scope.layout(buffer)).is_static:
            break
        if site.body not in places:
            counters = tuple([(0, trips) for trips in site.body.trips])
            places[site.body] = Place((statement,), scope, scope, len(scope.names), counters)
        place, region = places[site.body], site.region(layout)
        sites.append(Site(site.op, site.access, place, None, region, True, site.indices))
    is_static = found is not None and len(sites) == len(found)
    return sites if is_static else sites_of(scope, statement, effects)


def _sites_in(
    place: Place, op: Operation, effects: Effects, reader: ReaderIn | None
) -> Iterator[Site]:
    def site(inner: Place, access: MemoryAccess, position: Sequence[Term]) -> Site:
        return site_at(inner, op, access, position, reader and reader(inner.scope))

    def sites_in_block(inner: Place, block: Block) -> Iterator[Site]:
        for nested in block:
            if not effects.is_inert(nested):
                yield from _sites_in(inner, nested, effects, reader)

    accesses = effects.accesses(op)
    blocks = [block for region in op.regions for block in region.blocks]
    if op.is_transparent and accesses:
        inner, position = spread_over(place, accesses[0])
        bind_body(inner.scope, op, position)
        yield from (site(inner, each, position) for each in accesses if each.effect == Effect.READ)
        for block in blocks:
            yield from sites_in_block(inner, block)
        yield from (site(inner, each, position) for each in accesses if each.effect != Effect.READ)
        return
    for access in accesses:
        inner, position = spread_over(place, access)
        yield site(inner, access, position)
    for block in blocks:
        yield from sites_in_block(place.inside(op, reader and reader(place.scope)), block)


def bind_body(scope: Scope, op: Operation, position: Sequence[Term]) -> None:
    """Gives meaning to what a body takes from its op: scalars, and the point that it is at."""
    scope.stand_ins.update(op.bound_arguments())
    for inner in (inner for region in op.regions for inner in region.blocks[0]):
        if inner.loop_position is not None:
            scope.terms[inner.results[0]] = position[inner.loop_position]


def spread_over(place: Place, access: MemoryAccess) -> tuple[Place, list[Term]]:
    """The place of one point of an access's space, and that point."""
    if not access.space:
        return place, []
    extents, inner = extents_of(place.scope, access), place.deeper()
    return inner, [inner.count(extent) for extent in extents]
