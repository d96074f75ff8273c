// passes: order-loops

// Neither the rows nor the sum divide into whole groups.
func.func @a_product(%a: memref<7x6xf32>, %b: memref<6x16xf32>) -> memref<7x16xf32> {
  %c = memref.alloc() : memref<7x16xf32>
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 7 {
    affine.for %j = 0 to 16 {
      affine.store %zero, %c[%i, %j] : memref<7x16xf32>
    }
  }
  affine.for %i = 0 to 7 {  // applied: loops-ordered
    affine.for %j = 0 to 16 {
      affine.for %k = 0 to 6 {
        %x = affine.load %a[%i, %k] : memref<7x6xf32>
        %y = affine.load %b[%k, %j] : memref<6x16xf32>
        %sum = affine.load %c[%i, %j] : memref<7x16xf32>
        %product = arith.mulf %x, %y : f32
        %next = arith.addf %sum, %product : f32
        affine.store %next, %c[%i, %j] : memref<7x16xf32>
      }
    }
  }
  return %c : memref<7x16xf32>
}

// -----
// The result may be one of the factors.
func.func @a_product_of_arguments(%a: memref<16x16xf32>, %c: memref<16x16xf32>) {
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 16 {
      affine.for %k = 0 to 16 {
        %x = affine.load %a[%k, %j] : memref<16x16xf32>
        %sum = affine.load %c[%i, %j] : memref<16x16xf32>
        %next = arith.addf %sum, %x : f32
        affine.store %next, %c[%i, %j] : memref<16x16xf32>
      }
    }
  }
  return
}

// -----
// has: : memref<3x8xi32> = dense<
memref.global "private" constant @weights : memref<8x3xi32> = dense<[[1, 2, 3], [4, 5, 6],
  [7, 8, 9], [10, 11, 12], [13, 14, 15], [16, 17, 18], [19, 20, 21], [22, 23, 24]]>
func.func @weights_in_the_other_order(%a: memref<12x3xi32>) -> memref<12x8xi32> {
  %w = memref.get_global @weights : memref<8x3xi32>
  %c = memref.alloc() : memref<12x8xi32>
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 12 {
    affine.for %j = 0 to 8 {
      affine.store %zero, %c[%i, %j] : memref<12x8xi32>
    }
  }
  affine.for %i = 0 to 12 {  // applied: loops-ordered
    affine.for %j = 0 to 8 {
      affine.for %k = 0 to 3 {
        %x = affine.load %a[%i, %k] : memref<12x3xi32>
        %y = affine.load %w[%j, %k] : memref<8x3xi32>
        %sum = affine.load %c[%i, %j] : memref<12x8xi32>
        %product = arith.muli %x, %y : i32
        %next = arith.addi %sum, %product : i32
        affine.store %next, %c[%i, %j] : memref<12x8xi32>
      }
    }
  }
  return %c : memref<12x8xi32>
}

// -----
// Each element needs its left neighbour's new value, and the old one below that.
func.func @a_recurrence(%a: memref<20x20xf32>) {
  affine.for %j = 1 to 20 {
    affine.for %i = 0 to 19 {
      %x = affine.load %a[%i + 1, %j - 1] : memref<20x20xf32>
      %y = arith.addf %x, %x : f32
      affine.store %y, %a[%i, %j] : memref<20x20xf32>
    }
  }
  return
}

// -----
// The sum has two loops, whose order decides how it rounds.
func.func @a_window_sum(%a: memref<10x34xf32>) -> memref<32xf32> {
  %c = memref.alloc() : memref<32xf32>
  %zero = arith.constant 0.0 : f32
  affine.for %j = 0 to 32 {
    affine.store %zero, %c[%j] : memref<32xf32>
  }
  affine.for %j = 0 to 32 {  // applied: loops-ordered
    affine.for %k = 0 to 10 {
      affine.for %l = 0 to 3 {
        %x = affine.load %a[%k, %j + %l] : memref<10x34xf32>
        %sum = affine.load %c[%j] : memref<32xf32>
        %next = arith.addf %sum, %x : f32
        affine.store %next, %c[%j] : memref<32xf32>
      }
    }
  }
  return %c : memref<32xf32>
}
