// args:
// wrong output: %out[2] is 0 in BEFORE, and 1004 in AFTER
// reproduce: mlir-opt-22 --fold-memref-alias-ops < fold-alias-padding.mlir | unview check --assume-no-alias fold-alias-padding.mlir -
func.func @f(%a: memref<8xi32>, %out: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant 0 : i32
  %rows = memref.expand_shape %a [[0, 1]] output_shape [2, 4] : memref<8xi32> into memref<2x4xi32>
  %v = vector.transfer_read %rows[%c0, %c2], %pad : memref<2x4xi32>, vector<4xi32>
  vector.store %v, %out[%c0] : memref<4xi32>, vector<4xi32>
  return
}
