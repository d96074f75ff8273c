// Writes a block of 33 x 4 into the columns 16 to 19 of a larger buffer.
func.func @f(%b: memref<33x4xf32>, %out: memref<33x42xf32>) {
  %v = memref.reinterpret_cast %out to offset: [16], sizes: [33, 4], strides: [42, 1]
      : memref<33x42xf32> to memref<33x4xf32, strided<[42, 1], offset: 16>>
  memref.copy %b, %v : memref<33x4xf32> to memref<33x4xf32, strided<[42, 1], offset: 16>>
  return
}
