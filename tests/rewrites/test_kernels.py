"""Copies in the kernels that Triton and tiling produce."""

from support import ROOT
from unview.ir import parse
from unview.ir.dialects import memref, views
from unview.rewrites import optimize


def optimized(name, **promises):
    module = parse((ROOT / "tests/faults/missed" / f"{name}.mlir").read_text())
    optimize(module, **promises)
    return module


def test_a_product_of_tiles_reads_and_writes_its_pointers_in_place():
    module = optimized("pointer_tiles_matmul", assume_no_alias=True)
    assert not module.walk((memref.Alloc, memref.Copy))
    assert len(module.walk(views.View)) == 3


def test_without_the_promise_its_inputs_are_still_copied():
    assert len(optimized("pointer_tiles_matmul").walk(memref.Copy)) == 2


def test_a_masked_load_and_store_become_one_copy():
    module = optimized("triton_masked", assume_no_alias=True)
    (copy,) = module.walk(memref.Copy)
    assert [operand.op.source.name for operand in copy.operands] == ["x", "y"]
    assert len(module.walk(views.View)) == 2
    assert not module.walk(memref.Alloc)


def test_only_the_dead_copy_between_memory_spaces_goes():
    copies = optimized("promoted_write_only_tile").walk(memref.Copy)
    assert [(copy.source.name, copy.target.name) for copy in copies] == [
        ("in", "inbuf"),
        ("outbuf", "out"),
    ]
