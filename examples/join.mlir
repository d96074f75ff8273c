// Two results are computed into temporaries and then joined, as bufferization leaves a concat.
func.func @join(%x: memref<64x16xf32>) -> memref<64x32xf32> {
  %a = memref.alloc() : memref<64x16xf32>
  linalg.exp ins(%x : memref<64x16xf32>) outs(%a : memref<64x16xf32>)
  %b = memref.alloc() : memref<64x16xf32>
  linalg.tanh ins(%x : memref<64x16xf32>) outs(%b : memref<64x16xf32>)
  %out = memref.alloc() : memref<64x32xf32>
  %left = memref.subview %out[0, 0] [64, 16] [1, 1] : memref<64x32xf32> to memref<64x16xf32, strided<[32, 1]>>
  memref.copy %a, %left : memref<64x16xf32> to memref<64x16xf32, strided<[32, 1]>>
  %right = memref.subview %out[0, 16] [64, 16] [1, 1] : memref<64x32xf32> to memref<64x16xf32, strided<[32, 1], offset: 16>>
  memref.copy %b, %right : memref<64x16xf32> to memref<64x16xf32, strided<[32, 1], offset: 16>>
  return %out : memref<64x32xf32>
}
