// passes: default
// No copy may end up between 8 and 4 elements.
// has: memref.copy %t, %out
// args: 4 7
func.func @f(%out: memref<4xi32>, %wide: memref<8xi32>, %n: index, %x: i32) {
  %c8 = arith.constant 8 : index
  %k = memref.alloc() : memref<8xi32>
  memref.copy %wide, %k : memref<8xi32> to memref<8xi32>
  %c0 = arith.constant 0 : index
  memref.store %x, %k[%c0] : memref<8xi32>
  %t = memref.alloc(%n) : memref<?xi32>
  %is8 = arith.cmpi eq, %n, %c8 : index
  scf.if %is8 {
    memref.copy %k, %t : memref<8xi32> to memref<?xi32>
  } else {
    linalg.fill ins(%x : i32) outs(%t : memref<?xi32>)
  }
  memref.copy %t, %out : memref<?xi32> to memref<4xi32>
  return
}
