// The frame is filled first and the producer writes the interior of %framed; %inner and its copy go.
#id = affine_map<(r, c) -> (r, c)>
func.func @negate_and_frame(%src: memref<3x5xf32>) -> memref<5x9xf32> {
  %zero = arith.constant 0.0 : f32
  %inner = memref.alloc() : memref<3x5xf32>
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]} ins(%src : memref<3x5xf32>) outs(%inner : memref<3x5xf32>) {
  ^bb0(%x: f32, %unused: f32):
    %y = arith.negf %x : f32
    linalg.yield %y : f32
  }
  %framed = memref.alloc() : memref<5x9xf32>
  linalg.fill ins(%zero : f32) outs(%framed : memref<5x9xf32>)
  %middle = memref.subview %framed[1, 2] [3, 5] [1, 1] : memref<5x9xf32> to memref<3x5xf32, strided<[9, 1], offset: 11>>
  memref.copy %inner, %middle : memref<3x5xf32> to memref<3x5xf32, strided<[9, 1], offset: 11>>
  memref.dealloc %inner : memref<3x5xf32>
  return %framed : memref<5x9xf32>
}
