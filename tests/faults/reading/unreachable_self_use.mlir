// In a block that never runs, a value may depend on itself.
func.func @f(%a: i32) {
  return
^never:
  %x = arith.muli %x, %a : i32
  cf.br ^never
}
