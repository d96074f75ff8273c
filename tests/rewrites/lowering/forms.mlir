// Each public function is run in C and by the interpreter. Each scalar argument is 3.
memref.global "private" constant @steps : memref<3xindex> = dense<[2, -1, 7]>
memref.global @count : memref<i32> = dense<5>

// Two buffers go around a loop, and each trip reads both while it writes a third.
func.func @fibonacci(%seed: memref<2xi32>, %n: index) -> memref<2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %r:2 = scf.for %k = %c0 to %c7 step %c1 iter_args(%a = %seed, %b = %seed) -> (memref<2xi32>, memref<2xi32>) {
    %next = memref.alloc() : memref<2xi32>
    affine.for %i = 0 to 2 {
      %x = affine.load %a[1 - %i] : memref<2xi32>
      %y = affine.load %b[1 - %i] : memref<2xi32>
      %sum = arith.addi %x, %y : i32
      affine.store %sum, %next[%i] : memref<2xi32>
    }
    scf.yield %b, %next : memref<2xi32>, memref<2xi32>
  }
  return %r#0 : memref<2xi32>
}

func.func private @doubled(%x: memref<?xf32>) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %y = memref.alloc(%n) : memref<?xf32>
  affine.for %i = 0 to %n {
    %a = affine.load %x[%i] : memref<?xf32>
    %b = arith.addf %a, %a : f32
    affine.store %b, %y[%i] : memref<?xf32>
  }
  return %y : memref<?xf32>
}
func.func @two_results_of_one_callee(%x: memref<?xf32>, %n: index) -> (memref<?xf32>, memref<?xf32>, index) {
  %a = call @doubled(%x) : (memref<?xf32>) -> memref<?xf32>
  %b = call @doubled(%a) : (memref<?xf32>) -> memref<?xf32>
  return %a, %b, %n : memref<?xf32>, memref<?xf32>, index
}

// The callee's temporary must not take the place of the caller's.
func.func private @reverse(%x: memref<4xi32, strided<[?], offset: ?>>) {
  %t = memref.alloca() : memref<4xi32>
  memref.copy %x, %t : memref<4xi32, strided<[?], offset: ?>> to memref<4xi32>
  affine.for %i = 0 to 4 {
    %a = affine.load %t[3 - %i] : memref<4xi32>
    affine.store %a, %x[%i] : memref<4xi32, strided<[?], offset: ?>>
  }
  return
}
func.func @stacked(%x: memref<8xi32, strided<[?], offset: ?>>, %n: index) -> memref<8xi32> {
  %t = memref.alloc() : memref<8xi32>
  memref.copy %x, %t : memref<8xi32, strided<[?], offset: ?>> to memref<8xi32>
  %odd = memref.subview %t[1] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2], offset: 1>>
  %any = memref.cast %odd : memref<4xi32, strided<[2], offset: 1>> to memref<4xi32, strided<[?], offset: ?>>
  call @reverse(%any) : (memref<4xi32, strided<[?], offset: ?>>) -> ()
  memref.copy %t, %x : memref<8xi32> to memref<8xi32, strided<[?], offset: ?>>
  %again = memref.alloc() : memref<8xi32>
  memref.copy %x, %again : memref<8xi32, strided<[?], offset: ?>> to memref<8xi32>
  memref.dealloc %t : memref<8xi32>
  return %again : memref<8xi32>
}

func.func @negative_indices(%n: index) -> (index, index, index, index, i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %steps = memref.get_global @steps : memref<3xindex>
  %minus_one = memref.load %steps[%c1] : memref<3xindex>
  %low = arith.muli %n, %minus_one : index
  %sum = scf.for %i = %low to %c2 step %c1 iter_args(%s = %c0) -> index {
    %t = arith.addi %s, %i : index
    scf.yield %t : index
  }
  %quotient = arith.divsi %low, %c2 : index
  %floor = affine.apply affine_map<(d0) -> (d0 floordiv 2 + d0 mod 4 * 10)>(%low)
  %least = affine.min affine_map<(d0) -> (d0, 1)>(%low)
  %below = arith.cmpi slt, %low, %c0 : index
  return %sum, %quotient, %floor, %least, %below : index, index, index, index, i1
}

// The block's arguments change places on each trip.
func.func @jumps(%n: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^head(%n, %c0, %c1 : index, index, index)
^done:
  return %a, %b : index, index
^head(%left: index, %a: index, %b: index):
  %rest = arith.subi %left, %c1 : index
  %flag = arith.index_cast %left : index to i32
  cf.switch %flag : i32, [default: ^head(%rest, %b, %a : index, index, index), 0: ^done]
}

func.func @structured(%n: index) -> (index, index, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %grown = scf.while (%a = %n) : (index) -> index {
    %more = arith.cmpi ult, %a, %c9 : index
    scf.condition(%more) %a : index
  } do {
  ^trip(%a: index):
    %twice = arith.addi %a, %a : index
    scf.yield %twice : index
  }
  %case = scf.index_switch %n -> index
  case 2 { scf.yield %c0 : index }
  case 3 { scf.yield %c9 : index }
  default { scf.yield %c1 : index }
  %count = memref.get_global @count : memref<i32>
  %before = memref.load %count[] : memref<i32>
  %from = arith.constant -3 : i8
  %to = arith.constant 97 : i8
  %by = arith.constant 50 : i8
  %after = scf.for %i = %from to %to step %by iter_args(%s = %before) -> i32 : i8 {
    %wide = arith.extsi %i : i8 to i32
    %t = arith.addi %s, %wide : i32
    scf.yield %t : i32
  }
  memref.store %after, %count[] : memref<i32>
  return %grown, %case, %before : index, index, i32
}

// The two views overlap, so neither may be restrict.
func.func @smear(%x: memref<9xf32>, %n: index) {
  %t = memref.alloc() : memref<9xf32>
  memref.copy %x, %t : memref<9xf32> to memref<9xf32>
  %c3 = arith.constant 3 : index
  %is_three = arith.cmpi eq, %n, %c3 : index
  %chosen = arith.select %is_three, %t, %x : memref<9xf32>
  affine.for %i = 0 to 8 {
    %a = affine.load %t[%i] : memref<9xf32>
    affine.store %a, %chosen[%i + 1] : memref<9xf32>
  }
  memref.copy %t, %x : memref<9xf32> to memref<9xf32>
  return
}
