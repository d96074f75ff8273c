// The %c0 inside the opaque op is its own, and not that of ^next.
func.func @f(%a: memref<4xi32>, %o: memref<4xi32>) {
  memref.alloca_scope {
    %c0 = arith.constant 0 : index
    %x = memref.load %a[%c0] : memref<4xi32>
    memref.store %x, %o[%c0] : memref<4xi32>
  }
  %w = memref.subview %a[2][2][1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  %v = memref.subview %o[2][2][1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  memref.copy %w, %v : memref<2xi32, strided<[1], offset: 2>> to memref<2xi32, strided<[1], offset: 2>>
  cf.br ^next
^next:
  %c0 = arith.constant 0 : index
  %y = memref.load %o[%c0] : memref<4xi32>
  memref.store %y, %a[%c0] : memref<4xi32>
  return
}
