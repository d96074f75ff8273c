// args:
// error: 'func.constant' op reference to function with mismatched type
// reproduce: mlir-opt-22 --normalize-memrefs < normalize-function-constant.mlir
func.func @f(%arg0: memref<2x2x1x1xi32, strided<[4, 2, 1, 1], offset: 5>>) {
  %function = constant @callee3 : (memref<2x2x1x1xi32, strided<[4, 2, 1, 1], offset: 5>>) -> memref<2x2x1x1xi32, strided<[4, 2, 1, 1], offset: 5>>
  %v = call_indirect %function(%arg0) : (memref<2x2x1x1xi32, strided<[4, 2, 1, 1], offset: 5>>) -> memref<2x2x1x1xi32, strided<[4, 2, 1, 1], offset: 5>>
  return
}
func.func private @callee3(%arg0: memref<2x2x1x1xi32, strided<[4, 2, 1, 1], offset: 5>>) -> memref<2x2x1x1xi32, strided<[4, 2, 1, 1], offset: 5>> {
  return %arg0 : memref<2x2x1x1xi32, strided<[4, 2, 1, 1], offset: 5>>
}
