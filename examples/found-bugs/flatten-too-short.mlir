// args:
// wrong output: AFTER is undefined where BEFORE is not: memref.load: the index 7 is out of bounds in dimension 0, of size 6
// reproduce: mlir-opt-22 --flatten-memref < flatten-too-short.mlir | unview check --assume-no-alias flatten-too-short.mlir -
func.func @f(%arg0: memref<8xf32>) -> f32 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %view = memref.reinterpret_cast %arg0 to offset: [0], sizes: [2, 3], strides: [3, 2] : memref<8xf32> to memref<2x3xf32, strided<[3, 2]>>
  %element = memref.load %view[%c1, %c2] : memref<2x3xf32, strided<[3, 2]>>
  return %element : f32
}
