// args:
// error: 'affine.parallel' op result type cannot match reduction attribute
// reproduce: mlir-opt-22 --affine-parallelize=parallel-reductions < parallelize-xor-reduction.mlir
func.func @f(%arg0: memref<i32>) {
  %c0_i32 = arith.constant 0 : i32
  %v = affine.for %i = 0 to 0 iter_args(%x = %c0_i32) -> (i32) {
    %v_1 = affine.load %arg0[] : memref<i32>
    %v_2 = arith.xori %x, %v_1 : i32
    affine.yield %v_2 : i32
  }
  return
}
