// expected: result 0 = 0, or cannot run
module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "big">} {
func.func @f() -> i8 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %b = memref.alloca() : memref<4xi8>
  %w = memref.view %b[%c0][] : memref<4xi8> to memref<i32>
  memref.store %one, %w[] : memref<i32>
  %r = memref.load %b[%c0] : memref<4xi8>
  return %r : i8
}}
