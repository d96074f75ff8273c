// The two sides may overlap, so the copy stays.
// args: 1
func.func @delay(%b: memref<256xi32>, %k: index) {
  %s = memref.subview %b[0] [200] [1] : memref<256xi32> to memref<200xi32, strided<[1]>>
  %d = memref.subview %b[%k] [200] [1] : memref<256xi32> to memref<200xi32, strided<[1], offset: ?>>
  memref.copy %s, %d : memref<200xi32, strided<[1]>> to memref<200xi32, strided<[1], offset: ?>>
  return
}
