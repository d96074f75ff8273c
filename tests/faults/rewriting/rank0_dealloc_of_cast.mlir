// passes: emitc
// The buffer may be freed through its cast, also once it has rank 1.
// has: memref.dealloc %c
func.func @f(%x: f32) -> f32 {
  %a = memref.alloc() : memref<f32>
  memref.store %x, %a[] : memref<f32>
  %c = memref.cast %a : memref<f32> to memref<f32, strided<[], offset: ?>>
  %y = memref.load %c[] : memref<f32, strided<[], offset: ?>>
  memref.dealloc %c : memref<f32, strided<[], offset: ?>>
  return %y : f32
}
