// args:
// error: 'vector.transfer_read' op requires a permutation_map with result dims of the same rank as the vector type
// reproduce: mlir-opt-22 --flatten-memref < flatten-2d-transfer.mlir
func.func @f(%arg0: memref<2x2xi32>, %arg1: memref<1x1xi32>) {
  %c0 = arith.constant 0 : index
  %c9_i32 = arith.constant 9 : i32
  %v = vector.transfer_read %arg0[%c0, %c0], %c9_i32 {in_bounds = [true, true]} : memref<2x2xi32>, vector<2x2xi32>
  vector.transfer_write %v, %arg1[%c0, %c0] : vector<2x2xi32>, memref<1x1xi32>
  return
}
