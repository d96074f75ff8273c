// run: opt THIS --assume-no-alias --log -
// expected: both branches write %out
// args: 1
func.func @pick(%x: memref<32xf32>, %out: memref<32xf32>, %live: i1) {
  %one = arith.constant 1.0 : f32
  %r = scf.if %live -> memref<32xf32> {
    %a = memref.alloc() : memref<32xf32>
    linalg.abs ins(%x : memref<32xf32>) outs(%a : memref<32xf32>)
    scf.yield %a : memref<32xf32>
  } else {
    %b = memref.alloc() : memref<32xf32>
    linalg.fill ins(%one : f32) outs(%b : memref<32xf32>)
    scf.yield %b : memref<32xf32>
  }
  memref.copy %r, %out : memref<32xf32> to memref<32xf32>
  memref.dealloc %r : memref<32xf32>
  return
}
