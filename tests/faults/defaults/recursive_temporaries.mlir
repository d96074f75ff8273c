// Each level frees its buffers before it calls the next.
func.func private @g(%n: index, %m: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %v = arith.index_cast %n : index to i32
  %t = memref.alloc() : memref<1000000xi32>
  %u = memref.alloc() : memref<1000000xi32>
  memref.store %v, %t[%m] : memref<1000000xi32>
  memref.store %v, %u[%m] : memref<1000000xi32>
  %p = memref.load %t[%c2] : memref<1000000xi32>
  %q = memref.load %u[%c2] : memref<1000000xi32>
  memref.dealloc %t : memref<1000000xi32>
  memref.dealloc %u : memref<1000000xi32>
  %s = arith.addi %p, %q : i32
  %b = arith.cmpi ne, %n, %c0 : index
  %r = scf.if %b -> (i32) {
    %k = arith.subi %n, %c1 : index
    %y = func.call @g(%k, %m) : (index, index) -> i32
    %w = arith.addi %y, %s : i32
    scf.yield %w : i32
  } else {
    scf.yield %s : i32
  }
  return %r : i32
}
func.func @f(%a: memref<64xi32>, %n: index, %m: index) -> i32 attributes {llvm.emit_c_interface} {
  %x = func.call @g(%n, %m) : (index, index) -> i32
  return %x : i32
}
