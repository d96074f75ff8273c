// Each part names the guard that stops it. Without that guard, the checker refuses the rewrite.
// passes: forward-copies

// guard: _kept_undisturbed
func.func @arguments_may_alias(%a: memref<2xi32>, %b: memref<2xi32>, %x: i32) -> i32 {
  %t = memref.alloc() : memref<2xi32>
  affine.for %k = 0 to 2 {
    %square = arith.muli %x, %x : i32
    affine.store %square, %t[%k] : memref<2xi32>
  }
  %y = affine.load %a[0] : memref<2xi32>
  memref.copy %t, %b : memref<2xi32> to memref<2xi32>  // missed: target-touched
  return %y : i32
}

// -----
// guard: _kept_undisturbed
func.func @producer_reads_the_target(%m: memref<2xi32>) {
  %t = memref.alloc() : memref<2xi32>
  affine.for %i = 0 to 2 {
    %x = affine.load %m[1 - %i] : memref<2xi32>
    %twice = arith.addi %x, %x : i32
    affine.store %twice, %t[%i] : memref<2xi32>
  }
  memref.copy %t, %m : memref<2xi32> to memref<2xi32>  // missed: target-touched
  return
}

// -----
// guard: _kept_undisturbed
func.func @source_changes(%a: memref<2xi32>, %x: i32) -> i32 {
  %t = memref.alloc() : memref<2xi32>
  memref.copy %a, %t : memref<2xi32> to memref<2xi32>  // missed: source-clobbered
  affine.store %x, %a[0] : memref<2xi32>
  %y = affine.load %t[0] : memref<2xi32>
  return %y : i32
}

// -----
// guard: _kept_undisturbed
func.func @source_is_freed(%x: i32) -> i32 {
  %a = memref.alloc() : memref<4xi32>
  affine.for %k = 0 to 4 {
    %square = arith.muli %x, %x : i32
    affine.store %square, %a[%k] : memref<4xi32>
  }
  %half = memref.subview %a[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  %t = memref.alloc() : memref<2xi32>
  memref.copy %half, %t : memref<2xi32, strided<[1]>> to memref<2xi32>  // missed: source-clobbered
  memref.dealloc %a : memref<4xi32>
  %y = affine.load %t[0] : memref<2xi32>
  return %y : i32
}

// -----
// guard: _kept_undisturbed
func.func @alias_through_select(%c: i1, %x: i32, %z: i32) -> (i32, i32) {
  %a = memref.alloc() : memref<2xi32>
  %b = memref.alloc() : memref<2xi32>
  linalg.fill ins(%z : i32) outs(%a : memref<2xi32>)
  linalg.fill ins(%z : i32) outs(%b : memref<2xi32>)
  %either = arith.select %c, %a, %b : memref<2xi32>
  %t = memref.alloc() : memref<2xi32>
  affine.for %k = 0 to 2 {
    %square = arith.muli %x, %x : i32
    affine.store %square, %t[%k] : memref<2xi32>
  }
  %y = affine.load %either[0] : memref<2xi32>
  memref.copy %t, %a : memref<2xi32> to memref<2xi32>  // missed: target-touched
  %w = affine.load %a[1] : memref<2xi32>
  return %y, %w : i32, i32
}

// -----
// guard: _kept_undisturbed
memref.global "private" @state : memref<2xi32> = dense<[1, 2]>
func.func @callee_reaches_the_target(%x: i32) -> i32 {
  %g = memref.get_global @state : memref<2xi32>
  %t = memref.alloc() : memref<2xi32>
  affine.for %k = 0 to 2 {
    %square = arith.muli %x, %x : i32
    affine.store %square, %t[%k] : memref<2xi32>
  }
  %y = call @outer() : () -> i32
  memref.copy %t, %g : memref<2xi32> to memref<2xi32>  // missed: target-touched
  return %y : i32
}
func.func private @outer() -> i32 {
  %x = call @inner() : () -> i32
  return %x : i32
}
func.func private @inner() -> i32 {
  %g = memref.get_global @state : memref<2xi32>
  %x = affine.load %g[0] : memref<2xi32>
  return %x : i32
}

// -----
// guard: _kept_undisturbed _copy_is_reached
// unchecked: the op has no known meaning
func.func @unknown_op_reaches_a_captured_target(%x: i32) {
  %m = memref.alloc() : memref<2xi32>
  "device.register"(%m) : (memref<2xi32>) -> ()
  %t = memref.alloc() : memref<2xi32>
  affine.for %k = 0 to 2 {
    %square = arith.muli %x, %x : i32
    affine.store %square, %t[%k] : memref<2xi32>
  }
  "device.run"() : () -> ()
  memref.copy %t, %m : memref<2xi32> to memref<2xi32>  // missed: target-touched
  return
}

// -----
// guard: _copied_once_for_each_fill
func.func @copy_in_a_loop(%m: memref<2x2xi32>, %x: i32) {
  %t = memref.alloc() : memref<2xi32>
  affine.for %i = 0 to 2 {
    affine.if affine_set<(i) : (i == 0)>(%i) {
      affine.for %k = 0 to 2 {
        %square = arith.muli %x, %x : i32
        affine.store %square, %t[%k] : memref<2xi32>
      }
    }
    %row = memref.subview %m[%i, 0] [1, 2] [1, 1] : memref<2x2xi32> to memref<2xi32, strided<[1], offset: ?>>
    memref.copy %t, %row : memref<2xi32> to memref<2xi32, strided<[1], offset: ?>>  // missed: conditional-copy
  }
  return
}

// -----
// guard: _copied_once_for_each_fill _used_on_one_side
func.func @conditional_copy(%m: memref<2xi32>, %c: i1, %x: i32) {
  %t = memref.alloc() : memref<2xi32>
  affine.for %k = 0 to 2 {
    %square = arith.muli %x, %x : i32
    affine.store %square, %t[%k] : memref<2xi32>
  }
  scf.if %c {
    memref.copy %t, %m : memref<2xi32> to memref<2xi32>  // missed: conditional-copy
  }
  return
}

// -----
// guard: _used_on_one_side
func.func @written_afterwards(%m: memref<2xi32>, %x: i32, %y: i32) -> i32 {
  %t = memref.alloc() : memref<2xi32>
  affine.store %x, %t[0] : memref<2xi32>
  affine.store %x, %t[1] : memref<2xi32>
  memref.copy %t, %m : memref<2xi32> to memref<2xi32>  // missed: used-after-copy
  affine.store %y, %t[0] : memref<2xi32>
  %z = affine.load %t[0] : memref<2xi32>
  return %z : i32
}

// -----
// guard: _kept_undisturbed
func.func @read_afterwards(%m: memref<2xi32>, %x: i32, %y: i32) -> i32 {
  %t = memref.alloc() : memref<2xi32>
  affine.store %x, %t[0] : memref<2xi32>
  affine.store %x, %t[1] : memref<2xi32>
  memref.copy %t, %m : memref<2xi32> to memref<2xi32>  // missed: source-clobbered
  affine.store %y, %m[0] : memref<2xi32>
  %z = affine.load %t[0] : memref<2xi32>
  return %z : i32
}

// -----
// guard: _holds_only_the_copy
func.func @copy_is_then_changed(%a: memref<2xi32>, %x: i32) -> i32 {
  %t = memref.alloc() : memref<2xi32>
  memref.copy %a, %t : memref<2xi32> to memref<2xi32>  // missed: temporary-written
  affine.store %x, %t[0] : memref<2xi32>
  %y = affine.load %t[1] : memref<2xi32>
  return %y : i32
}

// -----
// guard: _only_element_accesses
func.func @pointer_is_taken(%m: memref<2xi32>, %x: i32) -> i1 {
  %p = memref.extract_aligned_pointer_as_index %m : memref<2xi32> -> index
  %t = memref.alloc() : memref<2xi32>
  %q = memref.extract_aligned_pointer_as_index %t : memref<2xi32> -> index
  affine.for %k = 0 to 2 {
    %square = arith.muli %x, %x : i32
    affine.store %square, %t[%k] : memref<2xi32>
  }
  memref.copy %t, %m : memref<2xi32> to memref<2xi32>  // missed: other-use
  %same = arith.cmpi eq, %p, %q : index
  return %same : i1
}

// -----
// guard: _only_element_accesses _kept_undisturbed
// unchecked: the op has no known meaning
func.func @unknown_op_takes_the_temporary(%a: memref<2xi32>) {
  %t = memref.alloc() : memref<2xi32>
  "device.fill"(%t) : (memref<2xi32>) -> ()
  %m = memref.alloc() : memref<2xi32>
  memref.copy %t, %m : memref<2xi32> to memref<2xi32>  // missed: other-use
  "device.read"(%m) : (memref<2xi32>) -> ()
  return
}

// -----
// guard: _no_address_promises
// unchecked: the interpreter has no addresses to align
func.func @alignment_differs(%m: memref<8xi32>, %i: index, %x: i32) {
  %t = memref.alloc() {alignment = 64 : i64} : memref<2xi32>
  memref.store %x, %t[%i] {alignment = 64 : i64} : memref<2xi32>
  %v = memref.subview %m[1] [2] [1] : memref<8xi32> to memref<2xi32, strided<[1], offset: 1>>
  memref.copy %t, %v : memref<2xi32> to memref<2xi32, strided<[1], offset: 1>>  // missed: access-hint
  return
}

// -----
// guard: _same_memory_space
// unchecked: the interpreter has one memory
func.func @memory_space_differs(%m: memref<2xi32>, %x: i32) {
  %t = memref.alloc() : memref<2xi32, 1>
  linalg.fill ins(%x : i32) outs(%t : memref<2xi32, 1>)
  memref.copy %t, %m : memref<2xi32, 1> to memref<2xi32>  // missed: memory-space
  return
}

// -----
// guard: _copy_is_reached
// unchecked: a failed assertion ends the interpreter's comparison
func.func @assertion_protects_the_target(%m: memref<8xi32>, %at: index, %ok: i1, %x: i32) {
  %t = memref.alloc() : memref<2xi32>
  affine.for %k = 0 to 2 {
    %square = arith.muli %x, %x : i32
    affine.store %square, %t[%k] : memref<2xi32>
  }
  cf.assert %ok, "in range"
  %v = memref.subview %m[%at] [2] [1] : memref<8xi32> to memref<2xi32, strided<[1], offset: ?>>
  memref.copy %t, %v : memref<2xi32> to memref<2xi32, strided<[1], offset: ?>>  // missed: copy-not-reached
  return
}
