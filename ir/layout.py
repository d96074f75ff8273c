"""The strided descriptor that every memref has, over any kind of number."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .affine import Number


class Dynamic:
    """The `?` of a type.

    It absorbs arithmetic, so that one formula serves types, runs and proofs.
    """

    def __add__(self, other: Number) -> Number:
        return self

    def __mul__(self, other: Number) -> Number:
        return 0 if other == 0 else self

    __radd__ = __sub__ = __rsub__ = __add__
    __rmul__ = __mul__

    def __repr__(self) -> str:
        return "?"

    def __reduce__(self) -> str:
        return "DYNAMIC"


DYNAMIC = Dynamic()
_ONLY_INT = frozenset([int])


class Layout(NamedTuple):
    """Where the elements of a memref are.

    Element `i` is at `offset + sum(i[k] * strides[k])`, counted in elements from the base pointer.
    """

    offset: Number
    sizes: tuple[Number, ...]
    strides: tuple[Number, ...]

    @staticmethod
    def row_major(sizes: Sequence[Number]) -> Layout:
        """The layout without gaps in which the last index varies fastest."""
        strides, run = [], 1
        for size in reversed(sizes):
            strides.append(run)
            run = run * size
        return Layout(0, tuple(sizes), tuple(reversed(strides)))

    @staticmethod
    def of_numbers(numbers: Sequence[Number]) -> Layout:
        """The layout that has these `numbers`."""
        rank = len(numbers) // 2
        return Layout(numbers[0], tuple(numbers[1 : 1 + rank]), tuple(numbers[1 + rank :]))

    @property
    def stated(self) -> Layout:
        """What a type can say of it: each number that is no int is a `?`."""
        return Layout.of_numbers([n if isinstance(n, int) else DYNAMIC for n in self.numbers])

    def address(self, indices: Sequence[Number]) -> Number:
        """Where the element at `indices` is."""
        address = self.offset
        for index, stride in zip(indices, self.strides):
            # Polynomial arithmetic is dear, and most indices are 0.
            if isinstance(index, int) and index == 0:
                continue
            is_unit = isinstance(stride, int) and stride == 1
            address = address + (index if is_unit else index * stride)
        return address

    @property
    def numbers(self) -> tuple[Number, ...]:
        """The offset, then the sizes, then the strides."""
        return (self.offset, *self.sizes, *self.strides)

    @property
    def is_static(self) -> bool:
        """Whether every number is an int."""
        offset, sizes, strides = self
        return type(offset) is int and _ONLY_INT.issuperset(map(type, sizes + strides))

    def extent(self) -> tuple[int, int]:
        """The lowest and the highest address of a static layout that is not empty."""
        reaches = [(size - 1) * stride for size, stride in zip(self.sizes, self.strides)]
        lowest = self.offset + sum(reach for reach in reaches if reach < 0)
        highest = self.offset + sum(reach for reach in reaches if reach > 0)
        return lowest, highest

    def addresses(self) -> list[int]:
        """Every address of a static layout, in row-major order of the indices."""
        found = [self.offset]
        for size, stride in zip(self.sizes, self.strides):
            found = [start + step * stride for start in found for step in range(size)]
        return found
