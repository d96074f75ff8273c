// args: 0
// wrong output: %a[0] is 1000 in BEFORE, and 1 in AFTER
// reproduce: mlir-opt-22 --affine-loop-invariant-code-motion < licm-empty-loop.mlir | unview check --assume-no-alias licm-empty-loop.mlir -
func.func @f(%a: memref<1xi32>, %n: index) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to %n {
    affine.store %one, %a[0] : memref<1xi32>
  }
  return
}
