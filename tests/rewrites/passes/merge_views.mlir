// passes: merge-views
// has: %w = memref.subview %a[%sum, 3] [1, 2] [1, 1]
func.func @subview_of_subview(%a: memref<8x8xf32>, %i: index) -> memref<2xf32, strided<[1], offset: ?>> {
  %v = memref.subview %a[%i, 2] [4, 4] [1, 1] : memref<8x8xf32> to memref<4x4xf32, strided<[8, 1], offset: ?>>
  %w = memref.subview %v[1, 1] [1, 2] [1, 1] : memref<4x4xf32, strided<[8, 1], offset: ?>> to memref<2xf32, strided<[1], offset: ?>>  // applied: views-merged
  return %w : memref<2xf32, strided<[1], offset: ?>>
}
// -----
// has: %w = memref.subview %a[
// lacks: %v
func.func @all_is_dynamic(%a: memref<?xf32, strided<[?], offset: ?>>, %i: index, %m: index, %s: index, %j: index, %n: index, %t: index) -> memref<?xf32, strided<[?], offset: ?>> {
  %v = memref.subview %a[%i] [%m] [%s] : memref<?xf32, strided<[?], offset: ?>> to memref<?xf32, strided<[?], offset: ?>>
  %w = memref.subview %v[%j] [%n] [%t] : memref<?xf32, strided<[?], offset: ?>> to memref<?xf32, strided<[?], offset: ?>>  // applied: views-merged
  return %w : memref<?xf32, strided<[?], offset: ?>>
}
// -----
// has: %w = memref.reinterpret_cast %p to offset: [%sum], sizes: [%n], strides: [1]
// lacks: subview
func.func @tile_of_a_pointer(%p: memref<*xf32>, %at: index, %n: index) -> memref<?xf32, strided<[1], offset: ?>> {
  %v = memref.reinterpret_cast %p to offset: [%at], sizes: [4], strides: [1] : memref<*xf32> to memref<4xf32, strided<[1], offset: ?>>
  %w = memref.subview %v[1] [%n] [1] : memref<4xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>  // applied: views-merged
  return %w : memref<?xf32, strided<[1], offset: ?>>
}
// -----
// has: %w = memref.transpose %a (d0, d1, d2) -> (d0, d2, d1)
func.func @transpose_of_transpose(%a: memref<2x3x4xf32>) -> memref<2x4x3xf32, strided<[12, 1, 4]>> {
  %v = memref.transpose %a (i, j, k) -> (k, i, j) : memref<2x3x4xf32> to memref<4x2x3xf32, strided<[1, 12, 4]>>
  %w = memref.transpose %v (i, j, k) -> (j, i, k) : memref<4x2x3xf32, strided<[1, 12, 4]>> to memref<2x4x3xf32, strided<[12, 1, 4]>>  // applied: views-merged
  return %w : memref<2x4x3xf32, strided<[12, 1, 4]>>
}
// -----
// has: %w = memref.collapse_shape %a [[0, 1, 2]]
// has: %y = memref.expand_shape %b [[0, 1, 2]] output_shape [%n, 3, 2]
func.func @reshapes_of_one_kind(%a: memref<?x3x2xf32>, %b: memref<?xf32>, %n: index) -> (memref<?xf32>, memref<?x3x2xf32>) {
  %v = memref.collapse_shape %a [[0], [1, 2]] : memref<?x3x2xf32> into memref<?x6xf32>
  %w = memref.collapse_shape %v [[0, 1]] : memref<?x6xf32> into memref<?xf32>  // applied: views-merged
  %x = memref.expand_shape %b [[0, 1]] output_shape [%n, 6] : memref<?xf32> into memref<?x6xf32>
  %y = memref.expand_shape %x [[0], [1, 2]] output_shape [%n, 3, 2] : memref<?x6xf32> into memref<?x3x2xf32>  // applied: views-merged
  return %w, %y : memref<?xf32>, memref<?x3x2xf32>
}
// -----
// has: %w = memref.reinterpret_cast %a to offset: [2], sizes: [2, 3], strides: [3, 1]
func.func @mixed_chain(%a: memref<8xf32>) -> memref<2x3xf32, strided<[3, 1], offset: 2>> {
  %v = memref.subview %a[2] [6] [1] : memref<8xf32> to memref<6xf32, strided<[1], offset: 2>>
  %w = memref.expand_shape %v [[0, 1]] output_shape [2, 3] : memref<6xf32, strided<[1], offset: 2>> into memref<2x3xf32, strided<[3, 1], offset: 2>>  // applied: views-merged
  return %w : memref<2x3xf32, strided<[3, 1], offset: 2>>
}
// -----
func.func @inner_view_stays_anyway(%a: memref<8xf32>) -> (memref<6xf32, strided<[1], offset: 2>>, memref<2x3xf32, strided<[3, 1], offset: 2>>) {
  %v = memref.subview %a[2] [6] [1] : memref<8xf32> to memref<6xf32, strided<[1], offset: 2>>
  %w = memref.expand_shape %v [[0, 1]] output_shape [2, 3] : memref<6xf32, strided<[1], offset: 2>> into memref<2x3xf32, strided<[3, 1], offset: 2>>
  return %v, %w : memref<6xf32, strided<[1], offset: 2>>, memref<2x3xf32, strided<[3, 1], offset: 2>>
}
// -----
// has: memref.extract_strided_metadata %a
// lacks: subview
func.func @pointer_of_a_view(%a: memref<8xf32>, %b: memref<8xf32>) -> memref<f32> {
  %v = memref.subview %a[2] [6] [1] : memref<8xf32> to memref<6xf32, strided<[1], offset: 2>>
  %p, %offset, %size, %stride = memref.extract_strided_metadata %v : memref<6xf32, strided<[1], offset: 2>> -> memref<f32>, index, index, index  // applied: views-merged
  return %p : memref<f32>
}
// -----
// has: outs(%a : memref<4xf32>)
// lacks: subview
func.func @all_of_it(%a: memref<4xf32>, %x: f32) {
  %v = memref.subview %a[0] [4] [1] : memref<4xf32> to memref<4xf32, strided<[1]>>  // applied: view-dropped
  linalg.fill ins(%x : f32) outs(%v : memref<4xf32, strided<[1]>>)
  return
}
// -----
func.func @not_all_of_it(%a: memref<?xf32>, %x: f32, %n: index) {
  %v = memref.subview %a[0] [%n] [1] : memref<?xf32> to memref<?xf32, strided<[1]>>
  linalg.fill ins(%x : f32) outs(%v : memref<?xf32, strided<[1]>>)
  return
}

// -----
// passes: merge-views
// has: memref.cast
func.func @cast_hides_a_shape_from_linalg(%a: memref<2x3xf32>, %out: memref<3x3xf32>, %c: i1) {
  %any = memref.cast %a : memref<2x3xf32> to memref<?x3xf32>
  scf.if %c {
    linalg.softmax dimension(1) ins(%any : memref<?x3xf32>) outs(%out : memref<3x3xf32>)
  }
  return
}
