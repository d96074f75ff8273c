// passes: default
// The callee's region reads %buf after the call has returned, so %next stays.
// has: memref.copy %next, %buf
func.func private @launch(%go: !async.token, %buf: memref<1xi32>, %out: memref<1xi32>) -> !async.token {
  %c0 = arith.constant 0 : index
  %done = "async.execute"(%go) <{operandSegmentSizes = array<i32: 1, 0>}> ({
    %x = memref.load %buf[%c0] : memref<1xi32>
    memref.store %x, %out[%c0] : memref<1xi32>
    "async.yield"() : () -> ()
  }) : (!async.token) -> !async.token
  return %done : !async.token
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  %buf = memref.alloc() : memref<1xi32>
  %out = memref.alloc() : memref<1xi32>
  %next = memref.alloc() : memref<1xi32>
  memref.store %one, %buf[%c0] : memref<1xi32>
  %go = async.runtime.create : !async.token
  %done = call @launch(%go, %buf, %out) : (!async.token, memref<1xi32>, memref<1xi32>) -> !async.token
  memref.store %seven, %next[%c0] : memref<1xi32>
  async.runtime.set_available %go : !async.token
  async.await %done : !async.token
  memref.copy %next, %buf : memref<1xi32> to memref<1xi32>
  %a = memref.load %out[%c0] : memref<1xi32>
  %b = memref.load %buf[%c0] : memref<1xi32>
  %r = arith.addi %a, %b : i32
  return %r : i32
}
