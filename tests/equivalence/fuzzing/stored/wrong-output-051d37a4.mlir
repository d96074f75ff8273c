// args:
// wrong output: %m1[0] is 0.1156005859375 in BEFORE, and 0.0004096031188964844 in AFTER
// unview finding, format 1, seed 0
// reproduce: sed /memref.copy/d < findings/wrong-output-051d37a4.mlir | unview check findings/wrong-output-051d37a4.mlir -
func.func @f(%m0: memref<2xf16>, %m1: memref<2xf16>) {
  memref.copy %m0, %m1 : memref<2xf16> to memref<2xf16>
  return
}
