// The poison is never selected, so the C is defined.
func.func @t_fptosi(%a: memref<32xf32>, %o: memref<32xi8>) {
  %lo = arith.constant -128.0 : f32
  %hi = arith.constant 127.0 : f32
  %z = arith.constant 0 : i8
  affine.for %i = 0 to 32 {
    %x = affine.load %a[%i] : memref<32xf32>
    %q = arith.fptosi %x : f32 to i8
    %c1 = arith.cmpf oge, %x, %lo : f32
    %c2 = arith.cmpf ole, %x, %hi : f32
    %c = arith.andi %c1, %c2 : i1
    %r = arith.select %c, %q, %z : i8
    affine.store %r, %o[%i] : memref<32xi8>
  }
  return
}
