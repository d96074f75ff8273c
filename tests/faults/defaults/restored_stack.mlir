// An alloca that moved above the stackrestore would be freed by it.
func.func private @tick() -> i32
func.func @f(%a: memref<64xi32>, %n: index, %m: index) -> i32 attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  %b = arith.cmpi ne, %n, %c0 : index
  %r = scf.if %b -> (i32) {
    %t = memref.alloc() : memref<40xi32>
    %sp = llvm.intr.stacksave : !llvm.ptr
    scf.for %i = %c0 to %c40 step %c1 {
      %v = arith.index_cast %i : index to i32
      memref.store %v, %t[%i] : memref<40xi32>
    }
    llvm.intr.stackrestore %sp : !llvm.ptr
    %u = memref.alloca() : memref<40xi32>
    memref.copy %t, %u : memref<40xi32> to memref<40xi32>
    memref.dealloc %t : memref<40xi32>
    %k = func.call @tick() : () -> i32
    memref.store %k, %u[%c0] : memref<40xi32>
    %x = memref.load %u[%m] : memref<40xi32>
    scf.yield %x : i32
  } else {
    %z = arith.constant 0 : i32
    scf.yield %z : i32
  }
  return %r : i32
}
