// args:
// wrong output: %arg1[] is 1007 in BEFORE, and 1014 in AFTER
// reproduce: mlir-opt-22 --affine-loop-fusion < fusion-updates-twice.mlir | unview check --assume-no-alias fusion-updates-twice.mlir -
func.func @f(%arg0: memref<2xi32>, %arg1: memref<i32>) {
  %c7_i32 = arith.constant 7 : i32
  affine.for %i = 0 to 2 {
    %v = affine.load %arg0[%i] : memref<2xi32>
    %sum = arith.addi %v, %c7_i32 : i32
    affine.store %sum, %arg0[%i] : memref<2xi32>
  }
  affine.for %i_1 = 0 to 1 {
    %v_1 = affine.load %arg0[%i_1] : memref<2xi32>
    affine.store %v_1, %arg1[] : memref<i32>
  }
  return
}
