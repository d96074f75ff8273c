"""Parallel loops: their races, and their reductions."""

import pytest
from support import needs_shared, shared_files
from unview.equivalence import check, run
from unview.ir import parse

LOOPS = [
    "affine.parallel (%i) = (0) to (3)",
    "scf.forall (%i) in (3)",
    "scf.parallel (%i) = (%c0) to (%c3) step (%c1)",
]


def function(loop, body, ahead=""):
    return parse(f"""func.func @f(%m: memref<3xi32>, %sum: memref<1xi32>) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      {ahead}
      {loop} {{
        %x = memref.load %m[%i] : memref<3xi32>
        {body}
      }}
      return
    }}""")


SCRATCH = "%t = memref.alloc() : memref<1xi32>"
THROUGH_SCRATCH = """
  memref.store %x, %t[%c0] : memref<1xi32>
  %y = memref.load %t[%c0] : memref<1xi32>
  %z = arith.addi %x, %y : i32
  memref.store %z, %m[%i] : memref<3xi32>"""


@pytest.mark.parametrize("loop", LOOPS)
def test_a_race_that_after_adds_is_refuted(loop):
    own, shared = (
        function(loop, SCRATCH + THROUGH_SCRATCH),
        function(loop, THROUGH_SCRATCH, SCRATCH),
    )
    (verdict,) = check(own, shared)
    assert verdict.status == "refuted"
    assert "a race" in verdict.message
    assert [verdict.status for verdict in check(shared, own)] == ["vacuous"]


def test_a_loop_with_a_dependence_may_not_become_parallel():
    ordered = function("affine.for %i = 0 to 3", THROUGH_SCRATCH, SCRATCH)
    (verdict,) = check(ordered, function(LOOPS[0], THROUGH_SCRATCH, SCRATCH))
    assert verdict.status == "refuted"


def test_atomic_updates_do_not_race():
    update = "%old = memref.atomic_rmw addi %x, %sum[%c0] : (i32, memref<1xi32>) -> i32"
    ordered, parallel = function("affine.for %i = 0 to 3", update), function(LOOPS[1], update)
    assert check(ordered, parallel, assume_no_alias=True)[0].status in ("proved", "tested")


def test_both_kinds_of_reduction_give_the_sum():
    module = parse("""func.func @f(%m: memref<3xi32>) -> (i32, i32) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %ten = arith.constant 10 : i32
      %a = affine.parallel (%i) = (0) to (3) reduce ("addi") -> i32 {
        %x = affine.load %m[%i] : memref<3xi32>
        affine.yield %x : i32
      }
      %b = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%ten) -> i32 {
        %x = memref.load %m[%i] : memref<3xi32>
        scf.reduce(%x : i32) {
        ^bb0(%p: i32, %q: i32):
          %r = arith.addi %p, %q : i32
          scf.reduce.return %r : i32
        }
      }
      return %a, %b : i32, i32
    }""")
    assert list(run(module).results) == [3003, 3013]


@needs_shared
@pytest.mark.parametrize("wrong", shared_files("faults/pairs/*.wrong.mlir"), ids=lambda p: p.stem)
def test_each_real_miscompile_is_refuted(wrong):
    before = wrong.with_name(wrong.name.replace(".wrong", ""))
    for assume_no_alias in (False, True):
        modules = parse(before.read_text()), parse(wrong.read_text())
        (verdict,) = check(*modules, assume_no_alias=assume_no_alias)
        assert verdict.status == "refuted"
