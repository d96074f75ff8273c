"""A call that moves is compared with the ops that it passes."""

import pytest
from unview.ir import parse
from unview.ir.dialects import func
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
