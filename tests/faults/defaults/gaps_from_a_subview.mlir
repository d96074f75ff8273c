// A subview gives gaps to a type with no layout.
func.func private @g(%p: memref<?x?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = memref.dim %p, %c0 : memref<?x?xi32>
  %k = memref.dim %p, %c1 : memref<?x?xi32>
  %v = memref.reinterpret_cast %p to offset: [0], sizes: [%r, %k], strides: [%k, 1] : memref<?x?xi32> to memref<?x?xi32>
  %x = memref.load %v[%c1, %c0] : memref<?x?xi32>
  return %x : i32
}
func.func @f(%a: memref<?x?xi32>, %n: index, %m: index) -> i32 attributes {llvm.emit_c_interface} {
  %s = memref.subview %a[0, 0] [%n, %m] [1, 1] : memref<?x?xi32> to memref<?x?xi32>
  %x = func.call @g(%s) : (memref<?x?xi32>) -> i32
  return %x : i32
}
