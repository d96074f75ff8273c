// passes: forward-copies,cleanup

// lacks: memref.global
// lacks: memref.copy
// has: arith.constant 7 : i32
// has: linalg.fill
memref.global "private" constant @sevens : memref<4xi32> = dense<7>  // applied: dead-op
func.func @splat_starts_an_accumulator(%a: memref<4xi32>, %sum: memref<4xi32>) {
  %g = memref.get_global @sevens : memref<4xi32>
  memref.copy %g, %sum : memref<4xi32> to memref<4xi32>  // applied: fill-repeated
  linalg.add ins(%a, %sum : memref<4xi32>, memref<4xi32>) outs(%sum : memref<4xi32>)
  return
}

// -----
// has: memref.global constant @zeros
// has: arith.constant -0.0 : f32
// has: scf.for
// lacks: linalg
memref.global constant @zeros : memref<2xf32> = dense<"0x0000008000000080">
func.func @a_public_splat_in_hexadecimal(%out: memref<2xf32>) {
  %g = memref.get_global @zeros : memref<2xf32>
  memref.copy %g, %out : memref<2xf32> to memref<2xf32>  // applied: fill-repeated
  return
}

// -----
memref.global "private" @state : memref<2xi32> = dense<0>
memref.global "private" constant @zeros : memref<2xf32> = dense<[0.0, -0.0]>
func.func @neither_is_a_splat_constant(%a: memref<2xi32>, %b: memref<2xf32>) {
  %state = memref.get_global @state : memref<2xi32>
  %zeros = memref.get_global @zeros : memref<2xf32>
  memref.copy %state, %a : memref<2xi32> to memref<2xi32> // missed: no-temporary
  memref.copy %zeros, %b : memref<2xf32> to memref<2xf32> // missed: no-temporary
  return
}

// -----
// A small constant is read through a view. A large one is reordered; see test_constants.py.
// lacks: memref.alloc
memref.global "private" constant @w : memref<2x3xi8> = dense<[[1, 2, 3], [4, 5, 6]]>
func.func @constant_is_transposed_for_a_hot_loop(%b: memref<2x4xi8>, %c: memref<3x4xi8>) {
  %w = memref.get_global @w : memref<2x3xi8>
  %t = memref.alloc() : memref<3x2xi8>
  linalg.transpose ins(%w : memref<2x3xi8>) outs(%t : memref<3x2xi8>) permutation = [1, 0]  // applied: forwarded-from-source
  linalg.matmul ins(%t, %b : memref<3x2xi8>, memref<2x4xi8>) outs(%c : memref<3x4xi8>)
  return
}

// -----
// has: linalg.fill ins(%x : i32) outs(%first
// has: linalg.add
// has: linalg.fill ins(%x : i32) outs(%zeros
func.func @a_shared_fill_waits_for_its_last_use(%a: memref<4xi32>, %x: i32) -> memref<4xi32> {
  %zeros = memref.alloc() : memref<4xi32>
  linalg.fill ins(%x : i32) outs(%zeros : memref<4xi32>)  // applied: fill-repeated
  %first = memref.alloc() : memref<4xi32>
  linalg.copy ins(%zeros : memref<4xi32>) outs(%first : memref<4xi32>)
  linalg.add ins(%a, %first : memref<4xi32>, memref<4xi32>) outs(%first : memref<4xi32>)
  linalg.sub ins(%zeros, %first : memref<4xi32>, memref<4xi32>) outs(%first : memref<4xi32>)
  return %first : memref<4xi32>
}

// -----
// lacks: memref.alloc
// lacks: memref.store
// lacks: scf.for
func.func @stores_that_nothing_reads(%a: memref<4xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %t = memref.alloc() : memref<4xi32>
  scf.for %i = %c0 to %c4 step %c1 {  // applied: dead-write
    %old = memref.load %a[%i] : memref<4xi32>
    %new = arith.addi %old, %x : i32
    memref.store %new, %t[%i] : memref<4xi32>
  }
  memref.store %x, %t[%c0] : memref<4xi32>  // applied: dead-write
  return
}

// -----
func.func @half_is_overwritten(%a: memref<2xi32>, %out: memref<2xi32>, %x: i32) {
  memref.copy %a, %out : memref<2xi32> to memref<2xi32> // missed: no-temporary
  affine.store %x, %out[0] : memref<2xi32>
  return
}

// -----
// lacks: memref.copy
func.func @both_halves_are_overwritten(%a: memref<2xi32>, %out: memref<2xi32>, %x: i32) {
  memref.copy %a, %out : memref<2xi32> to memref<2xi32>  // applied: dead-copy
  affine.store %x, %out[0] : memref<2xi32>
  affine.store %x, %out[1] : memref<2xi32>
  return
}

// -----
// lacks: affine.store %x
func.func @a_store_in_a_loop_is_overwritten(%a: memref<4xi32>, %x: i32, %y: i32) {
  affine.for %i = 0 to 4 {
    affine.store %x, %a[%i] : memref<4xi32>  // applied: dead-write
    affine.store %y, %a[%i] : memref<4xi32>
  }
  return
}
