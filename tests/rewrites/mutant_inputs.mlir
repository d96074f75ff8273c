// Inputs for test_mutants.py, which also takes those of passes/*.mlir by their first function's name.
// `// must stay: WHY` marks a hazard that the interpreter cannot see. There, any change is wrong.

func.func @rows_of_a_window(%src: memref<2x3xi32>, %base: memref<4x5xi32>) {
  %v = memref.subview %base[1, 1] [2, 3] [1, 1] : memref<4x5xi32> to memref<2x3xi32, strided<[5, 1], offset: 6>>
  memref.copy %src, %v : memref<2x3xi32> to memref<2x3xi32, strided<[5, 1], offset: 6>>
  return
}

// -----
func.func @rows_of_a_moving_window(%src: memref<2x3xi32>, %base: memref<4x5xi32>, %row: index) {
  %v = memref.subview %base[%row, 1] [2, 3] [1, 1] : memref<4x5xi32> to memref<2x3xi32, strided<[5, 1], offset: ?>>
  memref.copy %src, %v : memref<2x3xi32> to memref<2x3xi32, strided<[5, 1], offset: ?>>
  return
}

// -----
func.func @halves_of_one_buffer(%m: memref<4xi32>) {
  %low = memref.subview %m[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  %high = memref.subview %m[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  memref.copy %low, %high : memref<2xi32, strided<[1]>> to memref<2xi32, strided<[1], offset: 2>>
  return
}

// -----
func.func @load_from_a_moving_window(%m: memref<4x5xi32>, %i: index, %j: index, %k: index) -> i32 {
  %v = memref.subview %m[1, %k] [2, 3] [1, 1] : memref<4x5xi32> to memref<2x3xi32, strided<[5, 1], offset: ?>>
  %x = memref.load %v[%i, %j] : memref<2x3xi32, strided<[5, 1], offset: ?>>
  return %x : i32
}

// -----
func.func @load_from_a_window(%m: memref<4x5xi32>, %i: index, %j: index) -> i32 {
  %v = memref.subview %m[1, 1] [2, 3] [1, 1] : memref<4x5xi32> to memref<2x3xi32, strided<[5, 1], offset: 6>>
  %x = memref.load %v[%i, %j] : memref<2x3xi32, strided<[5, 1], offset: 6>>
  return %x : i32
}

// -----
func.func @load_from_a_flattening(%m: memref<3x4xi32>, %i: index) -> i32 {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<3x4xi32> into memref<12xi32>
  %x = memref.load %flat[%i] : memref<12xi32>
  return %x : i32
}

// -----
func.func @affine_load_from_a_window(%m: memref<4x4xi32>, %out: memref<2xi32>) {
  %v = memref.subview %m[1, 2] [1, 2] [1, 1] : memref<4x4xi32> to memref<2xi32, strided<[1], offset: 6>>
  affine.for %i = 0 to 2 {
    %x = affine.load %v[%i] : memref<2xi32, strided<[1], offset: 6>>
    affine.store %x, %out[%i] : memref<2xi32>
  }
  return
}

// -----
func.func @flat_loop_with_two_stores(%m: memref<3x4xi32>, %out: memref<12xi32>, %y: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c12 = arith.constant 12 : index
  %flat = memref.collapse_shape %m [[0, 1]] : memref<3x4xi32> into memref<12xi32>
  scf.for %i = %c0 to %c12 step %c1 {
    %x = memref.load %flat[%i] : memref<12xi32>
    memref.store %y, %out[%i] : memref<12xi32>
    memref.store %x, %out[%i] : memref<12xi32>
  }
  return
}

// -----
func.func @flat_loop_from_two(%m: memref<3x4xi32>, %out: memref<12xi32>) {
  %c2 = arith.constant 2 : index
  %c12 = arith.constant 12 : index
  %c1 = arith.constant 1 : index
  %flat = memref.collapse_shape %m [[0, 1]] : memref<3x4xi32> into memref<12xi32>
  scf.for %i = %c2 to %c12 step %c1 {
    %x = memref.load %flat[%i] : memref<12xi32>
    memref.store %x, %out[%i] : memref<12xi32>
  }
  return
}

// -----
// must stay: the interpreter has one memory
func.func @temporary_in_another_space(%m: memref<4xi32>, %x: i32) {
  %t = memref.alloc() : memref<4xi32, 1>
  %square = memref.expand_shape %t [[0, 1]] output_shape [2, 2] : memref<4xi32, 1> into memref<2x2xi32, 1>
  linalg.fill ins(%x : i32) outs(%square : memref<2x2xi32, 1>)
  memref.copy %t, %m : memref<4xi32, 1> to memref<4xi32>
  return
}

// -----
// must stay: the element of %m need not be aligned
func.func @aligned_store(%m: memref<8xi32>, %i: index, %x: i32) {
  %t = memref.alloc() {alignment = 64 : i64} : memref<2xi32>
  memref.store %x, %t[%i] {alignment = 64 : i64} : memref<2xi32>
  %v = memref.subview %m[1] [2] [1] : memref<8xi32> to memref<2xi32, strided<[1], offset: 1>>
  memref.copy %t, %v : memref<2xi32> to memref<2xi32, strided<[1], offset: 1>>
  return
}

// -----
// must stay: LLVM copies to %v as if it had no gaps, but a fill obeys its strides
func.func @target_belies_its_type(%m: memref<20xi32>, %n: index, %x: i32) {
  %v = memref.reinterpret_cast %m to offset: [0], sizes: [2, %n], strides: [10, 1] : memref<20xi32> to memref<2x?xi32>
  %t = memref.alloc(%n) : memref<2x?xi32>
  linalg.map outs(%t : memref<2x?xi32>) (%old: i32) {
    %square = arith.muli %x, %x : i32
    linalg.yield %square : i32
  }
  memref.copy %t, %v : memref<2x?xi32> to memref<2x?xi32>
  return
}

// -----
func.func @target_is_checked_first(%x: i32, %at: index) -> i32 {
  %c6 = arith.constant 6 : index
  %pool = memref.alloc() : memref<8xi32>
  %t = memref.alloc() : memref<2xi32>
  affine.for %k = 0 to 2 {
    %square = arith.muli %x, %x : i32
    affine.store %square, %t[%k] : memref<2xi32>
  }
  %bad = arith.cmpi ugt, %at, %c6 : index
  scf.if %bad {
    func.call @exit(%x) : (i32) -> ()
  }
  %slot = memref.subview %pool[%at] [2] [1] : memref<8xi32> to memref<2xi32, strided<[1], offset: ?>>
  memref.copy %t, %slot : memref<2xi32> to memref<2xi32, strided<[1], offset: ?>>
  %y = memref.load %pool[%at] : memref<8xi32>
  return %y : i32
}
func.func private @exit(i32)

// -----
func.func @snapshot_is_read_later(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %source = memref.alloc() : memref<2xi32>
  %out = memref.alloc() : memref<2xi32>
  %snapshot = memref.alloc() : memref<2xi32>
  memref.store %x, %source[%c0] : memref<2xi32>
  memref.copy %source, %snapshot : memref<2xi32> to memref<2xi32>
  %done = "async.execute"() <{operandSegmentSizes = array<i32: 0, 0>}> ({
    %z = memref.load %snapshot[%c0] : memref<2xi32>
    memref.store %z, %out[%c0] : memref<2xi32>
    "async.yield"() : () -> ()
  }) : () -> !async.token
  memref.store %y, %source[%c0] : memref<2xi32>
  "async.await"(%done) : (!async.token) -> ()
  %read = memref.load %out[%c0] : memref<2xi32>
  %new = memref.load %source[%c0] : memref<2xi32>
  %r = arith.subi %read, %new : i32
  return %r : i32
}

// -----
func.func @temporary_is_filled_by_halves(%m: memref<8xi32>, %x: i32, %y: i32) {
  %t = memref.alloc() : memref<4xi32>
  %even = memref.subview %t[0] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2]>>
  %odd = memref.subview %t[1] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2], offset: 1>>
  linalg.fill ins(%x : i32) outs(%even : memref<2xi32, strided<[2]>>)
  linalg.fill ins(%y : i32) outs(%odd : memref<2xi32, strided<[2], offset: 1>>)
  %v = memref.subview %m[2] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 2>>
  memref.copy %t, %v : memref<4xi32> to memref<4xi32, strided<[1], offset: 2>>
  return
}

// -----
func.func @target_is_made_late(%m: memref<4xi32>, %x: i32) {
  %t = memref.alloc() : memref<2xi32>
  linalg.fill ins(%x : i32) outs(%t : memref<2xi32>)
  %v = memref.subview %m[1] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 1>>
  memref.copy %t, %v : memref<2xi32> to memref<2xi32, strided<[1], offset: 1>>
  return
}

// -----
func.func @part_of_the_target_is_read(%m: memref<4xi32>, %x: i32) -> i32 {
  %v = memref.subview %m[1] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 1>>
  %t = memref.alloc() : memref<2xi32>
  linalg.fill ins(%x : i32) outs(%t : memref<2xi32>)
  %y = affine.load %m[2] : memref<4xi32>
  memref.copy %t, %v : memref<2xi32> to memref<2xi32, strided<[1], offset: 1>>
  return %y : i32
}

// -----
func.func @copy_is_read(%a: memref<2xi32>, %x: i32) -> i32 {
  %t = memref.alloc() : memref<2xi32>
  memref.copy %a, %t : memref<2xi32> to memref<2xi32>
  affine.store %x, %t[0] : memref<2xi32>
  %y = affine.load %t[1] : memref<2xi32>
  return %y : i32
}

// -----
func.func @initial_state_is_read_afterwards(%x: i32, %y: i32) -> (i32, i32) {
  %first = memref.alloc() : memref<2xi32>
  linalg.fill ins(%x : i32) outs(%first : memref<2xi32>)
  %last = affine.for %t = 0 to 3 iter_args(%state = %first) -> (memref<2xi32>) {
    %next = memref.alloc() : memref<2xi32>
    linalg.fill ins(%y : i32) outs(%next : memref<2xi32>)
    affine.yield %next : memref<2xi32>
  }
  %old = affine.load %first[0] : memref<2xi32>
  %new = affine.load %last[0] : memref<2xi32>
  return %old, %new : i32, i32
}

// -----
func.func @state_is_written(%start: memref<2xi32>, %x: i32) -> i32 {
  %last = affine.for %t = 0 to 3 iter_args(%state = %start) -> (memref<2xi32>) {
    %next = memref.alloc() : memref<2xi32>
    affine.store %x, %state[0] : memref<2xi32>
    linalg.fill ins(%x : i32) outs(%next : memref<2xi32>)
    affine.yield %next : memref<2xi32>
  }
  %z = affine.load %last[1] : memref<2xi32>
  return %z : i32
}

// -----
func.func @cell_beside_an_iter_arg(%x: i32, %y: i32) -> (i32, i32) {
  %cell = memref.alloca() : memref<i32>
  memref.store %y, %cell[] : memref<i32>
  %sum = affine.for %i = 0 to 3 iter_args(%partial = %x) -> (i32) {
    %old = memref.load %cell[] : memref<i32>
    %new = arith.addi %old, %old : i32
    memref.store %new, %cell[] : memref<i32>
    %more = arith.addi %partial, %x : i32
    affine.yield %more : i32
  }
  %z = memref.load %cell[] : memref<i32>
  return %sum, %z : i32, i32
}

// -----
func.func @cell_in_a_region(%x: i32, %y: i32) -> i32 {
  %cell = memref.alloca() : memref<i32>
  memref.store %x, %cell[] : memref<i32>
  scf.execute_region {
    memref.store %y, %cell[] : memref<i32>
    scf.yield
  }
  %z = memref.load %cell[] : memref<i32>
  return %z : i32
}

// -----
memref.global "private" @five : memref<i32> = dense<5>
func.func @rank0_global() -> i32 {
  %g = memref.get_global @five : memref<i32>
  %x = memref.load %g[] : memref<i32>
  return %x : i32
}

// -----
func.func @rank0_pair(%x: i32, %y: i32) -> i32 {
  %a = memref.alloca() : memref<i32>
  %b = memref.alloca() : memref<i32>
  memref.store %x, %a[] : memref<i32>
  memref.store %y, %b[] : memref<i32>
  memref.copy %a, %b : memref<i32> to memref<i32>
  %z = memref.load %b[] : memref<i32>
  return %z : i32
}

// -----
func.func @rank0_is_copied_to_a_view(%m: memref<2xi32>, %x: i32) {
  %a = memref.alloca() : memref<i32>
  memref.store %x, %a[] : memref<i32>
  %v = memref.reinterpret_cast %m to offset: [1], sizes: [], strides: [] : memref<2xi32> to memref<i32, strided<[], offset: 1>>
  linalg.copy ins(%a : memref<i32>) outs(%v : memref<i32, strided<[], offset: 1>>)
  return
}

// -----
func.func @constants_and_lanes(%v: vector<4xi32>, %x: i32, %y: i32, %m: memref<i32>) -> (i32, i32, i32) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %a = vector.insert %x, %v [1] : i32 into vector<4xi32>
  %b = vector.insert %y, %a [2] : i32 into vector<4xi32>
  %back = vector.extract %b[1] : i32 from vector<4xi32>
  memref.store %x, %m[] : memref<i32>
  return %one, %two, %back : i32, i32, i32
}

// -----
func.func @copy_that_emitc_rejects(%a: memref<2xi32>, %b: memref<2xi32>) {
  linalg.copy ins(%a : memref<2xi32>) outs(%b : memref<2xi32>)
  return
}

// -----
func.func @value_is_written_by_halves(%out: memref<2xi32>, %x: i32, %y: i32) -> i32 {
  %t = memref.alloc() : memref<2xi32>
  affine.store %x, %t[0] : memref<2xi32>
  affine.store %y, %t[1] : memref<2xi32>
  memref.copy %t, %out : memref<2xi32> to memref<2xi32>
  affine.store %x, %t[1] : memref<2xi32>
  %first = affine.load %t[0] : memref<2xi32>
  return %first : i32
}

// -----
func.func @half_is_filled(%a: memref<2xi32>, %b: memref<2xi32>, %x: i32, %y: i32) {
  %t = memref.alloc() : memref<2xi32>
  affine.store %x, %t[0] : memref<2xi32>
  affine.for %k = 1 to 2 {
    affine.store %y, %t[%k] : memref<2xi32>
  }
  memref.copy %t, %a : memref<2xi32> to memref<2xi32>
  memref.copy %t, %b : memref<2xi32> to memref<2xi32>
  return
}

// -----
func.func @reads_the_buffer_that_it_would_overwrite(%x: i32, %y: i32) -> (i32, i32) {
  %a = memref.alloc() : memref<1xi32>
  %b = memref.alloc() : memref<1xi32>
  affine.store %x, %a[0] : memref<1xi32>
  affine.store %y, %b[0] : memref<1xi32>
  %p = affine.load %a[0] : memref<1xi32>
  %q = affine.load %b[0] : memref<1xi32>
  return %p, %q : i32, i32
}

// -----
func.func @half_is_overwritten(%m: memref<4xi32>, %x: i32) -> i32 {
  %c3 = arith.constant 3 : index
  %t = memref.alloc() : memref<4xi32>
  memref.copy %m, %t : memref<4xi32> to memref<4xi32>
  affine.for %i = 0 to 2 {
    affine.store %x, %t[%i] : memref<4xi32>
  }
  %y = memref.load %t[%c3] : memref<4xi32>
  return %y : i32
}
// -----
// args: 5 2
func.func @index_difference(%a: index, %b: index) -> index {
  %c = index.sub %a, %b
  return %c : index
}
