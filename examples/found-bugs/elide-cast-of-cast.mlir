// args:
// error: failed to legalize operation 'memref.load' that was explicitly marked illegal
// reproduce: iree-opt --memref-elide-reinterpret-cast < elide-cast-of-cast.mlir
func.func @f(%arg0: memref<f32>) -> f32 {
  %view = memref.reinterpret_cast %arg0 to offset: [0], sizes: [], strides: [] : memref<f32> to memref<f32>
  %view_1 = memref.reinterpret_cast %view to offset: [0], sizes: [], strides: [] : memref<f32> to memref<f32>
  %element = memref.load %view_1[] : memref<f32>
  return %element : f32
}
