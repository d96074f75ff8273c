// An edit is undone in a module that hands on rows with gaps.
func.func private @g(%p: memref<?x?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = memref.dim %p, %c0 : memref<?x?xi32>
  %k = memref.dim %p, %c1 : memref<?x?xi32>
  %t = memref.alloc(%r, %k) : memref<?x?xi32>
  linalg.copy ins(%p : memref<?x?xi32>) outs(%t : memref<?x?xi32>)
  %z = arith.constant 0 : i32
  memref.store %z, %t[%c0, %c0] : memref<?x?xi32>
  %i = arith.subi %k, %c1 : index
  %x = memref.load %t[%i, %c0] : memref<?x?xi32>
  return %x : i32
}
func.func @f(%a: memref<?x?xi32>, %n: index, %m: index) -> i32 attributes {llvm.emit_c_interface} {
  %s = memref.reinterpret_cast %a to offset: [0], sizes: [%n, %m], strides: [%n, 1] : memref<?x?xi32> to memref<?x?xi32>
  %x = func.call @g(%s) : (memref<?x?xi32>) -> i32
  return %x : i32
}
