"""An edit of a call or an alias is compared with the unchanged ops that can notice it."""

import pytest
from small_programs import M, definition_of
from unview.ir import parse
from unview.ir.dialects import arith, func, memref
from unview.rewrites import Rewritten, module_pass, optimize


@pytest.mark.parametrize(
    "other",
    [
        "%v = memref.load %t[] : memref<f32>\nmemref.store %v, %out[] : memref<f32>",
        "memref.store %y, %t[] : memref<f32>\nmemref.copy %t, %out : memref<f32> to memref<f32>",
    ],
    ids=["a load", "a store"],
)
def test_a_call_does_not_move_past_an_access_to_what_it_writes(other):
    @module_pass("sink-call")
    def sink_call(module, builder):
        (call,) = module.walk(func.Call)
        builder.move(call, before=call.next.next)
        return Rewritten()

    module = parse(f"""
    func.func private @put(%to: memref<f32>, %x: f32) {{
      memref.store %x, %to[] : memref<f32>
      return
    }}
    func.func @f(%out: memref<f32>, %x: f32, %y: f32) {{
      %t = memref.alloc() : memref<f32>
      call @put(%t, %x) : (memref<f32>, f32) -> ()
      {other}
      return
    }}""")
    (remark,) = optimize(module, sink_call).remarks
    assert remark.code in ("proof-unknown", "proof-refuted")


def test_a_call_does_not_move_ahead_of_an_access_to_what_it_frees():
    @module_pass("hoist-call")
    def hoist_call(module, builder):
        (call,) = module.walk(func.Call)
        builder.move(call, before=call.previous)
        return Rewritten()

    module = parse("""
    func.func private @release(%buffer: memref<f32>) {
      memref.dealloc %buffer : memref<f32>
      return
    }
    func.func @f(%x: f32) -> f32 {
      %t = memref.alloc() : memref<f32>
      memref.store %x, %t[] : memref<f32>
      %v = memref.load %t[] : memref<f32>
      call @release(%t) : (memref<f32>) -> ()
      return %v : f32
    }""")
    (remark,) = optimize(module, hoist_call).remarks
    assert remark.code == "proof-unknown"


def codes_of(edit, callee, body):
    """What the checker makes of an edit, in a function that returns the `%v` of its body."""
    text = f"""memref.global @g : M = dense<3>
    func.func @f(%x: i32, %y: i32, %flag: i1) -> i32 {{
      %g = memref.get_global @g : M
      %t = memref.alloc() : M
      %u = memref.alloc() : M
      {body}
      memref.dealloc %t : M
      memref.dealloc %u : M
      return %v : i32
    }}
    {definition_of(callee)}"""

    @module_pass("edit")
    def edit_once(module, builder):
        edit(module.symbols()["f"])
        return Rewritten()

    return [remark.code for remark in optimize(parse(text.replace("M", M)), edit_once).remarks]


def test_a_load_is_compared_when_a_write_to_its_global_passes_it():
    def sink_the_call(function):
        (call,) = function.walk(func.Call)
        call.move_before(call.next.next)

    body = """call @set_global(%x) : (i32) -> ()
    %v = affine.load %g[0] : M"""
    assert codes_of(sink_the_call, "set_global", body) == ["proof-unknown"]


def test_a_load_is_compared_when_the_call_that_gives_its_buffer_changes():
    def pass_y(function):
        function.walk(func.Call)[0].replace_operand(*function.entry.arguments[:2])

    body = """%made = call @put_and_make(%t, %x) : (M, i32) -> M
    %v = affine.load %made[0] : M
    affine.store %y, %t[0] : M
    memref.copy %t, %made : M to M
    memref.dealloc %made : M"""
    assert codes_of(pass_y, "put_and_make", body) == ["proof-refuted"]


def test_a_buffer_that_a_call_gives_stays_freed():
    def leak(function):
        function.walk(memref.Dealloc)[0].erase()

    body = """%made = call @make(%x) : (i32) -> M
    %v = arith.addi %x, %y : i32
    memref.dealloc %made : M"""
    assert codes_of(leak, "make", body) == ["proof-unknown"]


def test_a_load_is_compared_when_an_alias_becomes_its_buffer():
    def select_t(function):
        t, u = (op.result for op in function.walk(memref.Alloc))
        function.walk(arith.Select)[0].replace_operand(u, t)

    body = """affine.store %x, %t[0] : M
    %alias = arith.select %flag, %u, %u : M
    affine.store %y, %alias[0] : M
    %v = affine.load %t[0] : M"""
    assert codes_of(select_t, "put", body) == ["proof-refuted"]
