// args:
// wrong output: %out[0] is 2 in BEFORE, and 1 in AFTER
// reproduce: mlir-opt-22 --affine-scalrep < scalrep-vector-store.mlir | unview check --assume-no-alias scalrep-vector-store.mlir -
func.func @f(%a: memref<8xi32>, %out: memref<4xi32>) {
  %one = arith.constant 1 : i32
  %twos = arith.constant dense<2> : vector<4xi32>
  affine.store %one, %a[1] : memref<8xi32>
  affine.vector_store %twos, %a[0] : memref<8xi32>, vector<4xi32>
  %v = affine.load %a[1] : memref<8xi32>
  affine.store %v, %out[0] : memref<4xi32>
  return
}
