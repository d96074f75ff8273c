"""Reading, writing, verifying and building."""

import random
import re

import pytest
from support import ROOT, mlir_opt, needs_iree, needs_llvm, tool
from unview.ir import (
    INDEX,
    Builder,
    InputError,
    IntegerType,
    MemRefType,
    Module,
    Operation,
    parse,
    verify,
)
from unview.ir.core import Effect
from unview.ir.dialects import func
from unview.ir.fields import RANKED, Operand, Result
from unview.rewrites import optimize

SYNTAX = (ROOT / "tests/ir/text/syntax.mlir").read_text()
CONCAT = (ROOT / "examples/concat.mlir").read_text()
HEAD = """func.func @f(%m: memref<4xf32>, %i: index) {
  %a = memref.alloc(%i) alignment = 64 {a.b} : memref<?xf32>
  %v = memref.subview %m[1] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 1>>
  %0 = memref.load %v[%i] alignment(4) nontemporal(true) invariant(true) {a.b} : memref<2xf32, strided<[1], offset: 1>>
  %1 = arith.addf %0, %0 to_nearest_even fastmath<fast> : f32
  memref.store %1, %a[%i] alignment(4) : memref<?xf32>
  call @f(%m, %i) <no_inline> : (memref<4xf32>, index) -> ()
  return
}
"""


def function(body, arguments="%m: memref<4x4xf32>, %i: index"):
    return f"func.func @f({arguments}) {{\n{body}\nreturn\n}}"


@pytest.mark.parametrize("text", [SYNTAX, HEAD], ids=["22", "head"])
def test_text_comes_back_as_it_was(text):
    assert str(parse(text)) == text


@needs_llvm
def test_generic_form_means_the_same_to_mlir():
    flags = ("--mlir-print-op-generic",)
    expected = mlir_opt(SYNTAX, *flags)
    assert mlir_opt(parse(SYNTAX).text(generic=True), *flags) == expected
    assert mlir_opt(str(parse(expected)), *flags) == expected


@needs_iree
def test_rewrites_keep_the_spelling_of_head():
    module = parse(HEAD)
    assert optimize(module).applied
    assert "%0 = memref.load %m[%sum] alignment(4) nontemporal(true) invariant(true) {a.b}" in str(
        module
    )
    tool("iree-opt", text=str(module))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace("{\n ", "{ // コメント } «é» %x\n "),
        str.rstrip,
    ],
    ids=["crlf", "cr", "bom", "tabs", "comments", "no-final-newline"],
)
@pytest.mark.parametrize("text", [SYNTAX, CONCAT], ids=["syntax", "concat"])
def test_how_a_file_was_saved_does_not_matter(text, save):
    text = text.partition("{-#")[0]
    assert str(parse(save(text))) == str(parse(text))


def test_opaque_op_uses_what_it_names_and_its_names_are_avoided():
    text = CONCAT.replace(
        "  return",
        "  %r = my.op %first, %a {\n    %c0 = my.inner\n  } : i32\n  my.other %r\n  return",
    )
    module = parse(text)
    optimize(module)
    output = str(module)
    assert "  %r = my.op %first, %a {\n    %c0 = my.inner\n  } : i32\n  my.other %r\n" in output
    assert "%first = memref.reinterpret_cast" in output
    assert "%c0 = arith" not in output


CAST = "%v = memref.reinterpret_cast %m to offset: [{}], sizes: [2], strides: [{}] : memref<4x4xf32> to {}"
ERRORS = [
    (function("%x = memref.load %nope[%i, %i] : memref<4x4xf32>"), "2:18", "%nope is not defined"),
    (function("%x = memref.load %m[%i] : memref<4x4xf32>"), "2:6", "needs 2 indices"),
    (function("%x = memref.load %m[%i, %i] : memref<4x5xf32>"), "2:18", "is used here as"),
    (function("%i = arith.constant 0 : index"), "2:1", "already defined"),
    (function("%a = arith.addi %b, %i : index\n%b = arith.addi %i, %i : index"), "2:6", "not defined on every path"),
    (function(CAST.format(1, 1, "memref<2xf32>")), "2:6", "has offset 0, but the op gives 1"),
    (function(CAST.format("%i", 1, "memref<2xf32>")), "2:6", "has offset 0, but the op gives ?"),
    (function(CAST.format(0, 1, "memref<2xi32>")), "2:6", "element types"),
    (function(CAST.format(0, 1, "memref<2xf32, 1>")), "2:6", "memory spaces"),
    (function(CAST.format(-1, 1, "memref<2xf32, strided<[1], offset: -1>>")), "2:6", "negative"),
    (function("%v = memref.subview %m[3, 0] [2, 4] [1, 1] : memref<4x4xf32> to memref<2x4xf32, strided<[4, 1], offset: 12>>"), "2:6", "out of bounds"),
    (function("%v = memref.subview %m[1, 0] [2, 4] [1, 1] : memref<4x4xf32> to memref<2x4xf32, strided<[4, 1], offset: ?>>"), "2:6", "has offset ?"),
    (function("%v = memref.collapse_shape %m [[0, 1]] : memref<4x3xf32, strided<[6, 1]>> into memref<12xf32>", "%m: memref<4x3xf32, strided<[6, 1]>>"), "2:6", "not contiguous"),
    (function("memref.copy %m, %n : memref<4xf32> to memref<5xf32>", "%m: memref<4xf32>, %n: memref<5xf32>"), "2:1", "shapes"),
    (function("%x = memref.load %m[%i, %i] {alignment = 3 : i64} : memref<4x4xf32>"), "2:6", "power of two"),
    (function("call @g() : () -> ()"), "2:1", "@g is not defined"),
    (function("cf.br ^nowhere"), "2:7", "^nowhere is not defined"),
    (function("", "%m: memref<4xtuple<i32>>"), "1:18", "a tuple has no layout"),
    (function("", "%m: vector<4xmemref<f32>>"), "1:18", "a vector holds scalars"),
    ("func.func @f() -> i32 {\nreturn\n}", "2:1", "do not match the results"),
    ("func.func @f() {\n%c = arith.constant 1 : index\n}", "1:1", "terminator"),
    ('"a.b"() {s = "open} : () -> ()', "1:14", "string is not closed"),
    ("func.func @f() {\n  my.op (\n", "2:9", "bracket is not closed"),
    ("ML\udcefR\x0d", "1:1", "mlir-opt"),
    ("module {" * 50_000, "1:809", "limit of 100"),
    ("my.op " + "{" * 50_000, "1:107", "limit of 100"),
    ("!t = " + "tuple<" * 50_000, "1:606", "limit of 100"),
    ("#a = " + "[" * 50_000, "1:106", "limit of 100"),
    ("!t = memref<" + "9" * 5000 + "xf32>", "1:13", "limit of 1000 digits"),
    ("!t = memref<" + "1x" * 65 + "f32>", "1:6", "limit of 64"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    ERRORS,
    ids=[f"{k}-{cause}" for k, (_, _, cause) in enumerate(ERRORS)],
)
def test_bad_input_gets_a_located_error(text, place, cause):
    with pytest.raises(InputError) as caught:
        parse(text, "in.mlir")
    assert str(caught.value).startswith(f"in.mlir:{place}: error: ")
    assert cause in caught.value.message


def mutations(text, rng, count):
    tokens = re.findall(r"\s+|[\w%#@^!.]+|.", text)
    for _ in range(count):
        changed, at = list(tokens), rng.randrange(len(tokens))
        is_like = [
            token
            for token in tokens
            if token[0] == tokens[at][0] or (token.isdigit() and tokens[at].isdigit())
        ]
        changed[at : at + rng.choice([1, 1, 1, 2, 5, len(tokens)])] = rng.choice(
            [[], [rng.choice(tokens)], [rng.choice(is_like)]]
        )
        yield "".join(changed)


@pytest.mark.slow
@pytest.mark.parametrize("generic", [False, True], ids=["custom", "generic"])
def test_mutated_input_gives_an_error_or_a_faithful_round_trip(generic):
    rng, accepted = random.Random(1), 0
    for path in [ROOT / "tests/ir/text/syntax.mlir"] * 6 + sorted(
        (ROOT / "tests/cases").glob("*.mlir")
    ):
        for text in mutations(parse(path.read_text()).text(generic), rng, 50):
            try:
                module = parse(text)
            except InputError:
                continue
            accepted += 1
            assert str(parse(str(module))) == str(module)
            optimize(module, "emitc")
            parse(str(module))
    assert accepted > 30


def test_ir_can_be_built():
    module, buffer = Module.empty(), MemRefType((8,), IntegerType(32))
    reverse = Builder(module.body).add(func.Function.define("reverse", [buffer, buffer]))
    builder, (source, target) = Builder(reverse.entry), reverse.entry.arguments
    with builder.loop(0, 8) as i:
        builder.store(builder.load(source, [i]), target, [builder.subi(7, i)])
    builder.add(func.Return.create())
    verify(module)
    assert "arith.subi %c7, " in str(module)
    assert str(parse(str(module))) == str(module)


def test_one_class_adds_an_op(monkeypatch):
    monkeypatch.setattr(Operation, "registry", dict(Operation.registry))

    class Checksum(Operation):
        name = "my.checksum"
        syntax = " $buffer$attrs : type($buffer)"
        buffer = Operand(RANKED, Effect.READ)
        result = Result(INDEX)

    text = "func.func @f(%m: memref<4xi8>) {\n  %s = my.checksum %m : memref<4xi8>\n  return\n}\n"
    module = parse(text)
    (op,) = (op for op in module.walk() if isinstance(op, Checksum))
    assert (str(module), op.result.type, list(op.effects())) == (
        text,
        INDEX,
        [(op.buffer, Effect.READ)],
    )
    with pytest.raises(InputError, match="must be a ranked memref"):
        parse(text.replace("memref<4xi8>", "i8"))
