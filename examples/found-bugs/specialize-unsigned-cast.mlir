// args:
// wrong output: %arg2[0, 0] is 21564 in BEFORE, and -4548 in AFTER
// reproduce: mlir-opt-22 --linalg-specialize-generic-ops < specialize-unsigned-cast.mlir | unview check --assume-no-alias specialize-unsigned-cast.mlir -
func.func @f(%arg0: memref<1x1xi8>, %arg1: memref<1x1xi8>, %arg2: memref<1x1xi32>) {
  linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : memref<1x1xi8>, memref<1x1xi8>) outs(%arg2 : memref<1x1xi32>) {
  ^bb0(%in: i8, %in_1: i8, %out: i32):
    %v = arith.extui %in : i8 to i32
    %v_1 = arith.extui %in_1 : i8 to i32
    %product = arith.muli %v_1, %v : i32
    %sum = arith.addi %out, %product : i32
    linalg.yield %sum : i32
  }
  return
}
