// args:
// wrong output: %arg0[1] is 1001 in BEFORE, and 7 in AFTER
// reproduce: mlir-opt-22 --affine-super-vectorize=virtual-vector-size=2 < vectorize-loop-step.mlir | unview check --assume-no-alias vectorize-loop-step.mlir -
func.func @f(%arg0: memref<3xi32>) {
  %c7_i32 = arith.constant 7 : i32
  affine.for %i = 0 to 3 step 2 {
    affine.store %c7_i32, %arg0[%i] : memref<3xi32>
  }
  return
}
