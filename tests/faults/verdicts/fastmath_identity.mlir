// The flag allows AFTER.
func.func @f(%x: f32) -> f32 {
%z = arith.constant 0.0 : f32
%r = arith.addf %x, %z fastmath<fast> : f32
return %r : f32
}
