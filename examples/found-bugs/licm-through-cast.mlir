// args:
// wrong output: %a[0] is 4000 in BEFORE, and 2000 in AFTER
// reproduce: mlir-opt-22 --affine-loop-invariant-code-motion < licm-through-cast.mlir | unview check --assume-no-alias licm-through-cast.mlir -
func.func @f(%a: memref<4xi32>) {
  %view = memref.cast %a : memref<4xi32> to memref<?xi32>
  affine.for %i = 0 to 2 {
    %v = affine.load %a[0] : memref<4xi32>
    %w = arith.addi %v, %v : i32
    affine.store %w, %view[0] : memref<?xi32>
  }
  return
}
