// passes: elide-copies

// The stride is dynamic, but always ends half way along a row, so its sign cannot break the tie.
// has: memref.load %a[
// lacks: memref.copy
// lacks: arith.divsi
func.func @stride_ends_in_mid_row(%a: memref<64x4xf32>, %b: memref<3xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %m = arith.muli %i, %c4 : index
    %s = arith.addi %m, %c2 : index
    %v = memref.reinterpret_cast %a to offset: [0], sizes: [3], strides: [%s] : memref<64x4xf32> to memref<3xf32, strided<[?]>>
    memref.copy %v, %b : memref<3xf32, strided<[?]>> to memref<3xf32>  // applied: copy-elided
  }
  return
}
