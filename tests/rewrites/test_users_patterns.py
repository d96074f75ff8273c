"""Users' patterns are proved where they are right, and leave no trace where they are not."""

import re
from pathlib import Path

import pytest
import users_patterns
from support import mlir_opt, needs_llvm, prover_off
from unview.equivalence import check
from unview.ir import RANKED, Operand, Operation, parse
from unview.ir.dialects import arith, memref
from unview.rewrites import Refusal, Replace, Rewritten, optimize, pattern

PARTS = {
    re.search(r"@([\w.]+)", text)[1]: text
    for text in Path(__file__).with_name("users_patterns.mlir").read_text().split("// -----")
}
RIGHT = [name for name in PARTS if ".right" in name]
WRONG = [name for name in PARTS if ".wrong" in name]
LOAD = """func.func @f(%m: memref<4xf32>, %i: index) -> f32 {
  %x = memref.load %m[%i] : memref<4xf32>
  %y = arith.addf %x, %x : f32
  return %y : f32
}"""


def rewritten(name):
    module = parse(PARTS[name])
    return module, optimize(module, getattr(users_patterns, name.split(".")[0]))


def test_each_pattern_has_an_input_of_each_kind():
    assert {name.split(".")[0] for name in RIGHT} == {name.split(".")[0] for name in WRONG}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_rewrite_is_proved(name):
    module, log = rewritten(name)
    assert log.applied
    assert not log.missed
    assert {verdict.status for verdict in check(parse(PARTS[name]), module)} <= {"proved", "tested"}


@pytest.mark.parametrize("name", WRONG)
def test_its_wrong_twin_is_refused(name, monkeypatch):
    module, log = rewritten(name)
    assert [remark.code[:6] for remark in log.remarks] == ["proof-"]
    assert str(module) == str(parse(PARTS[name]))
    prover_off(monkeypatch)
    module, _ = rewritten(name)
    assert [verdict.status for verdict in check(parse(PARTS[name]), module)] == ["refuted"]


@needs_llvm
def test_mlir_accepts_what_the_patterns_give():
    outputs = [str(rewritten(name)[0]) for name in RIGHT]
    assert mlir_opt("\n// -----\n".join(outputs), "--split-input-file").count("func.func") == len(
        RIGHT
    )


def test_an_alloca_in_a_loop_is_refused():
    _, log = rewritten("alloc_to_alloca.in_a_loop")
    assert [remark.code for remark in log.remarks] == ["alloca-in-loop"]


def raise_an_error():
    raise KeyError("the pattern's own")


@pytest.mark.parametrize(
    "ending", [lambda: None, lambda: Refusal("no", "on second thoughts"), Rewritten, raise_an_error]
)
def test_edits_behind_the_builders_back_leave_no_trace(ending):
    @pattern("meddle", memref.Load)
    def meddle(load, builder):
        addition = load.next
        addition.next.set_operands([load.result])
        addition.erase()
        load.result.name = "renamed"
        load.set_operands([load.memref, builder.index(0)])
        return ending()

    module = parse(LOAD)
    if ending is raise_an_error:
        with pytest.raises(KeyError):
            optimize(module, meddle)
    else:
        assert not optimize(module, meddle).applied
    assert str(module) == str(parse(LOAD))


@pytest.mark.parametrize(
    "build",
    [
        lambda load, builder: builder.load(load.memref, []),
        lambda load, builder: builder.load(load.memref, [load.memref]),
        lambda load, builder: load.next.result,
        lambda load, builder: load.indices[0],
        lambda load, builder: (
            builder.add(
                arith.AddF.create(lhs=load.indices[0], rhs=load.indices[0], result=load.result.type)
            ).result
        ),
    ],
)
def test_a_malformed_op_is_the_patterns_mistake(build):
    module = parse(LOAD)
    malformed = pattern("malformed", memref.Load)(lambda op, builder: Replace([build(op, builder)]))
    assert [remark.code for remark in optimize(module, malformed).remarks] == ["invalid-rewrite"]
    assert str(module) == str(parse(LOAD))


class Send(Operation):
    name = "users.send"
    buffer = Operand(RANKED)


def test_an_operand_with_no_declared_effect_keeps_the_copy_that_feeds_it():
    module = parse("""func.func @f(%a: memref<4xf32>) {
      %t = memref.alloc() : memref<4xf32>
      memref.copy %a, %t : memref<4xf32> to memref<4xf32>
      "users.send"(%t) : (memref<4xf32>) -> ()
      return
    }""")
    assert not optimize(module, "forward-copies").applied
    erase = pattern("erase", memref.Copy)(lambda copy, builder: Replace())
    assert not optimize(module, erase).applied
    assert len(module.walk(Send)) == len(module.walk(memref.Copy)) == 1
