// To memref.view, strided<[1]> is the identity layout.
func.func @f(%bytes: memref<16xi8, strided<[1]>>, %at: index) {
  %v = memref.view %bytes[%at][] : memref<16xi8, strided<[1]>> to memref<2xf32>
  return
}
