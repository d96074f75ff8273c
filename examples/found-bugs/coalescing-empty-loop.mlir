// args:
// error: 'affine.delinearize_index' op no basis element may be statically non-positive
// reproduce: mlir-opt-22 --affine-loop-coalescing < coalescing-empty-loop.mlir
func.func @f(%arg0: memref<i32>) {
  %c0 = arith.constant 0 : index
  %c7_i32 = arith.constant 7 : i32
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c0 step %c1 {
    scf.for %j = %c0 to %c0 step %c1 {
      memref.store %c7_i32, %arg0[] : memref<i32>
    }
  }
  return
}
