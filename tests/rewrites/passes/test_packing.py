"""Packings are valid, and reach the peak where placing the largest first does not."""

import itertools
import random

import pytest
from support import SHARED, needs_shared
from unview.analysis.planning.analyses import Analyses
from unview.analysis.planning.peaks import MemoryProfile, live_ranges, typical_bytes
from unview.ir import parse
from unview.rewrites.passes.plan_memory import packing
from unview.rewrites.passes.plan_memory.packing import Lifetime, pack


def checked_height(lifetimes):
    placed = list(zip(lifetimes, pack(lifetimes), strict=True))
    assert all(offset >= 0 and offset % each.alignment == 0 for each, offset in placed)
    for (a, at_a), (b, at_b) in itertools.combinations(placed, 2):
        if max(a.first, b.first) <= min(a.last, b.last):
            assert max(at_a, at_b) >= min(at_a + a.size, at_b + b.size)
    return max((offset + each.size for each, offset in placed), default=0)


def random_lifetimes(seed):
    rng = random.Random(seed)
    firsts = [rng.randrange(12) for _ in range(rng.randrange(16))]
    return [
        Lifetime(first, first + rng.randrange(6), rng.randrange(20), rng.choice([1, 2, 3, 16]))
        for first in firsts
    ]


@pytest.mark.parametrize("most_pairs", [packing.MOST_PAIRS, 4], ids=["together", "in groups"])
def test_buffers_are_aligned_and_apart(most_pairs, monkeypatch):
    monkeypatch.setattr(packing, "MOST_PAIRS", most_pairs)
    for seed in range(100):
        lifetimes = random_lifetimes(seed)
        assert checked_height(lifetimes) <= sum(each.size + 64 for each in lifetimes)


def test_both_ends_of_a_lifetime_count():
    assert checked_height([Lifetime(0, 1, 4, 1), Lifetime(1, 2, 4, 1)]) == 8
    assert checked_height([Lifetime(0, 1, 4, 1), Lifetime(2, 2, 4, 1)]) == 4


def test_empty_buffers_take_no_room():
    assert pack([]) == []
    assert pack([Lifetime(0, 1, 0, 8)]) == [0]
    assert pack([Lifetime(0, 1, 3, 1), Lifetime(0, 1, 0, 8)]) == [0, 0]


def test_padding_is_used():
    assert checked_height([Lifetime(0, 0, 5, 8), Lifetime(0, 0, 5, 8), Lifetime(0, 0, 3, 1)]) == 13


def test_the_search_beats_its_first_try(monkeypatch):
    chain = [Lifetime(k, k + 1, size, 1) for k, size in enumerate([3, 2, 2, 3])]
    assert checked_height(chain) == 5
    monkeypatch.setattr(packing, "SEARCH_STEPS", 0)
    assert checked_height(chain) == 7


@needs_shared
@pytest.mark.parametrize("network", ["densenet121", "shufflenet"])
def test_networks_are_packed_at_their_peak(network):
    module = parse((SHARED / f"models/net_{network}.linalg.mlir").read_text())
    (function,) = (op for op in module.walk() if op.name == "func.func")
    block = function.regions[0].blocks[0]
    lifetimes = [
        Lifetime(first.order, last.order, typical_bytes(buffer), 64)
        for buffer, (first, last) in live_ranges(block, Analyses()).items()
    ]
    assert checked_height(lifetimes) == MemoryProfile(block, Analyses()).peak().static
