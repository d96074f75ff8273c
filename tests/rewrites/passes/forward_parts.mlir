// passes: forward-copies

// has: memref.subview %a[%at] [2] [1]
// lacks: memref.alloc
func.func @dynamic_subview_of_the_temporary(%a: memref<8xf32>, %at: index, %i: index) -> f32 {
  %t = memref.alloc() : memref<8xf32>
  memref.copy %a, %t : memref<8xf32> to memref<8xf32>  // applied: forwarded-from-source
  %v = memref.subview %t[%at] [2] [1] : memref<8xf32> to memref<2xf32, strided<[1], offset: ?>>
  %y = memref.load %v[%i] : memref<2xf32, strided<[1], offset: ?>>
  return %y : f32
}

// -----
// lacks: memref.copy
func.func @rows_are_filled_in_a_loop(%out: memref<4x6xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %t = memref.alloc() : memref<4x3xf32>
  scf.for %i = %c0 to %c4 step %c1 {
    %row = memref.subview %t[%i, 0] [1, 3] [1, 1] : memref<4x3xf32> to memref<3xf32, strided<[1], offset: ?>>
    linalg.fill ins(%x : f32) outs(%row : memref<3xf32, strided<[1], offset: ?>>)
  }
  %odd = memref.subview %out[0, 1] [4, 3] [1, 2] : memref<4x6xf32> to memref<4x3xf32, strided<[6, 2], offset: 1>>
  memref.copy %t, %odd : memref<4x3xf32> to memref<4x3xf32, strided<[6, 2], offset: 1>>  // applied: forwarded-into-target
  return
}

// -----
// has: memref.load %part[%i]
// lacks: memref.alloc
func.func @masked_copy_with_two_equal_views(%a: memref<8xf32>, %n: index, %i: index) -> f32 {
  %t = memref.alloc() : memref<8xf32>
  %part = memref.subview %a[0] [%n] [1] : memref<8xf32> to memref<?xf32, strided<[1]>>
  %written = memref.subview %t[0] [%n] [1] : memref<8xf32> to memref<?xf32, strided<[1]>>
  memref.copy %part, %written : memref<?xf32, strided<[1]>> to memref<?xf32, strided<[1]>>  // applied: forwarded-from-source
  %read = memref.subview %t[0] [%n] [1] : memref<8xf32> to memref<?xf32, strided<[1]>>
  %y = memref.load %read[%i] : memref<?xf32, strided<[1]>>
  return %y : f32
}

// -----
func.func @masked_copy_over_padding(%a: memref<8xf32>, %n: index, %i: index, %x: f32) -> f32 {
  %t = memref.alloc() : memref<8xf32>
  linalg.fill ins(%x : f32) outs(%t : memref<8xf32>)
  %part = memref.subview %a[0] [%n] [1] : memref<8xf32> to memref<?xf32, strided<[1]>>
  %written = memref.subview %t[0] [%n] [1] : memref<8xf32> to memref<?xf32, strided<[1]>>
  memref.copy %part, %written : memref<?xf32, strided<[1]>> to memref<?xf32, strided<[1]>> // missed: partial-copy
  %y = memref.load %t[%i] : memref<8xf32>
  return %y : f32
}

// -----
// has: outs(%window
// lacks: memref.copy
func.func @body_knows_its_position(%out: memref<4x6xi32>, %table: memref<8xi32>, %step: i32) {
  %own = memref.alloc() : memref<4x6xi32>
  %t = memref.alloc() : memref<2x3xi32>
  linalg.generic {indexing_maps = [affine_map<(i, j) -> ()>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%step : i32) outs(%t : memref<2x3xi32>) {
  ^bb0(%by: i32, %unused: i32):
    %j = linalg.index 1 : index
    %entry = memref.load %table[%j] : memref<8xi32>
    %scaled = arith.muli %entry, %by : i32
    linalg.yield %scaled : i32
  }
  %window = memref.subview %own[1, 2] [2, 3] [1, 1] : memref<4x6xi32> to memref<2x3xi32, strided<[6, 1], offset: 8>>
  memref.copy %t, %window : memref<2x3xi32> to memref<2x3xi32, strided<[6, 1], offset: 8>>  // applied: forwarded-into-target
  linalg.add ins(%own, %own : memref<4x6xi32>, memref<4x6xi32>) outs(%out : memref<4x6xi32>)
  return
}

// -----
func.func @body_loads_from_the_target(%out: memref<3xi32>) {
  %c0 = arith.constant 0 : index
  %t = memref.alloc() : memref<3xi32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%t : memref<3xi32>) {
  ^bb0(%unused: i32):
    %first = memref.load %out[%c0] : memref<3xi32>
    %twice = arith.addi %first, %first : i32
    linalg.yield %twice : i32
  }
  memref.copy %t, %out : memref<3xi32> to memref<3xi32>  // missed: target-touched
  return
}

// -----
// has: memref.cast %a
// lacks: memref.copy
func.func @reduce_keeps_its_stated_shapes(%a: memref<?x3xf32>) -> memref<2xf32> {
  %t = memref.alloc() : memref<2x3xf32>
  memref.copy %a, %t : memref<?x3xf32> to memref<2x3xf32>  // applied: forwarded-from-source
  %out = memref.alloc() : memref<2xf32>
  linalg.reduce { arith.addf } ins(%t : memref<2x3xf32>) outs(%out : memref<2xf32>) dimensions = [1]
  return %out : memref<2xf32>
}
