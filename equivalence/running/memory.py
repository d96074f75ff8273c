"""Flat allocations, and the rules for reaching them through a descriptor."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...ir.affine import AffineMap
from ...ir.floats import has_free_bits
from ...ir.layout import Layout
from ...ir.semantics import POISON, MemRef, RuntimeValue, Undefined, floor_divide
from ...ir.types import DataLayout, IntegerType, MemRefType, Type
from .encoding import from_bytes, size_of, to_bytes
from .races import ParallelNest
from .values import Terms

IndexMap = tuple[AffineMap, tuple[int, ...]]
MAX_MAPPED_ELEMENTS = 1 << 18
_BYTE = IntegerType(8)


@dataclass(eq=False)
class Allocation:
    """`length` cells of one type. A cell that was never written costs nothing."""

    name: str
    kind: Literal["argument", "global", "constant", "heap", "stack"]
    element: Type
    length: int
    initial: Callable[[int], RuntimeValue] = lambda cell: POISON
    may_grow: bool = False  # the caller's buffer is as long as the function needs
    alignment: int = 0
    cells: dict[int, RuntimeValue] = field(default_factory=dict)
    is_live: bool = True
    was_read: bool = False

    def __getitem__(self, cell: int) -> RuntimeValue:
        return self.cells[cell] if cell in self.cells else self.initial(cell)

    @property
    def was_used(self) -> bool:
        """Whether the run read, wrote or freed it."""
        return self.was_read or bool(self.cells) or not self.is_live

    def admit(self, lowest: int, highest: int, writes: bool) -> None:
        """Notes an access to a range of cells. Raises Undefined if it is not allowed."""
        if not self.is_live:
            raise Undefined(f"{self.name} is used after it was freed")
        if self.may_grow:
            self.length = max(self.length, highest + 1)
        if lowest < 0 or highest >= self.length:
            cell = lowest if lowest < 0 else highest
            raise Undefined(
                f"element {cell} is outside {self.name}, which has {self.length} elements"
            )
        if not writes:
            self.was_read = True
        elif self.kind == "constant":
            raise Undefined(f"{self.name} is a constant, but is written")


def mapped_address(index_map: IndexMap, sizes: Sequence[int], indices: Sequence[int]) -> int:
    """The results of a layout map index a row-major box that is just large enough for them."""
    map_, symbols = index_map
    results = map_.apply([*indices, *symbols], floor_divide)
    return results[0] if len(results) == 1 else _box(index_map, tuple(sizes)).address(results)


def _points(sizes: Sequence[int]) -> list[tuple[int, ...]]:
    if math.prod(sizes) > MAX_MAPPED_ELEMENTS:
        raise NotImplementedError("a memref whose layout is not strided is too large to run")
    return list(itertools.product(*map(range, sizes))) if 0 not in sizes else []


@functools.lru_cache(maxsize=64)
def _box(index_map: IndexMap, sizes: tuple[int, ...]) -> Layout:
    images = [index_map[0].apply([*point, *index_map[1]], floor_divide) for point in _points(sizes)]
    return Layout.row_major([max(column) + 1 for column in zip(*images)])


def addresses(layout: Layout, index_map: IndexMap | None) -> list[int]:
    """Each element's distance from the base pointer, in row-major order."""
    if index_map:
        return [mapped_address(index_map, layout.sizes, point) for point in _points(layout.sizes)]
    return [] if 0 in layout.sizes else layout.addresses()


def span(layout: Layout, index_map: IndexMap | None = None) -> int:
    """How many elements, from the base pointer, hold every element of a descriptor."""
    if 0 in layout.sizes:
        return 0
    return max(addresses(layout, index_map)) + 1 if index_map else layout.extent()[1] + 1


class Memory:
    """Loads and stores. A memref of another type than its allocation goes through bytes."""

    def __init__(self, data_layout: DataLayout, terms: Terms | None = None) -> None:
        self.data_layout = data_layout
        self.terms = terms
        self.fixed_a_nan = False  # a NaN that arithmetic made was turned into bytes
        self.nests: list[ParallelNest] = []  # those that are running, the outermost first

    def placement(self, memref: MemRef) -> tuple[int, int]:
        """The cell at the base pointer, and how many cells one element takes."""
        if memref.element != memref.allocation.element:
            cell_size = size_of(memref.allocation.element, self.data_layout)
            width, rest = divmod(size_of(memref.element, self.data_layout), cell_size)
            if rest or memref.byte_shift % cell_size:
                raise NotImplementedError(f"{memref.allocation.name} is used in parts of elements")
            return memref.byte_shift // cell_size, width
        if not memref.byte_shift:
            return 0, 1
        return memref.byte_shift // (memref.element.size_in_bytes(self.data_layout) or 1), 1

    def cell(self, memref: MemRef, indices: Sequence[int]) -> int:
        """The first cell of one element. Raises Undefined if an index is out of bounds."""
        sizes = memref.layout.sizes
        for dim, (index, size) in enumerate(zip(indices, sizes)):
            if not 0 <= index < size:
                raise Undefined(
                    f"the index {index} is out of bounds in dimension {dim}, of size {size}"
                )
        if memref.index_map:
            address = mapped_address(memref.index_map, sizes, indices)
        else:
            address = memref.layout.address(indices)
        start, width = self.placement(memref)
        return start + address * width

    def cells(self, memref: MemRef) -> list[int]:
        """The first cell of each element, in row-major order."""
        start, width = self.placement(memref)
        return [start + address * width for address in addresses(memref.layout, memref.index_map)]

    def read(self, memref: MemRef, cells: Sequence[int]) -> list[RuntimeValue]:
        """The elements that start at these cells."""
        allocation, element = memref.allocation, memref.element
        if not cells:
            return []
        self._look_for_races(memref, cells, writes=False)
        if element == allocation.element:
            allocation.admit(min(cells), max(cells), writes=False)
            return [allocation[cell] for cell in cells]
        width = self.placement(memref)[1]
        allocation.admit(min(cells), max(cells) + width - 1, writes=False)
        pieces = (self._read_bytes(allocation, range(cell, cell + width)) for cell in cells)
        return [from_bytes(piece, element, self.data_layout, self.terms) for piece in pieces]

    def write(self, memref: MemRef, cells: Sequence[int], values: Sequence[RuntimeValue]) -> None:
        """Stores a value in the element that starts at each cell."""
        allocation, element = memref.allocation, memref.element
        if not cells:
            return
        self._look_for_races(memref, cells, writes=True)
        if element == allocation.element:
            allocation.admit(min(cells), max(cells), writes=True)
            allocation.cells.update(zip(cells, values))
            return
        allocation.admit(min(cells), max(cells) + self.placement(memref)[1] - 1, writes=True)
        for cell, value in zip(cells, values):
            pieces = self._bytes_of(value, element)
            allocation.cells.update(enumerate(self._as_cells(pieces, allocation.element), cell))

    def _look_for_races(self, memref: MemRef, cells: Sequence[int], writes: bool) -> None:
        for nest in self.nests:
            width = self.placement(memref)[1]
            nest.note(memref.allocation, (c + k for c in cells for k in range(width)), writes)

    def _read_bytes(self, allocation: Allocation, cells: range) -> list[RuntimeValue]:
        held, type_ = [allocation[cell] for cell in cells], allocation.element
        if type_ == _BYTE:
            return held
        return [byte for value in held for byte in self._bytes_of(value, type_)]

    def _bytes_of(self, value: RuntimeValue, type_: Type) -> list[RuntimeValue]:
        self.fixed_a_nan |= has_free_bits(value)
        return to_bytes(value, type_, self.data_layout, self.terms)

    def _as_cells(self, pieces: list[RuntimeValue], type_: Type) -> list[RuntimeValue]:
        if type_ == _BYTE:
            return pieces
        size = size_of(type_, self.data_layout)
        groups = (pieces[start : start + size] for start in range(0, len(pieces), size))
        return [from_bytes(group, type_, self.data_layout, self.terms) for group in groups]

    def copy(self, source: MemRef, target: MemRef) -> None:
        """Does a `memref.copy`. Raises Undefined if the sizes differ or the elements overlap."""
        if source.layout.sizes != target.layout.sizes:
            raise Undefined(
                f"the sizes {list(source.layout.sizes)} and {list(target.layout.sizes)} differ"
            )
        read, written = self.cells(source), self.cells(target)
        if len(distinct := set(written)) != len(written):
            raise Undefined("the target overlaps itself")
        if source.allocation is target.allocation and read != written:
            width = self.placement(target)[1]
            if any(cell + k in distinct for cell in read for k in range(1 - width, width)):
                raise Undefined("the source and the target overlap")
        self.write(target, written, self.read(source, read))

    def free(self, memref: MemRef) -> None:
        """Frees the whole allocation. Every view keeps the pointer that the allocator gave."""
        allocation = memref.allocation
        if not allocation.is_live:
            raise Undefined(f"{allocation.name} is freed twice")
        if allocation.kind not in ("heap", "argument"):
            raise Undefined(f"{allocation.name} was not made by memref.alloc")
        allocation.is_live = False


def is_bare_pointer(type_: Type) -> bool:
    """Whether the type has at most one element, and so says nothing of the buffer's size."""
    return isinstance(type_, MemRefType) and type_.has_static_shape and math.prod(type_.shape) <= 1
