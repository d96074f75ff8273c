"""Slices of one buffer, at every pair of shifts in a range."""

import itertools

import pytest
from unview.equivalence import check
from unview.ir import parse
from unview.rewrites import optimize


def program(first, second):
    """Copies 8 bytes of a pool, fills 4 others through a view of a view, and reads the copy."""
    return f"""func.func @f(%pool: memref<32xi8>, %x: i16) -> (i32, i32) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %first = arith.constant {first} : index
      %half = arith.constant {second // 2} : index
      %a = memref.view %pool[%first][] : memref<32xi8> to memref<2xi32>
      %rest = memref.view %pool[%half][] : memref<32xi8> to memref<16xi8>
      %b = memref.view %rest[%half][%c2] : memref<16xi8> to memref<?xi16>
      %head = memref.view %pool[%c0][] : memref<32xi8> to memref<i32>
      %shows_alignment = memref.load %head[] : memref<i32>
      %t = memref.alloc() : memref<2xi32>
      memref.copy %a, %t : memref<2xi32> to memref<2xi32>
      memref.store %x, %b[%c0] : memref<?xi16>
      memref.store %x, %b[%c1] : memref<?xi16>
      %y = memref.load %t[%c0] : memref<2xi32>
      %z = memref.load %t[%c1] : memref<2xi32>
      return %y, %z : i32, i32
    }}"""


@pytest.mark.parametrize(("first", "second"), list(itertools.product((0, 8), range(0, 18, 2))))
def test_a_copy_is_forwarded_just_if_the_slices_share_no_byte(first, second):
    text = program(first, second)
    log = optimize(module := parse(text), "forward-copies")
    are_apart = not set(range(first, first + 8)) & set(range(second, second + 4))
    assert [remark.code for remark in log.remarks] == [
        "forwarded-from-source" if are_apart else "source-clobbered"
    ]
    assert {verdict.status for verdict in check(parse(text), module)} <= {"proved", "tested"}
