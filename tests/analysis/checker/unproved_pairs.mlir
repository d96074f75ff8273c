// a_narrow_sum_cancels_to_its_counter
func.func @f() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = arith.constant 0 : i32
  %k = arith.constant 100 : index
  %h = arith.constant 100 : i8
  %e = arith.constant 200 : index
  %r = scf.for %i = %c0 to %e step %c1 iter_args(%p = %z) -> (i32) {
    %d = arith.subi %i, %k : index
    %t = arith.index_cast %d : index to i8
    %u = arith.addi %t, %h : i8
    %w = arith.extsi %u : i8 to i32  // before only
    // after: %v = arith.index_cast %i : index to i32
    scf.yield %w : i32  // before only
    // after: scf.yield %v : i32
  }
  return %r : i32
}
// -----
// a_fact_of_this_trip_is_false_of_the_last
func.func private @usef(f32)
func.func @f(%x: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %k2 = arith.index_cast %n : index to i32
  %g0 = arith.sitofp %k2 : i32 to f32
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%p = %g0) -> (f32) {
    %ii = arith.index_cast %i : index to i32
    %g = arith.sitofp %ii : i32 to f32
    %e = arith.cmpi eq, %i, %n : index
    scf.if %e {
      // after: %q = arith.sitofp %k2 : i32 to f32
      func.call @usef(%p) : (f32) -> ()  // before only
      // after: func.call @usef(%q) : (f32) -> ()
    }
    scf.yield %g : f32
  }
  return %x : i32
}
// -----
// an_integer_is_computed_alike_only_on_this_trip
func.func private @usei(i32)
func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %k2 = arith.constant 2 : index
  %s = memref.alloca() : memref<4xindex>
  scf.for %i = %c0 to %c4 step %c1 {
    memref.store %i, %s[%i] : memref<4xindex>
  }
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%p = %k2) -> (index) {
    %l = memref.load %s[%i] : memref<4xindex>
    %g = arith.minsi %l, %k2 : index
    %e = arith.cmpi sge, %i, %k2 : index
    scf.if %e {
      // after: %q = arith.minsi %i, %k2 : index
      %w = arith.index_cast %p : index to i32  // before only
      // after: %w = arith.index_cast %q : index to i32
      func.call @usei(%w) : (i32) -> ()
    }
    scf.yield %g : index
  }
  return %x : i32
}
// -----
// each_trip_loads_the_length_of_a_copy
func.func @f(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %z = arith.constant 0 : i32
  %t = memref.alloca() : memref<4xi32>
  %u = memref.alloca() : memref<4xi32>
  linalg.fill ins(%z : i32) outs(%t : memref<4xi32>)
  %s = memref.alloca() : memref<4xindex>
  memref.store %c4, %s[%c0] : memref<4xindex>
  memref.store %c1, %s[%c1] : memref<4xindex>
  scf.for %i = %c0 to %c2 step %c1 {
    %k = memref.load %s[%i] : memref<4xindex>
    %e = arith.cmpi eq, %i, %c0 : index
    %v = arith.select %e, %x, %z : i32  // before only
    // after: %v = arith.select %e, %y, %z : i32
    linalg.fill ins(%v : i32) outs(%u : memref<4xi32>)
    %p = memref.subview %u[0] [%k] [1] : memref<4xi32> to memref<?xi32, strided<[1]>>
    %q = memref.subview %t[0] [%k] [1] : memref<4xi32> to memref<?xi32, strided<[1]>>
    memref.copy %p, %q : memref<?xi32, strided<[1]>> to memref<?xi32, strided<[1]>>
  }
  %r = memref.load %t[%c2] : memref<4xi32>
  return %r : i32
}
// -----
// a_mask_compares_without_its_sign
func.func @f(%a: memref<4xi32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %z = arith.constant 0 : i32
  %t = memref.alloca() : memref<4xi32>
  linalg.fill ins(%z : i32) outs(%t : memref<4xi32>)
  %l = vector.load %a[%c0] : memref<4xi32>, vector<4xi32>
  %w = arith.extsi %l : vector<4xi32> to vector<4xi64>
  %nn = arith.index_cast %n : index to i64
  %nv = vector.broadcast %nn : i64 to vector<4xi64>
  %m = arith.cmpi slt, %w, %nv : vector<4xi64>  // before only
  // after: %o = arith.cmpi ult, %w, %nv : vector<4xi64>
  vector.maskedstore %t[%c0], %m, %l : memref<4xi32>, vector<4xi1>, vector<4xi32>  // before only
  // after: vector.maskedstore %t[%c0], %o, %l : memref<4xi32>, vector<4xi1>, vector<4xi32>
  %r = memref.load %t[%c0] : memref<4xi32>
  return %r : i32
}
// -----
// a_scatter_becomes_a_masked_store
func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %z = arith.constant 0 : i32
  %t = memref.alloca() : memref<4xi32>
  linalg.fill ins(%z : i32) outs(%t : memref<4xi32>)
  %s = memref.alloca() : memref<4xindex>
  linalg.fill ins(%c1 : index) outs(%s : memref<4xindex>)
  %xv = vector.broadcast %x : i32 to vector<1xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    %k = memref.load %s[%i] : memref<4xindex>
    memref.store %x, %t[%k] : memref<4xi32>  // before only
    // after: scf.for %j = %c0 to %c4 step %c1 {
      // after: %e = arith.cmpi sge, %j, %k : index
      // after: %m = vector.broadcast %e : i1 to vector<1xi1>
      // after: vector.maskedstore %t[%j], %m, %xv : memref<4xi32>, vector<1xi1>, vector<1xi32>
    // after: }
  }
  %r = memref.load %t[%c2] : memref<4xi32>
  return %r : i32
}
// -----
// each_trip_of_a_while_writes_another_element
func.func @f(%a: memref<4xi32>, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %z = arith.constant 0 : i32
  %r = scf.while (%k = %c0) : (index) -> index {
    memref.store %z, %a[%k] : memref<4xi32>
    %e = arith.cmpi slt, %k, %c2 : index
    scf.condition(%e) %k : index
  } do {
  ^bb0(%j: index):
    memref.store %x, %a[%j] : memref<4xi32>  // before only
    // after: memref.store %y, %a[%j] : memref<4xi32>
    %j1 = arith.addi %j, %c1 : index
    scf.yield %j1 : index
  }
  return %x : i32
}
// -----
// the_same_inside_a_branch
func.func @f(%a: memref<4xi32>, %x: i32, %y: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %z = arith.constant 0 : i32
  scf.if %c {
    %r = scf.while (%k = %c0) : (index) -> index {
      memref.store %z, %a[%k] : memref<4xi32>
      %e = arith.cmpi slt, %k, %c2 : index
      scf.condition(%e) %k : index
    } do {
    ^bb0(%j: index):
      memref.store %x, %a[%j] : memref<4xi32>  // before only
      // after: memref.store %y, %a[%j] : memref<4xi32>
      %j1 = arith.addi %j, %c1 : index
      scf.yield %j1 : index
    }
  }
  memref.store %x, %a[%c0] : memref<4xi32>
  return %x : i32
}
// -----
// a_load_passes_a_store_after_two_copies
memref.global "private" constant @k : memref<4xi32> = dense<[5,6,7,8]>
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %g = memref.get_global @k : memref<4xi32>
  memref.copy %a, %b : memref<4xi32> to memref<4xi32>
  %v = memref.load %a[%c0] : memref<4xi32>
  memref.copy %g, %b : memref<4xi32> to memref<4xi32>
  // after: memref.store %v, %b[%c0] : memref<4xi32>
  %r = memref.load %a[%c0] : memref<4xi32>
  memref.store %v, %b[%c0] : memref<4xi32>  // before only
  return %r : i32
}
// -----
// the_offset_of_a_result_is_not_that_of_each_trip
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %T = arith.constant true
  %p = memref.subview %a[%c0] [1] [1] : memref<4xi32> to memref<1xi32, strided<[1], offset: ?>>
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%m = %p) -> (memref<1xi32, strided<[1], offset: ?>>) {
    %j = arith.subi %c4, %i : index
    %k = arith.subi %j, %c1 : index
    %e = arith.cmpi eq, %k, %c0 : index
    %w = arith.extui %e : i1 to i32  // before only
    // after: %w = arith.extui %T : i1 to i32
    memref.store %w, %b[%i] : memref<4xi32>
    %s = memref.subview %a[%k] [1] [1] : memref<4xi32> to memref<1xi32, strided<[1], offset: ?>>
    scf.yield %s : memref<1xi32, strided<[1], offset: ?>>
  }
  %u:4 = memref.extract_strided_metadata %r : memref<1xi32, strided<[1], offset: ?>> -> memref<i32>, index, index, index
  %t = memref.alloca() : memref<1xi32>
  memref.store %x, %t[%u#1] : memref<1xi32>
  return %x : i32
}
// -----
// pointers_of_two_trips_are_swapped
func.func @f() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %l = memref.alloca() : memref<2xmemref<4xi32>>
  scf.for %i = %c0 to %c2 step %c1 {
    %t = memref.alloc() : memref<4xi32>
    %v = arith.index_cast %i : index to i32
    memref.store %v, %t[%c0] : memref<4xi32>
    %j = arith.subi %c1, %i : index
    memref.store %t, %l[%i] : memref<2xmemref<4xi32>>  // before only
    // after: memref.store %t, %l[%j] : memref<2xmemref<4xi32>>
  }
  %m = memref.load %l[%c0] : memref<2xmemref<4xi32>>
  %r = memref.load %m[%c0] : memref<4xi32>
  return %r : i32
}
// -----
// a_product_of_two_negative_numbers_is_a_trip_count
func.func @f(%a: memref<4xi32>, %x: i32, %y: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = arith.index_cast %y : i32 to index
  %p = arith.cmpi sgt, %n, %c0 : index
  scf.if %p {
    %t = memref.alloca(%n, %m) : memref<?x?xi32>
    %f = memref.collapse_shape %t [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  }
  %e = affine.apply affine_map<()[s0, s1] -> (s0 * s1)>()[%n, %m]
  scf.for %i = %c0 to %e step %c1 {
    %v = arith.select %p, %x, %x : i32  // before only
    // after: %v = arith.select %p, %x, %y : i32
    memref.store %v, %a[%c0] : memref<4xi32>
  }
  return %x : i32
}
// -----
// a_second_reading_numbers_the_branches_anew
func.func private @tick() -> i32
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32, %y: i32, %c: i1, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = arith.constant 0 : i32
  %e = affine.apply affine_map<()[s0] -> (s0 * s0)>()[%n]
  scf.for %i = %c0 to %e step %c1 {
    %v = arith.select %c, %x, %y : i32
    memref.store %v, %a[%c0] : memref<4xi32>  // before only
    // after: memref.store %y, %a[%c0] : memref<4xi32>
    %o = arith.cmpi eq, %i, %c1 : index
    scf.if %o {
      memref.store %z, %b[%c0] : memref<4xi32>
    }
  }
  scf.if %c {
    %k = func.call @tick() : () -> i32
  }
  %t = memref.alloca(%n, %n) : memref<?x?xi32>
  %f = memref.collapse_shape %t [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  memref.store %x, %f[%c0] : memref<?xi32>  // before only
  return %x : i32
}
// -----
// two_arguments_alias_a_third_but_not_each_other
func.func private @w(%p: memref<4xi32>, %q: memref<4xi32>, %r: memref<4xi32>, %u: i32, %v: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  memref.store %u, %q[%c0] : memref<4xi32>  // before only
  // after: memref.store %v, %q[%c0] : memref<4xi32>
  memref.store %u, %p[%c1] : memref<4xi32>
  %l = memref.load %r[%c0] : memref<4xi32>
  memref.store %u, %q[%c0] : memref<4xi32>
  return %l : i32
}
func.func @f(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = arith.constant 0 : i32
  %s = memref.alloca() : memref<4xi32>
  %t = memref.alloca() : memref<4xi32>
  linalg.fill ins(%z : i32) outs(%s : memref<4xi32>)
  linalg.fill ins(%z : i32) outs(%t : memref<4xi32>)
  %r1 = func.call @w(%s, %t, %s, %x, %y) : (memref<4xi32>, memref<4xi32>, memref<4xi32>, i32, i32) -> i32
  %r2 = func.call @w(%s, %t, %t, %x, %y) : (memref<4xi32>, memref<4xi32>, memref<4xi32>, i32, i32) -> i32
  return %r2 : i32
}
// -----
// a_copy_that_may_not_run_shows_nothing
func.func private @tick() -> i32
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %t = memref.alloca() : memref<4xi32>  // before only
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>  // before only
  // after: memref.copy %a, %b : memref<4xi32> to memref<4xi32>
  memref.copy %t, %b : memref<4xi32> to memref<4xi32>  // before only
  scf.if %c {
    %v = func.call @tick() : () -> i32
    memref.copy %a, %b : memref<4xi32> to memref<4xi32>
  }
  return %x : i32
}
// -----
// each_parallel_trip_has_its_own_buffer_with_stride_zero
func.func @f(%a: memref<4xi32>, %x: i32, %y: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    %t = memref.alloca() : memref<4xi32>
    %v = memref.reinterpret_cast %t to offset: [0], sizes: [2], strides: [%n] : memref<4xi32> to memref<2xi32, strided<[?]>>
    memref.store %x, %v[%i] : memref<2xi32, strided<[?]>>
    %j = arith.subi %c1, %i : index
    memref.store %y, %v[%j] : memref<2xi32, strided<[?]>>
    %w = memref.load %v[%i] : memref<2xi32, strided<[?]>>  // before only
    memref.store %w, %a[%i] : memref<4xi32>  // before only
    // after: memref.store %x, %a[%i] : memref<4xi32>
  }
  return %x : i32
}
// -----
// parallel_trips_meet_through_shifted_byte_views
func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %t = memref.alloca() : memref<32xi8>
  %k = arith.constant 12 : index
  scf.for %i = %c0 to %c4 step %c1 {  // before only
  // after: scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %o = arith.muli %i, %c4 : index
    %s = arith.subi %k, %o : index
    %v = memref.view %t[%s][] : memref<32xi8> to memref<4xi32>
    memref.store %x, %v[%i] : memref<4xi32>
    %u = memref.alloca(%i) : memref<?xi32>
  }
  return %x : i32
}
// -----
// an_unsigned_loop_writes_a_global
memref.global @g : memref<4xi32> = dense<[1,2,3,4]>
func.func @f(%x: i32, %y: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for unsigned %i = %c0 to %n step %c1 {
    %g = memref.get_global @g : memref<4xi32>
    memref.store %x, %g[%c0] : memref<4xi32>  // before only
    // after: memref.store %y, %g[%c0] : memref<4xi32>
  }
  return %x : i32
}
// -----
// an_unsigned_loop_writes_what_it_carries
func.func @f(%x: i32, %y: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = arith.constant 0 : i32
  %t = memref.alloca() : memref<4xi32>
  memref.store %z, %t[%c0] : memref<4xi32>
  %r = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%m = %t) -> (memref<4xi32>) {
    memref.store %x, %m[%c0] : memref<4xi32>  // before only
    // after: memref.store %y, %m[%c0] : memref<4xi32>
    scf.yield %m : memref<4xi32>
  }
  %v = memref.load %t[%c0] : memref<4xi32>
  return %v : i32
}
// -----
// an_unsigned_loop_hands_on_a_new_buffer
func.func @f(%a: memref<4xi32>, %x: i32, %y: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%m = %a) -> (memref<4xi32>) {
    %t = memref.alloc() : memref<4xi32>
    memref.store %x, %t[%c0] : memref<4xi32>  // before only
    // after: memref.store %y, %t[%c0] : memref<4xi32>
    scf.yield %t : memref<4xi32>
  }
  %v = memref.load %r[%c0] : memref<4xi32>
  return %v : i32
}
// -----
// a_buffer_of_an_earlier_trip_is_kept_in_memory
func.func @f(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %l = memref.alloca() : memref<4xmemref<4xi32>>
  scf.for %i = %c0 to %c4 step %c1 {
    %t = memref.alloc() : memref<4xi32>
    memref.store %t, %l[%i] : memref<4xmemref<4xi32>>
    %e = arith.cmpi eq, %i, %c0 : index
    memref.store %y, %t[%c0] : memref<4xi32>
    scf.if %e {  // before only
      memref.store %x, %t[%c0] : memref<4xi32>  // before only
    }  // before only
  }
  %s = memref.load %l[%c0] : memref<4xmemref<4xi32>>
  %v = memref.load %s[%c0] : memref<4xi32>
  return %v : i32
}
// -----
// a_select_of_arguments_may_be_another_argument
func.func private @w(%m: memref<4xi32>, %o: memref<4xi32>, %p: memref<4xi32>, %c: i1, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %s = arith.select %c, %o, %p : memref<4xi32>
  // after: memref.store %x, %m[%c0] : memref<4xi32>
  %v = memref.load %s[%c0] : memref<4xi32>
  memref.store %x, %m[%c0] : memref<4xi32>  // before only
  return %v : i32
}
func.func @f(%x: i32, %y: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %t = memref.alloca() : memref<4xi32>
  memref.store %y, %t[%c0] : memref<4xi32>
  %v = func.call @w(%t, %t, %t, %c, %x) : (memref<4xi32>, memref<4xi32>, memref<4xi32>, i1, i32) -> i32
  return %v : i32
}
// -----
// the_two_files_have_other_calls
func.func private @w(%m: memref<4xi32>, %o: memref<4xi32>, %p: memref<4xi32>, %c: i1, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %s = arith.select %c, %o, %p : memref<4xi32>
  // after: memref.store %x, %m[%c0] : memref<4xi32>
  %v = memref.load %s[%c0] : memref<4xi32>
  memref.store %x, %m[%c0] : memref<4xi32>  // before only
  return %v : i32
}
func.func @f(%x: i32, %y: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %t = memref.alloca() : memref<4xi32>
  %u = memref.alloca() : memref<4xi32>
  memref.store %y, %u[%c0] : memref<4xi32>
  %v = func.call @w(%t, %u, %u, %c, %x) : (memref<4xi32>, memref<4xi32>, memref<4xi32>, i1, i32) -> i32
  %v2 = func.call @w(%t, %u, %u, %c, %x) : (memref<4xi32>, memref<4xi32>, memref<4xi32>, i1, i32) -> i32  // before only
  return %v : i32
}
// -----
// a_stack_buffer_is_freed_in_its_scope
func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %r = memref.alloca_scope -> (i32) {
    %t = memref.alloca() : memref<4xi32>
    memref.store %x, %t[%c0] : memref<4xi32>
    %v = memref.load %t[%c0] : memref<4xi32>
    // after: memref.dealloc %t : memref<4xi32>
    memref.alloca_scope.return %v : i32
  }
  return %r : i32
}
// -----
// an_alignment_is_promised_of_another_first_lane
func.func @f(%a: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %t = memref.alloca() {alignment = 16} : memref<8xi32>
  linalg.fill ins(%x : i32) outs(%t : memref<8xi32>)
  %p = vector.load %t[%c0] {alignment = 16} : memref<8xi32>, vector<4xi32>  // before only
  // after: %u = vector.load %t[%c1] {alignment = 16} : memref<8xi32>, vector<4xi32>
  %q = vector.load %t[%c4] {alignment = 16} : memref<8xi32>, vector<4xi32>  // before only
  %s = vector.shuffle %p, %q [1, 2, 3, 4] : vector<4xi32>, vector<4xi32>  // before only
  vector.store %s, %a[%c0] : memref<4xi32>, vector<4xi32>  // before only
  // after: vector.store %u, %a[%c0] : memref<4xi32>, vector<4xi32>
  return %x : i32
}
// -----
// a_byte_view_of_vectors_is_aligned_only_for_scalars
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %ar = memref.alloc() {alignment = 64} : memref<128xi8>
  %u = memref.view %ar[%c0][] : memref<128xi8> to memref<1xvector<4xi32>>  // before only
  // after: %u = memref.view %ar[%c4][] : memref<128xi8> to memref<1xvector<4xi32>>
  %v = vector.load %a[%c0] : memref<4xi32>, vector<4xi32>
  memref.store %v, %u[%c0] : memref<1xvector<4xi32>>
  %w = memref.load %u[%c0] : memref<1xvector<4xi32>>
  vector.store %w, %b[%c0] : memref<4xi32>, vector<4xi32>
  memref.dealloc %ar : memref<128xi8>
  return %x : i32
}
// -----
// a_store_that_may_not_run_shows_no_alignment
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %ar = memref.alloca() {alignment = 64} : memref<128xi8>
  %v = vector.load %a[%c0] : memref<4xi32>, vector<4xi32>
  %m = arith.minui %n, %c4 : index
  %u = memref.view %ar[%m][] : memref<128xi8> to memref<1xvector<4xi32>>
  %e = arith.cmpi eq, %n, %c0 : index
  // after: memref.store %v, %u[%c0] : memref<1xvector<4xi32>>
  scf.if %e {
    memref.store %v, %u[%c0] : memref<1xvector<4xi32>>  // before only
    %w = memref.load %u[%c0] : memref<1xvector<4xi32>>
    vector.store %w, %b[%c0] : memref<4xi32>, vector<4xi32>
  }
  return %x : i32
}
// -----
// a_load_loses_its_low_alignment
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %ar = memref.alloca() {alignment = 64} : memref<128xi8>
  %u = memref.view %ar[%c4][] : memref<128xi8> to memref<1xvector<4xi32>>
  %v = vector.load %a[%c0] : memref<4xi32>, vector<4xi32>
  memref.store %v, %u[%c0] {alignment = 4} : memref<1xvector<4xi32>>  // before only
  // after: memref.store %v, %u[%c0] : memref<1xvector<4xi32>>
  %w = memref.load %u[%c0] {alignment = 4} : memref<1xvector<4xi32>>  // before only
  // after: %w = memref.load %u[%c0] : memref<1xvector<4xi32>>
  vector.store %w, %b[%c0] : memref<4xi32>, vector<4xi32>
  return %x : i32
}
// -----
// a_copy_shows_no_alignment
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %ar = memref.alloca() {alignment = 64} : memref<128xi8>
  %u = memref.view %ar[%c4][] : memref<128xi8> to memref<1xvector<4xi32>>
  %v = vector.load %a[%c0] : memref<4xi32>, vector<4xi32>
  %t = memref.alloca() : memref<1xvector<4xi32>>
  %s = memref.alloca() : memref<1xvector<4xi32>>
  memref.store %v, %t[%c0] : memref<1xvector<4xi32>>
  memref.copy %t, %u : memref<1xvector<4xi32>> to memref<1xvector<4xi32>>
  memref.copy %u, %s : memref<1xvector<4xi32>> to memref<1xvector<4xi32>>  // before only
  %w = memref.load %s[%c0] : memref<1xvector<4xi32>>  // before only
  // after: %w = memref.load %u[%c0] : memref<1xvector<4xi32>>
  vector.store %w, %b[%c0] : memref<4xi32>, vector<4xi32>
  return %x : i32
}
// -----
// an_allocation_gains_a_low_alignment
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %p = memref.alloca() : memref<1xi32>
  memref.store %x, %p[%c0] : memref<1xi32>
  %t = memref.alloca() : memref<1xvector<4xi32>>  // before only
  // after: %t = memref.alloca() {alignment = 4} : memref<1xvector<4xi32>>
  %v = vector.load %a[%c0] : memref<4xi32>, vector<4xi32>
  memref.store %v, %t[%c0] : memref<1xvector<4xi32>>
  %w = memref.load %t[%c0] : memref<1xvector<4xi32>>
  vector.store %w, %b[%c0] : memref<4xi32>, vector<4xi32>
  return %x : i32
}
// -----
// a_switch_takes_the_low_byte
func.func @f(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %t = arith.trunci %x : i32 to i8
  cf.switch %x : i32, [  // before only
  // after: cf.switch %t : i8, [
    default: ^a,
    100: ^b
  ]
^a:
  return %x : i32
^b:
  return %y : i32
}
// -----
// a_wide_bound_differs_in_its_high_bits
func.func private @tick() -> i32
func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %lo = arith.constant 0 : i128
  %o = arith.constant 1 : i128
  %hi = arith.constant 2 : i128  // before only
  // after: %hi = arith.constant 18446744073709551618 : i128
  scf.for %i = %lo to %hi step %o : i128 {
    %k = func.call @tick() : () -> i32
  }
  return %x : i32
}
// -----
// many_stores_reach_the_window_of_the_next_trip
func.func @f(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %z = arith.constant 0 : i32
  %t = memref.alloc() : memref<128xi8>
  %zb = arith.constant 0 : i8
  linalg.fill ins(%zb : i8) outs(%t : memref<128xi8>)
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%s = %z) -> (i32) {
    %o = arith.muli %i, %c4 : index
    %v = memref.view %t[%o][] : memref<128xi8> to memref<12xi32>
    %l = memref.load %v[%c0] : memref<12xi32>
    %k1 = arith.constant 1 : index
    memref.store %x, %v[%k1] : memref<12xi32>  // before only
    // after: memref.store %y, %v[%k1] : memref<12xi32>
    %k2 = arith.constant 2 : index
    memref.store %x, %v[%k2] : memref<12xi32>
    %k3 = arith.constant 3 : index
    memref.store %x, %v[%k3] : memref<12xi32>
    %k4 = arith.constant 4 : index
    memref.store %x, %v[%k4] : memref<12xi32>
    %k5 = arith.constant 5 : index
    memref.store %x, %v[%k5] : memref<12xi32>
    %k6 = arith.constant 6 : index
    memref.store %x, %v[%k6] : memref<12xi32>
    %k7 = arith.constant 7 : index
    memref.store %x, %v[%k7] : memref<12xi32>
    %k8 = arith.constant 8 : index
    memref.store %x, %v[%k8] : memref<12xi32>
    %k9 = arith.constant 9 : index
    memref.store %x, %v[%k9] : memref<12xi32>
    %s1 = arith.addi %s, %l : i32
    scf.yield %s1 : i32
  }
  memref.dealloc %t : memref<128xi8>
  return %r : i32
}
// -----
// copies_of_rows_become_one_that_may_overlap
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %p = memref.expand_shape %a [[0, 1]] output_shape [2, 2] : memref<4xi32> into memref<2x2xi32>
  %q = memref.expand_shape %b [[0, 1]] output_shape [2, 2] : memref<4xi32> into memref<2x2xi32>
  // after: memref.copy %p, %q : memref<2x2xi32> to memref<2x2xi32>
  scf.for %i = %c0 to %c2 step %c1 {  // before only
    %u = memref.subview %p[%i, 0] [1, 2] [1, 1] : memref<2x2xi32> to memref<2xi32, strided<[1], offset: ?>>  // before only
    %w = memref.subview %q[%i, 0] [1, 2] [1, 1] : memref<2x2xi32> to memref<2xi32, strided<[1], offset: ?>>  // before only
    memref.copy %u, %w : memref<2xi32, strided<[1], offset: ?>> to memref<2xi32, strided<[1], offset: ?>>  // before only
  }  // before only
  linalg.fill ins(%x : i32) outs(%b : memref<4xi32>)
  return %x : i32
}
// -----
// a_new_view_shows_nothing_of_a_product
func.func @f(%a: memref<4xi32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %T = arith.constant true
  %p = arith.cmpi sgt, %n, %c0 : index
  cf.assert %p, "n"
  // after: %v = memref.reinterpret_cast %a to offset: [0], sizes: [%n, %n], strides: [0, 0] : memref<4xi32> to memref<?x?xi32, strided<[0, 0]>>
  // after: %f = memref.collapse_shape %v [[0, 1]] : memref<?x?xi32, strided<[0, 0]>> into memref<?xi32, strided<[?]>>
  %m = arith.muli %n, %n : index
  %e = arith.cmpi sge, %m, %c0 : index
  %r = arith.extui %e : i1 to i32  // before only
  // after: %r = arith.extui %T : i1 to i32
  return %r : i32
}
// -----
// a_new_branch_comes_ahead_of_a_loaded_index
func.func private @tick() -> i32
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  // after: scf.if %c {
    // after: %k = func.call @tick() : () -> i32
  // after: }
  memref.store %x, %b[%c0] : memref<4xi32>
  %j = memref.load %a[%c0] : memref<4xi32>
  %ji = arith.index_cast %j : i32 to index
  %r = memref.load %a[%ji] : memref<4xi32>
  return %r : i32
}
// -----
// a_load_sinks_into_a_loop_that_frees_its_buffer
func.func private @relif(%m: memref<4xi32>, %c: i1) {
  scf.if %c {
    memref.dealloc %m : memref<4xi32>
  }
  return
}
func.func @f(%a: memref<4xi32>, %x: i32, %y: i32, %c: i1, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %e1 = arith.muli %x, %x : i32
  %e2 = arith.muli %y, %y : i32
  %e3 = arith.addi %e1, %e2 : i32
  %e4 = arith.constant 10049 : i32
  %rare = arith.cmpi eq, %e3, %e4 : i32
  %t = memref.alloc() : memref<4xi32>
  memref.store %x, %t[%c0] : memref<4xi32>
  %u = arith.subi %n, %c1 : index
  scf.for %o = %c0 to %u step %c1 {
    %v = memref.load %t[%c0] : memref<4xi32>  // before only
    scf.for %i = %c0 to %c2 step %c1 {
      // after: %v = memref.load %t[%c0] : memref<4xi32>
      memref.store %v, %a[%i] : memref<4xi32>
      %e = arith.cmpi eq, %i, %c0 : index
      %f = arith.andi %e, %rare : i1
      func.call @relif(%t, %f) : (memref<4xi32>, i1) -> ()
    }
  }
  return %x : i32
}
// -----
// a_division_is_hoisted_past_an_exit_in_a_region
func.func private @exit(i32)
func.func @f(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %T = arith.constant true
  %z = arith.constant 0 : i32
  %e1 = arith.muli %x, %x : i32
  %e2 = arith.muli %y, %y : i32
  %e3 = arith.addi %e1, %e2 : i32
  %e4 = arith.constant 10049 : i32
  %rare = arith.cmpi eq, %e3, %e4 : i32
  %k = arith.extui %rare : i1 to i32
  %o = arith.constant 1 : i32
  %d = arith.subi %o, %k : i32
  %r = scf.execute_region -> (i32) {
    cf.assert %T, "no"
    // after: %h = arith.divui %x, %d : i32
    cf.cond_br %rare, ^q, ^g
  ^q:
    func.call @exit(%z) : (i32) -> ()
    cf.br ^g
  ^g:
    scf.yield %x : i32  // before only
    // after: scf.yield %h : i32
  }
  %v = arith.divui %x, %d : i32  // before only
  return %v : i32  // before only
  // after: return %r : i32
}
// -----
// a_switch_has_only_a_default
func.func private @nop(%m: memref<4xi32>) {
  return
}
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32, %y: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %e1 = arith.muli %x, %x : i32
  %e2 = arith.muli %y, %y : i32
  %e3 = arith.addi %e1, %e2 : i32
  %e4 = arith.constant 10049 : i32
  %rare = arith.cmpi eq, %e3, %e4 : i32
  %w = arith.select %rare, %y, %x : i32
  scf.index_switch %n
  default {
    func.call @nop(%b) : (memref<4xi32>) -> ()
    memref.store %x, %a[%c0] : memref<4xi32>  // before only
    // after: memref.store %w, %a[%c0] : memref<4xi32>
    scf.yield
  }
  return %x : i32
}
// -----
// a_load_is_hoisted_over_blocks_that_exit
func.func private @w(%m: memref<4xi32>, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %z = arith.constant 0 : i32
  // after: %v = memref.load %m[%c0] : memref<4xi32>
  cf.cond_br %c, ^q, ^g
^q:
  func.call @exit(%z) : (i32) -> ()
  cf.br ^q
^g:
  %v = memref.load %m[%c0] : memref<4xi32>  // before only
  return %v : i32
}
func.func private @exit(i32)
func.func @f(%x: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %z = arith.constant 0 : i32
  %t = memref.alloc() : memref<4xi32>
  memref.store %x, %t[%c0] : memref<4xi32>
  scf.if %c {
    memref.dealloc %t : memref<4xi32>
  }
  %v = func.call @w(%t, %c) : (memref<4xi32>, i1) -> i32
  return %v : i32
}
// -----
// a_new_call_makes_a_promise
func.func private @div(%p: i32, %q: i32) -> i32 {
  %v = arith.divsi %p, %q : i32
  return %v : i32
}
func.func @f(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %w = arith.divsi %x, %y : i32  // before only
  // after: %v = func.call @div(%x, %y) {res_attrs = [{llvm.range = #llvm.constant_range<i32, 0, 2>}]} : (i32, i32) -> i32
  %e = arith.constant 5 : i32
  %g = arith.cmpi ugt, %w, %e : i32  // before only
  // after: %g = arith.cmpi ugt, %v, %e : i32
  %r = arith.select %g, %x, %y : i32
  return %r : i32
}
// -----
// a_callee_branches_on_what_may_be_poison
func.func private @w(%c: i1, %a: memref<4xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  // after: scf.if %c {
  %p = memref.load %a[%c0] : memref<4xi32>  // before only
  %r = arith.select %c, %x, %p : i32  // before only
  memref.store %r, %a[%c0] : memref<4xi32>  // before only
    // after: memref.store %x, %a[%c0] : memref<4xi32>
  // after: }
  return
}
func.func @f(%a: memref<4xi32>, %x: i32, %y: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %l = memref.alloca() : memref<i1>
  %p = memref.load %l[] : memref<i1>
  %t = memref.alloca() : memref<4xi32>
  memref.store %y, %t[%c0] : memref<4xi32>
  func.call @w(%p, %t, %x) : (i1, memref<4xi32>, i32) -> ()
  return %x : i32
}
// -----
// a_function_becomes_private
func.func private @w(%m: memref<4xi32>, %o: memref<4xi32>, %p: memref<4xi32>, %c: i1, %x: i32) -> i32 {  // before only
// after: func.func @w(%m: memref<4xi32>, %o: memref<4xi32>, %p: memref<4xi32>, %c: i1, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %s = arith.select %c, %o, %p : memref<4xi32>
  // after: memref.store %x, %m[%c0] : memref<4xi32>
  %v = memref.load %s[%c0] : memref<4xi32>
  memref.store %x, %m[%c0] : memref<4xi32>  // before only
  return %v : i32
}
func.func @f(%x: i32, %y: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %e1 = arith.muli %x, %x : i32
  %e2 = arith.muli %y, %y : i32
  %e3 = arith.addi %e1, %e2 : i32
  %e4 = arith.constant 10049 : i32
  %rare = arith.cmpi eq, %e3, %e4 : i32
  %t = memref.alloca() : memref<4xi32>
  memref.store %y, %t[%c0] : memref<4xi32>
  %v = func.call @w(%t, %t, %t, %c, %x) : (memref<4xi32>, memref<4xi32>, memref<4xi32>, i1, i32) -> i32
  %r = arith.select %rare, %v, %x : i32
  return %r : i32
}
// -----
// a_function_becomes_public
func.func @w(%m: memref<4xi32>, %o: memref<4xi32>, %p: memref<4xi32>, %c: i1, %x: i32) -> i32 {  // before only
// after: func.func private @w(%m: memref<4xi32>, %o: memref<4xi32>, %p: memref<4xi32>, %c: i1, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %s = arith.select %c, %o, %p : memref<4xi32>
  // after: memref.store %x, %m[%c0] : memref<4xi32>
  %v = memref.load %s[%c0] : memref<4xi32>
  memref.store %x, %m[%c0] : memref<4xi32>  // before only
  return %v : i32
}
func.func @f(%x: i32, %y: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %e1 = arith.muli %x, %x : i32
  %e2 = arith.muli %y, %y : i32
  %e3 = arith.addi %e1, %e2 : i32
  %e4 = arith.constant 10049 : i32
  %rare = arith.cmpi eq, %e3, %e4 : i32
  %t = memref.alloca() : memref<4xi32>
  memref.store %y, %t[%c0] : memref<4xi32>
  %v = func.call @w(%t, %t, %t, %c, %x) : (memref<4xi32>, memref<4xi32>, memref<4xi32>, i1, i32) -> i32
  %r = arith.select %rare, %v, %x : i32
  return %r : i32
}
// -----
// fission_puts_a_free_ahead_of_loads
func.func @f(%a: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %o = memref.alloca() : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%x : i32) outs(%t : memref<4xi32>)
  %k3 = arith.constant 3 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %e = arith.cmpi eq, %i, %k3 : index
    scf.if %e {
      memref.dealloc %t : memref<4xi32>
    } else {
      %v = memref.load %t[%c0] : memref<4xi32>
      memref.store %v, %a[%i] : memref<4xi32>
    // after: }
  // after: }
  // after: scf.for %j = %c0 to %c4 step %c1 {
    // after: %e2 = arith.cmpi eq, %j, %k3 : index
    // after: scf.if %e2 {
    // after: } else {
      %w = memref.load %t[%c1] : memref<4xi32>  // before only
      // after: %w2 = memref.load %t[%c1] : memref<4xi32>
      memref.store %w, %o[%i] : memref<4xi32>  // before only
      // after: memref.store %w2, %o[%j] : memref<4xi32>
    }
  }
  %r = memref.load %o[%c0] : memref<4xi32>
  return %r : i32
}
// -----
// a_load_sinks_past_the_free_of_its_own_trip
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %t = memref.alloc() : memref<4xi32>
    linalg.fill ins(%x : i32) outs(%t : memref<4xi32>)
    %early = arith.cmpi sge, %i, %n : index
    %late = arith.cmpi slt, %i, %n : index
    %first = arith.cmpi eq, %i, %c0 : index
    %v = memref.load %t[%c0] : memref<4xi32>  // before only
    scf.if %early {
      memref.dealloc %t : memref<4xi32>
    }
    // after: %v = memref.load %t[%c0] : memref<4xi32>
    scf.if %first {
      %u = memref.load %t[%c0] : memref<4xi32>
      memref.store %u, %b[%c0] : memref<4xi32>
    }
    memref.store %v, %a[%i] : memref<4xi32>
    scf.if %late {
      memref.dealloc %t : memref<4xi32>
    }
  }
  return %x : i32
}
// -----
// a_free_under_a_flag_with_two_origins_is_lost
func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %T = arith.constant true
  %F = arith.constant false
  %t = memref.alloc() : memref<4xi32>
  %r:2 = scf.for %i = %c0 to %c2 step %c1 iter_args(%m = %t, %own = %F) -> (memref<4xi32>, i1) {
    scf.if %own {  // before only
      memref.dealloc %m : memref<4xi32>  // before only
    }  // before only
    scf.yield %m, %T : memref<4xi32>, i1
  }
  return %x : i32
}
// -----
// a_free_under_a_flag_that_a_loop_sets_is_lost
func.func @f(%x: i32, %c: i1, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index  // before only
  %F = arith.constant false
  %t = memref.alloc() : memref<4xi32>
  %u = memref.alloca() : memref<4xi32>
  %r:2 = scf.if %c -> (memref<4xi32>, i1) {
    scf.yield %t, %F : memref<4xi32>, i1
  } else {
    scf.yield %u, %F : memref<4xi32>, i1
  }
  %e = arith.cmpi eq, %n, %c2 : index  // before only
  %own = scf.if %e -> (i1) {  // before only
    scf.yield %c : i1  // before only
  } else {  // before only
    scf.yield %r#1 : i1  // before only
  }  // before only
  scf.if %own {  // before only
    memref.dealloc %r#0 : memref<4xi32>  // before only
  }  // before only
  return %x : i32
}
// -----
// a_pointer_is_loaded_inside_a_kept_loop
func.func private @get(%m: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %v = memref.load %m[%c0] : memref<4xi32>
  return %v : i32
}
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = memref.alloca() : memref<memref<4xi32>>
  %g = memref.alloc() : memref<4xi32>
  memref.store %g, %s[] : memref<memref<4xi32>>
  memref.dealloc %g : memref<4xi32>
  scf.for %i = %c0 to %n step %c1 {
    // after: %p = memref.load %s[] : memref<memref<4xi32>>
    // after: %v = memref.load %p[%c0] : memref<4xi32>
    %d = func.call @get(%b) : (memref<4xi32>) -> i32
    memref.store %a, %s[] : memref<memref<4xi32>>
  }
  %p = memref.load %s[] : memref<memref<4xi32>>  // before only
  %v = memref.load %p[%c0] : memref<4xi32>  // before only
  return %x : i32
}
// -----
// indices_of_ops_over_memrefs_are_merged
func.func @f(%a: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %s = memref.alloca() : memref<4xmemref<4xi32>>
  linalg.generic {indexing_maps = [affine_map<(d) -> (d)>], iterator_types = ["parallel"]} outs(%s : memref<4xmemref<4xi32>>) {
  ^bb0(%p: memref<4xi32>):
    %i = linalg.index 0 : index
    %u = memref.alloca() : memref<1xmemref<4xi32>>
    linalg.generic {indexing_maps = [affine_map<(d) -> (d)>], iterator_types = ["parallel"]} outs(%u : memref<1xmemref<4xi32>>) {
    ^bb0(%q: memref<4xi32>):
      %j = linalg.index 0 : index  // before only
      %w = arith.index_cast %j : index to i32  // before only
      // after: %w = arith.index_cast %i : index to i32
      memref.store %w, %a[%i] : memref<4xi32>
      linalg.yield %a : memref<4xi32>
    }
    linalg.yield %a : memref<4xi32>
  }
  return %x : i32
}
// -----
// a_leak_sinks_into_a_loop
func.func @f(%x: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %u = memref.alloc() : memref<4xi32>
  memref.dealloc %u : memref<4xi32>
  %t = memref.alloc() : memref<4xi32>  // before only
  %s = memref.alloca() : memref<memref<4xi32>>
  scf.for %i = %c0 to %n step %c1 {
    // after: %t = memref.alloc() : memref<4xi32>
    memref.store %t, %s[] : memref<memref<4xi32>>
  }
  return %x : i32
}
// -----
// loops_over_rows_that_may_overlap_are_fused
func.func @f(%m: memref<2x4xi32, strided<[?, 1]>>, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %z = arith.constant 0 : i32
  %s = scf.for %i = %c0 to %c2 step %c1 iter_args(%p = %z) -> (i32) {
    %t = scf.for %j = %c0 to %c4 step %c1 iter_args(%q = %p) -> (i32) {
      %v = memref.load %m[%i, %j] : memref<2x4xi32, strided<[?, 1]>>
      %w = arith.addi %q, %v : i32
      scf.yield %w : i32
    }
    scf.yield %t : i32
  }
  scf.for %j = %c0 to %c4 step %c1 {
    memref.store %x, %m[%c0, %j] : memref<2x4xi32, strided<[?, 1]>>
  }  // before only
  scf.for %j = %c0 to %c4 step %c1 {  // before only
    memref.store %y, %m[%c1, %j] : memref<2x4xi32, strided<[?, 1]>>
  }
  return %s : i32
}
// -----
// stores_at_a_stride_of_zero_are_swapped
func.func @f(%m: memref<4xi32, strided<[?]>>, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %z = arith.constant 0 : i32
  %t = scf.for %i = %c0 to %c4 step %c1 iter_args(%p = %z) -> (i32) {
    %v = memref.load %m[%i] : memref<4xi32, strided<[?]>>
    %w = arith.addi %p, %v : i32
    scf.yield %w : i32
  }
  // after: memref.store %y, %m[%c1] : memref<4xi32, strided<[?]>>
  memref.store %x, %m[%c0] : memref<4xi32, strided<[?]>>
  memref.store %y, %m[%c1] : memref<4xi32, strided<[?]>>  // before only
  return %t : i32
}
// -----
// a_copy_that_may_not_run_shows_no_stride
func.func private @tick() -> i32
func.func @f(%m: memref<4xi32, strided<[?]>>, %o: memref<4xi32>, %x: i32, %y: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.if %c {
    %e = func.call @tick() : () -> i32
    memref.copy %o, %m : memref<4xi32> to memref<4xi32, strided<[?]>>
    scf.for %i = %c1 to %c4 step %c1 {
      memref.store %x, %m[%i] : memref<4xi32, strided<[?]>>
    }
  }
  memref.store %x, %m[%c0] : memref<4xi32, strided<[?]>>
  memref.store %y, %m[%c1] : memref<4xi32, strided<[?]>>
  %l = memref.load %m[%c0] : memref<4xi32, strided<[?]>>  // before only
  return %l : i32  // before only
  // after: return %x : i32
}
// -----
// a_triangular_copy_is_no_box
func.func @f(%m: memref<4x?xi32, strided<[?, 1]>>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c3 = arith.constant 3 : index
  %t = memref.alloca() : memref<4x4xi32>
  %g = memref.alloca() : memref<4xi32>
  scf.for %i = %c0 to %c4 step %c1 {
    %k = arith.addi %i, %c1 : index
    %s = memref.subview %m[%i, 0] [1, %k] [1, 1] : memref<4x?xi32, strided<[?, 1]>> to memref<1x?xi32, strided<[?, 1], offset: ?>>  // before only
    %d = memref.subview %t[%i, 0] [1, %k] [1, 1] : memref<4x4xi32> to memref<1x?xi32, strided<[4, 1], offset: ?>>  // before only
    memref.copy %s, %d : memref<1x?xi32, strided<[?, 1], offset: ?>> to memref<1x?xi32, strided<[4, 1], offset: ?>>  // before only
    // after: scf.for %j = %c0 to %k step %c1 {
      // after: %ri = arith.subi %c3, %i : index
      // after: %v = memref.load %m[%ri, %j] : memref<4x?xi32, strided<[?, 1]>>
      // after: %ij = arith.addi %i, %j : index
      // after: memref.store %v, %g[%ij] : memref<4xi32>
    // after: }
  }
  return %x : i32
}
// -----
// descriptors_overlap_in_an_arena
func.func @f(%p: memref<i32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.constant 24 : index
  %ar = memref.alloca() {alignment = 64} : memref<256xi8>
  %u = memref.view %ar[%c0][] : memref<256xi8> to memref<2xmemref<i32>>
  %w = memref.view %ar[%k][] : memref<256xi8> to memref<4xi32>
  memref.store %x, %w[%c0] : memref<4xi32>
  memref.store %p, %u[%c1] : memref<2xmemref<i32>>
  %r = memref.load %w[%c0] : memref<4xi32>  // before only
  return %r : i32  // before only
  // after: return %x : i32
}
// -----
// wide_integers_overlap_in_an_arena
func.func @f(%p: i384, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.constant 48 : index
  %ar = memref.alloca() {alignment = 64} : memref<256xi8>
  %u = memref.view %ar[%c0][] : memref<256xi8> to memref<2xi384>
  %w = memref.view %ar[%k][] : memref<256xi8> to memref<4xi32>
  memref.store %x, %w[%c0] : memref<4xi32>
  memref.store %p, %u[%c1] : memref<2xi384>
  %r = memref.load %w[%c0] : memref<4xi32>  // before only
  return %r : i32  // before only
  // after: return %x : i32
}
// -----
// an_index_is_the_top_of_a_wide_integer
func.func @f(%w: i256, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloca() : memref<4xi32>
  %k = arith.constant 254 : i256
  %hi = arith.shrsi %w, %k : i256
  %i = arith.index_cast %hi : i256 to index
  memref.store %x, %t[%c1] : memref<4xi32>
  memref.store %y, %t[%i] : memref<4xi32>
  %l = memref.load %t[%c1] : memref<4xi32>  // before only
  return %l : i32  // before only
  // after: return %x : i32
}
// -----
// a_new_view_does_not_show_itself_valid
func.func @f(%a: memref<?xi32>, %n: index) -> i1 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %T = arith.constant true
  %d = memref.dim %a, %c0 : memref<?xi32>
  %p = arith.muli %n, %c4 : index
  %e = arith.cmpi eq, %p, %d : index
  %g = arith.cmpi sgt, %n, %c0 : index
  cf.assert %g, "n"
  cf.assert %e, "size"
  %r = arith.cmpi sle, %n, %d : index  // before only
  // after: %u = memref.expand_shape %a [[0, 1]] output_shape [%n, 4] : memref<?xi32> into memref<?x4xi32>
  // after: %v = memref.collapse_shape %u [[0, 1]] : memref<?x4xi32> into memref<?xi32>
  return %r : i1  // before only
  // after: return %T : i1
}
// -----
// two_casts_change_a_unit_stride
func.func @f(%a: memref<1x4xi32, strided<[?, 1]>>) -> index {
  %c0 = arith.constant 0 : index
  %u = memref.cast %a : memref<1x4xi32, strided<[?, 1]>> to memref<1x4xi32, strided<[4, 1]>>
  %v = memref.cast %u : memref<1x4xi32, strided<[4, 1]>> to memref<1x4xi32, strided<[?, 1]>>
  %b, %o, %s:2, %t:2 = memref.extract_strided_metadata %v : memref<1x4xi32, strided<[?, 1]>> -> memref<i32>, index, index, index, index, index  // before only
  // after: %b, %o, %s:2, %t:2 = memref.extract_strided_metadata %a : memref<1x4xi32, strided<[?, 1]>> -> memref<i32>, index, index, index, index, index
  return %t#0 : index
}
// -----
// a_permuted_write_has_no_order_of_lanes
func.func @f(%a: memref<2x2xi32, strided<[1, 1]>>, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %u = vector.broadcast %x : i32 to vector<2x2xi32>  // before only
  %w = vector.broadcast %y : i32 to vector<2xi32>  // before only
  %v = vector.insert %w, %u [1] : vector<2xi32> into vector<2x2xi32>  // before only
  vector.transfer_write %v, %a[%c0, %c0] {in_bounds = [true, true], permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : vector<2x2xi32>, memref<2x2xi32, strided<[1, 1]>>  // before only
  // after: memref.store %x, %a[%c0, %c0] : memref<2x2xi32, strided<[1, 1]>>
  // after: memref.store %x, %a[%c1, %c0] : memref<2x2xi32, strided<[1, 1]>>
  // after: memref.store %y, %a[%c0, %c1] : memref<2x2xi32, strided<[1, 1]>>
  // after: memref.store %y, %a[%c1, %c1] : memref<2x2xi32, strided<[1, 1]>>
  return %x : i32
}
// -----
// a_declared_global_may_be_longer
memref.global @e : memref<1xi32>
func.func @f(%n: index, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %g = memref.get_global @e : memref<1xi32>
  %v = memref.reinterpret_cast %g to offset: [0], sizes: [4], strides: [1] : memref<1xi32> to memref<4xi32>
  memref.store %x, %v[%c0] : memref<4xi32>
  memref.store %y, %v[%n] : memref<4xi32>
  %l = memref.load %v[%c0] : memref<4xi32>  // before only
  return %l : i32  // before only
  // after: return %y : i32
}
// -----
// a_global_has_a_low_alignment
memref.global @v : memref<2xvector<4xi32>> {alignment = 4 : i64}
func.func @f(%o: memref<2xvector<4xi32>>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %m = memref.get_global @v : memref<2xvector<4xi32>>
  %t = memref.alloca() : memref<2xvector<4xi32>>
  memref.copy %m, %t : memref<2xvector<4xi32>> to memref<2xvector<4xi32>>  // before only
  %v = memref.load %t[%c0] : memref<2xvector<4xi32>>  // before only
  // after: %v = memref.load %m[%c0] : memref<2xvector<4xi32>>
  memref.store %v, %o[%c0] : memref<2xvector<4xi32>>
  return %x : i32
}
// -----
// a_select_hides_a_byte_view
func.func @f(%o: memref<2xvector<4xi32>>, %c: i1, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %z = arith.constant 0 : i32
  %ar = memref.alloca() {alignment = 64} : memref<128xi8>
  %k = arith.constant 36 : index
  %z8 = arith.constant 1 : i8
  linalg.fill ins(%z8 : i8) outs(%ar : memref<128xi8>)
  %u = memref.view %ar[%c4][] : memref<128xi8> to memref<2xvector<4xi32>>
  %w = memref.view %ar[%k][] : memref<128xi8> to memref<2xvector<4xi32>>
  %m = arith.select %c, %u, %w : memref<2xvector<4xi32>>
  %t = memref.alloca() : memref<2xvector<4xi32>>
  memref.copy %m, %t : memref<2xvector<4xi32>> to memref<2xvector<4xi32>>  // before only
  %v = memref.load %t[%c0] : memref<2xvector<4xi32>>  // before only
  // after: %v = memref.load %m[%c0] : memref<2xvector<4xi32>>
  memref.store %v, %o[%c0] : memref<2xvector<4xi32>>
  return %x : i32
}
// -----
// a_select_hides_spare_bits
func.func @f(%x: i8, %c: i1) -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %z = arith.constant 0 : i32
  %t = memref.alloca() : memref<16xi8>
  %u = memref.view %t[%c0][] : memref<16xi8> to memref<4xi1>
  %w = memref.view %t[%c4][] : memref<16xi8> to memref<4xi1>
  %m = arith.select %c, %u, %w : memref<4xi1>
  memref.store %c, %m[%c1] : memref<4xi1>
  %z8 = arith.constant 0 : i8
  memref.store %z8, %t[%c0] : memref<16xi8>
  %o = memref.atomic_rmw addi %x, %t[%c0] : (i8, memref<16xi8>) -> i8
  %v = memref.load %m[%c0] : memref<4xi1>
  // after: memref.store %v, %m[%c0] : memref<4xi1>
  %l = memref.load %t[%c0] : memref<16xi8>
  return %l : i8
}
// -----
// the_base_of_an_empty_memref_is_loaded
func.func @f(%n: index, %c: i1, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %a = memref.alloc(%n) : memref<?xi32>
  %b = memref.alloc(%n) : memref<?xi32>
  %p, %o, %s, %t = memref.extract_strided_metadata %a : memref<?xi32> -> memref<i32>, index, index, index
  %q, %o2, %s2, %t2 = memref.extract_strided_metadata %b : memref<?xi32> -> memref<i32>, index, index, index
  %m = arith.select %c, %p, %q : memref<i32>
  %e = arith.cmpi sgt, %n, %c0 : index
  // after: %v = memref.load %m[] : memref<i32>
  %r = scf.if %e -> (i32) {
    %v = memref.load %m[] : memref<i32>  // before only
    scf.yield %v : i32
  } else {
    scf.yield %x : i32
  }
  memref.dealloc %m : memref<i32>
  return %r : i32
}
// -----
// a_subview_takes_the_stated_unit_stride
func.func @f(%a: memref<1x4xi32, strided<[?, 1]>>, %k: index) -> index {
  %c0 = arith.constant 0 : index
  %u = memref.cast %a : memref<1x4xi32, strided<[?, 1]>> to memref<1x4xi32, strided<[4, 1]>>  // before only
  %v = memref.subview %u[0, 0] [1, 4] [%k, 1] : memref<1x4xi32, strided<[4, 1]>> to memref<1x4xi32, strided<[?, 1]>>  // before only
  // after: %v = memref.subview %a[0, 0] [1, 4] [%k, 1] : memref<1x4xi32, strided<[?, 1]>> to memref<1x4xi32, strided<[?, 1]>>
  %b, %o, %s:2, %t:2 = memref.extract_strided_metadata %v : memref<1x4xi32, strided<[?, 1]>> -> memref<i32>, index, index, index, index, index
  return %t#0 : index
}
// -----
// an_empty_view_has_the_stated_offset
func.func @f(%a: memref<?xi32, strided<[1], offset: ?>>) -> index {
  %c0 = arith.constant 0 : index
  %u = memref.cast %a : memref<?xi32, strided<[1], offset: ?>> to memref<?xi32>  // before only
  %v = memref.cast %u : memref<?xi32> to memref<?xi32, strided<[1], offset: ?>>  // before only
  %b, %o, %s, %t = memref.extract_strided_metadata %v : memref<?xi32, strided<[1], offset: ?>> -> memref<i32>, index, index, index  // before only
  // after: %b, %o, %s, %t = memref.extract_strided_metadata %a : memref<?xi32, strided<[1], offset: ?>> -> memref<i32>, index, index, index
  return %o : index
}
// -----
// a_stride_wraps_onto_another_element
func.func @f(%s: index, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %gs = arith.cmpi sge, %s, %c0 : index
  cf.assert %gs, "s"
  %t = memref.alloca() : memref<4xi32>
  // after: %v = memref.reinterpret_cast %t to offset: [1], sizes: [4], strides: [%s] : memref<4xi32> to memref<4xi32, strided<[?], offset: ?>>
  %c3 = arith.constant 3 : index
  memref.store %x, %t[%c0] : memref<4xi32>
  // after: scf.for %i = %c0 to %c4 step %c3 {
    // after: memref.store %y, %v[%i] : memref<4xi32, strided<[?], offset: ?>>
  // after: }
  %l = memref.load %t[%c0] : memref<4xi32>
  scf.for %i = %c0 to %c4 step %c3 {  // before only
    %p = arith.muli %i, %s : index  // before only
    %k = arith.addi %p, %c1 : index  // before only
    memref.store %y, %t[%k] : memref<4xi32>  // before only
  }  // before only
  return %l : i32
}
// -----
// an_address_in_a_box_wraps
func.func @f(%a: memref<4xi32>, %n: index, %s: index, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %big = arith.constant 4611686018427387904 : index
  %g = arith.cmpi sge, %n, %big : index
  cf.assert %g, "n"
  %gs = arith.cmpi sge, %s, %c0 : index
  cf.assert %gs, "s"
  %o = arith.muli %n, %c4 : index
  %v = memref.reinterpret_cast %a to offset: [%o], sizes: [4], strides: [%s] : memref<4xi32> to memref<4xi32, strided<[?], offset: ?>>
  memref.store %x, %a[%c0] : memref<4xi32>
  %l = memref.load %a[%c0] : memref<4xi32>  // before only
  scf.for %i = %c0 to %c4 step %c1 {
    memref.store %y, %v[%i] : memref<4xi32, strided<[?], offset: ?>>
  }
  // after: %l = memref.load %a[%c0] : memref<4xi32>
  return %l : i32
}
// -----
// a_shift_wraps_onto_another_element
func.func @f(%p: index, %q: index, %x: i8, %y: i8) -> i8 {
  %c0 = arith.constant 0 : index
  %lo = arith.constant -4611686018427387904 : index
  %g = arith.cmpi slt, %p, %lo : index
  cf.assert %g, "p"
  %h = arith.cmpi slt, %q, %lo : index
  cf.assert %h, "q"
  %t = memref.alloca() : memref<16xi8>
  %k = arith.addi %p, %q : index  // before only
  %u = memref.view %t[%k][] : memref<16xi8> to memref<16xi8>  // before only
  // after: %w = memref.view %t[%p][] : memref<16xi8> to memref<16xi8>
  // after: %u = memref.view %w[%q][] : memref<16xi8> to memref<16xi8>
  memref.store %x, %t[%c0] : memref<16xi8>
  // after: memref.store %y, %u[%c0] : memref<16xi8>
  %l = memref.load %t[%c0] : memref<16xi8>
  memref.store %y, %u[%c0] : memref<16xi8>  // before only
  return %l : i8
}
// -----
// a_step_of_zero_bounds_no_product
func.func @f(%a: memref<2x2xi32>, %n: index, %m: index) -> i1 {
  %c0 = arith.constant 0 : index
  %T = arith.constant true
  %gn = arith.cmpi sge, %n, %c0 : index
  cf.assert %gn, "n"
  %gm = arith.cmpi sge, %m, %c0 : index
  cf.assert %gm, "m"
  %p = arith.muli %n, %m : index
  %r = arith.cmpi sge, %p, %c0 : index  // before only
  // after: %e = memref.subview %a[0, 0] [%n, %m] [%c0, %c0] : memref<2x2xi32> to memref<?x?xi32, strided<[?, ?]>>
  // after: %q = memref.collapse_shape %e [[0, 1]] : memref<?x?xi32, strided<[?, ?]>> into memref<?xi32, strided<[?]>>
  return %r : i1  // before only
  // after: return %T : i1
}
// -----
// a_broadcast_takes_no_room
func.func @f(%a: memref<?x4xi32, strided<[0, 1]>>) -> i1 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %T = arith.constant true
  %d = memref.dim %a, %c0 : memref<?x4xi32, strided<[0, 1]>>
  %p = arith.muli %d, %c4 : index
  %r = arith.cmpi sge, %p, %c0 : index  // before only
  return %r : i1  // before only
  // after: return %T : i1
}
// -----
// a_callee_gets_rows_with_gaps
func.func @f(%a: memref<16xi32>, %n: index, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %p = memref.reinterpret_cast %a to offset: [0], sizes: [2, %n], strides: [8, 1] : memref<16xi32> to memref<2x?xi32>
  %q = memref.reinterpret_cast %a to offset: [0], sizes: [2, %n], strides: [4, 1] : memref<16xi32> to memref<2x?xi32>
  %m = arith.select %c, %p, %q : memref<2x?xi32>
  %r = memref.load %m[%c1, %c0] : memref<2x?xi32>  // before only
  // after: %d = memref.dim %m, %c1 : memref<2x?xi32>
  // after: %w = memref.reinterpret_cast %m to offset: [%d], sizes: [1], strides: [1] : memref<2x?xi32> to memref<1xi32, strided<[1], offset: ?>>
  // after: %e = memref.load %w[%c0] : memref<1xi32, strided<[1], offset: ?>>
  return %r : i32  // before only
  // after: return %e : i32
}
// -----
// a_select_gives_rows_with_gaps
func.func @f(%a: memref<16xi32>, %n: index, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %p = memref.reinterpret_cast %a to offset: [0], sizes: [2, %n], strides: [8, 1] : memref<16xi32> to memref<2x?xi32>
  %q = memref.reinterpret_cast %a to offset: [0], sizes: [2, %n], strides: [4, 1] : memref<16xi32> to memref<2x?xi32>
  %m = arith.select %c, %p, %q : memref<2x?xi32>
  %b, %o, %s:2, %t:2 = memref.extract_strided_metadata %m : memref<2x?xi32> -> memref<i32>, index, index, index, index, index  // before only
  // after: %d = memref.dim %m, %c1 : memref<2x?xi32>
  %r = arith.index_cast %t#0 : index to i32  // before only
  // after: %r = arith.index_cast %d : index to i32
  return %r : i32
}
// -----
// a_complex_is_aligned_as_its_part
func.func @f(%a: memref<2xcomplex<f64>>, %b: memref<2xcomplex<f64>>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %v = memref.load %a[%c0] : memref<2xcomplex<f64>>  // before only
  // after: %v = memref.load %a[%c0] {alignment = 16} : memref<2xcomplex<f64>>
  memref.store %v, %b[%c0] : memref<2xcomplex<f64>>  // before only
  // after: memref.store %v, %b[%c0] {alignment = 16} : memref<2xcomplex<f64>>
  return %x : i32
}
// -----
// a_wide_integer_is_aligned_as_an_i64
func.func @f(%a: memref<64xi8>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %w = memref.view %a[%c8][] : memref<64xi8> to memref<2xi128>
  %v = memref.load %w[%c0] : memref<2xi128>  // before only
  // after: %v = memref.load %w[%c0] {alignment = 16} : memref<2xi128>
  memref.store %v, %w[%c1] : memref<2xi128>  // before only
  // after: memref.store %v, %w[%c1] {alignment = 16} : memref<2xi128>
  return %x : i32
}
// -----
// an_op_reads_its_own_output
func.func @f(%a: memref<2xcomplex<f32>>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %o = arith.constant 1.0 : f32
  %u = memref.alloca() : memref<3xf32>
  linalg.fill ins(%o : f32) outs(%u : memref<3xf32>)
  %t = memref.alloca() : memref<2xcomplex<f32>>  // before only
  memref.copy %a, %t : memref<2xcomplex<f32>> to memref<2xcomplex<f32>>  // before only
  linalg.conv_1d ins(%u, %t : memref<3xf32>, memref<2xcomplex<f32>>) outs(%a : memref<2xcomplex<f32>>)  // before only
  // after: linalg.conv_1d ins(%u, %a : memref<3xf32>, memref<2xcomplex<f32>>) outs(%a : memref<2xcomplex<f32>>)
  return %x : i32
}
// -----
// an_alias_changes_in_kept_linalg_text
#s = dense<1> : tensor<1xi64>  // before only
// after: #s = dense<2> : tensor<1xi64>
func.func @f(%a: memref<1x2x1xcomplex<f32>>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %o = arith.constant 1.0 : f32
  %w = arith.constant 7.0 : f32
  %u = memref.alloca() : memref<1x3x1xf32>
  %k = memref.alloca() : memref<1x1x1xf32>
  linalg.fill ins(%o : f32) outs(%u : memref<1x3x1xf32>)
  linalg.fill ins(%o : f32) outs(%k : memref<1x1x1xf32>)
  memref.store %w, %u[%c0, %c2, %c0] : memref<1x3x1xf32>
  linalg.conv_1d_nwc_wcf {strides = #s} ins(%u, %k : memref<1x3x1xf32>, memref<1x1x1xf32>) outs(%a : memref<1x2x1xcomplex<f32>>)
  return %x : i32
}
// -----
// a_reduction_leaves_its_mask
func.func @f(%a: memref<4xi32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %v = vector.load %a[%c0] : memref<4xi32>, vector<4xi32>
  %k = vector.create_mask %n : vector<4xi1>
  // after: %s = vector.reduction <add>, %v : vector<4xi32> into i32
  %r = "vector.mask"(%k) ({
    %s = vector.reduction <add>, %v : vector<4xi32> into i32  // before only
    "vector.yield"(%s) : (i32) -> ()
  }) : (vector<4xi1>) -> i32
  return %r : i32
}
// -----
// a_map_hides_the_length_of_a_loop
func.func @f(%a: memref<?xi32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %b = memref.alloc(%n) : memref<?xi32>
  %s = memref.subview %a[0] [%n] [1] : memref<?xi32> to memref<?xi32, strided<[1]>>  // before only
  %d = memref.cast %s : memref<?xi32, strided<[1]>> to memref<?xi32>  // before only
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%d : memref<?xi32>) outs(%b : memref<?xi32>) {  // before only
  // after: linalg.generic {indexing_maps = [affine_map<(d0) -> (d0 * 1)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%a : memref<?xi32>) outs(%b : memref<?xi32>) {
  ^bb0(%u: i32, %v: i32):
    linalg.yield %u : i32
  }
  %r = memref.load %b[%c0] : memref<?xi32>
  memref.dealloc %b : memref<?xi32>
  return %r : i32
}
// -----
// a_quotient_that_rounds_up_bounds_no_sum
func.func @f(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %r = affine.apply affine_map<()[s0] -> (s0 ceildiv 4)>()[%n]  // before only
  // after: %r = affine.apply affine_map<()[s0] -> ((s0 + 3) floordiv 4)>()[%n]
  return %r : index
}
// -----
// a_new_identity_quiets_a_nan
func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %f = arith.bitcast %x : i32 to f32
  // after: %o = scf.execute_region -> (f32) {
    // after: %k = arith.constant 1.0 : f32
    // after: scf.yield %k : f32
  // after: }
  // after: %g = arith.mulf %f, %o : f32
  %r = arith.bitcast %f : f32 to i32  // before only
  // after: %r = arith.bitcast %g : f32 to i32
  return %r : i32
}
// -----
// a_published_buffer_is_allocated_on_fewer_trips
memref.global "private" @slot : memref<memref<4xi32>> = uninitialized
func.func private @peek() -> i32 {
  %c0 = arith.constant 0 : index
  %s = memref.get_global @slot : memref<memref<4xi32>>
  %m = memref.load %s[] : memref<memref<4xi32>>
  %v = memref.load %m[%c0] : memref<4xi32>
  return %v : i32
}
func.func @f(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %s = memref.get_global @slot : memref<memref<4xi32>>
  scf.for %i = %c0 to %c2 step %c1 {
    %e = arith.cmpi eq, %i, %c0 : index
    %t = memref.alloc() : memref<4xi32>  // before only
    scf.if %e {
      // after: %u = memref.alloc() : memref<4xi32>
      memref.store %x, %t[%c0] : memref<4xi32>  // before only
      // after: memref.store %y, %u[%c0] : memref<4xi32>
      memref.store %t, %s[] : memref<memref<4xi32>>  // before only
      // after: memref.store %u, %s[] : memref<memref<4xi32>>
    }
  }
  %r = func.call @peek() : () -> i32
  return %r : i32
}
// -----
// a_store_reaches_the_buffer_of_the_last_trip
memref.global "private" @slot : memref<memref<4xi32>> = uninitialized
func.func private @peek() -> i32 {
  %c0 = arith.constant 0 : index
  %s = memref.get_global @slot : memref<memref<4xi32>>
  %m = memref.load %s[] : memref<memref<4xi32>>
  %v = memref.load %m[%c0] : memref<4xi32>
  return %v : i32
}
func.func @f(%x: i32, %y: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = memref.get_global @slot : memref<memref<4xi32>>
  %o = memref.alloc() : memref<4xi32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %o) -> (memref<4xi32>) {
    memref.store %x, %p[%c0] : memref<4xi32>
    %t = memref.alloc() : memref<4xi32>
    // after: memref.store %y, %p[%c0] : memref<4xi32>
    %e = arith.cmpi eq, %i, %c0 : index
    scf.if %e {
      memref.store %t, %s[] : memref<memref<4xi32>>
    }
    scf.yield %t : memref<4xi32>
  }
  %v = func.call @peek() : () -> i32
  return %v : i32
}
// -----
// stores_through_a_memref_of_this_trip_are_lost
func.func private @get(%m: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %v = memref.load %m[%c0] : memref<4xi32>
  return %v : i32
}
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %u = ub.poison : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %u) -> (i32) {
    %e = arith.cmpi eq, %i, %c0 : index
    %m = arith.select %e, %a, %b : memref<4xi32>
    %v = memref.load %m[%c0] : memref<4xi32>
    scf.if %e {  // before only
    } else {  // before only
      memref.store %p, %m[%c0] : memref<4xi32>  // before only
    }  // before only
    scf.yield %v : i32
  }
  %w = func.call @get(%b) : (memref<4xi32>) -> i32
  return %w : i32
}
// -----
// stores_at_an_index_of_this_trip_are_lost
func.func private @pure(%v: i32) -> i32 {
  return %v : i32
}
func.func private @get(%m: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %v = memref.load %m[%c0] : memref<4xi32>
  return %v : i32
}
func.func @f(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32, %y: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloca() : memref<4xi32>
  scf.for %i = %c0 to %n step %c1 {
    %h = func.call @pure(%x) : (i32) -> i32
    %e = arith.cmpi sgt, %i, %c0 : index  // before only
    scf.if %e {  // before only
      %p = memref.load %t[%i] : memref<4xi32>  // before only
      memref.store %p, %a[%i] : memref<4xi32>  // before only
    }  // before only
    %k = arith.addi %i, %c1 : index  // before only
    %w = memref.load %b[%c0] : memref<4xi32>  // before only
    memref.store %y, %b[%c0] : memref<4xi32>  // before only
    %v = memref.load %a[%k] : memref<4xi32>  // before only
    memref.store %w, %b[%c0] : memref<4xi32>  // before only
    memref.store %v, %t[%k] : memref<4xi32>  // before only
  }
  %g = func.call @get(%b) : (memref<4xi32>) -> i32
  return %g : i32
}
// -----
// an_allocation_leaves_the_loop_that_frees_it
func.func @f(%a: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %lost = memref.alloc() : memref<4xi32>  // before only
  // after: %t = memref.alloc() : memref<4xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    %t = memref.alloc() : memref<4xi32>  // before only
    scf.for %j = %c0 to %c2 step %c1 {
      memref.store %x, %t[%c0] : memref<4xi32>
      %v = memref.load %t[%c0] : memref<4xi32>
      memref.store %v, %a[%i] : memref<4xi32>
      %e = arith.cmpi eq, %j, %c1 : index
      scf.if %e {
        memref.dealloc %t : memref<4xi32>
      }
    }
  }
  %r = memref.load %a[%c0] : memref<4xi32>
  return %r : i32
}
// -----
// a_load_sinks_into_a_cycle_of_blocks_that_frees
func.func @f(%a: memref<4xi32>, %x: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloc() : memref<4xi32>
  memref.store %x, %t[%c0] : memref<4xi32>
  %o = arith.subi %n, %c1 : index
  scf.for %i = %c0 to %o step %c1 {
    scf.execute_region {
      %v = memref.load %t[%c0] : memref<4xi32>  // before only
      cf.br ^h(%c0 : index)
    ^h(%j: index):
      // after: %w = memref.load %t[%c0] : memref<4xi32>
      memref.store %v, %a[%c0] : memref<4xi32>  // before only
      // after: memref.store %w, %a[%c0] : memref<4xi32>
      %e = arith.cmpi eq, %j, %c0 : index
      cf.cond_br %e, ^f, ^x
    ^f:
      memref.dealloc %t : memref<4xi32>
      cf.br ^h(%c1 : index)
    ^x:
      scf.yield
    }
  }
  %r = memref.load %a[%c0] : memref<4xi32>
  return %r : i32
}
// -----
// a_region_has_the_number_of_an_affine_loop
memref.global @g : memref<4xi32> = dense<[1,2,3,4]>
func.func private @next() -> i32 {
  %c0 = arith.constant 0 : index
  %m = memref.get_global @g : memref<4xi32>
  %v = memref.load %m[%c0] : memref<4xi32>
  %w = arith.addi %v, %v : i32
  memref.store %w, %m[%c0] : memref<4xi32>
  return %v : i32
}
func.func @f(%a: memref<4xi32>, %x: i32, %c: i1, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = memref.alloc() : memref<4xi32>
  memref.store %x, %t[%c0] : memref<4xi32>
  %o = arith.subi %n, %c1 : index
  %d0 = arith.constant 0 : i32
  %d1 = arith.constant 1 : i32
  scf.for %i = %c0 to %o step %c1 {
    scf.for %l = %c0 to %c2 step %c1 {  // before only
      %v = memref.load %t[%c0] : memref<4xi32>  // before only
    }  // before only
    scf.if %c {
      %k0 = func.call @next() : () -> i32
    }
    scf.if %c {
      %k1 = func.call @next() : () -> i32
    }
    scf.if %c {
      %k2 = func.call @next() : () -> i32
    }
    scf.if %c {
      %k3 = func.call @next() : () -> i32
    }
    scf.if %c {
      %k4 = func.call @next() : () -> i32
    }
    scf.for %j = %c0 to %c2 step %c1 {
      %kk = func.call @next() : () -> i32
      // after: %w = memref.load %t[%c0] : memref<4xi32>
      memref.store %x, %a[%c0] : memref<4xi32>  // before only
      // after: memref.store %w, %a[%c0] : memref<4xi32>
      %e = arith.cmpi eq, %j, %c0 : index
      scf.if %e {
        memref.dealloc %t : memref<4xi32>
      }
    }
  }
  %r = memref.load %a[%c0] : memref<4xi32>
  return %r : i32
}
// -----
// new_poison_keeps_no_fact_of_its_trip
func.func private @usei(i32)
func.func @f(%a: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = memref.alloc() : memref<4xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    %e0 = arith.cmpi eq, %i, %c0 : index
    %e1 = arith.cmpi eq, %i, %c1 : index
    scf.if %e1 {
      %v = memref.load %t[%c0] : memref<4xi32>  // before only
      // after: %w = ub.poison : i32
      func.call @usei(%v) : (i32) -> ()  // before only
      // after: func.call @usei(%w) : (i32) -> ()
      memref.store %v, %a[%c0] : memref<4xi32>  // before only
      // after: memref.store %w, %a[%c0] : memref<4xi32>
    }
    scf.if %e0 {
      memref.store %x, %t[%c0] : memref<4xi32>
    }
  }
  %r = memref.load %a[%c0] : memref<4xi32>
  return %r : i32
}
// -----
// the_hosts_thread_is_not_the_devices
func.func @f(%m: memref<8xindex>) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %host = gpu.thread_id x
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %own = gpu.thread_id x  // before only
    memref.store %own, %m[%tx] : memref<8xindex>  // before only
    // after: memref.store %host, %m[%tx] : memref<8xindex>
    gpu.terminator
  }
  return
}
