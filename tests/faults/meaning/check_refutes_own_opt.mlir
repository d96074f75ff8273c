// expected: proved or tested, exit 0
func.func @f(%rows: index, %cols: index) -> index {
  %m = memref.alloc(%rows, %cols) : memref<?x?x4xi8>
  %base, %offset, %sizes:3, %strides:3 = memref.extract_strided_metadata %m : memref<?x?x4xi8> -> memref<i8>, index, index, index, index, index, index, index
  return %strides#0 : index
}
