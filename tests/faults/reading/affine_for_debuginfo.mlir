// Under --mlir-print-debuginfo, an induction variable has a location.
func.func @f(%m: memref<4xf32>, %v: f32) {
  affine.for %i loc("model.py":3:5) = 0 to 4 {
    affine.store %v, %m[%i] : memref<4xf32>
  }
  return
}
