import re

import pytest
from hypothesis import Phase, given, settings
from support import prover_off
from unview.equivalence import assert_refines, fuzz, programs, run
from unview.equivalence.fuzzing.assumptions import leaves_an_argument
from unview.equivalence.fuzzing.campaign import generate
from unview.equivalence.fuzzing.subjects import reference_run
from unview.equivalence.generating.strategies import ALL_ELEMENTS
from unview.ir import parse
from unview.ir.dialects.views import View
from unview.rewrites import optimize, proving

FEATURES = [
    *(
        rf"memref\.{op} "
        for op in (
            "reinterpret_cast",
            "subview",
            "collapse_shape",
            "expand_shape",
            "transpose",
            "cast",
        )
    ),
    *(
        rf"memref\.{op}\b"
        for op in ("extract_strided_metadata", "view", "dim", "alloca", "dealloc", "get_global")
    ),
    *map(
        re.escape,
        (
            "affine.load",
            "affine.store",
            "linalg.fill",
            "func.call",
            "scf.if",
            "iter_args",
            "arith.select",
        ),
    ),
    *(re.escape(f"x{element}") for element in ALL_ELEMENTS),
    *(rf"linalg\.{op}\b" for op in ("generic", "map", "index", "reduce", "transpose", "matmul")),
    r"memref<(\d+x){5}",  # rank 5
    r"memref<i32>",
    *map(re.escape, ("bufferization.clone", "memref.realloc", "scf.forall", "affine.min")),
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
    *map(
        re.escape,
        ("scf.while", "scf.execute_region", "cf.cond_br", "func.call_indirect", "call @exit"),
    ),
    *map(
        re.escape,
        ('"async.execute"', '"arith.bitcast"', '"memref.alloca_scope"', "memref.alloca_scope {"),
    ),
    r"\^head\d+\(.*memref",
    r"\^join\d+\(.*memref",
    r"scf.while.*memref",
    r"-> \(!async.token\)",
    r"arith.select %\w+, %meta",
    r"call.*\(%meta\d+#0",
    r"call_indirect %\w+\((%\w+), \1",
    r"reinterpret_cast %either\d+ to offset: \[%",
    r"memref.view %\w+\[%n",
    r"// args:.* 655\d\d",  # a guard that fires
    r"(?s)xi64.*xf32",
    r'"func.func"',
    r"affine.for %\w+ loc\(",
    r"\^\w+\(%\w+: index loc\(",
    r"(?m)^#loc\d+ = ",
]


@pytest.mark.slow
def test_programs_are_defined_and_varied():
    texts = [
        program.text
        for batch in range(10)
        for program in generate(programs(max_statements=4), 0, batch)
    ]
    for text in texts:
        run(parse(text))
    assert len(set(texts)) > 480
    assert [
        feature for feature in FEATURES if not any(re.search(feature, text) for text in texts)
    ] == []


@settings(max_examples=50)
@given(programs(static=True, max_rank=2, elements=["i32"]))
def test_options_narrow_the_programs(program):
    assert not re.search(r"memref<(\?|(\d+x){3}|(\d+x)*f32)|func.call", program.text)
    run(parse(program.text))


@pytest.mark.parametrize("option", ["static", "views_only"])
def test_plain_programs_have_only_structured_control_flow(option):
    for program in generate(programs(**{option: True}), 0, 0):
        assert not re.search(
            r'call|\bcf\.|scf.while|async|bitcast|alloca_scope| loc\(|"func', program.text
        )


def test_only_a_cast_that_leaves_an_argument_of_several_elements_breaks_the_assumption():
    def leaves(type_, source="%a", offset=6):
        module = parse(f"""// args: {offset}
        func.func @f(%a: {type_}, %at: index) {{
          %c = arith.constant true
          %b = arith.select %c, %a, %a : {type_}
          %v = memref.reinterpret_cast {source} to offset: [%at], sizes: [], strides: []
            : {type_} to memref<i32, strided<[], offset: ?>>
          return
        }}""")
        return leaves_an_argument(module, reference_run(module).inputs)

    assert leaves("memref<4xi32>") and leaves("memref<?xi32>")
    assert leaves("memref<4xi32, strided<[2]>>", offset=1)
    assert not leaves("memref<4xi32>", offset=3)
    assert not leaves("memref<4xi32>", source="%b")
    assert not leaves("memref<1x1xi32>") and not leaves("memref<i32>")


def test_a_program_says_when_a_cast_leaves_an_argument():
    leaving = []
    for program in (program for batch in range(4) for program in generate(programs(), 0, batch)):
        module = parse(program.text)
        if leaves_an_argument(module, reference_run(module).inputs):
            leaving.append(program)
    assert leaving and all(program.leaves_base for program in leaving)


@settings(max_examples=30)
@given(programs(assume_no_alias=True))
@pytest.mark.slow
def test_programs_can_keep_the_promise_of_no_alias(program):
    assert ":in=" not in program.text
    assert_refines(program, assume_no_alias=True)


@settings(max_examples=100, phases=[Phase.generate])
@given(programs(views_only=True))
@pytest.mark.slow
def test_every_view_inside_an_indexable_base_is_removed(program):
    module = parse(program.text)
    log = optimize(module)
    # An extract_strided_metadata may stay for a dynamic offset or stride, as long as nothing uses its pointer.
    left = [
        op
        for op in module.walk()
        if isinstance(op, View) and (op.result.is_used or len(op.results) == 1)
    ]
    # These are right to stay: the inputs decide whether the sides overlap, or a gap is reached.
    reasons = {remark.code for remark in log.missed}
    has_gaps = "strided" in program.text.splitlines()[1]
    is_excused = "may-overlap" in reasons or "layout-conflict" in reasons
    is_excused |= has_gaps and "not-indexable" in reasons
    is_excused |= "negative-stride" in reasons  # LLVM copies through one, but cannot load
    assert not left or is_excused, [remark.message for remark in log.missed]


@settings(max_examples=30)
@given(programs())
def test_a_pass_can_be_checked_from_pytest(program):
    assert_refines(program, "elide-copies{keep-contiguous},cleanup")


@pytest.mark.parametrize(
    ("passes", "examples", "patterns"),
    [("default", 200, ["elide-copy", "fold-access", "forward-copy"]), ("emitc", 200, [])],
)
@pytest.mark.slow
def test_our_pipelines_refine_every_program(passes, examples, patterns):
    campaign = fuzz(passes, examples=examples)
    assert [finding.program for finding in campaign.findings] == []
    assert campaign.rewritten > 0.7 * campaign.programs
    assert all(campaign.applied[pattern] for pattern in patterns)


@pytest.mark.slow
def test_the_programs_have_the_hazards_that_a_rewrite_must_mind(monkeypatch):
    """The passes' guards and the check of an edit's form name each, so no proof is needed."""
    check_form = proving.check_form
    prover_off(monkeypatch)
    monkeypatch.setattr(proving, "check_form", check_form)
    missing = {"negative-stride", "unaligned-view", "may-overlap"}
    for batch in range(40):
        for program in generate(programs(elements=["i32"], custom_form=True), 0, batch):
            if missing != {"unaligned-view"} or "memref.view" in program.text:
                missing -= {remark.code for remark in optimize(parse(program.text)).missed}
        if not missing:
            break
    assert not missing
