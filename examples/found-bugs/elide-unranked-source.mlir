// args:
// crash: the tool dies of a signal
// reproduce: iree-opt --memref-elide-reinterpret-cast < elide-unranked-source.mlir
func.func @f(%arg0: memref<1xf32>) -> f32 {
  %view = memref.cast %arg0 : memref<1xf32> to memref<*xf32>
  %view_1 = memref.reinterpret_cast %view to offset: [0], sizes: [], strides: [] : memref<*xf32> to memref<f32>
  %element = memref.load %view_1[] : memref<f32>
  return %element : f32
}
