// run: opt THIS --assume-no-alias --log -
// expected: no temporary and no copy
!t = memref<?x8xf32, strided<[8, 1], offset: ?>>
func.func @tiles(%x: memref<22x8xf32>, %out: memref<22x8xf32>) {
  %tmp = memref.alloc() : memref<22x8xf32>
  scf.forall (%i) = (0) to (22) step (6) {
    %h = affine.min affine_map<(d0) -> (22 - d0, 6)>(%i)
    %src = memref.subview %x[%i, 0] [%h, 8] [1, 1] : memref<22x8xf32> to !t
    %dst = memref.subview %tmp[%i, 0] [%h, 8] [1, 1] : memref<22x8xf32> to !t
    %own = memref.alloc(%h) : memref<?x8xf32>
    linalg.square ins(%src : !t) outs(%own : memref<?x8xf32>)
    memref.copy %own, %dst : memref<?x8xf32> to !t
    memref.dealloc %own : memref<?x8xf32>
  }
  memref.copy %tmp, %out : memref<22x8xf32> to memref<22x8xf32>
  memref.dealloc %tmp : memref<22x8xf32>
  return
}
