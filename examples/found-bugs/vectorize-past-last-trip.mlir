// args:
// wrong output: %arg0[1] is 1001.0 in BEFORE, and 7.0 in AFTER
// reproduce: mlir-opt-22 --affine-super-vectorize=virtual-vector-size=4 < vectorize-past-last-trip.mlir | unview check --assume-no-alias vectorize-past-last-trip.mlir -
func.func @f(%arg0: memref<2xf32>) {
  %cst = arith.constant 7.0 : f32
  affine.for %i = 0 to 1 {
    affine.store %cst, %arg0[%i] : memref<2xf32>
  }
  return
}
