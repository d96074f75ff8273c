// to-c names its limit on alignments.
memref.global "private" constant @g0 : memref<2000xf32> = dense<1.0> {alignment = 4294967296 : i64}
memref.global "private" constant @g1 : memref<2000xf32> = dense<1.0> {alignment = 4294967296 : i64}
// args: 0
func.func @f(%i: index, %o: memref<f32>) {
%g0 = memref.get_global @g0 : memref<2000xf32>
%x0 = memref.load %g0[%i] : memref<2000xf32>
memref.store %x0, %o[] : memref<f32>
%g1 = memref.get_global @g1 : memref<2000xf32>
%x1 = memref.load %g1[%i] : memref<2000xf32>
memref.store %x1, %o[] : memref<f32>
return
}
