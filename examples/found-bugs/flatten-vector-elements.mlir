// args:
// crash: the tool dies of a signal
// reproduce: mlir-opt-22 --flatten-memref < flatten-vector-elements.mlir
func.func @f(%arg0: memref<1x1xvector<4xf32>>) {
  %buffer = memref.alloca() : memref<1x1xvector<4xf32>>
  memref.copy %arg0, %buffer : memref<1x1xvector<4xf32>> to memref<1x1xvector<4xf32>>
  return
}
