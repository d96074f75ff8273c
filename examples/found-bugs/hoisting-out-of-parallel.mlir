// args:
// wrong output: AFTER is undefined where BEFORE is not: affine.store: a race: one parallel trip writes an element that another uses
// reproduce: mlir-opt-22 --buffer-loop-hoisting < hoisting-out-of-parallel.mlir | unview check --assume-no-alias hoisting-out-of-parallel.mlir -
func.func @f() {
  %cst = arith.constant 7.0 : f32
  affine.parallel (%i) = (0) to (2) {
    %buffer = memref.alloca() : memref<f32>
    affine.store %cst, %buffer[] : memref<f32>
  }
  return
}
