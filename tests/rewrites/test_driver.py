"""The pattern driver and the pass manager."""

import pytest
from support import ROOT
from unview.ir import parse
from unview.ir.dialects import memref
from unview.rewrites import DidNotConverge, Pass, PipelineError, Refusal, Replace, optimize, pattern
from unview.rewrites.passes import fold_views

CONCAT = (ROOT / "examples/concat.mlir").read_text()
LOAD = "func.func @f(%m: memref<4xi8>, %i: index) -> i8 {\n%x = memref.load %m[%i] : memref<4xi8>\nreturn %x : i8\n}"


@pattern("reload", memref.Load)
def reload(load, builder):
    return Replace([builder.load(load.memref, load.indices)])


def test_a_pattern_that_does_not_converge_is_named():
    with pytest.raises(DidNotConverge, match="pattern 'reload' of the pass 'mine'"):
        optimize(parse(LOAD), Pass("mine", [reload]))


@pytest.mark.parametrize("answer", [None, Refusal("not-today", "no"), Replace()])
def test_what_a_pattern_built_is_gone_unless_it_is_proved(answer):
    @pattern("builds", memref.Load)
    def builds(load, builder):
        with builder.loop(0, 3) as i:
            builder.load(load.memref, [builder.addi(i, 1)])
        return answer

    module = parse(LOAD)
    assert not optimize(module, builds).applied
    assert str(module) == str(parse(LOAD))


def test_a_pattern_that_raises_leaves_the_ir_whole():
    @pattern("raises", memref.Load)
    def raises(load, builder):
        builder.addi(load.indices[0], 1)
        raise KeyError

    module = parse(LOAD)
    with pytest.raises(KeyError):
        optimize(module, raises)
    assert str(module) == str(parse(LOAD))


def test_each_op_is_offered_a_bounded_number_of_times():
    def offers(copies):
        seen = []
        watch = pattern("watch", memref.Load)(lambda load, builder: seen.append(load))
        loads = "".join(f"%x{k} = memref.load %v[%i] : memref<4xi8>\n" for k in range(copies))
        module = parse(
            f"func.func @f(%m: memref<?xi8>, %i: index) {{\n%v = memref.cast %m : memref<?xi8> to memref<4xi8>\n{loads}return\n}}"
        )
        assert (
            len(optimize(module, Pass("watched", [watch, *fold_views.PATTERNS])).applied) == copies
        )
        return len(seen)

    assert offers(200) == 10 * offers(20)


@pytest.mark.parametrize("limit", [0, 1, 2, 3, 9])
def test_the_number_of_rewrites_can_be_limited(limit):
    module = parse(CONCAT)
    assert len(optimize(module, max_rewrites=limit).applied) == min(limit, 3)
    assert str(module).count("memref.copy") == max(3 - limit, 0)


@pytest.mark.parametrize(
    ("passes", "message"),
    [
        ("elide-copys", "did you mean 'elide-copies'"),
        ("elide-copies{keep-contigous}", "did you mean 'keep-contiguous'"),
        ("elide-copies{keep-contiguous=maybe}", "true or false"),
        ("cleanup,,none", "cannot read"),
    ],
)
def test_a_misspelt_pipeline_says_what_is_wrong(passes, message):
    with pytest.raises(PipelineError, match=message):
        optimize(parse(CONCAT), passes)
