// expected: compared through the new type, or not compared; the pass means to change the signature
func.func @f(%m: memref<2x3xi32, strided<[3, 1]>>) -> i32 {
  %x = affine.load %m[1, 2] : memref<2x3xi32, strided<[3, 1]>>
  return %x : i32
}
