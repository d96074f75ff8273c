"""Each answer about boxes is held against a list of their addresses.

A layout may have a symbol `n` in it, and an answer must then be right for each value of `n`.
"""

import itertools
import random

import pytest
from unview.analysis.planning import polynomials as poly
from unview.analysis.planning.inequalities import Inequalities
from unview.analysis.planning.regions import (
    are_apart,
    indices_within,
    is_one_to_one,
    is_part_of,
    lies_within,
)
from unview.ir.layout import Layout

static_and_dynamic = pytest.mark.parametrize("is_dynamic", [False, True], ids=["static", "dynamic"])


class Case:
    """Draws layouts from a seed."""

    def __init__(self, seed, is_dynamic):
        self.random, self.facts, self.is_dynamic = random.Random(seed), Inequalities(), is_dynamic
        lowest = self.random.randint(0, 2)
        self.n = self.facts.symbol("n", lowest, 4)
        self.values = range(lowest, 5) if is_dynamic else [lowest]

    def number(self, choices):
        if self.is_dynamic and self.random.random() < 0.25:
            return self.random.choice([self.n, self.n + 1, 2 * self.n])
        return self.random.choice(choices)

    def layout(self, sizes=None):
        """Half have any strides, and half are nested, as those of most views are."""
        if sizes is None:
            rank = self.random.randint(0, 3)
            sizes = tuple(self.number([0, 1, *[2, 3, 4, 5] * 4]) for _ in range(rank))
        if self.random.random() < 0.5:
            strides = [self.number(range(-4, 13)) for _ in sizes]
        else:
            padded = [size + self.random.choice([0, 0, 1]) for size in sizes]
            strides = Layout.row_major(padded).strides
        return Layout(self.number(range(12)), sizes, tuple(strides))

    def near(self, region):
        """Either a window on the region, which may stick out of it, or any layout."""
        if self.random.random() < 0.5:
            return self.layout()
        start = region.address([self.random.choice([0, 0, 1]) for _ in region.sizes])
        sizes = tuple(self.random.choice([size, 1, 2]) for size in region.sizes)
        return Layout(start, sizes, region.strides)


def cases(is_dynamic):
    return (Case(seed, is_dynamic) for seed in range(400 if is_dynamic else 1000))


def evaluated(layout, n):
    def value(term):
        return sum(weight * n ** len(part) for part, weight in poly.terms_of(term))

    offset, sizes, strides = layout
    return Layout(value(offset), tuple(map(value, sizes)), tuple(map(value, strides)))


def addresses(layout, n):
    return evaluated(layout, n).addresses()


@static_and_dynamic
def test_a_region_lies_within_others_just_if_they_have_its_addresses(is_dynamic):
    needed_both = 0
    for case in cases(is_dynamic):
        asked = case.layout()
        regions = [case.near(asked), case.near(asked)]
        if asked.sizes and case.random.random() < 0.3:
            (size, *rest), start = asked.sizes, asked.offset + asked.strides[0]
            tail = Layout(start, (size - 1, *rest), asked.strides)
            regions = [asked._replace(sizes=(1, *rest)), tail]
        is_held = all(
            set(addresses(asked, n)) <= {a for region in regions for a in addresses(region, n)}
            for n in case.values
        )
        is_shown = lies_within(case.facts, asked, regions)
        assert is_shown <= is_held and (is_dynamic or is_shown == is_held), (asked, regions)
        needed_both += is_shown and not any(lies_within(case.facts, asked, [r]) for r in regions)
    assert needed_both >= 20


@static_and_dynamic
def test_regions_that_are_apart_share_no_address(is_dynamic):
    shown = 0
    for case in cases(is_dynamic):
        first = case.layout()
        second = case.near(first)
        if are_apart(case.facts, first, second):
            shown += 1
            for n in case.values:
                assert set(addresses(first, n)).isdisjoint(addresses(second, n)), (first, second, n)
    assert shown >= 50


@static_and_dynamic
def test_a_layout_that_is_one_to_one_repeats_no_address(is_dynamic):
    shown = 0
    for case in cases(is_dynamic):
        layout = case.layout()
        if is_one_to_one(case.facts, layout):
            shown += len(layout.sizes) > 1
            for n in case.values:
                assert len(set(addresses(layout, n))) == len(addresses(layout, n)), (layout, n)
    assert shown >= 50


@static_and_dynamic
def test_a_part_of_a_box_has_its_pairs_of_addresses(is_dynamic):
    shown = 0
    for case in cases(is_dynamic):
        region = case.layout()
        whole = region, case.layout(region.sizes)
        start = [case.random.choice([0, 0, 1]) for _ in region.sizes]
        sizes = tuple(case.random.choice([size, 1, 2]) for size in region.sizes)
        slips = 0, case.random.choice([0, 0, 1])
        part = tuple(
            Layout(side.address(start) + slip, sizes, side.strides)
            for side, slip in zip(whole, slips)
        )
        if is_part_of(case.facts, part, whole):
            shown += 1
            for n in case.values:
                own, other = (set(zip(*(addresses(s, n) for s in box))) for box in (part, whole))
                assert own <= other, (part, whole, n)
    assert shown >= 50


@static_and_dynamic
def test_indices_within_are_in_bounds_and_give_the_address(is_dynamic):
    shown = 0
    for case in cases(is_dynamic):
        region = case.layout()
        asked = case.near(region)
        if (indices := indices_within(case.facts, asked, region)) is None:
            continue
        shown += bool(indices)
        for n in case.values:
            whole = evaluated(region, n)
            in_bounds = set(itertools.product(*map(range, whole.sizes)))
            columns = (addresses(layout, n) for layout in (asked, *indices))
            for address, *index in zip(*columns):
                assert tuple(index) in in_bounds, (asked, region, n)
                assert whole.address(index) == address, (asked, region, n)
    assert shown >= 20
