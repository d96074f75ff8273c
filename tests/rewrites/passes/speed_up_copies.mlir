// passes: speed-up-copies
// has: vector<4xi32>
// has: vector<2xi32>
// has: memref.load
// lacks: vector<16xi32>
// lacks: memref.copy
func.func @runs_with_a_tail(%a: memref<2x35xi32>, %b: memref<3x40xi32>) {
  %v = memref.subview %b[1, 2] [2, 35] [1, 1] : memref<3x40xi32> to memref<2x35xi32, strided<[40, 1], offset: 42>>
  memref.copy %a, %v : memref<2x35xi32> to memref<2x35xi32, strided<[40, 1], offset: 42>>  // applied: copy-sped-up
  return
}

// -----
// has: scf.if
// has: vector<4xi32>
// has: else
// has: memref.copy
// has: vector<4xi32>
// args: 7
func.func @runs_of_any_length(%a: memref<2x540xi32>, %b: memref<2x548xi32>, %n: index) {
  %u = memref.subview %a[0, 0] [2, %n] [1, 1] : memref<2x540xi32> to memref<2x?xi32, strided<[540, 1]>>
  %v = memref.subview %b[0, 1] [2, %n] [1, 1] : memref<2x548xi32> to memref<2x?xi32, strided<[548, 1], offset: 1>>
  memref.copy %u, %v : memref<2x?xi32, strided<[540, 1]>> to memref<2x?xi32, strided<[548, 1], offset: 1>>  // applied: copy-sped-up
  return
}

// -----
// has: scf.for
// has: memref<256xi64, strided<[1], offset: ?>> to memref<256xi64, strided<[1], offset: ?>>
// lacks: vector
func.func @long_runs(%a: memref<2x16x16xi64>, %b: memref<2x17x16xi64>) {
  %v = memref.subview %b[0, 0, 0] [2, 16, 16] [1, 1, 1] : memref<2x17x16xi64> to memref<2x16x16xi64, strided<[272, 16, 1]>>
  memref.copy %a, %v : memref<2x16x16xi64> to memref<2x16x16xi64, strided<[272, 16, 1]>>  // applied: copy-sped-up
  return
}

// -----
// A single run repays the call sooner.
// has: memref.copy
// lacks: vector
func.func @one_run(%a: memref<128xi32>) -> memref<128xi32> {
  %t = memref.alloc() : memref<128xi32>
  linalg.copy ins(%a : memref<128xi32>) outs(%t : memref<128xi32>)  // applied: copy-sped-up
  return %t : memref<128xi32>
}

// -----
func.func @left_to_memcpy(%a: memref<1x4xi32>, %b: memref<3x4xi32>) {
  %v = memref.subview %b[1, 0] [1, 4] [1, 1] : memref<3x4xi32> to memref<1x4xi32, strided<[4, 1], offset: 4>>
  memref.copy %a, %v : memref<1x4xi32> to memref<1x4xi32, strided<[4, 1], offset: 4>>
  return
}

// -----
// The type has a layout and a dynamic size, so LLVM would not see that this is contiguous.
// has: memref<?xi32> to memref<?xi32>
// lacks: scf.for
func.func @contiguous_but_for_its_type(%a: memref<?x4xi32, strided<[4, 1]>>, %b: memref<?x4xi32>) {
  memref.copy %a, %b : memref<?x4xi32, strided<[4, 1]>> to memref<?x4xi32>  // applied: copy-sped-up
  return
}

// -----
// has: vector.shuffle
// has: memref.load
func.func @transpose_in_tiles(%a: memref<9x5xi32>, %b: memref<5x9xi32>) {
  %v = memref.transpose %a (i, j) -> (j, i) : memref<9x5xi32> to memref<5x9xi32, strided<[1, 5]>>
  memref.copy %v, %b : memref<5x9xi32, strided<[1, 5]>> to memref<5x9xi32>  // applied: copy-sped-up
  return
}

// -----
// lacks: vector
func.func @every_second_element(%a: memref<12xi32>, %b: memref<6xi32>) {
  %v = memref.subview %a[0] [6] [2] : memref<12xi32> to memref<6xi32, strided<[2]>>
  memref.copy %v, %b : memref<6xi32, strided<[2]>> to memref<6xi32>  // applied: copy-sped-up
  return
}

// -----
// A vector would pack these into bits.
// has: scf.for
// has: memref.copy
// lacks: vector
func.func @runs_of_booleans(%a: memref<2x8xi1>, %b: memref<2x9xi1>) {
  %v = memref.subview %b[0, 1] [2, 8] [1, 1] : memref<2x9xi1> to memref<2x8xi1, strided<[9, 1], offset: 1>>
  memref.copy %a, %v : memref<2x8xi1> to memref<2x8xi1, strided<[9, 1], offset: 1>>  // applied: copy-sped-up
  return
}

// -----
// No new view has a stride that may be negative.
// has: vector<4xi32>
// lacks: strided<[-4
func.func @rows_upside_down(%a: memref<3x4xi32>, %b: memref<3x4xi32>) {
  %v = memref.subview %a[2, 0] [3, 4] [-1, 1] : memref<3x4xi32> to memref<3x4xi32, strided<[-4, 1], offset: 8>>
  memref.copy %v, %b : memref<3x4xi32, strided<[-4, 1], offset: 8>> to memref<3x4xi32>  // applied: copy-sped-up
  return
}

// -----
// lacks: vector
// lacks: memref.copy
func.func @strides_are_unknown(%a: memref<?x?xi32, strided<[?, ?], offset: ?>>, %b: memref<?x?xi32>) {
  memref.copy %a, %b : memref<?x?xi32, strided<[?, ?], offset: ?>> to memref<?x?xi32>  // applied: copy-sped-up
  return
}

// -----
// lacks: memref.copy
func.func @nothing_to_move(%a: memref<4xi32>, %e: memref<0xi32, strided<[2]>>, %f: memref<0xi32>) {
  memref.copy %a, %a : memref<4xi32> to memref<4xi32>  // applied: self-copy
  memref.copy %e, %f : memref<0xi32, strided<[2]>> to memref<0xi32>  // applied: empty-copy
  return
}

// -----
func.func @contiguous_sides_overlap(%m: memref<6xi32>) {
  %u = memref.subview %m[0] [4] [1] : memref<6xi32> to memref<4xi32, strided<[1]>>
  %v = memref.subview %m[1] [4] [1] : memref<6xi32> to memref<4xi32, strided<[1], offset: 1>>
  memref.copy %u, %v : memref<4xi32, strided<[1]>> to memref<4xi32, strided<[1], offset: 1>>  // missed: overlap
  return
}

// -----
// has: vector.shuffle
// has: vector.load
// has: memref.store
// lacks: linalg.
func.func @linalg_ops_into_temporaries(%a: memref<8x4xi32>, %x: memref<i32>) -> (memref<4x8xi32>, memref<8x4xi32>, memref<i32>) {
  %t = memref.alloc() : memref<4x8xi32>
  %u = memref.alloc() : memref<8x4xi32>
  %w = memref.alloc() : memref<i32>
  linalg.transpose ins(%a : memref<8x4xi32>) outs(%t : memref<4x8xi32>) permutation = [1, 0]  // applied: copy-sped-up
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%a : memref<8x4xi32>) outs(%u : memref<8x4xi32>) {  // applied: copy-sped-up
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  }
  linalg.copy ins(%x : memref<i32>) outs(%w : memref<i32>)  // applied: copy-sped-up
  return %t, %u, %w : memref<4x8xi32>, memref<8x4xi32>, memref<i32>
}

// -----
// must stay: the sides of each op are not shown to be apart
func.func @transpose_onto_itself(%a: memref<8x8xi32>, %b: memref<8x8xi32>) {
  linalg.transpose ins(%a : memref<8x8xi32>) outs(%a : memref<8x8xi32>) permutation = [1, 0]
  linalg.copy ins(%a : memref<8x8xi32>) outs(%b : memref<8x8xi32>)
  return
}

// -----
// passes: keep-transfers,speed-up-copies
// has: memref.copy
// has: linalg.copy
func.func @transfers_stay(%a: memref<4xf32>, %b: memref<8xf32, 1>) -> memref<4xf32, 1> {
  %v = memref.subview %b[0] [4] [2] : memref<8xf32, 1> to memref<4xf32, strided<[2]>, 1>
  memref.copy %a, %v : memref<4xf32> to memref<4xf32, strided<[2]>, 1>  // missed: kept-transfer
  %t = memref.alloc() : memref<4xf32, 1>
  linalg.copy ins(%a : memref<4xf32>) outs(%t : memref<4xf32, 1>)
  return %t : memref<4xf32, 1>
}
