"""Wrong edits of allocations and calls, which a checker that pairs old with new could miss."""

import pytest
from unview.ir import parse
from unview.ir.dialects import func, memref
from unview.rewrites import Rewritten, module_pass, optimize

T = "memref<4xf32>"
SQUARE = f"""linalg.mul ins(%x, %x : {T}, {T}) outs(%t : {T})
  memref.copy %t, %y : {T} to {T}"""
FREE = f"memref.dealloc %t : {T}"
CALLEES = f"""memref.global "private" @g : {T} = dense<3.0>
func.func private @make() -> {T} {{
  %made = memref.alloc() : {T}
  return %made : {T}
}}
func.func private @put(%from: {T}) {{
  %global = memref.get_global @g : {T}
  memref.copy %from, %global : {T} to {T}
  return
}}
func.func private @again(%own: {T}, %more: i1) {{
  %inner = memref.alloca() : {T}
  %no = arith.constant false
  scf.if %more {{
    func.call @again(%inner, %no) : ({T}, i1) -> ()
  }}
  %one = arith.constant 1.0 : f32
  linalg.fill ins(%one : f32) outs(%own : {T})
  return
}}
"""


def put_two_buffers_for_one(values, builder):
    old = values["t"]
    with builder.at(old.block, old.op):
        written, read = (builder.add(old.op.clone()).result for _ in range(2))
    for user in list(old.users):
        user.replace_operand(old, read if isinstance(user, memref.Copy) else written)
    builder.erase(old.op)


def allocate_ahead_of_the_branch(values, builder):
    builder.move(values["t"].op, values["t"].op.parent)


def call_for_a_second_buffer(values, builder):
    call = values["t"].op
    with builder.at(call.block, call):
        builder.add(call.clone()).results[0].name = "leaked"


def hand_over_another_buffer(values, builder):
    (call,) = values["x"].block.parent.walk(func.Call)
    call.replace_operand(values["x"], values["y"])


EDITS = {
    "two for one": (put_two_buffers_for_one, f"%t = memref.alloca() : {T}\n{SQUARE}"),
    "a leak on one path": (
        allocate_ahead_of_the_branch,
        f"scf.if %c {{\n%t = memref.alloc() : {T}\n{SQUARE}\n{FREE}\n}}",
    ),
    "a leak by a callee": (
        call_for_a_second_buffer,
        f"%t = call @make() : () -> {T}\n{SQUARE}\n{FREE}",
    ),
    "a recursive callee": (hand_over_another_buffer, f"call @again(%x, %c) : ({T}, i1) -> ()"),
    "a callee's global": (hand_over_another_buffer, f"call @put(%x) : ({T}) -> ()"),
}


@pytest.mark.parametrize("name", EDITS)
def test_the_edit_is_undone(name):
    edit, body = EDITS[name]
    module = parse(f"{CALLEES}func.func @f(%x: {T}, %y: {T}, %c: i1) {{\n{body}\nreturn\n}}")
    before = str(module)

    @module_pass("wrong")
    def wrong(module, builder):
        ops = module.symbols()["f"].walk()
        edit({value.name: value for op in ops for value in op.defined_values()}, builder)
        return Rewritten()

    (remark,) = optimize(module, wrong).remarks
    assert remark.code in ("proof-refuted", "proof-unknown", "new-leak")
    assert str(module) == before
