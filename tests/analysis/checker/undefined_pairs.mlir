// a_buffer_is_hoisted_out_of_a_parallel_loop
func.func @f(%a: memref<4xindex>) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
  // after: %t = memref.alloca() : memref<index>
  // after: scf.parallel (%i) = (%c0) to (%c4) step (%c1) {

scf.parallel (%i) = (%c0) to (%c4) step (%c1) {  // before only
%t = memref.alloca() : memref<index>  // before only
memref.store %i, %t[] : memref<index>
%x = memref.load %t[] : memref<index>
memref.store %x, %a[%i] : memref<4xindex>
 }
return }
// -----
// calls_become_parallel
func.func @g(%a: memref<index>, %i: index) {
%x = memref.load %a[] : memref<index>
%y = arith.addi %x, %i : index
memref.store %y, %a[] : memref<index>
return }
func.func @f(%a: memref<index>) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
scf.for %i = %c0 to %c4 step %c1 {  // before only
  // after: scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
func.call @g(%a, %i) : (memref<index>, index) -> ()
}
return }
// -----
// atomics_become_parallel
func.func @f(%a: memref<i64>) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
scf.for %i = %c0 to %c4 step %c1 {  // before only
  // after: scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
%j = arith.index_cast %i : index to i64
%o = memref.atomic_rmw assign %j, %a[] : (i64, memref<i64>) -> i64
}
return }
// -----
// a_free_becomes_parallel
func.func @f(%o: memref<4xi32>, %z: i32) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%c3 = arith.constant 3 : index
%t = memref.alloc() : memref<i32>
memref.store %z, %t[] : memref<i32>
scf.for %i = %c0 to %c4 step %c1 {  // before only
  // after: scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
%last = arith.cmpi eq, %i, %c3 : index
%x = memref.load %t[] : memref<i32>
scf.if %last { memref.dealloc %t : memref<i32> }
memref.store %x, %o[%i] : memref<4xi32> }
return }
// -----
// a_load_follows_a_call_that_may_free
func.func private @release(memref<i32>, index)
func.func @f(%t: memref<i32>, %o: memref<4xi32>) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
scf.for %i = %c0 to %c1 step %c1 {
%x = memref.load %t[] : memref<i32>
func.call @release(%t, %i) : (memref<i32>, index) -> ()
 }  // before only
  // after: %y = memref.load %t[] : memref<i32> }
return }
// -----
// a_load_follows_the_free_of_its_trip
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
  // after: scf.if %last { memref.dealloc %t : memref<4xi32> }
  // after: %x = memref.load %t[%c0] : memref<4xi32>

%x = memref.load %t[%c0] : memref<4xi32>  // before only
scf.if %last { memref.dealloc %t : memref<4xi32> }  // before only
memref.store %x, %o[%i] : memref<4xi32> }
return }
// -----
// a_free_is_repeated
func.func @f() {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%t = memref.alloc() : memref<i32>
scf.for %i = %c0 to %c4 step %c1 {  }  // before only
  // after: scf.for %i = %c0 to %c4 step %c1 { memref.dealloc %t : memref<i32> }
return }
// -----
// an_allocation_shrinks_under_a_vector
func.func @f(%z: vector<4xi32>) -> vector<4xi32> {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%t = memref.alloc(%c4) : memref<?xi32>  // before only
  // after: %t = memref.alloc(%c2) : memref<?xi32>
vector.store %z, %t[%c0] : memref<?xi32>, vector<4xi32>
%x = vector.load %t[%c0] : memref<?xi32>, vector<4xi32>
return %x : vector<4xi32> }
// -----
// a_promised_alignment_is_dropped
func.func @f(%z: vector<8xf32>) -> vector<8xf32> {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%t = memref.alloc() {alignment = 64} : memref<8xf32>  // before only
  // after: %t = memref.alloc()  : memref<8xf32>
vector.store %z, %t[%c0] {alignment = 64} : memref<8xf32>, vector<8xf32>
%x = vector.load %t[%c0] {alignment = 64} : memref<8xf32>, vector<8xf32>
return %x : vector<8xf32> }
// -----
// a_callee_reads_another_unit_stride
func.func @g(%v: memref<1xi32, strided<[?]>>) -> index {
%p, %o, %n, %s = memref.extract_strided_metadata %v : memref<1xi32, strided<[?]>> -> memref<i32>, index, index, index
return %s : index }
func.func @f(%a: memref<8xi32>) -> index {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%v = memref.reinterpret_cast %a to offset: [0], sizes: [1], strides: [%c2] : memref<8xi32> to memref<1xi32, strided<[?]>>  // before only
  // after: %v = memref.reinterpret_cast %a to offset: [0], sizes: [1], strides: [%c4] : memref<8xi32> to memref<1xi32, strided<[?]>>
%s = func.call @g(%v) : (memref<1xi32, strided<[?]>>) -> index
return %s : index }
// -----
// a_mask_is_inverted
func.func @f(%a: memref<?xi32>, %m: vector<4xi1>, %p: vector<4xi32>) -> vector<4xi32> {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
%t = arith.constant dense<true> : vector<4xi1>
%x = vector.maskedload %a[%c0], %m, %p : memref<?xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  // before only
  // after: %n = arith.xori %m, %t : vector<4xi1>
  // after: %y = vector.maskedload %a[%c0], %n, %p : memref<?xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  // after: %s = memref.alloca() : memref<4xi32>
  // after: vector.store %y, %s[%c0] : memref<4xi32>, vector<4xi32>
return %x : vector<4xi32> }
// -----
// an_identity_may_be_poison
func.func @f(%x: f32) -> f32 {
%o = arith.constant 1.0 : f32
  // after: %y = arith.mulf %x, %o fastmath<nnan> : f32
return %x : f32 }  // before only
  // after: return %y : f32 }
// -----
// a_library_call_is_gained
func.func @f(%a: memref<4xf32>) {
linalg.generic {indexing_maps=[affine_map<(i)->(i)>], iterator_types=["parallel"]} outs(%a: memref<4xf32>) {  // before only
  // after: linalg.generic {indexing_maps=[affine_map<(i)->(i)>], iterator_types=["parallel"], library_call="evil"} outs(%a: memref<4xf32>) {
^bb0(%x: f32):
%y = arith.negf %x : f32
linalg.yield %y : f32 }
return }
// -----
// right_unless_memory_is_freed
func.func @f(%c: i1, %x: i32, %y: i32) -> i32 {
%t = memref.alloc() : memref<i32>
scf.if %c { memref.dealloc %t : memref<i32> }
memref.store %x, %t[] : memref<i32>
%r = arith.select %c, %y, %x : i32  // before only
return %r : i32 }  // before only
  // after: return %x : i32 }
// -----
// right_unless_trips_race
func.func @f(%n: index, %o: memref<index>) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c4 = arith.constant 4 : index
scf.parallel (%i) = (%c0) to (%n) step (%c1) { memref.store %i, %o[] : memref<index> }  // before only
  // after: scf.parallel (%i) = (%c0) to (%n) step (%c1) { memref.store %c0, %o[] : memref<index> }
return }
// -----
// a_truncation_gains_nsw
func.func @f(%x: i64, %m: memref<8xi32>) -> (i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %t = arith.trunci %x  : i64 to i32  // before only
  // after: %t = arith.trunci %x overflow<nsw> : i64 to i32
  %z = arith.constant 0 : i32
  %c = arith.cmpi slt, %t, %z : i32
  scf.if %c { memref.store %z, %m[%c0] : memref<8xi32> }
  %v = memref.load %m[%c0] : memref<8xi32>
  return %v : i32
}
// -----
// an_unsigned_loop_becomes_signed
func.func @f(%x: i8, %m: memref<i8>) -> () {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %a = arith.constant 0 : i8
  %b = arith.constant 127 : i8
  %s = arith.constant 100 : i8
  scf.for unsigned %i = %a to %b step %s : i8 { memref.store %i, %m[] : memref<i8> }  // before only
  // after: scf.for  %i = %a to %b step %s : i8 { memref.store %i, %m[] : memref<i8> }
  return
}
// -----
// an_unsigned_loop_is_taken_to_overflow
func.func @f(%n: index, %m: memref<8xi32>) -> (index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %a = arith.constant 0 : i8
  %b = arith.constant 127 : i8
  %s = arith.constant 100 : i8
  %c = arith.cmpi sgt, %n, %c0 : index
  // after: %n0 = arith.minsi %n, %c0 : index
  scf.if %c { scf.for unsigned %i = %a to %b step %s : i8 { %j = arith.extui %i : i8 to i32  // before only
  memref.store %j, %m[%c0] : memref<8xi32> } }  // before only
  return %n : index  // before only
  // after: return %n0 : index
}
// -----
// a_dividend_may_overflow
func.func @f(%x: index) -> (index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %r = arith.ceildivsi %x, %c4 : index  // before only
  // after: %r = affine.apply affine_map<(d) -> ((d + 3) floordiv 4)>(%x)
  return %r : index
}
// -----
// a_poison_index_wraps_to_zero
func.func @f(%m: memref<8xi32>) -> (i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  // after: %p = ub.poison : index
  // after: %k = arith.constant 4294967296 : index
  // after: %q = arith.muli %p, %k : index
  // after: %i = arith.muli %q, %k : index
  %v = memref.load %m[%c0] : memref<8xi32>  // before only
  // after: %v = memref.load %m[%i] : memref<8xi32>
  return %v : i32
}
// -----
// right_unless_the_assertion_fails
func.func @f(%a: memref<i32>, %x: i32, %y: i32) {
%true = arith.constant true
memref.store %x, %a[] : memref<i32>  // before only
  // after: memref.store %y, %a[] : memref<i32>
cf.assert %true, "holds"
memref.store %x, %a[] : memref<i32>
return }
// -----
// right_since_both_buffers_have_that_size
func.func @f(%c: i1) -> index {
%c0 = arith.constant 0 : index
%c4 = arith.constant 4 : index
%p = memref.alloca(%c4) : memref<?xi32>
%q = memref.alloca(%c4) : memref<?xi32>
%s = arith.select %c, %p, %q : memref<?xi32>
%n = memref.dim %s, %c0 : memref<?xi32>
return %n : index }  // before only
  // after: return %c4 : index }
// -----
// right_since_the_argument_is_freed
func.func @f(%a: memref<i32>, %x: i32, %y: i32) {
memref.store %x, %a[] : memref<i32>  // before only
  // after: memref.store %y, %a[] : memref<i32>
memref.dealloc %a : memref<i32>
return }
// -----
// right_since_the_program_has_ended
func.func private @exit(i32)
func.func @f(%x: i32, %y: i32) -> i32 {
call @exit(%x) : (i32) -> ()
return %x : i32 }  // before only
  // after: return %y : i32 }
// -----
// right_since_a_constant_is_written
memref.global "private" constant @k : memref<i32> = dense<1>
func.func @f(%x: i32, %y: i32) -> i32 {
%k = memref.get_global @k : memref<i32>
memref.store %x, %k[] : memref<i32>
return %x : i32 }  // before only
  // after: return %y : i32 }
// -----
// a_float_that_cannot_be_computed
func.func @f(%x: f80, %y: f80) -> f80 {
return %x : f80 }  // before only
  // after: return %y : f80 }
