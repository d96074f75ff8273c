"""A program that works under LLVM 22 without unview works with it, with no flag."""

import sys

import pytest
from support import ROOT, SHARED, mlir_opt, needs_iree, needs_llvm, needs_shared, tool, unview
from unview.ir import parse
from unview.ir.dialects import arith, memref, scf
from unview.rewrites import Replace, Rewritten, optimize, pattern

FOLDER = ROOT / "tests/faults/defaults"


def rewritten(name, passes="default"):
    module = parse((FOLDER / f"{name}.mlir").read_text())
    return module, optimize(module, passes)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("delay_line", "may-overlap"),
        ("other_column", "not-indexable"),
        ("packed_mask_copy", "packed-bits"),
        ("reversed_rows", "negative-stride"),
        ("unaligned_source", "unaligned-view"),
    ],
)
def test_the_hazard_is_named(name, code):
    assert code in {remark.code for remark in rewritten(name)[1].missed}


@pytest.mark.parametrize(
    ("name", "passes", "code"),
    [
        ("gaps_from_a_subview", "default", "view-dropped"),
        ("gaps_through_no_rank", "default", "view-dropped"),
        ("gaps_from_an_unknown_cast", "default", "view-dropped"),
        ("gaps_after_a_refusal", "llvm", "copy-sped-up"),
        ("negated_step", "default", "forwarded-from-source"),
        ("negative_step_as_argument", "default", "forwarded-from-source"),
        ("weak_callee", "default", "forwarded-from-source"),
        ("private_with_wrapper", "default", "forwarded-from-source"),
        ("restored_stack", "default", "forwarded-into-target"),
        ("large_alloca", "emitc", "values-split"),
        ("sizes_of_16_bits", "emitc", "memory-planned"),
        ("recursive_temporaries", "emitc", "memory-planned"),
    ],
)
def test_a_rewrite_that_would_break_the_program_is_refused(name, passes, code):
    log = rewritten(name, passes)[1]
    assert log.missed and code not in {remark.code for remark in log.applied}


def test_strides_are_followed_into_a_view_that_the_edit_has_built():
    assert rewritten("carried_view_beside_a_reversed_one")[1].applied


def test_of_two_unit_dimensions_with_dynamic_strides_a_subview_keeps_the_last():
    source = "memref<4x4xi32, strided<[?, ?]>>"
    module = parse(f"""func.func @f(%a: {source}) {{
      %s = memref.subview %a[0, 0] [1, 1] [1, 1] : {source} to memref<1xi32, strided<[?]>>
      return
    }}""")
    assert list(module.body.first.entry.first.kept) == [1]


@needs_llvm
@needs_shared
@pytest.mark.parametrize(
    ("name", "passes"),
    [
        ("delay_line", "default"),
        ("delay_line", "llvm"),
        ("packed_mask_copy", "default"),
        ("reversed_rows", "default"),
        ("unaligned_source", "default"),
        ("unsigned_batch_reduce", "emitc"),
        ("vector_alignment", "llvm"),
    ],
)
def test_llvm_gives_the_same_output_at_o2(name, passes, tmp_path):
    (tmp_path / "after.mlir").write_text(str(rewritten(name, passes)[0]))
    files = FOLDER / f"{name}.mlir", tmp_path / "after.mlir"
    assert "same" in tool(sys.executable, SHARED / "tools/same_output.py", *files, "-O2")


@needs_llvm
def test_new_vector_ops_need_only_the_alignment_of_an_element():
    output = str(rewritten("vector_alignment", "llvm")[0])
    lowered = mlir_opt(output, "--convert-vector-to-llvm=use-vector-alignment")
    accesses = [
        line for line in lowered.splitlines() if " llvm.load " in line or " llvm.store " in line
    ]
    assert accesses and all("alignment = 4 " in line for line in accesses)


@needs_llvm
def test_the_llvm_pipeline_lowers_with_a_32_bit_index():
    text = (FOLDER / "vector_alignment.mlir").read_text()
    layout = "dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>"
    module = parse(f"module attributes {{{layout}}} {{\n{text}}}")
    assert optimize(module, "llvm").applied
    lowered = mlir_opt(
        str(module),
        *("--expand-strided-metadata", "--lower-affine", "--convert-scf-to-cf"),
        *("--convert-vector-to-llvm", "--finalize-memref-to-llvm", "--convert-func-to-llvm"),
        *("--convert-arith-to-llvm=index-bitwidth=32", "--convert-cf-to-llvm=index-bitwidth=32"),
        "--reconcile-unrealized-casts",
    )
    assert "define void @f(" in tool("mlir-translate-22", "--mlir-to-llvmir", text=lowered)


@needs_iree
def test_head_reads_its_own_gpu_ops_in_generic_output():
    done = unview("opt", "--generic", FOLDER / "head_gpu_generic.mlir")
    assert "gpu.launch" in tool("iree-opt", text=done.stdout)


FREED_ON_BOTH_PATHS = """func.func @f(%a: memref<4xf32>, %c: i1) {
  %t = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  scf.if %c {
    memref.dealloc %t : memref<4xf32>
  } else {
    memref.copy %t, %a : memref<4xf32> to memref<4xf32>
    memref.dealloc %t : memref<4xf32>
  }
  return
}"""


def test_a_pattern_may_not_drop_a_dealloc_on_one_path():
    drop = pattern("drop", memref.Dealloc)(lambda op, builder: Replace())
    module = parse(FREED_ON_BOTH_PATHS)
    log = optimize(module, drop)
    assert (len(log.applied), len(log.missed)) == (0, 2)


def test_a_pattern_may_join_the_deallocs_of_both_paths():
    @pattern("join", scf.If)
    def join(branch, builder):
        if not (frees := branch.walk(memref.Dealloc)):
            return None
        builder.move(frees[0], before=branch.next)
        builder.erase(frees[1])
        return Rewritten()

    assert optimize(parse(FREED_ON_BOTH_PATHS), join).applied


@pytest.mark.parametrize(("field", "value"), [("name", "arith.subi"), ("__class__", arith.SubI)])
def test_a_pattern_may_not_turn_an_op_into_another(field, value):
    @pattern("rename", arith.AddI)
    def rename(op, builder):
        setattr(op, field, value)
        return Rewritten()

    text = "func.func @f(%a: i32, %b: i32) -> i32 {\n%r = arith.addi %a, %b : i32\nreturn %r : i32}"
    module = parse(text)
    assert [remark.code for remark in optimize(module, rename).remarks] == ["invalid-rewrite"]
    assert str(module) == str(parse(text))


def test_a_module_still_frees_its_buffers_once_its_only_free_is_gone():
    module = parse("""func.func @f(%a: memref<2xf32>, %n: index, %x: f32) -> f32 {
      %c0 = arith.constant 0 : index
      %freed = memref.alloc() : memref<2xf32>
      memref.copy %a, %freed : memref<2xf32> to memref<2xf32>
      memref.dealloc %freed : memref<2xf32>
      %leaked = memref.alloc(%n) : memref<?xf32>
      linalg.fill ins(%x : f32) outs(%leaked : memref<?xf32>)
      %first = memref.load %leaked[%c0] : memref<?xf32>
      linalg.fill ins(%first : f32) outs(%leaked : memref<?xf32>)
      %second = memref.load %leaked[%c0] : memref<?xf32>
      return %second : f32
    }""")
    log = optimize(module, "forward-copies,split-values")
    assert [remark.code for remark in log.applied] == ["dead-copy", "values-split"]
    assert (len(module.walk(memref.Alloc)), len(module.walk(memref.Dealloc))) == (2, 1)
