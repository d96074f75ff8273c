// passes: emitc
// The promoted argument is cast through a valid rank-0 view.
// has: %a: memref<1xf32, strided<[1]>>
func.func private @use(memref<*xf32>)
func.func @f(%a: memref<f32, strided<[]>>) {
  %c = memref.cast %a : memref<f32, strided<[]>> to memref<*xf32>
  call @use(%c) : (memref<*xf32>) -> ()
  return
}
