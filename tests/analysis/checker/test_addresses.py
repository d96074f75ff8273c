"""New code that compares addresses to decide what to free, as MLIR's deallocation does."""

import pytest
from unview.analysis.checker.files import FunctionProver
from unview.analysis.outcomes import Obstacle
from unview.ir import parse

PROGRAM = """
func.func private @keep(memref<4xi64>)
func.func private @look()
func.func private @make() -> memref<4xi64> {
  %one = arith.constant 1 : i64
  %made = memref.alloc() : memref<4xi64>
  linalg.fill ins(%one : i64) outs(%made : memref<4xi64>)
  return %made : memref<4xi64>
}
func.func private @compare(%addresses: memref<2xindex>, %flags: memref<2xi1>) {
  affine.for %i = 0 to TRIPS {
    %first = affine.load %addresses[0] : memref<2xindex>
    %other = affine.load %addresses[%i] : memref<2xindex>
    %differs = arith.cmpi ne, %first, %other : index
    affine.store %differs, %flags[%i] : memref<2xi1>
  }
  return
}
func.func @f(%out: memref<4xi64>) {
  %a = call @make() : () -> memref<4xi64>
  %b = call @make() : () -> memref<4xi64>
  memref.copy %a, %out : memref<4xi64> to memref<4xi64>
  SHARED
  ADDED
  LAST
  return
}
"""
FREES = """
  %addresses = memref.alloca() : memref<2xindex>
  %flags = memref.alloca() : memref<2xi1>
  %p = memref.extract_aligned_pointer_as_index %a : memref<4xi64> -> index
  %q = memref.extract_aligned_pointer_as_index %b : memref<4xi64> -> index
  affine.store %p, %addresses[0] : memref<2xindex>
  affine.store %q, %addresses[1] : memref<2xindex>
  call @compare(%addresses, %flags) : (memref<2xindex>, memref<2xi1>) -> ()
  %differs = affine.load %flags[1] : memref<2xi1>
  scf.if %differs {
    memref.dealloc %b : memref<4xi64>
  }
"""


def prove(trips=2, shared="", extra="", last=""):
    text = PROGRAM.replace("SHARED", shared).replace("LAST", last).replace("TRIPS", str(trips))
    before, after = (parse(text.replace("ADDED", added)) for added in ("", FREES + extra))
    return FunctionProver(False).prove(before.symbols()["f"], after.symbols()["f"])


def test_a_free_that_depends_on_addresses_is_proved():
    assert prove().obligations


@pytest.mark.parametrize(
    "change",
    [
        pytest.param({"trips": 1}, id="the flag is never written"),
        pytest.param({"extra": "memref.dealloc %b : memref<4xi64>"}, id="freed twice"),
        pytest.param(
            {"last": "memref.copy %b, %out : memref<4xi64> to memref<4xi64>"}, id="read later"
        ),
        pytest.param(
            {"shared": "call @keep(%b) : (memref<4xi64>) -> ()", "last": "call @look() : () -> ()"},
            id="kept by a call",
        ),
        pytest.param(
            {
                "extra": "%n = arith.index_cast %p : index to i64\n"
                "affine.store %n, %out[0] : memref<4xi64>"
            },
            id="the address is stored",
        ),
    ],
)
def test_a_wrong_one_is_not(change):
    with pytest.raises(Obstacle):
        prove(**change)


def obstacle_to(before, after):
    heading = PROGRAM.partition("func.func private @compare")[0]
    function = """func.func @f(%c: i1, %x: i64) -> i64 {
      %a = call @make() : () -> memref<4xi64>
      %b = call @make() : () -> memref<4xi64>
      BODY
      %v = affine.load %a[0] : memref<4xi64>
      return %v : i64
    }"""
    sides = [parse(heading + function.replace("BODY", body)) for body in (before, after)]
    with pytest.raises(Obstacle) as raised:
        FunctionProver(False).prove(*(side.symbols()["f"] for side in sides))
    return raised.value


def test_a_write_through_a_choice_of_returned_buffers_is_seen():
    store = """%s = arith.select %c, %a, %b : memref<4xi64>
      affine.store %x, %s[0] : memref<4xi64>"""
    assert obstacle_to(store, "").code == "proof-unknown"


def test_addresses_that_cannot_arise_refute_nothing():
    never = """%p = memref.extract_aligned_pointer_as_index %a : memref<4xi64> -> index
      %q = memref.extract_aligned_pointer_as_index %b : memref<4xi64> -> index
      %same = arith.cmpi eq, %p, %q : index
      scf.if %same {
        affine.store %x, %a[0] : memref<4xi64>
      }"""
    assert obstacle_to("", never).code == "proof-unknown"
