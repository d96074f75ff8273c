// run: opt THIS --assume-no-alias --log -
// expected: %t is computed into %cat[0:32] and both copies go (YOLO C2f: cat(split(t), f(t)))
func.func @f(%x: memref<32x64xf32>, %w: memref<8x48xf32>, %y: memref<8x64xf32>) {
  %t = memref.alloc() : memref<32x64xf32>
  linalg.exp ins(%x : memref<32x64xf32>) outs(%t : memref<32x64xf32>)
  %p = memref.subview %t[0, 0] [16, 64] [1, 1] : memref<32x64xf32> to memref<16x64xf32, strided<[64, 1]>>
  %q = memref.subview %t[16, 0] [16, 64] [1, 1] : memref<32x64xf32> to memref<16x64xf32, strided<[64, 1], offset: 1024>>
  %cat = memref.alloc() : memref<48x64xf32>
  %c0 = memref.subview %cat[0, 0] [16, 64] [1, 1] : memref<48x64xf32> to memref<16x64xf32, strided<[64, 1]>>
  %c1 = memref.subview %cat[16, 0] [16, 64] [1, 1] : memref<48x64xf32> to memref<16x64xf32, strided<[64, 1], offset: 1024>>
  %c2 = memref.subview %cat[32, 0] [16, 64] [1, 1] : memref<48x64xf32> to memref<16x64xf32, strided<[64, 1], offset: 2048>>
  memref.copy %p, %c0 : memref<16x64xf32, strided<[64, 1]>> to memref<16x64xf32, strided<[64, 1]>>
  memref.copy %q, %c1 : memref<16x64xf32, strided<[64, 1], offset: 1024>> to memref<16x64xf32, strided<[64, 1], offset: 1024>>
  linalg.tanh ins(%q : memref<16x64xf32, strided<[64, 1], offset: 1024>>) outs(%c2 : memref<16x64xf32, strided<[64, 1], offset: 2048>>)
  linalg.matmul ins(%w, %cat : memref<8x48xf32>, memref<48x64xf32>) outs(%y : memref<8x64xf32>)
  return
}
