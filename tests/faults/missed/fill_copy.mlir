// Each copy becomes a fill, and %t goes.
// One zero-filled buffer copied into each accumulator: the shape of the copies in MiniLM
func.func @f(%a: memref<4xf32>, %b: memref<4xf32>) {
  %z = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<4xf32>
  linalg.fill ins(%z : f32) outs(%t : memref<4xf32>)
  memref.copy %t, %a : memref<4xf32> to memref<4xf32>
  memref.copy %t, %b : memref<4xf32> to memref<4xf32>
  return
}
