// passes: forward-copies

// lacks: memref.copy
// lacks: %inner
// lacks: %part
func.func @concat_of_concats(%x: f32, %y: f32) -> memref<8xf32> {
  %part = memref.alloc() : memref<2xf32>
  affine.for %k = 0 to 2 {
    %square = arith.mulf %x, %x : f32
    affine.store %square, %part[%k] : memref<2xf32>
  }
  %inner = memref.alloc() : memref<4xf32>
  %left = memref.subview %inner[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
  %right = memref.subview %inner[2] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 2>>
  linalg.fill ins(%y : f32) outs(%right : memref<2xf32, strided<[1], offset: 2>>)
  memref.copy %part, %left : memref<2xf32> to memref<2xf32, strided<[1]>>  // applied: forwarded-into-target
  memref.dealloc %part : memref<2xf32>
  %outer = memref.alloc() : memref<8xf32>
  %odd = memref.subview %outer[1] [4] [2] : memref<8xf32> to memref<4xf32, strided<[2], offset: 1>>
  memref.copy %inner, %odd : memref<4xf32> to memref<4xf32, strided<[2], offset: 1>>  // applied: forwarded-into-target
  return %outer : memref<8xf32>
}

// -----
// has: memref.load %a[%i]
// lacks: memref.alloc
func.func @from_the_source(%a: memref<4xi32>, %i: index) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>  // applied: forwarded-from-source
  %x = memref.load %t[%i] : memref<4xi32>
  memref.dealloc %t : memref<4xi32>
  return %x : i32
}

// -----
// A callee that only reads another buffer is no hazard.
// lacks: memref.copy
func.func @callee_is_summarised(%a: memref<4xi32>, %b: memref<4xi32>, %i: index) -> (i32, i32) {
  %t = memref.alloc() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>  // applied: forwarded-from-source
  %y = call @peek(%b, %i) : (memref<4xi32>, index) -> i32
  %x = memref.load %t[%i] : memref<4xi32>
  return %x, %y : i32, i32
}
func.func private @peek(%m: memref<4xi32>, %i: index) -> i32 {
  %x = memref.load %m[%i] : memref<4xi32>
  return %x : i32
}

// -----
// lacks: memref.copy
// lacks: memref.alloc
func.func @unread_and_overwritten(%a: memref<4xi32>, %b: memref<4xi32>, %x: i32) {
  %t = memref.alloc() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>  // applied: dead-copy
  memref.dealloc %t : memref<4xi32>
  memref.copy %a, %b : memref<4xi32> to memref<4xi32>  // applied: dead-copy
  linalg.fill ins(%x : i32) outs(%b : memref<4xi32>)
  return
}

// -----
// The second copy may read what the first wrote, since %c may be %b.
func.func @overwritten_from_an_alias(%a: memref<4xi32>, %b: memref<4xi32>, %c: memref<4xi32>) {
  memref.copy %a, %b : memref<4xi32> to memref<4xi32> // missed: no-temporary
  memref.copy %c, %b : memref<4xi32> to memref<4xi32> // missed: no-temporary
  return
}

// -----
// The load comes before the copy, but it reads what the trip before copied.
func.func @read_in_the_next_trip(%in: memref<4xi32>, %first: memref<4xi32>, %out: memref<3xi32>) {
  %r = affine.for %i = 0 to 3 iter_args(%previous = %first) -> (memref<4xi32>) {
    %x = affine.load %previous[%i] : memref<4xi32>
    affine.store %x, %out[%i] : memref<3xi32> // missed: irregular-move
    %next = memref.alloc() : memref<4xi32>
    memref.copy %in, %next : memref<4xi32> to memref<4xi32>  // missed: other-use
    affine.yield %next : memref<4xi32>
  }
  return
}

// -----
func.func @region_may_run_later(%a: memref<4xi32>, %i: index) {
  %t = memref.alloc() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>  // missed: other-use
  "task.spawn"() ({
    %x = memref.load %t[%i] : memref<4xi32>
    "task.end"(%x) : (i32) -> ()
  }) : () -> ()
  return
}

// -----
func.func @size_is_an_affine_symbol(%all: memref<4xmemref<?xf32>>, %n: index) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 4 {
    %a = affine.load %all[%i] : memref<4xmemref<?xf32>>
    %t = memref.alloc(%n) : memref<?xf32>
    memref.copy %a, %t : memref<?xf32> to memref<?xf32>  // missed: other-use
    %size = memref.dim %t, %c0 : memref<?xf32>
    affine.for %j = 0 to %size {
      %x = affine.load %t[%j] : memref<?xf32>
    }
  }
  return
}

// -----
// A buffer that is used in several blocks gets a view of the argument in each.
// lacks: memref.alloc
func.func @view_in_two_blocks(%a: memref<4xi32>, %x: i32) -> i32 {
  %t = memref.alloc() : memref<4xi32>
  memref.copy %a, %t : memref<4xi32> to memref<4xi32>
  %v = memref.reinterpret_cast %t to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xi32> to memref<2x2xi32>
  cf.br ^next
^next:
  %y = affine.load %v[1, 0] : memref<2x2xi32>
  affine.store %x, %v[0, 1] : memref<2x2xi32>
  memref.copy %t, %a : memref<4xi32> to memref<4xi32>  // applied: forwarded-into-target
  memref.dealloc %t : memref<4xi32>
  return %y : i32
}
