// Rows with gaps lose their layout in a memref with no rank.
func.func private @g(%p: memref<?x?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = memref.dim %p, %c0 : memref<?x?xi32>
  %k = memref.dim %p, %c1 : memref<?x?xi32>
  %v = memref.reinterpret_cast %p to offset: [0], sizes: [%r, %k], strides: [%k, 1] : memref<?x?xi32> to memref<?x?xi32>
  %x = memref.load %v[%c1, %c0] : memref<?x?xi32>
  return %x : i32
}
func.func @f(%a: memref<8x8xi32>, %n: index, %m: index) -> i32 attributes {llvm.emit_c_interface} {
  %w = memref.subview %a[0, 0] [%n, %m] [1, 1] : memref<8x8xi32> to memref<?x?xi32, strided<[8, 1]>>
  %u = memref.cast %w : memref<?x?xi32, strided<[8, 1]>> to memref<*xi32>
  %s = memref.cast %u : memref<*xi32> to memref<?x?xi32>
  %x = func.call @g(%s) : (memref<?x?xi32>) -> i32
  return %x : i32
}
