// run: opt THIS --log -
// expected: 32 B -> 0 B, as with arith.addf in the body
#id = affine_map<(i)->(i)>
func.func @f(%x: memref<8xf32>) -> memref<16xf32> {
  %a = memref.alloc() : memref<8xf32>
  linalg.generic {indexing_maps=[#id,#id], iterator_types=["parallel"]} ins(%x : memref<8xf32>) outs(%a : memref<8xf32>) {
  ^bb0(%v: f32, %o: f32):
    %r = math.clampf %v to [%v, %v] : f32
    linalg.yield %r : f32
  }
  %out = memref.alloc() : memref<16xf32>
  %left = memref.subview %out[0] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1]>>
  memref.copy %a, %left : memref<8xf32> to memref<8xf32, strided<[1]>>
  return %out : memref<16xf32>
}
