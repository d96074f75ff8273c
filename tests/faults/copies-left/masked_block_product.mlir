// run: opt THIS --assume-no-alias --log -
// expected: the op works on the n live elements, with no temporary
!p = memref<?xf32, strided<[1]>>
// args: 11
func.func @block(%a: memref<16xf32>, %b: memref<16xf32>, %out: memref<16xf32>, %left: index) {
  %c16 = arith.constant 16 : index
  %n = arith.minsi %left, %c16 : index
  %ta = memref.alloc() : memref<16xf32>
  %tb = memref.alloc() : memref<16xf32>
  %sa = memref.subview %a[0] [%n] [1] : memref<16xf32> to !p
  %da = memref.subview %ta[0] [%n] [1] : memref<16xf32> to !p
  memref.copy %sa, %da : !p to !p
  %sb = memref.subview %b[0] [%n] [1] : memref<16xf32> to !p
  %db = memref.subview %tb[0] [%n] [1] : memref<16xf32> to !p
  memref.copy %sb, %db : !p to !p
  linalg.mul ins(%ta, %tb : memref<16xf32>, memref<16xf32>) outs(%ta : memref<16xf32>)
  %so = memref.subview %out[0] [%n] [1] : memref<16xf32> to !p
  memref.copy %da, %so : !p to !p
  return
}
