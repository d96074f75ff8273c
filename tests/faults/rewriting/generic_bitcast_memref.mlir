// passes: default
// %b is a view of %t that is read, so the copy stays.
// has: memref.copy %a, %t
func.func @f(%a: memref<4xi32>) -> f32 {
  %c0 = arith.constant 0 : index
  %t = memref.alloc() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>
  %b = "arith.bitcast"(%t) : (memref<4xi32>) -> memref<4xf32>
  %x = memref.load %b[%c0] : memref<4xf32>
  return %x : f32
}
