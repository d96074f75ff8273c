"""The linalg ops: their text, maps and bodies beside MLIR's, and their meaning beside LLVM's."""

import functools
import re

import native
import pytest
from support import mlir_opt, needs_iree, needs_llvm, tool
from unview.equivalence.running.stops import UndefinedBehavior
from unview.ir import Effect, InputError, parse
from unview.ir.dialects import linalg
from unview.ir.dialects.linalg import bodies, table
from unview.rewrites import optimize


def memref(sizes, element):
    return f"memref<{''.join(f'{size}x' for size in sizes)}{element}>"


def function(types, op):
    """`op` on one argument of each type. `OPERANDS` stands for them all; the last is the output."""
    names = [f"%a{k}" for k in range(len(types))]
    parameters = ", ".join(f"{name}: {type_}" for name, type_ in zip(names, types))
    ins = f"ins({', '.join(names[:-1])} : {', '.join(types[:-1])}) " if types[:-1] else ""
    op = op.replace("OPERANDS", f"{ins}outs({names[-1]} : {types[-1]})")
    scalars = " ".join(str(3 + k) for k, type_ in enumerate(types) if "memref" not in type_)
    return f"// args: {scalars}\nfunc.func @f({parameters}) {{\n  {op}\n  return\n}}\n"


def from_row(name, row, source, target, zero_points=()):
    """An op of the table. Its loops, strides and dilations are not all alike."""
    count = len(table.sliding_letters(row)) if not re.fullmatch(r"conv_\dd", name) else 0
    strides, dilations = [2, 1, 3][:count], [1, 3, 2][:count]
    maps = table.maps_of(row, strides or [1, 1, 1], dilations or [1, 1, 1])
    last_point = [2 if loop == 1 else 1 for loop in range(maps[0].dims)]
    image, kernel, output = ([at + 1 for at in map_.apply(last_point, divmod)] for map_ in maps)
    types = [memref(image, source), memref(kernel, source), *zero_points, memref(output, target)]
    steps = f"{{dilations = dense<{dilations}> : tensor<{count}xi64>, "
    steps += f"strides = dense<{strides}> : tensor<{count}xi64>}} "
    return function(types, f"linalg.{name} {steps if count else ''}OPERANDS")


def pointwise(op, word):
    arity = 3 if word == "select" else 2 if table.FUNCTIONS.get(word, word) in bodies.BINARY else 1
    has_integer_form = arity > 1 and word != "powf"
    elements = ["i32"] if "unsigned" in word else ["f32", "i32"] if has_integer_form else ["f32"]
    for element in elements:
        types = [memref([2, 3], element) for _ in range(arity + 1)]
        yield function(
            [memref([2, 3], "i1"), *types[1:]] if arity == 3 else types, f"{op} OPERANDS"
        )


def maps(loops, *results):
    listed = ", ".join(f"affine_map<({loops}) -> ({result})>" for result in results)
    return f"indexing_maps = [{listed}]"


SQUARE, ROW, BYTES, BITS = "memref<3x3xf32>", "memref<3xf32>", "memref<3x3xi8>", "memref<3x3xi1>"
CUBE, WORDS = "memref<2x3x4xf32>", "memref<3x3xi32>"
UNSIGNED = "{cast = #linalg.type_fn<cast_unsigned>}"
GATHER = f"""linalg.generic {{doc = "text", {maps("i, j", "i floordiv 2, 2 - j", "j", "i")},
      iterator_types = ["parallel", "reduction"]}} OPERANDS attrs = {{note}} {{
  ^bb0(%x: f32, %y: f32, %total: f32):
    %j = linalg.index 1 : index
    %z = memref.load %a0[%j, %j] : {SQUARE}
    %difference = arith.subf %x, %total : f32
    %product = arith.mulf %difference, %y : f32
    %sum = arith.addf %product, %z : f32
    linalg.yield %sum : f32
  }}"""
POWER = """linalg.map OPERANDS (%x: f32, %old: f32) {
    %two = arith.constant 2 : i32
    %y = math.fpowi %x, %two : f32, i32
    linalg.yield %y : f32
  }"""
BY_HAND = [
    ([SQUARE, ROW, ROW], GATHER),
    ([SQUARE, SQUARE], POWER),
    ([SQUARE, SQUARE, SQUARE], "linalg.map { arith.subf } OPERANDS {note}"),
    ([CUBE, ROW], "linalg.reduce { arith.subf } OPERANDS dimensions = [0, 2]"),
    ([CUBE, "memref<3x4x2xf32>"], "linalg.transpose OPERANDS permutation = [1, 2, 0]"),
    ([ROW, CUBE], "linalg.broadcast OPERANDS dimensions = [0, 2]"),
    (["i32", WORDS], "linalg.fill OPERANDS"),
    ([SQUARE, SQUARE], "linalg.copy OPERANDS"),
    ([BYTES, SQUARE], f"linalg.copy {UNSIGNED} OPERANDS"),
    ([WORDS, BYTES], "linalg.copy OPERANDS"),
    ([SQUARE, WORDS], "linalg.copy OPERANDS"),
    ([SQUARE, "memref<3x3xf64>"], "linalg.copy OPERANDS"),
    ([BYTES, BYTES, WORDS], f"linalg.matmul {UNSIGNED} OPERANDS"),
    ([BITS, BITS, BITS], "linalg.matmul OPERANDS"),
    ([SQUARE, ROW, SQUARE], f"linalg.matmul {maps('m, n, k', 'k, m', 'k', 'm, n')} OPERANDS"),
    ([SQUARE, SQUARE, ROW], f"linalg.contract {maps('m, k', 'k, m', 'm, k', 'm')} OPERANDS"),
    (
        [SQUARE, ROW, SQUARE],
        "linalg.elementwise kind=#linalg.elementwise_kind<sub> "
        f"{maps('i, j', 'j, i', 'j', 'i, j')} OPERANDS",
    ),
]


@functools.cache
def programs():
    """At least one function for each op."""
    texts = [function(types, op) for types, op in BY_HAND]
    for name, row in table.PRODUCTS.items():
        texts.append(from_row(name, row, "f32", "f32"))
    for name, product in table.QUANTIZED.items():
        texts.append(from_row(name, table.PRODUCTS[product], "i8", "i32", ["i32", "i32"]))
    for layout, (row, ways) in table.POOLING.items():
        for way in ways.split():
            texts.append(from_row(f"pooling_{layout}_{way}", row, "i8", "i32"))
    texts.append(from_row("pooling_nchw_max", table.POOLING["nchw"][0], "f32", "f32"))
    for word in table.ELEMENTWISE.split():
        texts += pointwise(f"linalg.{word}", word)
    for word in ("exp", "select", "max_signed", "min_unsigned"):
        texts += pointwise(f"linalg.elementwise kind=#linalg.elementwise_kind<{word}>", word)
    return texts


def one_module(texts):
    return "".join(native.renamed(text, number) for number, text in enumerate(texts))


def structured(text):
    return parse(text).walk(linalg.Structured)


def test_every_op_has_a_program():
    declared = {
        name
        for name, cls in linalg.Structured.registry.items()
        if issubclass(cls, linalg.Structured)
    }
    ops = structured(one_module(programs()))
    assert len(ops) == len(programs()) and {op.name for op in ops} == declared


@needs_llvm
def test_each_form_that_we_print_is_the_same_op_to_mlir():
    source = one_module(programs())
    generic = mlir_opt(source, "--mlir-print-op-generic")
    printed = [str(parse(source)), parse(source).text(generic=True), str(parse(generic))]
    printed.append(str(parse(mlir_opt(source))))
    assert [mlir_opt(text, "--mlir-print-op-generic") == generic for text in printed] == [True] * 4
    assert len(structured(generic)) == len(programs())


@needs_llvm
def test_the_maps_and_the_parallel_loops_are_those_of_mlir():
    source = one_module(programs())
    theirs = structured(mlir_opt(source, "--linalg-generalize-named-ops"))
    for our, their in zip(structured(source), theirs, strict=True):
        point = [10**loop for loop in range(our.loop_count)]
        indices = [[m.apply(point, int.__floordiv__) for m in op.maps] for op in (our, their)]
        assert indices[0] == indices[1], our.name
        assert our.parallel_loops == their.parallel_loops, our.name


@needs_llvm
def test_every_op_runs_as_under_llvm(tmp_path):
    first_passes = ["--convert-math-to-llvm", "--convert-math-to-libm"]
    assert not native.disagreements_with_llvm(programs(), tmp_path, first_passes)


def final_memory(text):
    return {name: held.cells for name, held in native.prepared(text).finish().shared.items()}


@pytest.mark.slow
def test_every_op_is_lowered_to_loops_that_do_the_same():
    for text in programs():
        module = parse(text)
        log = optimize(module, "lower-linalg")
        assert not log.missed and "linalg." not in str(module), text
        heading = text.partition("\n")[0]
        assert final_memory(f"{heading}\n{module}") == final_memory(text), text


@needs_iree
def test_the_spelling_of_head_is_kept():
    text = function([SQUARE, SQUARE], "linalg.elementwise <exp> OPERANDS")
    module = parse(tool("iree-opt", text=text))
    assert module.walk(linalg.Elementwise) and "linalg.elementwise <exp> ins" in str(module)
    for generic in (False, True):
        tool("iree-opt", text=module.text(generic))


def test_a_named_op_in_generic_form_has_the_body_and_the_maps_that_it_is_given():
    text = parse(function([ROW, ROW, "memref<f32>"], "linalg.dot OPERANDS")).text(generic=True)
    given = maps("k", "2 - k", "k", "").replace("indexing", "linalg.memoized_indexing")
    (op,) = structured(text.replace("mulf", "divf").replace("}) : (m", f"}}) {{{given}}} : (m"))
    assert op.body.first.name == "arith.divf" and str(op.maps[0]) == "(d0) -> (2 - d0)"


def test_the_accesses_are_those_of_its_loops():
    (op,) = structured(function([SQUARE, ROW, ROW], GATHER))
    *reads, write = op.accesses()
    assert [(a.buffer, a.value) for a in reads] == list(zip(op.operands, op.body.arguments))
    assert (write.buffer, write.effect, write.value) == (op.outs[0], Effect.WRITE, op.yielded[0])
    assert all(access.is_certain and access.space == write.space for access in reads)
    (fill,) = structured(function(["i32", WORDS], "linalg.fill OPERANDS"))
    assert [(a.effect, a.value) for a in fill.accesses()] == [(Effect.WRITE, fill.inputs[0])]


@pytest.mark.parametrize(
    "op", ["linalg.other dimension(1) OPERANDS", "linalg.future {a = 1} OPERANDS {b}"]
)
def test_any_other_op_reads_its_inputs_and_updates_its_outputs(op):
    text = function([SQUARE, SQUARE], op)
    module = parse(text)
    (other,) = module.walk(linalg.Other)
    assert [(str(a.buffer), a.effect, a.is_certain) for a in other.accesses()] == [
        ("%a0", Effect.READ, False),
        ("%a1", Effect.READ, False),
        ("%a1", Effect.WRITE, False),
    ]
    assert text.splitlines()[2] in str(module) and text.splitlines()[2] in module.text(generic=True)


@pytest.mark.parametrize(
    "op",
    [
        "%r = linalg.exp OPERANDS -> tensor<3xf32>",
        "%r = linalg.map { math.exp } OPERANDS",
        "%r = linalg.softmax dimension(0) OPERANDS -> tensor<3xf32>",
    ],
)
def test_an_op_on_tensors_passes_through(op):
    text = function(["tensor<3xf32>", "tensor<3xf32>"], op)
    module = parse(text)
    assert module.walk()[2].is_opaque and text.splitlines()[2] in str(module)


@pytest.mark.parametrize(
    ("types", "op", "cause"),
    [
        ([SQUARE, ROW], "linalg.exp OPERANDS", "%a0 must have rank 1"),
        ([ROW, "memref<4xf32>"], "linalg.exp OPERANDS", "dimension 0 of %a1 has size 4, not 3"),
        ([ROW, ROW, ROW], "linalg.conv_1d OPERANDS", "dimension 0 of %a0 has size 3, not 5"),
        ([SQUARE, SQUARE], "linalg.transpose OPERANDS permutation = [1, 1]", "not a permutation"),
        ([SQUARE, ROW, ROW], GATHER.replace("index 1", "index 2"), "has no loop 2"),
        ([SQUARE, ROW, ROW], GATHER.replace("%sum : f32", "%j : index"), "must yield f32"),
        ([SQUARE, ROW, ROW], GATHER.replace("-> (j)", "-> (i)"), "the length of loop 1"),
        (["memref<?xf32>", ROW], "linalg.map { math.exp } OPERANDS", r"has size 3, not \?"),
        ([CUBE, ROW], "linalg.reduce { arith.addf } OPERANDS dimensions = [2, 0]", "rising order"),
        ([ROW, SQUARE], "linalg.broadcast OPERANDS dimensions = [0, 2]", "each once"),
        ([ROW], "%i = linalg.index 0 : index", "belongs in a linalg op"),
    ],
)
def test_an_invalid_op_is_an_error(types, op, cause):
    with pytest.raises(InputError, match=rf"^in\.mlir:\d+:\d+: error: .*{cause}"):
        parse(function(types, op), "in.mlir")


def run_on_one_buffer(op):
    op = op.replace("OPERANDS", f"ins(%a0 : {SQUARE}) outs(%a0 : {SQUARE})")
    return native.prepared(function([SQUARE], op)).finish()


def test_an_op_may_work_in_place_element_for_element():
    assert run_on_one_buffer("linalg.negf OPERANDS").shared["arg0"][4] == -1004


@pytest.mark.parametrize(
    "op",
    [
        "linalg.transpose OPERANDS permutation = [1, 0]",
        f"""linalg.map OPERANDS (%x: f32, %old: f32) {{
          %c0 = arith.constant 0 : index
          %corner = memref.load %a0[%c0, %c0] : {SQUARE}
          linalg.yield %corner : f32
        }}""",
    ],
)
def test_a_race_between_parallel_points_is_undefined(op):
    with pytest.raises(UndefinedBehavior, match="a race: one parallel trip writes"):
        run_on_one_buffer(op)


def test_operands_that_disagree_on_a_loop_are_undefined():
    text = function(["memref<?xf32>", ROW], "linalg.exp OPERANDS")
    with pytest.raises(UndefinedBehavior, match="lengths 4 and 3"):
        native.prepared(text).finish()
