"""Programs for tools: each feature is well defined, has what it promises, and makes passes fire."""

import functools
import random
import re
import subprocess

import pytest
from support import mlir_opt, needs_llvm
from unview.equivalence.fuzzing.subjects import reference_run
from unview.equivalence.generating.features import FEATURES
from unview.equivalence.generating.strategies import program_for_tools, write_program
from unview.equivalence.generating.subscripts import Subscript, Variable
from unview.equivalence.generating.writer import Options
from unview.ir import parse

COUNT = 40
SEPARATOR = "// -----"
EXPECTED = {
    "views": ["memref.reinterpret_cast", "memref.subview", "memref.load"],
    "copies": ["memref.copy", "strided<"],
    "temporaries": ["memref.alloc", "memref.copy"],
    "mixed": ["func.call", "scf.for"],
    "affine nest": ["affine.if", "iter_args", " step ", " mod ", "floordiv", "symbol(", "to min"],
    "affine sequence": ["memref.alloc", "affine.apply", " - 1"],
    "scf nests": ["scf.if", "iter_args", "arith.remui"],
    "parallel loops": ["scf.parallel", "scf.forall", "affine.parallel", "scf.reduce", "alloc"],
    "allocations": ["memref.alloca", "memref.dealloc", "scf.if"],
    "linalg generics": ["arith.extui", "arith.extsi", '"reduction"', " + d"],
    "named linalg ops": ["linalg.matmul", "linalg.pooling", "conv", "linalg.fill"],
    "vectors": ["transfer_read", "vector.load", "maskedstore", "create_mask", "vector.insert"],
}


@functools.cache
def texts_with(feature):
    draws = (random.Random(seed).randrange for seed in range(COUNT))
    return [
        program_for_tools(draw, frozenset([feature]), assume_no_alias=True).text for draw in draws
    ]


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_gives_defined_programs_with_its_ops(feature):
    texts = texts_with(feature)
    for text in texts:
        reference_run(parse(text), steps=100_000)
    assert [word for word in EXPECTED[feature] if word not in "".join(texts)] == []
    assert not any(":in=" in text for text in texts)


@pytest.mark.parametrize("features", [frozenset(), frozenset(["views", "tensors"])])
def test_features_must_be_known(features):
    with pytest.raises(ValueError, match="some of the features"):
        program_for_tools(random.Random(0).randrange, features)


@pytest.mark.parametrize("factor", [1, -1, 2])
@pytest.mark.parametrize("constant", [-2, 0, 3])
@pytest.mark.parametrize("size", [2, 5, 9])
def test_a_subscript_is_kept_in_bounds(factor, constant, size):
    subscript = Subscript(((Variable("%i", 1, 4), factor),), constant).within(size)
    sums = [counter * factor + subscript.constant for counter in range(1, 5)]
    assert min(sums) >= 0
    assert (subscript.division, subscript.divisor) == ("mod", size) or max(sums) < size


def test_our_own_passes_meet_nests_too():
    options = Options(("i32",), max_rank=3, static=False, views_only=False, max_statements=1)
    texts = [write_program(random.Random(seed).randrange, options).text for seed in range(COUNT)]
    assert any(re.search(r"arith\.subi %x\d+, %x\d+", text) for text in texts)


@needs_llvm
@pytest.mark.parametrize(
    ("feature", "flag"),
    [
        ("affine sequence", "--affine-loop-fusion"),
        ("affine sequence", "--affine-scalrep"),
        ("affine nest", "--affine-loop-invariant-code-motion"),
        ("affine nest", "--affine-parallelize"),
        ("scf nests", "--scf-for-loop-range-folding"),
        ("linalg generics", "--linalg-specialize-generic-ops"),
        ("allocations", "--mem2reg"),
    ],
)
def test_upstream_passes_rewrite_a_good_share(feature, flag):
    # A pass may crash on a program, or break it, and that must not hide the others.
    texts, rewritten = texts_with(feature)[:20], 0
    untouched = mlir_opt(f"\n{SEPARATOR}\n".join(texts), "--split-input-file").split(SEPARATOR)
    for text, before in zip(texts, untouched, strict=True):
        done = subprocess.run(["mlir-opt-22", flag], input=text, text=True, capture_output=True)
        rewritten += done.returncode == 0 and done.stdout.strip() != before.strip()
        if rewritten == 3:
            break
    assert rewritten == 3
