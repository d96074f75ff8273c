// The two differ if %a is %b.
func.func @g(%a: memref<100xi32>, %b: memref<100xi32>) {
  %i = arith.constant 3 : index
  %j = arith.constant 90 : index
  %x = arith.constant 1 : i32
  %y = arith.constant 2 : i32
  %k = arith.constant 15129 : i32
  %v = memref.load %b[%i] : memref<100xi32>
  memref.store %x, %a[%i] : memref<100xi32>
  %h = arith.muli %v, %v : i32
  %c = arith.cmpi eq, %h, %k : i32
  %w = memref.load %b[%i] : memref<100xi32>
  %r = arith.select %c, %w, %y : i32
  memref.store %r, %a[%j] : memref<100xi32>
  return
}
