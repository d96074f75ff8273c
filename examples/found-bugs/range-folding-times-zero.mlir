// args:
// wrong output: AFTER is undefined where BEFORE is not: scf.for: the loop's step is 0
// reproduce: mlir-opt-22 --scf-for-loop-range-folding < range-folding-times-zero.mlir | unview check --assume-no-alias range-folding-times-zero.mlir -
func.func @f(%arg0: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7_i32 = arith.constant 7 : i32
  scf.for %i = %c0 to %c1 step %c1 {
    %product = arith.muli %i, %c0 : index
    memref.store %c7_i32, %arg0[%product] : memref<1xi32>
  }
  return
}
