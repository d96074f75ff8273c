// C may call @g through its wrapper, with one buffer twice.
func.func private @back() -> i32
func.func private @g(%p: memref<4xi32>, %q: memref<4xi32>, %i: index) -> i32 attributes {llvm.emit_c_interface} {
  %z = arith.constant 0 : i32
  %t = memref.alloca() : memref<4xi32>
  memref.copy %p, %t : memref<4xi32> to memref<4xi32>
  linalg.fill ins(%z : i32) outs(%q : memref<4xi32>)
  %x = memref.load %t[%i] : memref<4xi32>
  return %x : i32
}
func.func @f(%a: memref<64xi32>, %n: index, %m: index) -> i32 attributes {llvm.emit_c_interface} {
  %u = memref.alloc() : memref<4xi32>
  %w = memref.alloc() : memref<4xi32>
  %z = arith.constant 7 : i32
  linalg.fill ins(%z : i32) outs(%u : memref<4xi32>)
  %y = func.call @g(%u, %w, %n) : (memref<4xi32>, memref<4xi32>, index) -> i32
  %x = func.call @back() : () -> i32
  %r = arith.addi %x, %y : i32
  return %r : i32
}
