// Nothing wrote %t, so the copy stays and gets a warning.
memref.global "private" @state : memref<4xi8> = dense<-128>
func.func @f() {
  %g = memref.get_global @state : memref<4xi8>
  %t = memref.alloc() : memref<4xi8>
  memref.copy %t, %g : memref<4xi8> to memref<4xi8>
  return
}
