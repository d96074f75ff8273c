// passes: forward-copies
// has: memref.load %a[
func.func @slices_side_by_side(%pool: memref<32xi8>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %shift = arith.constant 8 : index
  %a = memref.view %pool[%shift][] : memref<32xi8> to memref<2xi32>
  %b = memref.view %pool[%c0][] : memref<32xi8> to memref<2xi32>
  %t = memref.alloc() : memref<2xi32>
  memref.copy %a, %t : memref<2xi32> to memref<2xi32>  // applied: forwarded-from-source
  memref.store %x, %b[%c1] : memref<2xi32>
  %y = memref.load %t[%c0] : memref<2xi32>
  return %y : i32
}
// -----
func.func @slices_that_overlap(%pool: memref<32xi8>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %shift = arith.constant 4 : index
  %a = memref.view %pool[%shift][] : memref<32xi8> to memref<2xi32>
  %b = memref.view %pool[%c0][] : memref<32xi8> to memref<2xi32>
  %t = memref.alloc() : memref<2xi32>
  memref.copy %a, %t : memref<2xi32> to memref<2xi32>  // missed: source-clobbered
  memref.store %x, %b[%c1] : memref<2xi32>
  %y = memref.load %t[%c0] : memref<2xi32>
  return %y : i32
}
// -----
func.func @cast_leaves_its_slice(%pool: memref<32xi8>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %shift = arith.constant 8 : index
  %a = memref.view %pool[%shift][] : memref<32xi8> to memref<2xi32>
  %b = memref.view %pool[%c0][] : memref<32xi8> to memref<2xi32>
  %t = memref.alloc() : memref<2xi32>
  memref.copy %a, %t : memref<2xi32> to memref<2xi32>  // missed: source-clobbered
  %far = memref.reinterpret_cast %b to offset: [2], sizes: [], strides: [] : memref<2xi32> to memref<i32, strided<[], offset: 2>>
  memref.store %x, %far[] : memref<i32, strided<[], offset: 2>>
  %y = memref.load %t[%c0] : memref<2xi32>
  return %y : i32
}
// -----
func.func @callee_leaves_its_slice(%pool: memref<32xi8>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %shift = arith.constant 8 : index
  %a = memref.view %pool[%shift][] : memref<32xi8> to memref<2xi32>
  %b = memref.view %pool[%c0][] : memref<32xi8> to memref<2xi32>
  %t = memref.alloc() : memref<2xi32>
  memref.copy %a, %t : memref<2xi32> to memref<2xi32>  // missed: source-clobbered
  call @past_the_end(%b, %x) : (memref<2xi32>, i32) -> ()
  %y = memref.load %t[%c0] : memref<2xi32>
  return %y : i32
}
func.func private @past_the_end(%b: memref<2xi32>, %x: i32) {
  %far = memref.reinterpret_cast %b to offset: [2], sizes: [], strides: [] : memref<2xi32> to memref<i32, strided<[], offset: 2>>
  memref.store %x, %far[] : memref<i32, strided<[], offset: 2>>
  return
}
