// passes: split-values

// has: linalg.fill ins(%x : i32) outs(%buffer : memref<2xi32>)
// has: linalg.fill ins(%first : i32) outs(%twice : memref<2xi32>)
func.func @a_buffer_is_filled_twice(%x: i32) -> i32 {
  %twice = memref.alloca() : memref<2xi32>  // applied: values-split
  linalg.fill ins(%x : i32) outs(%twice : memref<2xi32>)
  %first = affine.load %twice[1] : memref<2xi32>
  linalg.fill ins(%first : i32) outs(%twice : memref<2xi32>)
  %second = affine.load %twice[0] : memref<2xi32>
  return %second : i32
}

// -----
func.func @a_store_keeps_the_rest_of_the_value(%x: i32, %y: i32) -> (i32, i32) {
  %t = memref.alloca() : memref<2xi32>
  linalg.fill ins(%x : i32) outs(%t : memref<2xi32>)
  %first = affine.load %t[1] : memref<2xi32>
  affine.store %y, %t[0] : memref<2xi32>
  %second = affine.load %t[1] : memref<2xi32>
  return %first, %second : i32, i32
}
