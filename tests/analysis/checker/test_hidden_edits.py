"""Wrong edits whose effect lies in the code that a window skips, or in what is remembered of it."""

import pytest
from test_wrong_rewrites import parts_of
from unview.ir import parse
from unview.ir.dialects import arith, func, memref, scf
from unview.rewrites import Rewritten, module_pass, optimize

EDITS = parts_of("hidden_edits.mlir")


def replace_value(old, new):
    old.replace_uses(new)
    old.op.erase()


def give_one_value_two_substitutes(module, values):
    values["r"].op.set_operands([values["y"], values["x"]])
    values["o"].op.erase()


def change_an_offset_of_a_view_that_only_moves(module, values):
    values["k"].op.set_operands([values["c0"], values["c1"]])
    values["s"].op.move_before(values["v"].op)


def name_another_global(module, values):
    values["m"].op.attributes = dict(values["h"].op.attributes)


def erase_a_store_that_looks_like_a_symbol(module, values):
    module.walk(memref.Store)[0].erase()


def forward_past_a_store_through_an_unknown_branch(module, values):
    replace_value(values["v"], values["x"])


def load_what_a_caller_only_claims_to_have(module, values):
    load = values["v"].op
    load.block.insert(load.clone({values["c0"]: values["c3"]}), load)


def add_a_buffer_that_is_freed_only_sometimes(module, values):
    (branch,), (free,) = module.walk(scf.If), module.walk(memref.Dealloc)
    branch.block.insert(new := values["u"].op.clone(), branch)
    branch.body.insert(free.clone({values["u"]: new.result}), branch.body.last)


def drop_a_store_after_a_call_that_only_gets_a_substitute(module, values):
    replace_value(values["o"], values["x"])
    values["p"].op.next.next.erase()
    values["q"].op.next.erase()


def take_the_other_load_of_a_branch(module, values):
    (store,), (branch,) = module.walk(memref.Store), module.walk(scf.If)
    store.block.insert(store.clone(), branch)
    values["v"].op.replace_operand(*branch.results)


def swap_the_trips_of_two_loops_around_a_call(module, values):
    first, second = module.walk(scf.For)
    first.operands, second.operands = second.operands, first.operands


def store_to_another_global_than_a_select_has(module, values):
    name_another_global(module, values)


def hoist_a_byte_view_whose_size_may_be_negative(module, values):
    values["w"].op.move_before(values["w"].op.parent)


def hide_a_public_function_and_erase_it(module, values):
    private, public = module.walk(func.Function)
    public.attributes["sym_visibility"] = private.attributes["sym_visibility"]
    public.erase()


def swap_the_loads_of_a_callee_whose_call_only_gets_a_substitute(module, values):
    values["v"].op.replace_operand(values["c0"], values["c1"])
    values["w"].op.replace_operand(values["c1"], values["c0"])
    module.walk(func.Return)[0].set_operands([values["w"], values["v"]])
    replace_value(values["k"], values["x"])
    values["d"].op.set_operands([values["q"], values["p"]])


def give_an_empty_loop_a_bound_that_overflows(module, values):
    module.walk(scf.For)[0].replace_operand(values["c4"], values["most"])


def change_a_store_to_a_buffer_that_is_read_after_its_trip(module, values):
    values["d"].op.erase()
    module.walk(memref.Store)[0].replace_operand(values["x"], values["y"])


def call_a_function_that_makes_a_promise(module, values):
    store = module.walk(memref.Store)[1]
    call = func.Call.create(symbol="put", arguments=[values["a"], values["x"]], outputs=[])
    store.block.insert(call, store)
    store.erase()


def load_a_freed_buffer_that_a_loop_swaps_with_a_live_one(module, values):
    loop, load = values["live"].op, values["v"].op
    loop.block.insert(early := load.clone({values["live"]: values["u"]}), loop)
    loop.block.insert(loop.previous.previous.clone({values["x"]: early.result}), loop)
    load.previous.erase()
    load.erase()


def move_work_into_a_combiner(module, values):
    values["m"].replace_uses(values["e"])
    values["m"].op.move_before(values["s"].op)
    values["m"].op.replace_operand(values["e"], values["q"])
    values["s"].op.replace_operand(values["q"], values["m"])


def rebuild(op):
    op.block.insert(clone := op.clone(), op)
    replace_value(op.results[0], clone.results[0])


def rebuild_a_branch_and_drop_a_store_to_what_it_gives(module, values):
    values["s"].op.next.erase()
    rebuild(values["s"].op)


def rebuild_a_carried_buffer_and_sink_a_load_of_it(module, values):
    values["v"].op.move_before(values["t"].op)
    rebuild(values["t"].op)


def as_pass(edit):
    @module_pass(edit.__name__.replace("_", "-"))
    def apply(module, builder):
        edit(module, {value.name: value for op in module.walk() for value in op.defined_values()})
        return Rewritten()

    return apply


def assert_refused(text, *edits):
    module = parse(text)
    codes = [remark.code for remark in optimize(module, list(map(as_pass, edits))).remarks]
    assert len(codes) == len(edits)
    assert set(codes) <= {"proof-unknown", "proof-refuted", "new-leak"}
    assert str(module) == str(parse(text))


@pytest.mark.parametrize("name", EDITS)
def test_it_is_refused(name):
    assert_refused(EDITS[name], globals()[name])


def test_a_refused_edit_of_a_callee_leaves_no_summary_in_its_callers():
    text = """func.func private @inner(%m: memref<i32>, %w: i32, %c: i1) {
      %s = arith.select %c, %m, %m : memref<i32>
      memref.store %w, %s[] : memref<i32>
      return
    }
    func.func private @outer(%m: memref<i32>, %w: i32, %c: i1) {
      call @inner(%m, %w, %c) : (memref<i32>, i32, i1) -> ()
      return
    }
    func.func @f(%x: i32, %y: i32, %c: i1) -> i32 {
      %t = memref.alloca() : memref<i32>
      call @inner(%t, %x, %c) : (memref<i32>, i32, i1) -> ()
      memref.store %x, %t[] : memref<i32>
      call @outer(%t, %y, %c) : (memref<i32>, i32, i1) -> ()
      %v = memref.load %t[] : memref<i32>
      return %v : i32
    }"""

    def load_in_place_of_the_store(module, values):
        store = values["s"].op.next
        store.block.insert(values["v"].op.clone({values["t"]: values["s"]}), store)
        store.erase()

    def forward_the_store(module, values):
        replace_value(values["v"], values["x"])

    assert_refused(text, load_in_place_of_the_store, forward_the_store)


def test_a_load_does_not_stand_for_an_index_from_far_ahead_of_the_window():
    chain = "\n".join(f"%o{k + 1} = arith.addi %o{k}, %c0 : index" for k in range(12))
    text = f"""func.func @f(%u: memref<index>, %a: memref<4xi32>, %n: index) -> i32 {{
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %t = memref.alloca() : memref<index>
      %o0 = arith.subi %n, %c2 : index
      {chain}
      %kept = memref.load %u[] : memref<index>
      memref.store %o12, %t[] : memref<index>
      %gone = memref.load %u[] : memref<index>
      %v = memref.load %a[%o0] : memref<4xi32>
      %other = arith.addi %n, %n : index
      return %v : i32
    }}"""

    def load_the_index(module, values):
        load = values["v"].op
        load.block.insert(index := values["gone"].op.clone(), load)
        values["gone"].op.erase()
        module.walk(memref.Store)[0].erase()
        load.replace_operand(values["o0"], index.results[0])
        load.move_before(module.walk(func.Return)[0])

    assert_refused(text, load_the_index)


def test_a_value_is_not_given_to_another_op():
    def subtract(module, values):
        old = values["v"].op
        old.block.insert(new := arith.SubI(old.operands, segments=old.segments), old)
        new.results, values["v"].op, old.results = [values["v"]], new, []
        old.erase()

    text = "func.func @f(%x: i32) -> i32 { %v = arith.addi %x, %x : i32\n return %v : i32 }"
    (remark,) = optimize(parse(text), as_pass(subtract)).remarks
    assert remark.code == "invalid-rewrite"
