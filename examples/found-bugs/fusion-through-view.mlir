// args:
// wrong output: %out[1] is 1 in BEFORE, and 1001 in AFTER
// reproduce: mlir-opt-22 --affine-loop-fusion < fusion-through-view.mlir | unview check --assume-no-alias fusion-through-view.mlir -
func.func @f(%a: memref<4xi32>, %out: memref<4xi32>) {
  %one = arith.constant 1 : i32
  %t = memref.alloc() : memref<1x4xi32>
  %view = memref.collapse_shape %t [[0, 1]] : memref<1x4xi32> into memref<4xi32>
  affine.for %i = 0 to 4 {
    %v = affine.load %a[%i] : memref<4xi32>
    affine.store %v, %t[0, %i] : memref<1x4xi32>
  }
  affine.store %one, %view[1] : memref<4xi32>
  affine.for %i = 0 to 4 {
    %v = affine.load %t[0, %i] : memref<1x4xi32>
    affine.store %v, %out[%i] : memref<4xi32>
  }
  return
}
