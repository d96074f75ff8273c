// run: to-c THIS -o m.c --assume-no-alias --log -
// expected: 1.5 KiB moved. The function updates its KV cache in place and returns that argument (default bufferization).
module {
  func.func @step(%arg0: memref<6x448x64xf32, strided<[?, ?, ?], offset: ?>>, %arg1: memref<6x1x64xf32, strided<[?, ?, ?], offset: ?>>, %arg2: index, %arg3: memref<6x1x448xf32, strided<[?, ?, ?], offset: ?>>) -> (memref<6x1x64xf32>, memref<6x448x64xf32, strided<[?, ?, ?], offset: ?>>) {
    %cst = arith.constant 0.000000e+00 : f32
    %subview = memref.subview %arg0[0, %arg2, 0] [6, 1, 64] [1, 1, 1] : memref<6x448x64xf32, strided<[?, ?, ?], offset: ?>> to memref<6x1x64xf32, strided<[?, ?, ?], offset: ?>>
    memref.copy %arg1, %subview : memref<6x1x64xf32, strided<[?, ?, ?], offset: ?>> to memref<6x1x64xf32, strided<[?, ?, ?], offset: ?>>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<6x1x64xf32>
    linalg.fill ins(%cst : f32) outs(%alloc : memref<6x1x64xf32>)
    linalg.batch_matmul ins(%arg3, %arg0 : memref<6x1x448xf32, strided<[?, ?, ?], offset: ?>>, memref<6x448x64xf32, strided<[?, ?, ?], offset: ?>>) outs(%alloc : memref<6x1x64xf32>)
    return %alloc, %arg0 : memref<6x1x64xf32>, memref<6x448x64xf32, strided<[?, ?, ?], offset: ?>>
  }
}
