// expected: not refuted
func.func @bitcast_roundtrip(%x: i32) -> i32 {
  %f = arith.bitcast %x : i32 to f32
  %y = arith.bitcast %f : f32 to i32
  return %y : i32
}
func.func @nan00() -> f32 {
  %z = arith.constant 0.0 : f32
  %y = arith.divf %z, %z : f32
  return %y : f32
}
func.func @infinf() -> f32 {
  %z = arith.constant 0x7F800000 : f32
  %y = arith.subf %z, %z : f32
  return %y : f32
}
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
func.func @atanh() -> f32 {
  %m = arith.constant 1.0 : f32
  %y = math.atanh %m : f32
  return %y : f32
}
func.func @negneg(%x: f32, %y: f32) -> f32 {
  %d = arith.divf %x, %y : f32
  %a = arith.negf %x : f32
  %b = arith.negf %y : f32
  %c = arith.divf %a, %b : f32
  return %c : f32
}
