// A view that a loop carries is rebuilt, and another has a negative stride.
func.func @f(%m0: memref<7x3x?x?x?xi8>, %n1: index, %n11: index, %m13: memref<1x1x1x3x1xi8>, %m17: memref<4x1x3x7x1xi8, strided<[21, 21, 7, 1, 1], offset: 1>>, %m20: memref<10x?x?xi8>, %m23: memref<2x1x3x3x1xi8>, %n24: index) -> (i8, i8) {
  %k2 = arith.constant 1 : index
  %v3 = memref.subview %m0[1, 2, 2, 0, 0] [3, 1, 1, 1, 1] [%n1, %n1, %k2, 1, %k2] : memref<7x3x?x?x?xi8> to memref<3x1x1x1x1xi8, strided<[?, ?, ?, ?, ?], offset: ?>>
  %k7 = arith.constant 0 : index
  %last6 = scf.for %i4 = %k7 to %k7 step %k2 iter_args(%state5 = %v3) -> (memref<3x1x1x1x1xi8, strided<[?, ?, ?, ?, ?], offset: ?>>) {
    scf.yield %state5 : memref<3x1x1x1x1xi8, strided<[?, ?, ?, ?, ?], offset: ?>>
  }
  %last10 = scf.for %i8 = %k7 to %n11 step %k2 iter_args(%state9 = %last6) -> (memref<3x1x1x1x1xi8, strided<[?, ?, ?, ?, ?], offset: ?>>) {
    scf.yield %state9 : memref<3x1x1x1x1xi8, strided<[?, ?, ?, ?, ?], offset: ?>>
  }
  %t12 = memref.alloc() : memref<1x1x1x3x1xi8>
  memref.copy %m13, %t12 : memref<1x1x1x3x1xi8> to memref<1x1x1x3x1xi8>
  %v14 = memref.transpose %t12 (d0, d1, d2, d3, d4) -> (d3, d2, d1, d0, d4) : memref<1x1x1x3x1xi8> to memref<3x1x1x1x1xi8, strided<[1, 3, 3, 3, 1]>>
  memref.copy %last10, %v14 : memref<3x1x1x1x1xi8, strided<[?, ?, ?, ?, ?], offset: ?>> to memref<3x1x1x1x1xi8, strided<[1, 3, 3, 3, 1]>>
  %x15 = "memref.load"(%v14, %k7, %k7, %k7, %k7, %k7) {nontemporal = true} : (memref<3x1x1x1x1xi8, strided<[1, 3, 3, 3, 1]>>, index, index, index, index, index) -> i8
  %t16 = memref.alloc() : memref<2x1x3x3x1xi8>
  %v18 = memref.subview %m17[2, 0, 0, 0, 0] [2, 1, 3, 3, 1] [1, 1, 1, 3, -1] : memref<4x1x3x7x1xi8, strided<[21, 21, 7, 1, 1], offset: 1>> to memref<2x1x3x3x1xi8, strided<[21, 21, 7, 3, -1], offset: 43>>
  %v19 = memref.cast %v18 : memref<2x1x3x3x1xi8, strided<[21, 21, 7, 3, -1], offset: 43>> to memref<?x1x3x?x1xi8, strided<[21, 21, ?, ?, ?], offset: 43>>
  memref.copy %v19, %t16 : memref<?x1x3x?x1xi8, strided<[21, 21, ?, ?, ?], offset: 43>> to memref<2x1x3x3x1xi8>
  %v21 = memref.reinterpret_cast %m20 to offset: [0], sizes: [1, 2, 3, 3, 1], strides: [1, 1, 6, 2, 1] : memref<10x?x?xi8> to memref<1x2x3x3x1xi8, strided<[1, 1, 6, 2, 1]>>
  %v22 = memref.transpose %v21 (d0, d1, d2, d3, d4) -> (d1, d4, d3, d2, d0) : memref<1x2x3x3x1xi8, strided<[1, 1, 6, 2, 1]>> to memref<2x1x3x3x1xi8, strided<[1, 1, 2, 6, 1]>>
  %flag25 = arith.cmpi ne, %n24, %k7 : index
  %either26 = arith.select %flag25, %m23, %t16 : memref<2x1x3x3x1xi8>
  memref.copy %either26, %v22 : memref<2x1x3x3x1xi8> to memref<2x1x3x3x1xi8, strided<[1, 1, 2, 6, 1]>>
  %flag27 = arith.cmpi ne, %n24, %k7 : index
  scf.if %flag27 {
    memref.alloca_scope {
      %mask28 = arith.constant 5 : i8
      %x29 = arith.xori %x15, %mask28 : i8
      memref.store %x29, %v19[%k7, %k7, %n1, %n1, %k7] : memref<?x1x3x?x1xi8, strided<[21, 21, ?, ?, ?], offset: 43>>
      %same30 = memref.memory_space_cast %v19 : memref<?x1x3x?x1xi8, strided<[21, 21, ?, ?, ?], offset: 43>> to memref<?x1x3x?x1xi8, strided<[21, 21, ?, ?, ?], offset: 43>>
    }
  }
  %x31 = memref.load %v19[%k7, %k7, %n24, %n24, %k7] : memref<?x1x3x?x1xi8, strided<[21, 21, ?, ?, ?], offset: 43>>
  memref.copy %t12, %m13 : memref<1x1x1x3x1xi8> to memref<1x1x1x3x1xi8>
  memref.dealloc %t12 : memref<1x1x1x3x1xi8>
  return %x15, %x31 : i8, i8
}
