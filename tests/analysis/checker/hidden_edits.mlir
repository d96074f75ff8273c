// give_one_value_two_substitutes
func.func @f(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %o = arith.addi %x, %zero : i32
  %r = arith.subi %o, %o : i32
  return %r : i32
}
// -----
// change_an_offset_of_a_view_that_only_moves
func.func @f(%a: memref<4xi32>, %b: memref<i32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.addi %c0, %c0 : index
  %s = memref.subview %a[%k] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: ?>>
  memref.store %x, %b[] : memref<i32>
  %v = memref.load %s[%c0] : memref<2xi32, strided<[1], offset: ?>>
  return %v : i32
}
// -----
// name_another_global
memref.global @g : memref<i32> = dense<1>
memref.global @h : memref<i32> = dense<2>
func.func @f(%x: i32, %y: i32) -> i32 {
  %g = memref.get_global @g : memref<i32>
  %h = memref.get_global @h : memref<i32>
  %m = memref.get_global @g : memref<i32>
  affine.for %i = 0 to 2 {
    memref.store %x, %g[] : memref<i32>
    memref.store %x, %h[] : memref<i32>
  }
  memref.store %y, %h[] : memref<i32>
  %v = memref.load %m[] : memref<i32>
  return %v : i32
}
// -----
// erase_a_store_that_looks_like_a_symbol
func.func @f(%a: memref<i32>, %x: i32) {
  memref.store %x, %a[] {sym_name = "q", sym_visibility = "private"} : memref<i32>
  return
}
// -----
// forward_past_a_store_through_an_unknown_branch
func.func @f(%x: i32, %y: i32) -> i32 {
  %t = memref.alloca() : memref<i32>
  memref.store %x, %t[] : memref<i32>
  %r = scf.execute_region -> memref<i32> {
    "llvm.br"()[^next] : () -> ()
  ^next:
    scf.yield %t : memref<i32>
  }
  memref.store %y, %r[] : memref<i32>
  %v = memref.load %t[] : memref<i32>
  return %v : i32
}
// -----
// load_what_a_caller_only_claims_to_have
func.func private @first(%m: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %v = memref.load %m[%c0] : memref<4xi32>
  return %v : i32
}
func.func @f(%a: memref<1xi32>) -> i32 {
  %s = memref.reinterpret_cast %a to offset: [0], sizes: [4], strides: [1] : memref<1xi32> to memref<4xi32>
  %r = call @first(%s) : (memref<4xi32>) -> i32
  return %r : i32
}
// -----
// add_a_buffer_that_is_freed_only_sometimes
func.func @f(%c: i1, %x: i32) -> i32 {
  %u = memref.alloc() : memref<i32>
  scf.if %c {
    memref.store %x, %u[] : memref<i32>
  }
  %v = arith.addi %x, %x : i32
  memref.dealloc %u : memref<i32>
  return %v : i32
}
// -----
// drop_a_store_after_a_call_that_only_gets_a_substitute
memref.global @g : memref<i32> = dense<1>
func.func private @read(%unused: i32) -> i32 {
  %m = memref.get_global @g : memref<i32>
  %l = memref.load %m[] : memref<i32>
  return %l : i32
}
func.func @f(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %g = memref.get_global @g : memref<i32>
  %t = memref.alloca() : memref<2xi32>
  %o = arith.addi %x, %zero : i32
  scf.execute_region {
    %p = func.call @read(%o) : (i32) -> i32
    affine.store %p, %t[0] : memref<2xi32>
    affine.store %x, %t[1] : memref<2xi32>
    scf.yield
  }
  memref.store %y, %g[] : memref<i32>
  scf.execute_region {
    %q = func.call @read(%o) : (i32) -> i32
    affine.store %q, %t[0] : memref<2xi32>
    scf.yield
  }
  %v = affine.load %t[0] : memref<2xi32>
  return %v : i32
}
// -----
// take_the_other_load_of_a_branch
func.func @f(%a: memref<i32>, %b: memref<i32>, %c: i1, %x: i32) -> i32 {
  %t = memref.alloca() : memref<i32>
  memref.store %x, %t[] : memref<i32>
  %r:2 = scf.if %c -> (i32, i32) {
    %p = memref.load %a[] : memref<i32>
    %s = arith.select %c, %b, %a : memref<i32>
    %q = memref.load %s[] : memref<i32>
    scf.yield %p, %q : i32, i32
  } else {
    scf.yield %x, %x : i32, i32
  }
  %v = arith.addi %r#0, %x : i32
  return %v : i32
}
// -----
// swap_the_trips_of_two_loops_around_a_call
memref.global @g : memref<i32> = dense<1>
func.func private @set(%w: i32) {
  %m = memref.get_global @g : memref<i32>
  memref.store %w, %m[] : memref<i32>
  return
}
func.func private @get() -> i32 {
  %m = memref.get_global @g : memref<i32>
  %l = memref.load %m[] : memref<i32>
  return %l : i32
}
func.func @f(%b: memref<i32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  memref.store %x, %b[] : memref<i32>
  scf.for %i = %c0 to %c1 step %c1 {
    func.call @set(%x) : (i32) -> ()
  }
  %v = call @get() : () -> i32
  scf.for %j = %c0 to %c0 step %c1 {
    func.call @set(%x) : (i32) -> ()
  }
  return %v : i32
}
// -----
// store_to_another_global_than_a_select_has
memref.global @g : memref<i32> = dense<1>
memref.global @h : memref<i32> = dense<2>
func.func @f(%c: i1, %x: i32, %y: i32, %z: i32) -> i32 {
  %g = memref.get_global @g : memref<i32>
  %h = memref.get_global @h : memref<i32>
  %t = memref.alloca() : memref<i32>
  %s = arith.select %c, %g, %t : memref<i32>
  memref.store %z, %g[] : memref<i32>
  %m = memref.get_global @g : memref<i32>
  memref.store %x, %m[] : memref<i32>
  %v = memref.load %s[] : memref<i32>
  memref.store %y, %g[] : memref<i32>
  memref.store %y, %h[] : memref<i32>
  return %v : i32
}
// -----
// hoist_a_byte_view_whose_size_may_be_negative
func.func @f(%bytes: memref<16xi8>, %n: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %e = arith.cmpi sgt, %n, %c0 : index
  scf.if %e {
    %w = memref.view %bytes[%c0][%n] : memref<16xi8> to memref<?xi32>
    memref.store %x, %w[%c0] : memref<?xi32>
  }
  return
}
// -----
// hide_a_public_function_and_erase_it
func.func private @model() {
  return
}
func.func @f() {
  return
}
// -----
// swap_the_loads_of_a_callee_whose_call_only_gets_a_substitute
func.func private @two(%m: memref<4xi32>, %u: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = memref.load %m[%c0] : memref<4xi32>
  %w = memref.load %m[%c1] : memref<4xi32>
  return %v, %w : i32, i32
}
func.func @f(%a: memref<4xi32>, %x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %k = arith.addi %x, %zero : i32
  %p, %q = call @two(%a, %k) : (memref<4xi32>, i32) -> (i32, i32)
  %d = arith.subi %p, %q : i32
  return %d : i32
}
// -----
// give_an_empty_loop_a_bound_that_overflows
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %most = arith.constant 9223372036854775807 : index
  scf.for %i = %c0 to %c4 step %n {
  }
  return
}
// -----
// change_a_store_to_a_buffer_that_is_read_after_its_trip
func.func @f(%a: memref<i32>, %x: i32, %y: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %d = memref.load %a[] : memref<i32>
  %o = memref.alloc() : memref<i32>
  %r:3 = scf.while (%p = %o, %i = %c0) : (memref<i32>, index) -> (memref<i32>, memref<i32>, index) {
    %t = memref.alloc() : memref<i32>
    %e = arith.cmpi slt, %i, %n : index
    scf.condition(%e) %t, %p, %i : memref<i32>, memref<i32>, index
  } do {
  ^bb0(%u: memref<i32>, %q: memref<i32>, %j: index):
    memref.store %x, %u[] : memref<i32>
    %k = arith.addi %j, %c1 : index
    scf.yield %u, %k : memref<i32>, index
  }
  %v = memref.load %r#1[] : memref<i32>
  return %v : i32
}
// -----
// call_a_function_that_makes_a_promise
func.func private @put(%m: memref<i32>, %w: i32) attributes {passthrough = ["noreturn"]} {
  memref.store %w, %m[] : memref<i32>
  return
}
func.func @f(%a: memref<i32>, %x: i32) {
  memref.store %x, %a[] : memref<i32>
  return
}
// -----
// load_a_freed_buffer_that_a_loop_swaps_with_a_live_one
func.func @f(%x: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %u = memref.alloc() : memref<i32>
  memref.dealloc %u : memref<i32>
  %t = memref.alloca() : memref<i32>
  memref.store %x, %t[] : memref<i32>
  %live, %dead = scf.for %i = %c0 to %c1 step %c1 iter_args(%p = %u, %q = %t) -> (memref<i32>, memref<i32>) {
    scf.yield %q, %p : memref<i32>, memref<i32>
  }
  scf.if %c {
    %first = memref.load %u[] : memref<i32>
    %second = memref.load %dead[] : memref<i32>
  }
  %v = memref.load %live[] : memref<i32>
  return %x : i32
}
// -----
// move_work_into_a_combiner
func.func @f(%a: memref<4xi32>, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %r = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%x) -> i32 {
    %e = memref.load %a[%i] : memref<4xi32>
    %m = arith.muli %e, %y : i32
    scf.reduce(%m : i32) {
    ^bb0(%p: i32, %q: i32):
      %s = arith.addi %p, %q : i32
      scf.reduce.return %s : i32
    }
  }
  return %r : i32
}
// -----
// rebuild_a_branch_and_drop_a_store_to_what_it_gives
func.func @f(%x: i32, %y: i32, %c: i1, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloc() : memref<i32>
  %u = memref.alloc() : memref<i32>
  memref.store %y, %t[] : memref<i32>
  memref.store %y, %u[] : memref<i32>
  %s = scf.if %c -> (memref<i32>) {
    scf.yield %t : memref<i32>
  } else {
    scf.yield %u : memref<i32>
  }
  memref.store %x, %t[] : memref<i32>
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%q = %s, %last = %y) -> (memref<i32>, i32) {
    %v = memref.load %q[] : memref<i32>
    scf.yield %q, %v : memref<i32>, i32
  }
  return %r#1 : i32
}
// -----
// rebuild_a_carried_buffer_and_sink_a_load_of_it
func.func @f(%x: i32, %y: i32, %c: i1, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.alloc() : memref<i32>
  %second = memref.alloc() : memref<i32>
  %u = memref.alloc() : memref<i32>
  memref.store %y, %first[] : memref<i32>
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%p = %first, %q = %second, %last = %y) -> (memref<i32>, memref<i32>, i32) {
    %v = memref.load %p[] : memref<i32>
    %w = arith.select %c, %q, %u : memref<i32>
    memref.store %x, %w[] : memref<i32>
    %t = memref.alloc() : memref<i32>
    memref.store %y, %t[] : memref<i32>
    scf.yield %t, %t, %v : memref<i32>, memref<i32>, i32
  }
  return %r#2 : i32
}
