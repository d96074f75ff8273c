import math

import pytest
from unview.equivalence import Undecided, UndefinedBehavior, run
from unview.ir import parse
from unview.ir.semantics import POISON

CONSTANTS = "".join(f"%c{k} = arith.constant {k} : index\n" for k in range(5))


def function(signature, body, around=""):
    return parse(f"func.func @f{signature} {{\n{CONSTANTS}{body}\n}}\n{around}", "f.mlir")


def cast(name, source, offset, sizes, strides, element="i32"):
    """A reinterpret_cast, and the type that it has."""
    type_ = f"memref<{''.join(f'{size}x' for size in sizes)}{element}, strided<{strides}, offset: {offset}>>"
    op = f"memref.reinterpret_cast %m to offset: [{offset}], sizes: {sizes}, strides: {strides}"
    return f"{name} = {op} : {source} to {type_}\n", type_


def copy_between(first, second):
    (a, a_type), (b, b_type) = (
        cast("%a", "memref<8xi32>", *first),
        cast("%b", "memref<8xi32>", *second),
    )
    return f"{a}{b}memref.copy %a, %b : {a_type} to {b_type}"


ALLOC = "%t = memref.alloc() : memref<4xi32>\n"
FREE = "memref.dealloc %t : memref<4xi32>\n"
UNDEFINED = {
    "out of bounds in dimension 1": "%t = memref.alloc() : memref<3x4xi32>\nmemref.load %t[%c0, %c4] : memref<3x4xi32>",
    "used after it was freed": f"{ALLOC}{FREE}memref.load %t[%c0] : memref<4xi32>",
    "freed twice": ALLOC + FREE + FREE.strip(),
    "not made by memref.alloc": "%t = memref.alloca() : memref<4xi32>\n" + FREE.strip(),
    "is a constant": "%g = memref.get_global @g : memref<8xi32>\nmemref.copy %m, %g : memref<8xi32> to memref<8xi32>",
    "the source and the target overlap": copy_between((0, [4], [1]), (3, [4], [1])),
    "the target overlaps itself": copy_between((0, [2], [1]), (5, [2], [0])),
    "outside arg0": copy_between((0, [2], [1]), (7, [2], [1])),
    "the sizes [3] and [8] differ": "%t = memref.alloc(%c3) : memref<?xi32>\nmemref.copy %t, %m : memref<?xi32> to memref<8xi32>",
    "include a negative one": "%n = arith.subi %c0, %c1 : index\n%t = memref.alloc(%n) : memref<?xi32>",
    "takes 4 to 8": "%v = memref.subview %m[%c4] [5] [1] : memref<8xi32> to memref<5xi32, strided<[1], offset: ?>>",
    "divided by 0": "%q = arith.divsi %c1, %c0 : index",
    "divisor is poison": f"{ALLOC}%x = memref.load %t[%c0] : memref<4xi32>\n%q = arith.divsi %x, %x : i32",
    "depends on poison": "%t = memref.alloc() : memref<index>\n%i = memref.load %t[] : memref<index>\nmemref.load %m[%i] : memref<8xi32>",
    "assertion": '%no = arith.constant false\ncf.assert %no, "never"',
    "has no layout in its type": "%v = memref.reinterpret_cast %m to offset: [0], sizes: [2, %c2], strides: [%c4, 1] : memref<8xi32> to memref<2x?xi32>\n"
    "%t = memref.alloc() : memref<2x2xi32>\nmemref.copy %v, %t : memref<2x?xi32> to memref<2x2xi32>",
}


@pytest.mark.parametrize(("message", "body"), UNDEFINED.items(), ids=list(UNDEFINED))
def test_undefined_behavior_is_reported_at_its_op(message, body):
    module = function(
        "(%m: memref<8xi32>)",
        f"{body}\nreturn",
        "memref.global constant @g : memref<8xi32> = dense<1>",
    )
    with pytest.raises(UndefinedBehavior) as caught:
        run(module)
    assert message in caught.value.message
    assert caught.value.location.line == 7 + body.count("\n")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((0, [4], [2]), (1, [4], [2]), [0, 0, 2, 2, 4, 4, 6, 6]),
        ((2, [3], [1]), (2, [3], [1]), list(range(8))),
        ((0, [3], [0]), (7, [3], [-1]), [0, 1, 2, 3, 4, 0, 0, 0]),
        ((0, [0], [1]), (0, [0], [0]), list(range(8))),
    ],
    ids=["interleaved", "onto itself", "broadcast backwards", "empty"],
)
def test_copies_within_one_buffer(first, second, expected):
    outcome = run(function("(%m: memref<8xi32>)", copy_between(first, second) + "\nreturn"))
    assert outcome.arguments == [[1000 + k for k in expected]]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("gpu.barrier\nreturn", "gpu.barrier has no known meaning"),
        ("call @outside() : () -> ()\nreturn", "@outside has no body"),
        ("cf.br ^again\n^again:\ncf.br ^again", "more than 5000 steps"),
        ("call @f() : () -> ()\nreturn", "nest too deeply"),
    ],
)
def test_a_run_that_cannot_go_on_says_why(body, message):
    with pytest.raises(Undecided, match=message):
        run(function("()", body, "func.func private @outside()"), steps=5000)


def test_a_huge_buffer_costs_only_what_is_touched():
    type_ = "memref<1000000x1000000xi32>"
    body = f"""%t = memref.alloc() : {type_}
        memref.store %x, %t[%c4, %c1] : {type_}
        %a = memref.load %t[%c4, %c1] : {type_}
        %b = memref.load %t[%c1, %c4] : {type_}
        return %a, %b : i32, i32"""
    assert run(function("(%x: i32) -> (i32, i32)", body), args="7").results == [7, POISON]


def test_an_alloca_dies_with_its_function():
    callee = "func.func private @g() -> memref<i32> {\n%t = memref.alloca() : memref<i32>\nreturn %t : memref<i32>\n}"
    with pytest.raises(UndefinedBehavior, match="freed"):
        run(
            function(
                "()",
                "%t = call @g() : () -> memref<i32>\nmemref.load %t[] : memref<i32>\nreturn",
                callee,
            )
        )


def through_bytes(written, read):
    body = f"""%raw = memref.alloca() : memref<32xi8>
        %w = memref.view %raw[%c0][] : memref<32xi8> to memref<{written}>
        memref.copy %m, %w : memref<{written}> to memref<{written}>
        %moved = memref.alloc() : memref<32xi8>
        memref.copy %raw, %moved : memref<32xi8> to memref<32xi8>
        %r = memref.view %moved[%c0][] : memref<32xi8> to memref<{read}>
        return %r : memref<{read}>"""
    outcome = run(function(f"(%m: memref<{written}>) -> memref<{read}>", body))
    return outcome.arguments[0], outcome.results[0]


def test_a_view_of_bytes_is_little_endian():
    assert through_bytes("2xi16", "2xi32") == ([1000, 1001], [1001 << 16 | 1000, POISON])
    assert through_bytes("1xf32", "1xi32")[1] == [0x447A0000]


@pytest.mark.parametrize(
    "type_",
    [
        "2xcomplex<f32>",
        "2xvector<2x!llvm.ptr<3>>",
        "3x!quant.uniform<i8:f32, 0.5:3>",
        "3xi3",
        "2xf8E8M0FNU",
    ],
)
def test_values_survive_a_trip_through_bytes(type_):
    given, returned = through_bytes(type_, type_)
    assert returned == given
    assert POISON not in given


def test_a_pointer_is_not_an_integer():
    pointers, integers = through_bytes("1xvector<1x!llvm.ptr<3>>", "1xi64")
    assert pointers[0][0].space == "3"
    assert integers == [POISON]


def test_a_layout_that_is_not_strided_follows_its_map():
    tiled = "memref<2x4xi32, affine_map<(i, j) -> (j floordiv 2, i, j mod 2)>>"
    outcome = run(function(f"(%m: {tiled})", "return"))
    assert outcome.arguments == [[1000 + k for k in (0, 1, 4, 5, 2, 3, 6, 7)]]


def test_control_flow_and_globals():
    body = """%g = memref.get_global @g : memref<2xf32>
        %start = memref.load %g[%c1] : memref<2xf32>
        %sum = affine.for %i = 0 to %n iter_args(%s = %start) -> f32 {
          %next = arith.addf %s, %x : f32
          affine.yield %next : f32
        }
        %last = scf.while (%k = %c1) : (index) -> index {
          %more = arith.cmpi slt, %k, %n : index
          scf.condition(%more) %k : index
        } do {
        ^next(%k: index):
          %twice = arith.muli %k, %c2 : index
          scf.yield %twice : index
        }
        %odd = arith.index_cast %n : index to i1
        cf.cond_br %odd, ^keep, ^done(%c0 : index)
      ^keep:
        linalg.fill ins(%sum : f32) outs(%g : memref<2xf32>)
        cf.br ^done(%last : index)
      ^done(%r: index):
        return %sum, %r : f32, index"""
    module = function(
        "(%n: index, %x: f32) -> (f32, index)",
        body,
        "memref.global @g : memref<2xf32> = dense<[0.5, 1.5]>",
    )
    outcome = run(module, args="5 0.25")
    assert (outcome.results, outcome.globals) == ([2.75, 8], {"@g": [2.75, 2.75]})
    assert run(module, args="4 0.25").results == [2.5, 0]


@pytest.mark.parametrize(
    ("literal", "footer"),
    [
        ("dense<[1.0, 0x7F800000]>", ""),
        ('dense<"0x0000803F0000807F">', ""),
        (
            "dense_resource<blob>",
            '{-#\ndialect_resources: { builtin: { blob: "0x040000000000803F0000807F" } }\n#-}',
        ),
    ],
)
def test_each_spelling_of_a_constant(literal, footer):
    body = "%g = memref.get_global @g : memref<2xf32>\nreturn %g : memref<2xf32>"
    module = function(
        "() -> memref<2xf32>",
        body,
        f"memref.global constant @g : memref<2xf32> = {literal}\n{footer}",
    )
    assert run(module).results == [[1.0, math.inf]]


def test_index_is_as_wide_as_the_data_layout_says():
    text = (
        "func.func @f(%n: index) -> index {\n%r = arith.muli %n, %n : index\nreturn %r : index\n}"
    )
    narrow = f"module attributes {{dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>}} {{\n{text}\n}}"
    assert [run(parse(each), args="65536").results for each in (text, narrow)] == [[1 << 32], [0]]


def test_arguments_give_descriptors_and_aliasing():
    module = function("(%a: memref<6xi32>, %b: memref<?xi32, strided<[?], offset: ?>>)", "return")
    outcome = run(module, args="arg1:sizes=2:strides=-2:offset=3:in=arg0:shift=1")
    assert outcome.arguments[1] == [1004, 1002]


@pytest.mark.parametrize(
    "args",
    ["x", "1.5", "1 2", "arg1:sizes=2", "arg9:sizes=1", "arg0:sizes=5", "arg0:strides=2", "arg0:size=4", "arg0:in=arg0", "arg0:shift=1", "seed=x"],
)  # fmt: skip
def test_bad_arguments_are_refused(args):
    with pytest.raises(ValueError, match="arg"):
        run(function("(%a: memref<4xi32>, %n: index)", "return"), args=args)
