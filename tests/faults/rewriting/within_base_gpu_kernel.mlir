// passes: default
// An outlined kernel takes bare pointers, and each thread keeps its offset.
// has: "memref.load"(%3)
// has: "memref.store"(%4, %6)
// missed: may-leave-base
#map = affine_map<()[s0, s1] -> (s0 * 8 + s1)>
"builtin.module"() ({
  "func.func"() <{function_type = (memref<4x8xf32>, memref<4x8xf32>) -> (), sym_name = "f"}> ({
  ^bb0(%arg2: memref<4x8xf32>, %arg3: memref<4x8xf32>):
    %7 = "arith.constant"() <{value = 8 : index}> : () -> index
    %8 = "arith.constant"() <{value = 4 : index}> : () -> index
    %9 = "arith.constant"() <{value = 1 : index}> : () -> index
    %10:6 = "memref.extract_strided_metadata"(%arg2) : (memref<4x8xf32>) -> (memref<f32>, index, index, index, index, index)
    %11:6 = "memref.extract_strided_metadata"(%arg3) : (memref<4x8xf32>) -> (memref<f32>, index, index, index, index, index)
    "gpu.launch_func"(%8, %9, %9, %7, %9, %9, %10#0, %11#0) <{kernel = @f_kernel::@f_kernel, operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 2, 0>}> : (index, index, index, index, index, index, memref<f32>, memref<f32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "gpu.module"() <{sym_name = "f_kernel"}> ({
    "gpu.func"() <{function_type = (memref<f32>, memref<f32>) -> (), known_block_size = array<i32: 8, 1, 1>, known_grid_size = array<i32: 4, 1, 1>}> ({
    ^bb0(%arg0: memref<f32>, %arg1: memref<f32>):
      %0 = "gpu.block_id"() <{dimension = #gpu<dim x>}> : () -> index
      %1 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %2 = "affine.apply"(%0, %1) <{map = #map}> : (index, index) -> index
      %3 = "memref.reinterpret_cast"(%arg0, %2) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64>, static_strides = array<i64>}> : (memref<f32>, index) -> memref<f32, strided<[], offset: ?>>
      %4 = "memref.load"(%3) : (memref<f32, strided<[], offset: ?>>) -> f32
      %5 = "affine.apply"(%0, %1) <{map = #map}> : (index, index) -> index
      %6 = "memref.reinterpret_cast"(%arg1, %5) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64>, static_strides = array<i64>}> : (memref<f32>, index) -> memref<f32, strided<[], offset: ?>>
      "memref.store"(%4, %6) : (f32, memref<f32, strided<[], offset: ?>>) -> ()
      "gpu.return"() : () -> ()
    }) {gpu.kernel, sym_name = "f_kernel", workgroup_attributions = 0 : i64} : () -> ()
  }) : () -> ()
}) {gpu.container_module} : () -> ()
