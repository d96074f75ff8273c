// passes: default
// Each thread copies its own row. The new constants stay inside the launch.
// has: gpu.launch
// has: arith.constant 0 : index
// has: memref.load %a[%tx,
// lacks: memref.subview
func.func @copy_in_a_launch(%a: memref<4x4xi32>, %b: memref<4x4xi32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %id = gpu.global_id x
    %from = memref.subview %a[%tx, 0] [1, 4] [1, 1] : memref<4x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    %to = memref.subview %b[%id, 0] [1, 4] [1, 1] : memref<4x4xi32> to memref<4xi32, strided<[1], offset: ?>>
    memref.copy %from, %to : memref<4xi32, strided<[1], offset: ?>> to memref<4xi32, strided<[1], offset: ?>>  // applied: copy-elided // missed: no-temporary
    gpu.terminator
  }
  return
}
// -----
// passes: default
// has: gpu.func
// has: arith.constant 2 : index
// has: memref.store %x, %tile[
// lacks: memref.subview
// unchecked: a kernel does not run without its launch
gpu.module @kernels {
  gpu.func @kernel(%a: memref<8xi32>) workgroup(%tile: memref<8xi32, 3>) private(%own: memref<1xi32, 5>) kernel {
    %tx = gpu.thread_id x
    %even = memref.subview %a[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
    %x = memref.load %even[%tx] : memref<4xi32, strided<[2]>>  // applied: access-folded
    %part = memref.subview %tile[0] [4] [2] : memref<8xi32, 3> to memref<4xi32, strided<[2]>, 3>
    memref.store %x, %part[%tx] : memref<4xi32, strided<[2]>, 3>  // applied: access-folded // missed: irregular-move
    gpu.barrier
    gpu.return
  }
}
func.func @views_in_a_kernel() {
  return
}
// -----
// passes: forward-copies
// has: memref.load %a[%tx]
// unchecked: a kernel does not run without its launch
gpu.module @kernels {
  gpu.func @kernel(%a: memref<4xi32>, %o: memref<4xi32>) kernel {
    %tx = gpu.thread_id x
    %t = memref.alloca() : memref<4xi32>
    memref.copy %a, %t : memref<4xi32> to memref<4xi32>  // applied: forwarded-from-source
    %x = memref.load %t[%tx] : memref<4xi32>
    memref.store %x, %o[%tx] : memref<4xi32> // missed: irregular-move
    gpu.return
  }
}
func.func @forwarded_in_a_kernel() {
  return
}
// -----
// passes: forward-copies
// Past the barrier, another thread may overwrite %a.
// guard: _kept_undisturbed
// unchecked: threads that wait for one another do not run
gpu.module @kernels {
  gpu.func @kernel(%a: memref<4xi32>, %o: memref<4xi32>) kernel {
    %tx = gpu.thread_id x
    %t = memref.alloca() : memref<4xi32>
    memref.copy %a, %t : memref<4xi32> to memref<4xi32>  // missed: source-clobbered
    gpu.barrier
    %x = memref.load %t[%tx] : memref<4xi32>
    memref.store %x, %o[%tx] : memref<4xi32> // missed: irregular-move
    gpu.return
  }
}
func.func @barrier_after_the_copy() {
  return
}
// -----
// passes: forward-copies
// lacks: memref.alloca
// unchecked: a kernel does not run without its launch
gpu.module @kernels {
  gpu.func @kernel(%x: i32, %o: memref<4xi32>) kernel {
    %tx = gpu.thread_id x
    %t = memref.alloca() : memref<1xi32>
    %own = memref.subview %o[%tx] [1] [1] : memref<4xi32> to memref<1xi32, strided<[1], offset: ?>>
    affine.store %x, %t[0] : memref<1xi32>
    memref.copy %t, %own : memref<1xi32> to memref<1xi32, strided<[1], offset: ?>>  // applied: forwarded-into-target
    gpu.return
  }
}
func.func @written_in_place() {
  return
}
// -----
// passes: forward-copies
// Up to the barrier, another thread may read %o.
gpu.module @kernels {
  gpu.func @kernel(%x: i32, %o: memref<4xi32>) kernel {
    %tx = gpu.thread_id x
    %t = memref.alloca() : memref<1xi32>
    %own = memref.subview %o[%tx] [1] [1] : memref<4xi32> to memref<1xi32, strided<[1], offset: ?>>
    affine.store %x, %t[0] : memref<1xi32>
    gpu.barrier
    memref.copy %t, %own : memref<1xi32> to memref<1xi32, strided<[1], offset: ?>>  // missed: target-touched
    gpu.return
  }
}
func.func @barrier_ahead_of_the_copy() {
  return
}
// -----
// passes: forward-copies
// unchecked: threads that wait for one another do not run
func.func @private_copy_is_dead(%a: memref<4xi32>, %o: memref<4xi32>) {
  %tx = gpu.thread_id x
  %t = memref.alloca() : memref<4xi32, #gpu.address_space<private>>
  %x = memref.load %t[%tx] : memref<4xi32, #gpu.address_space<private>>
  memref.store %x, %o[%tx] : memref<4xi32> // missed: irregular-move
  memref.copy %a, %t : memref<4xi32> to memref<4xi32, #gpu.address_space<private>>  // applied: dead-copy
  gpu.barrier
  return
}
// -----
// passes: forward-copies
func.func @workgroup_copy_is_shared(%a: memref<4xi32>, %o: memref<4xi32>) {
  %tx = gpu.thread_id x
  %t = memref.alloca() : memref<4xi32, #gpu.address_space<workgroup>>
  %x = memref.load %t[%tx] : memref<4xi32, #gpu.address_space<workgroup>>
  memref.store %x, %o[%tx] : memref<4xi32> // missed: irregular-move
  memref.copy %a, %t : memref<4xi32> to memref<4xi32, #gpu.address_space<workgroup>>  // missed: memory-space
  gpu.barrier
  return
}
// -----
// passes: scalarize
// unchecked: threads that wait for one another do not run
func.func @private_cell(%x: i32, %first: i1) -> i32 {
  %t = memref.alloca() : memref<1xi32, 5>  // applied: scalarized
  scf.if %first {
    affine.store %x, %t[0] : memref<1xi32, 5>
  }
  gpu.barrier
  %y = affine.load %t[0] : memref<1xi32, 5>
  return %y : i32
}
// -----
// passes: scalarize
// One thread stores, and all of them load.
func.func @workgroup_cell(%x: i32, %first: i1) -> i32 {
  %t = memref.alloca() : memref<1xi32, 3>  // missed: proof-unknown
  scf.if %first {
    affine.store %x, %t[0] : memref<1xi32, 3>
  }
  gpu.barrier
  %y = affine.load %t[0] : memref<1xi32, 3>
  return %y : i32
}
// -----
// passes: forward-copies
// The device may be unable to reach %a.
func.func @host_buffer_of_a_launch(%a: memref<4xi32>, %o: memref<4xi32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %t = memref.alloc() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>  // missed: other-use
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %x = memref.load %t[%tx] : memref<4xi32>
    memref.store %x, %o[%tx] : memref<4xi32> // missed: irregular-move
    gpu.terminator
  }
  return
}
// -----
// passes: forward-copies
func.func @forwarded_in_a_forall(%o: memref<4xi32>, %at: index, %x: i32) {
  %tile = memref.alloc() : memref<4xi32>
  memref.store %x, %tile[%at] : memref<4xi32>
  scf.forall (%i) in (4) {
    %t = memref.alloca() : memref<4xi32>
    memref.copy %tile, %t : memref<4xi32> to memref<4xi32>  // applied: forwarded-from-source
    %y = memref.load %t[%i] : memref<4xi32>
    memref.store %y, %o[%i] : memref<4xi32> // missed: irregular-move
  } {mapping = [#gpu.thread<x>]}
  return
}
// -----
// passes: forward-copies
// The threads share %tile, though it is local to the function.
func.func @barrier_in_a_forall(%o: memref<4xi32>, %at: index, %x: i32) {
  %tile = memref.alloc() : memref<4xi32>
  memref.store %x, %tile[%at] : memref<4xi32>
  scf.forall (%i) in (4) {
    %t = memref.alloca() : memref<4xi32>
    memref.copy %tile, %t : memref<4xi32> to memref<4xi32>  // missed: proof-unknown
    gpu.barrier
    %y = memref.load %t[%i] : memref<4xi32>
    memref.store %y, %o[%i] : memref<4xi32> // missed: irregular-move
  } {mapping = [#gpu.thread<x>]}
  return
}
// -----
// passes: promote-rank0
// has: %a: memref<i32>
gpu.module @kernels {
  gpu.func @kernel(%a: memref<i32>, %c: i1) private(%own: memref<i32>) kernel {  // missed: external-function
    %m = arith.select %c, %a, %own : memref<i32>
    %x = memref.load %m[] : memref<i32>
    gpu.return
  }
}
func.func @kernel_signature_stays() {
  return
}
// -----
// passes: default
// unchecked: a reduction does not run
// has: min(
// has: affine.load %a[%i * 2]
func.func @affine_reduction(%a: memref<8xi32>, %n: index) -> i32 {
  %even = memref.subview %a[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
  %sum = affine.parallel (%i) = (0) to (min(4, symbol(%n))) reduce ("addi") -> (i32) {
    %x = affine.load %even[%i] : memref<4xi32, strided<[2]>>  // applied: access-folded
    affine.yield %x : i32
  }
  return %sum : i32
}
// -----
// passes: default
// has: max(0, symbol(%n))
// lacks: memref.subview
func.func @affine_bounds(%a: memref<8xi32>, %x: i32, %n: index) {
  %even = memref.subview %a[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
  affine.parallel (%i) = (max(0, symbol(%n))) to (min(4, symbol(%n) + 2)) {
    affine.store %x, %even[%i] : memref<4xi32, strided<[2]>>  // applied: access-folded
  }
  return
}
// -----
// passes: default
// has: shared_outs(%out = %init)
// has: memref.load %a[
// has: tensor.parallel_insert_slice
// unchecked: tensors do not run
func.func @forall_on_tensors(%a: memref<8xi32>, %init: tensor<4xi32>) -> tensor<4xi32> {
  %r = scf.forall (%i) in (4) shared_outs(%out = %init) -> (tensor<4xi32>) {
    %even = memref.subview %a[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
    %x = memref.load %even[%i] : memref<4xi32, strided<[2]>>  // applied: access-folded
    %one = "tensor.from_elements"(%x) : (i32) -> tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  return %r : tensor<4xi32>
}
// -----
// passes: default
// lacks: memref.copy
func.func @forwarded_in_an_alloca_scope(%a: memref<8xi32>, %i: index) -> i32 {
  %r = memref.alloca_scope -> (i32) {
    %t = memref.alloca() : memref<4xi32>
    %even = memref.subview %a[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
    memref.copy %even, %t : memref<4xi32, strided<[2]>> to memref<4xi32>  // applied: forwarded-from-source
    %x = memref.load %t[%i] : memref<4xi32>  // applied: access-folded
    memref.alloca_scope.return %x : i32
  }
  return %r : i32
}
// -----
// passes: forward-copies
// %inner is gone by the time that %t is read.
func.func @source_ends_with_its_scope(%x: i32, %i: index) -> i32 {
  %t = memref.alloca() : memref<4xi32>
  memref.alloca_scope {
    %inner = memref.alloca() : memref<4xi32>
    memref.store %x, %inner[%i] : memref<4xi32>
    %y = memref.load %t[%i] : memref<4xi32>
    memref.copy %inner, %t : memref<4xi32> to memref<4xi32>  // missed: target-touched
  }
  %z = memref.load %t[%i] : memref<4xi32>
  return %z : i32
}
// -----
// passes: elide-copies
// A scope inside is no control flow, so the outer one still lowers as one block.
func.func @no_loop_in_an_alloca_scope(%a: memref<8xi32>, %b: memref<4xi32>) {
  memref.alloca_scope {
    memref.alloca_scope {
    }
    %even = memref.subview %a[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
    memref.copy %even, %b : memref<4xi32, strided<[2]>> to memref<4xi32>  // missed: single-block-region
  }
  return
}
// -----
// passes: forward-copies
// has: memref.load %a[%tx]
func.func @forwarded_in_a_launch(%a: memref<4xi32>, %o: memref<4xi32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) workgroup(%tile: memref<4xi32, 3>) {
    %t = memref.alloca() : memref<4xi32>
    memref.copy %a, %t : memref<4xi32> to memref<4xi32>  // applied: forwarded-from-source
    %id = arith.index_cast %tx : index to i32
    memref.store %id, %tile[%tx] : memref<4xi32, 3>
    %x = memref.load %t[%tx] : memref<4xi32>
    memref.store %x, %o[%tx] : memref<4xi32> // missed: irregular-move
    gpu.terminator
  }
  return
}
// -----
// passes: forward-copies
// Past the barrier, another thread may overwrite %a.
func.func @barrier_in_a_launch(%a: memref<4xi32>, %o: memref<4xi32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) workgroup(%tile: memref<4xi32, 3>) {
    %t = memref.alloca() : memref<4xi32>
    memref.copy %a, %t : memref<4xi32> to memref<4xi32>  // missed: source-clobbered
    %id = arith.index_cast %tx : index to i32
    memref.store %id, %tile[%tx] : memref<4xi32, 3>
    gpu.barrier
    %x = memref.load %t[%tx] : memref<4xi32>
    memref.store %x, %o[%tx] : memref<4xi32> // missed: irregular-move
    gpu.terminator
  }
  return
}
