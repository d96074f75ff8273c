// to-c names its limit on globals.
memref.global "private" constant @g0 : memref<268435456xf32> = dense<1.0>
// args: 0
func.func @f(%i: index, %o: memref<f32>) {
%g0 = memref.get_global @g0 : memref<268435456xf32>
%x0 = memref.load %g0[%i] : memref<268435456xf32>
memref.store %x0, %o[] : memref<f32>
return
}
