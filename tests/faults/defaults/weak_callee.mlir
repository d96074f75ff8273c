// The linker may replace @hook by a function that writes its argument.
func.func @hook(%p: memref<4xi32>) attributes {llvm.linkage = #llvm.linkage<weak>} {
  return
}
func.func @f(%a: memref<64xi32>, %n: index, %m: index) -> i32 attributes {llvm.emit_c_interface} {
  %z = arith.constant 7 : i32
  %t = memref.alloc() : memref<4xi32>
  %u = memref.alloc() : memref<4xi32>
  linalg.fill ins(%z : i32) outs(%u : memref<4xi32>)
  memref.store %z, %u[%n] : memref<4xi32>
  memref.copy %u, %t : memref<4xi32> to memref<4xi32>
  func.call @hook(%u) : (memref<4xi32>) -> ()
  %x = memref.load %t[%m] : memref<4xi32>
  return %x : i32
}
