"""`proved` means for all inputs that the flags allow, and `refuted` that a caller can tell."""

import pytest
from support import ROOT
from unview.equivalence import check
from unview.ir import parse

FOLDER = ROOT / "tests/faults/verdicts"


def statuses(name, **options):
    pair = (parse((FOLDER / f"{name}{end}.mlir").read_text()) for end in ("", ".after"))
    return {verdict.status for verdict in check(*pair, **options)}


@pytest.mark.parametrize(
    "name", ["dealloc_dropped", "last_step_overflows", "public_constant_differs"]
)
def test_a_difference_is_refuted(name):
    assert "refuted" in statuses(name)


@pytest.mark.parametrize("name", ["differs_when_aliased", "gains_noreturn"])
def test_a_new_promise_is_not_proved(name):
    assert "proved" not in statuses(name)


def test_the_flag_makes_the_promise():
    assert statuses("differs_when_aliased", assume_no_alias=True) == {"proved"}


@pytest.mark.parametrize("name", ["fastmath_identity", "private_global_folded"])
def test_what_no_caller_may_rely_on_does_not_refute(name):
    assert "refuted" not in statuses(name)


def test_a_lost_alignment_is_a_difference():
    text = """func.func @f() -> memref<4xf32> {
      %t = memref.alloc() {alignment = 64} : memref<4xf32>
      return %t : memref<4xf32> }"""
    (verdict,) = check(parse(text), parse(text.replace("{alignment = 64}", "")))
    assert verdict.status == "refuted"


ELIDED = """memref.global "private" constant @w : memref<f32> = dense_resource<__elided__>
func.func @f(%out: memref<4xf32>, %unused: index, %k: index) {
  %w = memref.get_global @w : memref<f32>
  %x = memref.load %w[] : memref<f32>
  %y = math.exp %x : f32
  affine.store %y, %out[symbol(%k)] : memref<4xf32>
  return
}"""


def test_a_counterexample_names_only_the_arguments_that_matter():
    (verdict,) = check(parse(ELIDED), parse(ELIDED.replace("symbol(%k)", "1")))
    assert verdict.status == "refuted"
    assert verdict.message.startswith("with k = 0, ")


def test_a_pair_that_cannot_be_run_is_told_where_the_checker_stopped():
    after = ELIDED.replace("math.exp %x :", '"my.exp"(%x) : (f32) ->')
    (verdict,) = check(parse(ELIDED), parse(after))
    assert (verdict.status, verdict.location.line) == ("unknown", 5)
    assert "cannot be read" in verdict.message


def test_a_global_that_gains_a_definition_is_not_proved():
    text = """memref.global @g : memref<i32>
    func.func @f() -> i32 {
      %g = memref.get_global @g : memref<i32>
      %v = memref.load %g[] : memref<i32>
      return %v : i32 }"""
    defined = text.replace("\n", " = uninitialized\n", 1)
    assert [verdict.status for verdict in check(parse(text), parse(defined))] == ["unknown"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("alloc() :", "alloc() {alignment = 4} :"),
        ("linalg.copy", 'linalg.copy {library_call = "x"}'),
    ],
)
def test_a_symbolic_run_proves_no_new_risk(old, new):
    text = """func.func @f(%a: memref<1xvector<8xf32>>) -> vector<8xf32> {
      %t = memref.alloc() : memref<1xvector<8xf32>>
      linalg.copy ins(%a : memref<1xvector<8xf32>>) outs(%t : memref<1xvector<8xf32>>)
      %v = affine.load %t[0] : memref<1xvector<8xf32>>
      return %v : vector<8xf32> }"""
    assert check(parse(text), parse(text))[0].status == "proved"
    assert check(parse(text), parse(text.replace(old, new)))[0].status == "tested"


def statuses_after(text, old, new):
    assert old in text
    verdicts = check(parse(text), parse(text.replace(old, new)))
    return {verdict.function: verdict.status for verdict in verdicts}


READS_A_GLOBAL = """func.func @f() -> i32 {
  %c0 = arith.constant 0 : index
  %s = memref.get_global @s : memref<1xi32>
  %x = memref.load %s[%c0] : memref<1xi32>
  return %x : i32 }
"""


def test_a_private_global_starts_with_its_resource():
    text = f"""memref.global "private" @s : memref<1xi32> = dense_resource<blob>
    {READS_A_GLOBAL}
    {{-# dialect_resources: {{ builtin: {{ blob: "0x0400000001000000" }} }} #-}}"""
    assert statuses_after(text, "01000000", "09000000") == {"f": "refuted"}


def test_a_private_global_that_only_after_has_starts_as_declared():
    text = 'memref.global "private" constant @s : memref<1xi32> = dense<5>\n' + READS_A_GLOBAL
    start = "@s : memref<1xi32> = dense"
    assert statuses_after(text, f"constant {start}<5>", f"{start}<5>") == {"f": "tested"}
    assert statuses_after(text, f"constant {start}<5>", f"{start}<6>") == {"f": "refuted"}


def test_a_private_global_does_not_hide_what_an_external_function_is_given():
    text = """memref.global "private" @s : memref<1xi32> = dense<5>
    func.func private @send(i32, memref<1xi32>)
    func.func @f(%m: memref<1xi32>) {
      %x = arith.constant 1 : i32
      call @send(%x, %m) : (i32, memref<1xi32>) -> ()
      return }"""
    assert statuses_after(text, "constant 1", "constant 2") == {"f": "refuted"}


def test_a_global_may_not_lose_an_alignment_that_a_load_states():
    text = 'memref.global "private" @s : memref<1xi32> = dense<5> {alignment = 16}\n'
    text += READS_A_GLOBAL.replace("[%c0]", "[%c0] {alignment = 16}")
    assert statuses_after(text, "dense<5> {alignment = 16}", "dense<5>") == {"f": "tested"}


CALLS_ONCE = """(%x: i32) -> i32 ATTRIBUTES {
  %r = arith.addi %x, %x : i32
  return %r : i32 }
func.func @f() -> i32 {
  %one = arith.constant 1 : i32
  %y = call @g(%one) : (i32) -> i32
  return %y : i32 }
"""
OTHER_CALLER = """llvm.func @other(%x: i32) -> i32 {
  %y = func.call @g(%x) : (i32) -> i32
  llvm.return %y : i32 }"""


def test_the_body_of_a_weak_function_proves_nothing_of_its_calls():
    weak = "attributes {llvm.linkage = #llvm.linkage<weak>}"
    text = "func.func @g" + CALLS_ONCE.replace("ATTRIBUTES", weak)
    call = "call @g(%one) : (i32) -> i32"
    assert statuses_after(text, call, "arith.constant 2 : i32")["f"] == "tested"


@pytest.mark.parametrize(
    ("attributes", "rest", "status"),
    [
        ("", "", None),
        ("attributes {llvm.emit_c_interface}", "", "refuted"),
        ("", OTHER_CALLER, "refuted"),
    ],
)
def test_a_private_function_with_other_callers_is_compared_by_itself(attributes, rest, status):
    text = "func.func private @g" + CALLS_ONCE.replace("ATTRIBUTES", attributes) + rest
    assert statuses_after(text, "arith.addi %x, %x", "arith.constant 2").get("g") == status
