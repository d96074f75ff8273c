// Only a copy may take the unaligned view.
// args: 1
func.func @f(%bytes: memref<72xi8>, %i: index) -> i32 {
  %c4 = arith.constant 4 : index
  %payload = memref.view %bytes[%c4][] : memref<72xi8> to memref<4xvector<4xi32>>
  %t = memref.alloc() : memref<4xvector<4xi32>>
  memref.copy %payload, %t : memref<4xvector<4xi32>> to memref<4xvector<4xi32>>
  %x = memref.load %t[%i] : memref<4xvector<4xi32>>
  %r = vector.reduction <add>, %x : vector<4xi32> into i32
  memref.dealloc %t : memref<4xvector<4xi32>>
  return %r : i32
}
