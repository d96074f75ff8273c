// passes: fold-views, cleanup
// has: vector.load %m[
// has: {alignment = 4 : i64, nontemporal = true} : memref<4x8xi32>, vector<4xi32>
// has: vector.store %x, %m[
// lacks: subview
func.func @vectors_in_a_tile(%m: memref<4x8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = memref.subview %m[1, 2] [2, 5] [1, 1] : memref<4x8xi32> to memref<2x5xi32, strided<[8, 1], offset: 10>>
  %x = vector.load %v[%c0, %c1] {alignment = 4 : i64, nontemporal = true} : memref<2x5xi32, strided<[8, 1], offset: 10>>, vector<4xi32>  // applied: access-folded
  vector.store %x, %v[%c1, %c0] : memref<2x5xi32, strided<[8, 1], offset: 10>>, vector<4xi32>  // applied: access-folded
  return
}
// -----
// Lanes that have consecutive addresses may run on into the next row. The index may be negative.
// has: arith.divsi
// has: vector.maskedload %m[
// has: vector.compressstore %m[
// lacks: collapse_shape
func.func @masked_across_rows(%m: memref<4x8xi32>, %i: index, %n: index, %else: vector<8xi32>) {
  %c6 = arith.constant 6 : index
  %v = memref.collapse_shape %m [[0, 1]] : memref<4x8xi32> into memref<32xi32>
  %k = vector.create_mask %n : vector<8xi1>
  %x = vector.maskedload %v[%i], %k, %else : memref<32xi32>, vector<8xi1>, vector<8xi32> into vector<8xi32>  // applied: access-folded
  vector.compressstore %v[%c6], %k, %x : memref<32xi32>, vector<8xi1>, vector<8xi32>  // applied: access-folded
  return
}
// -----
// has: affine.vector_load %m[%i * 8 + 4] : memref<32xi32>, vector<4xi32>
// has: affine.vector_store %x, %m[%i * 8] : memref<32xi32>, vector<4xi32>
func.func @affine_vectors(%m: memref<32xi32>) {
  %v = memref.expand_shape %m [[0, 1]] output_shape [4, 8] : memref<32xi32> into memref<4x8xi32>
  affine.for %i = 0 to 4 {
    %x = affine.vector_load %v[%i, 4] : memref<4x8xi32>, vector<4xi32>  // applied: access-folded
    affine.vector_store %x, %v[%i, 0] : memref<4x8xi32>, vector<4xi32>  // applied: access-folded
  }
  return
}
// -----
// A product of two values has no affine form.
// has: = vector.load %m[
func.func @affine_vector_at_a_dynamic_step(%m: memref<8x4xi32>, %step: index, %i: index) -> vector<4xi32> {
  %v = memref.subview %m[0, 0] [2, 4] [%step, 1] : memref<8x4xi32> to memref<2x4xi32, strided<[?, 1]>>
  %x = affine.vector_load %v[symbol(%i), 0] : memref<2x4xi32, strided<[?, 1]>>, vector<4xi32>  // applied: access-folded
  return %x : vector<4xi32>
}
// -----
// has: permutation_map = affine_map<(d0, d1) -> (d1, 0, d0)>} : memref<4x6xi32>
func.func @transfer_through_a_transpose(%m: memref<4x6xi32>) -> vector<2x2x3xi32> {
  %c1 = arith.constant 1 : index
  %pad = ub.poison : i32
  %v = memref.transpose %m (i, j) -> (j, i) : memref<4x6xi32> to memref<6x4xi32, strided<[1, 6]>>
  %x = vector.transfer_read %v[%c1, %c1], %pad {in_bounds = [true, true, true], permutation_map = affine_map<(i, j) -> (i, 0, j)>} : memref<6x4xi32, strided<[1, 6]>>, vector<2x2x3xi32>  // applied: access-folded
  return %x : vector<2x2x3xi32>
}
// -----
func.func @mask_through_a_transpose(%m: memref<4x4xi32>, %pad: i32) -> vector<2x2xi32> {
  %c1 = arith.constant 1 : index
  %k = vector.constant_mask [1, 2] : vector<2x2xi1>
  %v = memref.transpose %m (i, j) -> (j, i) : memref<4x4xi32> to memref<4x4xi32, strided<[1, 4]>>
  %x = vector.transfer_read %v[%c1, %c1], %pad, %k {in_bounds = [true, true]} : memref<4x4xi32, strided<[1, 4]>>, vector<2x2xi32>  // missed: lanes-differ
  return %x : vector<2x2xi32>
}
// -----
// The view ends where the base does, so the same lanes are padded.
// has: vector.transfer_read %m[%c6], %pad : memref<8xi32>, vector<4xi32>
func.func @padding_at_a_shared_end(%m: memref<8xi32>, %pad: i32) -> vector<4xi32> {
  %c2 = arith.constant 2 : index
  %v = memref.subview %m[4] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 4>>
  %x = vector.transfer_read %v[%c2], %pad : memref<4xi32, strided<[1], offset: 4>>, vector<4xi32>  // applied: access-folded
  return %x : vector<4xi32>
}
// -----
// The base goes on after the view, so it would give elements in the place of the padding.
func.func @padding_ahead_of_the_end(%m: memref<8xi32>, %pad: i32) -> vector<4xi32> {
  %c2 = arith.constant 2 : index
  %v = memref.subview %m[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  %x = vector.transfer_read %v[%c2], %pad : memref<4xi32, strided<[1]>>, vector<4xi32>  // missed: bounds-differ
  return %x : vector<4xi32>
}
// -----
func.func @lanes_at_a_step(%m: memref<16xi32>, %x: vector<4xi32>) {
  %c0 = arith.constant 0 : index
  %v = memref.subview %m[0] [4] [2] : memref<16xi32> to memref<4xi32, strided<[2]>>
  vector.transfer_write %x, %v[%c0] {in_bounds = [true]} : vector<4xi32>, memref<4xi32, strided<[2]>>  // missed: lanes-differ
  return
}
// -----
func.func @transfer_across_rows(%m: memref<4x4xi32>, %x: vector<4xi32>) {
  %c2 = arith.constant 2 : index
  %v = memref.collapse_shape %m [[0, 1]] : memref<4x4xi32> into memref<16xi32>
  vector.transfer_write %x, %v[%c2] {in_bounds = [true]} : vector<4xi32>, memref<16xi32>  // missed: lanes-differ
  return
}
// -----
// has: vector.transfer_write %x, %m[
func.func @transfers_that_tile_the_rows(%m: memref<4x8xi32>, %x: vector<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %v = memref.collapse_shape %m [[0, 1]] : memref<4x8xi32> into memref<32xi32>
  scf.for %i = %c0 to %c8 step %c1 {
    %at = arith.muli %i, %c4 : index
    vector.transfer_write %x, %v[%at] {in_bounds = [true]} : vector<4xi32>, memref<32xi32>  // applied: access-folded
  }
  return
}
// -----
// The rows of a load are those of the last dimensions, and this view skips every other one.
func.func @rows_at_a_step(%m: memref<4x4xi32>) -> vector<2x4xi32> {
  %c0 = arith.constant 0 : index
  %v = memref.subview %m[0, 0] [2, 4] [2, 1] : memref<4x4xi32> to memref<2x4xi32, strided<[8, 1]>>
  %x = vector.load %v[%c0, %c0] : memref<2x4xi32, strided<[8, 1]>>, vector<2x4xi32>  // missed: lanes-differ
  return %x : vector<2x4xi32>
}
// -----
func.func @base_without_a_unit_stride(%m: memref<4x4xi32, strided<[1, 4]>>) -> vector<4xi32> {
  %c0 = arith.constant 0 : index
  %v = memref.transpose %m (i, j) -> (j, i) : memref<4x4xi32, strided<[1, 4]>> to memref<4x4xi32, strided<[4, 1]>>
  %x = vector.load %v[%c0, %c0] : memref<4x4xi32, strided<[4, 1]>>, vector<4xi32>  // missed: lanes-differ
  return %x : vector<4xi32>
}
// -----
// With no lane to load, the rows may be empty, and an index must not be divided by their length.
// args: arg0:sizes=2,0 0 0
func.func @masked_in_rows_that_may_be_empty(%m: memref<?x?xi32>, %i: index, %n: index) -> vector<4xi32> {
  %else = arith.constant dense<0> : vector<4xi32>
  %v = memref.collapse_shape %m [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  %k = vector.create_mask %n : vector<4xi1>
  %x = vector.maskedload %v[%i], %k, %else : memref<?xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>  // missed: bounds-differ
  return %x : vector<4xi32>
}
// -----
// has: arith.divsi
// has: vector.load %m[
func.func @unmasked_in_dynamic_rows(%m: memref<?x?xi32>, %i: index) -> vector<2xi32> {
  %v = memref.collapse_shape %m [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  %x = vector.load %v[%i] : memref<?xi32>, vector<2xi32>  // applied: access-folded
  return %x : vector<2xi32>
}
// -----
// has: memref.prefetch %m[
// has: memref.atomic_rmw maxs %x, %m[
// lacks: subview
func.func @atomic_and_prefetch(%m: memref<4x8xi32>, %i: index, %x: i32) -> i32 {
  %v = memref.subview %m[0, 3] [4, 1] [1, 1] : memref<4x8xi32> to memref<4xi32, strided<[8], offset: 3>>
  memref.prefetch %v[%i], write, locality<2>, data : memref<4xi32, strided<[8], offset: 3>>  // applied: access-folded
  %old = memref.atomic_rmw maxs %x, %v[%i] : (i32, memref<4xi32, strided<[8], offset: 3>>) -> i32  // applied: access-folded
  return %old : i32
}
// -----
// The mask is the parent's, and its region holds just one op.
func.func @in_a_mask_op(%m: memref<8xi32>, %k: vector<4xi1>, %x: vector<4xi32>, %i: index) {
  %v = memref.subview %m[2] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 2>>
  "vector.mask"(%k) ({
    vector.transfer_write %x, %v[%i] {in_bounds = [true]} : vector<4xi32>, memref<4xi32, strided<[1], offset: 2>>  // missed: lanes-differ
    "vector.yield"() : () -> ()
  }) : (vector<4xi1>) -> ()
  return
}
// -----
// passes: forward-copies
// A transfer takes any layout, and pads by the shape alone.
// has: vector.transfer_read %m[
// lacks: memref.copy
func.func @transfer_from_a_copy(%m: memref<4xi32, strided<[2]>>, %i: index, %pad: i32) -> vector<4xi32> {
  %t = memref.alloca() : memref<4xi32>
  memref.copy %m, %t : memref<4xi32, strided<[2]>> to memref<4xi32>  // applied: forwarded-from-source
  %x = vector.transfer_read %t[%i], %pad : memref<4xi32>, vector<4xi32>
  return %x : vector<4xi32>
}
// -----
// passes: forward-copies
// The lanes run on into the next row, which lies elsewhere in the source.
func.func @load_from_a_copy(%m: memref<2x2xi32, strided<[4, 1]>>) -> vector<4xi32> {
  %c0 = arith.constant 0 : index
  %t = memref.alloca() : memref<2x2xi32>
  memref.copy %m, %t : memref<2x2xi32, strided<[4, 1]>> to memref<2x2xi32>  // missed: other-use
  %x = vector.load %t[%c0, %c0] : memref<2x2xi32>, vector<4xi32>
  return %x : vector<4xi32>
}
// -----
// passes: default
// LLVM lowers a transfer of rank 0 only if the last stride is 1.
// has: vector.transfer_read %v[]
// has: vector.transfer_read %t[
func.func @transfers_of_one_element(%m: memref<4xi32, strided<[2]>>, %pad: i32) -> (vector<i32>, vector<i32>) {
  %c1 = arith.constant 1 : index
  %v = memref.subview %m[1] [1] [1] : memref<4xi32, strided<[2]>> to memref<i32, strided<[], offset: 2>>
  %x = vector.transfer_read %v[], %pad : memref<i32, strided<[], offset: 2>>, vector<i32>  // missed: lanes-differ
  %t = memref.alloca() : memref<4xi32>
  memref.copy %m, %t : memref<4xi32, strided<[2]>> to memref<4xi32>  // missed: lanes-differ // applied: copy-elided
  %y = vector.transfer_read %t[%c1], %pad : memref<4xi32>, vector<i32>
  return %x, %y : vector<i32>, vector<i32>
}
// -----
// The masked axes would skip a dimension of the base, which LLVM 22 gets wrong.
// args:
// has: vector.shape_cast %k : vector<3x2xi1> to vector<3x1x2xi1>
// has: (d2, d0, d1)>} : memref<4x2x4xi32>, vector<2x3x1xi32>
// has: in_bounds = [false, false, true]} : vector<2x3x1xi32>, memref<4x2x4xi32>
func.func @masked_axes_with_a_gap(%m: memref<4x2x4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 7 : i32
  %k = arith.constant dense<[[true, false], [true, true], [false, true]]> : vector<3x2xi1>
  %l = vector.constant_mask [3, 1] : vector<3x2xi1>
  %v = memref.subview %m[0, 1, 0] [4, 1, 4] [1, 1, 1] : memref<4x2x4xi32> to memref<4x4xi32, strided<[8, 1], offset: 4>>
  %x = vector.transfer_read %v[%c0, %c0], %pad, %k {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (j, i)>} : memref<4x4xi32, strided<[8, 1], offset: 4>>, vector<2x3xi32>  // applied: access-folded
  vector.transfer_write %x, %v[%c1, %c1], %l {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<2x3xi32>, memref<4x4xi32, strided<[8, 1], offset: 4>>  // applied: access-folded
  return
}
// -----
// passes: forward-copies
// has: vector.transfer_read %m[%i]
func.func @transfer_at_any_place_in_a_copy(%m: memref<8xi32>, %i: index, %pad: i32) -> vector<4xi32> {
  %t = memref.alloca() : memref<8xi32>
  memref.copy %m, %t : memref<8xi32> to memref<8xi32>  // applied: forwarded-from-source
  %x = vector.transfer_read %t[%i], %pad {in_bounds = [true]} : memref<8xi32>, vector<4xi32>
  return %x : vector<4xi32>
}
// -----
// passes: forward-copies
// has: vector.transfer_write %x, %out[%i]
// has: vector.transfer_write %x, %out[%at]
// lacks: memref.copy
func.func @transfers_into_a_temporary(%out: memref<16xi32>, %x: vector<4xi32>, %at: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %t = memref.alloca() : memref<16xi32>
  scf.for %i = %c0 to %c16 step %c4 {
    vector.transfer_write %x, %t[%i] {in_bounds = [true]} : vector<4xi32>, memref<16xi32>
  }
  vector.transfer_write %x, %t[%at] {in_bounds = [true]} : vector<4xi32>, memref<16xi32>
  memref.copy %t, %out : memref<16xi32> to memref<16xi32>  // applied: forwarded-into-target
  return
}
// -----
// LLVM head rejects a vector.load on a memref with a negative stride.
func.func @base_that_runs_backwards(%m: memref<3x4xi32, strided<[-4, 1], offset: 8>>) -> vector<4xi32> {
  %c0 = arith.constant 0 : index
  %v = memref.subview %m[1, 0] [1, 4] [1, 1] : memref<3x4xi32, strided<[-4, 1], offset: 8>> to memref<4xi32, strided<[1], offset: 4>>
  %x = vector.load %v[%c0] : memref<4xi32, strided<[1], offset: 4>>, vector<4xi32>  // missed: lanes-differ
  return %x : vector<4xi32>
}
// -----
// The sums of the indices may wrap where no lane is on. The axis that the fold adds has one lane.
// has: vector.transfer_write %v, %m[%sum, %c0, %sum]
// lacks: subview
func.func @masked_write_with_any_strides(%m: memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>, %x: vector<2x3xi32>, %on: vector<2x3xi1>, %at: index, %n: index, %i: index) {
  %v = memref.subview %m[%at, 0, %at] [%n, 1, %n] [1, 1, 1] : memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  vector.transfer_write %x, %v[%i, %i], %on {in_bounds = [true, true]} : vector<2x3xi32>, memref<?x?xi32, strided<[?, ?], offset: ?>>  // applied: access-folded
  return
}
