// args:
// wrong output: %out[0] is 2 in BEFORE, and 1 in AFTER
// reproduce: mlir-opt-22 '--affine-data-copy-generate=generate-dma=false fast-mem-space=0' < data-copy-through-cast.mlir | unview check --assume-no-alias data-copy-through-cast.mlir -
func.func @f(%out: memref<4xi32>) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %buffer = memref.alloc() : memref<4xi32>
  %view = memref.cast %buffer : memref<4xi32> to memref<?xi32>
  affine.store %one, %buffer[0] : memref<4xi32>
  affine.store %two, %view[0] : memref<?xi32>
  %v = affine.load %buffer[0] : memref<4xi32>
  affine.store %v, %out[0] : memref<4xi32>
  return
}
