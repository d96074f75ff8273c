// passes: scalarize

// has: iter_args
// lacks: memref.alloca
func.func @sum_of_positives(%m: memref<8xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %total = memref.alloca() : memref<i32>  // applied: scalarized
  memref.store %zero, %total[] : memref<i32>
  scf.for %i = %c0 to %c8 step %c1 {
    %x = memref.load %m[%i] : memref<8xi32>
    %positive = arith.cmpi sgt, %x, %zero : i32
    scf.if %positive {
      %old = memref.load %total[] : memref<i32>
      %new = arith.addi %old, %x : i32
      memref.store %new, %total[] : memref<i32>
    }
  }
  %result = memref.load %total[] : memref<i32>
  return %result : i32
}

// -----
// lacks: memref.alloc
func.func @pair_is_swapped_in_a_loop(%a: memref<2xf32>, %out: memref<2xf32>) {
  %pair = memref.alloc() : memref<2xf32>  // applied: scalarized
  memref.copy %a, %pair : memref<2xf32> to memref<2xf32>  // applied: copy-unrolled
  affine.for %i = 0 to 3 {
    %x = affine.load %pair[0] : memref<2xf32>
    %y = affine.load %pair[1] : memref<2xf32>
    affine.store %y, %pair[0] : memref<2xf32>
    affine.store %x, %pair[1] : memref<2xf32>
  }
  memref.copy %pair, %out : memref<2xf32> to memref<2xf32>  // applied: copy-unrolled
  memref.dealloc %pair : memref<2xf32>
  return
}

// -----
func.func @arrays_arguments_and_escapes_stay(%cell: memref<i32>, %i: index, %x: i32) -> (i32, memref<i32>) {
  memref.store %x, %cell[] : memref<i32>
  %array = memref.alloca() : memref<4xi32>
  memref.store %x, %array[%i] : memref<4xi32>
  %y = memref.load %array[%i] : memref<4xi32>
  %kept = memref.alloc() : memref<i32>  // missed: buffer-escapes
  memref.store %x, %kept[] : memref<i32>
  return %y, %kept : i32, memref<i32>
}

// -----
// passes: promote-rank0
// has: @counter : memref<1xi32> = dense<5>
// lacks: memref<i32>
memref.global "private" @counter : memref<i32> = dense<5>  // applied: signature-changed
func.func @everywhere(%cell: memref<i32>, %c: i1) -> i32 {
  %g = memref.get_global @counter : memref<i32>
  %either = arith.select %c, %cell, %g : memref<i32>
  %same = call @pass_on(%either) : (memref<i32>) -> memref<i32>
  %local = memref.alloca() : memref<i32>  // applied: rank0-promoted
  memref.copy %same, %local : memref<i32> to memref<i32>  // applied: copy-unrolled
  cf.br ^next(%local : memref<i32>)
^next(%m: memref<i32>):
  %x = affine.load %m[] : memref<i32>
  return %x : i32
}
func.func private @pass_on(%m: memref<i32>) -> memref<i32> {
  return %m : memref<i32>
}

// -----
// passes: promote-rank0
// has: @external(memref<f32>)
// has: %own: memref<1xf32>, %shared: memref<f32>
// unchecked: the callee has no body
func.func private @external(memref<f32>)  // missed: external-function
func.func @declaration_is_left(%own: memref<f32>, %shared: memref<f32>) {  // applied: signature-changed  // missed: external-function
  %x = memref.load %own[] : memref<f32>
  memref.store %x, %shared[] : memref<f32>
  call @external(%shared) : (memref<f32>) -> ()
  return
}

// -----
// passes: uncarry-buffers
// lacks: iter_args
func.func @recurrent_state(%start: memref<2xi32>, %out: memref<2xi32>) {
  %first = memref.alloc() : memref<2xi32>
  memref.copy %start, %first : memref<2xi32> to memref<2xi32>
  %last = affine.for %t = 0 to 3 iter_args(%state = %first) -> (memref<2xi32>) {  // applied: buffer-uncarried
    %next = memref.alloc() : memref<2xi32>
    affine.for %i = 0 to 2 {
      %x = affine.load %state[1 - %i] : memref<2xi32>
      affine.store %x, %next[%i] : memref<2xi32>
    }
    memref.dealloc %state : memref<2xi32>
    affine.yield %next : memref<2xi32>
  }
  memref.copy %last, %out : memref<2xi32> to memref<2xi32>
  memref.dealloc %last : memref<2xi32>
  return
}

// -----
// passes: uncarry-buffers
func.func @starts_from_an_argument(%start: memref<2xi32>) -> i32 {
  %last = affine.for %t = 0 to 3 iter_args(%state = %start) -> (memref<2xi32>) {  // applied: buffer-uncarried
    %next = memref.alloc() : memref<2xi32>
    %x = affine.load %state[0] : memref<2xi32>
    %y = arith.addi %x, %x : i32
    linalg.fill ins(%y : i32) outs(%next : memref<2xi32>)
    affine.yield %next : memref<2xi32>
  }
  %z = affine.load %last[1] : memref<2xi32>
  return %z : i32
}

// -----
// passes: uncarry-buffers,check-emitc
func.func @swapped_buffers(%a: memref<2xi32>, %b: memref<2xi32>) -> i32 {
  %r:2 = affine.for %t = 0 to 3 iter_args(%x = %a, %y = %b) -> (memref<2xi32>, memref<2xi32>) {  // missed: carried-buffer emitc-op
    affine.yield %y, %x : memref<2xi32>, memref<2xi32>
  }
  %z = affine.load %r#0[1] : memref<2xi32>
  return %z : i32
}

// -----
// passes: check-emitc
memref.global "private" constant @table : memref<2xi32> = dense<1>
func.func @blockers(%i: index, %c: i1, %m: memref<?xi32>) {  // missed: emitc-type
  %unused = arith.remui %i, %i : index
  %bits = arith.remui %i, %i : index  // missed: emitc-op
  %zero = arith.constant 0 : i32
  memref.store %zero, %m[%bits] : memref<?xi32>
  cf.assert %c, "checked"  // missed: emitc-op
  call @later() : () -> ()  // missed: emitc-op
  return
}
func.func private @later() {
  return
}
