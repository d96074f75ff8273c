// An identity map takes no symbol operands, even if it declares some.
func.func @f() {
  %m = memref.alloc() : memref<6xi8, affine_map<(d)[unused] -> (d)>>
  return
}
