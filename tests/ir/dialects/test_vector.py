"""The vector ops, atomics and prefetches are read, verified and run as MLIR and LLVM do."""

import pytest
from native import disagreements_with_llvm, prepared
from support import mlir_opt, needs_llvm
from unview.equivalence.running.stops import UndefinedBehavior
from unview.ir import InputError, Operation, parse
from unview.ir.semantics import POISON

CONSTANTS = "".join(f"  %c{k} = arith.constant {k} : index\n" for k in range(8))
INTS, FLOATS = "memref<4x6xi32>", "memref<4x6xf32>"
GAPPED = "memref<4x3xi32, strided<[2, 9], offset: 1>>"
PRELUDE = f"""// args:
func.func @f(%m: {INTS}, %f: {FLOATS}, %s: {GAPPED}, %out: memref<24xi32>) {{
{CONSTANTS}  %below = arith.constant -1 : index
  %p = arith.constant -7 : i32
  %q = arith.constant 0.1 : f32
  %v = arith.constant dense<[-3, 50, 7, -90]> : vector<4xi32>
  %g = arith.constant dense<[0.1, -2.5e7, 3.3, 2.5e7]> : vector<4xf32>
  %w = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %k = arith.constant dense<[false, true, false, true]> : vector<4xi1>
  %k23 = arith.constant dense<[[true, false, true], [false, false, true]]> : vector<2x3xi1>
  %k32 = arith.constant dense<[[true, false], [true, true], [false, false]]> : vector<3x2xi1>
"""
V4, W, MASKED = "vector<4xi32>", "vector<2x3xi32>", f"{INTS}, vector<4xi1>, vector<4xi32>"
SWAP = "permutation_map = affine_map<(i, j) -> (j, i)>"
DOWN = "permutation_map = affine_map<(i, j) -> (i)>"


def program(body):
    return f"{PRELUDE}  {body}\n  return\n}}\n"


def giving(op, lanes=4, type_=None):
    """The op, and a store of its vector of integers."""
    flat = f"vector<{lanes}xi32>"
    return (
        f"%r = {op}\n  %flat = vector.shape_cast %r : {type_ or flat} to {flat}\n"
        f"  vector.store %flat, %out[%c0] : memref<24xi32>, {flat}"
    )


def of_mask(op):
    widened = giving(f"arith.extui %mask : vector<2x3xi1> to {W}", 6, W)
    return f"%mask = {op} : vector<2x3xi1>\n  {widened}"


def reductions(kinds, vector, element, initial, buffer):
    for kind in kinds.split():
        for extra in ("", f", {initial}"):
            op = f"vector.reduction <{kind}>, {vector}{extra} : vector<4x{element}> into {element}"
            yield f"%r = {op}\n  memref.store %r, {buffer}[%c0, %c0] : memref<4x6x{element}>"


def atomics(kinds, value, element, buffer):
    type_ = f"memref<4x6x{element}>"
    for kind in kinds.split():
        op = f"memref.atomic_rmw {kind} {value}, {buffer}[%c1, %c2]"
        store = f"memref.store %r, {buffer}[%c0, %c0] : {type_}"
        yield f"%r = {op} : ({element}, {type_}) -> {element}\n  {store}"


BODIES = [
    giving(f"vector.load %m[%c1, %c1] {{nontemporal = true}} : {INTS}, {V4}"),
    giving(f"vector.load %m[%c1, %c4] : {INTS}, {V4}"),
    giving(f"vector.load %s[%c1, %c2] : {GAPPED}, vector<1xi32>", 1),
    f"vector.store %v, %m[%c2, %c5] : {INTS}, {V4}",
    giving(f"affine.vector_load %m[%c1 + 1, 2] : {INTS}, {V4}"),
    f"affine.vector_store %v, %m[symbol(%c3), %c1] : {INTS}, {V4}",
    giving(f"vector.maskedload %m[%c0, %below], %k, %v : {MASKED} into {V4}"),
    giving(f"vector.expandload %m[%c3, %c4], %k, %v : {MASKED} into {V4}"),
    f"vector.maskedstore %m[%c1, %c3], %k, %v : {MASKED}",
    f"vector.compressstore %m[%c3, %c4], %k, %v : {MASKED}",
    giving(f"vector.transfer_read %m[%c1, %c4], %p : {INTS}, {V4}"),
    giving(f"vector.transfer_read %m[%c1, %c7], %p : {INTS}, {V4}"),
    giving(f"vector.transfer_read %m[%c1, %c3], %p, %k : {INTS}, {V4}"),
    giving(f"vector.transfer_read %s[%c1, %c2], %p, %k {{{DOWN}}} : {GAPPED}, {V4}"),
    giving(f"vector.transfer_read %m[%c3, %c4], %p : {INTS}, {W}", 6, W),
    giving(f"vector.transfer_read %m[%c1, %c1], %p, %k23 : {INTS}, {W}", 6, W),
    giving(f"vector.transfer_read %s[%c2, %c1], %p {{{SWAP}}} : {GAPPED}, {W}", 6, W),
    giving(f"vector.transfer_read %m[%c1, %c1], %p, %k32 {{{SWAP}}} : {INTS}, {W}", 6, W),
    giving(
        "vector.transfer_read %m[%c3, %c2], %p {in_bounds = [false, true],"
        f" permutation_map = affine_map<(i, j) -> (i, 0)>}} : {INTS}, {W}",
        6,
        W,
    ),
    "%z = ub.poison : i32\n  "
    + giving(f"vector.transfer_read %m[%c1, %c2], %z {{in_bounds = [true]}} : {INTS}, {V4}"),
    f"%z = vector.transfer_read %m[%c1, %c2], %p : {INTS}, vector<i32>\n"
    f"  vector.transfer_write %z, %m[%c3, %c1] : vector<i32>, {INTS}",
    f"vector.transfer_write %v, %m[%c1, %c4] : {V4}, {INTS}",
    f"vector.transfer_write %v, %s[%c1, %c2], %k {{{DOWN}}} : {V4}, {GAPPED}",
    f"vector.transfer_write %w, %m[%c3, %c1], %k23 : {W}, {INTS}",
    f"vector.transfer_write %w, %m[%c2, %c5] {{{SWAP}}} : {W}, {INTS}",
    f"vector.transfer_write %w, %m[%c1, %c1], %k32 {{{SWAP}}} : {W}, {INTS}",
    giving(f"vector.broadcast %p : i32 to {W}", 6, W),
    giving(f"vector.broadcast %v : {V4} to vector<2x4xi32>", 8, "vector<2x4xi32>"),
    giving(f"vector.shuffle %v, %v [7, 0, 2] : {V4}, {V4}", 3),
    giving(f"vector.shuffle %w, %w [3, 0, 1] : {W}, {W}", 9, "vector<3x3xi32>"),
    f"%z = vector.shape_cast %w : {W} to vector<2x1x3xi32>\n  "
    + giving(
        "vector.broadcast %z : vector<2x1x3xi32> to vector<2x2x3xi32>", 12, "vector<2x2x3xi32>"
    ),
    giving(f"arith.muli %w, %w : {W}", 6, W),
    giving(f"arith.select %k23, %w, %w : vector<2x3xi1>, {W}", 6, W),
    of_mask("vector.create_mask %c7, %c2"),
    of_mask("vector.create_mask %c1, %below"),
    of_mask("vector.constant_mask [1, 2]"),
    "%exact = arith.constant dense<[2.0, 0.5, -4.0, 1.0]> : vector<4xf32>\n"
    "  %r = vector.fma %g, %exact, %g : vector<4xf32>\n"
    f"  vector.store %r, %f[%c0, %c0] : {FLOATS}, vector<4xf32>",
    f"memref.prefetch %m[%c7, %c1], write, locality<1>, data : {INTS}",
    *reductions("add mul minui minsi maxui maxsi and or xor", "%v", "i32", "%p", "%m"),
    *reductions("add mul minnumf maxnumf minimumf maximumf", "%g", "f32", "%q", "%f"),
    *atomics("addi andi assign maxs maxu mins minu ori xori", "%p", "i32", "%m"),
    *atomics("addf assign maxnumf minnumf maximumf minimumf", "%q", "f32", "%f"),
]
PROGRAMS = list(map(program, BODIES))
WITH_THE_COMPOSITES = [
    f"vector.{name}" for name in ("contract", "multi_reduction", "outerproduct", "transpose")
]


def test_each_op_has_a_program_and_is_understood():
    ops = [op for text in PROGRAMS for op in parse(text).walk()]
    assert [op.name for op in ops if not op.is_known] == []
    prefixes = ("vector.", "affine.vector_", "ub.", "memref.atomic_rmw", "memref.prefetch")
    declared = {name for name in Operation.registry if name.startswith(prefixes)}
    declared = {name for name in declared if name not in WITH_THE_COMPOSITES}
    assert declared - {op.name for op in ops} == {"vector.extract", "vector.insert"}


@needs_llvm
def test_each_op_runs_as_under_llvm(tmp_path):
    assert not disagreements_with_llvm(PROGRAMS, tmp_path)


@needs_llvm
def test_both_forms_mean_the_same_to_mlir_and_to_us():
    def as_mlir_prints(text):
        return mlir_opt(text, "--mlir-print-op-generic")

    text = program("\n  ".join(f"scf.execute_region {{ {body}\n scf.yield }}" for body in BODIES))
    generic = as_mlir_prints(text)
    for module in (parse(text), parse(generic), parse(mlir_opt(text))):
        assert all(op.is_known for op in module.walk())
        assert as_mlir_prints(module.text(generic=True)) == generic
        for op in module.walk():
            op.spelling = frozenset()
        assert as_mlir_prints(str(module)) == generic


def test_the_hints_of_head_keep_their_spelling():
    line = f"%r = vector.load %m[%c0, %c0] alignment = 16 nontemporal = true : {INTS}, {V4}"
    assert line in str(parse(program(line)))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f"%r = vector.load %m[%c0] : {INTS}, {V4}", "needs 2 indices"),
        (f"%r = vector.load %s[%c0, %c0] : {GAPPED}, {V4}", "last stride"),
        (f"%r = vector.load %f[%c0, %c0] : {FLOATS}, {V4}", "are not i32"),
        (f"%r = vector.load %out[%c0] : memref<24xi32>, {W}", "fewer dimensions"),
        (f"vector.maskedstore %m[%c0, %c0], %k23, %v : {INTS}, vector<2x3xi1>, {V4}", "the mask"),
        (f'"vector.maskedstore"(%m) : ({INTS}) -> ()', "a mask and a vector"),
        (f"%r = vector.transfer_read %m[%c0, %c0], %p, %k23 {{{SWAP}}} : {INTS}, {W}", "3x2xi1"),
        (f"%r = vector.transfer_read %m[%c0, %c0], %p {{in_bounds = []}} : {INTS}, {W}", "2 bool"),
        (f"%r = vector.transfer_read %m[%c0, %c0], %p {{{DOWN}}} : {INTS}, {W}", "2 results"),
        (f"%r = vector.transfer_read %m[%c0, %c0], %p : {INTS}, i32", "and a vector"),
        (
            "vector.transfer_write %v, %m[%c0, %c0]"
            f" {{permutation_map = affine_map<(i, j) -> (0)>}} : {V4}, {INTS}",
            "distinct dimensions",
        ),
        (f"%r = vector.broadcast %v : {V4} to {W}", "cannot be broadcast"),
        (f"%r = vector.shuffle %v, %v [8] : {V4}, {V4}", "only 8 rows"),
        (f"%r = vector.shuffle %v, %w [0] : {V4}, {W}", "the same rows"),
        (f"%r = vector.shape_cast %v : {V4} to {W}", "the same lanes"),
        ("%r = vector.create_mask %c1 : vector<2x3xi1>", "needs 2 limits"),
        ("%r = vector.reduction <xor>, %g : vector<4xf32> into f32", "does not apply"),
        (f"%r = memref.atomic_rmw addf %p, %m[%c0, %c0] : (i32, {INTS}) -> i32", "does not apply"),
        (f"memref.prefetch %m[%c0, %c0], read, locality<4>, data : {INTS}", "from 0 to 3"),
    ],
)
def test_a_mistake_is_named(body, cause):
    with pytest.raises(InputError, match=cause):
        parse(program(body))


@pytest.mark.parametrize(
    ("buffer", "op"),
    [
        ("tensor<4xi32>", "%r = vector.transfer_read %b[%i], %p : {}, vector<4xi32>"),
        ("tensor<4xi32>", "%r = vector.transfer_write %v, %b[%i] : vector<4xi32>, {}"),
        ("memref<4xvector<4xi32>>", "vector.transfer_write %v, %b[%i] : vector<4xi32>, {}"),
        ("memref<8xi1>", "%r = vector.load %b[%i] : {}, vector<8xi1>"),
        ("memref<8xi32, strided<[2]>>", "%r = affine.vector_load %b[0] : {}, vector<4xi32>"),
        ("memref<4xi32>", "%r = ub.poison : {}"),
    ],
)
def test_a_form_with_another_meaning_passes_through(buffer, op):
    line = op.format(buffer)
    head = f"func.func @f(%b: {buffer}, %i: index, %p: i32, %v: vector<4xi32>)"
    module = parse(f"{head} {{\n  {line}\n  return\n}}\n")
    assert [op.is_known for op in module.walk()[2:]] == [False, True]
    assert line in str(module)


@pytest.mark.parametrize(
    "body",
    [
        f"%r = vector.transfer_read %m[%c0, %c3], %p {{in_bounds = [true]}} : {INTS}, {V4}",
        f"%r = vector.transfer_read %m[%c4, %c0], %p : {INTS}, {V4}",
        f"%r = affine.vector_load %m[0, 6] : {INTS}, {V4}",
        f"%t = memref.alloca() : {INTS}\n  vector.store %v, %t[%c3, %c3] : {INTS}, {V4}",
        f"%z = ub.poison : vector<4xi1>\n  vector.maskedstore %m[%c0, %c0], %z, %v : {MASKED}",
    ],
)
def test_a_lane_out_of_bounds_is_undefined(body):
    with pytest.raises(UndefinedBehavior):
        prepared(program(body)).finish()


def test_the_atomics_that_llvm_does_not_lower_multiply():
    bodies = [*atomics("muli", "%p", "i32", "%m"), *atomics("mulf", "%half", "f32", "%f")]
    text = program("%half = arith.constant 0.5 : f32\n" + "\n".join(bodies).replace("%r", "%s0", 2))
    shared = prepared(text).finish().shared
    assert (shared["arg0"][0], shared["arg0"][8]) == (1008, -7 * 1008)
    assert (shared["arg1"][0], shared["arg1"][8]) == (2008.0, 1004.0)


def test_an_fma_whose_product_is_rounded_has_two_right_results():
    def has_choice(body):
        return prepared(program(body)).finish().machine.had_choice

    assert has_choice("%r = vector.fma %g, %g, %g : vector<4xf32>")
    assert not has_choice(next(body for body in BODIES if "vector.fma" in body))


def test_poison_padding_stays_in_its_lanes():
    read = giving(f"vector.transfer_read %m[%c0, %c4], %z : {INTS}, {V4}")
    written = prepared(program(f"%z = ub.poison : i32\n  {read}")).finish().shared["arg3"]
    assert [written[cell] is POISON for cell in range(4)] == [False, False, True, True]
