// No log shows the folder.
func.func @f(%x: memref<4xf32>, %o: memref<4xf32>) {
  memref.copy %x, %o : memref<4xf32> to memref<4xf32> loc("/srv/unreleased-model/net.py":3:4)
  return
}
