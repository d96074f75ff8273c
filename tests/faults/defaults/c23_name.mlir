// The C builds as C23, whose math.h has a function of this name.
func.func @fmul(%a: f32, %b: f32) -> f32 {
  %r = arith.mulf %a, %b : f32
  return %r : f32
}
