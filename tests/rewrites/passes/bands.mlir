// passes: bands{min-bytes=0}

// lacks: memref.alloc
func.func @an_elementwise_chain(%in: memref<8xi32>) -> i32 {
  %t = memref.alloca() : memref<8xi32>
  affine.for %i = 0 to 8 {  // applied: loops-fused
    %x = affine.load %in[%i] : memref<8xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %t[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %t[%i] : memref<8xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %in[%i] : memref<8xi32>
  }
  %last = affine.load %in[7] : memref<8xi32>
  return %last : i32
}

// -----
// Fused, the first trips would overwrite what the last ones read.
func.func @a_chain_that_reverses_in_place(%in: memref<8xi32>) {
  %t = memref.alloca() : memref<8xi32>  // missed: peak-remains
  affine.for %i = 0 to 8 {
    %x = affine.load %in[7 - %i] : memref<8xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %t[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %t[%i] : memref<8xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %in[%i] : memref<8xi32>
  }
  return
}

// -----
// Each row of the result needs one row of %t.
// lacks: memref.alloc() : memref<13x4xi32>
func.func @row_sums(%in: memref<13x4xi32>) -> memref<13xi32> {
  %out = memref.alloc() : memref<13xi32>  // missed: peak-remains
  %t = memref.alloc() : memref<13x4xi32>
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 13 {
    affine.for %j = 0 to 4 {
      %x = affine.load %in[%i, %j] : memref<13x4xi32>
      %y = arith.muli %x, %x : i32
      affine.store %y, %t[%i, %j] : memref<13x4xi32>
    }
  }
  affine.for %i = 0 to 13 {
    affine.store %zero, %out[%i] : memref<13xi32>
  }
  affine.for %i = 0 to 13 {  // applied: run-banded
    affine.for %j = 0 to 4 {
      %x = affine.load %t[%i, %j] : memref<13x4xi32>
      %sum = affine.load %out[%i] : memref<13xi32>
      %next = arith.addi %sum, %x : i32
      affine.store %next, %out[%i] : memref<13xi32>
    }
  }
  memref.dealloc %t : memref<13x4xi32>
  return %out : memref<13xi32>
}

// -----
// The reader looks two rows ahead, so %t becomes a ring.
// has: arith.remsi
// lacks: memref.alloc() : memref<40xi64>
func.func @a_stencil(%in: memref<40xi64>) -> memref<38xi8> {
  %out = memref.alloc() : memref<38xi8>  // missed: peak-remains
  %t = memref.alloc() : memref<40xi64>
  affine.for %i = 0 to 40 {
    %x = affine.load %in[%i] : memref<40xi64>
    %y = arith.muli %x, %x : i64
    affine.store %y, %t[%i] : memref<40xi64>
  }
  affine.for %i = 0 to 38 {  // applied: run-banded
    %x = affine.load %t[%i] : memref<40xi64>
    %y = affine.load %t[%i + 2] : memref<40xi64>
    %gap = arith.subi %y, %x : i64
    %low = arith.trunci %gap : i64 to i8
    affine.store %low, %out[%i] : memref<38xi8>
  }
  memref.dealloc %t : memref<40xi64>
  return %out : memref<38xi8>
}

// -----
// The same stencil, where the two arguments may be one buffer.
func.func @a_stencil_between_arguments(%in: memref<40xi32>, %out: memref<38xi32>) {
  %t = memref.alloc() : memref<40xi32>  // missed: peak-remains
  affine.for %i = 0 to 40 {
    %x = affine.load %in[%i] : memref<40xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %t[%i] : memref<40xi32>
  }
  affine.for %i = 0 to 38 {
    %x = affine.load %t[%i] : memref<40xi32>
    %y = affine.load %t[%i + 2] : memref<40xi32>
    %gap = arith.subi %y, %x : i32
    affine.store %gap, %out[%i] : memref<38xi32>
  }
  memref.dealloc %t : memref<40xi32>
  return
}
