// define_a_symbol_twice
memref.global "private" @g : memref<index> = dense<0>
func.func @f() {
  return
}
// -----
// drop_the_data_layout
module attributes {dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 32>>} {
  func.func @f(%x: index) -> index {
    return %x : index
  }
}
// -----
// swap_the_branches
func.func @f(%x: index, %y: index, %c: i1) -> index {
  %r = scf.if %c -> (index) {
    scf.yield %x : index
  } else {
    scf.yield %y : index
  }
  return %r : index
}
// -----
// free_above_a_use_in_a_loop
func.func @f(%o: memref<4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  scf.for %k = %c0 to %c4 step %c1 {
    %t = memref.alloc() : memref<4xindex>
    memref.store %k, %t[%c0] : memref<4xindex>
    %v = memref.load %t[%c0] : memref<4xindex>
    memref.dealloc %t : memref<4xindex>
    memref.store %v, %o[%k] : memref<4xindex>
  }
  return
}
// -----
// drop_a_store_that_the_next_trip_reads
func.func private @read(%p: memref<4xindex>) -> index {
  %c0 = arith.constant 0 : index
  %v = memref.load %p[%c0] : memref<4xindex>
  return %v : index
}
func.func @f(%a: memref<4xindex>, %o: memref<4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %r = scf.for %k = %c0 to %c4 step %c1 iter_args(%p = %a) -> (memref<4xindex>) {
    %t = memref.alloc() : memref<4xindex>
    %v = func.call @read(%p) : (memref<4xindex>) -> index
    memref.store %v, %o[%k] : memref<4xindex>
    memref.store %k, %t[%c0] : memref<4xindex>
    scf.yield %t : memref<4xindex>
  }
  return
}
// -----
// load_after_the_free
func.func @f(%o: memref<4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = memref.alloc() : memref<4xindex>
  memref.store %c1, %t[%c0] : memref<4xindex>
  cf.br ^e
^e:
  %w = memref.load %t[%c0] : memref<4xindex>
  memref.store %w, %o[%c0] : memref<4xindex>
  memref.dealloc %t : memref<4xindex>
  return
}
// -----
// equate_two_values_through_poison
func.func @f(%x: f32, %y: f32) -> (f32, f32, f32) {
  %t = memref.alloca() : memref<f32>
  %u = memref.load %t[] : memref<f32>
  return %u, %u, %x : f32, f32, f32
}
// -----
// redirect_a_scratch_store
func.func @f(%o: memref<4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  scf.for %k = %c0 to %c4 step %c1 {
    %t = memref.alloca() : memref<4xindex>
    memref.store %k, %t[%k] : memref<4xindex>
  }
  return
}
// -----
// change_an_index_in_a_copy_loop
func.func @f(%a: memref<4xindex>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = memref.alloca() : memref<4xindex>
  scf.for %j = %c0 to %c2 step %c1 {
    %x = memref.load %a[%j] : memref<4xindex>
    memref.store %x, %t[%j] : memref<4xindex>
  }
  %v = memref.load %t[%c0] : memref<4xindex>
  return %v : index
}
// -----
// make_a_view_ahead_of_its_guard
func.func @f(%a: memref<4xf32>, %i: index, %ok: i1) -> memref<2xf32, strided<[1], offset: ?>> {
  cf.assert %ok, "in bounds"
  %v = memref.subview %a[%i] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: ?>>
  return %v : memref<2xf32, strided<[1], offset: ?>>
}
// -----
// read_a_shape_too_early
func.func @f(%a: memref<?xf32>, %s: memref<1xindex>, %n: index) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  memref.store %n, %s[%c0] : memref<1xindex>
  %v = memref.reshape %a(%s) : (memref<?xf32>, memref<1xindex>) -> memref<?xf32>
  return %v : memref<?xf32>
}
// -----
// move_an_index_into_another_op
#m = affine_map<(i) -> (i)>
func.func @f(%o: memref<2xindex>, %p: memref<2xindex>) {
  linalg.generic {indexing_maps = [#m], iterator_types = ["reduction"]} outs(%o : memref<2xindex>) {
  ^bb0(%x: index):
    %i = linalg.index 0 : index
    linalg.generic {indexing_maps = [#m], iterator_types = ["parallel"]} outs(%p : memref<2xindex>) {
    ^bb0(%q: index):
      %j = linalg.index 0 : index
      linalg.yield %i : index
    }
    linalg.yield %x : index
  }
  return
}
// -----
// send_one_of_two_stores_elsewhere
func.func @f(%in: memref<4xi32>, %out: memref<4xi32>, %k: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = memref.alloc() : memref<4xi32>
  %b = memref.alloc() : memref<4xi32>
  memref.store %k, %b[%c0] : memref<4xi32>
  memref.copy %in, %a : memref<4xi32> to memref<4xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    %x = memref.load %a[%i] : memref<4xi32>
    %y = arith.muli %x, %x : i32
    %j = arith.addi %i, %c2 : index
    memref.store %y, %a[%i] : memref<4xi32>
    memref.store %y, %a[%j] : memref<4xi32>
  }
  memref.copy %a, %out : memref<4xi32> to memref<4xi32>
  return
}
// -----
// move_a_view_and_shift_it
func.func @f(%a: memref<8xi32>, %b: memref<8xi32>) -> i32 {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%v = memref.subview %a[%c1] [2] [1] : memref<8xi32> to memref<2xi32, strided<[1], offset: ?>>
%k = arith.constant 7 : i32
%x = memref.load %v[%c0] : memref<2xi32, strided<[1], offset: ?>>
%r = arith.addi %x, %k : i32
return %r : i32 }
// -----
// move_a_select_and_swap_its_arms
func.func @f(%a: memref<8xi32>, %b: memref<8xi32>, %c: i1) -> i32 {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%s = arith.select %c, %a, %b : memref<8xi32>
%k = arith.constant 7 : i32
%x = memref.load %s[%c0] : memref<8xi32>
%r = arith.addi %x, %k : i32
return %r : i32 }
// -----
// move_an_allocation_and_shrink_it
func.func @f() -> index {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%t = memref.alloc(%c4) : memref<?xi32>
%k = arith.constant 7 : index
%d = memref.dim %t, %c0 : memref<?xi32>
%r = arith.addi %d, %k : index
return %r : index }
// -----
// hoist_a_buffer_out_of_a_parallel_loop
func.func @f(%a: memref<4xindex>) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index

scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
%t = memref.alloca() : memref<index>
memref.store %i, %t[] : memref<index>
%x = memref.load %t[] : memref<index>
memref.store %x, %a[%i] : memref<4xindex>
 }
return }
// -----
// free_above_a_use_on_the_last_trip
func.func @f(%o: memref<4xi32>, %z: i32) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%c3 = arith.constant 3 : index
%t = memref.alloc() : memref<4xi32>
linalg.fill ins(%z : i32) outs(%t : memref<4xi32>)
scf.for %i = %c0 to %c4 step %c1 {
%last = arith.cmpi eq, %i, %c3 : index

%x = memref.load %t[%c0] : memref<4xi32>
scf.if %last { memref.dealloc %t : memref<4xi32> }
memref.store %x, %o[%i] : memref<4xi32> }
return }
// -----
// hoist_an_allocation_but_not_its_free
func.func @f(%z: memref<index>) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
scf.for %i = %c0 to %c4 step %c1 {
%t = memref.alloc() : memref<index>
memref.dealloc %t : memref<index> }
return }
// -----
// free_on_each_trip
func.func @f() {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%t = memref.alloc() : memref<i32>
%r = scf.while (%i = %c0) : (index) -> index {

%j = arith.addi %i, %c1 : index
%go = arith.cmpi slt, %j, %c4 : index
scf.condition(%go) %j : index } do { ^b(%y: index): scf.yield %y : index }
memref.dealloc %t : memref<i32>
return }
// -----
// free_a_buffer_on_the_stack
func.func @f(%x: i32) -> i32 {
%t = memref.alloc() : memref<i32>
memref.store %x, %t[] : memref<i32>
%r = memref.load %t[] : memref<i32>
memref.dealloc %t : memref<i32>
return %r : i32 }
// -----
// shrink_an_allocation_under_a_cast
func.func @f(%z: i32) -> i32 {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%t = memref.alloc(%c4) : memref<?xi32>
%v = memref.reinterpret_cast %t to offset: [0], sizes: [4], strides: [1] : memref<?xi32> to memref<4xi32>
memref.store %z, %v[%c2] : memref<4xi32>
%x = memref.load %v[%c2] : memref<4xi32>
return %x : i32 }
// -----
// drop_an_alignment_that_is_promised
func.func @f(%z: vector<8xf32>) -> vector<8xf32> {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%t = memref.alloc() {alignment = 64} : memref<8xf32>
vector.store %z, %t[%c0] {alignment = 64} : memref<8xf32>, vector<8xf32>
%x = vector.load %t[%c0] {alignment = 64} : memref<8xf32>, vector<8xf32>
return %x : vector<8xf32> }
// -----
// change_a_unit_stride_that_is_read
func.func @f(%a: memref<8xi32>) -> index {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%w = memref.reinterpret_cast %a to offset: [0], sizes: [1], strides: [%c4] : memref<8xi32> to memref<1xi32, strided<[?]>>
%v = memref.reinterpret_cast %a to offset: [0], sizes: [1], strides: [%c2] : memref<8xi32> to memref<1xi32, strided<[?]>>
%p, %o, %n, %s = memref.extract_strided_metadata %v : memref<1xi32, strided<[?]>> -> memref<i32>, index, index, index
return %s : index }
// -----
// take_a_fact_from_a_later_block
func.func @f(%m: memref<8xi32>, %i: index, %c: i1) -> index {
%k = arith.constant 7 : index
%o = arith.minsi %i, %k : index
%z = arith.constant 0 : index
%w = arith.addi %i, %z : index
cf.cond_br %c, ^x, ^y
^x:
%v = memref.subview %m[%i] [1] [1] : memref<8xi32> to memref<1xi32, strided<[1], offset: ?>>
%base, %n, %sz, %st = memref.extract_strided_metadata %v : memref<1xi32, strided<[1], offset: ?>> -> memref<i32>, index, index, index
return %w : index
^y:
return %o : index }
// -----
// let_poison_past_a_select
func.func private @flag() -> i1
func.func @f(%c: i1) -> i1 {
  %true = arith.constant true
  %q = func.call @flag() : () -> i1
  %either = arith.select %c, %true, %q : i1
  return %either : i1
}
// -----
// take_a_fact_from_after_an_exit
func.func private @exit(i32)
func.func @f(%a: memref<4xi32>, %i: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %one = memref.alloca() : memref<1xi32>
  %v = memref.subview %a[%i] [1] [1] : memref<4xi32> to memref<1xi32, strided<[1], offset: ?>>
  %status = memref.load %v[%c0] : memref<1xi32, strided<[1], offset: ?>>
  %is_outside = arith.cmpi ne, %i, %c0 : index
  scf.if %is_outside {
    func.call @exit(%status) : (i32) -> ()
  }
  memref.store %x, %one[%i] : memref<1xi32>
  return
}
// -----
// replace_a_view_by_one_in_a_loop
func.func @f(%x: i32, %o: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %v = memref.subview %o[%c0] [1] [1] : memref<4xi32> to memref<1xi32, strided<[1], offset: ?>>
  scf.for %i = %c0 to %c4 step %c1 {
    %w = memref.subview %o[%i] [1] [1] : memref<4xi32> to memref<1xi32, strided<[1], offset: ?>>
    memref.store %x, %v[%c0] : memref<1xi32, strided<[1], offset: ?>>
  }
  %unused = memref.load %o[%c0] : memref<4xi32>
  return
}
// -----
// hoist_a_dynamic_alloca_out_of_its_guard
func.func @f(%k: i32, %x: i32, %o: memref<i32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = arith.index_castui %k : i32 to index
  %is_small = arith.cmpi ult, %n, %c4 : index
  %size = arith.addi %n, %c1 : index
  scf.if %is_small {
    %t = memref.alloca(%size) : memref<?xi32>
    linalg.fill ins(%x : i32) outs(%t : memref<?xi32>)
    %v = memref.load %t[%n] : memref<?xi32>
    memref.store %v, %o[] : memref<i32>
  }
  return
}
