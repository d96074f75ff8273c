module attributes {gpu.container_module} {
  gpu.module @kernels <#gpu.select_object<0>> [#nvvm.target] attributes {note} {
    memref.global "private" @tile : memref<4xf32, 3>
    gpu.func @all_parts(%a: memref<8xf32> {llvm.noalias}) workgroup(%w: memref<4xf32, #gpu.address_space<workgroup>> {llvm.align = 16}, %w2: memref<4xf32, 3>) private(%p: memref<4xf32, 5> {my.note}) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %0 = gpu.thread_id x upper_bound 4
      %1 = gpu.block_id y {note}
      %2 = gpu.block_dim z
      %3 = gpu.grid_dim x
      %4 = gpu.global_id x
      %5 = gpu.cluster_id x
      %6 = gpu.cluster_dim x
      %7 = gpu.cluster_block_id x
      %8 = gpu.cluster_dim_blocks x
      %9 = gpu.lane_id upper_bound 32
      %10 = gpu.subgroup_id upper_bound 3 : index
      %11 = gpu.num_subgroups : index
      %12 = gpu.subgroup_size : index
      %tile = memref.get_global @tile : memref<4xf32, 3>
      gpu.barrier
      func.call @helper() : () -> ()
      gpu.barrier {note}
      gpu.return
    }
    gpu.func @with_result(%x: f32) -> (f32 {my.note}) attributes {sym_visibility = "private"} {
      gpu.return %x : f32
    }
    func.func @helper() {
      gpu.barrier
      return
    }
  }
  func.func @host(%n: index, %s: i32, %a: memref<8xf32>, %token: !gpu.async.token, %t: tensor<4xf32>) {
    %done = gpu.launch async [%token] clusters(%c1, %c2, %c3) in (%c4 = %n, %c5 = %n, %c6 = %n) blocks(%x, %y, %z) in (%gx = %n, %gy = %n, %gz = %n) threads(%i, %j, %k) in (%sx = %n, %sy = %n, %sz = %n) dynamic_shared_memory_size %s module(@m) function(@f) workgroup(%w: memref<4xf32, 3>) private(%p: memref<4xf32, 5>) {
      "my.use"(%c1, %c4, %x, %gx, %i, %sx, %w, %p) : (index, index, index, index, index, index, memref<4xf32, 3>, memref<4xf32, 5>) -> ()
      gpu.terminator
    } {note}
    gpu.launch blocks(%x, %y, %z) in (%gx = %n, %gy = %n, %gz = %n) threads(%i, %j, %k) in (%sx = %n, %sy = %n, %sz = %n) {
      cf.br ^end
    ^end:
      gpu.terminator
    }
    %r = memref.alloca_scope -> (index) {
      memref.alloca_scope.return %n : index
    } {note}
    memref.alloca_scope {
    }
    %sums:2 = affine.parallel (%i, %j) = (max(0, symbol(%n)), 0) to (min(8, symbol(%n) + 2), 4) step (1, 2) reduce ("mulf", "addi") -> (f32, i32) {
      %v = affine.load %a[%i] : memref<8xf32>
      affine.yield %v, %s : f32, i32
    }
    %o = scf.forall (%i) in (4) shared_outs(%q = %t) -> (tensor<4xf32>) {
      scf.forall.in_parallel {
        "tensor.parallel_insert_slice"(%t, %q) <{operandSegmentSizes = array<i32: 1, 1, 0, 0, 0>, static_offsets = array<i64: 0>, static_sizes = array<i64: 4>, static_strides = array<i64: 1>}> : (tensor<4xf32>, tensor<4xf32>) -> ()
      }
    } {mapping = [#gpu.thread<x>]}
    return
  }
}
