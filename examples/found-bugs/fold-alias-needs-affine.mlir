// args:
// error: 'affine.apply' op created with unregistered dialect
// reproduce: iree-opt --fold-memref-alias-ops < fold-alias-needs-affine.mlir
func.func @f(%arg0: memref<1xf32>) -> f32 {
  %view = memref.subview %arg0[0] [1] [1] : memref<1xf32> to memref<f32>
  %element = memref.load %view[] : memref<f32>
  return %element : f32
}
