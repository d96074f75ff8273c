// args: 1e30
// wrong output: %out[0] is 1.0000000150474662e+30 in BEFORE, and poison in AFTER
// reproduce: mlir-opt-22 --math-expand-ops < expand-ceil-large.mlir | unview check --assume-no-alias expand-ceil-large.mlir -
func.func @f(%out: memref<1xf32>, %x: f32) {
  %r = math.ceil %x : f32
  affine.store %r, %out[0] : memref<1xf32>
  return
}
