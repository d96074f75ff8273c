"""Pairs whose calls were inlined or whose loops became blocks, and functions with no body."""

import pytest
from support import mlir_opt, needs_llvm
from unview.equivalence import check
from unview.ir import parse

T = "memref<512x512xf32>"
CALLS = f"""memref.global "private" constant @bias : memref<f32> = dense<1.0>
func.func private @layer(%a: {T}, %w: {T}) -> {T} {{
  %out = memref.alloc() : {T}
  %g = memref.get_global @bias : memref<f32>
  %start = memref.load %g[] : memref<f32>
  linalg.fill ins(%start : f32) outs(%out : {T})
  linalg.matmul ins(%a, %w : {T}, {T}) outs(%out : {T})
  return %out : {T}
}}
func.func @f(%x: {T}, %w: {T}, %y: {T}) {{
  %h = call @layer(%x, %w) : ({T}, {T}) -> {T}
  %z = call @layer(%h, %w) : ({T}, {T}) -> {T}
  memref.copy %z, %y : {T} to {T}
  return
}}
"""
LOOPS = """func.func @f(%a: memref<9000x9000xi32>, %n: index, %flag: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9000 = arith.constant 9000 : index
  %zero = arith.constant 0 : i32
  %total = scf.for %i = %c0 to %c9000 step %c1 iter_args(%sum = %zero) -> i32 {
    scf.for %j = %c0 to %c9000 step %c1 {
      %below = arith.cmpi ult, %j, %i : index
      scf.if %below {
        memref.store %zero, %a[%i, %j] : memref<9000x9000xi32>
      }
    }
    %x = memref.load %a[%i, %i] : memref<9000x9000xi32>
    %next = scf.if %flag -> i32 {
      %more = arith.addi %sum, %x : i32
      scf.yield %more : i32
    } else {
      scf.yield %sum : i32
    }
    scf.yield %next : i32
  }
  return %total : i32
}
"""
EXTERNAL = """func.func private @send(memref<4xi32>)
func.func @f(%a: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  memref.store %x, %a[%c0] : memref<4xi32>
  call @send(%a) : (memref<4xi32>) -> ()
  %y = memref.load %a[%c0] : memref<4xi32>
  return %y : i32
}
"""
STORE, CALL = EXTERNAL.splitlines(keepends=True)[3:5]


def verdict(before, after):
    (found,) = check(parse(before), parse(after), steps=2000)
    return found


@needs_llvm
@pytest.mark.parametrize(
    ("before", "flag", "slips"),
    [
        (
            CALLS,
            "--inline",
            [("1.000000e+00", "2.000000e+00"), ("%arg0, %arg1 :", "%arg1, %arg0 :")],
        ),
        (CALLS, "--buffer-results-to-out-params", [("1.000000e+00", "2.000000e+00")]),
        (
            LOOPS,
            "--convert-scf-to-cf",
            [("slt", "sle"), ("ult", "ule"), ("constant 1 :", "constant 2 :")],
        ),
    ],
    ids=["inlined", "out-parameters", "blocks"],
)
@pytest.mark.slow
def test_the_pair_is_proved_at_full_size_and_its_wrong_twins_are_not(before, flag, slips):
    after = mlir_opt(before, flag)
    assert verdict(before, after).status == "proved"
    for right, wrong in slips:
        assert right in after
        assert verdict(before, after.replace(right, wrong)).status in ("refuted", "unknown")


@pytest.mark.parametrize(
    ("after", "message"),
    [
        (EXTERNAL.replace(STORE + CALL, CALL + STORE), "@send sees other memory"),
        (EXTERNAL.replace("return %y", "return %x"), "result 0 is"),
        (EXTERNAL.replace(CALL, CALL * 2), "@send is not called alike"),
    ],
    ids=["a late store", "a forwarded store", "two calls"],
)
def test_a_function_with_no_body_reads_and_writes_what_it_gets(after, message):
    found = verdict(EXTERNAL, after)
    assert found.status == "refuted" and message in found.message


def test_tested_says_what_was_tried_and_what_was_never_entered():
    text = """func.func @f(%a: memref<?xi32>, %x: i32) -> i32 {
      %c0 = arith.constant 0 : index
      %n = memref.dim %a, %c0 : memref<?xi32>
      affine.for %i = 0 to %n {
        affine.store %x, %a[%i] : memref<?xi32>
      }
      %square = arith.muli %x, %x : i32
      %odd = arith.constant 1234567 : i32
      %never = arith.cmpi eq, %square, %odd : i32
      %y = scf.if %never -> i32 {
        %z = arith.addi %x, %x : i32
        scf.yield %z : i32
      } else {
        scf.yield %x : i32
      }
      return %y : i32
    }"""
    found = verdict(text, text.replace("arith.addi", "arith.xori"))
    assert found.status == "tested" and "dynamic sizes from " in found.message
    assert "loops of up to " in found.message
    assert "no test entered region 0 of the scf.if at <input>:10:12" in found.message


def test_a_call_under_an_unknown_op_is_not_taken_to_be_read_in_place():
    text = """func.func private @g(%a: i32) -> i32 {
      %r = arith.addi %a, %a : i32
      return %r : i32
    }
    func.func @f(%x: i32, %m: memref<i32>) -> i32 {
      "omp.parallel"() ({
        %y = func.call @g(%x) : (i32) -> i32
        memref.store %y, %m[] : memref<i32>
        "omp.terminator"() : () -> ()
      }) : () -> ()
      %zero = arith.constant 0 : i32
      %z = call @g(%zero) : (i32) -> i32
      return %z : i32
    }"""
    assert verdict(text, text.replace("addi", "muli")).status == "unknown"


def test_a_store_that_the_callee_overwrites_may_go():
    text = EXTERNAL.replace(
        "@send(memref<4xi32>)",
        """@send(%m: memref<4xi32>) {
          %five = arith.constant 5 : i32
          linalg.fill ins(%five : i32) outs(%m : memref<4xi32>)
          return
        }""",
    )
    assert verdict(text, text.replace(STORE, "")).status == "proved"


def test_blocks_are_not_held_to_the_rules_of_a_loop():
    after = """func.func @f() {
      %c0 = arith.constant 0 : index
      cf.br ^head(%c0 : index)
    ^head(%i: index):
      %more = arith.cmpi slt, %i, %c0 : index
      cf.cond_br %more, ^body, ^end
    ^body:
      %next = arith.addi %i, %c0 : index
      cf.br ^head(%next : index)
    ^end:
      return
    }"""
    assert verdict("func.func @f() {\nreturn\n}", after).status in ("proved", "tested")


def test_a_callee_cannot_write_the_copy_of_a_constant():
    before = """memref.global "private" constant @table : memref<4xi32> = dense<1>
    func.func private @send(memref<4xi32>)
    func.func @f() -> i32 {
      %a = memref.get_global @table : memref<4xi32>
      call @send(%a) : (memref<4xi32>) -> ()
      %y = affine.load %a[0] : memref<4xi32>
      return %y : i32
    }"""
    copied = """%a = memref.alloca() : memref<4xi32>
      %g = memref.get_global @table : memref<4xi32>
      memref.copy %g, %a : memref<4xi32> to memref<4xi32>"""
    after = before.replace("%a = memref.get_global @table : memref<4xi32>", copied)
    assert verdict(before, after).status != "refuted"
