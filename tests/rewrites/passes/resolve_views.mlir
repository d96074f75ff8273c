// passes: resolve-views
// has: return %a
func.func @there_and_back(%a: memref<?x?xf32>, %m: index, %n: index) -> memref<?x?xf32> {
  %e = memref.expand_shape %a [[0, 1], [2]] output_shape [%m, 4, %n] : memref<?x?xf32> into memref<?x4x?xf32>
  %c = memref.collapse_shape %e [[0, 1], [2]] : memref<?x4x?xf32> into memref<?x?xf32>  // applied: view-dropped
  return %c : memref<?x?xf32>
}
// -----
func.func @same_type_other_view(%a: memref<?xf32>, %n: index) -> memref<?xf32> {
  %v = memref.reinterpret_cast %a to offset: [0], sizes: [%n], strides: [1] : memref<?xf32> to memref<?xf32>
  return %v : memref<?xf32>
}
// -----
// has: memref.realloc %a :
// unchecked: the op is not known
func.func @taken_by_an_opaque_op(%a: memref<4xf32>) -> memref<8xf32> {
  %v = memref.collapse_shape %a [[0]] : memref<4xf32> into memref<4xf32>  // applied: view-dropped
  %r = memref.realloc %v : memref<4xf32> to memref<8xf32>
  return %r : memref<8xf32>
}
// -----
// has: return %a
func.func @all_the_bytes(%a: memref<8xi8>) -> memref<8xi8> {
  %c0 = arith.constant 0 : index
  %v = memref.view %a[%c0][] : memref<8xi8> to memref<8xi8>  // applied: view-dropped
  return %v : memref<8xi8>
}
// -----
func.func @bytes_further_on(%a: memref<8xi8>) -> i8 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %v = memref.view %a[%c2][] : memref<8xi8> to memref<8xi8>
  %x = memref.load %v[%c0] : memref<8xi8>
  return %x : i8
}
// -----
// has: memref.assume_alignment %a, 4
// has: memref.load %a[]
func.func @aligned(%a: memref<f32>, %b: memref<f32>) -> f32 {
  %v = memref.assume_alignment %a, 4 : memref<f32>  // applied: alignment-bypassed
  %x = memref.load %v[] : memref<f32>
  return %x : f32
}
// -----
// passes: default
// has: memref.load %a[
// lacks: memref.re
memref.global "private" constant @shape : memref<2xi64> = dense<[2, 4]>  // applied: dead-op
func.func @shape_from_a_global(%a: memref<8xf32>, %i: index) -> f32 {
  %s = memref.get_global @shape : memref<2xi64>
  %v = memref.reshape %a(%s) : (memref<8xf32>, memref<2xi64>) -> memref<2x4xf32>  // applied: reshape-resolved
  %x = memref.load %v[%i, %i] : memref<2x4xf32>  // applied: access-folded
  return %x : f32
}
// -----
// The shape is read where the reshape stood, and so ahead of the last store.
// has: memref.load %s[%c0]
// has: memref.load %s[%c1]
// has: memref.reinterpret_cast %a
// has: memref.store %two, %s[%c1]
func.func @shape_from_stores(%a: memref<6xf32>) -> memref<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2 : i64
  %three = arith.constant 3 : i64
  %s = memref.alloca() : memref<2xi64>
  memref.store %two, %s[%c0] : memref<2xi64>
  memref.store %three, %s[%c1] : memref<2xi64>
  %v = memref.reshape %a(%s) : (memref<6xf32>, memref<2xi64>) -> memref<?x?xf32>  // applied: reshape-resolved
  memref.store %two, %s[%c1] : memref<2xi64>
  return %v : memref<?x?xf32>
}
// -----
func.func @shape_of_any_rank(%a: memref<6xf32>, %s: memref<?xindex>) -> memref<*xf32> {
  %v = memref.reshape %a(%s) : (memref<6xf32>, memref<?xindex>) -> memref<*xf32>  // missed: unranked-base
  return %v : memref<*xf32>
}
