// passes: default
// A selected base pointer reaches all of either argument, so its cast stays.
// has: memref.load %v[]
// missed: may-leave-base
// args: 1 3
func.func @f(%a: memref<8xi32>, %b: memref<8xi32>, %c: i1, %i: index) -> i32 {
  %pa, %oa, %na, %sa = memref.extract_strided_metadata %a : memref<8xi32> -> memref<i32>, index, index, index
  %pb, %ob, %nb, %sb = memref.extract_strided_metadata %b : memref<8xi32> -> memref<i32>, index, index, index
  %p = arith.select %c, %pa, %pb : memref<i32>
  %v = memref.reinterpret_cast %p to offset: [%i], sizes: [], strides: [] : memref<i32> to memref<i32, strided<[], offset: ?>>
  %x = memref.load %v[] : memref<i32, strided<[], offset: ?>>
  return %x : i32
}
