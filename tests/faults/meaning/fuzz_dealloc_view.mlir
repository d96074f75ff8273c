// expected: not refuted; the output frees the whole allocation through a view, and LLVM gives the same bytes
func.func @f(%o: memref<1xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %t0 = memref.alloc() : memref<6x3xf32>
  memref.store %x, %t0[%c0, %c0] : memref<6x3xf32>
  %y = memref.load %t0[%c0, %c0] : memref<6x3xf32>
  memref.store %y, %o[%c0] : memref<1xf32>
  memref.dealloc %t0 : memref<6x3xf32>
  return
}
