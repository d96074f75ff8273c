// args: 33
// wrong output: %out[0] is 0 in BEFORE, and poison in AFTER
// reproduce: mlir-opt-22 --arith-int-range-narrowing=int-bitwidths-supported=32 < narrowing-shift.mlir | unview check --assume-no-alias narrowing-shift.mlir -
func.func @f(%out: memref<1xi64>, %x: i64) {
  %mask = arith.constant 63 : i64
  %value = arith.constant 100 : i64
  %amount = arith.andi %x, %mask : i64
  %shifted = arith.shrui %value, %amount : i64
  affine.store %shifted, %out[0] : memref<1xi64>
  return
}
