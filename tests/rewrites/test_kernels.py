"""Copies in the kernels that Triton and tiling produce."""

from support import ROOT, unview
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
        ("in", "outbuf"),  # the tile is then updated in place
        ("outbuf", "out"),
    ]


def test_each_copy_of_a_zero_buffer_becomes_a_fill():
    names = [op.name for op in optimized("fill_copy").walk()]
    assert names.count("linalg.fill") == 2
    assert not {"memref.copy", "memref.alloc"} & set(names)


def test_a_producer_writes_the_inside_of_its_padding():
    module = optimized("producer_then_pad")
    assert [op.result.name for op in module.walk(memref.Alloc)] == ["framed"]
    assert not module.walk((memref.Copy, memref.Dealloc, memref.Store))


def test_a_copy_of_unwritten_memory_is_warned_of():
    done = unview("opt", ROOT / "tests/faults/missed/uninit_forward.mlir")
    assert "warning: nothing has written %t" in done.stderr
    assert "memref.copy %t, %g" in done.stdout
