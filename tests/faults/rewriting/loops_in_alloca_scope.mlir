// passes: default
// The region allows one block, so no loop goes into it.
// has: memref.copy %a, %v
// missed: single-block-region
func.func @f(%a: memref<4xi32>, %o: memref<8xi32>) {
  "memref.alloca_scope"() ({
    %v = memref.subview %o[2][4][1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 2>>
    memref.copy %a, %v : memref<4xi32> to memref<4xi32, strided<[1], offset: 2>>
    "memref.alloca_scope.return"() : () -> ()
  }) : () -> ()
  return
}
