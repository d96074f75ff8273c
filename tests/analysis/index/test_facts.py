"""What the checker's arithmetic proves is true at every point."""

import itertools
import math

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from unview.analysis.index import terms
from unview.analysis.index.facts import Domain, Facts

EVERYWHERE = Domain(0, (), (0,))
small = st.integers(-3, 3)
polynomials = st.lists(
    st.tuples(small, st.lists(st.integers(0, 4), max_size=2)), min_size=1, max_size=3
)


def built(shape, values):
    return sum(weight * math.prod(values[k % len(values)] for k in ks) for weight, ks in shape)


@settings(max_examples=80)
@given(
    st.lists(st.tuples(small, st.integers(0, 3)), min_size=3, max_size=3),
    st.lists(polynomials, min_size=2, max_size=4),
)
def test_a_condition_that_fails_at_one_point_is_not_proved(ranges, shapes):
    dividend, goal, *known = shapes
    shifts = [1 - low for low, _ in ranges]

    def with_quotients(values, floor):
        first = floor(built(dividend, values), values[0] + shifts[0])
        return [*values, first, floor(first, values[1] + shifts[1])]

    facts, unknowns = Facts(), [terms.input_(k) for k in range(3)]
    for unknown, (low, width) in zip(unknowns, ranges):
        facts.add(terms.below(unknown - low, width + 1), EVERYWHERE)
    symbols = with_quotients(unknowns, terms.floor)
    for shape in known:
        facts.add(terms.plain(built(shape, symbols)), EVERYWHERE)
    box = itertools.product(*(range(low, low + width + 1) for low, width in ranges))
    points = (with_quotients(point, int.__floordiv__) for point in box)
    values = [built(goal, p) for p in points if all(built(shape, p) >= 0 for shape in known)]
    assume(values)
    assert not facts.holds(terms.plain(built(goal, symbols) - min(values) - 1), EVERYWHERE)


def test_the_digits_of_an_address_are_in_bounds():
    address, *sizes = (terms.input_(k) for k in range(4))
    facts = Facts()
    for condition in (*sizes, terms.below(address, math.prod(sizes))):
        facts.add(condition, EVERYWHERE)
    first = terms.floor(terms.floor(address, sizes[2]), sizes[1])
    assert facts.holds(terms.below(first, sizes[0]), EVERYWHERE)
    assert not facts.holds(terms.below(first, sizes[1]), EVERYWHERE)
