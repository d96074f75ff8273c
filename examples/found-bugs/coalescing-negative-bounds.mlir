// args: -1 -2
// wrong output: AFTER is undefined where BEFORE is not: affine.delinearize_index: the basis [-1, -2] is not positive
// reproduce: mlir-opt-22 --affine-loop-coalescing < coalescing-negative-bounds.mlir | unview check --assume-no-alias coalescing-negative-bounds.mlir -
func.func @f(%a: memref<1xi32>, %n: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %m step %c1 {
      memref.store %one, %a[%c0] : memref<1xi32>
    }
  }
  return
}
