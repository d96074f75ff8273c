// args: 3
// memref.reshape reads its sizes when it runs, and lays them out row by row: the result is %m[1, 1].
func.func @f(%m: memref<3x4xi32>, %columns: i64) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : i64
  %shape = memref.alloca() : memref<2xi64>
  memref.store %c4, %shape[%c0] : memref<2xi64>
  memref.store %columns, %shape[%c1] : memref<2xi64>
  %v = memref.reshape %m(%shape) : (memref<3x4xi32>, memref<2xi64>) -> memref<4x?xi32>
  memref.store %c4, %shape[%c1] : memref<2xi64>
  %x = memref.load %v[%c1, %c2] : memref<4x?xi32>
  return %x : i32
}
