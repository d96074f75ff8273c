// MLIR head reads the output of --generic.
module attributes {gpu.container_module} {
  gpu.module @k {
    gpu.func @f(%arg0: memref<8xf32>) workgroup(%arg1 : memref<8xf32, #gpu.address_space<workgroup>>) private(%arg2 : memref<1xf32, #gpu.address_space<private>>) kernel {
      %thread_id_x = gpu.thread_id x upper_bound 8
      %block_dim_y = gpu.block_dim y
      %0 = gpu.lane_id
      %1 = gpu.subgroup_id : index
      %2 = memref.load %arg0[%thread_id_x] : memref<8xf32>
      memref.store %2, %arg1[%thread_id_x] : memref<8xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      gpu.return
    }
  }
  func.func @g(%arg0: memref<8xf32>, %arg1: index) {
    gpu.launch blocks(%arg2, %arg3, %arg4) in (%arg8 = %arg1, %arg9 = %arg1, %arg10 = %arg1) threads(%arg5, %arg6, %arg7) in (%arg11 = %arg1, %arg12 = %arg1, %arg13 = %arg1) workgroup(%arg14 : memref<8xf32, #gpu.address_space<workgroup>>) private(%arg15 : memref<1xf32, #gpu.address_space<private>>) {
      %global_id_x = gpu.global_id x
      %0 = memref.load %arg0[%global_id_x] : memref<8xf32>
      memref.store %0, %arg14[%global_id_x] : memref<8xf32, #gpu.address_space<workgroup>>
      gpu.terminator
    }
    return
  }
}
