// args:
// error: 'linalg.matmul' op inferred input/output operand #1 has shape's dimension #0 to be 2, but found 1
// reproduce: mlir-opt-22 --linalg-specialize-generic-ops < specialize-transposed-matmul.mlir
func.func @f(%arg0: memref<1x2xi32>, %arg1: memref<1x1xi32>, %arg2: memref<2x1xi32>) {
  linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : memref<1x2xi32>, memref<1x1xi32>) outs(%arg2 : memref<2x1xi32>) {
  ^bb0(%in: i32, %in_1: i32, %out: i32):
    %product = arith.muli %in, %in_1 : i32
    %sum = arith.addi %out, %product : i32
    linalg.yield %sum : i32
  }
  return
}
