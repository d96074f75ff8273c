// args:
// wrong output: result 0 is 1002 in BEFORE, and 1001 in AFTER
// reproduce: iree-opt --memref-elide-reinterpret-cast < elide-ignores-stride.mlir | unview check --assume-no-alias elide-ignores-stride.mlir -
func.func @f(%arg0: memref<2x2xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %view = memref.reinterpret_cast %arg0 to offset: [0], sizes: [2, 2], strides: [1, 2] : memref<2x2xi32> to memref<2x2xi32, strided<[1, 2]>>
  %element = memref.load %view[%c0, %c1] : memref<2x2xi32, strided<[1, 2]>>
  return %element : i32
}
