import csv

import pytest
from hypothesis import given, settings
from support import ROOT, SHARED, needs_shared
from unview.equivalence import UndefinedBehavior, check, programs, run
from unview.ir import parse
from unview.rewrites import optimize

CONSTANTS = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%one = arith.constant 1 : i32\n"
M = "memref<4xi32>"


def verdict(signature, before, after, around=("", ""), **options):
    texts = (
        f"func.func @f{signature} {{\n{CONSTANTS}{body}\n}}\n{rest}"
        for body, rest in zip((before, after), around)
    )
    (found,) = check(*map(parse, texts), **options)
    return found


def rewritten(text, passes="default"):
    module = parse(text)
    assert optimize(module, passes).applied
    return str(module)


def test_our_rewrite_of_a_static_copy_is_proved_and_a_moved_offset_is_refuted():
    text = (ROOT / "tests/cases/copy_into_padded_buffer.mlir").read_text()
    (right,) = check(parse(text), parse(rewritten(text)))
    assert (right.status, right.assumptions) == ("proved", ())
    (wrong,) = check(
        parse(text),
        parse(rewritten(text.replace("[9]", "[10]").replace("offset: 9", "offset: 10"))),
    )
    assert (wrong.status, wrong.before, wrong.after) == ("refuted", "1000", "2009")
    assert "%frame[1, 2]" in wrong.message


def test_the_prover_covers_sizes_too_large_to_run():
    text = """func.func @f(%a: memref<4096x4096xf32>, %b: memref<4096x4096xf32>) {
      %t = memref.transpose %a (i, j) -> (j, i) : memref<4096x4096xf32> to memref<4096x4096xf32, strided<[1, 4096]>>
      memref.copy %t, %b : memref<4096x4096xf32, strided<[1, 4096]>> to memref<4096x4096xf32>
      return
    }"""
    assert check(parse(text), parse(rewritten(text)))[0].status == "proved"
    untransposed = text.replace("(j, i)", "(i, j)").replace("[1, 4096]", "[4096, 1]")
    assert check(parse(text), parse(rewritten(untransposed)))[0].status == "refuted"


def test_a_proof_over_an_index_argument_lists_its_assumption():
    text = (ROOT / "tests/cases/dynamic_cast_offset.mlir").read_text()
    (found,) = check(parse(text), parse(rewritten(text)))
    assert (found.status, found.assumptions) == ("proved", ("view-within-base",))


def test_a_promoted_rank0_argument_is_the_same_storage():
    text = (ROOT / "tests/cases/rank0_argument_written.mlir").read_text()
    after = rewritten(text, "default,promote-rank0")
    assert "%cell: memref<1xi32>" in after
    assert check(parse(text), parse(after), assume_no_alias=True)[0].status == "proved"


def test_a_difference_under_one_shift_of_aliased_arguments_is_found():
    big = "memref<40xi32>"
    store = f"%i = arith.constant 29 : index\nmemref.store %one, %a[%i] : {big}\n"
    load = f"%x = memref.load %b[%c1] : {big}\n"
    pair = (
        f"(%a: {big}, %b: {big}) -> i32",
        f"{store}{load}return %x : i32",
        f"{load}{store}return %x : i32",
    )
    found = verdict(*pair)
    assert (found.status, found.args) == ("refuted", "arg1:in=arg0:shift=28")
    promised = verdict(*pair, assume_no_alias=True)
    assert (promised.status, promised.assumptions) == ("proved", ("no-alias",))


def test_an_argument_may_alias_a_mutable_global():
    store = f"%g = memref.get_global @g : {M}\nmemref.store %one, %g[%c1] : {M}\n"
    load = "%x = memref.load %a[] : memref<i32>\n"
    bodies = f"{store}{load}return %x : i32", f"{load}{store}return %x : i32"
    found = verdict("(%a: memref<i32>) -> i32", *bodies, [f"memref.global @g : {M} = dense<0>"] * 2)
    assert (found.status, found.args) == ("refuted", "arg0:in=@g:shift=1")


def test_the_refuting_input_is_shrunk_and_can_be_run():
    before = "%r = arith.constant false\nreturn %r : i1"
    after = "%k = arith.constant 37 : index\n%r = arith.cmpi sgt, %n, %k : index\nreturn %r : i1"
    found = verdict("(%n: index, %x: f32, %m: memref<?x?xf32>) -> i1", before, after)
    assert (found.status, found.args, found.before, found.after) == (
        "refuted",
        "38 0.0 arg2:sizes=0,0",
        "0",
        "1",
    )


def test_after_going_wrong_is_located_in_after():
    text = "func.func @f(%m: memref<2x3xi32>) -> i32 {{\n%x = affine.load %m[{}] : memref<2x3xi32>\nreturn %x : i32\n}}"
    (found,) = check(parse(text.format("1, 0"), "old"), after := parse(text.format("0, 3"), "new"))
    assert (found.status, str(found.location)) == ("refuted", "new:2:6")
    with pytest.raises(UndefinedBehavior):
        run(after, args=found.args)


LOAD = f"%x = memref.load %m[%c0] : {M}\n"
NEW = f"%t = memref.alloc() : {M}\n"
NOT_PROVED = {
    "a new division": ("(%n: i32)", "return", "%q = arith.divsi %one, %n : i32\nreturn"),
    "a store of the same value": (
        f"(%m: {M})",
        f"{LOAD}return",
        f"{LOAD}memref.store %x, %m[%c0] : {M}\nreturn",
    ),
    "a freed argument": (f"(%m: {M})", f"{LOAD}return", f"memref.dealloc %m : {M}\nreturn"),
    "poison for a value": (
        "() -> i32",
        "return %one : i32",
        f"{NEW}%x = memref.load %t[%c0] : {M}\nreturn %x : i32",
    ),
    "the sign of zero": (
        "() -> f32",
        *(f"%z = arith.constant {z} : f32\nreturn %z : f32" for z in ("0.0", "-0.0")),
    ),
    "one buffer for two": (
        f"() -> ({M}, {M})",
        f"{NEW}%u = memref.alloc() : {M}\nreturn %t, %u : {M}, {M}",
        f"{NEW}return %t, %t : {M}, {M}",
    ),
    "an argument for its copy": (
        f"(%m: {M}) -> {M}",
        f"{NEW}memref.copy %m, %t : {M} to {M}\nreturn %t : {M}",
        f"return %m : {M}",
    ),
    "a read past the argument": (
        f"(%m: {M})",
        f"{LOAD}return",
        f"%v = memref.reinterpret_cast %m to offset: [0], sizes: [9], strides: [1] : {M} to memref<9xi32>\n"
        "%x = affine.load %v[8] : memref<9xi32>\nreturn",
    ),
}


@pytest.mark.parametrize("pair", NOT_PROVED.values(), ids=list(NOT_PROVED))
def test_what_does_not_refine_is_refuted(pair):
    assert verdict(*pair).status == "refuted"


@pytest.mark.parametrize(
    "after",
    [
        f"%x = memref.load %m[%c0] {{alignment = 64 : i64}} : {M}\nreturn %x : i32",
        f"memref.assume_alignment %m, 64 : {M}\n{LOAD}return %x : i32",
    ],
)
def test_a_new_promise_is_not_proved(after):
    assert verdict(f"(%m: {M}) -> i32", f"{LOAD}return %x : i32", after).status == "tested"


def test_anything_refines_poison():
    assert (
        verdict(
            "() -> i32",
            f"{NEW}%x = memref.load %t[%c0] : {M}\nreturn %x : i32",
            "return %one : i32",
        ).status
        == "proved"
    )


def test_other_contents_in_a_mutable_global_are_refuted():
    around = [
        f"memref.global @g : {M} = dense<{literal}>"
        for literal in ("1", "[1, 1, 1, 1]", "[1, 1, 2, 1]")
    ]
    assert [
        verdict("()", "return", "return", (around[0], other)).status for other in around[1:]
    ] == [
        "proved",
        "refuted",
    ]


def test_a_branch_on_data_is_tested():
    before = f"{LOAD}%big = arith.cmpi sgt, %x, %one : i32\n%r = scf.if %big -> i32 {{\nscf.yield %x : i32\n}} else {{\nscf.yield %one : i32\n}}\nreturn %r : i32"
    after = LOAD + "%r = arith.{} %x, %one : i32\nreturn %r : i32"
    assert verdict(f"(%m: {M}) -> i32", before, after.format("maxsi")).status == "tested"
    assert verdict(f"(%m: {M}) -> i32", before, after.format("maxui")).status == "refuted"


def test_an_op_without_meaning_on_one_path_is_unknown():
    body = "scf.for %i = %c0 to %n step %c1 {\ngpu.barrier\n}\nreturn"
    found = verdict("(%n: index)", body, "return")
    assert (found.status, found.message) == ("unknown", "gpu.barrier has no known meaning")


def test_a_missing_function_is_refuted_and_another_signature_is_not_compared():
    before = parse(
        "func.func @f() { return }\nfunc.func @g(%n: index) { return }\nfunc.func private @h() { return }"
    )
    found = check(before, parse("func.func @g(%n: i32) { return }"))
    assert [(each.function, each.status) for each in found] == [("f", "refuted"), ("g", "unknown")]


@pytest.mark.slow
@settings(max_examples=25)
@given(programs(static=True))
def test_our_rewrites_of_static_programs_are_proved(program):
    after = parse(program.text)
    optimize(after)
    (found,) = check(parse(program.text), after, steps=20_000, assume_no_alias=True)
    assert found.status == "proved"


@needs_shared
def test_the_verdicts_of_mlir_tv():
    folder = SHARED / "public/mlir-tv"
    ours = {
        "proved": "correct",
        "tested": "correct",
        "refuted": "incorrect",
        "vacuous": "correct-source-always-ub",
    }
    rows = list(csv.DictReader((folder / "VERDICTS.tsv").read_text().splitlines(), delimiter="\t"))
    differing = []
    for row in rows:
        pair = (
            parse((folder / f"{row['case']}.{side}.mlir").read_text()) for side in ("src", "tgt")
        )
        (found,) = check(*pair, assume_no_alias=row["args"] == "-memref-inputs-simple")
        differing += [row["case"]] * (ours.get(found.status) != row["expected"])
    # To mlir-tv, reading memory that was never written is undefined. Here it gives poison.
    # It also forbids freeing a buffer through a view, which stock passes do.
    assert (len(rows), differing) == (28, ["dealloc-view-bad", "load-intro-bad2"])


def test_a_changed_function_of_another_dialect_is_not_passed_over():
    text = "llvm.func @g() -> i32 {\n  %0 = llvm.mlir.constant(1 : i32) : i32\n  llvm.return %0 : i32\n}"
    assert [
        verdict.status for verdict in check(parse(text), parse(text.replace("(1 ", "(2 ")))
    ] == ["unknown"]
    assert not check(parse(text), parse(text))


def test_a_function_that_returns_a_token_does_not_differ_from_itself():
    text = """func.func @f() -> !async.token {
      %token = "async.execute"() <{operandSegmentSizes = array<i32: 0, 0>}> ({
        "async.yield"() : () -> ()
      }) : () -> !async.token
      return %token : !async.token
    }"""
    changed = text.replace("return", "%unused = arith.constant 0 : index\n return")
    assert [found.status for found in check(parse(text), parse(changed))] == ["proved"]
