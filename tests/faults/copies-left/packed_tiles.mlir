// run: to-c THIS -o m.c
// expected: C, or advice that works. This is the syntax of head; mlir-opt-22 has no pack on memrefs.
func.func @f(%x: memref<16x8xf32>, %y: memref<2x8x8x1xf32>) {
  linalg.pack %x inner_dims_pos = [0, 1] inner_tiles = [8, 1] into %y : memref<16x8xf32> -> memref<2x8x8x1xf32>
  return
}
