// Four buffers of this size do not fit a stack.
func.func private @g(%p: memref<750000xi32>, %i: index) -> i32 {
  %x = memref.load %p[%i] : memref<750000xi32>
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func @f(%a: memref<64xi32>, %n: index, %m: index) -> i32 attributes {llvm.emit_c_interface} {
  %t = memref.alloca() : memref<750000xi32>
  %s0 = arith.constant 1 : i32
  linalg.fill ins(%s0 : i32) outs(%t : memref<750000xi32>)
  %s1 = func.call @g(%t, %n) : (memref<750000xi32>, index) -> i32
  linalg.fill ins(%s1 : i32) outs(%t : memref<750000xi32>)
  %s2 = func.call @g(%t, %n) : (memref<750000xi32>, index) -> i32
  linalg.fill ins(%s2 : i32) outs(%t : memref<750000xi32>)
  %s3 = func.call @g(%t, %n) : (memref<750000xi32>, index) -> i32
  linalg.fill ins(%s3 : i32) outs(%t : memref<750000xi32>)
  %s4 = func.call @g(%t, %n) : (memref<750000xi32>, index) -> i32
  return %s4 : i32
}
