// expected: refuted three times
func.func @sitofp() -> f32 {
  %z = arith.constant 9007199791611905 : i64
  %y = arith.sitofp %z : i64 to f32
  return %y : f32
}
func.func @pow() -> f32 {
  %z = arith.constant 0.0 : f32
  %m = arith.constant -1.0 : f32
  %y = math.powf %z, %m : f32
  return %y : f32
}
func.func @bits() -> i32 {
  %z = arith.constant -1 : i32
  %f = arith.bitcast %z : i32 to f32
  %y = arith.bitcast %f : f32 to i32
  return %y : i32
}
