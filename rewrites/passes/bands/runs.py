"""Grows a run backwards from its last statement, and keeps count of the memory that it needs.

On trip `t` of the run, with bands of size `B`, a member does the trips of its loop from
`rate * B * t + lead` up to where it starts on the next. Each member is as late as it can be.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ....ir import Value
from ....ir.dialects import memref
from ..shared.nests import Loop
from .statements import BlockSchedule, RowReach, Statement

_LONGEST_RUN = 160
_MOST_LEFT_IN_A_ROW = 12


class Member(NamedTuple):
    """A statement of a run, and the loop of it that goes band by band."""

    statement: Statement
    loop: Loop
    rate: Fraction
    lead: int


class RowWindow(NamedTuple):
    """On trip `t`, a run reaches the rows from `speed * B * t + low` to `halo` past the band."""

    axis: int
    speed: Fraction
    low: int
    high: int  # the last row, counted from the start of the next band
    written: float  # the same for the members that write

    @property
    def halo(self) -> int:
        """The rows that one trip leaves for the next."""
        return self.high + 1 - self.low


class RunBytes(NamedTuple):
    """The bytes that are live during a run: `fixed + per_band * B`. `B` is a multiple of `unit`."""

    fixed: int
    per_band: float
    unit: int

    def at(self, band: int) -> float:
        """The bytes for one size of band."""
        return self.fixed + self.per_band * band


@dataclass
class Run:
    """The members, last first. Other statements between them stay ahead of the run."""

    schedule: BlockSchedule
    end: int
    variable: Value  # of the loop that the last statement goes along

    def __post_init__(self) -> None:
        self.members: list[Member] = []
        self.windows: dict[Value, RowWindow | None] = {}  # None if it is not reached in bands
        self.shrunk: dict[Value, RowWindow] = {}
        self.left: dict[Value, Statement] = {}  # for each buffer, the last that is no member
        self._written: set[Value] = set()
        self._written_by_left: set[Value] = set()
        self._shared: set[Value] = set()  # the buffers that may overlap others
        self._shared_and_written: set[Value] = set()

    def grow(self) -> Iterator[tuple[int, RunBytes]]:
        """Takes in one statement after another. Gives each start, with what the run then needs."""
        schedule, left_in_a_row = self.schedule, 0
        fixed, rings, unit, bands = schedule.loads[self.end], 0.0, 1, list[float]()
        for position in range(self.end, max(self.end - _LONGEST_RUN, -1), -1):
            statement = schedule.statements[position]
            member = self._joined(statement)
            bands.append(0)
            for buffer in statement.effects:
                if not (temporary := schedule.temporaries.get(buffer)):
                    continue
                fixed += temporary.bytes * (temporary.last == position < self.end)
                window = self.windows.get(buffer) if temporary.first == position else None
                if not window or buffer in self.left or temporary.last > self.end:
                    continue
                row = temporary.bytes // max(temporary.sizes[window.axis], 1)
                if (
                    temporary.can_shrink
                    and window.halo + window.speed < temporary.sizes[window.axis]
                ):
                    self.shrunk[buffer] = window
                    fixed += row * max(window.halo, 0) - temporary.bytes
                    if window.halo > 0:
                        rings += row * window.speed
                    for step in (
                        range(self.end - temporary.last, len(bands)) if window.halo <= 0 else ()
                    ):
                        bands[step] += row * float(window.speed)
            left_in_a_row = 0 if member else left_in_a_row + 1
            if member:
                unit = math.lcm(unit, member.rate.denominator)
                yield position, RunBytes(fixed, float(rings) + max(bands), unit)
            elif left_in_a_row > _MOST_LEFT_IN_A_ROW or statement.is_wild:
                return

    def _joined(self, statement: Statement) -> Member | None:
        """Makes the statement a member if it can be one, and else leaves it ahead of the run."""
        ways = [] if self._is_held_back(statement) else statement.ways.values()
        found = ((self._member(statement, loop, rows), rows) for loop, rows in ways)
        member, rows = next((each for each in found if each[0]), (None, {}))
        for buffer in statement.effects:
            if not isinstance(buffer.op, memref.Allocation):
                self._shared.add(buffer)
                self._shared_and_written.update([buffer] if statement.writes(buffer) else [])
            if member:
                self._widen(buffer, member, rows.get(buffer))
            else:
                self.left.setdefault(buffer, statement)
            if statement.writes(buffer):
                (self._written if member else self._written_by_left).add(buffer)
        self.members += [member] if member else []
        return member

    def _is_held_back(self, statement: Statement) -> bool:
        """Whether it must stay ahead of a statement that is no member, or of what it may alias."""
        aliasing = self.schedule.analyses.aliasing
        for buffer in statement.effects:
            is_written = statement.writes(buffer)
            if buffer in self._written_by_left or (is_written and buffer in self.left):
                return True
            shared = self._shared if is_written else self._shared_and_written
            suspects = () if isinstance(buffer.op, memref.Allocation) else shared
            if any(
                each is not buffer and aliasing.may_conflict(each, buffer, set())
                for each in suspects
            ):
                return True
        return False

    def _member(
        self, statement: Statement, loop: Loop, rows: dict[Value, RowReach]
    ) -> Member | None:
        if not self.members:
            return (
                Member(statement, loop, Fraction(1), 0) if loop.variable is self.variable else None
            )
        needs: list[tuple[Fraction, int]] = []  # a rate and a lead, for each buffer that decides
        wishes: list[tuple[Fraction, int]] = []  # the same where both sides only read
        for buffer in (each for each in statement.effects if each in self.windows):
            window, own, is_written = (
                self.windows[buffer],
                rows.get(buffer),
                statement.writes(buffer),
            )
            decides = is_written or buffer in self._written
            if window and own and window.axis == own.axis:
                front = window.high if is_written or not decides else int(window.written)
                lead = -((own.low - front - 1) // own.step)
                (needs if decides else wishes).append((window.speed / own.step, lead))
            elif decides:
                return None
        rates = {rate for rate, _ in needs or wishes}
        if len(rates) != 1:
            return None
        return Member(statement, loop, rates.pop(), max(lead for _, lead in needs or wishes))

    def _widen(self, buffer: Value, member: Member, rows: RowReach | None) -> None:
        window = None
        if rows:
            high = rows.step * (member.lead - 1) + rows.high
            written = high if member.statement.writes(buffer) else -math.inf
            window = RowWindow(
                rows.axis,
                member.rate * rows.step,
                rows.step * member.lead + rows.low,
                high,
                written,
            )
        earlier = self.windows.get(buffer, window)
        if window and earlier and window[:2] == earlier[:2]:
            self.windows[buffer] = window._replace(
                low=min(window.low, earlier.low),
                high=max(window.high, earlier.high),
                written=max(window.written, earlier.written),
            )
        else:
            self.windows[buffer] = None
