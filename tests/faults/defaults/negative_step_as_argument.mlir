// A negative step comes through a call.
func.func private @g(%s: memref<4xi32, strided<[?], offset: ?>>, %n: index) -> i32 {
  %t = memref.alloca() : memref<4xi32>
  memref.copy %s, %t : memref<4xi32, strided<[?], offset: ?>> to memref<4xi32>
  %x = memref.load %t[%n] : memref<4xi32>
  return %x : i32
}
func.func private @h(%a: memref<64xi32>, %n: index, %st: index) -> i32 {
  %c40 = arith.constant 40 : index
  %s = memref.subview %a[%c40] [4] [%st] : memref<64xi32> to memref<4xi32, strided<[?], offset: ?>>
  %x = func.call @g(%s, %n) : (memref<4xi32, strided<[?], offset: ?>>, index) -> i32
  return %x : i32
}
func.func @f(%a: memref<64xi32>, %n: index, %m: index) -> i32 attributes {llvm.emit_c_interface} {
  %c-1 = arith.constant -1 : index
  %c37 = arith.constant 37 : index
  %y = arith.constant 111 : i32
  %z = arith.constant 222 : i32
  memref.store %y, %a[%c37] : memref<64xi32>
  %x = func.call @h(%a, %n, %c-1) : (memref<64xi32>, index, index) -> i32
  memref.store %z, %a[%c37] : memref<64xi32>
  return %x : i32
}
