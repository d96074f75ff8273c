// args:
// error: 'memref.alloc' op incorrect number of dynamic sizes, has 0, expected 1
// reproduce: mlir-opt-22 --flatten-memref < flatten-dynamic-alloc.mlir
func.func @f(%arg0: memref<1x1xi32>) {
  %c1 = arith.constant 1 : index
  %buffer = memref.alloc(%c1) : memref<?x1xi32>
  memref.copy %arg0, %buffer : memref<1x1xi32> to memref<?x1xi32>
  return
}
