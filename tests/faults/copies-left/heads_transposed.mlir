// run: to-c THIS -o m.c --assume-no-alias --log -
// expected: the producer writes the heads in their new order, and the transpose goes
func.func @f(%x: memref<4x49x96xf32>, %k: memref<12x32x49xf32>, %y: memref<12x49x49xf32>) {
  %t = memref.alloc() : memref<4x49x96xf32>
  linalg.exp ins(%x : memref<4x49x96xf32>) outs(%t : memref<4x49x96xf32>)
  %e = memref.expand_shape %t [[0], [1], [2, 3]] output_shape [4, 49, 3, 32] : memref<4x49x96xf32> into memref<4x49x3x32xf32>
  %q = memref.alloc() : memref<4x3x49x32xf32>
  linalg.transpose ins(%e : memref<4x49x3x32xf32>) outs(%q : memref<4x3x49x32xf32>) permutation = [0, 2, 1, 3]
  %c = memref.collapse_shape %q [[0, 1], [2], [3]] : memref<4x3x49x32xf32> into memref<12x49x32xf32>
  linalg.batch_matmul ins(%c, %k : memref<12x49x32xf32>, memref<12x32x49xf32>) outs(%y : memref<12x49x49xf32>)
  return
}
