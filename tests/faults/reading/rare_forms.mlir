// Forms that MLIR prints in ways of their own, in generic form or with locations.
func.func @f(%a: index, %b: index, %m: memref<4x4xf32>, %x: f32, %k: i64, %t: tensor<4xf32>, %v: vector<[4]xf32>, %c: i1) -> index {
  %flat = affine.linearize_index disjoint [%a, %b] by (3, 5) : index
  %f2 = affine.linearize_index [%a, %b] by (5) : index
  %f3 = affine.linearize_index [%a] by () : index
  %d = affine.delinearize_index %a into () : index
  affine.parallel (%i, %j) = (max(0, %a), 0) to (4, min(4, %b)) { affine.store %x, %m[%i, %j] : memref<4x4xf32> }
  affine.parallel () = () to () { }
  affine.parallel (%i loc("a":1:1)) = (0) to (4) { }
  %s = affine.parallel (%i) = (0) to (4) reduce ("addf") -> f32 { affine.yield %x : f32 }
  %r = affine.for %i = 0 to 4 iter_args(%y loc("a":1:2) = %x) -> f32 { affine.yield %y : f32 }
  %q = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xf32> { scf.forall.in_parallel { tensor.parallel_insert_slice %t into %o[0][4][1] : tensor<4xf32> into tensor<4xf32> } }
  scf.forall (%i loc("a":1:3)) in (4) { }
  %p = scf.parallel (%i) = (%a) to (%b) step (%b) init (%x) -> f32 { scf.reduce(%x : f32) { ^bb0(%l: f32, %rr: f32): scf.reduce.return %l : f32 } }
  %w = scf.while (%z = %x) : (f32) -> f32 { scf.condition(%c) %z : f32 } do { ^bb0(%u: f32): scf.yield %u : f32 }
  %e = vector.extract %v[%a] : f32 from vector<[4]xf32>
  linalg.fill ins(%x : f32) outs(%m : memref<4x4xf32>)
  linalg.copy ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  %rk = memref.rank %m : memref<4x4xf32>
  cf.switch %k : i64, [default: ^a, 7: ^a, 5: ^b]
^b:
  cf.switch %c : i1, [default: ^a, 1: ^a]
^a:
  return %flat : index
}
memref.global "private" constant @g : memref<2xf32> = dense<1.0>
memref.global @h : memref<f32> = dense<1.0>
memref.global @s : memref<2x2xi32> = sparse<[[0,0]],[1]>
