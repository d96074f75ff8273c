// passes: default
// The region reads the snapshot after %src has changed, so the snapshot stays.
// has: memref.copy %src, %snap
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  %src = memref.alloc() : memref<1xi32>
  %out = memref.alloc() : memref<1xi32>
  %snap = memref.alloc() : memref<1xi32>
  memref.store %one, %src[%c0] : memref<1xi32>
  cf.br ^next
^next:
  %go = async.runtime.create : !async.token
  memref.copy %src, %snap : memref<1xi32> to memref<1xi32>
  %done = "async.execute"(%go) <{operandSegmentSizes = array<i32: 1, 0>}> ({
    %x = memref.load %snap[%c0] : memref<1xi32>
    memref.store %x, %out[%c0] : memref<1xi32>
    "async.yield"() : () -> ()
  }) : (!async.token) -> !async.token
  memref.store %seven, %src[%c0] : memref<1xi32>
  async.runtime.set_available %go : !async.token
  async.await %done : !async.token
  %r = memref.load %out[%c0] : memref<1xi32>
  return %r : i32
}
