// A linear policy as bufferization leaves it: it joins three features and a scalar, and scores them.
memref.global "private" constant @weights : memref<4xf32> = dense<[0.5, -1.0, 2.0, 0.25]>
func.func @policy(%features: memref<3xf32>, %budget: memref<f32>, %score: memref<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %weights = memref.get_global @weights : memref<4xf32>
  %input = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
  %head = memref.subview %input[0] [3] [1] : memref<4xf32> to memref<3xf32, strided<[1]>>
  memref.copy %features, %head : memref<3xf32> to memref<3xf32, strided<[1]>>
  %boxed = memref.expand_shape %budget [] output_shape [1] : memref<f32> into memref<1xf32>
  %tail = memref.subview %input[3] [1] [1] : memref<4xf32> to memref<1xf32, strided<[1], offset: 3>>
  memref.copy %boxed, %tail : memref<1xf32> to memref<1xf32, strided<[1], offset: 3>>
  %total = memref.alloc() : memref<f32>
  memref.store %zero, %total[] : memref<f32>
  scf.for %i = %c0 to %c4 step %c1 {
    %x = memref.load %input[%i] : memref<4xf32>
    %w = memref.load %weights[%i] : memref<4xf32>
    %term = arith.mulf %x, %w : f32
    %sum = memref.load %total[] : memref<f32>
    %next = arith.addf %sum, %term : f32
    memref.store %next, %total[] : memref<f32>
  }
  memref.copy %total, %score : memref<f32> to memref<f32>
  return
}
