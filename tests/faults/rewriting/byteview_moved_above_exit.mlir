// passes: default
// %slot is valid only after the bounds check, so nothing writes it earlier.
// has: memref.copy %t, %slot
// missed: copy-not-reached
func.func private @exit(i32)
func.func @put(%x: i32, %at: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c48 = arith.constant 48 : index
  %pool = memref.alloc() : memref<64xi8>
  %t = memref.alloc() : memref<4xi32>
  affine.for %k = 0 to 4 {
    %square = arith.muli %x, %x : i32
    affine.store %square, %t[%k] : memref<4xi32>
  }
  %bad = arith.cmpi ugt, %at, %c48 : index
  scf.if %bad {
    func.call @exit(%x) : (i32) -> ()
  }
  %slot = memref.view %pool[%at][] : memref<64xi8> to memref<4xi32>
  memref.copy %t, %slot : memref<4xi32> to memref<4xi32>
  %y = memref.load %slot[%c0] : memref<4xi32>
  return %y : i32
}
func.func @main() -> i32 {
  %x = arith.constant 3 : i32
  %at = arith.constant 0x4000000000000000 : index
  %r = call @put(%x, %at) : (i32, index) -> i32
  return %r : i32
}
