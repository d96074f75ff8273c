// A second call at once is right, or stops.
func.func @rev(%a: memref<4096xi32>) {
  %t = memref.alloc() : memref<4096xi32>
  affine.for %i = 0 to 4096 {
    %x = affine.load %a[4095 - %i] : memref<4096xi32>
    affine.store %x, %t[%i] : memref<4096xi32>
  }
  memref.copy %t, %a : memref<4096xi32> to memref<4096xi32>
  memref.dealloc %t : memref<4096xi32>
  return
}
