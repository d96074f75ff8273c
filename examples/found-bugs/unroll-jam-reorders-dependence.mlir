// args:
// wrong output: %arg0[0] is 1002 in BEFORE, and 1 in AFTER
// reproduce: mlir-opt-22 '--pass-pipeline=builtin.module(func.func(affine-loop-unroll-jam{unroll-jam-factor=2}))' < unroll-jam-reorders-dependence.mlir | unview check --assume-no-alias unroll-jam-reorders-dependence.mlir -
func.func @f(%arg0: memref<4xi32>) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      %v = arith.index_cast %i : index to i32
      affine.store %v, %arg0[%i + 1] : memref<4xi32>
      %v_1 = affine.load %arg0[%i + 2] : memref<4xi32>
      affine.store %v_1, %arg0[%i] : memref<4xi32>
    }
  }
  return
}
