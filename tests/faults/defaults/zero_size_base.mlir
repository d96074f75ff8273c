// The subviews are out of bounds.
module {
  func.func @entry(%arg0: memref<2x0xf32>, %arg1: memref<2x2xf32>, %arg2: memref<2x4xf32>) {
    %subview = memref.subview %arg0[0, 0] [2, 2] [1, 1] : memref<2x0xf32> to memref<2x2xf32, strided<[0, 1]>>
    %subview_0 = memref.subview %arg0[0, 2] [2, 4] [1, 1] : memref<2x0xf32> to memref<2x4xf32, strided<[0, 1], offset: 2>>
    memref.copy %subview, %arg1 : memref<2x2xf32, strided<[0, 1]>> to memref<2x2xf32>
    memref.copy %subview_0, %arg2 : memref<2x4xf32, strided<[0, 1], offset: 2>> to memref<2x4xf32>
    return
  }
}
