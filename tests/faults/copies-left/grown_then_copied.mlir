// run: opt THIS --assume-no-alias --log -
// expected: the loops write %out
func.func @squares(%out: memref<12xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c12 = arith.constant 12 : index
  %small = memref.alloc() : memref<4xi64>
  scf.for %i = %c0 to %c4 step %c1 {
    %k = arith.index_cast %i : index to i64
    %s = arith.muli %k, %k : i64
    memref.store %s, %small[%i] : memref<4xi64>
  }
  %big = memref.realloc %small : memref<4xi64> to memref<12xi64>
  scf.for %i = %c4 to %c12 step %c1 {
    %k = arith.index_cast %i : index to i64
    memref.store %k, %big[%i] : memref<12xi64>
  }
  memref.copy %big, %out : memref<12xi64> to memref<12xi64>
  memref.dealloc %big : memref<12xi64>
  return
}
