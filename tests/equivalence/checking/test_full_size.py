"""`check` proves what other tools make of whole models, and says where a wrong one starts."""

import re

import pytest
from support import SHARED, mlir_opt, needs_llvm, needs_shared
from unview.analysis.checker.files import FunctionProver
from unview.analysis.outcomes import Obstacle
from unview.equivalence import check
from unview.equivalence.running.execution import functions_of
from unview.ir import parse
from unview.ir.reading import parse_split
from unview.rewrites import optimize

TO_LOOPS = "--convert-linalg-to-loops --canonicalize --cse"


def is_proved(before, after):
    old, new = parse(before), parse(after)
    (name, function), *_ = functions_of(old).items()
    try:
        FunctionProver(assume_no_alias=True).prove(function, functions_of(new)[name])
    except Obstacle:
        return False
    finally:
        assert (str(old), str(new)) == (str(parse(before)), str(parse(after)))
    return True


@needs_llvm
@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("model", ["gpt2_decode", "speech_embedding", "wake_word_int8"])
@pytest.mark.parametrize(
    "flags",
    [
        TO_LOOPS,
        f"{TO_LOOPS} --fold-memref-alias-ops",
        "--convert-linalg-to-parallel-loops --buffer-deallocation-pipeline",
        "--buffer-hoisting --promote-buffers-to-stack --mlir-print-op-generic",
        "",
    ],
)
def test_a_model_is_proved_after_other_passes_and_after_ours(model, flags):
    text = (SHARED / f"deployed/{model}.mlir").read_text()
    if not flags:
        optimize(module := parse(text), assume_no_alias=True)
    assert is_proved(text, mlir_opt(text, *flags.split()) if flags else str(module))


@needs_shared
@pytest.mark.slow
def test_a_window_that_is_off_by_one_is_named_in_both_files():
    before, after = (
        (SHARED / f"models/net_squeezenet.{stage}.mlir").read_text() for stage in ("views", "casts")
    )
    assert is_proved(before, after)
    lines = after.split("\n")
    copy = next(k for k, line in enumerate(lines) if re.search(r"memref.copy.*offset: 1936", line))
    for k in (copy - 1, copy):
        lines[k] = lines[k].replace("193600", "193599")
    wrong = parse("\n".join(lines), "after.mlir")
    (verdict,) = check(parse(before, "before.mlir"), wrong, assume_no_alias=True, steps=1000)
    assert (verdict.status, verdict.location.file) == ("unknown", "after.mlir")
    assert copy < verdict.location.line < copy + 15
    assert "from the memref.load at before.mlir:" in verdict.message


@needs_shared
@pytest.mark.slow
def test_nine_in_ten_of_our_rewrites_of_llvms_tests_are_proved():
    text, outcomes = (SHARED / "llvm-tests/views.mlir").read_text(), []
    for before, after in zip(parse_split(text, "before"), parse_split(text, "after")):
        optimize(after)
        new = functions_of(parse(str(after)))
        for name, old in functions_of(before).items():
            if str(old) != str(new[name]):
                try:
                    outcomes.append(bool(FunctionProver(False).prove(old, new[name])))
                except Obstacle:
                    outcomes.append(False)
    assert len(outcomes) > 150
    assert sum(outcomes) >= 0.9 * len(outcomes)


def scalar_function(body):
    return f"""memref.global "private" constant @twos : memref<2xi32> = dense<2>
    memref.global "private" constant @table : memref<2xi32> = dense<[5, 6]>
    func.func @f(%x: i32, %y: f32, %i: index) -> i32 {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %two = arith.constant 2 : i32
      %c1 = arith.constant 1 : index
      %plus0 = arith.constant 0.0 : f32
      %minus0 = arith.constant -0.0 : f32
      %twos = memref.get_global @twos : memref<2xi32>
      %table = memref.get_global @table : memref<2xi32>
      {body.replace("; ", chr(10))}
      return %r : i32
    }}"""


BITS = "%r = arith.bitcast {} : f32 to i32"


@pytest.mark.parametrize(
    ("old", "right", "wrong"),
    [
        (
            "%a = arith.addi %one, %x : i32; %r = arith.addi %a, %one : i32",
            "%r = arith.addi %x, %two : i32",
            "%r = arith.addi %x, %two overflow<nsw> : i32",
        ),
        (
            "%a = arith.subi %two, %x : i32; %r = arith.muli %a, %two : i32",
            "%a = arith.subi %x, %two : i32; %m = arith.constant -2 : i32; %r = arith.muli %m, %a : i32",
            "%a = arith.subi %x, %two : i32; %r = arith.muli %a, %two : i32",
        ),
        (
            "%c = arith.cmpi slt, %one, %x : i32; %r = arith.extui %c : i1 to i32",
            "%c = arith.cmpi sgt, %x, %one : i32; %r = arith.extui %c : i1 to i32",
            "%c = arith.cmpi slt, %x, %one : i32; %r = arith.extui %c : i1 to i32",
        ),
        (
            "%s = arith.addf %y, %minus0 : f32; " + BITS.format("%s"),
            BITS.format("%y"),
            "%s = arith.addf %y, %plus0 : f32; " + BITS.format("%s"),
        ),
        (
            "%s = arith.negf %plus0 : f32; " + BITS.format("%s"),
            BITS.format("%minus0"),
            BITS.format("%plus0"),
        ),
        (
            "%r = memref.load %twos[%i] : memref<2xi32>",
            "%r = arith.constant 2 : i32",
            "%r = arith.constant 3 : i32",
        ),
        (
            "%r = memref.load %table[%c1] : memref<2xi32>",
            "%r = arith.constant 6 : i32",
            "%r = arith.constant 5 : i32",
        ),
        (
            "%r = my.op %x, %one : i32",
            "%uno = arith.constant 1 : i32; %r = my.op %x, %uno : i32",
            "%r = my.op %one, %x : i32",
        ),
    ],
)
def test_what_a_canonicaliser_does_is_proved_and_its_wrong_twin_is_not(old, right, wrong):
    assert is_proved(scalar_function(old), scalar_function(right))
    assert not is_proved(scalar_function(old), scalar_function(wrong))


def test_digits_must_be_in_range_where_the_new_code_promises_so():
    def function(index):
        return f"""func.func @f(%m: memref<24xi32>, %x: i32) {{
          affine.for %i = 0 to 3 {{ affine.for %j = 0 to 8 {{
            %k = {index}
            memref.store %x, %m[%k] : memref<24xi32>
          }} }}
          return
        }}"""

    old = function("affine.apply affine_map<(i, j) -> (4 * i + j)>(%i, %j)")
    assert is_proved(old, function("affine.linearize_index [%i, %j] by (3, 4) : index"))
    assert not is_proved(
        old, function("affine.linearize_index disjoint [%i, %j] by (3, 4) : index")
    )


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (
            """func.func @f(%m: memref<8xindex>) {
              affine.for %i = 0 to 8 {
                %k, %rest = affine.delinearize_index %i into (CHOICE, 2) : index, index
                affine.store %k, %m[%i] : memref<8xindex>
              }
              return
            }""",
            "4",
            "1",
        ),
        (
            """func.func @f(%m: memref<2xi32>) {
              %at = arith.constant CHOICE : index
              %pool = memref.alloc() : memref<16xi8>
              %t = memref.view %pool[%at][] : memref<16xi8> to memref<2xi32>
              memref.copy %m, %t : memref<2xi32> to memref<2xi32>
              return
            }""",
            "4",
            "1",
        ),
        (
            """#callee = @g
            func.func @f() {
              my.call #callee
              return
            }
            func.func private @g() -> i32 {
              %k = arith.constant CHOICE : i32
              return %k : i32
            }""",
            "1",
            "2",
        ),
        ("func.func @f() attributes {CHOICE} { return }", "", 'passthrough = ["noreturn"]'),
    ],
)
def test_a_promise_or_a_meaning_that_only_after_has_is_not_proved(text, right, wrong):
    before = text.replace("CHOICE", right)
    assert is_proved(before, before)
    assert not is_proved(before, text.replace("CHOICE", wrong))
