// expected: undefined behaviour: division by zero
func.func @f() -> i32 {
  %m = memref.alloca() : memref<i32>
  %unset = memref.load %m[] : memref<i32>
  %zero = arith.constant 0 : i32
  %q = arith.divui %unset, %zero : i32
  return %zero : i32
}
