// what_one_block_shows_holds_in_no_other
func.func @f(%m: memref<1xindex>, %i: index, %c: i1) -> index {
  // after: %k = arith.constant 0 : index
  cf.cond_br %c, ^a, ^b
^a:
  %v = memref.load %m[%i] : memref<1xindex>
  %t = memref.alloca(%i) : memref<?xindex>  // before only
  // after: %t = memref.alloca(%k) : memref<?xindex>
  return %v : index
^b:
  return %i : index  // before only
  // after: return %k : index
}
// -----
// last_trips_buffer_is_freed
func.func @f(%a: memref<4xindex>, %o: memref<4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %r = scf.for %k = %c0 to %c4 step %c1 iter_args(%p = %a) -> (memref<4xindex>) {
    %t = memref.alloc() : memref<4xindex>
    %v = memref.load %p[%c0] : memref<4xindex>
    memref.store %v, %o[%k] : memref<4xindex>
    memref.store %k, %t[%c0] : memref<4xindex>
    // after: memref.dealloc %t : memref<4xindex>
    scf.yield %t : memref<4xindex>
  }
  return
}
// -----
// index_comes_from_another_load
func.func @f(%x: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %m = memref.alloca() : memref<4xindex>
  %a = memref.alloca() : memref<4xindex>
  memref.store %c0, %a[%c0] : memref<4xindex>
  memref.store %c1, %a[%c1] : memref<4xindex>
  memref.store %c2, %m[%c0] : memref<4xindex>
  memref.store %c4, %m[%c1] : memref<4xindex>
  %r = scf.for %k = %c0 to %c4 step %c1 iter_args(%s = %c0) -> (index) {
    %i = memref.load %a[%c0] : memref<4xindex>
    %j = memref.load %a[%c1] : memref<4xindex>
    %v = memref.load %m[%i] : memref<4xindex>  // before only
    // after: %v = memref.load %m[%j] : memref<4xindex>
    scf.yield %v : index
  }
  return %r : index
}
// -----
// loop_becomes_an_unordered_copy
func.func @f(%a: memref<4xindex>, %b: memref<4xindex>) {
  %c0 = arith.constant 0 : index  // before only
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  // after: linalg.copy ins(%a : memref<4xindex>) outs(%b : memref<4xindex>)
  %c4 = arith.constant 4 : index  // before only
  scf.for %k = %c0 to %c4 step %c1 {  // before only
    %v = memref.load %a[%k] : memref<4xindex>  // before only
    memref.store %v, %b[%k] : memref<4xindex>  // before only
  }  // before only
  return
}
// -----
// load_beyond_a_selected_cast
func.func @f(%o: memref<4xindex>, %c: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = memref.alloca() : memref<1xindex>
  %w = memref.reinterpret_cast %t to offset: [0], sizes: [4], strides: [1] : memref<1xindex> to memref<4xindex>
  %s = arith.select %c, %w, %o : memref<4xindex>
  memref.store %c1, %s[%c0] : memref<4xindex>
  // after: %v = memref.load %s[%c2] : memref<4xindex>
  return
}
// -----
// stores_that_may_alias_are_swapped
func.func @f(%a: memref<4xindex>, %b: memref<4xindex>, %x: index, %y: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  // after: memref.store %y, %b[%c0] : memref<4xindex>
  memref.store %x, %a[%c0] : memref<4xindex>
  memref.store %y, %b[%c0] : memref<4xindex>  // before only
  return
}
// -----
// unit_stride_is_read
func.func @f(%a: memref<4xindex>) -> index {
  %v = memref.reinterpret_cast %a to offset: [0], sizes: [1], strides: [1] : memref<4xindex> to memref<1xindex, strided<[?]>>  // before only
  // after: %v = memref.reinterpret_cast %a to offset: [0], sizes: [1], strides: [2] : memref<4xindex> to memref<1xindex, strided<[?]>>
  %b, %o, %s, %t = memref.extract_strided_metadata %v : memref<1xindex, strided<[?]>> -> memref<index>, index, index, index
  return %t : index
}
// -----
// load_beyond_a_byte_view
func.func @f(%o: memref<4xindex>, %c: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = memref.alloca() : memref<8xi8>
  %w = memref.view %t[%c0][] : memref<8xi8> to memref<4xindex>
  memref.store %c1, %w[%c0] : memref<4xindex>
  // after: %v = memref.load %w[%c2] : memref<4xindex>
  return
}
// -----
// copy_from_a_larger_source
func.func @f(%a: memref<4xi32>, %b: memref<1xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  %size = arith.muli %n, %c1 : index  // before only
  // after: %size = arith.addi %n, %c1 : index
  %v = memref.reinterpret_cast %a to offset: [0], sizes: [%size], strides: [1] : memref<4xi32> to memref<?xi32>
  memref.copy %v, %b : memref<?xi32> to memref<1xi32>
  return
}
// -----
// a_cast_reaches_the_next_slice
func.func @f(%pool: memref<16xi8>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %a = memref.view %pool[%c0][] : memref<16xi8> to memref<i32>
  %b = memref.view %pool[%c4][] : memref<16xi8> to memref<i32>
  // after: %y = memref.load %b[] : memref<i32>
  %far = memref.reinterpret_cast %a to offset: [1], sizes: [], strides: [] : memref<i32> to memref<i32, strided<[], offset: 1>>
  memref.store %x, %far[] : memref<i32, strided<[], offset: 1>>
  %y = memref.load %b[] : memref<i32>  // before only
  return %y : i32
}
// -----
// an_empty_expansion_has_the_wrong_sizes
func.func @f(%a: memref<?x0xf32>, %n: index) {
  // after: %v = memref.expand_shape %a [[0, 1], [2]] output_shape [3, 2, 0] : memref<?x0xf32> into memref<?x2x0xf32>
  return
}
// -----
// reduction_is_called_parallel
func.func @f(%a: memref<3x2xi32>, %sums: memref<3xi32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}  // before only
      // after: iterator_types = ["parallel", "parallel"]}
      ins(%a : memref<3x2xi32>) outs(%sums : memref<3xi32>) {
  ^bb0(%x: i32, %sum: i32):
    %next = arith.addi %x, %sum : i32
    linalg.yield %next : i32
  }
  return
}
// -----
// store_races_in_a_parallel_body
func.func @f(%a: memref<2xi32>, %k: i32) -> memref<2xi32> {
  %out = memref.alloc() : memref<2xi32>
  %cell = memref.alloca() : memref<i32>
  linalg.map ins(%a : memref<2xi32>) outs(%out : memref<2xi32>) (%x: i32, %old: i32) {
    // after: memref.store %k, %cell[] : memref<i32>
    linalg.yield %x : i32
  }
  return %out : memref<2xi32>
}
// -----
// a_buffer_is_hoisted_but_its_dealloc_is_not
func.func @f(%m: memref<4xindex>) {
  // after: %t = memref.alloc() : memref<1xindex>
  affine.for %i = 0 to 4 {
    %t = memref.alloc() : memref<1xindex>  // before only
    affine.store %i, %t[0] : memref<1xindex>
    %x = affine.load %t[0] : memref<1xindex>
    affine.store %x, %m[%i] : memref<4xindex>
    memref.dealloc %t : memref<1xindex>
  }
  return
}
// -----
// a_size_comes_from_another_buffer
func.func @f(%c: i1) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %p = memref.alloca(%c1) : memref<?xi32>
  %q = memref.alloca(%c4) : memref<?xi32>
  %s = arith.select %c, %p, %q : memref<?xi32>  // before only
  // after: %s = arith.select %c, %q, %p : memref<?xi32>
  %n = memref.dim %s, %c0 : memref<?xi32>
  return %n : index
}
// -----
// an_allocation_gets_another_offset
func.func @f() -> index {
  %k = arith.constant 1 : index  // before only
  // after: %k = arith.constant 2 : index
  %t = memref.alloca()[%k] : memref<4xi32, strided<[1], offset: ?>>
  %m:4 = memref.extract_strided_metadata %t : memref<4xi32, strided<[1], offset: ?>> -> memref<i32>, index, index, index
  return %m#1 : index
}
// -----
// a_flag_is_first_used_in_a_loop_that_is_not_affine
func.func private @bump(%m: memref<i32>) {
  %v = memref.load %m[] : memref<i32>
  %w = arith.addi %v, %v : i32
  memref.store %w, %m[] : memref<i32>
  return
}
func.func @f(%a: memref<2xi32>, %x: i32) -> i32 {
  %u = memref.alloca() : memref<i32>
  memref.store %x, %u[] : memref<i32>
  %l = affine.load %a[0] : memref<2xi32>  // before only
  // after: %l = affine.load %a[1] : memref<2xi32>
  %k = arith.constant 1000 : i32
  %e = arith.cmpi eq, %l, %k : i32
  affine.for %i = 0 to 2 {
    scf.if %e { func.call @bump(%u) : (memref<i32>) -> () }
  }
  %v = memref.load %u[] : memref<i32>
  return %v : i32
}
// -----
// a_buffer_is_hoisted_out_of_a_branch_that_frees_it
func.func @f(%c: i1) {
  // after: %t = memref.alloc() : memref<i32>
  %false = arith.constant false
  scf.if %false {
    %t = memref.alloc() : memref<i32>  // before only
    memref.dealloc %t : memref<i32>
  }
  return
}
