// One of each thing that a log shows: rewrites with pictures, an assumption, a saving, and misses with a blamed op.
func.func private @use(memref<2xf32, strided<[1], offset: 1>>)

func.func @pad(%in: memref<2x3xf32>, %out: memref<4x7xf32>) {
  %inner = memref.subview %out[1, 2] [2, 3] [1, 1] : memref<4x7xf32> to memref<2x3xf32, strided<[7, 1], offset: 9>>
  memref.copy %in, %inner : memref<2x3xf32> to memref<2x3xf32, strided<[7, 1], offset: 9>>
  return
}

func.func @place(%in: memref<4xf32>, %out: memref<16xf32>, %at: index) {
  %run = memref.reinterpret_cast %out to offset: [%at], sizes: [4], strides: [1] : memref<16xf32> to memref<4xf32, strided<[1], offset: ?>>
  memref.copy %in, %run : memref<4xf32> to memref<4xf32, strided<[1], offset: ?>>
  return
}

func.func @scratch(%in: memref<8xf32>, %i: index) -> f32 {
  %t = memref.alloc() : memref<8xf32>
  memref.copy %in, %t : memref<8xf32> to memref<8xf32>
  %x = memref.load %t[%i] : memref<8xf32>
  return %x : f32
}

func.func @escape(%in: memref<4xf32>) {
  %middle = memref.subview %in[1] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 1>>
  call @use(%middle) : (memref<2xf32, strided<[1], offset: 1>>) -> ()
  return
}
