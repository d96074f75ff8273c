// args:
// wrong output: %arg0[1] is 1001 in BEFORE, and 1000 in AFTER
// reproduce: mlir-opt-22 --affine-loop-fusion < fusion-write-before-read.mlir | unview check --assume-no-alias fusion-write-before-read.mlir -
func.func @f(%arg0: memref<2xi32>, %arg1: memref<2xi32>) {
  affine.for %i = 0 to 2 {
    %v = affine.load %arg0[%i] : memref<2xi32>
    affine.store %v, %arg1[%i] : memref<2xi32>
  }
  affine.for %i_1 = 0 to 2 {
    %v_1 = affine.load %arg1[%i_1] : memref<2xi32>
    affine.store %v_1, %arg0[1] : memref<2xi32>
  }
  return
}
