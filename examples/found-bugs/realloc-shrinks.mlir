// args:
// error: slice along dimension 0 runs out-of-bounds: 3 >= 2
// reproduce: mlir-opt-22 --expand-realloc < realloc-shrinks.mlir
func.func @f(%a: memref<4xi32>, %out: memref<2xi32>) {
  %t = memref.alloc() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>
  %u = memref.realloc %t : memref<4xi32> to memref<2xi32>
  memref.copy %u, %out : memref<2xi32> to memref<2xi32>
  memref.dealloc %u : memref<2xi32>
  return
}
