// args:
// wrong output: AFTER is undefined where BEFORE is not: memref.store: a race: one parallel trip writes an element that another uses
// reproduce: mlir-opt-22 --scf-parallel-loop-fusion < parallel-fusion-two-writes.mlir | unview check --assume-no-alias parallel-fusion-two-writes.mlir -
func.func @f(%a: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    memref.store %one, %a[%i] : memref<8xi32>
  }
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %j = arith.addi %i, %c1 : index
    memref.store %two, %a[%j] : memref<8xi32>
  }
  return
}
