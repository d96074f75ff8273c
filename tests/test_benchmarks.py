"""The benchmarks still run, on small inputs. Nothing here looks at a time."""

import importlib

import pytest
from support import ROOT, SHARED, needs_iree, needs_llvm, needs_shared

pytestmark = [needs_llvm, needs_shared]


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module


def test_emitted_code(benchmark_module, monkeypatch, tmp_path):
    module = benchmark_module("emitted_code")
    copies = {"transpose": module.transpose([40, 36], (1, 0))}
    monkeypatch.setattr(module, "COPIES", copies)
    monkeypatch.setattr(module, "ELEMENTS_PER_CALL", 2000)
    assert [row[0] for row in module.rows(tmp_path)][:-2] == ["transpose"]


@pytest.mark.slow
@needs_iree
def test_models(benchmark_module, monkeypatch, tmp_path):
    module = benchmark_module("models")
    (tmp_path / "models").mkdir()
    (tmp_path / "tools").symlink_to(SHARED / "tools")
    for stage in ("casts", "views"):
        (tmp_path / f"models/net_small.{stage}.mlir").symlink_to(
            SHARED / f"models/op_pad_edge.{stage}.mlir"
        )
    monkeypatch.setattr(module, "SHARED", tmp_path)
    rows = list(module.coverage())
    assert [row[2:4] for row in rows] == [["0 of 1"] * 2, ["1 of 1"] * 2, ["1 of 1"] * 2]
    assert [row[0] for row in module.networks(tmp_path)] == ["small"]


def test_tenfold_programs_are_ten_times_the_work(benchmark_module):
    from unview.ir import parse
    from unview.rewrites import optimize

    text = (SHARED / "models/op_concat3d.casts.mlir").read_text()
    once = optimize(parse(text), "elide-copies").applied
    for larger in benchmark_module("compile_time").tenfold(text):
        assert len(optimize(parse(larger), "elide-copies").applied) == 10 * len(once)


def test_few_parts_of_llvms_tests_keep_more_views_than_upstream_leaves(benchmark_module):
    parts = list(benchmark_module("views_left").llvm_parts())
    assert sum(part.upstream is not None for part in parts) >= 175
    behind = [part.name for part in parts if part.is_behind]
    assert len(behind) <= 3, behind


def test_the_page_has_the_counts_of_the_public_inputs(benchmark_module):
    rows = list(benchmark_module("views_left").public_rows())
    page = (ROOT / "docs/benchmarks.md").read_text()
    assert len(rows) == 11
    assert [row for row in rows if f"| {' | '.join(row)} |" not in page] == []
