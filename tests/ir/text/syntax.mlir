#bound = affine_map<(d0)[s0] -> (d0 + s0, 4)>
!buffer = memref<4x?xf32>
module @forms attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {
  memref.global "private" constant @g : memref<2xf32> = dense<[1.0, 2.0]> {alignment = 64 : i64}
  memref.global @blob : memref<2xi32> = dense_resource<weights>
  memref.global @u : memref<2xf32> = uninitialized
  func.func private @d(i32 {a.b}) -> (i32 {a.c}) attributes {x.y}
  func.func @"odd name"(%m: !buffer loc(#here), %i: index, %c: i1, %v: vector<4x2xf32>, %x: f32, %b: memref<64xi8>, %w: i32) {
    %t = memref.transpose %m (d0, d1) -> (d1, d0) : !buffer to memref<?x4xf32, strided<[1, ?]>>
    %1 = arith.addi %i, %i overflow<nsw> : index
    %2 = arith.divsi %i, %i exact : index
    %3 = arith.cmpf olt, %x, %x fastmath<fast> : f32 loc("a.py":1:2)
    %4 = arith.truncf %x to_nearest_even : f32 to f16
    %5 = vector.extract %v[1, %i] : f32 from vector<4x2xf32>
    %6 = memref.assume_alignment %m, 16 : !buffer
    %7 = memref.view %b[%i][%i] : memref<64xi8> to memref<?xf32>
    %8 = memref.expand_shape %m [[0, 1], [2]] output_shape [2, 2, %i] : !buffer into memref<2x2x?xf32>
    affine.for %k = max #bound(%i)[%i] to %i step 2 {
      %l = affine.load %m[%k + 1, symbol(%i) floordiv 2] : !buffer
      affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 == 0)>(%k)[%i] {
        affine.store %l, %m[0, %k] : !buffer
      }
    }
    affine.parallel (%p, %q) = (0, symbol(%i)) to (4, symbol(%i) + 8) step (1, 2) {
      affine.store %x, %m[%p, %q] : !buffer
    }
    scf.for unsigned %k = %w to %w step %w : i32 {
    }
    %9 = scf.while (%a = %i) : (index) -> index {
      scf.condition(%c) %a : index
    } do {
    ^body(%z: index):
      scf.yield %z : index
    }
    scf.index_switch %i
    case 2 {
      scf.yield
    }
    default {
      scf.yield
    }
    scf.forall (%p, %q) in (4, %i) {
      linalg.fill ins(%x : f32) outs(%m : !buffer)
    }
    linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%m : !buffer) {
    ^bb0(%element: f32):
      linalg.yield %x : f32
    }
    %pair:2 = "other.op"(%w) <{kind = #other.kind<"a>b">}> {unit, map = #other.map<a -> b>} : (i32) -> (!other.type<[1]>, i32)
    %r = call @d(%pair#1) {no_inline} : (i32) -> i32
    cf.cond_br %c weights([1, 2]), ^a(%i : index), ^b
  ^a(%n: index):
    cf.switch %w : i32, [
      default: ^b,
      1: ^a(%n : index)
    ]
  ^b:
    return
  }
}
#here = loc("b.py":3:4)
{-#
  dialect_resources: { builtin: { weights: "0x040000000100000002000000" } }
#-}
