"""Programs on which a careless rewrite is wrong or invalid. Line 1 of each gives the options."""

import re

import pytest
from support import ROOT, mlir_opt, needs_llvm, unview
from unview.equivalence import check
from unview.ir import parse
from unview.ir.dialects import views
from unview.rewrites import optimize

FILES = sorted((ROOT / "tests/faults/rewriting").glob("*.mlir"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
DYNAMIC_CAST = (ROOT / "tests/cases/dynamic_cast_offset.mlir").read_text()


def rewritten(text):
    module = parse(text)
    passes = re.search(r"// passes: (\S+)", text)[1]
    return module, optimize(module, passes, assume_no_alias="--assume-no-alias" in text)


@each_file
def test_the_right_code_stays(path):
    text = path.read_text()
    module, log = rewritten(text)
    expected = re.findall(r"// has: (.*)", text)
    assert expected and all(line in str(module) for line in expected), str(module)
    assert set(re.findall(r"// missed: (\S+)", text)) <= {remark.code for remark in log.missed}
    assert not any(remark.assumptions for remark in log.remarks)
    assert "refuted" not in {
        verdict.status for verdict in check(parse(text), parse(str(module)), steps=20_000)
    }


@needs_llvm
@each_file
def test_mlir_accepts_and_lowers_the_output(path):
    assert mlir_opt(str(rewritten(path.read_text())[0]), "--convert-scf-to-cf")


CALLEE = """func.func private @at(%m: memref<8xi32>, %i: index) -> i32 {
  %v = memref.reinterpret_cast %m to offset: [%i], sizes: [], strides: [] : memref<8xi32> to memref<i32, strided<[], offset: ?>>
  %x = memref.load %v[] : memref<i32, strided<[], offset: ?>>
  return %x : i32
}
func.func @f(%i: index) -> i32 {
  %whole = memref.alloc() : memref<8xi32>
  %large = memref.alloc() : memref<16xi32>
  %part = memref.subview %large[0] [8] [1] : memref<16xi32> to memref<8xi32>
  %x = call @at(PASSED, %i) : (memref<8xi32>, index) -> i32
  return %x : i32
}"""


@pytest.mark.parametrize(
    ("passed", "code"), [("%whole", "access-folded"), ("%part", "may-leave-base")]
)
def test_a_cast_in_a_callee_is_proved_from_its_callers(passed, code):
    log = optimize(parse(CALLEE.replace("PASSED", passed)), "fold-views")
    assert [(r.code, r.assumptions) for r in log.remarks if r.function == "at"] == [(code, ())]


@pytest.mark.parametrize(
    "mention",
    [
        '"demo.table"() {entry = @m::@f} : () -> ()',
        "demo.launch @f",
        '"demo.op"() <{to = [@"f"]}> : () -> ()',
    ],
)
def test_nothing_is_assumed_of_a_function_that_is_named(mention):
    text = re.sub(r"func.func @\w+", "func.func @f", DYNAMIC_CAST)
    assert optimize(parse(text)).applied
    assert [remark.code for remark in optimize(parse(text + mention)).remarks] == [
        "no-temporary",
        "may-leave-base",
    ]


def test_a_base_that_may_be_empty_needs_the_assumption():
    module = parse("""func.func @f(%m: memref<?xi32>) -> i32 {
      %v = memref.reinterpret_cast %m to offset: [0], sizes: [], strides: [] : memref<?xi32> to memref<i32>
      %x = memref.load %v[] : memref<i32>
      return %x : i32
    }""")
    assert [remark.assumptions for remark in optimize(module).applied] == [("view-within-base",)]


def test_an_assumption_is_reported_without_a_log_and_can_be_forbidden():
    assert "note: assumed view-within-base in 1 rewrite" in unview("opt", stdin=DYNAMIC_CAST).stderr
    done = unview("opt", "--no-assume", stdin=DYNAMIC_CAST)
    assert (done.stderr, done.stdout) == ("", str(parse(DYNAMIC_CAST)))


def test_wrong_indices_from_a_view_op_are_not_believed(monkeypatch):
    text = """func.func @f(%m: memref<8xi32>, %i: index) -> i32 {
      %v = memref.subview %m[2] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 2>>
      %x = memref.load %v[%i] : memref<4xi32, strided<[1], offset: 2>>
      return %x : i32
    }"""
    right = views.Subview.source_indices
    monkeypatch.setattr(
        views.Subview, "source_indices", lambda *given: [index + 1 for index in right(*given)]
    )
    module = parse(text)
    assert optimize(module).applied
    assert "arith.addi %i, %c2" in str(module)


def test_a_long_chain_of_dead_views_is_erased():
    casts = "".join(
        f"%v{k + 1} = memref.cast %v{k} : memref<4xi8> to memref<4xi8>\n" for k in range(1100)
    )
    assert (
        optimize(parse(f"func.func @f(%v0: memref<4xi8>) {{\n{casts}return\n}}")).after.views == 0
    )


@pytest.mark.slow
def test_a_long_chain_of_affine_applies_is_an_index():
    applies = "".join(
        f"%i{k + 1} = affine.apply affine_map<(d) -> ((d + 1) mod 4)>(%i{k})\n" for k in range(1200)
    )
    module = parse(f"""func.func @f(%m: memref<8xi8>, %y: i8) {{
      %v = memref.subview %m[2] [4] [1] : memref<8xi8> to memref<4xi8, strided<[1], offset: 2>>
      affine.for %i0 = 0 to 4 {{
        {applies}affine.store %y, %v[%i1200] : memref<4xi8, strided<[1], offset: 2>>
      }}
      return
    }}""")
    assert optimize(module).after.views == 0
    assert "affine.store %y, %m[%i1200 + 2]" in str(module)


def test_an_op_of_high_rank_is_lowered_to_loops():
    type_ = f"memref<{'2x' * 20}f32>"
    module = parse(f"""func.func @f(%a: {type_}, %b: {type_}) {{
      linalg.add ins(%a, %a : {type_}, {type_}) outs(%b : {type_})
      return
    }}""")
    assert not optimize(module, "lower-linalg").missed
    assert str(module).count("scf.for") == 20
