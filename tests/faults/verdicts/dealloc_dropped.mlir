// AFTER leaks.
func.func @f(%a: memref<4xf32>, %b: memref<4xf32>) {
%t = memref.alloc() : memref<4xf32>
memref.copy %a, %t : memref<4xf32> to memref<4xf32>
memref.copy %t, %b : memref<4xf32> to memref<4xf32>
memref.dealloc %t : memref<4xf32>
return
}
