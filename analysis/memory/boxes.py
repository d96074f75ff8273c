"""Cuts a box of elements into the pieces that lie inside a strided region and those that do not.

A box is a grid of points, with one address for each point in each of several buffers. It is held
as one `Layout` for each buffer, all with the same sizes. Cutting never looks at single elements,
so its cost does not depend on the sizes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

from ...ir.layout import Layout
from ..arithmetic import polynomials as poly
from ..arithmetic.facts import Facts
from ..arithmetic.polynomials import Term, plain

Box = tuple[Layout, ...]

_MOST_CUTS = 3000
_NO_FACTS = Facts()


class CannotCut(Exception):
    """It is not known which points lie in the region, or there are too many pieces."""


def point(*addresses: Term) -> Box:
    """The box of a single point."""
    return tuple(Layout(address, (), ()) for address in addresses)


def is_empty(box: Box) -> bool:
    """Whether the box certainly has no points."""
    return any(isinstance(size, int) and size <= 0 for size in box[0].sizes)


def _part(box: Box, dim: int, start: Term, size: Term) -> Box:
    sizes = (*box[0].sizes[:dim], plain(size), *box[0].sizes[dim + 1 :])
    return tuple(
        Layout(plain(side.offset + start * side.strides[dim]), sizes, side.strides) for side in box
    )


def _factored(box: Box, dim: int, inner: int) -> Box:
    """Makes two dimensions of one. `inner` divides its size."""
    sizes = box[0].sizes
    sizes = (*sizes[:dim], sizes[dim] // inner, inner, *sizes[dim + 1 :])
    return tuple(
        Layout(offset, sizes, (*strides[:dim], strides[dim] * inner, *strides[dim:]))
        for offset, _, strides in box
    )


def _is_negative(term: Term) -> bool:
    if isinstance(term, int):
        return term < 0
    return all(coefficient < 0 for _, coefficient in poly.terms_of(term)) and term != 0


def _magnitude(term: Term) -> tuple[int, int]:
    """Orders strides: a dynamic one is taken to be larger than any static one."""
    if isinstance(term, int):
        return 0, abs(term)
    terms = list(poly.terms_of(term))
    degree = max((len(poly.factors(monomial)) for monomial, _ in terms), default=0)
    return degree, sum(abs(coefficient) for _, coefficient in terms)


@lru_cache(maxsize=4096)
def tidied(box: Box, leader: int = 0, *, may_repeat: bool = False) -> Box:
    """The same points in as few dimensions as possible, walking `box[leader]` upward.

    The largest stride comes first. With `may_repeat`, points that have the same addresses on
    every side count as one, which is how the windows of a convolution merge.
    """
    offsets = [side.offset for side in box]
    dims: list[tuple[Term, tuple[Term, ...]]] = []
    for dim, size in enumerate(box[0].sizes):
        strides = tuple(side.strides[dim] for side in box)
        is_idle = may_repeat and isinstance(size, int) and size > 0 and not any(strides)
        if size == 1 or is_idle:
            continue
        if _is_negative(strides[leader]):
            offsets = [plain(at + (size - 1) * step) for at, step in zip(offsets, strides)]
            strides = tuple(-step for step in strides)
        dims.append((size, strides))
    dims.sort(key=lambda dim: _magnitude(dim[1][leader]))
    merged: list[tuple[Term, tuple[Term, ...]]] = []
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
    inner_size: Term, inner: Sequence[Term], size: Term, outer: Sequence[Term], may_repeat: bool
) -> Term | None:
    """The size of one dimension that walks as these two do, if there is one."""
    if all(step * inner_size == stride for step, stride in zip(inner, outer)):
        return plain(inner_size * size)
    if not may_repeat or not all(isinstance(n, int) for n in (inner_size, size, *inner, *outer)):
        return None
    pairs = zip(map(poly.as_int, inner), map(poly.as_int, outer))
    ratio = next((stride // step for step, stride in pairs if step), 0)
    is_parallel = all(step * ratio == stride for step, stride in zip(inner, outer))
    if is_parallel and 0 < ratio < poly.as_int(inner_size) and poly.as_int(size) > 0:
        return inner_size + (size - 1) * ratio
    return None


def _extent(facts: Facts, layout: Layout) -> tuple[Term, Term]:
    """The lowest and the highest address, if there are any points."""
    low = high = layout.offset
    for size, stride in zip(layout.sizes, layout.strides):
        if size == 1 or facts.holds(stride):
            high = high + (size - 1) * stride
        elif facts.holds(-stride):
            low = low + (size - 1) * stride
        else:
            raise CannotCut
    return plain(low), plain(high)


def is_one_to_one(facts: Facts, layout: Layout) -> bool:
    """Whether no two points share an address, as each stride spans all the smaller ones."""
    (ordered,) = tidied((layout,))
    span: Term = 1
    for size, stride in zip(reversed(ordered.sizes), reversed(ordered.strides)):
        if not facts.holds(stride - span) or not facts.holds(size):
            return False
        span = plain(span + (size - 1) * stride)
    return True


def same_addresses(facts: Facts, first: Layout, second: Layout) -> bool:
    """Whether two sides of one box give each point the same address."""
    if first == second:
        return True
    dims = zip(first.sizes, first.strides, second.strides)
    return facts.equal(first.offset, second.offset) and all(
        facts.equal(a, b) or facts.holds(1 - size) for size, a, b in dims
    )


def split(
    facts: Facts, box: Box, side: int, region: Layout, image: Layout | None = None
) -> tuple[list[Box], list[Box]]:
    """The pieces of `box` whose addresses `box[side]` lie in `region`, and the other pieces.

    `image` has the sizes of `region`, and gives each of its points a second address. In the pieces
    that are inside, that address takes the place of `box[side]`. Raises CannotCut.
    """
    if is_empty(box):
        return [], []
    if is_empty((region,)):
        return [], [box]
    pair = (region, image or region)
    if all(layout.is_static for layout in (*box, *pair)):
        inside, outside = _split_static(box, side, pair)
        return list(inside), list(outside)
    if found := _inside_dimension_by_dimension(facts, box[side], pair):
        return [(*box[:side], found, *box[side + 1 :])], []
    return _Cutter(facts).split(box, side, pair)


@lru_cache(maxsize=4096)
def _split_static(box: Box, side: int, pair: Box) -> tuple[list[Box], list[Box]]:
    """The layers of a model ask the same few questions again and again."""
    (region, image), asked = tidied(pair, may_repeat=True), box[side]
    lowest, highest = asked.extent()
    if asked == region and is_one_to_one(_NO_FACTS, region):
        found = image
    elif region.strides == (1,) and region.offset <= lowest <= highest <= region.extent()[1]:
        start = Layout(image.offset - region.offset * image.strides[0], asked.sizes, _zeros(asked))
        found = _plus(start, asked, image.strides[0])
    else:
        return _Cutter(Facts()).split(box, side, pair)
    return [(*box[:side], found, *box[side + 1 :])], []


def _zeros(layout: Layout) -> tuple[int, ...]:
    return (0,) * len(layout.sizes)


def are_apart(facts: Facts, first: Layout, second: Layout) -> bool:
    """Whether two regions of one buffer were shown to share no address."""
    for asked, region in ((first, second), (second, first)):
        try:
            return not split(facts, tidied((asked,), may_repeat=True), 0, region)[0]
        except CannotCut:
            continue
    return False


def lies_within(facts: Facts, asked: Layout, regions: Sequence[Layout]) -> bool:
    """Whether each address of `asked` was shown to be in one of the regions."""
    left = [] if is_empty((asked,)) else [tidied((asked,), may_repeat=True)]
    if asked in regions or (asked.is_static and left and _is_one_of(left[0], regions)):
        return True
    if any(_inside_dimension_by_dimension(facts, asked, (r, r)) for r in regions):
        return True
    for region in regions:
        remaining: list[Box] = []
        for piece in left:
            try:
                remaining += split(facts, piece, 0, region)[1]
            except CannotCut:
                remaining.append(piece)
        left = remaining
    return not left


def _is_one_of(tidy: Box, regions: Sequence[Layout]) -> bool:
    inhabited = (region for region in regions if region.is_static and not is_empty((region,)))
    return any(tidied((region,), may_repeat=True) == tidy for region in inhabited)


def indices_within(facts: Facts, asked: Layout, region: Layout) -> list[Layout] | None:
    """For each dimension of `region`, the index of each point of `asked`, if all are in bounds.

    This needs no order among the strides, so it also serves a region whose strides are arguments.
    """
    numbers = [plain(asked.offset - region.offset)]
    numbers += [0 if size == 1 else stride for size, stride in zip(asked.sizes, asked.strides)]
    indices = [Layout(0, asked.sizes, _zeros(asked))] * len(region.sizes)
    dims = [dim for dim, size in enumerate(region.sizes) if size != 1]
    for dim in sorted(dims, key=lambda dim: _magnitude(region.strides[dim]), reverse=True):
        parts = [poly.divide_terms(number, region.strides[dim]) for number in numbers]
        (first, *steps), numbers = zip(*parts)
        indices[dim] = Layout(first, asked.sizes, tuple(steps))
    if any(number != 0 for number in numbers):
        return None
    inhabited = facts.fork()
    for size in asked.sizes:
        inhabited.assume(size - 1)
    try:
        ends = [_extent(inhabited, index) for index in indices]
    except CannotCut:
        return None
    is_inside = all(
        inhabited.holds(low) and inhabited.holds(size - 1 - high)
        for (low, high), size in zip(ends, region.sizes)
    )
    return indices if is_inside else None


def _inside_dimension_by_dimension(facts: Facts, asked: Layout, pair: Box) -> Layout | None:
    region, image = pair
    if asked == region:
        return image
    if (indices := indices_within(facts, asked, region)) is None:
        return None
    found = Layout(image.offset, asked.sizes, _zeros(asked))
    for index, stride in zip(indices, image.strides):
        found = _plus(found, index, stride)
    return found


def _plus(layout: Layout, other: Layout, factor: Term) -> Layout:
    strides = tuple(plain(a + b * factor) for a, b in zip(layout.strides, other.strides))
    return Layout(plain(layout.offset + other.offset * factor), layout.sizes, strides)


class _Cutter:
    """Writes each address in the digits of the region, from the largest stride down.

    A piece in the making has three more sides than the box: the first digit, the image so far, and
    the rest of the address. It is cut wherever the next digit would not be linear, or would be
    out of range.
    """

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.cuts = 0

    def split(self, box: Box, side: int, pair: Box) -> tuple[list[Box], list[Box]]:
        region, image = tidied(pair, may_repeat=True)
        asked = box[side]
        low, high = _extent(self.facts, asked)
        lowest, highest = _extent(self.facts, region)
        if self.facts.holds(lowest - 1 - high) or self.facts.holds(low - 1 - highest):
            return [], [box]
        if not is_one_to_one(self.facts, region):
            raise CannotCut
        zero = Layout(0, asked.sizes, _zeros(asked))
        rest = asked._replace(offset=plain(asked.offset - region.offset))
        pieces = [(*box, zero, zero._replace(offset=image.offset), rest)]
        outside: list[Box] = []
        # A dynamic length is left to the last, when the digits inside it have sorted out the most.
        is_deferred = bool(region.sizes) and not (region.is_static and asked.is_static)
        for dim in range(len(region.sizes) + 1):
            span = _extent(self.facts, Layout(0, region.sizes[dim:], region.strides[dim:]))[1] + 1
            if dim or not is_deferred:
                pieces = self.confined(pieces, span, outside)
            if dim < len(region.sizes):
                steps = region.strides[dim], image.strides[dim]
                pieces = self.without_digit(pieces, *steps, is_first=dim == 0)
        if is_deferred:
            pieces = self.confined([(*p[:-1], p[-3]) for p in pieces], region.sizes[0], outside)
        inside = [(*piece[:side], piece[-2], *piece[side + 1 : -3]) for piece in pieces]
        return inside, [piece[:-3] for piece in outside]

    def confined(self, pieces: Sequence[Box], limit: Term, outside: list[Box]) -> list[Box]:
        """The points whose last side is from 0 up to `limit`. The others go to `outside`."""
        below, rest = self.cut(pieces, 0)
        inside, above = self.cut(rest, limit)
        outside += below + above
        return inside

    def spend(self) -> None:
        self.cuts += 1
        if self.cuts > _MOST_CUTS:
            raise CannotCut

    def cut(self, pieces: Sequence[Box], threshold: Term) -> tuple[list[Box], list[Box]]:
        """Sorts the points by whether the last side is below the threshold or not."""
        below: list[Box] = []
        above: list[Box] = []
        waiting = list(pieces)
        while waiting:
            piece = waiting.pop()
            low, high = _extent(self.facts, piece[-1])
            if self.facts.holds(low - threshold):
                above.append(piece)
            elif self.facts.holds(threshold - 1 - high):
                below.append(piece)
            else:
                self.spend()
                waiting += self.slices(tidied(piece, -1), threshold - low, high - low)
        return below, above

    def slices(self, piece: Box, distance: Term, reach: Term) -> list[Box]:
        """Cuts the outermost dimension where the addresses get to `distance` above the lowest."""
        if not piece[-1].sizes:
            raise CannotCut
        size, stride = piece[-1].sizes[0], piece[-1].strides[0]
        distance, inner_reach = plain(distance), plain(reach - (size - 1) * stride)
        if all(isinstance(number, int) for number in (distance, stride, inner_reach)):
            at = max(-((inner_reach - distance) // stride), 1)
        else:
            at = poly.divide_terms(distance, stride)[0] or 1
            self.cuts += _MOST_CUTS // 20  # a dynamic cut need not make a piece smaller
        if isinstance(size, int) and isinstance(at, int):
            at = min(at, size - 1)
        # Cutting one slice off an empty piece adds points, which only makes a question harder.
        if not (at == 1 or (self.facts.holds(at) and self.facts.holds(size - at))) or at == size:
            raise CannotCut
        return [_part(piece, 0, 0, at), _part(piece, 0, at, size - at)]

    def without_digit(
        self, pieces: Sequence[Box], weight: Term, image_stride: Term, *, is_first: bool
    ) -> list[Box]:
        """Moves the multiples of `weight` from the rest of the address into the image."""
        done: list[Box] = []
        waiting = [tidied(piece, -1) for piece in pieces]
        while waiting:
            piece = waiting.pop()
            *others, leading, image, rest = piece
            parts = [_divided(number, weight) for number in (rest.offset, *rest.strides)]
            (first, *steps), (left, *residues) = zip(*parts)
            if not self.facts.holds(left):
                first, left = first - 1, plain(left + weight)
            digit = Layout(first, rest.sizes, tuple(steps))
            remainder = Layout(left, rest.sizes, tuple(residues))
            low, high = _extent(self.facts, remainder)
            if self.facts.holds(low) and self.facts.holds(weight - 1 - high):
                done.append(
                    (
                        *others,
                        digit if is_first else leading,
                        _plus(image, digit, image_stride),
                        remainder,
                    )
                )
                continue
            self.spend()
            waiting += self.without_carry(piece, remainder, weight)
        return done

    def without_carry(self, piece: Box, remainder: Layout, weight: Term) -> list[Box]:
        """Smaller pieces, in which the remainder passes `weight` less often."""
        for dim, (size, residue) in enumerate(zip(remainder.sizes, remainder.strides)):
            if not residue or not poly.are_constant(size, residue) or not isinstance(weight, int):
                continue
            period = weight // math.gcd(weight, residue)
            if size > period and size % period:
                whole = size - size % period
                return [_part(piece, dim, 0, whole), _part(piece, dim, whole, size - whole)]
            if size > period:
                return [_factored(piece, dim, period)]
        below, above = self.cut([(*piece, remainder)], weight)
        if not below or not above:
            raise CannotCut
        return [part[:-1] for part in below + above]


def _divided(term: Term, divisor: Term) -> tuple[Term, Term]:
    """(a, b) such that the term is `a * divisor + b`, with the smallest constant in b."""
    constant = poly.constant_part(term) if isinstance(divisor, int) else 0
    whole, rest = poly.divide_terms(plain(term - constant), divisor)
    carry, left = divmod(constant, poly.as_int(divisor)) if constant else (0, 0)
    return plain(whole + carry), plain(rest + left)
