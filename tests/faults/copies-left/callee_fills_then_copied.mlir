// run: opt THIS --assume-no-alias --log -
// expected: no temporary and no copy
func.func private @stage(%x: memref<64xi32>, %res: memref<64xi32>) {
  %t = memref.alloc() : memref<64xi32>
  affine.for %i = 0 to 64 step 16 {
    %v = affine.vector_load %x[%i] : memref<64xi32>, vector<16xi32>
    %d = arith.muli %v, %v : vector<16xi32>
    affine.vector_store %d, %t[%i] : memref<64xi32>, vector<16xi32>
  }
  memref.copy %t, %res : memref<64xi32> to memref<64xi32>
  memref.dealloc %t : memref<64xi32>
  return
}
func.func @top(%x: memref<64xi32>, %out: memref<64xi32>) {
  %r = memref.alloc() : memref<64xi32>
  call @stage(%x, %r) : (memref<64xi32>, memref<64xi32>) -> ()
  memref.copy %r, %out : memref<64xi32> to memref<64xi32>
  memref.dealloc %r : memref<64xi32>
  return
}
