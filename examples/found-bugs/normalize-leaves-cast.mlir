// args:
// error: 'memref.cast' op operand type 'memref<3xi32>' and result type 'memref<1xi32, strided<[3], offset: ?>>' are cast incompatible
// reproduce: mlir-opt-22 --normalize-memrefs < normalize-leaves-cast.mlir
func.func @f(%arg0: memref<1xi32, strided<[3], offset: 2>>) -> i32 {
  %c0 = arith.constant 0 : index
  %view = memref.cast %arg0 : memref<1xi32, strided<[3], offset: 2>> to memref<1xi32, strided<[3], offset: ?>>
  %element = memref.load %view[%c0] : memref<1xi32, strided<[3], offset: ?>>
  return %element : i32
}
