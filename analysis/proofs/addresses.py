"""Pairs an old access with a new one, and shows that accesses still meet as they did."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from ...ir import Operation, Value
from ...ir.accesses import Effect, MemoryAccess
from ...ir.dialects import views
from ...ir.layout import Layout
from ..arithmetic.polynomials import Term, plain
from ..memory.boxes import (
    Box,
    CannotCut,
    are_apart,
    indices_within,
    is_one_to_one,
    same_addresses,
    split,
    tidied,
)
from ..memory.elements import check_layout_agrees, element_at
from ..memory.scope import Scope
from ..memory.sites import Place, Site, indices_at, is_strided, site_at
from ..outcomes import unknown, where
from .bases import Bases
from .contents import NEW, OLD
from .emitted import PROMISES, Reading
from .values import Values, same_kind


@dataclass(eq=False)
class Located:
    """An access at one point of its own space."""

    op: Operation
    access: MemoryAccess
    position: list[Term]


@dataclass(eq=False)
class SitePair:
    """An old and a new access that happen together.

    Each point of `box` has an address of the old access and the new address that goes with it.
    With no box, the two are identical, and may reach any part of their allocation.
    """

    old: Site
    new: Site
    bases: tuple[Value, Value]
    box: Box | None
    effect: Effect
    is_identical: bool  # they reach the same address of the same base
    is_exact: bool  # the box has one point for each trip
    old_located: Located

    @classmethod
    def of_unchanged(cls, site: Site, base: Value) -> SitePair:
        """The pair for an access that both sides make alike."""
        box = site.region and (site.region, site.region)
        located = Located(site.op, site.access, [])
        return cls(site, site, (base, base), box, site.effect, True, site.is_exact, located)

    @property
    def is_certain(self) -> bool:
        """Whether each point of the box is reached."""
        return self.is_exact and self.old.is_certain and self.new.access.is_certain


def pair_sites(place: Place, values: Values, old: Located, new: Located) -> SitePair:
    """Shows that the new access is in bounds wherever the old one is. Raises an Obstacle."""
    scope, first, second = place.scope, old.access, new.access
    bases = values.bases.name(scope, first.buffer), values.bases.name(scope, second.buffer)
    is_indexed = first.index_map and second.index_map
    has_same_indices = (
        first.index_map == second.index_map
        and old.position == new.position
        and values.all_same(first.operands, second.operands)
    )
    old_site = site_at(place, old.op, first, old.position)
    if not (is_indexed and is_strided(first.buffer) and is_strided(second.buffer)):
        is_alike = has_same_indices and first.buffer.type == second.buffer.type
        if not is_alike or not values.same(first.buffer, second.buffer):
            raise unknown(f"could not show that {where(new.op)} is given {first.buffer}")
        new_site = Site(new.op, second, place)
        return SitePair(old_site, new_site, bases, None, first.effect, True, False, old)
    if old_site.indices is None:
        raise unknown(f"could not read the indices of {where(old.op)}")
    layouts = scope.layout(first.buffer), scope.layout(second.buffer)
    if has_same_indices and values.same_sizes(*layouts):
        indices, known = old_site.indices, scope
    else:
        indices, known = _indices_in_bounds(place, values, old_site, new, bases[OLD] is bases[NEW])
    addresses = [
        plain(layouts[OLD].address(old_site.indices)),
        plain(layouts[NEW].address(indices)),
    ]
    is_identical = bases[OLD] is bases[NEW] and known.equal(*addresses)
    box = place.exact_box([addresses[OLD]] * 2 if is_identical else addresses)
    new_site = Site(new.op, second, place, indices)
    pair = SitePair(old_site, new_site, bases, box, first.effect, is_identical, bool(box), old)
    if box is None and is_identical:
        pair.box = old_site.region and (old_site.region, old_site.region)
    elif box is None:
        pair.box = _windows(place, values, first.buffer, second.buffer, has_same_indices)
    _check_same_promises(values, pair)
    return pair


def _indices_in_bounds(
    place: Place, values: Values, old: Site, new: Located, has_same_base: bool
) -> tuple[Sequence[Term], Scope]:
    """The new indices, and a scope that knows all that follows from the old access happening."""
    assert old.indices is not None
    scope = place.scope.fork()
    if not (old.access.is_certain and new.access.is_certain):
        raise unknown(f"{where(new.op)} may skip other elements than {where(old.op)}")
    if has_same_base and values.scope.resolve(new.access.buffer) is not old.access.buffer:
        element_at(scope, old.access.buffer, old.indices)
        place.outer.assumptions |= scope.assumptions
    else:
        for index, size in zip(old.indices, scope.layout(old.access.buffer).sizes):
            scope.assume_below(index, size)
    reading = Reading(scope, [new.op.block], values.checked)
    indices = indices_at(scope, new.access, new.position, reading.term)
    require_in_bounds(reading, new.access.buffer, indices)
    return indices, scope


def require_in_bounds(reading: Reading, buffer: Value, indices: Sequence[Term]) -> None:
    """Raises an Obstacle unless each index is within its dimension."""
    scope = reading.scope
    for dim, (index, size) in enumerate(zip(indices, scope.layout(buffer).sizes)):
        if not scope.is_below(index, size):
            claim = f"0 <= {scope.show(index)} < {scope.show(size)} in dimension {dim} of {buffer}"
            reading.require(index, claim)
            reading.require(size - 1 - index, claim)


def _windows(place: Place, values: Values, old: Value, new: Value, has_same_indices: bool) -> Box:
    """Whatever the indices are, they pick the same element of two memrefs of one shape."""
    while has_same_indices and (place.defines(old) or place.defines(new)):
        first, second = old.op, new.op
        if not (isinstance(first, views.Subview) and isinstance(second, views.Subview)):
            break
        is_alike = same_kind(first, second) and first.kept == second.kept
        if not is_alike or not values.all_same(first.operands[1:], second.operands[1:]):
            break
        old, new = first.source, second.source
    if has_same_indices and not place.defines(old) and not place.defines(new):
        layouts = place.outer.layout(old), place.outer.layout(new)
        if values.same_sizes(*layouts):
            return layouts[OLD], layouts[NEW]._replace(sizes=layouts[OLD].sizes)
    raise unknown(f"could not tell which elements of {new} stand for those of {old}")


def _check_same_promises(values: Values, pair: SitePair) -> None:
    old, new = pair.old, pair.new
    is_in_place = pair.is_identical and pair.bases[OLD] not in values.bases.relocated
    for key in PROMISES:
        promise = new.op.attributes.get(key)
        if promise and not (is_in_place and promise == old.op.attributes.get(key)):
            raise unknown(f"{where(new.op)} promises '{key}' of an address that may not keep it")
    if views.ranked(old.access.buffer).space != views.ranked(new.access.buffer).space:
        raise unknown(f"{where(new.op)} would reach another memory space")
    if new.op.forbids_overlap and not old.op.forbids_overlap:
        raise unknown(f"the operands of {where(new.op)} may overlap")
    is_alike = new.op.name == old.op.name and new.access.buffer.type == old.access.buffer.type
    if not (is_alike and pair.is_identical):
        check_is_unambiguous(old)
        check_is_unambiguous(new)


def check_is_unambiguous(site: Site) -> None:
    """Raises an Obstacle at a copy whose operand has one layout by type and another by cast."""
    if site.op.forbids_overlap:
        check_layout_agrees(site.place.scope, site.access.buffer)


class Dependences:
    """Shows that two accesses of a statement meet at an element in the new code just as in the old.

    `one_to_one` lists regions that the old code shows to have no address twice.
    """

    def __init__(self, scope: Scope, bases: Bases, one_to_one: Sequence[Layout]) -> None:
        self.scope = scope
        self.bases = bases
        self.one_to_one = one_to_one

    def check(self, pairs: Sequence[SitePair], ambient: Effect) -> None:
        """Raises an Obstacle if a write may be seen, or overwritten, on one side only."""
        moved = [pair for pair in pairs if not pair.is_identical]
        for pair in moved if ambient else ():
            if any(map(self.bases.is_exposed, pair.bases)):
                raise unknown(f"other code may reach {pair.new.access.buffer} meanwhile")
        for (w, write), (k, other) in (
            itertools.product(enumerate(pairs), repeat=2) if moved else ()
        ):
            changes = write.effect & (Effect.WRITE | Effect.FREE)
            if not changes or (write.is_identical and other.is_identical):
                continue
            if other.effect == Effect.NONE and Effect.FREE not in write.effect:
                continue
            if not self._meet_alike(write, other, is_earlier=k < w):
                first, second = where(write.new.op), other.new.access.buffer
                raise unknown(
                    f"what {first} writes may overlap {second} in another way than before"
                )

    def _meet_alike(self, write: SitePair, other: SitePair, is_earlier: bool) -> bool:
        if all(self._never_sees(write, other, side, is_earlier) for side in (OLD, NEW)):
            return True
        if write.bases != other.bases or write.box is None or other.box is None:
            return False
        if self._is_shifted(write.box, other.box):
            return True
        written = tidied(write.box, may_repeat=True)
        if not all(map(self.has_no_address_twice, written)):
            return False
        if write.box == other.box:
            return True
        try:
            asked = tidied(other.box, may_repeat=True)
            inside, outside = split(self.scope, asked, OLD, written[OLD], written[NEW])
        except CannotCut:
            return False
        return all(same_addresses(self.scope, *piece) for piece in inside) and all(
            are_apart(self.scope, piece[NEW], written[NEW]) for piece in outside
        )

    def _is_shifted(self, first: Box, second: Box) -> bool:
        """Whether the new addresses of both are the old ones plus one and the same distance."""
        distance = first[NEW].offset - first[OLD].offset
        return all(
            same_addresses(self.scope, old._replace(offset=plain(old.offset + distance)), new)
            for old, new in (first, second)
        )

    def _never_sees(self, write: SitePair, other: SitePair, side: int, is_earlier: bool) -> bool:
        """Whether, on one side, `other` never reaches an element after `write` has."""
        first, second = write.bases[side], other.bases[side]
        is_local = any(write.old.place.defines(base) for base in (first, second))
        if not (self.bases.conflict if is_local else self.bases.conflict_now)(first, second):
            return True
        if first is not second or write.box is None or other.box is None:
            return False
        if write is not other and are_apart(self.scope, write.box[side], other.box[side]):
            return True
        # In place: each trip reads the element that it, and no other trip, then writes.
        place = write.old.place
        is_in_step = (
            write.is_exact and other.is_exact and other.old.place is place and place.is_regular
        )
        return (
            is_in_step
            and is_earlier
            and other.effect == Effect.READ
            and same_addresses(self.scope, write.box[side], other.box[side])
            and self.has_no_address_twice(write.box[side])
        )

    def has_no_address_twice(self, layout: Layout) -> bool:
        """Whether each point of a layout has an address of its own."""
        if is_one_to_one(self.scope, layout):
            return True
        for region in self.one_to_one:
            if (indices := indices_within(self.scope, layout, region)) is not None:
                # Each dimension moves along one of the region's, and no two along the same.
                rows = [[step != 0 for step in index.strides] for index in indices]
                moving = [dim for dim, size in enumerate(layout.sizes) if size != 1]
                is_constant = all(isinstance(s, int) for index in indices for s in index.strides)
                is_used = all(any(row[dim] for row in rows) for dim in moving)
                if is_constant and is_used and all(sum(row) <= 1 for row in rows):
                    return True
        return False
