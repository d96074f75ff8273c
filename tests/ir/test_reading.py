"""Valid MLIR is read in each form that MLIR prints, and generic form is held to the same rules as custom form."""

import re

import pytest
from support import ROOT, SHARED, mlir_opt, needs_llvm, needs_shared, unview
from unview.ir import InputError, parse, verify
from unview.ir.dialects.builtin import data_layout_of
from unview.ir.reading import SPLIT_MARKER, parse_split
from unview.rewrites import optimize

INPUTS = ROOT / "tests/faults/reading"
ONLY_HEAD = {"token_type", "vector_delinearize"}
GENERIC = "--mlir-print-op-generic"
FORMS = {"custom": (), "generic": (GENERIC,), "debuginfo": ("--mlir-print-debuginfo",)}
ARGUMENTS = (
    "%m: memref<4xf32>, %n: memref<5xf32>, %i: index, %x: f32, %k: i32, %c: i1, %v: vector<4xf32>"
)


def function(body):
    return f"func.func @f({ARGUMENTS}) {{\n  {body}\n  return\n}}\n"


def first_op(module):
    return module.body.first.entry.first


@pytest.mark.parametrize("path", sorted(INPUTS.glob("*.mlir")), ids=lambda path: path.stem)
def test_valid_files_are_read_and_rewritten(path):
    module = parse(path.read_text())
    assert str(parse(str(module))) == str(module)
    optimize(module)
    verify(module)


@needs_llvm
@pytest.mark.parametrize("flags", FORMS.values(), ids=FORMS)
def test_valid_files_mean_the_same_in_each_form(flags):
    texts = [
        path.read_text() for path in sorted(INPUTS.glob("*.mlir")) if path.stem not in ONLY_HEAD
    ]
    check_every_part(SPLIT_MARKER.join(texts), flags, len(texts))


@pytest.mark.slow
@needs_llvm
@needs_shared
@pytest.mark.parametrize("flags", FORMS.values(), ids=FORMS)
def test_llvms_own_tests_are_read_in_each_form(flags):
    check_every_part((SHARED / "llvm-tests/views.mlir").read_text(), flags, 181)


def check_every_part(source, flags, count):
    """Each part comes back as the same IR, and MLIR accepts what the pipelines make of it."""
    text = mlir_opt(source, "--split-input-file", *flags)
    for pipeline in ("default", "emitc"):
        modules = parse_split(text, "in.mlir")
        assert len(modules) == count
        if pipeline == "default":
            printed = SPLIT_MARKER.join(map(str, modules))
            assert mlir_opt(printed, "--split-input-file", GENERIC) == mlir_opt(
                text, "--split-input-file", GENERIC
            )
        for module in modules:
            optimize(module, pipeline)
        mlir_opt(SPLIT_MARKER.join(map(str, modules)), "--split-input-file")


def test_the_location_of_an_induction_variable_is_kept():
    assert '%i loc("model.py":3:5) = 0' in str(
        parse((INPUTS / "affine_for_debuginfo.mlir").read_text())
    )


@pytest.mark.parametrize(
    "op",
    [
        "%r = memref.load %m[%i] volatile : memref<4xf32>",
        "%r = memref.load %m[%i] order(acquire) scope = 2 {a.b} : memref<4xf32>",
        "memref.copy overlapping %m, %m : memref<4xf32> to memref<4xf32>",
        "%r = arith.addf %x, %x denormal<flush> : f32",
        "memref.store %x, %m[%i] <{new = 1}> : memref<4xf32>",
        "scf.for %j = %i to %i step %i unroll(%i) {\n    memref.store %x, %m[%j] : memref<4xf32>\n  }",
    ],
)
def test_an_unknown_clause_makes_a_known_op_opaque(op):
    module = parse(function(op))
    assert str(module) == function(op)
    kept = first_op(module)
    assert kept.is_opaque
    assert {str(value) for value in kept.operands} == set(re.findall(r"%[mix]\b", op))
    assert all(value.users == [kept] for value in kept.operands)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("%r = memref.load %m[%i] memref<4xf32>", "expected ':', found 'memref'"),
        ("%r = memref.load %m[%i j] : memref<4xf32>", "expected ']', found 'j'"),
        ("%r = memref.load m[%i] : memref<4xf32>", "expected an SSA value, found 'm'"),
        ("%r = memref.load %m[%i] : memrf<4xf32>", "expected a type"),
        ("%r = memref.load %m[%i] : memref<4xf32 new>", "expected '>'"),
        ("%r = memref.load %m[%nope] volatile : memref<4xf32>", "%nope is not defined"),
        ("%r = memref.load %m[%i] volatile : memref<5xf32>", "is used here as"),
        ("scf.for %j = %i too %i step %i {}", "expected 'to', found 'too'"),
        ("cf.cond_br %c likely, ^a, ^a\n^a:", "expected ',', found 'likely'"),
    ],
)
def test_a_mistake_is_not_taken_for_an_unknown_clause(body, cause):
    with pytest.raises(InputError, match=rf"^in\.mlir:2:\d+: error: .*{re.escape(cause)}"):
        parse(function(body), "in.mlir")


def overwrite(
    name,
    source,
    source_type,
    body="linalg.yield %a : f32",
    target="%m",
    target_type="memref<4xf32>",
):
    region = f"({{ ^bb0(%a: f32, %b: f32): {body} }})"
    segments = "<{operandSegmentSizes = array<i32: 1, 1>}>"
    return f'"linalg.{name}"({source}, {target}) {segments} {region} : ({source_type}, {target_type}) -> ()'


@pytest.mark.parametrize(
    ("op", "is_known"),
    [
        (overwrite("fill", "%x", "f32"), True),
        (overwrite("copy", "%m", "memref<4xf32>"), True),
        (overwrite("fill", "%x", "f32", "linalg.yield %b : f32"), True),
        (overwrite("copy", "%x", "f32"), False),
        (overwrite("fill", "%m", "memref<4xf32>"), False),
    ],
)
def test_a_generic_op_that_is_not_modelled_is_unknown_and_unchanged(op, is_known):
    module = parse(function(op))
    assert first_op(module).is_known == is_known
    assert "<{operandSegmentSizes = array<i32: 1, 1>}> ({" in str(module)


def switch(values, count):
    sizes = f"case_operand_segments = array<i32: {', '.join(['0'] * count)}>"
    properties = f"{sizes}, case_values = {values}, operandSegmentSizes = array<i32: 1, 0, 0>"
    return (
        f'"cf.switch"(%k)[{", ".join(["^a"] * (count + 1))}] <{{{properties}}}> : (i32) -> ()\n^a:'
    )


def parallel(groups):
    bounds = "lowerBoundsMap = affine_map<() -> (0, 1)>, upperBoundsMap = affine_map<() -> (4, 4)>"
    groups = f"lowerBoundsGroups = {groups}, upperBoundsGroups = dense<1> : tensor<2xi32>"
    region = "({ ^bb0(%a: index, %b: index): affine.yield })"
    return f'"affine.parallel"() <{{{bounds}, {groups}, reductions = [], steps = [1, 1]}}> {region} : () -> ()'


INVALID = [
    ('"scf.if"(%c) ({ affine.yield }, {}) : (i1) -> ()', "not in scf.if"),
    ('"scf.if"(%c) ({ "my.end"() : () -> () }, {}) : (i1) -> ()', "its terminator"),
    ("scf.yield\n^a:", "not in func.func"),
    ("scf.for %j = %i to %i step %i { scf.condition(%c) }", "belongs in scf.while"),
    (
        "scf.while : () -> () { scf.condition(%c) } do { scf.condition(%c) }",
        "must end in scf.yield",
    ),
    ('"scf.execute_region"() ({ ^bb0(%a: f32): scf.yield }) : () -> ()', "takes no arguments"),
    ("scf.parallel (%a) = (%i, %i) to (%i) step (%i) {}", "a lower and an upper bound"),
    (
        "%r = scf.parallel (%a) = (%i) to (%i) step (%i) init (%x) -> f32 {}",
        "a reduction for each result",
    ),
    (parallel("dense<[2, 0]> : tensor<2xi32>"), "'lowerBoundsGroups' does not match"),
    (switch("dense<[1]> : vector<1xi32>", 2), "one integer for each case"),
    (switch("dense<1.5> : vector<1xf32>", 1), "one integer for each case"),
    (overwrite("copy", "%n", "memref<5xf32>"), "shapes"),
    ("%r = vector.extract %v[0] : i32 from vector<4xf32>", "does not hold"),
    ("%r = affine.linearize_index [%i] by (2, 3) : index", "does not suit"),
]


@pytest.mark.parametrize(("body", "cause"), INVALID, ids=[cause for _, cause in INVALID])
def test_what_passes_rely_on_is_verified(body, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        parse(function(body))


def test_switch_cases_may_be_a_blob_or_unsigned():
    assert first_op(
        parse(function(switch('dense<"0x0100000000010000"> : vector<2xi32>', 2)))
    ).cases == [1, 256]
    text = "func.func @f(%k: i64) {\ncf.switch %k : i64, [default: ^a, 18446744073709551615: ^a]\n^a:\nreturn\n}"
    assert " -1: ^a" in str(parse(text))


def test_views_that_depend_on_each_other_in_dead_code_are_left_alone():
    cast = "memref<4xf32> to memref<4xf32>"
    dead = f"return\n^a:\n%p = memref.cast %q : {cast}\nmemref.copy %p, %m : {cast}\ncf.br ^b\n"
    module = parse(function(f"{dead}^b:\n%q = memref.cast %p : {cast}\ncf.br ^a\n^c:"))
    optimize(module)
    verify(module)
    assert '"memref.cast"(%q)' in str(module)


def test_an_opaque_op_uses_a_later_value_only_if_it_could_and_does_not_define_it():
    def operands(inside, order):
        blocks = f"cf.br {order[0]}\n^use:\nmy.op {{\n{inside}\n}}\ncf.br {order[1]}\n"
        module = parse(
            function(f"{blocks}^def:\n%z = arith.constant 0 : index\ncf.br {order[2]}\n^end:")
        )
        return [str(value) for op in module.walk() if op.is_opaque for value in op.operands]

    definition_first, use_first = ("^def", "^end", "^use"), ("^use", "^def", "^end")
    assert operands("my.use %z", definition_first) == ["%z"]
    assert operands("%z = my.define", definition_first) == []
    assert operands("my.loop %z = 0", use_first) == []


@pytest.mark.parametrize("padding", [0, 20_000], ids=["short", "too-long-to-expand"])
def test_attributes_kept_as_text_compare_by_what_their_aliases_mean(padding):
    def attribute(number):
        aliases = f'#a = [{number}, "{" " * padding}"]\n#b = [#a]\n#c = #my.inner<#b>\n'
        return parse(f"{aliases}module attributes {{my.x = #my.outer<#c>}} {{}}").attributes["my.x"]

    assert attribute(1) == attribute(1) != attribute(2)
    assert str(attribute(1)) == "#my.outer<#c>"


def test_the_data_layout_is_read_through_aliases():
    assert unview("run", INPUTS / "data_layout_entry_alias.mlir").stdout == "result 0 = -2\n"
    spec = '#e = "big"\nmodule attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = #e>} {}'
    assert not data_layout_of(parse(spec)).is_little_endian
    assert data_layout_of(parse("module {}")).is_little_endian


@pytest.mark.parametrize(
    ("op", "arguments", "outcome"),
    [
        (
            "%r = affine.linearize_index disjoint [%a, %b] by (3, 5) : index",
            "-1 4",
            "result 0 = -1",
        ),
        ("%r = affine.linearize_index disjoint [%a, %b] by (3, 5) : index", "0 5", "not disjoint"),
        ("%r = affine.linearize_index disjoint [%a, %b] by (3, 5) : index", "3 0", "not disjoint"),
        ("%r = affine.linearize_index [%a, %b] by (3, 5) : index", "3 5", "result 0 = 20"),
        ("%r = affine.linearize_index [%a, %b] by (8) : index", f"{2**62} 0", "overflows"),
        (
            "%r:2 = affine.delinearize_index %a into (%b, %b) : index, index",
            f"1 {2**32}",
            "overflows",
        ),
    ],
)
def test_linearizing_keeps_its_promises(op, arguments, outcome):
    text = f"func.func @f(%a: index, %b: index) -> index {{\n{op}\nreturn %r : index\n}}"
    done = unview("run", "-", "--args", arguments, stdin=text)
    assert outcome in done.stdout + done.stderr
    assert done.returncode == (0 if outcome.startswith("result") else 1)


LOAD = "%y = memref.load %t[%i] : memref<4xf32>"


def two_branches(first, second):
    return function(f"scf.if %c {{\n{first}\n{LOAD}\n}} else {{\n{second}\n{LOAD}\n}}")


def test_a_repeated_line_takes_the_values_that_are_in_sight():
    allocation = "%t = memref.alloc() : memref<4xf32>"
    module = parse(two_branches(allocation, allocation))
    loads = [op for op in module.walk() if op.name == "memref.load"]
    assert [load.operands[0].op for load in loads] == [load.previous for load in loads]
    assert [load.location.line for load in loads] == [4, 7]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("%t = memref.alloc() : memref<5xf32>", "%t is memref<5xf32>, but is used here as"),
        ("%u = memref.alloc() : memref<4xf32>", "%t is not defined"),
    ],
)
def test_a_repeated_line_is_checked_again(second, cause):
    with pytest.raises(InputError, match=f":7:.*{cause}"):
        parse(two_branches("%t = memref.alloc() : memref<4xf32>", second))
