// passes: default --assume-no-alias
// The module calls @g through a pointer with one buffer twice, so the promise does not cover it.
// has: memref.copy %t, %b
// missed: target-touched
func.func private @g(%a: memref<4xi32>, %b: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %t = memref.alloc() : memref<4xi32>
  scf.for %i = %c0 to %c4 step %c1 {
    %j = arith.subi %c3, %i : index
    %x = memref.load %a[%j] : memref<4xi32>
    memref.store %x, %t[%i] : memref<4xi32>
  }
  memref.copy %t, %b : memref<4xi32> to memref<4xi32>
  memref.dealloc %t : memref<4xi32>
  return
}
func.func @f(%a: memref<4xi32>) {
  %p = func.constant @g : (memref<4xi32>, memref<4xi32>) -> ()
  func.call_indirect %p(%a, %a) : (memref<4xi32>, memref<4xi32>) -> ()
  return
}
