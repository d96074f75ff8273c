// Eight bytes need no .bin, though one is a NaN.
memref.global "private" constant @w : memref<2xf32> = dense<[1.0, 0x7FC00000]>
func.func @pick(%i: index) -> f32 {
  %w = memref.get_global @w : memref<2xf32>
  %v = memref.load %w[%i] : memref<2xf32>
  return %v : f32
}
