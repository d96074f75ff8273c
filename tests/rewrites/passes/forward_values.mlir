// passes: forward-copies

// lacks: memref.alloc
// lacks: memref.copy
func.func @one_fill_for_two_copies(%a: memref<4xf32>, %b: memref<4xf32>, %x: f32) {
  %t = memref.alloc() : memref<4xf32>
  linalg.fill ins(%x : f32) outs(%t : memref<4xf32>)  // applied: fill-repeated dead-write
  memref.copy %t, %a : memref<4xf32> to memref<4xf32>
  memref.copy %t, %b : memref<4xf32> to memref<4xf32>
  memref.dealloc %t : memref<4xf32>
  return
}

// -----
// lacks: linalg
// lacks: memref.copy
func.func @the_same_in_loops(%a: memref<4xf32>, %b: memref<?xf32>) {
  %t = memref.alloc() : memref<4xf32>
  affine.for %i = 0 to 4 {  // applied: fill-repeated dead-write
    %zero = arith.constant 0.0 : f32
    affine.store %zero, %t[%i] : memref<4xf32>
  }
  memref.copy %t, %a : memref<4xf32> to memref<4xf32>
  memref.copy %t, %b : memref<4xf32> to memref<?xf32>
  return
}

// -----
// has: linalg.negf ins(%a : memref<4xf32>) outs(%first
// has: linalg.abs ins(%a : memref<4xf32>) outs(%second
// lacks: %t
func.func @two_values_in_turn(%a: memref<4xf32>) -> (memref<4xf32>, memref<4xf32>) {
  %t = memref.alloc() : memref<4xf32>
  linalg.negf ins(%a : memref<4xf32>) outs(%t : memref<4xf32>)
  %first = memref.alloc() : memref<4xf32>
  memref.copy %t, %first : memref<4xf32> to memref<4xf32>  // applied: forwarded-into-target
  linalg.abs ins(%a : memref<4xf32>) outs(%t : memref<4xf32>)
  %second = memref.alloc() : memref<4xf32>
  memref.copy %t, %second : memref<4xf32> to memref<4xf32>  // applied: forwarded-into-target
  memref.dealloc %t : memref<4xf32>
  return %first, %second : memref<4xf32>, memref<4xf32>
}

// -----
// has: linalg.fill
// has: outs(%middle
// lacks: %inner
func.func @padding_after_the_producer(%a: memref<3xf32>, %x: f32) -> memref<5xf32> {
  %inner = memref.alloc() : memref<3xf32>
  linalg.negf ins(%a : memref<3xf32>) outs(%inner : memref<3xf32>)
  %framed = memref.alloc() : memref<5xf32>
  linalg.fill ins(%x : f32) outs(%framed : memref<5xf32>)
  %middle = memref.subview %framed[1] [3] [1] : memref<5xf32> to memref<3xf32, strided<[1], offset: 1>>
  memref.copy %inner, %middle : memref<3xf32> to memref<3xf32, strided<[1], offset: 1>>  // applied: forwarded-into-target
  return %framed : memref<5xf32>
}

// -----
// has: strides: [1, 3]
// lacks: linalg.transpose
func.func @transposed_weights(%x: memref<2x3xf32>, %w: memref<4x3xf32>) -> memref<2x4xf32> {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<3x4xf32>
  linalg.transpose ins(%w : memref<4x3xf32>) outs(%t : memref<3x4xf32>) permutation = [1, 0]  // applied: forwarded-from-source
  %y = memref.alloc() : memref<2x4xf32>
  linalg.fill ins(%zero : f32) outs(%y : memref<2x4xf32>)
  linalg.matmul ins(%x, %t : memref<2x3xf32>, memref<3x4xf32>) outs(%y : memref<2x4xf32>)
  return %y : memref<2x4xf32>
}

// -----
// has: linalg.negf ins(%out
// lacks: %t
func.func @read_again_after_the_copy(%a: memref<4xf32>) -> (memref<4xf32>, memref<4xf32>) {
  %t = memref.alloc() : memref<4xf32>
  linalg.abs ins(%a : memref<4xf32>) outs(%t : memref<4xf32>)
  %out = memref.alloc() : memref<4xf32>
  memref.copy %t, %out : memref<4xf32> to memref<4xf32>  // applied: forwarded-into-target
  %other = memref.alloc() : memref<4xf32>
  linalg.negf ins(%t : memref<4xf32>) outs(%other : memref<4xf32>)
  return %out, %other : memref<4xf32>, memref<4xf32>
}

// -----
// passes: default
// has: linalg.negf ins(%a : memref<4xf32>) outs(%a
// lacks: memref.copy
func.func @round_trip(%a: memref<4xf32>) {
  %t = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>  // applied: forwarded-from-source
  linalg.negf ins(%t : memref<4xf32>) outs(%t : memref<4xf32>)
  memref.copy %t, %a : memref<4xf32> to memref<4xf32>  // applied: forwarded-into-target
  return
}

// -----
// has: linalg.abs ins(%t : memref<4xf32>) outs(%part
func.func @only_the_last_update_moves_for_the_sake_of_the_peak(%a: memref<4xf32>) -> memref<8xf32> {
  %wide = memref.alloc() : memref<4x2xf32>
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%a : memref<4xf32>) outs(%wide : memref<4x2xf32>) {
  ^bb0(%x: f32, %unused: f32):
    %y = arith.negf %x : f32
    linalg.yield %y : f32
  }
  %column = memref.subview %wide[0, 1] [4, 1] [1, 1] : memref<4x2xf32> to memref<4xf32, strided<[2], offset: 1>>
  %t = memref.alloc() : memref<4xf32>
  linalg.negf ins(%column : memref<4xf32, strided<[2], offset: 1>>) outs(%t : memref<4xf32>)
  linalg.abs ins(%t : memref<4xf32>) outs(%t : memref<4xf32>)
  %out = memref.alloc() : memref<8xf32>
  %part = memref.subview %out[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  memref.copy %t, %part : memref<4xf32> to memref<4xf32, strided<[1]>>  // applied: forwarded-into-target
  return %out : memref<8xf32>
}

// -----
func.func @nothing_wrote_the_source(%out: memref<4xi8>) {
  %t = memref.alloc() : memref<4xi8>
  memref.copy %t, %out : memref<4xi8> to memref<4xi8>  // missed: unwritten-source
  return
}

// -----
func.func @a_fill_would_not_lower_in_this_scope(%a: memref<3xi32>, %b: memref<3xi32>, %x: i32) {
  %t = memref.alloc() : memref<3xi32>
  linalg.fill ins(%x : i32) outs(%t : memref<3xi32>)  // missed: single-block-region
  memref.alloca_scope {
    memref.copy %t, %a : memref<3xi32> to memref<3xi32>  // missed: conditional-copy single-block-region
  }
  memref.copy %t, %b : memref<3xi32> to memref<3xi32>  // applied: fill-repeated
  return
}

// -----
func.func @a_strided_transfer_would_not_lower_in_this_scope(%a: memref<4xi32, strided<[2]>>, %i: index, %pad: i32) -> vector<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32, strided<[2]>> to memref<4xi32>  // missed: single-block-region
  %lanes = memref.alloca_scope -> (vector<4xi32>) {
    %x = vector.transfer_read %t[%i], %pad {in_bounds = [true]} : memref<4xi32>, vector<4xi32>
    memref.alloca_scope.return %x : vector<4xi32>
  }
  return %lanes : vector<4xi32>
}

// -----
// has: memref.alloca
func.func @round_trip_from_a_dynamic_place(%m: memref<4xi32>, %at: index, %step: index) {
  %t = memref.alloca() : memref<2xi32>
  %from = memref.subview %m[%at] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: ?>>
  %to = memref.subview %m[0] [2] [%step] : memref<4xi32> to memref<2xi32, strided<[?]>>
  memref.copy %from, %t : memref<2xi32, strided<[1], offset: ?>> to memref<2xi32>  // missed: source-clobbered
  memref.copy %t, %to : memref<2xi32> to memref<2xi32, strided<[?]>>  // missed: target-touched
  return
}

// -----
func.func @a_store_is_read_under_another_name(%c: i1, %x: i32) -> i32 {
  %t = memref.alloca() : memref<i32>
  %u = memref.alloca() : memref<i32>
  %either = arith.select %c, %t, %u : memref<i32>
  memref.store %x, %either[] : memref<i32>
  %v = memref.load %t[] : memref<i32>
  return %v : i32
}
