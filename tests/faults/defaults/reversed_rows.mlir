// No access gets a negative stride.
#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
module {
  func.func @f(%arg0: memref<100xf32>, %arg1: memref<100xf32>) -> f32 {
    %c99 = arith.constant 99 : index
    %c0 = arith.constant 0 : index
    %alloca = memref.alloca() {alignment = 64 : i64} : memref<100xf32>
    linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%arg0 : memref<100xf32>) outs(%alloca : memref<100xf32>) {
    ^bb0(%in: f32, %out: f32):
      %1 = math.absf %in : f32
      linalg.yield %1 : f32
    }
    %alloca_0 = memref.alloca() {alignment = 64 : i64} : memref<100xf32>
    linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%alloca_0 : memref<100xf32>) {
    ^bb0(%out: f32):
      %1 = linalg.index 0 : index
      %2 = arith.subi %c99, %1 : index
      %3 = memref.load %alloca[%2] : memref<100xf32>
      linalg.yield %3 : f32
    }
    %0 = memref.load %alloca_0[%c0] : memref<100xf32>
    return %0 : f32
  }
  func.func @g(%arg0: memref<8x16xf32>) -> f32 {
    %c7 = arith.constant 7 : index
    %c0 = arith.constant 0 : index
    %alloca = memref.alloca() {alignment = 64 : i64} : memref<8x16xf32>
    linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg0 : memref<8x16xf32>) outs(%alloca : memref<8x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %1 = math.absf %in : f32
      linalg.yield %1 : f32
    }
    %alloca_0 = memref.alloca() {alignment = 64 : i64} : memref<8x16xf32>
    linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel", "parallel"]} outs(%alloca_0 : memref<8x16xf32>) {
    ^bb0(%out: f32):
      %1 = linalg.index 0 : index
      %2 = arith.subi %c7, %1 : index
      %3 = linalg.index 1 : index
      %4 = memref.load %alloca[%2, %3] : memref<8x16xf32>
      linalg.yield %4 : f32
    }
    %0 = memref.load %alloca_0[%c0, %c0] : memref<8x16xf32>
    return %0 : f32
  }
  func.func @h(%arg0: memref<200x4xf32>) -> f32 {
    %c199 = arith.constant 199 : index
    %c0 = arith.constant 0 : index
    %alloca = memref.alloca() {alignment = 64 : i64} : memref<200x4xf32>
    linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg0 : memref<200x4xf32>) outs(%alloca : memref<200x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %1 = math.absf %in : f32
      linalg.yield %1 : f32
    }
    %alloca_0 = memref.alloca() {alignment = 64 : i64} : memref<200x4xf32>
    linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel", "parallel"]} outs(%alloca_0 : memref<200x4xf32>) {
    ^bb0(%out: f32):
      %1 = linalg.index 0 : index
      %2 = arith.subi %c199, %1 : index
      %3 = linalg.index 1 : index
      %4 = memref.load %alloca[%2, %3] : memref<200x4xf32>
      linalg.yield %4 : f32
    }
    %0 = memref.load %alloca_0[%c0, %c0] : memref<200x4xf32>
    return %0 : f32
  }
}
