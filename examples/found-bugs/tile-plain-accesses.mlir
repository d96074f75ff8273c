// args:
// wrong output: %a[2, 1] is 1003 in BEFORE, and 1007 in AFTER
// reproduce: mlir-opt-22 --affine-loop-tile=tile-size=2 < tile-plain-accesses.mlir | unview check --assume-no-alias tile-plain-accesses.mlir -
func.func @f(%a: memref<5x5xi32>) {
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 4 {
    affine.for %j = 1 to 5 {
      %k = arith.addi %i, %c1 : index
      %l = arith.subi %j, %c1 : index
      %v = memref.load %a[%i, %j] : memref<5x5xi32>
      memref.store %v, %a[%k, %l] : memref<5x5xi32>
    }
  }
  return
}
