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
