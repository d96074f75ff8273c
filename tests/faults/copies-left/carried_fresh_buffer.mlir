// run: opt THIS --assume-no-alias --log -
// expected: one buffer updated in place
// args: 5
func.func @decay(%rows: memref<8x16xf32>, %out: memref<16xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = arith.constant 0.0 : f32
  %init = memref.alloc() : memref<16xf32>
  %next = memref.alloc() : memref<16xf32>
  linalg.fill ins(%z : f32) outs(%init : memref<16xf32>)
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %init) -> memref<16xf32> {
    %a = vector.transfer_read %acc[%c0], %z {in_bounds = [true]} : memref<16xf32>, vector<16xf32>
    %b = vector.transfer_read %rows[%i, %c0], %z {in_bounds = [true]} : memref<8x16xf32>, vector<16xf32>
    %s = arith.addf %a, %b : vector<16xf32>
    vector.transfer_write %s, %next[%c0] {in_bounds = [true]} : vector<16xf32>, memref<16xf32>
    %fresh = memref.alloc() : memref<16xf32>
    memref.copy %next, %fresh : memref<16xf32> to memref<16xf32>
    scf.yield %fresh : memref<16xf32>
  }
  memref.copy %r, %out : memref<16xf32> to memref<16xf32>
  return
}
