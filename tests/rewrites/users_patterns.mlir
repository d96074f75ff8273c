// Each function is named after a pattern, and then `right` or `wrong`.

func.func @store_to_load.right(%m: memref<8xf32>, %i: index, %x: f32) -> f32 {
  memref.store %x, %m[%i] : memref<8xf32>
  %y = memref.load %m[%i] : memref<8xf32>
  return %y : f32
}
// -----
func.func @store_to_load.right_in_a_loop(%m: memref<?xi32>, %n: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloca() : memref<i32>
  scf.for %i = %c0 to %n step %c1 {
    memref.store %x, %m[%i] : memref<?xi32>
    memref.store %x, %t[] : memref<i32>
    %y = memref.load %m[%i] : memref<?xi32>
    %z = arith.addi %y, %y : i32
    memref.store %z, %m[%i] : memref<?xi32>
  }
  return
}
// -----
func.func @store_to_load.right_past_another_element(%m: memref<8xf32>, %i: index, %x: f32, %z: f32) -> f32 {
  %c1 = arith.constant 1 : index
  %j = arith.addi %i, %c1 : index
  memref.store %x, %m[%i] : memref<8xf32>
  memref.store %z, %m[%j] : memref<8xf32>
  %y = memref.load %m[%i] : memref<8xf32>
  return %y : f32
}
// -----
func.func @store_to_load.wrong(%m: memref<8xf32>, %i: index, %j: index, %x: f32, %z: f32) -> f32 {
  memref.store %x, %m[%i] : memref<8xf32>
  memref.store %z, %m[%j] : memref<8xf32>
  %y = memref.load %m[%i] : memref<8xf32>
  return %y : f32
}
// -----
func.func @load_to_load.right(%m: memref<8xf32>, %i: index) -> f32 {
  %t = memref.alloca() : memref<f32>
  %x = memref.load %m[%i] : memref<8xf32>
  memref.store %x, %t[] : memref<f32>
  %y = memref.load %m[%i] : memref<8xf32>
  %z = arith.addf %x, %y : f32
  return %z : f32
}
// -----
func.func @load_to_load.wrong(%m: memref<8xf32>, %other: memref<8xf32>, %i: index, %v: f32) -> f32 {
  %x = memref.load %m[%i] : memref<8xf32>
  memref.store %v, %other[%i] : memref<8xf32>
  %y = memref.load %m[%i] : memref<8xf32>
  %z = arith.addf %x, %y : f32
  return %z : f32
}
// -----
func.func @dead_store.right(%m: memref<8xf32>, %i: index, %x: f32, %y: f32) {
  memref.store %x, %m[%i] : memref<8xf32>
  memref.store %y, %m[%i] : memref<8xf32>
  return
}
// -----
func.func @dead_store.right_past_a_store_that_may_alias(%m: memref<8xf32>, %other: memref<8xf32>, %i: index, %j: index, %x: f32, %y: f32) {
  memref.store %x, %m[%i] : memref<8xf32>
  memref.store %x, %other[%j] : memref<8xf32>
  memref.store %y, %m[%i] : memref<8xf32>
  return
}
// -----
func.func @dead_store.wrong(%m: memref<8xf32>, %i: index, %j: index, %x: f32, %y: f32) -> f32 {
  memref.store %x, %m[%i] : memref<8xf32>
  %z = memref.load %m[%j] : memref<8xf32>
  memref.store %y, %m[%i] : memref<8xf32>
  return %z : f32
}
// -----
func.func @fill_to_loops.right(%m: memref<2x3xf32>, %x: f32) {
  linalg.fill ins(%x : f32) outs(%m : memref<2x3xf32>)
  return
}
// -----
func.func @fill_to_loops.right_with_any_layout(%m: memref<?x3xf32, strided<[?, ?], offset: ?>>, %x: f32) {
  linalg.fill ins(%x : f32) outs(%m : memref<?x3xf32, strided<[?, ?], offset: ?>>)
  return
}
// -----
func.func @fill_to_loops.wrong(%m: memref<2x3xf32>, %x: f32) {
  %v = memref.reinterpret_cast %m to offset: [0], sizes: [1, 3], strides: [3, 1] : memref<2x3xf32> to memref<1x3xf32>
  linalg.fill ins(%x : f32) outs(%v : memref<1x3xf32>)
  return
}
// -----
func.func @copy_to_loops.right(%a: memref<3x3xf32>, %b: memref<3x3xf32>) {
  linalg.copy ins(%a : memref<3x3xf32>) outs(%b : memref<3x3xf32>)
  return
}
// -----
func.func @copy_to_loops.right_with_dynamic_sizes(%a: memref<?x?xf32>, %b: memref<?x?xf32>) {
  linalg.copy ins(%a : memref<?x?xf32>) outs(%b : memref<?x?xf32>)
  return
}
// -----
func.func @copy_to_loops.wrong(%a: memref<3x3xf32>, %b: memref<3x3xf32>) {
  %t = memref.transpose %a (i, j) -> (j, i) : memref<3x3xf32> to memref<3x3xf32, strided<[1, 3]>>
  linalg.copy ins(%t : memref<3x3xf32, strided<[1, 3]>>) outs(%b : memref<3x3xf32>)
  return
}
// -----
func.func @alloc_to_alloca.right(%a: memref<4xf32>, %i: index) -> f32 {
  %t = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  %x = memref.load %t[%i] : memref<4xf32>
  memref.dealloc %t : memref<4xf32>
  return %x : f32
}
// -----
func.func @alloc_to_alloca.in_a_loop(%a: memref<4xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %t = memref.alloc() : memref<4xf32>
    memref.copy %a, %t : memref<4xf32> to memref<4xf32>
    %x = memref.load %t[%c1] : memref<4xf32>
    memref.store %x, %a[%c0] : memref<4xf32>
    memref.dealloc %t : memref<4xf32>
  }
  return
}
// -----
func.func @alloc_to_alloca.wrong(%a: memref<4xf32>) -> memref<4xf32> {
  %t = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  return %t : memref<4xf32>
}
// -----
func.func @alloc_to_alloca.wrong_in_a_scope(%a: memref<4xf32>, %i: index) -> f32 {
  %t = "memref.alloca_scope"() ({
    %inner = memref.alloc() : memref<4xf32>
    memref.copy %a, %inner : memref<4xf32> to memref<4xf32>
    "memref.alloca_scope.return"(%inner) : (memref<4xf32>) -> ()
  }) : () -> memref<4xf32>
  %x = memref.load %t[%i] : memref<4xf32>
  return %x : f32
}
// -----
func.func @subview_of_subview.right(%m: memref<16xf32>, %out: memref<2xf32>) {
  %a = memref.subview %m[2] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1], offset: 2>>
  %b = memref.subview %a[3] [2] [2] : memref<8xf32, strided<[1], offset: 2>> to memref<2xf32, strided<[2], offset: 5>>
  memref.copy %b, %out : memref<2xf32, strided<[2], offset: 5>> to memref<2xf32>
  return
}
// -----
func.func @subview_of_subview.right_when_dynamic(%m: memref<?xf32>, %i: index, %j: index, %n: index, %k: index) -> memref<?xf32, strided<[1], offset: ?>> {
  %a = memref.subview %m[%i] [%n] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
  %b = memref.subview %a[%j] [%k] [1] : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
  return %b : memref<?xf32, strided<[1], offset: ?>>
}
// -----
func.func @subview_of_subview.wrong(%m: memref<16xf32>, %i: index, %j: index, %out: memref<2xf32>) {
  %a = memref.subview %m[%i] [4] [2] : memref<16xf32> to memref<4xf32, strided<[2], offset: ?>>
  %b = memref.subview %a[%j] [2] [1] : memref<4xf32, strided<[2], offset: ?>> to memref<2xf32, strided<[2], offset: ?>>
  memref.copy %b, %out : memref<2xf32, strided<[2], offset: ?>> to memref<2xf32>
  return
}
// -----
func.func @copy_of_cast.right(%a: memref<4xf32>, %b: memref<?xf32>) {
  %c = memref.cast %a : memref<4xf32> to memref<?xf32>
  memref.copy %c, %b : memref<?xf32> to memref<?xf32>
  return
}
// -----
func.func @copy_of_cast.wrong(%a: memref<2x2xf32>, %b: memref<2x2xf32>) {
  %c = memref.reinterpret_cast %a to offset: [0], sizes: [2, 2], strides: [1, 2] : memref<2x2xf32> to memref<2x2xf32, strided<[1, 2]>>
  memref.copy %c, %b : memref<2x2xf32, strided<[1, 2]>> to memref<2x2xf32>
  return
}
// -----
func.func @select_of_equals.right(%c: i1, %x: f32) -> f32 {
  %y = arith.select %c, %x, %x : f32
  return %y : f32
}
// -----
func.func @select_of_equals.right_on_memrefs(%c: i1, %m: memref<4xf32>, %i: index, %x: f32) {
  %y = arith.select %c, %m, %m : memref<4xf32>
  memref.store %x, %y[%i] : memref<4xf32>
  return
}
// -----
func.func @select_of_equals.wrong(%c: i1, %x: f32, %z: f32) -> f32 {
  %y = arith.select %c, %x, %z : f32
  return %y : f32
}
// -----
func.func @empty_loop.right(%n: index, %step: index) {
  %c0 = arith.constant 0 : index
  scf.for %i = %c0 to %n step %step {
  }
  return
}
// -----
func.func @empty_loop.right_with_a_result(%n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> (f32) {
    scf.yield %a : f32
  }
  return %y : f32
}
// -----
func.func @empty_loop.wrong(%n: index, %x: f32, %z: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> (f32) {
    scf.yield %z : f32
  }
  return %y : f32
}
// -----
func.func @hoist_loads.right(%a: memref<4xf32>, %j: index, %k: index) -> memref<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %t = memref.alloc() : memref<4xf32>
  scf.for %i = %c0 to %c4 step %c1 {
    %x = memref.load %a[%j] : memref<4xf32>
    %y = memref.load %a[%k] : memref<4xf32>
    %z = arith.mulf %x, %y : f32
    memref.store %z, %t[%i] : memref<4xf32>
  }
  return %t : memref<4xf32>
}
// -----
func.func @hoist_loads.wrong(%a: memref<4xf32>, %j: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %x = memref.load %a[%j] : memref<4xf32>
    %z = arith.addf %x, %x : f32
    memref.store %z, %a[%i] : memref<4xf32>
  }
  return
}
// -----
func.func @two_copies_to_one.right(%a: memref<4xf32>) -> memref<4xf32> {
  %t = memref.alloc() : memref<4xf32>
  %b = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  memref.copy %t, %b : memref<4xf32> to memref<4xf32>
  memref.dealloc %t : memref<4xf32>
  return %b : memref<4xf32>
}
// -----
func.func @two_copies_to_one.wrong(%a: memref<4xf32>, %i: index, %x: f32) -> memref<4xf32> {
  %t = memref.alloc() : memref<4xf32>
  %b = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  memref.store %x, %a[%i] : memref<4xf32>
  memref.copy %t, %b : memref<4xf32> to memref<4xf32>
  memref.dealloc %t : memref<4xf32>
  return %b : memref<4xf32>
}
// -----
func.func @every_store_to_load.right(%m: memref<8xf32>, %i: index, %x: f32) -> f32 {
  memref.store %x, %m[%i] : memref<8xf32>
  %y = memref.load %m[%i] : memref<8xf32>
  %z = arith.addf %y, %y : f32
  memref.store %z, %m[%i] : memref<8xf32>
  %w = memref.load %m[%i] : memref<8xf32>
  return %w : f32
}
// -----
func.func @every_store_to_load.wrong(%m: memref<8xf32>, %i: index, %j: index, %x: f32) -> f32 {
  memref.store %x, %m[%i] : memref<8xf32>
  %y = memref.load %m[%i] : memref<8xf32>
  %z = arith.addf %y, %y : f32
  memref.store %z, %m[%j] : memref<8xf32>
  %w = memref.load %m[%i] : memref<8xf32>
  return %w : f32
}
