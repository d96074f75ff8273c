"""Closed ranges of integers, and arithmetic on them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Interval:
    """The integers from `low` to `high`. An operator gives a range that holds every result."""

    low: int
    high: int

    @staticmethod
    def of(number: int | Interval) -> Interval:
        """A range as it is, or that of one int."""
        return Interval(number, number) if isinstance(number, int) else number

    @property
    def ends(self) -> tuple[int, int]:
        """The least and the greatest."""
        return self.low, self.high

    def __add__(self, other: int | Interval) -> Interval:
        other = Interval.of(other)
        return Interval(self.low + other.low, self.high + other.high)

    def __mul__(self, other: int | Interval) -> Interval:
        corners = [a * b for a in self.ends for b in Interval.of(other).ends]
        return Interval(min(corners), max(corners))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low)

    def __sub__(self, other: int | Interval) -> Interval:
        return self + -other

    def __rsub__(self, other: int) -> Interval:
        return -self + other

    def floor_divided(self, divisor: Interval) -> Interval:
        """The quotients, rounded down. The divisor is positive."""
        corners = [a // b for a in self.ends for b in divisor.ends]
        return Interval(min(corners), max(corners))

    def within(self, other: Interval) -> Interval:
        """What the two have in common; `other` if that is nothing."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Interval(low, high) if low <= high else other


# Like any other integer, an i1 is read as signed.
TRUE, FALSE, EITHER = Interval(-1, -1), Interval(0, 0), Interval(-1, 0)

_OPPOSITES = [("eq", "ne"), ("slt", "sge"), ("sle", "sgt"), ("ult", "uge"), ("ule", "ugt")]
NEGATED = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}
_SWAPPED = {"sgt": "slt", "sge": "sle", "ugt": "ult", "uge": "ule"}


def hull(ranges: Iterable[Interval]) -> Interval:
    """The least range that holds all of these."""
    ends = [end for each in ranges for end in each.ends]
    return Interval(min(ends), max(ends))


def compare(predicate: str, left: Interval, right: Interval) -> Interval:
    """What `arith.cmpi` gives."""
    if predicate in _SWAPPED:
        return compare(_SWAPPED[predicate], right, left)
    if predicate in ("eq", "ne"):
        if left.high < right.low or right.high < left.low:
            return FALSE if predicate == "eq" else TRUE
        is_one_number = left.low == left.high == right.low == right.high
        return EITHER if not is_one_number else TRUE if predicate == "eq" else FALSE
    if predicate.startswith("u") and min(left.low, right.low) < 0:
        return EITHER
    gap = 1 if predicate.endswith("lt") else 0
    if left.high + gap <= right.low:
        return TRUE
    return FALSE if left.low + gap > right.high else EITHER


def narrowed(predicate: str, left: Interval, right: Interval) -> tuple[Interval, Interval]:
    """The ranges of the two operands, where `arith.cmpi` is true of them."""
    if predicate in _SWAPPED:
        second, first = narrowed(_SWAPPED[predicate], right, left)
        return first, second
    if predicate == "eq":
        return right.within(left), left.within(right)
    if predicate == "ne" or (predicate.startswith("u") and right.low < 0):
        return left, right
    gap, lowest = (1 if predicate.endswith("lt") else 0), left.low
    if predicate.startswith("u"):
        lowest = max(lowest, 0)
    return (
        Interval(lowest, right.high - gap).within(left),
        Interval(lowest + gap, right.high).within(right),
    )
