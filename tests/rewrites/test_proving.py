"""What is printed is what was proved, and each remark lists the assumptions that it needs."""

from dataclasses import replace

import pytest
from unview.analysis.accesses.max_dims import MaxDims
from unview.analysis.checker.files import FunctionProver
from unview.analysis.outcomes import Obstacle
from unview.ir import MemRefType, StringAttr, parse
from unview.ir.dialects import func, linalg, memref
from unview.rewrites import Pass, Rewritten, manager, module_pass, optimize
from unview.rewrites.patterns import Packed, Promoted, Tentative

M = "memref<4xi32>"
UNPROVED = {"proof-unknown", "proof-refuted"}


def function(body, name="f"):
    return f"""func.func @{name}(%a: {M}, %b: {M}, %x: i32, %y: i32, %n: index) -> i32 {{
      %c0 = arith.constant 0 : index
      {body}
    }}\n"""


def values_of(module):
    return {value.name: value for op in module.walk() for value in op.defined_values()}


def as_pass(edit):
    @module_pass("edit")
    def apply(module, builder):
        return edit(module, values_of(module), builder) or Rewritten()

    return Pass("edit", [apply], is_repeatable=True)


def run(text, *edits, **flags):
    module = parse(text)
    return module, optimize(module, list(map(as_pass, edits)), **flags).remarks


@pytest.fixture(params=["together", "one by one"])
def batching(request, monkeypatch):
    monkeypatch.setattr(manager, "FEW_OPS", 0 if request.param == "together" else 10**6)


def test_an_attribute_with_a_new_value_does_not_print_its_old_spelling():
    def fold(module, values, builder):
        twice = values["k"].op.clone()
        twice.attributes["value"] = replace(twice.attributes["value"], value=32)
        values["s"].block.insert(twice, values["s"].op)
        builder.replace(values["s"].op, twice.results)

    body = "%k = arith.constant 16 : i32\n %s = arith.addi %k, %k : i32\n return %s : i32"
    module, _ = run(function(body), fold)
    assert "arith.constant 32 : i32" in str(module) and "16" not in str(module)


def test_a_type_with_a_new_shape_does_not_print_its_old_alias():
    module = parse(f"!t = {M}\n" + function("%t = memref.alloca() : !t\n return %x : i32"))
    type_ = values_of(module)["t"].type
    assert (str(type_), str(replace(type_, shape=(8,)))) == ("!t", "memref<8xi32>")
    assert str(replace(type_, spelling="!u")) == "!u"


def test_a_clone_that_is_printed_after_its_use_gets_a_name_of_its_own():
    def load_again(module, values, builder):
        values["w"].block.insert(clone := values["v"].op.clone(), values["w"].op)
        builder.replace(values["w"].op, clone.results)

    body = f"""%v = memref.load %a[%c0] : {M}
      memref.store %v, %b[%c0] : {M}
      cf.br ^later
    ^last:
      return %w : i32
    ^later:
      memref.store %x, %a[%c0] : {M}
      %w = memref.load %a[%c0] : {M}
      cf.br ^last"""
    module, (remark,) = run(function(body), load_again)
    (end,) = parse(str(module)).walk(func.Return)
    assert remark.proof and end.operands[0].op.previous.name == "memref.store"


def test_a_pattern_cannot_hide_an_edit_by_running_passes():
    def drop_a_term(module, values, builder):
        values["p"].op.replace_operand(values["y"], values["z"])
        optimize(module, [as_pass(skip_the_sum)])

    def skip_the_sum(module, values, builder):
        values["q"].op.replace_operand(values["p"], values["x"])

    text = function("""%z = arith.constant 0 : i32
      %p = arith.addi %x, %y : i32
      %q = arith.muli %p, %y : i32
      %u = arith.addi %q, %z : i32
      return %u : i32""")
    module, (remark,) = run(text, drop_a_term)
    assert remark.code in UNPROVED and str(module) == str(parse(text))


def test_a_store_with_a_name_is_no_symbol():
    def add_a_store(module, values, builder):
        (store,) = module.walk(memref.Store)
        other = store.clone({values["x"]: values["y"]})
        other.attributes.update(sym_name=StringAttr("n"), sym_visibility=StringAttr("private"))
        store.block.insert(other, store.next)

    text = """module {
      "llvm.func"() <{function_type = !llvm.func<i32 (i32, i32)>, sym_name = "f"}> ({
      ^entry(%x: i32, %y: i32):
        %t = memref.alloca() : memref<i32>
        memref.store %x, %t[] : memref<i32>
        %v = memref.load %t[] : memref<i32>
        "llvm.return"(%v) : (i32) -> ()
      }) : () -> ()
    }"""
    assert run(text, add_a_store)[1][0].code in UNPROVED


def test_a_new_function_may_not_take_the_place_of_one_of_the_c_library():
    text = "func.func @f(%x: f32) -> f32 { %e = math.exp %x : f32\n return %e : f32 }\n"
    expf = "func.func private @expf(%q: f32) -> f32 { return %q : f32 }"

    def define(module, values, builder):
        module.body.insert(parse(expf).body.first.clone())

    assert run(text, define)[1][0].code == "proof-unknown"
    with pytest.raises(Obstacle, match="@expf"):
        FunctionProver(False).prove(parse(text).body.first, parse(text + expf).body.first)


def test_an_assumption_that_one_edit_lists_does_not_cover_another(batching):
    def forward(module, values, builder):
        builder.erase(*module.walk(memref.Copy))
        builder.replace(values["t"].op, [values["t"].block.arguments[0]])

    def hoist(module, values, builder):
        values["r"].op.move_before(values["r"].op.previous)

    copies = f"""%t = memref.alloca() : {M}
      memref.copy %a, %t : {M} to {M}
      memref.store %x, %b[%c0] : {M}
      %v = memref.load %t[%c0] : {M}
      return %v : i32"""
    loads = f"""memref.store %x, %b[%c0] : {M}
      %r = memref.load %a[%c0] : {M}
      return %r : i32"""
    _, remarks = run(function(copies, "g") + function(loads), forward, hoist, assume_no_alias=True)
    assert [remark.assumptions for remark in remarks] == [("no-alias",), ("no-alias",)]


def test_the_bounds_of_one_edit_serve_no_other(batching):
    def pack(module, values, builder):
        builder.erase(values["dead"].op)
        return Packed(max_dims=MaxDims(others=2))

    def drop_the_minimum(module, values, builder):
        builder.replace(values["least"].op, [values["size"]])

    text = function(f"%dead = memref.alloca() : {M}\n return %x : i32")
    text += """func.func @g(%d: memref<?xi32>) -> index {
      %zero = arith.constant 0 : index
      %two = arith.constant 2 : index
      %size = memref.dim %d, %zero : memref<?xi32>
      %least = arith.minsi %size, %two : index
      return %least : index
    }"""
    module, remarks = run(text, pack, drop_the_minimum)
    assert remarks[1].code in UNPROVED and "minsi" in str(module)


def test_what_was_learnt_between_two_edits_does_not_outlast_them(batching):
    def store_elsewhere(module, values, builder):
        module.walk(memref.Store)[0].replace_operand(values["m"], values["own"])

    def forward(module, values, builder):
        builder.replace(values["r"].op, [values["y"]])
        return Tentative()

    def store_back(module, values, builder):
        module.walk(memref.Store)[0].replace_operand(values["own"], values["m"])

    text = f"""func.func private @put(%m: {M}, %v: i32) {{
      %zero = arith.constant 0 : index
      %own = memref.alloca() : {M}
      memref.store %v, %m[%zero] : {M}
      return
    }}""" + function(f"""%t = memref.alloca() : {M}
      memref.store %y, %t[%c0] : {M}
      call @put(%t, %x) : ({M}, i32) -> ()
      %r = memref.load %t[%c0] : {M}
      return %r : i32""")
    module, _ = run(text, store_elsewhere, forward, store_back)
    assert "return %r" in str(module)


def test_a_promotion_may_not_change_the_properties_of_an_unknown_op():
    def negate(module, values, builder):
        values["e"].op.properties = "{predicate = 1 : i64}"
        return Promoted()

    body = """%e = "llvm.icmp"(%x, %y) <{predicate = 0 : i64}> : (i32, i32) -> i1
      %r = arith.extui %e : i1 to i32
      return %r : i32"""
    assert run(function(body), negate)[1][0].code == "proof-refuted"


def test_view_within_base_excuses_no_new_divisor():
    def divide(module, values, builder):
        with builder.at(values["r"].block, values["r"].op.next):
            quotient = builder.divsi(values["n"], builder.subi(4, values["n"]))
            cell = builder.add(memref.Alloca.create(result=MemRefType((1,), quotient.type)))
            builder.store(quotient, cell.result, [0])

    view = "memref<1xi32, strided<[1], offset: ?>>"
    body = f"""%v = memref.reinterpret_cast %a to offset: [%n], sizes: [1], strides: [1]
        : {M} to {view}
      %r = memref.load %v[%c0] : {view}
      return %r : i32"""
    assert run(function(body), divide)[1][0].code in UNPROVED


@pytest.mark.parametrize("passes", ["default", "llvm"])
def test_a_cast_stays_where_a_caller_passes_rows_with_gaps(passes):
    rows = "memref<2x?xi32>"
    text = f"""func.func private @second_row(%m: {rows}, %n: index) -> i32 {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %size = memref.dim %m, %c1 : {rows}
      %dense = memref.reinterpret_cast %m to offset: [0], sizes: [2, %size], strides: [%size, 1]
          : {rows} to {rows}
      %e = memref.load %dense[%c1, %c0] : {rows}
      return %e : i32
    }}
    func.func @f(%a: memref<16xi32>, %n: index) -> i32 {{
      %loose = memref.reinterpret_cast %a to offset: [0], sizes: [2, %n], strides: [8, 1]
          : memref<16xi32> to {rows}
      %r = call @second_row(%loose, %n) : ({rows}, index) -> i32
      return %r : i32
    }}"""
    module = parse(text)
    optimize(module, passes)
    assert "memref.load %dense" in str(module)


def test_a_named_op_keeps_the_body_that_its_text_implies():
    def square(module, values, builder):
        add, multiply = module.walk(linalg.Structured)
        last = multiply.body.first
        add.body.insert(clone := last.clone(), add.body.last)
        clone.set_operands(add.body.first.results * 2)
        add.body.last.set_operands(clone.results)
        builder.erase(multiply)

    body = f"""linalg.add ins(%a, %a : {M}, {M}) outs(%a : {M})
      linalg.mul ins(%a, %a : {M}, {M}) outs(%a : {M})
      return %x : i32"""
    assert run(function(body), square)[1][0].code == "invalid-rewrite"
