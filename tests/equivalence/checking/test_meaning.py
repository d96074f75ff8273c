"""Verdicts and results that turn on float bits, data layouts, aliases and signatures."""

import itertools

import pytest
from native import disagreements_with_llvm
from support import ROOT, mlir_opt, needs_llvm
from unview.equivalence import UndefinedBehavior, check, run
from unview.ir import InputError, parse
from unview.ir.floats import FLOAT_FORMATS
from unview.rewrites import optimize


def fault(name):
    return (ROOT / f"tests/faults/meaning/{name}.mlir").read_text()


def statuses(before, after):
    return [verdict.status for verdict in check(parse(before), parse(after), steps=5000)]


def test_floats_that_differ_are_refuted():
    name = "check_float_false_proof"
    assert statuses(fault(name), fault(f"{name}.after")) == ["refuted"] * 3


@needs_llvm
@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("check_float_false_refutation", "--canonicalize"),
        ("fuzz_dealloc_view", "--flatten-memref"),
        ("fuzz_normalize_sig", "--normalize-memrefs"),
    ],
)
def test_right_output_of_stock_passes_is_accepted(name, flag):
    assert set(statuses(fault(name), mlir_opt(fault(name), flag))) <= {"proved", "tested"}


def test_a_new_type_is_compared_only_over_the_same_memory():
    flat = """func.func @f(%m: memref<{0}xi32>) -> i32 {{
      %x = affine.load %m[{1}] : memref<{0}xi32>
      return %x : i32
    }}"""
    before = fault("fuzz_normalize_sig")
    found = [statuses(before, flat.format(*each)) for each in ((6, 5), (6, 4), (7, 4))]
    assert found == [["proved"], ["refuted"], ["unknown"]]


def test_metadata_wraps_to_the_index_width():
    text = fault("check_refutes_own_opt")
    optimize(after := parse(text))
    assert statuses(text, str(after)) in (["proved"], ["tested"])
    assert run(parse(text), args=f"0 {(1 << 62) - 75}").results == [-300]


def test_bytes_follow_the_data_layout():
    big = fault("big_endian_ignored")
    assert [run(parse(each)).results for each in (big, big.replace('"big"', '"little"'))] == [
        [0],
        [1],
    ]


@pytest.mark.parametrize(("op", "divisor"), [("divui", 0), ("divsi", -1), ("remsi", -1)])
def test_a_poison_dividend_may_be_undefined(op, divisor):
    text = (
        fault("poison_divided_by_zero").replace("divui", op).replace("0 : i32", f"{divisor} : i32")
    )
    with pytest.raises(UndefinedBehavior, match=f"divided by {divisor}"):
        run(parse(text))


def test_a_change_behind_an_alias_is_seen():
    before, after = (fault(f"check_nested_module_alias{end}") for end in ("", ".after"))
    assert statuses(before, after) == ["refuted"]
    assert statuses(before, before.replace("#map", "#other")) == ["proved"]
    opaque = "#a = 1 : i32\nllvm.func @g() {\n  llvm.return {x = #a}\n}"
    assert statuses(opaque, opaque.replace("= 1", "= 2")) == ["unknown"]
    assert statuses(opaque, opaque.replace("#a", "#b")) == []


def test_the_bits_of_a_computed_nan_neither_prove_nor_refute():
    computed = """func.func @f() -> i32 {
      %z = arith.constant 0.0 : f32
      %n = arith.divf %z, %z : f32
      %b = arith.bitcast %n : f32 to i32
      return %b : i32
    }"""
    fixed = "func.func @f() -> i32 {{\n%b = arith.constant {} : i32\nreturn %b : i32\n}}"
    assert statuses(computed, fixed.format(0xFFC00000)) == ["unknown"]
    assert statuses(fixed.format(0x7FC00000), computed) == ["tested"]
    assert (
        type(
            run(
                parse(computed.replace("-> i32", "-> f32").replace("%b : i32", "%n : f32"))
            ).results[0]
        )
        is float
    )


@pytest.mark.parametrize(
    ("op", "source", "result"),
    [
        ("arith.extsi", "f32", "i64"),
        ("arith.bitcast", "i32", "f64"),
        ("arith.sitofp", "vector<2xi32>", "f32"),
        ("arith.index_cast", "i32", "i64"),
    ],
)
def test_a_conversion_of_the_wrong_kind_is_rejected(op, source, result):
    with pytest.raises(InputError, match="cannot convert"):
        parse(f'func.func @f(%x: {source}) {{\n"{op}"(%x) : ({source}) -> {result}\nreturn\n}}')


@pytest.mark.parametrize(
    ("view", "source", "right", "wrong"),
    [
        (
            "collapse_shape %m [] : {} into",
            "memref<1xf32>",
            "memref<f32>",
            "memref<f32, strided<[]>>",
        ),
        (
            "expand_shape %m [[0, 1]] output_shape [2, 2] : {} into",
            "memref<4xf32, strided<[1]>>",
            "memref<2x2xf32>",
            "memref<2x2xf32, strided<[2, 1]>>",
        ),
        (
            "subview %m[%n] [2] [1] : {} to",
            "memref<4xf32>",
            "memref<2xf32, strided<[1], offset: ?>>",
            "memref<2xf32, strided<[?], offset: ?>>",
        ),
    ],
)
def test_a_view_has_the_type_that_mlir_infers(view, source, right, wrong):
    def function(result):
        return f"func.func @f(%m: {source}, %n: index) {{\nmemref.{view.format(source)} {result}\nreturn\n}}"

    parse(function(right))
    with pytest.raises(InputError, match="the result type"):
        parse(function(wrong))


def over_all(name, values, source, result, arity=1):
    """A program that applies an op to every combination of `values`."""
    rows = list(itertools.product(values, repeat=arity))
    column, out = f"memref<{len(rows)}x{source}>", f"memref<{len(rows)}x{result}>"
    tables, loads = [], []
    for k in range(arity):
        literal = ", ".join(row[k] for row in rows)
        tables.append(f"memref.global constant @c{k} : {column} = dense<[{literal}]>\n")
        loads.append(
            f"%g{k} = memref.get_global @c{k} : {column}\n%x{k} = affine.load %g{k}[%i] : {column}\n"
        )
    operands = ", ".join(f"%x{k}" for k in range(arity))
    types = source if source == result else f"{source} to {result}"
    return f"""{"".join(tables)}// args:
    func.func @f(%out: {out}) {{
      affine.for %i = 0 to {len(rows)} {{
        {"".join(loads)}%y = {name} {operands} : {types}
        affine.store %y, %out[%i] : {out}
      }}
      return
    }}
    """


@needs_llvm
def test_float_ops_agree_with_llvm_on_edge_values(tmp_path):
    unary = "sqrt rsqrt exp2 log log2 log10 floor ceil trunc round roundeven absf"
    binary = "arith.addf arith.subf arith.mulf arith.divf arith.remf arith.maximumf arith.minimumf"
    texts = []
    for type_ in ("f32", "f64"):
        format_ = FLOAT_FORMATS[type_]
        numbers = [0.0, -0.0, 1.0, -1.0, 2.0**100, -(2.0**100), float("inf"), float("-inf")]
        nans = [format_.encode(float("nan")) + 5, (1 << format_.bits) - 1]
        edges = [hex(bits) for bits in (*map(format_.encode, numbers), *nans)]
        names = ["arith.negf", *(f"math.{name}" for name in unary.split())]
        texts += [over_all(name, edges, type_, type_) for name in names]
        # At 1 and -1 these are inexact, and the last bit is up to the math library.
        exact = edges[:2] + edges[4:]
        texts += [
            over_all(f"math.{name}", exact, type_, type_)
            for name in ("exp", "sinh", "cosh", "tanh")
        ]
        names = [*binary.split(), "math.copysign", "math.powf"]
        texts += [over_all(name, edges, type_, type_, 2) for name in names]
        texts.append(over_all("math.fma", edges, type_, type_, 3))
        texts.append(over_all("arith.bitcast", edges, type_, f"i{format_.bits}"))
        integers = [str(n) for n in ((1 << 53) + (1 << 29) + 1, (1 << 53) + 1, -1, -(1 << 63))]
        texts += [
            over_all(f"arith.{name}", integers, "i64", type_) for name in ("sitofp", "uitofp")
        ]
    halfway = [repr(1 + 2.0**-11 + 2.0**-40), "65520.0", "1.0e-8"]
    texts += [over_all("arith.truncf", halfway, "f64", type_) for type_ in ("f16", "f32")]
    assert disagreements_with_llvm(texts, tmp_path, ["--convert-math-to-llvm"]) == {}
