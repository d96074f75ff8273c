import re

import pytest
from hypothesis import given, settings
from unview.equivalence import assert_refines, fuzz, programs, run
from unview.equivalence.campaign import generate
from unview.equivalence.strategies import ALL_ELEMENTS
from unview.ir import parse
from unview.ir.dialects.views import View
from unview.rewrites import optimize

FEATURES = [
    *(
        rf"memref\.{op} "
        for op in ("reinterpret_cast", "subview", "collapse_shape", "expand_shape", "transpose", "cast")
    ),
    *(rf"memref\.{op}\b" for op in ("extract_strided_metadata", "view", "dim", "alloca", "dealloc", "get_global")),
    *map(re.escape, ("affine.load", "affine.store", "linalg.fill", "func.call", "scf.if", "iter_args", "arith.select")),
    *(re.escape(f"x{element}") for element in ALL_ELEMENTS),
    r"memref<(\d+x){5}",  # rank 5
    r"memref<i32>",
    r"[<x]0x",
    r"strided<\[[^\]]*-\d",
    r"strided<\[[^\]]*\b0\b",
    r"offset: \[%",
    r"memref<\?x",
    r"memref<\*x",
    r"affine_map",
    r"memref.copy (%\w+), \1 ",
    r"// args:.*:in=arg",
    r"// args:.*:strides=",
]


def test_programs_are_defined_and_varied():
    texts = [program.text for batch in range(10) for program in generate(programs(max_statements=4), 0, batch)]
    for text in texts:
        run(parse(text))
    assert len(set(texts)) > 480
    assert [feature for feature in FEATURES if not any(re.search(feature, text) for text in texts)] == []


@settings(max_examples=50)
@given(programs(static=True, max_rank=2, elements=["i32"]))
def test_options_narrow_the_programs(program):
    assert not re.search(r"memref<(\?|(\d+x){3}|(\d+x)*f32)|func.call", program.text)
    run(parse(program.text))


@settings(max_examples=100)
@given(programs(views_only=True))
def test_every_view_inside_an_indexable_base_is_removed(program):
    module = parse(program.text)
    log = optimize(module)
    # An extract_strided_metadata may stay for a dynamic offset or stride, as long as nothing uses its pointer.
    left = [op for op in module.walk() if isinstance(op, View) and (op.result.is_used or len(op.results) == 1)]
    assert not left, [remark.message for remark in log.missed]


@settings(max_examples=30)
@given(programs())
def test_a_pass_can_be_checked_from_pytest(program):
    assert_refines(program, "elide-copies{keep-contiguous},cleanup")


@pytest.mark.parametrize(
    ("passes", "examples", "patterns"),
    [("default", 200, ["elide-copy", "fold-access", "forward-copy"]), ("emitc", 200, [])],
)
def test_our_pipelines_refine_every_program(passes, examples, patterns):
    campaign = fuzz(passes, examples=examples)
    assert [finding.program for finding in campaign.findings] == []
    assert campaign.rewritten > 0.7 * campaign.programs
    assert all(campaign.applied[pattern] for pattern in patterns)
