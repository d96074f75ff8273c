// passes: lower-linalg
// The loops come in the op's order, and the window's own elements are not loaded.
// has: scf.for
// has: scf.for
// has: scf.for
// has: scf.for
// has: arith.maxsi
// lacks: memref.load %window
func.func @pooling(%in: memref<1x5x2xi32>, %window: memref<3xi32>, %out: memref<1x2x2xi32>) {
  linalg.pooling_nwc_max {strides = dense<2> : tensor<1xi64>} ins(%in, %window : memref<1x5x2xi32>, memref<3xi32>) outs(%out : memref<1x2x2xi32>)  // applied: linalg-lowered
  return
}

// -----
// has: memref.dim %out
// has: arith.index_cast
// lacks: linalg
func.func @index_scalar_and_load(%table: memref<2xi32>, %k: i32, %out: memref<?xi32>) {
  %c1 = arith.constant 1 : index
  linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%k : i32) outs(%out : memref<?xi32>) {  // applied: linalg-lowered
  ^bb0(%scalar: i32, %old: i32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %x = memref.load %table[%c1] : memref<2xi32>
    %y = arith.muli %x, %n : i32
    %z = arith.subi %y, %scalar : i32
    linalg.yield %z : i32
  }
  return
}

// -----
// lacks: linalg
func.func @square_product(%a: memref<2x2xi32>, %b: memref<2x2xi32>, %c: memref<2x2xi32>) {
  linalg.matmul ins(%a, %b : memref<2x2xi32>, memref<2x2xi32>) outs(%c : memref<2x2xi32>)  // applied: linalg-lowered
  return
}

// -----
// Both outputs are loaded before either is stored.
// has: memref.load %at
// has: arith.select
// has: memref.store
// lacks: linalg
func.func @argmax(%m: memref<2x3xi32>, %k: i32) -> (i32, i32) {
  %c1 = arith.constant 1 : index
  %best = memref.alloca() : memref<2xi32>
  %at = memref.alloca() : memref<2xi32>
  linalg.fill ins(%k : i32) outs(%best : memref<2xi32>)  // applied: linalg-lowered
  linalg.fill ins(%k : i32) outs(%at : memref<2xi32>)  // applied: linalg-lowered
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%m : memref<2x3xi32>) outs(%best, %at : memref<2xi32>, memref<2xi32>) {  // applied: linalg-lowered
  ^bb0(%x: i32, %top: i32, %where: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    %wins = arith.cmpi sgt, %x, %top : i32
    %new_top = arith.maxsi %x, %top : i32
    %new_where = arith.select %wins, %here, %where : i32
    linalg.yield %new_top, %new_where : i32, i32
  }
  %a = memref.load %best[%c1] : memref<2xi32>
  %b = memref.load %at[%c1] : memref<2xi32>
  return %a, %b : i32, i32
}

// -----
// passes: default
// The op stays, and the view that it takes is no miss.
// has: memref.subview
// has: linalg.exp
func.func @view_that_linalg_takes(%m: memref<8xf32>, %out: memref<4xf32>) {
  %v = memref.subview %m[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  linalg.exp ins(%v : memref<4xf32, strided<[1], offset: 4>>) outs(%out : memref<4xf32>)
  return
}

// -----
// passes: emitc
// lacks: memref.subview
// lacks: linalg
func.func @view_goes_with_the_op(%m: memref<8xi32>, %x: i32) {
  %v = memref.subview %m[4] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 4>>
  linalg.fill ins(%x : i32) outs(%v : memref<4xi32, strided<[1], offset: 4>>)  // applied: linalg-lowered access-folded
  return
}

// -----
// lacks: linalg
func.func @rank_0_with_a_load(%a: memref<i32>, %table: memref<3xi32>, %out: memref<i32>, %at: index) {
  linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []} ins(%a : memref<i32>) outs(%out : memref<i32>) {  // applied: linalg-lowered
  ^bb0(%x: i32, %old: i32):
    %y = memref.load %table[%at] : memref<3xi32>
    %z = arith.subi %x, %y : i32
    linalg.yield %z : i32
  }
  return
}
