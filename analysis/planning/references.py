"""The accesses of a whole statement: those of a loop nest follow from those of its body.

A *reference* is one access inside a statement, together with the loops around it. Its *footprint*
is a grid of the addresses that it reaches. A linalg op, a copy and a loop nest all come out alike.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...ir import INDEX, Block, MemRefType, Operation, Value
from ...ir.accesses import Effect, MemoryAccess, SizeOf
from ...ir.affine import Input
from ...ir.dialects import scf, views
from ...ir.layout import Layout
from ..accesses.chains import holder_of, is_inside
from ..outcomes import Obstacle, spelt
from . import polynomials as poly
from .effects import Effects
from .integers import signed_counters
from .polynomials import Polynomial
from .regions import Grid
from .scope import Scope


@dataclass(frozen=True)
class LoopRange:
    """A loop whose variable is `first + step * k`, for k from 0 up to `trips`."""

    variable: Value | None
    trips: Polynomial
    first: Polynomial = 0
    step: int = 1
    is_parallel: bool = False  # its op promises that no trip depends on another


def ranges_of(scope: Scope, loop: Operation) -> list[LoopRange] | None:
    """The loops that an op stands for; None if it is no loop, or its trips are no polynomial."""

    ranges: list[LoopRange] = []
    for variable, *ends, stride in signed_counters(loop):
        if variable.type != INDEX or any(isinstance(e, tuple) and e[0].divides for e in ends):
            return None
        lowers, uppers = map(scope.candidates, ends)
        if len(lowers) != 1 or len(uppers) != 1:
            return None
        lower, upper, step = lowers[0], uppers[0], scope.term(stride)
        if not isinstance(step, int) or step < 1:
            return None
        distance = upper - lower
        if isinstance(distance, int):
            trips = max(-(-distance // step), 0)
        elif (trips := poly.exact_quotient(distance, step)) is None or not scope.holds(trips):
            return None
        ranges.append(LoopRange(variable, trips, lower, step, isinstance(loop, scf.ParallelLoop)))
    return ranges if signed_counters(loop) else None


def extents_of(scope: Scope, access: MemoryAccess) -> list[Polynomial]:
    """The sizes of an access's iteration space."""
    return [
        scope.layout(size.buffer).sizes[size.dimension]
        if isinstance(size, SizeOf)
        else scope.term(size)
        for size in access.space
    ]


def shape_rules(
    scope: Scope, accesses: Sequence[MemoryAccess]
) -> list[tuple[Polynomial, Polynomial]]:
    """The sizes that must be equal for an op over whole operands to be defined.

    A dimension that one loop of the op's space indexes by itself is exactly as long as that loop.
    """
    rules: list[tuple[Polynomial, Polynomial]] = []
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
        scope.assume_equal(size, extent)


@dataclass
class IterationDomain:
    """A point inside a statement: the loops around it, and what is known there."""

    statement: Operation
    outer: Scope  # where the statement stands
    scope: Scope
    first_local: int  # symbols from this one on are the statement's own
    counters: tuple[tuple[Polynomial, Polynomial], ...] = ()  # each loop's symbol and trips
    is_certain: bool = True  # it is reached for each value of the counters
    is_regular: bool = True  # no loop around it is missing from the counters

    @classmethod
    def at(cls, scope: Scope, statement: Operation) -> IterationDomain:
        """The domain outside all loops of a statement.

        What it takes from outside is read first, so that footprints can be written in its symbols.
        """
        ops = statement.walk()
        inside = set(ops)
        for value in dict.fromkeys(value for op in ops for value in op.operands):
            if holder_of(value) not in inside:
                _read_ahead(scope, value)
        return cls(statement, scope, scope.fork(), len(scope.names))

    def deeper(self, *, is_certain: bool = True, is_regular: bool = True) -> IterationDomain:
        """A domain inside this one. What is learnt there does not hold here."""
        return replace(
            self,
            scope=self.scope.fork(),
            is_certain=self.is_certain and is_certain,
            is_regular=self.is_regular and is_regular,
        )

    def count(self, trips: Polynomial, name: str = "") -> Polynomial:
        """Adds a loop around this domain, and returns its counter."""
        if symbol := self.scope.counter(trips, name or "ijklmn"[len(self.counters) % 6]):
            self.scope.assume(self.scope.largest - 1 - symbol)
            self.counters += ((symbol, trips),)
        return symbol

    def bind(self, loop: LoopRange, counter: Polynomial) -> None:
        """Gives the loop's variable the value that it has on trip number `counter`."""
        if loop.variable:
            self.scope.terms[loop.variable] = loop.first + loop.step * counter

    def inside(self, op: Operation) -> IterationDomain:
        """The domain in the regions of `op`."""
        ranges = ranges_of(self.scope, op)
        is_conditional = isinstance(op, scf.Branching | scf.IndexSwitch)
        inner = self.deeper(
            is_certain=ranges is not None, is_regular=bool(ranges) or is_conditional
        )
        for loop in ranges or ():
            inner.bind(loop, inner.count(loop.trips, spelt(loop.variable) if loop.variable else ""))
        return inner

    def is_outer(self, term: Polynomial) -> bool:
        """Whether a term means the same wherever the statement stands."""
        return all(symbol < self.first_local for symbol in poly.symbols_of(term))

    def defines(self, value: Value) -> bool:
        """Whether `value` is defined inside the statement."""
        return is_inside(value, self.statement)

    def exact_grid(self, addresses: Sequence[Polynomial]) -> Grid | None:
        """The addresses as a grid over the counters, if they are linear in them."""
        sizes = tuple(trips for _, trips in self.counters)
        symbols = [poly.symbol_of(counter) for counter, _ in self.counters]
        sides: list[Layout] = []
        for address in addresses:
            slopes, offset = poly.split_on_each(address, symbols)
            sides.append(Layout(offset, sizes, slopes))
        varying = (n for side in sides for n in side.numbers if not isinstance(n, int))
        return tuple(sides) if all(map(self.is_outer, varying)) else None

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


def _read_ahead(scope: Scope, value: Value) -> None:
    if is_strided(value):
        scope.layout(value)
    elif value.type == INDEX:
        with suppress(Obstacle):  # it matters only if an address depends on it
            scope.term(value)


@dataclass(eq=False)
class Reference:
    """One access of a statement. Its `region` holds every address that it reaches.

    An exact region has one point for each trip of the loops around the access. With no region, the
    access may reach any part of the allocation.
    """

    op: Operation
    access: MemoryAccess
    domain: IterationDomain
    indices: Sequence[Polynomial] | None = None
    region: Layout | None = None
    is_exact: bool = False

    @property
    def effect(self) -> Effect:
        """What the access does."""
        return self.access.effect

    @property
    def is_certain(self) -> bool:
        """Whether each address of the region is reached whenever the statement runs."""
        return self.is_exact and self.access.is_certain and self.domain.is_certain


def reference_at(
    domain: IterationDomain, op: Operation, access: MemoryAccess, position: Sequence[Polynomial]
) -> Reference:
    """The reference of an access, at the point `position` of its own space."""
    reference = Reference(op, access, domain)
    if access.index_map is None or not is_strided(access.buffer):
        return reference
    with suppress(Obstacle):
        reference.indices = domain.scope.apply_map(access.index_map, access.operands, position)
    grid = None
    if reference.indices is not None:
        address = domain.scope.layout(access.buffer).address(reference.indices)
        grid = domain.exact_grid([address])
    if grid:
        reference.region, reference.is_exact = grid[0], True
    elif window := domain.window_around(access.buffer):
        reference.region = domain.outer.layout(window)
    return reference


def references_of(scope: Scope, statement: Operation, effects: Effects) -> list[Reference]:
    """Every access of a statement, in the order of the text."""
    domain = IterationDomain.at(scope, statement)
    domain.is_certain = not effects.summary(statement).may_stop
    return list(_references_in(domain, statement, effects))


def regions_of(scope: Scope, statement: Operation, effects: Effects) -> list[Reference]:
    """As `references_of`, for a caller that does not mix their counters with its own symbols.

    Then they are remembered, unless they depend on a symbol from outside the statement.
    """
    return effects.recall(_self_contained, statement) or references_of(scope, statement, effects)


def _self_contained(statement: Operation, effects: Effects) -> list[Reference] | None:
    scope = Scope(statement, effects.callers)
    references = references_of(scope, statement, effects)
    return None if scope.names else references


def _references_in(domain: IterationDomain, op: Operation, effects: Effects) -> Iterator[Reference]:
    def references_in_block(inner: IterationDomain, block: Block) -> Iterator[Reference]:
        for nested in block:
            if not effects.is_inert(nested):
                yield from _references_in(inner, nested, effects)

    accesses = effects.accesses(op)
    blocks = [block for region in op.regions for block in region.blocks]
    if op.is_transparent and accesses:
        inner, position = spread_over(domain, accesses[0])
        bind_body(inner.scope, op, position)
        yield from (
            reference_at(inner, op, each, position)
            for each in accesses
            if each.effect == Effect.READ
        )
        for block in blocks:
            yield from references_in_block(inner, block)
        yield from (
            reference_at(inner, op, each, position)
            for each in accesses
            if each.effect != Effect.READ
        )
        return
    for access in accesses:
        inner, position = spread_over(domain, access)
        yield reference_at(inner, op, access, position)
    for block in blocks:
        yield from references_in_block(domain.inside(op), block)


def bind_body(scope: Scope, op: Operation, position: Sequence[Polynomial]) -> None:
    """Gives meaning to what a body takes from its op: scalars, and the point that it is at."""
    scope.terms.update(
        (argument, scope.term(value))
        for argument, value in op.bound_arguments()
        if value.type == INDEX
    )
    for inner in (inner for region in op.regions for inner in region.blocks[0]):
        if inner.loop_position is not None:
            scope.terms[inner.results[0]] = position[inner.loop_position]


def spread_over(
    domain: IterationDomain, access: MemoryAccess
) -> tuple[IterationDomain, list[Polynomial]]:
    """The domain of one point of an access's space, and that point."""
    if not access.space:
        return domain, []
    extents, inner = extents_of(domain.scope, access), domain.deeper()
    return inner, [inner.count(extent) for extent in extents]
