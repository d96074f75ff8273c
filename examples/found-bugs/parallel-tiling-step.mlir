// args:
// wrong output: %a[10] is 1 in BEFORE, and 1010 in AFTER
// reproduce: mlir-opt-22 '--scf-parallel-loop-tiling=parallel-loop-tile-sizes=2 no-min-max-bounds' < parallel-tiling-step.mlir | unview check --assume-no-alias parallel-tiling-step.mlir -
func.func @f(%a: memref<16xi32>) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c12 = arith.constant 14 : index
  %one = arith.constant 1 : i32
  scf.parallel (%i) = (%c1) to (%c12) step (%c3) {
    memref.store %one, %a[%i] : memref<16xi32>
  }
  return
}
