// The cast reaches another column than the argument's, and the C reads that one.
func.func @col(%m: memref<4xi32, strided<[8]>>, %column: index, %row: index) -> i32 {
  %v = memref.reinterpret_cast %m to offset: [%column], sizes: [4], strides: [8] : memref<4xi32, strided<[8]>> to memref<4xi32, strided<[8], offset: ?>>
  %x = memref.load %v[%row] : memref<4xi32, strided<[8], offset: ?>>
  return %x : i32
}
