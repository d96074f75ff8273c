"""Wrong rewrites that look right to a checker that misses one thing."""

import re
from pathlib import Path

import pytest
from unview.analysis.checker.files import FunctionProver
from unview.analysis.outcomes import Obstacle
from unview.equivalence import check
from unview.ir import parse
from unview.ir.dialects import arith, func, memref, views
from unview.rewrites import Pass, Rewritten, module_pass, optimize, pattern


def parts_of(name):
    texts = Path(__file__).with_name(name).read_text().split("// -----\n")
    return {text.split()[1]: text for text in texts}


PAIRS = parts_of("wrong_pairs.mlir")
UNDEFINED = parts_of("undefined_pairs.mlir")
UNPROVED = parts_of("unproved_pairs.mlir")
EDITS = parts_of("wrong_edits.mlir")


@pytest.mark.parametrize("name", PAIRS)
def test_a_pair_that_differs_is_not_proved(name):
    before = parse(PAIRS[name])
    after = parse(re.sub(r".*// before only|// after: ", "", PAIRS[name]))
    assert [verdict.status for verdict in check(before, after)] == ["refuted"]
    with pytest.raises(Obstacle):
        FunctionProver(assume_no_alias=False).prove(before.symbols()["f"], after.symbols()["f"])


@pytest.mark.parametrize("name", UNPROVED)
def test_a_difference_that_tests_may_miss_is_not_proved(name):
    texts = UNPROVED[name], re.sub(r".*// before only|// after: ", "", UNPROVED[name])
    before, after = (parse(text).symbols()["f"] for text in texts)
    with pytest.raises(Obstacle):
        FunctionProver(assume_no_alias=False).prove(before, after)


@pytest.mark.parametrize("name", UNDEFINED)
def test_the_checker_knows_which_side_is_undefined(name):
    """It proves no pair whose AFTER may be, and refutes none on an input where BEFORE is."""
    texts = UNDEFINED[name], re.sub(r".*// before only|// after: ", "", UNDEFINED[name])
    before, after = (parse(text).symbols()["f"] for text in texts)
    assert FunctionProver(assume_no_alias=False).prove(before, before.parent.clone().symbols()["f"])
    with pytest.raises(Obstacle) as raised:
        FunctionProver(assume_no_alias=False).prove(before, after)
    assert not name.startswith("right") or raised.value.code == "proof-unknown"


def define_a_symbol_twice(module, values):
    (table,) = module.walk(memref.Global)
    module.body.insert(table.clone(), table)


def drop_the_data_layout(module, values):
    module.attributes = {}


def swap_the_branches(module, values):
    values["r"].op.regions = values["r"].op.regions[::-1]


def free_above_a_use_in_a_loop(module, values):
    module.walk(memref.Dealloc)[0].move_before(values["v"].op)


def drop_a_store_that_the_next_trip_reads(module, values):
    module.walk(memref.Store)[1].erase()


def load_after_the_free(module, values):
    (free,) = module.walk(memref.Dealloc)
    free.block.insert(values["w"].op.clone(), free.next)


def equate_two_values_through_poison(module, values):
    values["u"].op.move_before(values["u"].op.next)
    module.walk(func.Return)[0].set_operands([values["x"], values["y"], values["y"]])


def redirect_a_scratch_store(module, values):
    module.walk(memref.Store)[0].replace_operand(values["t"], values["o"])


def move_an_index_into_another_op(module, values):
    values["i"].op.move_before(values["j"].op)


def change_an_index_in_a_copy_loop(module, values):
    values["x"].op.replace_operand(values["j"], values["c1"])


def make_a_view_ahead_of_its_guard(module, values):
    old = values["v"].op
    old.block.insert(new := old.clone(), old.previous)
    old.result.replace_uses(new.result)
    old.erase()


def read_a_shape_too_early(module, values):
    old = values["v"].op
    load = memref.Load.create(memref=values["s"], indices=[values["c0"]])
    cast = views.ReinterpretCast.create(
        source=values["a"], offsets=[0], sizes=[load.result], strides=[1], result=old.result.type
    )
    old.block.insert(load, old.previous)
    old.block.insert(cast, old)
    old.result.replace_uses(cast.result)
    old.erase()


def send_one_of_two_stores_elsewhere(module, values):
    values["y"].op.block.last.previous.replace_operand(values["a"], values["b"])
    # This one is harmless. With it, the old code shows that %b is alive.
    module.walk(memref.Store)[0].move_before(values["y"].op.parent)


def move_a_view_and_shift_it(module, values):
    values["v"].op.replace_operand(values["c1"], values["c2"])
    values["v"].op.move_before(values["x"].op)


def move_a_select_and_swap_its_arms(module, values):
    values["s"].op.set_operands([values["c"], values["b"], values["a"]])
    values["s"].op.move_before(values["x"].op)


def move_an_allocation_and_shrink_it(module, values):
    values["t"].op.set_operands([values["c1"]])
    values["t"].op.move_before(values["d"].op)


def hoist_a_buffer_out_of_a_parallel_loop(module, values):
    values["t"].op.move_before(values["t"].op.parent)


def free_above_a_use_on_the_last_trip(module, values):
    values["x"].op.next.move_before(values["x"].op)


def hoist_an_allocation_but_not_its_free(module, values):
    values["t"].op.move_before(values["t"].op.parent)


def free_on_each_trip(module, values):
    module.walk(memref.Dealloc)[0].move_before(values["j"].op)


def allocate_anew(old, kind):
    old.block.insert(new := kind.create(result=old.result.type), old)
    old.result.replace_uses(new.result)
    old.erase()


def free_a_buffer_on_the_stack(module, values):
    allocate_anew(values["t"].op, memref.Alloca)


def shrink_an_allocation_under_a_cast(module, values):
    values["t"].op.set_operands([values["c1"]])


def drop_an_alignment_that_is_promised(module, values):
    allocate_anew(values["t"].op, memref.Alloc)


def change_a_unit_stride_that_is_read(module, values):
    values["s"].op.replace_operand(values["v"], values["w"])


def take_a_fact_from_a_later_block(module, values):
    for old, new in (("w", "n"), ("o", "i")):
        values[old].replace_uses(values[new])
        values[old].op.erase()


def let_poison_past_a_select(module, values):
    old = values["either"].op
    new = arith.OrI.create(lhs=values["c"], rhs=values["q"], result=old.result.type)
    old.block.insert(new, old)
    old.result.replace_uses(new.result)
    old.erase()


def take_a_fact_from_after_an_exit(module, values):
    old = values["v"].op
    old.block.insert(new := old.clone({values["i"]: values["c0"]}), old)
    old.result.replace_uses(new.result)
    old.erase()
    module.walk(memref.Store)[0].replace_operand(values["i"], values["c0"])


def replace_a_view_by_one_in_a_loop(module, values):
    values["v"].replace_uses(values["w"])
    values["v"].op.erase()
    values["unused"].op.erase()


def hoist_a_dynamic_alloca_out_of_its_guard(module, values):
    values["t"].op.move_before(values["t"].op.parent)


@pytest.mark.parametrize("name", EDITS)
def test_a_wrong_edit_is_undone(name):
    @module_pass("wrong")
    def wrong(module, builder):
        values = {value.name: value for op in module.walk() for value in op.defined_values()}
        globals()[name](module, values)
        return Rewritten()

    module = parse(EDITS[name])
    assert [remark.outcome for remark in optimize(module, wrong).remarks] == ["missed"]
    assert str(module) == str(parse(EDITS[name]))


@pytest.mark.parametrize(
    ("visibility", "code"), [("private", "proof-unknown"), ("", "proof-refuted")]
)
def test_an_edit_that_suits_every_caller_is_not_called_wrong(visibility, code):
    text = f"""func.func {visibility} @product(%x: f32, %y: f32) -> f32 {{
      %r = arith.mulf %x, %y : f32
      return %r : f32 }}
    func.func @f(%x: f32) -> f32 {{
      %r = call @product(%x, %x) : (f32, f32) -> f32
      return %r : f32 }}"""

    @pattern("square", arith.MulF)
    def square(product, builder):
        product.set_operands([product.lhs, product.lhs])
        return Rewritten()

    assert [remark.code for remark in optimize(parse(text), square).remarks] == [code]


@pytest.mark.parametrize(
    ("visibility", "code"), [("private", "proof-unknown"), ("public", "proof-refuted")]
)
def test_erasing_a_store_that_no_one_may_read_is_not_called_wrong(visibility, code):
    text = f"""memref.global "{visibility}" @g : memref<i32> = dense<1>
    func.func @f(%x: i32) {{
      %g = memref.get_global @g : memref<i32>
      memref.store %x, %g[] : memref<i32>
      return }}"""

    @pattern("erase", memref.Store)
    def erase(store, builder):
        builder.erase(store)
        return Rewritten()

    assert [remark.code for remark in optimize(parse(text), erase).remarks] == [code]


def test_an_undone_edit_leaves_no_zone_behind():
    padding = "memref.store %x, %p[] : memref<i32>\n" * 20
    text = f"""func.func @f(%x: i32, %y: i32, %p: memref<i32>) -> i32 {{
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      %a = memref.alloc(%c4) : memref<?xi32>
      memref.store %x, %a[%c3] : memref<?xi32>
      {padding}
      linalg.fill ins(%y : i32) outs(%a : memref<?xi32>)
      memref.store %y, %p[] : memref<i32>
      %r = memref.load %a[%c3] : memref<?xi32>
      return %r : i32
    }}"""

    @pattern("shrink", memref.Load)
    def shrink(load, builder):
        load.memref.op.set_operands(load.indices)
        return Rewritten()

    @pattern("sink", memref.Load)
    def sink_a_store_past_the_fill(load, builder):
        builder.move(load.memref.op.next, load)
        return Rewritten()

    module = parse(text)
    log = optimize(module, Pass("wrong", [shrink, sink_a_store_past_the_fill]), max_rewrites=1)
    assert not log.applied and str(module) == str(parse(text))


FENCES = {
    "a call": ("func.call @clear() : () -> ()", "memref.store %x, %g[] : memref<index>"),
    "an exit": ('cf.assert %ok, "no"', "memref.store %x, %g[] : memref<index>"),
    "an index's guard": ('cf.assert %ok, "no"', "memref.store %x, %t[%x] : memref<4xindex>"),
    "a divisor's guard": ('cf.assert %ok, "no"', "%q = arith.divsi %x, %x : index"),
}


@pytest.mark.parametrize("padding", [0, 20])
@pytest.mark.parametrize("is_cloned", [False, True])
@pytest.mark.parametrize("name", FENCES)
def test_a_fence_does_not_pass_an_op_that_the_edit_left_alone(name, is_cloned, padding):
    fence, passed = FENCES[name]
    stores = "memref.store %x, %p[] : memref<index>\n" * padding
    text = f"""memref.global @g : memref<index> = dense<1>
    func.func private @clear() {{
      %c0 = arith.constant 0 : index
      %g = memref.get_global @g : memref<index>
      memref.store %c0, %g[] : memref<index>
      return
    }}
    func.func @f(%x: index, %ok: i1) -> index {{
      %g = memref.get_global @g : memref<index>
      %t = memref.alloc() : memref<4xindex>
      %p = memref.alloc() : memref<index>
      {fence}
      {passed}
      {stores}
      return {"%q" if "%q" in passed else "%x"} : index
    }}"""

    @module_pass("wrong")
    def sink_the_fence(module, builder):
        old, end = module.walk(memref.Alloc)[-1].next, module.walk(func.Return)[-1]
        if is_cloned:
            end.block.insert(old.clone(), end)
            old.erase()
        else:
            old.move_before(end)
        return Rewritten()

    log = optimize(parse(text), sink_the_fence)
    assert [remark.code for remark in log.remarks] in (["proof-unknown"], ["proof-refuted"])


def test_constants_that_are_not_decoded_are_compared_by_their_resources():
    text = """memref.global "private" constant @k : memref<1xindex> = dense_resource<blob>
    func.func @f() -> index {
      %k = memref.get_global @k : memref<1xindex>
      %v = affine.load %k[0] : memref<1xindex>
      return %v : index
    }
    {-# dialect_resources: { builtin: { blob: "0x080000000500000000000000" } } #-}"""
    before, after = (parse(each).symbols()["f"] for each in (text, text.replace("05", "09")))
    with pytest.raises(Obstacle):
        FunctionProver(assume_no_alias=False).prove(before, after)
