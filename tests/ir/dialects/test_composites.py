"""The ops that are defined by others: they round-trip, agree with LLVM, and reach C."""

import re

import pytest
from c_driver import differences
from native import disagreements_with_llvm
from support import mlir_opt, needs_iree, needs_llvm, tool
from unview.equivalence import check, run
from unview.ir import parse
from unview.ir.literals import elements_in
from unview.rewrites import optimize

SAMPLES = {
    "f32": "[0.0, -0.0, 1.5, -2.25, 1.0e-40, 0x7F800000, 0xFF800000, 0x7FC00000]",
    "i32": "[1, -1, 2, -3, 7, 31, 2147483647, -2147483647]",
    "index": "[1, 2, 3, 5, 7, 13, 40, 63]",
}
INDEX_OPS = "add sub mul and or xor shl shrs shru divs divu ceildivs ceildivu floordivs rems remu"
# The type of %a and %b, the op, and the types of its results.
SCALAR = [
    *(
        ("index", f"index.{op} %a, %b", "index")
        for op in f"{INDEX_OPS} maxs maxu mins minu".split()
    ),
    *(("index", f"index.cmp {word}(%a, %b)", "i1") for word in ("eq", "slt", "uge")),
    *(("i32", f"index.cast{sign} %a : i32 to index", "index") for sign in "su"),
    ("index", "index.constant 4", "index"),
    ("index", "index.sizeof", "index"),
    ("index", "index.bool.constant true", "i1"),
    ("i32", "arith.addui_extended %a, %b : i32, i1", "i32 i1"),
    *(("i32", f"arith.mul{sign}i_extended %a, %b : i32", "i32 i32") for sign in "su"),
    ("i32", "math.ipowi %a, %b : i32", "i32"),
    ("f32", "math.clampf %a to [%low, %high] : f32", "f32"),
    ("f32", "math.sincos %low : f32", "f32 f32"),
    *(("f32", f"math.is{kind} %a : f32", "i1") for kind in ("nan", "inf", "finite", "normal")),
]
ONLY_IN_HEAD = [
    ("i32", "arith.subui_extended %a, %b : i32, i1", "i32 i1"),
    ("f32", "arith.flush_denormals %a : f32", "f32"),
]
MAPS = "[affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>]"
TRAIT = f'{{indexing_maps = {MAPS}, iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>}}'
ON_VECTORS = {
    "transpose %m, [1, 0] : vector<2x3xi32> to vector<3x2xi32>": "3x2",
    "multi_reduction <add>, %m, %u [1] : vector<2x3xi32> to vector<2xi32>": "2",
    "multi_reduction <maxsi>, %m, %w [0] : vector<2x3xi32> to vector<3xi32>": "3",
    "outerproduct %u, %w : vector<2xi32>, vector<3xi32>": "2x3",
    "outerproduct %u, %w, %m {kind = #vector.kind<add>} : vector<2xi32>, vector<3xi32>": "2x3",
    f"contract {TRAIT} %m, %w, %u : vector<2x3xi32>, vector<3xi32> into vector<2xi32>": "2",
}
SOFTMAX = """func.func @f(%x: memref<3x4xf32>, %y: memref<3x4xf32>) {
  linalg.softmax dimension(1) ins(%x : memref<3x4xf32>) outs(%y : memref<3x4xf32>)
  return
}
"""
PACKED = """func.func @f(%x: memref<5x4xi32>, %tiles: memref<2x2x3x2xi32>, %y: memref<5x4xi32>) {
  %pad = arith.constant -7 : i32
  linalg.pack %x padding_value(%pad : i32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [3, 2] into %tiles : memref<5x4xi32> -> memref<2x2x3x2xi32>
  linalg.unpack %tiles outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [3, 2] into %y : memref<2x2x3x2xi32> -> memref<5x4xi32>
  return
}
"""
OTHER_SPACE = """func.func @f(%x: memref<4xi32>, %y: memref<4xi32, 1>) {
  %v = memref.memory_space_cast %x : memref<4xi32> to memref<4xi32, 1>
  memref.copy %v, %y : memref<4xi32, 1> to memref<4xi32, 1>
  return
}
"""


def on_each_pair(element, op, results):
    types = results.split()
    outputs = ", ".join(f"%out{k}: memref<8x8x{each}>" for k, each in enumerate(types))
    stores = (
        f"memref.store %r#{k}, %out{k}[%i, %j] : memref<8x8x{t}>" for k, t in enumerate(types)
    )
    return f"""memref.global "private" constant @samples : memref<8x{element}> = dense<{SAMPLES[element]}>
func.func @f({outputs}) {{
  %low = arith.constant 0.0 : f32
  %high = arith.constant 1.0 : f32
  %samples = memref.get_global @samples : memref<8x{element}>
  affine.for %i = 0 to 8 {{ affine.for %j = 0 to 8 {{
    %a = memref.load %samples[%i] : memref<8x{element}>
    %b = memref.load %samples[%j] : memref<8x{element}>
    %r:{len(types)} = {op}
    {" ".join(stores)}
  }} }}
  return
}}
"""


def on_vectors(op, shape):
    zeros = ", ".join(["%zero"] * len(shape.split("x")))
    return f"""func.func @f(%out: memref<{shape}xi32>) {{
  %zero = arith.constant 0 : index
  %m = arith.constant dense<[[1, -2, 3], [40, 5, -6]]> : vector<2x3xi32>
  %u = arith.constant dense<[7, -8]> : vector<2xi32>
  %w = arith.constant dense<[9, 10, -11]> : vector<3xi32>
  %r = vector.{op}
  vector.transfer_write %r, %out[{zeros}] : vector<{shape}xi32>, memref<{shape}xi32>
  return
}}
"""


IN_LLVM = [
    *(on_each_pair(*row) for row in SCALAR),
    *(on_vectors(*row) for row in ON_VECTORS.items()),
]
IN_HEAD = [*(on_each_pair(*row) for row in ONLY_IN_HEAD), PACKED]
EVERY = [*IN_LLVM, *IN_HEAD, SOFTMAX, OTHER_SPACE]


def joined(texts):
    return "// -----\n".join(texts)


def test_each_is_understood_and_runs():
    for text in EVERY:
        assert all(op.is_known for op in parse(text).walk()), text
        run(parse(text))


@needs_llvm
def test_mlir_22_reads_the_same_in_each_form():
    flags, texts = (
        ("--mlir-print-op-generic", "--split-input-file"),
        [*IN_LLVM, SOFTMAX, OTHER_SPACE],
    )
    expected = mlir_opt(joined(texts), *flags)
    assert mlir_opt(joined(str(parse(text)) for text in texts), *flags) == expected
    from_generic = [parse(text) for text in expected.split("// -----")]
    assert all(op.is_known for module in from_generic for op in module.walk())
    assert mlir_opt(joined(map(str, from_generic)), *flags) == expected


@needs_iree
def test_head_reads_the_same():
    command = "iree-opt", "--split-input-file", "--mlir-print-op-generic"
    expected = tool(*command, text=joined(IN_HEAD))
    assert (
        tool(*command, text=joined(str(parse(text)) for text in expected.split("// -----")))
        == expected
    )


@needs_llvm
def test_llvm_agrees(tmp_path):
    passes = ["--convert-math-to-funcs", "--arith-expand"]
    passes.append("--lower-vector-multi-reduction")
    # LLVM 22 cannot lower two of these, and swaps the bounds of the third.
    lowered = [text for text in IN_LLVM if not re.search("math.(isinf|isnormal|clampf)", text)]
    assert not disagreements_with_llvm(
        [f"// args:\n{text}" for text in (*lowered, OTHER_SPACE)], tmp_path, passes
    )


@pytest.mark.parametrize(("kind", "true_of"), [("inf", (5, 6)), ("normal", (2, 3))])
def test_the_classes_of_float_that_llvm_22_cannot_lower(kind, true_of):
    text = on_each_pair("f32", f"math.is{kind} %a : f32", "i1")
    table = f"arith.constant dense<{[int(k in true_of) for k in range(8)]}> : vector<8xi1>"
    expected = text.replace(
        f"math.is{kind} %a : f32", "vector.extract %table[%i] : i1 from vector<8xi1>"
    )
    expected = expected.replace("%low =", f"%table = {table}\n%low =")
    assert str(run(parse(text))) == str(run(parse(expected)))


@needs_llvm
def test_the_scalar_ones_reach_c(tmp_path):
    texts = [*(on_each_pair(*row) for row in SCALAR), *IN_HEAD, SOFTMAX, OTHER_SPACE]
    whole = "".join(re.sub(r"@(\w+)", rf"@\1_{k}", text) for k, text in enumerate(texts))
    assert differences(whole, tmp_path) == ([], len(texts))


def test_unpacking_gives_back_what_was_packed():
    module = parse(PACKED)
    optimize(module, "expand-ops")
    assert "pack" not in str(module)
    plain = re.sub(
        r"linalg.unpack.*", "memref.copy %x, %y : memref<5x4xi32> to memref<5x4xi32>", PACKED
    )
    (verdict,) = check(parse(plain), module, assume_no_alias=True)
    assert verdict.status == "proved"


@pytest.mark.parametrize(
    "text",
    [
        'pdl_interp.create_operation "x"(%v : !pdl.value)',
        'pdl_interp.create_operation "a.x"(%v : !pdl.value)',
        'other.op "a.b"(%v)',
    ],
)
def test_an_opaque_op_may_have_a_string_before_its_bracket(text):
    printed = str(parse(f"func.func @f(%v: !pdl.value) {{\n  %r = {text}\n  return\n}}"))
    assert f"  %r = {text}\n  return" in printed


@pytest.mark.parametrize(
    ("sparse", "dense"),
    [
        ("[[0, 1], [1, 2]], [1.5, -2.0]", "[[0.0, 1.5, 0.0], [0.0, 0.0, -2.0]]"),
        ("[[0, 1], [1, 2]], 3.0", "[[0.0, 3.0, 0.0], [0.0, 0.0, 3.0]]"),
        ("1, 3.0", "[[0.0, 0.0, 0.0], [0.0, 3.0, 0.0]]"),
        ('[[0, 0], [1, 0]], "0x0000803F00000040"', "[[1.0, 0.0, 0.0], [2.0, 0.0, 0.0]]"),
        ("", "[[0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]"),
    ],
)
def test_a_sparse_constant_is_read_like_a_dense_one(sparse, dense):
    modules = [
        parse(f"""memref.global "private" constant @g : memref<2x3xf32> = {literal}
        func.func @f(%out: memref<2x3xf32>) {{
          %g = memref.get_global @g : memref<2x3xf32>
          memref.copy %g, %out : memref<2x3xf32> to memref<2x3xf32>
          return
        }}""")
        for literal in (f"sparse<{sparse}>", f"dense<{dense}>")
    ]
    first, second = (elements_in(each.body.first.attributes["initial_value"]) for each in modules)
    assert first and first == second
    assert [verdict.status for verdict in check(*modules)] == ["proved"]
    assert str(run(modules[0])) == str(run(modules[1]))
