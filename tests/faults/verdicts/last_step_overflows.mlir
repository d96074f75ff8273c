// AFTER's last step does not fit i8.
func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : i8
  %ub = arith.constant 2 : i8
  %st = arith.constant 1 : i8
  %r = scf.for %i = %c0 to %ub step %st iter_args(%a = %x) -> i32 : i8 {
    %s = arith.addi %a, %x : i32
    scf.yield %s : i32
  }
  return %r : i32
}
func.func @main() -> i32 {
  %one = arith.constant 1 : i32
  %r = call @f(%one) : (i32) -> i32
  return %r : i32
}
