// The sizes are bounded only by their type.
func.func @f(%a: memref<64xi32>, %n: index, %m: index) -> i32 attributes {llvm.emit_c_interface} {
  %c2 = arith.constant 2 : index
  %h = arith.index_cast %n : index to i16
  %d = arith.index_cast %h : i16 to index
  %z = arith.constant 7.0 : f64
  %t = memref.alloc(%d, %d) : memref<?x?xf64>
  %u = memref.alloc(%d, %d) : memref<?x?xf64>
  %w = memref.alloc(%d, %d) : memref<?x?xf64>
  %y = memref.alloc(%d, %d) : memref<?x?xf64>
  memref.store %z, %t[%m, %m] : memref<?x?xf64>
  memref.store %z, %u[%m, %m] : memref<?x?xf64>
  memref.store %z, %w[%m, %m] : memref<?x?xf64>
  memref.store %z, %y[%m, %m] : memref<?x?xf64>
  %lt = memref.load %t[%c2, %c2] : memref<?x?xf64>
  %lu = memref.load %u[%c2, %c2] : memref<?x?xf64>
  %lw = memref.load %w[%c2, %c2] : memref<?x?xf64>
  %ly = memref.load %y[%c2, %c2] : memref<?x?xf64>
  %p = arith.addf %lt, %lu : f64
  %q = arith.addf %lw, %ly : f64
  %r = arith.addf %p, %q : f64
  %x = arith.fptosi %r : f64 to i32
  memref.dealloc %t : memref<?x?xf64>
  memref.dealloc %u : memref<?x?xf64>
  memref.dealloc %w : memref<?x?xf64>
  memref.dealloc %y : memref<?x?xf64>
  return %x : i32
}
