// Nothing writes the private @w.
memref.global "private" @w : memref<i32> = dense<1>
func.func @f() -> i32 {
%g = memref.get_global @w : memref<i32>
%v = memref.load %g[] : memref<i32>
return %v : i32
}
