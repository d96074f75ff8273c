// run: opt THIS --assume-no-alias --log -
// expected: the reader takes the subview
func.func @tail(%x: memref<24xf32>, %out: memref<8xf32>) {
  %t = memref.alloc() : memref<24xf32>
  linalg.abs ins(%x : memref<24xf32>) outs(%t : memref<24xf32>)
  %v = memref.subview %t[16] [8] [1] : memref<24xf32> to memref<8xf32, strided<[1], offset: 16>>
  %c = bufferization.clone %v : memref<8xf32, strided<[1], offset: 16>> to memref<8xf32>
  linalg.square ins(%c : memref<8xf32>) outs(%out : memref<8xf32>)
  memref.dealloc %c : memref<8xf32>
  memref.dealloc %t : memref<24xf32>
  return
}
