// passes: elide-copies

// has: scf.for %i = %c0 to %c33
// has: scf.for %j = %c0 to %c4
// has: arith.addi %j, %c16
// has: memref.store %element, %base[%c0, %i, %sum]
// lacks: reinterpret_cast
func.func @window(%src: memref<1x33x4xf32>, %base: memref<1x33x42xf32>) {
  %v = memref.reinterpret_cast %base to offset: [16], sizes: [1, 33, 4], strides: [1386, 42, 1] : memref<1x33x42xf32> to memref<1x33x4xf32, strided<[1386, 42, 1], offset: 16>>
  memref.copy %src, %v : memref<1x33x4xf32> to memref<1x33x4xf32, strided<[1386, 42, 1], offset: 16>>  // applied: copy-elided
  return
}

// -----
// has: %base[%c1, %c2]
// lacks: scf.for
func.func @scalar_ignores_strides(%src: memref<1x1xi32>, %base: memref<3x5xi32>, %s: index) {
  %v = memref.reinterpret_cast %base to offset: [7], sizes: [1, 1], strides: [%s, %s] : memref<3x5xi32> to memref<1x1xi32, strided<[?, ?], offset: 7>>
  memref.copy %src, %v : memref<1x1xi32> to memref<1x1xi32, strided<[?, ?], offset: 7>>  // applied: copy-elided
  return
}

// -----
// has: %base[%c0, %sum, %c0]
// lacks: divsi
// assumes: view-within-base
func.func @dynamic_offset_in_one_dimension(%src: memref<3xi32>, %base: memref<1x9x1xi32>, %at: index) {
  %v = memref.reinterpret_cast %base to offset: [%at], sizes: [3], strides: [1] : memref<1x9x1xi32> to memref<3xi32, strided<[1], offset: ?>>
  memref.copy %src, %v : memref<3xi32> to memref<3xi32, strided<[1], offset: ?>>  // applied: copy-elided
  return
}

// -----
// has: memref.load %src[%j, %i]
// has: %base[%i, %j]
func.func @permuted_writes_in_unit_strides(%src: memref<4x3xi32>, %base: memref<3x4xi32>) {
  %v = memref.transpose %base (a, b) -> (b, a) : memref<3x4xi32> to memref<4x3xi32, strided<[1, 4]>>
  memref.copy %src, %v : memref<4x3xi32> to memref<4x3xi32, strided<[1, 4]>>  // applied: copy-elided
  return
}

// -----
// has: to %c8 step
// lacks: divsi
func.func @large_transpose_is_tiled(%src: memref<35x41xi32>, %dst: memref<41x35xi32>) {
  %v = memref.transpose %src (a, b) -> (b, a) : memref<35x41xi32> to memref<41x35xi32, strided<[1, 41]>>
  memref.copy %v, %dst : memref<41x35xi32, strided<[1, 41]>> to memref<41x35xi32>  // applied: copy-elided
  return
}

// -----
// lacks: divsi
func.func @run_over_many_rows(%src: memref<47xi32>, %base: memref<3x4x5xi32>) {
  %v = memref.reinterpret_cast %base to offset: [7], sizes: [47], strides: [1] : memref<3x4x5xi32> to memref<47xi32, strided<[1], offset: 7>>
  memref.copy %src, %v : memref<47xi32> to memref<47xi32, strided<[1], offset: 7>>  // applied: copy-elided
  return
}

// -----
// lacks: divsi
func.func @reshape_that_does_not_factor(%src: memref<2x3x4xi32>, %dst: memref<4x2x3xi32>) {
  %v = memref.reinterpret_cast %src to offset: [0], sizes: [4, 2, 3], strides: [6, 3, 1] : memref<2x3x4xi32> to memref<4x2x3xi32>
  memref.copy %v, %dst : memref<4x2x3xi32> to memref<4x2x3xi32>  // applied: copy-elided
  return
}

// -----
// has: divsi
func.func @too_many_boxes_divides(%src: memref<13x17xi32>, %dst: memref<17x13xi32>) {
  %v = memref.reinterpret_cast %src to offset: [0], sizes: [17, 13], strides: [13, 1] : memref<13x17xi32> to memref<17x13xi32>
  memref.copy %v, %dst : memref<17x13xi32> to memref<17x13xi32>  // applied: copy-elided
  return
}

// -----
// lacks: divsi
func.func @dynamic_flatten(%src: memref<?x?xi32>, %dst: memref<?xi32>) {
  %v = memref.collapse_shape %src [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  memref.copy %v, %dst : memref<?xi32> to memref<?xi32>  // applied: copy-elided
  return
}

// -----
// lacks: divsi
func.func @broadcast_and_antidiagonal(%row: memref<4xi32>, %dst: memref<3x4xi32>, %square: memref<4x4xi32>) {
  %rows = memref.reinterpret_cast %row to offset: [0], sizes: [3, 4], strides: [0, 1] : memref<4xi32> to memref<3x4xi32, strided<[0, 1]>>
  memref.copy %rows, %dst : memref<3x4xi32, strided<[0, 1]>> to memref<3x4xi32>  // applied: copy-elided
  %anti = memref.reinterpret_cast %square to offset: [3], sizes: [4], strides: [3] : memref<4x4xi32> to memref<4xi32, strided<[3], offset: 3>>
  memref.copy %row, %anti : memref<4xi32> to memref<4xi32, strided<[3], offset: 3>>  // applied: copy-elided
  return
}

// -----
// lacks: memref.copy
func.func @strided_arguments(%a: memref<?x3xi32, strided<[?, ?], offset: ?>>, %b: memref<?x3xi32, affine_map<(i, j) -> (i * 6 + j + 3)>>) {
  memref.copy %a, %b : memref<?x3xi32, strided<[?, ?], offset: ?>> to memref<?x3xi32, affine_map<(i, j) -> (i * 6 + j + 3)>>  // applied: copy-elided
  return
}

// -----
// lacks: memref.copy
func.func @interleaved_self_and_empty(%m: memref<8xi32>, %none: memref<0xi32>) {
  %even = memref.subview %m[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
  %odd = memref.subview %m[1] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2], offset: 1>>
  memref.copy %even, %odd : memref<4xi32, strided<[2]>> to memref<4xi32, strided<[2], offset: 1>>  // applied: copy-elided
  %same = memref.subview %m[0] [8] [1] : memref<8xi32> to memref<8xi32, strided<[1]>>
  memref.copy %m, %same : memref<8xi32> to memref<8xi32, strided<[1]>>  // applied: self-copy
  %empty = memref.subview %m[2] [0] [1] : memref<8xi32> to memref<0xi32, strided<[1], offset: 2>>
  memref.copy %none, %empty : memref<0xi32> to memref<0xi32, strided<[1], offset: 2>>  // applied: empty-copy
  return
}

// -----
// has: memref.copy
func.func @whole_buffers_are_a_memcpy(%a: memref<4x4xi32>, %b: memref<4x4xi32>) {
  memref.copy %a, %b : memref<4x4xi32> to memref<4x4xi32>
  return
}

// -----
// passes: elide-copies{keep-contiguous}
func.func @keep_contiguous(%a: memref<2x4xi32>, %b: memref<4x4xi32>, %c: memref<2x8xi32>) {
  %rows = memref.subview %b[1, 0] [2, 4] [1, 1] : memref<4x4xi32> to memref<2x4xi32, strided<[4, 1], offset: 4>>
  memref.copy %a, %rows : memref<2x4xi32> to memref<2x4xi32, strided<[4, 1], offset: 4>>  // missed: kept-contiguous
  %columns = memref.subview %c[0, 1] [2, 4] [1, 1] : memref<2x8xi32> to memref<2x4xi32, strided<[8, 1], offset: 1>>
  memref.copy %a, %columns : memref<2x4xi32> to memref<2x4xi32, strided<[8, 1], offset: 1>>  // applied: copy-elided
  return
}

// -----
// unchecked: the input is undefined
func.func @what_must_stay(%m: memref<8xi32>, %a: memref<4xi32>, %u: memref<*xi32>, %gaps: memref<4xi32, strided<[2]>>, %t: memref<4xi32, affine_map<(i) -> (i mod 2 * 2 + i floordiv 2)>>) {
  %low = memref.subview %m[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
  %mid = memref.subview %m[2] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 2>>
  memref.copy %low, %mid : memref<4xi32, strided<[1]>> to memref<4xi32, strided<[1], offset: 2>>  // missed: overlap
  %point = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [0] : memref<8xi32> to memref<4xi32, strided<[0]>>
  memref.copy %a, %point : memref<4xi32> to memref<4xi32, strided<[0]>>  // missed: overlap
  %past = memref.reinterpret_cast %m to offset: [5], sizes: [4], strides: [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 5>>
  memref.copy %a, %past : memref<4xi32> to memref<4xi32, strided<[1], offset: 5>>  // missed: outside-base
  %raw = memref.reinterpret_cast %u to offset: [0], sizes: [4], strides: [1] : memref<*xi32> to memref<4xi32>
  memref.copy %a, %raw : memref<4xi32> to memref<4xi32>  // missed: unranked-base
  %dense = memref.reinterpret_cast %gaps to offset: [0], sizes: [4], strides: [1] : memref<4xi32, strided<[2]>> to memref<4xi32>
  memref.copy %a, %dense : memref<4xi32> to memref<4xi32>  // missed: not-indexable
  memref.copy %a, %t : memref<4xi32> to memref<4xi32, affine_map<(i) -> (i mod 2 * 2 + i floordiv 2)>>  // missed: nonlinear-layout
  return
}

// -----
func.func @copy_and_loads_disagree(%a: memref<2x?xi32>, %m: memref<20xi32>, %n: index) {
  %v = memref.reinterpret_cast %m to offset: [0], sizes: [2, %n], strides: [7, 1] : memref<20xi32> to memref<2x?xi32>
  memref.copy %a, %v : memref<2x?xi32> to memref<2x?xi32>  // missed: layout-conflict
  return
}

// -----
// unchecked: too large to run
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {
  func.func @narrow_index(%a: memref<4xi8>, %huge: memref<70000x70000xi8>, %small: memref<70x70xi8>, %at: index) {
    %v = memref.reinterpret_cast %huge to offset: [%at], sizes: [4], strides: [1] : memref<70000x70000xi8> to memref<4xi8, strided<[1], offset: ?>>
    memref.copy %a, %v : memref<4xi8> to memref<4xi8, strided<[1], offset: ?>>  // missed: index-overflow
    %w = memref.subview %small[1, 1] [1, 4] [1, 1] : memref<70x70xi8> to memref<4xi8, strided<[1], offset: 71>>
    memref.copy %a, %w : memref<4xi8> to memref<4xi8, strided<[1], offset: 71>>  // applied: copy-elided
    return
  }
}

// -----
// The collapse runs from one row into the next, so the indices that the strides spell are not in bounds.
func.func @rebuilt_then_collapsed(%a: memref<4xi8>, %m: memref<?x2xi8, strided<[6, ?]>>) {
  %meta:6 = memref.extract_strided_metadata %m : memref<?x2xi8, strided<[6, ?]>> -> memref<i8>, index, index, index, index, index
  %again = memref.reinterpret_cast %meta#0 to offset: [0], sizes: [%meta#2, 2], strides: [6, %meta#5] : memref<i8> to memref<?x2xi8, strided<[6, ?]>>
  %flat = memref.collapse_shape %again [[0, 1]] : memref<?x2xi8, strided<[6, ?]>> into memref<?xi8, strided<[?]>>
  memref.copy %a, %flat : memref<4xi8> to memref<?xi8, strided<[?]>>  // missed: not-indexable
  return
}
