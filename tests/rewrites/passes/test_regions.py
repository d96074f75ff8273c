"""GPU regions, alloca scopes, opaque regions and memory spaces. See also regions.mlir."""

import pytest
from support import ROOT, mlir_opt, needs_iree, needs_llvm, tool, unview
from unview.equivalence import check
from unview.ir import InputError, parse
from unview.ir.dialects import alloca_scope, gpu, memref
from unview.rewrites import Rewritten, module_pass, optimize

FORMS = (ROOT / "tests/ir/text/regions.mlir").read_text()
PARTS = (ROOT / "tests/rewrites/passes/regions.mlir").read_text().split("// -----\n")
LAUNCH = """gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
  threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1)"""
TRANSFER = """func.func @f(%a: memref<4xf32>, %b: memref<8xf32, 1>) {
  %v = memref.subview %b[0] [4] [2] : memref<8xf32, 1> to memref<4xf32, strided<[2]>, 1>
  memref.copy %a, %v : memref<4xf32> to memref<4xf32, strided<[2]>, 1>
  return
}"""


def function(body):
    return f"""func.func @f(%a: memref<4xindex>, %cell: memref<memref<4xindex>>) {{
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      {body}
      return
    }}"""


def launch(body, ahead="", clauses=""):
    return function(f"{ahead}\n{LAUNCH} {clauses} {{\n{body}\ngpu.terminator\n}}")


def status(before, after):
    (verdict,) = check(parse(before), parse(after))
    return verdict.status


def unknown_ops(text):
    return {op.name for op in parse(text).walk() if not op.is_known}


def test_every_form_is_understood_and_printed_as_it_was_read():
    assert str(parse(FORMS)) == FORMS
    assert unknown_ops(FORMS) == {"my.use", "tensor.parallel_insert_slice"}


@needs_llvm
def test_mlir_reads_the_same_program_in_each_form():
    custom, generic = mlir_opt(FORMS), mlir_opt(FORMS, "--mlir-print-op-generic")
    assert unknown_ops(custom) == unknown_ops(generic) == unknown_ops(FORMS)
    for text in (FORMS, custom, generic):
        for is_generic in (False, True):
            assert mlir_opt(parse(text).text(is_generic)) == custom


@needs_iree
@pytest.mark.parametrize("flags", [[], ["--mlir-print-op-generic"]])
def test_the_forms_of_llvm_head_pass_through(flags):
    def head(text):
        return tool("iree-opt", "--allow-unregistered-dialect", *flags, text=text)

    printed = head(FORMS)
    assert head(str(parse(printed))) == printed


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("blocks(%x, %y, %z)", "blocks(%x, %y)", "three ids and three sizes"),
        ("%p: memref<4xf32, 5> {my.note}", "%p: f32", "must be a ranked memref"),
        ("gpu.return %x : f32", "gpu.return", "do not match the results"),
        ("gpu.block_dim z", "gpu.block_dim w", "expected x, y or z"),
        ("scope.return %n : index", "scope.return %s : i32", "is passed on as index"),
        ('"mulf", "addi"', '"addi"', "needs a reduction"),
    ],
)
def test_bad_input_is_named(old, new, message):
    with pytest.raises(InputError, match=message):
        parse(FORMS.replace(old, new))


def test_an_unknown_clause_of_a_barrier_keeps_it_opaque():
    text = function("gpu.barrier memfence [#gpu.address_space<workgroup>]")
    assert unknown_ops(text) == {"gpu.barrier"}


@needs_llvm
def test_each_output_still_lowers():
    modules = [parse(part) for part in PARTS if "tensor" not in part]
    for module in modules:
        optimize(module)
    flags = ["--gpu-kernel-outlining", "--lower-affine", "--convert-scf-to-cf"]
    lowered = mlir_opt("// -----\n".join(map(str, modules)), "--split-input-file", *flags)
    assert "scf." not in lowered


def test_each_thread_of_a_launch_runs_with_its_ids():
    by_op = "%i = gpu.global_id x\nmemref.store %i, %a[%i] : memref<4xindex>"
    by_hand = """%first = arith.muli %bx, %sx : index
      %i = arith.addi %first, %tx : index
      memref.store %i, %a[%i] : memref<4xindex>"""
    assert status(launch(by_op), launch(by_hand)) == "tested"
    assert status(launch(by_op), launch(by_hand.replace("%bx, %sx", "%by, %sx"))) == "refuted"


def test_a_scratch_buffer_that_threads_share_is_not_proved():
    scratch = "%t = memref.alloca() : memref<index>"
    body = """%i = gpu.global_id x
      memref.store %i, %t[] : memref<index>
      %x = memref.load %t[] : memref<index>
      memref.store %x, %a[%i] : memref<4xindex>"""
    before = launch(f"{scratch}\n{body}")
    assert status(before, launch(body, ahead=scratch)) != "proved"
    assert status(before, launch(body, clauses="workgroup(%t: memref<index>)")) != "proved"


def test_a_changed_kernel_does_not_pass_check_in_silence():
    part = next(part for part in PARTS if "@barrier_after_the_copy" in part)
    verdicts = check(parse(part), parse(part.replace("load %t", "load %a")))
    assert sorted(verdict.status for verdict in verdicts) == ["proved", "unknown"]


def test_a_private_attribution_is_not_a_workgroup_one():
    private = """gpu.module @kernels {
      gpu.func @k(%o: memref<index>) private(%t: memref<index>) kernel {
        %i = gpu.thread_id x
        memref.store %i, %t[] : memref<index>
        gpu.return
      }
    }"""
    assert status(private, private) == "proved"
    assert status(private, private.replace("private", "workgroup")) == "unknown"


def moved(text, kind, holder, into):
    """The codes of a pass that moves the first op of a kind into, or ahead of, a holder."""

    @module_pass("move")
    def move(module, builder):
        (outer,) = module.walk(holder)
        builder.move(module.walk(kind)[0], outer.body.first if into else outer)
        return Rewritten(code="moved")

    return [remark.code for remark in optimize(parse(text), move).remarks]


def test_a_thread_id_may_not_leave_its_launch():
    text = launch("%i = gpu.thread_id x\nmemref.store %i, %a[%i] : memref<4xindex>")
    assert moved(text, gpu.ThreadId, gpu.Launch, into=False) == ["proof-unknown"]


@pytest.mark.parametrize(
    ("use", "code"),
    [
        ("memref.store %c1, %t[%c1] : memref<4xindex>", "moved"),
        ("memref.store %t, %cell[] : memref<memref<4xindex>>", "proof-unknown"),
    ],
)
def test_an_alloca_may_enter_a_scope_only_if_nothing_keeps_it(use, code):
    text = function(f"%t = memref.alloca() : memref<4xindex>\nmemref.alloca_scope {{\n{use}\n}}")
    assert moved(text, memref.Alloca, alloca_scope.AllocaScope, into=True) == [code]


def test_views_and_copies_in_an_opaque_op_are_counted_and_fail_the_gate():
    text = function("""my.region attributes {note = "memref.copy"} {
      %v = memref.subview %a[0] [2] [1] : memref<4xindex> to memref<2xindex, strided<[1]>>
      %w = "memref.cast"(%a) : (memref<4xindex>) -> memref<?xindex>
      memref.copy %w, %a : memref<?xindex> to memref<4xindex>  // memref.copy
    }""")
    log = optimize(parse(text))
    assert (log.before.views, log.before.copies, log.after.views, log.after.copies) == (2, 1, 2, 1)
    assert [remark.code for remark in log.missed] == ["opaque-op", "opaque-op"]
    assert unview("opt", "--fail-on-missed", stdin=text).returncode == 1


def test_default_keeps_a_transfer_and_passes_the_gate():
    done = unview("opt", "--fail-on-missed", "--log", "-", stdin=TRANSFER)
    assert done.returncode == 0
    assert "memref.copy" in done.stdout
    assert "from the default memory space to memory space 1" in done.stderr


@pytest.mark.parametrize("passes", ["emitc", "elide-copies", "default,elide-copies"])
def test_a_transfer_becomes_loops_on_request(passes):
    assert optimize(parse(TRANSFER), passes).after.copies == 0


def test_a_copy_inside_one_space_is_no_transfer():
    assert optimize(parse(TRANSFER.replace("4xf32>", "4xf32, 1>"))).after.copies == 0


def test_a_dead_transfer_goes():
    text = TRANSFER.replace(
        ", %b: memref<8xf32, 1>) {", ") {\n%b = memref.alloc() : memref<8xf32, 1>"
    )
    log = optimize(parse(text))
    assert (log.after.copies, log.missed) == (0, [])
