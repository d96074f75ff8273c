// Three feature groups are joined along the last dimension, as a bufferized tensor.concat leaves them.
func.func @concat(%a: memref<1x33x16xf32>, %b: memref<1x33x4xf32>, %c: memref<1x33x22xf32>, %out: memref<1x33x42xf32>) {
  %first = memref.reinterpret_cast %out to offset: [0], sizes: [1, 33, 16], strides: [1386, 42, 1] : memref<1x33x42xf32> to memref<1x33x16xf32, strided<[1386, 42, 1]>>
  memref.copy %a, %first : memref<1x33x16xf32> to memref<1x33x16xf32, strided<[1386, 42, 1]>>
  %second = memref.reinterpret_cast %out to offset: [16], sizes: [1, 33, 4], strides: [1386, 42, 1] : memref<1x33x42xf32> to memref<1x33x4xf32, strided<[1386, 42, 1], offset: 16>>
  memref.copy %b, %second : memref<1x33x4xf32> to memref<1x33x4xf32, strided<[1386, 42, 1], offset: 16>>
  %third = memref.reinterpret_cast %out to offset: [20], sizes: [1, 33, 22], strides: [1386, 42, 1] : memref<1x33x42xf32> to memref<1x33x22xf32, strided<[1386, 42, 1], offset: 20>>
  memref.copy %c, %third : memref<1x33x22xf32> to memref<1x33x22xf32, strided<[1386, 42, 1], offset: 20>>
  return
}
