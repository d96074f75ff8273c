"""Plans a copy for LLVM: how its dimensions are cut up, and how one block is then moved.

The sizes here were measured with benchmarks/emitted_code.py, for vector registers of 16 bytes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from ....analysis.planning.polynomials import Polynomial
from .strided_copies import StridedCopy

REGISTER_BYTES = 16
LINE_BYTES = 64  # of the cache, and the most that one trip moves by vectors
# LLVM cuts any other vector into stores that are out of order, which halves some CPUs' speed.
VECTOR_BYTES = (REGISTER_BYTES, 8, 4, 2)
MEMCPY_FROM_BYTES = 2048  # a shorter run does not repay a call for each row
ONE_MEMCPY_FROM_BYTES = 512  # the same for a copy that is a single run
# The widths that a run of dynamic length is moved in. Each costs every run a branch, so short
# runs have few.
SHORT_RUN_BYTES = (REGISTER_BYTES, 4)
LONG_RUN_BYTES = (LINE_BYTES, *SHORT_RUN_BYTES)
SMALLEST_TILE, LARGEST_TILE = 4, 8  # elements along each side
UNROLLED_TRIPS = 4


class Way(Enum):
    """How one block is moved."""

    MEMCPY = auto()
    VECTOR = auto()
    TILE = auto()
    SCALARS = auto()


@dataclass(frozen=True)
class Cut:
    """Cuts a dimension into as many pieces of each width in turn as fit, with a loop for each.

    What is then left is one more piece.
    """

    dim: int
    widths: tuple[int, ...]


@dataclass(frozen=True)
class ElementType:
    """What matters of an element type."""

    bytes: int
    fits_lanes: bool  # a vector holds such elements just as a memref does

    @property
    def long_run(self) -> int:
        """The fewest elements that make a long run."""
        return LINE_BYTES // self.bytes

    def counts(self, widths_in_bytes: Sequence[int]) -> tuple[int, ...]:
        """The widths that hold several elements, as numbers of them, and then 1."""
        return (*(width // self.bytes for width in widths_in_bytes if width >= 2 * self.bytes), 1)


@dataclass(frozen=True)
class TilePlan:
    """The cuts of a copy, outermost first. Each block that they leave is moved in one go."""

    cuts: Sequence[Cut]
    element: ElementType
    written: int | None  # the dimension in which the target is contiguous
    read: int | None  # the same for the source
    # The cuts for when a dynamic length turns out to be below `element.long_run`.
    short_cuts: Sequence[Cut] = ()

    def way(self, lengths: Sequence[Polynomial]) -> Way:
        """How to move a block with these lengths."""
        long = {dim for dim, length in enumerate(lengths) if length != 1}
        if self.read is None or self.written is None or long != {self.read, self.written}:
            return Way.SCALARS
        if self.read != self.written:
            is_tile = all(isinstance(n, int) and n.bit_count() == 1 for n in lengths)
            return Way.TILE if is_tile and self.element.fits_lanes else Way.SCALARS
        return Way.MEMCPY if _is_for_memcpy(lengths, self.read, self.element) else Way.VECTOR


def plan(strided: StridedCopy, element: ElementType) -> TilePlan:
    """The fastest way that is known to move these elements."""
    rank = len(strided.sizes)
    written, read = (_contiguous_dimension(side.layout.strides) for side in strided.sides)
    if written is None or read is None:
        dim = next(dim for dim in (written, read, rank - 1) if dim is not None)
        inner = [_strided_cut(strided, dim, element)] if rank else []
    elif written == read:
        inner = [_run_cut(strided, written, element)]
    else:
        inner = _transpose_cuts(strided.sizes, written, read, element)
    outer = [Cut(dim, (1,)) for dim in range(rank) if all(dim != cut.dim for cut in inner)]
    found = TilePlan([*outer, *inner], element, written, read)
    if written is None or written != read or isinstance(strided.sizes[written], int) or not outer:
        return found
    return replace(found, short_cuts=[*outer, Cut(written, element.counts(SHORT_RUN_BYTES))])


def _contiguous_dimension(strides: Sequence[Polynomial]) -> int | None:
    return next((dim for dim in reversed(range(len(strides))) if strides[dim] == 1), None)


def _is_for_memcpy(lengths: Sequence[Polynomial], dim: int, element: ElementType) -> bool:
    length = lengths[dim]
    if not (isinstance(length, int) and element.fits_lanes):
        return True
    least = ONE_MEMCPY_FROM_BYTES if len(lengths) == 1 else MEMCPY_FROM_BYTES
    return length * element.bytes >= least


def _run_cut(strided: StridedCopy, dim: int, element: ElementType) -> Cut:
    """For a dimension that is contiguous on both sides."""
    length, is_one_run = strided.sizes[dim], len(strided.sizes) == 1
    if isinstance(length, int):
        if _is_for_memcpy(strided.sizes, dim, element):
            return Cut(dim, ())
        return Cut(dim, (max(LINE_BYTES // element.bytes, 1),))
    # LLVM makes a memcpy of dynamic length only for a type with no layout, and so no offset.
    if is_one_run and all(side.layout.offset == 0 for side in strided.sides):
        return Cut(dim, ())
    # Rows of bytes have the most widths already, and one more slows those that never reach it.
    if element.bytes == 1 and not is_one_run:
        return Cut(dim, element.counts(LONG_RUN_BYTES))
    return Cut(dim, element.counts((MEMCPY_FROM_BYTES, *LONG_RUN_BYTES)))


def _transpose_cuts(
    sizes: Sequence[Polynomial], written: int, read: int, element: ElementType
) -> list[Cut]:
    """Patches that use whole lines of the cache on both sides, and tiles inside those."""

    def is_below(dim: int, limit: int) -> bool:
        size = sizes[dim]
        return isinstance(size, int) and size < limit

    tile = min(max(REGISTER_BYTES // element.bytes, SMALLEST_TILE), LARGEST_TILE)
    # LLVM's own vectoriser interleaves a few channels better than a part of a tile does, unless
    # they are bytes.
    if is_below(written, SMALLEST_TILE if element.bytes == 1 else LARGEST_TILE):
        return [Cut(read, (1,)), Cut(written, (1,))]
    if is_below(read, SMALLEST_TILE):
        return [Cut(written, (1,)), Cut(read, (1,))]
    patch = max(LINE_BYTES // element.bytes, tile)
    patched = [dim for dim in (read, written) if not is_below(dim, 2 * patch)]
    # With a second size of tile, dynamic sizes leave more pieces than isl can follow.
    are_static = all(isinstance(sizes[dim], int) for dim in (read, written))
    widths = tuple(dict.fromkeys((tile, SMALLEST_TILE))) if are_static else (tile,)
    return [*(Cut(dim, (patch,)) for dim in patched), Cut(read, widths), Cut(written, widths)]


def _strided_cut(strided: StridedCopy, dim: int, element: ElementType) -> Cut:
    """The innermost loop is unrolled, where LLVM would neither do that nor vectorise it."""
    down, along = (side.layout.strides[dim] for side in strided.sides)
    if not (isinstance(down, int) and isinstance(along, int)):
        return Cut(dim, (1,))  # LLVM tests at run time for a stride of 1
    is_vectorised = down == 1 and (element.bytes >= 4 or along <= element.bytes)
    waits_for_memory = max(down, abs(along)) * element.bytes >= LINE_BYTES
    return Cut(dim, (1,) if is_vectorised or waits_for_memory else (UNROLLED_TRIPS,))
