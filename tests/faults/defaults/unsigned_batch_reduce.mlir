// LLVM ignores this op's cast.
func.func @f(%a: memref<2x3x4xi8>, %b: memref<2x4x2xi8>, %c: memref<3x2xi32>) {
  linalg.batch_reduce_matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : memref<2x3x4xi8>, memref<2x4x2xi8>) outs(%c : memref<3x2xi32>)
  return
}
