// A callback into another public function leaves the caller's temporary alone.
func.func private @hook()
func.func @outer(%a: memref<32xi32>) {
  %t = memref.alloc() : memref<32xi32>
  affine.for %i = 0 to 32 {
    %x = affine.load %a[31 - %i] : memref<32xi32>
    affine.store %x, %t[%i] : memref<32xi32>
  }
  call @hook() : () -> ()
  memref.copy %t, %a : memref<32xi32> to memref<32xi32>
  memref.dealloc %t : memref<32xi32>
  return
}
func.func @helper(%a: memref<32xi32>) {
  %t = memref.alloc() : memref<32xi32>
  affine.for %i = 0 to 32 {
    %x = affine.load %a[31 - %i] : memref<32xi32>
    affine.store %x, %t[%i] : memref<32xi32>
  }
  memref.copy %t, %a : memref<32xi32> to memref<32xi32>
  memref.dealloc %t : memref<32xi32>
  return
}
