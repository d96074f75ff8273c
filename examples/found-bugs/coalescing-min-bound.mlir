// args:
// error: 'affine.load' op operand cannot be used as a dimension id
// reproduce: mlir-opt-22 --affine-loop-coalescing < coalescing-min-bound.mlir
func.func @f(%arg0: memref<1xi32>) {
  affine.for %i = 0 to 0 {
    affine.for %j = 0 to min affine_map<(d0) -> (d0 + 0, 0)>(%i) {
      affine.for %k = 0 to min affine_map<(d0) -> (d0 + 0, 0)>(%i) {
        %v = affine.load %arg0[%k] : memref<1xi32>
        affine.store %v, %arg0[%k] : memref<1xi32>
      }
    }
  }
  return
}
