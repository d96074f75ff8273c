// args:
// wrong output: %arg0[1] is 1001.0 in BEFORE, and poison in AFTER
// reproduce: mlir-opt-22 '--affine-data-copy-generate=generate-dma=false fast-mem-space=0' < data-copy-unwritten-elements.mlir | unview check --assume-no-alias data-copy-unwritten-elements.mlir -
func.func @f(%arg0: memref<3xf32>) {
  %c0 = arith.constant 0 : index
  %cst = arith.constant 3.0 : f32
  affine.for %i = 0 to 3 step 2 {
    affine.store %cst, %arg0[%i + symbol(%c0)] : memref<3xf32>
  }
  return
}
