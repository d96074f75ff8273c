// AFTER makes a false promise.
func.func @f(%a: memref<4xf32>) {
%c = arith.constant 0 : index
%x = arith.constant 1.0 : f32
memref.store %x, %a[%c] : memref<4xf32>
return
}
