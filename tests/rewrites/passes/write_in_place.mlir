// passes: write-in-place

// has: linalg.mul ins(%a, %a : memref<4xi32>, memref<4xi32>) outs(%out
// has: linalg.add ins(%out, %out : memref<4xi32>, memref<4xi32>) outs(%out
// lacks: memref.dealloc
func.func @input_dies(%a: memref<4xi32>) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>  // applied: written-in-place
  linalg.mul ins(%a, %a : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  %out = memref.alloc() : memref<4xi32>
  linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%out : memref<4xi32>)
  memref.dealloc %t : memref<4xi32>
  return %out : memref<4xi32>
}

// -----
// lacks: %t
func.func @the_same_as_a_loop(%a: memref<4xi32>) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>  // applied: written-in-place
  linalg.mul ins(%a, %a : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  %out = memref.alloc() : memref<4xi32>
  affine.for %i = 0 to 4 {
    %x = affine.load %t[%i] : memref<4xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %out[%i] : memref<4xi32>
  }
  return %out : memref<4xi32>
}

// -----
func.func @input_is_read_backwards(%a: memref<4xi32>) -> memref<4xi32> {
  %t = memref.alloc() : memref<4xi32>
  linalg.mul ins(%a, %a : memref<4xi32>, memref<4xi32>) outs(%t : memref<4xi32>)
  %out = memref.alloc() : memref<4xi32>
  affine.for %i = 0 to 4 {
    %x = affine.load %t[3 - %i] : memref<4xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %out[%i] : memref<4xi32>
  }
  return %out : memref<4xi32>
}

// -----
func.func @output_is_read_meanwhile(%out: memref<4xi32>, %x: i32) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  linalg.fill ins(%x : i32) outs(%t : memref<4xi32>)
  %old = affine.load %out[0] : memref<4xi32>
  linalg.add ins(%t, %t : memref<4xi32>, memref<4xi32>) outs(%out : memref<4xi32>)
  return %old : i32
}

// -----
// passes: resolve-views,write-in-place
// lacks: %t
func.func @output_takes_its_size_from_the_input(%a: memref<?xi32>, %n: index) -> memref<?xi32> {
  %c0 = arith.constant 0 : index
  %t = memref.alloc(%n) : memref<?xi32>  // applied: written-in-place
  linalg.mul ins(%a, %a : memref<?xi32>, memref<?xi32>) outs(%t : memref<?xi32>)
  %size = memref.dim %t, %c0 : memref<?xi32>  // applied: descriptor-folded
  %out = memref.alloc(%size) : memref<?xi32>
  linalg.add ins(%t, %t : memref<?xi32>, memref<?xi32>) outs(%out : memref<?xi32>)
  return %out : memref<?xi32>
}

// -----
// has: %t = memref.alloc
func.func @earlier_values_would_get_gaps(%a: memref<128x128xi32>, %b: memref<128x128xi32>) -> memref<130x130xi32> {
  %t = memref.alloc() : memref<128x128xi32>
  linalg.mul ins(%a, %a : memref<128x128xi32>, memref<128x128xi32>) outs(%t : memref<128x128xi32>)
  linalg.add ins(%t, %t : memref<128x128xi32>, memref<128x128xi32>) outs(%b : memref<128x128xi32>)
  linalg.mul ins(%b, %b : memref<128x128xi32>, memref<128x128xi32>) outs(%t : memref<128x128xi32>)
  %out = memref.alloc() : memref<130x130xi32>
  %inside = memref.subview %out[1, 1] [128, 128] [1, 1] : memref<130x130xi32> to memref<128x128xi32, strided<[130, 1], offset: 131>>
  linalg.add ins(%t, %t : memref<128x128xi32>, memref<128x128xi32>) outs(%inside : memref<128x128xi32, strided<[130, 1], offset: 131>>)
  return %out : memref<130x130xi32>
}
