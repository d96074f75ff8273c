// passes: default
// The module passes the base pointer of 8 elements, so the callee's cast stays.
// has: memref.load %v[%i]
// missed: may-leave-base
func.func private @sum(%p: memref<i32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = arith.constant 0 : i32
  %v = memref.reinterpret_cast %p to offset: [0], sizes: [%n], strides: [1] : memref<i32> to memref<?xi32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %z) -> i32 {
    %x = memref.load %v[%i] : memref<?xi32>
    %t = arith.addi %s, %x : i32
    scf.yield %t : i32
  }
  return %r : i32
}
func.func @f(%a: memref<8xi32>) -> i32 {
  %p, %o, %n, %s = memref.extract_strided_metadata %a : memref<8xi32> -> memref<i32>, index, index, index
  %r = call @sum(%p, %n) : (memref<i32>, index) -> i32
  return %r : i32
}
