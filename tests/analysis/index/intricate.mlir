// A generated program. One of its relations has over 100 pieces, with up to 13 quotients each.
// args: 0 3 2 9 6
func.func @f(%m1: memref<3x2x2x3x3xi32, affine_map<(d0, d1, d2, d3, d4) -> (d4 * 1 + (d3 * 3 + (d2 * 18 + (d1 * 9 + (d0 * 36 + 5)))))>>, %n2: index, %n3: index, %n4: index, %m6: memref<3x2x2x3x3xi32>, %n15: index, %n26: index) -> (i32) {
  cf.br ^next0
^next0:
  %v5 = memref.subview %m1[0, %n2, %n2, 0, 0] [%n3, 2, %n4, 3, %n3] [1, 1, 1, 1, 1] : memref<3x2x2x3x3xi32, affine_map<(d0, d1, d2, d3, d4) -> (d4 * 1 + (d3 * 3 + (d2 * 18 + (d1 * 9 + (d0 * 36 + 5)))))>> to memref<?x2x?x3x?xi32, strided<[36, 9, 18, 3, 1], offset: ?>>
  %k8 = arith.constant 3 : index
  %k9 = arith.constant 0 : index
  %k10 = arith.constant 1 : index
  scf.for %i7 = %k9 to %k8 step %k10 {
    %v11 = memref.subview %v5[%i7, 0, 0, 0, 0] [1, 2, %n4, 3, %n3] [1, 1, 1, 1, 1] : memref<?x2x?x3x?xi32, strided<[36, 9, 18, 3, 1], offset: ?>> to memref<2x?x3x?xi32, strided<[9, 18, 3, 1], offset: ?>>
    %v12 = memref.subview %m6[%i7, 0, 0, 0, 0] [1, 2, 2, 3, 3] [1, 1, 1, 1, 1] : memref<3x2x2x3x3xi32> to memref<2x2x3x3xi32, strided<[18, 9, 3, 1], offset: ?>>
    memref.copy %v11, %v12 : memref<2x?x3x?xi32, strided<[9, 18, 3, 1], offset: ?>> to memref<2x2x3x3xi32, strided<[18, 9, 3, 1], offset: ?>>
  }
  %k13 = arith.constant 2 : index
  %x14 = memref.load %v5[%n4, %k10, %n2, %k13, %k9] : memref<?x2x?x3x?xi32, strided<[36, 9, 18, 3, 1], offset: ?>>
  %v16 = memref.reinterpret_cast %m6 to offset: [58], sizes: [5, %n15], strides: [%n15, 1] : memref<3x2x2x3x3xi32> to memref<5x?xi32, strided<[?, 1], offset: 58>>
  %k17 = arith.constant 5 : index
  %v18 = memref.reinterpret_cast %v16 to offset: [0], sizes: [5, 9], strides: [%k10, %k17] : memref<5x?xi32, strided<[?, 1], offset: 58>> to memref<5x9xi32, strided<[?, ?]>>
  affine.for %i19 = 0 to 2 {
    affine.for %i20 = 0 to min affine_map<(d0) -> (d0 + 1, 6)>(%i19) {
      %x21 = affine.load %v18[%i19, %i20] : memref<5x9xi32, strided<[?, ?]>>
      %x22 = affine.load %v18[%i19 mod 2, %i20 floordiv 3] : memref<5x9xi32, strided<[?, ?]>>
      %x23 = arith.addi %x21, %x22 : i32
      affine.store %x23, %v18[%i19, %i20] : memref<5x9xi32, strided<[?, ?]>>
    }
  }
  affine.for %i24 = 0 to 2 {
    affine.for %i25 = affine_map<(d0) -> (d0)>(%i24) to %n26 {
      %x27 = affine.load %v18[%i24 + symbol(%n2), %i25] : memref<5x9xi32, strided<[?, ?]>>
      %x28 = affine.load %v16[%i24 floordiv 3, %i25] : memref<5x?xi32, strided<[?, 1], offset: 58>>
      %x29 = arith.muli %x27, %x28 : i32
      %x30 = affine.load %v18[%i24, %i25 floordiv 3] : memref<5x9xi32, strided<[?, ?]>>
      %x31 = arith.addi %x29, %x30 : i32
      affine.store %x31, %v16[%i24, %i25] : memref<5x?xi32, strided<[?, 1], offset: 58>>
    }
  }
  return %x14 : i32
}
