// passes: forward-copies

// lacks: memref.alloc
// lacks: linalg.copy
func.func @round_trip_through_a_hoisted_buffer(%m: memref<4x2xi32>) {
  %t = memref.alloc() : memref<2x2xi32>
  affine.for %i = 0 to 4 step 2 {
    %tile = memref.subview %m[%i, 0] [2, 2] [1, 1] : memref<4x2xi32> to memref<2x2xi32, strided<[2, 1], offset: ?>>
    linalg.copy ins(%tile : memref<2x2xi32, strided<[2, 1], offset: ?>>) outs(%t : memref<2x2xi32>)  // applied: dead-write
    linalg.mul ins(%t, %t : memref<2x2xi32>, memref<2x2xi32>) outs(%t : memref<2x2xi32>)
    linalg.copy ins(%t : memref<2x2xi32>) outs(%tile : memref<2x2xi32, strided<[2, 1], offset: ?>>)  // applied: forwarded-into-target
  }
  memref.dealloc %t : memref<2x2xi32>
  return
}

// -----
func.func @sum_is_carried_in_a_hoisted_buffer(%m: memref<2x2xi32>, %x: i32) {
  %t = memref.alloc() : memref<2xi32>
  linalg.fill ins(%x : i32) outs(%t : memref<2xi32>)
  affine.for %i = 0 to 2 {
    linalg.add ins(%t, %t : memref<2xi32>, memref<2xi32>) outs(%t : memref<2xi32>)
    %row = memref.subview %m[%i, 0] [1, 2] [1, 1] : memref<2x2xi32> to memref<2xi32, strided<[1], offset: ?>>
    affine.store %x, %t[1] : memref<2xi32>
    memref.copy %t, %row : memref<2xi32> to memref<2xi32, strided<[1], offset: ?>>  // missed: conditional-copy
  }
  return
}

// -----
// has: memref.subview %m[%at, 0] [2, 2]
// has: memref.transpose
// lacks: %t
func.func @square_tile_is_transposed(%m: memref<4x2xi32>, %at: index) -> i32 {
  %t = memref.alloc() : memref<2x2xi32>
  affine.for %i = 0 to 2 {  // applied: forwarded-from-source
    affine.for %j = 0 to 2 {
      %x = affine.load %m[%j + symbol(%at), %i] : memref<4x2xi32>
      affine.store %x, %t[%i, %j] : memref<2x2xi32>
    }
  }
  %corner = affine.load %t[0, 1] : memref<2x2xi32>
  return %corner : i32
}

// -----
func.func @the_peak_of_a_branch(%c: i1, %a: memref<4xi32>) -> i32 {
  %sum = scf.if %c -> i32 {
    %part = memref.alloc() : memref<4xi32>
    linalg.mul ins(%a, %a : memref<4xi32>, memref<4xi32>) outs(%part : memref<4xi32>)
    %large = memref.alloc() : memref<8x4xi32>
    linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%a : memref<4xi32>) outs(%large : memref<8x4xi32>) {
    ^bb0(%x: i32, %unused: i32):
      %y = arith.addi %x, %x : i32
      linalg.yield %y : i32
    }
    %first = affine.load %large[3, 3] : memref<8x4xi32>
    %whole = memref.alloc() : memref<32xi32>
    %start = memref.subview %whole[0] [4] [1] : memref<32xi32> to memref<4xi32, strided<[1]>>
    memref.copy %part, %start : memref<4xi32> to memref<4xi32, strided<[1]>>  // missed: raises-peak
    affine.store %first, %whole[1] : memref<32xi32> // missed: irregular-move
    %second = affine.load %whole[2] : memref<32xi32>
    scf.yield %second : i32
  } else {
    %zero = arith.constant 0 : i32
    scf.yield %zero : i32
  }
  return %sum : i32
}
