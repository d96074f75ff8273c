// args: 2
// wrong output: %a[1] is 1001 in BEFORE, and 1 in AFTER
// reproduce: mlir-opt-22 --scf-for-loop-peeling < peeling-empty-loop.mlir | unview check --assume-no-alias peeling-empty-loop.mlir -
func.func @f(%a: memref<8xi32>, %n: index) {
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %one = arith.constant 1 : i32
  scf.for %i = %c5 to %n step %c4 {
    memref.store %one, %a[%i] : memref<8xi32>
  }
  return
}
