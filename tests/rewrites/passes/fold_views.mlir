// passes: fold-views

// has: memref.load %m[%i, %sum] {alignment = 4 : i64, nontemporal = true, my.tag} : memref<4x8xf32> loc("model.py":3:1)
func.func @hints_and_location(%m: memref<4x8xf32>, %i: index, %j: index) -> f32 {
  %v = memref.subview %m[0, 2] [4, 4] [1, 1] : memref<4x8xf32> to memref<4x4xf32, strided<[8, 1], offset: 2>>
  %x = memref.load %v[%i, %j] {alignment = 4 : i64, nontemporal = true, my.tag} : memref<4x4xf32, strided<[8, 1], offset: 2>> loc("model.py":3:1)  // applied: access-folded
  return %x : f32
}

// -----
// has: affine.load %m[%i floordiv 4, %i mod 4]
// has: affine.store %x, %out[%i * 2 + 1]
func.func @affine_stays_affine(%m: memref<3x4xf32>, %out: memref<30xf32>) {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<3x4xf32> into memref<12xf32>
  %odd = memref.subview %out[1] [12] [2] : memref<30xf32> to memref<12xf32, strided<[2], offset: 1>>
  affine.for %i = 0 to 12 {
    %x = affine.load %flat[%i] : memref<12xf32>  // applied: access-folded
    affine.store %x, %odd[%i] : memref<12xf32, strided<[2], offset: 1>>  // applied: access-folded
  }
  return
}

// -----
// has: memref.store %x
func.func @affine_access_with_an_offset_that_is_no_symbol(%m: memref<30xf32>, %offsets: memref<4xindex>, %x: f32) {
  affine.for %i = 0 to 4 {
    %at = affine.load %offsets[%i] : memref<4xindex>
    %v = memref.subview %m[%at] [4] [1] : memref<30xf32> to memref<4xf32, strided<[1], offset: ?>>
    affine.store %x, %v[%i] : memref<4xf32, strided<[1], offset: ?>>  // applied: access-folded
  }
  return
}

// -----
// has: scf.for %i
// has: arith.muli %i, %c4
// has: scf.for %j
// lacks: divsi
func.func @ranges_drop_divisions(%m: memref<2x12xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %v = memref.reinterpret_cast %m to offset: [12], sizes: [3, 4], strides: [4, 1] : memref<2x12xf32> to memref<3x4xf32, strided<[4, 1], offset: 12>>
  scf.for %i = %c0 to %c3 step %c1 {
    scf.for %j = %c0 to %c4 step %c1 {
      memref.store %x, %v[%i, %j] : memref<3x4xf32, strided<[4, 1], offset: 12>>  // applied: access-folded
    }
  }
  return
}

// -----
// lacks: divsi
func.func @loop_is_split(%m: memref<3x4xf32>, %out: memref<12xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c12 = arith.constant 12 : index
  %flat = memref.collapse_shape %m [[0, 1]] : memref<3x4xf32> into memref<12xf32>
  scf.for %i = %c0 to %c12 step %c1 {
    %x = memref.load %flat[%i] : memref<12xf32>  // applied: loop-split access-folded
    memref.store %x, %out[%i] : memref<12xf32>
  }
  return
}

// -----
// An offset that may have wrapped around is not taken apart into its factors.
// has: arith.divsi
// assumes: view-within-base
func.func @wrapping_offset(%m: memref<4x8xf32>, %row: index, %j: index) -> f32 {
  %c8 = arith.constant 8 : index
  %at = arith.muli %row, %c8 : index
  %v = memref.reinterpret_cast %m to offset: [%at], sizes: [8], strides: [1] : memref<4x8xf32> to memref<8xf32, strided<[1], offset: ?>>
  %x = memref.load %v[%j] : memref<8xf32, strided<[1], offset: ?>>  // applied: access-folded
  return %x : f32
}

// -----
// The base may have gaps, so it is not assumed that the row is one of its own.
// has: memref.load %row[
func.func @subview_after_expand_strided_metadata(%m: memref<?x?xf32, strided<[?, ?], offset: ?>>, %r: index, %j: index) -> f32 {
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m : memref<?x?xf32, strided<[?, ?], offset: ?>> -> memref<f32>, index, index, index, index, index  // applied: descriptor-folded
  %at = affine.apply affine_map<()[s0, s1, s2] -> (s0 + s1 * s2)>()[%offset, %r, %strides#0]
  %row = memref.reinterpret_cast %base to offset: [%at], sizes: [%sizes#1], strides: [%strides#1] : memref<f32> to memref<?xf32, strided<[?], offset: ?>>
  %x = memref.load %row[%j] : memref<?xf32, strided<[?], offset: ?>>  // missed: not-indexable
  return %x : f32
}

// -----
// has: arith.muli %dim
// lacks: collapse_shape
func.func @size_of_a_view(%m: memref<?x4xf32>) -> index {
  %c0 = arith.constant 0 : index
  %flat = memref.collapse_shape %m [[0, 1]] : memref<?x4xf32> into memref<?xf32>
  %n = memref.dim %flat, %c0 : memref<?xf32>  // applied: descriptor-folded
  return %n : index
}

// -----
// unchecked: the callee has no body
func.func private @callee(memref<4xf32, strided<[1]>>)
func.func @views_that_escape(%m: memref<8xf32>, %x: f32) {
  %called = memref.subview %m[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>  // missed: view-escapes
  call @callee(%called) : (memref<4xf32, strided<[1]>>) -> ()
  %opaque = memref.subview %m[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>  // missed: view-escapes
  %tensor = bufferization.to_tensor %opaque : memref<4xf32, strided<[1], offset: 4>> to tensor<4xf32>
  return
}

// -----
// A cast counts from the base pointer, so this one starts before the argument does.
func.func @before_the_first_element(%m: memref<4xf32, strided<[1], offset: 8>>, %i: index) -> f32 {
  %v = memref.reinterpret_cast %m to offset: [1], sizes: [4], strides: [1] : memref<4xf32, strided<[1], offset: 8>> to memref<4xf32, strided<[1], offset: 1>>
  %x = memref.load %v[%i] : memref<4xf32, strided<[1], offset: 1>>  // missed: outside-base
  return %x : f32
}

// -----
// Several indices could have this address, and only the strides at run time would tell which is in bounds.
func.func @literal_cast_of_dynamic_strides(%m: memref<?x6x?xf32, strided<[1, 2, ?], offset: ?>>, %i: index) -> f32 {
  %v = memref.reinterpret_cast %m to offset: [11], sizes: [5], strides: [1] : memref<?x6x?xf32, strided<[1, 2, ?], offset: ?>> to memref<5xf32, strided<[1], offset: 11>>
  %x = memref.load %v[%i] : memref<5xf32, strided<[1], offset: 11>>  // missed: not-indexable
  return %x : f32
}

// -----
func.func @base_pointer_of_a_scalar_at_a_dynamic_offset(%m: memref<i32, strided<[], offset: ?>>) -> i32 {
  %base, %offset = memref.extract_strided_metadata %m : memref<i32, strided<[], offset: ?>> -> memref<i32>, index
  %x = memref.load %base[] : memref<i32>  // missed: may-leave-base
  return %x : i32
}

// -----
// has: affine.store %x, %m[%i * 3 + %j]
func.func @inside_affine_parallel(%m: memref<6xi32>, %x: i32) {
  %v = memref.expand_shape %m [[0, 1]] output_shape [2, 3] : memref<6xi32> into memref<2x3xi32>
  affine.parallel (%i, %j) = (0, 0) to (2, 3) {
    affine.store %x, %v[%i, %j] : memref<2x3xi32>  // applied: access-folded
  }
  return
}

// -----
// Only the cast shows that the base has one element, so it has no index to take an excess.
func.func @base_of_one_element_by_a_cast(%m: memref<1x?xi32, strided<[?, 0], offset: ?>>) -> i32 {
  %one = memref.cast %m : memref<1x?xi32, strided<[?, 0], offset: ?>> to memref<1x1xi32, strided<[-3, ?], offset: 1>>
  %v = memref.reinterpret_cast %one to offset: [0], sizes: [], strides: [] : memref<1x1xi32, strided<[-3, ?], offset: 1>> to memref<i32>
  %x = memref.load %v[] : memref<i32>  // missed: not-indexable
  return %x : i32
}
