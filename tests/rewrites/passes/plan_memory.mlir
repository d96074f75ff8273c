// passes: plan-memory

// %a is dead when %c is written, so two places are enough.
// has: %arena = memref.alloc() {alignment = 16 : i64} : memref<7xi32>
// has: memref.dealloc %arena
// lacks: memref.dealloc %a :
func.func @three_buffers_in_a_chain(%in: memref<3xi32>, %out: memref<3xi32>) {  // applied: memory-planned
  %a = memref.alloc() {alignment = 16 : i64} : memref<3xi32>
  %b = memref.alloc() {alignment = 16 : i64} : memref<3xi32>
  %c = memref.alloc() {alignment = 16 : i64} : memref<3xi32>
  linalg.mul ins(%in, %in : memref<3xi32>, memref<3xi32>) outs(%a : memref<3xi32>)
  linalg.add ins(%a, %in : memref<3xi32>, memref<3xi32>) outs(%b : memref<3xi32>)
  linalg.mul ins(%b, %a : memref<3xi32>, memref<3xi32>) outs(%b : memref<3xi32>)
  linalg.add ins(%b, %in : memref<3xi32>, memref<3xi32>) outs(%c : memref<3xi32>)
  linalg.sub ins(%c, %b : memref<3xi32>, memref<3xi32>) outs(%out : memref<3xi32>)
  memref.dealloc %a : memref<3xi32>
  return
}

// -----
// %twice holds nothing while %large is in use.
// has: memref.alloca() : memref<4xi32>
// lacks: memref.dealloc
func.func @a_buffer_with_two_values(%x: i32, %y: i32) -> (i32, i32, i32) {  // applied: memory-planned
  %twice = memref.alloca() : memref<2xi32>  // applied: values-split
  %large = memref.alloca() : memref<4xi32>
  linalg.fill ins(%x : i32) outs(%twice : memref<2xi32>)
  %first = affine.load %twice[1] : memref<2xi32>
  linalg.fill ins(%y : i32) outs(%large : memref<4xi32>)
  %second = affine.load %large[1] : memref<4xi32>
  linalg.fill ins(%first : i32) outs(%twice : memref<2xi32>)
  %third = affine.load %twice[0] : memref<2xi32>
  return %first, %second, %third : i32, i32, i32
}

// -----
// %sum lasts all through the loop. The buffers of the two branches share.
// has: %arena = memref.alloc() : memref<4xi32>
func.func @buffers_in_a_loop_and_its_branches(%m: memref<2xi32>, %c: i1) -> i32 {  // applied: memory-planned
  %sum = memref.alloc() : memref<2xi32>
  memref.copy %m, %sum : memref<2xi32> to memref<2xi32>
  affine.for %i = 0 to 3 {
    linalg.add ins(%sum, %m : memref<2xi32>, memref<2xi32>) outs(%sum : memref<2xi32>)
    memref.copy %sum, %m : memref<2xi32> to memref<2xi32>
    scf.if %c {
      %square = memref.alloc() : memref<2xi32>
      linalg.mul ins(%m, %m : memref<2xi32>, memref<2xi32>) outs(%square : memref<2xi32>)
      memref.copy %square, %m : memref<2xi32> to memref<2xi32>
      memref.dealloc %square : memref<2xi32>
    } else {
      %double = memref.alloc() : memref<2xi32>
      linalg.add ins(%m, %m : memref<2xi32>, memref<2xi32>) outs(%double : memref<2xi32>)
      memref.copy %double, %m : memref<2xi32> to memref<2xi32>
    }
  }
  %result = affine.load %m[0] : memref<2xi32>
  return %result : i32
}

// -----
// has: memref<2xi32>
// has: memref<3xf32>
// lacks: %whole =
func.func @one_arena_for_each_type(%c: i1, %x: i32, %y: f32) -> (i32, f32) {  // applied: memory-planned
  %sum, %half = scf.if %c -> (i32, f32) {
    %real = memref.alloc() : memref<3xf32>
    %whole = memref.alloc() : memref<2xi32>
    affine.store %x, %whole[1] : memref<2xi32>
    affine.store %y, %real[2] : memref<3xf32>
    %a = affine.load %whole[1] : memref<2xi32>
    %b = affine.load %real[2] : memref<3xf32>
    scf.yield %a, %b : i32, f32
  } else {
    scf.yield %x, %y : i32, f32
  }
  return %sum, %half : i32, f32
}

// -----
// An assertion bounds the size, so nothing is assumed.
// has: memref.alloc() : memref<12xi32>
func.func @size_is_asserted(%n: index, %x: i32, %y: i32) -> (i32, i32) {  // applied: memory-planned
  %c3 = arith.constant 3 : index
  %is_small = arith.cmpi ule, %n, %c3 : index
  cf.assert %is_small, "at most three"
  %a = memref.alloc(%n) : memref<2x?xi32>
  %b = memref.alloc(%n) : memref<?x2xi32>
  linalg.fill ins(%x : i32) outs(%a : memref<2x?xi32>)
  linalg.fill ins(%y : i32) outs(%b : memref<?x2xi32>)
  %p = affine.load %a[1, symbol(%n) - 1] : memref<2x?xi32>
  %q = affine.load %b[0, 0] : memref<?x2xi32>
  return %p, %q : i32, i32
}

// -----
func.func @size_is_asserted_too_late(%n: index, %x: i32, %y: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %a = memref.alloc(%n) : memref<?xi32>  // missed: unbounded-size
  linalg.fill ins(%x : i32) outs(%a : memref<?xi32>)
  %p = memref.load %a[%c0] : memref<?xi32>
  %is_small = arith.cmpi ule, %n, %c3 : index
  cf.assert %is_small, "at most three"
  return %p, %y : i32, i32
}

// -----
// passes: plan-memory{max-dim=64}
// assumes: max-dim
// unchecked: the interpreter tries sizes that break the promise
// has: func.func private @helper
// has: memref.alloc() : memref<129xi32>
func.func @a_callee_is_bounded_by_its_caller(%m: memref<?xi32>) -> i32 {
  %x = call @helper(%m) : (memref<?xi32>) -> i32
  return %x : i32
}
func.func private @helper(%m: memref<?xi32>) -> i32 {  // applied: memory-planned
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<?xi32>
  %size = affine.apply affine_map<()[n] -> (2 * n + 1)>()[%n]
  %t = memref.alloc(%size) : memref<?xi32>
  %odd = memref.subview %t[1] [%n] [2] : memref<?xi32> to memref<?xi32, strided<[2], offset: 1>>
  memref.copy %m, %odd : memref<?xi32> to memref<?xi32, strided<[2], offset: 1>>
  %x = affine.load %t[1] : memref<?xi32>
  return %x : i32
}

// -----
func.func @buffers_that_stay_out(%m: memref<4xi32>) -> memref<4xi32> {
  %returned = memref.alloc() : memref<4xi32>  // missed: buffer-escapes
  scf.forall (%i) in (4) {
    %own = memref.alloc() : memref<1xi32>  // missed: parallel-buffer
    %x = memref.load %m[%i] : memref<4xi32>
    affine.store %x, %own[0] : memref<1xi32>
    %y = affine.load %own[0] : memref<1xi32>
    memref.store %y, %returned[%i] : memref<4xi32>
  }
  return %returned : memref<4xi32>
}

// -----
// unchecked: the interpreter runs the trips in order
// must stay: the trips may run at once, and each needs its own buffer
func.func @each_trip_has_a_buffer(%m: memref<4xi32>) {
  scf.forall (%i) in (4) {
    %own = memref.alloc() : memref<1xi32>  // missed: parallel-buffer
    %x = memref.load %m[%i] : memref<4xi32>
    affine.store %x, %own[0] : memref<1xi32>
    %y = affine.load %own[0] : memref<1xi32>
    memref.store %y, %m[%i] : memref<4xi32>
  }
  return
}

// -----
// has: %arena = memref.alloc() : memref<2xi32>
func.func @buffers_that_were_hoisted_out_of_a_loop(%m: memref<2xi32>) {  // applied: memory-planned
  %a = memref.alloc() : memref<2xi32>  // applied: allocation-sunk
  %b = memref.alloc() : memref<2xi32>  // applied: allocation-sunk
  affine.for %i = 0 to 3 {
    linalg.mul ins(%m, %m : memref<2xi32>, memref<2xi32>) outs(%a : memref<2xi32>)
    linalg.add ins(%a, %m : memref<2xi32>, memref<2xi32>) outs(%m : memref<2xi32>)
    linalg.add ins(%m, %m : memref<2xi32>, memref<2xi32>) outs(%b : memref<2xi32>)
    linalg.mul ins(%b, %m : memref<2xi32>, memref<2xi32>) outs(%m : memref<2xi32>)
  }
  memref.dealloc %a : memref<2xi32>
  return
}

// -----
// The sum may wrap, but the minimum is still at most 4. The stack would be the wrong place for it.
// has: %arena = memref.alloc() : memref<4xi32>
func.func @the_size_of_a_tile(%n: index, %at: index, %x: i32) -> i32 {  // applied: memory-planned
  %size = affine.min affine_map<()[n, at] -> (4, n - at)>()[%n, %at]
  %tile = memref.alloca(%size) : memref<?xi32>
  linalg.fill ins(%x : i32) outs(%tile : memref<?xi32>)
  %y = affine.load %tile[0] : memref<?xi32>
  return %y : i32
}

// -----
// For the largest %s the minimum is negative, and the size is 8.
// has: %arena = memref.alloc() : memref<8xi32>
func.func @a_sum_that_wraps_inside_a_map(%n: index, %x: i32) -> i32 {  // applied: memory-planned
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %s = arith.maxsi %n, %c3 : index
  %least = affine.min affine_map<()[s] -> (s + 1, 4)>()[%s]
  %has_wrapped = arith.cmpi slt, %least, %c1 : index
  %size = arith.select %has_wrapped, %c8, %c1 : index
  %t = memref.alloc(%size) : memref<?xi32>
  linalg.fill ins(%x : i32) outs(%t : memref<?xi32>)
  %y = affine.load %t[0] : memref<?xi32>
  return %y : i32
}
