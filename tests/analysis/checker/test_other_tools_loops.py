"""`check` on loops that MLIR's own passes have tiled, fused, unrolled or vectorized."""

from collections import Counter

import pytest
from support import SHARED, mlir_opt, needs_llvm, needs_shared
from unview.equivalence import check
from unview.equivalence.checking import verdicts
from unview.ir import parse

PAIRS = [
    "dealloc_calls",
    "fusion_elementwise",
    "inline_calls",
    "outparams_calls",
    "to_cf_gemm",
    "parallelize_gemm",
    "tile_gemm",
    "tile_jacobi",
    "transform_tile_mm",
    "unroll_gemm",
    "vectorize_elementwise",
]
SLOWER_PAIRS = [
    "bands",
    "tile_dynamic_gemm",
    "wrong_bands",
    "wrong_dynamic_tile",
    "wrong_tile",
    "wrong_vectorize",
]
TILE, UNROLL = "affine-loop-tile{tile-size=8}", "affine-loop-unroll{unroll-factor=2}"
PASSES = [TILE, UNROLL, "affine-loop-fusion", "affine-scalrep,affine-loop-invariant-code-motion"]


@pytest.fixture(autouse=True)
def short_second_opinion(monkeypatch):
    """At these sizes no run ends, so the verdict is the checker's."""
    monkeypatch.setattr(verdicts, "SECOND_OPINION", 1)


def status_of(before, after):
    (verdict,) = check(parse(before), parse(after), assume_no_alias=True)
    return verdict.status


@needs_shared
@pytest.mark.parametrize(
    "name", [*PAIRS, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOWER_PAIRS)]
)
def test_a_pair_gets_its_verdict(name):
    folder = SHARED / "faults/loop-pairs"
    texts = [(folder / f"{name}{ending}.mlir").read_text() for ending in ("", ".after")]
    assert status_of(*texts) == ("refuted" if name.startswith("wrong") else "proved")


@needs_llvm
@needs_shared
@pytest.mark.slow
def test_nine_in_ten_of_polybench_are_decided():
    statuses = {}
    for path in sorted((SHARED / "polybench").glob("*.mlir")):
        before = mlir_opt(path.read_text())
        for passes in PASSES:
            after = mlir_opt(before, f"--pass-pipeline=builtin.module(func.func({passes}))")
            if after != before:
                statuses[path.stem, passes] = status_of(before, after)
    for miscompiled in (("seidel-2d", TILE), ("floyd-warshall", TILE), ("2mm", UNROLL)):
        assert statuses[miscompiled] == "refuted"
    counts = Counter(statuses.values())
    assert counts["proved"] + counts["refuted"] >= 0.9 * len(statuses) > 60
