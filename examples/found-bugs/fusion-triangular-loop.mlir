// args:
// error: operand #0 does not dominate this use
// reproduce: mlir-opt-22 --affine-loop-fusion < fusion-triangular-loop.mlir
func.func @f(%arg0: memref<2xi32>, %arg1: memref<i32>) {
  %c7_i32 = arith.constant 7 : i32
  %c3_i32 = arith.constant 3 : i32
  affine.for %i = 0 to 0 {
    affine.store %c3_i32, %arg1[] : memref<i32>
  }
  affine.for %i_1 = 0 to 2 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i_1) to 2 {
      affine.store %c7_i32, %arg0[%j] : memref<2xi32>
    }
  }
  return
}
