"""The checker against edits made at random. Most are wrong, and none of those may pass."""

import random
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from small_programs import small_program
from support import prover_off
from unview.equivalence import Program, programs
from unview.equivalence.fuzzing.subjects import OwnPasses, try_program
from unview.ir import I1, INDEX, MemRefType, parse
from unview.ir.attributes import IntegerAttr
from unview.ir.dialects import arith, memref
from unview.rewrites import Rewritten, module_pass, optimize


def values_in_sight(op):
    while op.block and not op.is_isolated:
        yield from op.block.arguments
        yield from (
            value for ahead in op.block if ahead.order < op.order for value in ahead.results
        )
        op = op.parent


def take_another_operand(op, builder, rng):
    operands = list(op.operands)
    position = rng.randrange(len(operands))
    others = [value for value in values_in_sight(op) if value.type == operands[position].type]
    operands[position] = rng.choice(others or [operands[position]])
    op.set_operands(operands)


def shift_an_index(op, builder, rng):
    with builder.at(op.block, op):
        op.set_operands(
            [
                builder.addi(value, rng.choice([0, 1, -1])) if value.type == INDEX else value
                for value in op.operands
            ]
        )


def erase(op, builder, rng):
    if not op.is_terminator and not any(result.is_used for result in op.results):
        builder.erase(op)


def move(op, builder, rng):
    neighbours = [other for other in op.parent.walk()[1:] if op not in other.ancestors()]
    if not op.is_terminator:
        builder.move(op, before=rng.choice(neighbours))


def repeat_later(op, builder, rng):
    if not op.is_terminator:
        with builder.at(op.block, rng.choice([o for o in op.block if o.order > op.order])):
            builder.add(op.clone())


def replace_a_result(op, builder, rng):
    for result in op.results[:1]:
        if others := [value for value in values_in_sight(op) if value.type == result.type]:
            result.replace_uses(rng.choice(others))


def skip_a_copy(op, builder, rng):
    """Forwarding, with none of its guards."""
    for copy in op.parent.walk(memref.Copy)[: rng.randint(1, 3)][-1:]:
        gone, home = rng.sample(list(copy.operands), 2)
        if gone.type == home.type and gone is not home:
            builder.erase(copy, *(u for u in gone.users if isinstance(u, memref.Dealloc)))
            gone.replace_uses(home)


def take_a_new_alias(op, builder, rng):
    for buffer in [value for value in op.operands if isinstance(value.type, MemRefType)][:1]:
        other = rng.choice([v for v in values_in_sight(op) if v.type == buffer.type] or [buffer])
        with builder.at(op.block, op):
            flag = builder.constant(IntegerAttr(1, I1))
            arms = {"if_true": other, "if_false": other}
            alias = builder.add(arith.Select.create(condition=flag, result=other.type, **arms))
        op.replace_operand(buffer, alias.result)


def build_again(op, builder, rng):
    if not op.is_terminator:
        with builder.at(op.block, rng.choice([o for o in op.block if o.order > op.order])):
            builder.replace(op, builder.add(op.clone()).results)


EDITS = [
    take_a_new_alias,
    build_again,
    take_another_operand,
    shift_an_index,
    erase,
    move,
    repeat_later,
    replace_a_result,
    skip_a_copy,
]


def random_edits(seed, is_chosen=lambda op: True):
    @module_pass("at-random")
    def edit(module, builder):
        rng = random.Random(seed)
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            ops = [op for op in module.walk() if op.operands and not op.is_isolated]
            ops = list(filter(is_chosen, ops))
            on_memory = [o for o in ops if any(isinstance(v.type, MemRefType) for v in o.operands)]
            if ops:
                op = rng.choice(rng.choice([ops, on_memory or ops]))
                rng.choice(EDITS)(op, builder, rng)
        return Rewritten()

    return edit


@pytest.mark.slow
def test_no_wrong_edit_passes(monkeypatch):
    tally = Counter()

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(programs(), st.integers(0, 2**32))
    def edit_and_run(program, first_seed):
        for seed in range(first_seed, first_seed + 8):
            edit = random_edits(seed)
            log = optimize(parse(program.text), edit)
            tally.update(r.code if r.outcome == "missed" else "applied" for r in log.remarks)
            if log.applied:
                assert not try_program(program, OwnPasses(edit)).failure
            elif log.missed and log.missed[0].code.startswith("proof-") and seed == first_seed:
                with monkeypatch.context() as patch:
                    prover_off(patch)
                    tally["wrong"] += bool(try_program(program, OwnPasses(edit)).failure)

    edit_and_run()
    # Neither a checker that refuses all nor edits that are all harmless would get this far.
    assert tally["applied"] > 20
    assert tally["wrong"] > 5


def wrong_but_proved(seed, tally):
    """What differs after a random edit of a small program, if the checker took that edit."""
    text = small_program(seed // 4)
    first, last = (text[: text.index(mark)].count("\n") for mark in ("// begin", "// end"))
    edit = random_edits(seed, lambda op: first < op.location.line <= last or not seed % 8)
    trial = try_program(Program(text), OwnPasses(edit, report_refuted=False))
    tally.update(trial.refused, applied=trial.applied.total(), undecided=bool(trial.undecided))
    return trial.failure


@pytest.mark.slow
def test_no_wrong_edit_of_calls_and_aliases_passes():
    tally = Counter()
    assert [seed for seed in range(2000) if wrong_but_proved(seed, tally)] == []
    assert tally["applied"] > 200
    assert tally["proof-unknown"] + tally["proof-refuted"] > 200
