// args:
// wrong output: %arg0[1] is 2000.0 in BEFORE, and poison in AFTER
// reproduce: mlir-opt-22 --affine-super-vectorize=virtual-vector-size=2 < vectorize-reversed-index.mlir | unview check --assume-no-alias vectorize-reversed-index.mlir -
func.func @f(%arg0: memref<2xf32>, %arg1: memref<2xf32>) {
  affine.for %i = 0 to 2 {
    %v = affine.load %arg1[1 - %i] : memref<2xf32>
    affine.store %v, %arg0[%i] : memref<2xf32>
  }
  return
}
