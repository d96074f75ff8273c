"""Replaces the members of a run by one loop over its bands."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ....analysis.accesses.chains import views_of
from ....ir import MemRefType, Operation, Value
from ....ir.dialects import arith, memref
from ...builder import PatternBuilder
from ..shared.nest_builder import Element, NestBuilder
from ..shared.nests import Loop, NestAccess, Sum
from .choice import ChosenRun
from .runs import Member, RowWindow


class BandWriter:
    """The builder must stand at the last member."""

    def __init__(self, choice: ChosenRun, builder: PatternBuilder) -> None:
        self.run, self.band, self.builder = choice.run, choice.band, builder
        self.members = self.run.members[::-1]
        # The members that lead need some trips ahead of the first band of the last.
        self.early_trips = max(-(-member.lead // self._rate(member)) for member in self.members)
        self.small: dict[Value, Value] = {}  # the buffer that stands for each one that shrinks
        self.trip = Sum()

    def _rate(self, member: Member) -> int:
        return int(member.rate * self.band)

    def _start(self, member: Member) -> int:
        """Where the member's loop is at the start of trip 0. It is never past its first trip."""
        return member.lead - self._rate(member) * self.early_trips

    def _end(self, member: Member) -> Sum:
        """A loop may end far below zero, where arithmetic on its bound would wrap."""
        return self._writer(member).extreme(arith.MaxSI, Sum(), member.loop.upper)

    def rows_of(self, window: RowWindow) -> int:
        """How many rows a shrunk buffer has."""
        return int(window.speed * self.band) + window.halo

    def _writer(self, member: Member) -> NestBuilder:
        assert member.statement.nest
        return NestBuilder(member.statement.nest, self.builder)

    def write(self) -> None:
        """Makes the edit."""
        shrunk, ops = self.run.shrunk, [member.statement.op for member in self.members]
        buffers = dict.fromkeys(base for each in self.members for base in each.statement.effects)
        uses = (
            use for buffer in buffers for view in (buffer, *views_of(buffer)) for use in view.users
        )
        frees = [op for op in dict.fromkeys(uses) if isinstance(op, memref.Dealloc)]
        frees = [op for op in frees if op.block is ops[-1].block and op.order < ops[-1].order]
        rings = [buffer for buffer, window in shrunk.items() if window.halo > 0]
        self._allocate(rings)
        trips = self._trips()
        with self._writer(self.members[-1]).loop(Sum(), trips) as self.trip:
            bands = [buffer for buffer in shrunk if buffer not in rings]
            self._allocate(bands)
            for member in self.members:
                self._write_member(member, trips)
            self._free(bands)
        self._free(rings)
        for free in frees:
            self.builder.move(free, ops[-1])
        self.builder.erase(*ops)
        self.builder.erase(*(op for buffer in shrunk for op in (*buffer.users, buffer.op) if op))

    def _is_needed_whole(self, member: Member) -> bool:
        written = filter(member.statement.writes, member.statement.effects)
        return member is self.members[-1] or any(each not in self.run.shrunk for each in written)

    def _ends_the_run(self, member: Member) -> bool:
        return list(filter(self._is_needed_whole, self.members)) == [member]

    def _trips(self) -> Sum:
        """Enough for each member whose result outlasts the run to reach the end of its loop."""
        writer, counts = self._writer(self.members[-1]), list[Sum]()
        for member in filter(self._is_needed_whole, self.members):
            rate = self._rate(member)
            rest = self._end(member) + (rate - 1 - self._start(member))
            count = (
                self.builder.divsi(writer.value(rest), rate)
                if rest.weights
                else rest.constant // rate
            )
            counts += [Sum.of(count)] if Sum.of(count) not in counts else []
        return functools.reduce(functools.partial(writer.extreme, arith.MaxSI), counts)

    def _allocate(self, buffers: Sequence[Value]) -> None:
        for buffer in buffers:
            old, window = buffer.op, self.run.shrunk[buffer]
            assert isinstance(old, memref.Allocation)
            shape, stated = list(old.shape), list(old.type.shape)
            shape[window.axis] = stated[window.axis] = self.rows_of(window)
            type_ = MemRefType(tuple(stated), old.type.element, space=old.type.space)
            sizes = [size for size in shape if isinstance(size, Value)]
            new: Operation = memref.Alloc.create(sizes=sizes, symbols=[], result=type_)
            new.attributes.update(old.attributes)
            new.origin, new.loc, new.spelling = old.origin, old.loc, old.spelling
            self.small[buffer] = self.builder.add(new).results[0]
            self.small[buffer].name = buffer.name

    def _free(self, buffers: Sequence[Value]) -> None:
        for buffer in buffers:
            self.builder.add(memref.Dealloc.create(memref=self.small[buffer]))

    def _write_member(self, member: Member, trips: Sum) -> None:
        writer, rate, whole = self._writer(member), self._rate(member), member.loop
        first, lower, upper = self.trip * rate + self._start(member), Sum(), Sum(rate)
        if self._start(member) < 0:
            lower = writer.extreme(arith.MaxSI, lower, first * -1)
        if trips * rate + self._start(member) != self._end(member):
            left = self._end(member) - first
            at_last = self._end(member) - (trips - 1) * rate - self._start(member)
            is_last = self._ends_the_run(member) or (not at_last.weights and at_last.constant >= 0)
            # Stock EmitC compares the bounds of a loop as unsigned numbers.
            left = left if is_last else writer.extreme(arith.MaxSI, Sum(), left)
            upper = writer.extreme(arith.MinSI, upper, left)
        band = Loop(whole.variable, lower, upper, rate)

        def place(access: NestAccess, indices: Sequence[Sum]) -> Element:
            if not (window := self.run.shrunk.get(access.buffer)):
                return access.buffer, indices
            moved, row = list(indices), indices[window.axis]
            if window.halo > 0:
                moved[window.axis] = writer.remainder(row, self.rows_of(window))
            else:
                speed = int(window.speed * self.band)
                moved[window.axis] = row - (self.trip - self.early_trips) * speed - window.low
            return self.small[access.buffer], moved

        with writer.loops([band if loop is whole else loop for loop in writer.nest.loops]) as point:
            writer.body({**point, whole.variable: first + point[whole.variable]}, place)
