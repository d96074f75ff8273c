// args:
// wrong output: AFTER is undefined where BEFORE is not: vector.transfer_write: the index 4 is out of bounds in dimension 1, of size 4
// reproduce: iree-opt --affine-super-vectorize=virtual-vector-size=4 < vectorize-in-bounds.mlir | unview check --assume-no-alias vectorize-in-bounds.mlir -
func.func @f(%arg0: memref<2x4xi32>) {
  %c4_i32 = arith.constant 4 : i32
  affine.for %i = 0 to 3 {
    affine.store %c4_i32, %arg0[0, %i + 1] : memref<2x4xi32>
  }
  return
}
