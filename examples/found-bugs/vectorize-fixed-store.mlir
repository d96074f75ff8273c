// args:
// error: 'vector.transfer_write' op should not have broadcast dimensions
// reproduce: mlir-opt-22 --affine-super-vectorize=virtual-vector-size=2 < vectorize-fixed-store.mlir
func.func @f(%arg0: memref<i32>) {
  %c7_i32 = arith.constant 7 : i32
  affine.for %i = 0 to 0 {
    affine.store %c7_i32, %arg0[] : memref<i32>
  }
  return
}
