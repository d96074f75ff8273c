"""The C that `to-c` writes builds with no warning, runs clean under sanitizers, and does what the MLIR does."""

import re
from pathlib import Path

import pytest
from c_driver import converted, differences
from hypothesis import HealthCheck, given, settings
from support import SHARED, needs_clang, needs_llvm, needs_shared
from unview.equivalence import programs
from unview.ir import InputError, Operation
from unview.ir.dialects import arith, math
from unview.rewrites.lowering.options import NotConvertible

pytestmark = needs_llvm
FORMS = Path(__file__).with_name("forms.mlir").read_text()
CLANG = ("clang-22", "-O2")


def test_control_flow_calls_and_returned_buffers(tmp_path):
    assert differences(FORMS, tmp_path, max_dim=4) == ([], 7)


@needs_clang
def test_the_same_with_a_workspace_and_clang(tmp_path):
    assert differences(FORMS, tmp_path, CLANG, max_dim=4, has_workspace=True) == ([], 7)


@pytest.mark.parametrize(("upper", "step"), [(-1, 1), (2, 1 << 32)])
def test_a_short_loop_whose_bound_is_no_plain_literal(upper, step, tmp_path):
    text = f"""func.func private @mark(%out: memref<4xindex>, %i: index) {{
      memref.store %i, %out[%i] : memref<4xindex>
      return }}
    func.func @f(%out: memref<4xindex>, %n: index) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %upper = arith.constant {upper} : index
      %step = arith.constant {step} : index
      scf.for %i = %c0 to %n step %c1 {{
        memref.store %n, %out[%i] : memref<4xindex>
        scf.for %j = %c0 to %upper step %step {{
          func.call @mark(%out, %i) : (memref<4xindex>, index) -> () }} }}
      return }}"""
    assert differences(text, tmp_path) == ([], 1)


def over_pairs(name, line, source, result, numbers):
    """A function that applies an op to each pair of the numbers, as %a and %b."""
    count = len(numbers.split(","))
    table, results = f"memref<{count}x{source}>", f"memref<{count}x{count}x{result}>"
    return f"""memref.global "private" constant @{name}_table : {table} = dense<[{numbers}]>
    func.func @{name}(%out: {results}) {{
      %table = memref.get_global @{name}_table : {table}
      affine.for %i = 0 to {count} {{ affine.for %j = 0 to {count} {{
        %a = affine.load %table[%i] : {table}
        %b = affine.load %table[%j] : {table}
        %r = {line}
        affine.store %r, %out[%i, %j] : {results}
      }} }}
      return }}\n"""


def names_of(kind):
    return [name for name, op in Operation.registry.items() if issubclass(op, kind)]


def integer_cases(type_, bits):
    numbers = (
        "1, 0" if bits == 1 else f"0, 1, 3, -1, -7, {2 ** (bits - 1) - 1}, {-(2 ** (bits - 1))}"
    )
    for name in names_of(arith.IntegerBinary):
        divides = name in names_of(arith.Division)
        defined = f"1, 3, -7, {2 ** (bits - 1) - 1}" if divides else numbers
        if bits > 1 or not divides:
            yield f"{name} %a, %b : {type_}", type_, type_, defined
    for name in names_of(math.IntegerUnary):
        yield f"{name} %a : {type_}", type_, type_, numbers
    for predicate in ("slt", "uge"):
        yield f"arith.cmpi {predicate}, %a, %b : {type_}", type_, "i1", numbers
    targets = {"sitofp": "f32", "uitofp": "f64", "index_cast": "index", "index_castui": "index"}
    targets |= {"extsi": "i64", "extui": "i64"} if bits < 64 else {}
    targets |= {"trunci": "i1"} if bits > 1 else {}
    for name, target in targets.items():
        yield f"arith.{name} %a : {type_} to {target}", type_, target, numbers


def float_cases(type_, bits):
    nan = {"f16": "0x7E00", "bf16": "0x7FC0", "f32": "0x7FC00000", "f64": "0x7FF8000000000000"}
    numbers = f"0.0, -0.0, 2.5, -3.5, 0.1, {nan[type_]}"
    for name in ("addf", "mulf", "divf", "remf", "maximumf", "minimumf"):
        yield f"arith.{name} %a, %b : {type_}", type_, type_, numbers
    for name in ("maxnumf", "minnumf"):
        yield f"arith.{name} %a, %b : {type_}", type_, type_, numbers.removeprefix("0.0, ")
    for name in ("absf", "roundeven", "round", "floor", "sqrt"):
        yield f"math.{name} %a : {type_}", type_, type_, numbers
    yield f"math.copysign %a, %b : {type_}", type_, type_, numbers
    yield f"math.rsqrt %a : {type_}", type_, type_, "4.0, 0.25"
    for predicate in ("ult", "one"):
        yield f"arith.cmpf {predicate}, %a, %b : {type_}", type_, "i1", numbers
    yield f"arith.bitcast %a : {type_} to i{bits}", type_, f"i{bits}", numbers
    yield f"arith.fptoui %a : {type_} to i8", type_, "i8", "0.5, 200.0"
    yield f"arith.fptosi %a : {type_} to i8", type_, "i8", "0.5, -100.5"
    power = f"arith.constant -3 : i8\n%s = math.fpowi %a, %r : {type_}, i8"
    yield power, type_, type_, "2.0, -0.5"


_QUICK = [("i1", 1), ("i16", 16), ("bf16", 16), ("f32", 32)]
_SLOW = [("i8", 8), ("i32", 32), ("i64", 64), ("f16", 16), ("f64", 64)]


@pytest.mark.parametrize(
    ("type_", "bits"), [*_QUICK, *(pytest.param(*each, marks=pytest.mark.slow) for each in _SLOW)]
)
def test_scalar_ops_at_their_edges(type_, bits, tmp_path):
    cases = list((float_cases if "f" in type_ else integer_cases)(type_, bits))
    texts = [over_pairs(f"case{k}", *case) for k, case in enumerate(cases)]
    text = "".join(t.replace("store %r", "store %s") if "%s =" in t else t for t in texts)
    assert differences(text, tmp_path, ("gcc", "-O0")) == ([], len(cases))


def test_a_wrong_result_would_be_seen(tmp_path):
    text = over_pairs("f", "arith.addi %a, %b : i32", "i32", "i32", "1, 2")
    (tmp_path / "wrong.h").write_text("#include <stdint.h>\n#define uint32_t _Bool\n")
    found, _ = differences(text, tmp_path, ("gcc", "-include", "wrong.h", "-w"))
    assert "@f: arg0[3]" in found


def scaled_counter(start, factor):
    """Stores whether `(i * factor + factor) - i` is negative, for four values of i."""
    return f"""func.func @f(%out: memref<4xi1>) {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %start = arith.constant {start} : index
      %end = arith.constant {start + 4} : index
      %factor = arith.constant {factor} : index
      scf.for %i = %start to %end step %one {{
        %product = arith.muli %i, %factor : index
        %sum = arith.addi %product, %factor : index
        %rest = arith.subi %sum, %i : index
        %is_negative = arith.cmpi slt, %rest, %zero : index
        %at = arith.subi %i, %start : index
        memref.store %is_negative, %out[%at] : memref<4xi1>
      }}
      return }}"""


@pytest.mark.parametrize(
    ("start", "factor", "may_wrap"),
    [(0, 68, False), (-9, 2**40, False), (0, 2**61, True), (-9, 2**60, True), (2**62, -3, True)],
)
def test_index_arithmetic_is_unsigned_only_if_it_may_wrap(start, factor, may_wrap, tmp_path):
    text = scaled_counter(start, factor)
    assert ("(uint64_t) " in converted(text).source) == may_wrap
    assert differences(text, tmp_path) == ([], 1)


def restricted(text, **options):
    """For each loop nest's function, which of its pointers are restrict."""
    heads = re.findall(r"static void unview_nest_\d+\((.*)\)", converted(text, **options).source)
    return [["restrict" in part for part in head.split(",")] for head in heads]


def test_arguments_are_restrict_only_on_a_promise():
    text = """func.func @f(%a: memref<4xf32>, %b: memref<4xf32>) {
      affine.for %i = 0 to 4 {
        %x = affine.load %a[%i] : memref<4xf32>
        affine.store %x, %b[3 - %i] : memref<4xf32>
      }
      return }"""
    assert restricted(text) == [[False, False]]
    assert restricted(text, assume_no_alias=True) == [[True, True]]


def test_a_buffer_that_may_be_another_is_not_restrict():
    smear = FORMS[FORMS.index("func.func @smear") :]
    assert restricted(smear, assume_no_alias=True) == [[False, False]]


def test_a_result_is_apart_from_the_arguments_with_no_promise(tmp_path):
    """The copy may go only because no write to the result can change %x."""
    text = """func.func @f(%x: memref<4xf32>) -> memref<4xf32> {
      %kept = memref.alloc() : memref<4xf32>
      %y = memref.alloc() : memref<4xf32>
      memref.copy %x, %kept : memref<4xf32> to memref<4xf32>
      affine.for %i = 0 to 4 {
        %a = affine.load %kept[3 - %i] : memref<4xf32>
        %b = arith.addf %a, %a : f32
        affine.store %b, %y[%i] : memref<4xf32>
      }
      return %y : memref<4xf32> }"""
    result = converted(text)
    assert "#define MODEL_ARENA_BYTES 0" in result.header
    assert not any(remark.assumptions for remark in result.log.applied)
    assert differences(text, tmp_path) == ([], 1)


def test_an_empty_nested_module_is_left_out(tmp_path):
    text = """module attributes {transform.with_named_sequence} {}
    func.func @f(%x: i32) -> i32 { return %x : i32 }"""
    assert differences(text, tmp_path) == ([], 1)


def outcome(text, folder, **options):
    """The number of functions that were compared; None if a cause was named, with its line."""
    try:
        found, count = differences(text, folder, max_dim=64, **options)
    except NotConvertible as problems:
        assert re.match(r".*:[1-9]\d*:\d+: error: ", str(problems))
        assert "The tool said" not in str(problems)
        return None
    assert not found
    return count


@pytest.mark.slow
@pytest.mark.parametrize("promise", [False, True])
def test_generated_programs(promise, tmp_path):
    counts = []

    @settings(max_examples=80, derandomize=True, deadline=None, suppress_health_check=HealthCheck)
    @given(programs(elements=["i8", "i32", "f32"], max_statements=4, assume_no_alias=promise))
    def compare(program):
        options = {"assume_no_alias": promise, "has_workspace": promise}
        counts.append(outcome(program.text, tmp_path, **options))

    compare()
    assert sum(map(bool, counts)) >= 20


@pytest.mark.slow
@needs_shared
def test_the_parts_of_llvms_tests(tmp_path):
    counts = []
    for part in (SHARED / "llvm-tests/views.mlir").read_text().split("// -----"):
        # One has a negative size, and the other returns an address.
        if re.search("view_negative_static_dims|negative_memref_view_extract_aligned", part):
            continue
        try:
            counts.append(outcome(part, tmp_path))
        except InputError:
            continue
    assert sum(map(bool, counts)) >= 40
