// passes: cleanup

// lacks: subview
// lacks: %again
func.func @dead_and_repeated(%m: memref<4xi32>, %c: i1) -> (index, index) {
  %unused = memref.subview %m[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>  // applied: dead-op
  %r = scf.if %c -> (index) {
    %one = arith.constant 1 : index
    scf.yield %one : index
  } else {
    %two = arith.constant 2 : index
    scf.yield %two : index
  }
  %again = arith.constant 1 : index  // applied: constant-shared
  return %r, %again : index, index
}

// -----
// has: return %p, %other
func.func @extract_of_insert(%v: vector<4x!llvm.ptr>, %p: !llvm.ptr, %q: !llvm.ptr, %i: index) -> (!llvm.ptr, !llvm.ptr) {
  %a = vector.insert %p, %v [1] : !llvm.ptr into vector<4x!llvm.ptr>
  %b = vector.insert %q, %a [2] : !llvm.ptr into vector<4x!llvm.ptr>
  %back = vector.extract %b[1] : !llvm.ptr from vector<4x!llvm.ptr>  // applied: extract-folded
  %c = vector.insert %q, %a [%i] : !llvm.ptr into vector<4x!llvm.ptr>
  %other = vector.extract %c[1] : !llvm.ptr from vector<4x!llvm.ptr>
  return %back, %other : !llvm.ptr, !llvm.ptr
}

// -----
// unchecked: the branches have no known meaning
// has: arith.constant 3
// has: llvm.cond_br
func.func @across_opaque_branches(%c: i1) -> index {
  llvm.cond_br %c, ^left, ^right
^left:
  %three = arith.constant 3 : index
  return %three : index
^right:
  %again = arith.constant 3 : index  // applied: constant-shared
  return %again : index
}
