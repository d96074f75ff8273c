"""Indirect calls, `exit`, and the unknown ops that the interpreter can run."""

import pytest
from unview.equivalence import UndefinedBehavior, check, run
from unview.ir import parse

INDIRECT = """
func.func private @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func @f(%x: i32) -> i32 {
  %g = func.constant @twice : (i32) -> i32
  %y = func.call_indirect %g(%x) : (i32) -> i32
  return %y : i32
}
"""
LATE = """
func.func private @start(%m: memref<i32>, %x: i32) -> !async.token {
  %t = "async.execute"() <{operandSegmentSizes = array<i32: 0, 0>}> ({
    memref.store %x, %m[] : memref<i32>
    "async.yield"() : () -> ()
  }) : () -> !async.token
  return %t : !async.token
}
func.func @f(%m: memref<i32>, %x: i32, %y: i32) -> (i32, i32) {
  %t = call @start(%m, %x) : (memref<i32>, i32) -> !async.token
  %early = memref.load %m[] : memref<i32>
  "async.await"(%t) : (!async.token) -> ()
  %late = memref.load %m[] : memref<i32>
  %u = call @start(%m, %y) : (memref<i32>, i32) -> !async.token
  return %early, %late : i32, i32
}
"""
EXITS = """
func.func private @exit(i32)
func.func @f(%m: memref<1xi32>, %x: i32) {
  %one = arith.constant 1 : index
  // here
  call @exit(%x) : (i32) -> ()
  memref.store %x, %m[%one] : memref<1xi32>
  return
}
"""


def status(before, after):
    (verdict,) = check(parse(before), parse(after))
    return verdict.status


def test_an_indirect_call_runs_in_each_form():
    module = parse(INDIRECT)
    for text in (str(module), module.text(generic=True)):
        assert run(parse(text), args="21").results == [42]
    found = check(module, parse(INDIRECT.replace("addi", "muli")))
    assert [verdict.status for verdict in found] == ["refuted", "refuted"]


def test_a_task_runs_when_it_is_awaited_or_at_the_end():
    outcome = run(parse(LATE), args="7 8")
    assert (outcome.results, outcome.arguments[0]) == ([1000, 7], [8])
    assert status(LATE, LATE) == "proved"
    assert status(LATE, LATE.replace("return %early, %late", "return %late, %late")) == "refuted"


def test_a_scope_frees_its_stack_buffers():
    text = """func.func @f() -> i32 {
      %m = "memref.alloca_scope"() ({
        %t = memref.alloca() : memref<i32>
        "memref.alloca_scope.return"(%t) : (memref<i32>) -> ()
      }) : () -> memref<i32>
      %x = memref.load %m[] : memref<i32>
      return %x : i32
    }"""
    with pytest.raises(UndefinedBehavior, match="after it was freed"):
        run(parse(text))


def test_exit_is_a_defined_outcome():
    store = "memref.store %x, %m[%one] : memref<1xi32>"
    assert status(EXITS, EXITS.replace(store, "")) == "proved"
    assert status(EXITS, EXITS.replace("// here", store)) == "refuted"
    assert status(EXITS, EXITS.replace("// here", "return\n^rest:")) == "refuted"


def test_a_bitcast_of_a_memref_shares_its_bits():
    text = """func.func @f(%x: f32) -> (i32, f32) {
      %t = memref.alloca() : memref<i32>
      %b = "arith.bitcast"(%t) : (memref<i32>) -> memref<f32>
      memref.store %x, %b[] : memref<f32>
      %bits = memref.load %t[] : memref<i32>
      %same = memref.load %b[] : memref<f32>
      return %bits, %same : i32, f32
    }"""
    assert run(parse(text), args="1.0").results == [0x3F800000, 1.0]
