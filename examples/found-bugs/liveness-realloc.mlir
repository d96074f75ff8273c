// args:
// error: operand #0 does not dominate this use
// reproduce: mlir-opt-22 --optimize-allocation-liveness < liveness-realloc.mlir
func.func @f(%a: memref<4xi32>, %out: memref<2xi32>) {
  %t = memref.alloc() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>
  %u = memref.realloc %t : memref<4xi32> to memref<2xi32>
  memref.copy %u, %out : memref<2xi32> to memref<2xi32>
  memref.dealloc %u : memref<2xi32>
  return
}
