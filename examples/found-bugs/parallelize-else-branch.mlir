// args:
// wrong output: AFTER is undefined where BEFORE is not: affine.store: a race: one parallel trip writes an element that another uses
// reproduce: mlir-opt-22 --affine-parallelize < parallelize-else-branch.mlir | unview check --assume-no-alias parallelize-else-branch.mlir -
func.func @f(%arg0: memref<i32>) {
  %c7_i32 = arith.constant 7 : i32
  affine.for %i = 0 to 2 {
    affine.if affine_set<(d0) : (d0 - 2 >= 0)>(%i) {
    } else {
      affine.store %c7_i32, %arg0[] : memref<i32>
    }
  }
  return
}
