// args:
// wrong output: %arg0[1] is 1002 in BEFORE, and 1003 in AFTER
// reproduce: mlir-opt-22 --affine-loop-tile=tile-size=2 < tile-reorders-dependence.mlir | unview check --assume-no-alias tile-reorders-dependence.mlir -
func.func @f(%arg0: memref<4xi32>) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 3 {
      %v = affine.load %arg0[%i + 2] : memref<4xi32>
      affine.store %v, %arg0[%i + 1] : memref<4xi32>
    }
  }
  return
}
