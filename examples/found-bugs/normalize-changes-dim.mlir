// args:
// wrong output: result 0 is 1 in BEFORE, and 2 in AFTER
// reproduce: mlir-opt-22 --normalize-memrefs < normalize-changes-dim.mlir | unview check --assume-no-alias normalize-changes-dim.mlir -
func.func @f(%arg0: memref<2xi32>) -> index {
  %c0 = arith.constant 0 : index
  %view = memref.reinterpret_cast %arg0 to offset: [1], sizes: [1], strides: [1] : memref<2xi32> to memref<1xi32, strided<[1], offset: 1>>
  %dim = memref.dim %view, %c0 : memref<1xi32, strided<[1], offset: 1>>
  return %dim : index
}
