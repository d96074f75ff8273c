// The clause module(...) does not start a new op.
func.func @f(%n: index) {
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n)
      threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n)
      module(@kernels) {
    gpu.terminator
  }
  return
}
