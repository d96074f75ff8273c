// The copy moves the bits that vector.store packed, so @main gives 5.
func.func @mask(%a: memref<8xi32>, %o: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant dense<0> : vector<8xi32>
  %x = vector.load %a[%c0] : memref<8xi32>, vector<8xi32>
  %m = arith.cmpi sgt, %x, %zero : vector<8xi32>
  %one = memref.alloc() : memref<8xi1>
  vector.store %m, %one[%c0] : memref<8xi1>, vector<8xi1>
  %all = memref.alloc() : memref<2x8xi1>
  %row = memref.subview %all[1, 0] [1, 8] [1, 1] : memref<2x8xi1> to memref<8xi1, strided<[1], offset: 8>>
  memref.copy %one, %row : memref<8xi1> to memref<8xi1, strided<[1], offset: 8>>
  %back = vector.load %all[%c1, %c0] : memref<2x8xi1>, vector<8xi1>
  %relu = arith.select %back, %x, %zero : vector<8xi1>, vector<8xi32>
  vector.store %relu, %o[%c0] : memref<8xi32>, vector<8xi32>
  return
}
func.func @main() -> i32 {
  %c7 = arith.constant 7 : index
  %five = arith.constant 5 : i32
  %a = memref.alloca() : memref<8xi32>
  %o = memref.alloca() : memref<8xi32>
  linalg.fill ins(%five : i32) outs(%a : memref<8xi32>)
  call @mask(%a, %o) : (memref<8xi32>, memref<8xi32>) -> ()
  %r = memref.load %o[%c7] : memref<8xi32>
  return %r : i32
}
