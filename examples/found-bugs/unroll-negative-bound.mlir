// args: -1
// wrong output: %a[2] is 1002 in BEFORE, and 1 in AFTER
// reproduce: mlir-opt-22 '--pass-pipeline=builtin.module(func.func(affine-loop-unroll{unroll-factor=2}))' < unroll-negative-bound.mlir | unview check --assume-no-alias unroll-negative-bound.mlir -
func.func @f(%a: memref<8xi32>, %n: index) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to %n {
    affine.store %one, %a[%i + 4] : memref<8xi32>
  }
  return
}
