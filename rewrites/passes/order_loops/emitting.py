"""Writes a nest in the order of a plan."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ....ir import MemRefType, Value
from ....ir.dialects import arith, memref
from ...builder import PatternBuilder
from ..shared.nest_builder import Element, NestBuilder
from ..shared.nests import Loop, NestAccess, Sum
from .constants import relay
from .plans import ROWS, Plan, stride_of, unrolled_trips


class PlanWriter(NestBuilder):
    """A *part* of a loop is a `Loop` whose variable counts from what `starts` has for it."""

    def __init__(self, plan: Plan, builder: PatternBuilder) -> None:
        super().__init__(plan.nest, builder)
        self.plan = plan
        self.starts: dict[Value, Sum] = {}
        self.origins: dict[Value, Sum] = {}  # the first trip that the present tiles hold
        self.point: dict[Value, Sum] = {}
        self.tiles: dict[Value | memref.Access, tuple[Value, list[Loop]]] = {}
        self.constants: dict[memref.Access, tuple[Value, list[int]]] = {}

    def write(self) -> None:
        """Adds the new nest, with its tiles and its constants."""
        plan = self.plan
        for access in plan.relaid:
            assert plan.inner
            self.constants[access.op] = relay(access, plan.inner, self.builder)
        for access in plan.staged:
            self._allocate_tile(access)
        with self._inside(plan.outer), ExitStack() as blocks:
            inner = (
                [blocks.enter_context(self._block(plan.inner, plan.width))] if plan.inner else []
            )
            sums = list(plan.sums)
            if plan.packed:
                sums[0] = blocks.enter_context(self._block(sums[0], plan.depth))
            for access in plan.packed:
                self._stage(access, [*inner, *(k for k in sums if plan.varies(access, k))])
            with self._inside(plan.middle):
                for rows in self._groups(plan.rows, ROWS):
                    self._write_rows(rows, sums, inner)
        for tile, _ in self.tiles.values():
            self.builder.add(memref.Dealloc.create(memref=tile))

    def _write_rows(self, rows: list[Loop], sums: list[Loop], inner: list[Loop]) -> None:
        window = sums[len(sums) - len(self.plan.window) :]
        around, last = (
            (sums[: -len(window)], None) if window else (sums[:-1], sums[-1] if sums else None)
        )
        totals = [access for access in self.plan.staged if access not in self.plan.packed]
        for access in totals:
            self._stage(access, [*rows, *inner])
        with self._inside(around):
            for steps in self._groups(last, unrolled_trips(last) if last else 1):
                with self._inside([*inner, *rows, *steps, *window]):
                    self.body(self.point, self._place)
        for access in totals:
            self._stage(access, [*rows, *inner], is_outwards=True)

    # Parts of loops

    @contextmanager
    def _inside(self, parts: Sequence[Loop]) -> Iterator[None]:
        with self.loops(parts) as trips:
            self.point.update({v: self.starts.get(v, Sum()) + trip for v, trip in trips.items()})
            yield

    @contextmanager
    def _block(self, loop: Loop, size: int) -> Iterator[Loop]:
        """A loop over blocks of this size. Gives the part that one of them is."""
        if loop.most <= size and loop.is_bounded:
            self.starts[loop.variable] = Sum()
            yield loop._replace(most=size)
            return
        length = loop.upper - loop.lower
        is_even = not length.weights and length.constant % size == 0
        with self.loop(loop.lower, loop.upper, size) as start:
            self.starts[loop.variable], left = start, loop.upper - start
            upper = Sum(size) if is_even else self.extreme(arith.MinSI, Sum(size), left)
            yield Loop(loop.variable, Sum(), upper, size)

    def _groups(self, loop: Loop | None, size: int) -> Iterator[list[Loop]]:
        """Gives a part of this size inside a loop over such, then one for the trips left over."""
        if not loop:
            yield []
            return
        variable, lower, upper, most = loop
        base, length = self.starts.get(variable, Sum()), upper - lower
        if size == 1:
            stretches = [(lower, upper, 1)]
        elif length.weights:
            rest = self.remainder(length, size) if most >= size else length
            stretches = [(lower, upper - rest, size)] * (most >= size) + [(upper - rest, upper, 1)]
        else:
            rest = length.constant % size
            stretches = [(lower, upper - rest, size)] * (length.constant >= size)
            stretches += [(upper - rest, upper, rest)] if rest else []
        for first, end, count in stretches:
            with self.loop(first, end, count) as start:
                self.starts[variable] = base + start
                yield [Loop(variable, Sum(), Sum(count), count)]
        self.starts[variable] = base

    # Tiles

    def _allocate_tile(self, access: NestAccess) -> None:
        plan = self.plan
        assert plan.inner
        if access in plan.packed:
            sums = [plan.sums[0]._replace(most=plan.depth), *plan.sums[1:]]
            loops = [loop for loop in sums if plan.varies(access, loop)]
        else:
            loops = [plan.rows._replace(most=ROWS)] if plan.rows else []
        loops.append(plan.inner._replace(most=plan.width))
        type_ = MemRefType(tuple(loop.most for loop in loops), access.op.element.type)
        tile = self.builder.add(memref.Alloc.create(sizes=[], symbols=[], result=type_)).result
        tile.name = self.builder.context.names(self.nest.op).fresh("tile")
        self.tiles[access.op if access in plan.packed else access.buffer] = tile, loops

    def _in_tile(self, access: NestAccess) -> Element | None:
        if not (found := self.tiles.get(access.op) or self.tiles.get(access.buffer)):
            return None
        tile, loops = found
        origins = [self.origins.get(loop.variable, loop.lower) for loop in loops]
        return tile, [self.point[loop.variable] - origin for loop, origin in zip(loops, origins)]

    def _stage(
        self, access: NestAccess, parts: Sequence[Loop], *, is_outwards: bool = False
    ) -> None:
        """Copies a tile in or out. The buffer's side goes in the order of its addresses."""
        self.origins.update(
            {k.variable: self.starts.get(k.variable, Sum()) + k.lower for k in parts}
        )
        with self._inside(sorted(parts, key=lambda loop: -stride_of(self.nest, access, loop))):
            tile, element = self._in_tile(access), (access.buffer, self.indices(access, self.point))
            assert tile
            source, target = (tile, element) if is_outwards else (element, tile)
            self.builder.context.staging.add(self.store(self.load(*source), *target))

    def _place(self, access: NestAccess, indices: Sequence[Sum]) -> Element:
        if access.op in self.constants:
            constant, order = self.constants[access.op]
            return constant, [indices[dim] for dim in order]
        return self._in_tile(access) or (access.buffer, indices)
