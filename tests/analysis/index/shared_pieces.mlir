func.func @f(%m0: memref<2x4x3xf32>, %n15: index, %m29: memref<2x4x3xf32>) {
  %t2 = memref.alloc() : memref<2x4x3xf32>
  memref.copy %m0, %t2 : memref<2x4x3xf32> to memref<2x4x3xf32>
  scf.forall (%i1) = (0) to (4) step (3) {
    %n3 = affine.min affine_map<(i) -> (4 - i, 3)>(%i1)
    %t4 = memref.alloc(%n3) : memref<2x?x3xf32>
    %part5 = memref.subview %m0[0, %i1, 0] [2, %n3, 3] [1, 1, 1] : memref<2x4x3xf32> to memref<2x?x3xf32, strided<[12, 3, 1], offset: ?>>
    %part6 = memref.subview %t2[0, %i1, 0] [2, %n3, 3] [1, 1, 1] : memref<2x4x3xf32> to memref<2x?x3xf32, strided<[12, 3, 1], offset: ?>>
    linalg.generic {indexing_maps = [affine_map<(c, y, x) -> (c, y, x)>, affine_map<(c, y, x) -> (c, y, x)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%part5 : memref<2x?x3xf32, strided<[12, 3, 1], offset: ?>>) outs(%t4 : memref<2x?x3xf32>) {
    ^bb0(%e7: f32, %e8: f32):
      %x9 = arith.addf %e7, %e7 : f32
      linalg.yield %x9 : f32
    }
    memref.copy %t4, %part6 : memref<2x?x3xf32> to memref<2x?x3xf32, strided<[12, 3, 1], offset: ?>>
  }
  %t10 = memref.alloc() : memref<2x4x3xf32>
  %t11 = memref.collapse_shape %t2 [[0, 1, 2]] : memref<2x4x3xf32> into memref<24xf32>
  %t12 = memref.collapse_shape %t10 [[0, 1, 2]] : memref<2x4x3xf32> into memref<24xf32>
  %k13 = arith.constant 0 : index
  %lanes14 = vector.load %t11[%k13] : memref<24xf32>, vector<24xf32>
  vector.store %lanes14, %t12[%k13] : memref<24xf32>, vector<24xf32>
  %t16 = memref.alloc() : memref<2x4x3xf32>
  %c17 = arith.constant 0.0 : f32
  linalg.fill ins(%c17 : f32) outs(%t16 : memref<2x4x3xf32>)
  %t18 = memref.alloc() : memref<2x4x3xf32>
  %c19 = arith.constant 1.0 : f32
  linalg.fill ins(%c19 : f32) outs(%t18 : memref<2x4x3xf32>)
  %part20 = memref.subview %t10[0, 0, 0] [2, %n15, 3] [1, 1, 1] : memref<2x4x3xf32> to memref<2x?x3xf32, strided<[12, 3, 1], offset: 0>>
  %part21 = memref.subview %t16[0, 0, 0] [2, %n15, 3] [1, 1, 1] : memref<2x4x3xf32> to memref<2x?x3xf32, strided<[12, 3, 1], offset: 0>>
  memref.copy %part20, %part21 : memref<2x?x3xf32, strided<[12, 3, 1], offset: 0>> to memref<2x?x3xf32, strided<[12, 3, 1], offset: 0>>
  %t22 = memref.alloc() : memref<2x4x3xf32>
  linalg.generic {indexing_maps = [affine_map<(c, y, x) -> (c, y, x)>, affine_map<(c, y, x) -> (c, y, x)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%t16 : memref<2x4x3xf32>) outs(%t22 : memref<2x4x3xf32>) {
  ^bb0(%e23: f32, %e24: f32):
    %x25 = arith.addf %e23, %e23 : f32
    linalg.yield %x25 : f32
  }
  %part26 = memref.subview %t22[0, 0, 0] [2, %n15, 3] [1, 1, 1] : memref<2x4x3xf32> to memref<2x?x3xf32, strided<[12, 3, 1], offset: 0>>
  %part27 = memref.subview %t18[0, 0, 0] [2, %n15, 3] [1, 1, 1] : memref<2x4x3xf32> to memref<2x?x3xf32, strided<[12, 3, 1], offset: 0>>
  memref.copy %part26, %part27 : memref<2x?x3xf32, strided<[12, 3, 1], offset: 0>> to memref<2x?x3xf32, strided<[12, 3, 1], offset: 0>>
  %t28 = bufferization.clone %t18 : memref<2x4x3xf32> to memref<2x4x3xf32>
  memref.copy %t28, %m29 : memref<2x4x3xf32> to memref<2x4x3xf32>
  return
}
