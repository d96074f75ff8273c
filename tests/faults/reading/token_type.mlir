// Head has a builtin token type.
func.func @f() {
  "demo.note"() {kind = token} : () -> ()
  return
}
