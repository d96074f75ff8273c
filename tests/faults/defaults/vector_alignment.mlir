// The new vector ops state their alignment.
func.func @f(%a: memref<3x8xf32>, %b: memref<3x11xf32>) {
  %v = memref.subview %b[0, 1] [3, 8] [1, 1] : memref<3x11xf32> to memref<3x8xf32, strided<[11, 1], offset: 1>>
  memref.copy %a, %v : memref<3x8xf32> to memref<3x8xf32, strided<[11, 1], offset: 1>>
  return
}
