// args:
// crash: the tool dies of a signal
// reproduce: mlir-opt-22 --affine-loop-fusion < fusion-iter-args.mlir
func.func @f(%arg0: memref<i32>, %arg1: memref<i32>) {
  %c0_i32 = arith.constant 0 : i32
  affine.for %i = 0 to 1 {
    %v = affine.load %arg0[] : memref<i32>
    affine.store %v, %arg1[] : memref<i32>
  }
  %v_1 = affine.for %i_1 = 0 to 1 iter_args(%x = %c0_i32) -> (i32) {
    %v_2 = affine.load %arg0[] : memref<i32>
    %product = arith.muli %x, %v_2 : i32
    affine.yield %product : i32
  }
  return
}
