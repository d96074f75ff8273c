"""Questions about strided regions of a buffer. No answer looks at single elements.

A region is a `Layout`. A *grid* is a box of points with one address in each of several buffers,
and is held as one region for each, all with the same sizes.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from ...ir.layout import Layout
from . import polynomials as poly
from .inequalities import Inequalities
from .polynomials import Polynomial

Grid = tuple[Layout, ...]


def is_empty(grid: Grid) -> bool:
    """Whether the grid certainly has no points."""
    return any(isinstance(size, int) and size <= 0 for size in grid[0].sizes)


def _is_negative(term: Polynomial) -> bool:
    if isinstance(term, int):
        return term < 0
    return all(coefficient < 0 for _, coefficient in poly.terms_of(term)) and term != 0


def _magnitude(term: Polynomial) -> tuple[int, int]:
    """Orders strides: a dynamic one is taken to be larger than any static one."""
    if isinstance(term, int):
        return 0, abs(term)
    terms = list(poly.terms_of(term))
    degree = max((len(monomial) for monomial, _ in terms), default=0)
    return degree, sum(abs(coefficient) for _, coefficient in terms)


@lru_cache(maxsize=4096)
def tidied(grid: Grid, leader: int = 0, *, may_repeat: bool = False) -> Grid:
    """The same points in as few dimensions as possible, walking `grid[leader]` upward.

    The largest stride comes first. With `may_repeat`, points that have the same addresses on
    every side count as one, which is how the windows of a convolution merge.
    """
    offsets = [side.offset for side in grid]
    dims: list[tuple[Polynomial, tuple[Polynomial, ...]]] = []
    for dim, size in enumerate(grid[0].sizes):
        strides = tuple(side.strides[dim] for side in grid)
        is_idle = may_repeat and isinstance(size, int) and size > 0 and not any(strides)
        if size == 1 or is_idle:
            continue
        if _is_negative(strides[leader]):
            offsets = [at + (size - 1) * step for at, step in zip(offsets, strides)]
            strides = tuple(-step for step in strides)
        dims.append((size, strides))
    dims.sort(key=lambda dim: _magnitude(dim[1][leader]))
    merged: list[tuple[Polynomial, tuple[Polynomial, ...]]] = []
    for size, strides in dims:
        joint = _joint_size(*merged[-1], size, strides, may_repeat) if merged else None
        if joint:
            merged[-1] = (joint, merged[-1][1])
        else:
            merged.append((size, strides))
    merged.reverse()
    sizes = tuple(size for size, _ in merged)
    return tuple(
        Layout(offset, sizes, tuple(strides[side] for _, strides in merged))
        for side, offset in enumerate(offsets)
    )


def _joint_size(
    inner_size: Polynomial,
    inner: Sequence[Polynomial],
    size: Polynomial,
    outer: Sequence[Polynomial],
    may_repeat: bool,
) -> Polynomial | None:
    """The size of one dimension that walks as these two do, if there is one."""
    if all(step * inner_size == stride for step, stride in zip(inner, outer)):
        return inner_size * size
    if not may_repeat or not all(isinstance(n, int) for n in (inner_size, size, *inner, *outer)):
        return None
    pairs = zip(map(poly.as_int, inner), map(poly.as_int, outer))
    ratio = next((stride // step for step, stride in pairs if step), 0)
    is_parallel = all(step * ratio == stride for step, stride in zip(inner, outer))
    if is_parallel and 0 < ratio < poly.as_int(inner_size) and poly.as_int(size) > 0:
        return inner_size + (size - 1) * ratio
    return None


def extent(facts: Inequalities, layout: Layout) -> tuple[Polynomial, Polynomial] | None:
    """The lowest and the highest address, if there are any points and the strides have signs."""
    if layout.is_static:
        return layout.extent()
    low = high = layout.offset
    for size, stride in zip(layout.sizes, layout.strides):
        if size == 1 or facts.holds(stride):
            high = high + (size - 1) * stride
        elif facts.holds(-stride):
            low = low + (size - 1) * stride
        else:
            return None
    return low, high


def is_one_to_one(facts: Inequalities, layout: Layout) -> bool:
    """Whether no two points share an address, as each stride spans all the smaller ones."""
    (ordered,) = tidied((layout,))
    span: Polynomial = 1
    for size, stride in zip(reversed(ordered.sizes), reversed(ordered.strides)):
        if not facts.holds(stride - span) or not facts.holds(size):
            return False
        span = span + (size - 1) * stride
    return True


def are_apart(facts: Inequalities, first: Layout, second: Layout) -> bool:
    """Whether two regions of one buffer were shown to share no address."""
    one, other = extent(facts, first), extent(facts, second)
    if one and other and any(facts.holds(a[0] - 1 - b[1]) for a, b in ((one, other), (other, one))):
        return True
    if not poly.are_constant(*first.strides, *second.strides):
        return False
    from .region_sets import are_disjoint

    return are_disjoint(facts, (first,), (second,))


def lies_within(facts: Inequalities, asked: Layout, regions: Sequence[Layout]) -> bool:
    """Whether each address of `asked` was shown to be in one of the regions."""
    inhabited = (region for region in regions if region.is_static and not is_empty((region,)))
    tidy = (tidied((region,), may_repeat=True) for region in inhabited)
    if is_empty((asked,)) or asked in regions or tidied((asked,), may_repeat=True) in tidy:
        return True
    if any(indices_within(facts, asked, region) is not None for region in regions):
        return True
    # Where strides are dynamic, the indices of `asked` take the place of addresses.
    is_flat = poly.are_constant(*asked.strides)
    frame = Layout(0, (None,), (1,)) if is_flat else asked
    wanted, *parts = (_indices_in(region, frame) for region in (asked, *regions))
    grids = [
        grid for grid in parts if grid and all(poly.are_constant(*side.strides) for side in grid)
    ]
    from .region_sets import is_covered

    return bool(wanted and grids) and is_covered(facts, wanted or (), grids)


def is_part_of(facts: Inequalities, part: Grid, whole: Grid) -> bool:
    """Whether each point of one grid was shown to have all the addresses of a point of another."""
    if tidied(part) == tidied(whole):
        return True
    if poly.are_constant(*(stride for side in (*part, *whole) for stride in side.strides)):
        from .region_sets import is_covered

        return is_covered(facts, part, [whole])
    if (indices := indices_within(facts, part[0], whole[0])) is None:
        return False
    for own, other in zip(part[1:], whole[1:]):
        offset = other.address([index.offset for index in indices])
        steps = zip(*(index.strides for index in indices)) if indices else [()] * len(own.sizes)
        strides = [other.address(step) - other.offset for step in steps]
        moving = [(a, b) for size, a, b in zip(own.sizes, own.strides, strides) if size != 1]
        if not all(facts.equal(a, b) for a, b in [(own.offset, offset), *moving]):
            return False
    return True


def indices_within(facts: Inequalities, asked: Layout, region: Layout) -> Grid | None:
    """For each dimension of `region`, the index of each point of `asked`, if all are in bounds."""
    if (indices := _indices_in(asked, region)) is None:
        return None
    inhabited = facts.fork()
    for size in asked.sizes:
        inhabited.assume(size - 1)
    for index, size in zip(indices, region.sizes):
        ends = extent(inhabited, index)
        if not (ends and inhabited.holds(ends[0]) and inhabited.holds(size - 1 - ends[1])):
            return None
    return indices


def _indices_in(asked: Layout, region: Layout) -> Grid | None:
    """This needs no order among the strides, so it also serves those that are arguments."""
    numbers = [asked.offset - region.offset]
    numbers += [0 if size == 1 else stride for size, stride in zip(asked.sizes, asked.strides)]
    indices = [Layout(0, asked.sizes, (0,) * len(asked.sizes))] * len(region.sizes)
    dims = [dim for dim, size in enumerate(region.sizes) if size != 1]
    for dim in sorted(dims, key=lambda dim: _magnitude(region.strides[dim]), reverse=True):
        parts = [poly.divide_terms(number, region.strides[dim]) for number in numbers]
        (first, *steps), numbers = zip(*parts)
        indices[dim] = Layout(first, asked.sizes, tuple(steps))
    return None if any(number != 0 for number in numbers) else tuple(indices)
