// The alias makes index 32 bits wide, so the result is -2.
#narrow = #dlti.dl_entry<index, 32 : i64>
module attributes {dlti.dl_spec = #dlti.dl_spec<#narrow>} {
  func.func @f() -> i64 {
    %big = arith.constant 2147483647 : index
    %sum = arith.addi %big, %big : index
    %r = arith.index_cast %sum : index to i64
    return %r : i64
  }
}
