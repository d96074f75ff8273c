"""How an op declares what it does to memory."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Flag, auto
from functools import cache
from typing import TYPE_CHECKING

from .affine import AffineMap, Input
from .types import MemRefType

if TYPE_CHECKING:
    from .core import Value


class Effect(Flag):
    """What an op may do to the memory behind one of its operands."""

    NONE = 0
    READ = auto()
    WRITE = auto()
    FREE = auto()
    CAPTURE = auto()  # keeps the address, so that other code may reach the memory later
    ALL = READ | WRITE | FREE | CAPTURE

    # The analyses combine effects all the time, and Flag's own operators are slow.

    def __or__(self, other: Flag) -> Effect:
        return _BY_BITS[self._value_ | other._value_]

    def __and__(self, other: Flag) -> Effect:
        return _BY_BITS[self._value_ & other._value_]


_BY_BITS = [Effect(bits) for bits in range(Effect.ALL.value + 1)]

TOUCH = Effect.READ | Effect.WRITE | Effect.FREE


@dataclass(frozen=True, slots=True)
class SizeOf:
    """The size of one dimension of a memref, as an extent of an iteration space."""

    buffer: Value
    dimension: int


@cache
def identity_map(rank: int) -> AffineMap:
    """The map that gives its `rank` inputs as they are."""
    return AffineMap(rank, 0, tuple(map(Input, range(rank))))


@dataclass(eq=False, slots=True)
class MemoryAccess:
    """One thing that an op does to one buffer.

    For each point of `space`, the op reaches the element whose indices are `index_map` applied to
    that point followed by `operands`. Any memref of the same shape then serves the op as well.
    With no `index_map`, it may reach any part of the allocation, and may look at the descriptor.

    An access is certain if it happens at every point; a masked one is not. `value` is the SSA value
    that an element is read into or written from, where there is one.
    """

    buffer: Value
    effect: Effect
    index_map: AffineMap | None = None
    operands: tuple[Value, ...] = ()
    space: tuple[int | Value | SizeOf, ...] = ()
    is_certain: bool = False
    value: Value | None = None

    @classmethod
    def of_each_element(
        cls, buffer: Value, effect: Effect, *, is_certain: bool = False, value: Value | None = None
    ) -> MemoryAccess:
        """An access to all the elements of a memref, each through its own indices."""
        if not isinstance(buffer.type, MemRefType):
            return cls(buffer, effect)
        rank = buffer.type.rank
        space = tuple([SizeOf(buffer, dimension) for dimension in range(rank)])
        return cls(buffer, effect, identity_map(rank), (), space, is_certain, value)


def moving(element: Value, source: Value, target: Value) -> list[MemoryAccess]:
    """The accesses of an op that copies each `element` of one ranked memref to another."""
    write = MemoryAccess.of_each_element(target, Effect.WRITE, is_certain=True, value=element)
    read = MemoryAccess(source, Effect.READ, write.index_map, (), write.space, True, element)
    return [read, write]
